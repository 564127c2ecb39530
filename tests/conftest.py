"""Fixtures shared by all tests."""

import shutil

import pytest
from hypothesis import settings
from tests.support.sample_notes import FIRST_SAMPLE, make_notes

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.indexing.operations import import_notes, rebuild_indexes
from yibi.service import AssistantService

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    """Point YIBI_HOME at a per-test directory, and return it as a `DataDirectory`."""
    monkeypatch.setenv("YIBI_HOME", str(tmp_path / "home"))
    return DataDirectory.from_environment()


@pytest.fixture(autouse=True)
def disable_nice(monkeypatch):
    """Stub `os.nice`, so that an in-process import does not lower the priority of all later tests."""
    monkeypatch.setattr("os.nice", lambda _: 0, raising=False)


@pytest.fixture(scope="session")
def shared_example_directory(tmp_path_factory):
    """Return a data directory with indexes of the example notes. It is slow to build, so tests share it read-only."""
    directory = DataDirectory(tmp_path_factory.mktemp("examples"))
    rebuild_indexes(directory, ignore_progress)
    return directory


@pytest.fixture
def example_data_directory(shared_example_directory, data_directory):
    """Copy `shared_example_directory` into this test's `data_directory`, and return the copy."""
    shutil.copytree(shared_example_directory.root, data_directory.root, dirs_exist_ok=True)
    return data_directory


@pytest.fixture(scope="session")
def shared_imported_directory(tmp_path_factory):
    """Return a data directory with the notes of `FIRST_SAMPLE` imported. Tests share it read-only."""
    directory = DataDirectory(tmp_path_factory.mktemp("imported"))
    import_notes(directory, make_notes(FIRST_SAMPLE), ignore_progress)
    return directory


@pytest.fixture
def imported_data_directory(shared_imported_directory, data_directory):
    """Copy `shared_imported_directory` into this test's `data_directory`, and return the copy."""
    shutil.copytree(shared_imported_directory.root, data_directory.root, dirs_exist_ok=True)
    return data_directory


@pytest.fixture(scope="session")
def example_service(shared_example_directory):
    """Return an `AssistantService` on `shared_example_directory`."""
    return AssistantService(shared_example_directory)
