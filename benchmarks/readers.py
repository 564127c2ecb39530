"""Measure each import format's throughput, and verify that it yields the notes that it was written from.

python -m benchmarks.readers DATA
"""

import sys
import time
from pathlib import Path

from tests.support import export_builders

from yibi.importers import InputFile, read_notes

source_notes = list(read_notes([Path(sys.argv[1]) / "notes" / "histories.library.jsonl"]))
expected_rows = [(note.patient_id, note.section, note.text) for note in source_notes]
table = [export_builders.TABLE_ROWS[0], *expected_rows]
documents = {
    f"{patient_id}.xml": export_builders.build_cda(patient_id, {section: text})
    for patient_id, section, text in expected_rows
}
files = {
    "notes.jsonl": export_builders.build_json_lines(
        dict(zip(table[0], row, strict=True)) for row in expected_rows
    ).encode(),
    "gb18030.csv": export_builders.build_csv(table).encode("gb18030"),
    "utf-16.txt": export_builders.build_csv(table, "\t").encode("utf-16"),
    "notes.xlsx": export_builders.serialize_document(export_builders.build_workbook(table)),
    "cda.zip": export_builders.build_zip(documents),
}
print("| File | Notes per second | Identical to the source |\n|---|---|---|")
for name, data in files.items():
    start_time = time.perf_counter()
    actual_rows = [
        (note.patient_id, note.section, note.text) for note in read_notes([InputFile.from_bytes(name, data)])
    ]
    notes_per_second = len(actual_rows) / (time.perf_counter() - start_time)
    print(
        f"| {name} | {notes_per_second:,.0f} | {len(set(actual_rows) & set(expected_rows))} of {len(expected_rows)} |"
    )
