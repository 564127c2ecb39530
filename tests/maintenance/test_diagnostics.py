import socket
import sys

import pytest
from tests.support.cli import run_yibi_in_process
from tests.support.server import ServerProcess

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.progress import ignore_progress
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, get_active_model_directory
from yibi.indexing.index_set import get_active_index_directory
from yibi.maintenance.diagnostics import run_diagnostics
from yibi.notes.store import open_note_store
from yibi.startup import create_service


def get_failures(data_directory, port=0):
    """Return the message of each check that fails on `data_directory`, by check name."""
    return {result.name: result.message for result in run_diagnostics(data_directory, port) if not result.passed}


def flip_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    path.write_bytes(content)


def test_new_data_directory_passes_all_checks(data_directory):
    assert get_failures(data_directory) == {}


def test_doctor_fails_if_another_program_uses_the_port(imported_data_directory):
    run_yibi_in_process("doctor", "--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_yibi_in_process("doctor", "--port", listener.getsockname()[1], expected_exit_code=1)
    [failure_line] = [line for line in result.output.splitlines() if line.startswith("FAULT")]
    assert "in use" in failure_line
    assert "--port" in failure_line


def test_port_check_passes_if_yibi_uses_the_port(imported_data_directory):
    with ServerProcess(imported_data_directory) as server:
        assert get_failures(imported_data_directory, server.port) == {}


@pytest.mark.parametrize(
    "repair_indexes",
    [lambda directory: run_yibi_in_process("reindex"), lambda directory: create_service(directory, ignore_progress)],
    ids=["reindex", "startup"],
)
def test_corrupt_indexes_are_reported_until_rebuilt(imported_data_directory, repair_indexes):
    array_paths = get_active_index_directory(imported_data_directory).rglob("*.npy")
    flip_bit(max(array_paths, key=lambda path: path.stat().st_size))
    assert "yibi reindex" in get_failures(imported_data_directory)["indexes"]
    repair_indexes(imported_data_directory)
    assert get_failures(imported_data_directory) == {}


def test_stale_indexes_are_reported(imported_data_directory):
    with open_note_store(imported_data_directory) as note_store:
        note_store.set_lexicon("a", ["肺炎"])
    assert "out of date" in get_failures(imported_data_directory)["indexes"]


def test_corrupt_model_is_reported_until_reset(imported_data_directory):
    run_yibi_in_process("model", "use", DEFAULT_MODEL_DIRECTORY)
    flip_bit(get_active_model_directory(imported_data_directory) / "entities/model.onnx")
    assert "yibi model reset" in get_failures(imported_data_directory)["model"]
    run_yibi_in_process("model", "reset")
    assert get_failures(imported_data_directory) == {}


@pytest.mark.parametrize(
    ("filename", "content", "expected_check", "expected_hint"),
    [
        ("library.sqlite", b"x" * 5000, "library", "yibi restore"),
        ("library.sqlite", b"", "library", "yibi restore"),
        ("phrases.sqlite", b"x" * 5000, "phrases", "yibi restore"),
        ("rules/assertions.toml", b"= =", "rules", "remove the file"),
        ("rules/readings.toml", b"\xff", "rules", "UTF-8"),
        ("rules/alergy.toml", b"", "rules", "Unknown rule file"),
        ("settings.toml", b'host = "10.0.0.5"', "settings and port", "--tls-certificate"),
        ("writer.token", b"", "tokens", "--rotate"),
        ("model.json", b"{", "model", "yibi model reset"),
        ("indexes/current", b"\xff", "indexes", "yibi reindex"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_invalid_file_fails_exactly_one_check(
    imported_data_directory, filename, content, expected_check, expected_hint
):
    path = imported_data_directory.ensure_path(filename)
    path.parent.mkdir(exist_ok=True)
    path.touch(mode=0o600)
    path.write_bytes(content)
    failures = get_failures(imported_data_directory)
    assert list(failures) == [expected_check]
    assert expected_hint in failures[expected_check]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no POSIX file modes")
@pytest.mark.parametrize(
    ("relative_path", "mode"), [(".", 0o777), (".", 0o500), ("writer.token", 0o644), ("library.key", 0)]
)
def test_wrong_file_mode_is_reported_with_chmod_command(imported_data_directory, relative_path, mode):
    get_or_create_token(imported_data_directory, "writer")
    imported_data_directory.ensure_path(relative_path).chmod(mode)
    assert "chmod -R u+rwX,go-rwx" in get_failures(imported_data_directory)["permissions"]
    imported_data_directory.ensure_path(relative_path).chmod(0o700)
