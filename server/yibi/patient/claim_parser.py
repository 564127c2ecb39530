"""Parses the diseases, events (such as operations) and symptoms that a text affirms or negates for the patient.

Every `text` parameter is width- and case-normalized.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pydantic import Field

from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.chunks import CHUNK_CACHE_SIZE, RecordChunk
from yibi.patient.mentions import (
    Mention,
    TermMatcher,
    classify_mentions,
    get_clause_after,
    get_clause_before,
    get_sentence_before,
)
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import NEVER_MATCHING_PATTERN, PatternList, RuleFile, WordList
from yibi.text.segmentation import Span

HISTORY_SECTIONS = ("既往史", "个人史")
_MAX_NEGATED_LIST_GAP = 40  # characters between two items of one negated list

_DURATION_PATTERN = re.compile(
    r"[病症]?史?[\"”]?(?:约|已有?)?(?:〔时长〕|[\d一二两三四五六七八九十半数多]{1,3}[余多+]?个?[年月天周])"
)
_HISTORY_LIST_TAIL_PATTERN = re.compile(r"(?:,[^,;。:\n有患曾既史\d]{2,16}){1,10}史(?!约?\d)")
_HISTORY_LABEL_PATTERN = re.compile(r"(?<![^,;。:\n])([^,;。:\n]{2,12}史) ?: ?")
_HISTORY_CUE_PATTERN = re.compile("认|患(?![者儿])|既往")  # A cue with one of these negates a history even without 史.
_ITEM_SEPARATORS = ',、及和或"“” '
_HISTORY_ITEM_PATTERN = re.compile(
    rf"(?:患?有|患?过(?!敏)|曾?患)?([^{_ITEM_SEPARATORS}]+?)"
    rf"(?:等[^{_ITEM_SEPARATORS}]*|(?:疾?病)?史|病)?(?=[{_ITEM_SEPARATORS}]|$)"
)


class ContradictionRules(RuleFile):
    """The schema of contradiction.toml."""

    diseases: dict[str, WordList]
    events: dict[str, WordList]
    subtypes: dict[str, WordList] = Field(alias="kinds_of")
    symptoms: WordList
    history_only_concepts: WordList = Field(alias="history_only")
    excluded_terms: WordList = Field(alias="look_alikes")
    negation_prefix_pattern: PatternList = Field(alias="denial_starts")
    negation_suffix_pattern: PatternList = Field(alias="denial_ends")
    pseudo_negation_pattern: PatternList = Field(alias="not_a_denial")
    non_affirming_prefix_pattern: PatternList = Field(alias="not_affirmed_before")
    non_affirming_suffix_pattern: PatternList = Field(alias="not_affirmed_after")
    other_experiencer_pattern: PatternList = Field(alias="someone_else")
    healthy_history_pattern: PatternList = Field(alias="always_well")
    diagnosis_context_pattern: PatternList = Field(alias="diagnosed")
    past_time_pattern: PatternList = Field(alias="long_ago")
    generic_terms: WordList = Field(alias="too_general")
    time_shift_pattern: PatternList = Field(alias="time_moves")
    first_episode_pattern: PatternList = Field(default=NEVER_MATCHING_PATTERN, alias="first_episode")
    signs: WordList = Field(default=[])
    excess_terms: WordList = Field(default=[], alias="excess")
    symptom_prefix_pattern: PatternList = Field(alias="symptom_starts")


class Claim(NamedTuple):
    """A `mention` that affirms or negates `concept`."""

    mention: Mention
    concept: str
    is_negated: bool


class Evidence(NamedTuple):
    """The term that affirms a concept, and the part of the record that contains it."""

    term: str
    source: str


class RecordClaims(NamedTuple):
    """The concepts that one patient's `chunks` affirm or negate."""

    affirmed_concepts: dict[str, Evidence]
    negated_concepts: set[str]
    chunks: list[RecordChunk]
    unlisted_term_sources: dict[str, str]  # cache: a term absent from the rules -> the source that affirms it, or ""


class ClaimParser:
    """Maps the terms of `rules` to concepts, and decides whether each mention affirms or negates its concept."""

    def __init__(self, rules: ContradictionRules, assertion_classifier: AssertionClassifier) -> None:
        self.rules, self._assertion_classifier = rules, assertion_classifier
        self.concept_by_term = {
            term: concept
            for concept, synonyms in (rules.diseases | rules.events).items()
            for term in (normalize_width_and_case(concept), *synonyms)
        }
        self._parent_concepts: dict[str, list[str]] = {}
        for parent_concept, subtypes in rules.subtypes.items():
            for subtype in subtypes:
                concept = self.concept_by_term.setdefault(subtype, subtype)
                self._parent_concepts.setdefault(concept, []).append(parent_concept)
        self.symptoms = {*rules.symptoms, *rules.signs}
        self.matcher = TermMatcher([*self.concept_by_term, *self.symptoms], rules.excluded_terms)
        self._parse_chunk_cached = lru_cache(CHUNK_CACHE_SIZE)(self._parse_chunk)

    def get_concept(self, term: str) -> str:
        """Return the concept that `term` is a synonym of, or `term` itself."""
        return self.concept_by_term.get(term, term)

    def collect_claims(self, chunks: list[RecordChunk]) -> RecordClaims:
        """Return the claims of all `chunks`. An affirmed concept also affirms its parents; symptoms are skipped."""
        record_claims = RecordClaims({}, set(), chunks, {})
        for chunk in chunks:
            if chunk.source == "出院医嘱":
                continue  # Advice names diseases that the patient may not have.
            is_history = chunk.source in HISTORY_SECTIONS or chunk.history_length >= len(chunk.text)
            for claim in self._parse_chunk_cached(chunk.text, is_history):
                if claim.is_negated:
                    record_claims.negated_concepts.add(claim.concept)
                elif claim.concept not in self.symptoms:
                    for concept in (claim.concept, *self._parent_concepts.get(claim.concept, ())):
                        record_claims.affirmed_concepts.setdefault(concept, Evidence(claim.mention.term, chunk.source))
        return record_claims

    def parse_claims(self, text: str, in_history_section: bool) -> list[Claim]:
        """Return the unambiguous claims in `text`. If `in_history_section`, every event counts as a past event."""
        claims: list[Claim] = []
        last_negated_end = -1
        for mention in classify_mentions(self._assertion_classifier, text, self.matcher.find_spans(text), "disease"):
            concept = self.get_concept(mention.term)
            # A new clause with a duration ends the negation scope: 否认糖尿病，高血压病史10年
            has_duration = _DURATION_PATTERN.match(text, mention.end) and text[mention.start - 1] == ","
            if mention.assertion == "absent" and not has_duration:
                last_negated_end = mention.end
                if self._is_negated(text, mention, concept):
                    claims.append(Claim(mention, concept, is_negated=True))
            elif has_duration or (
                self._is_affirmed(text, mention) and not _may_continue_negation(text, last_negated_end, mention.start)
            ):
                if concept in self.symptoms:
                    left_context = get_clause_before(text, mention.start)
                    is_certain = concept in self.rules.signs or bool(
                        self.rules.symptom_prefix_pattern.search(left_context)
                    )
                else:
                    is_certain = (
                        concept not in self.rules.events or in_history_section or self._is_past_event(text, mention)
                    )
                if is_certain:
                    claims.append(Claim(mention, concept, is_negated=False))
        return claims

    def affirms_term(self, chunk: RecordChunk, term: str) -> bool:
        """Return whether `chunk` states `term`, which is absent from the rules, explicitly as a diagnosis."""
        is_caseless = term.lower() == term.upper()
        if term not in (chunk.text if is_caseless else normalize_width_and_case(chunk.text)):
            return False
        text = convert_to_prose(normalize_width_and_case(chunk.text)).text
        spans = [match.span() for match in re.finditer(re.escape(term), text)]
        negated_ends = {end for _, end in self.find_negated_histories(text)}
        for mention in classify_mentions(self._assertion_classifier, text, spans, "disease"):
            context = f"{get_clause_before(text, mention.start)}#{get_clause_after(text, mention.end)}"
            is_diagnosis = chunk.source.endswith("诊断") or self.rules.diagnosis_context_pattern.search(context)
            if is_diagnosis and mention.end not in negated_ends and self._is_affirmed(text, mention):
                return True
        return False

    def find_negated_histories(self, text: str) -> Iterator[Span]:
        """Yield the span of each history item that `text` negates. Matches by syntax: no disease list is complete."""
        classifier, list_spans = self._assertion_classifier, []
        for match in classifier.match_negation_scopes(text):
            start, end = match.span("scope")
            start += text.startswith("有", start)
            if start > end:  # 否认有X
                end = start + len(get_clause_after(text, start))
            tail = _HISTORY_LIST_TAIL_PATTERN.match(text, end)
            if tail and "史" not in text[start:end] and not classifier.contains_negation(tail[0]):
                end = tail.end()
            if not _HISTORY_CUE_PATTERN.search(text, max(match.start() - 2, 0), start):
                end = text.rfind("史", start, end) + 1
            list_spans.append((start, end))
        labels = _HISTORY_LABEL_PATTERN.finditer(text)
        list_spans += [match.span(1) for match in labels if classifier.negates_preceding_text(text, match.end())]
        for span in list_spans:
            yield from (item.span(1) for item in _HISTORY_ITEM_PATTERN.finditer(text, *span) if 1 < len(item[1]) <= 16)

    def is_named_only(self, text: str, start: int, end: int) -> bool:
        """Return whether `text[start:end]` is named as a risk, a test or advice, and not as a diagnosis."""
        return bool(
            self.rules.non_affirming_prefix_pattern.search(get_clause_before(text, start))
            or self.rules.non_affirming_suffix_pattern.match(get_clause_after(text, end))
        )

    def is_pseudo_negation(self, text: str, start: int, end: int) -> bool:
        """Return whether the negation of `text[start:end]` is limited to another person, period or subject."""
        context = f"{get_sentence_before(text, start)}#{get_clause_after(text, end)}"
        return bool(self.rules.pseudo_negation_pattern.search(context))

    def _parse_chunk(self, chunk_text: str, in_history_section: bool) -> list[Claim]:
        return self.parse_claims(convert_to_prose(normalize_width_and_case(chunk_text)).text, in_history_section)

    def _is_negated(self, text: str, mention: Mention, concept: str) -> bool:
        """Return whether `mention` negates exactly `concept`, for the patient.

        False for 否认妊娠期高血压, 无糖尿病足 and 家族中无高血压.
        """
        rules = self.rules
        left_context, right_context = get_clause_before(text, mention.start), get_clause_after(text, mention.end)
        is_history = "史" in right_context or _HISTORY_CUE_PATTERN.search(left_context)
        if (concept in rules.history_only_concepts and not is_history) or mention.term in rules.excess_terms:
            return False
        scopes = self._assertion_classifier.match_negation_scopes(left_context)
        follows_cue = any(match.start("scope") == len(left_context) for match in scopes)
        return (
            (follows_cue or bool(rules.negation_prefix_pattern.search(left_context)))
            and bool(rules.negation_suffix_pattern.match(right_context))
            and not self.is_pseudo_negation(text, mention.start, mention.end)
        )

    def _is_affirmed(self, text: str, mention: Mention) -> bool:
        return (
            mention.assertion in ("present", "history")
            and not self.is_named_only(text, mention.start, mention.end)
            and not self.rules.first_episode_pattern.search(get_clause_before(text, mention.start))
            and not self.rules.other_experiencer_pattern.search(get_sentence_before(text, mention.start))
        )

    def _is_past_event(self, text: str, mention: Mention) -> bool:
        """Return whether `mention` predates this admission. Only such an operation contradicts 否认手术史."""
        if is_historical(text, mention):
            return True
        return bool(self.rules.past_time_pattern.search(get_sentence_before(text, mention.start)[-40:]))


def is_historical(text: str, mention: Mention) -> bool:
    """Return whether `mention` is classified as history or is followed by a duration in `text`."""
    return mention.assertion == "history" or bool(_DURATION_PATTERN.match(text, mention.end))


def _may_continue_negation(text: str, last_negated_end: int, start: int) -> bool:
    """Return whether the mention at `start` may belong to the negated list that reached `last_negated_end`.

    In 否认肝炎，痛风，结核病史 it is ambiguous whether the last item is negated or affirmed.
    """
    return (
        last_negated_end >= 0
        and start - last_negated_end < _MAX_NEGATED_LIST_GAP
        and not re.search(r"[。;\n\d有患年伴但现诊]", text[last_negated_end:start])
    )
