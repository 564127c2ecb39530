"""Train the default tagger by distillation: a teacher trained on the project's notes labels real text for a student.

python training/recipes/entities.py DATA WORK

DATA contains cehrner/, cmedqaner/ and lexicons/THUOCL_medical.txt. The model is written to WORK/student/entities.
Steps whose output exists in WORK are skipped.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.core.files import read_text
from yibi.extraction.entities.features import TermsByClass
from yibi.extraction.entities.segments import normalize_text
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.label_mapping import get_default_entity_type
from yibi.importers import read_notes
from yibi_training.data.documents import Document, Mention
from yibi_training.data.formats.reader import read_documents
from yibi_training.data.splits import split_train_dev
from yibi_training.entities.config import LSTM_CONFIG, create_config
from yibi_training.entities.train import TrainingResources, train_entities
from yibi_training.entities.vocabulary import read_terms
from yibi_training.prediction import predict_entities

RECIPES_DIRECTORY = Path(__file__).parent
SOURCES = [
    "Model-written, model-labelled notes and terms (training/corpus, training/recipes)",
    "cEHRNER and cMedQANER (Alibaba, ChineseBLUE; Apache-2.0, 'for technical research purposes'). "
    "cEHRNER's text is that of Yidu-S4K (Yidu Cloud; no terms found)",
    "THUOCL medical terms (Tsinghua NLP; MIT)",
    "bert-base-chinese (Google; Apache-2.0): the character vectors, and the teacher",
]
# The types for which the annotation guidelines of the public corpora are closest to this project's.
COMPATIBLE_ENTITY_TYPES = {"disease", "medication"}
# Differences from the presets. The glossary feature is omitted because it would leak the held-out notes.
CONFIG_OVERRIDES = {
    "features": ("singles", "pairs", "parts_of_speech", "dictionary", "formation", "indicators", "negatives"),
    "mask_probability": 0.05,
    "margin": 0.0,
    "adversarial_epsilon": 0.0,
}
DOCUMENT_LIST_ADAPTER = TypeAdapter(list[Document])


def main(data_directory: Path, working_directory: Path) -> None:
    """Train the teacher and then the student in `working_directory`, with the public corpora in `data_directory`."""
    train_documents, dev_documents = split_train_dev(read_documents([RECIPES_DIRECTORY.parent / "corpus"]), seed=0)
    train_documents += read_documents([RECIPES_DIRECTORY / "examinations.txt"])
    terms = read_terms(RECIPES_DIRECTORY / "terms.toml")
    teacher_directory = working_directory / "teacher"
    if not (teacher_directory / "entities").exists():
        config = create_config("accurate", encoder_layers=6, epochs=3, swap_probability=0.25, **CONFIG_OVERRIDES)
        resources = TrainingResources(terms=terms)
        train_entities(train_documents, dev_documents, teacher_directory, config, resources=resources)
    teacher = Tagger(teacher_directory / "entities")
    notes_cache_path, words_cache_path = working_directory / "notes.json", working_directory / "words.json"
    if not notes_cache_path.exists():
        notes_cache_path.write_bytes(DOCUMENT_LIST_ADAPTER.dump_json(pseudo_label_corpora(teacher, data_directory)))
    if not words_cache_path.exists():
        lines = read_text(data_directory / "lexicons" / "THUOCL_medical.txt").splitlines()
        word_documents = predict_entities(teacher, (Document("", line.split("\t")[0]) for line in lines))
        words_cache_path.write_bytes(DOCUMENT_LIST_ADAPTER.dump_json(word_documents))
    resources = TrainingResources(
        pseudo_labeled_documents=DOCUMENT_LIST_ADAPTER.validate_json(notes_cache_path.read_bytes()),
        terms=terms,
        augmentation_terms=group_terms_by_label(DOCUMENT_LIST_ADAPTER.validate_json(words_cache_path.read_bytes())),
    )
    config = LSTM_CONFIG.model_copy(update=CONFIG_OVERRIDES | {"swap_probability": 0.3, "epochs": 12})
    train_entities(train_documents, dev_documents, working_directory / "student", config, SOURCES, resources=resources)


def pseudo_label_corpora(teacher: Tagger, data_directory: Path) -> list[Document]:
    """Return samples of the public corpora in `data_directory` and of the example notes, labeled by `teacher`."""
    # cEHRNER is mostly oncology and repetitive, and cMedQANER's forum posts are unlike notes, so both are subsampled.
    public_documents = read_documents([data_directory / "cehrner" / "train.jsonl"])[::2]
    public_documents += read_documents([data_directory / "cmedqaner" / "train.jsonl"])[::4]
    # cEHRNER encodes a space as 叒.
    public_documents = [replace(document, text=document.text.replace("叒", " ")) for document in public_documents]
    example_texts = dict.fromkeys(note.text for note in read_notes([RESOURCES_DIRECTORY / "notes"]))
    example_documents = [Document("", text) for text in example_texts]
    return [
        *map(add_missing_mentions, predict_entities(teacher, public_documents), public_documents, strict=True),
        *predict_entities(teacher, example_documents[::3]),
    ]


def add_missing_mentions(predicted_document: Document, gold_document: Document) -> Document:
    """Return `predicted_document` plus the compatible mentions of `gold_document` that overlap no prediction."""
    missing_mentions = [
        Mention(mention.start, mention.end, entity_type)
        for mention in gold_document.mentions
        if (entity_type := get_default_entity_type(mention.label)) in COMPATIBLE_ENTITY_TYPES
        and not any(
            prediction.start < mention.end and mention.start < prediction.end
            for prediction in predicted_document.mentions
        )
    ]
    return replace(predicted_document, mentions=predicted_document.mentions + missing_mentions)


def group_terms_by_label(word_documents: list[Document]) -> TermsByClass:
    """Return, by label, the words of `word_documents` that the teacher tagged entirely as one mention.

    The lexicon itself has no types.
    """
    terms: TermsByClass = defaultdict(list)
    for document in word_documents:
        if document.mentions and document.get_mention_text(document.mentions[0]) == document.text:
            terms[document.mentions[0].label].append(normalize_text(document.text))
    return dict(terms)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
