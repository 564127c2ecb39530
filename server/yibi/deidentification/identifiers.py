"""Finds text that could identify a patient: person names, personal numbers and locations.

Patterns and a learned recognizer run side by side, and either is sufficient.
No detector has perfect recall. The minimum patient count for displayed text covers the remainder.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from yibi.deidentification.locations import find_locations
from yibi.deidentification.manufacturers import is_manufacturer
from yibi.deidentification.name_matching import NameMatcher, is_full_name
from yibi.deidentification.person_names import find_person_names
from yibi.deidentification.recognizer import find_recognized_identifiers
from yibi.extraction.entities.segments import normalize_text
from yibi.text.slots import SLOT_PATTERN, LabeledSpan
from yibi.text.units import parse_unit

# Increment this when the patterns or the recognizer change, so that stored notes are de-identified again.
DETECTOR_VERSION = 2

_LINE_PATTERN = re.compile(".+")
_ID_CODE = r"(?=[a-z#-]{0,8}\d)[a-z\d#][a-z\d*]{0,30}(?:[-./_][a-z\d]{1,20}){0,4}"
_ID_PREFIXES = (
    "住院|门诊|急诊|病案|病历|病例|病理|标本|样本|切片|蜡块|检查|检验|影像|放射|超声|就诊|登记|档案|医保|社保|卡|编|"
    "流水|条码|申请单|护照|证件|身份证|账|帐|工|学|片|ct|mri?|id"
)
# Each group is named after its slot label. Trailing underscores make the group names unique.
_ID_NUMBER_PATTERN = re.compile(
    "|".join(
        [
            r"(?<![a-z\d._%+-])(?P<邮箱>[a-z\d._%+-]{1,64}+@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,5})",
            r"(?P<网址>https?://[!-+\--:<-~]{1,500})",
            r"(?<!\d)(?P<证件号>\d{6}[ -]?(?:(?:19|20)\d{6}|\*{8})[ -]?\d{3}[\dx])(?!\d)",
            r"(?<![\d.])(?P<电话>(?:\+?86[ -]?)?1[3-9]\d[ -]?[\d*]{4}[ -]?\d{4}"
            r"|(?:\(0\d{2,3}\)|0\d{2,3}[ -])\d{3,4}[ -]?\d{4}(?:转\d{1,5})?)(?!\d)",
            r"(?:电话|手机|联系方式|tel)(?:号码?)?[: 为是]{0,3}(?P<电话_>\d[\d-]{5,20})",
            r"(?:微信|qq)号?[: 为是]{0,3}(?P<编号__>[a-z\d][a-z\d_-]{4,30})",
            rf"(?:床[号位][: 为]{{0,3}})(?P<床号>\+?{_ID_CODE})",
            r"(?<![a-z\d])(?P<床号_>[a-z+]?\d{1,4}(?:-\d{1,2})?)(?=号?床(?![旁边头上]))",
            rf"(?:(?:{_ID_PREFIXES})号码?|(?<![a-z])(?:id|mrn|no\.)|身份证|护照)[: 为是(]{{0,3}}(?P<编号>{_ID_CODE})",
            r"病理 ?\((?P<编号_>[a-z]{0,2}\d{2,4}-\d{4,6})\)",
            r"(?P<编号___>[京津沪渝冀豫云辽黑湘皖鲁苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][a-z]"
            r"[· ]?(?=[a-z]{0,2}\d{3})[a-z\d]{5,6})",  # a license plate
            r"(?<![a-z\d.])(?P<long_number>[a-z]{0,4}(?:\d{2,4}-)?\d{6,}+(?:[-.]\d{1,6})?x?)",
        ]
    )
)


def find_identifiers(text: str) -> list[LabeledSpan]:
    """Return the identifier spans in `text`, sorted and with overlaps merged. Existing slots are skipped.

    A full name that is found once is also reported at its other occurrences.
    """
    normalized_text = normalize_text(text)
    search_text = hide_slots(normalized_text)
    # The recognizer reads the slots, because they are context.
    recognized_spans = [
        LabeledSpan(*match.span(), label)
        for start, end, label in find_recognized_identifiers(normalized_text)
        for match in _LINE_PATTERN.finditer(search_text, start, end)
    ]
    spans = [
        span
        for span in chain(find_person_names(search_text), find_locations(search_text), recognized_spans)
        if not is_manufacturer(normalized_text, span)
    ]
    if names := set(filter(is_full_name, (search_text[start:end] for start, end, label in spans if label == "姓名"))):
        spans += NameMatcher(names).find_names(search_text)
    return merge_spans(chain(_find_id_numbers(search_text), spans))


def hide_slots(text: str) -> str:
    """Return `text` with each character of a slot replaced by a line break, which no identifier contains."""
    return SLOT_PATTERN.sub(lambda match: "\n" * len(match[0]), text)


def merge_spans(spans: Iterable[LabeledSpan]) -> list[LabeledSpan]:
    """Return `spans` sorted, with overlapping ones merged under the label of the first."""
    merged_spans: list[LabeledSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not merged_spans or merged_spans[-1].end <= span.start:
            merged_spans.append(span)
        elif merged_spans[-1].end < span.end:
            merged_spans[-1] = merged_spans[-1]._replace(end=span.end)
    return merged_spans


def _find_id_numbers(text: str) -> Iterator[LabeledSpan]:
    """Yield the contact details and id numbers in normalized `text`. A long number with a unit is a measurement."""
    for match in _ID_NUMBER_PATTERN.finditer(text):
        group_name = match.lastgroup or ""
        if group_name != "long_number":
            yield LabeledSpan(*match.span(group_name), group_name.rstrip("_"))
        elif not parse_unit(text, match.end()):
            yield LabeledSpan(*match.span(), "编号")
