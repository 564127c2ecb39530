"""Per-character input features of the tagger, encoded as columns of ids. Training and inference share this module."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from ahocorasick_rs import AhoCorasick, MatchKind
from numpy.typing import NDArray

from yibi.extraction.entities.bioes import count_tags, encode_span, encode_tags
from yibi.extraction.model_files import VersionedFile
from yibi.text.segmentation import tag_parts_of_speech

Feature = Literal[
    "singles", "pairs", "triples", "parts_of_speech", "dictionary", "glossary", "formation", "indicators", "negatives"
]
TermsByClass = dict[str, list[str]]

UNKNOWN_ID = 0
NGRAM_LENGTHS: dict[Feature, int] = {"singles": 1, "pairs": 2, "triples": 3}

# Part-of-speech tags are reduced to their first letter, except proper nouns, which jieba assigns to drug names.
_POS_INDICES = {pos_tag: index for index, pos_tag in enumerate([*"abcdefghijklmnopqrstuvwxyz", "nr", "ns", "nz", "vn"])}
_NONZERO_DIGIT_PATTERN = re.compile("[1-9]")


class Vocabulary(VersionedFile):
    """The schema of features.json. The id of an item is its 1-based index in its list."""

    features: list[Feature]
    characters: str
    grams: dict[Feature, list[str]]
    glossaries: dict[Feature, TermsByClass]


@dataclass(frozen=True)
class FeatureColumn:
    """One input feature, whose `encode` maps a segment to one id in `range(id_count)` per character."""

    feature: str
    id_count: int
    encode: Callable[[str], list[int]]


class FeatureEncoder:
    """An encoder for the characters and features of a `Vocabulary`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        character_ids = {character: index for index, character in enumerate(vocabulary.characters, 1)}
        self.columns = [
            FeatureColumn(
                "characters",
                len(character_ids) + 1,
                lambda text: [character_ids.get(character, 0) for character in text],
            )
        ]
        for feature in vocabulary.features:
            if feature == "parts_of_speech":
                self.columns.append(FeatureColumn(feature, count_tags(len(_POS_INDICES)), _encode_parts_of_speech))
            elif feature in NGRAM_LENGTHS:
                self.columns.append(_build_ngram_column(feature, vocabulary.grams[feature]))
            else:
                self.columns.append(_build_glossary_column(feature, vocabulary.glossaries[feature]))

    def encode(self, segment: str) -> NDArray[np.int64]:
        """Return the feature ids of the normalized `segment`, with shape [character, column]."""
        return np.array([column.encode(segment) for column in self.columns], np.int64).T


def iter_ngrams(segment: str, length: int) -> Iterator[str]:
    """Yield the n-gram of `length` centred on each character of `segment`, with every digit replaced by 0."""
    padded_segment = " " * (length // 2) + _NONZERO_DIGIT_PATTERN.sub("0", segment) + " " * ((length - 1) // 2)
    return (padded_segment[index : index + length] for index in range(len(segment)))


def _build_ngram_column(feature: Feature, ngrams: list[str]) -> FeatureColumn:
    """Return the column for the n-gram `feature`, whose vocabulary is `ngrams`."""
    ngram_ids, length = {ngram: index for index, ngram in enumerate(ngrams, 1)}, NGRAM_LENGTHS[feature]
    return FeatureColumn(
        feature,
        len(ngrams) + 1,
        lambda segment: [ngram_ids.get(ngram, UNKNOWN_ID) for ngram in iter_ngrams(segment, length)],
    )


def _build_glossary_column(feature: Feature, terms: TermsByClass) -> FeatureColumn:
    """Return the column for `feature`, which encodes the longest matches of `terms` as BIOES tags."""
    class_indices = [index for index, class_terms in enumerate(terms.values()) for _ in class_terms]
    matcher = AhoCorasick([term for class_terms in terms.values() for term in class_terms], MatchKind.LeftmostLongest)

    def encode_matches(segment: str) -> list[int]:
        matches = matcher.find_matches_as_indexes(segment)
        return encode_tags(
            ((start, end, class_indices[term_index]) for term_index, start, end in matches), len(segment)
        )

    return FeatureColumn(feature, count_tags(len(terms)), encode_matches)


def _encode_parts_of_speech(segment: str) -> list[int]:
    """Return one BIOES tag per character of `segment`, encoding word boundaries and parts of speech."""
    return [
        tag
        for word, pos_tag in tag_parts_of_speech(segment)
        for tag in encode_span(len(word), _POS_INDICES.get(pos_tag) or _POS_INDICES[pos_tag[0]])
    ]
