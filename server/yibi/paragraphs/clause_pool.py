"""Collect the clauses of one request's source texts, and detect paraphrases from how the clauses co-occur.

A source is a retrieved note, the patient's record or the draft.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from yibi.core.request_priority import yield_to_completions
from yibi.grounding.sentences import SourceClause
from yibi.text.bigrams import get_bigrams
from yibi.text.measurements import MEASUREMENTS_BY_LABEL
from yibi.text.slots import SLOT_PATTERN

_MAX_SHORT_CLAUSE_LENGTH = 5
# A bigram is generic if at least this fraction of the sources that contain it have it in several clauses.
_MIN_GENERIC_REPEAT_RATE = 0.08


@dataclass(eq=False, slots=True)
class UniqueClause:
    """A distinct clause text, with its first position in each source, from 0 at the start to 1 at the end."""

    text: str
    bigrams: set[str]
    measurement_labels: set[str]
    positions: dict[int, float] = field(default_factory=dict)  # by source index


class ClausePool:
    """The unique clauses of `sources`."""

    def __init__(self, sources: Sequence[Sequence[SourceClause]]) -> None:
        self.sources = sources
        self.clauses_by_text: dict[str, UniqueClause] = {}
        self._source_counts: Counter[str] = Counter()  # by bigram: the sources that contain it
        self._repeat_counts: Counter[str] = Counter()  # by bigram: the sources that have it in several clauses
        for source_index, clauses in enumerate(sources):
            self._add_source(source_index, clauses)
        # Bigrams such as 明显 and 未见 recur within a note, so they do not identify a clause's subject.
        self._generic_bigrams = {
            bigram
            for bigram, repeat_count in self._repeat_counts.items()
            if repeat_count >= _MIN_GENERIC_REPEAT_RATE * self._source_counts[bigram]
        }
        self._paraphrase_cache: dict[tuple[UniqueClause, UniqueClause], bool] = {}

    def are_paraphrases(self, first: UniqueClause, second: UniqueClause) -> bool:
        """Return whether `first` and `second` have the same subject and never occur in the same source.

        Examples are 精神可 and 精神好, 腹软 and 腹平软, and T and 体温.
        """
        if (result := self._paraphrase_cache.get((first, second))) is None:
            result = first.positions.keys().isdisjoint(second.positions) and self._have_same_subject(first, second)
            self._paraphrase_cache[first, second] = result
        return result

    def _have_same_subject(self, first: UniqueClause, second: UniqueClause) -> bool:
        if first.measurement_labels & second.measurement_labels:
            return True
        if _is_short_form(first.text, second.text) or _is_short_form(second.text, first.text):
            return True
        common_bigrams = first.bigrams & second.bigrams
        min_bigram_count = min(len(first.bigrams), len(second.bigrams))
        specific_count = len(common_bigrams - self._generic_bigrams)
        return 3 * specific_count > min_bigram_count or 3 * len(common_bigrams) > 2 * min_bigram_count

    def _add_source(self, source_index: int, source_clauses: Sequence[SourceClause]) -> None:
        """Record the position of each displayable one of `source_clauses` under `source_index`."""
        yield_to_completions()
        seen_bigrams: set[str] = set()
        repeated_bigrams: set[str] = set()
        for clause_index, (text, *_) in enumerate(source_clauses):
            if text is None:
                continue
            if not (clause := self.clauses_by_text.get(text)):
                labels = MEASUREMENTS_BY_LABEL.keys() & SLOT_PATTERN.findall(text) if "〔" in text else set()
                clause = self.clauses_by_text[text] = UniqueClause(text, get_bigrams(text), labels)
            if source_index not in clause.positions:
                clause.positions[source_index] = (clause_index + 0.5) / len(source_clauses)
                repeated_bigrams |= seen_bigrams & clause.bigrams
                seen_bigrams |= clause.bigrams
        self._source_counts.update(seen_bigrams)
        self._repeat_counts.update(repeated_bigrams)


class ClauseSet:
    """The `clauses` of `pool` that a text already contains."""

    def __init__(self, pool: ClausePool, clauses: Iterable[UniqueClause] = ()) -> None:
        self._pool = pool
        self._clauses_by_key: dict[str, list[UniqueClause]] = defaultdict(list)
        for clause in clauses:
            self.add_clause(clause)

    def add_clause(self, clause: UniqueClause) -> None:
        for key in _get_subject_keys(clause):
            self._clauses_by_key[key].append(clause)

    def covers_clause(self, clause: UniqueClause) -> bool:
        """Return whether the set contains `clause` or a paraphrase of it."""
        related = {other for key in _get_subject_keys(clause) for other in self._clauses_by_key.get(key, ())}
        return clause in related or any(self._pool.are_paraphrases(clause, other) for other in related)


def _get_subject_keys(clause: UniqueClause) -> tuple[str, ...]:
    """Return the lookup keys of `clause`. Two paraphrases always share one."""
    return clause.text[0], *clause.bigrams, *clause.measurement_labels


def _is_short_form(text: str, other_text: str) -> bool:
    """Return whether `text` is short and all its characters occur at the start of `other_text`."""
    return len(text) <= _MAX_SHORT_CLAUSE_LENGTH and set(text) <= set(other_text[:_MAX_SHORT_CLAUSE_LENGTH])
