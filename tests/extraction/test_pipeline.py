"""Tests for the extraction pipeline with the default model."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import Entity, Relation
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.extraction.pipeline import Extractor

SENTENCE = "查头颅CT示脑梗死，予阿司匹林口服。"


@pytest.fixture(scope="module")
def extractor(tmp_path_factory):
    return Extractor.load_active(DataDirectory(tmp_path_factory.mktemp("data")))


def extract_mentions(extractor, text):
    """Return `(mention_text, entity_type)` for each entity that `extractor` finds in `text`."""
    return [(text[entity.start : entity.end], entity.type) for entity in extractor.extract_entities(text)]


@pytest.mark.parametrize(
    ("text", "mention", "entity_type"),
    [
        ("既往有2型糖尿病史10年。", "2型糖尿病", "disease"),
        ("诊断：高血压病3级。", "3级", "disease_type"),
        ("近1周出现下肢水肿。", "下肢水肿", "symptom"),
        ("3天前出现右下腹痛。", "右下腹痛", "symptom"),
        ("明日复查血常规。", "血常规", "test"),
        ("心电图示ST段压低。", "ST段压低", "test_result"),
        ("给予阿司匹林100mg口服。", "阿司匹林", "medication"),
        ("在全麻下行腹腔镜胆囊切除术。", "腹腔镜胆囊切除术", "treatment"),
        ("双肺未闻及啰音。", "双肺", "anatomy"),
    ],
)
def test_default_model_finds_each_entity_type(extractor, text, mention, entity_type):
    assert (mention, entity_type) in extract_mentions(extractor, text)


def test_extract_entities_ignores_width_and_case(extractor):
    assert extractor.extract_entities(SENTENCE.replace("CT", "Ｃｔ")) == extractor.extract_entities(SENTENCE)


@given(st.text(st.characters()) | st.text("😷𠮷\ud83d\ufeff\u200bİß\r\n Ａé发热"))
def test_extract_entities_returns_exact_offsets_after_any_prefix(extractor, prefix):
    text = f"{prefix}\n{SENTENCE}"
    assert extract_mentions(extractor, text)[-3:] == [
        ("头颅CT", "test"),
        ("脑梗死", "disease"),
        ("阿司匹林", "medication"),
    ]
    assert all(mention and mention == mention.strip() for mention, _ in extract_mentions(extractor, text))


def test_extract_entities_finds_all_mentions_in_long_sentence(extractor):
    assert extract_mentions(extractor, "给予阿司匹林100mg口服，" * 300) == [("阿司匹林", "medication")] * 300


def test_extract_entities_sets_assertions(extractor):
    assert [entity.assertion for entity in extractor.extract_entities("有咳嗽，无发热。")] == ["present", "absent"]


def test_extract_with_provided_entities_skips_tagger_and_preserves_order(extractor):
    entities = [Entity(6, 9, "disease", "disease"), Entity(1, 5, "test", "test")]
    extraction = extractor.extract(SENTENCE, entities)
    assert extraction.entities == entities
    assert extraction.relations == [Relation(1, 0, "TeRD")]
    assert extractor.extract(SENTENCE, []).entities == []


def test_default_model_is_small_and_contains_no_pickle():
    paths = [path for path in DEFAULT_MODEL_DIRECTORY.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in paths) < 25_000_000
    assert {path.suffix for path in paths} <= {".json", ".onnx", ".safetensors", ".md"}


def test_extract_does_not_import_torch():
    script = f"""
import sys
from yibi.core.data_directory import DataDirectory
from yibi.extraction.pipeline import Extractor
assert Extractor.load_active(DataDirectory.from_environment()).extract({SENTENCE!a}).entities
assert not sys.modules.keys() & {{"torch", "transformers", "yibi_training"}}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
