"""A first vector for each character, joined to those of its features: from a fixed table, or from a transformer."""

import importlib
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from yibi.core.errors import YibiError
from yibi.extraction.entities.segments import MAX_SEGMENT_LENGTH, normalize_text
from yibi_training.entities.adversarial import EmbeddingTransform

CHARACTER_VECTORS_PATH = Path(__file__).with_name("characters.npz")
VECTOR_SCALE = 32  # stored as int8; this brings them to a variance of 1

RATE_BY_DEPTH = 0.9
_LAYER = re.compile(r"\blayers?\.(\d+)\.")


class StaticEncoder(nn.Module):
    """They ship with Yibi, so `fast` downloads nothing. training/recipes/vectors.py makes them."""

    vectors: Tensor

    def __init__(self) -> None:
        super().__init__()
        with np.load(CHARACTER_VECTORS_PATH) as stored:
            self.characters = "".join(map(chr, stored["code_points"]))
            known = torch.from_numpy(stored["vectors"])
        self.width = known.shape[1]
        self.register_buffer("vectors", nn.functional.pad(known, (0, 0, 1, 0)), persistent=False)

    def forward(
        self, characters: Tensor, features: list[Tensor], mask: Tensor | None, nudge: EmbeddingTransform
    ) -> Tensor:
        return nudge(torch.cat([self.vectors[characters].float() / VECTOR_SCALE, *features], -1))


class TransformerEncoder(nn.Module):
    """Reads one token a character, so that offsets are exact and serving needs no tokenizer."""

    tokens: Tensor

    def __init__(self, name: str, layers: int | None) -> None:
        super().__init__()
        tokenizer, self.model = load_pretrained(name, layers)
        tokens = map_characters_to_token_ids(tokenizer)
        self.characters = "".join(tokens)
        self.width = self.model.config.hidden_size
        self.opening, self.closing, self.blank = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id
        if (
            None in (self.opening, self.closing, self.blank)
            or self.model.config.max_position_embeddings < MAX_SEGMENT_LENGTH + 4
        ):
            raise YibiError(f"{name} is not an encoder like BERT that reads {MAX_SEGMENT_LENGTH + 4} tokens or more.")
        self.register_buffer("tokens", torch.tensor([tokenizer.unk_token_id, *tokens.values()]), persistent=False)
        for part, weight in self.model.base_model.named_parameters():
            weight.requires_grad = not part.startswith("embeddings.")
        # Drawing these masks takes a fifth of a step on a CPU; the dropout above the encoder stands in for them.
        for module in self.model.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0

    def forward(
        self, characters: Tensor, features: list[Tensor], mask: Tensor | None, nudge: EmbeddingTransform
    ) -> Tensor:
        tokens, mask = self._framed(self.tokens[characters], mask)
        embedded = nudge(self.model.get_input_embeddings()(tokens))
        vectors = self.model.base_model(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        return torch.cat([vectors[:, 1:-1], *features], -1)

    def guess(self, characters: Tensor, mask: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """For each hidden character, a score for every token, and the right token."""
        right = self.tokens[characters]
        tokens, seen = self._framed(right.masked_fill(hidden, self.blank), mask)
        return self.model(input_ids=tokens, attention_mask=seen).logits[:, 1:-1][hidden].float(), right[hidden]

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """For AdamW. The top layer learns at `rate`, and each below it more slowly: they know more that is general."""
        top, by_depth = self.model.config.num_hidden_layers - 1, defaultdict(list)
        for name, weight in self.model.base_model.named_parameters():
            if weight.requires_grad:
                layer = _LAYER.search(name)
                by_depth[top - int(layer[1]) if layer else 0].append(weight)
        return [{"params": weights, "lr": rate * RATE_BY_DEPTH**depth} for depth, weights in by_depth.items()]

    def _framed(self, tokens: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
        tokens = nn.functional.pad(tokens, (1, 0), value=self.opening)
        tokens = nn.functional.pad(tokens, (0, 1), value=self.closing)
        if mask is None:
            return tokens, None
        tokens = tokens.scatter(1, mask.sum(1, keepdim=True) + 1, self.closing)
        return tokens, nn.functional.pad(mask, (2, 0), value=True)


def load_pretrained(name: str, layers: int | None = None) -> tuple[Any, Any]:
    """The tokenizer, and the model with its head for guessing hidden tokens, which is new if the files lack it."""
    transformers: Any = importlib.import_module("transformers")  # seconds that `fast` need not spend

    transformers.logging.set_verbosity_error()  # it lists the layers and heads that we leave out on purpose
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
        model = transformers.AutoModelForMaskedLM.from_pretrained(
            name, config=config, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False), model
    except (OSError, ValueError) as error:
        raise YibiError(
            f"Could not load the encoder {name}. Without a hub, give --encoder a folder that holds its "
            f"config.json, tokenizer and model.safetensors. ({error})"
        ) from None


def map_characters_to_token_ids(tokenizer: Any) -> dict[str, int]:
    """The token of each plain character that has one."""
    characters = sorted({normalize_text(token) for token in tokenizer.get_vocab() if len(token) == 1})
    encoded = tokenizer(characters, add_special_tokens=False)["input_ids"]
    pairs = zip(characters, encoded, strict=True)
    return {character: ids[-1] for character, ids in pairs if ids and ids[-1] != tokenizer.unk_token_id}
