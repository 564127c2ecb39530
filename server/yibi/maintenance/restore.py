"""Restore a backup. It is validated and indexed in a staging directory before the data directory is modified."""

import gc
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from yibi import phrases
from yibi.blocklist import BLOCKLIST_FILENAME, read_blocklist, write_blocklist
from yibi.core.auth_tokens import get_token_path
from yibi.core.data_directory import DataDirectory, create_subdirectory
from yibi.core.errors import YibiError
from yibi.core.files import read_text, write_text_atomically
from yibi.core.progress import ProgressReporter
from yibi.core.settings import SETTINGS_FILENAME, ServerSettings
from yibi.indexing.builder import remove_stale_indexes
from yibi.indexing.index_set import INDEXES_DIRNAME, get_active_index_directory, get_pointer_path
from yibi.indexing.operations import rebuild_indexes
from yibi.indexing.report import REPORT_FILENAME
from yibi.maintenance.archive import ArchiveManifest, extract_archive, read_manifest
from yibi.maintenance.archive_members import (
    MODEL_DIRNAME,
    RULES_DIRNAME,
    find_existing_files,
    install_archived_model,
    list_rule_files,
)
from yibi.maintenance.backup import create_unverified_backup, has_user_data, verify_databases
from yibi.notes import store
from yibi.service import AssistantService

_REPLACED_FILENAMES = (
    store.DATABASE_FILENAME,
    store.KEY_FILENAME,
    phrases.DATABASE_FILENAME,
    BLOCKLIST_FILENAME,
    SETTINGS_FILENAME,
)
_ALLOWED_FILENAMES = {*_REPLACED_FILENAMES, "writer.token", "admin.token"}
# Exists while the data directory is partly replaced. It has the path of the rollback backup, if one was made.
_RESTORE_MARKER_FILENAME = "restoring"
_ERASE_AGAIN_HINT = "Run `yibi forget` again for each patient erased since the backup."


@dataclass
class RestoreResult:
    manifest: ArchiveManifest
    rollback_path: Path | None = None  # the backup of the replaced data, if there was any
    warnings: list[str] = field(default_factory=list)


def restore_backup(
    data_directory: DataDirectory, backup_path: Path, rollback_path: Path, progress: ProgressReporter
) -> RestoreResult:
    """Replace the content of `data_directory` with `backup_path`, after backing it up to `rollback_path`."""
    read_manifest(backup_path, "backup")
    with store.acquire_write_lock(data_directory):
        # Stage among the indexes, so that the next index update removes the files of an interrupted restore.
        staging_directory = DataDirectory(data_directory.ensure_path(INDEXES_DIRNAME) / "restoring")
        shutil.rmtree(staging_directory.root, ignore_errors=True)
        create_subdirectory(staging_directory.root)
        try:
            result = RestoreResult(extract_archive(backup_path, "backup", staging_directory.root))
            try:
                result.warnings = _prepare_staged_files(
                    staging_directory, result.manifest.files, data_directory, progress
                )
            except YibiError as error:
                reason = str(error).replace(str(staging_directory.root), backup_path.name)
                raise YibiError(f"Cannot restore {backup_path}; nothing was changed. {reason}") from None
            marker_path = data_directory.ensure_path(_RESTORE_MARKER_FILENAME)
            _save_replaced_data(data_directory, rollback_path, marker_path, result)
            _commit_staged_files(staging_directory, data_directory)
            marker_path.unlink()
        finally:
            remove_stale_indexes(data_directory)
    result.warnings += _check_tls_files(data_directory)
    return result


def _prepare_staged_files(
    staging_directory: DataDirectory, member_names: list[str], data_directory: DataDirectory, progress: ProgressReporter
) -> list[str]:
    """Validate and index `staging_directory`, and return warnings.

    The tombstones and the blocklist of `data_directory` are merged into it first.
    """
    for name in member_names:
        if name not in _ALLOWED_FILENAMES and not name.startswith((f"{RULES_DIRNAME}/", f"{MODEL_DIRNAME}/")):
            raise YibiError(f"The backup contains the unexpected member {name}.")
    verify_databases(staging_directory)
    ServerSettings.load(staging_directory)
    install_archived_model(staging_directory, staging_directory)
    warnings = _reapply_tombstones(staging_directory, data_directory)
    try:
        blocked_phrases = read_blocklist(data_directory)
    except (YibiError, OSError) as error:
        raise YibiError(
            f"The current blocklist is unreadable, so its phrases would be suggested again. Repair "
            f"{data_directory.root / BLOCKLIST_FILENAME}, or delete it to use the backup's alone. ({error})"
        ) from None
    if blocked_phrases:
        write_blocklist(staging_directory, read_blocklist(staging_directory) + blocked_phrases)
    rebuild_indexes(staging_directory, progress)
    AssistantService(staging_directory)  # validates every rule file
    gc.collect()  # Windows cannot move index files that are still memory-mapped
    return warnings


def _reapply_tombstones(staging_directory: DataDirectory, data_directory: DataDirectory) -> list[str]:
    """Erase from `staging_directory` the patients erased in `data_directory`, or return a warning of why not."""
    if not find_existing_files(data_directory, store.DATABASE_FILENAME):
        return [f"{data_directory.root} had no library, so its erased patients are unknown. {_ERASE_AGAIN_HINT}"]
    has_staged_store = find_existing_files(staging_directory, store.KEY_FILENAME, store.DATABASE_FILENAME)
    if not has_staged_store and find_existing_files(data_directory, store.KEY_FILENAME):
        key = data_directory.ensure_path(store.KEY_FILENAME).read_text(encoding="utf-8")
        write_text_atomically(staging_directory.ensure_path(store.KEY_FILENAME), key)
    try:
        with store.open_note_store(data_directory) as note_store:
            tombstones = note_store.patients.get_tombstones()
    except YibiError:
        return [f"The replaced library was unreadable, so its erased patients are unknown. {_ERASE_AGAIN_HINT}"]
    if any(tombstones) and not _have_same_key(staging_directory, data_directory):
        return [
            f"The backup has a different {store.KEY_FILENAME}, so the erased patients cannot be matched. "
            f"{_ERASE_AGAIN_HINT}"
        ]
    with store.open_note_store(staging_directory) as note_store:
        if note_store.patients.apply_tombstones(tombstones):
            note_store.vacuum_database()
    return []


def _check_tls_files(data_directory: DataDirectory) -> list[str]:
    """Return a warning for each missing TLS file that the settings of `data_directory` refer to."""
    settings = ServerSettings.load(data_directory)
    return [
        f"{SETTINGS_FILENAME} refers to {path}, which backups do not include. Copy it there before serving."
        for path in (settings.tls_certificate, settings.tls_key)
        if path and not path.exists()
    ]


def _have_same_key(staging_directory: DataDirectory, data_directory: DataDirectory) -> bool:
    """Return whether the note stores in `staging_directory` and `data_directory` use the same HMAC key."""
    current_path = data_directory.ensure_path(store.KEY_FILENAME)
    staged_path = staging_directory.ensure_path(store.KEY_FILENAME)
    return current_path.exists() and current_path.read_bytes().strip() == staged_path.read_bytes().strip()


def _save_replaced_data(
    data_directory: DataDirectory, rollback_path: Path, marker_path: Path, result: RestoreResult
) -> None:
    """Back up `data_directory` to `rollback_path`, and record the backup of the earlier state in `result`.

    If `marker_path` exists, a restore was interrupted, and the earlier state is in the backup that it names.
    """
    if not marker_path.exists():
        if has_user_data(data_directory):
            _create_rollback_backup(data_directory, rollback_path)
            result.rollback_path = rollback_path
        write_text_atomically(marker_path, str(result.rollback_path.absolute()) if result.rollback_path else "")
        return
    if earlier_path := read_text(marker_path):
        result.rollback_path = Path(earlier_path)
    # Notes or phrases may have been added since the interruption.
    if has_user_data(data_directory):
        if rollback_path.absolute() == result.rollback_path:
            rollback_path = rollback_path.with_stem(f"{rollback_path.stem}-interrupted-{secrets.token_hex(3)}")
        _create_rollback_backup(data_directory, rollback_path)
        result.warnings.append(
            f"An earlier restore was interrupted. The mixed state that it left is in {rollback_path}."
        )


def _create_rollback_backup(data_directory: DataDirectory, rollback_path: Path) -> None:
    """Back up `data_directory` to the new file `rollback_path`, or raise `YibiError` to abort the restore."""
    try:
        if rollback_path.exists():
            raise YibiError("The file already exists.")
        create_unverified_backup(data_directory, rollback_path)
    except (YibiError, OSError) as error:
        raise YibiError(
            f"Cannot save the current data to {rollback_path}; nothing was changed. "
            f"Pass another path as --aside. ({error})"
        ) from None


def _commit_staged_files(staging_directory: DataDirectory, data_directory: DataDirectory) -> None:
    """Move the files of `staging_directory` into `data_directory`.

    If this is interrupted at any point, running the restore again repairs `data_directory`.
    """
    install_archived_model(staging_directory, data_directory)
    if not _have_same_key(staging_directory, data_directory):
        # A note store does not open without a key, so an interruption cannot pair one with the wrong key.
        data_directory.ensure_path(store.KEY_FILENAME).unlink(missing_ok=True)
    for name in store.DATABASE_FILENAME, phrases.DATABASE_FILENAME:
        # SQLite would replay a stale journal into the new database.
        data_directory.ensure_path(f"{name}-journal").unlink(missing_ok=True)
    rule_files = list_rule_files(data_directory) | list_rule_files(staging_directory)
    for name in *_REPLACED_FILENAMES, REPORT_FILENAME, *rule_files:
        staged_path, target_path = staging_directory.root / name, data_directory.root / name
        if staged_path.exists():
            target_path.parent.mkdir(parents=True, exist_ok=True)
            staged_path.replace(target_path)
        else:
            target_path.unlink(missing_ok=True)
    # Restore only missing tokens: a rotated token must stay revoked, but a new machine needs the browsers' tokens.
    for role in "writer", "admin":
        staged_path, target_path = get_token_path(staging_directory, role), get_token_path(data_directory, role)
        if staged_path.exists() and not target_path.exists():
            staged_path.replace(target_path)
    index_directory = get_active_index_directory(staging_directory)
    index_directory.replace(data_directory.ensure_path(INDEXES_DIRNAME) / index_directory.name)
    write_text_atomically(get_pointer_path(data_directory), index_directory.name)
