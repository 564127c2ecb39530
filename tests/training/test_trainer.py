import itertools

import pytest
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from yibi_training import trainer
from yibi_training.checkpoints import Checkpoint
from yibi_training.trainer import TrainingTask, train_model

LEARNING_RATE = 0.1


def train_linear_model(checkpoint, seed=0, interrupt_step=None, evaluate_dev=None, batch_counts=(5, 5, 5)):
    """Train for one epoch per item of `batch_counts`, and return `(weights, step_count)`.

    Raises `KeyboardInterrupt` at `interrupt_step`. `evaluate_dev` replaces the default dev score.
    """
    torch.manual_seed(0)
    model, step_counter = nn.Sequential(nn.Dropout(0.2), nn.Linear(4, 1)), itertools.count()
    inputs, batch_count_iterator = torch.randn(20, 4), iter(batch_counts)

    def compute_loss(row_index):
        if next(step_counter) == interrupt_step:
            raise KeyboardInterrupt
        return (model(inputs[row_index]) - inputs[row_index].sum()).square().sum()

    def compute_inverse_error():
        return 1 / (1 + float((model(inputs)[:, 0] - inputs.sum(1)).square().mean()))

    task = TrainingTask(
        model=model,
        create_batches=lambda rng: rng.sample(range(20), next(batch_count_iterator)),
        compute_loss=compute_loss,
        evaluate_dev=evaluate_dev or compute_inverse_error,
        parameter_groups=[{"params": list(model.parameters()), "lr": LEARNING_RATE}],
        epochs=len(batch_counts),
        seed=seed,
    )
    train_model(task, checkpoint)
    return model[1].weight.tolist(), next(step_counter)


@pytest.mark.parametrize(("interval_seconds", "expected_step_count"), [(0, 8), (999, 10)])
def test_train_model_resumes_to_identical_weights(tmp_path, monkeypatch, interval_seconds, expected_step_count):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", interval_seconds)
    expected_weights, _ = train_linear_model(Checkpoint(tmp_path / "uninterrupted", "run"))
    checkpoint = Checkpoint(tmp_path / "interrupted", "run")
    with pytest.raises(KeyboardInterrupt):
        train_linear_model(checkpoint, interrupt_step=7)
    assert train_linear_model(checkpoint) == (expected_weights, expected_step_count)


def test_train_model_ignores_checkpoint_with_different_fingerprint(tmp_path):
    first_weights, _ = train_linear_model(Checkpoint(tmp_path / "checkpoint", "run"))
    second_weights, step_count = train_linear_model(Checkpoint(tmp_path / "checkpoint", "another run"), seed=1)
    assert step_count == 15
    assert second_weights != first_weights


def test_train_model_restores_weights_of_best_epoch(tmp_path):
    final_weights = [
        train_linear_model(Checkpoint(tmp_path / str(dev_scores), ""), evaluate_dev=iter(dev_scores).__next__)[0]
        for dev_scores in ([1, 3, 2], [2, 3, 1], [1, 2, 3])
    ]
    assert final_weights[0] == final_weights[1] != final_weights[2]


def test_learning_rate_warms_up_and_decays_linearly_over_unequal_epochs(tmp_path):
    learning_rates = []
    with register_optimizer_step_pre_hook(lambda optimizer, *_: learning_rates.append(optimizer.param_groups[0]["lr"])):
        train_linear_model(Checkpoint(tmp_path / "checkpoint", ""), batch_counts=(20, 2))
    multipliers = [learning_rate / LEARNING_RATE for learning_rate in learning_rates]
    assert multipliers[:3] == pytest.approx([0.25, 0.75, 0.9375 / 0.95])
    assert multipliers[19:] == pytest.approx([0.5125 / 0.95, 0.375 / 0.95, 0.125 / 0.95])
