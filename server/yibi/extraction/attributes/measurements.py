"""Links each number in a text to the test that it is a value of."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

from yibi.extraction.attributes.measurement_names import MeasurementName, MeasurementNames
from yibi.extraction.attributes.rules import AttributeRules
from yibi.extraction.attributes.scanning import find_last_end, scan_text
from yibi.text.measurements import MEASUREMENTS_BY_LABEL, VITAL_SIGN_LABELS
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import LabeledSpan
from yibi.text.units import DOSE_UNITS, DURATION_UNITS, match_unit

# `previous` is the first value of a trend, `usual` a habitual range, and `change` a difference between two values.
type Qualifier = Literal["result", "maximum", "minimum", "usual", "previous", "target", "change"]
type Flag = Literal["high", "low", "abnormal"]

_CONTEXT_LENGTH = 120
_NON_RESULT_LABELS = {"侧", "日期", "时间", "时长", "年龄", "节段", "分期", "分级"}
_NON_RESULT_UNITS = DURATION_UNITS | DOSE_UNITS | {"岁", "级", "期", "次", "周期", "枚", "个", "点"}
_FLAG_BY_MARK: dict[str, Flag] = {"↑": "high", "h": "high", "高": "high", "↓": "low", "l": "low", "低": "low"}
_COMPARATOR_BY_SPELLING = {"<=": "≤", ">=": "≥", "≦": "≤", "≧": "≥", "小于": "<", "低于": "<", "不足": "<"}
_COMPARATOR_BY_SPELLING |= {"大于": ">", "高于": ">", "超过": ">", "不超过": "≤", "不低于": "≥", "不高于": "≤"}

_COMPARATOR_PATTERN = re.compile(rf"({'|'.join(_COMPARATOR_BY_SPELLING)}|(?<!-)[<>≤≥]) ?$")
_LEADING_COMPARATOR_PATTERN = re.compile(r"([<>]=?|[≤≥]) ?")
_RANGE = r"(?:[<>≤≥]=? ?\d[\d.]*+|\d[\d.]*+ ?(?:--?|[~—–至]) ?\d[\d.]*+)"
_REFERENCE_CUE = r"(?:参考|正常)(?:值|范围|区间)*[:为 ]{0,2}"
_REFERENCE_PATTERN = re.compile(
    rf"[(\[](?:{_REFERENCE_CUE}({_RANGE}|\d[\d.]*+)|({_RANGE}|0{{3,}}(?=\) ?\d)))[^()\[\]一-鿿]{{0,12}}[)\]]"
    rf"|{_REFERENCE_CUE}({_RANGE}|0{{3,}})(?:[a-zμµ]{{1,5}}/[a-z]{{1,3}})?"
    r"|(?<=[^\d ] )((?!0\d)\d[\d.]*+[-~]\d[\d.]*+)(?= {1,4}\d[\d.]*+ ?[a-zμµ×↑↓])"  # a column of a table
)
_FLAG_PATTERN = re.compile(r" ?(?:([↑↓])|\(偏?([↑↓hl高低])\)| ([hl])(?![\w/-]))")
_SENTENCE_END_PATTERN = re.compile(r"[。!?\n]")
_CLAUSE_END_PATTERN = re.compile(r"[,;、。!?\n]")
_STATEMENT_END_PATTERN = re.compile(r"[;。!?\n]")
_ARROW_PATTERN = re.compile(r" ?(?:→|[-—=]+>|⟶|➝|↗|↘) ?")
_TREND_PATTERN = re.compile(r"(?:[升降增减]|[升增]高|降低|恢复|回落)为 ?$|[至到] ?$|复[查测][为示:]? ?$")
_LIST_SEPARATOR_PATTERN = re.compile(r" ?[/、,和及与] ?")
_DEGREE_PATTERN = re.compile(r"(?<=\d)度(?=\d)")
_NUMBER_PATTERN = re.compile(r"-?\d[\d,]*+(?:[.度]\d++)?(?:(?:--?|[:—–]| ?[/~] ?)\d++(?:\.\d++)?){0,5}")
_QUALIFIER_PATTERNS: dict[Qualifier, re.Pattern[str]] = {
    "change": re.compile(r"(?:下降|减轻|减少|增加|增长|上升|升高|降低|相差)[了约]*$"),
    "maximum": re.compile("最高|峰值|热峰|tmax"),
    "minimum": re.compile("最低"),
    "previous": re.compile(r"[由从]\D{0,6}$|自$"),
    "usual": re.compile("平[时素]|波动|控制|维持|保持|一般"),
}


@dataclass(frozen=True, slots=True)
class Measurement:
    """A value of the test `concept`. The name is at `name_start:name_end`, and the number at `start:end`."""

    concept: str
    name_start: int
    name_end: int
    start: int
    end: int
    value: str
    unit: str = ""  # canonical, as returned by `parse_unit`
    original_unit: str = ""
    comparator: str = ""
    reference_range: str | None = None
    flag: Flag | None = None
    qualifier: Qualifier = "result"
    is_past: bool = False
    is_relative: bool = False  # the value of a relative, a fetus or a donor
    date: str | None = None  # the last date before the value in its sentence


class MeasurementParser:
    """Parses test results and vital signs with the wording in `rules`."""

    def __init__(self, rules: AttributeRules, names: MeasurementNames) -> None:
        self._rules, self._names = rules, names

    def parse_measurements(self, text: str, charted_concepts: Container[str] = ()) -> list[Measurement]:
        """Return the measurements in `text`, in order. A slot counts as a value.

        `charted_concepts` are recognized like built-in names.
        """
        masked_text, spans = scan_text(text)
        references = {
            match.end(): text[slice(*match.span(match.lastindex or 0))]
            for match in _REFERENCE_PATTERN.finditer(masked_text)
        }
        # NUL marks a reference range, so that its numbers and punctuation are not read.
        masked_text = _REFERENCE_PATTERN.sub(lambda match: "\0" * len(match[0]), masked_text)
        measurements: list[Measurement] = []
        pending_names: list[MeasurementName] = []
        position, date_span = 0, None
        for span in spans:
            date_span = span if span.label == "日期" else date_span
            if span.label in _NON_RESULT_LABELS or span.start < position or masked_text[span.start] in "\0某":
                continue
            unit, unit_end = match_unit(masked_text, span.end)
            if not unit and masked_text.startswith("+", span.end):
                unit, unit_end = "+", span.end + 1  # a semi-quantitative result
            gap_start = max(position, span.start - _CONTEXT_LENGTH)
            gap = masked_text[gap_start : span.start]
            previous = measurements[-1] if measurements and measurements[-1].end <= position else None
            if previous and (position - previous.end > 40 or _SENTENCE_END_PATTERN.search(gap)):
                previous = None
            comparator_match = _COMPARATOR_PATTERN.search(gap[-4:])
            comparator = comparator_match[1] if comparator_match else ""
            if pending_names and _LIST_SEPARATOR_PATTERN.fullmatch(gap):
                names = pending_names
            else:
                name_text = gap.removesuffix(comparator_match[0] if comparator_match else "").replace("\0", " ")
                names = self._find_names(name_text, gap_start, span, previous, charted_concepts)
            parts = _split_value(masked_text, span, len(names))
            if len(names) > len(parts) and "分别" not in gap and not masked_text.startswith("/", unit_end):
                names = [_merge_names(masked_text, names)] if names is not pending_names else names
            elif len(names) == 1 and names[0].concept == "血压" and re.match(r"/0{3}", masked_text[span.end :][:4]):
                names = [names[0]._replace(concept=concept) for concept in ("收缩压", "舒张压")]
            pending_names = names[len(parts) :]
            if not names or not _is_result(masked_text, names[0], span, unit):
                position = unit_end if span.label != "数值" or unit else position
                continue
            if masked_text.startswith("c", unit_end) and names[0].concept == "体温" and unit in ("", "℃"):
                unit, unit_end = "℃", unit_end + 1  # 36.5C
            flag, reference_range, position = _parse_suffix(masked_text, unit_end, references)
            if "\0" in gap.lstrip("\0") and reference_range is None:
                reference_range = references.get(gap_start + gap.rindex("\0") + 1)
            sentence = _get_tail(_SENTENCE_END_PATTERN, masked_text, span.start)
            has_date = date_span is not None and date_span.start >= span.start - len(sentence)
            for name, (start, end) in zip(names, parts, strict=False):
                measurement = Measurement(
                    concept=self._apply_specimen(name, sentence),
                    name_start=name.start,
                    name_end=name.end,
                    start=start,
                    end=end,
                    value=_DEGREE_PATTERN.sub(".", text[start:end]),
                    unit="℃" if "度" in text[start:end] else unit,
                    original_unit=text[span.end : unit_end].strip(),
                    comparator=_COMPARATOR_BY_SPELLING.get(comparator, comparator),
                    reference_range=reference_range,
                    flag=flag,
                    date=text[date_span.start : date_span.end] if date_span and has_date else None,
                )
                _append_measurement(measurements, self._qualify(measurement, masked_text, position), gap)
        return measurements

    def _find_names(
        self, gap: str, gap_start: int, span: LabeledSpan, previous: Measurement | None, charted: Container[str]
    ) -> list[MeasurementName]:
        """Return the names for the value at `span`, given the `gap` since the last value. ALT/AST gives two."""
        name = None if _ARROW_PATTERN.fullmatch(gap) else self._names.find_name(gap, charted)
        if name is None or (not name.is_known and _TREND_PATTERN.search(gap) and name.end - name.start < 3):
            is_continued = _ARROW_PATTERN.fullmatch(gap) or _TREND_PATTERN.search(gap) or "最" in gap[-6:]
            if previous and is_continued and span.label in (previous.concept, "数值", "次数", "剂量", "大小"):
                return [MeasurementName(previous.name_start, previous.name_end, previous.concept, True)]
            is_implied = span.label in ("体温", "血压") and name is None  # by the unit
            return [MeasurementName(span.start, span.start, span.label, True)] if is_implied else []
        names = [name]
        while "分别" in gap[name.end :] and gap[: names[0].start].endswith(("、", "和", "及", "与")):
            if not (earlier_name := self._names.find_name(gap[: names[0].start - 1], charted)):
                return []
            names.insert(0, earlier_name)
        if "/" in gap[name.start : name.end] and name.concept not in charted:
            parts = re.compile("[^/]+").finditer(gap, name.start, name.end)
            names = [MeasurementName(*part.span(), self._names.get_concept(part[0]), True) for part in parts]
        return [name._replace(start=name.start + gap_start, end=name.end + gap_start) for name in names]

    def _apply_specimen(self, name: MeasurementName, sentence: str) -> str:
        """Return `name.concept`, prefixed with the specimen if `sentence` has introduced one other than blood."""
        if name.concept in VITAL_SIGN_LABELS:
            return name.concept
        end, specimen = max(
            ((find_last_end(pattern, sentence), specimen) for specimen, pattern in self._rules.specimens.items()),
            default=(0, ""),
        )
        if not end or self._rules.blood_panels.search(sentence, end + 1):  # 脑脊液生化 is not a blood panel
            return name.concept
        return self._names.get_concept(specimen + name.concept.removeprefix(specimen).replace("血糖", "葡萄糖"))

    def _qualify(self, measurement: Measurement, text: str, suffix_end: int) -> Measurement:
        """Return `measurement` with its qualifier, time frame and subject. Its unit and flag end at `suffix_end`."""
        rules, start = self._rules, measurement.start
        clause, sentence = _get_tail(_CLAUSE_END_PATTERN, text, start), _get_tail(_SENTENCE_END_PATTERN, text, start)
        qualifiers = [name for name, cue in _QUALIFIER_PATTERNS.items() if cue.search(clause)]
        qualifier: Qualifier = qualifiers[0] if qualifiers else "result"
        if (
            rules.target_cues.search(_get_tail(_STATEMENT_END_PATTERN, text, start))
            or rules.target_suffixes.match(text, suffix_end)
            or (measurement.comparator and measurement.concept.lower() in rules.threshold_tests)
            or (measurement.comparator and (qualifier == "usual" or text.startswith("时", suffix_end)))
        ):
            qualifier = "target"
        elif qualifier == "result" and measurement.concept in VITAL_SIGN_LABELS:
            qualifier = "usual" if re.search("[-~—–]", measurement.value) else qualifier
        return replace(
            measurement,
            qualifier=qualifier,
            is_past=find_last_end(rules.past_cues, sentence) > find_last_end(rules.present_cues, sentence),
            is_relative=find_last_end(rules.relative_cues, sentence) > find_last_end(rules.patient_cues, sentence),
        )


def parse_result(concept: str, result: str) -> Measurement:
    """Return the measurement of `concept` for a result field such as <0.01ng/mL↑. Other text is kept as the value."""
    text = normalize_width_and_case(result)
    comparator_match = _LEADING_COMPARATOR_PATTERN.match(text)
    comparator = comparator_match[1] if comparator_match else ""
    if number := _NUMBER_PATTERN.match(text, comparator_match.end() if comparator_match else 0):
        unit, unit_end = match_unit(text, number.end())
        flag, _, end = _parse_suffix(text, unit_end, {})
        if end == len(text):
            return Measurement(
                concept,
                0,
                0,
                *number.span(),
                value=_DEGREE_PATTERN.sub(".", number[0]),
                unit=unit,
                original_unit=result[number.end() : unit_end].strip(),
                comparator=_COMPARATOR_BY_SPELLING.get(comparator, comparator),
                flag=flag,
            )
    return Measurement(concept, 0, 0, 0, len(result), result)


def _get_tail(boundary_pattern: re.Pattern[str], text: str, offset: int) -> str:
    """Return `text` from the last match of `boundary_pattern` to `offset`, limited to `_CONTEXT_LENGTH` characters."""
    return boundary_pattern.split(text[max(offset - _CONTEXT_LENGTH, 0) : offset])[-1]


def _split_value(text: str, span: LabeledSpan, name_count: int) -> list[tuple[int, int]]:
    """Return the parts of a paired value such as 35/80 if there is one for each name, or else the whole `span`."""
    parts = [part.span() for part in re.compile(r"[^/ ]+").finditer(text, span.start, span.end)]
    return parts if len(parts) == name_count > 1 else [(span.start, span.end)]


def _merge_names(text: str, names: list[MeasurementName]) -> MeasurementName:
    """Return `names` as the name of one ratio, such as FEV1/FVC."""
    return MeasurementName(names[0].start, names[-1].end, text[names[0].start : names[-1].end], False)


def _is_result(text: str, name: MeasurementName, span: LabeledSpan, unit: str) -> bool:
    """Return whether the number at `span`, with `unit`, can be a value of the test `name`."""
    if not _NUMBER_PATTERN.fullmatch(text, span.start, span.end):
        return False
    if (measurement_type := MEASUREMENTS_BY_LABEL.get(name.concept)) and unit in measurement_type.units:
        return True
    if unit in _NON_RESULT_UNITS or re.match(r"[.、)](?!\d)[一-鿿]|/[日天]", text[span.end : span.end + 2]):
        return False
    if measurement_type and name.end - name.start <= 2 and text[name.start : name.end].isascii():
        # Short names are ambiguous without their unit: PR(2+) is a stain and T值-2.5 is a bone density.
        is_celsius = name.concept == "体温" and text.startswith("c", span.end)
        return is_celsius or span.label == name.concept or name.concept not in VITAL_SIGN_LABELS
    if name.is_known or (unit and unit not in ("cm", "mm", "m")):
        return True
    return text[name.start : name.end].isascii() or ":" in text[name.end : span.start]


def _parse_suffix(text: str, offset: int, references: dict[int, str]) -> tuple[Flag | None, str | None, int]:
    """Return the flag and the reference range that follow a unit at `offset`, in either order, and their end."""
    flag, reference_range = None, None
    for _ in range(2):
        if match := _FLAG_PATTERN.match(text, offset):
            flag, offset = _FLAG_BY_MARK[match[match.lastindex or 0]], match.end()
        elif match := re.compile("[ ,]?\0+").match(text, offset):
            reference_range, offset = references.get(match.end()), match.end()
    return flag, reference_range, offset


def _append_measurement(measurements: list[Measurement], measurement: Measurement, gap: str) -> None:
    """Append `measurement`. If it continues a trend or a list, it shares its unit with the value before `gap`."""
    if measurements:
        previous = measurements[-1]
        is_trend = previous.name_start == measurement.name_start and previous.concept == measurement.concept
        is_listed = previous.start > measurement.name_start and not is_trend
        if is_trend and measurement.qualifier in ("result", "previous", "usual"):
            previous = replace(previous, qualifier="previous") if previous.qualifier == "result" else previous
            measurement = replace(measurement, qualifier="result") if "控制" not in gap else measurement
        if (is_trend or is_listed) and not previous.unit:
            previous = replace(previous, unit=measurement.unit, original_unit=measurement.original_unit)
        elif is_trend and not measurement.unit:
            measurement = replace(measurement, unit=previous.unit, original_unit=previous.original_unit)
        measurements[-1] = previous
    measurements.append(measurement)
