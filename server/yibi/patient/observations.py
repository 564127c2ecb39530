"""Converts the EHR's structured observations to the measurements that the text parser also produces."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, pairwise
from typing import NamedTuple

from yibi.extraction.attributes.measurements import Measurement, parse_result
from yibi.patient.chunks import RecordChunk
from yibi.patient.models import MAX_NAME_LENGTH, Observation
from yibi.patient.timestamps import normalize_timestamp
from yibi.text.measurements import get_implied_unit
from yibi.text.normalization import normalize_width_and_case
from yibi.text.units import format_unit, parse_unit

OBSERVATION_SOURCE = "检验与体征"
BLOOD_PRESSURE_COMPONENTS = ("收缩压", "舒张压")

_PRESSURE_PATTERN = re.compile(r"\d{1,3}(?:\.\d{1,2})?")


class RecordedValue(NamedTuple):
    """A `measurement`, the record's `name` for the test, and the `chunk` that holds its source and time."""

    measurement: Measurement
    name: str
    chunk: RecordChunk


def convert_observation(observation: Observation, concept: str, item_index: int) -> RecordedValue:
    """Return `observation`, a value of `concept`, with its comparator, unit and flag separated from its value."""
    measurement = parse_result(concept, observation.value.strip())
    if original_unit := (observation.unit or "").strip():
        normalized_unit = normalize_width_and_case(original_unit)
        if concept == "体温" and normalized_unit in ("c", "f"):
            original_unit = normalized_unit = f"°{normalized_unit}"
        unit = parse_unit(normalized_unit) or normalize_width_and_case(format_unit(original_unit))
        measurement = replace(measurement, unit=unit, original_unit=original_unit)
    if concept in ("白细胞", "红细胞") and measurement.unit in ("/hp", "/ul"):  # the units of urine sediment
        measurement = replace(measurement, concept=f"尿{concept}")
    measurement = replace(
        measurement,
        unit=measurement.unit or get_implied_unit(concept, observation.name),
        reference_range=observation.reference_range,
        flag=observation.flag or measurement.flag,
    )
    chunk = RecordChunk("", OBSERVATION_SOURCE, normalize_timestamp(observation.time), "observations", item_index)
    return RecordedValue(measurement, observation.name[:MAX_NAME_LENGTH], chunk)


def pair_blood_pressures(components: Iterable[RecordedValue]) -> Iterator[RecordedValue]:
    """Yield a blood pressure for each systolic and diastolic value in `components` that are one reading.

    They must have the same time and unit. Several readings with one time are paired only if they alternate.
    """
    groups = defaultdict[tuple[str | None, str], list[RecordedValue]](list)
    for component in sorted(components, key=lambda component: component.chunk.item_index or 0):
        groups[component.chunk.time, component.measurement.unit].append(component)
    for group in groups.values():
        concepts = [component.measurement.concept for component in group]
        if len(group) % 2 or any(first == second for first, second in pairwise(concepts)):
            continue
        for pair in batched(group, 2, strict=True):
            systolic, diastolic = pair if concepts[0] == "收缩压" else pair[::-1]
            parts = systolic.measurement, diastolic.measurement
            if all(_PRESSURE_PATTERN.fullmatch(part.value) and not part.comparator for part in parts):
                value = "/".join(part.value for part in parts)
                measurement = replace(parts[0], concept="血压", value=value, reference_range=None, flag=None)
                yield systolic._replace(measurement=measurement, name="血压")
