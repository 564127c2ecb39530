"""Build the paragraph index."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic_core import to_json
from scipy.sparse import csr_array, diags_array

from yibi.core.arrays import Array, RaggedDiskArray, lengths_to_offsets, save_arrays
from yibi.corpus.clauses import ClauseTable
from yibi.corpus.metadata import METADATA_VOCABULARY_FILENAME, MetadataVocabulary
from yibi.corpus.shards import Shard, ShardedCorpus, build_indicator_matrix, dictionary_encode
from yibi.notes.models import MIN_PATIENT_COUNT, NO_PATIENT, StoredNote
from yibi.paragraphs.index import encode_bigrams, get_search_bigrams, is_chinese_bigram
from yibi.paragraphs.topic_model import TopicModel, extract_note_terms

_SENTINEL_CODE = np.array([2**32 - 1], np.uint32)
_MAX_BIGRAM_POSITION = 2**16 - 1
# Section repeat rates compare a sample of notes, each with the same patient's prior notes.
_MAX_SAMPLED_NOTE_COUNT = 20_000
_MAX_PRIOR_NOTE_COUNT = 20


def build_bigram_shard(notes: Sequence[StoredNote]) -> Shard:
    """Return the shard arrays with the search bigrams and the topic model terms of `notes`."""
    bigrams_by_note = [get_search_bigrams(note.text) for note in notes]
    codes = encode_bigrams([bigram for bigrams in bigrams_by_note for bigram in bigrams])
    unique_codes, bigram_ids = np.unique(codes, return_inverse=True)
    return {
        "bigram_codes": unique_codes,
        "bigram_ids": bigram_ids.astype(np.int32),
        "bigram_counts": np.array([len(bigrams) for bigrams in bigrams_by_note], np.int32),
        **dictionary_encode("topic_terms", map(extract_note_terms, notes)),
    }


def build_paragraph_index(
    corpus: ShardedCorpus, clause_table: ClauseTable, topic_model: TopicModel, output_directory: Path
) -> None:
    """Index the bigrams of `corpus`, its `topic_model` terms and its `clause_table` in `output_directory`."""
    note_order = np.argsort(corpus.patients, kind="stable")
    patients = corpus.patients[note_order]
    vocabulary = MetadataVocabulary.from_notes(corpus.notes)
    note_metadata = vocabulary.encode_notes(corpus.notes)[note_order]
    first_note_indexes = np.where(patients == NO_PATIENT, np.arange(len(note_order)), patients.searchsorted(patients))
    save_arrays(output_directory, {"note_metadata": note_metadata, "first_note_indexes": first_note_indexes})
    (output_directory / METADATA_VOCABULARY_FILENAME).write_text(vocabulary.model_dump_json(), encoding="utf-8")
    RaggedDiskArray.save_csr(
        output_directory, "terms_by_note", _compute_term_frequencies(corpus, topic_model)[note_order], np.float16
    )
    _save_clauses(clause_table, note_order, output_directory)

    bigram_codes, bigram_positions = _build_position_matrix(corpus)
    is_indexed = corpus.count_patients(bigram_positions) >= MIN_PATIENT_COUNT
    is_indexed[-1] = True  # the sentinel
    bigram_positions = bigram_positions[note_order]
    rare_counts = _binarize_matrix(bigram_positions) @ (is_chinese_bigram(bigram_codes) & ~is_indexed).astype(
        np.float32
    )
    repeat_rates = _compute_section_repeat_rates(bigram_positions, note_metadata[:, 0], first_note_indexes)
    save_arrays(output_directory, {"rare_bigram_counts": rare_counts, "section_repeat_rates": repeat_rates})
    bigram_positions = bigram_positions[:, np.flatnonzero(is_indexed)]
    RaggedDiskArray.save_csr(output_directory, "bigrams_by_note", bigram_positions, np.uint16)

    tf_idf = _binarize_matrix(bigram_positions)
    idf = np.log((len(note_order) + 1) / (tf_idf.sum(0) + 1), dtype=np.float32) + 0.5
    idf[-1] = 0
    tf_idf.data = idf[tf_idf.indices] / np.repeat(np.sqrt(tf_idf @ idf**2 + 1), np.diff(tf_idf.indptr))
    RaggedDiskArray.save_csr(output_directory, "notes_by_bigram", tf_idf.T.tocsr(), np.float16)
    save_arrays(output_directory, {"bigram_codes": bigram_codes[is_indexed], "bigram_idf": idf})


def _build_position_matrix(corpus: ShardedCorpus) -> tuple[Array, csr_array]:
    """Return the sorted bigram codes of `corpus`, and a [note, bigram] matrix of 1-based first positions."""
    codes_by_shard = list(corpus.iter_arrays("bigram_codes"))
    all_codes = np.unique(np.concatenate([*codes_by_shard, _SENTINEL_CODE]))
    bigram_counts = corpus.concatenate_arrays("bigram_counts")
    shards = zip(codes_by_shard, corpus.iter_arrays("bigram_ids"), strict=True)
    columns = np.concatenate(
        [all_codes.searchsorted(codes).astype(np.int32)[bigram_ids] for codes, bigram_ids in shards]
    )
    matrix = build_indicator_matrix(columns, bigram_counts, len(all_codes))
    positions = np.arange(1, len(columns) + 1, dtype=np.int32) - np.repeat(matrix.indptr[:-1], bigram_counts)
    matrix.data[:] = np.minimum(positions, _MAX_BIGRAM_POSITION)
    return all_codes, matrix


def _binarize_matrix(matrix: csr_array) -> csr_array:
    """Return a matrix with a one for each stored entry of `matrix`."""
    return build_indicator_matrix(matrix.indices, np.diff(matrix.indptr), matrix.shape[1])


def _compute_term_frequencies(corpus: ShardedCorpus, topic_model: TopicModel) -> csr_array:
    """Return a [note, term] matrix of relative frequencies in `corpus`, over the vocabulary of `topic_model`."""
    terms, terms_by_note = corpus.decode_lists("topic_terms")
    term_ids = np.array([topic_model.term_ids.get(term, -1) for term in terms], np.int32)
    in_vocabulary = term_ids >= 0
    counts = terms_by_note @ build_indicator_matrix(term_ids[in_vocabulary], in_vocabulary, len(topic_model.term_ids))
    return diags_array(1 / np.maximum(counts.sum(1), 1), format="csr") @ counts


def _compute_section_repeat_rates(bigrams_by_note: csr_array, section_ids: Array, first_note_indexes: Array) -> Array:
    """Return a [section, earlier section] matrix of the smoothed fraction of bigrams that the later section repeats.

    `section_ids` and `first_note_indexes` have one element for each row of `bigrams_by_note`.
    """
    repeated_counts = np.zeros((section_ids.max(initial=0) + 1,) * 2, np.float32)
    total_counts = np.zeros_like(repeated_counts)
    in_current_note = np.zeros(bigrams_by_note.shape[1], bool)

    def get_bigram_ids(note_index: int) -> Array:
        row_offsets = bigrams_by_note.indptr
        bigram_ids: Array = bigrams_by_note.indices[row_offsets[note_index] : row_offsets[note_index + 1]]
        return bigram_ids

    for note_index in range(0, len(section_ids), 1 + len(section_ids) // _MAX_SAMPLED_NOTE_COUNT):
        in_current_note[get_bigram_ids(note_index)] = True
        for prior_index in range(max(first_note_indexes[note_index], note_index - _MAX_PRIOR_NOTE_COUNT), note_index):
            section_pair = section_ids[note_index], section_ids[prior_index]
            prior_bigram_ids = get_bigram_ids(prior_index)
            repeated_counts[section_pair] += np.count_nonzero(in_current_note[prior_bigram_ids])
            total_counts[section_pair] += len(prior_bigram_ids)
        in_current_note[get_bigram_ids(note_index)] = False
    repeat_rates: Array = (repeated_counts + 2) / (total_counts + 20)
    return repeat_rates


def _save_clauses(clause_table: ClauseTable, note_order: Array, output_directory: Path) -> None:
    """Write each note's clauses in `clause_table` to `output_directory` as a JSON list, in `note_order`."""
    # Pack (variant id, punctuation, is_numbered) into one key, so that each combination is serialized once.
    clause_keys = (
        (clause_table.variant_ids.astype(np.int64) << 17)
        | (clause_table.punctuation_codes.astype(np.int64) << 1)
        | clause_table.is_numbered
    )
    unique_keys, key_indexes = np.unique(clause_keys, return_inverse=True)

    def serialize_clause(key: int) -> bytes:
        variant, punctuation = clause_table.variants[key >> 17], chr(key >> 1 & 0xFFFF).strip("\0")
        return to_json((variant.text, punctuation, bool(key & 1), variant.entities))

    clause_json = np.array([serialize_clause(key) for key in unique_keys.tolist()], object)[key_indexes]
    rows = [b"[%b]" % b",".join(clause_json[start:end]) for start, end in pairwise(clause_table.note_offsets.tolist())]
    rows = [rows[note_index] for note_index in note_order.tolist()]
    row_offsets = lengths_to_offsets([len(row) for row in rows])
    RaggedDiskArray.save(output_directory, "clauses_by_note", row_offsets, np.frombuffer(b"".join(rows), np.uint8))
