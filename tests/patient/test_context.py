import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context, get_context_builder
from tests.support.polling import wait_until

from yibi.extraction.annotations import Entity
from yibi.extraction.pipeline import merge_entities
from yibi.patient.models import NoteContext
from yibi.text.forms import convert_to_prose


def build_note_context(text, section=None, **fields):
    return build_context(notes=[{"text": text, "section": section}], **fields)


@pytest.mark.parametrize(
    ("text", "term", "is_affirmed"),
    [
        ("高血压：无 糖尿病：有", "高血压", False),
        ("高血压：无 糖尿病：有", "糖尿病", True),
        ("高血压：否 糖尿病：是", "高血压", False),
        ("高血压：□无 ☑有", "高血压", True),
        ("高血压：无☑ 有□", "高血压", False),
        ("高血压：□无 □有", "高血压", False),
        ("□高血压 √糖尿病", "高血压", False),
        ("□高血压 √糖尿病", "糖尿病", True),
        ("高血压：[无]", "高血压", False),
        ("{有/无}高血压病史", "高血压", False),
        ("配偶患有冠心病。", "冠心病", False),
        ("咳嗽3天。\n家族史：有糖尿病。", "糖尿病", False),
        ("口服阿司匹林，因消化道出血停用。", "阿司匹林", False),
        ("将阿司匹林改为氯吡格雷。", "阿司匹林", False),
        ("将阿司匹林改为氯吡格雷。", "氯吡格雷", True),
        ("阿司匹林改为每日1次，不可自行停药。", "阿司匹林", True),
        ("吸烟30年，不饮酒。", "吸烟", True),
        ("吸烟30年，不饮酒。", "饮酒", False),
        ("避免饮酒。", "饮酒", False),
    ],
)
def test_find_facts_reads_assertion_and_span(text, term, is_affirmed):
    [fact] = build_note_context(text).find_facts(term)
    assert fact.is_affirmed == is_affirmed
    assert text[fact.source.start : fact.source.end] == term


def test_facts_cover_lists_allergies_and_habits():
    context = build_note_context(
        "抽烟20年。", allergies=["磺胺"], medications=["某某某 1片"], procedures=[{"name": "胆囊切除术"}]
    )
    concepts = {fact.kind: fact.concept for fact in context.facts}
    assert concepts == {"allergy": "磺胺", "habit": "吸烟", "medication": "某某某", "procedure": "胆囊切除术"}


def test_earlier_admissions_are_historical():
    context = build_note_context("曾住院，予华法林治疗后出院。今晨服硝酸甘油。", "现病史")
    assert [next(context.find_facts(term)).temporality for term in ("华法林", "硝酸甘油")] == ["historical", "current"]
    notes = [{"text": "予华法林。", "time": time} for time in ("2020-01-05", "2024-03-02")]
    facts = build_context(notes=notes, admission_time="2024-03-01").find_facts("华法林")
    assert [fact.temporality for fact in facts] == ["current", "historical"]


@pytest.mark.parametrize(
    ("text", "expected_age"),
    [
        ("患者，男，56岁。", 56),
        ("患儿，女，6个月。", 0.5),
        ("27岁结婚，育有1女，25岁。", None),
        ("患者30岁时患肺炎。", None),
    ],
)
def test_age_is_read_from_text(text, expected_age):
    assert build_note_context(text).age_years == expected_age


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        ("手术史：无 过敏史：磺胺", {"磺胺"}),
        ("药物过敏史：□无 ☑有：磺胺", {"磺胺"}),
        ("药物过敏史：☑无 □有", set()),
        ("过敏史：有，磺胺", {"磺胺"}),
        ("【过敏史】磺胺", {"磺胺"}),
        ("对磺胺，链霉素过敏。", {"磺胺", "链霉素"}),
        ("除磺胺类以外否认药物过敏。", {"磺胺"}),
        ("有药物过敏史（磺胺）。", {"磺胺"}),
        ("链霉素皮试：阳性", {"链霉素"}),
        ("静滴左氧氟沙星时出现全身皮疹。", {"左氧氟沙星"}),
        ("予左氧氟沙星后皮疹消退。", set()),
        ("予左氧氟沙星后出现感染性休克。", set()),
        ("母亲对磺胺过敏。", set()),
    ],
)
def test_allergy_statements_are_read(text, expected_names):
    assert {allergy.name for allergy in build_note_context(text).allergies.entries} == expected_names


@pytest.mark.parametrize(
    ("entry", "expected_names"),
    [("无", []), ("否认青霉素、磺胺过敏", []), ("否认食物过敏，磺胺过敏", ["磺胺"]), ("无环鸟苷", ["无环鸟苷"])],
)
def test_allergy_list_entries_are_read(entry, expected_names):
    assert [allergy.name for allergy in build_context(allergies=[entry]).allergies.entries] == expected_names


def test_truncated_record_keeps_allergies_and_sex_and_warns():
    context = build_context(notes=[{"text": "患者女，对磺胺过敏。"}, *[{"text": "病情平稳。" * 15_000}] * 3])
    assert (context.sex, context.allergies.entries[0].name) == ("female", "磺胺")
    assert [warning.code for warning in context.warnings] == ["record_truncated"]


def test_text_over_tagging_budget_uses_rules_until_worker_has_tagged_it():
    builder, note = get_context_builder(), NoteContext(patient={"notes": [{"text": "口服缬沙坦，未服二甲双胍。"}]})
    with builder.collect_warnings(note) as warnings:
        context = builder.build_context(note, tagging_budget=0)
        assert not next(context.find_facts("二甲双胍")).is_affirmed
    assert [warning.code for warning in warnings] == ["record_pending"]
    wait_until(lambda: builder.chunk_tagger.get_cached_entities(note.patient.notes[0].text))
    context = builder.build_context(note, tagging_budget=0)
    assert (next(context.find_facts("缬沙坦")).kind, context.warnings) == ("medication", [])


def test_merge_entities_adds_missing_types_and_retypes_signs():
    site_entities = [Entity(0, 2, "test", "检查"), Entity(3, 5, "disease", "疾病")]
    default_entities = [Entity(0, 2, "symptom", "s"), Entity(3, 6, "medication", "m"), Entity(7, 9, "medication", "m")]
    merged_entities = merge_entities(site_entities, default_entities, {"test", "disease", "symptom"})
    assert [entity.type for entity in merged_entities] == ["symptom", "disease", "medication"]


def test_sign_labelled_as_test_is_negated():
    entities = [Entity(1, 3, "test", "检查"), Entity(4, 7, "test", "检查"), Entity(10, 13, "test", "检查")]
    classified = get_context_builder().assertion_classifier.classify_entities(
        "无压痛，墨菲征阴性，尿蛋白阴性。", entities
    )
    assert [entity.assertion for entity in classified] == ["absent", "absent", "present"]


@given(st.text('有无病史☑□√[]{}()/:、 "。a', max_size=30))
def test_convert_to_prose_maps_offsets_in_order(text):
    prose = convert_to_prose(text)
    starts = [prose.get_source_span(index, index + 1)[0] for index in range(len(prose.text))]
    assert starts == sorted(starts)
    assert all(0 <= start < len(text) for start in starts)
