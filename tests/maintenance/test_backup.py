import json
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress

import pytest
from tests.support.cli import run_yibi_in_process
from tests.support.files import find_files_containing
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE, make_notes

from yibi.blocklist import read_blocklist, write_blocklist
from yibi.core.auth_tokens import get_or_create_token, rotate_token
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import ignore_progress
from yibi.extraction.model_store import get_active_model_directory, install_model
from yibi.indexing.operations import erase_patients, import_notes
from yibi.maintenance.archive import MANIFEST_FILENAME, extract_archive, list_files, write_archive
from yibi.maintenance.backup import create_backup
from yibi.maintenance.restore import restore_backup
from yibi.maintenance.snapshot import publish_snapshot
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery
from yibi.notes.store import open_note_store
from yibi.patient.models import NoteContext
from yibi.phrases import Phrase, PhraseStore
from yibi.service import AssistantService


@pytest.fixture
def backup_path(imported_data_directory, tmp_path):
    create_backup(imported_data_directory, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def run_restore(data_directory, backup_path):
    """Restore `backup_path` into `data_directory`, with the rollback backup next to it."""
    rollback_path = backup_path.with_name(f"before-{backup_path.name}")
    return restore_backup(data_directory, backup_path, rollback_path, ignore_progress)


def load_note_texts(data_directory):
    with open_note_store(data_directory) as note_store:
        return sorted(note.text for note in note_store.load_notes())


def read_all_files(data_directory):
    return {path: path.read_bytes() for path in data_directory.root.rglob("*") if path.is_file()}


def rewrite_archive(archive_path, extra_members=None, **manifest_overrides):
    """Add or replace `extra_members` in `archive_path`, and apply `manifest_overrides` to its manifest."""
    with zipfile.ZipFile(archive_path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | (extra_members or {})
    manifest = json.loads(members.pop(MANIFEST_FILENAME)) | {"files": list(members)} | manifest_overrides
    with zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in {MANIFEST_FILENAME: json.dumps(manifest), **members}.items():
            archive.writestr(name, content)


def modify_archived_database(archive_path, sql_script):
    """Run `sql_script` on the note database inside `archive_path`."""
    with zipfile.ZipFile(archive_path) as archive, closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(archive.read("library.sqlite"))
        connection.executescript(sql_script)
        modified_database = connection.serialize()
    rewrite_archive(archive_path, {"library.sqlite": modified_database})


def test_restore_to_empty_directory_copies_all_data(imported_data_directory, tmp_path):
    source, target = imported_data_directory, DataDirectory(tmp_path / "新 机器")
    PhraseStore(source).save_phrases("a", [Phrase(trigger="x", text="一般情况良好")])
    write_blocklist(source, ["不当用语"])
    source.ensure_path("settings.toml").write_text('tls_certificate = "certificate.pem"')
    source.ensure_path("rules").mkdir()
    shutil.copy(RESOURCES_DIRECTORY / "rules/side.toml", source.ensure_path("rules"))
    install_model(RESOURCES_DIRECTORY / "model", source, validate_model=lambda directory: None)
    expected_tokens = [get_or_create_token(source, role) for role in ("writer", "admin")]
    create_backup(source, tmp_path / "backup.zip")

    result = run_restore(target, tmp_path / "backup.zip")
    assert result.rollback_path is None
    tombstone_warning, certificate_warning = result.warnings
    assert "yibi forget" in tombstone_warning
    assert str(target.root / "certificate.pem") in certificate_warning
    for name in "library.key", "settings.toml", "rules/side.toml", "withdrawn.txt":
        assert target.ensure_path(name).read_bytes() == source.ensure_path(name).read_bytes()
    assert [get_or_create_token(target, role) for role in ("writer", "admin")] == expected_tokens
    assert PhraseStore(target).list_phrases("a") == PhraseStore(source).list_phrases("a")
    assert get_active_model_directory(target).is_relative_to(target.root)
    prefix, continuation = FIRST_SAMPLE
    assert AssistantService(target).get_completions(prefix, "", NoteContext())[0].text.startswith(continuation[:2])


def test_backup_command_rejects_missing_directory(imported_data_directory, tmp_path):
    with pytest.raises(YibiError, match="backups does not exist"):
        run_yibi_in_process("backup", tmp_path / "backups")
    (tmp_path / "backups").mkdir()
    run_yibi_in_process("backup", tmp_path / "backups")
    assert len(list(tmp_path.glob("backups/yibi-*.zip"))) == 1


def test_rollback_backup_undoes_restore(imported_data_directory, backup_path):
    import_notes(imported_data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
    expected_texts = load_note_texts(imported_data_directory)
    rollback_path = run_restore(imported_data_directory, backup_path).rollback_path
    assert len(load_note_texts(imported_data_directory)) == 4
    run_restore(imported_data_directory, rollback_path)
    assert load_note_texts(imported_data_directory) == expected_texts


def test_restore_preserves_later_erasure_blocklist_and_token_rotation(imported_data_directory, tmp_path):
    data_directory, erased_notes = imported_data_directory, [RawNote("曾在南极科考站越冬。", "E")]
    import_notes(data_directory, erased_notes, ignore_progress)
    get_or_create_token(data_directory, "writer")
    create_backup(data_directory, tmp_path / "backup.zip")
    erase_patients(data_directory, [PatientQuery("E")], ignore_progress)
    write_blocklist(data_directory, ["不当用语"])
    rotated_token = rotate_token(data_directory, "writer")

    assert run_restore(data_directory, tmp_path / "backup.zip").warnings == []
    assert not find_files_containing(data_directory.root, "南极")
    assert import_notes(data_directory, erased_notes, ignore_progress).forgotten == 1
    assert read_blocklist(data_directory) == ["不当用语"]
    assert get_or_create_token(data_directory, "writer") == rotated_token


@pytest.mark.parametrize("second_filename", ["first.zip", "second.zip"])
def test_rerun_of_interrupted_restore_names_first_rollback_backup(
    imported_data_directory, backup_path, tmp_path, monkeypatch, second_filename
):
    def interrupt_restore(_):
        raise KeyboardInterrupt

    import_notes(imported_data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
    with monkeypatch.context() as patch:
        patch.setattr("yibi.maintenance.restore.get_pointer_path", interrupt_restore)
        with pytest.raises(KeyboardInterrupt):
            restore_backup(imported_data_directory, backup_path, tmp_path / "first.zip", ignore_progress)
    result = restore_backup(imported_data_directory, backup_path, tmp_path / second_filename, ignore_progress)
    assert result.rollback_path == tmp_path / "first.zip"
    result = restore_backup(imported_data_directory, result.rollback_path, tmp_path / "third.zip", ignore_progress)
    assert (len(load_note_texts(imported_data_directory)), result.rollback_path) == (8, tmp_path / "third.zip")


def test_restore_rejects_unreadable_blocklist(imported_data_directory, backup_path):
    imported_data_directory.ensure_path("withdrawn.txt").write_bytes("不当用语\n".encode() + b"\xff\0")
    with pytest.raises(YibiError, match=r"nothing was changed.*withdrawn\.txt"):
        run_restore(imported_data_directory, backup_path)


def test_corrupt_database_fails_backup_and_is_replaced_by_restore(imported_data_directory, backup_path, tmp_path):
    imported_data_directory.ensure_path("library.sqlite").write_bytes(b"x" * 5000)
    with pytest.raises(YibiError, match="not a database"):
        create_backup(imported_data_directory, tmp_path / "next.zip")
    [warning] = run_restore(imported_data_directory, backup_path).warnings
    assert "yibi forget" in warning
    assert len(load_note_texts(imported_data_directory)) == 4


def test_backup_and_snapshot_do_not_overwrite_existing_backup(imported_data_directory, backup_path):
    for create_archive in create_backup, publish_snapshot:
        with pytest.raises(YibiError, match="filename"):
            create_archive(imported_data_directory, backup_path)


def test_backup_rejects_empty_data_directory(data_directory, tmp_path):
    with pytest.raises(YibiError, match="YIBI_HOME"):
        create_backup(data_directory, tmp_path / "backup.zip")


CREATE_TRIGGER_SQL = "CREATE TRIGGER t BEFORE DELETE ON notes BEGIN SELECT RAISE(IGNORE); END"
INVALID_BACKUP_CASES = {
    "truncated": (lambda path: path.write_bytes(path.read_bytes()[:-500]), "corrupt"),
    "modified bytes": (
        lambda path: path.write_bytes(path.read_bytes().replace("盗".encode(), "出".encode())),
        "corrupt",
    ),
    "newer archive format": (lambda path: rewrite_archive(path, format=2), "newer Yibi"),
    "newer database schema": (lambda path: modify_archived_database(path, "PRAGMA user_version = 99"), "newer Yibi"),
    "injected trigger": (lambda path: modify_archived_database(path, CREATE_TRIGGER_SQL), "tables"),
    "snapshot": (lambda path: rewrite_archive(path, kind="snapshot"), "not a backup"),
    "invalid rules": (lambda path: rewrite_archive(path, {"rules/side.toml": b"= ="}), "side.toml"),
    "invalid model": (lambda path: rewrite_archive(path, {"model/entities/meta.json": b"{}"}), "meta.json"),
    "index member": (lambda path: rewrite_archive(path, {"indexes/current": b".."}), "unexpected member"),
    "zip bomb": (lambda path: rewrite_archive(path, {"zeros": bytes(65 * 2**20)}), "exceeds the limit"),
    **{
        name: (lambda path, name=name: rewrite_archive(path, {name: b"x"}), "unsafe path")
        for name in ["../../../outside", "rules/../../outside", "C:outside", "rules/NUL.toml"]
    },
}


@pytest.mark.parametrize(
    ("corrupt_backup", "expected_message"), INVALID_BACKUP_CASES.values(), ids=INVALID_BACKUP_CASES
)
def test_restore_of_invalid_backup_changes_nothing(
    imported_data_directory, backup_path, corrupt_backup, expected_message
):
    corrupt_backup(backup_path)
    original_files = read_all_files(imported_data_directory)
    with pytest.raises(YibiError, match=expected_message):
        run_restore(imported_data_directory, backup_path)
    assert read_all_files(imported_data_directory) == original_files
    assert set(backup_path.parent.iterdir()) == {backup_path, imported_data_directory.root}


def test_extract_archive_detects_or_tolerates_corruption_of_any_byte(tmp_path):
    members, archive_path = {"a.txt": b"one", "rules/b.toml": b"two"}, tmp_path / "archive.zip"
    write_archive(archive_path, "backup", members)
    original_bytes, rng = archive_path.read_bytes(), random.Random(0)
    for offset in range(len(original_bytes)):
        corrupted_bytes = bytearray(original_bytes)
        corrupted_bytes[offset] ^= rng.randrange(1, 256)
        archive_path.write_bytes(corrupted_bytes)
        output_directory = tmp_path / str(offset)
        output_directory.mkdir()
        with suppress(YibiError):
            extract_archive(archive_path, "backup", output_directory)
            extracted_members = {name: path.read_bytes() for name, path in list_files(output_directory, "out").items()}
            assert extracted_members == {f"out/{name}": content for name, content in members.items()}
