"""Store an LDA topic model as NumPy arrays, and run deterministic inference on it."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from yibi.core.arrays import Array, load_mmap, save_arrays
from yibi.notes.models import StoredNote
from yibi.text.segmentation import segment_words
from yibi.text.slots import SLOT_PATTERN

_CHINESE_WORD_PATTERN = re.compile("[\u4e00-\u9fff]{2,}")
_INFERENCE_ITERATION_COUNT = 15
_INFERENCE_PRIOR = 0.1
_METADATA_FILENAME = "metadata.json"
_PROBABILITIES_ARRAY_NAME = "term_probabilities"

type BagOfWords = tuple[Array, Array]  # term ids and their counts


class TopicMetadata(BaseModel):
    vocabulary: list[str]
    perplexities: dict[int, float]  # held-out perplexity by topic count


class TopicModel:
    """A trained LDA model. `term_probabilities` is the [term, topic] matrix of P(term | topic)."""

    def __init__(self, metadata: TopicMetadata, term_probabilities: Array) -> None:
        self.metadata = metadata
        self.term_probabilities = term_probabilities
        self.term_ids = {term: term_id for term_id, term in enumerate(metadata.vocabulary)}
        self.prior_distribution = self.predict_term_distribution(self.to_bag_of_words([]))

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Return the model that `save` wrote to `directory`."""
        metadata = TopicMetadata.model_validate_json((directory / _METADATA_FILENAME).read_bytes())
        return cls(metadata, load_mmap(directory, _PROBABILITIES_ARRAY_NAME))

    def save(self, directory: Path) -> None:
        """Write the term probabilities and the metadata to `directory`."""
        save_arrays(directory, {_PROBABILITIES_ARRAY_NAME: self.term_probabilities})
        (directory / _METADATA_FILENAME).write_text(self.metadata.model_dump_json(), encoding="utf-8")

    def to_bag_of_words(self, terms: Iterable[str]) -> BagOfWords:
        """Return the ids and counts of those `terms` that are in the vocabulary."""
        counts = Counter(self.term_ids[term] for term in terms if term in self.term_ids)
        return np.array(list(counts), np.int32), np.array(list(counts.values()), np.float32)

    def predict_term_distribution(self, document: BagOfWords) -> Array:
        """Return P(term | `document`) for every term: the sum over topics of P(term | topic) P(topic | `document`)."""
        term_ids, counts = document
        probabilities = self.term_probabilities[term_ids]
        topic_count = probabilities.shape[1]
        topic_mixture: Array = np.full(topic_count, 1 / topic_count, np.float32)
        for _ in range(_INFERENCE_ITERATION_COUNT):
            expected_counts = topic_mixture * ((counts / (probabilities @ topic_mixture)) @ probabilities)
            topic_mixture = expected_counts + _INFERENCE_PRIOR
            topic_mixture /= topic_mixture.sum()
        distribution: Array = self.term_probabilities @ topic_mixture
        return distribution


def extract_terms(text: str, entity_terms: Iterable[str]) -> list[str]:
    """Return `entity_terms`, followed by the Chinese words in `text` that have at least two characters."""
    return [*entity_terms, *filter(_CHINESE_WORD_PATTERN.fullmatch, segment_words(SLOT_PATTERN.sub(" ", text)))]


def extract_note_terms(note: StoredNote) -> list[str]:
    """Return the topic model terms of `note`: its entity mentions and its words."""
    return extract_terms(note.text, (note.text[entity.start : entity.end] for entity in note.entities))
