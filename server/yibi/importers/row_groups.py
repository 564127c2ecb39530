"""Assembly of notes that a table stores as one row per line or one row per field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from yibi.core.errors import YibiError
from yibi.importers.context import MetadataFields, RawRecord
from yibi.importers.field_names import (
    ID_ROLES,
    LINE_NUMBER_ROLE,
    NOTE_ID_ROLE,
    PERSONAL_FIELD_NAMES,
    get_metadata_role,
    normalize_field_name,
)
from yibi.importers.limits import MAX_MARKUP_BYTES
from yibi.importers.line_wrapping import get_line_separator
from yibi.importers.note_headers import IGNORED_LABELS, deduplicate_fields
from yibi.importers.patient_ids import normalize_id

type _NumberedLines = dict[int, RawRecord]

_IGNORED_FIELD_NAMES = frozenset(IGNORED_LABELS.split())
_IDENTIFYING_ROLES = (*ID_ROLES, "姓名")
_NOTE_KEY_ROLES = (*_IDENTIFYING_ROLES, "note_type", NOTE_ID_ROLE)
_LINE_NUMBER_PATTERN = re.compile(r"\d{1,9}(?:\.\d{1,9}[Ee]\+?0\d)?")
_MIN_WRAP_WIDTH = 60  # In GBK bytes, which is the width in columns.
_MIN_CHUNK_WIDTH = 250
_MAX_NAME_LIST_LENGTH = 12


def assemble_notes(records: Iterable[RawRecord]) -> Iterator[RawRecord]:
    """Yield `records`, the rows of one table, with numbered lines joined and metadata rows converted to fields."""
    return _apply_field_rows(list(_join_numbered_lines(list(records))))


def _get_note_key(record: RawRecord, *extra_roles: str) -> tuple[tuple[str, str], ...]:
    """Return the fields of `record` that are equal in all rows of a note, and those with `extra_roles`."""
    return tuple(
        (role, normalize_id(value).lstrip("0"))
        for role, value in record.fields
        if role in _NOTE_KEY_ROLES or role in extra_roles
    )


def _join_numbered_lines(records: list[RawRecord]) -> Iterator[RawRecord]:
    """Yield one record for each note in `records`. A line number that repeats for a key starts the next note."""
    notes: list[_NumberedLines] = []
    notes_by_key: dict[object, _NumberedLines] = {}
    line_numbers = []
    for record in records:
        if not (match := _LINE_NUMBER_PATTERN.fullmatch(normalize_id(dict(record.fields).get(LINE_NUMBER_ROLE, "")))):
            notes.append({0: record})
            continue
        key, line_number = _get_note_key(record, "section"), round(float(match[0]))
        if key not in notes_by_key or line_number in notes_by_key[key]:
            notes.append({})
            notes_by_key[key] = notes[-1]
        notes_by_key[key][line_number] = record
        line_numbers.append(line_number)
    # A report may number its rows, each of which is a complete note.
    is_one_note = len(notes_by_key) == 1 and () not in notes_by_key
    is_row_counter = not is_one_note and len(set(line_numbers)) == len(line_numbers)
    if not line_numbers or (
        is_row_counter and all(record.text.rstrip().endswith(("。", ">", "}")) for record in records)
    ):
        yield from records
        return
    for note in notes:
        yield _join_lines([note[line_number] for line_number in sorted(note)])


def _join_lines(lines: list[RawRecord]) -> RawRecord:
    """Return one record with the text and fields of `lines`, which may be wrapped lines or fixed-size chunks."""
    source_location, texts = lines[0].source_location, [line.text for line in lines]
    if sum(map(len, texts)) > MAX_MARKUP_BYTES:
        raise YibiError(f"{source_location}: the rows of one note exceed {MAX_MARKUP_BYTES:,} characters.")
    widths = [len(text.encode("gb18030", "replace")) for text in texts]
    max_width = max(widths)
    # A database splits a long value at the column size, even within a word or a tag.
    is_chunked = max_width >= _MIN_CHUNK_WIDTH and any(
        max(sizes) - min(sizes[:-1], default=0) <= 3 and sizes[0] > sizes[-1]
        for sizes in (widths, list(map(len, texts)), [len(text.encode(errors="replace")) for text in texts])
    )
    is_markup = texts[0].lstrip().startswith(("<", "{\\rtf"))
    # A single longest line is not evidence of a right margin.
    is_wrapped = max_width >= _MIN_WRAP_WIDTH and sum(width >= max_width - 4 for width in widths) > 1
    parts = texts[:1]
    for (text, next_text), width in zip(pairwise(texts), widths, strict=False):
        if is_chunked and (is_markup or "\n" in text or len(texts) > 2):
            parts.append("")
        else:
            parts.append(get_line_separator(text, next_text, is_wrapped and width >= max_width - 4))
        parts.append(next_text)
    fields = [field for line in lines for field in line.fields if field[0] != LINE_NUMBER_ROLE]
    return RawRecord(source_location, "".join(parts), deduplicate_fields(fields, source_location))


def _apply_field_rows(records: list[RawRecord]) -> Iterator[RawRecord]:
    """Yield the `records` that contain note text, each with the fields that other rows of its note provide."""
    fields_by_key: dict[object, MetadataFields] = {}
    text_records: list[tuple[RawRecord, MetadataFields]] = []
    for record in records:
        key, field_name = _get_note_key(record), dict(record.fields).get("section", "")
        fields = fields_by_key.setdefault(key, [])
        role, value = get_metadata_role(field_name), record.text.strip()
        # A row named 主治医师 may hold that doctor's ward round instead of a name.
        if role and (role in PERSONAL_FIELD_NAMES or "。" not in value or len(value) <= _MAX_NAME_LIST_LENGTH):
            # Without an ID column, only a repeated ID or name row separates one note from the next.
            if role in _IDENTIFYING_ROLES and not any(role in ID_ROLES for role, _ in key) and role in dict(fields):
                fields = fields_by_key[key] = []
            fields[:] = deduplicate_fields([*fields, (role, value)], record.source_location)
        elif normalize_field_name(field_name[:100]) not in _IGNORED_FIELD_NAMES:
            text_records.append((record, fields))
    for record, fields in text_records:
        yield replace(record, fields=record.fields + fields) if fields else record
