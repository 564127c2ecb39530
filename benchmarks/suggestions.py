"""Measure keystroke savings and paragraph F1 on test notes beside the baselines, or ablate each source.

python -m benchmarks.suggestions LIBRARY.jsonl TEST.jsonl [--data-directory DIR] [--paragraphs-only] [--fact-terms FILE]
python -m benchmarks.suggestions LIBRARY --ablate PATIENTS   # holds out that many patients of the library
"""

import argparse
import random
import re
import tempfile
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from sklearn.feature_extraction.text import TfidfVectorizer

from yibi.completion.ngram import matches, trie
from yibi.completion.sources.terms import RelatedTermSource, SentenceSource, TermSource
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.evaluation.metrics import build_cases, compute_bigram_f1, compute_entity_precision, simulate_typing
from yibi.importers import read_notes
from yibi.indexing.operations import import_notes
from yibi.paragraphs import retrieval
from yibi.patient.models import Patient
from yibi.service import AssistantService, Completion
from yibi.text.bigrams import get_bigrams, is_near_duplicate
from yibi.text.rules import build_alternation
from yibi.text.segmentation import segment_words

# Negated, conditional and advisory text. This is independent of the product's rules on purpose.
NON_ASSERTED_PATTERN = re.compile("(?:否认|不伴|[无未如若防]|避免|警惕|注意|监测|复查)[^，。；,;]*")


def build_trigram_baseline(library_notes):
    """Return a completer that lists the five most frequent words after the last two, backing off to the last one."""
    counts = defaultdict(Counter)

    def tokenize(text):
        return ["〔数值〕" if word.replace(".", "").isdigit() else word for word in segment_words(text)]

    for note in library_notes:
        history = ("", "")
        for word in tokenize(note.text):
            for key in history, history[1:]:
                counts[key][word] += 1
            history = (history[1], word)

    def get_completions(preceding_text, _):
        history = ("", "", *tokenize(preceding_text[-20:]))[-2:]
        words = dict.fromkeys(word for key in (history, history[1:]) for word, _ in counts[key].most_common(5))
        return [Completion(text=word, replace=0, kind="term", slots=[]) for word in list(words)[:5]]

    return get_completions


def build_tfidf_baseline(library_notes):
    """Return a recommender of the nearest notes by bigram TF-IDF. Unlike Yibi, it shows other patients' raw text."""
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(2, 2), sublinear_tf=True)
    vectors = vectorizer.fit_transform([note.text for note in library_notes])

    def get_paragraphs(draft, context):
        bigrams_by_text = {}
        for index in (vectors @ vectorizer.transform([draft]).T).toarray().ravel().argsort()[::-1]:
            if (note := library_notes[index]).section != context.section:
                continue
            bigrams = get_bigrams(note.text)
            if not any(is_near_duplicate(bigrams, other) for other in bigrams_by_text.values()):
                bigrams_by_text[note.text] = bigrams
            if len(bigrams_by_text) == 3:
                break
        return list(bigrams_by_text)

    return get_paragraphs


def print_scores(name, cases, get_completions=None, get_paragraphs=None):
    """Print the metrics on `cases` of whichever of `get_completions` and `get_paragraphs` is given."""
    row = f"{name:34}"
    if get_completions:
        metrics = simulate_typing(cases, get_completions)
        row += f" keystroke savings {metrics.keystroke_savings:4.1f}  acceptance rate {metrics.acceptance_rate:4.1f}"
    if get_paragraphs:
        row += f"  bigram F1 {compute_bigram_f1(cases, get_paragraphs):4.1f}"
    print(row, flush=True)


def get_paragraph_texts(service, draft, context):
    return [paragraph.text for paragraph in service.get_paragraphs(draft, context)]


def print_service_scores(name, cases, service, with_completions=True, with_paragraphs=True):
    print_scores(
        name,
        cases,
        with_completions and (lambda preceding_text, context: service.get_completions(preceding_text, "", context)),
        with_paragraphs and partial(get_paragraph_texts, service),
    )


def compute_unsupported_rate(cases, get_paragraphs, fact_terms):
    """Return the percentage of paragraphs that assert one of `fact_terms` which the record and the draft lack."""
    term_pattern, flags = re.compile(build_alternation(fact_terms)), []
    for text, context in cases:
        draft = text[: len(text) // 3]
        patient_text = " ".join([draft, *(note.text for note in context.patient.notes)])
        for paragraph in get_paragraphs(draft, context):
            terms = term_pattern.findall(NON_ASSERTED_PATTERN.sub(" ", paragraph))
            flags.append(any(term not in patient_text for term in terms))
    return 100 * sum(flags) / len(flags)


def run_ablations(service, cases):
    """Print the scores on `cases` with each source of `service` disabled. The ranker is not trained again."""
    select_backoff_levels = matches._select_backoff_levels

    def select_no_levels(index, _):
        return select_backoff_levels(index, "")

    def match_nothing(patient_text):
        result = matches.match_in_patient_text(patient_text)
        fields = "offsets", "tokens", "word_ends", "surprisal", "weights"
        return replace(result, **{name: getattr(result, name)[:0] for name in fields}, request_features=[0, 0])

    for name, target, attribute, replacement in [
        ("library n-grams", matches, "_select_backoff_levels", select_no_levels),
        ("draft and record n-grams", trie, "match_in_patient_text", match_nothing),
        ("terms", TermSource, "generate_candidates", lambda *_: []),
        ("sentences", SentenceSource, "generate_candidates", lambda *_: []),
        ("related terms", RelatedTermSource, "generate_candidates", lambda *_: []),
    ]:
        with patch.object(target, attribute, replacement):
            print_service_scores(f"without {name}", cases, service, with_paragraphs=False)
    for name, weight in ("without LDA", 0), ("with LDA alone", 1000):
        with patch.object(retrieval, "TOPIC_WEIGHT", weight):
            print_service_scores(name, cases, service, with_completions=False)
    if any(context.patient.notes for _, context in cases):
        cases = [(text, context.model_copy(update={"patient": Patient()})) for text, context in cases]
        print_service_scores("without prior notes", cases, service)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--ablate", type=int, metavar="PATIENTS")
    parser.add_argument("--data-directory", type=Path, help="keep the imported library here")
    parser.add_argument("--paragraphs-only", action="store_true")
    parser.add_argument("--fact-terms", type=Path, help="drugs, diagnoses and findings, separated by white space")
    options = parser.parse_args()
    if options.ablate:
        notes = list(read_notes(options.paths))
        test_ids = random.Random(0).sample(sorted({note.patient_id for note in notes}), options.ablate)
        library_notes = [note for note in notes if note.patient_id not in test_ids]
        test_notes = [note for note in notes if note.patient_id in test_ids]
    else:
        library_notes, test_notes = (list(read_notes([path])) for path in options.paths)
    cases = list(build_cases(test_notes))
    with nullcontext(options.data_directory) if options.data_directory else tempfile.TemporaryDirectory() as directory:
        data_directory = DataDirectory(Path(directory))
        import_notes(data_directory, library_notes, ignore_progress)
        service = AssistantService(data_directory)
        trigram_baseline = None if options.paragraphs_only else build_trigram_baseline(library_notes)
        tfidf_baseline = build_tfidf_baseline(library_notes)
        print_scores("word trigrams; TF-IDF on raw text", cases, trigram_baseline, tfidf_baseline)
        print_service_scores("Yibi", cases, service, with_completions=not options.paragraphs_only)
        if options.fact_terms:
            fact_terms = re.sub("#.*", "", options.fact_terms.read_text(encoding="utf-8")).split()
            for name, get_paragraphs in ("TF-IDF", tfidf_baseline), ("Yibi", partial(get_paragraph_texts, service)):
                print(
                    f"{name}: unsupported fact rate {compute_unsupported_rate(cases, get_paragraphs, fact_terms):.1f}"
                )
        if options.ablate:
            run_ablations(service, cases)
        elif not options.paragraphs_only:
            print(f"entity precision {compute_entity_precision(cases, service):.1f}")


if __name__ == "__main__":
    main()
