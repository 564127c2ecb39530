"""Creates a warmed-up service from a data directory, building its indexes if necessary."""

import shutil
from pathlib import Path

from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically
from yibi.core.progress import ProgressReporter
from yibi.indexing.index_set import (
    ERASURE_MARKER_FILENAME,
    INDEXES_DIRNAME,
    SHARDS_DIRNAME,
    IndexManifest,
    IndexSet,
    create_index_directory,
    get_active_index_directory,
    get_pointer_path,
)
from yibi.notes.processing_version import compute_processing_version
from yibi.notes.store import DATABASE_FILENAME, acquire_write_lock, is_write_locked
from yibi.patient.models import NoteContext
from yibi.service import AssistantService

# Prebuilt indexes of the example notes, which the wheel and the packaged program include.
EXAMPLE_INDEXES_DIRECTORY = RESOURCES_DIRECTORY / "indexes"


def create_service(data_directory: DataDirectory, progress: ProgressReporter) -> AssistantService:
    """Return a warmed-up service for `data_directory`, reporting any index build to `progress`.

    The indexes are rebuilt if they are missing, corrupt or from another version, if an erasure was interrupted, or if
    the model or the detectors have changed.
    """
    has_note_store = (data_directory.root / DATABASE_FILENAME).exists()
    if EXAMPLE_INDEXES_DIRECTORY.exists() and not has_note_store and not _has_valid_indexes(data_directory):
        _copy_example_indexes(data_directory)
    if (
        not _has_valid_indexes(data_directory)
        or (data_directory.root / ERASURE_MARKER_FILENAME).exists()
        or (has_note_store and _has_outdated_notes(data_directory))
    ):
        from yibi.indexing.operations import rebuild_indexes  # slow to import, and rarely needed

        rebuild_indexes(data_directory, progress)
    return warm_up_service(AssistantService(data_directory))


def warm_up_service(service: AssistantService) -> AssistantService:
    """Run one request on `service` to trigger its lazy initialization, and return it."""
    service.get_paragraphs("患者", NoteContext())
    return service


def _has_valid_indexes(data_directory: DataDirectory) -> bool:
    """Return whether the active indexes of `data_directory` load and match their checksums, ignoring shards."""
    try:
        IndexSet.load_verified(data_directory, excluded_subdirectory=SHARDS_DIRNAME)
    except YibiError:
        return False
    return True


def _has_outdated_notes(data_directory: DataDirectory) -> bool:
    """Return whether the indexed notes need reprocessing, and no other command is writing to `data_directory`."""
    manifest = IndexManifest.load(get_active_index_directory(data_directory))
    if manifest.from_examples or manifest.processing_version == compute_processing_version(data_directory):
        return False
    return not is_write_locked(data_directory)


def _copy_example_indexes(data_directory: DataDirectory) -> None:
    """Replace the indexes of `data_directory` with a copy of the prebuilt example indexes."""
    with acquire_write_lock(data_directory):
        shutil.rmtree(data_directory.ensure_path(INDEXES_DIRNAME), ignore_errors=True)
        index_directory = create_index_directory(data_directory)
        # `copytree` would preserve the permissions of a read-only installation.
        for source_path in filter(Path.is_file, EXAMPLE_INDEXES_DIRECTORY.rglob("*")):
            target_path = index_directory / source_path.relative_to(EXAMPLE_INDEXES_DIRECTORY)
            target_path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source_path, target_path)
        write_text_atomically(get_pointer_path(data_directory), index_directory.name)
