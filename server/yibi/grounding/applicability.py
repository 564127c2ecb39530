"""Decides whether the record, the patient's age or the section rules out a clause that needs no evidence."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from yibi.grounding.clause_parser import GENERAL_NORMALITY_PATTERN, ParsedClause
from yibi.grounding.rules import GroundingRules
from yibi.patient.chunks import RecordChunk
from yibi.patient.context import PatientContext
from yibi.patient.facts import ClinicalFact
from yibi.text.segmentation import segment_words

COMPLAINT_SECTION = "主诉"

_ADULT_YEARS = 40
_MAX_SCANNED_LENGTH = 8000  # characters of the record searched for abnormal subjects; terms are searched in all of it
_PAIN_PATTERN = re.compile("(.+?)部?疼?痛")
_ONSET_PATTERN = re.compile("〔时长〕[余多个]*(小时|[年月周天])[余多]?前")
_OTHER_OPERATIONS_PATTERN = re.compile("其[他它](?:重大)?手术")


class ApplicabilityFilter:
    """Applies `rules` to clauses for `section` in `context`. `find_abnormal_subjects` reads one chunk's text."""

    def __init__(
        self,
        rules: GroundingRules,
        context: PatientContext,
        section: str | None,
        find_abnormal_subjects: Callable[[str], frozenset[str]],
    ) -> None:
        self._rules, self._context, self._section = rules, context, section
        self._find_abnormal_subjects = find_abnormal_subjects
        self._find_affirmed_facts = cache(lambda term: [fact for fact in context.find_facts(term) if fact.is_affirmed])

    def is_applicable(self, text: str, parsed: ParsedClause) -> bool:
        """Return whether the clause with the normalized `text` can be true of this patient."""
        return (
            self._satisfies_age_restrictions(text)
            and self._matches_onset(text)
            and (bool(parsed.negated_terms) or self._satisfies_requirements(text))
            and not (parsed.is_normal and self._is_contradicted(text, parsed))
        )

    def _satisfies_age_restrictions(self, text: str) -> bool:
        """Return whether `text` suits the patient's age. An unknown age counts as an adult's."""
        age = self._context.age_years
        return not any(
            word in text
            for restriction in self._rules.age_restrictions
            if not restriction.min_years <= (_ADULT_YEARS if age is None else age) < restriction.max_years
            for word in restriction.words
        )

    def _matches_onset(self, text: str) -> bool:
        """Return False if `text` dates an onset in a unit of time that the chief complaint does not use."""
        if not (match := _ONSET_PATTERN.search(text)):
            return True
        complaint = "".join(chunk.text for chunk in self._context.chunks if chunk.source == COMPLAINT_SECTION)
        return not complaint or match[1] in complaint

    def _satisfies_requirements(self, text: str) -> bool:
        """Return whether the record affirms a required term for each phrase of `text` that presupposes one."""
        return all(
            any(map(self._find_affirmed_facts, terms))
            for phrase, terms in self._rules.requirements.items()
            if phrase in text
        )

    def _is_contradicted(self, text: str, parsed: ParsedClause) -> bool:
        """Return whether the record or the section rules out the normal finding `text`."""
        rules = self._rules
        if self._section in rules.result_sections:
            return True
        if self._section in rules.bedside_sections and rules.test_finding_pattern.search(text):
            return True
        claimed_text = " ".join(claim.term for claim in parsed.claims)
        subjects = {subject for subject in parsed.subjects & self._abnormal_subjects if subject not in claimed_text}
        if subjects and (GENERAL_NORMALITY_PATTERN.search(text) or not subjects <= set(rules.regions)):
            return True
        if any(
            self._find_affirmed_facts(term)
            for phrase, terms in rules.lasting_exclusions.items()
            if phrase in text
            for term in terms
        ):
            return True
        terms = set(self._expand_negated_terms(parsed))
        text = _OTHER_OPERATIONS_PATTERN.sub("", text)
        terms.update(term for phrase, excluding in rules.exclusions.items() if phrase in text for term in excluding)
        if "手术" not in text:
            terms -= {"手术", "重大手术"}
        return any(
            self._contradicts_negation(fact, parsed) for term in terms for fact in self._find_affirmed_facts(term)
        )

    def _expand_negated_terms(self, parsed: ParsedClause) -> Iterator[str]:
        """Yield each term that `parsed` denies, and the shorter terms that it covers."""
        for term in parsed.negated_terms:
            # Lists are also written without separators: 恶心呕吐.
            words = [] if parsed.is_history else segment_words(term)
            for word in term, *words:
                if (
                    len(word) > 1
                    and word not in self._rules.neutral_words
                    and not GENERAL_NORMALITY_PATTERN.fullmatch(word)
                ):
                    yield word
            # Pain is named in many ways: 胸腹部疼痛 covers 腹痛.
            if match := _PAIN_PATTERN.fullmatch(term):
                yield from (
                    site + suffix
                    for site in match[1]
                    if site in self._rules.regions
                    for suffix in ("痛", "部疼痛", "疼")
                )

    def _contradicts_negation(self, fact: ClinicalFact, parsed: ParsedClause) -> bool:
        """Return whether `fact` still rules out its denial in this section. At discharge, a symptom may be gone."""
        if self._section not in self._rules.discharge_sections or parsed.is_history or fact.source.field != "notes":
            return True
        return fact.kind in ("condition", "procedure")

    @cached_property
    def _abnormal_subjects(self) -> frozenset[str]:
        chunks: Iterable[RecordChunk] = self._context.chunks
        if self._section in self._rules.discharge_sections:
            chunks = (chunk for chunk in chunks if chunk.field != "notes" or chunk.source.endswith("诊断"))
        subjects: set[str] = set()
        scanned_length = 0
        for chunk in chunks:
            subjects |= self._find_abnormal_subjects(chunk.text)
            if (scanned_length := scanned_length + len(chunk.text)) > _MAX_SCANNED_LENGTH:
                break
        return frozenset(subjects)
