"""A suffix array on disk. A memory-mapped sparse subset serves frequent patterns; other entries are read on demand."""

from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from yibi.completion.ngram.encoding import TokenArray
from yibi.core.arrays import Array, DiskArray, load_mmap, save_arrays, to_structured_array

SAMPLE_SIZE = 64  # occurrences used per pattern, which makes the cost independent of the corpus size
_SPARSE_STRIDE = 32
_KEY_TOKEN_COUNT = 4  # leading tokens of each sparse entry that are packed into an integer search key
_BIN_MIDPOINTS = 2 * np.arange(SAMPLE_SIZE) + 1  # in half bins


class SuffixRange(NamedTuple):
    """The suffixes that start with a pattern."""

    occurrence_count: int  # accurate to `_SPARSE_STRIDE` for a frequent pattern, otherwise exact
    entries: Array  # `offset` and `shareable_length` of every suffix, or of the sparse ones for a frequent pattern

    def sample_entries(self) -> Array:
        """Return at most `SAMPLE_SIZE` evenly spaced entries.

        Suffixes are sorted, so each continuation is sampled in proportion to its frequency.
        """
        entry_count = len(self.entries)
        if entry_count <= SAMPLE_SIZE:
            return self.entries
        return self.entries.take(_BIN_MIDPOINTS * entry_count // (2 * SAMPLE_SIZE))


class SuffixArray:
    """Searches `tokens` with the suffix array saved in `directory`."""

    def __init__(self, directory: Path, tokens: TokenArray) -> None:
        self._tokens = tokens.data
        self._entries = DiskArray(directory, "suffixes")
        self._sparse_entries = load_mmap(directory, "sparse_suffixes")
        self._sparse_keys = load_mmap(directory, "sparse_keys").data

    @staticmethod
    def save(directory: Path, tokens: TokenArray, suffix_offsets: Array, shareable_lengths: Array) -> None:
        """Write the sorted `suffix_offsets` of `tokens` to `directory`. `shareable_lengths` is indexed by offset."""
        entries = to_structured_array(offset=suffix_offsets, shareable_length=shareable_lengths[suffix_offsets])
        token_windows = sliding_window_view(np.pad(tokens, (0, _KEY_TOKEN_COUNT)), _KEY_TOKEN_COUNT)
        keys = token_windows[suffix_offsets[::_SPARSE_STRIDE]].view(">u8").ravel().astype(np.uint64)
        save_arrays(directory, {"suffixes": entries, "sparse_suffixes": entries[::_SPARSE_STRIDE], "sparse_keys": keys})

    def find_range(self, pattern: str) -> SuffixRange | None:
        """Return the suffixes that start with the token string `pattern`, or None if it is absent or not shareable."""
        tokens, pattern_length, pattern_bytes = self._tokens, len(pattern), pattern.encode("utf-16-le")

        def read_prefix(offset: int) -> bytes:
            return tokens[offset : offset + pattern_length].tobytes()

        key_size = 2 * _KEY_TOKEN_COUNT
        key_prefix = pattern_bytes[:key_size]
        start = bisect_left(self._sparse_keys, int.from_bytes(key_prefix.ljust(key_size, b"\0")))
        end = bisect_right(self._sparse_keys, int.from_bytes(key_prefix.ljust(key_size, b"\xff")))
        if pattern_length > _KEY_TOKEN_COUNT:
            offsets = self._sparse_entries["offset"]
            start = bisect_left(offsets, pattern_bytes, start, end, key=read_prefix)
            end = bisect_right(offsets, pattern_bytes, start, end, key=read_prefix)
        if end - start >= SAMPLE_SIZE:
            occurrence_count, entries = _SPARSE_STRIDE * (end - start), self._sparse_entries[start:end]
        else:
            # Each end of the exact range is within one stride of the sparse range.
            block = self._entries.read_spans((_SPARSE_STRIDE * max(start - 1, 0), _SPARSE_STRIDE * end))
            offsets = block["offset"]
            start = bisect_left(offsets, pattern_bytes, 0, min(_SPARSE_STRIDE, len(block)), key=read_prefix)
            end = bisect_right(offsets, pattern_bytes, max(start, len(block) - _SPARSE_STRIDE), key=read_prefix)
            occurrence_count, entries = end - start, block[start:end]
        if not occurrence_count:
            return None
        _, shareable_length = entries.item(0)
        return SuffixRange(occurrence_count, entries) if shareable_length >= pattern_length else None
