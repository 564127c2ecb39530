"""Generate the character vectors of the `fast` preset: the input embeddings of bert-base-chinese, reduced by PCA.

python training/recipes/vectors.py
"""

import numpy as np
from sklearn.decomposition import PCA

from yibi_training.entities.config import DEFAULT_ENCODER
from yibi_training.entities.encoders import (
    CHARACTER_VECTORS_PATH,
    VECTOR_SCALE,
    load_pretrained,
    map_characters_to_token_ids,
)

VECTOR_DIMENSION = 256


def main() -> None:
    """Write the int8 vectors and their code points to `CHARACTER_VECTORS_PATH`."""
    tokenizer, model = load_pretrained(DEFAULT_ENCODER, layer_count=1)
    character_to_token_id = map_characters_to_token_ids(tokenizer)
    embeddings = model.get_input_embeddings().weight.detach().numpy()[list(character_to_token_id.values())]
    # Components fitted to all characters would mostly encode rarity, so fit them to the common ones, in GB 2312.
    common_character_mask = [bool(character.encode("gb2312", "ignore")) for character in character_to_token_id]
    vectors = PCA(VECTOR_DIMENSION, svd_solver="full").fit(embeddings[common_character_mask]).transform(embeddings)
    vectors /= vectors.std(axis=0) ** 0.5  # Partial whitening keeps the first components from dominating.
    vectors /= vectors.std(axis=1, keepdims=True)
    quantized_vectors = np.clip(np.round(vectors * VECTOR_SCALE), -127, 127).astype(np.int8)
    code_points = np.array([ord(character) for character in character_to_token_id])
    np.savez_compressed(CHARACTER_VECTORS_PATH, code_points=code_points, vectors=quantized_vectors)


if __name__ == "__main__":
    main()
