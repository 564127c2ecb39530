from hypothesis import given
from hypothesis import strategies as st

from yibi.patient.chunks import split_chunks


@given(st.lists(st.tuples(st.integers(0, 500), st.sampled_from("。，\n字")), max_size=6))
def test_split_chunks_preserves_all_characters(segments):
    text = "".join("字" * length + terminator for length, terminator in segments)
    assert "".join(split_chunks(text)) == text
