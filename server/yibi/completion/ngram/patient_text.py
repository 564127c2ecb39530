"""The patient's record and the draft, encoded as tokens."""

import re
from bisect import bisect_left
from functools import cached_property, lru_cache

import numpy as np

from yibi.completion.ngram.encoding import (
    IS_SLOT,
    SEPARATOR_TOKEN,
    START_TOKEN,
    EncodedText,
    encode_special_tokens,
    encode_text,
    join_encoded_texts,
    to_token_array,
)
from yibi.completion.ngram.index import PADDING_LENGTH
from yibi.patient.models import Patient
from yibi.text.segmentation import SENTENCE_TERMINATORS
from yibi.text.slots import replace_with_slots
from yibi.text.value_spans import find_value_spans

# These limits, in characters, bound the cost of a keystroke. The text nearest the caret matters most.
_MAX_DRAFT_LENGTH = 6_000
_MAX_RECORD_LIST_LENGTH = 2_000
_DRAFT_START_ALIGNMENT = 1000  # keeps the cache key of a truncated draft stable between keystrokes
_CLAUSE_DELIMITERS = SENTENCE_TERMINATORS + "，；"  # no value or measurement name spans these
_CLAUSE_PATTERN = re.compile(f"[^{_CLAUSE_DELIMITERS}]{{1,200}}[{_CLAUSE_DELIMITERS}]?|[{_CLAUSE_DELIMITERS}]")

_PADDING = encode_special_tokens(SEPARATOR_TOKEN * PADDING_LENGTH)
_NOTE_SEPARATOR = encode_special_tokens(SEPARATOR_TOKEN + START_TOKEN)


class PatientText:
    """The tokens of `patient`'s conditions, medications and notes, then of `preceding_text`, with values as slots."""

    def __init__(self, preceding_text: str, patient: Patient) -> None:
        list_text = "，".join([*patient.conditions, *patient.medications])[:_MAX_RECORD_LIST_LENGTH]
        record_texts = filter(None, [list_text, *(note.text for note in patient.notes)])
        record_parts = [part for text in record_texts for part in (_NOTE_SEPARATOR, _encode_note(text))]
        excess_length = max(0, len(preceding_text) - _MAX_DRAFT_LENGTH)
        encoded_draft = _encode_draft(preceding_text[excess_length - excess_length % _DRAFT_START_ALIGNMENT :])
        encoded_text = join_encoded_texts([_PADDING, *record_parts, _NOTE_SEPARATOR, encoded_draft, _PADDING])
        self.draft_tokens = encoded_draft.tokens
        self.tokens = to_token_array(encoded_text.tokens)
        self.word_ends = np.frombuffer(encoded_text.word_ends, bool)
        self.caret = len(self.tokens) - PADDING_LENGTH
        self.draft_start = self.caret - len(self.draft_tokens)
        self._slot_labels = encoded_text.slot_labels

    def get_slot_labels(self, offset: int, count: int) -> tuple[str, ...]:
        """Return the labels of the first `count` slots at or after token `offset`."""
        start = bisect_left(self._slot_offsets, offset)
        return self._slot_labels[start : start + count]

    @cached_property
    def _slot_offsets(self) -> memoryview:
        return IS_SLOT.take(self.tokens).nonzero()[0].data


def _encode_draft(draft: str) -> EncodedText:
    """Encode `draft`, caching everything before its last clause, which is the only part that a keystroke changes."""
    last_clause_start = max(map(draft.rfind, _CLAUSE_DELIMITERS)) + 1
    return join_encoded_texts(
        [_encode_draft_prefix(draft[:last_clause_start]), _encode_clauses(draft[last_clause_start:])]
    )


def _encode_clauses(text: str) -> EncodedText:
    """Encode `text` one clause at a time, so that unchanged clauses are cache hits."""
    return join_encoded_texts([_encode_clause(clause) for clause in _CLAUSE_PATTERN.findall(text)])


# A cache hit requires the request to contain the whole key, so these caches leak nothing between patients.
_encode_note = lru_cache(maxsize=512)(_encode_clauses)
_encode_draft_prefix = lru_cache(maxsize=128)(_encode_clauses)


@lru_cache(maxsize=8192)
def _encode_clause(clause: str) -> EncodedText:
    """Encode `clause` with its values replaced by slots."""
    return encode_text(replace_with_slots(clause, find_value_spans(clause)))
