import json
import re
from itertools import combinations

import pytest

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.patient.models import NoteContext
from yibi.text.bigrams import get_bigrams, is_near_duplicate


def test_empty_draft_gets_three_distinct_paragraphs(example_service):
    patient = {"conditions": ["急性阑尾炎"], "notes": [{"text": "转移性右下腹痛1天"}]}
    paragraphs = example_service.get_paragraphs("", NoteContext(section="现病史", patient=patient))
    assert len(paragraphs) == 3
    bigram_sets = [get_bigrams(paragraph.text) for paragraph in paragraphs]
    assert not any(is_near_duplicate(first, second) for first, second in combinations(bigram_sets, 2))
    assert all(paragraph.reasons and paragraph.findings for paragraph in paragraphs)
    assert all(finding in paragraph.text for paragraph in paragraphs for finding in paragraph.findings)


def test_paragraphs_match_draft_and_omit_typed_clauses(example_service):
    def get_top_paragraph(draft):
        return example_service.get_paragraphs(draft, NoteContext(section="现病史"))[0].text

    assert "咯血" in get_top_paragraph("患者3天前受凉后出现咳嗽、发热，")
    assert "咯血" not in get_top_paragraph("患者1小时前摔伤致右髋部疼痛、活动受限，")
    assert "大小便正常" not in get_top_paragraph("患者3天前受凉后出现咳嗽、发热，大小便正常，")


def test_section_with_high_repeat_rate_uses_patient_clauses(example_service):
    notes = [{"section": "主诉", "text": "吞食鱼刺后咽部异物感2天。"}]
    paragraphs = example_service.get_paragraphs("", NoteContext(section="入院情况", patient={"notes": notes}))
    spans = [(item.text[span.start : span.end], span.source) for item in paragraphs for span in item.sources]
    assert paragraphs[0].text.startswith("患者因“吞食鱼刺后咽部异物感2天”入院。")
    assert ("吞食鱼刺后咽部异物感2天", "主诉") in spans


def test_paragraphs_do_not_contradict_patient_record(example_service):
    context = NoteContext(section="既往史", patient={"conditions": ["高血压", "2型糖尿病"]})
    combined_text = "".join(paragraph.text for paragraph in example_service.get_paragraphs("", context))
    assert combined_text
    assert "否认高血压" not in combined_text
    assert "否认糖尿病" not in combined_text


APPENDICITIS_PATIENT = {
    "sex": "male",
    "age": "31",
    "conditions": ["急性阑尾炎"],
    "medications": ["头孢呋辛钠1.5g 每日2次"],
    "notes": [{"section": "主诉", "text": "右下腹痛2天。"}, {"section": "体格检查", "text": "麦氏点压痛，有反跳痛。"}],
}


@pytest.mark.parametrize("section", ["现病史", "入院情况", "病程记录", "诊疗经过", "出院诊断", "出院医嘱", None])
def test_paragraphs_state_no_fact_of_other_patients(example_service, section):
    paragraphs = example_service.get_paragraphs("", NoteContext(section=section, patient=APPENDICITIS_PATIENT))
    assert paragraphs or section == "出院诊断"
    for paragraph in paragraphs:
        assert not re.search("骨折|阿司匹林|他汀|头孢曲松|HCG|胆囊|月经|糖尿病饮食", paragraph.text)
        assert section == "出院医嘱" or "无反跳痛" not in paragraph.text


def test_unknown_section_gets_no_paragraph(example_service):
    assert example_service.get_paragraphs("", NoteContext(section="产程记录", patient=APPENDICITIS_PATIENT)) == []


@pytest.mark.parametrize("section", ["体格检查", "出院情况"])
def test_each_sentence_comes_from_one_sentence_of_its_section(example_service, section):
    def split_sentences(text):
        text = re.sub(r"〔.*?〕|[\d./左右]", "", text)
        return [set(re.split("[，：]", sentence)) for sentence in re.split("[。；]", text) if sentence]

    lines = (line for path in RESOURCES_DIRECTORY.glob("notes/*.jsonl") for line in path.read_bytes().splitlines())
    notes = [note for note in map(json.loads, lines) if note["section"] == section]
    source_sentences = [clauses for note in notes for clauses in split_sentences(note["text"])]
    paragraphs = example_service.get_paragraphs("", NoteContext(section=section))
    assert paragraphs
    for clauses in split_sentences("".join(paragraph.text for paragraph in paragraphs)):
        assert any(clauses <= source_clauses for source_clauses in source_sentences)


def test_sentences_are_grounded(example_service):
    context = NoteContext(section="诊疗经过", patient={"medications": ["阿司匹林肠溶片100mg"]})
    sentences = example_service.get_sentences("阿司匹林肠溶片", context)
    assert sentences
    for sentence in sentences:
        assert not re.search("他汀|氯吡格雷", sentence.text)
        assert "阿司匹林肠溶片" in [sentence.text[span.start : span.end] for span in sentence.sources]
