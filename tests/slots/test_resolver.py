import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context

from yibi.extraction.pipeline import Extractor
from yibi.patient.context import ContextBuilder
from yibi.patient.models import NoteContext
from yibi.slots.resolver import SlotResolver


def resolve_slots(text, preceding_text="", draft="", **patient_fields):
    return SlotResolver(build_context(draft, **patient_fields)).resolve_slots(text, preceding_text)


def get_option_values(text, **kwargs):
    """Return the option values of each slot in `text`. `kwargs` are passed to `resolve_slots`."""
    return [[option.value for option in slot.options] for slot in resolve_slots(text, **kwargs)]


def make_observation(name, value, unit=None, time=None):
    return {"name": name, "value": value, "unit": unit, "time": time}


def test_resolve_slots_sorts_observation_and_note_values_newest_first():
    (slot,) = resolve_slots(
        "血压〔血压〕mmHg",
        observations=[
            make_observation("BP", "150/90", "mmHg", "2026-03-01"),
            make_observation("血压", "128/76mmHg", None, "2026/3/3 8:00"),
        ],
        notes=[{"text": "查体：BP 140/85mmHg。", "section": "病程记录", "time": "2026-03-02T09:00:00+08:00"}],
    )
    assert [(option.value, option.time) for option in slot.options] == [
        ("128/76", "2026-03-03T08:00:00"),
        ("140/85", "2026-03-02T09:00:00+08:00"),
        ("150/90", "2026-03-01"),
    ]
    assert slot.options[1].source == "病程记录"


def test_resolve_slots_requires_matching_unit():
    glucose_results = [make_observation("GLU", 108, "mg/dL"), make_observation("血糖", 6.1, "mmol/L")]
    text = "血糖〔血糖〕mmol/L，血糖〔血糖〕mg/dl，血糖〔血糖〕"
    assert get_option_values(text, observations=glucose_results) == [["6.1"], ["108"], ["6.1"]]
    assert get_option_values("T〔体温〕℃", observations=[make_observation("体温", 99.5, "[degF]")]) == [[]]
    leukocyte_results = [make_observation("WBC", 3, "/HP"), make_observation("WBC", 7, "10*9/L")]
    assert get_option_values("〔白细胞〕×109/L", observations=leukocyte_results) == [["7"]]


def test_resolve_slots_normalizes_ehr_observation_names():
    observations = [
        make_observation("*血清肌酐(Cr)", 88, "μmol/L"),
        make_observation("CA125", 41, "U/ml"),
        make_observation("尿白细胞(WBC)", 9),
    ]
    text = "Cr〔肌酐〕umol/L，CA125 〔数值〕U/ml，〔CA125〕，肌酐〔数值〕μmol/L，WBC〔白细胞〕"
    assert get_option_values(text, observations=observations) == [["88"], ["41"], ["41"], ["88"], []]


def test_resolve_slots_uses_custom_synonyms(data_directory):
    data_directory.ensure_path("rules").mkdir()
    data_directory.ensure_path("rules/values.toml").write_text('[synonyms]\n"体温" = ["额温"]', encoding="utf-8")
    builder = ContextBuilder(data_directory, Extractor.load_active(data_directory))
    context = builder.build_context(NoteContext(patient={"observations": [make_observation("额温", 37.2, "℃")]}))
    assert SlotResolver(context).resolve_slots("〔体温〕℃")[0].options[0].value == "37.2"


def test_resolve_slots_pairs_systolic_and_diastolic_with_equal_time():
    observations = [
        make_observation("SBP", 130, "mmHg", "2026-01-02"),
        make_observation("DBP", 70, "mmHg", "2026-01-02"),
        make_observation("SBP", 99, "mmHg", "2026-01-03"),
    ]
    assert get_option_values("〔血压〕mmHg", observations=observations) == [["130/70"]]


def test_resolve_slots_falls_back_to_pulse_and_names_it_in_source():
    (slot,) = resolve_slots("心率〔心率〕次/分", draft="P 78次/分。")
    assert [(option.value, option.source) for option in slot.options] == [("78", "本记录（脉搏）")]


def test_resolve_slots_ranks_value_with_matching_context_first():
    notes = [{"text": "反复胸闷2年，高血压10年，加重3天。胆囊大小约9×4cm，胆总管直径1.5cm。"}]
    text = "〔时长〕年，高血压〔时长〕年。胆囊大小约〔大小〕cm"
    option_values = get_option_values(text, preceding_text="因反复胸闷", notes=notes)
    assert [values[0] for values in option_values] == ["2", "10", "9×4"]


def test_resolve_slots_excludes_dose_of_different_drug():
    medications = ["阿司匹林肠溶片100mg qd", "阿托伐他汀钙片 20mg qn"]
    text = "阿托伐他汀钙片〔剂量〕mg，奥美拉唑肠溶片〔剂量〕mg，瑞舒伐他汀钙片〔剂量〕mg，阿司匹林肠溶片〔剂量〕mg"
    assert get_option_values(text, medications=medications) == [["20"], [], [], ["100"]]


def test_resolve_slots_excludes_value_of_different_subject():
    notes = [{"text": "高血压病史8年，糖尿病5年。心功能Ⅱ级。肝囊肿，大小约2.1cm。"}]
    text = "吸烟〔时长〕年，糖尿病病史〔时长〕年，高血脂〔时长〕年，肌力〔分级〕级，瞳孔〔大小〕cm，囊肿直径〔大小〕cm"
    assert get_option_values(text, notes=notes) == [[], ["5"], [], list("012345"), [], ["2.1"]]
    assert get_option_values("〔年龄〕岁绝经", age=60) == [[]]


def test_resolve_slots_uses_chief_complaint_duration_for_onset():
    notes = [{"section": "主诉", "text": "左髋疼痛5小时。"}]
    assert get_option_values("患者〔时长〕小时前不慎滑倒，禁食〔时长〕小时", notes=notes) == [["5"], []]


def test_resolve_slots_omits_observation_name_equal_to_label_from_source():
    observations = [make_observation("脉搏", 80), make_observation("BP", "120/80")]
    slots = resolve_slots("〔脉搏〕〔血压〕", observations=observations)
    assert [slot.options[0].source for slot in slots] == ["检验与体征", "检验与体征：BP"]


def test_resolve_slots_distinguishes_current_age_from_age_at_event():
    notes = [{"text": "月经史：14岁初潮，经期规律。"}]
    option_values = get_option_values("女，〔年龄〕岁。月经史：〔年龄〕岁初潮", age=56, notes=notes)
    assert [values[0] for values in option_values] == ["56", "14"]
    assert get_option_values("〔年龄〕岁", age="3个月") == [[]]


def test_resolve_slots_returns_both_sides_with_recorded_side_first():
    assert sorted(get_option_values("〔侧〕肺")[0]) == ["右", "左"]
    conditions = ["左侧肾结石", "右膝骨关节炎"]
    assert get_option_values("〔侧〕肾，〔侧〕侧膝", conditions=conditions) == [["左", "右"], ["右", "左"]]


def test_resolve_slots_lists_diagnoses_medications_and_symptoms():
    record = {
        "conditions": ["肺炎"],
        "medications": ["维生素B12片 25ug tid", "二甲双胍0.5g bid"],
        "notes": [
            {"section": "主诉", "text": "咳嗽伴发热3天。"},
            {"section": "初步诊断", "text": "1.肺炎 2.2型糖尿病"},
        ],
    }
    expected = [["肺炎", "2型糖尿病"], ["维生素B12片", "二甲双胍"], ["咳嗽", "发热"], []]
    assert get_option_values("〔诊断〕〔药物〕〔症状〕〔姓名〕", **record) == expected


def test_resolve_slots_does_not_leak_values_between_patients():
    assert get_option_values("〔体温〕℃", notes=[{"text": "体温39.7℃。"}]) == [["39.7"]]
    assert get_option_values("〔体温〕℃") == [[]]


@given(
    st.text("〔〕血压数值侧1左 ，", max_size=20),
    st.lists(st.sampled_from(["〔血压〕", "〔侧〕", "〔a〕", "3mg", "。"])),
)
def test_resolve_slots_returns_one_slot_per_placeholder(preceding_text, tokens):
    observations = [make_observation("", "1", "", "0000")]
    slots = resolve_slots("".join(tokens), preceding_text, draft=preceding_text, age="", observations=observations)
    assert [f"〔{slot.label}〕" for slot in slots] == [token for token in tokens if token.startswith("〔")]


@pytest.mark.parametrize(
    ("note", "text", "expected"),
    [
        ("NT-proBNP 8,420pg/mL", "NT-proBNP〔脑钠肽前体〕pg/mL", ["8,420"]),
        ("降钙素原＜0.05ng/mL", "降钙素原〔降钙素原〕ng/mL", ["<0.05"]),
        ("降钙素原＜0.05ng/mL", "降钙素原<〔降钙素原〕ng/mL", ["0.05"]),
        ("LDL-C<1.8mmol/L。", "LDL-C〔低密度脂蛋白〕mmol/L", []),
        ("血糖超过16mmol/L时加用胰岛素。", "血糖〔血糖〕mmol/L", []),
        ("建议心率控制在60次/分。", "心率〔心率〕次/分", []),
        ("体温37度8。", "体温〔体温〕℃", ["37.8"]),
        ("TBIL/DBIL 30.2/12.1umol/L", "直接胆红素〔直接胆红素〕umol/L", ["12.1"]),
        ("ALT、AST分别为41、96U/L", "ALT〔谷丙转氨酶〕U/L", ["41"]),
        ("血红蛋白由102g/L降至76g/L", "Hb〔血红蛋白〕g/L", ["76"]),
        ("血钾3.1→3.6→4.2mmol/L", "血钾〔钾〕mmol/L", ["4.2"]),
        ("血钾（3.5-5.3）5.9mmol/L", "血钾〔钾〕mmol/L", ["5.9"]),
        ("血钾5.9mmol/L↑（参考值3.5-5.3），血钠131mmol/L", "血钠〔钠〕mmol/L", ["131"]),
        ("体温最高39.6℃。", "体温〔体温〕℃", []),
        ("体温最高39.6℃。", "最高体温〔体温〕℃", ["39.6"]),
        ("体重下降5kg。", "体重〔体重〕kg", []),
        ("其母血压170/100mmHg。", "血压〔血压〕mmHg", []),
        ("胎心率140次/分。", "心率〔心率〕次/分", []),
        ("脑脊液生化：葡萄糖2.1mmol/L。", "血糖〔血糖〕mmol/L", []),
        ("小密低密度脂蛋白1.1mmol/L", "低密度脂蛋白〔低密度脂蛋白〕mmol/L", []),
        ("餐后1小时血糖12mmol/L，血糖（3小时）7mmol/L", "血糖〔血糖〕mmol/L", []),
        ("低密度脂蛋白3.1mmol/L", "总胆固醇〔低密度脂蛋白〕mmol/L", []),
        ("复查同型半胱氨酸21μmol/L", "同型半胱氨酸：〔数值〕μmol/L", ["21"]),
        ("T36.4CP70次/分R18次/分BP126/74mmHg", "P〔脉搏〕次/分", ["70"]),
        ("口服缬沙坦胶囊80mg bid。", "缬沙坦〔剂量〕mg", ["80"]),
        ("口服缬沙坦胶囊80mg bid。", "缬沙坦，每日〔次数〕次", ["2", "1", "3", "4"]),
        ("阿卡波糖片，每天3次。", "硝苯地平控释片，每天〔次数〕次", ["1", "2"]),
        ("血钠 135-145 128mmol/L", "血钠〔钠〕mmol/L", ["128"]),
        ("血钾从2.9mmol/L补至3.7mmol/L", "血钾〔钾〕mmol/L", ["3.7"]),
        ("FEV1/FVC 62%，弥散功能正常", "FEV1 〔数值〕%", []),
        ("尿蛋白：2+", "尿蛋白：〔数值〕", []),
        ("尿蛋白：2+", "尿蛋白：〔数值〕+", ["2"]),
        ("体温升高1℃", "体温〔体温〕℃", []),
        ("高血压病3级。", "高血压〔分级〕级", ["3", "1", "2"]),
        ("28岁结婚。", "患者男，〔年龄〕岁", []),
    ],
)
def test_resolve_slots_offers_only_value_of_own_subject(note, text, expected):
    assert get_option_values(text, notes=[{"text": note}]) == [expected]


def test_resolve_slots_excludes_historical_value_from_examination():
    notes = [{"text": "测血压170/90mmHg。", "section": "现病史"}, {"text": "BP 150/80mmHg。", "section": "体格检查"}]
    assert get_option_values("血压〔血压〕mmHg", notes=notes, section="体格检查") == [["150/80"]]
    assert get_option_values("血压〔血压〕mmHg", notes=notes, section="出院情况") == [[]]
    assert get_option_values("查体：BP〔血压〕mmHg", notes=notes, section="出院情况") == [[]]
    observations = [make_observation("体温", 39, "℃", "2026-01-02")]
    assert get_option_values("T〔体温〕℃", observations=observations, admission_time="2026-01-20") == [[]]


def test_resolve_slots_pairs_blood_pressure_within_one_reading():
    def make_pressures(*pairs):
        return [make_observation(name, value, "mmHg", "2026-01-02") for name, value in pairs]

    alternating = make_pressures(("SBP", 170), ("DBP", 100), ("SBP", 130), ("DBP", 75))
    assert get_option_values("〔血压〕mmHg", observations=alternating) == [["170/100", "130/75"]]
    ambiguous = make_pressures(("SBP", 170), ("SBP", 130), ("DBP", 100))
    assert get_option_values("〔血压〕mmHg", observations=ambiguous) == [[]]


def test_resolve_slots_assumes_only_plausible_unit():
    text = "肌酐〔肌酐〕μmol/L，肌酐〔肌酐〕mg/dL"
    assert get_option_values(text, observations=[make_observation("肌酐", 1.1)]) == [[], ["1.1"]]


def test_resolve_slots_attributes_side_only_for_same_finding():
    notes = [{"text": "左侧肢体无力，伸舌右偏，无左侧面部麻木。"}]
    slots = resolve_slots("伸舌〔侧〕偏，〔侧〕侧肢体无力，〔侧〕侧鼻唇沟变浅，〔侧〕侧面部麻木", notes=notes)
    assert [[option.value for option in slot.options if option.source] for slot in slots] == [["右"], ["左"], [], []]


def test_resolve_slots_excludes_stopped_and_allergenic_drugs():
    record = {
        "medications": ["阿司匹林肠溶片100mg qd", "阿莫西林胶囊0.5g tid", "呋塞米片20mg（已停）", "缬沙坦胶囊80mg qd"],
        "allergies": ["青霉素"],
        "notes": [{"section": "病程记录", "text": "因黑便停用阿司匹林。"}],
    }
    assert get_option_values("给予〔药物〕", **record) == [["缬沙坦胶囊"]]


def test_resolve_slots_ranks_diagnoses_by_frame():
    record = {"conditions": ["急性阑尾炎"], "notes": [{"section": "既往史", "text": "高血压病史8年。"}]}
    assert get_option_values("门诊以“〔诊断〕”收入院", **record)[0][0] == "急性阑尾炎"
    diagnosis, duration = resolve_slots("〔诊断〕病史〔时长〕年", **record)
    assert diagnosis.options[0].value.startswith("高血压")
    assert [option.value for option in duration.options] == ["8"]
    assert get_option_values("否认〔诊断〕病史", **record) == [[]]


def test_resolve_slots_excludes_date_of_earlier_procedure():
    notes = [{"section": "现病史", "text": "于2020-03-02在局麻下行冠状动脉造影术。"}]
    text = "于〔日期〕在局麻下行冠状动脉造影术。"
    assert get_option_values(text, notes=notes, section="入院情况") == [["2020-03-02"]]
    assert get_option_values(text, notes=notes, section="诊疗经过") == [[]]


def test_resolve_slots_does_not_substitute_pulse_in_irregular_rhythm():
    assert get_option_values("心率〔心率〕次/分，律不齐", draft="P 78次/分。") == [[]]
