from dataclasses import replace

import pytest
from tests.support.relation_documents import TEST_DOCUMENTS

from yibi.core.errors import YibiError
from yibi_training.evaluation.cross_validation import cross_validate, split_folds


def test_split_folds_partitions_documents_without_splitting_groups():
    documents = [replace(document, group=str(index % 7)) for index, document in enumerate(TEST_DOCUMENTS)]
    folds = split_folds(documents, 3, seed=0)
    assert sorted(int(document.id) for fold in folds for document in fold) == list(range(len(TEST_DOCUMENTS)))
    assert sum(len({document.group for document in fold}) for fold in folds) == 7
    with pytest.raises(YibiError, match="8 folds need 8"):
        split_folds(documents, 8, seed=0)


@pytest.mark.parametrize("component", ["entities", "relations"])
def test_cross_validate_scores_each_document_once(component):
    evaluation = cross_validate(
        TEST_DOCUMENTS, component, fold_count=2, seed=0, epochs=1, label_mapping={"药": "medication"}
    )
    expected_gold_count = sum(
        len(document.mentions if component == "entities" else document.relations) for document in TEST_DOCUMENTS
    )
    assert evaluation.comparisons[0].compute_scores().total.gold_count == expected_gold_count
    assert len(evaluation.to_dict()["folds"]) == 2
