"""BIOES tag encoding and constrained Viterbi decoding.

Tag 0 is OUTSIDE. Each label then has four consecutive tags: BEGIN, INSIDE, END and SINGLE.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = TAG_POSITIONS = range(4)

Scores = NDArray[np.float32]
TaggedSpan = tuple[int, int, int]  # start, end, label index


def count_tags(label_count: int) -> int:
    """Return the number of tags for `label_count` labels, including OUTSIDE."""
    return 1 + len(TAG_POSITIONS) * label_count


def encode_span(length: int, label_index: int) -> list[int]:
    """Return the tags of a mention of `length` characters whose label is `label_index`."""
    first_tag = count_tags(label_index)
    if length == 1:
        return [first_tag + SINGLE]
    return [first_tag + BEGIN, *[first_tag + INSIDE] * (length - 2), first_tag + END]


def encode_tags(mentions: Iterable[TaggedSpan], length: int) -> list[int]:
    """Return the tags of a text of `length` characters that contains `mentions`."""
    tags = [OUTSIDE] * length
    for start, end, label_index in mentions:
        tags[start:end] = encode_span(end - start, label_index)
    return tags


def decode_tags(tags: Iterable[int]) -> Iterator[TaggedSpan]:
    """Yield `(start, end, label_index)` for each mention in the well-formed sequence `tags`."""
    start = 0
    for index, tag in enumerate(tags):
        if tag != OUTSIDE:
            label_index, tag_position = divmod(tag - 1, len(TAG_POSITIONS))
            if tag_position in (BEGIN, SINGLE):
                start = index
            if tag_position in (END, SINGLE):
                yield start, index + 1, label_index


def decode_with_balanced_brackets(tags: list[int], text: str) -> Iterator[TaggedSpan]:
    """Yield the mentions in `tags`, extending each by one character of `text` if that balances its brackets.

    For example, 直肠)腺癌 becomes (直肠)腺癌, unless the bracket belongs to another mention.
    """
    previous_end = 0
    for start, end, label_index in decode_tags(tags):
        bracket_balance = text.count("(", start, end) - text.count(")", start, end)
        if bracket_balance < 0 and start > previous_end and text[start - 1] == "(":
            start -= 1
        elif bracket_balance > 0 and text[end : end + 1] == ")" and tags[end] == OUTSIDE:
            end += 1
        yield start, end, label_index
        previous_end = end


def build_transition_mask(label_count: int) -> NDArray[np.bool_]:
    """Return the valid transitions for `label_count` labels, with shape [from_tag, to_tag].

    The start and end of a sequence have the same constraints as an adjacent OUTSIDE tag.
    """
    label_indices, tag_positions = np.divmod(
        np.arange(count_tags(label_count)) - 1, len(TAG_POSITIONS)
    )  # OUTSIDE maps to SINGLE, which has the same constraints.
    is_open, is_continuation = np.isin(tag_positions, [BEGIN, INSIDE]), np.isin(tag_positions, [INSIDE, END])
    return np.where(is_open[:, None], is_continuation & (label_indices[:, None] == label_indices), ~is_continuation)


class ViterbiDecoder:
    """A Viterbi decoder over CRF scores, restricted to well-formed BIOES sequences."""

    def __init__(self, start_scores: Scores, transition_scores: Scores, end_scores: Scores) -> None:
        transition_mask = build_transition_mask(len(start_scores) // len(TAG_POSITIONS))
        self._start_scores = np.where(transition_mask[OUTSIDE], start_scores, -np.inf)
        self._transition_scores = np.where(transition_mask, transition_scores, -np.inf)
        self._incoming_scores = self._transition_scores.T.copy()
        self._end_scores = np.where(transition_mask[:, OUTSIDE], end_scores, -np.inf)

    def decode(self, emissions: Scores) -> list[int]:
        """Return the highest-scoring tag sequence for `emissions`, which has shape [character, tag]."""
        path_scores = emissions.copy()  # [character, tag]: score of the best path that ends there
        path_scores[0] += self._start_scores
        for previous_scores, current_scores in zip(path_scores[:-1, :, None], path_scores[1:], strict=True):
            current_scores += np.maximum.reduce(previous_scores + self._transition_scores)
        tags = [int((path_scores[-1] + self._end_scores).argmax())]
        for previous_scores in path_scores[-2::-1]:
            tags.append(int((previous_scores + self._incoming_scores[tags[-1]]).argmax()))
        return tags[::-1]
