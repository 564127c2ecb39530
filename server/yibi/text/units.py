"""Units of measurement and their spellings."""

import re

from yibi.text.normalization import normalize_width_and_case

# The first spelling in each group is canonical. Word processor exports often drop the superscript of 10⁹.
_UNIT_SPELLINGS = """
    ℃ °c ºc oc 度 ° cel 摄氏度|℉ °f [degf]|mmhg mm[hg] 毫米汞柱|kpa|cmh2o|mmh2o|% 百分比
    次/分 次/分钟 次/min /min /分 bpm 次每分 {beats}/min {breaths}/min beats/min breaths/min
    mmol/l|umol/l|nmol/l|pmol/l|g/l|g/dl|mg/l ug/ml|mg/dl|ng/ml ug/l|pg/ml ng/l|ng/dl|ug/dl|fl|pg|kg/m2 kg/m² kg/㎡
    u/l iu/l [iu]/l|u/ml iu/ml ku/l [iu]/ml|miu/l uiu/ml mu/l uu/ml m[iu]/l|miu/ml|mm/h mm/hr|ml/min|l/min|cm/s|m/s
    /hp /hpf 个/hp /高倍视野|/ul 个/ul|hu|cm 厘米 ㎝ 公分|mm 毫米 ㎜|m 米|kg 公斤 千克 ㎏|斤|s 秒 sec|ms 毫秒
    mg 毫克|g 克|ug 微克|ml 毫升|u iu 单位|万u 万单位|gy|cgy|mg/m2|mg/kg|片|粒|支|袋|滴
    岁 周岁|年|月 个月|周 星期 个星期|天 日|小时 h 个小时|分钟 min|分|级|期|次|周期 个周期 疗程 个疗程 程|枚|个|点
"""
_UNITS_BY_SPELLING = {
    spelling: spellings.split()[0]
    for spellings in re.split(r"[|\n]", _UNIT_SPELLINGS.strip())
    for spelling in spellings.split()
}
_MICRO_SIGN_TABLE = str.maketrans("μµ", "uu")

POWER_OF_TEN_PATTERN = (
    r"[×x*✕] ?10 ?(?:[\^*e~∧] ?\d{1,2}|[⁰¹²³⁴-⁹]{1,2}|(?:[369]|12)(?= ?/))|10(?:[\^e]\d{1,2}|\*\d{1,2}(?=/))"
)
_CELL_COUNT_PATTERN = re.compile(r"[×x*✕]? ?10 ?[\^*e~∧]? ?([369³⁶⁹]|12|¹²) ?/ ?([uμµ]?l)")
_KNOWN_UNIT_PATTERN = "|".join(
    re.escape(spelling).replace("u", "[uμµ]") for spelling in sorted(_UNITS_BY_SPELLING, key=len, reverse=True)
)
_UNKNOWN_UNIT_PATTERN = "[a-zμµ]{1,5}/[a-z]{1,3}"
_UNIT_PATTERN = re.compile(
    rf"[ 余多+]{{0,3}}(?:{_CELL_COUNT_PATTERN.pattern}|个[多半](月|小时)|((?>{_KNOWN_UNIT_PATTERN}))"
    rf"(?!(?<=[a-z])/(?:[a-z]?l|s))|({_UNKNOWN_UNIT_PATTERN}))"
)
_SUPERSCRIPT_TABLE = str.maketrans("¹²³⁶⁹", "12369")
_EQUIVALENT_COUNT_UNITS = {"10^3/ul": "10^9/l", "10^6/ul": "10^12/l"}
_DISPLAY_UNITS = {"℃": "℃", "℉": "℉", "次/分": "次/分", "mmhg": "mmHg", "10^9/l": "×10^9/L", "10^12/l": "×10^12/L"}
_UCUM_ANNOTATION_PATTERN = re.compile(r"\{[^{}]*\}|[\[\]]")
_LEADING_POWER_OF_TEN_PATTERN = re.compile(r"^[×xX*]?10[*^Ee~](\d+)")

DURATION_UNITS = frozenset({"年", "月", "周", "天", "小时", "分钟"})
DOSE_UNITS = frozenset({"mg", "g", "ug", "ml", "u", "万u", "gy", "cgy", "mg/m2", "mg/kg", "片", "粒", "支", "袋", "滴"})


def parse_unit(normalized_text: str, offset: int = 0) -> str:
    """Return the canonical name of the unit that starts at `offset` in `normalized_text`, or "" if there is none."""
    return match_unit(normalized_text, offset)[0]


def match_unit(normalized_text: str, offset: int) -> tuple[str, int]:
    """Return the canonical name and the end of the unit at `offset` in `normalized_text`, or "" and `offset`."""
    match = _UNIT_PATTERN.match(normalized_text, offset)
    if not match:
        return "", offset
    exponent, volume_unit, duration_unit, spelling, unknown_unit = match.groups()
    if exponent:
        count_unit = f"10^{exponent.translate(_SUPERSCRIPT_TABLE)}/{volume_unit.translate(_MICRO_SIGN_TABLE)}"
        return _EQUIVALENT_COUNT_UNITS.get(count_unit, count_unit), match.end()
    return duration_unit or unknown_unit or _UNITS_BY_SPELLING[spelling.translate(_MICRO_SIGN_TABLE)], match.end()


def format_unit(original_unit: str) -> str:
    """Return `original_unit` as notes write it directly after a number. It need not be normalized.

    UCUM's 1 and {score} mean no unit, and 10*9/L becomes ×10^9/L so that it does not merge with the number.
    """
    original_unit = original_unit.strip()
    display_unit = _DISPLAY_UNITS.get(parse_unit(normalize_width_and_case(original_unit)))
    if display_unit and original_unit not in ("度", "°"):  # these may measure an angle
        return display_unit
    unit = _LEADING_POWER_OF_TEN_PATTERN.sub(r"×10^\1", _UCUM_ANNOTATION_PATTERN.sub("", original_unit))
    if unit in ("1", "-", "/"):
        return ""
    return f" {unit}" if unit[:1].isdigit() else unit
