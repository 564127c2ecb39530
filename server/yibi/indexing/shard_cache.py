"""Builds the corpus shards for the stored notes, reusing those that are unchanged since the previous build."""

import shutil
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from yibi.completion.ngram.builder import build_token_shard
from yibi.completion.terms.builder import build_term_shard
from yibi.core.data_directory import DataDirectory
from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ProgressReporter
from yibi.corpus.clauses import build_clause_shard
from yibi.corpus.shards import Shard, ShardedCorpus
from yibi.indexing.index_set import SHARDS_DIRNAME
from yibi.notes.models import NoteHeader, StoredNote
from yibi.notes.store import open_note_store
from yibi.paragraphs.builder import build_bigram_shard

ROWS_PER_SHARD = 500  # consecutive row ids of the note store


def build_shard(notes: Sequence[StoredNote]) -> Shard:
    """Return the arrays that all index builders need for `notes`."""
    return build_token_shard(notes) | build_clause_shard(notes) | build_bigram_shard(notes) | build_term_shard(notes)


def build_corpus(notes: Sequence[StoredNote]) -> ShardedCorpus:
    """Return a corpus of `notes` with one in-memory shard."""
    return ShardedCorpus(notes, [build_shard(notes)])


def update_shards(
    data_directory: DataDirectory,
    headers: list[NoteHeader],
    output_directory: Path,
    previous_directory: Path | None,
    progress: ProgressReporter,
) -> ShardedCorpus:
    """Write the shards for the notes with `headers` into the index directory `output_directory`. Return the corpus.

    A shard's filename is a hash of its notes, so one that exists in `previous_directory` is copied, not rebuilt.
    """
    (output_directory / SHARDS_DIRNAME).mkdir()
    shard_paths, jobs, character_count = [], [], 0
    for _, header_group in groupby(headers, lambda header: header.row_id // ROWS_PER_SHARD):
        shard_headers = list(header_group)
        content_hash = xxh3_128_hexdigest(b"".join(header.fingerprint for header in shard_headers))
        relative_path = Path(SHARDS_DIRNAME, content_hash + ".npz")
        shard_path = output_directory / relative_path
        shard_paths.append(shard_path)
        if previous_directory and (previous_directory / relative_path).exists():
            shutil.copyfile(previous_directory / relative_path, shard_path)
        else:
            jobs.append(partial(_write_shard, data_directory, shard_headers, shard_path))
            character_count += sum(header.character_count for header in shard_headers)
    run_in_process_pool(jobs, character_count, progress, "Splitting notes into clauses")
    return ShardedCorpus(headers, shard_paths) if shard_paths else build_corpus([])


def _write_shard(data_directory: DataDirectory, headers: list[NoteHeader], output_path: Path) -> None:
    """Load the notes with `headers` from `data_directory`, and save their shard at `output_path`."""
    with open_note_store(data_directory) as note_store:
        notes = note_store.load_notes(headers)
    np.savez_compressed(output_path, allow_pickle=False, **build_shard(notes))
