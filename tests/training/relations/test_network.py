import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from yibi.extraction.relations.features import _get_pooling_rows
from yibi_training.relations.network import _build_sparse_table, _max_pool_spans


@given(st.integers(1, 140), st.integers(0, 128))
def test_sparse_table_pooling_matches_brute_force(start, length):
    hidden_states = torch.rand(270, 3, generator=torch.Generator().manual_seed(length))
    hidden_states[0] = 0
    span_rows = _get_pooling_rows(np.array([start]), np.array([start + length]), len(hidden_states))
    pooled_states = _max_pool_spans(_build_sparse_table(hidden_states), torch.from_numpy(span_rows))
    expected_maximum = hidden_states[start : start + length].amax(0) if length else torch.zeros(3)
    assert torch.equal(pooled_states[0], expected_maximum)
