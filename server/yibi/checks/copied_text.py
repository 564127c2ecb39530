"""Check for long text that is copied unchanged from one of the patient's prior notes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import Field

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.chunks import RecordChunk, iter_recent_notes
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.models import Patient
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import RuleFile
from yibi.text.sections import normalize_section_name
from yibi.text.segmentation import Span

_ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]+")


class CopiedTextRules(RuleFile):
    """The schema of copy.toml."""

    min_copy_length: int = Field(alias="shortest", ge=10, le=1000)
    exempt_sections: list[str] = Field(alias="restating")


class _BlockLocation(NamedTuple):
    """The `offset` of a block in `note_text`, which is the alphanumeric text of `note`."""

    note_text: str
    offset: int
    note: RecordChunk


class CopiedTextCheck:
    """Produces `copy` findings."""

    filters_candidates = False

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        rules = data_directory.load_rules("copy", CopiedTextRules)
        self._min_copy_length = rules.min_copy_length
        # Every copy of the minimum length contains a complete aligned block of half that length.
        self._block_length = rules.min_copy_length // 2
        self._exempt_sections = {normalize_section_name(section) for section in rules.exempt_sections}

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterator[Finding]:
        """Yield each long span of `draft` that a prior note in `context` contains, ignoring punctuation and spaces."""
        if not (block_index := self._build_block_index(context.patient)):
            return
        text = draft.normalized_text
        for start, end in self._get_checked_spans(draft):
            matches = _ALPHANUMERIC_PATTERN.finditer(text, start, end)
            offsets = [offset for match in matches for offset in range(*match.span())]
            alphanumeric_text = "".join(text[offset] for offset in offsets)
            for copy_start, copy_end, note in self._find_copies(alphanumeric_text, block_index):
                date_suffix = f"（{note.time[:10]}）" if note.time else ""
                message = f"与{note.source}{date_suffix}有 {copy_end - copy_start} 字完全相同，请确认是否仍然属实"
                yield Finding(offsets[copy_start], offsets[copy_end - 1] + 1, "copy", message)

    def _build_block_index(self, patient: Patient) -> dict[str, _BlockLocation]:
        """Map each aligned block of `patient`'s prior notes to its location in the newest note that contains it."""
        block_index: dict[str, _BlockLocation] = {}
        for note in iter_recent_notes(patient):
            if note.source in self._exempt_sections:
                continue  # It restates its source, which is therefore not a copy of it.
            note_text = "".join(_ALPHANUMERIC_PATTERN.findall(normalize_width_and_case(note.text)))
            for offset in range(0, len(note_text) - self._block_length + 1, self._block_length):
                block = note_text[offset : offset + self._block_length]
                block_index.setdefault(block, _BlockLocation(note_text, offset, note))
        return block_index

    def _get_checked_spans(self, draft: Draft) -> Iterator[Span]:
        """Yield the spans of `draft` between its exempt sections. They include headings, which a copy may cross."""
        span_start = 0
        for section in draft.sections:
            if section.name in self._exempt_sections:
                yield span_start, section.start
                span_start = section.end
        yield span_start, len(draft.normalized_text)

    def _find_copies(self, text: str, block_index: dict[str, _BlockLocation]) -> Iterator[tuple[int, int, RecordChunk]]:
        """Yield `(start, end, note)` for each copy in `text`, by extending matches with `block_index` both ways."""
        offset = previous_end = 0
        while offset + self._block_length <= len(text):
            if location := block_index.get(text[offset : offset + self._block_length]):
                note_text, shift = location.note_text, location.offset - offset
                start, end = offset, offset + self._block_length
                while start > max(previous_end, -shift) and text[start - 1] == note_text[start - 1 + shift]:
                    start -= 1
                while end < min(len(text), len(note_text) - shift) and text[end] == note_text[end + shift]:
                    end += 1
                if end - start >= self._min_copy_length:
                    yield start, end, location.note
                    offset = previous_end = end
                    continue
            offset += 1
