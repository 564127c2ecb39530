"""Result types of extraction. Offsets count code points, and end offsets are exclusive."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

EntityType = Literal["disease", "disease_type", "symptom", "test", "test_result", "medication", "treatment", "anatomy"]
Assertion = Literal["present", "absent", "possible", "history", "family", "conditional"]


@dataclass(frozen=True, slots=True)
class Entity:
    """A typed mention in a text, with its assertion status."""

    start: int
    end: int
    type: EntityType
    label: str  # the model's label, which maps to `type`
    assertion: Assertion = "present"


class EntitySpan(NamedTuple):
    """The hashable, model-independent part of an `Entity`, as the indexes store it."""

    start: int
    end: int
    type: EntityType
    assertion: Assertion


@dataclass(frozen=True, slots=True)
class Relation:
    """A directed, typed relation between two entities."""

    head: int  # `head` and `tail` are indices into the entity list
    tail: int
    type: str


@dataclass(frozen=True, slots=True)
class Extraction:
    """The entities of a text and the relations between them."""

    entities: list[Entity]
    relations: list[Relation]
