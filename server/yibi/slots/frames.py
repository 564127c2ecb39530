"""A slot with the text around it, from which the option finders learn what the slot asks for."""

import re
from typing import NamedTuple

from yibi.patient.chunks import RecordChunk
from yibi.patient.models import MAX_NAME_LENGTH, SlotOption
from yibi.slots.value_mentions import ValueMention
from yibi.text.normalization import normalize_width_and_case

FRAME_LENGTH = 120  # characters on each side of a slot

_SENTENCE_END_PATTERN = re.compile(r"[。！？\n]")
_CLAUSE_END_PATTERN = re.compile(r"[,;]")


class SlotFrame(NamedTuple):
    """The slot 〔`label`〕 at `sentence[start:end]`, in `section`."""

    label: str
    sentence: str
    start: int
    end: int
    section: str | None
    mention: ValueMention

    @property
    def text_before(self) -> str:
        """The normalized text of the sentence before the slot."""
        return normalize_width_and_case(self.sentence[: self.start])

    @property
    def clause_before(self) -> str:
        """The normalized text of the clause before the slot."""
        return _CLAUSE_END_PATTERN.split(self.text_before)[-1]

    @property
    def clause_after(self) -> str:
        """The normalized text of the clause after the slot."""
        return _CLAUSE_END_PATTERN.split(normalize_width_and_case(self.sentence[self.end :]), maxsplit=1)[0]


def find_sentence_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the span of the sentence around `text[start:end]`, limited to `FRAME_LENGTH` on each side."""
    before = _SENTENCE_END_PATTERN.split(text[max(start - FRAME_LENGTH, 0) : start])[-1]
    after = _SENTENCE_END_PATTERN.split(text[end : end + FRAME_LENGTH], maxsplit=1)[0]
    return start - len(before), end + len(after)


def build_option(value: str, chunk: RecordChunk, source_suffix: str = "") -> SlotOption:
    """Return `value` as an option with the source and time of `chunk`."""
    return SlotOption(value=value, time=chunk.time, source=chunk.source[:MAX_NAME_LENGTH] + source_suffix)
