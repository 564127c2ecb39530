"""Compare the relation classifier with an SVM and the paper's CNN, on the same gold entities and on one thread.

python -m benchmarks.relations DATA/diakg MODEL [--paper-cnn]

The corpus directory contains train, dev and test. MODEL is trained first if it does not exist. Without arguments, this
only times the default relation model and the assertion rules on the project's labelled notes.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from benchmarks.baselines.candidates import apply_predictions, build_candidate_pairs
from benchmarks.baselines.paper_cnn import train_paper_cnn
from benchmarks.baselines.svm import train_svm

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import Entity
from yibi.extraction.assertions import AssertionClassifier
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.extraction.relations.classifier import RelationClassifier
from yibi_training.data.formats.reader import read_documents
from yibi_training.metrics import score_relations
from yibi_training.prediction import predict_relations
from yibi_training.relations.train import train_relations

PROJECT_CORPUS_DIRECTORY = Path(__file__).parents[1] / "training" / "corpus"


def measure_cpu_time(function, *args, **kwargs):
    """Call `function` with `args` and `kwargs`, and return `(result, cpu_seconds)`."""
    start_time = time.process_time()
    return function(*args, **kwargs), time.process_time() - start_time


def benchmark_default_model():
    """Print the throughput of the assertion rules and the default relation model, and a worst-case time."""
    documents = read_documents([PROJECT_CORPUS_DIRECTORY])
    texts = [document.text for document in documents]
    entity_lists = [
        [Entity(mention.start, mention.end, mention.label, mention.label) for mention in document.mentions]
        for document in documents
    ]
    relation_classifier = RelationClassifier(DEFAULT_MODEL_DIRECTORY / "relations")
    predictors = {
        "assertion rules": AssertionClassifier(DataDirectory.from_environment()).classify_entities,
        "default relation model": relation_classifier.predict_relations,
    }
    for name, predictor in predictors.items():
        _, cpu_seconds = measure_cpu_time(list, map(predictor, texts, entity_lists, strict=True))
        print(f"{name}: {sum(map(len, texts)) / cpu_seconds:,.0f} characters per second")
    dense_entities = [
        Entity(2 * index, 2 * index + 2, label, label) for index, label in enumerate(["test", "symptom"] * 25_000)
    ]
    _, cpu_seconds = measure_cpu_time(relation_classifier.predict_relations, "查体头痛" * 25_000, dense_entities)
    print(f"one sentence of 100,000 characters and 50,000 entities: {cpu_seconds:.1f} s")


def compare_with_baselines(corpus_directory, model_directory, include_paper_cnn):
    """Print the test scores and throughput of `model_directory` and of the baselines on `corpus_directory`."""
    splits = [read_documents([corpus_directory / split_name]) for split_name in ("train", "dev", "test")]
    train_documents, dev_documents, test_documents = splits
    if not (model_directory / "relations").exists():
        _, cpu_seconds = measure_cpu_time(
            train_relations, train_documents, dev_documents, model_directory, sources=[corpus_directory.name]
        )
        print(f"Yibi trained in {cpu_seconds:.0f} s")
    classifier = RelationClassifier(model_directory / "relations")
    metadata = classifier.metadata

    def print_result(name, predictions, cpu_seconds):
        score = score_relations(test_documents, predictions).total
        throughput = sum(len(document.text) for document in test_documents) / cpu_seconds
        print(f"{name}: {score.to_dict()}, {throughput:,.0f} characters per second")

    def run_baseline(pair_classifier):
        return apply_predictions(test_documents, test_candidates, pair_classifier(test_candidates), metadata)

    print_result("Yibi", *measure_cpu_time(predict_relations, classifier, test_documents))
    # The baselines receive their candidate pairs, so only Yibi's time includes pair generation.
    train_candidates, dev_candidates, test_candidates = (build_candidate_pairs(split, metadata) for split in splits)
    print_result("SVM", *measure_cpu_time(run_baseline, train_svm(train_candidates)))
    if include_paper_cnn:
        with TemporaryDirectory() as checkpoint_directory:
            cnn_classifier, cpu_seconds = measure_cpu_time(
                train_paper_cnn, train_candidates, dev_candidates, metadata, Path(checkpoint_directory) / "checkpoint"
            )
        print(f"The paper's CNN trained in {cpu_seconds:.0f} s")
        print_result("The paper's CNN", *measure_cpu_time(run_baseline, cnn_classifier))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_directory", type=Path, nargs="?")
    parser.add_argument("model_directory", type=Path, nargs="?")
    parser.add_argument("--paper-cnn", action="store_true", help="Also train the paper's CNN, which takes minutes.")
    arguments = parser.parse_args()
    if arguments.corpus_directory and not arguments.model_directory:
        parser.error("corpus_directory requires model_directory")
    torch.set_num_threads(1)
    if arguments.corpus_directory:
        compare_with_baselines(arguments.corpus_directory, arguments.model_directory, arguments.paper_cnn)
    else:
        benchmark_default_model()


if __name__ == "__main__":
    main()
