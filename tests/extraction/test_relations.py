"""Tests for relation windows, features and classification with the default model."""

import json
import shutil
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.core.errors import YibiError
from yibi.extraction.annotations import Entity
from yibi.extraction.relations.classifier import RelationClassifier
from yibi.extraction.relations.features import encode_pairs
from yibi.extraction.relations.windows import (
    CONTEXT_LENGTH,
    MAX_MENTION_COUNT,
    MAX_WINDOW_LENGTH,
    MentionSpan,
    SentenceWindow,
    split_windows,
)
from yibi_training.data.formats import inline_markup
from yibi_training.prediction import predict_relations

MODEL_DIRECTORY = RESOURCES_DIRECTORY / "model" / "relations"

SENTENCES = [
    "含服{硝酸甘油|m1}后{胸痛|s2}、{胸闷|s3}缓解。 @TrIS 1>2,3",
    "患者{腹痛|s1}，口服{颠茄片|m2}后无明显好转。 @TrAS 2>1",
    "{查体|t1}：{巩膜黄染|s2}，无{反跳痛|s3-}。 @TeRS 1>2,3",
    "{胸部CT|t1}示{右肺结节影|r2}，{腹部彩超|t3}示{胆囊结石|d4}。 @TeRS 1>2 @TeRD 3>4",
    "为排除{肺栓塞|d1?}，查{肺动脉CTA|t2}。 @TeCD 2>1",
    "既往{高血压|d1h}10年，口服{氨氯地平|m2h}。 @TrAD 2>1",
    "服用{卡托普利|m1}后出现{干咳|s2}。 @TrCS 1>2",
    "因{黑便|s1}暂停{阿司匹林|m2-}。 @TrNAS 2>1",
    "无{发热|s-}。查{血常规|t}。",
]


@pytest.fixture(scope="module")
def classifier():
    return RelationClassifier(MODEL_DIRECTORY)


def parse_annotated_sentences(*sentences):
    """Return one document made of `sentences`, which are in inline markup."""
    return next(inline_markup.parse_documents("\n".join(["# 科 | 记录 | 节", *sentences]), "test")).build()


@pytest.mark.parametrize("sentence", SENTENCES)
def test_default_model_predicts_annotated_relations(classifier, sentence):
    gold = parse_annotated_sentences(sentence)
    assert set(predict_relations(classifier, [gold])[0].relations) == set(gold.relations)


def test_default_model_supports_all_relation_types(classifier):
    assert set(classifier.metadata.relations) == set(inline_markup.RELATION_ARGUMENT_CODES)


def test_predict_relations_accepts_unsorted_entities_with_unknown_labels(classifier):
    entities = [Entity(7, 9, "symptom", "症状"), Entity(2, 6, "medication", "药物")]
    [relation] = classifier.predict_relations("含服硝酸甘油后胸痛缓解。", entities)
    assert (relation.head, relation.tail, relation.type) == (1, 0, "TrIS")


def test_window_logits_are_independent_of_batch(classifier):
    document = parse_annotated_sentences(*SENTENCES)
    spans = [
        MentionSpan(mention.start, mention.end, classifier.metadata.labels.index(mention.label), index)
        for index, mention in enumerate(document.mentions)
    ]
    windows = list(split_windows(document.text, spans))

    def compute_logits(batch):
        return classifier._session.run(None, encode_pairs(batch, classifier.metadata).inputs)[0]

    np.testing.assert_allclose(
        compute_logits(windows), np.vstack([compute_logits([window]) for window in windows]), atol=1e-4
    )


@st.composite
def generate_text_with_spans(draw):
    """Draw a text and a list of arbitrary, possibly overlapping, mention spans in it."""
    text = draw(st.text("查示，、。；😀𠮷Ａ\n", min_size=1, max_size=60))
    starts = draw(st.lists(st.integers(0, len(text) - 1), max_size=12))
    ends = [draw(st.integers(start + 1, len(text))) for start in starts]
    return text, [
        MentionSpan(start, end, draw(st.integers(0, 7)), index)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]


@given(generate_text_with_spans())
def test_predict_from_spans_returns_at_most_one_valid_relation_per_pair(classifier, example):
    text, spans = example
    labels = [classifier.metadata.labels[span.label] for span in spans]
    actual = classifier.predict_from_spans(
        text, [(span.start, span.end, label, None) for span, label in zip(spans, labels, strict=True)]
    )
    assert all(
        (relation.type, labels[relation.head], labels[relation.tail]) in classifier.metadata.signatures
        for relation in actual
    )
    assert len({frozenset([relation.head, relation.tail]) for relation in actual}) == len(actual)


@given(generate_text_with_spans())
def test_encode_pairs_includes_every_linkable_pair(classifier, example):
    for window in split_windows(*example):
        expected = [
            (first_span, second_span)
            for first_span, second_span in combinations(window.spans, 2)
            if classifier.metadata.label_pair_mask[first_span.label, second_span.label]
        ]
        actual = encode_pairs([window], classifier.metadata).mention_indices.tolist()
        assert sorted(map(sorted, actual)) == sorted(
            sorted([first_span.mention_index, second_span.mention_index]) for first_span, second_span in expected
        )


@pytest.mark.parametrize("step", [1, 200])
def test_split_windows_bounds_window_size_in_long_sentence(step):
    spans = [MentionSpan(index, index + 1, 0, index) for index in range(0, 20_000, step)]
    windows: list[SentenceWindow] = list(split_windows("痛" * 20_000, spans))
    assert max(len(window.spans) for window in windows) <= MAX_MENTION_COUNT
    assert max(len(window.text) for window in windows) <= MAX_WINDOW_LENGTH + 2 * CONTEXT_LENGTH
    assert sum(len(window.spans) for window in windows) >= len(spans) - 1


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"format": 99}, "newer Yibi"),
        ({"characters": "一"}, "different models"),
        ({"labels": ["x"]}, "undeclared name"),
    ],
)
def test_classifier_rejects_invalid_metadata(tmp_path, overrides, expected_message):
    model_directory = shutil.copytree(MODEL_DIRECTORY, tmp_path / "relations")
    metadata = json.loads((model_directory / "meta.json").read_text(encoding="utf-8"))
    (model_directory / "meta.json").write_text(json.dumps(metadata | overrides))
    with pytest.raises(YibiError, match=expected_message):
        RelationClassifier(model_directory)
