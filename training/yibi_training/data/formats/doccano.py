"""The doccano JSON Lines format for sequence labelling, with or without relations.

Its offsets count UTF-16 code units, as in the browser: an emoji or a rare CJK character has length 2.
"""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from pydantic import AliasChoices, BaseModel, Field

from yibi_training.data.documents import Document
from yibi_training.data.formats.builder import DocumentBuilder


class _Entity(BaseModel):
    id: int | None = None
    start_offset: int
    end_offset: int
    label: str


class _Relation(BaseModel):
    from_id: int
    to_id: int
    type: str


class Example(BaseModel):
    """One record of a doccano export."""

    text: str = Field(validation_alias=AliasChoices("text", "data"))
    entities: list[_Entity | tuple[int, int, str]] = Field(validation_alias=AliasChoices("entities", "label", "labels"))
    relations: list[_Relation] = []

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder for this record, with offsets converted to code points. `location` is the document id."""
        builder, utf16_offsets = DocumentBuilder(location, self.text), _compute_utf16_offsets(self.text)
        for entity in self.entities:
            if isinstance(entity, tuple):
                entity = _Entity(start_offset=entity[0], end_offset=entity[1], label=entity[2])
            start, end = entity.start_offset, entity.end_offset
            if 0 <= start < end <= utf16_offsets[-1]:
                start, end = bisect_left(utf16_offsets, start), bisect_left(utf16_offsets, end)
            builder.add_mention(start, end, entity.label, key=entity.id)
        for relation in self.relations:
            builder.add_relation(relation.from_id, relation.to_id, relation.type)
        yield builder


def serialize_documents(documents: Sequence[Document]) -> str:
    """Return `documents` as doccano JSON Lines.

    doccano projects with and without relations import different schemas, so all records use the same one.
    """
    include_relations = any(document.relations for document in documents)
    # Some doccano releases look up entities by id alone, so ids must be unique within a file.
    first_ids = accumulate((len(document.mentions) for document in documents), initial=0)
    examples = (
        _serialize_document(document, include_relations, first_id)
        for document, first_id in zip(documents, first_ids, strict=False)
    )
    return "".join(json.dumps(example, ensure_ascii=False) + "\n" for example in examples)


def _serialize_document(document: Document, include_relations: bool, first_id: int) -> dict[str, object]:
    """Return the record for `document`. With `include_relations`, entity ids are numbered from `first_id`."""
    utf16_offsets = _compute_utf16_offsets(document.text)
    spans = [(utf16_offsets[mention.start], utf16_offsets[mention.end], mention.label) for mention in document.mentions]
    if not include_relations:
        return {"text": document.text, "label": spans}
    entities = [
        _Entity(id=entity_id, start_offset=start, end_offset=end, label=label)
        for entity_id, (start, end, label) in enumerate(spans, first_id)
    ]
    relations = [
        _Relation(from_id=first_id + relation.head, to_id=first_id + relation.tail, type=relation.type)
        for relation in document.relations
    ]
    return Example(text=document.text, entities=[*entities], relations=relations).model_dump()


def _compute_utf16_offsets(text: str) -> list[int]:
    """Return the UTF-16 offset of each code point offset in `text`, including the end."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
