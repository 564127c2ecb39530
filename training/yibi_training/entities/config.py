"""Hyperparameters and presets of the entity tagger."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from yibi.core.errors import YibiError, format_validation_error
from yibi.extraction.entities.features import Feature

type Preset = Literal["fast", "accurate"]

DEFAULT_ENCODER = "google-bert/bert-base-chinese"


class TaggerConfig(BaseModel, frozen=True):
    """Define the hyperparameters of a training run. The defaults are the `fast` preset.

    A serialization alias is the field's key in the `training` object of meta.json.
    """

    encoder: str | None = None  # A transformer's hub name or directory; None selects static character vectors.
    encoder_layers: int | None = None  # Truncates the transformer to this many layers.
    encoder_learning_rate: float = Field(default=1e-4, serialization_alias="encoder_rate")
    masked_lm_epochs: int = Field(default=0, serialization_alias="adapting")
    features: tuple[Feature, ...] = ("singles", "pairs", "parts_of_speech", "dictionary", "glossary", "formation")
    # The receptive field of the convolutions, in characters; None selects BiLSTMs.
    # Dilated convolutions matched the F1 of BiLSTMs in less training time.
    window_size: int | None = Field(default=31, serialization_alias="window")
    # Averaging several networks raised F1; adding layers or dropout did not.
    ensemble_size: int = Field(default=4, serialization_alias="members")
    layer_count: int = Field(default=4, serialization_alias="layers")
    hidden_size: int = Field(default=192, serialization_alias="width")
    dropout: float = 0.3
    # The probability that training replaces a character by the unknown id.
    mask_probability: float = Field(default=0.12, serialization_alias="hidden")
    margin: float = 2  # Subtracted from the gold tag's emission score in training (softmax-margin).
    # The norm of the adversarial perturbation, relative to that of the embeddings.
    # It raised F1 more than random noise did; twice this norm lowered F1.
    adversarial_epsilon: float = Field(default=0.13, serialization_alias="adversary")
    # The probability that augmentation replaces a mention by another with the same label.
    # 0.3 gave a lower F1.
    swap_probability: float = Field(default=0.15, serialization_alias="swaps")
    # Going from 12 to 22 epochs changed F1 by less than the noise.
    epochs: int = 16
    batch_characters: int = 1200
    learning_rate: float = Field(default=3e-3, serialization_alias="rate")
    weight_decay: float = 0.05
    seed: int = 0

    @field_validator("window_size")
    @classmethod
    def _validate_window_size(cls, window_size: int | None) -> int | None:
        if window_size is not None and window_size not in range(1, 32, 2):
            raise ValueError(f"--window must be an odd number from 1 to 31, got {window_size}")
        return window_size

    @field_validator("features")
    @classmethod
    def _deduplicate_features(cls, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        return tuple(dict.fromkeys(features))


# The architecture of the default model.
LSTM_CONFIG = TaggerConfig(window_size=None, ensemble_size=1, layer_count=2, hidden_size=160)

PRESETS: dict[Preset, TaggerConfig] = {
    "fast": TaggerConfig(),
    "accurate": TaggerConfig(
        encoder=DEFAULT_ENCODER,
        window_size=None,
        ensemble_size=1,
        # A BiLSTM or convolutions above the transformer did not raise F1.
        layer_count=0,
        hidden_size=160,
        dropout=0.15,
        mask_probability=0.03,
        swap_probability=0.05,
        adversarial_epsilon=0.05,
        epochs=5,
        batch_characters=1000,
        learning_rate=2e-3,
    ),
}


def create_config(preset: Preset, **overrides: object) -> TaggerConfig:
    """Return the validated config of `preset`, updated with the `overrides` that are not None."""
    overrides = {name: value for name, value in overrides.items() if value is not None}
    if preset == "fast" and overrides.keys() & {"encoder", "encoder_layers", "masked_lm_epochs"}:
        raise YibiError("--encoder, --encoder-layers and --adapting require --preset accurate; `fast` has no encoder.")
    if preset == "accurate" and "window_size" in overrides:
        raise YibiError("--window requires --preset fast; `accurate` attends to the entire sentence.")
    try:
        return TaggerConfig.model_validate(PRESETS[preset].model_dump() | overrides)
    except ValidationError as error:
        raise YibiError(format_validation_error(error)) from None
