"""Train a relation classifier on labeled documents, and write the `relations/` component of a model directory."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from yibi.core.errors import YibiError
from yibi.extraction.label_mapping import get_default_entity_type
from yibi.extraction.model_files import METADATA_FILENAME, ONNX_FILENAME, read_model_json
from yibi.extraction.relations.classifier import RelationClassifier, decode_relations
from yibi.extraction.relations.features import EncodedPairs, encode_pairs
from yibi.extraction.relations.schema import FIRST_CHARACTER_ID, UNKNOWN_ID, RelationMetadata
from yibi.extraction.relations.windows import SentenceWindow, batch_windows
from yibi.text.normalization import normalize_width_and_case
from yibi_training.checkpoints import Checkpoint
from yibi_training.data.documents import Document, collect_labels, collect_signatures
from yibi_training.metrics import Score, Scores, score_relations
from yibi_training.onnx_export import export_onnx
from yibi_training.prediction import predict_relations
from yibi_training.relations.dataset import RelationDataset
from yibi_training.relations.embeddings import read_character_vectors, train_word2vec
from yibi_training.relations.network import CHARACTER_EMBEDDING_SIZE, DYNAMIC_AXES, RelationNetwork
from yibi_training.staging import stage_model_directory
from yibi_training.trainer import TrainingTask, console, hash_inputs, select_device, train_model

DEFAULT_EPOCHS = 20
BATCH_CHARACTERS = 1000
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1
MASK_PROBABILITY = 0.05  # The probability that training replaces a character by the unknown id.
CANDIDATE_THRESHOLDS = [0.5, 0.45, 0.4, 0.35, 0.3]  # The one with the highest dev F1 is stored.


def train_relations(
    train_documents: Sequence[Document],
    dev_documents: Sequence[Document],
    output_directory: Path,
    *,
    sources: Sequence[str],
    epochs: int = DEFAULT_EPOCHS,
    seed: int = 0,
    pretrained_directory: Path | None = None,
    unlabeled_texts: Sequence[str] = (),
    vectors_path: Path | None = None,
) -> Scores:
    """Train on `train_documents`, write `output_directory/relations` and return the scores on `dev_documents`.

    `sources` are recorded as provenance. The weights start from the model in `pretrained_directory`. Without one, the
    character embeddings are read from `vectors_path`, or else trained on the documents and `unlabeled_texts`.
    """
    for split_name, documents in ("training", train_documents), ("dev", dev_documents):
        if not any(document.relations for document in documents):
            raise YibiError(f"The {split_name} data has no relations. Label some, or use a format that stores them.")
    torch.manual_seed(seed)
    metadata, network = _initialize_model(train_documents, unlabeled_texts, pretrained_directory, vectors_path, seed)
    metadata.sources += sources
    train_dataset, dev_dataset = RelationDataset(train_documents, metadata), RelationDataset(dev_documents, metadata)
    encoded_batches = [pairs for pairs in _encode_dataset(train_dataset, metadata) if len(pairs.mention_indices)]
    _check_relation_coverage(train_dataset, encoded_batches)
    initial_embeddings = network.characters.weight.tolist()
    fingerprint = hash_inputs(
        train_documents, dev_documents, epochs, seed, pretrained_directory, metadata.characters, initial_embeddings
    )
    network.to(select_device())

    def create_batches(rng: random.Random) -> list[Sequence[SentenceWindow]]:
        return list(batch_windows(train_dataset.sample_epoch(rng), BATCH_CHARACTERS))

    def compute_loss(windows: Sequence[SentenceWindow]) -> Tensor:
        pairs = encode_pairs(windows, metadata)
        logits = _compute_logits(network, pairs)
        logits = logits.masked_fill(~torch.from_numpy(pairs.class_mask).to(logits.device), -1e4)
        gold_classes = torch.tensor(train_dataset.get_gold_classes(pairs), dtype=torch.long, device=logits.device)
        return functional.cross_entropy(logits, gold_classes, reduction="sum") / 100

    task = TrainingTask(
        model=network,
        create_batches=create_batches,
        compute_loss=compute_loss,
        evaluate_dev=lambda: max(_compute_f1_by_threshold(network, dev_dataset, metadata).values()),
        parameter_groups=[{"params": list(network.parameters()), "lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}],
        epochs=epochs,
        seed=seed,
    )
    with stage_model_directory(output_directory / "relations") as (staging_directory, checkpoint_path):
        train_model(task, Checkpoint(checkpoint_path, fingerprint))
        f1_by_threshold = _compute_f1_by_threshold(network, dev_dataset, metadata)
        metadata.threshold = max(f1_by_threshold, key=f1_by_threshold.__getitem__)
        metadata.training = {"epochs": epochs, "seed": seed}
        example_inputs = _create_input_tensors(encoded_batches[0], torch.device("cpu"))
        export_onnx(network, example_inputs, DYNAMIC_AXES, staging_directory / ONNX_FILENAME, metadata.vocabulary_hash)
        _write_metadata(metadata, staging_directory)
        scores = score_relations(dev_documents, predict_relations(RelationClassifier(staging_directory), dev_documents))
        metadata.scores = {"dev": scores.to_dict()}
        _write_metadata(metadata, staging_directory)
    return scores


def _initialize_model(
    train_documents: Sequence[Document],
    unlabeled_texts: Sequence[str],
    pretrained_directory: Path | None,
    vectors_path: Path | None,
    seed: int,
) -> tuple[RelationMetadata, RelationNetwork]:
    """Return the metadata and the initial network for `train_documents`.

    The characters, labels and relations of `pretrained_directory` keep their indexes, and new ones are appended.
    """
    raw_texts = [*(document.text for document in train_documents), *unlabeled_texts]
    texts = [normalize_width_and_case(text) for text in raw_texts]
    signatures = collect_signatures(train_documents)
    labels = collect_labels(train_documents)
    relation_types = [relation_type for relation_type, _, _ in signatures]
    if pretrained_directory:
        component_directory = pretrained_directory / "relations"
        pretrained_metadata = read_model_json(component_directory / METADATA_FILENAME, RelationMetadata)
        sources, characters = pretrained_metadata.sources, [*pretrained_metadata.characters, *"".join(texts)]
        labels = _remap_pretrained_labels(pretrained_metadata.labels, labels) + labels
        relation_types = pretrained_metadata.relations + relation_types
        initializers = onnx.load(component_directory / ONNX_FILENAME).graph.initializer
        initial_weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in initializers}
    else:
        if vectors_path:
            characters, vectors = read_character_vectors(vectors_path, CHARACTER_EMBEDDING_SIZE)
            characters += "".join(texts)  # Characters that the file lacks keep their random initialization.
        else:
            characters, vectors = train_word2vec(texts, CHARACTER_EMBEDDING_SIZE, seed)
        sources = []
        initial_weights = {"characters.weight": functional.pad(vectors, (0, 0, FIRST_CHARACTER_ID, 0)).numpy()}
    metadata = RelationMetadata(
        sources=sources,
        labels=list(dict.fromkeys(labels)),
        relations=list(dict.fromkeys(relation_types)),
        signatures=signatures,
        characters="".join(dict.fromkeys(characters)),
    )
    network = RelationNetwork(metadata)
    for name, weight in network.state_dict().items():
        if pretrained_directory or name in initial_weights:
            weight[: len(initial_weights[name])] = torch.tensor(initial_weights[name])
    return metadata, network


def _remap_pretrained_labels(pretrained_labels: list[str], training_labels: list[str]) -> list[str]:
    """Return `pretrained_labels`, replacing each that is not in `training_labels` by a new label of the same type.

    For example, 症状 takes the index of `symptom`, and therefore its embeddings.
    """
    new_labels_by_type = {
        get_default_entity_type(label): label
        for label in reversed(training_labels)
        if label not in pretrained_labels and get_default_entity_type(label)
    }
    return [
        label if label in training_labels else new_labels_by_type.pop(get_default_entity_type(label), label)
        for label in pretrained_labels
    ]


def _check_relation_coverage(dataset: RelationDataset, encoded_batches: list[EncodedPairs]) -> None:
    """Warn if some gold relations of `dataset` have no pair in `encoded_batches`; raise `YibiError` if none has."""
    gold_count = len(dataset.gold_relations)
    covered_count = sum(np.count_nonzero(dataset.get_gold_classes(pairs)) for pairs in encoded_batches)
    if not covered_count:
        raise YibiError(
            f"None of the {gold_count} training relations lies within a sentence. "
            "Cross-sentence relations are not supported."
        )
    if skipped_count := gold_count - covered_count:
        console.print(f"Skipping {skipped_count} of {gold_count} relations, which cross sentences or repeat a pair.")


def _encode_dataset(dataset: RelationDataset, metadata: RelationMetadata) -> list[EncodedPairs]:
    """Return the windows of `dataset` as batches encoded with `metadata`, without augmentation."""
    return [encode_pairs(windows, metadata) for windows in batch_windows(dataset.windows)]


def _create_input_tensors(pairs: EncodedPairs, device: torch.device) -> dict[str, Tensor]:
    """Return the inputs of `pairs` on `device` by ONNX input name, in the order of `RelationNetwork.forward`."""
    return {name: torch.from_numpy(pairs.inputs[name]).to(device) for name in DYNAMIC_AXES}


def _compute_logits(network: RelationNetwork, pairs: EncodedPairs) -> Tensor:
    """Return the logits [pair, class] of `network` for `pairs`, masking random characters in training mode."""
    device = network.outcomes.weight.device
    inputs = _create_input_tensors(pairs, device)
    if network.training:
        character_ids = inputs["characters"]
        is_sampled = torch.rand(len(character_ids), device=device) < MASK_PROBABILITY
        inputs["characters"] = character_ids.masked_fill(is_sampled & (character_ids >= FIRST_CHARACTER_ID), UNKNOWN_ID)
    logits: Tensor = network(*inputs.values())
    return logits


@torch.no_grad()
def _compute_f1_by_threshold(
    network: RelationNetwork, dataset: RelationDataset, metadata: RelationMetadata
) -> dict[float, float]:
    """Return the F1 of `network` on `dataset` for each of `CANDIDATE_THRESHOLDS`."""
    scored_batches = [
        (pairs, _compute_logits(network, pairs).cpu().numpy()) for pairs in _encode_dataset(dataset, metadata)
    ]
    f1_by_threshold = {}
    for threshold in CANDIDATE_THRESHOLDS:
        trial_metadata = metadata.model_copy(update={"threshold": threshold})
        predictions = [
            relation for pairs, logits in scored_batches for relation in decode_relations(pairs, logits, trial_metadata)
        ]
        correct_count = sum(
            dataset.gold_relations.get((relation.head, relation.tail)) == relation.type for relation in predictions
        )
        f1_by_threshold[threshold] = Score(correct_count, len(predictions), len(dataset.gold_relations)).f1
    return f1_by_threshold


def _write_metadata(metadata: RelationMetadata, directory: Path) -> None:
    """Write `metadata` to meta.json in `directory`."""
    (directory / METADATA_FILENAME).write_text(metadata.model_dump_json(indent=1), encoding="utf-8")
