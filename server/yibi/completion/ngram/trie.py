"""Merges the tokens that follow the context matches into a trie, and prunes it to its best nodes.

The trie is implicit: the match rows are sorted, so a node is a range of rows and a last token position.
"""

from dataclasses import dataclass

import numpy as np

from yibi.completion.ngram.encoding import IS_CLAUSE_END, IS_OPENING_BRACKET, IS_SLOT, TokenArray
from yibi.completion.ngram.index import MAX_CONTINUATION_LENGTH, ContinuationIndex
from yibi.completion.ngram.matches import (
    CONTINUATION_POSITIONS,
    ContextMatches,
    WeightColumn,
    match_in_corpus,
    match_in_patient_text,
)
from yibi.completion.ngram.patient_text import PatientText
from yibi.core.arrays import BoolArray, FloatArray, IndexArray
from yibi.patient.models import NoteContext

MAX_CONTINUATION_COUNT = 48
_MAX_SHORT_CONTINUATION_LENGTH = 4  # up to this many tokens, a continuation may end after any word
_PRUNING_COLUMNS = np.array(
    [WeightColumn.INTERPOLATED, WeightColumn.SIMILAR_CONTEXT, WeightColumn.SIMILAR_PATIENT, WeightColumn.PATIENT_TEXT]
)
_PRUNING_COEFFICIENTS = np.array([0.7, 0.7, 0.6, 0.6])


@dataclass(frozen=True, slots=True)
class SortedMatches(ContextMatches):
    """Corpus and patient-text matches, sorted by their tokens. Each column of `weights` is normalized to sum to 1."""

    is_from_patient: BoolArray
    weight_totals: FloatArray  # the column sums of `weights` before normalization


@dataclass(frozen=True, slots=True)
class ContinuationBatch:
    """The selected trie nodes. Each array has one row per continuation, and prefixes precede their extensions."""

    matches: SortedMatches
    match_mask: BoolArray  # [continuation, match]: whether the match starts with the continuation
    tokens: TokenArray  # zero-padded
    token_mask: BoolArray  # false for padding
    lengths: IndexArray
    slot_counts: IndexArray
    offsets: IndexArray  # of one occurrence, which supplies the slot labels
    is_from_patient: BoolArray  # whether `offsets` refers to the patient's text instead of the corpus
    frequencies: FloatArray  # the summed weights of its matches, one column per `WeightColumn`
    priors: FloatArray  # a probability estimate that needs no ranker


def generate_continuations(
    index: ContinuationIndex, patient_text: PatientText, context: NoteContext
) -> ContinuationBatch:
    """Return at most `MAX_CONTINUATION_COUNT` continuations of the draft, from `index` and from `patient_text`.

    `context` supplies the note metadata that weights the corpus matches.
    """
    matches = _merge_matches(match_in_corpus(index, patient_text, context), match_in_patient_text(patient_text))
    start_rows, end_rows, last_positions = _prune_nodes(matches.weights, *_find_nodes(matches))
    row_indices = np.arange(len(matches.tokens))
    match_mask = (start_rows[:, None] <= row_indices) & (row_indices < end_rows[:, None])
    token_mask = last_positions[:, None] >= CONTINUATION_POSITIONS
    tokens = matches.tokens.take(start_rows, 0) * token_mask
    frequencies = match_mask.astype(np.float32) @ matches.weights
    # Represent each node by its first match in the patient's text if it has one, else by its first match.
    source_rows = (match_mask * (1 + matches.is_from_patient)).argmax(1) if len(start_rows) else start_rows
    return ContinuationBatch(
        matches=matches,
        match_mask=match_mask,
        tokens=tokens,
        token_mask=token_mask,
        lengths=last_positions + 1,
        slot_counts=IS_SLOT.take(tokens).sum(1),
        offsets=matches.offsets[source_rows],
        is_from_patient=matches.is_from_patient[source_rows],
        frequencies=frequencies,
        priors=np.maximum(frequencies[:, WeightColumn.SIMILAR_CONTEXT], frequencies[:, WeightColumn.PATIENT_TEXT]),
    )


def _merge_matches(corpus_matches: ContextMatches, patient_matches: ContextMatches) -> SortedMatches:
    """Concatenate `corpus_matches` and `patient_matches`, truncate them at line breaks, and sort them by tokens."""
    tokens = np.concatenate([corpus_matches.tokens, patient_matches.tokens])
    tokens *= np.logical_and.accumulate(tokens != ord("\n"), 1)  # line breaks are left to the user
    order = tokens.view(f"S{2 * MAX_CONTINUATION_LENGTH}").ravel().argsort(kind="stable")
    weights = np.concatenate([corpus_matches.weights, patient_matches.weights]).take(order, 0)
    weight_totals = weights.sum(0)
    weights /= weight_totals + 1e-9
    return SortedMatches(
        offsets=np.concatenate([corpus_matches.offsets, patient_matches.offsets]).take(order),
        tokens=tokens.take(order, 0),
        word_ends=np.concatenate([corpus_matches.word_ends, patient_matches.word_ends]).take(order, 0),
        surprisal=np.concatenate([corpus_matches.surprisal, patient_matches.surprisal]).take(order, 0),
        weights=weights,
        request_features=corpus_matches.request_features + patient_matches.request_features,
        is_from_patient=order >= len(corpus_matches.offsets),
        weight_totals=weight_totals,
    )


def _find_nodes(matches: SortedMatches) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return the start rows, end rows and last positions of the nodes of `matches` at which a continuation may end."""
    tokens, row_count = matches.tokens, len(matches.tokens)
    is_clause_end = IS_CLAUSE_END.take(tokens)
    # A row starts a node at every position from the first one at which it differs from the previous row.
    is_different = np.ones((row_count, MAX_CONTINUATION_LENGTH + 1), bool)
    is_different[1:, :-1] = tokens[1:] != tokens[:-1]
    starts_node = CONTINUATION_POSITIONS[:, None] >= is_different.argmax(1)  # [position, row]
    node_cells = starts_node.ravel().nonzero()[0]
    is_valid_end = (matches.word_ends & ~_find_invalid_endings(tokens, is_clause_end) & (tokens > 0)).T.ravel()
    is_valid_end[:row_count] = False  # a single token saves no keystrokes
    node_indices = is_valid_end.take(node_cells).nonzero()[0]
    start_cells = node_cells.take(node_indices)
    end_cells = np.concatenate([node_cells, [starts_node.size]]).take(node_indices + 1)
    last_positions, start_rows = np.divmod(start_cells, max(row_count, 1))
    end_rows = start_rows + end_cells - start_cells

    # Along a non-branching path, keep only the last node, the nodes at a clause end, and short nodes.
    # Sorting by start row makes the nodes of such a path adjacent.
    order = start_rows.astype(np.int16).argsort(kind="stable")
    row_range_ids = (start_rows * (row_count + 1) + end_rows).take(order)
    keep_mask = np.ones(len(row_range_ids), bool)
    keep_mask[order[:-1]] = row_range_ids[:-1] != row_range_ids[1:]
    last_cells = start_rows * MAX_CONTINUATION_LENGTH + last_positions
    next_cells = last_cells + (last_positions < MAX_CONTINUATION_LENGTH - 1)
    keep_mask |= is_clause_end.take(last_cells) | is_clause_end.take(next_cells)
    keep_mask |= last_positions < _MAX_SHORT_CONTINUATION_LENGTH
    return start_rows[keep_mask], end_rows[keep_mask], last_positions[keep_mask]


def _find_invalid_endings(tokens: TokenArray, is_clause_end: BoolArray) -> BoolArray:
    """Return a mask of the `tokens` at which a continuation must not end.

    These are an opening bracket, the first character of a following clause (…，呈), and that clause's leading 否认.
    """
    is_invalid: BoolArray = IS_OPENING_BRACKET.take(tokens)
    is_invalid[:, 2:] |= is_clause_end[:, 1:-1]
    is_invalid[:, 3:] |= is_clause_end[:, 1:-2] & (tokens[:, 2:-1] == ord("否"))
    return is_invalid & ~is_clause_end


def _prune_nodes(
    match_weights: FloatArray, start_rows: IndexArray, end_rows: IndexArray, last_positions: IndexArray
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return the node arrays reduced to the `MAX_CONTINUATION_COUNT` nodes with the most `match_weights`, in order."""
    cumulative_weights = np.concatenate([[0], (match_weights[:, _PRUNING_COLUMNS] @ _PRUNING_COEFFICIENTS).cumsum()])
    priorities = (cumulative_weights[end_rows] - cumulative_weights[start_rows]) * (last_positions + 1.0) ** -0.1
    top_indices = np.sort((-priorities).argsort(kind="stable")[:MAX_CONTINUATION_COUNT])
    return start_rows[top_indices], end_rows[top_indices], last_positions[top_indices]
