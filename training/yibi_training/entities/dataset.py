"""Training examples for the tagger: segmentation, augmentation, batching and feature masking."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from yibi.extraction.entities.bioes import TaggedSpan, encode_tags
from yibi.extraction.entities.features import UNKNOWN_ID, FeatureEncoder, TermsByClass
from yibi.extraction.entities.segments import MAX_SEGMENT_LENGTH, normalize_text, split_segments, trim_span
from yibi_training.data.documents import Document

FLIP_PROBABILITY = 0.15
_DIRECTION_FLIP_TABLE = str.maketrans("左右上下", "右左下上")

# Masking features in training makes the model robust to out-of-vocabulary input.
NGRAM_MASK_PROBABILITY = 0.2  # Per character.
DICTIONARY_MASK_PROBABILITY = 0.4  # Per sentence.


@dataclass(frozen=True, slots=True)
class Example:
    """Pair the normalized `text` of one segment with its `mentions`, as `(start, end, label_id)` tuples."""

    text: str
    mentions: list[TaggedSpan]


@dataclass(frozen=True)
class Batch:
    """Store the padded feature ids, gold tags and padding mask of a list of examples."""

    feature_ids: Tensor  # [sentence, character, column]
    tags: Tensor  # [sentence, character]
    mask: Tensor  # [sentence, character]; false for padding


def build_examples(document: Document, labels: list[str]) -> Iterator[Example]:
    """Yield an example for each segment of `document`, with the mentions whose label is in `labels`.

    The segments are those that the tagger uses at inference. A mention is truncated at the end of its segment.
    """
    text = normalize_text(document.text)
    mention_stack = [mention for mention in reversed(document.remove_overlaps().mentions) if mention.label in labels]
    for segment_start, segment_end in split_segments(text):
        segment, mentions = text[segment_start:segment_end], []
        while mention_stack and mention_stack[-1].start < segment_end:
            mention = mention_stack.pop()
            start = max(mention.start, segment_start) - segment_start
            end = min(mention.end, segment_end) - segment_start
            if start < end and (span := trim_span(segment, start, end)):
                mentions.append((*span, labels.index(mention.label)))
        yield Example(segment, mentions)


class MentionAugmenter:
    """Replace mentions, with `swap_probability`, by others of the same label from `examples` or `terms`.

    Also flips left/right and upper/lower in mentions, because a corpus may be biased towards 左 or 上.
    """

    def __init__(
        self, examples: Iterable[Example], terms: TermsByClass, labels: list[str], swap_probability: float
    ) -> None:
        self._swap_probability = swap_probability
        mention_texts: dict[int, set[str]] = defaultdict(set)
        for example in examples:
            for start, end, label_id in example.mentions:
                mention_texts[label_id].add(example.text[start:end])
        self._replacements = {
            label_id: sorted({*texts, *terms.get(labels[label_id], [])}) for label_id, texts in mention_texts.items()
        }

    def augment_example(self, example: Example, rng: random.Random) -> Example:
        """Return a variant of `example` sampled with `rng`, or `example` itself if the variant is too long."""
        text, previous_end, mentions = "", 0, []
        for start, end, label_id in example.mentions:
            should_swap = rng.random() < self._swap_probability
            mention_text = rng.choice(self._replacements[label_id]) if should_swap else example.text[start:end]
            text += example.text[previous_end:start]
            mentions.append((len(text), len(text) + len(mention_text), label_id))
            text += mention_text.translate(_DIRECTION_FLIP_TABLE) if rng.random() < FLIP_PROBABILITY else mention_text
            previous_end = end
        text += example.text[previous_end:]
        return Example(text, mentions) if len(text) <= MAX_SEGMENT_LENGTH else example


def bucket_by_length(examples: Sequence[Example], batch_characters: int, rng: random.Random) -> Iterator[list[Example]]:
    """Yield batches of `examples` of similar length, to minimize padding. `rng` breaks ties in length.

    A batch has at most `batch_characters` characters after padding, unless it is a single longer example.
    """
    batch: list[Example] = []
    for example in sorted(examples, key=lambda example: (len(example.text), rng.random())):
        if batch and (len(batch) + 1) * len(example.text) > batch_characters:
            yield batch
            batch = []
        batch.append(example)
    yield batch


def shuffle_batches(examples: Sequence[Example], batch_characters: int, rng: random.Random) -> list[list[Example]]:
    """Return `examples` in length-bucketed batches of up to `batch_characters`, in an order shuffled by `rng`."""
    batches = list(bucket_by_length(examples, batch_characters, rng))
    rng.shuffle(batches)
    return batches


def encode_batch(examples: list[Example], feature_encoder: FeatureEncoder, device: torch.device) -> Batch:
    """Return `examples` as padded tensors on `device`, with the feature ids of `feature_encoder`."""
    id_sequences = [torch.from_numpy(feature_encoder.encode(example.text)) for example in examples]
    tag_sequences = [torch.tensor(encode_tags(example.mentions, len(example.text))) for example in examples]
    feature_ids, tags = pad_sequence(id_sequences, batch_first=True), pad_sequence(tag_sequences, batch_first=True)
    lengths = np.array([len(example.text) for example in examples])
    mask = torch.from_numpy(np.arange(feature_ids.shape[1]) < lengths[:, None])
    return Batch(feature_ids.to(device), tags.to(device), mask.to(device))


def mask_features(feature_ids: Tensor, feature_encoder: FeatureEncoder, mask_probability: float) -> Tensor:
    """Return a copy of `feature_ids` with random entries set to `UNKNOWN_ID`.

    All features of a character are masked with `mask_probability`. The n-gram and dictionary columns of
    `feature_encoder` are also masked independently.
    """
    sentence_count, character_count, _ = feature_ids.shape
    masked_ids = feature_ids.clone()
    masked_ids[torch.rand(sentence_count, character_count) < mask_probability] = UNKNOWN_ID
    for column, column_ids in zip(feature_encoder.columns, masked_ids.unbind(2), strict=True):
        if column.feature in ("pairs", "triples"):
            column_ids[torch.rand(sentence_count, character_count) < NGRAM_MASK_PROBABILITY] = UNKNOWN_ID
        elif column.feature == "dictionary":
            column_ids[torch.rand(sentence_count) < DICTIONARY_MASK_PROBABILITY] = UNKNOWN_ID
    return masked_ids
