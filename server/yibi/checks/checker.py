"""The check registry, and the entry point that applies it to drafts and candidates."""

from collections.abc import Iterable
from heapq import nsmallest

from yibi.checks.allergy import AllergyCheck
from yibi.checks.base import CheckFactory, Draft, Finding
from yibi.checks.contradiction import ContradictionCheck
from yibi.checks.copied_text import CopiedTextCheck
from yibi.checks.laterality import LateralityCheck
from yibi.checks.safety_filter import SafetyFilter
from yibi.checks.sex import SexCheck
from yibi.checks.unfilled_slots import UnfilledSlotCheck
from yibi.checks.vital_signs import VitalSignCheck
from yibi.core.data_directory import DataDirectory
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.text.normalization import normalize_width_and_case

MAX_FINDING_COUNT = 200

REGISTERED_CHECKS: tuple[CheckFactory, ...] = (
    SexCheck,
    AllergyCheck,
    ContradictionCheck,
    LateralityCheck,
    VitalSignCheck,
    CopiedTextCheck,
    UnfilledSlotCheck,
)


class Checker:
    """Runs the checks that `check_factories` create, with the rule files of `data_directory`."""

    def __init__(
        self,
        data_directory: DataDirectory,
        context_builder: ContextBuilder,
        check_factories: Iterable[CheckFactory] = REGISTERED_CHECKS,
    ) -> None:
        self._checks = [create_check(data_directory, context_builder) for create_check in check_factories]
        self._assertion_classifier = context_builder.assertion_classifier
        self._candidate_checks = [check for check in self._checks if check.filters_candidates]

    def create_safety_filter(self, context: PatientContext) -> SafetyFilter:
        """Return a filter that rejects the candidates that contradict `context`."""
        return SafetyFilter(self._candidate_checks, context, self._assertion_classifier)

    def check_draft(self, context: PatientContext) -> list[Finding]:
        """Return the first `MAX_FINDING_COUNT` findings in `context.draft`, by offset."""
        draft = Draft(context.draft, normalize_width_and_case(context.draft), context.draft_sections)
        findings = {finding for check in self._checks for finding in check.find_issues(draft, context)}
        return nsmallest(MAX_FINDING_COUNT, findings)
