"""Identifies the test that a name denotes, in a laboratory system's spelling or in running text."""

import re
from collections.abc import Container, Mapping
from typing import NamedTuple

from yibi.extraction.attributes.rules import AttributeRules
from yibi.extraction.attributes.scanning import find_last_end
from yibi.text.measurements import MEASUREMENTS_BY_NAME
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import build_alternation

MAX_NAME_LENGTH = 24

_MAX_CONNECTOR_COUNT = 10
_NAME_AFFIX_PATTERN = re.compile(r"[\s*★☆#:]|(?<!\w)(?:血清|血浆|全血|静脉血)|(?:测定|定量)$|%$")
_PARENTHESIZED_NAME_PATTERN = re.compile(r"([^(]+)\(([^()]+)\)")
_TRAILING_PARENTHESIS_PATTERN = re.compile(r"\(([^()]{1,20})\)$")
_NAME_RUN_PATTERN = re.compile(r"[\w/+\-.]*")
_LEADING_NUMBER_PATTERN = re.compile(r"^[-\d./+]++(?!小时|h|分钟|min)")
_TIMING_PATTERN = re.compile(r"(?:\d|餐后|糖后|荷后|半)(?:小时|h|分钟|min)$")
_HOUR_PATTERN = re.compile(r"(?<=\d)h(?![a-z])")
_LATIN_PAIR_PATTERN = re.compile("[a-z]{2}")


class MeasurementName(NamedTuple):
    """A test's name in a text. `concept` is its label if `is_known`, and otherwise the normalized name."""

    start: int
    end: int
    concept: str
    is_known: bool


class MeasurementNames:
    """The built-in names of tests, extended by a site's `synonyms` for each label."""

    def __init__(self, rules: AttributeRules, synonyms: Mapping[str, list[str]]) -> None:
        self._rules = rules
        self._label_by_name = {name: measurement.label for name, measurement in MEASUREMENTS_BY_NAME.items()}
        self._label_by_name |= {
            _normalize_name(name): label for label, names in synonyms.items() for name in (label, *names)
        }
        self._connector_pattern = re.compile(rf"(?:{build_alternation(rules.connectors)}|[ :=(↑↓%#\"“”]+)$")

    def get_concept(self, name: str) -> str:
        """Return the label for the complete `name`, such as 血压 for BP or 血压(BP), or else `name` normalized."""
        name = _normalize_name(name)
        if name not in self._label_by_name and (match := _PARENTHESIZED_NAME_PATTERN.fullmatch(name)):
            # The Chinese name takes precedence: 尿白细胞(WBC) is not the blood count.
            name = match[2] if match[1].isascii() and not match[2].isascii() else match[1]
            if self._rules.name_modifiers.search(match[2]):
                name = match[2] + self._label_by_name.get(match[1], match[1])
        return self._label_by_name.get(name, name)

    def find_name(self, text: str, charted_concepts: Container[str] = ()) -> MeasurementName | None:
        """Return the name that ends normalized `text`, apart from connectors, or None if there is none.

        `charted_concepts` are recognized like built-in names.
        """
        end, modifier = len(text), ""
        for _ in range(_MAX_CONNECTOR_COUNT):
            if (known_start := self._find_known_suffix(text[:end], charted_concepts)) is not None:
                break
            if match := self._connector_pattern.search(text, max(end - 8, 0), end):
                end = match.start()
            elif match := _TRAILING_PARENTHESIS_PATTERN.search(text, max(end - 22, 0), end):
                end = match.start()
                modifier += match[1] if self._rules.name_modifiers.search(match[1]) else ""
            else:
                break
        prefix_end = end if known_start is None else known_start
        start = self._find_name_start(text[:prefix_end])
        if start == end:
            return None
        prefix, concept = text[start:prefix_end], self.get_concept(text[prefix_end:end])
        if prefix and self.get_concept(prefix) == concept:  # 白细胞WBC
            prefix = ""
        if prefix or modifier:
            concept = self.get_concept(modifier + prefix + concept)
        is_known = known_start is not None and (not prefix or concept in self._label_by_name.values())
        return MeasurementName(start, end, concept, is_known)

    def _find_known_suffix(self, text: str, charted_concepts: Container[str]) -> int | None:
        """Return the start of the longest known name that ends `text` and does not begin inside a Latin word."""
        for start in range(max(len(text) - MAX_NAME_LENGTH, 0), len(text)):
            is_known = text[start:] in self._label_by_name or text[start:] in charted_concepts
            if is_known and not (start and _LATIN_PAIR_PATTERN.match(text, start - 1)):
                return start
        return None

    def _find_name_start(self, text: str) -> int:
        """Return the offset from which the end of `text` belongs to a name."""
        run_match = _NAME_RUN_PATTERN.match(text[: -MAX_NAME_LENGTH - 1 : -1])
        run = run_match[0][::-1] if run_match else ""
        searched_text = _TIMING_PATTERN.sub("", run)  # the 时 in 餐后1小时血糖 is no boundary
        run = run[find_last_end(self._rules.name_boundaries, searched_text) :]
        return len(text) - len(_LEADING_NUMBER_PATTERN.sub("", run))


def _normalize_name(name: str) -> str:
    return _HOUR_PATTERN.sub("小时", _NAME_AFFIX_PATTERN.sub("", normalize_width_and_case(name)))
