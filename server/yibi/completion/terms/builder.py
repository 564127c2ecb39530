"""Builds the term index. Corpus terms, sentences and relations are clinical facts, and need `MIN_FACT_WEIGHT`."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from yibi.completion.terms.index import MAX_INFIX_KEY_LENGTH, MAX_TERM_LENGTH, MatchMode
from yibi.completion.terms.pinyin import PinyinRules
from yibi.corpus.clauses import ClauseTable, get_entity_term
from yibi.corpus.shards import Shard, ShardedCorpus, build_indicator_matrix, dictionary_encode
from yibi.notes.models import MIN_FACT_WEIGHT, StoredNote
from yibi.text.bigrams import get_bigrams, is_near_duplicate
from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import SENTENCE_TERMINATORS
from yibi.text.slots import SLOT_PATTERN

_SCHEMA = """
CREATE TABLE keys (mode INTEGER, key TEXT, term TEXT, weight REAL, PRIMARY KEY (mode, key, term)) WITHOUT ROWID;
CREATE TABLE sentences (term TEXT, text TEXT, patient_count INTEGER, PRIMARY KEY (term, text)) WITHOUT ROWID;
CREATE TABLE relations (
    term TEXT, category TEXT, related_term TEXT, weight REAL, PRIMARY KEY (term, category, related_term)
) WITHOUT ROWID;
"""
_MAX_SENTENCES_PER_TERM = 6
_MAX_SENTENCE_LENGTH = 80
# Only the most frequent terms get sentences and relations, because the server keeps those terms in memory.
_MAX_FREQUENT_TERM_COUNT = 10_000
# An evenly spaced sample of a term's occurrences is enough to find its frequent sentences.
_MAX_SAMPLED_OCCURRENCE_COUNT = 200
_INDEXED_RELATION_TYPES = {"TrAD", "TrID", "TrAS", "TrIS", "TeRD", "TeCD", "TeAS"}


def build_term_shard(notes: Sequence[StoredNote]) -> Shard:
    """Return the dictionary-encoded terms and relations of `notes`."""
    terms = ([get_entity_term(note.text, entity) for entity in note.entities] for note in notes)
    relations = (list(_iter_note_relations(note)) for note in notes)
    return dictionary_encode("terms", terms) | dictionary_encode("relations", relations)


def _iter_note_relations(note: StoredNote) -> Iterator[tuple[str, str, str]]:
    """Yield `(problem, category, intervention)` for each indexed relation in `note` with no negated argument."""
    for relation in note.relations:
        intervention, problem = note.entities[relation.head], note.entities[relation.tail]
        if relation.type in _INDEXED_RELATION_TYPES and "absent" not in (intervention.assertion, problem.assertion):
            category = "test" if intervention.type == "test" else "treatment"
            yield get_entity_term(note.text, problem), category, get_entity_term(note.text, intervention)


def build_term_index(
    corpus: ShardedCorpus, clause_table: ClauseTable, lexicon: list[str], pinyin_rules: PinyinRules, output_path: Path
) -> None:
    """Write an index of the terms in `corpus` and `lexicon` to `output_path`, with sentences from `clause_table`."""
    patient_counts = {term: count for term, count in _iter_shareable_values(corpus, "terms") if _is_valid_term(term)}
    # A lexicon term weighs less than any corpus term. Shorter and earlier lexicon terms weigh more.
    ranked_lexicon = reversed(list(enumerate(filter(_is_valid_term, lexicon))))
    term_weights = {term: (2 + 2000 / (rank + 1000)) / len(term) for rank, term in ranked_lexicon} | patient_counts
    frequent_terms = [term for term, _ in Counter(patient_counts).most_common(_MAX_FREQUENT_TERM_COUNT)]
    with closing(sqlite3.connect(output_path)) as connection, connection:
        connection.executescript(_SCHEMA)
        connection.executemany(
            "INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?)", sorted(_iter_key_rows(term_weights, pinyin_rules))
        )
        connection.executemany(
            "INSERT INTO sentences VALUES (?, ?, ?)", _iter_sentence_rows(corpus, clause_table, frequent_terms)
        )
        connection.executemany(
            "INSERT INTO relations VALUES (?, ?, ?, ?)",
            _iter_relation_rows(corpus, set(frequent_terms), set(patient_counts)),
        )


def _iter_shareable_values(corpus: ShardedCorpus, array_name: str) -> Iterator[tuple[Any, int]]:
    """Yield `(value, patient_count)` for the values of `array_name` in `corpus` that meet `MIN_FACT_WEIGHT`."""
    values, note_value_matrix = corpus.decode_lists(array_name)
    patient_counts = corpus.count_patients(note_value_matrix).tolist()
    total_weights = corpus.count_patients(note_value_matrix, weighted=True).tolist()
    for value, patient_count, total_weight in zip(values, patient_counts, total_weights, strict=True):
        if total_weight >= MIN_FACT_WEIGHT:
            yield value, patient_count


def _is_valid_term(text: str) -> bool:
    """Return whether `text` has 2 to `MAX_TERM_LENGTH` characters and no slot."""
    return 2 <= len(text) <= MAX_TERM_LENGTH and not SLOT_PATTERN.search(text)


def _iter_key_rows(term_weights: dict[str, float], pinyin_rules: PinyinRules) -> Iterator[tuple[int, str, str, float]]:
    """Yield the `keys` rows for `term_weights`: each term's prefix key, infix keys and pinyin keys."""
    for term, weight in term_weights.items():
        normalized_term = normalize_width_and_case(term)
        yield MatchMode.PREFIX, normalized_term, term, weight
        for start in range(1, len(term) - 1):
            yield MatchMode.INFIX, normalized_term[start : start + MAX_INFIX_KEY_LENGTH], term, weight
        if not term.isascii():
            for spelling in pinyin_rules.get_spellings(term):
                yield MatchMode.PINYIN, spelling, term, weight


def _iter_sentence_rows(
    corpus: ShardedCorpus, clause_table: ClauseTable, terms: list[str]
) -> Iterator[tuple[str, str, int]]:
    """Yield the `sentences` rows for `terms`, from the clauses of `clause_table` that mention them."""
    term_ids = {term: term_id for term_id, term in enumerate(terms)}
    variant_term_ids = [
        [term_ids[term] for term in variant.terms if term in term_ids] for variant in clause_table.variants
    ]
    variant_term_matrix = build_indicator_matrix(
        np.array(list(chain.from_iterable(variant_term_ids))), np.array(list(map(len, variant_term_ids))), len(terms)
    )
    patient_weights = corpus.patient_weights.tolist()
    term_clause_matrix = variant_term_matrix[clause_table.variant_ids].T.tocsr()
    for term, (start, end) in zip(terms, pairwise(term_clause_matrix.indptr), strict=True):
        clause_indices = term_clause_matrix.indices[start : end : 1 + (end - start) // _MAX_SAMPLED_OCCURRENCE_COUNT]
        note_indices = clause_table.note_offsets.searchsorted(clause_indices, "right") - 1
        occurrences = [clause_indices, clause_table.note_offsets[note_indices + 1], corpus.patients[note_indices]]
        patients_by_sentence: dict[str, set[int]] = defaultdict(set)
        for clause_index, note_end, patient in np.column_stack(occurrences).tolist():
            for sentence in _iter_sentences(clause_table, clause_index, note_end):
                patients_by_sentence[sentence].add(patient)
        for sentence in _select_sentences(term, patients_by_sentence, patient_weights):
            yield term, sentence, len(patients_by_sentence[sentence])


def _iter_sentences(clause_table: ClauseTable, first_clause_index: int, note_end: int) -> Iterator[str]:
    """Yield the clause at `first_clause_index`, then its extension to the sentence end or to `note_end`.

    The extension is omitted if it contains a non-displayable clause or exceeds `_MAX_SENTENCE_LENGTH`.
    """
    sentence = ""
    for clause_index in range(first_clause_index, note_end):
        text = clause_table.variants[clause_table.variant_ids.item(clause_index)].text
        punctuation = chr(clause_table.punctuation_codes.item(clause_index)).strip("\0")
        if text is None:
            return
        if clause_index == first_clause_index:
            yield text
        sentence += text + punctuation.strip()
        if len(sentence) > _MAX_SENTENCE_LENGTH:
            return
        if punctuation in SENTENCE_TERMINATORS:
            break
    yield sentence


def _select_sentences(term: str, patients_by_sentence: dict[str, set[int]], patient_weights: list[int]) -> list[str]:
    """Return the best sentences for `term` in `patients_by_sentence` by patient count and length, deduplicated."""
    scores = {
        sentence: len(patients) * len(sentence) ** 0.5
        for sentence, patients in patients_by_sentence.items()
        if sum(patient_weights[patient] for patient in patients) >= MIN_FACT_WEIGHT
    }
    selected_bigrams: dict[str, set[str]] = {}
    for sentence in sorted(scores, key=scores.__getitem__, reverse=True):
        bigrams = get_bigrams(sentence)
        if len(bigrams) > len(term) and not any(
            is_near_duplicate(bigrams, other_bigrams) for other_bigrams in selected_bigrams.values()
        ):
            selected_bigrams[sentence] = bigrams
        if len(selected_bigrams) == _MAX_SENTENCES_PER_TERM:
            break
    return list(selected_bigrams)


def _iter_relation_rows(
    corpus: ShardedCorpus, frequent_terms: set[str], corpus_terms: set[str]
) -> Iterator[tuple[str, str, str, float]]:
    """Yield the `relations` rows of `corpus` from `frequent_terms` to `corpus_terms`, weighted by patient count."""
    relations = [
        (problem, category, intervention, patient_count)
        for (problem, category, intervention), patient_count in _iter_shareable_values(corpus, "relations")
        if problem in frequent_terms and intervention in corpus_terms
    ]
    total_counts: Counter[tuple[str, str]] = Counter()
    for problem, category, _, patient_count in relations:
        total_counts[problem, category] += patient_count
    for problem, category, intervention, patient_count in relations:
        yield problem, category, intervention, patient_count / (total_counts[problem, category] + 2)
