"""Ablate the features and the context window of the `fast` preset: strict dev F1 under equal, small training budgets.

python -m benchmarks.ablation DATA/yidu [--notes 300] [--epochs 3] [--seeds 1]

This trains 12 single-member models for each seed, which takes minutes.
"""

import argparse
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from yibi_training.data.formats.reader import read_documents
from yibi_training.entities.config import LSTM_CONFIG, TaggerConfig
from yibi_training.entities.train import train_entities

DEFAULT_FEATURES = TaggerConfig().features
DEFAULT_FEATURE_GROUPS = ("singles", "pairs"), ("parts_of_speech",), ("dictionary",), ("glossary",), ("formation",)
OPTIONAL_FEATURE_GROUPS = ("triples",), ("indicators", "negatives")
OVERRIDES_BY_VARIANT = {
    "default": {},
    "no features": {"features": []},
    **{
        f"without {' and '.join(group)}": {
            "features": [feature for feature in DEFAULT_FEATURES if feature not in group]
        }
        for group in DEFAULT_FEATURE_GROUPS
    },
    **{f"with {' and '.join(group)}": {"features": [*DEFAULT_FEATURES, *group]} for group in OPTIONAL_FEATURE_GROUPS},
    **{f"window of {window_size}": {"window_size": window_size} for window_size in (3, 7)},
    "LSTMs": LSTM_CONFIG.model_dump(include={"window_size", "layer_count", "hidden_size"}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_directory", type=Path)
    parser.add_argument("--notes", type=int, default=300)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    train_documents = read_documents([arguments.corpus_directory / "train.jsonl"])
    train_documents = train_documents[:: max(1, len(train_documents) // arguments.notes)]
    dev_documents = read_documents([arguments.corpus_directory / "dev.jsonl"])
    print("| Variant | Strict F1 | Each seed |\n|---|---|---|")
    for variant_name, overrides in OVERRIDES_BY_VARIANT.items():
        f1_scores = []
        for seed in range(arguments.seeds):
            config = TaggerConfig(ensemble_size=1, epochs=arguments.epochs, seed=seed, **overrides)
            with TemporaryDirectory() as output_directory:
                metadata = train_entities(train_documents, dev_documents, Path(output_directory), config)
            f1_scores.append(metadata.scores["dev"]["f1"])
        print(f"| {variant_name} | {statistics.mean(f1_scores):.1f} | {', '.join(map(str, f1_scores))} |", flush=True)


if __name__ == "__main__":
    main()
