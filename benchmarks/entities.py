"""Compare taggers with crfsuite and BERT-base on one thread: F1 on a corpus's test split, and throughput.

python -m benchmarks.entities DATA/yidu [MODEL...] [--crfsuite FILE] [--bert]

Without a MODEL, this only times the default model, whose labels differ. crfsuite is trained if FILE does not exist.
"""

import argparse
import time
from pathlib import Path

import pycrfsuite

from yibi.extraction.entities.bioes import decode_tags, encode_tags
from yibi.extraction.entities.segments import normalize_text, split_segments
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.text.segmentation import tag_parts_of_speech
from yibi_training.data.documents import Document, Mention, collect_labels
from yibi_training.data.formats.reader import read_documents
from yibi_training.entities.dataset import build_examples
from yibi_training.metrics import score_entities

BERT_DOCUMENT_COUNT = 10


def extract_crfsuite_features(segment):
    """Return, for each character of `segment`, unigrams and bigrams in a window of 5 and POS tags in a window of 3."""
    pos_tags = [
        f"{pos_tag}{min(offset, 1)}" for word, pos_tag in tag_parts_of_speech(segment) for offset in range(len(word))
    ]
    padded_tags, padded_text = ["^", *pos_tags, "$"], f"^^{segment}$$"
    return [
        [
            *(f"c{offset}={padded_text[index + offset]}" for offset in range(5)),
            *(f"b{offset}={padded_text[index + offset : index + offset + 2]}" for offset in range(4)),
            *(f"p{offset}={padded_tags[index + offset]}" for offset in range(3)),
        ]
        for index in range(len(segment))
    ]


def create_crfsuite_predictor(train_documents, model_path):
    """Return a function from text to mentions, training crfsuite on `train_documents` unless `model_path` exists."""
    labels = sorted(collect_labels(train_documents))
    if not model_path.exists():
        trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.05, "max_iterations": 100}, verbose=False)
        for document in train_documents:
            for example in build_examples(document, labels):
                tags = encode_tags(example.mentions, len(example.text))
                trainer.append(extract_crfsuite_features(example.text), list(map(str, tags)))
        trainer.train(str(model_path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model_path))

    def predict_tags(segment):
        return map(int, tagger.tag(extract_crfsuite_features(segment)))

    def predict_mentions(text):
        normalized_text = normalize_text(text)
        return [
            (segment_start + start, segment_start + end, labels[label_id])
            for segment_start, segment_end in split_segments(normalized_text)
            for start, end, label_id in decode_tags(predict_tags(normalized_text[segment_start:segment_end]))
        ]

    return predict_mentions


def create_bert_predictor():
    """Return a function that runs only the BERT-base encoder on each segment of a text, and predicts no mentions.

    Its time is a lower bound for BERT-base with a CRF.
    """
    import torch

    from yibi_training.entities.config import DEFAULT_ENCODER
    from yibi_training.entities.encoders import load_pretrained

    torch.set_num_threads(1)
    tokenizer, model = load_pretrained(DEFAULT_ENCODER)

    @torch.inference_mode()
    def predict_mentions(text):
        for start, end in split_segments(normalize_text(text)):
            model.base_model(**tokenizer(text[start:end], return_tensors="pt"))
        return []

    return predict_mentions


def print_result_row(model_name, predict_mentions, test_documents, include_scores=True):
    """Print a Markdown row with the throughput of `predict_mentions` on `test_documents`, and optionally its F1."""
    predict_mentions(test_documents[0].text)  # Warm-up.
    start_time = time.process_time()
    predictions = [
        Document(document.id, document.text, [Mention(*span) for span in predict_mentions(document.text)])
        for document in test_documents
    ]
    throughput = sum(len(document.text) for document in test_documents) / (time.process_time() - start_time)
    f1_cells = [
        f"{score_entities(test_documents, predictions, overlap).total.f1:.2f}" if include_scores else ""
        for overlap in (False, True)
    ]
    print(f"| {model_name} | {' | '.join(f1_cells)} | {throughput:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_directory", type=Path)
    parser.add_argument("model_directories", type=Path, nargs="*")
    parser.add_argument("--crfsuite", type=Path)
    parser.add_argument("--bert", action="store_true")
    arguments = parser.parse_args()
    test_documents = read_documents([arguments.corpus_directory / "test.jsonl"])
    print("| Model | Strict F1 | Overlap F1 | Characters per second |\n|---|---|---|---|")
    include_scores = bool(arguments.model_directories)
    for model_directory in arguments.model_directories or [DEFAULT_MODEL_DIRECTORY]:
        tagger = Tagger(model_directory / "entities")
        print_result_row(model_directory.name, tagger.predict_mentions, test_documents, include_scores)
    if arguments.crfsuite:
        train_documents = read_documents([arguments.corpus_directory / "train.jsonl"])
        print_result_row("crfsuite", create_crfsuite_predictor(train_documents, arguments.crfsuite), test_documents)
    if arguments.bert:
        bert_documents = test_documents[:BERT_DOCUMENT_COUNT]
        print_result_row("BERT-base", create_bert_predictor(), bert_documents, include_scores=False)


if __name__ == "__main__":
    main()
