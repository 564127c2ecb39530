"""Tests for the completion of a charted test's value."""

import pytest
from tests.support.contexts import build_context

from yibi.completion.candidates import CompletionRequest
from yibi.completion.sources.values import ChartedValueSource
from yibi.slots.resolver import SlotResolver

OBSERVATIONS = [
    {"name": "WBC", "value": "7.1", "unit": "10*9/L"},
    {"name": "同型半胱氨酸", "value": "18", "unit": "μmol/L"},
    {"name": "血压", "value": "120/80", "unit": "mmHg"},
]


@pytest.mark.parametrize(
    ("preceding_text", "expected"),
    [
        ("复查白细胞计数", ["〔白细胞〕×10^9/L"]),
        ("今日同型半胱氨酸：", ["〔数值〕μmol/L"]),
        ("尿常规：白细胞", []),
        ("既往高血压", []),
        ("注意监测血压", []),
        ("血小板", []),
    ],
)
def test_charted_value_source_offers_only_named_test(preceding_text, expected):
    context = build_context(preceding_text, observations=OBSERVATIONS)
    source = ChartedValueSource(SlotResolver(context))
    candidates = source.generate_candidates(CompletionRequest(preceding_text, context.note))
    assert [candidate.text for candidate in candidates] == expected
