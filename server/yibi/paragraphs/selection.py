"""Select the sentences of each paragraph to maximize its expected F1, with no two paragraphs near-duplicates.

Each paragraph follows one source, its template, and adds probable sentences from the other sources. Clauses of two
sentences are never joined.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from itertools import chain, dropwhile
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from yibi.core.request_priority import yield_to_completions
from yibi.grounding.sentences import ClauseGroup, trim_incomplete_groups
from yibi.paragraphs.bigram_forecast import BigramForecast
from yibi.paragraphs.clause_pool import ClausePool, ClauseSet, UniqueClause
from yibi.text.bigrams import get_bigrams, is_near_duplicate

# A clause raises the expected F1 if the mean probability of its bigrams exceeds half of that F1. These thresholds are
# fractions of the maximum expected F1 of the grounded bigrams. The template's own clauses get the lower one.
_TEMPLATE_THRESHOLD_RATIO = 0.15
_INSERTION_THRESHOLD_RATIO = 0.28
_EXTENDED_THRESHOLD_SCALE = 0.5  # scales both thresholds, to build a longer paragraph from the best templates
_TEMPLATE_COUNT = 20
_EXTENDED_TEMPLATE_COUNT = 4
_MAX_INSERTABLE_SENTENCE_COUNT = 60
_MIN_SENTENCE_BIGRAM_COUNT = 4  # for an inserted sentence
_MIN_FRAGMENT_BIGRAM_COUNT = 7  # for one that has lost its first clause
_ANCHOR_CLAUSE_COUNT = 3  # the last typed clauses, which locate the end of the draft in each source
_MIN_MEASUREMENT_SOURCE_FRACTION = 0.2

_get_expected_f1 = attrgetter("expected_f1")


@dataclass(eq=False, slots=True)
class _ScoredGroup:
    """A clause `group` that the draft lacks, with the pool's entries for its clauses and its untyped bigrams."""

    group: ClauseGroup
    clauses: list[UniqueClause]
    bigrams: set[str]
    new_bigrams: set[str]
    probability: float  # the mean over `new_bigrams`


type _Sentence = list[_ScoredGroup]


class ParagraphCandidate(NamedTuple):
    expected_f1: float
    template_index: int  # the index of the source that the paragraph follows
    scored_sentences: list[_Sentence]
    bigrams: set[str]

    @property
    def sentences(self) -> list[list[ClauseGroup]]:
        return [[scored.group for scored in sentence] for sentence in self.scored_sentences]


class ParagraphSelector:
    """Build and rank paragraphs from `sentences_by_source`, the grounded sentences of each source in `pool`.

    The last of those is the patient's record. The last source of `pool` is the draft, which has no sentences and
    covers `typed_topics`.
    """

    def __init__(
        self,
        pool: ClausePool,
        forecast: BigramForecast,
        sentences_by_source: Sequence[Sequence[list[ClauseGroup]]],
        typed_topics: frozenset[str],
    ) -> None:
        self._pool, self._forecast, self._typed_topics = pool, forecast, typed_topics
        typed_clauses = [pool.clauses_by_text[clause.text] for clause in pool.sources[-1] if clause.text]
        self._typed_set = ClauseSet(pool, typed_clauses)
        self._passed_clauses = _find_passed_clauses(pool, typed_clauses)
        self._get_positions = cache(_compute_positions)
        self._scored_groups: dict[ClauseGroup, _ScoredGroup | None] = {}
        self._sentences_by_source = [
            [sentence for groups in sentences if (sentence := [*filter(None, map(self._score_group, groups))])]
            for sentences in sentences_by_source
        ]
        grounded_bigrams = set().union(*(scored.new_bigrams for scored in self._scored_groups.values() if scored))
        self._max_f1 = forecast.compute_max_expected_f1(grounded_bigrams)
        distinct_sentences = {tuple(sentence): sentence for sentence in chain(*self._sentences_by_source)}
        ranked_sentences = sorted(distinct_sentences.values(), key=self._compute_gain, reverse=True)
        self._insertable_sentences = ranked_sentences[:_MAX_INSERTABLE_SENTENCE_COUNT]

    def select_paragraphs(self, max_count: int) -> list[ParagraphCandidate]:
        """Return up to `max_count` distinct paragraphs, best first."""
        gains = [sum(map(self._compute_gain, sentences)) for sentences in self._sentences_by_source]
        template_indexes = nlargest(_TEMPLATE_COUNT, range(len(gains)), key=gains.__getitem__)
        candidates = [self._build_candidate(template_index, self._max_f1) for template_index in template_indexes]
        candidates.sort(key=_get_expected_f1, reverse=True)
        candidates += [
            self._build_candidate(candidate.template_index, _EXTENDED_THRESHOLD_SCALE * self._max_f1)
            for candidate in candidates[:_EXTENDED_TEMPLATE_COUNT]
        ]
        candidates.sort(key=_get_expected_f1, reverse=True)
        selected: list[ParagraphCandidate] = []
        while len(selected) < max_count:
            yield_to_completions()
            best = self._score_paragraph(0, [])
            for candidate in candidates:
                if candidate.expected_f1 > best.expected_f1:
                    best = max(best, self._prune_until_distinct(candidate, selected), key=_get_expected_f1)
            if not best.bigrams:
                break
            selected.append(best)
        return sorted(selected, key=_get_expected_f1, reverse=True)

    def _score_group(self, group: ClauseGroup) -> _ScoredGroup | None:
        """Return `group` with its bigrams, or None if the draft already says it or is past it."""
        if group not in self._scored_groups:
            clauses = [self._pool.clauses_by_text[text] for text in group.source_texts]
            bigrams = set().union(*(get_bigrams(clause.text) for clause in group.clauses))
            bigrams &= set().union(*(clause.bigrams for clause in clauses))  # a restated value has no forecast
            new_bigrams = bigrams & self._forecast.probabilities.keys()
            is_typed = (
                (bigrams and 3 * len(new_bigrams) <= len(bigrams))
                or self._typed_set.covers_clause(clauses[0])
                or not (group.is_restated or self._typed_topics.isdisjoint(group.topics))
            )
            is_typed = is_typed or clauses[0] in self._passed_clauses
            self._scored_groups[group] = (
                None
                if is_typed
                else _ScoredGroup(
                    group, clauses, bigrams, new_bigrams, self._forecast.compute_mean_probability(new_bigrams)
                )
            )
        return self._scored_groups[group]

    def _compute_marginal_probability(self, scored: _ScoredGroup, included_bigrams: set[str]) -> float:
        """Return the mean probability of the new bigrams of `scored` that are not among `included_bigrams`."""
        if included_bigrams.isdisjoint(scored.new_bigrams):
            return scored.probability
        return self._forecast.compute_mean_probability(scored.new_bigrams - included_bigrams)

    def _compute_gain(self, sentence: _Sentence) -> float:
        """Return how far the probabilities of the bigrams in `sentence` exceed the insertion threshold, in total."""
        threshold = _INSERTION_THRESHOLD_RATIO * self._max_f1
        return sum(len(scored.new_bigrams) * max(scored.probability - threshold, 0) for scored in sentence)

    def _build_candidate(self, template_index: int, reference_f1: float) -> ParagraphCandidate:
        """Build a paragraph from the source at `template_index`, with thresholds relative to `reference_f1`."""
        yield_to_completions()
        sentences: list[_Sentence] = []
        included_clauses, included_bigrams, included_topics = ClauseSet(self._pool), set[str](), set[str]()
        template_sentences = self._sentences_by_source[template_index]
        # The patient's own sentences come first, so that they displace the library's on the same topic.
        restated_sentences = [sentence for sentence in self._sentences_by_source[-1] if sentence[0].group.is_restated]
        ordered_sentences = [*restated_sentences, *template_sentences]
        for index, sentence in enumerate([*ordered_sentences, *self._insertable_sentences]):
            is_template = index < len(ordered_sentences)
            threshold = reference_f1 * (_TEMPLATE_THRESHOLD_RATIO if is_template else _INSERTION_THRESHOLD_RATIO)
            selected_groups = self._select_groups(
                sentence, threshold, included_clauses, included_bigrams, included_topics
            )
            if selected_groups and (is_template or _is_self_contained(selected_groups)):
                sentences.insert(
                    len(sentences) if is_template else self._find_insertion_index(sentences, selected_groups),
                    selected_groups,
                )
                for scored in selected_groups:
                    included_bigrams |= scored.bigrams
                    included_topics |= scored.group.topics
                    for clause in scored.clauses:
                        included_clauses.add_clause(clause)
        return self._score_paragraph(template_index, sentences)

    def _select_groups(
        self,
        sentence: _Sentence,
        threshold: float,
        included_clauses: ClauseSet,
        included_bigrams: set[str],
        included_topics: set[str],
    ) -> _Sentence:
        """Return the groups of `sentence` that are more probable than `threshold` and not yet included."""
        is_probable = [
            self._compute_marginal_probability(scored, included_bigrams) > threshold
            or self._is_common_measurement(scored)
            for scored in sentence
        ]
        if not any(is_probable):
            return []
        selected_groups = [
            scored
            for index, scored in enumerate(sentence)
            if (is_probable[index] or (scored.group.is_prerequisite and any(is_probable[index:])))
            and (scored.group.is_restated or included_topics.isdisjoint(scored.group.topics))
            and not included_clauses.covers_clause(scored.clauses[0])
        ]
        return _trim_sentence(selected_groups)

    def _is_common_measurement(self, scored: _ScoredGroup) -> bool:
        """Return whether to keep a clause such as BP 〔血压〕mmHg, which has no Chinese bigram to be scored by."""
        is_common = len(scored.clauses[0].positions) >= _MIN_MEASUREMENT_SOURCE_FRACTION * len(self._pool.sources)
        return not scored.bigrams and (is_common or scored.group.is_restated)

    def _prune_until_distinct(
        self, candidate: ParagraphCandidate, selected: list[ParagraphCandidate]
    ) -> ParagraphCandidate:
        """Remove the least probable groups of `candidate` until it is not a near-duplicate of any in `selected`.

        Return an empty paragraph if that is impossible.
        """
        while candidate.bigrams and (duplicates := _find_near_duplicates(candidate, selected)):
            removable = [
                scored
                for sentence in candidate.scored_sentences
                for scored in sentence
                if (scored is sentence[-1] or not scored.group.is_prerequisite)
                and (not scored.bigrams or any(scored.bigrams & duplicate.bigrams for duplicate in duplicates))
            ]
            if not removable:
                return self._score_paragraph(candidate.template_index, [])
            least_probable = min(removable, key=lambda scored: scored.probability or 1)
            sentences = []
            for sentence in candidate.scored_sentences:
                if least_probable in sentence:
                    sentence = _trim_sentence([scored for scored in sentence if scored is not least_probable])
                if sentence:
                    sentences.append(sentence)
            candidate = self._score_paragraph(candidate.template_index, sentences)
        return candidate

    def _score_paragraph(self, template_index: int, sentences: list[_Sentence]) -> ParagraphCandidate:
        """Return `sentences` as a candidate with its expected F1."""
        new_bigrams = set().union(*(scored.new_bigrams for scored in chain(*sentences)))
        all_bigrams = set().union(*(scored.bigrams for scored in chain(*sentences)))
        expected_f1 = self._forecast.compute_expected_f1(new_bigrams)
        return ParagraphCandidate(expected_f1, template_index, sentences, all_bigrams)

    def _find_insertion_index(self, sentences: list[_Sentence], new_sentence: _Sentence) -> int:
        """Return the index in `sentences` at which `new_sentence` agrees best with the order in the sources."""
        new_positions = self._get_positions(tuple(new_sentence))
        best_index, best_agreement, agreement = 0, 0.0, 0.0
        for index, positions in enumerate(map(self._get_positions, map(tuple, sentences)), 1):
            if common_sources := positions.keys() & new_positions.keys():
                earlier_count = sum(positions[source] < new_positions[source] for source in common_sources)
                agreement += 3 * (2 * earlier_count / len(common_sources) - 1)
            elif sentences[index - 1][0].group.is_restated:
                agreement += 3  # a section restates the record first
            else:
                agreement += 1 if fmean(positions.values()) < fmean(new_positions.values()) else -1
            if agreement > best_agreement:
                best_index, best_agreement = index, agreement
        return best_index


def _compute_positions(sentence: Sequence[_ScoredGroup]) -> dict[int, float]:
    """Return, by source index, the mean position of the clauses of `sentence` that occur in that source."""
    positions = defaultdict(list)
    for scored in sentence:
        for source_index, position in scored.clauses[0].positions.items():
            positions[source_index].append(position)
    return {source_index: sum(values) / len(values) for source_index, values in positions.items()}


def _trim_sentence(sentence: _Sentence) -> _Sentence:
    """Return `sentence` without the groups at its ends that cannot start or end a sentence."""
    sentence = list(dropwhile(lambda scored: not scored.group.is_standalone, sentence))
    return sentence[: len(trim_incomplete_groups([scored.group for scored in sentence]))]


def _is_self_contained(sentence: _Sentence) -> bool:
    """Return whether what is left of `sentence` reads as a sentence in another note."""
    bigram_count = sum(len(scored.bigrams) for scored in sentence)
    return bigram_count >= (
        _MIN_SENTENCE_BIGRAM_COUNT if sentence[0].group.starts_sentence else _MIN_FRAGMENT_BIGRAM_COUNT
    )


def _find_passed_clauses(pool: ClausePool, typed_clauses: list[UniqueClause]) -> set[UniqueClause]:
    """Return the clauses of `pool` that most sources put before the last of `typed_clauses`."""
    draft_positions: dict[int, float] = {}  # by source index
    for clause in typed_clauses[-_ANCHOR_CLAUSE_COUNT:]:
        for source_index, position in clause.positions.items():
            draft_positions[source_index] = min(position, draft_positions.get(source_index, 1))
    passed_clauses = set()
    for clause in pool.clauses_by_text.values():
        precedes_draft = [
            position < draft_positions[source_index]
            for source_index, position in clause.positions.items()
            if source_index in draft_positions
        ]
        if 2 * sum(precedes_draft) > len(precedes_draft):
            passed_clauses.add(clause)
    return passed_clauses


def _find_near_duplicates(
    candidate: ParagraphCandidate, selected: list[ParagraphCandidate]
) -> list[ParagraphCandidate]:
    """Return the paragraphs in `selected` that are near-duplicates of `candidate`."""
    return [paragraph for paragraph in selected if is_near_duplicate(candidate.bigrams, paragraph.bigrams)]
