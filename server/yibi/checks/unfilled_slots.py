"""Check for slots that have no value."""

from collections.abc import Iterator

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.text.slots import SLOT_PATTERN


class UnfilledSlotCheck:
    """Produces `slot` findings."""

    filters_candidates = False

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        """Accept the arguments of `CheckFactory`. This check needs neither rules nor parsers."""

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterator[Finding]:
        """Yield a finding for each 〔label〕 in `draft`."""
        for match in SLOT_PATTERN.finditer(draft.text):
            if not match[1].isdigit():  # official documents are cited as 卫医发〔2010〕11号
                yield Finding(*match.span(), "slot", f"{match[0]}尚未填写")
