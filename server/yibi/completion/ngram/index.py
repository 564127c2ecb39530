"""The continuation index: the tokens of the corpus, their suffix array, and per-token and per-note arrays."""

import json
from bisect import bisect_left
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from yibi.completion.ngram.encoding import TokenArray
from yibi.completion.ngram.suffix_array import SuffixArray
from yibi.core.arrays import FloatArray, load_mmap
from yibi.corpus.metadata import METADATA_VOCABULARY_FILENAME, MetadataVocabulary

MAX_CONTINUATION_LENGTH = 40  # tokens
LEFT_CONTEXT_LENGTH = 48  # tokens before a match that are compared with the draft
# Separator tokens at both ends of a token array, which keep the window around any offset in bounds.
PADDING_LENGTH = 128
SLOT_LABELS_FILENAME = "slot_labels.json"

# Each token has a flag byte. The five high bits hold its surprisal, quantized with finer steps near 0.
WORD_END_FLAG, NEGATED_FLAG, SHAREABLE_SEGMENT_FLAG = 1, 2, 4
_MAX_SURPRISAL = 16
SURPRISAL_BY_FLAGS = (_MAX_SURPRISAL * ((np.arange(256) // 8) / 31) ** 2).astype(np.float32)


def quantize_surprisal(surprisal: FloatArray) -> NDArray[np.uint8]:
    """Return flag bytes that encode `surprisal` in their five high bits."""
    return np.asarray(31 * np.sqrt(np.clip(surprisal / _MAX_SURPRISAL, 0, 1)) + 0.5, np.uint8) * np.uint8(8)


class ContinuationIndex:
    """Memory-mapped read access to the continuation index in `directory`."""

    def __init__(self, directory: Path) -> None:
        vocabulary_json = (directory / METADATA_VOCABULARY_FILENAME).read_bytes()
        self.metadata_vocabulary = MetadataVocabulary.model_validate_json(vocabulary_json)
        self.tokens: TokenArray = load_mmap(directory, "tokens")
        # Row n of a window array starts at token offset n.
        self.token_windows = sliding_window_view(self.tokens, LEFT_CONTEXT_LENGTH + MAX_CONTINUATION_LENGTH)
        self.flag_windows = sliding_window_view(load_mmap(directory, "flags"), MAX_CONTINUATION_LENGTH)
        self.suffix_array = SuffixArray(directory, self.tokens)
        self.bigram_weights = load_mmap(directory, "bigram_weights")
        self.note_offsets = load_mmap(directory, "note_offsets")
        self.note_metadata = load_mmap(directory, "note_metadata")
        self.note_patient_rows = load_mmap(directory, "note_patient_rows")  # rows of `patient_vectors`
        self.patient_vectors = load_mmap(directory, "patient_vectors")
        # Memoryviews, because they are faster than arrays for scalar access.
        self._slot_offsets = load_mmap(directory, "slot_offsets").data
        self._slot_label_ids = load_mmap(directory, "slot_label_ids").data
        self._slot_labels: list[str] = json.loads((directory / SLOT_LABELS_FILENAME).read_bytes())

    def is_shareable(self, tokens: str) -> bool:
        """Return whether `tokens` occurs in the corpus and each of its segments meets the minimum patient count."""
        return self.suffix_array.find_range(tokens) is not None

    def get_slot_labels(self, offset: int, count: int) -> list[str]:
        """Return the labels of the first `count` slots at or after token `offset`."""
        start = bisect_left(self._slot_offsets, offset)
        return [self._slot_labels[label_id] for label_id in self._slot_label_ids[start : start + count]]
