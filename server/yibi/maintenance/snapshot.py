"""Publish and load snapshots for read-only replicas.

A snapshot has the indexes and every other file that affects a response, but neither the note store nor its key.
"""

import logging
import shutil
import tempfile
from pathlib import Path

from yibi import __version__
from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically
from yibi.indexing.index_set import (
    INDEXES_DIRNAME,
    SHARDS_DIRNAME,
    IndexManifest,
    IndexSet,
    get_active_index_directory,
    get_pointer_path,
)
from yibi.maintenance.archive import extract_archive, list_files, read_manifest, write_archive
from yibi.maintenance.archive_members import (
    install_archived_model,
    list_model_files,
    list_serving_files,
    serialize_phrases,
)
from yibi.notes.store import acquire_write_lock
from yibi.service import AssistantService
from yibi.startup import warm_up_service

_PUBLISHED_INDEX_DIRNAME = "published"


def publish_snapshot(data_directory: DataDirectory, snapshot_path: Path) -> IndexManifest:
    """Write a snapshot of `data_directory` to `snapshot_path`, and return the manifest of its indexes.

    An existing file at `snapshot_path` is replaced only if it is a snapshot.
    """
    if snapshot_path.exists():
        try:
            read_manifest(snapshot_path, "snapshot")
        except YibiError as error:
            raise YibiError(f"{error} It was not overwritten: delete it, or pass another filename.") from None
    get_or_create_token(data_directory, "writer")
    with acquire_write_lock(data_directory):
        index_manifest = IndexSet.load_verified(data_directory).manifest
        index_prefix = f"{INDEXES_DIRNAME}/{_PUBLISHED_INDEX_DIRNAME}"
        index_files = list_files(get_active_index_directory(data_directory), index_prefix)
        members: dict[str, Path | bytes] = {
            **{name: path for name, path in index_files.items() if path.parent.name != SHARDS_DIRNAME},
            **list_serving_files(data_directory),
            **list_model_files(data_directory),
            **serialize_phrases(data_directory),
        }
        write_archive(snapshot_path, "snapshot", members)
    return index_manifest


class SnapshotLoader:
    """Load the snapshot at `snapshot_path` into subdirectories of `working_directory`, which nothing else may use."""

    def __init__(self, snapshot_path: Path, working_directory: Path) -> None:
        self._snapshot_path, self._working_directory = snapshot_path, working_directory
        working_directory.mkdir(mode=0o700, exist_ok=True)

    def load_service(self) -> AssistantService:
        """Extract the snapshot into a new subdirectory, and return a warmed-up service for it."""
        data_directory = DataDirectory(Path(tempfile.mkdtemp(dir=self._working_directory)))
        manifest = extract_archive(self._snapshot_path, "snapshot", data_directory.root)
        if manifest.made_by != __version__:
            raise YibiError(
                f"{self._snapshot_path} was published by Yibi {manifest.made_by}, but this replica runs {__version__}."
            )
        install_archived_model(data_directory, data_directory)
        write_text_atomically(get_pointer_path(data_directory), _PUBLISHED_INDEX_DIRNAME)
        service = warm_up_service(AssistantService(data_directory))
        logging.getLogger("yibi").info("Now serving the snapshot of %s", manifest.made_at.isoformat(timespec="seconds"))
        return service

    def remove_unused_directories(self, *active_directories: DataDirectory) -> None:
        """Delete every extracted snapshot except `active_directories`.

        Windows cannot delete files that are still memory-mapped; a later call removes them.
        """
        active_paths = {directory.root for directory in active_directories}
        for path in {*self._working_directory.iterdir()} - active_paths:
            shutil.rmtree(path, ignore_errors=True)
