"""Detection of patient-specific values (numbers, dates and laterality) that must be replaced by slots."""

import re
from collections.abc import Iterable

from yibi.text import value_exceptions
from yibi.text.measurements import MEASUREMENTS_BY_NAME, MeasurementType
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import SLOT_PATTERN, LabeledSpan
from yibi.text.units import DOSE_UNITS, DURATION_UNITS, POWER_OF_TEN_PATTERN, parse_unit

_CHINESE_NUMERALS = "〇○零一二两三四五六七八九十百千半"
_UNICODE_ROMAN_NUMERALS = "Ⅰ-Ⅻⅰ-ⅻ"
_ASCII_ROMAN_NUMERAL_PATTERN = "(?:iv|vi{0,2}|i{1,3})"
_NUMBER_PATTERN = r"\d+(?:\.\d+)*"
# 12,500 is one number if a unit or the end of the clause follows, unlike the comma in P72,120/80.
_GROUPED_NUMBER_PATTERN = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?= ?(?:[a-zμµ×↑↓(,;。\n]|/\D|$))"
_VERTEBRA_PATTERN = r"(?:[cl][1-7]|t(?:1[0-2]|[1-9])|s[1-5])"

# `re.VERBOSE` would drop the literal spaces in these patterns, so only line breaks and indentation are removed.
_VALUE_PATTERN = re.compile(
    re.sub(
        r"\n +",
        "",
        rf"""(?=[-\da-z(〔×*✕左右上下前后每同这另任{_CHINESE_NUMERALS}{_UNICODE_ROMAN_NUMERALS}])(?:
        {SLOT_PATTERN.pattern}
        |(?=[左右])(?:{value_exceptions.LATERAL_TERMS}|(?P<侧>.))
        |(?=[a-z])(?:
            {POWER_OF_TEN_PATTERN}|{value_exceptions.LATIN_TERMS}
            |(?P<分期>(?:y?[pcr])?t(?:[0-4][a-d]?|is|x)[ ,、]?[pc]?n[0-3x][a-c]?(?:[ ,、]?[pc]?m[01x][a-c]?)?)
            |(?P<节段>{_VERTEBRA_PATTERN}(?:[-/~、][ctls]?\d{{1,2}})*(?![\d.]| ?[次/℃°%]| ?mmol))
            |(?P<ascii_roman>{_ASCII_ROMAN_NUMERAL_PATTERN}(?:[-~]{_ASCII_ROMAN_NUMERAL_PATTERN})?
                [abc]?\d?(?= ?[期级度°]|/[甲乙丙]))
            |(?:(?!{POWER_OF_TEN_PATTERN})[a-z])+)
        |(?P<unicode_roman>[{_UNICODE_ROMAN_NUMERALS}]{{1,4}}(?:[-~][{_UNICODE_ROMAN_NUMERALS}]{{1,4}})?
            [abc]?\d?(?= ?[期级度°]|/[甲乙丙]))
        |(?=[-\d(×*✕])(?:{value_exceptions.NUMERIC_TERMS}|{value_exceptions.LIST_MARKERS})
        |(?P<日期>(?:(?:19|20)\d\d|[〇○零一二三四五六七八九]{{4}}) ?年(?: ?[\d一二三四五六七八九十]{{1,2}} ?月
            (?: ?[\d一二三四五六七八九十]{{1,3}} ?[日号])?)?
            |(?:\d\d年)?[\d一二三四五六七八九十]{{1,2}}月[\d一二三四五六七八九十]{{1,3}}[日号]
            |(?<=[今去同前当次]年)[\d一二三四五六七八九十]{{1,2}}月)
        |(?P<number>[34]\d度\d(?![\d.]| ?[天日小次周])
            |(?:(?<=[约为值])-)?(?:{_GROUPED_NUMBER_PATTERN}|{_NUMBER_PATTERN})
            (?:(?!{POWER_OF_TEN_PATTERN})(?:--?|[:∶—–]| ?[/~×x*✕] ?){_NUMBER_PATTERN})*)
        |{value_exceptions.CHINESE_NUMERAL_TERMS}
        |(?P<chinese_number>[{_CHINESE_NUMERALS}]{{1,8}}(?=[余多]?(?:个[多半]?(?:月|小时|星期|周期|疗程)
            |[年月周天日岁级次斤枚程]|小时|分钟?|星期
            |疗程|公斤|千克|毫[升克米]|厘米|公分|度[房烧]|肋|[片粒支包](?:/|[,。]|$)))))""",
    )
)

# Names are matched backwards from the value: 血压最高达 is a name followed by connector words.
_CONNECTOR_WORDS = "最高 最低 波动 控制 维持 升高 升至 降至 高达 示 为 约 达 至 在 于 值 测定 结果"
_EXCLUDED_NAME_PREFIXES = "尿 脑脊液 胸水 腹水 积液 肺动脉 右室"  # 尿白细胞 is a different measurement from 白细胞.


def _build_reversed_alternation(words: Iterable[str]) -> str:
    """Return a pattern that matches any of `words` in reversed text, preferring the longest."""
    return "|".join(re.escape(word[::-1]) for word in sorted(words, key=len, reverse=True))


_REVERSED_NAME_PATTERN = re.compile(
    rf"(?:[ :=(<>≥≤↑↓]|{_build_reversed_alternation(_CONNECTOR_WORDS.split())}){{0,5}}(?:\)[^()]{{1,12}}\()?%?"
    rf"({_build_reversed_alternation(MEASUREMENTS_BY_NAME)})(?!(?<=[a-z])[a-z]|{_build_reversed_alternation(_EXCLUDED_NAME_PREFIXES.split())})"
)
_NAME_CONTEXT_LENGTH = 40
_UNITLESS_MEASUREMENT_PATTERN = re.compile(
    r"(?!.*[+、]$)(?:[^\d〔-]{3}|[a-z]-[a-z]|d-二|[一-鿿]{2}|bp|ph|hb|hr|t(?=[34]\d)).*", re.DOTALL
)
_DATE_PATTERN = re.compile(r"(?:19|20)\d\d[-./]\d\d?(?:[-./]\d.*)?|\d\d([-./])[01]?\d\1[0-3]?\d|0\d-[0-3]\d")
_TIME_PATTERN = re.compile(r"[0-2]?\d:[0-5]\d(?::\d\d)?")
_MULTIPLICATION_SIGN_PATTERN = re.compile(r"[×x*✕]")
_LABELS_BY_UNIT = {
    **dict.fromkeys(DURATION_UNITS, "时长"),
    **dict.fromkeys(DOSE_UNITS, "剂量"),
    **{"cm": "大小", "mm": "大小", "岁": "年龄", "级": "分级", "期": "分期", "分": "评分", "hu": "CT值"},
    **{"次": "次数", "周期": "次数"},
}


def find_value_spans(text: str) -> list[LabeledSpan]:
    """Return the labelled span of each value in `text`, sorted and non-overlapping.

    Spans exclude units and existing slots.
    """
    normalized_text = normalize_width_and_case(text)
    spans = []
    for match in _VALUE_PATTERN.finditer(normalized_text):
        if label := match.lastgroup:
            start, end = match.span()
            if label in ("ascii_roman", "unicode_roman"):
                label = "分期" if parse_unit(normalized_text, end) == "期" else "分级"
            elif label in ("number", "chinese_number"):
                label = _infer_slot_label(normalized_text, start, end)
            spans.append(LabeledSpan(start, end, label))
    return spans


def find_measurement_type(normalized_text: str, start: int, end: int) -> MeasurementType | None:
    """Return the measurement type named before the value `normalized_text[start:end]`, or None.

    The unit after the value must be valid for that type.
    """
    name_match = _REVERSED_NAME_PATTERN.match(normalized_text[max(start - _NAME_CONTEXT_LENGTH, 0) : start][::-1])
    if not name_match:
        return None
    name = name_match[1][::-1]
    measurement = MEASUREMENTS_BY_NAME[name]
    if unit := parse_unit(normalized_text, end):
        return measurement if unit in measurement.units else None  # 高血压3年 is not a blood pressure.
    # Without a unit, short names are ambiguous: PR(2+) is a stain and T值-2.5 is a bone density.
    return measurement if _UNITLESS_MEASUREMENT_PATTERN.fullmatch(name + normalized_text[start : end + 1]) else None


def _infer_slot_label(normalized_text: str, start: int, end: int) -> str:
    """Return the slot label for the number `normalized_text[start:end]`, based on its format, name and unit."""
    value, unit = normalized_text[start:end], parse_unit(normalized_text, end)
    if _DATE_PATTERN.fullmatch(value):
        return "日期"
    if measurement := find_measurement_type(normalized_text, start, end):
        return measurement.label
    if unit == "mmhg" and "/" in value:
        return "血压"
    if normalized_text.startswith("℃", end):
        return "体温"
    if _TIME_PATTERN.fullmatch(value):
        return "时间"
    if _MULTIPLICATION_SIGN_PATTERN.search(value):
        return "大小"
    return _LABELS_BY_UNIT.get(unit, "数值")
