"""Check for the negation of a concept that the draft or the record affirms."""

import re
from collections.abc import Iterable, Iterator

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.claim_parser import Evidence, RecordClaims, is_historical
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.mentions import Mention, get_clause_before, get_sentence_before

_MAX_UNLISTED_TERM_LOOKUPS = 300  # per record
_MAX_SYMPTOM_DISTANCE = 80  # characters between a symptom and a negation that contradicts it
_CHRONIC_DISEASE_CONCEPT = "慢性病"
_SITE_PATTERN = re.compile("[腹胸肺肝脾肾颈背腰头脊膝髋肩肘踝腕乳]|[上下四]肢|胆囊|麦氏点|膀胱|甲状腺")
_SUBAREA_PATTERN = re.compile("[左右余]|[上中下]腹")


class ContradictionCheck:
    """Produces `contradiction` findings."""

    filters_candidates = True

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self._parser = context_builder.claim_parser
        self._rules = self._parser.rules

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterable[Finding]:
        """Return a finding for each claim in `draft` that conflicts with `context.claims` or with a nearby symptom."""
        claims, candidate_start = context.claims, draft.candidate_start
        if candidate_start is not None and not self._may_conflict(draft.normalized_text, candidate_start, claims):
            return ()
        return draft.check_patient_sections(
            lambda text: self._check_section(text, claims, is_candidate=candidate_start is not None)
        )

    def _may_conflict(self, text: str, candidate_start: int, claims: RecordClaims) -> bool:
        """Return whether `text` after `candidate_start` can conflict with `claims`, without classifying assertions."""
        if _CHRONIC_DISEASE_CONCEPT in claims.affirmed_concepts and self._rules.healthy_history_pattern.search(text):
            return True
        spans = self._parser.matcher.find_spans(text)
        concepts = [self._parser.get_concept(text[start:end]) for start, end in spans]
        for concept, (_, end) in zip(concepts, spans, strict=True):
            if end <= candidate_start:
                continue
            if concept in self._parser.symptoms:
                if concepts.count(concept) > 1:
                    return True
            elif concept in claims.affirmed_concepts or concept in claims.negated_concepts:
                return True
        left_context = get_clause_before(text, candidate_start)
        findings = self._check_unlisted_terms(left_context + text[candidate_start:], claims)
        return any(finding.end > len(left_context) for finding in findings)

    def _check_section(self, text: str, claims: RecordClaims, is_candidate: bool) -> Iterator[Finding]:
        """Yield the conflicts between normalized `text` and `claims`.

        If `is_candidate`, also report a history that the record only negates, and a statement of good health despite a
        chronic disease. A user may correct the record, but a candidate must not.
        """
        affirmed_symptoms: dict[str, Mention] = {}
        for mention, concept, is_negated in self._parser.parse_claims(text, in_history_section=False):
            start, end, term, _ = mention
            if concept in self._parser.symptoms:
                if not is_negated:
                    affirmed_symptoms[concept] = mention
                elif concept in affirmed_symptoms and self._is_same_finding(text, affirmed_symptoms[concept], mention):
                    yield _build_finding(start, end, term, Evidence(term, "上文"))
            elif concept in claims.affirmed_concepts:
                if is_negated:
                    yield _build_finding(start, end, term, claims.affirmed_concepts[concept])
            elif (
                is_candidate and not is_negated and concept in claims.negated_concepts and is_historical(text, mention)
            ):
                yield Finding(start, end, "contradiction", f"此前已否认“{term}”")
        yield from self._check_unlisted_terms(text, claims)
        if is_candidate and (evidence := claims.affirmed_concepts.get(_CHRONIC_DISEASE_CONCEPT)):
            for match in self._rules.healthy_history_pattern.finditer(text):
                yield _build_finding(*match.span(), _CHRONIC_DISEASE_CONCEPT, evidence)

    def _check_unlisted_terms(self, text: str, claims: RecordClaims) -> Iterator[Finding]:
        """Yield a finding for each history in `text` that is negated, absent from the rules and in `claims.chunks`."""
        parser, source_by_term = self._parser, claims.unlisted_term_sources
        for start, end in parser.find_negated_histories(text):
            term = text[start:end]
            is_listed = term in parser.concept_by_term or f"{term}病" in parser.concept_by_term
            if is_listed or term in parser.symptoms or term in self._rules.generic_terms:
                continue
            if term not in source_by_term and len(source_by_term) < _MAX_UNLISTED_TERM_LOOKUPS:
                sources = (chunk.source for chunk in claims.chunks if parser.affirms_term(chunk, term))
                source_by_term[term] = next(sources, "")
            if (source := source_by_term.get(term)) and not parser.is_pseudo_negation(text, start, end):
                yield _build_finding(start, end, term, Evidence(term, source))

    def _is_same_finding(self, text: str, affirmed: Mention, negated: Mention) -> bool:
        """Return whether both mentions refer to the same time and, for a sign, the second covers the first's site."""
        if not self._is_same_time(text, affirmed.end, negated.start):
            return False
        if negated.term not in self._rules.signs:
            return True
        affirmed_sites, negated_sites = (
            _SITE_PATTERN.findall(get_sentence_before(text, mention.start))[-1:] for mention in (affirmed, negated)
        )
        is_other_area = _SUBAREA_PATTERN.search(get_clause_before(text, negated.start))
        return bool(affirmed_sites) and affirmed_sites == negated_sites and not is_other_area

    def _is_same_time(self, text: str, start: int, end: int) -> bool:
        """Return whether `text[start:end]`, the gap between two mentions, is short and contains no time shift."""
        return end - start < _MAX_SYMPTOM_DISTANCE and not self._rules.time_shift_pattern.search(text, start, end)


def _build_finding(start: int, end: int, negated_term: str, evidence: Evidence) -> Finding:
    return Finding(start, end, "contradiction", f"此处否认“{negated_term}”，但{evidence.source}中记有“{evidence.term}”")
