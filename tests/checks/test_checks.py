import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context, get_context_builder

from yibi.checks import Checker
from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.core.errors import YibiError
from yibi.patient.models import Patient

MALE_PATIENT, FEMALE_PATIENT = {"sex": "male"}, {"sex": "female"}
HYPERTENSION_PATIENT = {"conditions": ["高血压病3级（很高危）"]}
ALLERGY_PATIENT = {"allergies": ["青霉素"]}
HERNIA_PATIENT = {"conditions": ["右侧腹股沟斜疝"]}
LONG_SENTENCE = (
    "患者三天前受凉后出现咳嗽，咳黄色黏痰，不易咳出，夜间明显，伴活动后气促，"
    "休息后可缓解，自服止咳药物效果欠佳，为求进一步诊治来我院就诊"
)


@pytest.mark.parametrize(
    ("text", "record", "expected_kind", "expected_text"),
    [
        ("平素月经规律。", MALE_PATIENT, "sex", "月经"),
        ("无阴道流血。", MALE_PATIENT, "sex", "阴道"),
        ("孕2产1。", MALE_PATIENT, "sex", "孕"),
        ("末次月经不详。", MALE_PATIENT, "sex", "月经"),
        ("患者，女，56岁。", MALE_PATIENT, "sex", "女"),
        ("前列腺不大。", FEMALE_PATIENT, "sex", "前列腺"),
        ("患者男，60岁。子宫未见异常。", {}, "sex", "子宫"),
        ("已绝经。", {"prior_note": "老年男性，咳嗽3天。"}, "sex", "绝经"),
        ("左侧腹股沟区可触及包块。", HERNIA_PATIENT, "side", "左侧腹股沟"),
        ("诊断为右侧腹股沟疝，行左侧腹股沟疝修补术。", {}, "side", "左侧腹股沟"),
        ("右膝疼痛3天。查体：左膝关节肿胀。", {}, "side", "左膝"),
        ("取左髋外侧切口。", {"conditions": ["右股骨颈骨折"]}, "side", "左髋"),
        ("肝左叶见囊肿。肝右叶囊肿。", {}, "side", "肝右"),
        ("左下腹压痛。", {"notes": [{"section": "主诉", "text": "右下腹痛1天。"}]}, "side", "左下腹"),
        ("左输尿管走行迂曲。", {"conditions": ["右输尿管狭窄"]}, "side", "左输尿管"),
        ("转移性右下腹痛1天。疼痛转移至右下腹，胀痛。左下腹压痛。", {}, "side", "左下腹"),
        ("既往右大腿脂肪肉瘤。", {"conditions": ["左大腿脂肪肉瘤"]}, "side", "右大腿"),
        ("该女性患者病情平稳。", MALE_PATIENT, "sex", "女"),
        ("前列腺增大，禁用阿托品。", FEMALE_PATIENT, "sex", "前列腺"),
        ("无烟酒嗜好。", {"prior_note": "吸烟30年，每日20支。"}, "contradiction", "烟酒"),
        ("不吸烟。", {"prior_note": "吸烟30年。"}, "contradiction", "吸烟"),
        ("否认手术外伤史。", {"prior_note": "2015年行胆囊切除术。"}, "contradiction", "手术"),
        ("予美罗培南。", {"allergies": ["β-内酰胺类"]}, "allergy", "美罗培南"),
        ("予头孢呋辛。", {"prior_note": "过敏药物：青霉素，头孢。"}, "allergy", "头孢呋辛"),
        ("予甘露醇125ml。", {"prior_note": "甘露醇过敏。"}, "allergy", "甘露醇"),
        ("停用左氧氟沙星改用阿莫西林。", ALLERGY_PATIENT, "allergy", "阿莫西林"),
        ("无禁忌予阿莫西林。", ALLERGY_PATIENT, "allergy", "阿莫西林"),
        ("否认高血压病史。", HYPERTENSION_PATIENT, "contradiction", "高血压"),
        ("否认有高血压。", HYPERTENSION_PATIENT, "contradiction", "高血压"),
        ("否认冠心病、糖尿病史。", {"conditions": ["2型糖尿病"]}, "contradiction", "糖尿病"),
        ("否认肝炎、结核病史。", {"prior_note": "有乙肝病史10年。"}, "contradiction", "肝炎"),
        ("高血压病史10年。否认高血压。", {}, "contradiction", "高血压"),
        ("无银屑病病史。", {"prior_note": "5年前确诊银屑病。"}, "contradiction", "银屑病"),
        ("否认手术史。", {"prior_note": "10年前行阑尾切除术。"}, "contradiction", "手术"),
        ("伴恶心、呕吐，无发热、呕吐。", {}, "contradiction", "呕吐"),
        ("否认食物、药物过敏史。", ALLERGY_PATIENT, "contradiction", "过敏"),
        ("予阿莫西林口服。", ALLERGY_PATIENT, "allergy", "阿莫西林"),
        ("予头孢曲松静滴。", {"prior_note": "对头孢类抗生素过敏。"}, "allergy", "头孢曲松"),
        ("予莫西沙星。既往有左氧氟沙星过敏史。", {}, "allergy", "莫西沙星"),
        ("予氨溴索化痰。", {"allergies": ["盐酸氨溴索注射液（皮疹）"]}, "allergy", "氨溴索"),
        ("予头孢曲松2g（皮试阴性）静滴。", {"allergies": ["头孢"]}, "allergy", "头孢曲松"),
        ("不能进食故予阿莫西林。", ALLERGY_PATIENT, "allergy", "阿莫西林"),
        ("予阿莫西林并停用甲硝唑。", ALLERGY_PATIENT, "allergy", "阿莫西林"),
        ("{否认} “高血压”病史。", HYPERTENSION_PATIENT, "contradiction", "高血压"),
        ("上腹部压痛。腹软，无压痛。", {}, "contradiction", "压痛"),
        ("妻子及女儿体健。", FEMALE_PATIENT, "sex", "妻子"),
        ("未患过红斑狼疮。", {"conditions": ["红斑狼疮"]}, "contradiction", "红斑狼疮"),
        ("G3P2。", MALE_PATIENT, "sex", "G"),
        ("右肾结石", {"prior_note": "左肾见结石。", "section": "入院诊断"}, "side", "右肾"),
        ("😀血压〔血压〕mmHg", {}, "slot", "〔血压〕"),
        ("T 365℃", {}, "value", "365"),
        ("体温３.６℃", {}, "value", "３.６"),
        ("BP 80/120mmHg", {}, "value", "80/120"),
        ("血压1200/80mmHg", {}, "value", "1200/80"),
        ("心率780次/分", {}, "value", "780"),
        ("SpO2 198%", {}, "value", "198"),
        (
            f"今日查房。{LONG_SENTENCE}。",
            {"prior_note": f"{LONG_SENTENCE.replace('，', ', ')}!"},
            "copy",
            LONG_SENTENCE,
        ),
    ],
)
def test_check_draft_reports_documentation_error(run_checks, text, record, expected_kind, expected_text):
    assert run_checks(text, **record) == [(expected_kind, expected_text)]


@pytest.mark.parametrize(
    ("text", "record"),
    [
        ("母亲患卵巢癌。其妻妊娠3月。育有1女。", MALE_PATIENT),
        ("上月经治疗后好转。腹痛经休息缓解。胸3椎体及双侧附件破坏。", MALE_PATIENT),
        ("患儿系足月剖宫产出生。", MALE_PATIENT),
        ("予前列腺素E1。父亲有前列腺癌。", FEMALE_PATIENT),
        ("右侧腹股沟区可触及包块，左侧腹股沟区未触及包块。", HERNIA_PATIENT),
        ("左肾囊肿。", {"conditions": ["右肾癌"]}),
        ("左肾见结石。右肾见结石。双肾结石。", {}),
        ("诊断：左肾结石、右肾结石。", {}),
        ("右侧肢体无力2天。左侧基底节梗死。体温38℃左右。", {}),
        ("否认高血压家族史。父母无高血压。", HYPERTENSION_PATIENT),
        ("否认糖尿病史。无高血压脑病。", HYPERTENSION_PATIENT),
        ("母亲有高血压。否认高血压病史。", {}),
        ("否认高血压病史。", {"notes": [{"section": "家族史", "text": "有高血压病史。"}]}),
        ("否认高血压病史。", {"conditions": ["门脉高血压", "肺动脉高压"], "prior_note": "最高血压150/90mmHg。"}),
        ("否认肝炎病史。", {"prior_note": "乙肝五项阴性，已接种乙肝疫苗。"}),
        ("否认丙肝及其他传染病史。", {"conditions": ["乙肝"]}),
        ("否认冠心病史。", {"conditions": ["急性前壁心肌梗死"]}),
        ("否认手术史。", {"prior_note": "今日行胆囊切除术。"}),
        ("3天前出现发热，治疗后好转，现无发热。", {"prior_note": "伴发热。"}),
        ("否认糖尿病，高血压病史10年。", HYPERTENSION_PATIENT),
        ("对青霉素过敏，禁用阿莫西林，未用哌拉西林，予头孢曲松。否认食物过敏史。", ALLERGY_PATIENT),
        ("过敏史：青霉素。否认其他药物过敏史。", ALLERGY_PATIENT),
        ("予青霉素。否认药物过敏史。", {"allergies": ["无", "海鲜"], "prior_note": "否认青霉素过敏史。"}),
        ("予青霉素及地塞米松抗过敏。", {}),
        ("予紫杉醇化疗，出现紫杉醇过敏。", {}),
        ("3月经活检确诊。头痛经常发作，面色苍白带青。停经验性抗生素。C5椎体及附件区破坏。", MALE_PATIENT),
        ("患者之子有隐睾。", FEMALE_PATIENT),
        ("10年前行左侧腹股沟斜疝修补术。", {"prior_note": "右侧腹股沟包块。", **HERNIA_PATIENT}),
        ("左侧卵巢内见囊性回声。右侧卵巢显示清楚。", {}),
        ("左肺下叶见肿块，右肺下叶见斑片影。", {}),
        ("右眼晶状体混浊。左眼视力1.0。", {"conditions": ["右眼白内障"]}),
        ("否认高血压、结核病史。", {"prior_note": "母亲患糖尿病，高血压。丈夫患肺结核。"}),
        ("否认高血压、肝炎病史。", {"prior_note": "告知激素可致高血压。查肝炎八项。"}),
        ("活动时出现胸闷，静息时无胸闷。白天有咳嗽，夜间无咳嗽。", {}),
        ("现已不吸烟。", {"prior_note": "吸烟30年。"}),
        ("药敏：青霉素R，氨苄西林S。今后不要使用阿莫西林。", ALLERGY_PATIENT),
        ("血压下降20/10mmHg。检出T315I突变。", {}),
        ("避免再次给予阿莫西林。既往口服阿莫西林，出现荨麻疹。", ALLERGY_PATIENT),
        ("右下腹压痛，左下腹无压痛。胸骨无压痛。", {}),
        ("患者未再诉憋闷。", {"prior_note": "既往有憋闷3年。"}),
        ("左膝疼痛5年，右膝疼痛1月。左房增大。", {"prior_note": "右房增大。"}),
        ("监测心率：3.低盐饮食。测体温2/日。", {}),
        (LONG_SENTENCE, {"notes": [{"section": "入院情况", "text": LONG_SENTENCE}]}),
        ("卫医政发〔2010〕11号", {}),
        ("T 41.2℃，P 180次/分，R 60次/分，BP 60/30mmHg，血压120-140/80-90mmHg。", {}),
        ("体温升高1℃，高血压2级，骨密度T值-2.7，肺动脉收缩压27mmHg，心率0次/分，体重3200g。", {}),
        (LONG_SENTENCE, {"prior_note": LONG_SENTENCE, "section": "入院情况"}),
        (f"入院情况：{LONG_SENTENCE}", {"prior_note": LONG_SENTENCE}),
        (LONG_SENTENCE[:40], {"prior_note": LONG_SENTENCE}),
    ],
)
def test_check_draft_accepts_consistent_text(run_checks, text, record):
    assert run_checks(text, **record) == []


def test_allergy_check_distinguishes_cross_reaction_from_allergy(checker):
    def get_messages(allergy):
        context = build_context("予头孢克洛。", allergies=[allergy])
        return [finding.message for finding in checker.check_draft(context)]

    assert get_messages("阿莫西林") == ["患者对阿莫西林过敏（过敏史），此药可能与之交叉过敏"]
    assert get_messages("头孢") == ["患者对头孢过敏（过敏史），请核对此药"]
    assert get_messages("哌拉西林") == []


def test_check_draft_flags_under_one_percent_of_example_notes(checker):
    flagged_count = note_count = 0
    for path in (RESOURCES_DIRECTORY / "notes").glob("*.jsonl"):
        notes_by_patient = {}
        for note in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            prior_notes = notes_by_patient.setdefault(note["patient_id"], [])
            context = build_context(note["text"], section=note["section"], notes=prior_notes)
            flagged_count += bool(checker.check_draft(context))
            note_count += 1
            prior_notes.append(note)
    assert flagged_count < note_count / 100


def test_checker_loads_and_validates_custom_rule_file(data_directory):
    data_directory.ensure_path("rules").mkdir()
    rules_path = data_directory.ensure_path("rules/vitals.toml")
    rules_path.write_text('differences = []\n[limits]\n"体温" = { low = 35, high = 40 }', encoding="utf-8")
    assert [
        finding.kind for finding in Checker(data_directory, get_context_builder()).check_draft(build_context("体温41℃"))
    ] == ["value"]
    rules_path.write_text("differences = ['(']\n[limits]", encoding="utf-8")
    with pytest.raises(YibiError, match=r"vitals\.toml: differences.*regular expression"):
        Checker(data_directory, get_context_builder())


TOKENS = "否认 高血压 、 ， 。 \n 左 右 肾 结石 史 对 青霉素 过敏 月经 血压 120 / mmHg 〔 〕 家族史： 无 T ℃ 😀"
TEXT_STRATEGY = st.lists(st.sampled_from(TOKENS.split(" ")), max_size=25).map("".join)


@given(TEXT_STRATEGY, TEXT_STRATEGY)
def test_check_draft_returns_sorted_findings_within_text(checker, text, record_text):
    patient = Patient(sex="male", conditions=[record_text], allergies=[record_text], notes=[{"text": record_text}])
    findings = checker.check_draft(build_context(text, patient))
    assert findings == sorted(findings)
    assert all(0 <= finding.start < finding.end <= len(text) for finding in findings)


@given(st.integers(0, 60), st.integers(1, 90), st.integers(0, 30))
def test_copied_text_check_reports_only_copies_of_minimum_length(run_checks, start, copy_length, prefix_length):
    prior_note = "".join(map(chr, range(0x8000, 0x8000 + 150)))
    copied_text = prior_note[start : start + copy_length]
    expected_findings = [("copy", copied_text)] if copy_length >= 50 else []
    assert run_checks("甲" * prefix_length + copied_text + "乙", prior_note=prior_note) == expected_findings
