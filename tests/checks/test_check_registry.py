import re

from tests.support.contexts import build_context, get_context_builder

from yibi.checks import Checker, Finding
from yibi.checks.checker import REGISTERED_CHECKS
from yibi.patient.models import Patient

MEDICATED_PATIENT = Patient(sex="male", medications=["阿司匹林"])


class NoMedicationCheck:
    """Reports 未服药 ("takes no medication") for a patient whose record lists a medication."""

    filters_candidates = True

    def __init__(self, data_directory, context_builder):
        self._pattern = re.compile("未服药")

    def find_issues(self, draft, context):
        return draft.check_patient_sections(self._check_section) if context.patient.medications else ()

    def _check_section(self, text):
        return [Finding(*match.span(), "contradiction", "记有用药") for match in self._pattern.finditer(text)]


class DraftOnlyCheck(NoMedicationCheck):
    filters_candidates = False


def test_registered_check_runs_on_patient_sections_with_builtin_checks(data_directory):
    checker = Checker(data_directory, get_context_builder(), [*REGISTERED_CHECKS, NoMedicationCheck])
    text = "家族史：母亲未服药。\n现病史：近期未服药，月经规律。"
    findings = checker.check_draft(build_context(text, MEDICATED_PATIENT))
    assert [(finding.kind, finding.start) for finding in findings] == [
        ("contradiction", text.rindex("未服药")),
        ("sex", text.index("月经")),
    ]


def test_registered_check_filters_candidates(data_directory):
    assert (
        Checker(data_directory, get_context_builder())
        .create_safety_filter(build_context(patient=MEDICATED_PATIENT))
        .is_allowed("近期未", "服药")
    )
    checker = Checker(data_directory, get_context_builder(), [*REGISTERED_CHECKS, NoMedicationCheck])
    safety_filter = checker.create_safety_filter(build_context(patient=MEDICATED_PATIENT))
    assert not safety_filter.is_allowed("近期未", "服药")
    assert safety_filter.is_allowed("近期未服药，", "无发热")
    assert checker.create_safety_filter(build_context()).is_allowed("近期未", "服药")


def test_draft_only_check_does_not_filter_candidates(data_directory):
    checker = Checker(data_directory, get_context_builder(), [DraftOnlyCheck])
    assert len(checker.check_draft(build_context("近期未服药", MEDICATED_PATIENT))) == 1
    assert checker.create_safety_filter(build_context(patient=MEDICATED_PATIENT)).is_allowed("近期未", "服药")
