"""Check for physiologically impossible vital signs."""

import re
from collections.abc import Iterator

from pydantic import Field

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.mentions import get_clause_before
from yibi.text.measurements import MEASUREMENTS_BY_LABEL
from yibi.text.rules import PatternList, RuleFile
from yibi.text.units import parse_unit
from yibi.text.value_spans import find_measurement_type, find_value_spans

_NUMBER_PATTERN = re.compile(r"\d+(?:\.\d+)?")
# What follows a list number (心率：2.按时服药), a frequency (测体温4/日) or a stray digit in 呼吸音.
_NON_VALUE_SUFFIX_PATTERN = re.compile(
    r"音|(?<=(?<![\d./])\d)[.、)] ?[一-鿿]| ?次? ?/ ?(?:[日天周月dw]|小时|\d*h)|次(?![/每 ])(?<=(?<![\d.])\d次)"
)


class ValidRange(RuleFile):
    """The inclusive range of possible values for one measurement."""

    minimum: float = Field(alias="low")
    maximum: float = Field(alias="high")
    allows_zero: bool = Field(default=False, alias="zero")

    def __contains__(self, number: float) -> bool:
        return self.minimum <= number <= self.maximum or (self.allows_zero and number == 0)


class VitalSignRules(RuleFile):
    """The schema of vitals.toml."""

    difference_pattern: PatternList = Field(alias="differences")
    valid_ranges: dict[str, ValidRange] = Field(alias="limits")


class VitalSignCheck:
    """Produces `value` findings."""

    filters_candidates = False

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self._rules = data_directory.load_rules("vitals", VitalSignRules)

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterator[Finding]:
        """Yield a finding for each named vital sign in `draft` whose value is outside its valid range."""
        text = draft.normalized_text
        for start, end, label in find_value_spans(text):
            if label == "日期" or label not in MEASUREMENTS_BY_LABEL:
                continue
            if self._rules.difference_pattern.search(get_clause_before(text, start)):
                continue
            if label != "血压" and not find_measurement_type(text, start, end):
                continue  # an unnamed 40℃ may be the temperature of bath water
            if _NON_VALUE_SUFFIX_PATTERN.match(text, end):
                continue
            unit = parse_unit(text, end)
            if unit not in ("", *MEASUREMENTS_BY_LABEL[label].units[:1]):
                continue  # the ranges are in the default unit
            value = text[start:end]
            if self._is_impossible(label, value, unit):
                yield Finding(start, end, "value", f"{label} {value} 不在可能的范围内，请核对")

    def _is_impossible(self, label: str, value: str, unit: str) -> bool:
        """Return whether `value` is out of range for `label`, or is a blood pressure with systolic <= diastolic."""
        if label != "血压":
            return self._is_out_of_range(label, _parse_numbers(value))
        if "/" not in value:
            return bool(unit) and self._is_out_of_range("收缩压", _parse_numbers(value))
        if value.count("/") > 1:  # 120/80-140/90
            pressures = re.findall(r"(?<![\d/])\d++/\d++(?!/)", value)
            return any(self._is_impossible(label, pressure, unit) for pressure in pressures)
        systolic, diastolic = map(_parse_numbers, value.split("/"))
        is_inverted = any(systolic) and max(systolic) <= max(diastolic, default=0)
        return is_inverted or self._is_out_of_range("收缩压", systolic) or self._is_out_of_range("舒张压", diastolic)

    def _is_out_of_range(self, label: str, numbers: list[float]) -> bool:
        valid_range = self._rules.valid_ranges.get(label)
        return valid_range is not None and any(number not in valid_range for number in numbers)


def _parse_numbers(value: str) -> list[float]:
    return [float(number) for number in _NUMBER_PATTERN.findall(value)]
