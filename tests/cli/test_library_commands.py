"""Tests for `yibi forget`, `yibi allow` and `yibi batch`, and for reprocessing the library."""

import json
import os
import sys

import pytest
from tests.support.cli import run_yibi_in_process
from tests.support.files import find_files_containing

from yibi.core.data_directory import create_subdirectory
from yibi.core.progress import ignore_progress
from yibi.notes.models import SerializedContent
from yibi.notes.store import open_note_store
from yibi.startup import create_service


def list_section_counts():
    return [batch["section_count"] for batch in json.loads(run_yibi_in_process("batch", "list", "--json").stdout)]


def test_patient_is_erased_allowed_and_removed_with_batch(data_directory, tmp_path):
    export_path = tmp_path / "a.csv"
    export_path.write_text("病案号,住院号,内容\nB5001,6001,饲养鸽子。\nB5002,6002,咳嗽。", encoding="utf-8")
    assert "yibi batch remove 1" in run_yibi_in_process("import", export_path).stdout
    assert "Sections to erase: 1" in run_yibi_in_process("forget", "--dry-run", "6001").stdout
    assert list_section_counts() == [2]

    result = run_yibi_in_process("forget", "6001", "6003", expected_exit_code=1)
    assert "No stored patient matches 6003" in result.stderr
    assert list_section_counts() == [1]
    assert "already erased" in run_yibi_in_process("forget", "B5001").stdout

    assert "B5002" in run_yibi_in_process("allow", "B5001", "B5002", expected_exit_code=1).stderr
    run_yibi_in_process("import", export_path)
    assert "Sections: 2 (1 in no other batch" in run_yibi_in_process("batch", "list").stdout
    assert "Sections deleted: 1" in run_yibi_in_process("batch", "remove", "2").stdout
    assert not find_files_containing(data_directory.root, "鸽子")


def test_server_start_reprocesses_library_after_detectors_change(imported_data_directory, monkeypatch):
    with open_note_store(imported_data_directory) as note_store:
        note_store.replace_content(1, SerializedContent("电话13812345678。", "[]", "[]"), "earlier version")
    monkeypatch.setattr("yibi.notes.processing_version.DETECTOR_VERSION", 1000)
    create_service(imported_data_directory, ignore_progress)
    assert not find_files_containing(imported_data_directory.root, "13812345678")


@pytest.mark.parametrize(("platform", "expected_mode"), [("win32", 0o777), ("linux", 0o700)])
def test_subdirectory_inherits_permissions_on_windows(tmp_path, monkeypatch, platform, expected_mode):
    modes = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "mkdir", lambda _, mode: modes.append(mode))
        create_subdirectory(tmp_path / "indexes")
    assert modes == [expected_mode]
