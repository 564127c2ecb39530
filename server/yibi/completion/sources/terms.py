"""Candidates from the term index: terms, sentences that contain a term, and related tests and treatments."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest
from yibi.completion.ngram.encoding import tokenize_text
from yibi.completion.terms.index import MAX_INFIX_KEY_LENGTH, MAX_TERM_LENGTH, MatchMode, TermIndex
from yibi.extraction.negation import ends_in_negation_scope
from yibi.text.segmentation import CLAUSE_TERMINATORS, segment_words

_MAX_SEARCH_RESULT_COUNT = 4
_MAX_PANEL_TERM_COUNT = 3
_MAX_PINYIN_LENGTH = 30
_TRAILING_SEGMENT_PATTERN = re.compile(r"[\w-]*\Z")
# Letters after a number or a slash are a unit, and three capitals are an abbreviation.
_PINYIN_PATTERN = re.compile(r"(?<![0-9a-zA-Z/μ])(?<!\d )(?<![a-zA-Z]\.)(?:[a-z]{3,30}|[A-Z]{4,30})\Z")
_DOSAGE_CODES = {"bid", "tid", "qid", "qod", "biw", "tiw", "prn", "sos", "stat", "ivgtt", "mmhg", "mmol", "bpm", "min"}
_ORDER_CUE_PATTERN = re.compile(r"(?:(?P<test>完善|复查|查|行)|(?P<treatment>给予|给与|予以|予|口服|加用|静滴))\Z")

# The probability that the user intends some match of each type. It is divided among the matches.
_PREFIX_PRIORS_BY_LENGTH = {2: 0.1, 3: 0.35, 4: 0.5}
_INCOMPLETE_WORD_PRIOR = 0.45
_PINYIN_PRIOR = 0.9
_INFIX_PRIOR = 0.3
_COMMON_INFIX_PRIOR = 0.03
_SENTENCE_PRIOR = 0.3
_RELATED_TERM_PRIOR = 0.6


@dataclass
class TermSource(CandidateSource):
    """Generates the terms that match the text before the caret by pinyin, and by prefix or else by infix."""

    index: TermIndex
    is_shareable: Callable[[str], bool]  # whether a token string occurs in the notes of enough patients

    def generate_candidates(self, request: CompletionRequest) -> Iterator[Candidate]:
        preceding_text = request.preceding_text
        pinyin_match = _PINYIN_PATTERN.search(preceding_text, max(0, len(preceding_text) - _MAX_PINYIN_LENGTH))
        if pinyin_match and self._may_be_pinyin(pinyin_match[0]):
            yield from self._search_terms(MatchMode.PINYIN, pinyin_match[0], _PINYIN_PRIOR)
        segment = _TRAILING_SEGMENT_PATTERN.findall(preceding_text[-MAX_TERM_LENGTH:])[0]
        words = segment_words(segment)
        queries = [segment[start:] for start in accumulate(map(len, words[:-1]), initial=0)]
        for query in queries:
            if len(query) >= 2 and self.index.has_match(MatchMode.PREFIX, query):
                # Characters that form no word yet are probably the start of one.
                is_incomplete = len(words[-1]) == 1 and _has_only_single_characters(query)
                prior = max(_PREFIX_PRIORS_BY_LENGTH[min(len(query), 4)], is_incomplete * _INCOMPLETE_WORD_PRIOR)
                yield from self._search_terms(MatchMode.PREFIX, query, prior)
                return
        for query in queries:
            if (
                2 <= len(query) <= MAX_INFIX_KEY_LENGTH
                and (
                    query == segment
                    or _ORDER_CUE_PATTERN.search(segment[: -len(query)])
                    or _has_only_single_characters(query)
                )
                and self.index.has_match(MatchMode.INFIX, query)
            ):
                prior = _COMMON_INFIX_PRIOR if self._is_common_suffix(preceding_text, len(query)) else _INFIX_PRIOR
                yield from self._search_terms(MatchMode.INFIX, query, prior)
                return

    def _may_be_pinyin(self, letters: str) -> bool:
        """Return False if `letters` is a dosage code, or in capitals the start of a term such as LVEF."""
        is_abbreviation = letters.isupper() and self.index.has_match(MatchMode.PREFIX, letters)
        return not is_abbreviation and letters.lower() not in _DOSAGE_CODES

    def _search_terms(self, mode: MatchMode, query: str, total_prior: float) -> Iterator[Candidate]:
        """Yield the terms that match `query` in `mode`, dividing `total_prior` by their relative weights."""
        for term, relative_weight in self.index.search_terms(mode, query, _MAX_SEARCH_RESULT_COUNT):
            if term != query:
                yield Candidate(term, len(query), "term", total_prior * relative_weight)

    def _is_common_suffix(self, preceding_text: str, length: int) -> bool:
        """Return whether the last `length` + 1 characters of `preceding_text` are shareable corpus text.

        For example, ，加重 is common, so it is unlikely to be a search for a term that contains 加重.
        """
        return len(preceding_text) > length and self.is_shareable(tokenize_text(preceding_text[-length - 1 :]))


@dataclass
class SentenceSource(CandidateSource):
    """Replaces a term typed at the start of a clause with sentences that contain it without negating it."""

    index: TermIndex

    def generate_candidates(self, request: CompletionRequest) -> list[Candidate]:
        recent_text = request.preceding_text[-MAX_TERM_LENGTH - 1 :]
        if not (mentions := self.index.find_terms(recent_text)):
            return []
        term, end = mentions[-1]
        starts_clause = recent_text[: -len(term)][-1:] in CLAUSE_TERMINATORS + " "
        if end < len(recent_text) or not starts_clause or ends_in_negation_scope(request.preceding_text):
            return []
        patient_counts = {
            sentence: patient_count
            for sentence, patient_count in self.index.get_sentences(term)
            if not ends_in_negation_scope(sentence.partition(term)[0])
        }
        total_count = sum(patient_counts.values())
        return [
            Candidate(sentence, len(term), "sentence", _SENTENCE_PRIOR * patient_count / total_count)
            for sentence, patient_count in patient_counts.items()
        ]


@dataclass
class RelatedTermSource(CandidateSource):
    """Generates tests or treatments after a cue such as 完善 or 给予.

    They relate to the last affirmed problem in the draft, or else to the patient's conditions.
    """

    index: TermIndex

    def generate_candidates(self, request: CompletionRequest) -> list[Candidate]:
        cue = _ORDER_CUE_PATTERN.search(request.preceding_text[-2:])
        if not cue or not cue.lastgroup:
            return []
        text = _build_search_text(request.preceding_text, request.context.patient.conditions)
        for problem, end in reversed(self.index.find_terms(text)):
            if not ends_in_negation_scope(text[:end]) and (
                related_terms := self.index.get_related_terms(problem, cue.lastgroup)
            ):
                return [Candidate(term, 0, "related", _RELATED_TERM_PRIOR * weight) for term, weight in related_terms]
        return []


def find_term_sentences(index: TermIndex, preceding_text: str, conditions: list[str]) -> list[tuple[str, str]]:
    """Return ungrounded `(term, sentence)` pairs for the last terms in `preceding_text`, or else in `conditions`."""
    mentions = index.find_terms(_build_search_text(preceding_text, conditions))
    terms = list(dict.fromkeys(term for term, _ in reversed(mentions)))
    return [(term, sentence) for term in terms[:_MAX_PANEL_TERM_COUNT] for sentence, _ in index.get_sentences(term)]


def _has_only_single_characters(text: str) -> bool:
    """Return whether the segmenter finds no multi-character word in `text`."""
    return len(segment_words(text)) == len(text)


def _build_search_text(preceding_text: str, conditions: list[str]) -> str:
    """Join the first `conditions` and the end of `preceding_text`, in increasing order of relevance."""
    return "，".join([*reversed(conditions[:20]), preceding_text[-200:]])
