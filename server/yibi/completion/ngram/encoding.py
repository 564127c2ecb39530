"""Encodes text as 16-bit tokens: one for each character and one for each slot, so that all values compare equal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from yibi.core.arrays import BoolArray, FloatArray
from yibi.corpus.metadata import MAX_METADATA_ID
from yibi.text.segmentation import CLAUSE_TERMINATORS, SENTENCE_TERMINATORS, Span, segment_words
from yibi.text.slots import SLOT_PATTERN, format_slot

type TokenArray = NDArray[np.uint16]

# Special tokens are private-use characters.
VALUE_TOKEN, DATE_TOKEN, LATERALITY_TOKEN = "\ue000", "\ue001", "\ue002"
START_TOKEN = "\ue003"
SEPARATOR_TOKEN = "\ue004"  # no match or continuation crosses it
_SECTION_TOKEN_OFFSET = 0xE100
_TOKEN_ID_COUNT = 1 << 16

BIGRAM_HASH_COUNT = 1 << 16
BIGRAM_VECTOR_SIZE = 509
_BIGRAM_SIGNS = (np.arange(BIGRAM_HASH_COUNT) // BIGRAM_VECTOR_SIZE % 2 * 2 - 1).astype(np.int8)

_SLOT_TOKENS_BY_LABEL = {"日期": DATE_TOKEN, "侧": LATERALITY_TOKEN}
_SLOT_TOKEN_PATTERN = re.compile(f"[{VALUE_TOKEN}-{LATERALITY_TOKEN}]")
_UNIT_PATTERN = re.compile(r"[×μ0-9A-Za-z][/^×μ0-9A-Za-z-]+")
_CONTROL_CHARACTER_PATTERN = re.compile("[\0-\b\v-\x1f]")
_UNENCODABLE_CHARACTER_PATTERN = re.compile("[\ud800-\uf8ff\U00010000-\U0010ffff〔〕]")


def _build_lookup_table(tokens: Iterable[str]) -> BoolArray:
    """Return a table indexed by token id that is true for `tokens`."""
    table = np.zeros(_TOKEN_ID_COUNT, bool)
    table[[ord(token) for token in tokens]] = True
    return table


IS_SLOT = _build_lookup_table(VALUE_TOKEN + DATE_TOKEN + LATERALITY_TOKEN)
IS_CLAUSE_END = _build_lookup_table(CLAUSE_TERMINATORS)
IS_SENTENCE_END = _build_lookup_table(SENTENCE_TERMINATORS)
IS_OPENING_BRACKET = _build_lookup_table("“（(")
# A segment is the run of tokens between two boundaries.
IS_BOUNDARY = IS_SLOT | IS_CLAUSE_END | _build_lookup_table("、" + START_TOKEN + SEPARATOR_TOKEN)
IS_BOUNDARY[_SECTION_TOKEN_OFFSET : _SECTION_TOKEN_OFFSET + MAX_METADATA_ID + 1] = True


@dataclass(frozen=True, slots=True)
class EncodedText:
    """A token string with its word boundaries and slot labels."""

    tokens: str
    word_ends: bytes  # 1 for each token after which a continuation may end
    slot_labels: tuple[str, ...] = ()


def to_token_array(tokens: str) -> TokenArray:
    """Return the token ids of the token string `tokens`."""
    return np.frombuffer(tokens.encode("utf-16-le"), "<u2")


def to_token_strings(token_rows: TokenArray) -> list[str]:
    """Return a token string for each row of the zero-padded matrix `token_rows`."""
    token_strings: list[str] = token_rows.astype(np.uint32).view(f"U{token_rows.shape[1]}").ravel().tolist()
    return token_strings


def get_note_prefix(section_id: int) -> str:
    """Return the tokens that precede a note with `section_id`, which give an empty draft a context to match."""
    return chr(_SECTION_TOKEN_OFFSET + section_id) + START_TOKEN


def tokenize_text(text: str) -> str:
    """Return the token string of `text`, replacing each slot and each unencodable character with a special token."""
    parts = SLOT_PATTERN.split(text)
    parts[::2] = [
        _UNENCODABLE_CHARACTER_PATTERN.sub(SEPARATOR_TOKEN, _CONTROL_CHARACTER_PATTERN.sub("\n", literal))
        for literal in parts[::2]
    ]
    parts[1::2] = [_SLOT_TOKENS_BY_LABEL.get(label, VALUE_TOKEN) for label in parts[1::2]]
    return "".join(parts)


def encode_text(text: str, term_spans: Sequence[Span] = ()) -> EncodedText:
    """Encode `text`, whose values must already be slots. Each unit and each of `term_spans` counts as one word."""
    word_ends = bytearray(len(text))
    for end in accumulate(map(len, segment_words(text))):
        word_ends[end - 1] = 1
    for start, end in (*term_spans, *(match.span() for match in _UNIT_PATTERN.finditer(text))):
        word_ends[start:end] = bytes(end - start - 1) + b"\1"
    for match in reversed(list(SLOT_PATTERN.finditer(text))):
        word_ends[match.start() : match.end()] = b"\0"
    return EncodedText(tokenize_text(text), bytes(word_ends), tuple(SLOT_PATTERN.findall(text)))


def encode_special_tokens(tokens: str) -> EncodedText:
    """Wrap `tokens` as encoded text in which no continuation may end."""
    return EncodedText(tokens, bytes(len(tokens)))


def join_encoded_texts(encoded_texts: Sequence[EncodedText]) -> EncodedText:
    """Return the concatenation of `encoded_texts`."""
    return EncodedText(
        "".join([encoded_text.tokens for encoded_text in encoded_texts]),
        b"".join([encoded_text.word_ends for encoded_text in encoded_texts]),
        tuple([label for encoded_text in encoded_texts for label in encoded_text.slot_labels]),
    )


def decode_tokens(tokens: str, slot_labels: Iterable[str]) -> str:
    """Return the text of `tokens`, labelling its slots with successive `slot_labels`."""
    text, *literals = _SLOT_TOKEN_PATTERN.split(tokens)
    for literal, label in zip(literals, slot_labels, strict=False):
        text += format_slot(label) + literal
    return text


def hash_bigrams(tokens: TokenArray) -> TokenArray:
    """Return a 16-bit hash of each bigram along the last axis of `tokens`."""
    return tokens[..., :-1] * np.uint16(40503) + tokens[..., 1:]


def compute_bigram_vector(tokens: TokenArray, bigram_weights: FloatArray) -> FloatArray:
    """Return a unit vector of the distinct bigrams in `tokens`, by signed feature hashing with `bigram_weights`.

    Texts about the same disease have a high cosine similarity.
    """
    hashes = np.sort(hash_bigrams(tokens), kind="stable")  # selects radix sort, which is faster for 16-bit values
    distinct_hashes = np.concatenate([hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]]])
    signed_weights = bigram_weights.take(distinct_hashes) ** 2 * _BIGRAM_SIGNS.take(distinct_hashes)
    vector = np.bincount(distinct_hashes % BIGRAM_VECTOR_SIZE, signed_weights, BIGRAM_VECTOR_SIZE).astype(np.float32)
    vector /= np.float32((vector @ vector) ** 0.5 + 1e-9)
    return vector
