"""What the record and the draft state about one patient. Every feature reads the record through this."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache, partial

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import Entity
from yibi.extraction.attributes.parser import AttributeParser
from yibi.extraction.pipeline import Extractor
from yibi.patient.allergy_parser import AllergyParser, AllergyRules, AllergyStatement, PatientAllergies
from yibi.patient.chunks import CHUNK_CACHE_SIZE, DRAFT_SOURCE, MAX_RECORD_LENGTH, RecordChunk
from yibi.patient.claim_parser import ClaimParser, ContradictionRules, RecordClaims
from yibi.patient.fact_parser import NON_PATIENT_SECTIONS, ContextRules, FactParser, build_fact
from yibi.patient.facts import ClinicalFact
from yibi.patient.models import NoteContext, RecordWarning
from yibi.patient.record import Record, RecordContent, RecordParsers
from yibi.patient.sex_parser import Sex, SexParser, SexRules
from yibi.patient.tagging import ChunkTagger
from yibi.patient.values import RecordValues, add_attributes
from yibi.text.normalization import normalize_width_and_case
from yibi.text.sections import SectionSpan, find_section_spans, normalize_section_name

DEFAULT_TAGGING_BUDGET = 8000  # characters that one request may tag itself

_RECORD_CACHE_SIZE = 64
_AGE_PATTERN = re.compile(r"(\d{1,3}(?:\.\d{1,2})?) ?个?(岁|周岁|月|周|天|日|小时|[ymdh])?")
_UNITS_PER_YEAR = {"月": 12, "m": 12, "周": 52, "天": 365, "日": 365, "d": 365, "小时": 8760, "h": 8760}
_TRUNCATED_WARNING = RecordWarning(
    code="record_truncated",
    message=f"Text before the newest {MAX_RECORD_LENGTH:,} characters was read only for allergies, sex and age.",
)
_PENDING_WARNING = RecordWarning(
    code="record_pending", message="Part of the record is not tagged yet, and was read by rules only."
)

_request_contexts: ContextVar[list[PatientContext] | None] = ContextVar("request_contexts", default=None)


class ContextBuilder:
    """The models, parsers and caches that the contexts of all requests share."""

    def __init__(self, data_directory: DataDirectory, extractor: Extractor) -> None:
        self.assertion_classifier = classifier = extractor.assertion_classifier
        self.sex_parser = SexParser(data_directory.load_rules("sex", SexRules), classifier)
        self.allergy_parser = AllergyParser(data_directory.load_rules("allergy", AllergyRules), classifier)
        self.claim_parser = ClaimParser(data_directory.load_rules("contradiction", ContradictionRules), classifier)
        self.fact_parser = FactParser(data_directory.load_rules("context", ContextRules), classifier, self.claim_parser)
        self.attribute_parser = AttributeParser(data_directory)
        self.chunk_tagger = ChunkTagger(extractor.extract_all_entities)
        self.tag_chunk = self.chunk_tagger.tag_chunk
        parsers = RecordParsers(self.sex_parser, self.allergy_parser, self.claim_parser, self.fact_parser)
        self.get_record = lru_cache(_RECORD_CACHE_SIZE)(partial(Record, parsers))
        self.get_chunk_facts = lru_cache(4 * CHUNK_CACHE_SIZE)(self._parse_chunk_facts)

    def build_context(
        self, note: NoteContext, draft: str = "", tagging_budget: int = DEFAULT_TAGGING_BUDGET
    ) -> PatientContext:
        """Return the context of one request for the patient of `note`. Statements in `draft` are part of it.

        The request tags at most `tagging_budget` characters. A keystroke passes 0, and never waits for the tagger.
        """
        context = PatientContext(self, note, draft, tagging_budget)
        if (contexts := _request_contexts.get()) is not None:
            contexts.append(context)
        return context

    @contextmanager
    def collect_warnings(self, note: NoteContext) -> Iterator[list[RecordWarning]]:
        """Yield a list that receives, after the block, the warnings of the contexts that it built for `note`."""
        contexts: list[PatientContext] = []
        warnings: list[RecordWarning] = []
        with _request_contexts.set(contexts):
            yield warnings
        for context in contexts or [self.build_context(note)]:
            warnings += [warning for warning in context.warnings if warning not in warnings]

    def _parse_chunk_facts(
        self, chunk: RecordChunk, is_tagged: bool, admission_time: datetime | None, term: str | None
    ) -> list[ClinicalFact]:
        """Return the facts of `chunk` about `term`, or all of them if it is None."""
        entities = self.tag_chunk(chunk.text) if is_tagged else None
        if term is None:
            facts = self.fact_parser.parse_facts(chunk, entities, admission_time)
            return [add_attributes(self.attribute_parser, chunk, fact) for fact in facts]
        return self.fact_parser.find_term_facts(chunk, entities, admission_time, term)


class PatientContext:
    """The facts in `note.patient` and `draft`, for one request. Each property is parsed on first access."""

    def __init__(self, builder: ContextBuilder, note: NoteContext, draft: str, tagging_budget: int) -> None:
        self.note, self.patient, self.draft = note, note.patient, draft
        self._builder, self._tagging_budget = builder, tagging_budget
        self._has_untagged_text = False
        self.assertion_classifier = builder.assertion_classifier

    @property
    def warnings(self) -> list[RecordWarning]:
        """The limits of what this request has read of the record so far."""
        return [_TRUNCATED_WARNING] * self._record.is_truncated + [_PENDING_WARNING] * self._has_untagged_text

    @cached_property
    def facts(self) -> list[ClinicalFact]:
        """Every fact: the allergies, the named facts in the order of `chunks`, then the measurements."""
        allergy_facts = [
            replace(build_fact(chunk, "allergy", start, end), concept=name)
            for chunk, (name, start, end) in self._allergy_statements
        ]
        named_facts = [fact for chunk in self.chunks for fact in self._get_chunk_facts(chunk, None)]
        return allergy_facts + named_facts + self.values.facts

    @cached_property
    def values(self) -> RecordValues:
        """The measurements and dosages in the observations and in `chunks`. They do not wait for the tagger."""
        return RecordValues(self._builder.attribute_parser, self.patient, self.chunks)

    def find_facts(self, term: str) -> Iterator[ClinicalFact]:
        """Yield a fact for each occurrence of the normalized `term`, in the order of `chunks`.

        The tagger may have missed `term`, given it other boundaries, or not have run yet.
        """
        list_chunks, text_chunks = self._record.find_chunks(term)
        draft_chunks = [chunk for chunk, text in self._normalized_draft_chunks if term in text]
        for chunk in *list_chunks, *draft_chunks, *text_chunks:
            yield from self._get_chunk_facts(chunk, term)

    def get_entities(self, chunk_text: str) -> list[Entity] | None:
        """Return the entities of `chunk_text`, or None if it is untagged and exceeds the remaining tagging budget.

        Such text is queued for the background worker, except the draft's last sentence, which is still changing.
        """
        tagger = self._builder.chunk_tagger
        if (entities := tagger.get_cached_entities(chunk_text)) is not None:
            return entities
        if len(chunk_text) <= self._tagging_budget:
            self._tagging_budget -= len(chunk_text)
            return tagger.tag_chunk(chunk_text)
        if all(chunk.text != chunk_text for chunk in self.draft_chunks[-1:]):
            tagger.enqueue_chunk(chunk_text)
            self._has_untagged_text |= all(chunk.text != chunk_text for chunk in self.draft_chunks)
        return None

    @cached_property
    def sex(self) -> Sex | None:
        """The structured `sex` field, else the sex inferred from the whole record, else from the draft."""
        return self.patient.sex or self._record.sex or self._builder.sex_parser.infer_sex(self.draft_chunks)

    @cached_property
    def age_years(self) -> float | None:
        """The age in years, from the structured `age` field, else the draft, else the record; or None."""
        age = self.patient.age or self._builder.sex_parser.find_age(self.draft_chunks) or self._record.age
        match = _AGE_PATTERN.search(normalize_width_and_case(age or ""))
        return float(match[1]) / _UNITS_PER_YEAR.get(match[2], 1) if match else None

    @cached_property
    def allergies(self) -> PatientAllergies:
        """The allergies in the structured list, the whole record's text and the draft."""
        source_by_name: dict[str, str] = {}
        for chunk, statement in self._allergy_statements:
            source_by_name.setdefault(statement.name, chunk.source)
        return self._builder.allergy_parser.get_allergies(tuple(source_by_name.items()))

    @cached_property
    def claims(self) -> RecordClaims:
        """The concepts that the record and the draft affirm or negate."""
        record, draft = self._record.claims, self._builder.claim_parser.collect_claims(self.draft_chunks)
        return RecordClaims(
            draft.affirmed_concepts | record.affirmed_concepts,
            draft.negated_concepts | record.negated_concepts,
            record.chunks + draft.chunks,
            {},
        )

    @cached_property
    def chunks(self) -> list[RecordChunk]:
        """All text: the structured lists, the draft from its end, then the notes and reports, newest first."""
        return [*self._record.list_chunks, *reversed(self.draft_chunks), *self._record.text_chunks]

    @property
    def record_chunks(self) -> list[RecordChunk]:
        """The condition and procedure lists, then the text outside `NON_PATIENT_SECTIONS`, newest first."""
        return self._record.patient_chunks

    @cached_property
    def draft_sections(self) -> list[SectionSpan]:
        """The sections of the draft, in order."""
        return list(find_section_spans(self.draft, normalize_section_name(self.note.section) or self.note.note_type))

    @cached_property
    def draft_chunks(self) -> list[RecordChunk]:
        """The draft's text outside `NON_PATIENT_SECTIONS`, in order."""
        return [chunk for chunk in self._all_draft_chunks if chunk.source not in NON_PATIENT_SECTIONS]

    @cached_property
    def _all_draft_chunks(self) -> list[RecordChunk]:
        chunks = []
        for name, section_start, section_end in self.draft_sections:
            # Chunk the last sentence separately, so that a keystroke invalidates only that sentence's cache entry.
            boundary = max(self.draft.rfind("。", section_start, section_end) + 1, section_start)
            for start, end in (section_start, boundary), (boundary, section_end):
                section = RecordChunk(self.draft[start:end], name or DRAFT_SOURCE, None, "draft", None, start)
                chunks += self._builder.fact_parser.chunk_section(section)
        return chunks

    @cached_property
    def _normalized_draft_chunks(self) -> list[tuple[RecordChunk, str]]:
        return [(chunk, normalize_width_and_case(chunk.text)) for chunk in reversed(self.draft_chunks)]

    @cached_property
    def _record(self) -> Record:
        return self._builder.get_record(RecordContent.from_patient(self.patient))

    @cached_property
    def _allergy_statements(self) -> list[tuple[RecordChunk, AllergyStatement]]:
        parse_chunk = self._builder.allergy_parser.parse_chunk
        draft_statements = [(chunk, item) for chunk in self._all_draft_chunks for item in parse_chunk(chunk)]
        return self._record.allergy_statements + draft_statements

    def _get_chunk_facts(self, chunk: RecordChunk, term: str | None) -> list[ClinicalFact]:
        is_tagged = self.get_entities(chunk.text) is not None
        return self._builder.get_chunk_facts(chunk, is_tagged, self._record.admission_time, term)
