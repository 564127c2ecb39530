"""Converts the entities of a chunk to facts: whom they concern, when they held, and whether they still do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import Field

from yibi.extraction.annotations import Entity, EntityType
from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.chunks import RecordChunk, split_chunks
from yibi.patient.claim_parser import HISTORY_SECTIONS, ClaimParser
from yibi.patient.facts import ClinicalFact, FactKind, FactSource, get_fact_kind
from yibi.patient.mentions import get_sentence_after, get_sentence_before
from yibi.patient.timestamps import parse_timestamp
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import PatternList, RuleFile, WordList

NON_PATIENT_SECTIONS = ("家族史", "鉴别诊断")  # family history and differential diagnosis

_ENTITY_TYPE_BY_FIELD: dict[str, EntityType] = {
    "conditions": "disease",
    "medications": "medication",
    "procedures": "treatment",
}
_LIST_ENTRY_NAME_PATTERN = re.compile(r"\s*(?:\d{1,2}[.、)](?!\d)\s*)?(.+?)(?=[\s(,;。?]|\d[\d.]*(?:[mμu]?g|ml|i?u)|$)")
_DATE_PATTERN = re.compile(r"(?:19|20)\d\d[-/.年]\d\d?(?:[-/.月]\d\d?)?")
_UNTAGGED_TYPES: tuple[EntityType, ...] = ("symptom", "medication")
_MAX_CURRENT_DAYS = 7  # before the admission, for a date in a narrative section


class ContextRules(RuleFile):
    """The schema of context.toml."""

    habits: WordList
    narrative_sections: WordList
    discharge_pattern: PatternList = Field(alias="discharge")
    past_time_pattern: PatternList = Field(alias="past_time")
    recent_time_pattern: PatternList = Field(alias="recent_time")
    stopped_suffix_pattern: PatternList = Field(alias="stopped_after")


class FactParser:
    """Builds facts with `rules`. Where `entities` is None, the chunk is untagged and only rules apply."""

    def __init__(self, rules: ContextRules, classifier: AssertionClassifier, claim_parser: ClaimParser) -> None:
        self._rules, self._classifier, self._claim_parser = rules, classifier, claim_parser

    def chunk_section(self, section: RecordChunk) -> list[RecordChunk]:
        """Split `section` into chunks in order, and mark the text that describes an earlier admission."""
        history_length, offset, chunks = section.history_length, 0, []
        if section.source in self._rules.narrative_sections:
            discharge_ends = (match.end() for match in self._rules.discharge_pattern.finditer(section.text))
            history_length = max(history_length, *discharge_ends, 0)
        for text in split_chunks(section.text):
            chunk_history_length = max(history_length - offset, 0)
            chunks.append(
                section._replace(text=text, start=section.start + offset, history_length=chunk_history_length)
            )
            offset += len(text)
        return chunks

    def parse_facts(
        self, chunk: RecordChunk, entities: Sequence[Entity] | None, admission_time: datetime | None
    ) -> list[ClinicalFact]:
        """Return the facts that `chunk` states, last first."""
        text = normalize_width_and_case(chunk.text)
        mentions = self._find_mentions(chunk, text, entities)
        return [self._build_fact(chunk, text, mention, mentions, admission_time) for mention in reversed(mentions)]

    def find_term_facts(
        self, chunk: RecordChunk, entities: Sequence[Entity] | None, admission_time: datetime | None, term: str
    ) -> list[ClinicalFact]:
        """Return a fact for each occurrence of the normalized `term` in `chunk`, last first.

        An occurrence takes the type and the assertion of the mention that it overlaps, or is classified alone.
        """
        text, facts = normalize_width_and_case(chunk.text), []
        mentions = self._find_mentions(chunk, text, entities)
        spans = [match.span() for match in re.finditer(re.escape(term), text)]
        overlapping_by_span = {
            (start, end): mention
            for start, end in spans
            for mention in mentions
            if mention.start < end and start < mention.end
        }
        untagged_spans = [span for span in spans if span not in overlapping_by_span]
        as_symptoms, as_drugs = (
            self._classifier.classify_entities(text, [Entity(*span, name, name) for span in untagged_spans])
            for name in _UNTAGGED_TYPES
        )
        # The type is unknown, so a cue for either type negates the term: 无X, 停用X.
        untagged = {
            span: symptom if drug.assertion != "absent" else replace(symptom, assertion="absent")
            for span, symptom, drug in zip(untagged_spans, as_symptoms, as_drugs, strict=True)
        }
        for span in reversed(spans):
            entity = untagged.get(span) or overlapping_by_span[span]
            fact = self._build_fact(chunk, text, entity, mentions, admission_time, is_untyped=span in untagged)
            source = fact.source._replace(start=chunk.start + span[0], end=chunk.start + span[1])
            facts.append(replace(fact, concept=term, text=chunk.text[slice(*span)], source=source))
        return facts

    def _find_mentions(self, chunk: RecordChunk, text: str, entities: Sequence[Entity] | None) -> list[Entity]:
        """Return, in order, the `entities` that state facts, the habits, and a list entry that the tagger missed."""
        mentions = [entity for entity in entities or () if get_fact_kind(entity)]
        added_mentions = list(self._find_rule_mentions(text, is_tagged=entities is not None))
        entry_type = _ENTITY_TYPE_BY_FIELD.get(chunk.field)
        is_missed = entry_type and all(mention.type != entry_type for mention in mentions)
        if entry_type and is_missed and not chunk.start and (match := _LIST_ENTRY_NAME_PATTERN.match(text)):
            entry = Entity(*match.span(1), entry_type, entry_type)
            if not self._classifier.contains_negation(match[1]):
                added_mentions = self._classifier.classify_entities(text, [entry])
        kept_mentions = [
            mention
            for mention in mentions
            if not any(added.start < mention.end and mention.start < added.end for added in added_mentions)
        ]
        return sorted(kept_mentions + added_mentions, key=lambda mention: mention.start)

    def _find_rule_mentions(self, text: str, is_tagged: bool) -> Iterator[Entity]:
        """Yield the habits in `text`. Unless `is_tagged`, also yield the other terms of the claim rules."""
        parser = self._claim_parser
        mentions = []
        for start, end in parser.matcher.find_spans(text):
            concept = parser.get_concept(text[start:end])
            if concept in self._rules.habits:
                mentions.append(Entity(start, end, "disease", "habit"))
            elif not is_tagged and concept not in parser.rules.events:
                entity_type: EntityType = "symptom" if concept in parser.symptoms else "disease"
                mentions.append(Entity(start, end, entity_type, entity_type))
        yield from self._classifier.classify_entities(text, mentions)

    def _build_fact(
        self,
        chunk: RecordChunk,
        text: str,
        entity: Entity,
        mentions: list[Entity],
        admission_time: datetime | None,
        is_untyped: bool = False,
    ) -> ClinicalFact:
        """Return the fact that `entity`, one of `mentions` unless `is_untyped`, states in the normalized `text`."""
        kind: FactKind = "habit" if entity.label == "habit" else get_fact_kind(entity) or "finding"
        fact = build_fact(chunk, kind, entity.start, entity.end)
        left_context = convert_to_prose(get_sentence_before(text, entity.start)).text
        assertion = "present" if entity.assertion == "history" or entity.assertion == "family" else entity.assertion
        if chunk.source == "鉴别诊断":
            assertion = "possible"
        elif (
            assertion == "present" and (kind == "medication" or is_untyped) and self._is_stopped(text, entity, mentions)
        ):
            assertion = "absent"
        elif assertion == "present" and chunk.field not in _ENTITY_TYPE_BY_FIELD and kind in ("condition", "habit"):
            is_named_only = self._claim_parser.is_named_only(text, entity.start, entity.end)
            assertion = "conditional" if is_named_only else assertion
        is_relative = (
            entity.assertion == "family"
            or chunk.source == "家族史"
            or self._claim_parser.rules.other_experiencer_pattern.search(left_context)
        )
        is_historical = (
            entity.assertion == "history"
            or chunk.source in HISTORY_SECTIONS
            or entity.start < chunk.history_length
            or (
                chunk.source in self._rules.narrative_sections
                and (kind != "symptom" or is_untyped)
                and self._ends_in_past(left_context, admission_time)
            )
        )
        return replace(
            fact,
            concept=self._claim_parser.get_concept(fact.concept) if kind == "habit" else fact.concept,
            assertion=assertion,
            experiencer="relative" if is_relative else "patient",
            temporality="historical" if is_historical else "current",
        )

    def _is_stopped(self, text: str, drug: Entity, mentions: list[Entity]) -> bool:
        """Return whether `text` says after `drug` that it, or the list that contains it, was stopped or replaced."""
        start, end = drug.end, drug.end + len(get_sentence_after(text, drug.end))
        for mention in mentions:
            if mention.type == "medication" and start <= mention.start < end:
                if text[start : mention.start] not in ("、", "及", "和", "+"):
                    return bool(self._rules.stopped_suffix_pattern.match(f"{text[start : mention.start]}#"))
                start = mention.end
        return bool(self._rules.stopped_suffix_pattern.match(text[start:end]))

    def _ends_in_past(self, text: str, admission_time: datetime | None) -> bool:
        """Return whether the last time expression in `text` is well before this admission."""
        markers = [(match.end(), True) for match in self._rules.past_time_pattern.finditer(text)]
        markers += [(match.end(), False) for match in self._rules.recent_time_pattern.finditer(text)]
        for match in _DATE_PATTERN.finditer(text):
            if admission_time and (time := parse_timestamp(match[0])):
                markers.append((match.end(), (admission_time - time).days > _MAX_CURRENT_DAYS))
        return max(markers, default=(0, False))[1]


def build_fact(chunk: RecordChunk, kind: FactKind, start: int, end: int) -> ClinicalFact:
    """Return an affirmed fact of `kind` about `chunk.text[start:end]`, with its source and time."""
    source = FactSource(chunk.source, chunk.field, chunk.item_index, chunk.start + start, chunk.start + end)
    text = chunk.text[start:end]
    return ClinicalFact(kind, normalize_width_and_case(text), text, source, parse_timestamp(chunk.time))
