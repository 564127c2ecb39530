"""One statement of the record about the patient, with its attributes and its source."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from yibi.extraction.annotations import Entity, EntityType

type FactKind = Literal["condition", "symptom", "finding", "measurement", "medication", "procedure", "allergy", "habit"]

_KIND_BY_ENTITY_TYPE: dict[EntityType, FactKind] = {
    "disease": "condition",
    "disease_type": "condition",
    "symptom": "symptom",
    "test": "measurement",
    "test_result": "finding",
    "medication": "medication",
    "treatment": "procedure",
}


class FactSource(NamedTuple):
    """Where the record states a fact.

    Attributes:
        label: The name shown to the user: a section, a note type or a structured field such as 用药.
        field: The field of the request's `patient`, or `draft`.
        item_index: The index in that field's list, if it is a note or an observation.
        start: The offset of the statement in that note or in the draft.
        end: The offset after it.
    """

    label: str
    field: str
    item_index: int | None = None
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class ClinicalFact:
    """A statement about `concept`, which is width- and case-normalized. `text` is the name as the record spells it."""

    kind: FactKind
    concept: str
    text: str
    source: FactSource
    time: datetime | None = None
    assertion: Literal["present", "absent", "possible", "conditional"] = "present"
    experiencer: Literal["patient", "relative"] = "patient"
    temporality: Literal["current", "historical"] = "current"
    value: str | None = None
    comparator: str | None = None
    unit: str | None = None
    reference_range: str | None = None
    flag: Literal["high", "low", "abnormal"] | None = None
    dose: str | None = None
    frequency: str | None = None
    route: str | None = None
    laterality: str | None = None

    @property
    def is_affirmed(self) -> bool:
        """Whether the fact is or was true of the patient."""
        return self.assertion == "present" and self.experiencer == "patient"


def get_fact_kind(entity: Entity) -> FactKind | None:
    """Return the kind of fact that `entity` states, or None for an anatomical site."""
    return _KIND_BY_ENTITY_TYPE.get(entity.type)
