"""Installation and selection of the active model.

An installed model is a copy in the data directory. A pointer file names it, so that switching models is atomic.
"""

import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from yibi.core import checksums
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory, create_subdirectory
from yibi.core.files import write_text_atomically
from yibi.extraction.model_files import VersionedFile, read_model_json

MODEL_COMPONENTS = "entities", "relations"
DEFAULT_MODEL_DIRECTORY = RESOURCES_DIRECTORY / "model"

ACTIVE_MODEL_FILENAME = "model.json"
_MODELS_DIRECTORY_NAME = "models"


class _ActiveModelPointer(VersionedFile):
    """The schema of model.json, which names the active subdirectory of `models/`."""

    name: str = Field(pattern=r"^\w+$")


def get_active_model_directory(data_directory: DataDirectory) -> Path:
    """Return the directory of the model installed in `data_directory`, or of the default model if there is none."""
    pointer_path = data_directory.root / ACTIVE_MODEL_FILENAME
    return (
        data_directory.root / _MODELS_DIRECTORY_NAME / read_model_json(pointer_path, _ActiveModelPointer).name
        if pointer_path.exists()
        else DEFAULT_MODEL_DIRECTORY
    )


def install_model(
    source_directory: Path, data_directory: DataDirectory, validate_model: Callable[[Path], object]
) -> None:
    """Copy the model in `source_directory` into `data_directory` and activate it.

    `validate_model` is called on both the source and the copy. If it raises, the active model is unchanged.
    """
    validate_model(source_directory)
    with FileLock(data_directory.ensure_path("model.lock")):
        installed_directory = data_directory.ensure_path(_MODELS_DIRECTORY_NAME) / secrets.token_hex(6)
        create_subdirectory(installed_directory)
        try:
            for component in MODEL_COMPONENTS:
                if (source_directory / component).exists():
                    (installed_directory / component).mkdir()
                    for source_path in filter(Path.is_file, (source_directory / component).iterdir()):
                        shutil.copyfile(source_path, installed_directory / component / source_path.name)
            validate_model(installed_directory)
            checksums.write_checksums(installed_directory)
            write_text_atomically(
                data_directory.ensure_path(ACTIVE_MODEL_FILENAME),
                _ActiveModelPointer(name=installed_directory.name).model_dump_json(),
            )
        except BaseException:
            shutil.rmtree(installed_directory)
            raise
        _remove_installed_models(data_directory, keep=installed_directory)


def reset_model(data_directory: DataDirectory) -> None:
    """Activate the default model and delete the models installed in `data_directory`."""
    with FileLock(data_directory.ensure_path("model.lock")):
        data_directory.ensure_path(ACTIVE_MODEL_FILENAME).unlink(missing_ok=True)
        _remove_installed_models(data_directory)


def _remove_installed_models(data_directory: DataDirectory, keep: Path | None = None) -> None:
    """Delete every model installed in `data_directory` except `keep`.

    A running server is unaffected, because it holds its model in memory.
    """
    for model_directory in data_directory.ensure_path(_MODELS_DIRECTORY_NAME).glob("*/"):
        if keep is None or model_directory.name != keep.name:
            shutil.rmtree(model_directory)
