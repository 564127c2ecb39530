"""The `Check` protocol, with its input (`Draft`) and output (`Finding`)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

from yibi.core.data_directory import DataDirectory
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.fact_parser import NON_PATIENT_SECTIONS
from yibi.text.forms import convert_to_prose
from yibi.text.sections import SectionSpan

_MAX_TERM_LENGTH = 12  # how many characters before a candidate the term that it completes may start

FindingKind = Literal["sex", "side", "contradiction", "allergy", "slot", "value", "copy"]


@dataclass(frozen=True, slots=True, order=True)
class Finding:
    """A suspected documentation error in the text from `start` to `end`."""

    start: int
    end: int
    kind: FindingKind
    message: str


class Draft(NamedTuple):
    """The text to check: a whole note, or a candidate appended to its left context.

    Attributes:
        text: The original text.
        normalized_text: `text` in half-width lower case, with the same offsets.
        sections: The sections of `text`, in order.
        candidate_start: None for a note. For a candidate, the offset after which a finding must end to reject it.
    """

    text: str
    normalized_text: str
    sections: list[SectionSpan]
    candidate_start: int | None = None

    @property
    def patient_sections(self) -> list[SectionSpan]:
        """The sections that describe this patient, which excludes family history and differential diagnosis."""
        return [section for section in self.sections if section.name not in NON_PATIENT_SECTIONS]

    @property
    def candidate_window(self) -> str | None:
        """The normalized candidate with enough left context to contain a term that it completes; None for a note.

        A check can return early if none of its terms occurs here.
        """
        if self.candidate_start is None:
            return None
        return self.normalized_text[max(self.candidate_start - _MAX_TERM_LENGTH, 0) :]

    def check_patient_sections(self, check_section: Callable[[str], Iterable[Finding]]) -> Iterator[Finding]:
        """Call `check_section` on each patient section's normalized prose, and yield findings at draft offsets."""
        for _, start, end in self.patient_sections:
            prose = convert_to_prose(self.normalized_text[start:end])
            for finding in check_section(prose.text):
                finding_start, finding_end = prose.get_source_span(finding.start, finding.end)
                yield replace(finding, start=finding_start + start, end=finding_end + start)


class Check(Protocol):
    """A detector for one kind of documentation error. Register its class in `checker.REGISTERED_CHECKS`."""

    @property
    def filters_candidates(self) -> bool:
        """Whether the safety filter also runs this check, once for each candidate of each keystroke."""

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterable[Finding]:
        """Return the errors in `draft`, in any order, given the patient's `context`."""


type CheckFactory = Callable[[DataDirectory, ContextBuilder], Check]
