"""Warm-starting from a trained `fast` tagger, such as the default model, whose label set may differ."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from yibi.core.errors import YibiError
from yibi.extraction.entities.bioes import OUTSIDE, count_tags
from yibi.extraction.entities.features import TermsByClass, Vocabulary
from yibi.extraction.entities.tagger import TRANSITIONS_FILENAME, VOCABULARY_FILENAME, TaggerMetadata, Transitions
from yibi.extraction.label_mapping import LabelMapping
from yibi.extraction.model_files import METADATA_FILENAME, read_model_json
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.model import TaggerEnsemble

WEIGHTS_FILENAME = "weights.safetensors"

_ARCHITECTURE_FIELDS_BY_KEY = {
    TaggerConfig.model_fields[field_name].serialization_alias: field_name
    for field_name in ("window_size", "ensemble_size", "layer_count", "hidden_size")
}
_TAG_INDEXED_WEIGHT_SUFFIXES = "output.weight", "output.bias", "features.dictionary.weight"


def save_weights(model: TaggerEnsemble, directory: Path) -> None:
    """Write the weights of `model` to `directory` in float16, for later warm starts."""
    weights_path = directory / WEIGHTS_FILENAME
    save_file({name: weight.half() for name, weight in model.state_dict().items()}, weights_path)
    weights_path.chmod((directory / METADATA_FILENAME).stat().st_mode)  # safetensors creates files with mode 0600.


class PretrainedTagger:
    """Load the tagger in `directory`, to transfer its architecture, dictionary and weights to a new model."""

    def __init__(self, directory: Path) -> None:
        self.metadata = read_model_json(directory / METADATA_FILENAME, TaggerMetadata)
        self.vocabulary = read_model_json(directory / VOCABULARY_FILENAME, Vocabulary)
        self._labels = read_model_json(directory / TRANSITIONS_FILENAME, Transitions).labels
        try:
            weights = load_file(directory / WEIGHTS_FILENAME)
        except OSError, SafetensorError:
            raise YibiError(
                f"{directory} has no readable {WEIGHTS_FILENAME}. --start requires a model of the `fast` preset."
            ) from None
        # The default model has a single member, and its keys have no member prefix.
        self._weights = {
            name if name.startswith("members.") else f"members.0.{name}": weight for name, weight in weights.items()
        }

    def apply_architecture(self, config: TaggerConfig) -> TaggerConfig:
        """Return `config` with the pretrained architecture and features, so that the weight shapes match."""
        if config.encoder:
            raise YibiError("--start requires --preset fast; `accurate` is initialized from its encoder.")
        architecture = {"ensemble_size": 1} | {
            _ARCHITECTURE_FIELDS_BY_KEY[key]: value
            for key, value in self.metadata.training.items()
            if key in _ARCHITECTURE_FIELDS_BY_KEY
        }
        return config.model_copy(update=architecture | {"features": tuple(self.vocabulary.features)})

    def get_dictionary_terms(self, label_mapping: LabelMapping) -> TermsByClass:
        """Return the pretrained dictionary's terms, keyed by the matching labels of `label_mapping`."""
        dictionary = self.vocabulary.glossaries.get("dictionary", {})
        return {
            label: dictionary.get(pretrained_label, [])
            for label, pretrained_label in self._match_labels(label_mapping).items()
        }

    def copy_weights(self, model: TaggerEnsemble, label_mapping: LabelMapping) -> None:
        """Copy the pretrained weights into `model`, reordering tag-indexed rows to match `label_mapping`."""
        pretrained_tags = {OUTSIDE: OUTSIDE}  # By the new model's tag id.
        for label, pretrained_label in self._match_labels(label_mapping).items():
            target_tags = _get_tag_ids(list(label_mapping).index(label))
            source_tags = _get_tag_ids(self._labels.index(pretrained_label))
            pretrained_tags |= dict(zip(target_tags, source_tags, strict=True))
        with torch.no_grad():
            for name, weight in model.state_dict().items():
                if name.endswith(_TAG_INDEXED_WEIGHT_SUFFIXES):
                    weight[list(pretrained_tags)] = self._weights[name][list(pretrained_tags.values())].float()
                elif not name.startswith("crf."):  # The CRF's transitions are quick to relearn.
                    weight[: len(self._weights[name])] = self._weights[name]  # New n-grams follow the pretrained ones.

    def _match_labels(self, label_mapping: LabelMapping) -> dict[str, str]:
        """Map each label of `label_mapping` to the pretrained label with the same name, or else the same type."""
        labels_by_type = {entity_type: label for label, entity_type in self.metadata.labels.items() if entity_type}
        type_matches = {
            label: labels_by_type[entity_type]
            for label, entity_type in label_mapping.items()
            if entity_type and entity_type in labels_by_type
        }
        return type_matches | {label: label for label in label_mapping if label in self._labels}


def _get_tag_ids(label_id: int) -> range:
    """Return the ids of the B, I, E and S tags of `label_id`."""
    return range(count_tags(label_id), count_tags(label_id + 1))
