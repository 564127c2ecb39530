"""Tests for the detection of patient-specific values and the parsing of units."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import replace_with_slots
from yibi.text.units import parse_unit
from yibi.text.value_spans import find_value_spans


def mask_values(text):
    """Return `text` with each detected value replaced by its slot."""
    return replace_with_slots(text, find_value_spans(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("血压120/80mmHg", "血压〔血压〕mmHg"),
        ("ＢＰ：１２０／８０mmHg", "ＢＰ：〔血压〕mmHg"),
        ("血压最高达180/100mmHg", "血压最高达〔血压〕mmHg"),
        ("中性粒细胞百分比70%，三分之二", "中性粒细胞百分比〔中性粒细胞〕%，三分之二"),
        ("BNP 12,500pg/mL，P72,120/80mmHg", "BNP 〔脑钠肽〕pg/mL，P〔数值〕,〔血压〕mmHg"),
        ("血细胞分析（五分类）", "血细胞分析（五分类）"),
        ("体温38度5。", "体温〔体温〕。"),
        ("高血压3年", "高血压〔时长〕年"),
        ("T36.5℃，P53次/分", "T〔体温〕℃，P〔脉搏〕次/分"),
        ("38℃左右", "〔体温〕℃左右"),
        ("WBC 5.0×10^9/L", "WBC 〔白细胞〕×10^9/L"),
        ("血小板210×109/L", "血小板〔血小板〕×109/L"),
        ("白细胞(WBC)：6.2*10E9/L", "白细胞(WBC)：〔白细胞〕*10E9/L"),
        ("尿白细胞30/HP", "尿白细胞〔数值〕/HP"),
        ("氯化钾10ml", "氯化钾〔剂量〕ml"),
        ("骨密度T值-2.7", "骨密度T值〔数值〕"),
        ("PR（2+）", "PR（〔数值〕+）"),
        ("于2016-11-03 10:30入院", "于〔日期〕 〔时间〕入院"),
        ("2013年9月10日、二〇一九年", "〔日期〕、〔日期〕"),
        ("三天前，半年余，两个多月", "〔时长〕天前，〔时长〕年余，〔时长〕个多月"),
        ("五十六岁", "〔年龄〕岁"),
        ("约2.3×1.9cm", "约〔大小〕cm"),
        ("约12×10cm", "约〔大小〕cm"),
        ("左肾、肝右叶", "〔侧〕肾、肝〔侧〕叶"),
        ("pT2N0M0，IIIC期", "〔分期〕，〔分期〕期"),
        ("L4/5椎间盘", "〔节段〕椎间盘"),
        ("肌力3级，心功能Ⅱ-Ⅲ级", "肌力〔分级〕级，心功能〔分级〕级"),
        ("CA125 35U/ml，CA19-9120.5", "CA125 〔数值〕U/ml，CA19-9〔数值〕"),
        ("SpO2 98%", "SpO2 〔血氧饱和度〕%"),
        ("V4-V6导联压低0.1mV，RV5 2.8mV", "V4-V6导联压低〔数值〕mV，RV5 〔数值〕mV"),
        ("C3 0.8g/L，诺和灵30R 12U，优泌乐25U", "C3 〔数值〕g/L，诺和灵30R 〔剂量〕U，优泌乐〔剂量〕U"),
        ("1.胃炎 2.2型糖尿病", "1.胃炎 2.2型糖尿病"),
    ],
)
def test_find_value_spans_labels_values(text, expected):
    assert mask_values(text) == expected


NON_VALUE_TERMS = (
    "2型糖尿病 CA125 CA19-9 维生素B12 P53 Ki-67 HbA1c 24小时尿蛋白 左心室 左氧氟沙星 左右 双肺 两侧 十二指肠 半月板"
)
NON_VALUE_TERMS += " V1～V3 V3R S1S2 辅酶Q10 CURB-65 P2Y12 H2受体 75g葡萄糖 JAK2"


@pytest.mark.parametrize("term", [*NON_VALUE_TERMS.split(), "0.9%氯化钠", "长T1长T2信号", "一次性", "〔血压2〕"])
def test_find_value_spans_ignores_digits_and_laterality_in_fixed_terms(term):
    assert mask_values(f"查{term}。") == f"查{term}。"


@pytest.mark.parametrize(
    ("spellings", "unit"),
    [
        ("×10^9/L ×109/L *10E9/L 10*9/L ×10⁹/L 10*3/uL", "10^9/l"),
        ("μmol/L µmol/l umol/L", "umol/l"),
        ("℃ °C Cel", "℃"),
        ("mmHg mm[Hg]", "mmhg"),
        ("次/分 bpm /min", "次/分"),
    ],
)
def test_parse_unit_returns_canonical_name(spellings, unit):
    assert {parse_unit(normalize_width_and_case(spelling)) for spelling in spellings.split()} == {unit}


@given(st.text("0123456789１２.-/×:年月日左右侧三半岁级cmTNLS血压〔〕 ，", max_size=40))
def test_find_value_spans_returns_sorted_spans_with_digit_free_labels(text):
    spans = find_value_spans(text)
    assert all(0 <= span.start < span.end <= len(text) and not re.search(r"\d", span.label) for span in spans)
    assert all(span.end <= next_span.start for span, next_span in pairwise(spans))


@given(
    st.sampled_from(["血糖", "肌酐 ", "CEA", "CA125：", "约", "第", "Ki-67约", "P", "（"]),
    st.decimals(600, 99999, places=1),
    st.sampled_from(["", "mmol/L", "×10^9/L", "%", "次", "年前", "。"]),
)
def test_find_value_spans_covers_every_measured_number(name, number, unit):
    assert re.fullmatch(rf"{re.escape(name)}〔\w+〕{re.escape(unit)}", mask_values(f"{name}{number}{unit}"))
