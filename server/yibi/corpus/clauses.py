"""Split the stored notes into clauses and select the displayable ones.

Sentence and paragraph suggestions take no other text from the stored notes.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from yibi.core.arrays import Array, lengths_to_offsets
from yibi.corpus.shards import Shard, ShardedCorpus, build_indicator_matrix, dictionary_encode
from yibi.extraction.annotations import Entity
from yibi.extraction.negation import split_clauses_by_negation_scope
from yibi.notes.models import MIN_PATIENT_COUNT, StoredNote
from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import parse_clause
from yibi.text.slots import ENTITY_SLOT_LABELS, LabeledSpan, format_slot, has_min_literal_text, replace_with_slots

_LIST_SEPARATORS = ("、", "+", "及", "和")
_MAX_CLAUSE_LENGTH = 120


class ClauseVariant(NamedTuple):
    """A clause, verbatim or with one span replaced by a slot. Its lists cover only what remains in `text`."""

    text: str | None = None  # None if the clause is too rare to display
    terms: Sequence[str] = ()
    entities: Sequence[Sequence[Any]] = ()  # the fields of each `EntitySpan` in `text`


@dataclass(frozen=True)
class ClauseTable:
    """The clauses of all notes. Every array except `note_offsets` has one element for each clause of each note."""

    variants: list[ClauseVariant]  # distinct; the first is the placeholder for every clause that is too rare
    variant_ids: Array  # indexes into `variants`
    punctuation_codes: Array  # the code point of the trailing punctuation, or 0
    is_numbered: Array  # whether the clause starts an item of a numbered list
    note_offsets: Array  # the index of each note's first clause, followed by the clause count

    @property
    def displayable_fraction(self) -> float:
        """Return the fraction of all clauses that have a displayable variant."""
        return np.count_nonzero(self.variant_ids) / max(len(self.variant_ids), 1)


def build_clause_shard(notes: Sequence[StoredNote]) -> Shard:
    """Split `notes` into clauses, and return the shard arrays with each clause's punctuation and variants."""
    clause_counts, punctuation_codes, numbered_flags, variants_by_clause = [], [], [], []
    for note in notes:
        spans = split_clauses_by_negation_scope(note.text, note.entities)
        entity_starts = [entity.start for entity in note.entities]
        clause_counts.append(len(spans))
        for span in spans:
            start, clause_text, punctuation, is_numbered = parse_clause(note.text, span)
            end = start + len(clause_text)
            entities = note.entities[bisect_left(entity_starts, start) : bisect_left(entity_starts, end)]
            entities = [entity for entity in entities if entity.end <= end]
            variants_by_clause.append(_generate_variants(clause_text, start, entities))
            punctuation_codes.append(ord(punctuation or "\0"))
            numbered_flags.append(is_numbered)
    variant_hashes = [
        xxh3_64_intdigest(normalize_width_and_case(variant.text or "").encode())
        for variants in variants_by_clause
        for variant in variants
    ]
    return {
        "clause_counts": np.array(clause_counts, np.int32),
        "clause_punctuation": np.array(punctuation_codes, np.uint16),
        "clause_is_numbered": np.array(numbered_flags, bool),
        "variant_hashes": np.array(variant_hashes, np.uint64),
        **dictionary_encode("variants", variants_by_clause),
    }


def select_displayable_clauses(corpus: ShardedCorpus) -> ClauseTable:
    """Select, for each clause in `corpus`, the first variant that occurs in `MIN_PATIENT_COUNT` patients' notes.

    The verbatim text is tried first, then the variants with a slot. A clause with no such variant gets id 0.
    """
    note_offsets = lengths_to_offsets(corpus.concatenate_arrays("clause_counts"))
    variant_offsets = lengths_to_offsets(corpus.concatenate_arrays("variants_counts"))
    unique_hashes, hash_ids = np.unique(corpus.concatenate_arrays("variant_hashes"), return_inverse=True)
    hashes_by_note = build_indicator_matrix(hash_ids, np.diff(variant_offsets[note_offsets]), len(unique_hashes))
    patient_counts = corpus.count_patients(hashes_by_note)
    eligible_indexes = np.append(np.flatnonzero(patient_counts[hash_ids] >= MIN_PATIENT_COUNT), len(hash_ids))
    first_eligible_indexes = eligible_indexes[eligible_indexes.searchsorted(variant_offsets[:-1])]
    is_displayable = first_eligible_indexes < variant_offsets[1:]

    selected_indexes = first_eligible_indexes[is_displayable]
    codes_by_shard = list(corpus.iter_arrays("variants"))
    shard_ends = np.cumsum([len(codes) for codes in codes_by_shard[:-1]], dtype=np.int64)
    selected_codes = np.concatenate(codes_by_shard)[selected_indexes]
    variant_rows, merged_codes = corpus.merge_dictionaries(
        "variants", np.split(selected_codes, selected_indexes.searchsorted(shard_ends))
    )
    variant_ids = np.zeros(len(is_displayable), np.int32)
    variant_ids[is_displayable] = merged_codes + 1
    return ClauseTable(
        variants=[ClauseVariant(), *starmap(ClauseVariant, variant_rows)],
        variant_ids=variant_ids,
        punctuation_codes=corpus.concatenate_arrays("clause_punctuation"),
        is_numbered=corpus.concatenate_arrays("clause_is_numbered"),
        note_offsets=note_offsets,
    )


def get_entity_term(text: str, entity: Entity) -> str:
    """Return the substring of `text` that `entity` covers, without a leading laterality slot."""
    return text[entity.start : entity.end].removeprefix(format_slot("侧")).removeprefix("侧")


def _generate_variants(clause_text: str, clause_start: int, entities: list[Entity]) -> list[ClauseVariant]:
    """Return `clause_text` verbatim, then with one span of `entities` replaced by a slot, shortest span first."""
    if not clause_text or len(clause_text) > _MAX_CLAUSE_LENGTH or _has_unbalanced_delimiters(clause_text):
        return []
    entities = [
        replace(entity, start=entity.start - clause_start, end=entity.end - clause_start) for entity in entities
    ]
    variants = [_create_variant(clause_text, entities)]
    for span in sorted(_find_maskable_spans(clause_text, entities), key=lambda span: span.end - span.start):
        masked_text = replace_with_slots(clause_text, [span])
        if has_min_literal_text(masked_text):
            shift = len(masked_text) - len(clause_text)
            unmasked_entities = [
                *(entity for entity in entities if entity.end <= span.start),
                *(
                    replace(entity, start=entity.start + shift, end=entity.end + shift)
                    for entity in entities
                    if entity.start >= span.end
                ),
            ]
            variants.append(_create_variant(masked_text, unmasked_entities))
    return variants


def _create_variant(text: str, entities: list[Entity]) -> ClauseVariant:
    """Return the variant with `text` and `entities`, whose offsets index `text`."""
    return ClauseVariant(
        text,
        terms=tuple(dict.fromkeys(get_entity_term(text, entity) for entity in entities)),
        entities=tuple((entity.start, entity.end, entity.type, entity.assertion) for entity in entities),
    )


def _has_unbalanced_delimiters(clause_text: str) -> bool:
    """Return whether `clause_text` has an unmatched quotation mark or parenthesis."""
    text = normalize_width_and_case(clause_text)
    return text.count("“") != text.count("”") or text.count("(") != text.count(")")


def _find_maskable_spans(clause_text: str, entities: list[Entity]) -> list[LabeledSpan]:
    """Return the spans of `clause_text` that a slot may replace: each of `entities`, and each list of one type.

    Negated entities are never replaced.
    """
    entity_spans = [
        LabeledSpan(entity.start, entity.end, ENTITY_SLOT_LABELS[entity.type])
        for entity in entities
        if entity.assertion != "absent"
    ]
    list_spans: list[LabeledSpan] = []
    for span in entity_spans:
        previous = list_spans[-1] if list_spans else None
        if previous and previous.label == span.label and clause_text[previous.end : span.start] in _LIST_SEPARATORS:
            list_spans[-1] = previous._replace(end=span.end)
        else:
            list_spans.append(span)
    return list(dict.fromkeys(entity_spans + list_spans))
