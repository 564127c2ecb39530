"""The application service: builds the suggestion engines and answers requests, independently of HTTP."""

from functools import partial

from pydantic import BaseModel

from yibi.blocklist import BLOCKLIST_FILENAME, Blocklist, read_blocklist
from yibi.checks import Checker, Finding
from yibi.checks.safety_filter import CandidateFilter
from yibi.completion.candidates import CandidateKind, CandidateSource, CompletionRequest, get_appended_text
from yibi.completion.engine import CompletionEngine
from yibi.completion.scoring.mlp import MlpScorer
from yibi.completion.sources.ngram import NgramSource
from yibi.completion.sources.phrases import PhraseSource
from yibi.completion.sources.record import RecordListSource, RecordPrefixSource
from yibi.completion.sources.terms import RelatedTermSource, SentenceSource, TermSource, find_term_sentences
from yibi.completion.sources.values import ChartedValueSource
from yibi.core.data_directory import DataDirectory
from yibi.core.file_cache import FileBackedValue
from yibi.extraction.pipeline import Extractor
from yibi.generation.blocks import BlockRenderer
from yibi.grounding.grounder import GrounderFactory, SourceSpan
from yibi.indexing.index_set import IndexSet, get_pointer_path
from yibi.paragraphs.recommender import ParagraphRecommender
from yibi.paragraphs.sentence_recommender import recommend_sentences
from yibi.patient.chunks import sort_notes_newest_first
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.models import NoteContext, Slot
from yibi.phrases import PhraseStore
from yibi.slots.resolver import SlotResolver
from yibi.text.sections import normalize_section_name

# These limits, in characters, bound the cost of a request. The safety filter and slot resolver read much more.
_MAX_COMPLETION_RECORD_LENGTH = 20_000
_MAX_PARAGRAPH_RECORD_LENGTH = 8_000
_MAX_TAGGED_TEXT_LENGTH = 100  # applied to the diagnoses and to the draft


class SlottedText(BaseModel):
    """A suggested text, with the options for each of its slots."""

    text: str
    slots: list[Slot]


class Completion(SlottedText):
    """A suggestion that replaces the last `replace` characters before the caret."""

    replace: int
    kind: CandidateKind


class GroundedSuggestion(SlottedText):
    """A suggestion, with the normal `findings` in it that the user must confirm and the `sources` of its facts."""

    findings: list[str]
    sources: list[SourceSpan]


class Sentence(GroundedSuggestion):
    """A suggested sentence that contains the term `entity`."""

    entity: str


class Paragraph(GroundedSuggestion):
    """A recommended paragraph, with the `reasons` for it."""

    score: float
    reasons: list[str]


def create_candidate_sources(index_set: IndexSet, phrase_store: PhraseStore) -> list[CandidateSource]:
    """Return the registered candidate sources, backed by `index_set` and `phrase_store`. Earlier sources win ties."""
    return [
        PhraseSource(phrase_store),
        RecordListSource(),
        NgramSource(index_set.continuation_index),
        RecordPrefixSource(),
        TermSource(index_set.term_index, index_set.continuation_index.is_shareable),
        SentenceSource(index_set.term_index),
        RelatedTermSource(index_set.term_index),
    ]


class AssistantService:
    """Serves suggestions from `data_directory`, reloading its indexes and blocklist when they change."""

    def __init__(self, data_directory: DataDirectory) -> None:
        self.data_directory = data_directory
        self.extractor = Extractor.load_active(data_directory)
        self.context_builder = ContextBuilder(data_directory, self.extractor)
        self.checker = Checker(data_directory, self.context_builder)
        self.grounder_factory = GrounderFactory(data_directory, self.context_builder)
        self.block_renderer = BlockRenderer(data_directory)
        self.phrase_store = PhraseStore(data_directory)
        self.active_indexes = FileBackedValue(
            get_pointer_path(data_directory), lambda: IndexSet.load_active(data_directory)
        )
        self._blocklist = FileBackedValue(
            data_directory.root / BLOCKLIST_FILENAME, lambda: Blocklist(read_blocklist(data_directory))
        )

    def get_completions(
        self, preceding_text: str, following_text: str, context: NoteContext, user_id: str | None = None
    ) -> list[Completion]:
        """Return ranked completions for the caret between `preceding_text` and `following_text` in `context`.

        Includes the personal phrases of `user_id`, and omits completions that repeat the start of `following_text`.
        """
        index_set = self.active_indexes.get()
        patient_context = self.context_builder.build_context(context, preceding_text, tagging_budget=0)
        slot_resolver = SlotResolver(patient_context)
        engine = CompletionEngine(
            sources=[ChartedValueSource(slot_resolver), *create_candidate_sources(index_set, self.phrase_store)],
            scorer=MlpScorer(index_set.ranker),
            candidate_filter=self._create_candidate_filter(patient_context),
            is_shareable=index_set.continuation_index.is_shareable,
        )
        allergens = [allergy.name for allergy in patient_context.allergies.entries]
        request = CompletionRequest(
            preceding_text, _truncate_context(context, _MAX_COMPLETION_RECORD_LENGTH), user_id, allergens
        )
        return [
            Completion(
                text=candidate.text,
                replace=candidate.replace_length,
                kind=candidate.kind,
                slots=slot_resolver.resolve_slots(
                    candidate.text, preceding_text[: len(preceding_text) - candidate.replace_length]
                ),
            )
            for candidate in engine.rank_candidates(request)
            if not following_text.startswith(get_appended_text(preceding_text, candidate)[:2])
        ]

    def get_sentences(self, preceding_text: str, context: NoteContext) -> list[Sentence]:
        """Return sentences for the last terms in `preceding_text`, or for the patient's conditions in `context`."""
        patient_context = self.context_builder.build_context(context, preceding_text)
        sentences = recommend_sentences(
            find_term_sentences(self.active_indexes.get().term_index, preceding_text, context.patient.conditions),
            self.grounder_factory.create_grounder(patient_context, normalize_section_name(context.section)),
            partial(self._create_candidate_filter(patient_context), ""),
        )
        slot_resolver = SlotResolver(patient_context)
        return [
            Sentence(**sentence._asdict(), entity=term, slots=slot_resolver.resolve_slots(sentence.text))
            for term, sentence in sentences
        ]

    def get_paragraphs(self, draft: str, context: NoteContext) -> list[Paragraph]:
        """Return paragraphs that could follow `draft` in `context`, best first."""
        patient_context = self.context_builder.build_context(context, draft)
        query = _truncate_context(context, _MAX_PARAGRAPH_RECORD_LENGTH)
        index_set = self.active_indexes.get()
        recommender = ParagraphRecommender(index_set.paragraph_index, index_set.topic_model, self.grounder_factory)
        is_allowed = partial(self._create_candidate_filter(patient_context), "")
        recommendations = recommender.recommend_paragraphs(
            patient_context, query, self._extract_query_terms(draft, query), is_allowed
        )
        slot_resolver = SlotResolver(patient_context)
        return [
            Paragraph(
                **paragraph._asdict(), score=score, reasons=reasons, slots=slot_resolver.resolve_slots(paragraph.text)
            )
            for paragraph, score, reasons in recommendations
        ]

    def get_findings(self, draft: str, context: NoteContext) -> list[Finding]:
        """Return the suspected documentation errors in `draft`, given `context`."""
        return self.checker.check_draft(self.context_builder.build_context(context, draft))

    def _extract_query_terms(self, draft: str, context: NoteContext) -> list[str]:
        """Return the non-negated entities in the conditions and chief complaint of `context` and the end of `draft`."""
        complaints = [note.text for note in context.patient.notes if note.section == "主诉"]
        diagnosis_text = "。".join([*context.patient.conditions[:5], *complaints[-1:]])
        text = diagnosis_text[:_MAX_TAGGED_TEXT_LENGTH] + "。" + draft[-_MAX_TAGGED_TEXT_LENGTH:]
        entities = self.extractor.extract_entities(text)
        return [text[entity.start : entity.end] for entity in entities if entity.assertion != "absent"]

    def _create_candidate_filter(self, patient_context: PatientContext) -> CandidateFilter:
        """Return a filter that rejects blocklisted text and text that conflicts with `patient_context`."""
        safety_filter = self.checker.create_safety_filter(patient_context)
        blocklist = self._blocklist.get()
        return lambda preceding_text, text: (
            safety_filter.is_allowed(preceding_text, text) and not blocklist.matches(preceding_text, text)
        )


def _truncate_context(context: NoteContext, max_length: int) -> NoteContext:
    """Return `context` with its newest `max_length` characters of notes, oldest first, and normalized section names."""
    notes, remaining_length = [], max_length
    for note in sort_notes_newest_first(context.patient):
        if remaining_length <= 0:
            break
        section = normalize_section_name(note.section)
        notes.append(note.model_copy(update={"text": note.text[:remaining_length], "section": section}))
        remaining_length -= len(note.text)
    patient = context.patient.model_copy(update={"notes": notes[::-1]})
    return context.model_copy(update={"section": normalize_section_name(context.section), "patient": patient})
