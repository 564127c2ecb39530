"""The ranker's input features for n-gram continuations."""

import numpy as np

from yibi.completion.ngram.encoding import (
    BIGRAM_HASH_COUNT,
    IS_BOUNDARY,
    IS_CLAUSE_END,
    IS_SENTENCE_END,
    IS_SLOT,
    hash_bigrams,
)
from yibi.completion.ngram.matches import CORPUS_FEATURE_NAMES, PATIENT_TEXT_FEATURE_NAMES, WeightColumn
from yibi.completion.ngram.patient_text import PatientText
from yibi.completion.ngram.trie import ContinuationBatch
from yibi.core.arrays import FloatArray

# Increment this when the computation of a feature changes, and retrain the bundled ranker.
FEATURE_VERSION = 1

_WEIGHT_NAMES = [column.name.lower() for column in WeightColumn]
_PRIMARY_COLUMNS = np.array(
    [WeightColumn.LEVEL_0, WeightColumn.INTERPOLATED, WeightColumn.SIMILAR_CONTEXT, WeightColumn.PATIENT_TEXT]
)
_CONTINUATION_FEATURE_NAMES = (
    *(f"log_{name}_frequency" for name in _WEIGHT_NAMES),
    *(f"{_WEIGHT_NAMES[column]}_frequency" for column in _PRIMARY_COLUMNS),
    *(f"log_first_token_{_WEIGHT_NAMES[column]}_frequency" for column in _PRIMARY_COLUMNS),
    "max_patient_text_weight",
    "log_mean_surprisal",
    "log_length",
    "log_slot_count",
    "log_clause_end_count",
    "ends_with_clause_end",
    "ends_with_sentence_end",
    "starts_with_clause_end",
    "starts_with_slot",
    "log_bigram_weight",
    "record_overlap",
    "draft_overlap",
    "recent_text_overlap",
)
# These have the same value for every continuation of a request.
_REQUEST_FEATURE_NAMES = (
    *CORPUS_FEATURE_NAMES,
    *PATIENT_TEXT_FEATURE_NAMES,
    *(f"log_total_{name}_weight" for name in _WEIGHT_NAMES[WeightColumn.INTERPOLATED :]),
    "follows_clause_end",
    "follows_sentence_end",
    "follows_slot",
    "log_boundary_distance",
    "log_draft_length",
)
FEATURE_NAMES = (*_CONTINUATION_FEATURE_NAMES, *_REQUEST_FEATURE_NAMES)
REQUEST_FEATURE_COLUMNS = slice(len(_CONTINUATION_FEATURE_NAMES), None)

_FREQUENCY_SMOOTHING = 0.003
_RECENT_TOKEN_COUNT = 30
_MAX_BOUNDARY_DISTANCE = 12


def extract_features(batch: ContinuationBatch, patient_text: PatientText, bigram_weights: FloatArray) -> FloatArray:
    """Return a matrix with a row for each continuation in `batch` and a column for each of `FEATURE_NAMES`.

    Overlap with `patient_text` is weighted by `bigram_weights`, which is indexed by bigram hash.
    """
    matches, tokens = batch.matches, batch.tokens
    first_tokens, last_positions = tokens[:, 0], batch.lengths - 1
    last_tokens = tokens[np.arange(len(tokens)), last_positions]
    first_token_frequencies = (tokens[:, :1] == matches.tokens[:, 0]) @ matches.weights[:, _PRIMARY_COLUMNS]
    max_patient_text_weights = (batch.match_mask * matches.weights[:, WeightColumn.PATIENT_TEXT]).max(1, initial=0)
    scalar_features = [
        max_patient_text_weights**0.2 * matches.weight_totals[WeightColumn.PATIENT_TEXT] ** 0.2,
        np.log1p(_compute_mean_surprisal(batch)),
        np.log1p(last_positions),
        np.log1p(batch.slot_counts),
        np.log1p(IS_CLAUSE_END.take(tokens).sum(1)),
        IS_CLAUSE_END.take(last_tokens),
        IS_SENTENCE_END.take(last_tokens),
        IS_CLAUSE_END.take(first_tokens),
        IS_SLOT.take(first_tokens),
        *_compute_overlap_features(batch, patient_text, bigram_weights),
    ]
    features = np.empty((len(tokens), len(FEATURE_NAMES)), np.float32)
    np.concatenate(
        [
            np.log(batch.frequencies + _FREQUENCY_SMOOTHING) / 3,
            batch.frequencies[:, _PRIMARY_COLUMNS],
            np.log(first_token_frequencies + _FREQUENCY_SMOOTHING) / 3,
            np.array(scalar_features, np.float32).T,
        ],
        axis=1,
        out=features[:, : len(_CONTINUATION_FEATURE_NAMES)],
    )
    features[:, REQUEST_FEATURE_COLUMNS] = [
        *matches.request_features,
        *np.log1p(matches.weight_totals[WeightColumn.INTERPOLATED :]).tolist(),
        *_compute_caret_features(patient_text),
    ]
    return features


def _compute_mean_surprisal(batch: ContinuationBatch) -> FloatArray:
    """Return the total surprisal of each continuation in `batch`, averaged over its corpus matches."""
    corpus_mask = batch.match_mask & ~batch.matches.is_from_patient
    total_surprisal = (corpus_mask.astype(np.float32) @ batch.matches.surprisal * batch.token_mask).sum(1)
    mean_surprisal: FloatArray = total_surprisal / (corpus_mask.sum(1) + 1e-9)
    return mean_surprisal


def _compute_overlap_features(
    batch: ContinuationBatch, patient_text: PatientText, bigram_weights: FloatArray
) -> list[FloatArray]:
    """Return each continuation's log bigram weight, then its overlap with the record, the draft and the recent text.

    Overlap is the fraction of that weight whose bigrams occur in the given part of `patient_text`. It signals either
    topical relevance or repetition.
    """
    bigram_hashes = hash_bigrams(batch.tokens).astype(np.intp)
    weights = (bigram_weights.take(bigram_hashes) + 0.3) * batch.token_mask[:, 1:]
    total_weights = weights.sum(1)
    features = [np.log1p(total_weights)]
    patient_hashes = hash_bigrams(patient_text.tokens).astype(np.intp)
    is_present = np.zeros(BIGRAM_HASH_COUNT, bool)
    draft_start, caret = patient_text.draft_start, patient_text.caret
    for start, end in (0, draft_start), (draft_start, caret), (caret - _RECENT_TOKEN_COUNT, caret):
        span_hashes = patient_hashes[start : end - 1]
        is_present[span_hashes] = True
        features.append(np.vecdot(weights, is_present.take(bigram_hashes)) / total_weights)
        is_present[span_hashes] = False
    return features


def _compute_caret_features(patient_text: PatientText) -> list[float]:
    """Return the last five request features, which describe the position of the caret in `patient_text`."""
    recent_tokens = patient_text.tokens[patient_text.caret - _MAX_BOUNDARY_DISTANCE : patient_text.caret]
    previous_token = recent_tokens.item(-1)
    return [
        IS_CLAUSE_END.item(previous_token),
        IS_SENTENCE_END.item(previous_token),
        IS_SLOT.item(previous_token),
        np.log1p(IS_BOUNDARY.take(recent_tokens)[::-1].argmax()),
        np.log1p(len(patient_text.draft_tokens)) / 3,
    ]
