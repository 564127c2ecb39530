from dataclasses import replace

import pytest
from tests.support.relation_documents import DEV_DOCUMENTS, TEST_DOCUMENTS, TRAIN_DOCUMENTS

from yibi.core.errors import YibiError
from yibi.extraction.annotations import Relation
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.extraction.relations.classifier import RelationClassifier
from yibi_training.data.documents import Document, Mention
from yibi_training.metrics import score_relations
from yibi_training.prediction import predict_relations
from yibi_training.relations.train import train_relations


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("model")
    train_relations(TRAIN_DOCUMENTS, DEV_DOCUMENTS, output_directory, sources=["base"], epochs=5)
    return output_directory


def compute_test_f1(classifier):
    return score_relations(TEST_DOCUMENTS, predict_relations(classifier, TEST_DOCUMENTS)).total.f1


def test_train_relations_learns_custom_relation_types(model_directory):
    classifier = RelationClassifier(model_directory / "relations")
    assert compute_test_f1(classifier) > 95
    assert classifier.metadata.sources == ["base"]
    assert classifier.metadata.scores["dev"]["f1"] > 95
    assert sorted(path.name for path in model_directory.rglob("*")) == ["meta.json", "model.onnx", "relations"]


def test_warm_start_retains_pretrained_relations(model_directory, tmp_path):
    new_document = Document("", "壬癸十片", [Mention(0, 2, "药"), Mention(2, 4, "量")], [Relation(1, 0, "用量")])
    documents = [new_document, *TRAIN_DOCUMENTS[:5]]
    train_relations(
        documents, DEV_DOCUMENTS, tmp_path, sources=["extra"], epochs=1, pretrained_directory=model_directory
    )
    classifier = RelationClassifier(tmp_path / "relations")
    assert (classifier.metadata.relations, classifier.metadata.sources) == (["替代", "用量"], ["base", "extra"])
    assert compute_test_f1(classifier) > 90


@pytest.mark.parametrize("pretrained_directory", [DEFAULT_MODEL_DIRECTORY, None], ids=["warm start", "word2vec"])
def test_train_relations_is_deterministic(tmp_path, pretrained_directory):
    options = {"sources": [], "epochs": 1, "pretrained_directory": pretrained_directory}
    for run_name in "first", "second":
        train_relations(TRAIN_DOCUMENTS[:20], DEV_DOCUMENTS, tmp_path / run_name, **options)
    onnx_path = "relations/model.onnx"
    assert (tmp_path / "first" / onnx_path).read_bytes() == (tmp_path / "second" / onnx_path).read_bytes()


def test_warm_start_maps_custom_labels_to_pretrained_labels_by_type(tmp_path):
    mentions = [Mention(0, 2, "检查"), Mention(3, 7, "症状")]
    documents = [Document("", "查体：巩膜黄染。", mentions, [Relation(0, 1, "TeRS")])]
    train_relations(documents, documents, tmp_path, sources=[], epochs=1, pretrained_directory=DEFAULT_MODEL_DIRECTORY)
    pretrained_labels = RelationClassifier(DEFAULT_MODEL_DIRECTORY / "relations").metadata.labels
    expected_labels = [{"test": "检查", "symptom": "症状"}.get(label, label) for label in pretrained_labels]
    assert RelationClassifier(tmp_path / "relations").metadata.labels == expected_labels


def test_train_relations_rejects_data_without_relations(tmp_path):
    documents = [replace(document, relations=[]) for document in TRAIN_DOCUMENTS]
    with pytest.raises(YibiError, match="training data has no relations"):
        train_relations(documents, DEV_DOCUMENTS, tmp_path, sources=[])


def test_train_relations_rejects_data_with_only_cross_sentence_relations(tmp_path):
    document = Document("", "甲。乙。", [Mention(0, 1, "药"), Mention(2, 3, "药")], [Relation(0, 1, "替代")])
    with pytest.raises(YibiError, match="within a sentence"):
        train_relations([document], DEV_DOCUMENTS, tmp_path, sources=[])
