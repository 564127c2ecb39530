"""Entity tagging with an exported model under ONNX Runtime."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from yibi.core.errors import YibiError
from yibi.core.request_priority import yield_to_completions
from yibi.extraction.entities.bioes import OUTSIDE, ViterbiDecoder, decode_with_balanced_brackets
from yibi.extraction.entities.features import FeatureEncoder, Vocabulary
from yibi.extraction.entities.segments import normalize_text, split_segments, trim_span
from yibi.extraction.label_mapping import LabelMapping
from yibi.extraction.model_files import (
    METADATA_FILENAME,
    ONNX_FILENAME,
    ModelMetadata,
    VersionedFile,
    load_onnx_session,
    read_model_json,
)

VOCABULARY_FILENAME = "features.json"
TRANSITIONS_FILENAME = "transitions.json"


class TaggerMetadata(ModelMetadata):
    """The schema of the tagger's meta.json."""

    labels: LabelMapping


class Transitions(VersionedFile):
    """The schema of transitions.json: the CRF scores, with `labels` in the order of the model's output tags."""

    labels: list[str]
    start: list[float]
    steps: list[list[float]]
    end: list[float]

    def create_decoder(self) -> ViterbiDecoder:
        """Return a Viterbi decoder that uses these scores."""
        return ViterbiDecoder(*(np.array(scores, np.float32) for scores in (self.start, self.steps, self.end)))


def compute_vocabulary_hash(vocabulary: Vocabulary, transitions: Transitions) -> str:
    """Return a SHA-256 hash of `vocabulary` and `transitions`.

    The ONNX model stores this hash, so that files from different models cannot be mixed.
    """
    vocabulary_fields = [vocabulary.features, vocabulary.characters, vocabulary.grams, vocabulary.glossaries]
    transition_fields = [transitions.labels, transitions.start, transitions.steps, transitions.end]
    return hashlib.sha256(json.dumps([vocabulary_fields, transition_fields]).encode()).hexdigest()


class Tagger:
    """A named entity tagger, loaded from the `entities` subdirectory of a model directory."""

    def __init__(self, directory: Path) -> None:
        self.metadata = read_model_json(directory / METADATA_FILENAME, TaggerMetadata)
        transitions = read_model_json(directory / TRANSITIONS_FILENAME, Transitions)
        vocabulary = read_model_json(directory / VOCABULARY_FILENAME, Vocabulary)
        self._session = load_onnx_session(directory / ONNX_FILENAME, compute_vocabulary_hash(vocabulary, transitions))
        self._labels = transitions.labels
        if set(self._labels) != set(self.metadata.labels):
            raise YibiError(
                f"{directory / METADATA_FILENAME} must list the labels that were trained: {', '.join(self._labels)}."
            )
        self._decoder = transitions.create_decoder()
        self._feature_encoder = FeatureEncoder(vocabulary)

    def predict_mentions(self, text: str) -> list[tuple[int, int, str]]:
        """Return `(start, end, label)` for each mention in `text`, in order.

        Sentences are tagged independently, so the result for one does not depend on its neighbours.
        """
        return self.predict_with_penalties(text, [0])[0]

    def predict_with_penalties(self, text: str, penalties: Sequence[float]) -> list[list[tuple[int, int, str]]]:
        """Return the mentions in `text` once for each of `penalties`, running the network only once.

        A penalty is subtracted from the score of the OUTSIDE tag, so a higher one trades precision for recall.
        """
        text = normalize_text(text)
        results: list[list[tuple[int, int, str]]] = [[] for _ in penalties]
        for segment_start, segment_end in split_segments(text):
            yield_to_completions()
            segment = text[segment_start:segment_end]
            [emissions] = self._session.run(None, {"ids": self._feature_encoder.encode(segment)[None]})
            for penalty, mentions in zip(penalties, results, strict=True):
                scores = emissions[0].copy()
                scores[:, OUTSIDE] -= penalty
                for start, end, label_index in decode_with_balanced_brackets(self._decoder.decode(scores), segment):
                    if span := trim_span(text, segment_start + start, segment_start + end):
                        mentions.append((*span, self._labels[label_index]))
        return results
