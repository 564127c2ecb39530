"""Text normalization and segmentation for the tagger's input. Character offsets are preserved."""

import re
from collections.abc import Iterator

from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import Span, split_sentences

MAX_SEGMENT_LENGTH = 200

_WHITESPACE_PATTERN = re.compile(r"[^\S\n]|[\u200b\ufeff]")
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")  # Lone surrogates are valid in JSON but not in UTF-8.
_SPLIT_DELIMITERS = ";", ",", "、", " ", ")"  # in order of preference


def normalize_text(text: str) -> str:
    """Return `text` with width, case, whitespace and lone surrogates normalized. The length is unchanged."""
    return _SURROGATE_PATTERN.sub(
        "\ufffd", _WHITESPACE_PATTERN.sub(" ", normalize_width_and_case(text.replace("\r", "\n")))
    )


def split_segments(text: str) -> Iterator[Span]:
    """Yield the span of each sentence in the normalized `text`, without surrounding whitespace.

    A sentence longer than `MAX_SEGMENT_LENGTH` is split, at a delimiter where possible.
    """
    for start, end in split_sentences(text):
        while start < end:
            segment_end = end if end - start <= MAX_SEGMENT_LENGTH else _find_split_offset(text, start)
            if span := trim_span(text, start, segment_end):
                yield span
            start = segment_end


def trim_span(text: str, start: int, end: int) -> Span | None:
    """Return the span `(start, end)` of `text` without surrounding whitespace, or None if it is all whitespace."""
    span_text = text[start:end]
    return None if span_text.isspace() else (end - len(span_text.lstrip()), start + len(span_text.rstrip()))


def _find_split_offset(text: str, start: int) -> int:
    """Return the end of the segment that begins at `start` in `text`, just after the most preferred delimiter."""
    for delimiter in _SPLIT_DELIMITERS:
        if (offset := text.rfind(delimiter, start + MAX_SEGMENT_LENGTH // 4, start + MAX_SEGMENT_LENGTH)) >= 0:
            return offset + 1
    return start + MAX_SEGMENT_LENGTH
