"""Train LDA by Gibbs sampling, and select the number of topics by held-out perplexity.

This module is separate from `topic_model` so that serving requests does not load tomotopy.
"""

import random
import warnings
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from yibi.core.arrays import Array
from yibi.notes.models import StoredNote, meets_min_patient_count
from yibi.paragraphs.topic_model import TopicMetadata, TopicModel, extract_note_terms

with warnings.catch_warnings():
    # tomotopy's C extension emits this on import, and fails to load where warnings are errors.
    warnings.filterwarnings("ignore", "builtin type .* has no __module__ attribute", DeprecationWarning)
    import tomotopy

_TOPIC_COUNTS = (5, 10, 20, 40, 80, 160)
_MIN_PERPLEXITY_GAIN = 0.01  # relative, for each doubling of the topic count
_MAX_NOTE_COUNT = 4000
_SWEEP_COUNT = 100  # twice as many take twice the time, for a perplexity that is 3% to 10% lower
_ALPHA_SUM = 50  # the document-topic prior α is 50/K for K topics
_BETA = 0.01  # the topic-term prior


def train_topic_model(notes: Sequence[StoredNote]) -> TopicModel:
    """Train LDA on `notes`, doubling the topic count while held-out perplexity improves, and return the best model.

    Return a single uniform topic if there are too few vocabulary terms to train or to evaluate on.
    """
    vocabulary, documents, held_out_documents = split_documents(notes)
    metadata = TopicMetadata(vocabulary=vocabulary, perplexities={})
    best_model = TopicModel(metadata, np.full((len(vocabulary), 1), 1 / max(len(vocabulary), 1), np.float32))
    term_ids = best_model.term_ids
    documents = [[term for term in document if term in term_ids] for document in documents]
    can_evaluate = any(term in term_ids for document in held_out_documents for term in document[1::2])
    if not any(documents) or not can_evaluate:
        return best_model
    best_perplexity = np.inf
    for topic_count in _TOPIC_COUNTS:
        model = TopicModel(metadata, _sample_term_probabilities(documents, term_ids, topic_count))
        metadata.perplexities[topic_count] = compute_perplexity(model, held_out_documents)
        if metadata.perplexities[topic_count] > best_perplexity * (1 - _MIN_PERPLEXITY_GAIN):
            break
        best_model, best_perplexity = model, metadata.perplexities[topic_count]
    return best_model


def _sample_term_probabilities(documents: list[list[str]], term_ids: dict[str, int], topic_count: int) -> Array:
    """Run the Gibbs sampler on `documents` and return P(term | topic), with one row for each entry of `term_ids`."""
    sampler = tomotopy.LDAModel(k=topic_count, alpha=_ALPHA_SUM / topic_count, eta=_BETA, seed=0)
    sampler.optim_interval = 0  # keeps α fixed
    for document in filter(None, documents):
        sampler.add_doc(document)
    sampler.train(_SWEEP_COUNT, workers=1)  # several workers would make the result nondeterministic
    # tomotopy orders its vocabulary by frequency and omits terms that occur only in held-out notes. Those get the
    # prior alone, because a probability of zero would make the perplexity infinite.
    smoothed_counts = np.full((len(term_ids), topic_count), _BETA, np.float32)
    row_indexes = [term_ids[term] for term in sampler.used_vocabs]
    for topic in range(topic_count):
        smoothed_counts[row_indexes, topic] = sampler.get_topic_word_dist(topic, normalize=False)
    probabilities: Array = smoothed_counts / smoothed_counts.sum(axis=0)
    return probabilities


def split_documents(notes: Sequence[StoredNote]) -> tuple[list[str], list[list[str]], list[list[str]]]:
    """Sample `notes`, and return the vocabulary, the training documents and the held-out tenth of the documents.

    The vocabulary has only the terms that meet the minimum patient count.
    """
    sampled_notes = random.Random(0).sample(notes, min(len(notes), _MAX_NOTE_COUNT))
    documents = [extract_note_terms(note) for note in sampled_notes]
    patients_by_term: dict[str, set[int]] = defaultdict(set)
    for note, document in zip(sampled_notes, documents, strict=True):
        for term in document:
            patients_by_term[term].add(note.patient)
    vocabulary = [term for term, patients in patients_by_term.items() if meets_min_patient_count(patients)]
    held_out_count = len(documents) // 10
    return vocabulary, documents[held_out_count:], documents[:held_out_count]


def compute_perplexity(model: TopicModel, documents: list[list[str]]) -> float:
    """Return the perplexity of `model` on every second term of each of `documents`, given its other terms."""
    log_likelihood = term_count = 0.0
    for document in documents:
        term_ids, counts = model.to_bag_of_words(document[1::2])
        distribution = model.predict_term_distribution(model.to_bag_of_words(document[::2]))
        log_likelihood += counts @ np.log(distribution[term_ids])
        term_count += counts.sum()
    return float(np.exp(-log_likelihood / term_count))
