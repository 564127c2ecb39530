"""Converts an Observation resource to the observations of a `Patient`."""

from collections import Counter
from collections.abc import Iterator

from yibi.fhir.clinical_resources import ClinicalResource, ObservationResource, ObservationResult, PatientResource
from yibi.fhir.code_systems import FLAGS_BY_INTERPRETATION_CODE, LOINC_OBSERVATION_NAMES, LOINC_SYSTEM
from yibi.fhir.models import JsonObject
from yibi.fhir.resource_set import ResourceSet
from yibi.patient.timestamps import normalize_timestamp, to_epoch_seconds

_PRESSURE_NAMES = {"收缩压", "舒张压"}


def drop_ambiguous_pressures(resources: list[ClinicalResource]) -> list[ClinicalResource]:
    """Return `resources` without each blood pressure that lacks a component's value and shares its time with another.

    A `Patient` pairs pressures by time, so the remaining component could be paired with one of the other reading.
    """
    times_by_id, partial_ids = {}, set()
    for resource in resources:
        if isinstance(resource, ObservationResource) and not resource.is_retracted:
            results = (resource, *resource.component)
            pressures = [result for result in results if _get_name(result) in _PRESSURE_NAMES]
            value_count = sum(bool(_format_value_and_unit(result)[0]) for result in pressures)
            if value_count:
                times_by_id[id(resource)] = to_epoch_seconds(resource.effective_time)
            if value_count == 1 and resource.component:
                partial_ids.add(id(resource))
    counts_by_time = Counter(times_by_id.values())
    ambiguous_ids = {key for key in partial_ids if counts_by_time[times_by_id[key]] > 1}
    return [resource for resource in resources if id(resource) not in ambiguous_ids]


def extract_observations(
    observation: ObservationResource, resource_set: ResourceSet, default_time: str = ""
) -> Iterator[JsonObject]:
    """Yield the `Observation` fields of `observation` and of each of its components that has a value.

    Yields nothing if it is retracted, or if its `focus`, such as a fetus or a donor, is not the patient.
    """
    focuses = (resource_set.resolve_reference(focus.reference, observation) for focus in observation.focus)
    if observation.is_retracted or not all(isinstance(focus, PatientResource) for focus in focuses):
        return
    time = normalize_timestamp(observation.effective_time or default_time)
    for result in (observation, *observation.component):
        value, unit = _format_value_and_unit(result)
        name = _get_name(result)
        if value and name:
            yield {"name": name, "value": value, "unit": unit or None, "time": time} | {
                "reference_range": _format_reference_range(result, unit),
                "flag": _get_flag(result),
            }
        elif value or result.value_codeable_concept.coding:
            resource_set.add_warning("resource_unreadable", "A code has no display text.", observation)


def _format_value_and_unit(result: ObservationResult) -> tuple[str, str]:
    """Return the value and unit of `result`. Each is an empty string if it is missing."""
    for quantity in (result.value_quantity, result.value_range):
        if value := quantity.format_value():
            return value, quantity.format_unit()
    if result.value_boolean is not None:
        return "是" if result.value_boolean else "否", ""
    value = result.value_ratio.format_value() or result.value_string.strip() or result.value_integer
    return value or result.value_codeable_concept.get_display_text(), ""


def _get_name(result: ObservationResult) -> str:
    """Return the most specific Chinese name for a LOINC code of `result`, or else the display text of its code."""
    loinc_names = (LOINC_OBSERVATION_NAMES.get(code, "") for code in sorted(result.code.get_codes(LOINC_SYSTEM)))
    return max(loinc_names, key=len, default="") or result.code.get_display_text()


def _format_reference_range(result: ObservationResult, unit: str) -> str | None:
    """Return the normal range of `result`, or None if it has several or if its unit differs from `unit`."""
    normal_ranges = [
        reference_range
        for reference_range in result.reference_range
        if "normal" in reference_range.type.get_codes() or not reference_range.type.model_fields_set
    ]
    if len(normal_ranges) != 1 or normal_ranges[0].format_unit() not in ("", unit):
        return None
    return normal_ranges[0].format_value() or normal_ranges[0].text or None


def _get_flag(result: ObservationResult) -> str | None:
    """Return `high`, `low` or `abnormal` according to the HL7 interpretation codes of `result`, or else None."""
    flags = {
        FLAGS_BY_INTERPRETATION_CODE.get(coding.code)
        for concept in result.interpretation
        for coding in concept.coding
        if not coding.system or "hl7.org/" in coding.system
    } - {None}
    directions = flags - {"abnormal"}
    return directions.pop() if len(directions) == 1 else "abnormal" if flags else None
