"""Relation classification with an exported model under ONNX Runtime."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from yibi.extraction.annotations import Entity, EntityType, Relation
from yibi.extraction.label_mapping import get_default_entity_type
from yibi.extraction.model_files import METADATA_FILENAME, ONNX_FILENAME, load_onnx_session, read_model_json
from yibi.extraction.relations.features import EncodedPairs, encode_pairs, has_candidate_pairs
from yibi.extraction.relations.schema import NO_RELATION, RelationMetadata
from yibi.extraction.relations.windows import MentionSpan, batch_windows, split_windows


class RelationClassifier:
    """A classifier of the relations between mentions in the same sentence."""

    def __init__(self, directory: Path) -> None:
        """Load the model from `directory`, the `relations` subdirectory of a model directory."""
        self.metadata = read_model_json(directory / METADATA_FILENAME, RelationMetadata)
        self._session = load_onnx_session(directory / ONNX_FILENAME, self.metadata.vocabulary_hash)
        self._indices_by_label = {label: index for index, label in enumerate(self.metadata.labels)}
        # For entities from another tagger, each entity type falls back to its first label.
        self._label_indices_by_type = {
            get_default_entity_type(label): index for label, index in reversed(self._indices_by_label.items())
        }

    def predict_relations(self, text: str, entities: Sequence[Entity]) -> list[Relation]:
        """Return the relations between `entities` in `text`. Heads and tails are indices into `entities`."""
        return self.predict_from_spans(
            text, ((entity.start, entity.end, entity.label, entity.type) for entity in entities)
        )

    def predict_from_spans(
        self, text: str, mentions: Iterable[tuple[int, int, str, EntityType | None]]
    ) -> list[Relation]:
        """Return the relations in `text` between `mentions`, each a tuple `(start, end, label, entity_type)`.

        `entity_type` is None for a custom label, such as a dose, that maps to no entity type.
        """
        spans = [
            MentionSpan(start, end, label_index, index)
            for index, (start, end, label, entity_type) in enumerate(mentions)
            if (
                label_index := self._indices_by_label.get(
                    label, self._label_indices_by_type.get(entity_type) if entity_type else None
                )
            )
            is not None
        ]
        relations: list[Relation] = []
        for batch in batch_windows(
            window for window in split_windows(text, spans) if has_candidate_pairs(window, self.metadata)
        ):
            pairs = encode_pairs(batch, self.metadata)
            if len(pairs.mention_indices):
                relations += decode_relations(pairs, self._session.run(None, pairs.inputs)[0], self.metadata)
        return relations


def decode_relations(
    pairs: EncodedPairs, logits: NDArray[np.float32], metadata: RelationMetadata
) -> Iterator[Relation]:
    """Yield the most probable relation for each of `pairs`, given the model's `logits`.

    A pair is skipped unless its probability of having any relation exceeds `metadata.threshold`.
    """
    logits = np.where(pairs.class_mask, logits, -np.inf)
    exp_logits = np.exp(logits - logits.max(axis=1, keepdims=True))
    is_related = 1 - exp_logits[:, NO_RELATION] / exp_logits.sum(axis=1) > metadata.threshold
    class_indices = 1 + logits[is_related, 1:].argmax(axis=1)
    for (first_index, second_index), class_index in zip(
        pairs.mention_indices[is_related].tolist(), class_indices.tolist(), strict=True
    ):
        yield metadata.decode_relation(first_index, second_index, class_index)
