"""Represent the stored notes as shards: one dictionary of NumPy arrays for each batch of notes.

Building a shard is the slow part of indexing, and depends on nothing outside its batch. An import therefore rebuilds
only the shards of the batches that it changed, and the rest of indexing is array arithmetic.
"""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from yibi.core.arrays import Array, lengths_to_offsets
from yibi.notes.models import NO_PATIENT, NoteMetadata, get_source_weight

type Shard = dict[str, Array]

_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def dictionary_encode(name: str, rows: Iterable[Sequence[Hashable]]) -> Shard:
    """Encode `rows` of strings or tuples as integer codes, and return three arrays.

    `name` has the concatenated codes, `<name>_counts` the row lengths, and `<name>_values` each distinct value as a
    line of JSON, whose line index is its code.
    """
    codes_by_value: dict[Hashable, int] = {}
    encoded_rows = [[codes_by_value.setdefault(value, len(codes_by_value)) for value in row] for row in rows]
    return {
        name: np.array([code for row in encoded_rows for code in row], np.int32),
        f"{name}_counts": np.array([len(row) for row in encoded_rows], np.int32),
        f"{name}_values": np.frombuffer("\n".join(map(_encode_json, codes_by_value)).encode(), np.uint8),
    }


@dataclass(frozen=True)
class ShardedCorpus:
    """The metadata of all notes, and their shards, each either in memory or in an .npz file."""

    notes: Sequence[NoteMetadata]
    shards: Sequence[Shard | Path]  # at least one, in the order of `notes`

    @cached_property
    def patients(self) -> Array:
        """Return the patient id of each note."""
        return np.array([note.patient for note in self.notes], np.int32)

    @cached_property
    def patient_weights(self) -> Array:
        """Return the `get_source_weight` of each patient id, and 0 for `NO_PATIENT`."""
        weights = np.zeros(self.patients.max(initial=0) + 1, np.uint8)
        weights[self.patients] = [get_source_weight(note.is_identified) for note in self.notes]
        weights[NO_PATIENT] = 0
        return weights

    def iter_arrays(self, name: str) -> Iterator[Array]:
        """Yield the array `name` of each shard."""
        for shard in self.shards:
            if isinstance(shard, Path):
                with np.load(shard) as shard_file:
                    yield shard_file[name]
            else:
                yield shard[name]

    def concatenate_arrays(self, name: str) -> Array:
        """Return the concatenation of the array `name` over all shards."""
        return np.concatenate(list(self.iter_arrays(name)))

    def merge_dictionaries(self, name: str, codes_by_shard: Iterable[Array]) -> tuple[list[Any], Array]:
        """Merge the shards' dictionaries for `name`, keeping only the values that `codes_by_shard` refers to.

        Return the distinct values, and the concatenated codes remapped to index them.
        """
        merged_codes_by_json: dict[bytes, int] = {}
        merged_codes = []
        for dictionary, shard_codes in zip(self.iter_arrays(f"{name}_values"), codes_by_shard, strict=True):
            json_lines = dictionary.tobytes().split(b"\n")
            used_codes = np.flatnonzero(np.bincount(shard_codes))
            code_mapping = np.zeros(len(json_lines), np.int32)
            code_mapping[used_codes] = [
                merged_codes_by_json.setdefault(json_lines[code], len(merged_codes_by_json))
                for code in used_codes.tolist()
            ]
            merged_codes.append(code_mapping[shard_codes])
        return json.loads(b"[%b]" % b",".join(merged_codes_by_json)), np.concatenate(merged_codes)

    def decode_lists(self, name: str) -> tuple[list[Any], csr_array]:
        """Return the distinct values of the dictionary-encoded lists `name`, and their [note, value] matrix."""
        values, codes = self.merge_dictionaries(name, self.iter_arrays(name))
        return values, build_indicator_matrix(codes, self.concatenate_arrays(f"{name}_counts"), len(values))

    def count_patients(self, note_matrix: csr_array, weighted: bool = False) -> Array:
        """Return, for each column of `note_matrix`, the number of distinct patients with an entry in it.

        If `weighted`, return the sum of their `patient_weights` instead.
        """
        note_indexes = np.flatnonzero(self.patients != NO_PATIENT).astype(np.int32)
        shape = self.patients.max(initial=0) + 1, len(self.patients)
        coordinates = self.patients[note_indexes], note_indexes
        notes_by_patient = csr_array((np.ones(len(note_indexes), np.float32), coordinates), shape)
        patient_matrix = notes_by_patient @ note_matrix
        weights = np.repeat(self.patient_weights, np.diff(patient_matrix.indptr)) if weighted else None
        return np.bincount(patient_matrix.indices, weights, minlength=note_matrix.shape[1])


def build_indicator_matrix(column_indexes: Array, row_lengths: Array, column_count: int) -> csr_array:
    """Return a CSR matrix of ones in which row i takes the next `row_lengths[i]` of `column_indexes`, in order."""
    ones = np.ones(len(column_indexes), np.float32)
    row_offsets = lengths_to_offsets(row_lengths).astype(np.int32)
    return csr_array((ones, column_indexes.astype(np.int32, copy=False), row_offsets), (len(row_lengths), column_count))
