"""Trains the ranker by simulating the typing of held-out patients' notes against an index of the other notes."""

import math
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, batched, islice
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from yibi.completion.ngram.builder import build_continuation_index, build_token_shard
from yibi.completion.ngram.encoding import SEPARATOR_TOKEN, decode_tokens, encode_text, to_token_array
from yibi.completion.ngram.index import MAX_CONTINUATION_LENGTH, ContinuationIndex
from yibi.completion.ngram.patient_text import PatientText
from yibi.completion.ngram.trie import generate_continuations
from yibi.completion.scoring.features import REQUEST_FEATURE_COLUMNS, extract_features
from yibi.completion.scoring.mlp import MlpRanker
from yibi.core.arrays import BoolArray, FloatArray
from yibi.corpus.shards import ShardedCorpus
from yibi.notes.models import StoredNote
from yibi.patient.models import NoteContext, Patient, PriorNote
from yibi.text.segmentation import segment_words
from yibi.text.slots import SLOT_PATTERN

DEFAULT_REQUEST_COUNT = 24_000
_HELD_OUT_FRACTION = 0.2
_MAX_HELD_OUT_PATIENT_COUNT = 400
_MAX_NOTE_LENGTH = 5000
_MAX_PRIOR_NOTE_COUNT = 20
_CONSECUTIVE_CARET_COUNT = 30
_ACCEPT_PROBABILITY = 0.5
_MIN_ACCEPTED_PRIOR = 0.15
_CONTEXT_DROPOUT_PROBABILITY = 0.12
_MAX_TRUNCATED_DRAFT_LENGTH = 12
_EPOCH_COUNT = 6
_FEATURE_NOISE_STD = 0.7

type TrainingExamples = tuple[FloatArray, BoolArray]  # (features, labels)


def generate_training_examples(
    notes: Sequence[StoredNote], scratch_directory: Path, request_count: int = DEFAULT_REQUEST_COUNT
) -> TrainingExamples:
    """Simulate up to `request_count` requests on `notes`, and return the continuations' features and labels.

    A label is true if the note continues with that text. A temporary index is written in `scratch_directory`.
    """
    rng = random.Random(0)
    patients = sorted({note.patient for note in notes})
    held_out_count = min(math.ceil(_HELD_OUT_FRACTION * len(patients)), _MAX_HELD_OUT_PATIENT_COUNT)
    held_out_patients = set(rng.sample(patients, held_out_count))
    indexed_notes = [note for note in notes if note.patient not in held_out_patients]
    typing_sessions = [
        (text, context, carets)
        for text, context in _attach_contexts([note for note in notes if note.patient in held_out_patients])
        for carets in batched(_find_carets(text[:_MAX_NOTE_LENGTH]), _CONSECUTIVE_CARET_COUNT, strict=False)
    ]
    rng.shuffle(typing_sessions)
    with tempfile.TemporaryDirectory(dir=scratch_directory, ignore_cleanup_errors=True) as index_directory:
        corpus = ShardedCorpus(indexed_notes, [build_token_shard(indexed_notes)])
        build_continuation_index(corpus, Path(index_directory))
        index = ContinuationIndex(Path(index_directory))
        examples = (example for session in typing_sessions for example in _simulate_typing(index, *session, rng))
        features, labels = zip(*islice(examples, request_count), strict=True)
        del index, examples  # Windows cannot delete a memory-mapped file
    return np.concatenate(features), np.concatenate(labels)


def _simulate_typing(
    index: ContinuationIndex, text: str, context: NoteContext, carets: Sequence[int], rng: random.Random
) -> Iterator[TrainingExamples]:
    """Yield the examples of a request at each of the `carets` in `text`, skipping accepted completions.

    Users often accept an obviously correct completion, so real requests are concentrated on unpredictable text.
    """
    accepted_end = 0
    for caret in carets:
        if caret < accepted_end:
            continue
        preceding_text, request_context = _drop_context_randomly(text[:caret], context, rng)
        patient_text = PatientText(preceding_text, request_context.patient)
        batch = generate_continuations(index, patient_text, request_context)
        target = encode_text(text[caret : caret + 3 * MAX_CONTINUATION_LENGTH])
        target_tokens = to_token_array(target.tokens.ljust(MAX_CONTINUATION_LENGTH, SEPARATOR_TOKEN))
        labels = ((batch.tokens == target_tokens[:MAX_CONTINUATION_LENGTH]) | ~batch.token_mask).all(1)
        yield extract_features(batch, patient_text, index.bigram_weights), labels
        if rng.random() < _ACCEPT_PROBABILITY:
            accepted_length = batch.lengths[labels & (batch.priors > _MIN_ACCEPTED_PRIOR)].max(initial=0)
            accepted_end = caret + len(decode_tokens(target.tokens[:accepted_length], target.slot_labels))


def train_ranker(features: FloatArray, labels: BoolArray) -> MlpRanker:
    """Return a calibrated ranker trained to predict `labels` from `features`.

    `features` is standardized in place, because a copy would take about 500 MB.
    """
    feature_means = features.mean(0)
    features -= feature_means
    feature_scales = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features)) + 0.1
    features /= feature_scales
    request_features = features[:, REQUEST_FEATURE_COLUMNS].copy()
    classifier = MLPClassifier((64, 32), alpha=0.1, batch_size=512, learning_rate_init=0.002, random_state=0)
    checkpoints = []
    rng = np.random.default_rng(0)
    for _ in range(_EPOCH_COUNT):
        # Request features identify a request, so without noise the network could memorize each one.
        features[:, REQUEST_FEATURE_COLUMNS] = (
            _FEATURE_NOISE_STD * rng.standard_normal(request_features.shape, np.float32) + request_features
        )
        classifier.partial_fit(features, labels, classes=[False, True])
        checkpoints.append([parameter.copy() for parameter in (*classifier.coefs_, *classifier.intercepts_)])
    # Averaging the later checkpoints gives lower variance than using the last one.
    parameters = [np.mean(values, 0) for values in zip(*checkpoints[_EPOCH_COUNT // 3 :], strict=True)]
    weights, biases = parameters[:3], parameters[3:]

    # Platt scaling: noise and averaging miscalibrate the probabilities, which decide whether a list is displayed.
    features[:, REQUEST_FEATURE_COLUMNS] = request_features
    uncalibrated_ranker = MlpRanker(list(zip(weights, biases, strict=True)))
    logits = np.concatenate([uncalibrated_ranker.predict_logits(chunk) for chunk in np.array_split(features, 16)])
    in_top_quartile = logits >= np.quantile(logits, 0.75)
    if 0 < labels[in_top_quartile].mean() < 1:
        calibrator = LogisticRegression().fit(logits[in_top_quartile, None], labels[in_top_quartile])
        slope, intercept = np.float32(calibrator.coef_[0, 0]), np.float32(calibrator.intercept_[0])
        weights[-1], biases[-1] = slope * weights[-1], slope * biases[-1] + intercept

    # Fold the standardization into the first layer.
    weights[0] = weights[0] / feature_scales[:, None]
    biases[0] = biases[0] - feature_means @ weights[0]
    return MlpRanker(list(zip(weights, biases, strict=True)))


def _drop_context_randomly(preceding_text: str, context: NoteContext, rng: random.Random) -> tuple[str, NoteContext]:
    """Return `preceding_text` and `context` with random parts removed.

    Real requests may start mid-note, and may lack the section, the note type or the patient's record.
    """
    if rng.random() < _CONTEXT_DROPOUT_PROBABILITY:
        recent_text = preceding_text[-_MAX_TRUNCATED_DRAFT_LENGTH:]
        truncated_text = recent_text[rng.choice(_find_carets(recent_text)) :]
        if "〕" not in truncated_text:
            preceding_text = truncated_text
    if rng.random() < _CONTEXT_DROPOUT_PROBABILITY:
        context = context.model_copy(update={"patient": Patient()})
    if rng.random() < _CONTEXT_DROPOUT_PROBABILITY:
        context = context.model_copy(update={"section": None})
    if rng.random() < 0.5:
        context = context.model_copy(update={"note_type": None, "department": None})
    return preceding_text, context


def _attach_contexts(notes: Sequence[StoredNote]) -> Iterator[tuple[str, NoteContext]]:
    """Yield the text of each of the `notes` with a context that contains the same patient's preceding notes."""
    prior_notes_by_patient: dict[int, list[PriorNote]] = defaultdict(list)
    for note in notes:
        prior_notes = prior_notes_by_patient[note.patient]
        patient = Patient(notes=prior_notes[-_MAX_PRIOR_NOTE_COUNT:])
        yield (
            note.text,
            NoteContext(section=note.section, note_type=note.note_type, department=note.department, patient=patient),
        )
        prior_notes.append(PriorNote(text=note.text[:_MAX_NOTE_LENGTH], section=note.section))


def _find_carets(text: str) -> list[int]:
    """Return the offsets in `text` at which an input method would commit: word boundaries outside slots."""
    slot_offsets = {offset for slot in SLOT_PATTERN.finditer(text) for offset in range(slot.start() + 1, slot.end())}
    word_starts = accumulate(map(len, segment_words(text)[:-1]), initial=0)
    return [offset for offset in word_starts if offset not in slot_offsets]
