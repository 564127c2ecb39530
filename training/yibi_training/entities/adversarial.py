"""Adversarial training (Miyato et al. 2017): a second pass over a batch with worst-case perturbed embeddings."""

from collections.abc import Callable

import torch
from torch import Tensor

type EmbeddingTransform = Callable[[Tensor], Tensor]


def identity(embeddings: Tensor) -> Tensor:
    """Return `embeddings` unchanged."""
    return embeddings


class AdversarialPerturbation:
    """Perturb the embeddings of one network on one batch, by `epsilon` times their norm.

    Backpropagate the loss between `track_gradient` and `perturb_embeddings`.
    """

    def __init__(self, epsilon: float) -> None:
        self._epsilon = epsilon

    def track_gradient(self, embeddings: Tensor) -> Tensor:
        """Return `embeddings` plus a zero tensor that receives their gradient in the next backward pass."""
        self._gradient_probe = torch.zeros_like(embeddings, requires_grad=True)
        return embeddings + self._gradient_probe

    def perturb_embeddings(self, embeddings: Tensor) -> Tensor:
        """Return `embeddings` shifted along the tracked gradient, the direction that increases the loss fastest."""
        assert self._gradient_probe.grad is not None
        direction = torch.nn.functional.normalize(self._gradient_probe.grad.flatten(), dim=0).view_as(embeddings)
        embedding_norm: Tensor = torch.linalg.vector_norm(embeddings.detach())
        return embeddings + direction * (self._epsilon * embedding_norm)
