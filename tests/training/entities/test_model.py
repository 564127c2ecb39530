import pytest
import torch

from yibi.extraction.entities.features import FeatureColumn
from yibi_training.entities.adversarial import AdversarialPerturbation
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.encoders import StaticEncoder
from yibi_training.entities.model import TaggerEnsemble


def create_model(window_size):
    torch.manual_seed(0)
    config = TaggerConfig(window_size=window_size, hidden_size=16)
    return TaggerEnsemble(StaticEncoder(), [FeatureColumn("characters", 999, list)], 2, config).eval()


@pytest.mark.parametrize("window_size", [1, 3, 7, 11, 31])
def test_receptive_field_equals_window_size(window_size):
    feature_ids = torch.arange(1, 42).repeat(2, 1)[..., None]
    feature_ids[1, 20] = 900
    original_emissions, modified_emissions = create_model(window_size)(feature_ids)
    changed_indexes = ((original_emissions - modified_emissions).abs().amax(1) > 1e-6).nonzero()[:, 0]
    assert changed_indexes.tolist() == list(range(20 - window_size // 2, 21 + window_size // 2))


def test_emissions_are_independent_of_padding():
    feature_ids, model = torch.arange(1, 10)[None, :, None], create_model(31)
    torch.testing.assert_close(model(feature_ids, torch.arange(9)[None] < 5)[:, :5], model(feature_ids[:, :5]))


@pytest.mark.parametrize("seed", range(5))
def test_adversarial_perturbation_has_epsilon_norm_and_raises_loss_more_than_noise(seed):
    network, perturbation = create_model(7).members[0], AdversarialPerturbation(0.05)
    torch.manual_seed(seed)
    feature_ids, tags, noise = torch.randint(999, (3, 20, 1)), torch.randint(9, (3, 20)), torch.randn(3, 20, 256)

    def compute_loss(transform):
        return torch.nn.functional.cross_entropy(network(feature_ids, None, transform).mT, tags)

    clean_loss = compute_loss(perturbation.track_gradient)
    clean_loss.backward()
    assert (perturbation.perturb_embeddings(noise) - noise).norm() / noise.norm() == pytest.approx(0.05, rel=1e-3)
    noisy_loss = compute_loss(lambda embeddings: embeddings + noise * 0.05 * embeddings.norm() / noise.norm())
    assert compute_loss(perturbation.perturb_embeddings) - clean_loss > 5 * abs(noisy_loss - clean_loss)
