"""Train an entity tagger on labeled documents, and write the `entities/` component of a model directory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from yibi.core.errors import YibiError, format_truncated_list
from yibi.extraction.entities.features import FeatureEncoder, TermsByClass, Vocabulary
from yibi.extraction.entities.tagger import (
    TRANSITIONS_FILENAME,
    VOCABULARY_FILENAME,
    Tagger,
    TaggerMetadata,
    compute_vocabulary_hash,
)
from yibi.extraction.label_mapping import LabelMapping, map_labels
from yibi.extraction.model_files import METADATA_FILENAME, ONNX_FILENAME
from yibi_training.checkpoints import Checkpoint
from yibi_training.data.documents import Document
from yibi_training.data.validation import find_overlaps, find_unknown_labels
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.dataset import Example, MentionAugmenter, build_examples
from yibi_training.entities.encoders import StaticEncoder, TransformerEncoder
from yibi_training.entities.masked_lm import MaskedLmTask
from yibi_training.entities.model import TaggerEnsemble
from yibi_training.entities.task import TaggerTrainingTask
from yibi_training.entities.vocabulary import build_vocabularies
from yibi_training.entities.warm_start import PretrainedTagger, save_weights
from yibi_training.metrics import score_entities
from yibi_training.onnx_export import export_onnx, quantize_onnx
from yibi_training.prediction import predict_entities
from yibi_training.staging import stage_model_directory
from yibi_training.trainer import console, hash_inputs, select_device, train_model

# The int8 model is kept if it meets either limit. On a small dev set, noise alone can exceed the first.
MAX_INT8_F1_DROP = 0.3  # Points of dev F1.
MIN_INT8_AGREEMENT = 99  # F1 against the predictions of the float32 model.


@dataclass(frozen=True)
class TrainingResources:
    """Supply the optional inputs of `train_entities`, in addition to the labeled documents."""

    pretrained_directory: Path | None = None  # A model directory to warm-start from.
    pseudo_labeled_documents: list[Document] = field(default_factory=list)  # Their text is not stored in the model.
    terms: TermsByClass = field(default_factory=dict)  # For the dictionary feature and for augmentation.
    augmentation_terms: TermsByClass = field(default_factory=dict)  # For augmentation only, so not stored either.


def train_entities(
    train_documents: list[Document],
    dev_documents: list[Document],
    output_directory: Path,
    config: TaggerConfig,
    sources: Sequence[str] = (),
    label_types: LabelMapping | None = None,
    resources: TrainingResources | None = None,
) -> TaggerMetadata:
    """Train a tagger on `train_documents` with `config`, write `output_directory/entities` and return its metadata.

    `dev_documents` select the best epoch, and `sources` are recorded as provenance. `label_types` gives the entity
    types of labels that have no default type, and `resources` supplies optional inputs.
    """
    resources = resources or TrainingResources()
    mention_labels = (mention.label for document in train_documents for mention in document.mentions)
    label_mapping = map_labels(mention_labels, label_types or {})
    _validate_documents(train_documents, dev_documents, label_mapping)
    if unknown_labels := resources.terms.keys() - label_mapping:
        raise YibiError(f"--terms has labels that are not in the training data: {', '.join(sorted(unknown_labels))}.")
    pretrained_tagger = None
    if resources.pretrained_directory:
        pretrained_tagger = PretrainedTagger(resources.pretrained_directory / "entities")
        config = pretrained_tagger.apply_architecture(config)
        sources = [*sources, *pretrained_tagger.metadata.sources]
    with stage_model_directory(output_directory / "entities") as (staging_directory, checkpoint_path):
        task, vocabulary = _create_task(
            train_documents, dev_documents, label_mapping, config, resources, pretrained_tagger
        )
        fingerprint = hash_inputs(
            task.labeled_examples, task.pseudo_labeled_examples, task.dev_examples, vocabulary, config, resources
        )
        if config.masked_lm_epochs and isinstance(encoder := task.model.encoder, TransformerEncoder):
            console.print("Pretraining the encoder as a masked language model, then training the tagger.")
            masked_lm_checkpoint = Checkpoint(checkpoint_path.with_stem("masked_lm"), fingerprint)
            train_model(MaskedLmTask(encoder, task).to_training_task(), masked_lm_checkpoint)
        train_model(task.to_training_task(), Checkpoint(checkpoint_path, fingerprint))
        metadata = TaggerMetadata(
            sources=list(sources), labels=label_mapping, training=config.model_dump(by_alias=True)
        )
        _write_model(staging_directory, task, vocabulary, metadata)
        _quantize_and_evaluate(staging_directory, metadata, dev_documents)
    return metadata


def _validate_documents(
    train_documents: list[Document], dev_documents: list[Document], label_mapping: LabelMapping
) -> None:
    """Raise `YibiError` unless `train_documents` and `dev_documents` have mentions with labels in `label_mapping`.

    Prints a warning for overlapping training mentions, and for dev labels that are not in `label_mapping`.
    """
    if not label_mapping:
        raise YibiError("The training data contains no labelled mentions.")
    if not any(mention.label in label_mapping for document in dev_documents for mention in document.mentions):
        raise YibiError("The dev data has no mention whose label occurs in the training data. Pass a different --dev.")
    if overlaps := list(find_overlaps(train_documents)):
        console.print(
            f"These mentions overlap; training uses only the first and longest:\n{format_truncated_list(overlaps)}"
        )
    if unknown_labels := list(find_unknown_labels(dev_documents, label_mapping)):
        console.print(
            "These dev labels are not in the training data, and count as false negatives:\n"
            + format_truncated_list(unknown_labels)
        )


def _create_task(
    train_documents: list[Document],
    dev_documents: list[Document],
    label_mapping: LabelMapping,
    config: TaggerConfig,
    resources: TrainingResources,
    pretrained_tagger: PretrainedTagger | None,
) -> tuple[TaggerTrainingTask, Vocabulary]:
    """Return the training task for `config` on `train_documents` and `dev_documents`, and the inference vocabulary.

    The model is initialized from `pretrained_tagger`, if there is one.
    """
    labels = list(label_mapping)

    def collect_examples(documents: list[Document]) -> list[Example]:
        return [example for document in documents for example in build_examples(document, labels)]

    def merge_terms(extra_terms: TermsByClass) -> TermsByClass:
        return {label: [*resources.terms.get(label, []), *extra_terms.get(label, [])] for label in labels}

    examples_by_document = [list(build_examples(document, labels)) for document in train_documents]
    labeled_examples = [example for examples in examples_by_document for example in examples]
    pseudo_labeled_examples = collect_examples(resources.pseudo_labeled_documents)
    dictionary_terms = merge_terms(pretrained_tagger.get_dictionary_terms(label_mapping) if pretrained_tagger else {})
    augmentation_terms = merge_terms(resources.augmentation_terms)

    torch.manual_seed(config.seed)
    encoder = TransformerEncoder(config.encoder, config.encoder_layers) if config.encoder else StaticEncoder()
    pretrained_vocabulary = pretrained_tagger.vocabulary if pretrained_tagger else None
    training_vocabulary, inference_vocabulary = build_vocabularies(
        examples_by_document, labels, dictionary_terms, config.features, encoder.characters, pretrained_vocabulary
    )
    inference_feature_encoder = FeatureEncoder(inference_vocabulary)
    model = TaggerEnsemble(encoder, inference_feature_encoder.columns, len(labels), config)
    if pretrained_tagger:
        pretrained_tagger.copy_weights(model, label_mapping)
    task = TaggerTrainingTask(
        model=model,
        config=config,
        labels=labels,
        labeled_examples=labeled_examples,
        pseudo_labeled_examples=pseudo_labeled_examples,
        dev_examples=collect_examples(dev_documents),
        augmenter=MentionAugmenter(
            labeled_examples + pseudo_labeled_examples, augmentation_terms, labels, config.swap_probability
        ),
        training_feature_encoder=FeatureEncoder(training_vocabulary),
        inference_feature_encoder=inference_feature_encoder,
        device=select_device(),
    )
    return task, inference_vocabulary


def _write_model(directory: Path, task: TaggerTrainingTask, vocabulary: Vocabulary, metadata: TaggerMetadata) -> None:
    """Write `metadata`, `vocabulary` and the float32 model of `task` to `directory`."""
    transitions = task.get_transitions()
    json_files = {METADATA_FILENAME: metadata, VOCABULARY_FILENAME: vocabulary, TRANSITIONS_FILENAME: transitions}
    for filename, content in json_files.items():
        (directory / filename).write_text(content.model_dump_json(), encoding="utf-8")
    example_ids = torch.from_numpy(task.inference_feature_encoder.encode("患者无发热"))[None]
    vocabulary_hash = compute_vocabulary_hash(vocabulary, transitions)
    export_onnx(task.model, {"ids": example_ids}, {"ids": [1]}, directory / ONNX_FILENAME, vocabulary_hash)
    if not task.config.encoder:
        save_weights(task.model, directory)


def _quantize_and_evaluate(directory: Path, metadata: TaggerMetadata, dev_documents: list[Document]) -> None:
    """Quantize the model in `directory` to int8, unless that loses accuracy on `dev_documents`.

    Records the choice and the dev scores of the final model in `metadata`, and rewrites meta.json.
    """
    onnx_path = directory / ONNX_FILENAME
    float32_model_bytes = onnx_path.read_bytes()
    float32_predictions = predict_entities(Tagger(directory), dev_documents)
    quantize_onnx(onnx_path)
    int8_predictions = predict_entities(Tagger(directory), dev_documents)
    float32_f1 = score_entities(dev_documents, float32_predictions).total.f1
    int8_f1 = score_entities(dev_documents, int8_predictions).total.f1
    agreement_f1 = score_entities(float32_predictions, int8_predictions).total.f1
    use_int8 = float32_f1 - int8_f1 <= MAX_INT8_F1_DROP or agreement_f1 >= MIN_INT8_AGREEMENT
    if not use_int8:
        onnx_path.write_bytes(float32_model_bytes)
    predictions = int8_predictions if use_int8 else float32_predictions
    metadata.training["int8"] = use_int8
    metadata.scores = {
        "dev": score_entities(dev_documents, predictions).to_dict(),
        "dev_overlap": score_entities(dev_documents, predictions, overlap=True).to_dict(),
    }
    (directory / METADATA_FILENAME).write_text(metadata.model_dump_json(indent=2) + "\n", encoding="utf-8")
