"""Values in text with their left and right context, and similarity scores between those contexts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from yibi.patient.chunks import CHUNK_CACHE_SIZE
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import LabeledSpan
from yibi.text.units import parse_unit
from yibi.text.value_spans import find_value_spans

CONTEXT_LENGTH = 24  # characters on each side of a value

_WHITESPACE_PATTERN = re.compile(r"\s+")
_CLAUSE_END_PATTERN = re.compile(r"[,;。]")
# Words that can accompany any value, and so do not identify its subject.
_STOP_WORD_PATTERN = re.compile(
    r"#[余多+]?个?[余多半]?(?:小时|分钟|[年月周天日岁级期次]|[a-z]+)?[余多]?[前来后]?|[\W\d]|患者|病人|既往|病?史|入院|无明显诱因下?"
    r"|出现|发现|反复|间断|持续|突发|大小|直径|范围|[最较]大|左右|年龄|现年|关节|每[日天]|[男女]性?|[有患约为达于因在自共见及伴的后侧部]"
)


class ValueMention(NamedTuple):
    """A value or a slot, with its unit and normalized context."""

    value: str
    unit: str
    left_context: str  # reversed, so that both contexts start at the value
    right_context: str
    start: int


@lru_cache(maxsize=CHUNK_CACHE_SIZE)
def find_value_mentions(text: str) -> Mapping[str, list[ValueMention]]:
    """Return the value mentions in `text`, grouped by label, last occurrence first."""
    spans = find_value_spans(text)
    mentions_by_label = defaultdict(list)
    for span, mention in zip(spans, attach_context(text, spans), strict=True):
        mentions_by_label[span.label].append(mention)
    return {label: mentions[::-1] for label, mentions in mentions_by_label.items()}


def attach_context(text: str, spans: Iterable[LabeledSpan]) -> list[ValueMention]:
    """Return a `ValueMention` for each of the sorted `spans` in `text`.

    Every span appears as # in the contexts, so that text with values is comparable to text with slots.
    """
    normalized_text = normalize_width_and_case(text)
    parts, placeholder_ends, previous_end, masked_length = [], [], 0, 0
    for span in spans:
        parts.append(_WHITESPACE_PATTERN.sub("", normalized_text[previous_end : span.start]) + "#")
        masked_length += len(parts[-1])
        placeholder_ends.append((span, masked_length))
        previous_end = span.end
    masked_text = "".join(parts) + _WHITESPACE_PATTERN.sub("", normalized_text[previous_end:])
    return [
        ValueMention(
            value=text[span.start : span.end],
            unit=parse_unit(normalized_text, span.end),
            left_context=masked_text[max(placeholder_end - 1 - CONTEXT_LENGTH, 0) : placeholder_end - 1][::-1],
            right_context=masked_text[placeholder_end : placeholder_end + CONTEXT_LENGTH],
            start=span.start,
        )
        for span, placeholder_end in placeholder_ends
    ]


def get_clause(mention: ValueMention) -> str:
    """Return the clause that contains `mention`, with # in place of the value."""
    reversed_prefix = _CLAUSE_END_PATTERN.split(mention.left_context, maxsplit=1)[0]
    suffix = _CLAUSE_END_PATTERN.split(mention.right_context, maxsplit=1)[0]
    return f"{reversed_prefix[::-1]}#{suffix}"


def get_subject_words(mention: ValueMention) -> list[str]:
    """Return the content words of `mention`'s clause or, if it has none, of the preceding part of its sentence."""
    if clause_words := _STOP_WORD_PATTERN.sub(" ", get_clause(mention)).split():
        return clause_words
    return _STOP_WORD_PATTERN.sub(" ", mention.left_context.partition("。")[0][::-1]).split()


def get_common_prefix_length(first: str, second: str) -> int:
    """Return the number of leading characters that `first` and `second` share."""
    if first[:1] != second[:1]:
        return 0
    prefix_length = 0
    for first_character, second_character in zip(first, second, strict=False):
        if first_character != second_character:
            break
        prefix_length += 1
    return prefix_length


def score_context(mention: ValueMention, slot: ValueMention) -> int:
    """Return the number of adjacent context characters, left and right, that `mention` and `slot` share."""
    left_length = get_common_prefix_length(mention.left_context, slot.left_context)
    return left_length + get_common_prefix_length(mention.right_context, slot.right_context)


def score_overlap(first_words: list[str], second_words: list[str]) -> int:
    """Return the sum of the shorter word's length over all matching pairs of `first_words` and `second_words`."""
    return sum(
        min(len(first), len(second)) for first in first_words for second in second_words if _is_match(first, second)
    )


def _is_match(first: str, second: str) -> bool:
    """Return whether `first` equals `second`, or either is a multi-character substring of the other."""
    return first == second or (len(first) > 1 and first in second) or (len(second) > 1 and second in first)
