"""Finds the occurrences of known names, and distinguishes them from ordinary words with the same characters."""

import re
from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick

from yibi.extraction.entities.segments import normalize_text
from yibi.text.segmentation import tag_parts_of_speech
from yibi.text.slots import LabeledSpan

MAX_NAME_LENGTH = 24
_CONTEXT_LENGTH = 6  # characters on each side that are segmented with a name
_FULL_NAME_PATTERN = re.compile(rf"(?!.*[某〔〕])(?![^a-z]+x)[^\W\d_](?:[^\W\d_]|[·•. ]){{1,{MAX_NAME_LENGTH - 1}}}")


def is_full_name(name: str) -> bool:
    """Return whether the normalized `name` can be searched for. A surname or a redacted name (张某, 张*) cannot."""
    return _FULL_NAME_PATTERN.fullmatch(name) is not None


def is_ordinary_text(text: str, start: int, end: int) -> bool:
    """Return whether each character of `text[start:end]` belongs to a dictionary word that extends beyond that span.

    This holds for 高明 in 升高明显 and for 罗红 in 罗红霉素, but not for 李明 in 李明天.
    """
    return all(
        not is_name and (word_start < start or end < word_end)
        for word_start, word_end, is_name in _iter_overlapping_words(text, start, end)
    )


def overlaps_ordinary_word(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` overlaps a dictionary word of several characters that is not a name."""
    return any(
        not is_name and word_end - word_start > 1
        for word_start, word_end, is_name in _iter_overlapping_words(text, start, end)
    )


def _iter_overlapping_words(text: str, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """Yield `(word_start, word_end, is_name)` for each word that overlaps `text[start:end]`."""
    word_start = max(0, start - _CONTEXT_LENGTH)
    for word, pos_tag in tag_parts_of_speech(normalize_text(text[word_start : end + _CONTEXT_LENGTH])):
        word_end = word_start + len(word)
        if word_start < end and start < word_end:
            # The dictionary also tags longer terms, such as drug names, as person names.
            yield word_start, word_end, pos_tag.startswith("nr") and len(word) <= 3
        word_start = word_end


class NameMatcher:
    """A search for all of the normalized `names` at once."""

    def __init__(self, names: Iterable[str]) -> None:
        self._automaton = AhoCorasick(list(names))

    def find_names(self, text: str) -> Iterator[LabeledSpan]:
        """Yield the span of each name in normalized `text`, except inside ordinary words. Spans may overlap."""
        for _, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            if not is_ordinary_text(text, start, end):
                yield LabeledSpan(start, end, "姓名")
