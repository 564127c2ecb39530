"""Train the bundled ranker, which is used when a site has too few notes to train its own.

python training/recipes/ranker.py training/corpus
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from yibi.completion.scoring.train import generate_training_examples, train_ranker
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.deidentification.masking import mask_text
from yibi.indexing.builder import build_example_notes
from yibi.indexing.index_set import RANKER_FILENAME
from yibi.notes.models import StoredNote
from yibi_training.data.formats.reader import read_documents


def main(corpus_directory: Path) -> None:
    """Train the ranker on the example notes and the documents in `corpus_directory`, and overwrite the bundled file."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        scratch_directory = Path(temporary_directory)
        example_notes = build_example_notes(DataDirectory(scratch_directory))
        document_notes = [
            StoredNote(patient, None, None, None, mask_text(document.text), [], [])
            for patient, document in enumerate(read_documents(sorted(corpus_directory.glob("*.txt"))), 1)
        ]
        # Cover repetitive and diverse text, and corpus sizes down to a few patients.
        subsets = [[note for note in example_notes if note.patient % stride == 1] for stride in (2, 4, 8, 12, 15)]
        examples = [
            generate_training_examples(notes, scratch_directory, request_count=min(len(notes) * 12, 12_000))
            for notes in (example_notes, document_notes, *subsets)
        ]
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    train_ranker(features, labels).save(RESOURCES_DIRECTORY / RANKER_FILENAME)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
