"""Read the paragraph index: the character bigrams by which notes are retrieved, and the clauses to display."""

import re
from collections.abc import Iterable
from operator import add
from pathlib import Path

import numpy as np
from pydantic_core import from_json

from yibi.core.arrays import Array, RaggedDiskArray, load_mmap
from yibi.core.request_priority import yield_to_completions
from yibi.corpus.metadata import METADATA_VOCABULARY_FILENAME, MetadataVocabulary
from yibi.extraction.annotations import EntitySpan
from yibi.grounding.sentences import SourceClause
from yibi.text.slots import SLOT_PATTERN

_VALUE_PATTERN = re.compile(rf"{SLOT_PATTERN.pattern}|\d[\d.]*|[^\0-\ufffd]")


def get_search_bigrams(text: str) -> list[str]:
    """Return the distinct character bigrams of `text` in order of first occurrence, with values replaced by "0".

    Punctuation and units are included, because they indicate a note's author and style.
    """
    normalized_text = _VALUE_PATTERN.sub("0", text)
    return list(dict.fromkeys(map(add, normalized_text, normalized_text[1:], strict=False)))


def encode_bigrams(bigrams: Iterable[str]) -> Array:
    """Return a 32-bit code for each of `bigrams`, with the first character in the high 16 bits."""
    return np.frombuffer("".join(bigrams).encode("utf-16-be", "surrogatepass"), ">u4").astype(np.uint32)


def is_chinese_bigram(bigram_codes: Array) -> Array:
    """Return a mask of the `bigram_codes` that consist of two Chinese characters."""
    first, second = np.divmod(bigram_codes, 1 << 16)
    mask: Array = (np.minimum(first, second) >= 0x4E00) & (np.maximum(first, second) <= 0x9FFF)
    return mask


class ParagraphIndex:
    """The files that `build_paragraph_index` wrote. Each patient's notes are contiguous and in chronological order."""

    def __init__(self, directory: Path) -> None:
        vocabulary_json = (directory / METADATA_VOCABULARY_FILENAME).read_bytes()
        self.metadata_vocabulary = MetadataVocabulary.model_validate_json(vocabulary_json)
        self.note_metadata = load_mmap(directory, "note_metadata")
        # For each note, the index of the same patient's first note.
        self.first_note_indexes = load_mmap(directory, "first_note_indexes")
        self.bigram_codes = load_mmap(directory, "bigram_codes")
        self.bigram_idf = load_mmap(directory, "bigram_idf")
        # For each note, the number of its Chinese bigrams that are below the minimum patient count.
        self.rare_bigram_counts = load_mmap(directory, "rare_bigram_counts")
        # [section, earlier section]: the fraction of the earlier section's bigrams that the section repeats.
        self.section_repeat_rates = load_mmap(directory, "section_repeat_rates")
        self.notes_by_bigram = RaggedDiskArray(directory, "notes_by_bigram")  # TF-IDF, L2-normalized for each note
        self.bigrams_by_note = RaggedDiskArray(directory, "bigrams_by_note")  # 1-based position in the note
        self.terms_by_note = RaggedDiskArray(directory, "terms_by_note")  # relative frequencies of topic model terms
        self._clauses_by_note = RaggedDiskArray(directory, "clauses_by_note")

    def get_bigram_ids(self, bigrams: Iterable[str]) -> Array:
        """Return the id of each of `bigrams`, or the sentinel's id for one below the minimum patient count."""
        codes = encode_bigrams(bigrams)
        bigram_ids = self.bigram_codes.searchsorted(codes)
        # The last code is a sentinel that no bigram has.
        return np.where(self.bigram_codes[bigram_ids] == codes, bigram_ids, len(self.bigram_codes) - 1)

    def read_clauses(self, note_index: int, max_count: int) -> list[SourceClause]:
        """Return the first `max_count` clauses of the note at `note_index`."""
        yield_to_completions()
        clause_rows = from_json(self._clauses_by_note.read_rows(note_index, note_index + 1).tobytes())
        return [
            SourceClause(text, punctuation, is_numbered, tuple(map(EntitySpan._make, entities)))
            for text, punctuation, is_numbered, entities in clause_rows[:max_count]
        ]
