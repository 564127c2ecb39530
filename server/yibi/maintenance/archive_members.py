"""Collect the files that both backups and snapshots contain, and install the model of an extracted archive."""

from pathlib import Path

from yibi import phrases
from yibi.blocklist import BLOCKLIST_FILENAME
from yibi.core.auth_tokens import get_token_path
from yibi.core.data_directory import DataDirectory
from yibi.core.database import open_transaction
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, get_active_model_directory, install_model, reset_model
from yibi.extraction.pipeline import Extractor
from yibi.maintenance.archive import list_files

RULES_DIRNAME = "rules"
MODEL_DIRNAME = "model"


def find_existing_files(data_directory: DataDirectory, *filenames: str) -> dict[str, Path]:
    """Return the paths of those `filenames` that exist in `data_directory`, keyed by filename."""
    return {name: path for name in filenames if (path := data_directory.root / name).exists()}


def list_rule_files(data_directory: DataDirectory) -> dict[str, Path]:
    """Return the custom rule files in `data_directory`, keyed by member name."""
    return list_files(data_directory.root / RULES_DIRNAME, RULES_DIRNAME)


def list_serving_files(data_directory: DataDirectory) -> dict[str, Path]:
    """Return the rule files, the blocklist and the writer token in `data_directory`, keyed by member name."""
    token_filename = get_token_path(data_directory, "writer").name
    return list_rule_files(data_directory) | find_existing_files(data_directory, BLOCKLIST_FILENAME, token_filename)


def list_model_files(data_directory: DataDirectory) -> dict[str, Path]:
    """Return the files of the active model of `data_directory` by member name, or none for the default model."""
    model_directory = get_active_model_directory(data_directory)
    return {} if model_directory == DEFAULT_MODEL_DIRECTORY else list_files(model_directory, MODEL_DIRNAME)


def serialize_phrases(data_directory: DataDirectory) -> dict[str, bytes]:
    """Return the phrase database of `data_directory` by member name, if it exists.

    It is read in one transaction, because users can save phrases concurrently.
    """
    if not find_existing_files(data_directory, phrases.DATABASE_FILENAME):
        return {}
    with open_transaction(data_directory.ensure_path(phrases.DATABASE_FILENAME), phrases.MIGRATIONS) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()  # acquires the read lock
        return {phrases.DATABASE_FILENAME: connection.serialize()}


def install_archived_model(extracted_directory: DataDirectory, data_directory: DataDirectory) -> None:
    """Activate the model of `extracted_directory` in `data_directory`, or the default model if it has none."""
    model_directory = extracted_directory.root / MODEL_DIRNAME
    if model_directory.exists():
        install_model(
            model_directory,
            data_directory,
            validate_model=lambda directory: Extractor.load_and_validate(directory, extracted_directory),
        )
    else:
        reset_model(data_directory)
