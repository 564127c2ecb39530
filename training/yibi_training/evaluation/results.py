"""Result types of evaluation and cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Literal

from yibi_training.data.documents import Document
from yibi_training.metrics import Scores, compute_negation_accuracy, score_assertions, score_entities, score_relations

ComparisonKind = Literal["entities", "overlap", "assertions", "relations"]


@dataclass(frozen=True)
class Comparison:
    """The gold and predicted documents for one table of scores."""

    name: str
    kind: ComparisonKind
    gold: Sequence[Document]
    predicted: Sequence[Document]

    def compute_scores(self) -> Scores:
        """Score `predicted` against `gold` with the metric for `kind`."""
        if self.kind == "relations":
            return score_relations(self.gold, self.predicted)
        if self.kind == "assertions":
            return score_assertions(self.gold, self.predicted)
        return score_entities(self.gold, self.predicted, overlap=self.kind == "overlap")


@dataclass(frozen=True)
class Evaluation:
    """The comparisons, warnings and per-fold scores of one evaluation run."""

    comparisons: list[Comparison]
    warnings: list[str] = field(default_factory=list)
    fold_f1_scores: list[float] = field(default_factory=list)  # empty except in cross-validation

    def compute_scalar_metrics(self) -> dict[str, float]:
        """Return the metrics that are not per type: negation accuracy and the statistics of the fold F1 scores."""
        metrics = {}
        for comparison in self.comparisons:
            if comparison.kind == "assertions":
                metrics["negation_accuracy"] = compute_negation_accuracy(comparison.gold, comparison.predicted)
        if self.fold_f1_scores:
            metrics |= {"fold_f1_mean": mean(self.fold_f1_scores), "fold_f1_deviation": stdev(self.fold_f1_scores)}
        return {name: round(value, 2) for name, value in metrics.items()}

    def to_dict(self) -> dict[str, object]:
        """Return all scores as a JSON-serializable dictionary."""
        tables = {comparison.name: comparison.compute_scores().to_dict() for comparison in self.comparisons}
        return {
            **tables,
            **self.compute_scalar_metrics(),
            **({"folds": [round(f1, 2) for f1 in self.fold_f1_scores]} if self.fold_f1_scores else {}),
        }


TITLES = {
    "entities_strict": "Entities, strict",
    "entities_overlap": "Entities, overlap",
    "assertions": "Assertions, gold entities",
    "relations": "Relations, gold entities",
    "relations_end_to_end": "Relations, predicted entities",
    "negation_accuracy": "Negation accuracy",
    "fold_f1_mean": "Mean F1 of the folds",
    "fold_f1_deviation": "Standard deviation of fold F1",
}


def build_entity_comparisons(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Comparison]:
    """Return the strict and overlap comparisons of the mentions in `gold` and `predicted`."""
    return [
        Comparison("entities_strict", "entities", gold, predicted),
        Comparison("entities_overlap", "overlap", gold, predicted),
    ]
