"""The ranker: a multilayer perceptron that scores candidates from their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from yibi.completion.candidates import Candidate, CompletionRequest
from yibi.completion.scoring.base import Scorer
from yibi.completion.scoring.features import FEATURE_NAMES, FEATURE_VERSION
from yibi.core.arrays import FloatArray

_MAX_LOGIT = 30  # prevents overflow in `exp`


@dataclass(frozen=True)
class MlpRanker:
    """A binary classifier with ReLU hidden layers, whose input columns are `FEATURE_NAMES`."""

    layers: list[tuple[FloatArray, FloatArray]]  # (weights, biases)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Load the ranker saved at `path`. Raise `ValueError` if it was trained on other features."""
        with np.load(path) as arrays:
            feature_version, feature_names = int(arrays["feature_version"]), tuple(arrays["feature_names"].tolist())
            if feature_version != FEATURE_VERSION:
                raise ValueError(f"{path}: feature_version is {feature_version}, expected {FEATURE_VERSION}.")
            if feature_names != FEATURE_NAMES:
                raise ValueError(f"{path}: feature_names is {feature_names}, expected {FEATURE_NAMES}.")
            layer_count = sum(name.startswith("weights_") for name in arrays)
            return cls([(arrays[f"weights_{index}"], arrays[f"biases_{index}"]) for index in range(layer_count)])

    def save(self, path: Path) -> None:
        """Write the layers to the .npz file at `path`, with the feature names and version."""
        parameters: dict[str, FloatArray] = {}
        for index, (weights, biases) in enumerate(self.layers):
            parameters |= {f"weights_{index}": weights, f"biases_{index}": biases}
        np.savez(path, allow_pickle=False, feature_version=FEATURE_VERSION, feature_names=FEATURE_NAMES, **parameters)

    def predict_logits(self, features: FloatArray) -> FloatArray:
        """Return the logit for each row of `features`."""
        activations = features
        for weights, biases in self.layers[:-1]:
            activations = np.maximum(activations @ weights + biases, 0)
        weights, biases = self.layers[-1]
        return np.asarray(activations @ weights + biases, np.float32).ravel()

    def predict_probabilities(self, features: FloatArray) -> FloatArray:
        """Return the probability of the positive class for each row of `features`."""
        odds = np.exp(self.predict_logits(features).clip(-_MAX_LOGIT, _MAX_LOGIT))
        return np.asarray(odds / (1 + odds), np.float32)


@dataclass
class MlpScorer(Scorer):
    """Scores candidates that have features with `ranker`. Other candidates keep their prior."""

    ranker: MlpRanker

    def score_candidates(self, request: CompletionRequest, candidates: Sequence[Candidate]) -> list[float]:
        feature_rows = [candidate.features for candidate in candidates if candidate.features is not None]
        predictions = iter(self.ranker.predict_probabilities(np.array(feature_rows)).tolist() if feature_rows else ())
        return [candidate.prior if candidate.features is None else next(predictions) for candidate in candidates]
