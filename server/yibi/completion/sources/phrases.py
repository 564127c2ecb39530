"""Candidates from the user's personal phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest
from yibi.phrases import MAX_TRIGGER_LENGTH, PhraseStore
from yibi.text.normalization import normalize_width_and_case

_TEXT_PREFIX_LENGTH = 4  # this many leading characters of a phrase act as a second trigger


@dataclass
class PhraseSource(CandidateSource):
    """Generates the phrases whose trigger or text prefix precedes the caret, longest trigger first."""

    phrase_store: PhraseStore
    is_pinned = True

    def generate_candidates(self, request: CompletionRequest) -> Iterator[Candidate]:
        if not request.user_id:
            return
        recent_text = normalize_width_and_case(request.preceding_text[-MAX_TRIGGER_LENGTH - 1 :])
        rows = self.phrase_store.read_rows(request.user_id)
        for trigger, text in sorted(rows, key=lambda row: -len(row[0])):
            for key in trigger, text[:_TEXT_PREFIX_LENGTH]:
                if key != text and _ends_with_word(recent_text, key):
                    yield Candidate(text, len(key), "personal", 1.0)
                    break


def _ends_with_word(normalized_text: str, key: str) -> bool:
    """Return whether `normalized_text` ends with `key`, and the match does not start inside an ASCII word."""
    if not normalized_text.endswith(normalize_width_and_case(key)):
        return False
    boundary_bigram = normalized_text[-len(key) - 1 :][:2]
    return not (len(normalized_text) > len(key) and boundary_bigram.isascii() and boundary_bigram.isalnum())
