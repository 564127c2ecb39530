"""The tagger's training task: batches, loss and dev score."""

import random
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from yibi.extraction.entities.bioes import decode_tags
from yibi.extraction.entities.features import FeatureEncoder
from yibi.extraction.entities.tagger import Transitions
from yibi_training.entities.adversarial import AdversarialPerturbation, EmbeddingTransform, identity
from yibi_training.entities.config import TaggerConfig
from yibi_training.entities.dataset import (
    Batch,
    Example,
    MentionAugmenter,
    bucket_by_length,
    encode_batch,
    mask_features,
    shuffle_batches,
)
from yibi_training.entities.encoders import TransformerEncoder
from yibi_training.entities.model import TaggerEnsemble
from yibi_training.metrics import Score
from yibi_training.trainer import TrainingTask, create_autocast

PSEUDO_LABEL_RATIO = 2  # Pseudo-labeled examples per labeled example in an epoch.
MIN_STEPS_PER_EPOCH = 50  # A small corpus gets smaller batches, so that it has enough optimizer steps.


@dataclass(frozen=True)
class TaggerTrainingTask:
    """Provide the batches, loss and dev score with which `train_model` trains `model`."""

    model: TaggerEnsemble
    config: TaggerConfig
    labels: list[str]
    labeled_examples: list[Example]
    pseudo_labeled_examples: list[Example]
    dev_examples: list[Example]
    augmenter: MentionAugmenter
    training_feature_encoder: FeatureEncoder
    inference_feature_encoder: FeatureEncoder
    device: torch.device

    def to_training_task(self) -> TrainingTask[list[Example]]:
        """Move `model` to `device`, and return its task for `train_model`."""
        self.model.to(self.device)
        return TrainingTask(
            model=self.model,
            create_batches=self.create_batches,
            compute_loss=self.compute_loss,
            evaluate_dev=self.evaluate_dev,
            parameter_groups=self._create_parameter_groups(),
            epochs=self.config.epochs,
            seed=self.config.seed,
        )

    def create_batches(self, rng: random.Random) -> list[list[Example]]:
        """Return one epoch of augmented batches: all labeled examples, and pseudo-labeled ones sampled by `rng`."""
        available_count = len(self.pseudo_labeled_examples)
        # With many pseudo-labeled examples, sample enough that the run covers about all of them.
        sample_size = max(PSEUDO_LABEL_RATIO * len(self.labeled_examples), available_count // self.config.epochs)
        examples = self.labeled_examples + rng.sample(self.pseudo_labeled_examples, min(sample_size, available_count))
        augmented_examples = [self.augmenter.augment_example(example, rng) for example in examples]
        character_count = sum(len(example.text) for example in augmented_examples)
        batch_characters = min(self.config.batch_characters, character_count // MIN_STEPS_PER_EPOCH)
        return shuffle_batches(augmented_examples, batch_characters, rng)

    def compute_loss(self, examples: list[Example]) -> Tensor:
        """Return the CRF loss on `examples`. Each member is scored separately, on independently masked features.

        With adversarial training, this backpropagates half of the clean loss and returns half of the perturbed loss.
        """
        feature_encoder, members = self.training_feature_encoder, self.model.members
        batch = encode_batch(examples, feature_encoder, self.device)
        member_inputs = [
            mask_features(batch.feature_ids, feature_encoder, self.config.mask_probability) for _ in members
        ]
        if not self.config.adversarial_epsilon:
            return self._compute_crf_loss(batch, member_inputs, [identity] * len(members))
        perturbations = [AdversarialPerturbation(self.config.adversarial_epsilon) for _ in members]
        transforms: list[EmbeddingTransform] = [perturbation.track_gradient for perturbation in perturbations]
        torch.autograd.backward(self._compute_crf_loss(batch, member_inputs, transforms) / 2)
        transforms = [perturbation.perturb_embeddings for perturbation in perturbations]
        return self._compute_crf_loss(batch, member_inputs, transforms) / 2

    def evaluate_dev(self) -> float:
        """Return the strict F1 of `model` on `dev_examples`, in percent."""
        decoder = self.get_transitions().create_decoder()
        correct_count = predicted_count = 0
        for examples in bucket_by_length(self.dev_examples, self.config.batch_characters, random.Random(0)):
            batch = encode_batch(examples, self.inference_feature_encoder, self.device)
            with create_autocast(self.device):
                batch_emissions = self.model(batch.feature_ids, batch.mask).cpu().numpy()
            for example, emissions in zip(examples, batch_emissions, strict=True):
                predicted_mentions = set(decode_tags(decoder.decode(emissions[: len(example.text)])))
                correct_count += len(predicted_mentions.intersection(example.mentions))
                predicted_count += len(predicted_mentions)
        return Score(correct_count, predicted_count, sum(len(example.mentions) for example in self.dev_examples)).f1

    def get_transitions(self) -> Transitions:
        """Return the CRF's current transition scores, in the format of transitions.json."""
        crf = self.model.crf
        return Transitions(
            labels=self.labels,
            start=crf.start_transitions.tolist(),
            steps=crf.transitions.tolist(),
            end=crf.end_transitions.tolist(),
        )

    def _compute_crf_loss(
        self, batch: Batch, member_inputs: list[Tensor], transforms: list[EmbeddingTransform]
    ) -> Tensor:
        """Return the mean softmax-margin loss per character of `batch`.

        `member_inputs` and `transforms` have one item for each ensemble member.
        """
        members = self.model.members
        with create_autocast(self.device):
            member_emissions = [
                member(feature_ids, batch.mask, transform)
                for member, feature_ids, transform in zip(members, member_inputs, transforms, strict=True)
            ]
        tags, mask = batch.tags.repeat(len(members), 1), batch.mask.repeat(len(members), 1)
        emissions = torch.cat(member_emissions).float() - self.config.margin * one_hot(tags, self.model.crf.num_tags)
        loss: Tensor = -self.model.crf(emissions, tags, mask, reduction="token_mean")
        return loss

    def _create_parameter_groups(self) -> list[dict[str, Any]]:
        """Return the AdamW parameter groups: one for the tagging head, plus those of a transformer encoder."""
        head_parameters = [parameter for name, parameter in self.model.named_parameters() if ".encoder." not in name]
        parameter_groups = [
            {"params": head_parameters, "lr": self.config.learning_rate, "weight_decay": self.config.weight_decay}
        ]
        if isinstance(encoder := self.model.encoder, TransformerEncoder):
            parameter_groups += encoder.create_parameter_groups(self.config.encoder_learning_rate)
        return parameter_groups
