"""Computes how much of the text at each corpus offset occurs in the notes of at least three patients.

Text that asserts a clinical fact needs more patients if they are known by visit ids alone.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from yibi.completion.ngram.encoding import IS_BOUNDARY, SEPARATOR_TOKEN, TokenArray
from yibi.core.arrays import BoolArray
from yibi.notes.models import MIN_FACT_WEIGHT, get_source_weight

type Int32Array = NDArray[np.int32]
type LengthArray = NDArray[np.uint8]

MAX_SHAREABLE_LENGTH = 255
_BLOCK_SIZE = 1 << 16  # suffixes


def compute_shareable_lengths(
    tokens: TokenArray,
    token_patients: Int32Array,
    patient_weights: LengthArray,
    is_fact: BoolArray,
    suffix_offsets: Int32Array,
    lcp_lengths: LengthArray,
) -> tuple[LengthArray, BoolArray]:
    """Return, for each offset in `tokens`, the length of the shareable text there and whether its segment is shareable.

    `token_patients` is the patient of each token, `patient_weights` the `get_source_weight` of each patient (0 for
    `NO_PATIENT`), and `is_fact` marks the sentences that assert a fact. `suffix_offsets` is the suffix array, and
    `lcp_lengths` the longest common prefix of each suffix with its predecessor. Shareable text never includes a
    separator token.
    """
    offsets = np.arange(len(tokens), dtype=np.int32)
    is_boundary = IS_BOUNDARY[tokens]
    boundary_distances = _compute_suffix_minima(np.where(is_boundary, offsets, len(tokens))) - offsets
    max_lengths = np.minimum(boundary_distances, MAX_SHAREABLE_LENGTH).astype(np.uint8)
    prefix_lengths = np.empty(len(tokens), np.uint8)
    # Process cache-sized blocks, each starting where the first token of the suffixes changes.
    group_starts = np.flatnonzero(lcp_lengths == 0)
    block_starts = group_starts[np.unique(group_starts // _BLOCK_SIZE, return_index=True)[1]]
    for start, end in pairwise([*block_starts, len(tokens)]):
        block_offsets = suffix_offsets[start:end]
        prefix_lengths[block_offsets] = _compute_shareable_prefix_lengths(
            max_lengths[block_offsets],
            token_patients[block_offsets],
            patient_weights,
            is_fact[block_offsets],
            lcp_lengths[start:end],
        )
    is_truncated = (prefix_lengths < boundary_distances) | (tokens == ord(SEPARATOR_TOKEN))
    del boundary_distances
    shareable_lengths = np.minimum(
        _compute_suffix_minima(np.where(is_truncated, offsets + prefix_lengths, len(tokens))) - offsets,
        MAX_SHAREABLE_LENGTH,
    )
    segment_starts = np.maximum.accumulate(np.where(np.append(True, is_boundary[:-1]), offsets, 0))
    return shareable_lengths.astype(np.uint8), ~is_truncated[segment_starts]


def _compute_suffix_minima(values: Int32Array) -> Int32Array:
    """Return `min(values[i:])` for each index i."""
    return np.minimum.accumulate(values[::-1])[::-1]


def _compute_shareable_prefix_lengths(
    max_lengths: LengthArray,
    patients: Int32Array,
    patient_weights: LengthArray,
    is_fact: BoolArray,
    lcp_lengths: LengthArray,
) -> LengthArray:
    """Return the length of each suffix's longest prefix, up to `max_lengths`, that occurs for enough `patients`.

    Each iteration extends the prefixes by one token. Suffixes with an equal prefix are adjacent, as `lcp_lengths`
    shows, and are eliminated together. If `is_fact` is false for all, each patient has the full weight.
    """
    prefix_lengths = np.zeros(len(max_lengths), np.uint8)
    previous_indices, weights = _find_previous_occurrences(patients), patient_weights[patients]
    active_indices, length = np.flatnonzero(max_lengths), 1
    while len(active_indices):
        group_starts = np.flatnonzero(lcp_lengths[active_indices] < length)
        group_sizes = np.diff(group_starts, append=len(active_indices))
        # Only a patient's first suffix in a group is counted.
        is_first = previous_indices[active_indices] < np.repeat(active_indices[group_starts], group_sizes)
        counted_weights = weights[active_indices] * is_first
        total_weights = np.where(
            np.logical_or.reduceat(is_fact[active_indices], group_starts),
            np.add.reduceat(counted_weights, group_starts, dtype=np.int32),
            np.add.reduceat(counted_weights > 0, group_starts, dtype=np.int32) * get_source_weight(is_identified=True),
        )
        active_indices = active_indices[np.repeat(total_weights >= MIN_FACT_WEIGHT, group_sizes)]
        prefix_lengths[active_indices] = length
        active_indices = active_indices[max_lengths[active_indices] > length]
        length += 1
    return prefix_lengths


def _find_previous_occurrences(values: Int32Array) -> Int32Array:
    """Return, for each element of `values`, the index of the closest equal element before it, or -1."""
    order = np.argsort(values, kind="stable")
    previous_indices = np.full(len(values), -1, np.int32)
    previous_indices[order[1:]] = np.where(values[order[1:]] == values[order[:-1]], order[:-1], -1)
    return previous_indices
