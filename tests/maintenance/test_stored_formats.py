"""Open, serve and restore the data that Yibi 0.1.0 wrote. tests/fixtures/format-1/README.md lists its content."""

import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from tests.support.server import ServerProcess

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.core.settings import ServerSettings
from yibi.extraction.model_store import get_active_model_directory
from yibi.indexing.operations import allow_patients, erase_patients, import_notes, remove_batches
from yibi.maintenance.diagnostics import run_diagnostics
from yibi.maintenance.restore import restore_backup
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery
from yibi.notes.store import open_note_store
from yibi.phrases import Phrase, PhraseStore

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "format-1"
BACKUP_PATH = FIXTURE_DIRECTORY / "backup.zip"
NOTE_TEXTS = ["患者自觉夜间盗汗明显减轻。", "嘱其坚持踝泵运动预防血栓。"]


@pytest.fixture(scope="module", params=["data directory", "backup"])
def shared_released_directory(request, tmp_path_factory):
    """Return the released data directory, either extracted as it was or restored from its backup."""
    directory = DataDirectory(tmp_path_factory.mktemp("released"))
    if request.param == "backup":
        restore_backup(directory, BACKUP_PATH, tmp_path_factory.mktemp("rollback") / "rollback.zip", ignore_progress)
    else:
        with tarfile.open(FIXTURE_DIRECTORY / "data-directory.tar.xz") as archive:
            archive.extractall(directory.root)
    return directory


@pytest.fixture
def released_directory(shared_released_directory, data_directory):
    """Return a copy of `shared_released_directory` that the test may modify."""
    shutil.copytree(shared_released_directory.root, data_directory.root, dirs_exist_ok=True)
    return data_directory


def test_released_notes_and_settings_load(released_directory):
    with open_note_store(released_directory) as note_store:
        notes = note_store.load_notes()
    assert sorted(note.text for note in notes) == sorted(NOTE_TEXTS * 4)
    assert {(note.section, note.department) for note in notes} == {("病程记录", "内科")}
    assert len({note.patient for note in notes}) == 4
    assert "盗汗" in {note.text[entity.start : entity.end] for note in notes for entity in note.entities}

    settings = ServerSettings.load(released_directory)
    assert (settings.port, settings.requests_per_second) == (8790, 500)
    assert (settings.names, settings.sites) == (["yibi.hospital.test"], ["https://ehr.hospital.test"])


def test_released_hashes_match_duplicates_tombstones_and_patients(released_directory):
    notes = [RawNote(NOTE_TEXTS[0], patient_id, "病程记录", department="内科") for patient_id in ("A", "E")]
    counts = import_notes(released_directory, notes, ignore_progress)
    assert (counts.new, counts.already_there, counts.forgotten) == (0, 1, 1)
    assert erase_patients(released_directory, [PatientQuery("A")], ignore_progress).section_count == 2


def test_released_tombstone_can_be_removed_and_notes_are_one_batch(released_directory):
    assert allow_patients(released_directory, [PatientQuery("E")], ignore_progress) == []
    assert import_notes(released_directory, [RawNote(NOTE_TEXTS[0], "E")], ignore_progress).new == 1
    assert remove_batches(released_directory, [1], ignore_progress) == 8


def test_restore_of_released_backup_keeps_later_erasure(released_directory, tmp_path):
    erase_patients(released_directory, [PatientQuery("A")], ignore_progress)
    restore_backup(released_directory, BACKUP_PATH, tmp_path / "rollback.zip", ignore_progress)
    counts = import_notes(released_directory, [RawNote("好转。", patient_id) for patient_id in "ABE"], ignore_progress)
    assert (counts.new, counts.forgotten) == (1, 2)
    with open_note_store(released_directory) as note_store:
        assert len(note_store.list_headers()) == 7


def test_server_uses_all_released_data_and_modifies_none(released_directory):
    with ServerProcess(released_directory) as server:

        def get_completion_texts(before):
            response = server.send_request("/v1/complete", {"before": before, "writer": "doctor-1"})
            return [candidate["text"] for candidate in response.json["candidates"]]

        assert "夜间盗汗明显减轻。" in get_completion_texts("患者自觉")  # the notes
        assert "青囊益气合剂" in get_completion_texts("青囊")  # the lexicon
        assert "一般情况良好，无特殊不适。" in get_completion_texts("ybqk")  # the personal phrases
        assert not any("踝泵" in text for text in get_completion_texts("嘱其坚持"))  # the blocklist

        findings = server.send_request("/v1/check", {"text": "体温42℃。"}).json["findings"]
        assert [finding["kind"] for finding in findings] == ["value"]  # the custom rules

        entities = server.send_request("/v1/extract", {"text": "患者诉头晕，辨为血瘀证。"}).json["entities"]
        spans = [(entity["start"], entity["end"], entity["type"], entity["label"]) for entity in entities]
        assert spans == [(3, 5, "symptom", "症状"), (8, 11, "disease", "中医证候")]  # the installed model

    assert [result for result in run_diagnostics(released_directory, port=0) if not result.passed] == []
    model_directory = get_active_model_directory(released_directory)
    with zipfile.ZipFile(BACKUP_PATH) as backup:
        for name in "library.key", "writer.token", "admin.token", "settings.toml", "withdrawn.txt", "rules/vitals.toml":
            assert (released_directory.root / name).read_bytes() == backup.read(name), name
        for name in "meta.json", "model.onnx", "features.json", "transitions.json", "weights.safetensors":
            assert (model_directory / "entities" / name).read_bytes() == backup.read(f"model/entities/{name}"), name


def test_released_phrases_are_migrated_and_gain_a_history(released_directory):
    phrase_store = PhraseStore(released_directory)
    phrases = phrase_store.list_phrases("doctor-1")
    assert Phrase(trigger="ybqk", text="一般情况良好，无特殊不适。") in phrases
    phrase_store.delete_phrase("doctor-1", "ybqk")
    phrase_store.save_phrases("doctor-1", phrase_store.list_removed_phrases("doctor-1"), [])
    assert phrase_store.list_phrases("doctor-1") == phrases
