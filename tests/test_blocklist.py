"""Matching of blocked phrases."""

import pytest

from yibi.blocklist import Blocklist, compile_phrase
from yibi.indexing.index_set import IndexSet
from yibi.indexing.search import find_suggestible_texts


@pytest.mark.parametrize(
    ("phrase", "preceding_text", "suggestion", "is_blocked"),
    [
        ("无恶心,呕吐", "", "无恶心、呕吐", True),
        ("无恶心 呕吐。", "", "无恶心呕吐", True),
        ("复查ｃｔ", "", "建议复查CT。", True),
        ("阿司匹林100mg", "给予阿司", "匹林〔剂量〕mg", True),
        ("血压120/80mmHg", "", "血压〔血压〕mmHg", True),
        ("左肺啰音", "", "〔侧〕肺啰音", True),
        ("阿司匹林〔剂量〕mg", "", "阿司匹林300mg", True),
        ("阿司匹林100mg", "", "阿司匹林300mg", False),
        ("地高辛0.5mg", "", "地高辛05mg", False),
        ("尿蛋白(+)", "", "尿蛋白（＋）", True),
        ("尿蛋白(+)", "", "尿蛋白(-)", False),
        ("无。", "", "无发热", False),
        ("100", "", "体温〔体温〕℃", False),
        ("发热", "无发热", "，无咳嗽", False),
        (".*", "", "神清", False),
    ],
)
def test_blocklist_matches_normalized_wording(phrase, preceding_text, suggestion, is_blocked):
    assert Blocklist([phrase]).matches(preceding_text, suggestion) == is_blocked


@pytest.mark.parametrize(("phrase", "expected_texts"), [("体温:36.5℃", ["体温〔体温〕℃"]), ("查无此语", [])])
def test_search_returns_the_wording_that_a_phrase_blocks(phrase, expected_texts, shared_example_directory):
    index_set = IndexSet.load_active(shared_example_directory)
    assert find_suggestible_texts(index_set, phrase, compile_phrase(phrase)) == expected_texts
