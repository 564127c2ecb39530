"""Builds a new index directory from the note store and activates it atomically."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path

from yibi.completion.ngram.builder import build_continuation_index
from yibi.completion.terms.builder import build_term_index
from yibi.completion.terms.pinyin import PinyinRules
from yibi.core.checksums import write_checksums
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically
from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ProgressReporter
from yibi.corpus.clauses import select_displayable_clauses
from yibi.corpus.shards import ShardedCorpus
from yibi.extraction.pipeline import Extractor
from yibi.importers import read_notes
from yibi.indexing.index_set import (
    CONTINUATION_INDEX_DIRNAME,
    ERASURE_MARKER_FILENAME,
    INDEXES_DIRNAME,
    MANIFEST_FILENAME,
    PARAGRAPH_INDEX_DIRNAME,
    TERM_INDEX_FILENAME,
    TOPIC_MODEL_DIRNAME,
    IndexManifest,
    IndexSet,
    create_index_directory,
    get_active_index_directory,
    get_pointer_path,
)
from yibi.indexing.report import REPORT_FILENAME, render_import_report
from yibi.indexing.shard_cache import build_corpus, update_shards
from yibi.indexing.training import copy_models, count_patients, sample_training_notes, train_models
from yibi.notes.ingest import build_stored_notes
from yibi.notes.models import StoredNote
from yibi.notes.processing_version import compute_processing_version
from yibi.notes.store import open_note_store
from yibi.paragraphs.builder import build_paragraph_index
from yibi.paragraphs.topic_model import TopicModel

_RETRAINING_GROWTH_FACTOR = 1.25  # the models are retrained when the note count grows by more than this


def update_indexes(data_directory: DataDirectory, progress: ProgressReporter, force: bool = False) -> None:
    """Build and activate new indexes in `data_directory`, unless the active ones are valid and up to date.

    With `force`, always build, and reuse no shard or model. The caller must hold the write lock.
    """
    erasure_marker = data_directory.ensure_path(ERASURE_MARKER_FILENAME)
    previous_manifest = None if force else _load_valid_manifest(data_directory)
    with open_note_store(data_directory) as note_store:
        if erasure_marker.exists():
            note_store.vacuum_database()
        elif previous_manifest and previous_manifest.revision == note_store.revision:
            return
    index_directory = create_index_directory(data_directory)
    try:
        manifest = _populate_index_directory(data_directory, index_directory, previous_manifest, progress)
        write_text_atomically(index_directory / MANIFEST_FILENAME, manifest.model_dump_json())
        write_checksums(index_directory)
        _fsync_files(index_directory)
        write_text_atomically(get_pointer_path(data_directory), index_directory.name)
    except (OSError, sqlite3.OperationalError) as error:
        raise YibiError(
            f"Cannot write new indexes in {index_directory.parent}: {error}. The previous indexes remain active. "
            "If the disk is full, free some space. Then run this command again."
        ) from error
    finally:
        remove_stale_indexes(data_directory)
    if manifest.from_examples:
        data_directory.ensure_path(REPORT_FILENAME).unlink(missing_ok=True)
    else:
        with open_note_store(data_directory) as note_store:
            report_html = render_import_report(index_directory, note_store.count_sections())
        write_text_atomically(data_directory.ensure_path(REPORT_FILENAME), report_html)
    erasure_marker.unlink(missing_ok=True)


def build_indexes(
    data_directory: DataDirectory,
    corpus: ShardedCorpus,
    lexicon: list[str],
    output_directory: Path,
    progress: ProgressReporter,
) -> float:
    """Write the indexes of `corpus` and `lexicon` to `output_directory`, which must already hold the topic model.

    Uses the pinyin rules of `data_directory`. Returns the fraction of clauses that are displayable.
    """
    pinyin_rules = data_directory.load_rules("readings", PinyinRules)
    jobs: list[Callable[[], float | None]] = [
        partial(_build_clause_indexes, corpus, lexicon, pinyin_rules, output_directory),
        partial(build_continuation_index, corpus, output_directory / CONTINUATION_INDEX_DIRNAME),
    ]
    # The cost per token is low at this stage, so only a large corpus justifies worker processes.
    workload = int(corpus.concatenate_arrays("token_counts").sum()) // 20
    displayable_fraction, _ = run_in_process_pool(jobs, workload, progress, "Building indexes")
    return displayable_fraction or 0.0


def build_example_notes(data_directory: DataDirectory) -> list[StoredNote]:
    """Return the bundled example notes, de-identified and annotated with the active model of `data_directory`."""
    raw_notes = read_notes(sorted((RESOURCES_DIRECTORY / "notes").glob("*.jsonl")))
    return build_stored_notes(raw_notes, Extractor.load_active(data_directory))


def remove_stale_indexes(data_directory: DataDirectory) -> list[Path]:
    """Delete the inactive and incomplete index directories of `data_directory`, and return those that remain."""
    active_directory = get_active_index_directory(data_directory) if get_pointer_path(data_directory).exists() else None
    stale_directories = [
        path
        for path in data_directory.ensure_path(INDEXES_DIRNAME).iterdir()
        if path.is_dir() and path != active_directory
    ]
    for directory in stale_directories:
        shutil.rmtree(directory, ignore_errors=True)
    return [directory for directory in stale_directories if directory.exists()]


def _populate_index_directory(
    data_directory: DataDirectory,
    output_directory: Path,
    previous_manifest: IndexManifest | None,
    progress: ProgressReporter,
) -> IndexManifest:
    """Write the shards, models and indexes for `data_directory` to `output_directory`, and return their manifest.

    Given the `previous_manifest` of the active indexes, reuses their shards and models where still valid.
    """
    with open_note_store(data_directory) as note_store:
        revision, from_examples = note_store.revision, note_store.was_never_imported()
        headers, lexicon = note_store.list_headers(), note_store.get_lexicon_terms()
    if from_examples:
        example_notes = build_example_notes(data_directory)
        corpus = build_corpus(example_notes)
    else:
        previous_directory = get_active_index_directory(data_directory) if previous_manifest else None
        corpus = update_shards(data_directory, headers, output_directory, previous_directory, progress)
    note_count = len(corpus.notes)
    if (
        previous_manifest
        and previous_manifest.from_examples == from_examples
        and note_count <= _RETRAINING_GROWTH_FACTOR * previous_manifest.note_count_at_training
        and not data_directory.ensure_path(ERASURE_MARKER_FILENAME).exists()
    ):
        copy_models(get_active_index_directory(data_directory), output_directory)
        note_count_at_training = previous_manifest.note_count_at_training
    else:
        with open_note_store(data_directory) as note_store:
            training_notes = example_notes if from_examples else note_store.load_notes(sample_training_notes(headers))
        train_models(training_notes, output_directory, progress)
        note_count_at_training = note_count
    return IndexManifest(
        revision=revision,
        processing_version=compute_processing_version(data_directory),
        from_examples=from_examples,
        notes=note_count,
        patients=count_patients(corpus.notes),
        note_count_at_training=note_count_at_training,
        displayable_fraction=build_indexes(data_directory, corpus, lexicon, output_directory, progress),
    )


def _build_clause_indexes(
    corpus: ShardedCorpus, lexicon: list[str], pinyin_rules: PinyinRules, output_directory: Path
) -> float:
    """Write the term and paragraph indexes of `corpus` to `output_directory`. Return the displayable fraction."""
    clause_table = select_displayable_clauses(corpus)
    bundled_lexicon = (RESOURCES_DIRECTORY / "lexicon.txt").read_text(encoding="utf-8-sig").split()
    build_term_index(
        corpus, clause_table, lexicon + bundled_lexicon, pinyin_rules, output_directory / TERM_INDEX_FILENAME
    )
    topic_model = TopicModel.load(output_directory / TOPIC_MODEL_DIRNAME)
    build_paragraph_index(corpus, clause_table, topic_model, output_directory / PARAGRAPH_INDEX_DIRNAME)
    return clause_table.displayable_fraction


def _load_valid_manifest(data_directory: DataDirectory) -> IndexManifest | None:
    """Return the manifest of the active indexes of `data_directory`, or None if they fail verification."""
    try:
        return IndexSet.load_verified(data_directory).manifest
    except YibiError:
        return None


def _fsync_files(directory: Path) -> None:
    """Flush every file under `directory` to disk, so that a power failure cannot activate incomplete indexes."""
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())
