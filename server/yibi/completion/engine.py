"""The completion pipeline: generate, score, filter and select candidates."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from yibi.checks.safety_filter import CandidateFilter
from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest, get_appended_text
from yibi.completion.ngram.encoding import tokenize_text
from yibi.completion.scoring.base import Scorer
from yibi.completion.selection import MAX_CANDIDATE_COUNT, select_candidates
from yibi.completion.terms.index import MAX_CODE_POINT
from yibi.core.arrays import BoolArray
from yibi.text.segmentation import CLAUSE_TERMINATORS

# A list is suppressed if its probability of saving keystrokes is below this.
MIN_LIST_PROBABILITY = 0.22
_MIN_CONTINUATION_PROBABILITY = 0.01
_MIN_RESERVED_PROBABILITY = 0.2
_FILTER_CONTEXT_LENGTH = 200

_SEGMENT_BOUNDARY_PATTERN = re.compile(f"[{CLAUSE_TERMINATORS}、〔]")
_INCOMPLETE_VALUE_PATTERN = re.compile(
    r"(?:\d[-/×*:~]|[^\s；;。：:]\d\.|(?<![\d.])(?:19|20)\d\d年?|\d年\d\d?月|〔[^〕]*)\Z"
)

type ScoredCandidate = tuple[Candidate, float]


@dataclass(frozen=True, slots=True)
class CompletionEngine:
    """Merges the candidates of all `sources` into one ranked list."""

    sources: Sequence[CandidateSource]
    scorer: Scorer
    candidate_filter: CandidateFilter
    is_shareable: Callable[[str], bool]  # whether a text occurs in the notes of enough patients to be displayed

    def rank_candidates(self, request: CompletionRequest) -> list[Candidate]:
        """Return at most `MAX_CANDIDATE_COUNT` allowed candidates for `request`, in display order.

        Inside an incomplete number, date or slot, only pinned sources are queried.
        """
        preceding_text = request.preceding_text
        candidates = self._generate_candidates(request, is_pinned=True)
        pinned_count = len(candidates)
        is_inside_value = _INCOMPLETE_VALUE_PATTERN.search(preceding_text[-24:]) is not None
        if not is_inside_value:
            candidates += self._generate_candidates(request, is_pinned=False)
        scored_candidates = list(zip(candidates, self.scorer.score_candidates(request, candidates), strict=True))
        pinned_candidates = [
            candidate
            for candidate, _ in sorted(scored_candidates[:pinned_count], key=itemgetter(1), reverse=True)
            if self._is_allowed(preceding_text, candidate)
        ][:MAX_CANDIDATE_COUNT]
        if is_inside_value:
            return pinned_candidates

        continuations = [pair for pair in scored_candidates[pinned_count:] if pair[0].tokens]
        lookups = [pair for pair in scored_candidates[pinned_count:] if not pair[0].tokens]
        # Reserve one position, so that longer continuations cannot displace a probable term or related term.
        reserved_candidate = next(
            (
                candidate
                for candidate, probability in lookups
                if probability >= _MIN_RESERVED_PROBABILITY and self._is_allowed(preceding_text, candidate)
            ),
            None,
        )
        selected_candidates = self._select_candidates(
            preceding_text,
            continuations,
            lookups,
            max_count=MAX_CANDIDATE_COUNT - len(pinned_candidates),
            min_probability=0 if pinned_candidates or reserved_candidate else MIN_LIST_PROBABILITY,
        )
        ranked_candidates = _deduplicate_candidates(pinned_candidates + selected_candidates)
        if reserved_candidate and all(candidate.text != reserved_candidate.text for candidate in ranked_candidates):
            return [*ranked_candidates[: MAX_CANDIDATE_COUNT - 1], reserved_candidate]
        return ranked_candidates

    def _generate_candidates(self, request: CompletionRequest, *, is_pinned: bool) -> list[Candidate]:
        """Return the candidates for `request` from the sources whose `is_pinned` equals the argument."""
        candidates: list[Candidate] = []
        for source in self.sources:
            if source.is_pinned == is_pinned:
                candidates += source.generate_candidates(request)
        return candidates

    def _is_allowed(self, preceding_text: str, candidate: Candidate) -> bool:
        """Return whether the filter accepts `candidate` after the part of `preceding_text` that it leaves intact."""
        start = max(0, len(preceding_text) - _FILTER_CONTEXT_LENGTH)
        end = len(preceding_text) - candidate.replace_length
        return self.candidate_filter(preceding_text[start:end], candidate.text)

    def _select_candidates(
        self,
        preceding_text: str,
        continuations: list[ScoredCandidate],
        lookups: list[ScoredCandidate],
        max_count: int,
        min_probability: float,
    ) -> list[Candidate]:
        """Return up to `max_count` allowed candidates, or none if the list's probability is below `min_probability`.

        `continuations` are the n-gram candidates and `lookups` all others. A lookup that duplicates a continuation
        is dropped, because the continuation's probability is the better estimate.
        """
        continuation_tokens = [candidate.tokens or "" for candidate, _ in continuations]
        candidates = [candidate for candidate, _ in continuations]
        probabilities = [probability for _, probability in continuations]
        saved_keystrokes = [
            candidate.saved_keystrokes if probability >= _MIN_CONTINUATION_PROBABILITY else 0
            for candidate, probability in continuations
        ]
        for candidate, probability in lookups:
            appended_text = get_appended_text(preceding_text, candidate)
            if (appended_tokens := tokenize_text(appended_text)) not in continuation_tokens:
                # Replaced characters that the candidate does not repeat would otherwise be deleted by hand.
                deletion_count = candidate.replace_length if appended_text == candidate.text else 0
                candidates.append(candidate)
                probabilities.append(probability)
                saved_keystrokes.append(len(appended_tokens) + deletion_count)
        terms = [candidate for candidate, _ in lookups if candidate.kind in ("term", "record")]

        def expand_and_filter(index: int) -> bool:
            # Expansion may search the corpus, so it is deferred until a continuation is selected.
            if index < len(continuations):
                candidates[index] = self._expand_to_term_start(preceding_text, continuations[index][0], terms)
            return self._is_allowed(preceding_text, candidates[index])

        selected_indices = select_candidates(
            np.array(probabilities, np.float32),
            np.array(saved_keystrokes, np.float32),
            _build_prefix_matrix(continuation_tokens, len(candidates)),
            max_count,
            expand_and_filter,
            min_probability,
        )
        return [candidates[index] for index in selected_indices]

    def _expand_to_term_start(self, preceding_text: str, continuation: Candidate, terms: list[Candidate]) -> Candidate:
        """Return `continuation` prefixed with the typed part of the first of `terms` that it completes, if any.

        After 阿司, the list then displays 阿司匹林… instead of 匹林….
        """
        for term in terms:
            expanded_text = preceding_text[len(preceding_text) - term.replace_length :] + continuation.text
            if expanded_text.startswith(term.text) and (
                continuation.kind == "record" or self.is_shareable(_SEGMENT_BOUNDARY_PATTERN.split(expanded_text)[0])
            ):
                return continuation._replace(text=expanded_text, replace_length=term.replace_length)
        return continuation


def _build_prefix_matrix(continuation_tokens: list[str], candidate_count: int) -> BoolArray:
    """Return the `is_prefix` matrix of `candidate_count` candidates, the first of which have `continuation_tokens`."""
    # In sorted order, the strings that start with a given string form the range that begins at that string.
    sorted_tokens = sorted(continuation_tokens)
    starts = np.array([bisect_left(sorted_tokens, tokens) for tokens in continuation_tokens])
    ends = np.array([bisect_left(sorted_tokens, tokens + MAX_CODE_POINT) for tokens in continuation_tokens])
    is_prefix = np.eye(candidate_count, dtype=bool)
    is_prefix[: len(starts), : len(starts)] = (starts[:, None] <= starts) & (starts < ends[:, None])
    return is_prefix


def _deduplicate_candidates(candidates: list[Candidate]) -> list[Candidate]:
    """Return `candidates` with one entry per text: its last candidate, at the position of its first."""
    return list({candidate.text: candidate for candidate in candidates}.values())
