"""Options for a slot that holds a test's value or a number of a dosage."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from yibi.extraction.attributes.measurements import Measurement
from yibi.patient.claim_parser import HISTORY_SECTIONS
from yibi.patient.context import PatientContext
from yibi.patient.models import SlotOption
from yibi.patient.observations import BLOOD_PRESSURE_COMPONENTS, RecordedValue
from yibi.patient.timestamps import to_epoch_seconds
from yibi.patient.values import FOLLOW_UP_SECTIONS
from yibi.slots.frames import SlotFrame, build_option
from yibi.text.measurements import MEASUREMENTS_BY_LABEL, VITAL_SIGN_LABELS, get_implied_unit, infer_unit
from yibi.text.normalization import normalize_width_and_case

GENERIC_LABELS = frozenset(
    {"数值", "剂量", "评分", "日期", "时间", "时长", "年龄", "大小", "分级", "分期", "节段", "次数"}
)

_MAX_COMPARED_VALUE_COUNT = 300  # per test, newest first
_NARRATIVE_SECTIONS = ("主诉", "现病史", *HISTORY_SECTIONS)  # these describe the time before admission
_ADMISSION_SECTIONS = ("入院情况", "体格检查", "专科检查", "病例特点", "诊断依据", "入院记录", "首次病程记录")
ADMISSION_RECORD_SECTIONS = _NARRATIVE_SECTIONS + _ADMISSION_SECTIONS
_EXAMINATION_PATTERN = re.compile("查体|体格检查|体检|生命体征")
_FOLLOW_UP_PATTERN = re.compile("今[日晨天]|复[查测]|术后|出院")
_ADMISSION_PATTERN = re.compile("入院(?:时|查体)|入科(?:时|查体)")
_PULSE_DEFICIT_PATTERN = re.compile("不齐|不规[则整]|房颤|心房[颤扑]动|短绌|心电图")
_BLOOD_PRESSURE_PATTERN = re.compile(r"(\d+)/(\d+)")


def parse_slot_measurement(context: PatientContext, frame: SlotFrame) -> Measurement | None:
    """Return the measurement whose value `frame` asks for, or None if it names no test.

    The name before the slot takes precedence over its label, which may come from a note about another test.
    """
    parser = context.values.parser
    measurements = parser.measurement_parser.parse_measurements(frame.sentence, context.values.observation_indices)
    measurement = next((measurement for measurement in measurements if measurement.start == frame.start), None)
    if measurement or frame.label in GENERIC_LABELS:
        return measurement
    concept = parser.get_concept(frame.label)
    return Measurement(concept, frame.start, frame.start, frame.start, frame.end, "", frame.mention.unit)


def find_measurement_options(context: PatientContext, frame: SlotFrame, slot: Measurement) -> Iterator[SlotOption]:
    """Yield the values of the test that `slot` names, in its unit and for its time and subject, newest first."""
    fallback_labels = context.values.parser.fallback_labels.get(slot.concept, [])
    if slot.concept in ("心率", "脉搏") and _PULSE_DEFICIT_PATTERN.search(frame.sentence):
        fallback_labels = []  # the two rates differ in an irregular rhythm, and an ECG is recorded at another time
    for concept in slot.concept, *fallback_labels:
        candidates = islice(_find_values(context, concept), _MAX_COMPARED_VALUE_COUNT)
        values = [value for value in candidates if _fits_slot(context, frame, slot, value, concept != slot.concept)]
        if frame.section == "入院情况" or _ADMISSION_PATTERN.search(frame.text_before):
            values.sort(key=_get_admission_key)
        for value in values:
            source_suffix = "" if concept == slot.concept else f"（{concept}）"
            if value.chunk.field == "observations" and normalize_width_and_case(value.name) != concept.lower():
                source_suffix = f"：{value.name}{source_suffix}"
            comparator = "" if slot.comparator else value.measurement.comparator
            yield build_option(comparator + value.measurement.value, value.chunk, source_suffix)
        if values:
            return


def find_dosage_options(context: PatientContext, frame: SlotFrame) -> list[SlotOption] | None:
    """Return the numbers that the record gives for the same drug and role, or None if `frame` is not in a dosage."""
    parser = context.values.parser
    for slot_dosage in parser.parse_dosages(frame.sentence):
        for slot in slot_dosage.numbers:
            if slot.start == frame.start:
                return [
                    build_option(number.value, chunk)
                    for dosage, chunk in context.values.dosages.get(slot_dosage.concept, [])[:_MAX_COMPARED_VALUE_COUNT]
                    for number in dosage.numbers
                    if (number.role, number.unit) == (slot.role, slot.unit) and "〔" not in number.value
                ]
    return None


def _find_values(context: PatientContext, concept: str) -> Iterator[RecordedValue]:
    """Yield the values of `concept`, followed by those that are a part of a blood pressure."""
    yield from context.values.find_values(concept)
    if concept in BLOOD_PRESSURE_COMPONENTS:
        for value in context.values.find_values("血压"):
            if match := _BLOOD_PRESSURE_PATTERN.fullmatch(value.measurement.value):
                part = match[BLOOD_PRESSURE_COMPONENTS.index(concept) + 1]
                yield value._replace(measurement=replace(value.measurement, concept=concept, value=part))


def _get_admission_key(value: RecordedValue) -> tuple[bool, float]:
    """Return a key that sorts the admission examination first, and then the oldest value."""
    return value.chunk.source not in _ADMISSION_SECTIONS, to_epoch_seconds(value.chunk.time)


def _fits_slot(
    context: PatientContext, frame: SlotFrame, slot: Measurement, value: RecordedValue, is_fallback: bool
) -> bool:
    measurement, chunk = value.measurement, value.chunk
    if (measurement.is_relative or chunk.source == "家族史") != (slot.is_relative or frame.section == "家族史"):
        return False
    if measurement.qualifier != slot.qualifier or slot.comparator not in ("", measurement.comparator):
        return False
    if chunk.field == "draft" and chunk.source == frame.section and not is_fallback:
        return False  # a section names a test twice to give two different values
    return _has_unit(frame, slot, value) and _fits_time(context, frame, slot, value)


def _has_unit(frame: SlotFrame, slot: Measurement, value: RecordedValue) -> bool:
    """Return whether `value` is in the unit of `slot`, which defaults to the usual unit of the test."""
    measurement = value.measurement
    concept = measurement.concept
    unit = measurement.unit or get_implied_unit(concept, value.name) or infer_unit(concept, measurement.value)
    expected_unit = slot.unit or get_implied_unit(concept, frame.sentence[slot.name_start : slot.start])
    if not expected_unit and unit != "+":
        usual_units = MEASUREMENTS_BY_LABEL[concept].units[:1] if concept in MEASUREMENTS_BY_LABEL else ()
        return not (usual_units and measurement.unit) or _normalize_rate(unit) in usual_units
    return _normalize_rate(unit) == _normalize_rate(expected_unit)


def _fits_time(context: PatientContext, frame: SlotFrame, slot: Measurement, value: RecordedValue) -> bool:
    """Return whether `value` was measured at the time that `frame` describes."""
    measurement, chunk = value.measurement, value.chunk
    if slot.qualifier != "result":
        return frame.section not in FOLLOW_UP_SECTIONS or chunk.source not in ADMISSION_RECORD_SECTIONS
    is_past = measurement.is_past or chunk.source in HISTORY_SECTIONS
    if slot.is_past or frame.section in HISTORY_SECTIONS:
        return is_past
    if is_past:
        return False
    is_follow_up = frame.section in FOLLOW_UP_SECTIONS or bool(_FOLLOW_UP_PATTERN.search(frame.text_before))
    if is_follow_up and not _ADMISSION_PATTERN.search(frame.text_before):
        if chunk.source in ADMISSION_RECORD_SECTIONS or context.values.is_before_stay(chunk):
            return False
        if slot.concept in VITAL_SIGN_LABELS and chunk.source == "诊疗经过":
            return False
    if slot.concept not in VITAL_SIGN_LABELS:
        return True
    if frame.section in _NARRATIVE_SECTIONS and not _EXAMINATION_PATTERN.search(frame.text_before):
        return chunk.field != "observations" and chunk.source not in _ADMISSION_SECTIONS
    return chunk.source not in _NARRATIVE_SECTIONS and not context.values.is_before_stay(chunk)


def _normalize_rate(unit: str) -> str:
    return "次/分" if unit == "次" else unit
