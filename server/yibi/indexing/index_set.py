"""Loads the active indexes. They share one directory, named by a pointer file, so that replacement is atomic."""

import secrets
import sqlite3
import zipfile
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from yibi import __version__
from yibi.completion.ngram.index import ContinuationIndex
from yibi.completion.scoring.mlp import MlpRanker
from yibi.completion.terms.index import TermIndex
from yibi.core.checksums import verify_checksums
from yibi.core.data_directory import DataDirectory, create_subdirectory
from yibi.core.errors import YibiError
from yibi.paragraphs.index import ParagraphIndex
from yibi.paragraphs.topic_model import TopicModel

INDEXES_DIRNAME = "indexes"
POINTER_FILENAME = "current"
# Exists in the data directory from a patient's erasure until all data derived from their notes is deleted.
ERASURE_MARKER_FILENAME = "forgetting"

# The contents of an index directory.
MANIFEST_FILENAME = "manifest.json"
RANKER_FILENAME = "ranker.npz"
TERM_INDEX_FILENAME = "terms.sqlite"
CONTINUATION_INDEX_DIRNAME = "continuations"
PARAGRAPH_INDEX_DIRNAME = "paragraphs"
TOPIC_MODEL_DIRNAME = "topics"
SHARDS_DIRNAME = "shards"  # a cache for the next build; not read when serving


class IndexManifest(BaseModel):
    """The version, source and statistics of an index directory. The admin API returns it as JSON."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    # Indexes are derived data, so another version rebuilds them instead of migrating them.
    built_by: str = __version__
    revision: str | None  # of the note store
    processing_version: str = ""  # of the notes
    from_examples: bool
    notes: int
    patients: int
    # The note count when the ranker and the topic model were last trained.
    note_count_at_training: int = Field(validation_alias="fitted_on", serialization_alias="fitted_on")
    # The fraction of clauses that meet the minimum patient count.
    displayable_fraction: float = Field(validation_alias="shown_share", serialization_alias="shown_share")

    @classmethod
    def load(cls, index_directory: Path) -> Self:
        """Read the manifest of `index_directory`."""
        return cls.model_validate_json((index_directory / MANIFEST_FILENAME).read_bytes())


def get_pointer_path(data_directory: DataDirectory) -> Path:
    """Return the path of the file that names the active index directory of `data_directory`."""
    return data_directory.root / INDEXES_DIRNAME / POINTER_FILENAME


def get_active_index_directory(data_directory: DataDirectory) -> Path:
    """Return the index directory that the pointer file of `data_directory` names."""
    return data_directory.root / INDEXES_DIRNAME / get_pointer_path(data_directory).read_text(encoding="utf-8")


def create_index_directory(data_directory: DataDirectory) -> Path:
    """Create and return an empty, inactive index directory with a random name in `data_directory`."""
    index_directory = data_directory.ensure_path(INDEXES_DIRNAME) / secrets.token_hex(6)
    create_subdirectory(index_directory)
    return index_directory


class IndexSet:
    """The indexes and trained models in `index_directory`."""

    def __init__(self, index_directory: Path) -> None:
        self.manifest = IndexManifest.load(index_directory)
        if self.manifest.built_by != __version__:
            raise YibiError(
                f"These indexes are for Yibi {self.manifest.built_by}, but the running version is {__version__}."
            )
        self.term_index = TermIndex(index_directory / TERM_INDEX_FILENAME)
        self.continuation_index = ContinuationIndex(index_directory / CONTINUATION_INDEX_DIRNAME)
        self.ranker = MlpRanker.load(index_directory / RANKER_FILENAME)
        self.paragraph_index = ParagraphIndex(index_directory / PARAGRAPH_INDEX_DIRNAME)
        self.topic_model = TopicModel.load(index_directory / TOPIC_MODEL_DIRNAME)

    @classmethod
    def load_active(cls, data_directory: DataDirectory) -> Self:
        """Load the active indexes of `data_directory`. Raise `YibiError` if they are missing or unreadable."""
        try:
            return cls(get_active_index_directory(data_directory))
        except (OSError, ValueError, KeyError, EOFError, sqlite3.Error, zipfile.BadZipFile) as error:
            indexes_root = data_directory.root / INDEXES_DIRNAME
            raise YibiError(f"The indexes in {indexes_root} are missing or corrupt: {error}") from error

    @classmethod
    def load_verified(cls, data_directory: DataDirectory, excluded_subdirectory: str | None = None) -> Self:
        """Load the active indexes of `data_directory`, and verify every checksum outside `excluded_subdirectory`."""
        index_set = cls.load_active(data_directory)
        verify_checksums(get_active_index_directory(data_directory), excluded_subdirectory)
        return index_set
