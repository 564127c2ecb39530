"""The facts of a standalone text, with their offsets and attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from yibi.extraction.annotations import Assertion, Entity
from yibi.extraction.attributes.measurements import Flag
from yibi.extraction.attributes.parser import AttributeParser, get_dosage_attributes
from yibi.patient.chunks import RecordChunk, split_chunks
from yibi.patient.facts import FactKind, get_fact_kind
from yibi.patient.values import build_measurement_fact, find_text_values
from yibi.text.normalization import normalize_width_and_case


class TextFact(BaseModel):
    """A test, drug or finding that is named at `start:end`, with the attributes that the text gives it."""

    start: int
    end: int
    kind: FactKind
    concept: str
    assertion: Assertion = "present"
    value: str | None = None
    comparator: str | None = None
    unit: str | None = None
    reference_range: str | None = None
    flag: Flag | None = None
    dose: str | None = None
    frequency: str | None = None
    route: str | None = None
    laterality: str | None = None


def find_text_facts(parser: AttributeParser, text: str, entities: Sequence[Entity]) -> list[TextFact]:
    """Return the facts in `text` that have an attribute, in order. Values are found even if `entities` lacks them."""
    facts: list[TextFact] = []
    remaining_entities, offset = sorted(entities, key=lambda entity: -entity.start), 0
    for chunk_text in split_chunks(text):
        chunk_entities = []
        while remaining_entities and remaining_entities[-1].start < offset + len(chunk_text):
            entity = remaining_entities.pop()
            end = min(entity.end - offset, len(chunk_text))
            chunk_entities.append(replace(entity, start=entity.start - offset, end=end))
        for fact in _find_chunk_facts(parser, chunk_text, chunk_entities):
            facts.append(fact.model_copy(update={"start": fact.start + offset, "end": fact.end + offset}))
        offset += len(chunk_text)
    return sorted(facts, key=lambda fact: fact.start)


def _find_chunk_facts(parser: AttributeParser, text: str, entities: Sequence[Entity]) -> Iterator[TextFact]:
    for value in find_text_values(parser, RecordChunk(text, "")):
        fact = build_measurement_fact(value)
        assertion: Assertion = "history" if fact.temporality == "historical" else "present"
        assertion = "family" if fact.experiencer == "relative" else assertion
        yield TextFact(
            start=value.measurement.name_start,
            end=value.measurement.name_end,
            kind="measurement",
            concept=fact.concept,
            assertion="conditional" if fact.assertion == "conditional" else assertion,
            value=fact.value,
            comparator=fact.comparator,
            unit=fact.unit,
            reference_range=fact.reference_range,
            flag=value.measurement.flag,
        )
    for entity in entities:
        attributes = parser.get_attributes(text, entity)
        if (kind := get_fact_kind(entity)) and any(attributes.values()):
            concept = normalize_width_and_case(text[entity.start : entity.end])
            yield TextFact(
                start=entity.start, end=entity.end, kind=kind, concept=concept, assertion=entity.assertion, **attributes
            )
    drugs = [entity for entity in entities if entity.type == "medication"]
    for dosage in parser.parse_dosages(text):
        start, end = dosage.name_start, dosage.name_end
        name = normalize_width_and_case(text[start:end])
        if parser.dosage_parser.has_dosage_form(name) and not any(
            drug.start < end and start < drug.end for drug in drugs
        ):
            yield TextFact(start=start, end=end, kind="medication", concept=name, **get_dosage_attributes(dosage))
