"""Integer ids for the section, note type and department of a note."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from yibi.core.arrays import Array
from yibi.notes.models import NoteMetadata, meets_min_patient_count
from yibi.patient.models import NoteContext

METADATA_VOCABULARY_FILENAME = "metadata_vocabulary.json"
METADATA_FIELDS = ("section", "note_type", "department")
MAX_METADATA_ID = 2000


class MetadataVocabulary(BaseModel):
    """Maps the values of `METADATA_FIELDS` to the ids stored in index arrays. Id 0 means unknown."""

    ids: dict[str, int]

    @classmethod
    def from_notes(cls, notes: Sequence[NoteMetadata]) -> Self:
        """Build a vocabulary of the metadata values in `notes` that meet the minimum patient count."""
        patients_by_value: dict[str, set[int]] = defaultdict(set)
        for note in notes:
            for field in METADATA_FIELDS:
                patients_by_value[getattr(note, field)].add(note.patient)
        values = [value for value, patients in patients_by_value.items() if value and meets_min_patient_count(patients)]
        return cls(ids={value: value_id for value_id, value in enumerate(values[:MAX_METADATA_ID], 1)})

    def get_id(self, value: str | None) -> int:
        """Return the id of `value`, or 0 if it is None or out of vocabulary."""
        return self.ids.get(value or "", 0)

    def get_name(self, value_id: int) -> str | None:
        """Return the value whose id is `value_id`, or None for id 0."""
        return next((value for value, other_id in self.ids.items() if other_id == value_id), None)

    def encode_metadata(self, metadata: NoteMetadata | NoteContext) -> list[int]:
        """Return the section, note type and department ids of `metadata`."""
        return [self.get_id(getattr(metadata, field)) for field in METADATA_FIELDS]

    def encode_notes(self, notes: Sequence[NoteMetadata]) -> Array:
        """Return the metadata ids of `notes`, with shape (note_count, len(METADATA_FIELDS))."""
        return np.array([self.encode_metadata(note) for note in notes], np.int16).reshape(-1, len(METADATA_FIELDS))
