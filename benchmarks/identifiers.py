"""Measure de-identification: recall on labelled snippets, and the masks and CPU time on real notes.

Usage: python -m benchmarks.identifiers SNIPPETS [NOTES...] [--errors]

The masks in NOTES have no labels. Each distinct one is printed with its context, to be read.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

from training.recipes.identifier_text import LABEL_BY_CODE, parse_markup

from yibi.deidentification.identifiers import find_identifiers
from yibi.deidentification.recognizer import find_recognized_identifiers, load_recognizer
from yibi.extraction.entities.segments import normalize_text
from yibi.importers import read_notes

CONTEXT_LENGTH = 8


def report_recall(path: Path, print_errors: bool) -> None:
    """Print how many mentions in the snippets at `path` are masked entirely, and how many masks overlap none."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    masked_counts, mention_counts, wrong_count = Counter(), Counter(), 0
    for document in map(parse_markup, lines):
        spans = [span for span in find_identifiers(document.text) if span.label in LABEL_BY_CODE.values()]
        masked_offsets = {offset for span in spans for offset in range(span.start, span.end)}
        errors = []
        for mention in document.mentions:
            group = "Names" if mention.label == "姓名" else "Places and organizations"
            mention_counts[group] += 1
            if masked_offsets.issuperset(range(mention.start, mention.end)):
                masked_counts[group] += 1
            else:
                errors.append(f"missed {document.get_mention_text(mention)}")
        for span in spans:
            if not any(span.start < mention.end and mention.start < span.end for mention in document.mentions):
                wrong_count += 1
                errors.append(f"masked {document.text[span.start : span.end]}")
        if errors and print_errors:
            print(document.text, *errors, sep=" | ")
    for group, count in mention_counts.items():
        print(f"{group}: {masked_counts[group]}/{count} ({masked_counts[group] / count:.1%})")
    print(f"Wrong masks in {len(lines)} snippets: {wrong_count}")


def report_masks(paths: list[Path]) -> None:
    """Print the name, place and organization masks in the notes at `paths`, and the CPU time of finding them."""
    texts = [note.text for note in read_notes(paths)]
    load_recognizer()
    start_time = time.process_time()
    spans_by_text = [find_identifiers(text) for text in texts]
    total_seconds = time.process_time() - start_time
    contexts_by_mask = defaultdict(list)
    for text, spans in zip(texts, spans_by_text, strict=True):
        for start, end, label in spans:
            if label in LABEL_BY_CODE.values():
                before, after = text[max(0, start - CONTEXT_LENGTH) : start], text[end : end + CONTEXT_LENGTH]
                contexts_by_mask[label, text[start:end]].append(f"{before}[{text[start:end]}]{after}")
    for (label, _), contexts in sorted(contexts_by_mask.items()):
        print(label, len(contexts), *map(repr, dict.fromkeys(contexts)))
    start_time = time.process_time()
    for text in texts:
        list(find_recognized_identifiers(normalize_text(text)))
    recognizer_seconds = time.process_time() - start_time
    scale = 100_000 / sum(map(len, texts))
    print(f"{len(texts)} texts, {sum(map(len, contexts_by_mask.values()))} masks")
    print(
        f"CPU seconds per 100,000 characters: {total_seconds * scale:.2f}, recognizer {recognizer_seconds * scale:.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("snippets", type=Path)
    parser.add_argument("notes", type=Path, nargs="*")
    parser.add_argument("--errors", action="store_true", help="print the snippets with errors; not for the test set")
    options = parser.parse_args()
    report_recall(options.snippets, options.errors)
    if options.notes:
        report_masks(options.notes)
