"""Tests for word segmentation and part-of-speech tagging."""

from hypothesis import given
from hypothesis import strategies as st

from yibi.text.segmentation import segment_words, tag_parts_of_speech


@given(st.text() | st.text("患者发热咳嗽3天，CT。\r\n 😷𠮷"))
def test_segment_words_preserves_text(text):
    assert "".join(segment_words(text)) == text


def test_tag_parts_of_speech_tags_words_numbers_and_punctuation():
    assert tag_parts_of_speech("患者 服用阿司匹林，100，MRI")[:3] == [("患者", "n"), (" ", "x"), ("服用", "vn")]
    assert tag_parts_of_speech("100，MRI") == [("100", "m"), ("，", "x"), ("MRI", "eng")]
