"""Check that the last valid indexes are still served after an import is killed or fills the disk."""

import os
import shutil
import subprocess
import sys

import pytest
from tests.support.cli import YIBI_COMMAND, run_yibi
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE, encode_json_lines, make_notes
from tests.support.server import ServerProcess

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import ignore_progress
from yibi.indexing.index_set import INDEXES_DIRNAME
from yibi.indexing.operations import import_notes
from yibi.notes.store import open_note_store
from yibi.patient.models import NoteContext
from yibi.startup import create_service

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses fork, SIGKILL and RLIMIT_FSIZE")

# For each crash point, import into a copy of the data directory in a child process, and kill the child at that point.
# The children are forks of one process, so that the libraries and the segmenter's dictionary are loaded only once.
CRASH_SCRIPT = """
import os, shutil, signal, sys
from pathlib import Path
from tests.support.sample_notes import SECOND_SAMPLE, make_notes
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.indexing.operations import import_notes
from yibi.notes.store import NoteStore

source_directory, output_directory, crash_points = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
warm_up_directory = DataDirectory(shutil.copytree(source_directory, output_directory / "warm-up"))
import_notes(warm_up_directory, make_notes(SECOND_SAMPLE), ignore_progress)
NoteStore.add_note = lambda *args, add_note=NoteStore.add_note: (add_note(*args), sys.audit("note_added"))[0]
for index, crash_point in enumerate(crash_points):
    data_directory = DataDirectory(shutil.copytree(source_directory, output_directory / str(index)))
    if not (child_pid := os.fork()):
        crash_event, _, path_fragment = crash_point.partition(" ")

        def kill_at_crash_point(event, args):
            if event == crash_event and path_fragment in str(args):
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(kill_at_crash_point)
        import_notes(data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
        os._exit(0)
    assert os.waitpid(child_pid, 0)[1] == signal.SIGKILL, f"The import did not reach the crash point {crash_point!r}"
"""
# Each key is an audit event and a path fragment. Each value is whether the new notes are stored and served by then.
CRASH_POINTS = {
    "note_added": (False, False),
    "sqlite3.connect terms.sqlite": (True, False),
    "open suffixes.npy": (True, False),
    "os.rename manifest.json": (True, False),
    "os.rename /current'": (True, False),
    "shutil.rmtree": (True, True),
}


def check_samples_suggested(data_directory):
    """Return whether a new service on `data_directory` suggests the first sample, and whether the second."""
    service = create_service(data_directory, ignore_progress)
    return [
        any(continuation[:4] in candidate.text for candidate in service.get_completions(prefix, "", NoteContext()))
        for prefix, continuation in (FIRST_SAMPLE, SECOND_SAMPLE)
    ]


def count_stored_notes(data_directory):
    with open_note_store(data_directory) as note_store:
        return len(note_store.load_notes())


def test_killed_import_leaves_valid_indexes_and_can_be_repeated(shared_imported_directory, tmp_path, pytestconfig):
    command = [sys.executable, "-c", CRASH_SCRIPT, shared_imported_directory.root, tmp_path, *CRASH_POINTS]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)
    for index, (is_stored, is_served) in enumerate(CRASH_POINTS.values()):
        data_directory = DataDirectory(tmp_path / str(index))
        assert check_samples_suggested(data_directory) == [True, is_served]
        assert count_stored_notes(data_directory) == (8 if is_stored else 4)

    interrupted_directory = DataDirectory(tmp_path / "2")
    import_notes(interrupted_directory, make_notes(SECOND_SAMPLE), ignore_progress)
    assert check_samples_suggested(interrupted_directory) == [True, True]
    assert count_stored_notes(interrupted_directory) == 8
    assert len(list(interrupted_directory.ensure_path(INDEXES_DIRNAME).glob("*/"))) == 1


@pytest.fixture
def tmpfs_directory(tmp_path):
    """Mount an 8 MB file system on `tmp_path`."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("this account cannot mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_import_on_full_disk_fails_and_keeps_indexes(shared_imported_directory, tmpfs_directory):
    data_directory = DataDirectory(shutil.copytree(shared_imported_directory.root, tmpfs_directory / "data"))
    padding_path = tmpfs_directory / "padding"
    for free_bytes, expected_note_count in (0, 4), (100_000, 8):  # too little for the notes, then for the indexes
        padding_path.write_bytes(bytes(shutil.disk_usage(tmpfs_directory).free - free_bytes))
        with pytest.raises(YibiError, match="full"):
            import_notes(data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
        assert check_samples_suggested(data_directory) == [True, False]
        assert count_stored_notes(data_directory) == expected_note_count
        padding_path.unlink()
    import_notes(data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
    assert check_samples_suggested(data_directory) == [True, True]


def test_failed_write_is_reported_and_server_keeps_serving(imported_data_directory, tmp_path):
    """Simulate a full disk with a file size limit, which does not require permission to mount a file system."""
    notes_path = tmp_path / "notes.jsonl"
    notes_path.write_bytes(encode_json_lines(make_notes(SECOND_SAMPLE)))
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with ServerProcess(imported_data_directory) as server:
        for max_bytes, expected_note_count in (4096, 4), (100_000, 8):  # too little for the notes, then the indexes
            limit_script = (
                f"import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, ({max_bytes}, {max_bytes})); "
                "os.execv(sys.argv[1], sys.argv[1:])"
            )
            program = [sys.executable, "-c", limit_script, *YIBI_COMMAND]
            result = run_yibi("import", notes_path, expected_exit_code=1, program=program, environment=environment)
            assert "Traceback" not in result.stderr
            assert "full" in result.stderr
            assert server.suggests_sample(FIRST_SAMPLE)
            assert not server.suggests_sample(SECOND_SAMPLE)
            assert count_stored_notes(imported_data_directory) == expected_note_count
        import_notes(imported_data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
        assert server.suggests_sample(SECOND_SAMPLE)
