"""Notes before and after ingestion, and the minimum patient count for displaying their text."""

import json
import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from yibi.extraction.annotations import Entity, Extraction, Relation

# The patient number of notes without an id. They may belong to a patient who is already counted, so they add no count.
NO_PATIENT = 0
MIN_PATIENT_COUNT = 3
# Wording that asserts a clinical fact needs more patients if they are known by visit ids alone.
MIN_UNIDENTIFIED_PATIENT_COUNT = 6
MIN_FACT_WEIGHT = math.lcm(MIN_PATIENT_COUNT, MIN_UNIDENTIFIED_PATIENT_COUNT)

# The kinds of patient id. A hospital issues one id of each of `OWN_ID_KINDS` to a person. Relatives may share the rest.
PATIENT_ID_KIND, RECORD_ID_KIND, NATIONAL_ID_KIND = "患者ID", "病案号", "身份证号"
OWN_ID_KINDS = PATIENT_ID_KIND, RECORD_ID_KIND
ID_KINDS = *OWN_ID_KINDS, NATIONAL_ID_KIND, "住院号", "门诊号", "就诊号"
UNKNOWN_ID_KIND = ""  # such as the number in a file name, which may identify either the person or the visit


@dataclass(frozen=True, slots=True)
class SourceFile:
    """The file that a note was read from. It determines which stored notes a later import replaces."""

    name: str
    content_key: str  # equal for two reads of the same columns of the same file
    watched_path: str | None = None  # set if a later version of the file replaces this one


@dataclass(frozen=True, slots=True)
class RawNote:
    """A note as read from an export file."""

    text: str
    patient_id: str | None = None
    section: str | None = None
    note_type: str | None = None
    department: str | None = None
    source: str = ""  # the file and line, for messages
    id_kind: str = PATIENT_ID_KIND  # the kind of `patient_id`
    other_ids: tuple[tuple[str, str], ...] = ()  # (kind, value) of the patient's remaining ids
    patient_name: str | None = None
    note_id: str | None = None  # equal for all versions of one note
    file: SourceFile | None = None
    person_names: tuple[str, ...] = ()  # the stated names of the patient and relatives
    staff_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class NoteMetadata:
    """The patient number, section name, note type and department of a stored section."""

    patient: int  # equal for all of one patient's notes, or NO_PATIENT
    section: str | None
    note_type: str | None
    department: str | None
    # False if the patient is known by a visit id alone, and so may be the same person as another patient.
    is_identified: bool = field(default=True, kw_only=True)


@dataclass(frozen=True, slots=True)
class NoteHeader(NoteMetadata):
    """The metadata and database keys of a stored section, without its text."""

    row_id: int
    fingerprint: bytes  # changes whenever the stored text or annotations do
    character_count: int


@dataclass(frozen=True, slots=True)
class StoredNote(NoteMetadata):
    """A section whose identifiers and values are replaced by slots. Entity offsets refer to this masked `text`."""

    text: str
    entities: list[Entity]
    relations: list[Relation]


class SerializedContent(NamedTuple):
    """The values of the `text`, `entities` and `relations` columns for one section."""

    text: str
    entities: str
    relations: str

    @classmethod
    def from_extraction(cls, masked_text: str, extraction: Extraction) -> Self:
        """Return `masked_text` with the entities and relations of `extraction` serialized as JSON."""
        entities = [(entity.start, entity.end, entity.type, entity.assertion) for entity in extraction.entities]
        relations = [(relation.head, relation.tail, relation.type) for relation in extraction.relations]
        return cls(masked_text, json.dumps(entities), json.dumps(relations))


def meets_min_patient_count(patients: set[int]) -> bool:
    """Return whether text that occurs in the notes of `patients` may be displayed. `NO_PATIENT` is not counted."""
    return len(patients) - (NO_PATIENT in patients) >= MIN_PATIENT_COUNT


def get_source_weight(is_identified: bool) -> int:
    """Return a patient's contribution to `MIN_FACT_WEIGHT`."""
    return MIN_FACT_WEIGHT // (MIN_PATIENT_COUNT if is_identified else MIN_UNIDENTIFIED_PATIENT_COUNT)
