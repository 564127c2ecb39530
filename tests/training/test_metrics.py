"""Tests for entity, relation and assertion scoring."""

import networkx
from hypothesis import given
from hypothesis import strategies as st

from yibi.extraction.annotations import Relation
from yibi_training.data.documents import Document, Mention
from yibi_training.metrics import Score, compute_negation_accuracy, score_assertions, score_entities, score_relations


def make_documents(*mentions, relations=()):
    """Return a one-document list with `mentions` and `relations`, which are tuples of constructor arguments."""
    return [
        Document(
            "note",
            "字" * 20,
            [Mention(*mention) for mention in mentions],
            [Relation(*relation) for relation in relations],
        )
    ]


def test_score_entities_counts_strict_and_overlap_matches():
    gold = make_documents((0, 4, "a"), (5, 7, "a"), (8, 10, "b"))
    predicted = make_documents((0, 2, "a"), (2, 4, "a"), (5, 7, "a"), (8, 10, "a"))
    strict_scores = score_entities(gold, predicted)
    assert strict_scores.types == {"a": Score(1, 4, 2), "b": Score(0, 0, 1)}
    assert strict_scores.total.to_dict() == {"precision": 25.0, "recall": 33.33, "f1": 28.57, "gold": 3}
    assert score_entities(gold, predicted, overlap=True).total == Score(2, 4, 3)


MENTION_LISTS = st.lists(
    st.builds(
        lambda start, length, label: (start, start + length, label),
        st.integers(0, 12),
        st.integers(1, 6),
        st.sampled_from("ab"),
    ),
    max_size=8,
)


@given(MENTION_LISTS, MENTION_LISTS)
def test_score_entities_overlap_finds_maximum_matching(gold, predicted):
    graph = networkx.Graph(
        (gold_index, ~predicted_index)
        for gold_index, (gold_start, gold_end, gold_label) in enumerate(gold)
        for predicted_index, (start, end, label) in enumerate(predicted)
        if gold_label == label and gold_start < end and start < gold_end
    )
    score = score_entities(make_documents(*gold), make_documents(*predicted), overlap=True).total
    assert score.correct_count == len(networkx.max_weight_matching(graph))


def test_score_relations_matches_by_span_and_direction():
    gold = make_documents((0, 1, "a"), (2, 3, "b"), relations=[(0, 1, "r")])
    predicted = make_documents((2, 3, "b"), (0, 1, "a"), relations=[(1, 0, "r"), (0, 1, "r")])
    assert score_relations(gold, predicted).total == Score(1, 2, 1)


def test_score_assertions_ignores_mentions_without_gold_assertion():
    gold = make_documents((0, 1, "a", "absent"), (2, 3, "a", "history"), (4, 5, "a", None))
    predicted = make_documents((0, 1, "a", "absent"), (2, 3, "a", "present"), (4, 5, "a", "absent"))
    assert score_assertions(gold, predicted).total.f1 == 50
    assert compute_negation_accuracy(gold, predicted) == 100
