import pytest

from yibi.core.progress import ignore_progress
from yibi.importers import ImportContext, ImportOptions, InputFile, read_notes
from yibi.notes.ingest import add_notes
from yibi.notes.store import open_note_store


@pytest.fixture
def note_store(data_directory):
    with open_note_store(data_directory) as note_store:
        yield note_store


@pytest.fixture
def import_text(note_store, data_directory):
    """Return a function that imports the text of one file into `note_store` and returns the `ImportCounts`."""

    def import_file(text, file_name="a.csv", **options):
        notes = read_notes([InputFile.from_bytes(file_name, text.encode())], ImportContext(ImportOptions(**options)))
        return add_notes(note_store, notes, data_directory, ignore_progress)

    return import_file
