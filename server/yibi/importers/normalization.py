"""Conversion of a `RawRecord` from any format to notes with a patient ID and without known identifiers."""

import re
from collections.abc import Iterator

from yibi.core.errors import YibiError
from yibi.deidentification.known_identifiers import replace_identifiers
from yibi.importers.context import ImportContext, MetadataFields, RawRecord
from yibi.importers.field_names import NOTE_ID_ROLE, OTHER_PERSON_ROLE, STAFF_ROLE
from yibi.importers.identifier_fields import collect_known_identifiers, collect_stated_names
from yibi.importers.limits import MAX_NOTE_LENGTH
from yibi.importers.note_headers import NoteDocument, deduplicate_fields, split_documents
from yibi.importers.patient_ids import (
    assign_id_kinds,
    get_patient_name,
    is_placeholder,
    normalize_id,
    parse_patient_ids,
)
from yibi.notes.models import UNKNOWN_ID_KIND, RawNote, SourceFile

# Exports replace line breaks with control characters to keep a note on one line.
_LINE_BREAK_PATTERN = re.compile(r"\r\r?\n?|[\x00-\x08\n-\x1f\x7f\x85\u2028\u2029]")
_ZERO_WIDTH_PATTERN = re.compile(r"[\u200b\ufeff]")


def convert_record(record: RawRecord, context: ImportContext, file: SourceFile | None = None) -> Iterator[RawNote]:
    """Yield a note for each document in `record`, which was read from `file`, and count its ID role in `context`."""
    text = _normalize_text(record)
    record_ids = parse_patient_ids(record.fields, record.source_location)
    section = _get_field_value(record.fields, "section")
    documents = [NoteDocument(lines=[text])] if section else list(split_documents(text, record.source_location))
    for document in documents:
        source_location = record.source_location
        if len(documents) > 1:
            source_location += f", from line {document.line_number}"
        body = "\n".join(document.lines).strip()
        if len(body) > MAX_NOTE_LENGTH:
            raise YibiError(
                f"{source_location}: the note has {len(body):,} characters; the maximum is {MAX_NOTE_LENGTH:,}."
            )
        if not body:
            continue
        fields = deduplicate_fields(record.fields + document.fields, source_location)
        # A header pasted from another patient's note must not override the export's ID column.
        header_ids = parse_patient_ids(document.fields, source_location)
        patient_ids = record_ids + [(role, value) for role, value in header_ids if role not in dict(record_ids)]
        context.id_role_counts.update(role for role, _ in patient_ids[:1])
        (id_kind, patient_id), *other_ids = assign_id_kinds(patient_ids, context.options) or [(UNKNOWN_ID_KIND, "")]
        replacements = collect_known_identifiers(fields)
        note_type = replace_identifiers(replacements, _get_field_value(fields, "note_type"))
        yield RawNote(
            text=replace_identifiers(replacements, body),
            patient_id=patient_id or None,
            section=replace_identifiers(replacements, section) or None,
            note_type=note_type or context.options.note_type,
            department=_get_field_value(fields, "department") or context.options.department,
            source=source_location,
            id_kind=id_kind,
            other_ids=tuple(other_ids),
            patient_name=get_patient_name(fields),
            note_id=_get_note_id(record, context),
            file=file,
            person_names=collect_stated_names(fields, "姓名", OTHER_PERSON_ROLE),
            staff_names=collect_stated_names(fields, STAFF_ROLE),
        )


def _normalize_text(record: RawRecord) -> str:
    """Return the text of `record` with uniform line breaks, and without zero-width characters."""
    return "\n".join(line.rstrip() for line in _LINE_BREAK_PATTERN.split(_ZERO_WIDTH_PATTERN.sub("", record.text)))


def _get_note_id(record: RawRecord, context: ImportContext) -> str | None:
    """Return the note ID of `record`, if any. Printed headers are ignored: their 文档编号 is the form's."""
    note_id = normalize_id(_get_field_value(record.fields, NOTE_ID_ROLE))
    return None if is_placeholder(note_id) else f"{note_id} {context.options.column_selection}"


def _get_field_value(fields: MetadataFields, role: str) -> str:
    """Return the first non-blank value of `role` in `fields`, or an empty string."""
    return next((value.strip() for field_role, value in fields if field_role == role and value.strip()), "")
