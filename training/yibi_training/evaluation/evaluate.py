"""Evaluation of an extractor on labelled notes."""

from collections.abc import Sequence

from yibi.extraction.label_mapping import LabelMapping, get_default_entity_type, map_labels
from yibi.extraction.pipeline import Extractor
from yibi_training.data.documents import Document, collect_labels, collect_signatures
from yibi_training.data.validation import find_unknown_labels
from yibi_training.evaluation.results import Comparison, Evaluation, build_entity_comparisons
from yibi_training.prediction import predict_assertions, predict_entities, predict_relations


def evaluate_extractor(extractor: Extractor, gold: Sequence[Document], label_overrides: LabelMapping) -> Evaluation:
    """Evaluate `extractor` on the entities in `gold`, and on its assertions and relations if it has any.

    `label_overrides` maps gold labels to entity types.
    """
    model_mapping = extractor.tagger.metadata.labels
    label_mapping = (
        {label: get_default_entity_type(label) for label in collect_labels(gold)} | model_mapping | label_overrides
    )
    predicted, evaluation = predict_entities(extractor.tagger, gold), Evaluation([])
    is_model_label = [mention.label in model_mapping for document in gold for mention in document.mentions]
    if 2 * sum(is_model_label) >= len(is_model_label) and not label_overrides:
        evaluation.comparisons.extend(build_entity_comparisons(gold, predicted))
        evaluation.warnings.extend(
            f"{message}: counted as missed." for message in find_unknown_labels(gold, model_mapping)
        )
    else:
        comparisons, warning = _compare_by_entity_type(gold, predicted, model_mapping, label_overrides)
        evaluation.comparisons.extend(comparisons)
        evaluation.warnings.append(warning)
    if any(mention.assertion for document in gold for mention in document.mentions):
        assertion_predictions = predict_assertions(extractor.assertion_classifier, gold, label_mapping)
        evaluation.comparisons.append(Comparison("assertions", "assertions", gold, assertion_predictions))
    relation_types = {relation_type for relation_type, _, _ in collect_signatures(gold)}
    if unknown_types := sorted(relation_types - set(extractor.relation_classifier.metadata.relations)):
        evaluation.warnings.append(f"The model was not trained on these relation types: {', '.join(unknown_types)}.")
    if len(unknown_types) < len(relation_types):
        for name, input_documents in ("relations", gold), ("relations_end_to_end", predicted):
            relation_predictions = predict_relations(extractor.relation_classifier, input_documents, label_mapping)
            evaluation.comparisons.append(Comparison(name, "relations", gold, relation_predictions))
    return evaluation


def _compare_by_entity_type(
    gold: Sequence[Document], predicted: Sequence[Document], model_mapping: LabelMapping, label_overrides: LabelMapping
) -> tuple[list[Comparison], str]:
    """Compare `gold` and `predicted` after mapping both label sets to entity types, and return a warning too.

    `model_mapping` and `label_overrides` supply the types. Predictions of a type that `gold` never uses are ignored.
    """
    label_mapping = map_labels(collect_labels(gold), model_mapping | label_overrides)
    scored_mapping = {
        label: entity_type if entity_type in label_mapping.values() else None
        for label, entity_type in model_mapping.items()
    }
    comparisons = build_entity_comparisons(
        [document.rename_labels(label_mapping) for document in gold],
        [document.rename_labels(scored_mapping) for document in predicted],
    )
    mapping_text = ", ".join(f"{label}={entity_type or 'none'}" for label, entity_type in label_mapping.items())
    return comparisons, f"The gold labels differ from the model's, so both are mapped to entity types: {mapping_text}."
