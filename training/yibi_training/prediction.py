"""Model predictions as `Document`s, for evaluation, pseudo-labeling and pre-labeling.

This module must not import torch: the packaged program has none, and uses it in `yibi evaluate` and `yibi convert`.
"""

from collections.abc import Iterable
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from yibi.core.errors import YibiError
from yibi.core.progress import ProgressReporter, ignore_progress, show_progress_bar
from yibi.extraction.annotations import Entity, EntityType
from yibi.extraction.assertions import AssertionClassifier
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.label_mapping import LabelMapping, get_default_entity_type
from yibi.extraction.pipeline import Extractor
from yibi.extraction.relations.classifier import RelationClassifier
from yibi.notes.models import RawNote
from yibi_training.data.documents import Document, Mention, collect_labels


def predict_document_entities(tagger: Tagger, document: Document) -> Document:
    """Return a document with the id and text of `document` and the mentions that `tagger` predicts."""
    return Document(document.id, document.text, [Mention(*span) for span in tagger.predict_mentions(document.text)])


def predict_entities(
    tagger: Tagger, documents: Iterable[Document], progress: ProgressReporter = ignore_progress
) -> list[Document]:
    """Return `documents` with the mentions that `tagger` predicts, reporting to `progress`.

    A thread pool is enough to use every core, because ONNX Runtime releases the GIL.
    """
    with ThreadPool() as pool:
        async_results = [pool.apply_async(predict_document_entities, (tagger, document)) for document in documents]
        return [async_result.get() for async_result in progress(async_results, "Labelling")]


def predict_assertions(
    classifier: AssertionClassifier, documents: Iterable[Document], label_types: LabelMapping
) -> list[Document]:
    """Return `documents` with the assertion that `classifier` assigns to each existing mention.

    A mention whose label has no entity type in `label_types` gets no assertion.
    """

    def classify_mentions(document: Document) -> list[Mention]:
        entities = [
            Entity(mention.start, mention.end, entity_type, mention.label)
            for mention in document.mentions
            if (entity_type := label_types[mention.label])
        ]
        assertions = {
            (entity.start, entity.end, entity.label): entity.assertion
            for entity in classifier.classify_entities(document.text, entities)
        }
        return [
            replace(mention, assertion=assertions.get((mention.start, mention.end, mention.label)))
            for mention in document.mentions
        ]

    return [replace(document, mentions=classify_mentions(document)) for document in documents]


def predict_relations(
    classifier: RelationClassifier, documents: Iterable[Document], label_types: LabelMapping | None = None
) -> list[Document]:
    """Return `documents` with the relations that `classifier` predicts between their existing mentions.

    `label_types` gives the entity types of labels that are unknown to the model and have no default type.
    """

    def get_entity_type(label: str) -> EntityType | None:
        return (label_types or {}).get(label, get_default_entity_type(label))

    def predict_document_relations(document: Document) -> Document:
        spans = [
            (mention.start, mention.end, mention.label, get_entity_type(mention.label)) for mention in document.mentions
        ]
        return replace(document, relations=classifier.predict_from_spans(document.text, spans))

    return [predict_document_relations(document) for document in documents]


def pseudo_label_texts(
    teacher_directory: Path, texts: Iterable[str], train_documents: list[Document], dev_documents: list[Document]
) -> list[Document]:
    """Return the distinct `texts` as documents labeled by the tagger in `teacher_directory`.

    Skips the texts of `train_documents` and `dev_documents`, which a site's export usually includes.
    """
    tagger = Tagger(teacher_directory / "entities")
    if unknown_labels := set(collect_labels(train_documents)) - set(tagger.metadata.labels):
        raise YibiError(
            f"The teacher model {teacher_directory} lacks the labels {', '.join(sorted(unknown_labels))}. "
            "Train it on the same label set."
        )
    labeled_texts = {document.text for document in train_documents + dev_documents}
    unlabeled_documents = [Document("", text) for text in dict.fromkeys(texts) if text not in labeled_texts]
    return predict_entities(tagger, unlabeled_documents, show_progress_bar)


def prelabel_note(extractor: Extractor, note: RawNote) -> Document:
    """Return `note` with the mentions, assertions and relations that `extractor` predicts, for manual correction.

    Unlike extraction, this keeps mentions whose label has no entity type, because annotators need them too.
    """
    # A browser counts CRLF as one character, which would shift the offsets in an annotation tool.
    document = Document(note.source, note.text.replace("\r\n", "\n"))
    label_types = extractor.tagger.metadata.labels
    documents = [predict_document_entities(extractor.tagger, document)]
    documents = predict_assertions(extractor.assertion_classifier, documents, label_types)
    return predict_relations(extractor.relation_classifier, documents, label_types)[0]
