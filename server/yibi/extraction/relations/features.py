"""Input features of the relation model. Windows are concatenated, so none is padded and each is encoded once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yibi.extraction.relations.schema import GAP_ID, RelationMetadata
from yibi.extraction.relations.windows import SentenceWindow
from yibi.text.normalization import normalize_width_and_case

IntArray = NDArray[np.int64]

GAP_LENGTH = 4  # characters between windows: the receptive radius of one layer
POOLING_LEVEL_COUNT = 7  # The model max-pools every span of 1, 2, 4 ... 64 characters.
POOLED_SPAN_COUNT = 5  # per mention: itself, its clause on each side of its list, and the neighbouring clauses
FEATURE_VALUE_COUNT = 32  # distinct values of each pair feature
BASE_FEATURE_COUNT = 15  # followed by one feature per label

_DISTANCE_BUCKETS = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 60, 90, 140, 220])
# List items are separated by at most a conjunction and non-Chinese text such as a dose or (+).
_LIST_SEPARATOR_PATTERN = re.compile(
    r"[^\u4e00-\u9fff,;:]{0,20}?(?:(?:以及|[及和或与伴并]|联合|合并)[^\u4e00-\u9fff,;:]{0,3})?"
)


class EncodedPairs(NamedTuple):
    """The model inputs for every pair of mentions in one window that a relation can link.

    The mention with the lower label index is first in each pair.
    """

    inputs: dict[str, IntArray]
    mention_indices: IntArray  # [pair, 2]: indices in the caller's mention list
    class_mask: NDArray[np.bool_]  # [pair, class]


class _MentionArrays(NamedTuple):
    """The mentions of a batch as parallel arrays. Offsets refer to the concatenated text."""

    start: IntArray
    end: IntArray
    label: IntArray
    mention_index: IntArray  # index in the caller's mention list
    window_index: IntArray
    window_start: IntArray
    window_end: IntArray
    text_id: IntArray  # equal for mentions with identical text
    list_index: IntArray  # the coordinated list that contains the mention
    is_nested: IntArray


def has_candidate_pairs(window: SentenceWindow, metadata: RelationMetadata) -> bool:
    """Return whether `metadata` allows a relation between any two of the labels in `window`."""
    labels = {span.label for span in window.spans}
    return any(metadata.label_pair_mask[first_label, second_label] for first_label in labels for second_label in labels)


def encode_pairs(windows: Sequence[SentenceWindow], metadata: RelationMetadata) -> EncodedPairs:
    """Return the model inputs for all candidate pairs in `windows`, using the vocabulary in `metadata`."""
    text, mentions, tags = _concatenate_windows(windows)
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    character_ids = np.where(tags[0] < 0, GAP_ID, metadata.character_ids.take(code_points, mode="clip"))
    labels, indices = mentions.label, np.arange(len(mentions.label))
    is_ordered_pair = (labels[:, None] < labels) | (labels[:, None] == labels) & (indices[:, None] < indices)
    first_indices, second_indices = np.nonzero(
        is_ordered_pair
        & (mentions.window_index[:, None] == mentions.window_index)
        & metadata.label_pair_mask[labels][:, labels]
    )

    is_list_start = np.diff(mentions.list_index, prepend=-1) > 0
    list_start = mentions.start[is_list_start][mentions.list_index]
    list_end = np.maximum.reduceat(mentions.end, np.flatnonzero(is_list_start))[mentions.list_index]
    delimiter_masks = [code_points == ord(delimiter) for delimiter in ",;:"]
    clause_boundaries = np.flatnonzero(delimiter_masks[0] | delimiter_masks[1] | (character_ids == GAP_ID))
    start_ranks, end_ranks = clause_boundaries.searchsorted(list_start), clause_boundaries.searchsorted(list_end)
    boundary_indices = np.stack([start_ranks - 2, start_ranks - 1, end_ranks, end_ranks + 2])
    boundaries = clause_boundaries.take(boundary_indices, mode="clip").clip(mentions.window_start, mentions.window_end)
    context_start, clause_start, clause_end, context_end = boundaries
    span_starts = np.stack([mentions.start, clause_start, list_end, context_start, clause_end], axis=1)
    span_ends = np.stack([mentions.end, list_start, clause_end, clause_start, context_end], axis=1)

    earlier_indices = np.minimum(first_indices, second_indices)
    later_indices = np.maximum(first_indices, second_indices)
    between_spans = list_end[earlier_indices], list_start[later_indices]
    delimiter_counts = np.cumsum(delimiter_masks, axis=1)[:, mentions.start]
    cumulative_list_counts = np.cumsum(
        (labels[:, None] == np.arange(len(metadata.labels))) & is_list_start[:, None], axis=0
    )
    intervening_list_counts = (cumulative_list_counts[later_indices] - cumulative_list_counts[earlier_indices]).T
    intervening_list_counts[labels[later_indices], np.arange(len(later_indices))] -= 1
    features = np.vstack(
        [
            _encode_pair_positions(mentions, first_indices, second_indices, between_spans[1] - between_spans[0]),
            (delimiter_counts[:, later_indices] - delimiter_counts[:, earlier_indices]).clip(0, 9),
            intervening_list_counts.clip(0, 3),
        ]
    )
    inputs = {
        "characters": character_ids,
        "tags": tags.clip(0),
        "labels": labels,
        "stretches": _get_pooling_rows(span_starts, span_ends, len(text)),
        "pairs": np.stack([first_indices, second_indices]),
        "between": _get_pooling_rows(*between_spans, len(text)),
        "features": features.T + FEATURE_VALUE_COUNT * np.arange(len(features)),
    }
    return EncodedPairs(
        inputs,
        mentions.mention_index[inputs["pairs"].T],
        metadata.class_mask[labels[first_indices], labels[second_indices]],
    )


def _concatenate_windows(windows: Sequence[SentenceWindow]) -> tuple[str, _MentionArrays, IntArray]:
    """Return the concatenated text of `windows`, its mentions and its BIO tags.

    The tags have one row for outer mentions and one for nested mentions, with -1 in the gaps between windows.
    """
    gap = "\n" * GAP_LENGTH
    text = normalize_width_and_case(gap.join(["", *(window.text for window in windows), ""]))
    tags = np.full((2, len(text)), -1)
    rows: list[tuple[int, ...]] = []
    text_ids: dict[str, int] = {}
    window_start, list_index = GAP_LENGTH, -1
    for window_index, window in enumerate(windows):
        window_end, max_end, previous_label = window_start + len(window.text), 0, -1
        tags[:, window_start:window_end] = 0
        for start, end, label, mention_index in window.spans:
            start, end = start + window_start, end + window_start
            is_nested = start < max_end
            list_index += (
                is_nested or label != previous_label or not _LIST_SEPARATOR_PATTERN.fullmatch(text, max_end, start)
            )
            text_id = text_ids.setdefault(text[start:end], len(text_ids))
            window_fields = window_index, window_start, window_end
            rows.append((start, end, label, mention_index, *window_fields, text_id, list_index, is_nested))
            tags[int(is_nested), start:end] = 2 * label + 1
            tags[int(is_nested), start] += 1
            max_end, previous_label = max(max_end, end), label
        window_start = window_end + GAP_LENGTH
    return text, _MentionArrays(*np.array(rows).T), tags


def _encode_pair_positions(
    mentions: _MentionArrays, first_indices: IntArray, second_indices: IntArray, list_distances: IntArray
) -> IntArray:
    """Return the positional features of the pairs `(first_indices, second_indices)`, with shape [feature, pair].

    They encode the distance and nesting of the two `mentions`, and the rank of each among the other's candidate
    partners. `list_distances` is the number of characters between the lists that contain them.
    """
    earlier_indices = np.minimum(first_indices, second_indices)
    later_indices = np.maximum(first_indices, second_indices)
    mention_distances = mentions.start[later_indices] - mentions.end[earlier_indices]
    # Distances are encoded separately for each order of the two mentions.
    direction_offsets = (first_indices > second_indices) * (FEATURE_VALUE_COUNT // 2)
    distances = np.stack(
        [
            mention_distances,
            list_distances,
            later_indices - earlier_indices,
            mentions.list_index[later_indices] - mentions.list_index[earlier_indices],
        ]
    )
    rows = [*(_DISTANCE_BUCKETS.searchsorted(distances, "right") + direction_offsets)]
    is_overlapping = mention_distances < 0
    has_same_start = mentions.start[later_indices] == mentions.start[earlier_indices]
    rows.append(direction_offsets + is_overlapping * (1 + has_same_start))
    rows.append(2 * mentions.is_nested[first_indices] + mentions.is_nested[second_indices] + 4 * is_overlapping)
    for anchor_indices, partner_indices in (first_indices, second_indices), (second_indices, first_indices):
        label_ranks, candidate_counts = _rank_within_groups(
            anchor_indices << 16 | mentions.label[partner_indices], mention_distances, partner_indices
        )
        duplicate_ranks, _ = _rank_within_groups(
            anchor_indices << 16 | mentions.text_id[partner_indices], mention_distances, partner_indices
        )
        rows += [label_ranks.clip(0, 7) + direction_offsets, candidate_counts.clip(0, 9), duplicate_ranks.clip(0, 3)]
    return np.stack(rows)


def _rank_within_groups(group_keys: IntArray, distances: IntArray, tie_breakers: IntArray) -> tuple[IntArray, IntArray]:
    """Return each item's rank within its group, ordered by `distances` then `tie_breakers`, and the group's size.

    Items with equal `group_keys` form a group.
    """
    order = np.lexsort((tie_breakers, distances, group_keys))
    sorted_keys = group_keys[order]
    group_starts, sorted_positions = sorted_keys.searchsorted(group_keys), np.empty_like(order)
    sorted_positions[order] = np.arange(len(order))
    return sorted_positions - group_starts, sorted_keys.searchsorted(group_keys, "right") - group_starts


def _get_pooling_rows(starts: IntArray, ends: IntArray, text_length: int) -> IntArray:
    """Return the two rows of the model's max-pooling table that cover each span from `starts` to `ends`.

    The table has `text_length` rows per level. For a span too long to cover, the rows cover its two ends.
    """
    levels = (np.frexp(ends - starts)[1] - 1).clip(0, POOLING_LEVEL_COUNT - 1).astype(np.int64)
    rows = np.stack([starts, ends - (1 << levels)]) + levels * text_length
    return np.asarray(rows * (ends > starts))  # Row 0 is a gap, so an empty span yields zeros.
