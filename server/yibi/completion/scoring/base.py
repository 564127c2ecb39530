"""The interface of a candidate scorer."""

from collections.abc import Sequence
from typing import Protocol

from yibi.completion.candidates import Candidate, CompletionRequest


class Scorer(Protocol):
    """Estimates the probability that a candidate is what the user types next."""

    def score_candidates(self, request: CompletionRequest, candidates: Sequence[Candidate]) -> list[float]:
        """Return a probability for each of the `candidates` generated for `request`, in the same order."""
