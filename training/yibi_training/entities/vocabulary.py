"""Gathers what the features look up: n-grams and mentions from the labelled notes, and the glossaries."""

import json
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

from yibi.extraction.entities.features import NGRAM_LENGTHS, Feature, TermsByClass, Vocabulary, iter_ngrams
from yibi_training.entities.dataset import Example

HINTS = Path(__file__).with_name("hints.toml")
GLOSSARY_PATH = Path(__file__).with_name("glossary.json")  # training/recipes/glossary.py makes it

FEWEST_GRAMS = 3
MOST_GRAMS = 30_000


def build_vocabularies(
    notes: list[list[Example]],
    labels: list[str],
    terms: TermsByClass,
    features: tuple[Feature, ...],
    characters: str,
    earlier: Vocabulary | None,
) -> tuple[Vocabulary, Vocabulary]:
    """For training, and for serving.

    In training the dictionary lacks mentions that only one note has. With them it would never be wrong, and the
    network would learn nothing else.
    """
    grams = {
        feature: _grams(notes, NGRAM_LENGTHS[feature], earlier.grams.get(feature, []) if earlier else [])
        for feature in features
        if feature in NGRAM_LENGTHS
    }
    written = tomllib.loads(HINTS.read_text(encoding="utf-8"))
    glossaries = {f: {kind: words.split() for kind, words in written[f].items()} for f in features if f in written}
    if "glossary" in features:
        glossaries["glossary"] = json.loads(GLOSSARY_PATH.read_text(encoding="utf-8"))

    def vocabulary(fewest_notes: int) -> Vocabulary:
        listed = dict(glossaries)
        if "dictionary" in features:
            listed["dictionary"] = build_dictionary(notes, labels, terms, fewest_notes)
        return Vocabulary(features=list(features), characters=characters, grams=grams, glossaries=listed)

    return vocabulary(2), vocabulary(1)


def _grams(notes: list[list[Example]], length: int, earlier: list[str]) -> list[str]:
    """An earlier model's keep their places, and so their vectors."""
    counts = Counter(gram for note in notes for example in note for gram in iter_ngrams(example.text, length))
    common = [gram for gram, count in counts.most_common(MOST_GRAMS) if count >= FEWEST_GRAMS]
    return list(dict.fromkeys(earlier + common))


def build_dictionary(
    notes: list[list[Example]], labels: list[str], terms: TermsByClass, min_document_count: int
) -> TermsByClass:
    """Each term under the label that most notes give it."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for note in notes:
        for term, label in sorted({(e.text[start:end], label) for e in note for start, end, label in e.mentions}):
            votes[term][labels[label]] += 1
    chosen = {term: label for label, listed in terms.items() for term in listed}
    chosen |= {term: count.most_common(1)[0][0] for term, count in votes.items() if count.total() >= min_document_count}
    return {label: sorted(term for term, its in chosen.items() if its == label) for label in labels}
