"""The relation network: a CNN encodes each sentence once, and every candidate pair max-pools from that encoding.

It follows Tian et al. (SEKE 2018): word2vec initialization, entity tags, 100 filters each of sizes 3, 4 and 5, max
pooling and dropout. Its input is characters, so it needs no word segmenter. Distances are features of the pair, not of
each token, which makes the convolution independent of the pair. Pooling is over spans, and pairs that share a mention
are aggregated.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from yibi.extraction.relations.features import (
    BASE_FEATURE_COUNT,
    FEATURE_VALUE_COUNT,
    POOLED_SPAN_COUNT,
    POOLING_LEVEL_COUNT,
)
from yibi.extraction.relations.schema import FIRST_CHARACTER_ID, GAP_ID, RelationMetadata

CHARACTER_EMBEDDING_SIZE = 50
TAG_EMBEDDING_SIZE = 14
KERNEL_SIZES = 3, 4, 5
FILTER_COUNT = 100
HIDDEN_SIZE = 96
# Runs with 0.15 and less augmentation, and with 0.5 and more, had a lower dev F1.
DROPOUT_PROBABILITY = 0.3

# The variable-length axes of each ONNX input, in the order of the parameters of `RelationNetwork.forward`.
DYNAMIC_AXES = {
    "characters": [0],
    "tags": [1],
    "labels": [0],
    "stretches": [1],
    "pairs": [1],
    "between": [1],
    "features": [0],
}


class RelationNetwork(nn.Module):
    """Score the relation classes of `metadata` for each candidate pair.

    A warm start reads the weights from model.onnx by attribute name, so those names must not change.
    """

    def __init__(self, metadata: RelationMetadata) -> None:
        super().__init__()
        label_count = len(metadata.labels)
        input_size = CHARACTER_EMBEDDING_SIZE + TAG_EMBEDDING_SIZE
        self.characters = nn.Embedding(FIRST_CHARACTER_ID + len(metadata.characters), CHARACTER_EMBEDDING_SIZE)
        self.outer_tags, self.nested_tags = (nn.Embedding(1 + 2 * label_count, TAG_EMBEDDING_SIZE) for _ in range(2))
        self.filters = nn.ModuleList(nn.Conv1d(input_size, FILTER_COUNT, kernel_size) for kernel_size in KERNEL_SIZES)
        self.narrow = nn.Conv1d(len(KERNEL_SIZES) * FILTER_COUNT, HIDDEN_SIZE, 1)  # Pointwise projection.
        self.wider = nn.Conv1d(HIDDEN_SIZE, HIDDEN_SIZE, 3, padding=4, dilation=4)  # Dilated residual convolution.
        self.mention = nn.Linear(POOLED_SPAN_COUNT * HIDDEN_SIZE, HIDDEN_SIZE)
        self.labels = nn.Embedding(label_count, HIDDEN_SIZE)
        self.features = nn.Embedding((BASE_FEATURE_COUNT + label_count) * FEATURE_VALUE_COUNT, HIDDEN_SIZE)
        self.pair = nn.Linear(4 * HIDDEN_SIZE, HIDDEN_SIZE)
        self.rivals = nn.Linear(3 * HIDDEN_SIZE, HIDDEN_SIZE)  # Aggregates the pairs that share a mention.
        self.outcomes = nn.Linear(HIDDEN_SIZE, 1 + 2 * len(metadata.relations))  # Output layer.
        self.dropout = nn.Dropout(DROPOUT_PROBABILITY)
        nn.init.normal_(self.features.weight, std=0.05)
        nn.init.normal_(self.labels.weight, std=0.3)

    def forward(
        self,
        character_ids: Tensor,
        tag_ids: Tensor,
        label_ids: Tensor,
        mention_span_rows: Tensor,
        pair_indexes: Tensor,
        between_span_rows: Tensor,
        feature_ids: Tensor,
    ) -> Tensor:
        """Return logits [pair, class] for the inputs that `encode_pairs` builds.

        `mention_span_rows` and `between_span_rows` index the sparse table, and `pair_indexes` the mentions.
        """
        sparse_table = _build_sparse_table(self._encode_characters(character_ids, tag_ids))
        mention_states = self.mention(self.dropout(_max_pool_spans(sparse_table, mention_span_rows)).flatten(1))
        mention_states = (mention_states + self.labels(label_ids)).relu()  # [mention, hidden]
        first_states = _gather_rows(mention_states, pair_indexes[0])
        second_states = _gather_rows(mention_states, pair_indexes[1])
        interactions = first_states * second_states
        between_states = _max_pool_spans(sparse_table, between_span_rows)
        pair_inputs = torch.cat([first_states, second_states, interactions, between_states], dim=1)
        pair_states = self.pair(self.dropout(pair_inputs)) + self.features(feature_ids).sum(1)
        pair_states = pair_states.relu()  # [pair, hidden]
        first_means = _average_by_mention(pair_states, pair_indexes[0], mention_states)
        second_means = _average_by_mention(pair_states, pair_indexes[1], mention_states)
        context_inputs = torch.cat([pair_states, first_means, second_means], dim=1)
        contextual_states = pair_states + self.rivals(self.dropout(context_inputs)).relu()
        logits: Tensor = self.outcomes(self.dropout(contextual_states))
        return logits

    def _encode_characters(self, character_ids: Tensor, tag_ids: Tensor) -> Tensor:
        """Return hidden states [character, hidden] for `character_ids` and their entity `tag_ids`.

        The gaps between windows are zeroed, so that no window affects another.
        """
        embeddings = torch.cat(
            [self.characters(character_ids), self.outer_tags(tag_ids[0]) + self.nested_tags(tag_ids[1])], dim=1
        )
        text_mask = (character_ids != GAP_ID).to(embeddings.dtype)
        inputs = (self.dropout(embeddings).T * text_mask)[None]  # [1, channel, character]
        feature_maps = [
            convolution(functional.pad(inputs, ((kernel_size - 1) // 2, kernel_size // 2)))
            for convolution, kernel_size in zip(self.filters, KERNEL_SIZES, strict=True)
        ]
        local_states = self.narrow(torch.cat(feature_maps, 1).relu()).relu() * text_mask
        hidden_states: Tensor = local_states + self.wider(local_states).relu() * text_mask
        return hidden_states[0].T.contiguous()


def _build_sparse_table(hidden_states: Tensor) -> Tensor:
    """Return the maxima over 1, 2, 4 ... consecutive rows of `hidden_states`, concatenated by level.

    The maximum over any span is then two lookups.
    """
    levels = [hidden_states]
    for level in range(POOLING_LEVEL_COUNT - 1):
        stride = 1 << level
        levels.append(torch.maximum(levels[-1], functional.pad(levels[-1], (0, 0, 0, stride))[stride:]))
    return torch.cat(levels)


def _gather_rows(matrix: Tensor, row_indexes: Tensor) -> Tensor:
    """Return the rows of `matrix` at `row_indexes`."""
    return functional.embedding(row_indexes, matrix)


def _max_pool_spans(sparse_table: Tensor, span_rows: Tensor) -> Tensor:
    """Return the maximum over each span, from its two rows `span_rows[0]` and `span_rows[1]` of `sparse_table`."""
    return torch.maximum(_gather_rows(sparse_table, span_rows[0]), _gather_rows(sparse_table, span_rows[1]))


def _average_by_mention(pair_states: Tensor, mention_indexes: Tensor, mention_states: Tensor) -> Tensor:
    """Return, for each pair, the mean of `pair_states` over the pairs with the same value in `mention_indexes`.

    Only the length of `mention_states` is used; passing the tensor keeps that length dynamic in the ONNX graph.
    """
    all_mention_indexes = torch.arange(mention_states.shape[0], device=mention_indexes.device)
    incidence_matrix = (all_mention_indexes[:, None] == mention_indexes).to(pair_states.dtype)  # [mention, pair]
    mention_means = incidence_matrix @ pair_states / incidence_matrix.sum(1, keepdim=True).clamp(min=1)
    return _gather_rows(mention_means, mention_indexes)
