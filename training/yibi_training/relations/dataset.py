"""Training data for the relation classifier: sentence windows, gold classes and mention-swap augmentation."""

import random
from collections import defaultdict
from collections.abc import Sequence

from yibi.extraction.relations.features import EncodedPairs, has_candidate_pairs
from yibi.extraction.relations.schema import NO_RELATION, RelationMetadata
from yibi.extraction.relations.windows import MentionSpan, SentenceWindow, split_windows
from yibi_training.data.documents import Document

SWAP_PROBABILITY = 0.2  # The probability that augmentation replaces a mention by another with the same label.


class RelationDataset:
    """Collect the sentence windows of `documents` that have candidate pairs under `metadata`.

    Mention indexes are unique across all documents, so that a batch can mix documents.
    """

    def __init__(self, documents: Sequence[Document], metadata: RelationMetadata) -> None:
        self.windows: list[SentenceWindow] = []
        self.gold_relations: dict[tuple[int, int], str] = {}  # Relation type by (head index, tail index).
        self._metadata = metadata
        self._mention_texts_by_label: dict[int, list[str]] = defaultdict(list)
        index_offset = 0
        for document in documents:
            windows = split_windows(document.text, _build_spans(document, metadata.labels, index_offset))
            self.windows += [window for window in windows if has_candidate_pairs(window, metadata)]
            self.gold_relations |= {
                (index_offset + relation.head, index_offset + relation.tail): relation.type
                for relation in document.relations
            }
            index_offset += len(document.mentions)
        for window in self.windows:
            for span in window.spans:
                self._mention_texts_by_label[span.label].append(window.text[span.start : span.end])

    def get_gold_classes(self, pairs: EncodedPairs) -> list[int]:
        """Return the gold class index of each pair in `pairs`."""
        return [self._get_gold_class(*index_pair) for index_pair in pairs.mention_indices.tolist()]

    def sample_epoch(self, rng: random.Random) -> list[SentenceWindow]:
        """Return all windows, shuffled and augmented by `rng`."""
        return [self._swap_mentions(window, rng) for window in rng.sample(self.windows, len(self.windows))]

    def _get_gold_class(self, first_index: int, second_index: int) -> int:
        """Return the class of the gold relation between `first_index` and `second_index`, in either direction."""
        for is_reversed, index_pair in (False, (first_index, second_index)), (True, (second_index, first_index)):
            if index_pair in self.gold_relations:
                return self._metadata.get_class_index(self.gold_relations[index_pair], is_reversed)
        return NO_RELATION

    def _swap_mentions(self, window: SentenceWindow, rng: random.Random) -> SentenceWindow:
        """Return `window` with some non-overlapping mentions replaced by same-label texts that `rng` samples."""
        text, shifted_spans = window.text, []
        offset_shift = max_previous_end = 0
        next_starts = [span.start for span in window.spans[1:]] + [len(text)]
        for span, next_start in zip(window.spans, next_starts, strict=True):
            start, end = span.start + offset_shift, span.end + offset_shift
            if max_previous_end <= span.start and span.end <= next_start and rng.random() < SWAP_PROBABILITY:
                replacement = rng.choice(self._mention_texts_by_label[span.label])
                text = text[:start] + replacement + text[end:]
                offset_shift += len(replacement) - (end - start)
            shifted_spans.append(span._replace(start=start, end=span.end + offset_shift))
            max_previous_end = max(max_previous_end, span.end)
        return SentenceWindow(text, shifted_spans)


def _build_spans(document: Document, labels: Sequence[str], index_offset: int) -> list[MentionSpan]:
    """Return a span for each mention of `document` whose label is in `labels`, indexed from `index_offset`."""
    return [
        MentionSpan(mention.start, mention.end, labels.index(mention.label), mention_index)
        for mention_index, mention in enumerate(document.mentions, index_offset)
        if mention.label in labels
    ]
