"""Training checkpoints, each stored as one safetensors file that is replaced atomically."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from yibi.core.errors import YibiError


@dataclass
class TrainingState:
    """Track the progress of a training run and its best epoch so far. `step` counts batches within `epoch`."""

    epoch: int = 0
    step: int = 0
    best_score: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoint:
    """Save and restore, at `path`, the training run whose data and hyperparameters hash to `fingerprint`."""

    path: Path
    fingerprint: str

    def save(self, model: nn.Module, optimizer: Optimizer, state: TrainingState) -> None:
        """Write the weights of `model`, the moments of `optimizer` and `state` to `path` atomically."""
        # Clone the weights, because safetensors rejects tensors that share memory.
        weights = {name: weight.clone() for name, weight in model.state_dict().items()}
        tensor_groups = {"model": weights, "best": state.best_weights}
        tensor_groups |= {str(index): moments for index, moments in optimizer.state_dict()["state"].items()}
        tensors = {
            f"{group_name}/{name}": tensor.contiguous()
            for group_name, tensor_group in tensor_groups.items()
            for name, tensor in tensor_group.items()
        }
        progress = json.dumps([state.epoch, state.step, state.best_score])
        temporary_path = self.path.with_suffix(".partial")
        save_file(tensors, temporary_path, {"fingerprint": self.fingerprint, "progress": progress})
        temporary_path.replace(self.path)

    def restore(self, model: nn.Module, optimizer: Optimizer) -> TrainingState:
        """Load the checkpoint into `model` and `optimizer`, and return its `TrainingState`.

        Returns an initial state, and loads nothing, if `path` is missing or was written with another `fingerprint`.
        """
        if not self.path.exists():
            return TrainingState()
        try:
            with safe_open(self.path, "pt") as file:  # type: ignore[no-untyped-call, unused-ignore]
                metadata = file.metadata()
        except SafetensorError:
            raise YibiError(f"Checkpoint {self.path} is corrupt. Delete it to restart training.") from None
        if metadata["fingerprint"] != self.fingerprint:
            return TrainingState()
        tensor_groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(self.path).items():
            group_name, name = key.split("/", 1)
            # Clone to release the memory map, since the next save replaces the file.
            tensor_groups.setdefault(group_name, {})[name] = tensor.clone()
        model.load_state_dict(tensor_groups.pop("model"))
        best_weights = tensor_groups.pop("best", {})
        optimizer_state = {int(index): moments for index, moments in tensor_groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": optimizer_state})
        epoch, step, best_score = json.loads(metadata["progress"])
        return TrainingState(epoch, step, best_score, best_weights)
