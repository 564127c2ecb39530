"""Sentence, clause and word segmentation. Spans are `(start, end)` offsets that include trailing punctuation.

Words come from rjieba, the Rust port of jieba: the same output in a tenth of the time and half the memory. Its HMM for
unknown words is disabled, as it was when the default model was trained.
"""

import re

import rjieba

Span = tuple[int, int]

SENTENCE_TERMINATORS = "。！？!?\n"
CLAUSE_TERMINATORS = SENTENCE_TERMINATORS + "，,；;：:"

_SENTENCE_PATTERN = re.compile(f"[^{SENTENCE_TERMINATORS}]+[{SENTENCE_TERMINATORS}]*")
_CLAUSE_PATTERN = re.compile(f"[^{CLAUSE_TERMINATORS}]+[{CLAUSE_TERMINATORS}]*")
_CLAUSE_PREFIX_PATTERN = re.compile(
    rf"[\s{CLAUSE_TERMINATORS}]*(?P<number>\d{{1,2}}[.．、)）](?!\d)\s*|[(（]\d{{1,2}}[)）]\s*)?"
)


def split_sentences(text: str) -> list[Span]:
    """Return the span of each sentence in `text`."""
    return [match.span() for match in _SENTENCE_PATTERN.finditer(text)]


def split_clauses(text: str) -> list[Span]:
    """Return the span of each clause in `text`.

    A list joined by 、 remains one clause, so that 否认肝炎、结核病史 keeps its negation.
    """
    return [match.span() for match in _CLAUSE_PATTERN.finditer(text)]


def parse_clause(text: str, span: Span) -> tuple[int, str, str, bool]:
    """Return `(start, content, trailing_punctuation, is_numbered)` for the clause at `span` in `text`.

    `content` begins at offset `start` and excludes the list number and the punctuation.
    """
    prefix_match = _CLAUSE_PREFIX_PATTERN.match(text, *span)
    assert prefix_match  # The pattern also matches the empty string.
    start = prefix_match.end()
    content = text[start : span[1]].rstrip(CLAUSE_TERMINATORS + " \t\r\u3000")
    return start, content, text[start + len(content) : span[1]].strip(" \t\r\u3000")[:1], bool(prefix_match["number"])


def segment_words(text: str) -> list[str]:
    """Return the words of `text`. Concatenating them reproduces `text`."""
    return rjieba.cut(text, hmm=False)


def tag_parts_of_speech(text: str) -> list[tuple[str, str]]:
    """Return `(word, part_of_speech)` for each word that `segment_words` finds in `text`.

    The tags are jieba's (n, v, a, ...), with m for numbers, eng for Latin words and x for anything else.
    """
    return rjieba.tag(text, hmm=False)
