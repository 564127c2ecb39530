"""Trains the ranker and the topic model of an index directory on a sample of the notes."""

import random
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ProgressReporter
from yibi.indexing.index_set import RANKER_FILENAME, TOPIC_MODEL_DIRNAME
from yibi.notes.models import NO_PATIENT, NoteHeader, NoteMetadata, StoredNote

# Below either minimum, a ranker trained on the site's notes performs worse than the bundled one.
_MIN_RANKER_PATIENT_COUNT = 80
_MIN_RANKER_CHARACTER_COUNT = 40_000
_MAX_TRAINING_NOTE_COUNT = 12_000


def sample_training_notes(notes: Sequence[NoteHeader]) -> list[NoteHeader]:
    """Return a seeded sample of at most `_MAX_TRAINING_NOTE_COUNT` of the `notes`.

    Patients are sampled with all their notes, which preserves the repetition between a patient's notes.
    """
    note_counts = Counter(note.patient for note in notes)
    sampled_patients, remaining_count = set(), _MAX_TRAINING_NOTE_COUNT
    for patient in random.Random(0).sample(sorted(note_counts), len(note_counts)):
        if note_counts[patient] <= remaining_count:
            sampled_patients.add(patient)
            remaining_count -= note_counts[patient]
    return [note for note in notes if note.patient in sampled_patients]


def train_models(notes: Sequence[StoredNote], output_directory: Path, progress: ProgressReporter) -> None:
    """Train the ranker and the topic model on `notes`, and save them in `output_directory`."""
    jobs = [partial(write_model, notes, output_directory) for write_model in (_write_ranker, _write_topic_model)]
    run_in_process_pool(jobs, _count_characters(notes), progress, "Training models")


def copy_models(source_directory: Path, output_directory: Path) -> None:
    """Copy the ranker and the topic model from the index directory `source_directory` to `output_directory`."""
    shutil.copyfile(source_directory / RANKER_FILENAME, output_directory / RANKER_FILENAME)
    shutil.copytree(source_directory / TOPIC_MODEL_DIRNAME, output_directory / TOPIC_MODEL_DIRNAME)


def count_patients(notes: Sequence[NoteMetadata]) -> int:
    """Return the number of distinct patients in `notes`, ignoring notes without a patient id."""
    return len({note.patient for note in notes} - {NO_PATIENT})


def _write_ranker(notes: Sequence[StoredNote], output_directory: Path) -> None:
    """Save a ranker trained on `notes` in `output_directory`, or the bundled ranker if `notes` is too small."""
    if count_patients(notes) >= _MIN_RANKER_PATIENT_COUNT and _count_characters(notes) >= _MIN_RANKER_CHARACTER_COUNT:
        # scikit-learn is slow to import, and most index builds train nothing.
        from yibi.completion.scoring.train import generate_training_examples, train_ranker

        train_ranker(*generate_training_examples(notes, output_directory)).save(output_directory / RANKER_FILENAME)
    else:
        shutil.copyfile(RESOURCES_DIRECTORY / RANKER_FILENAME, output_directory / RANKER_FILENAME)


def _write_topic_model(notes: Sequence[StoredNote], output_directory: Path) -> None:
    """Save a topic model trained on `notes` in `output_directory`."""
    from yibi.paragraphs.topic_training import train_topic_model  # slow to import

    train_topic_model(notes).save(output_directory / TOPIC_MODEL_DIRNAME)


def _count_characters(notes: Sequence[StoredNote]) -> int:
    return sum(len(note.text) for note in notes)
