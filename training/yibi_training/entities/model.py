"""The tagger's networks: character and feature embeddings, convolutions or BiLSTMs, and emission scores per tag.

The names of attributes that hold parameters are the keys of weights.safetensors, and must not change.
"""

from typing import cast

import torch
from torch import Tensor, nn

from yibi.extraction.entities.bioes import count_tags
from yibi.extraction.entities.features import UNKNOWN_ID, FeatureColumn
from yibi_training.entities.adversarial import EmbeddingTransform, identity
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.crf import ConstrainedCrf
from yibi_training.entities.encoders import StaticEncoder, TransformerEncoder

FEATURE_EMBEDDING_SIZE = 32

type Encoder = StaticEncoder | TransformerEncoder


class TaggerEnsemble(nn.Module):
    """Average the emission scores of `config.ensemble_size` networks that share `encoder` and a CRF.

    The members train in parallel and make different errors, so their mean outperforms any one of them.
    """

    def __init__(self, encoder: Encoder, columns: list[FeatureColumn], label_count: int, config: TaggerConfig) -> None:
        super().__init__()
        network_class = ConvolutionalTagger if config.window_size else RecurrentTagger
        self.members = nn.ModuleList(
            network_class(encoder, columns, label_count, config) for _ in range(config.ensemble_size)
        )
        self.crf = ConstrainedCrf(label_count)

    @property
    def encoder(self) -> Encoder:
        """Return the character encoder that all members share."""
        return cast(TaggerNetwork, self.members[0]).encoder

    def forward(self, feature_ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return mean emissions [sentence, character, tag] for `feature_ids` [sentence, character, column].

        `mask` is false for padding.
        """
        return torch.stack([member(feature_ids, mask) for member in self.members]).float().mean(0)


class TaggerNetwork(nn.Module):
    """Compute the emission scores of one ensemble member. Subclasses implement `encode_context`."""

    def __init__(
        self, encoder: Encoder, columns: list[FeatureColumn], label_count: int, hidden_size: int, dropout: float
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.features = nn.ModuleDict(
            {
                column.feature: nn.Embedding(column.id_count, FEATURE_EMBEDDING_SIZE, UNKNOWN_ID)
                for column in columns[1:]
            }
        )
        for parameter in self.features.parameters():
            nn.init.zeros_(parameter)  # An untrained feature must not affect the output.
        self.mix = nn.Linear(encoder.output_size + FEATURE_EMBEDDING_SIZE * len(self.features), hidden_size)
        self.output = nn.Linear(hidden_size, count_tags(label_count))
        self.input_dropout, self.dropout = LockedDropout(dropout / 2), LockedDropout(dropout)

    def forward(self, feature_ids: Tensor, mask: Tensor | None, transform: EmbeddingTransform = identity) -> Tensor:
        """Return emissions [sentence, character, tag] for `feature_ids`, applying `transform` to the embeddings.

        `mask` is false for padding.
        """
        feature_embeddings = [
            embedding(feature_ids[..., column_index])
            for column_index, embedding in enumerate(self.features.values(), 1)
        ]
        embeddings = self.encoder(feature_ids[..., 0], feature_embeddings, mask, transform)
        hidden_states = self.mix(self.input_dropout(embeddings))
        emissions: Tensor = self.output(self.dropout(self.encode_context(hidden_states, mask)))
        return emissions

    def encode_context(self, hidden_states: Tensor, mask: Tensor | None) -> Tensor:
        """Return contextualized `hidden_states` of the same shape. `mask` is false for padding."""
        raise NotImplementedError


class ConvolutionalTagger(TaggerNetwork):
    """Encode context with residual convolutions whose dilation doubles until they span `config.window_size`."""

    def __init__(self, encoder: Encoder, columns: list[FeatureColumn], label_count: int, config: TaggerConfig) -> None:
        hidden_size, radius = config.hidden_size, (config.window_size or 0) // 2
        super().__init__(encoder, columns, label_count, hidden_size, config.dropout)
        self.dilations = [min(2**depth, max(0, radius - (2**depth - 1))) for depth in range(config.layer_count)]
        # Linear layers, because ONNX Runtime's fastest int8 operator is the matrix product.
        self.convolutions = nn.ModuleList(nn.Linear(3 * hidden_size, hidden_size) for _ in self.dilations)
        self.norms = nn.ModuleList(nn.LayerNorm(hidden_size) for _ in self.dilations)
        self.last_norm = nn.LayerNorm(hidden_size)

    def encode_context(self, hidden_states: Tensor, mask: Tensor | None) -> Tensor:
        for dilation, layer_norm, convolution in zip(self.dilations, self.norms, self.convolutions, strict=True):
            inputs = self.input_dropout(layer_norm(hidden_states))
            inputs = inputs if mask is None else inputs * mask[..., None]
            padded_inputs = nn.functional.pad(inputs, (0, 0, dilation, dilation))
            left_inputs, right_inputs = padded_inputs[:, : -2 * dilation or None], padded_inputs[:, 2 * dilation :]
            windows = torch.cat([left_inputs, inputs, right_inputs], -1)
            hidden_states = hidden_states + nn.functional.gelu(convolution(windows))
        normalized_states: Tensor = self.last_norm(hidden_states)
        return normalized_states


class RecurrentTagger(TaggerNetwork):
    """Encode the entire sentence with BiLSTMs of `config.hidden_size` units per direction.

    With a transformer encoder, `config.layer_count` can be 0.
    """

    def __init__(self, encoder: Encoder, columns: list[FeatureColumn], label_count: int, config: TaggerConfig) -> None:
        super().__init__(encoder, columns, label_count, 2 * config.hidden_size, config.dropout)
        self.context = nn.ModuleList(BiLstm(config.hidden_size) for _ in range(config.layer_count))

    def encode_context(self, hidden_states: Tensor, mask: Tensor | None) -> Tensor:
        for depth, layer in enumerate(self.context):
            hidden_states = (hidden_states if depth else 0) + layer(self.dropout(hidden_states))
        return hidden_states


class BiLstm(nn.Module):
    """Wrap a bidirectional LSTM whose input and output both have `2 * hidden_size` features."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2 * hidden_size, hidden_size, batch_first=True, bidirectional=True)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.lstm(inputs)[0]
        return outputs


class LockedDropout(nn.Dropout):
    """Apply one dropout mask to every position of a sentence, which makes sampling cheap."""

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(torch.ones_like(input[:, :1])) if self.training else input
