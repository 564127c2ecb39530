"""The extraction pipeline: entity tagging, then assertion classification, then relation classification."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.extraction.annotations import Entity, EntityType, Extraction
from yibi.extraction.assertions import AssertionClassifier
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, MODEL_COMPONENTS, get_active_model_directory
from yibi.extraction.relations.classifier import RelationClassifier


@dataclass(frozen=True)
class Extractor:
    """An extractor of entities, assertions and relations. Instances are thread-safe."""

    tagger: Tagger
    assertion_classifier: AssertionClassifier
    relation_classifier: RelationClassifier
    default_tagger: Tagger | None = None  # the bundled tagger, if `tagger` is a site's

    @classmethod
    def load_active(cls, data_directory: DataDirectory) -> Extractor:
        """Load the model installed in `data_directory`, or the default model if there is none."""
        model_directory = get_active_model_directory(data_directory)
        try:
            return cls.load(model_directory, data_directory)
        except YibiError as error:
            if model_directory == DEFAULT_MODEL_DIRECTORY:
                raise
            raise YibiError(f"{error} (`yibi model reset` restores the default model.)") from None

    @classmethod
    def load(cls, model_directory: Path, data_directory: DataDirectory) -> Extractor:
        """Load the model in `model_directory`, with the assertion rules of `data_directory`.

        A missing component is loaded from the default model.
        """
        if not any((model_directory / component).is_dir() for component in MODEL_COMPONENTS):
            raise YibiError(
                f"{model_directory} is not a model directory: it contains neither entities/ nor relations/."
            )
        entities_directory, relations_directory = (
            (model_directory if (model_directory / component).exists() else DEFAULT_MODEL_DIRECTORY) / component
            for component in MODEL_COMPONENTS
        )
        default_directory = DEFAULT_MODEL_DIRECTORY / entities_directory.name
        return cls(
            Tagger(entities_directory),
            AssertionClassifier(data_directory),
            RelationClassifier(relations_directory),
            None if entities_directory == default_directory else Tagger(default_directory),
        )

    @classmethod
    def load_or_active(cls, model_directory: Path | None, data_directory: DataDirectory) -> Extractor:
        """Load the model in `model_directory`, or the active model of `data_directory` if it is None."""
        return cls.load(model_directory, data_directory) if model_directory else cls.load_active(data_directory)

    @classmethod
    def load_and_validate(cls, model_directory: Path, data_directory: DataDirectory) -> Extractor:
        """Load the model in `model_directory` and run it on a test sentence.

        An ONNX graph can load successfully and still be incompatible with the other files of the model.
        """
        extractor = cls.load(model_directory, data_directory)
        extractor.extract("因发热、咳嗽查胸部CT，考虑肺炎。")
        return extractor

    def extract_entities(self, text: str) -> list[Entity]:
        """Return the entities in `text` with their assertions, omitting labels that map to no entity type."""
        return self.assertion_classifier.classify_entities(text, _tag_entities(self.tagger, text))

    def extract_all_entities(self, text: str) -> list[Entity]:
        """Return the entities in `text` of every type, using the bundled tagger for what a site's model lacks."""
        entities = _tag_entities(self.tagger, text)
        if self.default_tagger:
            site_types = set(self.tagger.metadata.labels.values())
            entities = merge_entities(entities, _tag_entities(self.default_tagger, text), site_types)
        return self.assertion_classifier.classify_entities(text, entities)

    def extract(self, text: str, entities: Sequence[Entity] | None = None) -> Extraction:
        """Return the entities and relations in `text`.

        If `entities` is provided, the tagger is skipped and their order is preserved.
        """
        classified_entities = (
            self.extract_entities(text)
            if entities is None
            else self.assertion_classifier.classify_entities(text, entities)
        )
        return Extraction(classified_entities, self.relation_classifier.predict_relations(text, classified_entities))

    def extract_all(self, text: str) -> Extraction:
        """Return the entities of `extract_all_entities` in `text`, and their relations."""
        entities = self.extract_all_entities(text)
        return Extraction(entities, self.relation_classifier.predict_relations(text, entities))

    @property
    def summary(self) -> dict[str, Any]:
        """The sources, labels and scores of each model component, as a JSON-serializable dictionary."""
        included_fields = {"sources", "labels", "relations", "scores"}
        component_metadata = self.tagger.metadata, self.relation_classifier.metadata
        return {
            component: metadata.model_dump(mode="json", include=included_fields)
            for component, metadata in zip(MODEL_COMPONENTS, component_metadata, strict=True)
        }


def _tag_entities(tagger: Tagger, text: str) -> list[Entity]:
    """Return the unclassified entities that `tagger` finds in `text`, omitting labels that map to no entity type."""
    mentions = tagger.predict_mentions(text)
    return [
        Entity(start, end, entity_type, label)
        for start, end, label in mentions
        if (entity_type := tagger.metadata.labels[label])
    ]


def merge_entities(
    site_entities: list[Entity], default_entities: list[Entity], site_types: Container[EntityType | None]
) -> list[Entity]:
    """Return `site_entities`, and the `default_entities` whose type is not in `site_types`, in order.

    A default entity replaces the anatomical sites inside it, and a default symptom replaces a test, because many
    annotation schemes label signs as tests. In any other overlap the site's entity is kept.
    """
    entity_by_offset = {offset: entity for entity in site_entities for offset in range(entity.start, entity.end)}
    merged_entities = set(site_entities)
    for entity in default_entities:
        overlapping = set(filter(None, map(entity_by_offset.get, range(entity.start, entity.end))))
        types = {other.type for other in overlapping}
        is_sign = entity.type == "symptom" and "test" in types and types <= {"test", "anatomy"}
        if is_sign or (entity.type not in site_types and types <= {"anatomy"}):
            merged_entities -= overlapping
            merged_entities.add(entity)
    return sorted(merged_entities, key=lambda entity: entity.start)
