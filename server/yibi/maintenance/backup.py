"""Write all data that cannot be rebuilt to one backup file."""

from contextlib import suppress
from pathlib import Path

from yibi import phrases
from yibi.core.auth_tokens import get_token_path
from yibi.core.checksums import verify_checksums
from yibi.core.data_directory import DataDirectory
from yibi.core.database import verify_database
from yibi.core.errors import YibiError
from yibi.core.settings import SETTINGS_FILENAME
from yibi.extraction.model_store import ACTIVE_MODEL_FILENAME, get_active_model_directory
from yibi.maintenance.archive import write_archive
from yibi.maintenance.archive_members import (
    find_existing_files,
    list_model_files,
    list_serving_files,
    serialize_phrases,
)
from yibi.notes import schema, store


def create_backup(data_directory: DataDirectory, backup_path: Path) -> None:
    """Verify `data_directory`, and write its backup to the new file `backup_path`.

    Raise `YibiError` for corrupt data, so that scheduled backups do not silently become unusable.
    """
    if backup_path.exists():
        raise YibiError(f"{backup_path} already exists. Pass a new filename or a directory.")
    if not has_user_data(data_directory):
        raise YibiError(
            f"{data_directory.root} contains no data to back up. Set YIBI_HOME to the server's data directory."
        )
    with store.acquire_write_lock(data_directory):
        verify_databases(data_directory)
        verify_checksums(get_active_model_directory(data_directory))
        members = (
            _list_data_files(data_directory) | list_model_files(data_directory) | serialize_phrases(data_directory)
        )
        write_archive(backup_path, "backup", members)


def create_unverified_backup(data_directory: DataDirectory, backup_path: Path) -> None:
    """Back up `data_directory` to `backup_path` even if it is corrupt. The caller must hold the write lock."""
    members = _list_data_files(data_directory) | find_existing_files(data_directory, phrases.DATABASE_FILENAME)
    with suppress(YibiError):
        members |= list_model_files(data_directory)
    with suppress(YibiError):
        members |= serialize_phrases(data_directory)
    write_archive(backup_path, "backup", members)


def has_user_data(data_directory: DataDirectory) -> bool:
    """Return whether `data_directory` contains anything to back up other than tokens."""
    if not data_directory.root.exists():
        return False
    files = _list_data_files(data_directory)
    files |= find_existing_files(data_directory, phrases.DATABASE_FILENAME, ACTIVE_MODEL_FILENAME)
    return any(not name.endswith(".token") for name in files)


def verify_databases(data_directory: DataDirectory) -> None:
    """Raise `YibiError` if the note or phrase database in `data_directory` is corrupt.

    Opening a database also rolls back the transaction of an interrupted import.
    """
    if find_existing_files(data_directory, store.DATABASE_FILENAME):
        with store.open_note_store(data_directory):  # fails if the key is missing
            pass
        verify_database(data_directory.ensure_path(store.DATABASE_FILENAME), schema.MIGRATIONS)
    if find_existing_files(data_directory, phrases.DATABASE_FILENAME):
        verify_database(data_directory.ensure_path(phrases.DATABASE_FILENAME), phrases.MIGRATIONS)


def _list_data_files(data_directory: DataDirectory) -> dict[str, Path | bytes]:
    """Return the backup members of `data_directory`, except for the model and the phrase database."""
    token_filename = get_token_path(data_directory, "admin").name
    filenames = store.DATABASE_FILENAME, store.KEY_FILENAME, SETTINGS_FILENAME, token_filename
    return {**find_existing_files(data_directory, *filenames), **list_serving_files(data_directory)}
