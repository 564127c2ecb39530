import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.blocklist import write_blocklist
from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest
from yibi.completion.engine import CompletionEngine
from yibi.completion.scoring.base import Scorer
from yibi.completion.sources.terms import RelatedTermSource, SentenceSource
from yibi.completion.terms.pinyin import PinyinRules
from yibi.core.progress import ignore_progress
from yibi.indexing.operations import set_lexicon
from yibi.patient.models import NoteContext, Patient
from yibi.phrases import Phrase
from yibi.service import AssistantService, create_candidate_sources
from yibi.text.slots import SLOT_PATTERN


def create_request(preceding_text, **context):
    return CompletionRequest(preceding_text, NoteContext(**context))


def apply_completions(service, preceding_text, following_text="", user_id=None, **context):
    """Return the draft that results from accepting each completion of `preceding_text`."""
    candidates = service.get_completions(preceding_text, following_text, NoteContext(**context), user_id)
    return [preceding_text[: len(preceding_text) - candidate.replace] + candidate.text for candidate in candidates]


def test_complete_expands_continuation_to_term_start_and_lists_bare_term(example_service):
    texts = [candidate.text for candidate in example_service.get_completions("给予阿司", "", NoteContext())]
    assert texts[0].startswith("阿司匹林")
    assert {"阿司匹林", "阿司匹林肠溶片"} & set(texts)


@pytest.mark.parametrize("pinyin", ["aspl", "asipilin", "asip"])
def test_complete_replaces_pinyin_or_initials_with_term(example_service, pinyin):
    assert apply_completions(example_service, f"给予{pinyin}")[0].startswith("给予阿司匹林")


def test_complete_does_not_treat_unit_as_pinyin(example_service):
    assert all(
        completed_text.startswith("血糖5.6mmol") for completed_text in apply_completions(example_service, "血糖5.6mmol")
    )


@pytest.mark.parametrize(
    ("term", "spelling"), [("脑卒中", "ncz"), ("咯血", "kaxue"), ("肺栓塞", "feishuanse"), ("头颅CT", "tlct")]
)
def test_get_spellings_includes_medical_pronunciation(data_directory, term, spelling):
    assert spelling in data_directory.load_rules("readings", PinyinRules).get_spellings(term)


def test_complete_matches_lexicon_term_by_prefix_and_infix(imported_data_directory):
    set_lexicon(imported_data_directory, "drugs", ["枸橼酸托法替布片"], ignore_progress)
    service = AssistantService(imported_data_directory)
    assert "予枸橼酸托法替布片" in apply_completions(service, "予枸橼酸托")
    assert "予枸橼酸托法替布片" in apply_completions(service, "予法替布")


def test_sentence_suggestions_contain_term_at_any_position(example_service):
    sentences = [candidate.text for candidate in example_service.get_sentences("阿托伐他汀钙片", NoteContext())]
    assert sentences
    assert all("阿托伐他汀钙片" in sentence for sentence in sentences)
    source = SentenceSource(example_service.active_indexes.get().term_index)
    candidates = source.generate_candidates(create_request("阿司匹林肠溶片"))
    assert any(candidate.replace_length == 7 and candidate.text.startswith("给予") for candidate in candidates)


@pytest.mark.parametrize("preceding_text", ["患者无发热，高血压", "否认 高血压", "诊断：慢性阻塞性肺疾病急性加"])
def test_complete_preserves_meaning_of_typed_text(example_service, preceding_text):
    for completed_text in apply_completions(example_service, preceding_text):
        assert completed_text.count("否认高血压") == 0
        assert "慢慢" not in completed_text


def test_complete_suggests_negated_corpus_text_only_under_negation(example_service):
    assert any(
        "结核" in completed_text
        for completed_text in apply_completions(example_service, "否认肝炎、", section="既往史")
    )
    assert not any(
        "结核" in completed_text
        for completed_text in apply_completions(example_service, "既往有肝炎、", section="既往史")
    )


def test_complete_suggests_record_items_after_cue_or_prefix(example_service):
    patient = {"conditions": ["璟琬综合征", "痛风"], "allergies": ["无"], "notes": [{"text": "字" * 900}] * 30}
    assert apply_completions(example_service, "门诊以“", patient=patient)[0] == "门诊以“璟琬综合征"
    assert apply_completions(example_service, "1.璟琬综合征\n2.", section="出院诊断", patient=patient)[0].endswith(
        "2.痛风"
    )
    assert "患者因璟琬综合征" in "".join(apply_completions(example_service, "患者因璟琬", patient=patient))
    assert "对无过敏" not in apply_completions(example_service, "对", patient=patient)


def test_related_term_source_suggests_treatments_for_affirmed_problem(example_service):
    index = example_service.active_indexes.get().term_index
    source = RelatedTermSource(index)
    problem = next(
        term for term in ("高血压", "糖尿病", "腹痛", "胸痛", "咳嗽") if index.get_related_terms(term, "treatment")
    )
    assert source.generate_candidates(create_request(f"诊断{problem}，给予"))
    assert source.generate_candidates(create_request("给予", patient=Patient(conditions=[problem])))
    assert "诊断为2型糖尿病，给予二甲双胍片" in apply_completions(example_service, "诊断为2型糖尿病，给予")
    assert not source.generate_candidates(create_request(f"否认{problem}，给予"))


def test_complete_conditions_on_section(example_service):
    assert "〔体温〕" in apply_completions(example_service, "", section="查体")[0]
    assert "家族" in "".join(apply_completions(example_service, "否认", section="家族史"))


def test_complete_returns_record_value_as_dated_slot_option(example_service):
    patient = Patient(notes=[{"text": "胸部CT示前纵隔占位约37mm，边界尚清。", "time": "2026-03-01T08:00"}])
    candidates = example_service.get_completions("复阅胸部CT示前纵隔", "", NoteContext(patient=patient))
    candidate = next(candidate for candidate in candidates if candidate.slots)
    assert (candidate.kind, "37" in candidate.text) == ("record", False)
    assert (candidate.slots[0].options[0].value, candidate.slots[0].options[0].time[:10]) == ("37", "2026-03-01")


@pytest.mark.parametrize(
    ("preceding_text", "patient", "forbidden_text"),
    [
        ("否认", {"conditions": ["高血压3级"]}, "高血压"),
        ("给予阿司", {"allergies": ["阿司匹林"]}, "阿司匹林"),
        ("患者平素月", {"sex": "male"}, "月经"),
    ],
)
def test_complete_filters_candidates_that_contradict_record(example_service, preceding_text, patient, forbidden_text):
    section = "现病史" if "月" in preceding_text else "既往史"
    assert any(
        forbidden_text in completed_text
        for completed_text in apply_completions(example_service, preceding_text, section=section)
    )
    assert not any(
        forbidden_text in completed_text
        for completed_text in apply_completions(example_service, preceding_text, section=section, patient=patient)
    )


@pytest.mark.parametrize("preceding_text", ["于2026-", "血压120/", "龘靐齉", "血压〔血"])
def test_complete_returns_empty_inside_value_or_below_probability_threshold(example_service, preceding_text):
    assert apply_completions(example_service, preceding_text) == []


def test_complete_omits_text_that_follows_caret(example_service):
    assert not any(
        "匹林" in completed_text
        for completed_text in apply_completions(example_service, "给予阿司", following_text="匹林肠溶片")
    )


def test_complete_suggests_phrase_only_to_its_user(imported_data_directory):
    service = AssistantService(imported_data_directory)
    service.phrase_store.save_phrases("甲", [Phrase(trigger="xf", text="心肺查体未见异常，心率〔心率〕次/分。")])
    assert apply_completions(service, "查体：xf", user_id="甲")[0] == "查体：心肺查体未见异常，心率〔心率〕次/分。"
    assert apply_completions(service, "心肺查体", user_id="甲")[0].endswith("次/分。")
    assert not any(
        "心肺查体" in completed_text for completed_text in apply_completions(service, "查体：xf", user_id="乙")
    )
    assert not any("心肺查体" in completed_text for completed_text in apply_completions(service, "abxf", user_id="甲"))


def test_complete_applies_blocklist_change_without_restart(example_data_directory):
    service = AssistantService(example_data_directory)
    write_blocklist(example_data_directory, ["匹林肠溶"])
    assert not any("匹林肠溶" in completed_text for completed_text in apply_completions(service, "给予阿司匹林"))


@given(
    st.lists(
        st.sampled_from(["患者", "给予", "〔", "〕", "120/80", "，", "\n", "𠮷", "aspl", "\ue003"])
        | st.text(max_size=3)
    )
)
def test_complete_returns_well_formed_candidates_for_any_draft(example_service, fragments):
    preceding_text = "".join(fragments)
    candidates = example_service.get_completions(preceding_text, "", NoteContext())
    assert len(candidates) <= 5
    for candidate in candidates:
        assert 0 <= candidate.replace <= len(preceding_text)
        assert [slot.label for slot in candidate.slots] == SLOT_PATTERN.findall(candidate.text)
        assert not any("\ue000" <= character <= "\uf8ff" for character in candidate.text)


def test_complete_skips_infix_search_for_common_corpus_text(example_service):
    def get_term_texts(preceding_text):
        return [
            candidate.text
            for candidate in example_service.get_completions(preceding_text, "", NoteContext())
            if candidate.kind == "term"
        ]

    assert any("加重" in term for term in get_term_texts("加重"))
    assert not get_term_texts("反复胸闷、胸痛1年，加重")


class ConstantSource(CandidateSource):
    """Generates one candidate with the same `prior` for each of the `texts`."""

    def __init__(self, *texts, prior):
        self.candidates = [Candidate(text, 0, "phrase", prior) for text in texts]

    def generate_candidates(self, request):
        return self.candidates


class LookupScorer(Scorer):
    """Scores each candidate from `probabilities_by_text`."""

    def __init__(self, probabilities_by_text):
        self.probabilities_by_text = probabilities_by_text

    def score_candidates(self, request, candidates):
        return [self.probabilities_by_text[candidate.text] for candidate in candidates]


def test_registered_source_is_ranked_and_filtered_with_builtin_sources(example_service, monkeypatch):
    source = ConstantSource("头孢曲松钠静脉滴注", prior=0.9)
    monkeypatch.setattr(
        "yibi.service.create_candidate_sources", lambda *arguments: [*create_candidate_sources(*arguments), source]
    )
    completed_texts = apply_completions(example_service, "给予")
    assert completed_texts[0] == "给予头孢曲松钠静脉滴注"
    assert len(completed_texts) > 1
    assert completed_texts[0] not in apply_completions(example_service, "给予", patient={"allergies": ["头孢"]})


@pytest.mark.parametrize(
    ("probabilities_by_text", "expected_texts"),
    [
        ({"低盐低脂饮食": 0.6, "绝对卧床休息": 0.3}, ["低盐低脂饮食", "绝对卧床休息"]),
        ({"低盐低脂饮食": 0.3, "绝对卧床休息": 0.6}, ["绝对卧床休息", "低盐低脂饮食"]),
        ({"低盐低脂饮食": 0.05, "绝对卧床休息": 0.05}, []),
    ],
)
def test_engine_ranks_by_custom_scorer(probabilities_by_text, expected_texts):
    engine = CompletionEngine(
        sources=[ConstantSource(*probabilities_by_text, prior=0.4)],
        scorer=LookupScorer(probabilities_by_text),
        candidate_filter=lambda preceding_text, text: True,
        is_shareable=lambda text: True,
    )
    assert [candidate.text for candidate in engine.rank_candidates(create_request("嘱"))] == expected_texts
