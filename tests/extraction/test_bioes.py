"""Tests for BIOES encoding, Viterbi decoding and input segmentation."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.extraction.entities.bioes import ViterbiDecoder, decode_tags, decode_with_balanced_brackets, encode_tags
from yibi.extraction.entities.segments import MAX_SEGMENT_LENGTH, normalize_text, split_segments

TAG_SYMBOLS = "OBIESbies"  # one symbol per tag, for two labels


@pytest.mark.parametrize("seed", range(12))
def test_viterbi_decoder_matches_brute_force(seed):
    length, rng = 1 + seed % 4, np.random.default_rng(seed)
    start, transitions, end, emissions = (
        rng.normal(size=shape).astype(np.float32) for shape in (9, (9, 9), 9, (length, 9))
    )
    valid_sequences = [
        tags
        for tags in itertools.product(range(9), repeat=length)
        if re.fullmatch("(O|S|s|BI*E|bi*e)*", "".join(TAG_SYMBOLS[tag] for tag in tags))
    ]

    def score_sequence(tags):
        transition_score = sum(transitions[pair] for pair in itertools.pairwise(tags))
        return start[tags[0]] + transition_score + emissions[range(length), tags].sum() + end[tags[-1]]

    assert tuple(ViterbiDecoder(start, transitions, end).decode(emissions)) == max(valid_sequences, key=score_sequence)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4), st.integers(0, 7))))
def test_encode_tags_round_trips(mention_layouts):
    mentions, end = [], 0
    for gap, length, label in mention_layouts:
        mentions.append((end + gap, end + gap + length, label))
        end += gap + length
    assert list(decode_tags(encode_tags(mentions, end))) == mentions


@pytest.mark.parametrize(
    ("text", "tagged_spans", "expected"),
    [
        ("示(直肠)腺癌", [(2, 7)], ["(直肠)腺癌"]),
        ("腺癌(中分化),", [(0, 6)], ["腺癌(中分化)"]),
        ("(腺癌)", [(1, 3)], ["腺癌"]),
        ("直肠)腺癌(", [(0, 5)], ["直肠)腺癌"]),
        ("腺癌(中分化", [(0, 6)], ["腺癌(中分化"]),
        ("胃(窦)癌", [(0, 2), (2, 5)], ["胃(", "窦)癌"]),
        ("胃(窦)癌", [(0, 3), (3, 5)], ["胃(窦", ")癌"]),
    ],
)
def test_decode_with_balanced_brackets_includes_only_untagged_bracket(text, tagged_spans, expected):
    tags = encode_tags([(start, end, 0) for start, end in tagged_spans], len(text))
    assert [text[start:end] for start, end, _ in decode_with_balanced_brackets(tags, text)] == expected


@given(st.lists(st.text(st.characters()) | st.sampled_from(["痛" * 150, " " * 250, "，", "。", "\r\n"])).map("".join))
def test_split_segments_bounds_length_and_preserves_characters(text):
    normalized_text = normalize_text(text)
    segments = [normalized_text[start:end] for start, end in split_segments(normalized_text)]
    assert len(normalized_text) == len(text)
    assert all(0 < len(segment) <= MAX_SEGMENT_LENGTH and segment == segment.strip() for segment in segments)
    assert re.sub(r"[\s。!?]", "", "".join(segments)) == re.sub(r"[\s。!?]", "", normalized_text)


def test_split_segments_splits_long_sentence_at_clause_boundaries():
    text = normalize_text("无发热、咳嗽，" * 100)
    assert {text[end - 1] for _, end in split_segments(text)} == {","}
