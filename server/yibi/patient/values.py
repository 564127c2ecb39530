"""The measurements and dosages in a patient's record. Finding them does not need the tagger."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from yibi.extraction.annotations import Entity, EntityType
from yibi.extraction.attributes.dosages import Dosage
from yibi.extraction.attributes.parser import AttributeParser
from yibi.patient.chunks import RecordChunk
from yibi.patient.claim_parser import HISTORY_SECTIONS
from yibi.patient.facts import ClinicalFact, FactKind, FactSource
from yibi.patient.models import MAX_NAME_LENGTH, Patient
from yibi.patient.observations import (
    BLOOD_PRESSURE_COMPONENTS,
    RecordedValue,
    convert_observation,
    pair_blood_pressures,
)
from yibi.patient.timestamps import normalize_timestamp, parse_timestamp, to_epoch_seconds
from yibi.text.sections import normalize_section_name
from yibi.text.units import format_unit

FOLLOW_UP_SECTIONS = ("病程记录", "诊疗经过", "出院情况", "出院医嘱")
EXAMINATION_SECTIONS = ("体格检查", "专科检查", "辅助检查")

_ENTITY_TYPE_BY_KIND: dict[FactKind, EntityType] = {"medication": "medication", "measurement": "test"}
_SECONDS_PER_DAY = 86_400
_MAX_CURRENT_AGE_DAYS = 30  # before the newest time in the record, if the admission time is unknown


class RecordValues:
    """The values in `patient.observations` and in `chunks`, for one request. Each is parsed on first access."""

    def __init__(self, parser: AttributeParser, patient: Patient, chunks: Sequence[RecordChunk]) -> None:
        self.parser, self._patient, self._chunks = parser, patient, chunks
        self._values_by_concept: dict[str, list[RecordedValue]] = {}

    @cached_property
    def concepts(self) -> frozenset[str]:
        """Every test that may have a value in the record."""
        return frozenset([*self.observation_indices, *self._text_values, "血压"]) - {""}

    @cached_property
    def observation_indices(self) -> Mapping[str, list[int]]:
        """The indices in `patient.observations` of the non-empty values of each concept."""
        indices_by_concept = defaultdict(list)
        for index, observation in enumerate(self._patient.observations):
            if 0 < len(observation.value.strip()) <= MAX_NAME_LENGTH:
                indices_by_concept[self.parser.get_concept(observation.name[:MAX_NAME_LENGTH])].append(index)
        return dict(indices_by_concept)

    @cached_property
    def observations(self) -> list[RecordedValue]:
        """The structured observations, with paired blood pressures, newest first."""
        concepts = dict.fromkeys([*self.observation_indices, "血压"])
        values = [value for concept in concepts for value in self._convert_observations(concept)]
        return sorted(values, key=lambda value: (get_recency_key(value.chunk), value.chunk.item_index))

    def find_values(self, concept: str) -> list[RecordedValue]:
        """Return the values of `concept`: the draft's, then by descending time, then those without a time."""
        if concept not in self._values_by_concept:
            values = [*self._convert_observations(concept), *self._text_values.get(concept, ())]
            values = [value for value in values if value.measurement.concept == concept]
            self._values_by_concept[concept] = sorted(values, key=lambda value: get_recency_key(value.chunk))
        return self._values_by_concept[concept]

    @cached_property
    def dosages(self) -> Mapping[str, list[tuple[Dosage, RecordChunk]]]:
        """The dosages of each drug concept, in the order of the chunks."""
        dosages_by_concept = defaultdict(list)
        for chunk in self._chunks:
            for dosage in reversed(self.parser.parse_dosages(chunk.text)):
                dosages_by_concept[dosage.concept].append((dosage, chunk))
        return dict(dosages_by_concept)

    def is_before_stay(self, chunk: RecordChunk) -> bool:
        """Return whether `chunk` is dated before this hospital stay. The day before admission counts as part of it."""
        return chunk.time is not None and to_epoch_seconds(chunk.time) < self._stay_start

    @cached_property
    def facts(self) -> list[ClinicalFact]:
        """A fact for each observation and for each measurement in text."""
        text_values = (value for values in self._text_values.values() for value in values)
        return [self._build_fact(value) for value in (*self.observations, *text_values)]

    def _restore_note_section(self, chunk: RecordChunk) -> RecordChunk:
        """Return `chunk` with the section of its note if that is a follow-up: its 查体 is not the admission's."""
        if chunk.field != "notes" or chunk.item_index is None or chunk.source not in EXAMINATION_SECTIONS:
            return chunk
        note = self._patient.notes[chunk.item_index]
        section = normalize_section_name(note.section or note.note_type)
        return chunk._replace(source=section) if section and section in FOLLOW_UP_SECTIONS else chunk

    def _build_fact(self, value: RecordedValue) -> ClinicalFact:
        fact = build_measurement_fact(value)
        return replace(fact, temporality="historical") if self.is_before_stay(value.chunk) else fact

    def _convert_observations(self, concept: str) -> Iterator[RecordedValue]:
        for index in self.observation_indices.get(concept, ()):
            yield convert_observation(self._patient.observations[index], concept, index)
        if concept == "血压":
            components = (value for name in BLOOD_PRESSURE_COMPONENTS for value in self._convert_observations(name))
            yield from pair_blood_pressures(components)

    @cached_property
    def _text_values(self) -> Mapping[str, list[RecordedValue]]:
        values_by_concept = defaultdict(list)
        for chunk in self._chunks:
            for value in reversed(find_text_values(self.parser, self._restore_note_section(chunk))):
                values_by_concept[value.measurement.concept].append(value)
        return dict(values_by_concept)

    @cached_property
    def _stay_start(self) -> float:
        patient = self._patient
        if parse_timestamp(patient.admission_time):
            return to_epoch_seconds(patient.admission_time) - _SECONDS_PER_DAY
        times = {note.time for note in patient.notes} | {observation.time for observation in patient.observations}
        return max(map(to_epoch_seconds, times), default=0) - _MAX_CURRENT_AGE_DAYS * _SECONDS_PER_DAY


def get_recency_key(chunk: RecordChunk) -> float:
    """Return a key that sorts undated text of the draft first, then the newest chunk, and undated chunks last."""
    return float("-inf") if chunk.field == "draft" and not chunk.time else -to_epoch_seconds(chunk.time)


def find_text_values(parser: AttributeParser, chunk: RecordChunk) -> list[RecordedValue]:
    """Return the values in `chunk`, in order. A full date in a value's sentence replaces the time of `chunk`."""
    values = []
    for measurement in parser.parse_measurements(chunk.text):
        if "〔" not in measurement.value:
            if measurement.start < chunk.history_length:
                measurement = replace(measurement, is_past=True)
            has_year = measurement.date is not None and measurement.date[:4].isdigit()
            time = normalize_timestamp(measurement.date) if has_year else None
            name = chunk.text[measurement.name_start : measurement.name_end] or measurement.concept
            values.append(RecordedValue(measurement, name, chunk._replace(time=time) if time else chunk))
    return values


def add_attributes(parser: AttributeParser, chunk: RecordChunk, fact: ClinicalFact) -> ClinicalFact:
    """Return `fact` with the dosage, qualitative result or side that `chunk`, its source, gives it."""
    entity_type = _ENTITY_TYPE_BY_KIND.get(fact.kind, "symptom")
    entity = Entity(fact.source.start - chunk.start, fact.source.end - chunk.start, entity_type, entity_type)
    return replace(fact, **parser.get_attributes(chunk.text, entity))


def build_measurement_fact(value: RecordedValue) -> ClinicalFact:
    """Return `value` as a fact. A target is conditional, and a maximum, a usual or an earlier value is historical."""
    measurement, chunk = value.measurement, value.chunk
    is_current = measurement.qualifier in ("result", "target") and not measurement.is_past
    return ClinicalFact(
        kind="measurement",
        concept=measurement.concept.lower(),
        text=value.name,
        source=FactSource(
            chunk.source,
            chunk.field,
            chunk.item_index,
            chunk.start + measurement.name_start,
            chunk.start + measurement.end,
        ),
        time=parse_timestamp(chunk.time),
        assertion="conditional" if measurement.qualifier == "target" else "present",
        experiencer="relative" if measurement.is_relative or chunk.source == "家族史" else "patient",
        temporality="current" if is_current and chunk.source not in HISTORY_SECTIONS else "historical",
        value=None if measurement.qualifier == "change" else measurement.value,
        comparator=measurement.comparator or None,
        unit=format_unit(measurement.original_unit).strip() or None,
        reference_range=measurement.reference_range,
        flag=measurement.flag,
    )
