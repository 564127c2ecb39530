"""Prepares text for the attribute parsers, which read a slot as a number so that they can parse suggestions too."""

import re
from functools import lru_cache
from typing import NamedTuple

from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import SLOT_PATTERN, LabeledSpan
from yibi.text.value_spans import find_value_spans

_CACHE_SIZE = 2048
_WORD_SLOT_LABELS = {"侧", "诊断", "药物", "症状", "治疗", "检查", "结果", "部位", "分型", "医院", "姓名"}


class ScannedText(NamedTuple):
    """Normalized `text` in which each numeric slot is a run of zeros, and the sorted `spans` of values and slots."""

    text: str
    spans: list[LabeledSpan]


@lru_cache(_CACHE_SIZE)
def scan_text(text: str) -> ScannedText:
    """Return `text` prepared for parsing. Offsets are preserved."""
    slot_spans = [LabeledSpan(*match.span(), match[1]) for match in SLOT_PATTERN.finditer(text)]
    masked_text = SLOT_PATTERN.sub(lambda match: ("某" if match[1] in _WORD_SLOT_LABELS else "0") * len(match[0]), text)
    return ScannedText(normalize_width_and_case(masked_text), sorted(slot_spans + find_value_spans(text)))


def find_last_end(pattern: re.Pattern[str], text: str) -> int:
    """Return the end of the last match of `pattern` in `text`, or 0 if there is none."""
    return max((match.end() for match in pattern.finditer(text)), default=0)
