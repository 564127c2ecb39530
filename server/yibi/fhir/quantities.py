"""The FHIR types Quantity, Range and Ratio, formatted as Chinese notes write them."""

import re
from decimal import Decimal
from typing import Literal

from pydantic import Field

from yibi.fhir.code_systems import UCUM_SYSTEM
from yibi.fhir.models import Element

_COMPARATOR_SYMBOLS = {"<=": "≤", ">=": "≥"}
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"-?\d+(?:\.\d+)?[eE][-+]?\d{1,2}")
_BODY_SURFACE_PATTERN = re.compile(r"\{1\.73_?m2\}")
_ANNOTATION_PATTERN = re.compile(r"\{[^{}]*\}")
_POWER_OF_TEN_PATTERN = re.compile(r"^10[*^eE]\+?(?=-?\d)")
_MICRO_PREFIX_PATTERN = re.compile(r"(?<![A-Za-z])u(?=mol|g|[lL]|m|I?U)")
_UNITS_BY_UCUM_CODE = {
    **{"1": "", "[pH]": "", "Cel": "℃", "[degF]": "℉", "/min": "次/分", "/[HPF]": "/HP", "/[LPF]": "/LP"},
    **{"a": "年", "mo": "个月", "wk": "周", "d": "天", "kg/m2": "kg/m²"},
}


class Quantity(Element):
    # A string, because trailing zeros are significant. The pattern excludes NaN and infinity.
    value: str = Field(default="", pattern=r"\d")
    comparator: Literal["", "<", "<=", ">=", ">", "≤", "≥"] = ""
    unit: str = ""
    system: str = ""
    code: str = ""

    def format_value(self) -> str:
        """Return the comparator and the value in decimal notation, or an empty string if there is no value."""
        value = f"{Decimal(self.value):f}" if _SCIENTIFIC_NOTATION_PATTERN.fullmatch(self.value) else self.value
        return value and _COMPARATOR_SYMBOLS.get(self.comparator, self.comparator) + value

    def format_unit(self) -> str:
        """Return the unit, or an empty string if the quantity is dimensionless.

        `code` defines the unit and `unit` is only its label, which is used if `code` is missing or is not UCUM.
        """
        is_ucum = self.system == UCUM_SYSTEM or (not self.system and not self.code.isdecimal())
        unit = (self.code if self.code and is_ucum else self.unit).strip()
        unit = _ANNOTATION_PATTERN.sub("", _BODY_SURFACE_PATTERN.sub("1.73m²", unit)).rstrip("/.")
        unit = re.sub("^1/", "/", unit)
        if unit in _UNITS_BY_UCUM_CODE:
            return _UNITS_BY_UCUM_CODE[unit]
        unit = unit.replace("[iU]", "IU").replace("[", "").replace("]", "")
        return _MICRO_PREFIX_PATTERN.sub("μ", _POWER_OF_TEN_PATTERN.sub("×10^", unit))


class Range(Element):
    low: Quantity = Quantity()
    high: Quantity = Quantity()

    def format_value(self) -> str:
        """Return the inclusive bounds as `3.5-5.3`, `≥90` or `≤5`, or an empty string if there are none."""
        low, high = self.low.format_value(), self.high.format_value()
        if low and high:
            return f"{low}{'~' if high.startswith('-') or low.startswith('-') else '-'}{high}"
        if self.low.comparator or self.high.comparator:
            return low or high
        return (low and f"≥{low}") or (high and f"≤{high}")

    def format_unit(self) -> str:
        """Return the unit of the bounds, which FHIR requires to be the same."""
        return self.low.format_unit() or self.high.format_unit()


class Ratio(Element):
    numerator: Quantity = Quantity()
    denominator: Quantity = Quantity()

    def format_value(self) -> str:
        """Return a titer as `1:160` and any other ratio as `5mg/2mL`, or an empty string if a term is missing."""
        terms = (self.numerator, self.denominator)
        if not all(term.value for term in terms):
            return ""
        separator = "/" if any(term.format_unit() for term in terms) else ":"
        return separator.join(term.format_value() + term.format_unit() for term in terms)
