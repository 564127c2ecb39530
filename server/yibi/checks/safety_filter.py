"""Rejects candidates that contradict the patient's record."""

import re
from collections.abc import Callable, Sequence

from yibi.checks.base import Check, Draft
from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.context import PatientContext
from yibi.patient.mentions import CONTEXT_LENGTH, get_clause_before
from yibi.text.normalization import normalize_width_and_case
from yibi.text.sections import SectionSpan

_FIRST_CLAUSE_PATTERN = re.compile(r"^[^,;。\n]*[,;。\n]")

type CandidateFilter = Callable[[str, str], bool]  # (preceding_text, candidate_text) -> whether it is allowed


class SafetyFilter:
    """Applies `checks` to the candidates of one request, given the patient's `context`."""

    def __init__(self, checks: Sequence[Check], context: PatientContext, classifier: AssertionClassifier) -> None:
        self._checks, self._context, self._classifier = checks, context, classifier

    def is_allowed(self, preceding_text: str, candidate_text: str) -> bool:
        """Return whether appending `candidate_text` to `preceding_text` introduces no finding.

        Findings within `preceding_text` are ignored, except in a last clause that the candidate negates.
        """
        draft = _build_candidate_draft(preceding_text, candidate_text, self._classifier)
        finding_ends = [finding.end for check in self._checks for finding in check.find_issues(draft, self._context)]
        return max(finding_ends, default=0) <= (draft.candidate_start or 0)


def _build_candidate_draft(preceding_text: str, candidate_text: str, classifier: AssertionClassifier) -> Draft:
    """Return a single-section draft of `candidate_text` after at most `CONTEXT_LENGTH` preceding characters."""
    left_context = normalize_width_and_case(preceding_text[-CONTEXT_LENGTH:])
    if len(preceding_text) > CONTEXT_LENGTH:
        left_context = _FIRST_CLAUSE_PATTERN.sub("", left_context)  # a truncated clause may have lost its negation cue
    text = preceding_text[len(preceding_text) - len(left_context) :] + candidate_text
    normalized_text = left_context + normalize_width_and_case(candidate_text)
    candidate_start = len(left_context)
    # The candidate may negate the clause typed before it: 阴性, or 否认 after 过敏史：
    is_field_value = left_context.rstrip().endswith(":") and classifier.contains_negation(
        normalized_text[candidate_start:][:4]
    )
    if is_field_value or classifier.negates_preceding_text(normalized_text, candidate_start):
        candidate_start -= len(get_clause_before(normalized_text, candidate_start))
    return Draft(text, normalized_text, [SectionSpan(None, 0, len(normalized_text))], candidate_start)
