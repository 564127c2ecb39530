"""Tests for section name normalization and section splitting."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.text.sections import normalize_section_name, split_sections


def test_normalize_section_name_resolves_aliases_and_strips_markup():
    names = "查体", "【体格检查】：", " 术前 小结", ""
    assert [normalize_section_name(name) for name in names] == ["体格检查"] * 2 + [
        "术前小结",
        None,
    ]


@pytest.mark.parametrize(
    "heading", ["{}：", "{}:", "【{}】", "{}\n", "{}\t", "一、{}：", "（1）{}\n", "## {}\n", "**{}：**", "　　{} "]
)
def test_split_sections_accepts_common_heading_styles(heading):
    text = f"{heading.format('主  诉')}发热。\n{heading.format('现病史')}受凉后发热。"
    assert split_sections(text) == [("主诉", "发热。"), ("现病史", "受凉后发热。")]


@pytest.mark.parametrize("text", ["主诉头痛。\n查体合作。", "咳嗽3天。查体：双肺清。辅助检查：未做。"])
def test_split_sections_ignores_section_names_in_prose(text):
    assert split_sections(text) == [(None, text)]


def test_split_sections_finds_inline_headings_in_single_line_note():
    sections = split_sections("主诉：发热。现病史：外院查体：咽红。 既往史：体健。")
    assert sections == [("主诉", "发热。"), ("现病史", "外院查体：咽红。"), ("既往史", "体健。")]


def test_split_sections_keeps_subheadings_inside_summary():
    summary = "1.老年男性。\n2.既往史：体健。\n查体：咽红。"
    assert split_sections(f"病例特点：\n{summary}\n诊疗计划：补液。") == [("病例特点", summary), ("诊疗计划", "补液。")]


@given(st.dictionaries(st.sampled_from(["主诉", "病例特点", "体格检查", "出院医嘱"]), st.text("咳嗽，。1", min_size=1)))
def test_split_sections_round_trips(sections):
    assert split_sections("\n".join(f"{name}：{text}" for name, text in sections.items())) == list(sections.items())
