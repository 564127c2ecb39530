import random

import numpy as np

from yibi.indexing.index_set import TOPIC_MODEL_DIRNAME, get_active_index_directory
from yibi.notes.models import StoredNote
from yibi.paragraphs.topic_model import TopicModel
from yibi.paragraphs.topic_training import train_topic_model

RESPIRATORY_TERMS = ["咳嗽", "咳痰", "气促", "发热", "咯血"]
DIGESTIVE_TERMS = ["腹痛", "腹泻", "恶心", "呕吐", "便血"]


def make_note(patient, text):
    return StoredNote(patient, None, None, None, text, [], [])


def make_two_topic_notes():
    """Return 100 notes, each with terms from only one of the two term lists."""
    rng = random.Random(0)
    term_lists = [RESPIRATORY_TERMS, DIGESTIVE_TERMS] * 50
    return [make_note(patient, "，".join(rng.choices(terms, k=60))) for patient, terms in enumerate(term_lists, 1)]


def test_selected_topic_count_has_near_minimal_held_out_perplexity(shared_example_directory):
    model = TopicModel.load(get_active_index_directory(shared_example_directory) / TOPIC_MODEL_DIRNAME)
    perplexities = model.metadata.perplexities
    assert len(perplexities) > 2
    assert perplexities[model.term_probabilities.shape[1]] <= 1.02 * min(perplexities.values())


def test_training_is_repeatable():
    first_model, second_model = train_topic_model(make_two_topic_notes()), train_topic_model(make_two_topic_notes())
    assert first_model.metadata == second_model.metadata
    assert np.array_equal(first_model.term_probabilities, second_model.term_probabilities)


def test_model_predicts_co_occurring_terms():
    model = train_topic_model(make_two_topic_notes())
    probabilities = model.predict_term_distribution(model.to_bag_of_words(["咳嗽"] * 10))
    assert {model.metadata.vocabulary[term_id] for term_id in (-probabilities).argsort()[:5]} == set(RESPIRATORY_TERMS)


def test_training_accepts_empty_notes_and_terms_that_are_only_held_out(capfd):
    notes = make_two_topic_notes() + [make_note(patient, "。") for patient in range(101, 111)]
    # Reproduce the shuffle of `split_documents`, which holds out the first tenth.
    for index in random.Random(0).sample(range(len(notes)), len(notes))[:5]:
        notes[index] = make_note(notes[index].patient, "头痛，头痛")
    model = train_topic_model(notes)
    assert 0 < model.term_probabilities[model.term_ids["头痛"]].max() < 1e-4
    assert np.allclose(model.term_probabilities.sum(axis=0), 1)
    assert np.isfinite(list(model.metadata.perplexities.values())).all()
    assert capfd.readouterr() == ("", "")
