"""The original JSON formats of public Chinese clinical corpora."""

from collections.abc import Iterator

from pydantic import AliasChoices, BaseModel, Field

from yibi_training.data.formats.builder import DocumentBuilder


class _YiduEntity(BaseModel):
    start_pos: int
    end_pos: int
    label_type: str


class YiduRecord(BaseModel):
    """One record of Yidu-S4K (CCKS 2019)."""

    text: str = Field(alias="originalText")
    entities: list[_YiduEntity]

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder for this record, identified by `location`."""
        builder = DocumentBuilder(location, self.text)
        for entity in self.entities:
            builder.add_mention(entity.start_pos, entity.end_pos, entity.label_type)
        yield builder


class _ChineseBlueMention(BaseModel):
    mention: str
    offset: int
    label: str = Field(validation_alias=AliasChoices("label", "type"))


class ChineseBlueRecord(BaseModel):
    """One record of cEHRNER or cMedQANER."""

    text: str
    mention_data: list[_ChineseBlueMention]

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder for this record, identified by `location`."""
        builder = DocumentBuilder(location, self.text)
        for mention in self.mention_data:
            builder.add_mention(
                mention.offset, mention.offset + len(mention.mention), mention.label, expected_text=mention.mention
            )
        yield builder


class _DiaKgEntity(BaseModel):
    entity_id: str
    entity: str
    entity_type: str
    start_idx: int
    end_idx: int


class _DiaKgRelation(BaseModel):
    relation_type: str
    head_entity_id: str
    tail_entity_id: str


class _DiaKgSentence(BaseModel):
    sentence: str
    entities: list[_DiaKgEntity]
    relations: list[_DiaKgRelation]


class _DiaKgParagraph(BaseModel):
    sentences: list[_DiaKgSentence]


class DiaKgRecord(BaseModel):
    """One clinical guideline of DiaKG."""

    paragraphs: list[_DiaKgParagraph]

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder per sentence, because offsets are relative to sentences. All have the group `location`."""
        for paragraph_index, paragraph in enumerate(self.paragraphs):
            for sentence_index, sentence in enumerate(paragraph.sentences):
                builder = DocumentBuilder(
                    f"{location}, paragraph {paragraph_index}, sentence {sentence_index}",
                    sentence.sentence,
                    group=location,
                )
                for entity in sentence.entities:
                    builder.add_mention(
                        entity.start_idx,
                        entity.end_idx,
                        entity.entity_type,
                        key=entity.entity_id,
                        expected_text=entity.entity,
                    )
                for relation in sentence.relations:
                    builder.add_relation(relation.head_entity_id, relation.tail_entity_id, relation.relation_type)
                yield builder
