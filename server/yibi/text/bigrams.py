"""Text similarity based on bigrams of Chinese characters."""

import re

from yibi.text.slots import SLOT_PATTERN

_BIGRAM_PATTERN = re.compile("(?=([\u4e00-\u9fff]{2}))")

JACCARD_THRESHOLD = 0.7


def get_ordered_bigrams(text: str) -> list[str]:
    """Return the distinct bigrams of `text` in order of first occurrence, ignoring slots."""
    return list(dict.fromkeys(_BIGRAM_PATTERN.findall(SLOT_PATTERN.sub(" ", text))))


def get_bigrams(text: str) -> set[str]:
    """Return the set of bigrams in `text`, ignoring slots."""
    return set(get_ordered_bigrams(text))


def is_near_duplicate(bigrams: set[str], other_bigrams: set[str]) -> bool:
    """Return whether the Jaccard similarity of `bigrams` and `other_bigrams` reaches `JACCARD_THRESHOLD`."""
    return len(bigrams & other_bigrams) >= JACCARD_THRESHOLD * len(bigrams | other_bigrams)
