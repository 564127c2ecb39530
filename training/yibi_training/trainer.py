"""The training loop of every model. It is seeded, and a resumed run ends with the same weights as a complete one."""

import hashlib
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR

from yibi_training.checkpoints import Checkpoint, TrainingState

WARMUP_FRACTION = 0.05
MAX_GRADIENT_NORM = 1.0
CHECKPOINT_INTERVAL_SECONDS = 120

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@dataclass(frozen=True)
class TrainingTask[Batch]:
    """Define the model, data, objective and metric of one `train_model` run."""

    model: nn.Module
    create_batches: Callable[[random.Random], Sequence[Batch]]  # For one epoch; uses no other source of randomness.
    compute_loss: Callable[[Batch], Tensor]  # May call backward itself; those gradients are accumulated.
    evaluate_dev: Callable[[], float]  # Higher is better.
    parameter_groups: list[dict[str, Any]]  # For AdamW: `params`, `lr` and optionally `weight_decay`.
    epochs: int
    seed: int
    score_format: str = "dev F1 {:.1f}"


def select_device() -> torch.device:
    """Return the available accelerator, or the CPU if there is none."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def create_autocast(device: torch.device) -> torch.autocast:
    """Return a bfloat16 autocast context that is enabled only if `device` supports bfloat16 natively.

    Native bfloat16 doubles the speed, but emulation is far slower than float32.
    """
    if device.type == "cpu":
        has_native_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    else:
        has_native_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=has_native_bfloat16)


def hash_inputs(*inputs: object) -> str:
    """Return the SHA-256 of the representation of `inputs`, so that a checkpoint resumes only the run that wrote it."""
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def train_model[Batch](task: TrainingTask[Batch], checkpoint: Checkpoint) -> float:
    """Train `task.model`, resuming from `checkpoint`, and return the best dev score.

    On return, the model is in evaluation mode and has the weights of the best epoch.
    """
    optimizer = AdamW([group | {"initial_lr": group["lr"]} for group in task.parameter_groups], fused=True)
    state = checkpoint.restore(task.model, optimizer)
    if state.epoch or state.step:
        console.print(f"Resuming after {state.epoch} of {task.epochs} epochs and {state.step} steps.")
    columns = TextColumn("Training"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, speed_estimate_period=600) as progress:
        progress_id = progress.add_task("", total=task.epochs, completed=state.epoch)
        start_time = last_save_time = time.monotonic()
        first_epoch = state.epoch
        while state.epoch < task.epochs:
            batches = task.create_batches(random.Random(f"{task.seed} {state.epoch}"))
            scheduler = _create_scheduler(optimizer, state, len(batches), task.epochs)
            task.model.train()
            while state.step < len(batches):
                fractional_epoch = _compute_fractional_epoch(state.epoch, state.step, len(batches))
                _train_batch(task, optimizer, batches[state.step], fractional_epoch / task.epochs)
                scheduler.step()
                state.step += 1
                progress.update(progress_id, completed=fractional_epoch)
                if time.monotonic() - last_save_time > CHECKPOINT_INTERVAL_SECONDS:
                    checkpoint.save(task.model, optimizer, state)
                    last_save_time = time.monotonic()
            score = _finish_epoch(task, state)
            checkpoint.save(task.model, optimizer, state)
            last_save_time = time.monotonic()
            seconds_per_epoch = (last_save_time - start_time) / (state.epoch - first_epoch)
            remaining_minutes = seconds_per_epoch * (task.epochs - state.epoch) / 60
            score_text = task.score_format.format(score)
            console.print(f"Epoch {state.epoch} of {task.epochs}: {score_text}, {remaining_minutes:.1f} minutes left")
    task.model.load_state_dict(state.best_weights)
    task.model.eval()
    return state.best_score


def _create_scheduler(optimizer: Optimizer, state: TrainingState, batch_count: int, epochs: int) -> LambdaLR:
    """Return a linear warmup and decay scheduler for the `batch_count` steps of `state.epoch`, set to `state.step`.

    Augmentation changes `batch_count` in every epoch, so the total step count is unknown in advance. The schedule
    therefore follows the completed fraction of `epochs`, and a checkpoint needs no scheduler state.
    """
    epoch = state.epoch

    def compute_multiplier(step: int) -> float:
        run_progress = _compute_fractional_epoch(epoch, step, batch_count) / epochs
        return max(0.0, min(run_progress / WARMUP_FRACTION, (1 - run_progress) / (1 - WARMUP_FRACTION)))

    return LambdaLR(optimizer, compute_multiplier, last_epoch=state.step - 1)


def _compute_fractional_epoch(epoch: int, step: int, batch_count: int) -> float:
    """Return the number of epochs completed at the midpoint of `step`, in an `epoch` of `batch_count` steps."""
    return epoch + (step + 0.5) / batch_count


def _train_batch[Batch](task: TrainingTask[Batch], optimizer: Optimizer, batch: Batch, run_progress: float) -> None:
    """Apply one `optimizer` step on `batch`, seeded by `run_progress` so that dropout is the same after resuming."""
    torch.manual_seed(random.Random(f"{task.seed} {run_progress}").getrandbits(32))
    task.model.zero_grad()
    torch.autograd.backward(task.compute_loss(batch))
    nn.utils.clip_grad_norm_(task.model.parameters(), MAX_GRADIENT_NORM)
    optimizer.step()


def _finish_epoch[Batch](task: TrainingTask[Batch], state: TrainingState) -> float:
    """Return the dev score of `task`, record its weights in `state` if they are the best, and advance the epoch."""
    task.model.eval()
    with torch.no_grad():
        score = task.evaluate_dev()
    if score >= state.best_score:
        state.best_score = score
        state.best_weights = {name: weight.to("cpu", copy=True) for name, weight in task.model.state_dict().items()}
    state.epoch, state.step = state.epoch + 1, 0
    return score
