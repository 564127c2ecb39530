"""K-fold cross-validation. Each note is predicted by a model that had it in neither its training nor its dev set."""

import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from yibi.core.errors import YibiError
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.label_mapping import LabelMapping
from yibi.extraction.relations.classifier import RelationClassifier
from yibi_training.data.documents import Document
from yibi_training.data.splits import split_train_dev
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.train import train_entities
from yibi_training.evaluation.results import Comparison, Evaluation, build_entity_comparisons
from yibi_training.prediction import predict_entities, predict_relations
from yibi_training.relations.train import DEFAULT_EPOCHS, train_relations
from yibi_training.trainer import console


def split_folds(documents: Sequence[Document], fold_count: int, seed: int) -> list[list[Document]]:
    """Randomly split `documents` into `fold_count` folds using `seed`.

    Documents from the same source, and duplicates of a text, are assigned to the same fold.
    """
    groups: dict[str, list[Document]] = {}
    for document in documents:
        groups.setdefault(document.group or document.text, []).append(document)
    if len(groups) < fold_count:
        raise YibiError(f"{fold_count} folds need {fold_count} or more distinct notes; got {len(groups)}.")
    shuffled_groups = random.Random(seed).sample(list(groups.values()), len(groups))
    return [
        [document for group in shuffled_groups[fold_index::fold_count] for document in group]
        for fold_index in range(fold_count)
    ]


def cross_validate(
    documents: Sequence[Document],
    component: str,
    fold_count: int,
    seed: int,
    epochs: int | None,
    label_mapping: LabelMapping,
) -> Evaluation:
    """Train and evaluate `component` ("entities" or "relations") on `fold_count` folds of `documents`.

    `seed` controls the splits and training, `epochs` overrides the default epoch count, and `label_mapping` gives the
    entity types of custom labels.
    """

    def build_comparisons(gold: list[Document], predicted: list[Document]) -> list[Comparison]:
        if component == "entities":
            return build_entity_comparisons(gold, predicted)
        return [Comparison(component, "relations", gold, predicted)]

    def train_and_predict(
        train: list[Document], dev: list[Document], test: list[Document], output_directory: Path
    ) -> list[Document]:
        if component == "entities":
            config = TaggerConfig(seed=seed, epochs=epochs or TaggerConfig().epochs)
            train_entities(train, dev, output_directory, config, label_types=label_mapping)
            return predict_entities(Tagger(output_directory / component), test)
        train_relations(train, dev, output_directory, sources=[], epochs=epochs or DEFAULT_EPOCHS, seed=seed)
        return predict_relations(RelationClassifier(output_directory / component), test)

    folds, all_predictions, fold_f1_scores = split_folds(documents, fold_count, seed), [], []
    for fold_number, test in enumerate(folds, 1):
        console.print(f"Fold {fold_number} of {fold_count}")
        train, dev = split_train_dev([document for fold in folds if fold is not test for document in fold], seed)
        with TemporaryDirectory() as output_directory:
            predictions = train_and_predict(train, dev, test, Path(output_directory))
        all_predictions += predictions
        fold_f1_scores.append(build_comparisons(test, predictions)[0].compute_scores().total.f1)
    return Evaluation(
        build_comparisons([document for fold in folds for document in fold], all_predictions),
        fold_f1_scores=fold_f1_scores,
    )
