"""The indexes must not depend on shard boundaries or on which shards were reused."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core import processes
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.progress import ignore_progress
from yibi.corpus.clauses import select_displayable_clauses
from yibi.corpus.shards import ShardedCorpus
from yibi.importers import read_notes
from yibi.indexing import shard_cache
from yibi.indexing.index_set import CONTINUATION_INDEX_DIRNAME, PARAGRAPH_INDEX_DIRNAME, get_active_index_directory
from yibi.indexing.operations import erase_patients, import_notes
from yibi.indexing.shard_cache import build_shard
from yibi.notes.models import NO_PATIENT, StoredNote
from yibi.notes.patients import PatientQuery
from yibi.paragraphs.index import ParagraphIndex

# Without `file`, because a second import from one file replaces the first.
EXAMPLE_NOTES = [
    replace(note, file=None) for note in read_notes(sorted((RESOURCES_DIRECTORY / "notes").glob("*.jsonl")))
][:90]


@given(st.lists(st.tuples(st.integers(NO_PATIENT, 4), st.text("甲乙，", max_size=8)), max_size=12), st.integers(0, 12))
def test_select_displayable_clauses_counts_patients_across_shards(patient_texts, split_index):
    notes = [StoredNote(patient, None, None, None, text, [], []) for patient, text in patient_texts]
    shards = [build_shard(notes[:split_index]), build_shard(notes[split_index:])]
    clause_table = select_displayable_clauses(ShardedCorpus(notes, shards))

    def is_shareable(clause):
        return len({patient for patient, text in patient_texts if clause in text.split("，")} - {NO_PATIENT}) >= 3

    clauses = [clause for _, text in patient_texts for clause in text.split("，") if clause]
    expected_texts = [clause if is_shareable(clause) else None for clause in clauses]
    assert [clause_table.variants[variant_id].text for variant_id in clause_table.variant_ids] == expected_texts


def read_index_contents(data_directory):
    """Return the active index arrays and clauses of `data_directory` that do not depend on the topic model."""
    index_directory = get_active_index_directory(data_directory)
    array_groups = [
        {path.name: np.load(path).tobytes() for path in index_directory.glob(pattern)}
        for pattern in (f"{CONTINUATION_INDEX_DIRNAME}/*.npy", f"{PARAGRAPH_INDEX_DIRNAME}/*bigram*.npy")
    ]
    paragraph_index = ParagraphIndex(index_directory / PARAGRAPH_INDEX_DIRNAME)
    note_count = len(paragraph_index.note_metadata)
    return *array_groups, [paragraph_index.read_clauses(note_index, 1000) for note_index in range(note_count)]


@pytest.fixture
def built_shard_sizes(monkeypatch):
    """Return a list that records the note count of each shard that is built, with 20 rows per shard."""
    shard_sizes = []
    monkeypatch.setattr(shard_cache, "ROWS_PER_SHARD", 20)
    monkeypatch.setattr(shard_cache, "build_shard", lambda notes: shard_sizes.append(len(notes)) or build_shard(notes))
    return shard_sizes


def test_import_notes_rebuilds_only_changed_shards(data_directory, built_shard_sizes):
    import_notes(data_directory, EXAMPLE_NOTES[:85], ignore_progress)
    built_shard_sizes.clear()
    import_notes(data_directory, EXAMPLE_NOTES[85:], ignore_progress)
    assert built_shard_sizes == [11]


def test_incremental_parallel_build_equals_single_import(data_directory, tmp_path, monkeypatch):
    erased_patient_id = EXAMPLE_NOTES[0].patient_id
    remaining_notes = [note for note in EXAMPLE_NOTES if note.patient_id != erased_patient_id]
    reference_directory = DataDirectory(tmp_path / "reference")
    import_notes(reference_directory, remaining_notes, ignore_progress)

    monkeypatch.setattr(shard_cache, "ROWS_PER_SHARD", 20)
    import_notes(data_directory, EXAMPLE_NOTES[:50], ignore_progress)
    erase_patients(data_directory, [PatientQuery(erased_patient_id)], ignore_progress)
    monkeypatch.setattr(processes, "_MIN_PARALLEL_CHARACTER_COUNT", 0)
    import_notes(data_directory, EXAMPLE_NOTES[50:], ignore_progress)
    assert all(read_index_contents(data_directory))
    assert read_index_contents(data_directory) == read_index_contents(reference_directory)
