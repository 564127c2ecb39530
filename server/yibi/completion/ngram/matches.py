"""Finds and weights earlier occurrences of the tokens before the caret, in the corpus and in the patient's text."""

import math
from dataclasses import dataclass
from enum import IntEnum
from string import ascii_letters

import numpy as np

from yibi.completion.ngram.encoding import (
    BIGRAM_HASH_COUNT,
    IS_CLAUSE_END,
    SEPARATOR_TOKEN,
    TokenArray,
    compute_bigram_vector,
    get_note_prefix,
    hash_bigrams,
)
from yibi.completion.ngram.index import (
    LEFT_CONTEXT_LENGTH,
    MAX_CONTINUATION_LENGTH,
    NEGATED_FLAG,
    SHAREABLE_SEGMENT_FLAG,
    SURPRISAL_BY_FLAGS,
    WORD_END_FLAG,
    ContinuationIndex,
)
from yibi.completion.ngram.patient_text import PatientText
from yibi.completion.ngram.suffix_array import SuffixRange
from yibi.core.arrays import BoolArray, FloatArray, IndexArray
from yibi.extraction.negation import ends_in_negation_scope
from yibi.patient.models import NoteContext

BACKOFF_LEVEL_COUNT = 4
MAX_PATIENT_MATCH_COUNT = 32
_CONTEXT_LENGTHS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 24)
_MIN_BACKOFF_COUNT_RATIO = 2.5
_BACKOFF_PSEUDOCOUNT = 6
_SIMILARITY_WINDOW_LENGTH = 120  # tokens before the caret
_NEGATION_CUE_PREFIXES = ("否", "未", "没", "不")
CONTINUATION_POSITIONS = np.arange(MAX_CONTINUATION_LENGTH)
_LEFT_CONTEXT_POSITIONS = np.arange(-LEFT_CONTEXT_LENGTH, 0)
_ONES = np.ones(LEFT_CONTEXT_LENGTH - 1, np.float32)  # a matrix product sums short rows faster than `sum`

# The names of `ContextMatches.request_features`.
CORPUS_FEATURE_NAMES = (
    *(f"log_level_{level}_{name}" for level in range(BACKOFF_LEVEL_COUNT) for name in ("context_length", "count")),
    "max_context_similarity",
    "max_patient_similarity",
)
PATIENT_TEXT_FEATURE_NAMES = ("log_patient_text_match_length", "log_record_match_length")


class WeightColumn(IntEnum):
    """The columns of `ContextMatches.weights`. Each is one scheme for weighting matches."""

    # Corpus matches, uniform within one backoff level. Level 0 has the longest context.
    LEVEL_0 = 0
    LEVEL_1 = 1
    LEVEL_2 = 2
    LEVEL_3 = 3
    # Corpus matches, interpolated across levels, then reweighted by one property each.
    INTERPOLATED = 4
    SIMILAR_CONTEXT = 5
    NEAREST_CONTEXT = 6
    SIMILAR_PATIENT = 7
    SAME_SECTION = 8
    SAME_NOTE_TYPE_AND_DEPARTMENT = 9
    SIMILAR_POSITION = 10
    # Matches in the patient's text. The first three are weighted by match length.
    RECORD = 11
    DRAFT = 12
    PATIENT_TEXT = 13
    PATIENT_TEXT_LONGEST_MATCH = 14
    PATIENT_TEXT_UNIFORM = 15


_WEIGHT_COLUMN_COUNT = len(WeightColumn)


@dataclass(frozen=True, slots=True)
class ContextMatches:
    """Occurrences of the context and the tokens that follow them. Each array has one row per match."""

    offsets: IndexArray  # of the first token after the context
    tokens: TokenArray  # zero from the first token that may not be displayed
    word_ends: BoolArray
    surprisal: FloatArray
    weights: FloatArray  # one column per `WeightColumn`
    request_features: list[float]


def match_in_corpus(index: ContinuationIndex, patient_text: PatientText, context: NoteContext) -> ContextMatches:
    """Return a sample of the matches in `index` for the end of the draft in `patient_text`, weighted for `context`."""
    draft_tokens = patient_text.draft_tokens
    metadata_ids = index.metadata_vocabulary.encode_metadata(context)
    context_tokens = get_note_prefix(section_id=metadata_ids[0]) + draft_tokens[-_CONTEXT_LENGTHS[-1] :]
    levels = _select_backoff_levels(index, context_tokens)
    samples = [suffix_range.sample_entries() for _, suffix_range in levels]
    sample_sizes = [len(sample) for sample in samples]
    context_offsets, shareable_lengths = (
        np.concatenate([*(sample[field] for sample in samples), CONTINUATION_POSITIONS[:0]])
        for field in ("offset", "shareable_length")
    )
    context_lengths = np.array([context_length for context_length, _ in levels], int).repeat(sample_sizes)
    offsets = context_offsets + context_lengths
    token_windows, flags = index.token_windows[offsets - LEFT_CONTEXT_LENGTH], index.flag_windows[offsets]
    # The shareable length includes the context, so a rare segment cannot be extracted by successive requests.
    is_displayable = (shareable_lengths - context_lengths)[:, None] > CONTINUATION_POSITIONS
    # Text that is negated in the corpus must not be suggested as affirmed. The draft's cue may be incomplete.
    if not ends_in_negation_scope(draft_tokens) and not draft_tokens.endswith(_NEGATION_CUE_PREFIXES):
        is_displayable[flags[:, 0] & NEGATED_FLAG > 0] = False

    weights, level_features = _compute_backoff_weights(levels, sample_sizes)
    interpolated_weights = weights[:, WeightColumn.INTERPOLATED]
    note_indices = index.note_offsets.searchsorted(offsets - 1, "right") - 1
    # The rest of a note may raise the weight of a match only if the match's whole segment is shareable.
    is_shareable = flags[:, 0] & SHAREABLE_SEGMENT_FLAG > 0
    left_contexts = token_windows[:, :LEFT_CONTEXT_LENGTH]
    context_similarities = _score_context_similarity(index, patient_text, left_contexts) * is_shareable
    patient_similarities = _score_patient_similarity(index, patient_text, note_indices) * is_shareable
    max_context_similarity = context_similarities.max(initial=0)
    max_patient_similarity = patient_similarities.max(initial=0)
    context_deltas = context_similarities - max_context_similarity
    patient_deltas = patient_similarities - max_patient_similarity
    request_ids = np.array(metadata_ids)
    # An unknown metadata value (id 0) matches every note.
    has_same_metadata = (index.note_metadata.take(note_indices, 0) == request_ids) | (request_ids == 0)
    log_position_ratios = np.log((offsets - index.note_offsets[note_indices] + 20) / (len(draft_tokens) + 22))
    weights[:, WeightColumn.SIMILAR_CONTEXT] = interpolated_weights * np.exp(6 * context_deltas)
    weights[:, WeightColumn.NEAREST_CONTEXT] = np.sqrt(interpolated_weights) * np.exp(16 * context_deltas)
    weights[:, WeightColumn.SIMILAR_PATIENT] = interpolated_weights * np.exp(
        8 * patient_deltas / (max_patient_similarity + 0.4)
    )
    weights[:, WeightColumn.SAME_SECTION] = interpolated_weights * has_same_metadata[:, 0]
    weights[:, WeightColumn.SAME_NOTE_TYPE_AND_DEPARTMENT] = interpolated_weights * (
        has_same_metadata[:, 1] & has_same_metadata[:, 2]
    )
    weights[:, WeightColumn.SIMILAR_POSITION] = interpolated_weights * np.exp(-3 * np.abs(log_position_ratios))
    return ContextMatches(
        offsets=offsets,
        tokens=token_windows[:, LEFT_CONTEXT_LENGTH:] * is_displayable,
        word_ends=flags & WORD_END_FLAG > 0,
        surprisal=SURPRISAL_BY_FLAGS.take(flags),
        weights=weights,
        request_features=[*level_features, max_context_similarity, max_patient_similarity],
    )


def match_in_patient_text(patient_text: PatientText) -> ContextMatches:
    """Return the longest earlier matches in `patient_text` for the tokens before its caret."""
    tokens, caret = patient_text.tokens, patient_text.caret
    offsets = (tokens[: caret - 1] == tokens[caret - 1]).nonzero()[0][-1000:] + 1
    left_context = tokens[caret - LEFT_CONTEXT_LENGTH : caret]
    is_equal = tokens.take(offsets[:, None] + _LEFT_CONTEXT_POSITIONS) == left_context
    is_equal &= left_context != ord(SEPARATOR_TOKEN)
    is_equal[:, 0] = False  # a sentinel for `argmin`
    match_lengths = is_equal[:, ::-1].argmin(1)
    top_indices = match_lengths.argsort(kind="stable")[-MAX_PATIENT_MATCH_COUNT:]
    top_indices = top_indices[match_lengths[top_indices] >= _get_min_context_length(patient_text.draft_tokens[-30:])]
    offsets, match_lengths = offsets[top_indices], match_lengths[top_indices]
    window_offsets = offsets[:, None] + CONTINUATION_POSITIONS
    next_tokens = tokens.take(window_offsets)

    # Stop after one clause, so that copying stays deliberate. Leading punctuation ends the previous clause.
    is_stop = next_tokens == ord(SEPARATOR_TOKEN)
    is_stop[:, 2:] |= IS_CLAUSE_END.take(next_tokens[:, 1:-1])
    length_weights = np.minimum(match_lengths, 12) ** 2.5
    in_draft = offsets >= patient_text.draft_start
    max_match_length = match_lengths.max(initial=0)
    weights = np.zeros((len(offsets), _WEIGHT_COLUMN_COUNT), np.float32)
    weights[:, WeightColumn.PATIENT_TEXT] = length_weights
    weights[:, WeightColumn.DRAFT] = length_weights * in_draft
    weights[:, WeightColumn.RECORD] = length_weights * ~in_draft
    weights[:, WeightColumn.PATIENT_TEXT_LONGEST_MATCH] = match_lengths == max_match_length
    weights[:, WeightColumn.PATIENT_TEXT_UNIFORM] = 1
    return ContextMatches(
        offsets=offsets,
        tokens=next_tokens * ~np.logical_or.accumulate(is_stop, 1),
        word_ends=patient_text.word_ends.take(window_offsets),
        surprisal=np.zeros(window_offsets.shape, np.float32),
        weights=weights,
        request_features=[np.log1p(max_match_length), np.log1p(match_lengths[~in_draft].max(initial=0))],
    )


def _select_backoff_levels(index: ContinuationIndex, context_tokens: str) -> list[tuple[int, SuffixRange]]:
    """Return `(length, range)` for the longest shareable suffix of `context_tokens` in `index`, then for shorter ones.

    Each level occurs at least `_MIN_BACKOFF_COUNT_RATIO` times as often as the previous level.
    """
    suffix_ranges = []
    for length in _CONTEXT_LENGTHS:
        pattern = context_tokens[-length:]
        if len(pattern) < length or not (suffix_range := index.suffix_array.find_range(pattern)):
            break
        suffix_ranges.append((length, suffix_range))
    min_length = _get_min_context_length(context_tokens)
    levels: list[tuple[int, SuffixRange]] = []
    for length, suffix_range in reversed(suffix_ranges):
        if length < min_length:
            break
        if not levels or suffix_range.occurrence_count >= _MIN_BACKOFF_COUNT_RATIO * levels[-1][1].occurrence_count:
            levels.append((length, suffix_range))
    return levels[:BACKOFF_LEVEL_COUNT]


def _compute_backoff_weights(
    levels: list[tuple[int, SuffixRange]], sample_sizes: list[int]
) -> tuple[FloatArray, list[float]]:
    """Return a weight matrix with its level and interpolated columns filled, and the request features of `levels`.

    The matrix has `sample_sizes[n]` consecutive rows for level n.
    """
    weights = np.zeros((sum(sample_sizes), _WEIGHT_COLUMN_COUNT), np.float32)
    level_features = [0.0] * (2 * BACKOFF_LEVEL_COUNT)
    start, remaining_mass = 0, 1.0
    for level, ((context_length, (count, _)), sample_size) in enumerate(zip(levels, sample_sizes, strict=True)):
        level_mass = remaining_mass * count / (count + _BACKOFF_PSEUDOCOUNT)
        weights[start : start + sample_size, level] = 1 / sample_size
        weights[start : start + sample_size, WeightColumn.INTERPOLATED] = level_mass / sample_size
        level_features[2 * level : 2 * level + 2] = math.log1p(context_length), math.log(min(count, 2000))
        start += sample_size
        remaining_mass -= level_mass
    return weights, level_features


def _get_min_context_length(context_tokens: str) -> int:
    """Return the length of the Latin word that ends `context_tokens`.

    A context must cover the whole word, so that aspl is not continued like Epley.
    """
    return len(context_tokens) - len(context_tokens.rstrip(ascii_letters))


def _score_context_similarity(
    index: ContinuationIndex, patient_text: PatientText, left_contexts: TokenArray
) -> FloatArray:
    """Return the weighted fraction of each `left_contexts` row's bigrams that occur shortly before the caret."""
    recent_tokens = patient_text.tokens[patient_text.caret - _SIMILARITY_WINDOW_LENGTH : patient_text.caret]
    is_recent = np.zeros(BIGRAM_HASH_COUNT, bool)
    is_recent[hash_bigrams(recent_tokens)] = True
    bigram_hashes = hash_bigrams(left_contexts).astype(np.intp)
    weights = index.bigram_weights.take(bigram_hashes)
    similarities: FloatArray = (weights * is_recent.take(bigram_hashes)) @ _ONES / (weights @ _ONES + 10)
    return similarities


def _score_patient_similarity(
    index: ContinuationIndex, patient_text: PatientText, note_indices: IndexArray
) -> FloatArray:
    """Return the cosine similarity between `patient_text` and the patient of each of the `note_indices` in `index`."""
    quantized_vectors = index.patient_vectors.take(index.note_patient_rows[note_indices], 0).astype(np.float32)
    request_vector = compute_bigram_vector(patient_text.tokens, index.bigram_weights)
    similarities: FloatArray = quantized_vectors @ request_vector / 127
    return similarities
