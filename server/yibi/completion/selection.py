"""Selects and orders the candidates that maximize the expected number of keystrokes saved."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from yibi.core.arrays import BoolArray, FloatArray

MAX_CANDIDATE_COUNT = 5
_PERMUTATIONS = [np.array(list(permutations(range(count))), int) for count in range(MAX_CANDIDATE_COUNT + 1)]


def select_candidates(
    probabilities: FloatArray,
    saved_keystrokes: FloatArray,
    is_prefix: BoolArray,
    max_count: int,
    is_allowed: Callable[[int], bool],
    min_probability: float = 0,
) -> list[int]:
    """Return up to `max_count` candidate indices in display order.

    Accepting the nth item costs n keystrokes, and the user accepts only the best correct item, so candidates are
    selected greedily by marginal gain. `is_prefix[a, b]` is true if candidate b starts with candidate a, which
    requires a <= b. If `is_allowed` rejects an index, every candidate that extends it is excluded too.
    The result is empty if its probability of saving keystrokes is below `min_probability`.
    """
    prefix_matrix = is_prefix.astype(np.float32)
    # The probability that each candidate is the longest correct one.
    outcome_probabilities = probabilities.copy()
    for index in reversed(np.flatnonzero(prefix_matrix.sum(1) > 1).tolist()):
        subtree_probability = prefix_matrix[index].dot(outcome_probabilities)
        outcome_probabilities[index] = max(0, 2 * outcome_probabilities[index] - subtree_probability)
    if float(outcome_probabilities.sum()) < min_probability:
        return []  # no list can reach the threshold, so skip the costly `is_allowed` calls

    selected_indices: list[int] = []
    savings = np.zeros(len(probabilities), np.float32)  # per outcome, given `selected_indices`
    while len(selected_indices) < max_count:
        rank = len(selected_indices) + 1
        savings_if_selected = np.maximum(prefix_matrix * (saved_keystrokes - rank)[:, None], savings)
        marginal_gains = (savings_if_selected - savings) @ outcome_probabilities
        if not marginal_gains.any():
            break
        best_index = int(marginal_gains.argmax())
        if is_allowed(best_index):
            selected_indices.append(best_index)
            savings = savings_if_selected[best_index]
        else:
            saved_keystrokes = saved_keystrokes * (1 - prefix_matrix[best_index])

    # Greedy order can rank a short candidate too low to save anything, so evaluate every permutation.
    selected_prefixes = prefix_matrix.take(selected_indices, 0)
    selected_keystrokes = saved_keystrokes.take(selected_indices)[:, None]
    orderings = _PERMUTATIONS[len(selected_indices)]
    ordering_savings = np.zeros((len(orderings), len(probabilities)), np.float32)
    for rank, positions in enumerate(orderings.T, 1):
        rank_savings = selected_prefixes * (selected_keystrokes - rank)
        np.maximum(ordering_savings, rank_savings.take(positions, 0), out=ordering_savings)
    best_ordering = int((ordering_savings @ outcome_probabilities).argmax())
    if float(outcome_probabilities @ (ordering_savings[best_ordering] > 0)) < min_probability:
        return []
    return [selected_indices[position] for position in orderings[best_ordering].tolist()]
