"""Tests for the attributes of facts in a standalone text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context, get_context_builder

from yibi.extraction.annotations import Entity
from yibi.patient.text_facts import find_text_facts
from yibi.text.units import format_unit


def get_attributes(text, entities=()):
    """Return each fact in `text` as a dictionary of its concept and its non-default attributes."""
    facts = find_text_facts(get_context_builder().attribute_parser, text, entities)
    return [fact.model_dump(exclude_defaults=True, exclude={"start", "end", "kind"}) for fact in facts]


def test_find_text_facts_parses_result_attributes():
    assert get_attributes("血钾5.9mmol/L↑（3.5-5.3），cTnI<0.01ng/mL") == [
        {"concept": "钾", "value": "5.9", "unit": "mmol/L", "reference_range": "3.5-5.3", "flag": "high"},
        {"concept": "肌钙蛋白i", "value": "0.01", "comparator": "<", "unit": "ng/mL"},
    ]


def test_find_text_facts_marks_earlier_value_of_trend_as_history():
    assert get_attributes("肌酐由90升至160μmol/L") == [
        {"concept": "肌酐", "assertion": "history", "value": "90", "unit": "μmol/L"},
        {"concept": "肌酐", "value": "160", "unit": "μmol/L"},
    ]


def test_find_text_facts_parses_dosage_without_entities():
    assert get_attributes("予头孢呋辛钠注射液1.5g 静滴 q8h，缬沙坦胶囊，80mg/粒，每次1粒，每日1次。") == [
        {"concept": "头孢呋辛钠注射液", "dose": "1.5g", "frequency": "q8h", "route": "静滴"},
        {"concept": "缬沙坦胶囊", "dose": "1粒", "frequency": "每日1次"},
    ]


def test_find_text_facts_parses_laterality():
    entities = [Entity(2, 4, "disease", "disease"), Entity(8, 10, "symptom", "symptom")]
    assert get_attributes("右肾结石，左心室增大", entities) == [{"concept": "结石", "laterality": "right"}]


def test_context_facts_include_values_and_dosages():
    observation = {"name": "K", "value": "5.9", "unit": "mmol/L", "reference_range": "3.5-5.3", "flag": "high"}
    facts = build_context(observations=[observation], medications=["阿司匹林肠溶片100mg qd"]).facts
    assert [(fact.concept, fact.value, fact.reference_range) for fact in facts if fact.value] == [
        ("钾", "5.9", "3.5-5.3")
    ]
    assert [(fact.dose, fact.frequency) for fact in facts if fact.kind == "medication"] == [("100mg", "qd")]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("1", ""), ("{score}", ""), ("10E9/L", "×10^9/L"), ("10*6/L", "×10^6/L"), ("mm[Hg]", "mmHg"), ("度", "度")],
)
def test_format_unit_never_merges_with_value(unit, expected):
    assert format_unit(unit) == expected


TOKENS = [*"()/、，。:→<↑ 和由度\0", "ALT", "AST", "血压", "分别为", "38", "3-5", "mg", "qd", "片", "〔数值〕", "升至"]


@given(st.lists(st.sampled_from(TOKENS), max_size=16).map("".join))
def test_find_text_facts_returns_valid_spans(text):
    facts = find_text_facts(get_context_builder().attribute_parser, text, [])
    assert all(0 <= fact.start <= fact.end <= len(text) for fact in facts)
