"""Tests for `yibi model`."""

import json
import shutil

import pytest
from tests.support.cli import run_yibi_in_process

from yibi.core.errors import YibiError
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, get_active_model_directory
from yibi.extraction.pipeline import Extractor


def edit_json_file(path, mutate_content):
    """Apply `mutate_content` to the parsed JSON file at `path`, and save the result."""
    content = json.loads(path.read_text(encoding="utf-8"))
    mutate_content(content)
    path.write_text(json.dumps(content), encoding="utf-8")


@pytest.fixture
def model_directory(tmp_path):
    """Return a custom model directory that has only the entities component."""
    shutil.copytree(DEFAULT_MODEL_DIRECTORY / "entities", tmp_path / "custom" / "entities")
    edit_json_file(tmp_path / "custom/entities/meta.json", lambda metadata: metadata.update(sources=["custom corpus"]))
    return tmp_path / "custom"


def test_model_use_installs_copy_and_falls_back_to_default_component(model_directory, data_directory):
    default_summary = Extractor.load_active(data_directory).summary
    run_yibi_in_process("model", "use", model_directory)
    shutil.rmtree(model_directory)
    assert "source: custom corpus" in run_yibi_in_process("model", "show").stdout
    assert (
        json.loads(run_yibi_in_process("model", "show", "--json").stdout)["relations"] == default_summary["relations"]
    )
    run_yibi_in_process("model", "reset")
    assert Extractor.load_active(data_directory).summary == default_summary


def test_model_use_deletes_previous_copy(model_directory, data_directory):
    run_yibi_in_process("model", "use", model_directory)
    run_yibi_in_process("model", "use", get_active_model_directory(data_directory))
    active_directory = get_active_model_directory(data_directory)
    assert list(active_directory.parent.iterdir()) == [active_directory]


def test_extractor_omits_label_without_entity_type(model_directory, data_directory):
    edit_json_file(
        model_directory / "entities/meta.json",
        lambda metadata: metadata["labels"].update(symptom=None, medication="treatment"),
    )
    [entity] = Extractor.load(model_directory, data_directory).extract_entities("因发热口服布洛芬。")
    assert (entity.label, entity.type) == ("medication", "treatment")


@pytest.mark.parametrize(
    ("corrupt_component", "expected_message"),
    [
        (shutil.rmtree, "not a model directory"),
        (lambda directory: (directory / "features.json").unlink(), "features.json is missing"),
        (
            lambda directory: (directory / "model.onnx").write_bytes((directory / "model.onnx").read_bytes()[:9999]),
            "damaged",
        ),
        (lambda directory: (directory / "meta.json").write_text("{"), "meta.json"),
        (
            lambda directory: edit_json_file(directory / "meta.json", lambda metadata: metadata.update(format=99)),
            "newer Yibi",
        ),
        (
            lambda directory: edit_json_file(directory / "meta.json", lambda metadata: metadata["labels"].pop("test")),
            "must list the labels",
        ),
        (
            lambda directory: edit_json_file(
                directory / "meta.json", lambda metadata: metadata["labels"].update(test="lab")
            ),
            "labels.test",
        ),
        (
            lambda directory: edit_json_file(
                directory / "transitions.json", lambda transitions: transitions["steps"].pop()
            ),
            "different models",
        ),
        (
            lambda directory: edit_json_file(
                directory / "features.json", lambda vocabulary: vocabulary["features"].pop()
            ),
            "different models",
        ),
        (
            lambda directory: edit_json_file(
                directory / "features.json", lambda vocabulary: vocabulary["grams"]["pairs"].pop(0)
            ),
            "different models",
        ),
        (lambda directory: (directory.parent / "relations").mkdir(), "meta.json is missing"),
    ],
)
def test_model_use_rejects_invalid_model_and_keeps_active_model(
    model_directory, data_directory, corrupt_component, expected_message
):
    run_yibi_in_process("model", "use", model_directory)
    original_directory = get_active_model_directory(data_directory)
    corrupt_component(model_directory / "entities")
    with pytest.raises(YibiError, match=expected_message):
        run_yibi_in_process("model", "use", model_directory)
    assert get_active_model_directory(data_directory) == original_directory
    assert Extractor.load_active(data_directory).summary["entities"]["sources"] == ["custom corpus"]


def test_load_active_suggests_reset_for_corrupt_model(model_directory, data_directory):
    run_yibi_in_process("model", "use", model_directory)
    (get_active_model_directory(data_directory) / "entities/model.onnx").unlink()
    with pytest.raises(YibiError, match="yibi model reset"):
        Extractor.load_active(data_directory)
