"""Term matching, assertion classification and context lookup. Every `text` here is width- and case-normalized."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from yibi.extraction.annotations import Assertion, Entity, EntityType
from yibi.extraction.assertions import AssertionClassifier
from yibi.text.segmentation import Span

CONTEXT_LENGTH = 80  # maximum characters of clause or sentence on each side of a mention

_CLAUSE_PATTERN = re.compile(r"[^,;。!?\n]*")
_SENTENCE_PATTERN = re.compile(r"[^。!?\n]*")


class Mention(NamedTuple):
    """An occurrence of `term`, with its assertion status."""

    start: int
    end: int
    term: str
    assertion: Assertion


class TermMatcher:
    """A leftmost-longest matcher for `terms`. One of `excluded_terms` (前列腺素) suppresses the term inside it."""

    def __init__(self, terms: Iterable[str], excluded_terms: Iterable[str] = ()) -> None:
        exclusions = set(excluded_terms)
        included_terms = sorted(set(terms) - exclusions - {""})
        self._term_count = len(included_terms)
        self._automaton = AhoCorasick([*included_terms, *exclusions - {""}], MatchKind.LeftmostLongest)

    def find_spans(self, text: str) -> list[Span]:
        """Return the non-overlapping span of each term in `text`, in order."""
        matches = self._automaton.find_matches_as_indexes(text)
        return [(start, end) for term_index, start, end in matches if term_index < self._term_count]


def classify_mentions(
    classifier: AssertionClassifier, text: str, spans: Sequence[Span], entity_type: EntityType
) -> list[Mention]:
    """Return a `Mention` for each of `spans` in `text`, classified by `classifier` as an entity of `entity_type`."""
    entities = [Entity(start, end, entity_type, entity_type) for start, end in spans]
    return [
        Mention(entity.start, entity.end, text[entity.start : entity.end], entity.assertion)
        for entity in classifier.classify_entities(text, entities)
    ]


def get_clause_before(text: str, offset: int) -> str:
    """Return `text` from the start of the clause to `offset`, limited to `CONTEXT_LENGTH` characters."""
    return _match_before(_CLAUSE_PATTERN, text, offset)


def get_clause_after(text: str, offset: int) -> str:
    """Return `text` from `offset` to the end of the clause, limited to `CONTEXT_LENGTH` characters."""
    return _match_prefix(_CLAUSE_PATTERN, text[offset : offset + CONTEXT_LENGTH])


def get_sentence_before(text: str, offset: int) -> str:
    """Return `text` from the start of the sentence to `offset`, limited to `CONTEXT_LENGTH` characters."""
    return _match_before(_SENTENCE_PATTERN, text, offset)


def get_sentence_after(text: str, offset: int) -> str:
    """Return `text` from `offset` to the end of the sentence, limited to `CONTEXT_LENGTH` characters."""
    return _match_prefix(_SENTENCE_PATTERN, text[offset : offset + CONTEXT_LENGTH])


def _match_before(pattern: re.Pattern[str], text: str, offset: int) -> str:
    return _match_prefix(pattern, text[max(offset - CONTEXT_LENGTH, 0) : offset][::-1])[::-1]


def _match_prefix(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return match[0] if match else ""
