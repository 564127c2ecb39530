"""The unmodified CNN of Tian et al., "Deep Learning based Information Extraction Framework on Chinese EHRs" (2018).

Each word has a word2vec embedding of size 50, and embeddings of size 5 for its two distances, its part of speech and
its entity tag.
"""

import random
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, batched, pairwise
from pathlib import Path

import torch
from benchmarks.baselines.candidates import CandidatePair, PairClassifier
from torch import Tensor, nn
from torch.nn import functional

from yibi.extraction.relations.schema import NO_RELATION, RelationMetadata
from yibi.text.segmentation import tag_parts_of_speech
from yibi_training.checkpoints import Checkpoint
from yibi_training.metrics import Score
from yibi_training.relations.embeddings import train_word2vec
from yibi_training.trainer import TrainingTask, create_autocast, hash_inputs, train_model

MAX_WORD_DISTANCE = 60
PADDING_ID, UNKNOWN_ID, FIRST_TOKEN_ID = range(3)
BATCH_SIZE = 50

type EncodedCandidate = tuple[CandidatePair, Tensor]


class PaperCnn(nn.Module):
    """Classify one candidate pair from its sentence, with word embeddings initialized to `word_vectors`."""

    def __init__(self, word_vectors: Tensor, pos_tag_count: int, metadata: RelationMetadata) -> None:
        super().__init__()
        distance_count = 2 * MAX_WORD_DISTANCE + 2
        id_counts = [distance_count, distance_count, FIRST_TOKEN_ID + pos_tag_count, 2 + 2 * len(metadata.labels)]
        word_weights = functional.pad(word_vectors, (0, 0, FIRST_TOKEN_ID, 0))
        self.embeddings = nn.ModuleList([nn.Embedding(len(word_weights), 50, PADDING_ID, _weight=word_weights)])
        self.embeddings.extend(nn.Embedding(id_count, 5, PADDING_ID) for id_count in id_counts)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(70, 100, kernel_size, padding=kernel_size - 1) for kernel_size in (3, 4, 5)
        )
        self.dropout = nn.Dropout(0.5)
        self.output_layer = nn.Linear(300, metadata.class_mask.shape[2])

    def forward(self, feature_ids: Tensor) -> Tensor:
        """Return logits [pair, class] for `feature_ids` [pair, word, feature]."""
        embeddings = [embedding(feature_ids[:, :, index]) for index, embedding in enumerate(self.embeddings)]
        inputs = torch.cat(embeddings, dim=2).transpose(1, 2)
        pooled_features = [convolution(inputs).max(2).values.relu() for convolution in self.convolutions]
        logits: Tensor = self.output_layer(self.dropout(torch.cat(pooled_features, dim=1)))
        return logits


def train_paper_cnn(
    train_candidates: Sequence[CandidatePair],
    dev_candidates: Sequence[CandidatePair],
    metadata: RelationMetadata,
    checkpoint_path: Path,
    epochs: int = 8,
) -> PairClassifier:
    """Train the CNN on `train_candidates`, and return the prediction function of its best epoch on `dev_candidates`."""
    torch.manual_seed(0)
    segment_sentence = cache(_segment_sentence)
    sentences = [segment_sentence(*key) for key in dict.fromkeys(map(_get_sentence_key, train_candidates))]
    vocabulary, word_vectors = train_word2vec([[word for word, _ in sentence] for sentence in sentences], 50, seed=0)
    word_ids = {word: word_id for word_id, word in enumerate(vocabulary, FIRST_TOKEN_ID)}
    pos_tags = sorted({pos_tag for sentence in sentences for _, pos_tag in sentence})
    pos_tag_ids = {pos_tag: pos_tag_id for pos_tag_id, pos_tag in enumerate(pos_tags, FIRST_TOKEN_ID)}
    network = PaperCnn(word_vectors, len(pos_tags), metadata)

    def encode_candidate(candidate: CandidatePair) -> EncodedCandidate:
        tagged_words = segment_sentence(*_get_sentence_key(candidate))
        word_ends = list(accumulate(len(word) for word, _ in tagged_words))
        word_ranges = {
            span: (bisect_right(word_ends, span.start), bisect_right(word_ends, span.end - 1))
            for span in candidate.window.spans
        }
        entity_tags = torch.ones(len(tagged_words), dtype=torch.long)
        for span, (first_index, last_index) in word_ranges.items():
            entity_tags[first_index : last_index + 1] = 2 + 2 * span.label
            entity_tags[first_index] = 3 + 2 * span.label
        positions = torch.arange(len(tagged_words))
        distances = [
            (positions - positions.clamp(*word_ranges[span])).clamp(-MAX_WORD_DISTANCE, MAX_WORD_DISTANCE)
            for span in (candidate.first_span, candidate.second_span)
        ]
        columns = [
            torch.tensor([word_ids.get(word, UNKNOWN_ID) for word, _ in tagged_words]),
            *(distance + MAX_WORD_DISTANCE + 1 for distance in distances),
            torch.tensor([pos_tag_ids.get(pos_tag, UNKNOWN_ID) for _, pos_tag in tagged_words]),
            entity_tags,
        ]
        return candidate, torch.stack(columns, dim=1)

    def compute_logits(batch: Sequence[EncodedCandidate]) -> Tensor:
        class_masks = [
            torch.from_numpy(metadata.class_mask[candidate.first_span.label, candidate.second_span.label])
            for candidate, _ in batch
        ]
        padded_ids = nn.utils.rnn.pad_sequence([feature_ids for _, feature_ids in batch], batch_first=True)
        with create_autocast(torch.device("cpu")):
            logits: Tensor = network(padded_ids)
        return logits.float().masked_fill(~torch.stack(class_masks), -1e4)

    @torch.no_grad()
    def predict_classes(examples: Sequence[EncodedCandidate]) -> list[int]:
        batches = batched(examples, BATCH_SIZE, strict=False)
        return [class_index for batch in batches for class_index in compute_logits(batch).argmax(1).tolist()]

    def create_batches(rng: random.Random) -> list[tuple[EncodedCandidate, ...]]:
        sorted_examples = sorted(train_examples, key=lambda example: len(example[1]) * rng.uniform(0.8, 1.2))
        batches = list(batched(sorted_examples, BATCH_SIZE, strict=False))
        return rng.sample(batches, len(batches))

    def compute_loss(batch: Sequence[EncodedCandidate]) -> Tensor:
        gold_classes = torch.tensor([candidate.gold_class for candidate, _ in batch])
        return functional.cross_entropy(compute_logits(batch), gold_classes)

    def evaluate_dev() -> float:
        predicted_classes = torch.tensor(predict_classes(dev_examples))
        gold_classes = torch.tensor([candidate.gold_class for candidate in dev_candidates])
        is_predicted, is_gold = predicted_classes != NO_RELATION, gold_classes != NO_RELATION
        is_correct = is_gold & (predicted_classes == gold_classes)
        return Score(int(is_correct.sum()), int(is_predicted.sum()), int(is_gold.sum())).f1

    train_examples = [encode_candidate(candidate) for candidate in train_candidates]
    dev_examples = [encode_candidate(candidate) for candidate in dev_candidates]
    parameter_groups = [{"params": list(network.parameters()), "lr": 3e-3}]
    task = TrainingTask(network, create_batches, compute_loss, evaluate_dev, parameter_groups, epochs, seed=0)
    train_model(task, Checkpoint(checkpoint_path, hash_inputs(train_candidates, dev_candidates, epochs)))
    return lambda candidates: predict_classes([encode_candidate(candidate) for candidate in candidates])


def _get_sentence_key(candidate: CandidatePair) -> tuple[str, tuple[int, ...]]:
    """Return the text of the window of `candidate`, and the sorted offsets of its ends and mention boundaries."""
    text, spans = candidate.window
    return text, tuple(sorted({0, len(text), *(offset for span in spans for offset in (span.start, span.end))}))


def _segment_sentence(text: str, boundaries: tuple[int, ...]) -> list[tuple[str, str]]:
    """Return the `(word, pos_tag)` pairs of `text`. No word crosses an offset in `boundaries`."""
    return [tagged_word for start, end in pairwise(boundaries) for tagged_word in tag_parts_of_speech(text[start:end])]
