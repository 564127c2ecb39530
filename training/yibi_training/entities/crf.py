"""A pytorch-crf subclass with transition constraints, whose two loops are several times faster."""

import torch
from torch import Tensor
from torchcrf import CRF

from yibi.extraction.entities.bioes import OUTSIDE, build_transition_mask, count_tags

MIN_LOG_EMISSION = -60  # Prevents the probabilities of all valid sequences from underflowing to zero.


class ConstrainedCrf(CRF):  # type: ignore[misc]
    """Normalize over the valid BIOES sequences of `label_count` labels only.

    Both overridden methods receive `emissions` as [character, sentence, tag] and `mask` as [character, sentence].
    """

    def __init__(self, label_count: int) -> None:
        super().__init__(count_tags(label_count), batch_first=True)
        self.register_buffer("transition_mask", torch.from_numpy(build_transition_mask(label_count)), persistent=False)

    def _compute_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Return the unnormalized score of `tags` under `emissions` for each sentence, ignoring padding in `mask`."""
        emission_scores = (emissions.gather(2, tags[..., None])[..., 0] * mask).sum(0)
        transition_scores = (self.transitions[tags[:-1], tags[1:]] * mask[1:]).sum(0)
        last_tags = tags.gather(0, mask.sum(0, keepdim=True) - 1)[0]
        scores: Tensor = (
            self.start_transitions[tags[0]] + emission_scores + transition_scores + self.end_transitions[last_tags]
        )
        return scores

    def _compute_normalizer(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return the log partition function of `emissions` for each sentence, ignoring padding in `mask`.

        The forward algorithm runs on rescaled probabilities, so that each step is one matrix product.
        """
        max_emissions = emissions.detach().amax(2)
        likelihoods = (emissions - max_emissions[..., None]).clamp(min=MIN_LOG_EMISSION).exp()
        transition_weights = self.transitions.exp() * self.transition_mask
        prior = self.start_transitions.exp() * self.transition_mask[OUTSIDE]  # [tag], then [sentence, tag]
        alphas, scale_factors = [], []
        for likelihood in likelihoods.unbind():
            unscaled_alpha = prior * likelihood
            scale_factors.append(unscaled_alpha.sum(1, keepdim=True))
            alphas.append(unscaled_alpha / scale_factors[-1])
            prior = alphas[-1] @ transition_weights
        last_alphas = torch.stack(alphas)[mask.sum(0) - 1, torch.arange(mask.shape[1], device=mask.device)]
        end_weights = last_alphas @ (self.end_transitions.exp() * self.transition_mask[:, OUTSIDE])
        log_scales = torch.stack(scale_factors)[..., 0].log() + max_emissions
        log_partition: Tensor = (log_scales * mask).sum(0) + end_weights.log()
        return log_partition
