"""Operations that modify the note store and then update the indexes. They are safe while a server is running."""

import time
from collections.abc import Collection, Iterable, Sequence

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically
from yibi.core.progress import ProgressReporter
from yibi.indexing.builder import remove_stale_indexes, update_indexes
from yibi.indexing.index_set import ERASURE_MARKER_FILENAME
from yibi.notes.erasure import ErasurePlan, execute_erasure, plan_erasure, remove_tombstones
from yibi.notes.ingest import add_notes, reprocess_notes
from yibi.notes.merging import ImportCounts
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery
from yibi.notes.store import acquire_write_lock, open_note_store

_REMOVAL_TIMEOUT_SECONDS = 5
_REMOVAL_RETRY_SECONDS = 0.2


def import_notes(data_directory: DataDirectory, notes: Iterable[RawNote], progress: ProgressReporter) -> ImportCounts:
    """Add `notes` to the note store of `data_directory`, update the indexes, and return the import counts.

    For each `SourceFile`, `notes` must contain all of its notes, because they replace any earlier reading of it.
    """
    with acquire_write_lock(data_directory):
        with open_note_store(data_directory) as note_store:
            import_counts = add_notes(note_store, notes, data_directory, progress)
            if import_counts.erased:
                _write_erasure_marker(data_directory)
        _update_derived_data(data_directory, progress)
    return import_counts


def set_lexicon(data_directory: DataDirectory, name: str, terms: Iterable[str], progress: ProgressReporter) -> None:
    """Replace the lexicon `name` in `data_directory` with `terms` and update the indexes. Empty `terms` deletes it."""
    with acquire_write_lock(data_directory):
        with open_note_store(data_directory) as note_store:
            note_store.set_lexicon(name, terms)
        _update_derived_data(data_directory, progress)


def erase_patients(
    data_directory: DataDirectory,
    queries: Sequence[PatientQuery],
    progress: ProgressReporter,
    select_all: bool = False,
    dry_run: bool = False,
) -> ErasurePlan:
    """Erase the patients of `queries` and all data derived from their notes, unless `dry_run`. Return the plan.

    Unless `select_all`, an ambiguous query raises `YibiError` and changes nothing.
    """
    with acquire_write_lock(data_directory):
        with open_note_store(data_directory) as note_store:
            plan = plan_erasure(note_store.patients, queries, select_all)
            if dry_run:
                return plan
            execute_erasure(note_store.patients, plan)
            if plan.section_count:
                _write_erasure_marker(data_directory)
        _update_derived_data(data_directory, progress)
        _wait_for_index_removal(data_directory)
    return plan


def allow_patients(
    data_directory: DataDirectory, queries: Sequence[PatientQuery], progress: ProgressReporter, select_all: bool = False
) -> list[PatientQuery]:
    """Remove the tombstones of `queries` from `data_directory`, and return the queries that had none."""
    with acquire_write_lock(data_directory):
        with open_note_store(data_directory) as note_store:
            unmatched_queries = remove_tombstones(note_store.patients, queries, select_all)
        _update_derived_data(data_directory, progress)
    return unmatched_queries


def remove_batches(data_directory: DataDirectory, batch_ids: Collection[int], progress: ProgressReporter) -> int:
    """Undo the imports `batch_ids` in `data_directory`, update the indexes, and return the deleted note count."""
    with acquire_write_lock(data_directory):
        with open_note_store(data_directory) as note_store:
            if deleted_count := note_store.batches.remove_batches(batch_ids):
                _write_erasure_marker(data_directory)
        _update_derived_data(data_directory, progress)
    return deleted_count


def rebuild_indexes(data_directory: DataDirectory, progress: ProgressReporter, force: bool = False) -> None:
    """Rebuild the indexes of `data_directory` if they are missing, corrupt or stale, or from scratch if `force`."""
    with acquire_write_lock(data_directory):
        _update_derived_data(data_directory, progress, force)


def _update_derived_data(data_directory: DataDirectory, progress: ProgressReporter, force: bool = False) -> None:
    """Reprocess the notes that another model or other detectors processed, and then call `update_indexes`."""
    with open_note_store(data_directory) as note_store:
        if reprocess_notes(note_store, data_directory, progress):
            _write_erasure_marker(data_directory)  # The earlier text may contain identifiers that are now masked.
    update_indexes(data_directory, progress, force)


def _wait_for_index_removal(data_directory: DataDirectory) -> None:
    """Delete the inactive indexes of `data_directory`. Windows refuses until the server has loaded the new ones."""
    deadline = time.monotonic() + _REMOVAL_TIMEOUT_SECONDS
    while locked_directories := remove_stale_indexes(data_directory):
        if time.monotonic() > deadline:
            raise YibiError(
                f"{locked_directories[0]} is still in use after {_REMOVAL_TIMEOUT_SECONDS} s and cannot be "
                "deleted. Stop the server and run this command again."
            )
        time.sleep(_REMOVAL_RETRY_SECONDS)


def _write_erasure_marker(data_directory: DataDirectory) -> None:
    """Record in `data_directory` that derived data must be rebuilt, even if this process is interrupted."""
    write_text_atomically(data_directory.ensure_path(ERASURE_MARKER_FILENAME), "")
