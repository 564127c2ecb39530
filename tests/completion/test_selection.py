import numpy as np

from yibi.completion.selection import select_candidates

NESTED_PREFIX_MATRIX = np.triu(np.ones((3, 3), bool))  # each candidate extends the previous one


def test_select_candidates_includes_probable_short_and_improbable_long_candidate():
    probabilities, saved_keystrokes = np.array([0.9, 0.3, 0.29], np.float32), np.array([4, 20, 21], np.float32)
    arguments = probabilities, saved_keystrokes, NESTED_PREFIX_MATRIX, 2, lambda index: True
    selected_indices = select_candidates(*arguments, min_probability=0.9 - 1e-6)
    assert selected_indices[0] == 0
    assert selected_indices[1] in (1, 2)
    assert select_candidates(*arguments, min_probability=0.9 + 1e-6) == []


def test_select_candidates_excludes_rejected_candidate_and_its_extensions():
    probabilities, saved_keystrokes = np.array([0.9, 0.8, 0.7], np.float32), np.array([3, 9, 9.5], np.float32)
    selected_indices = select_candidates(
        probabilities, saved_keystrokes, NESTED_PREFIX_MATRIX, 5, lambda index: index == 0
    )
    assert selected_indices == [0]


def test_select_candidates_applies_min_probability_after_filtering():
    probabilities, saved_keystrokes = np.array([0.5, 0.1], np.float32), np.array([6, 6], np.float32)
    arguments = probabilities, saved_keystrokes, np.eye(2, dtype=bool), 5
    assert select_candidates(*arguments, lambda index: True, min_probability=0.2) == [0, 1]
    assert select_candidates(*arguments, lambda index: index == 1, min_probability=0.2) == []
