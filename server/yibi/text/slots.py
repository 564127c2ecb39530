"""The 〔label〕 syntax for slots, which are placeholders for patient-specific values."""

import re
from collections.abc import Iterable
from typing import NamedTuple

SLOT_PATTERN = re.compile(r"〔([^〔〕\n]{1,20})〕")
_CHINESE_CHARACTER_PATTERN = re.compile("[\u4e00-\u9fff]")
_MIN_LITERAL_LENGTH = 3  # Chinese characters outside slots

# The label of the slot that replaces an entity of each type.
ENTITY_SLOT_LABELS = {
    "disease": "诊断",
    "disease_type": "分型",
    "symptom": "症状",
    "test": "检查",
    "test_result": "结果",
    "medication": "药物",
    "treatment": "治疗",
    "anatomy": "部位",
}


class LabeledSpan(NamedTuple):
    """A span of text to replace with the slot 〔label〕."""

    start: int
    end: int
    label: str


def format_slot(label: str) -> str:
    """Return the slot placeholder for `label`."""
    return f"〔{label}〕"


def replace_with_slots(text: str, spans: Iterable[LabeledSpan]) -> str:
    """Return `text` with each of `spans` replaced by its slot. `spans` must be sorted and must not overlap."""
    fragments, previous_end = [], 0
    for span in spans:
        fragments += [text[previous_end : span.start], format_slot(span.label)]
        previous_end = span.end
    return "".join(fragments) + text[previous_end:]


def has_min_literal_text(text: str) -> bool:
    """Return whether `text` has enough Chinese characters outside its slots to be a useful suggestion."""
    return len(_CHINESE_CHARACTER_PATTERN.findall(SLOT_PATTERN.sub("", text))) >= _MIN_LITERAL_LENGTH
