"""A linear SVM on standard pair features: character n-grams in and around the mentions, order, distance and types."""

from collections.abc import Sequence

from benchmarks.baselines.candidates import CandidatePair, PairClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

CONTEXT_LENGTH = 4  # Characters on each side of the pair.


def train_svm(train_candidates: Sequence[CandidatePair], penalty: float = 0.03) -> PairClassifier:
    """Fit an SVM to `train_candidates`, with `penalty` as its C parameter, and return its prediction function."""
    model = make_pipeline(
        CountVectorizer(analyzer=_extract_features, binary=True), LinearSVC(C=penalty, random_state=0)
    )
    model.fit(train_candidates, [candidate.gold_class for candidate in train_candidates])
    return lambda candidates: list(model.predict(candidates))


def _extract_features(candidate: CandidatePair) -> list[str]:
    """Return the names of the binary features that are active for `candidate`."""
    text, first_span, second_span = candidate.window.text, candidate.first_span, candidate.second_span
    left_span, right_span = sorted([first_span, second_span])
    between_text = text[left_span.end : right_span.start]
    between_labels = [span.label for span in candidate.window.spans if left_span.end <= span.start < right_span.start]
    position_features = [
        f"order {first_span < second_span} nested {right_span.start < left_span.end}",
        f"distance {len(between_text).bit_length()} {first_span < second_span}",
        f"mentions {min(len(between_labels), 8)}",
        f"commas {min(between_text.count('，') + between_text.count(','), 5)}",
        *(f"passes {label}" for label in between_labels),
    ]
    region_texts = {
        "first": text[first_span.start : first_span.end],
        "second": text[second_span.start : second_span.end],
        "between": between_text,
        "before": text[max(0, left_span.start - CONTEXT_LENGTH) : left_span.start],
        "after": text[right_span.end : right_span.end + CONTEXT_LENGTH],
    }
    ngram_features = [
        f"{region_name} {region_text[offset : offset + length]}"
        for region_name, region_text in region_texts.items()
        for length in (1, 2)
        for offset in range(len(region_text))
    ]
    label_feature = f"{first_span.label} {second_span.label}"
    crossed_features = [f"{label_feature} {feature}" for feature in position_features]
    return [label_feature, *position_features, *crossed_features, *ngram_features]
