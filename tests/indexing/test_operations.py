import json
import subprocess
import sys

import pytest

from yibi.core.errors import YibiError
from yibi.core.progress import ignore_progress
from yibi.importers import read_notes
from yibi.indexing.operations import erase_patients, import_notes
from yibi.indexing.report import REPORT_FILENAME
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery
from yibi.patient.models import NoteContext
from yibi.service import AssistantService
from yibi.startup import create_service

SHARED_SENTENCE = "切口换药见肉芽新鲜，继续负压引流。"


def make_patient_notes(*patient_ids, text=SHARED_SENTENCE):
    return [RawNote(f"术后第{day}天。{text}", patient_id) for day, patient_id in enumerate(patient_ids, 1)]


def suggests_shared_sentence(service):
    return any("肉芽新鲜" in completion.text for completion in service.get_completions("切口换药", "", NoteContext()))


def read_all_files(data_directory):
    return {path: path.read_bytes() for path in data_directory.root.rglob("*") if path.is_file()}


def test_running_service_reflects_imports_and_erasure(example_data_directory):
    service = AssistantService(example_data_directory)
    import_notes(example_data_directory, make_patient_notes("A", "A", "A", "B", "0B", None), ignore_progress)
    assert not suggests_shared_sentence(service)
    assert not any(
        "抗血小板" in completion.text for completion in service.get_completions("给予阿司匹林肠溶片", "", NoteContext())
    )

    import_notes(
        example_data_directory,
        make_patient_notes("患者丙", text=SHARED_SENTENCE + "平日以饲养鸽子为生。"),
        ignore_progress,
    )
    assert suggests_shared_sentence(service)
    assert "3 patients" in (example_data_directory.root / REPORT_FILENAME).read_text(encoding="utf-8")
    assert any("鸽子".encode() in content for content in read_all_files(example_data_directory).values())

    assert erase_patients(example_data_directory, [PatientQuery("患者丙")], ignore_progress).section_count == 1
    assert not suggests_shared_sentence(service)
    erased_byte_strings = [text.encode(encoding) for text in ("鸽子", "患者丙") for encoding in ("utf-8", "utf-16-le")]
    assert not [
        path
        for path, content in read_all_files(example_data_directory).items()
        for byte_string in erased_byte_strings
        if byte_string in content
    ]
    assert import_notes(example_data_directory, make_patient_notes("患者丙"), ignore_progress).forgotten == 1
    assert not suggests_shared_sentence(service)


def test_create_service_completes_interrupted_erasure(data_directory):
    import_notes(data_directory, make_patient_notes("A", "B", "C"), ignore_progress)

    def raise_interrupt(steps, description):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        erase_patients(data_directory, [PatientQuery("C")], raise_interrupt)
    assert suggests_shared_sentence(AssistantService(data_directory))
    assert not suggests_shared_sentence(create_service(data_directory, ignore_progress))


def test_import_notes_leaves_files_unchanged_for_duplicate_or_invalid_input(imported_data_directory, tmp_path):
    valid_path, invalid_path = tmp_path / "valid.jsonl", tmp_path / "invalid.jsonl"
    valid_path.write_text(json.dumps({"patient_id": "A", "text": SHARED_SENTENCE}), encoding="utf-8")
    invalid_path.write_text(json.dumps({"patient_id": "B", "text": SHARED_SENTENCE}) + "\n{oops\n", encoding="utf-8")
    assert import_notes(imported_data_directory, read_notes([valid_path]), ignore_progress).new == 1
    expected_files = read_all_files(imported_data_directory)
    assert import_notes(imported_data_directory, read_notes([valid_path]), ignore_progress).already_there == 1
    with pytest.raises(YibiError, match=r"invalid\.jsonl, line 2"):
        import_notes(imported_data_directory, read_notes([invalid_path]), ignore_progress)
    assert read_all_files(imported_data_directory) == expected_files


@pytest.mark.parametrize("text", ["。", "abc", "1"])
def test_service_returns_no_suggestions_without_shareable_text(data_directory, text):
    import_notes(data_directory, [RawNote(text, "A")], ignore_progress)
    service = AssistantService(data_directory)
    assert service.get_paragraphs("患者", NoteContext()) == []
    assert service.get_completions("患者", "", NoteContext()) == []


def test_import_and_server_modules_do_not_load_torch():
    script = (
        "import sys, yibi.indexing.operations, yibi.web.app, yibi.cli; "
        "yibi.cli.create_cli(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
