"""Request and response models of the /v1 routes. The class names are the OpenAPI schema names."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from yibi.checks import Finding
from yibi.core.models import RequestModel
from yibi.extraction.annotations import Entity, Relation
from yibi.generation.blocks import Block
from yibi.patient.models import NoteContext, Patient, RecordWarning, Slot
from yibi.patient.text_facts import TextFact
from yibi.phrases import MAX_PHRASE_COUNT, Phrase, RemovedPhrase
from yibi.service import Completion, Paragraph, Sentence


class CompleteRequest(NoteContext):
    before: str
    after: str = ""
    writer: str | None = Field(default=None, max_length=100)


class DraftRequest(NoteContext):
    text: str


class EntitySpan(RequestModel):
    start: int = Field(ge=0)
    end: int = Field(ge=1)
    type: str | None = None
    label: str | None = None


class ExtractRequest(RequestModel):
    text: str
    entities: list[EntitySpan] | None = Field(default=None, max_length=20_000)


class FhirRequest(RequestModel):
    resources: list[Any]  # An item that is not a resource gives a warning instead of an error.


class ListPhrasesRequest(RequestModel):
    writer: str = Field(min_length=1, max_length=100)


class SavePhrasesRequest(ListPhrasesRequest):
    phrases: list[Phrase] = Field(max_length=MAX_PHRASE_COUNT)
    replaces: list[Phrase] | None = Field(default=None, max_length=MAX_PHRASE_COUNT)


class DeletePhraseRequest(ListPhrasesRequest):
    trigger: str


class PhrasePreview(RequestModel):
    text: str


class PreviewPhraseRequest(PhrasePreview):
    keep_values: bool = False


class HealthResponse(BaseModel):
    status: Literal["ready"] = "ready"


class RecordResponse(BaseModel):
    warnings: list[RecordWarning] = []


class CompleteResponse(RecordResponse):
    candidates: list[Completion]


class SentencesResponse(RecordResponse):
    sentences: list[Sentence]


class ParagraphsResponse(RecordResponse):
    paragraphs: list[Paragraph]


class CheckResponse(RecordResponse):
    findings: list[Finding]


class ExtractResponse(BaseModel):
    entities: list[Entity]
    relations: list[Relation]
    facts: list[TextFact]


class SlotsResponse(RecordResponse):
    slots: list[Slot]


class BlocksResponse(RecordResponse):
    blocks: list[Block]


class FhirResponse(BaseModel):
    patient: Patient
    warnings: list[RecordWarning]


class PhrasesResponse(BaseModel):
    phrases: list[Phrase]


class SavePhrasesResponse(PhrasesResponse):
    saved_count: int
    conflicts: list[Phrase]


class PhraseHistoryResponse(BaseModel):
    phrases: list[RemovedPhrase]
