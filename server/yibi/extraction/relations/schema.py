"""The metadata of a relation model: its character vocabulary, mention labels and relation signatures."""

import hashlib
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from yibi.extraction.annotations import Relation
from yibi.extraction.model_files import ModelMetadata

GAP_ID, UNKNOWN_ID, FIRST_CHARACTER_ID = range(3)
NO_RELATION = 0


class RelationMetadata(ModelMetadata):
    """The schema of the relation model's meta.json."""

    labels: list[str] = Field(min_length=1)
    relations: list[str] = Field(min_length=1)
    signatures: list[tuple[str, str, str]]  # relation type, head label, tail label
    threshold: float = Field(default=0.5, gt=0, lt=1)  # minimum probability that a pair is related
    characters: str

    @model_validator(mode="after")
    def _validate_signatures(self) -> RelationMetadata:
        """Raise `ValueError` if a signature uses a name that is not in `relations` or `labels`."""
        for relation_type, head_label, tail_label in self.signatures:
            if relation_type not in self.relations or head_label not in self.labels or tail_label not in self.labels:
                raise ValueError(f"the signature {relation_type}, {head_label}, {tail_label} uses an undeclared name")
        return self

    def get_class_index(self, relation_type: str, is_reversed: bool) -> int:
        """Return the output class for `relation_type` from a pair's first mention to its second.

        If `is_reversed` is true, the relation points from the second mention to the first.
        """
        return 1 + 2 * self.relations.index(relation_type) + is_reversed

    def decode_relation(self, first_index: int, second_index: int, class_index: int) -> Relation:
        """Return the relation that `class_index` denotes between the mentions `first_index` and `second_index`."""
        type_index, is_reversed = divmod(class_index - 1, 2)
        return Relation(
            *((second_index, first_index) if is_reversed else (first_index, second_index)), self.relations[type_index]
        )

    @property
    def vocabulary_hash(self) -> str:
        """A SHA-256 hash of `characters`, `labels` and `relations`.

        The ONNX model stores the same hash, because it refers to these only by index.
        """
        return hashlib.sha256(ascii((self.characters, self.labels, self.relations)).encode()).hexdigest()

    @cached_property
    def class_mask(self) -> NDArray[np.bool_]:
        """The valid output classes of each label pair, with shape [first_label, second_label, class]."""
        mask = np.zeros((len(self.labels), len(self.labels), 1 + 2 * len(self.relations)), dtype=bool)
        mask[:, :, NO_RELATION] = True
        for relation_type, head_label, tail_label in self.signatures:
            mask[
                self.labels.index(head_label), self.labels.index(tail_label), self.get_class_index(relation_type, False)
            ] = True
            mask[
                self.labels.index(tail_label), self.labels.index(head_label), self.get_class_index(relation_type, True)
            ] = True
        return mask

    @cached_property
    def label_pair_mask(self) -> NDArray[np.bool_]:
        """Whether any relation can link each label pair, with shape [first_label, second_label]."""
        return np.asarray(self.class_mask[:, :, 1:].any(axis=2))

    @cached_property
    def character_ids(self) -> NDArray[np.int64]:
        """The character id of each code point. The last entry is the id for all higher code points."""
        code_points = [ord(character) for character in self.characters]
        ids = np.full(max(code_points, default=0) + 2, UNKNOWN_ID)
        ids[code_points] = FIRST_CHARACTER_ID + np.arange(len(code_points))
        return ids
