"""Splits a patient record into short, cacheable chunks.

Consecutive keystrokes send almost the same record. Parse results are cached in memory with the chunk's text as the key,
so a request can retrieve only results for text that it sent itself.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yibi.patient.models import Patient, PriorNote
from yibi.patient.timestamps import normalize_timestamp, to_epoch_seconds
from yibi.text.sections import normalize_section_name

CHUNK_CACHE_SIZE = 2048
MAX_RECORD_LENGTH = 200_000  # characters parsed, starting from the newest note
DRAFT_SOURCE = "本记录"  # the source label of text in the note being edited

_CHUNK_PATTERN = re.compile(r".{1,400}\Z|.{0,399}[。\n]|.{0,399}[，,；;]|.{1,400}", re.DOTALL)


class RecordChunk(NamedTuple):
    """Text from the record, with the source label shown to the user and an ISO 8601 time."""

    text: str
    source: str
    time: str | None = None
    field: str = "notes"  # of the request's `patient`, or `draft`
    item_index: int | None = None  # in that field's list
    start: int = 0  # the offset of `text` in that item
    history_length: int = 0  # leading characters of `text` that predate this admission


def split_chunks(text: str) -> list[str]:
    """Split `text` into chunks of at most 400 characters, at sentence ends that stay stable as text is appended."""
    return _CHUNK_PATTERN.findall(text)


def sort_notes_newest_first(patient: Patient) -> list[PriorNote]:
    """Return `patient.notes` in descending time order. Among notes without a time, the last listed is the newest."""
    return sorted(patient.notes, key=lambda note: to_epoch_seconds(normalize_timestamp(note.time)))[::-1]


def iter_recent_notes(patient: Patient) -> Iterator[RecordChunk]:
    """Yield each of `patient.notes` unsplit, newest first, until their total length exceeds `MAX_RECORD_LENGTH`."""
    total_length = 0
    for note in sort_notes_newest_first(patient):
        source = normalize_section_name(note.section) or note.note_type or "既往记录"
        yield RecordChunk(note.text, source, normalize_timestamp(note.time))
        total_length += len(note.text)
        if total_length > MAX_RECORD_LENGTH:
            return
