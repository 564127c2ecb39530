"""Conversion between documents and the candidate pairs that a baseline classifies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from yibi.extraction.annotations import Relation
from yibi.extraction.relations.features import encode_pairs
from yibi.extraction.relations.schema import NO_RELATION, RelationMetadata
from yibi.extraction.relations.windows import MentionSpan, SentenceWindow
from yibi_training.data.documents import Document
from yibi_training.relations.dataset import RelationDataset


class CandidatePair(NamedTuple):
    """Identify two mentions of one `window`, and the `gold_class` of their relation."""

    document_index: int
    window: SentenceWindow
    first_span: MentionSpan
    second_span: MentionSpan
    gold_class: int


type PairClassifier = Callable[[Sequence[CandidatePair]], list[int]]


def build_candidate_pairs(documents: Sequence[Document], metadata: RelationMetadata) -> list[CandidatePair]:
    """Return the mention pairs of `documents` that a relation classifier with `metadata` would score."""
    candidates = []
    for document_index, document in enumerate(documents):
        dataset = RelationDataset([document], metadata)
        for window in dataset.windows:
            pairs = encode_pairs([window], metadata)
            spans = {span.mention_index: span for span in window.spans}
            index_pairs, gold_classes = pairs.mention_indices.tolist(), dataset.get_gold_classes(pairs)
            candidates += [
                CandidatePair(document_index, window, spans[first_index], spans[second_index], gold_class)
                for (first_index, second_index), gold_class in zip(index_pairs, gold_classes, strict=True)
            ]
    return candidates


def apply_predictions(
    documents: Sequence[Document],
    candidates: Sequence[CandidatePair],
    predicted_classes: Sequence[int],
    metadata: RelationMetadata,
) -> list[Document]:
    """Return `documents` with their relations replaced by the `predicted_classes` of `candidates`."""
    relations_by_document: list[list[Relation]] = [[] for _ in documents]
    for candidate, predicted_class in zip(candidates, predicted_classes, strict=True):
        if predicted_class != NO_RELATION:
            index_pair = candidate.first_span.mention_index, candidate.second_span.mention_index
            relation = metadata.decode_relation(*index_pair, predicted_class)
            relations_by_document[candidate.document_index].append(relation)
    return [
        replace(document, relations=relations)
        for document, relations in zip(documents, relations_by_document, strict=True)
    ]
