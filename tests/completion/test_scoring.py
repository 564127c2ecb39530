import numpy as np
import pytest

from yibi.completion.candidates import Candidate, CompletionRequest
from yibi.completion.scoring.features import FEATURE_NAMES, FEATURE_VERSION
from yibi.completion.scoring.mlp import MlpRanker, MlpScorer
from yibi.completion.sources.ngram import NgramSource
from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.indexing.index_set import RANKER_FILENAME
from yibi.patient.models import NoteContext

BUNDLED_RANKER_PATH = RESOURCES_DIRECTORY / RANKER_FILENAME


def test_feature_names_match_feature_columns(example_service):
    source = NgramSource(example_service.active_indexes.get().continuation_index)
    candidates = source.generate_candidates(CompletionRequest("神志清，", NoteContext(section="查体")))
    assert candidates
    for candidate in candidates:
        features = dict(zip(FEATURE_NAMES, candidate.features, strict=True))
        assert len(features) == len(FEATURE_NAMES)
        assert features["log_length"] == pytest.approx(np.log(len(candidate.tokens)))
        assert features["log_slot_count"] == pytest.approx(np.log1p(candidate.text.count("〔")))
        assert features["starts_with_slot"] == candidate.text.startswith("〔")
        assert (features["follows_clause_end"], features["follows_sentence_end"]) == (1, 0)
        assert features["log_draft_length"] == pytest.approx(np.log1p(4) / 3)


def test_mlp_scorer_predicts_from_features_and_passes_other_priors_through():
    ranker, features = MlpRanker.load(BUNDLED_RANKER_PATH), np.zeros(len(FEATURE_NAMES), np.float32)
    candidates = [Candidate("甲", 0, "term", 0.3), Candidate("乙", 0, "phrase", 0.3, features=features)]
    probabilities = MlpScorer(ranker).score_candidates(CompletionRequest("", NoteContext()), candidates)
    assert probabilities == [0.3, ranker.predict_probabilities(features[None]).item()]


@pytest.mark.parametrize(
    ("key", "value"), [("feature_version", FEATURE_VERSION + 1), ("feature_names", FEATURE_NAMES[::-1])]
)
def test_ranker_load_rejects_other_features(tmp_path, key, value):
    ranker_path = tmp_path / RANKER_FILENAME
    with np.load(BUNDLED_RANKER_PATH) as arrays:
        np.savez(ranker_path, **{**arrays, key: value})
    with pytest.raises(ValueError, match=key):
        MlpRanker.load(ranker_path)
