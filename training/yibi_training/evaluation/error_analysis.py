"""Classification of the differences between predictions and gold annotations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from yibi_training.data.documents import Document
from yibi_training.evaluation.results import Comparison
from yibi_training.metrics import get_relation_keys

_CONTEXT_LENGTH = 25  # characters on each side
NO_LABEL = "(none)"

Span = tuple[int, int]


@dataclass(frozen=True)
class PredictionError:
    """One incorrect prediction, with the spans to highlight in its document."""

    kind: str
    document: Document
    gold_label: str
    predicted_label: str
    highlights: dict[str, Span]  # keyed by role: gold, predicted, head or tail

    def split_context(self) -> list[tuple[str, str]]:
        """Return the error's context as `(text, roles)` fragments, split at the boundaries of `highlights`.

        `roles` is a space-separated list of the highlights that cover the fragment.
        """
        boundaries = sorted({offset for span in self.highlights.values() for offset in span})
        return [
            (
                self.document.text[start:end],
                " ".join(
                    role for role, (span_start, span_end) in self.highlights.items() if span_start <= start < span_end
                ),
            )
            for start, end in pairwise(
                [max(0, boundaries[0] - _CONTEXT_LENGTH), *boundaries, boundaries[-1] + _CONTEXT_LENGTH]
            )
        ]


def find_errors(comparison: Comparison) -> list[PredictionError]:
    """Return the prediction errors in `comparison`.

    An overlap comparison returns none, because the strict comparison already includes its errors.
    """
    find_document_errors = {
        "entities": _find_entity_errors,
        "assertions": _find_assertion_errors,
        "relations": _find_relation_errors,
    }.get(comparison.kind)
    document_pairs = zip(comparison.gold, comparison.predicted, strict=True)
    return (
        [error for gold, predicted in document_pairs for error in find_document_errors(gold, predicted)]
        if find_document_errors
        else []
    )


def _find_entity_errors(gold: Document, predicted: Document) -> Iterator[PredictionError]:
    """Yield the missed, spurious, mistyped and misaligned mentions of `predicted` relative to `gold`."""
    gold_mentions, predicted_mentions = (
        {(mention.start, mention.end, mention.label) for mention in document.mentions} for document in (gold, predicted)
    )
    unmatched_labels = {(start, end): label for start, end, label in sorted(predicted_mentions - gold_mentions)}
    spans_by_offset = {offset: span for span in unmatched_labels for offset in range(*span)}
    for start, end, label in sorted(gold_mentions - predicted_mentions):
        overlapping_span = next(
            (
                spans_by_offset[offset]
                for offset in range(start, end)
                if spans_by_offset.get(offset) in unmatched_labels
            ),
            None,
        )
        if overlapping_span is None:
            yield PredictionError("Missed", gold, label, NO_LABEL, {"gold": (start, end)})
            continue
        predicted_label = unmatched_labels.pop(overlapping_span)
        kind = "Wrong boundaries" if predicted_label == label else "Wrong type"
        yield PredictionError(kind, gold, label, predicted_label, {"gold": (start, end), "predicted": overlapping_span})
    for span, label in unmatched_labels.items():
        yield PredictionError("Spurious", gold, NO_LABEL, label, {"predicted": span})


def _find_assertion_errors(gold: Document, predicted: Document) -> Iterator[PredictionError]:
    """Yield an error for each mention whose assertion in `predicted` differs from that in `gold`."""
    assertions_by_span = {(mention.start, mention.end): mention.assertion for mention in predicted.mentions}
    for mention in gold.mentions:
        span = mention.start, mention.end
        if mention.assertion and (actual := assertions_by_span.get(span)) and actual != mention.assertion:
            kind = "Wrong negation" if "absent" in (actual, mention.assertion) else "Other assertion"
            yield PredictionError(kind, gold, mention.assertion, actual, {"gold": span})


def _find_relation_errors(gold: Document, predicted: Document) -> Iterator[PredictionError]:
    """Yield the missed, spurious and mistyped relations of `predicted` relative to `gold`."""
    gold_keys, predicted_keys = get_relation_keys(gold), get_relation_keys(predicted)
    missed_types, spurious_types = (
        {(head, tail): relation_type for head, tail, relation_type in sorted(keys)}
        for keys in (gold_keys - predicted_keys, predicted_keys - gold_keys)
    )
    for head, tail in missed_types | spurious_types:
        labels = missed_types.get((head, tail), NO_LABEL), spurious_types.get((head, tail), NO_LABEL)
        kind = "Spurious" if labels[0] == NO_LABEL else "Missed" if labels[1] == NO_LABEL else "Wrong type"
        yield PredictionError(kind, gold, *labels, {"head": head, "tail": tail})
