"""Measures how often a slot's first option is the value that the note's author wrote.

    python -m benchmarks.slots NOTES.jsonl [--patients N] [--show]

NOTES.jsonl holds each patient's sections in order, with `patient_id`, `section` and `text`. The values of each sentence
are masked, and its slots are resolved from the patient's earlier sections and the text before that sentence.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from yibi.core.data_directory import DataDirectory
from yibi.extraction.pipeline import Extractor
from yibi.patient.context import ContextBuilder
from yibi.patient.models import NoteContext, Patient, PriorNote, Slot
from yibi.slots.resolver import SlotResolver
from yibi.text.slots import replace_with_slots
from yibi.text.value_spans import find_value_spans

SENTENCE_PATTERN = re.compile(r"[^。\n]+[。\n]?")


def resolve_record(builder: ContextBuilder, notes: list[PriorNote]) -> Iterator[tuple[Slot, str, str]]:
    """Yield each slot of one patient's `notes`, with the expected value and an excerpt of its sentence."""
    for index, note in enumerate(notes):
        note_context = NoteContext(section=note.section, patient=Patient(notes=notes[:index]))
        for match in SENTENCE_PATTERN.finditer(note.text):
            sentence, preceding_text = match[0], note.text[: match.start()]
            if "〔" not in sentence and (spans := find_value_spans(sentence)):
                resolver = SlotResolver(builder.build_context(note_context, preceding_text))
                slots = resolver.resolve_slots(replace_with_slots(sentence, spans), preceding_text)
                for slot, (start, end, _) in zip(slots, spans, strict=True):
                    yield slot, sentence[start:end], f"{note.section} {sentence[max(start - 16, 0) : end + 10]!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--patients", type=int, help="read only the first N patients")
    parser.add_argument("--show", action="store_true", help="print the wrong first options")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        builder = ContextBuilder(DataDirectory(Path(name)), Extractor.load_active(DataDirectory(Path(name))))
    rows = map(json.loads, options.path.read_text(encoding="utf-8").splitlines())
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for _, patient_rows in islice(groupby(rows, lambda row: row["patient_id"]), options.patients):
        for slot, expected, excerpt in resolve_record(builder, [PriorNote.model_validate(row) for row in patient_rows]):
            events = ["slots"]
            if slot.options:
                option = slot.options[0]
                origin = "record" if option.source else "legal"
                events += [origin, *[f"{origin} correct"] * (option.value == expected)]
                if options.show and option.source and option.value != expected:
                    print(slot.label, excerpt, expected, "!=", option.value, option.source)
            for label in "all", slot.label:
                counts[label].update(events)
    for label, count in sorted(counts.items(), key=lambda item: -item[1]["record"]):
        if count["record"]:
            correct_count, offered_count = count["record correct"], count["record"]
            overall_precision = (correct_count + count["legal correct"]) / (offered_count + count["legal"])
            print(
                f"{label}: precision {correct_count}/{offered_count} = {correct_count / offered_count:.1%},"
                f" coverage {offered_count / count['slots']:.1%} of {count['slots']},"
                f" precision with unsourced legal values {overall_precision:.1%}"
            )


if __name__ == "__main__":
    main()
