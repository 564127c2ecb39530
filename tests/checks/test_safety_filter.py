import pytest
from tests.support.contexts import build_context

from yibi.patient.models import Patient

PATIENT = Patient(
    conditions=["原发性高血压", "帕金森病"],
    allergies=["青霉素类"],
    notes=[{"text": "患者男，70岁，伴发热。有2型糖尿病史5年。否认冠心病史。父亲有肺结核。"}],
)


@pytest.mark.parametrize(
    ("preceding_text", "candidate_text"),
    [
        ("", "月经规律"),
        ("平素月", "经规律"),
        ("", "否认高血压病史"),
        ("否认", "高血压"),
        ("否认肝炎、结核", "、糖尿病病史"),
        ("否认高血", "压病史"),
        ("既往体健，", "无帕金森病史"),
        ("", "否认药物过敏史"),
        ("给予", "阿莫西林〔剂量〕g"),
        ("给予阿莫", "西林"),
        ("出现恶心、呕吐，无", "恶心"),
        ("出现恶心、呕吐。", "无恶心"),
        ("既往", "体健"),
        ("过敏史：", "无"),
        ("高血压病史：", "否认"),
        ("高血压", "（-）"),
        ("", "冠心病史〔时长〕年"),
    ],
)
def test_safety_filter_rejects_candidate_that_contradicts_record(checker, preceding_text, candidate_text):
    assert not checker.create_safety_filter(build_context(patient=PATIENT)).is_allowed(preceding_text, candidate_text)
    assert (
        checker.create_safety_filter(build_context()).is_allowed(preceding_text, candidate_text)
        or "恶心" in preceding_text
    )


@pytest.mark.parametrize(
    ("preceding_text", "candidate_text"),
    [
        ("", "前列腺增生"),
        ("母亲患", "卵巢癌"),
        ("", "高血压病史〔时长〕年"),
        ("否认肝炎病史。", "高血压病史"),
        ("否认", "肝炎、结核病史"),
        ("否认高血压", "、冠心病病史"),
        ("", "否认高血压家族史"),
        ("冠心病史：", "无"),
        ("父母", "体健"),
        ("今日", "无发热"),
        ("对", "青霉素"),
        ("", "青霉素过敏"),
        ("给予", "头孢呋辛"),
    ],
)
def test_safety_filter_allows_consistent_candidate(checker, preceding_text, candidate_text):
    assert checker.create_safety_filter(build_context(patient=PATIENT)).is_allowed(preceding_text, candidate_text)


def test_safety_filter_uses_facts_from_draft(checker):
    draft = "患者女，60岁。糖尿病史3年。对磺胺过敏。"
    safety_filter = checker.create_safety_filter(build_context(draft))
    assert not any(safety_filter.is_allowed(draft, text) for text in ("前列腺不大", "否认糖尿病", "予复方新诺明"))
