"""Candidates from the diagnosis, medication and allergy lists of the patient's record."""

import re
from collections.abc import Iterator

from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest

_LIST_ITEM_START_PATTERN = re.compile(r"(?:\A|[\n；;。：:\s])(?:\d{1,2}[.．、)）]\s*)?\Z")
_DIAGNOSIS_CUE_PATTERN = re.compile(r"(?:[门急]诊(?:以|拟|拟诊)|诊断为?[：:]?)\s*[“\"]?(?:1[.．、])?\Z")
_MEDICATION_CUE_PATTERN = re.compile(r"(?:带药|用药|继续口服|长期口服|规律服用)[：:]?\s*(?:1[.．、])?\Z")
_ALLERGY_CUE_PATTERN = re.compile(r"(?:\A|[，,。；;\s])(?:有|自诉|既往)?对\Z|过敏史[：:]\s*\Z")
_CONTEXT_LENGTH = 16
_DUPLICATE_SEARCH_LENGTH = 60
_MAX_LIST_CANDIDATE_COUNT = 3
_MAX_SEARCHED_ITEM_COUNT = 50  # per list
_PREFIX_MATCH_PRIOR = 0.3


class RecordListSource(CandidateSource):
    """Generates the record's items after a cue such as 诊断为, skipping items that are already in the draft."""

    is_pinned = True

    def generate_candidates(self, request: CompletionRequest) -> list[Candidate]:
        patient, section = request.context.patient, request.context.section or ""
        recent_text = request.preceding_text[-_CONTEXT_LENGTH:]
        if _DIAGNOSIS_CUE_PATTERN.search(recent_text) or (
            section.endswith("院诊断") and _LIST_ITEM_START_PATTERN.search(recent_text)
        ):
            items = patient.conditions
        elif _MEDICATION_CUE_PATTERN.search(recent_text):
            items = patient.medications
        elif _ALLERGY_CUE_PATTERN.search(recent_text):
            items = [f"{allergen}过敏" for allergen in request.allergens]
        else:
            return []
        searched_text = request.preceding_text[0 if section.endswith("诊断") else -_DUPLICATE_SEARCH_LENGTH :]
        new_items = [item for item in items if item not in searched_text]
        return [Candidate(item, 0, "record", 1.0) for item in new_items[:_MAX_LIST_CANDIDATE_COUNT]]


class RecordPrefixSource(CandidateSource):
    """Completes a diagnosis or medication of the record whose first two or more characters precede the caret."""

    def generate_candidates(self, request: CompletionRequest) -> Iterator[Candidate]:
        patient, recent_text = request.context.patient, request.preceding_text[-_CONTEXT_LENGTH:]
        for item in *patient.conditions[:_MAX_SEARCHED_ITEM_COUNT], *patient.medications[:_MAX_SEARCHED_ITEM_COUNT]:
            start = recent_text.rfind(item[:2])
            if start >= 0 and len(prefix := recent_text[start:]) < len(item) and item.startswith(prefix):
                yield Candidate(item, len(prefix), "record", _PREFIX_MATCH_PRIOR)
