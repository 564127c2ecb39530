"""Applies the grounding rules to one patient: a clause is kept, marked, given slots, or dropped."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import EntitySpan
from yibi.grounding.applicability import COMPLAINT_SECTION, ApplicabilityFilter
from yibi.grounding.clause_parser import LABEL_PUNCTUATION, Claim, ClauseParser, ParsedClause
from yibi.grounding.record_clauses import RecordClause, split_record_clauses
from yibi.grounding.rules import GroundingRules
from yibi.patient.chunks import CHUNK_CACHE_SIZE, DRAFT_SOURCE
from yibi.patient.claim_parser import HISTORY_SECTIONS
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.fact_parser import NON_PATIENT_SECTIONS
from yibi.patient.facts import ClinicalFact
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import (
    ENTITY_SLOT_LABELS,
    SLOT_PATTERN,
    LabeledSpan,
    format_slot,
    has_min_literal_text,
    replace_with_slots,
)

_MAX_ADDED_SLOT_COUNT = 1
_FILLABLE_TYPES = {"disease", "symptom", "medication", "treatment"}
_UNFILLABLE_LABELS = {label for name, label in ENTITY_SLOT_LABELS.items() if name not in _FILLABLE_TYPES}
_KIND_BY_SLOT_LABEL = {"诊断": "condition", "药物": "medication", "治疗": "procedure"}
_MISPLACED_SLOT_PATTERN = re.compile(
    "[，,]〔(?:症状|诊断|治疗)〕(?:[，,]|$)"
    "|^〔诊断〕(?:患者|病人)"  # advice for another disease
    "|、.*[及和]〔诊断〕$"  # a list of sites whose last one was part of the diagnosis
    "|[(（]〔(?:症状|诊断|药物)〕[)）]"  # a qualifier that the record does not give
    r"|(〔(?:症状|诊断|药物|治疗)〕)\1"
    "|^〔数值〕[.、]"  # a list number
    "|〕[次片粒]〔(?:药物|时长)〕"  # two orders without punctuation between them
)
_ORDER_PATTERN = re.compile(r"〔药物〕(?:〔剂量〕\w+)?")
_LIST_SEPARATOR_PATTERN = re.compile(r"[、及和与+\s(（]*")


@dataclass(frozen=True, slots=True)
class SourceSpan:
    """A span of proposed text, and the part of the record that supports it."""

    start: int
    end: int
    source: str
    time: datetime | None


class GroundedClause(NamedTuple):
    """A clause that may be proposed.

    Attributes:
        text: The clause, with a slot for each unsupported fact.
        needs_confirmation: Whether it states a normal or negative finding that the record does not.
        sources: The spans of `text` that the record supports.
    """

    text: str
    needs_confirmation: bool = False
    sources: tuple[SourceSpan, ...] = ()


class GrounderFactory:
    """The rules and caches that the grounders of all requests share."""

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self.rules = data_directory.load_rules("grounding", GroundingRules)
        self.parser = ClauseParser(self.rules, context_builder.assertion_classifier)
        self._context_builder = context_builder
        self.split_chunk = lru_cache(CHUNK_CACHE_SIZE)(self._split_chunk)
        self.find_abnormal_subjects = lru_cache(CHUNK_CACHE_SIZE)(self._find_abnormal_subjects)

    def create_grounder(self, context: PatientContext, section: str | None) -> Grounder:
        """Return a grounder for text that is proposed in `section` for the patient of `context`."""
        return Grounder(self, context, section)

    def _split_chunk(self, chunk_text: str) -> list[RecordClause]:
        return list(split_record_clauses(chunk_text, self._context_builder.tag_chunk(chunk_text)))

    def _find_abnormal_subjects(self, chunk_text: str) -> frozenset[str]:
        """Return the subjects that `chunk_text` describes with anything but a normal finding or a value."""
        subjects: set[str] = set()
        for clause in self.split_chunk(chunk_text):
            parsed = self.parser.parse_clause(
                clause.text, clause.entities, clause.punctuation in LABEL_PUNCTUATION, True
            )
            if any(claim.entity_type != "test" for claim in parsed.claims):
                subjects |= parsed.subjects
        return frozenset(subjects)


class Grounder:
    """Grounds clauses for `section` in `context`, during one request."""

    def __init__(self, factory: GrounderFactory, context: PatientContext, section: str | None) -> None:
        self.context, self.section = context, section
        self._factory, self._rules = factory, factory.rules
        self.ground_clause = cache(self._ground_clause)
        # An unknown section gets the strictest rules.
        self._is_current = section is None or section in self._rules.current_sections
        self._is_course = self._is_current or section in self._rules.course_sections
        self._filter = ApplicabilityFilter(self._rules, context, section, factory.find_abnormal_subjects)

    def parse_clause(self, text: str, entities: tuple[EntitySpan, ...], punctuation: str) -> ParsedClause:
        """Return what `text` asserts in this section, given its `entities` and its trailing `punctuation`."""
        allows_advice = self.section not in self._rules.narrative_sections
        return self._factory.parser.parse_clause(text, entities, punctuation in LABEL_PUNCTUATION, allows_advice)

    def split_chunk(self, chunk_text: str) -> list[RecordClause]:
        """Return the clauses of `chunk_text`, which is part of the record or the draft."""
        return self._factory.split_chunk(chunk_text)

    def _is_useless_placeholder(self, parsed: ParsedClause, slotted_text: str) -> bool:
        """Return whether a history clause has a slot for a kind of fact that the draft gives or the record lacks."""
        labels = set(SLOT_PATTERN.findall(slotted_text))
        if self._is_course or parsed.has_role or labels.isdisjoint(ENTITY_SLOT_LABELS.values()):
            return False
        return not labels.isdisjoint(self._typed_labels) or any(
            not any(fact.kind == kind and self._may_be_history(fact) for fact in self.context.facts)
            for label, kind in _KIND_BY_SLOT_LABEL.items()
            if label in labels
        )

    def _may_be_history(self, fact: ClinicalFact) -> bool:
        """Return whether `fact` may predate this illness, which a patient's only diagnosis does not."""
        is_only_diagnosis = fact.source.field == "conditions" and len(self.context.patient.conditions) == 1
        return fact.is_affirmed and not is_only_diagnosis

    @cached_property
    def _typed_labels(self) -> set[str]:
        return {
            ENTITY_SLOT_LABELS[entity.type]
            for chunk in self.context.draft_chunks
            for clause in self.split_chunk(chunk.text)
            for entity in clause.entities
            if entity.assertion != "absent"
        }

    def can_restate(self, source_section: str | None) -> bool:
        """Return whether text from `source_section` stays true when it is copied into this section."""
        if source_section == COMPLAINT_SECTION:
            return self.section in self._rules.complaint_sections
        if source_section in NON_PATIENT_SECTIONS:
            return source_section == self.section
        return not self._is_current and (not self._is_course or self._is_hospital_course_section(source_section))

    def _ground_clause(self, text: str, parsed: ParsedClause) -> GroundedClause | None:
        """Return `text`, a clause about another patient or another day, as it may be proposed; or None."""
        normalized_text = normalize_width_and_case(text)
        if (
            any(claim.entity_type is None for claim in parsed.claims)
            or (parsed.is_normal and any(claim.entity_type == "test" for claim in parsed.claims))
            or not _UNFILLABLE_LABELS.isdisjoint(SLOT_PATTERN.findall(text))
            or (not self._is_course and self._rules.outcome_pattern.search(normalized_text))
            or (self._is_course and self.section is not None and parsed.is_history)
            or self._is_bare_term(text, parsed)
            or not self._filter.is_applicable(normalized_text, parsed)
        ):
            return None
        # The record may state a fact without giving it this role: a comorbidity is not the reason for admission.
        has_role = parsed.has_role or self.section in NON_PATIENT_SECTIONS
        evidence = [
            (claim, None if has_role else self._find_evidence(claim, parsed.is_history))
            for claim in _attach_qualifiers(normalized_text, parsed.claims)
        ]
        unsupported = [claim for claim, fact in evidence if fact is None]
        # In 切口无红肿 and 保持敷料干燥, the treatment is the subject, and a slot would make no sense.
        fillable_types = _FILLABLE_TYPES - {"treatment"} if parsed.is_normal or parsed.is_advice else _FILLABLE_TYPES
        if not all(claim.entity_type in fillable_types for claim in unsupported):
            return None
        slots = _merge_claims(text, unsupported)
        slotted_text = replace_with_slots(text, slots)
        is_order = self._is_current and bool(_ORDER_PATTERN.fullmatch(slotted_text))
        if len(slots) > _MAX_ADDED_SLOT_COUNT or (slots and not is_order and not has_min_literal_text(slotted_text)):
            return None
        if _MISPLACED_SLOT_PATTERN.search(slotted_text) or self._is_useless_placeholder(parsed, slotted_text):
            return None
        if parsed.is_advice and not parsed.claims:
            return GroundedClause(self._rules.department_pattern.sub(self._mask_department, text))
        shift = len(slotted_text) - len(text)
        sources = tuple(
            SourceSpan(
                claim.start + offset,
                claim.end + offset,
                DRAFT_SOURCE if fact.source.field == "draft" else fact.source.label,
                fact.time,
            )
            for claim, fact in evidence
            if fact is not None
            for offset in [shift if slots and claim.start >= slots[0].end else 0]
        )
        return GroundedClause(slotted_text, parsed.is_normal and not parsed.is_advice, sources)

    def _is_bare_term(self, text: str, parsed: ParsedClause) -> bool:
        """Return whether `text` is only a diagnosis or finding, outside a section that lists them."""
        is_bare = any(claim.term == text and claim.entity_type in ("disease", "test_result") for claim in parsed.claims)
        return is_bare and self.section in self._rules.narrative_sections

    def _mask_department(self, match: re.Match[str]) -> str:
        return match[0] if match[0] in (self.context.note.department or "") else format_slot("科室")

    def _find_evidence(self, claim: Claim, is_history: bool) -> ClinicalFact | None:
        """Return the newest fact that supports `claim`. If `is_history`, the clause places it in the past."""
        for term in self._rules.evidence.get(claim.term, [claim.term]):
            facts = [fact for fact in self.context.find_facts(term) if fact.experiencer == "patient"]
            if claim.entity_type == "medication" or term != claim.term:
                # A drug that was stopped, or that causes an allergy, has an affirmed older mention too.
                facts = facts[:1] if self._is_safe_drug(term) else []
            for fact in facts:
                if fact.is_affirmed and self._matches_temporality(fact, is_history):
                    return fact
        return None

    def _is_safe_drug(self, term: str) -> bool:
        return not self.context.allergies.find_drug_spans(term)

    def _matches_temporality(self, fact: ClinicalFact, is_history: bool) -> bool:
        """Return whether `fact` holds at the time that this section, or a clause that `is_history`, describes."""
        if is_history:
            return fact.temporality == "historical"
        if fact.source.field == "conditions" or fact.kind == "condition":
            return True
        if fact.source.field == "medications":
            return self._is_course
        if fact.temporality == "historical":
            return self.section in HISTORY_SECTIONS
        if fact.source.field == "draft":
            return True
        if self._is_current:
            return fact.kind == "procedure" and self._is_hospital_course_section(fact.source.label)
        return not self._is_course or self._is_hospital_course_section(fact.source.label)

    def _is_hospital_course_section(self, section: str | None) -> bool:
        return section in self._rules.course_sections or section in self._rules.current_sections


def _attach_qualifiers(text: str, claims: Iterable[Claim]) -> Iterator[Claim]:
    """Yield `claims`, with the term of each one in parentheses extended back to the claim that it qualifies.

    二尖瓣返流(轻度) then needs that whole phrase in the record, and not 轻度 from another finding.
    """
    head_start = None
    for claim in claims:
        if head_start is not None and text.rfind("(", 0, claim.start) > text.rfind(")", 0, claim.start):
            yield claim._replace(term=text[head_start : claim.end])
        else:
            head_start = claim.start
            yield claim


def _merge_claims(text: str, claims: Iterable[Claim]) -> list[LabeledSpan]:
    """Return a slot for each of `claims` in `text`, with one slot for a list of claims of the same type."""
    slots: list[LabeledSpan] = []
    for claim in claims:
        label = ENTITY_SLOT_LABELS[claim.entity_type or ""]
        if slots and slots[-1].label == label and _LIST_SEPARATOR_PATTERN.fullmatch(text, slots[-1].end, claim.start):
            # A brand in parentheses is part of the drug's name.
            closes_parenthesis = text[claim.start - 1] in "(（" and text.startswith((")", "）"), claim.end)
            slots[-1] = slots[-1]._replace(end=claim.end + closes_parenthesis)
        else:
            slots.append(LabeledSpan(claim.start, claim.end, label))
    return slots
