"""Train the recognizer of people, places and organizations on generated sentences.

python training/recipes/identifiers.py WORK

The model is written to WORK/entities. Copy its files to server/yibi/resources/recognizer, and increment
`DETECTOR_VERSION`.
"""

import sys
from pathlib import Path

from identifier_text import LABEL_BY_CODE, generate_documents, load_grammar

from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.train import train_entities

SOURCES = [
    "Sentences generated from model-written rules, notes and terms (training/recipes, training/corpus)",
    "bert-base-chinese (Google; Apache-2.0): the character vectors",
]
TRAIN_DOCUMENT_COUNT = 450_000
DEV_DOCUMENT_COUNT = 2000
# No n-gram or dictionary feature: the network would learn that whatever they do not list is a name.
CONFIG = TaggerConfig(
    features=("singles", "parts_of_speech", "glossary"),
    ensemble_size=1,
    hidden_size=128,
    dropout=0.15,
    mask_probability=0.03,
    adversarial_epsilon=0,
    swap_probability=0,
    epochs=1,
    batch_characters=2000,
)


def main(working_directory: Path) -> None:
    """Train the recognizer, and write it to `working_directory`."""
    grammar = load_grammar()
    train_documents = list(generate_documents(grammar, TRAIN_DOCUMENT_COUNT, seed=0))
    dev_documents = list(generate_documents(grammar, DEV_DOCUMENT_COUNT, seed=1))
    label_types = dict.fromkeys(LABEL_BY_CODE.values())
    train_entities(train_documents, dev_documents, working_directory, CONFIG, SOURCES, label_types)
    (working_directory / "entities" / "weights.safetensors").unlink()  # Needed only for fine-tuning.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
