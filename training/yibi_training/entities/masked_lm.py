"""Domain-adaptive pretraining of a transformer encoder on the training notes, with a masked language model loss."""

import random
from dataclasses import dataclass

import torch
from torch import Tensor

from yibi_training.entities.dataset import Example, bucket_by_length, encode_batch, shuffle_batches
from yibi_training.entities.encoders import TransformerEncoder
from yibi_training.entities.task import TaggerTrainingTask
from yibi_training.trainer import TrainingTask, create_autocast

MASK_PROBABILITY = 0.15  # As in BERT's pretraining.
BATCH_CHARACTERS = 2000
LEARNING_RATE = 8e-5


@dataclass(frozen=True)
class MaskedLmTask:
    """Pretrain `encoder` on the examples of `tagger_task`, before that task runs."""

    encoder: TransformerEncoder
    tagger_task: TaggerTrainingTask

    def to_training_task(self) -> TrainingTask[list[Example]]:
        """Move `encoder` to the training device, and return its task for `train_model`."""
        self.encoder.to(self.tagger_task.device)
        trainable_parameters = [parameter for parameter in self.encoder.parameters() if parameter.requires_grad]
        return TrainingTask(
            model=self.encoder,
            create_batches=self.create_batches,
            compute_loss=self.compute_loss,
            evaluate_dev=self.evaluate_dev,
            parameter_groups=[{"params": trainable_parameters, "lr": LEARNING_RATE}],
            epochs=self.tagger_task.config.masked_lm_epochs,
            seed=self.tagger_task.config.seed,
            score_format="dev masked-LM accuracy {:.1f}%",
        )

    def create_batches(self, rng: random.Random) -> list[list[Example]]:
        """Return one epoch of batches of the labeled examples, shuffled by `rng`."""
        return shuffle_batches(self.tagger_task.labeled_examples, BATCH_CHARACTERS, rng)

    def compute_loss(self, examples: list[Example]) -> Tensor:
        """Return the mean cross-entropy over randomly masked characters of `examples`."""
        logits, target_ids = self._predict_masked_tokens(examples, torch.default_generator)
        return torch.nn.functional.cross_entropy(logits, target_ids, reduction="sum") / max(1, len(target_ids))

    def evaluate_dev(self) -> float:
        """Return the accuracy on masked dev characters, in percent. Every epoch masks the same characters."""
        generator = torch.Generator().manual_seed(0)
        correct_count = masked_count = 0
        for examples in bucket_by_length(self.tagger_task.dev_examples, BATCH_CHARACTERS, random.Random(0)):
            logits, target_ids = self._predict_masked_tokens(examples, generator)
            correct_count += int((logits.argmax(1) == target_ids).sum())
            masked_count += len(target_ids)
        return 100 * correct_count / max(1, masked_count)

    def _predict_masked_tokens(self, examples: list[Example], generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Mask the characters of `examples` that `generator` samples, and return their `(logits, target_ids)`."""
        device = self.tagger_task.device
        batch = encode_batch(examples, self.tagger_task.inference_feature_encoder, device)
        target_mask = (torch.rand(batch.mask.shape, generator=generator) < MASK_PROBABILITY).to(device) & batch.mask
        with create_autocast(device):
            return self.encoder.predict_masked_tokens(batch.feature_ids[..., 0], batch.mask, target_mask)
