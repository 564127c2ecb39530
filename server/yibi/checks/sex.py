"""Check for terms that conflict with the patient's sex."""

from collections.abc import Iterable, Iterator

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.sex_parser import SEX_LABELS, Sex


class SexCheck:
    """Produces `sex` findings."""

    filters_candidates = True

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self._parser = context_builder.sex_parser

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterable[Finding]:
        """Return a finding for each term in `draft` that is specific to the opposite of `context.sex`."""
        if (window := draft.candidate_window) is not None and not self._parser.contains_sex_term(window):
            return ()
        if not (sex := context.sex):
            return ()
        return draft.check_patient_sections(lambda text: self._check_section(text, sex))

    def _check_section(self, text: str, sex: Sex) -> Iterator[Finding]:
        for start, end in self._parser.find_patient_mentions(text):
            term = text[start:end]
            if self._parser.sex_by_term[term] != sex:
                term = text[start : end + 3].upper() if term == "g" else term
                yield Finding(start, end, "sex", f"“{term}”与患者性别（{SEX_LABELS[sex]}）不符")
