"""Store NumPy arrays in index directories. Most are memory-mapped; the largest are read from disk by span."""

import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from yibi.core.request_priority import yield_to_completions

type Array = NDArray[Any]
type FloatArray = NDArray[np.float32]
type BoolArray = NDArray[np.bool_]
type IndexArray = NDArray[np.intp]


def save_arrays(directory: Path, arrays: Mapping[str, Array]) -> None:
    """Write each of `arrays` to `directory` as <name>.npy, creating `directory` if needed."""
    directory.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(directory / f"{name}.npy", array)


def load_mmap(directory: Path, name: str) -> Array:
    """Return the array `name` in `directory`, memory-mapped and read-only."""
    # Convert to ndarray, because the memmap subclass slows down every indexing operation.
    return np.asarray(np.load(directory / f"{name}.npy", mmap_mode="r"))


def lengths_to_offsets(lengths: Array | list[int]) -> Array:
    """Return the start offsets of consecutive runs with these `lengths`, followed by the total length."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def to_structured_array(**fields: Array) -> Array:
    """Interleave the equal-length `fields` into a structured array, so that one read returns all of them."""
    [length] = {len(values) for values in fields.values()}
    structured_array = np.empty(length, [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        structured_array[name] = values
    return structured_array


class DiskArray:
    """A one-dimensional array that is read with file I/O instead of being memory-mapped.

    Every page of a mapped file that was ever accessed counts toward the server's resident memory; file reads do not.
    """

    def __init__(self, directory: Path, name: str) -> None:
        path = directory / f"{name}.npy"
        memory_map = np.load(path, mmap_mode="r")
        self.dtype, self._data_offset = memory_map.dtype, memory_map.offset
        self._file, self._lock = path.open("rb", buffering=0), threading.Lock()
        weakref.finalize(self, self._file.close)

    def read_spans(self, *spans: tuple[int, int]) -> Array:
        """Return the concatenated elements of the half-open `(start, end)` ranges in `spans`."""
        item_size, chunks = self.dtype.itemsize, []
        with self._lock:
            for start, end in spans:
                self._file.seek(self._data_offset + start * item_size)
                chunks.append(self._file.read((end - start) * item_size))
        return np.frombuffer(b"".join(chunks), self.dtype)


class RaggedDiskArray:
    """Rows of varying length, stored as a `DiskArray` of entries and a memory-mapped array of row offsets."""

    def __init__(self, directory: Path, name: str) -> None:
        self.row_offsets = load_mmap(directory, f"{name}_offsets")
        self._entries = DiskArray(directory, name)

    @staticmethod
    def save(directory: Path, name: str, row_offsets: Array, entries: Array) -> None:
        """Write `entries` and their `row_offsets` to `directory` under `name`."""
        save_arrays(directory, {name: entries, f"{name}_offsets": row_offsets.astype(np.int64)})

    @staticmethod
    def save_csr(directory: Path, name: str, matrix: csr_array, value_dtype: DTypeLike) -> None:
        """Write the rows of `matrix` to `directory` as `(column, value)` entries, casting values to `value_dtype`."""
        columns = matrix.indices.astype(np.int32, copy=False)
        entries = to_structured_array(column=columns, value=matrix.data.astype(value_dtype))
        RaggedDiskArray.save(directory, name, matrix.indptr, entries)

    def read_rows(self, start_row: int, end_row: int) -> Array:
        """Return the concatenated entries of the rows from `start_row` up to, but excluding, `end_row`."""
        return self._entries.read_spans((self.row_offsets[start_row], self.row_offsets[end_row]))

    def read_csr(self, row_indexes: Array, column_count: int) -> csr_array:
        """Return the rows at `row_indexes` of a matrix written by `save_csr`, with `column_count` columns."""
        yield_to_completions()
        starts, ends = self.row_offsets[row_indexes], self.row_offsets[row_indexes + 1]
        entries = self._entries.read_spans(*zip(starts.tolist(), ends.tolist(), strict=True))
        row_offsets = lengths_to_offsets(ends - starts).astype(np.int32)
        values = entries["value"].astype(np.float32)
        return csr_array((values, entries["column"], row_offsets), (len(row_indexes), column_count))
