"""The types passed between candidate sources, scorers and the completion engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from yibi.core.arrays import FloatArray
from yibi.patient.models import NoteContext

CandidateKind = Literal["term", "phrase", "sentence", "record", "related", "personal"]


@dataclass(frozen=True, slots=True)
class CompletionRequest:
    """The input of one completion: the draft up to the caret, its note context, and the user who is typing."""

    preceding_text: str
    context: NoteContext
    user_id: str | None = None
    allergens: Sequence[str] = ()  # parsed from the whole record


class Candidate(NamedTuple):
    """A completion that replaces the last `replace_length` characters before the caret with `text`."""

    text: str
    replace_length: int
    kind: CandidateKind
    prior: float  # the source's own probability estimate
    # Only n-gram continuations set the remaining fields.
    tokens: str | None = None  # `text` with one token per slot
    saved_keystrokes: float = 0
    features: FloatArray | None = None  # in the order of `FEATURE_NAMES`


class CandidateSource(Protocol):
    """Generates candidates for a request.

    Set `is_pinned` for candidates that the draft explicitly requests. They bypass selection and are listed first.
    """

    is_pinned: bool = False

    def generate_candidates(self, request: CompletionRequest) -> Iterable[Candidate]:
        """Return the candidates for `request`, before filtering."""


def get_appended_text(preceding_text: str, candidate: Candidate) -> str:
    """Return the text of `candidate` without the prefix that repeats the replaced end of `preceding_text`."""
    return candidate.text.removeprefix(preceding_text[len(preceding_text) - candidate.replace_length :])
