"""Invented notes for a small note library."""

import json

from yibi.notes.models import RawNote

# Each sample is a prefix, and the continuation that is suggested once notes with the sample are imported.
FIRST_SAMPLE = "患者自觉", "夜间盗汗明显减轻"
SECOND_SAMPLE = "嘱其坚持", "踝泵运动预防血栓"


def make_notes(sample, patient_ids="ABCD"):
    """Return one note with the text of `sample` for each of `patient_ids`."""
    return [RawNote(f"{''.join(sample)}。", patient_id, "病程记录", department="内科") for patient_id in patient_ids]


def encode_json_lines(notes):
    """Return `notes` as a JSON Lines export in UTF-8."""
    records = (
        {"patient_id": note.patient_id, "text": note.text, "section": note.section, "department": note.department}
        for note in notes
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
