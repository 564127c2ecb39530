"""Builds the continuation index."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydivsufsort import divsufsort, kasai

from yibi.completion.ngram.encoding import (
    BIGRAM_HASH_COUNT,
    BIGRAM_VECTOR_SIZE,
    IS_SLOT,
    SEPARATOR_TOKEN,
    EncodedText,
    TokenArray,
    compute_bigram_vector,
    encode_special_tokens,
    encode_text,
    get_note_prefix,
    hash_bigrams,
    join_encoded_texts,
    to_token_array,
)
from yibi.completion.ngram.index import (
    NEGATED_FLAG,
    PADDING_LENGTH,
    SHAREABLE_SEGMENT_FLAG,
    SLOT_LABELS_FILENAME,
    WORD_END_FLAG,
    quantize_surprisal,
)
from yibi.completion.ngram.patient_threshold import (
    MAX_SHAREABLE_LENGTH,
    Int32Array,
    LengthArray,
    compute_shareable_lengths,
)
from yibi.completion.ngram.suffix_array import SuffixArray
from yibi.core.arrays import Array, FloatArray, lengths_to_offsets, save_arrays
from yibi.corpus.metadata import METADATA_VOCABULARY_FILENAME, MetadataVocabulary
from yibi.corpus.shards import Shard, ShardedCorpus, dictionary_encode
from yibi.extraction.negation import find_negation_scopes
from yibi.notes.models import StoredNote
from yibi.text.segmentation import SENTENCE_TERMINATORS
from yibi.text.slots import SLOT_PATTERN

# A continuation never ends inside a short entity of these types, because a partial name is useless.
# Findings and longer names are compositional, so their parts are useful.
_ATOMIC_ENTITY_TYPES = ("disease", "medication", "test", "treatment")
_MAX_ATOMIC_ENTITY_LENGTH = 6
_NEUTRAL_ENTITY_TYPES = ("anatomy", "test")  # By themselves, they assert nothing about a patient.
_SENTENCE_PATTERN = re.compile(f"[^{SENTENCE_TERMINATORS}]+")
_SURPRISAL_CONTEXT_LENGTHS = (1, 2, 3, 4, 6, 9)
_BACKOFF_PSEUDOCOUNT = 3  # the weight of the next shorter context


def build_token_shard(notes: Sequence[StoredNote]) -> Shard:
    """Return the tokens, token flags, fact flags, token counts and slot labels of `notes`."""
    encoded_notes = [_encode_note(note) for note in notes]
    encoded_batch = join_encoded_texts(encoded_notes)
    flags = np.frombuffer(encoded_batch.word_ends, np.uint8) * np.uint8(WORD_END_FLAG)
    for start, end in find_negation_scopes(encoded_batch.tokens.replace(SEPARATOR_TOKEN, "\n")):
        flags[start + 1 : end] |= NEGATED_FLAG
    return {
        "tokens": to_token_array(encoded_batch.tokens),
        "token_flags": flags,
        "fact_flags": np.frombuffer(b"".join(map(_mark_facts, notes, encoded_notes, strict=True)), bool),
        "token_counts": np.array([len(encoded_note.tokens) for encoded_note in encoded_notes], np.int32),
        **dictionary_encode("slot_labels", (encoded_note.slot_labels for encoded_note in encoded_notes)),
    }


def _encode_note(note: StoredNote) -> EncodedText:
    """Encode `note` between a note prefix and a separator token."""
    term_spans = [
        (entity.start, entity.end)
        for entity in note.entities
        if entity.type in _ATOMIC_ENTITY_TYPES and entity.end - entity.start <= _MAX_ATOMIC_ENTITY_LENGTH
    ]
    # Section ids depend on the whole corpus, so `build_continuation_index` adds them.
    prefix = encode_special_tokens(get_note_prefix(section_id=0))
    return join_encoded_texts([prefix, encode_text(note.text, term_spans), encode_special_tokens(SEPARATOR_TOKEN)])


def _mark_facts(note: StoredNote, encoded_note: EncodedText) -> bytes:
    """Return a byte for each token of `encoded_note`, which is 1 in the sentences of `note` that assert a fact.

    The whole sentence is marked, because the tagger often misses the rarest part, such as the cause of an injury.
    """
    flags = bytearray(len(note.text))
    for entity in note.entities:
        if entity.type not in _NEUTRAL_ENTITY_TYPES and entity.assertion != "absent":
            flags[entity.start] = 1
    for sentence in _SENTENCE_PATTERN.finditer(note.text):
        if 1 in flags[sentence.start() : sentence.end()]:
            flags[sentence.start() : sentence.end()] = b"\1" * len(sentence[0])
    for slot in reversed(list(SLOT_PATTERN.finditer(note.text))):
        flags[slot.start() : slot.end()] = b"\0"
    return bytes(flags + b"\0").rjust(len(encoded_note.tokens), b"\0")  # adds the note prefix and the separator


def build_continuation_index(corpus: ShardedCorpus, output_directory: Path) -> None:
    """Write the continuation index of `corpus` to `output_directory`."""
    vocabulary = MetadataVocabulary.from_notes(corpus.notes)
    note_metadata, token_counts = vocabulary.encode_notes(corpus.notes), corpus.concatenate_arrays("token_counts")
    note_offsets = PADDING_LENGTH + lengths_to_offsets(token_counts)
    tokens = np.pad(corpus.concatenate_arrays("tokens"), PADDING_LENGTH, constant_values=ord(SEPARATOR_TOKEN))
    tokens[note_offsets[:-1]] += note_metadata[:, 0].astype(np.uint16)

    # Swap bytes so that suffixes sort in the order of their little-endian encoding.
    sort_keys = tokens.byteswap()
    suffix_offsets = divsufsort(sort_keys).astype(np.int32, copy=False)
    lcp_lengths = np.roll(np.minimum(kasai(sort_keys, suffix_offsets), MAX_SHAREABLE_LENGTH).astype(np.uint8), 1)
    lcp_lengths[0] = 0
    token_patients = np.pad(np.repeat(corpus.patients, token_counts), PADDING_LENGTH)
    is_fact = np.pad(corpus.concatenate_arrays("fact_flags"), PADDING_LENGTH)
    shareable_lengths, in_shareable_segment = compute_shareable_lengths(
        tokens, token_patients, corpus.patient_weights, is_fact, suffix_offsets, lcp_lengths
    )
    del sort_keys, token_patients, is_fact
    flags = np.pad(corpus.concatenate_arrays("token_flags"), PADDING_LENGTH)
    flags |= in_shareable_segment * np.uint8(SHAREABLE_SEGMENT_FLAG)
    flags |= quantize_surprisal(_compute_surprisal(suffix_offsets, lcp_lengths))

    slot_labels, slot_label_ids = corpus.merge_dictionaries("slot_labels", corpus.iter_arrays("slot_labels"))
    bigram_weights = _compute_bigram_weights(tokens, shareable_lengths, len(token_counts))
    note_patient_rows, patient_vectors = _compute_patient_vectors(corpus.patients, tokens, note_offsets, bigram_weights)
    arrays = {
        "tokens": tokens,
        "flags": flags,
        "bigram_weights": bigram_weights,
        "note_patient_rows": note_patient_rows,
        "patient_vectors": patient_vectors,
        "slot_offsets": np.flatnonzero(IS_SLOT[tokens]).astype(np.int32),
        "slot_label_ids": slot_label_ids.astype(np.min_scalar_type(len(slot_labels))),
        "note_offsets": note_offsets[:-1],
        "note_metadata": note_metadata,
    }
    save_arrays(output_directory, arrays)
    SuffixArray.save(output_directory, tokens, suffix_offsets, shareable_lengths)
    (output_directory / METADATA_VOCABULARY_FILENAME).write_text(vocabulary.model_dump_json(), encoding="utf-8")
    (output_directory / SLOT_LABELS_FILENAME).write_text(json.dumps(slot_labels, ensure_ascii=False), encoding="utf-8")


def _compute_patient_vectors(
    note_patients: Array, tokens: TokenArray, note_offsets: Array, bigram_weights: FloatArray
) -> tuple[Array, Array]:
    """Return each note's row index, and an int8 matrix with the bigram vector of each patient in `note_patients`.

    A patient's vector covers all their notes, which `note_offsets` locates in `tokens`.
    """
    patients, note_rows = np.unique(note_patients, return_inverse=True)
    notes_by_row: list[list[TokenArray]] = [[] for _ in patients]
    for row, (start, end) in zip(note_rows.tolist(), pairwise(note_offsets.tolist()), strict=True):
        notes_by_row[row].append(tokens[start:end])
    vectors = np.empty((len(patients), BIGRAM_VECTOR_SIZE), np.int8)
    for vector, patient_notes in zip(vectors, notes_by_row, strict=True):
        vector[:] = (127 * compute_bigram_vector(np.concatenate(patient_notes), bigram_weights)).round()
    return note_rows.astype(np.int32), vectors


def _compute_surprisal(suffix_offsets: Int32Array, lcp_lengths: LengthArray) -> FloatArray:
    """Return each token's negative log probability under a leave-one-out interpolated n-gram model.

    The n-gram counts come from the suffix array `suffix_offsets` and its `lcp_lengths`.
    """

    @lru_cache(maxsize=2)
    def count_other_occurrences(ngram_length: int) -> FloatArray:
        group_sizes = np.diff(np.flatnonzero(lcp_lengths < ngram_length), append=len(lcp_lengths))
        counts = np.empty(len(suffix_offsets), np.float32)
        counts[suffix_offsets] = np.repeat(group_sizes.astype(np.float32) - 1, group_sizes)
        return counts

    probabilities = (count_other_occurrences(1) + 1) / len(suffix_offsets)
    for context_length in _SURPRISAL_CONTEXT_LENGTHS:
        context_counts = count_other_occurrences(context_length)[:-context_length]
        next_token_probabilities = probabilities[context_length:]  # a view, updated in place
        next_token_probabilities *= _BACKOFF_PSEUDOCOUNT
        next_token_probabilities += count_other_occurrences(context_length + 1)[:-context_length]
        next_token_probabilities /= context_counts + _BACKOFF_PSEUDOCOUNT
    return np.asarray(-np.log(probabilities), np.float32)


def _compute_bigram_weights(tokens: TokenArray, shareable_lengths: LengthArray, note_count: int) -> FloatArray:
    """Return an inverse-frequency weight for each bigram hash in `tokens`, scaled by `note_count`.

    Bigrams that `shareable_lengths` excludes are not counted, so that rare text cannot influence suggestions.
    """
    counts = np.bincount(hash_bigrams(tokens)[shareable_lengths[:-1] >= 2], minlength=BIGRAM_HASH_COUNT)
    weights = np.log1p(note_count / np.maximum(counts, 1))
    return np.where(counts > 0, weights, 0).astype(np.float32)
