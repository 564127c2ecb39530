"""Recommend sentences about the terms that the user typed last."""

from collections.abc import Callable, Iterable

from yibi.grounding.grounder import Grounder
from yibi.grounding.rendering import GroundedText, render_sentences
from yibi.grounding.sentences import ground_sentences, read_patient_clauses
from yibi.text.bigrams import get_bigrams, is_near_duplicate


def recommend_sentences(
    term_sentences: Iterable[tuple[str, str]], grounder: Grounder, is_allowed: Callable[[str], bool]
) -> list[tuple[str, GroundedText]]:
    """Ground each `(term, sentence)` pair, and return the distinct ones that keep their term and are not yet typed."""
    results: list[tuple[str, GroundedText]] = []
    for term, sentence in term_sentences:
        grounded = render_sentences(ground_sentences(grounder, read_patient_clauses(grounder, sentence), is_allowed))
        bigrams = get_bigrams(grounded.text)
        is_duplicate = grounded.text.rstrip("。") in grounder.context.draft or any(
            is_near_duplicate(bigrams, get_bigrams(other.text)) for _, other in results
        )
        if term in grounded.text and not is_duplicate:
            results.append((term, grounded))
    return results
