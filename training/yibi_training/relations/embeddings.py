"""Initial token embeddings: trained with word2vec, or read from a file in word2vec's text format."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from yibi.core.errors import YibiError
from yibi.text.normalization import normalize_width_and_case

TOKEN_BUDGET = 4_000_000  # Tokens processed over all epochs; every corpus gets at least one epoch.
MAX_EPOCHS = 10
WINDOW_SIZE = 3
NEGATIVE_SAMPLE_COUNT = 5
NOISE_EXPONENT = 0.75
SUBSAMPLING_THRESHOLD = 1e-3
LEARNING_RATE = 0.025
MAX_BATCH_SIZE = 512

_HEADER_PATTERN = re.compile(r"([0-9]{1,18})[ \t]+([0-9]{1,18})\s*")
# The token itself can be a space, so its first character is never a separator.
_VECTOR_LINE_PATTERN = re.compile(r"(.[^ \t]*)(.*)", re.DOTALL)


def train_word2vec(sentences: Sequence[Sequence[str]], dimension: int, seed: int) -> tuple[list[str], Tensor]:
    """Train skip-gram with negative sampling (Mikolov et al. 2013) on `sentences`.

    Returns the tokens in descending order of frequency, and their standardized vectors of shape [token, `dimension`].
    The result depends only on the arguments: sampling uses a private generator seeded with `seed`.
    """
    token_counts = dict(Counter(token for sentence in sentences for token in sentence).most_common())
    token_to_id = {token: token_id for token_id, token in enumerate(token_counts)}
    token_ids = torch.tensor([token_to_id[token] for sentence in sentences for token in sentence])
    sentence_ids = torch.repeat_interleave(torch.tensor([len(sentence) for sentence in sentences]))
    frequencies = torch.tensor(list(token_counts.values())) / len(token_ids)
    keep_probabilities = (SUBSAMPLING_THRESHOLD / frequencies).sqrt() + SUBSAMPLING_THRESHOLD / frequencies
    noise_weights = frequencies**NOISE_EXPONENT

    generator = torch.Generator().manual_seed(seed)
    input_vectors = (2 * torch.rand(len(token_counts), dimension, generator=generator) - 1) / dimension
    output_vectors = torch.zeros_like(input_vectors)
    # The updates of a batch are summed, which diverges if a small vocabulary repeats each token many times in it.
    batch_size = min(MAX_BATCH_SIZE, 2 * len(token_counts))
    epoch_count = min(MAX_EPOCHS, max(1, TOKEN_BUDGET // len(token_ids)))
    for epoch in range(epoch_count):
        keep_mask = torch.rand(len(token_ids), generator=generator) < keep_probabilities[token_ids]
        batches = _sample_windows(token_ids[keep_mask], sentence_ids[keep_mask], batch_size, generator)
        for epoch_progress, center_ids, context_ids, context_mask in batches:
            negative_ids = torch.multinomial(
                noise_weights, len(center_ids) * NEGATIVE_SAMPLE_COUNT, replacement=True, generator=generator
            )
            target_ids = torch.cat([center_ids[:, None], negative_ids.view(len(center_ids), -1)], dim=1)
            learning_rate = LEARNING_RATE * (1 - (epoch + epoch_progress) / epoch_count)
            _update_vectors(input_vectors, output_vectors, context_ids, target_ids, learning_rate * context_mask)
    return list(token_counts), _standardize_vectors(input_vectors)


def read_character_vectors(path: Path, dimension: int) -> tuple[list[str], Tensor]:
    """Read the single-character tokens of the UTF-8 word2vec text file at `path`, whose header line is optional.

    Returns the characters, normalized like the model's input, and their standardized vectors of shape
    [character, `dimension`]. Of tokens that normalize to one character, the first is used.
    """
    character_vectors: dict[str, list[float]] = {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            for token, vector in _parse_vectors(file, path, dimension):
                if len(token) == 1:
                    character_vectors.setdefault(normalize_width_and_case(token), vector)
    except UnicodeDecodeError:
        raise YibiError(f"{path} is not valid UTF-8. Save the vectors as UTF-8 text, not in binary format.") from None
    if not character_vectors:
        raise YibiError(f"{path} contains no single-character token. The relation model needs character vectors.")
    vectors = torch.tensor(list(character_vectors.values()), dtype=torch.float64)
    return list(character_vectors), _standardize_vectors(vectors).float()


def _sample_windows(
    token_ids: Tensor, sentence_ids: Tensor, batch_size: int, generator: torch.Generator
) -> Iterator[tuple[float, Tensor, Tensor, Tensor]]:
    """Yield `(epoch_progress, center_ids, context_ids, context_mask)` for shuffled batches of `token_ids`.

    `context_mask` is false across a change in `sentence_ids` and beyond a radius sampled for each window.
    """
    offsets = torch.tensor([offset for offset in range(-WINDOW_SIZE, WINDOW_SIZE + 1) if offset])
    shuffled_indexes = torch.randperm(len(token_ids), generator=generator)
    for batch_start in range(0, len(token_ids), batch_size):
        center_indexes = shuffled_indexes[batch_start : batch_start + batch_size, None]
        context_indexes = (center_indexes + offsets).clamp(0, len(token_ids) - 1)  # [window, context]
        radii = torch.randint(1, WINDOW_SIZE + 1, center_indexes.shape, generator=generator)
        context_mask = (
            (context_indexes - center_indexes == offsets)
            & (offsets.abs() <= radii)
            & (sentence_ids[context_indexes] == sentence_ids[center_indexes])
        )
        yield batch_start / len(token_ids), token_ids[center_indexes[:, 0]], token_ids[context_indexes], context_mask


def _update_vectors(
    input_vectors: Tensor, output_vectors: Tensor, context_ids: Tensor, target_ids: Tensor, step_sizes: Tensor
) -> None:
    """Apply one SGD step on the logistic loss to `input_vectors` and `output_vectors` in place.

    Column 0 of `target_ids` is the center token. The other columns are negative samples, which all `context_ids` of
    the window share so that the step is three matrix products. `step_sizes` has the shape of `context_ids`.
    """
    contexts = torch.embedding(input_vectors, context_ids)  # [window, context, dimension]
    targets = torch.embedding(output_vectors, target_ids)  # [window, target, dimension]
    labels = (target_ids == target_ids[:, :1]).float()[:, None]
    errors = (labels - (contexts @ targets.mT).sigmoid()) * step_sizes[..., None]  # [window, context, target]
    input_vectors.index_add_(0, context_ids.flatten(), (errors @ targets).flatten(0, 1))
    output_vectors.index_add_(0, target_ids.flatten(), (errors.mT @ contexts).flatten(0, 1))


def _parse_vectors(lines: Iterable[str], path: Path, dimension: int) -> Iterator[tuple[str, list[float]]]:
    """Yield `(token, vector)` for each vector in `lines`, validating `dimension` and the header's vector count."""
    declared_count, vector_count = None, 0
    for line_number, line in enumerate(lines, 1):
        if line_number == 1 and (header := _HEADER_PATTERN.fullmatch(line)):
            declared_count = int(header[1])
            if int(header[2]) != dimension:
                raise YibiError(f"{path}: the header declares dimension {header[2]}; the model requires {dimension}.")
        elif line.strip() and (match := _VECTOR_LINE_PATTERN.match(line)):
            vector_count += 1
            yield match[1], _parse_components(match[2].split(), f"{path}, line {line_number}", dimension)
    if declared_count not in (None, vector_count):
        raise YibiError(f"{path}: the header declares {declared_count:,} vectors, but the file has {vector_count:,}.")


def _parse_components(fields: list[str], source_location: str, dimension: int) -> list[float]:
    """Convert `fields` to `dimension` finite numbers, or raise a `YibiError` that names `source_location`."""
    if len(fields) != dimension:
        raise YibiError(f"{source_location}: expected a token and {dimension} numbers, got {len(fields)} after it.")
    try:
        components = [float(field) for field in fields]
    except ValueError as error:
        raise YibiError(f"{source_location}: {error}.") from None
    if not all(map(math.isfinite, components)):
        raise YibiError(f"{source_location}: the vector contains NaN or infinity; all components must be finite.")
    return components


def _standardize_vectors(vectors: Tensor) -> Tensor:
    """Return `vectors` with zero mean and unit variance, the scale of a newly initialized `nn.Embedding`."""
    centered_vectors = vectors - vectors.mean(0)
    return centered_vectors / centered_vectors.std().clamp(min=1e-6)
