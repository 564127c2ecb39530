"""Grounding of text that another patient's note could contain."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context, get_context_builder

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import EntitySpan
from yibi.grounding.grounder import GrounderFactory
from yibi.grounding.rendering import render_sentences
from yibi.grounding.sentences import add_missing_allergies, ground_sentences, read_patient_clauses
from yibi.patient.models import PriorNote


@pytest.fixture(scope="module")
def factory(tmp_path_factory):
    return GrounderFactory(DataDirectory(tmp_path_factory.mktemp("grounding")), get_context_builder())


@pytest.fixture(scope="module")
def ground(factory):
    """Return a function that grounds `text` in `section`. `notes` maps sections to texts."""

    def ground_text(text, section, draft="", notes=None, **patient_fields):
        prior_notes = [{"section": name, "text": note_text} for name, note_text in (notes or {}).items()]
        grounder = factory.create_grounder(
            build_context(draft, None, section, notes=prior_notes, **patient_fields), section
        )
        sentences = ground_sentences(grounder, read_patient_clauses(grounder, text), lambda _: True)
        return render_sentences(add_missing_allergies(grounder, sentences))

    return ground_text


@pytest.mark.parametrize(
    ("text", "section"),
    [("为求进一步诊治收入院。", "现病史"), ("注意休息，避免感染，如有不适及时就诊。", "出院医嘱")],
)
def test_neutral_text_and_advice_need_no_confirmation(ground, text, section):
    assert ground(text, section) == (text, [], [])


def test_normal_findings_are_listed_for_confirmation(ground):
    result = ground("双肺呼吸音清，心率80次/分，双下肢无水肿。", "体格检查")
    assert result.text == "双肺呼吸音清，心率〔心率〕次/分，双下肢无水肿。"
    assert result.findings == ["双肺呼吸音清", "双下肢无水肿"]


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("三尖瓣返流。", "检查所见"),
        ("双肺呼吸音粗。", "体格检查"),
        ("睡眠欠佳。", "现病史"),
        ("休息后缓解。", "现病史"),
        ("吸烟20年。", "个人史"),
        ("父母已故。", "家族史"),
        ("育有1子，配偶体健。", "婚育史"),
        ("手术顺利。", "诊疗经过"),
        ("便血。", "现病史"),
        ("肝肋下2cm。", "体格检查"),
        ("未再呕血。", "病程记录"),
        ("尿HCG阴性。", "入院情况"),
        ("切口无红肿。", "出院情况"),
        ("右冠状动脉未见狭窄。", "诊疗经过"),
        ("于2020年3月就诊于我院。", "现病史"),
        ("糖尿病饮食。", "出院医嘱"),
        ("必要时行脑室腹腔分流。", "诊疗计划"),
        ("若血压骤升则静推硝普钠。", "诊疗计划"),
        ("建议手术切除。", "病程记录"),
        ("复查血淀粉酶正常。", "病程记录"),
        ("患者病情好转。", "现病史"),
        ("未诉明显不适。", "现病史"),
        ("左肾未见显示。", "检查所见"),
        ("胆囊未显影。", "检查所见"),
        ("子宫未探及。", "检查所见"),
        ("胸椎、胸骨及〔诊断〕。", "检查所见"),
        ("生理反射未引出。", "体格检查"),
        ("足背动脉搏动未触及。", "体格检查"),
        ("未闻及肠鸣音。", "体格检查"),
        ("双肺未闻及呼吸音。", "体格检查"),
        ("无自主呼吸。", "体格检查"),
        ("瞳孔无对光反射。", "体格检查"),
        ("未排气排便。", "病程记录"),
        ("无尿。", "病程记录"),
        ("未进食。", "现病史"),
        ("无食欲。", "现病史"),
        ("症状无缓解。", "现病史"),
        ("病情无明显好转。", "诊疗经过"),
    ],
)
def test_unsupported_assertion_is_dropped(ground, text, section):
    assert ground(text, section).text == ""


@pytest.mark.parametrize(
    "text", ["无意识障碍。", "无食欲减退。", "病理反射未引出。", "肝脾肋下未触及。", "未闻及肠鸣音亢进。"]
)
def test_absence_of_an_abnormality_is_a_normal_finding(ground, text):
    assert ground(text, "入院情况").findings == [text[:-1]]


def test_ordered_drug_is_kept_with_its_source_and_another_becomes_a_slot(ground):
    result = ground("给予阿司匹林、美托洛尔治疗。", "诊疗经过", medications=["阿司匹林肠溶片100mg 每日1次"])
    assert result.text == "给予阿司匹林、〔药物〕治疗。"
    assert [(result.text[span.start : span.end], span.source) for span in result.sources] == [("阿司匹林", "用药")]


@pytest.mark.parametrize(
    "record",
    [
        {"notes": {"既往史": "平素口服阿司匹林。"}},
        {"notes": {"现病史": "当地医院给予阿司匹林。"}},
        {"notes": {"诊疗经过": "给予阿司匹林，后因黑便停用阿司匹林。"}},
        {"medications": ["阿司匹林"], "allergies": ["阿司匹林"]},
    ],
)
def test_discharge_order_needs_a_current_safe_order(ground, record):
    assert ground("继续口服阿司匹林。", "出院医嘱", **record).text == "继续口服〔药物〕。"


@pytest.mark.parametrize("section", ["诊疗经过", "出院诊断"])
def test_grade_needs_evidence_for_its_own_diagnosis(factory, section):
    notes = [{"section": "入院诊断", "text": "1.二尖瓣返流（中度）2.脂肪肝（轻度）"}]
    grounder = factory.create_grounder(build_context("", None, section, notes=notes), section)
    entities = (EntitySpan(0, 5, "disease", "present"), EntitySpan(6, 8, "disease", "present"))
    for text, is_proposed in ("二尖瓣返流（中度）", True), ("二尖瓣返流（轻度）", False):
        assert bool(grounder.ground_clause(text, grounder.parse_clause(text, entities, "。"))) is is_proposed
    grade_entities = (EntitySpan(0, 2, "disease", "present"),)
    assert not grounder.ground_clause("轻度", grounder.parse_clause("轻度", grade_entities, "。"))


def test_comorbidity_does_not_become_the_admission_diagnosis(ground):
    result = ground("门诊以“高血压”收入院。", "现病史", conditions=["急性阑尾炎", "高血压"])
    assert result.text == "门诊以“〔诊断〕”收入院。"


@pytest.mark.parametrize(
    ("text", "section", "record"),
    [
        ("既往有肺炎病史。", "既往史", {"conditions": ["肺炎"]}),
        ("既往有肺炎病史。", "既往史", {"notes": {"家族史": "母亲有肺炎病史。"}}),
        ("既往有肺炎病史。", "既往史", {"notes": {"现病史": "否认肺炎病史。"}}),
        ("配偶患有肺炎。", "婚育史", {"conditions": ["肺炎"]}),
    ],
)
def test_fact_of_another_time_or_person_is_no_evidence(ground, text, section, record):
    assert "肺炎" not in ground(text, section, **record).text


@pytest.mark.parametrize(
    ("text", "record"),
    [
        ("无反跳痛。", {"notes": {"体格检查": "右下腹压痛，伴反跳痛。"}}),
        ("双肺呼吸音清。", {"notes": {"体格检查": "双肺呼吸音粗。"}}),
        ("无胸腹部疼痛。", {"notes": {"主诉": "右下腹痛1天。"}}),
        ("心律齐。", {"conditions": ["心房颤动"]}),
        ("神志清楚。", {"notes": {"主诉": "昏迷2小时。"}}),
        ("否认高血压病史。", {"conditions": ["高血压病2级"]}),
        ("大小便正常。", {"draft": "患者腹泻3天，"}),
        ("否认吸烟、饮酒史。", {"age": "8个月"}),
        ("无恶心呕吐。", {"notes": {"现病史": "伴呕吐。"}}),
        ("查体合作。", {"notes": {"现病史": "家人发现其呼之不应。"}}),
        ("未闻及干湿性啰音。", {"draft": "两肺底可闻细湿罗音，"}),
        ("无吸烟史。", {"draft": "每天两包烟。"}),
        ("否认手术史。", {"notes": {"既往史": "10年前行左大腿截肢。"}}),
        ("父母体健。", {"age": "83"}),
        ("无心慌。", {"notes": {"主诉": "心悸2周。"}}),
        ("无放射痛。", {"draft": "胸痛，肩背发沉，"}),
        ("无胸闷、胸痛。", {"notes": {"主诉": "心前区不适1周。"}}),
        ("无呼吸困难。", {"draft": "活动后气促，"}),
    ],
)
def test_record_rules_out_normal_finding(ground, text, record):
    assert ground(text, "入院情况").text == text
    assert ground(text, "入院情况", **record).text == ""


@pytest.mark.parametrize("draft", ["经抢救无效，宣布临床死亡。", "病情加重，转入重症医学科。"])
def test_recovery_is_not_proposed_after_death_or_transfer(ground, draft):
    text = "患者病情好转，今日出院。"
    assert ground(text, "诊疗经过").findings == ["患者病情好转", "今日出院"]
    assert ground(text, "诊疗经过", draft).text == ""


@pytest.mark.parametrize(
    "text", ["每天1次美托洛尔25mg。", "每天1次1月后门诊复查。", "糖尿病患者注意监测血糖。", "〔数值〕.如有不适随诊。"]
)
def test_garbled_order_is_dropped(ground, text):
    text = f"继续口服阿司匹林，{text}"
    assert ground(text, "出院医嘱", medications=["阿司匹林"], conditions=["冠心病"]).text == "继续口服阿司匹林。"


def test_chief_complaint_is_no_source_for_the_present_illness(factory):
    grounder = factory.create_grounder(build_context("", None, "现病史"), "现病史")
    note = PriorNote(section="主诉", text="间断腹痛1周。")
    assert not list(read_patient_clauses(grounder, note.text, note))


def test_family_history_is_restated_only_as_family_history(factory):
    for section, expected in ("家族史", True), ("入院情况", False):
        assert factory.create_grounder(build_context("", None, section), section).can_restate("家族史") is expected


def test_advice_that_presupposes_a_disease_needs_it(ground):
    assert ground("定期复查胸部CT。", "出院医嘱", conditions=["急性阑尾炎"]).text == ""
    assert ground("定期复查胸部CT。", "出院医嘱", conditions=["肺炎"]).text == "定期复查胸部CT。"


def test_follow_up_department_becomes_a_slot(ground):
    assert ground("2周后神经内科门诊复查。", "出院医嘱").text == "〔时长〕周后〔科室〕门诊复查。"


def test_history_has_no_slot_that_the_record_cannot_fill(ground):
    assert ground("平素口服缬沙坦。", "既往史").text == ""
    assert ground("平素口服缬沙坦。", "既往史", medications=["氨氯地平"]).text == "平素口服〔药物〕。"


def test_admission_symptom_may_be_denied_only_at_discharge(ground):
    notes = {"主诉": "胸痛3天。"}
    assert ground("无胸痛。", "现病史", notes=notes).text == ""
    assert ground("无胸痛。", "出院情况", notes=notes).findings == ["无胸痛"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("神志清，腹部膨隆，无压痛。", "神志清。"),
        ("胸部CT：胸廓对称，气管居中。双下肢无水肿。", "双下肢无水肿。"),
        ("自发病以来，精神差。", ""),
    ],
)
def test_clause_is_dropped_with_what_it_depends_on(ground, text, expected):
    assert ground(text, "入院情况").text == expected


@pytest.mark.parametrize("record", [{"allergies": ["青霉素"]}, {"notes": {"现病史": "对青霉素过敏。"}}])
def test_history_never_omits_an_allergy(ground, record):
    assert ground("否认肝炎病史。神志清。", "入院情况", **record).text == "否认肝炎病史。对青霉素过敏。神志清。"
    assert ground("否认肝炎病史。", "既往史", "青霉素过敏。", **record).text == "否认肝炎病史。"


def test_claims_do_not_depend_on_the_tagger(factory):
    for text in "给予美托洛尔", "右下腹压痛", "胆囊结石":
        assert factory.parser.parse_clause(text, (), False, True).claims


FACTS = ["美托洛尔", "胆囊结石", "支架植入", "咯血", "增厚"]
WORDS = [*FACTS, "给予", "伴", "双肺", "正常", "神志清", "、", "，", "。", "：", "3", "cm", "1.", "〔", "〕", "😀"]


@given(st.lists(st.sampled_from(WORDS), max_size=14).map("".join), st.sampled_from(["现病史", "出院医嘱", None]))
def test_empty_record_never_gets_an_affirmed_fact(ground, text, section):
    result = ground(text, section)
    assert not any(fact in result.text for fact in FACTS)
    assert all(finding in result.text for finding in result.findings)
