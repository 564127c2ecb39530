from benchmarks.baselines.candidates import apply_predictions, build_candidate_pairs
from benchmarks.baselines.paper_cnn import train_paper_cnn
from benchmarks.baselines.svm import train_svm
from tests.support.relation_documents import DEV_DOCUMENTS, TEST_DOCUMENTS, TRAIN_DOCUMENTS

from yibi.extraction.relations.schema import RelationMetadata
from yibi_training.metrics import score_relations


def test_baselines_learn_from_candidate_pairs(tmp_path):
    metadata = RelationMetadata(
        sources=[], labels=["药"], relations=["替代"], signatures=[("替代", "药", "药")], characters=""
    )
    train_candidates, dev_candidates, test_candidates = (
        build_candidate_pairs(documents, metadata)
        for documents in (TRAIN_DOCUMENTS[:300], DEV_DOCUMENTS, TEST_DOCUMENTS)
    )
    cnn_classifier = train_paper_cnn(train_candidates, dev_candidates, metadata, tmp_path / "checkpoint", epochs=3)
    for pair_classifier in train_svm(train_candidates), cnn_classifier:
        predictions = apply_predictions(TEST_DOCUMENTS, test_candidates, pair_classifier(test_candidates), metadata)
        assert score_relations(TEST_DOCUMENTS, predictions).total.f1 > 90
