"""Precision, recall and F1 per type, in percent. `gold` and `predicted` must hold the same texts in the same order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from yibi_training.data.documents import Document, Mention

RelationKey = tuple[tuple[int, int], tuple[int, int], str]  # head span, tail span, relation type


@dataclass(frozen=True)
class Score:
    """Item counts, and the precision, recall and F1 derived from them."""

    correct_count: int = 0
    predicted_count: int = 0
    gold_count: int = 0

    @property
    def precision(self) -> float:
        return to_percent(self.correct_count, self.predicted_count)

    @property
    def recall(self) -> float:
        return to_percent(self.correct_count, self.gold_count)

    @property
    def f1(self) -> float:
        return to_percent(2 * self.correct_count, self.predicted_count + self.gold_count)

    def to_dict(self) -> dict[str, float]:
        """Return the precision, recall, F1 and gold count, rounded to two decimals."""
        metrics = {"precision": self.precision, "recall": self.recall, "f1": self.f1, "gold": self.gold_count}
        return {name: round(value, 2) for name, value in metrics.items()}


@dataclass(frozen=True)
class Scores:
    """A `Score` for each entity, assertion or relation type."""

    types: dict[str, Score]

    @classmethod
    def from_labels(
        cls, correct_labels: Iterable[str], predicted_labels: Iterable[str], gold_labels: Iterable[str]
    ) -> Scores:
        """Count the scores per type from `correct_labels`, `predicted_labels` and `gold_labels`."""
        counters = Counter(correct_labels), Counter(predicted_labels), Counter(gold_labels)
        return cls(
            {label: Score(*(counter[label] for counter in counters)) for label in sorted(counters[1] | counters[2])}
        )

    @property
    def total(self) -> Score:
        """The micro-averaged score over all types."""
        scores = self.types.values()
        return Score(
            sum(score.correct_count for score in scores),
            sum(score.predicted_count for score in scores),
            sum(score.gold_count for score in scores),
        )

    def to_dict(self) -> dict[str, object]:
        """Return the total and per-type scores as a JSON-serializable dictionary."""
        return {**self.total.to_dict(), "types": {name: score.to_dict() for name, score in self.types.items()}}


def to_percent(numerator: int, denominator: int) -> float:
    """Return `numerator / denominator` as a percentage, or 0 if `denominator` is 0."""
    return 100 * numerator / denominator if denominator else 0.0


def score_entities(gold: Sequence[Document], predicted: Sequence[Document], overlap: bool = False) -> Scores:
    """Score the mentions in `predicted` against `gold`.

    Strict matching requires the same span and label. With `overlap`, matching is one-to-one and requires the same label
    and at least one common character.
    """
    match_mentions = _match_overlapping_spans if overlap else _match_exact_spans
    return Scores.from_labels(
        (
            label
            for gold_document, predicted_document in zip(gold, predicted, strict=True)
            for label in match_mentions(gold_document.mentions, predicted_document.mentions)
        ),
        (mention.label for document in predicted for mention in document.mentions),
        (mention.label for document in gold for mention in document.mentions),
    )


def score_relations(gold: Sequence[Document], predicted: Sequence[Document]) -> Scores:
    """Score the relations in `predicted` against `gold`. A match has the same type, direction and spans."""
    key_pairs = [
        (get_relation_keys(gold_document), get_relation_keys(predicted_document))
        for gold_document, predicted_document in zip(gold, predicted, strict=True)
    ]
    return Scores.from_labels(
        (
            relation_type
            for gold_keys, predicted_keys in key_pairs
            for _, _, relation_type in gold_keys & predicted_keys
        ),
        (relation_type for _, predicted_keys in key_pairs for _, _, relation_type in predicted_keys),
        (relation_type for gold_keys, _ in key_pairs for _, _, relation_type in gold_keys),
    )


def score_assertions(gold: Sequence[Document], predicted: Sequence[Document]) -> Scores:
    """Score the assertions of the mentions that occur in both `gold` and `predicted`. The total F1 is the accuracy."""
    pairs = _align_assertions(gold, predicted)
    return Scores.from_labels(
        (expected for expected, actual in pairs if expected == actual),
        (actual for _, actual in pairs),
        (expected for expected, _ in pairs),
    )


def compute_negation_accuracy(gold: Sequence[Document], predicted: Sequence[Document]) -> float:
    """Return the percentage of mentions for which `gold` and `predicted` agree on whether the assertion is absent."""
    pairs = _align_assertions(gold, predicted)
    return to_percent(sum((expected == "absent") == (actual == "absent") for expected, actual in pairs), len(pairs))


def get_relation_keys(document: Document) -> set[RelationKey]:
    """Return `(head_span, tail_span, relation_type)` for each relation in `document`."""
    spans = [(mention.start, mention.end) for mention in document.mentions]
    return {(spans[relation.head], spans[relation.tail], relation.type) for relation in document.relations}


def _align_assertions(gold: Sequence[Document], predicted: Sequence[Document]) -> list[tuple[str, str]]:
    """Return `(expected, actual)` for each span that has an assertion in both `gold` and `predicted`."""
    pairs: list[tuple[str, str]] = []
    for gold_document, predicted_document in zip(gold, predicted, strict=True):
        assertions_by_span = {
            (mention.start, mention.end): mention.assertion for mention in predicted_document.mentions
        }
        pairs += [
            (mention.assertion, predicted_assertion)
            for mention in gold_document.mentions
            if mention.assertion and (predicted_assertion := assertions_by_span.get((mention.start, mention.end)))
        ]
    return pairs


def _match_exact_spans(gold: list[Mention], predicted: list[Mention]) -> Iterator[str]:
    """Yield the label of each mention that has the same span and label in `gold` and `predicted`."""
    gold_counts = Counter((mention.start, mention.end, mention.label) for mention in gold)
    predicted_counts = Counter((mention.start, mention.end, mention.label) for mention in predicted)
    return (label for _, _, label in (gold_counts & predicted_counts).elements())


def _match_overlapping_spans(gold: list[Mention], predicted: list[Mention]) -> Iterator[str]:
    """Yield the label of each pair in a maximum matching of overlapping `gold` and `predicted` mentions.

    The sweep is greedy: the mention that ends first is matched to the overlapping candidate that ends first.
    """
    open_mentions: dict[tuple[str, bool], list[Mention]] = defaultdict(list)
    all_mentions = [(mention, True) for mention in gold] + [(mention, False) for mention in predicted]
    # At equal offsets, ends sort before starts, so adjacent mentions do not overlap.
    events = sorted(
        (offset, is_start, index)
        for index, (mention, _) in enumerate(all_mentions)
        for offset, is_start in ((mention.start, True), (mention.end, False))
    )
    for _, is_start, index in events:
        mention, is_gold = all_mentions[index]
        unmatched_mentions = open_mentions[mention.label, is_gold]
        candidates = open_mentions[mention.label, not is_gold]
        if is_start:
            unmatched_mentions.append(mention)
        elif mention in unmatched_mentions:
            unmatched_mentions.remove(mention)
            if candidates:
                candidates.remove(min(candidates, key=lambda candidate: candidate.end))
                yield mention.label
