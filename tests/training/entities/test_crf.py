import pytest
import torch
from torchcrf import CRF

from yibi.extraction.entities.bioes import OUTSIDE, encode_tags
from yibi_training.entities.crf import ConstrainedCrf

SENTENCE_LENGTHS = torch.tensor([6, 4, 1])
GOLD_TAGS = torch.tensor([encode_tags(mentions, 6) for mentions in ([(0, 3, 0), (4, 6, 1)], [(1, 2, 1)], [(0, 1, 0)])])
SEQUENCE_MASK = torch.arange(6) < SENTENCE_LENGTHS[:, None]


def compute_likelihoods_and_gradients(crf, emissions):
    log_likelihoods = crf(emissions, GOLD_TAGS, SEQUENCE_MASK, reduction="none")
    return [log_likelihoods, *torch.autograd.grad(log_likelihoods.sum(), [emissions, crf.transitions])]


@pytest.mark.parametrize("emission_scale", [1, 8])
def test_constrained_crf_matches_pytorch_crf_with_masked_transitions(emission_scale):
    torch.manual_seed(0)
    crf, reference_crf = ConstrainedCrf(2), CRF(9, batch_first=True)
    with torch.no_grad():
        reference_crf.start_transitions.copy_(crf.start_transitions.where(crf.transition_mask[OUTSIDE], -1e4))
        reference_crf.transitions.copy_(crf.transitions.where(crf.transition_mask, -1e4))
        reference_crf.end_transitions.copy_(crf.end_transitions.where(crf.transition_mask[:, OUTSIDE], -1e4))
    emissions = (emission_scale * torch.randn(3, 6, 9)).requires_grad_()
    actual = compute_likelihoods_and_gradients(crf, emissions)
    expected = compute_likelihoods_and_gradients(reference_crf, emissions)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_constrained_crf_has_finite_likelihood_and_gradient_for_extreme_emissions():
    torch.manual_seed(0)
    emissions = (500 * torch.randn(3, 6, 9)).requires_grad_()
    log_likelihood = ConstrainedCrf(2)(emissions, GOLD_TAGS, SEQUENCE_MASK)
    assert log_likelihood.isfinite()
    assert torch.autograd.grad(log_likelihood, emissions)[0].isfinite().all()
