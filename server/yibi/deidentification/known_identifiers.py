"""Masks identifiers whose values are already known, such as those in the other columns of an export."""

import re
from collections.abc import Iterable

from yibi.deidentification.name_matching import is_ordinary_text
from yibi.text.slots import LabeledSpan, replace_with_slots

# Shorter strings occur by coincidence in any text.
_MIN_LENGTH_BY_LABEL = {"姓名": 2, "地址": 2, "单位": 4, "电话": 7, "编号": 5, "证件号": 5}


def build_replacements(identifiers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map the value of each `(value, label)` in `identifiers` to its label, longest first, skipping short values."""
    replacements = {value: label for value, label in identifiers if len(value) >= _MIN_LENGTH_BY_LABEL[label]}
    return {value: replacements[value] for value in sorted(replacements, key=len, reverse=True)}


def replace_identifiers(replacements: dict[str, str], text: str) -> str:
    """Return `text` with each key of `replacements` replaced by its slot, in the order of the keys.

    A name is kept where its characters belong to ordinary words, as 高明 does in 升高明显.
    """
    for identifier, label in replacements.items():
        if identifier in text:
            spans = [
                LabeledSpan(*match.span(), label)
                for match in re.finditer(re.escape(identifier), text)
                if label != "姓名" or not is_ordinary_text(text, *match.span())
            ]
            text = replace_with_slots(text, spans)
    return text
