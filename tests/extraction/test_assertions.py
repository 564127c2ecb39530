"""Tests for rule-based assertion classification."""

from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.errors import YibiError
from yibi.extraction.annotations import Assertion, Entity, EntityType
from yibi.extraction.assertions import AssertionClassifier
from yibi_training.data.formats import inline_markup
from yibi_training.data.formats.reader import read_documents
from yibi_training.metrics import compute_negation_accuracy, score_assertions
from yibi_training.prediction import predict_assertions

LABEL_MAPPING = {name: name for name in get_args(EntityType)}
DEFAULT_CLASSIFIER = AssertionClassifier(DataDirectory(Path("nonexistent")))

SENTENCES = """
否认{肝炎|d-}、{结核|d-}病史。
否认{高血压|d-}，{糖尿病|d-}，{冠心病|d-}病史。
否认有{高血压|d-}，未患过{肝炎|d-}。
{高血压|d-}病史：无；{手术|p-}史：否认
否认{糖尿病|d-}，{高血压|dh}病史10年。
无明显诱因出现{胸痛|s}，无{发热|s-}。
无诱因{腹痛|s}3天。
确诊{非小细胞肺癌|d}伴{胸腔积液|d}。
{无痛性血尿|s}、{尿频|s}1月。
无{恶心|s-}，{呕吐|s-}，{腹泻|s-}等不适。
无{头痛|s-}，{头晕|s-}，无{胸闷|s-}。
无{发热|s-}，{腹泻|s}3次。
无{黄染|s-}，{双下肢水肿|s}，无{皮疹|s-}。
无{发热|s-}但{咳嗽|s}明显。
无{发热|s-}有{咳嗽|s}。
不伴有{胸闷|s-}及{气促|s-}。
无{腹部|a}{压痛|s-}。
{双肺|a}未闻及{干湿啰音|s-}，{心尖部|a}可闻及{杂音|s}。
{咳嗽|s}无好转并{发热|s}。
{压痛|s}（＋），{反跳痛|s-}（－）。
{克氏征|s-}、{布氏征|s-}均阴性。
{嗜睡|s}，{病理征|s-}未引出。
{巩膜|a}无{黄染|s-} 颈软 {双肺呼吸音粗|s}
{双下肢无水肿|s-}。
未行{化疗|p-}，改用{吉非替尼|m}。
因{咯血|s}，{贝伐珠单抗|m-}暂缓。
无{化疗|p}禁忌。
未规律服用{降压药|m}。
考虑{肺炎|d?}，{肺癌|d?}待排。
不除外{肺栓塞|d?}。
{肺结核|d?}不能排除。
{胃溃疡|d?}？
已排除{心肌梗死|d-}。
查{胃镜|t}除外{胃癌|d?}。
既往{高血压|dh}10年，此次{头晕|s}。
曾行{阑尾切除术|ph}。
有{糖尿病|dh}病史。
父亲患{糖尿病|df}，母亲有{高血压|df}。
母亲发现其{发热|s}。
否认家族中有{血友病|d-}患者。
如有{发热|sc}、{咳嗽|sc}及时就诊。
必要时{输血|pc}。
尿如浓茶，{乏力|s}。
""".strip().splitlines()


def parse_annotated_sentence(sentence):
    """Return a one-document list for `sentence`, which is in inline markup."""
    return [builder.build() for builder in inline_markup.parse_documents(f"# 科 | 记录 | 节\n{sentence}", "test")]


@pytest.mark.parametrize("sentence", SENTENCES)
def test_classifier_matches_annotated_sentence(sentence):
    gold = parse_annotated_sentence(sentence)
    assert predict_assertions(DEFAULT_CLASSIFIER, gold, LABEL_MAPPING) == gold


def test_classifier_meets_accuracy_threshold_on_corpus():
    gold = read_documents([Path(__file__).parents[2] / "training" / "corpus"])
    predicted = predict_assertions(DEFAULT_CLASSIFIER, gold, LABEL_MAPPING)
    assert compute_negation_accuracy(gold, predicted) > 98.5
    assert score_assertions(gold, predicted).total.f1 > 93


def test_classifier_preserves_order_and_propagates_to_nested_entities():
    entities = [Entity(9, 11, "symptom", "症状"), Entity(2, 4, "disease_type", "分型"), Entity(2, 7, "disease", "疾病")]
    predicted = DEFAULT_CLASSIFIER.classify_entities("否认2型糖尿病。有口干", entities)
    assert [(entity.label, entity.assertion) for entity in predicted] == [
        ("症状", "present"),
        ("分型", "absent"),
        ("疾病", "absent"),
    ]


def test_classifier_scope_covers_list_of_any_length():
    entities = [Entity(start, start + 2, "symptom", "symptom") for start in range(1, 60_000, 3)]
    for text in "无" + "发热、" * 20_000, " " + "、".join(["压痛"] * 20_000) + "阴性":
        assert {entity.assertion for entity in DEFAULT_CLASSIFIER.classify_entities(text, entities)} == {"absent"}


@given(st.text("无否认未见如有曾父亲，、。(-)？a😀\ufdd0\n ", min_size=1), st.data())
def test_classifier_preserves_arbitrary_spans(text, data):
    starts = data.draw(st.lists(st.integers(0, len(text) - 1)))
    entity_types = st.sampled_from(list(LABEL_MAPPING))
    entities = [
        Entity(start, data.draw(st.integers(start + 1, len(text))), data.draw(entity_types), "x") for start in starts
    ]
    predicted = DEFAULT_CLASSIFIER.classify_entities(text, entities)
    assert [(entity.start, entity.end, entity.type) for entity in predicted] == [
        (entity.start, entity.end, entity.type) for entity in entities
    ]
    assert all(entity.assertion in get_args(Assertion) for entity in predicted)


def create_classifier_with_trigger(data_directory, trigger):
    """Return a classifier whose rules in `data_directory` are the defaults plus a negation rule for `trigger`."""
    default_rules = (RESOURCES_DIRECTORY / "rules" / "assertions.toml").read_text(encoding="utf-8")
    data_directory.ensure_path("rules").mkdir()
    rule = f"[[rules]]\nassertion = 'absent'\nscope = 'clause'\ntriggers = ['{trigger}']\n"
    data_directory.ensure_path("rules/assertions.toml").write_text(default_rules + rule, encoding="utf-8")
    return AssertionClassifier(data_directory)


def test_classifier_applies_custom_trigger(data_directory):
    gold = parse_annotated_sentence("冇{发热|s-}。")
    assert predict_assertions(DEFAULT_CLASSIFIER, gold, LABEL_MAPPING) != gold
    assert predict_assertions(create_classifier_with_trigger(data_directory, "冇"), gold, LABEL_MAPPING) == gold


@pytest.mark.parametrize(
    ("trigger", "expected_message"),
    [
        ("(冇", "not a regular expression"),
        ("冇{99999999999}", "not a regular expression"),
        ("冇?", "empty text"),
        ("", "empty text"),
        ("<sign>", "unknown macro <sign>"),
        ("(?i)no", "global flags"),
    ],
)
def test_classifier_reports_location_of_invalid_trigger(data_directory, trigger, expected_message):
    with pytest.raises(YibiError, match=rf"assertions\.toml: rules\.\d+\.triggers\.0: .*{expected_message}"):
        create_classifier_with_trigger(data_directory, trigger)
