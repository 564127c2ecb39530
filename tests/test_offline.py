"""Yibi opens no outgoing connection and keeps no state outside its data directory. strace also sees native code."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from tests.support.cli import YIBI_COMMAND
from tests.support.sample_notes import FIRST_SAMPLE, encode_json_lines
from tests.support.server import ServerProcess

from yibi.notes.models import RawNote

TELEMETRY_VARIABLES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"

requires_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


@pytest.fixture
def user_directory(tmp_path):
    """Return an empty directory that serves as the user's home, cache, temporary and working directory."""
    (tmp_path / "user").mkdir()
    return tmp_path / "user"


@pytest.fixture
def environment(user_directory, monkeypatch):
    """Return a minimal environment. ONNX Runtime skips telemetry when it finds a variable such as `CI`."""
    monkeypatch.chdir(user_directory)
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "YIBI_HOME") if name in os.environ}
    return inherited | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], str(user_directory))


def build_traced_command(trace_path):
    """Return a `yibi` command that logs the network and exec calls of all its processes to `trace_path`."""
    # --daemonize keeps `yibi` the direct child, so that killing the child stops the server.
    options = "--daemonize --follow-forks --seccomp-bpf --string-limit=200"
    system_calls = "execve,listen,connect,sendto,sendmsg,sendmmsg"
    return ["strace", *options.split(), f"--trace={system_calls}", f"--output={trace_path}", *YIBI_COMMAND]


def find_outgoing_calls(trace):
    """Return the calls in `trace` that have an IP destination. Loopback counts, since a DNS resolver may be there."""
    return re.findall(r".*sa_family=AF_INET.*", trace)


@requires_strace
def test_import_opens_no_connection_and_leaves_no_external_state(environment, user_directory, tmp_path):
    # Enough distinct text to start worker processes.
    notes = [
        RawNote(f"第{index}次查房。" + "患者无发热，偶有咳嗽，继续观察。" * 22, f"P{index}", "病程记录")
        for index in range(300)
    ]
    export_path, trace_path = tmp_path / "notes.jsonl", tmp_path / "trace"
    export_path.write_bytes(encode_json_lines(notes))

    subprocess.run([*build_traced_command(trace_path), "import", export_path], env=environment, check=True)

    trace = trace_path.read_text()
    assert "spawn_main" in trace or os.cpu_count() == 1
    assert find_outgoing_calls(trace) == []
    assert list(user_directory.rglob("*")) == []


@requires_strace
def test_server_opens_no_connection_and_leaves_no_external_state(
    environment, user_directory, imported_data_directory, tmp_path
):
    trace_path = tmp_path / "trace"
    with ServerProcess(
        imported_data_directory, program=build_traced_command(trace_path), environment=environment
    ) as server:
        assert server.suggests_sample(FIRST_SAMPLE)
        assert server.send_request("/v1/extract", {"text": "因发热查胸部CT，考虑肺炎。"}).json["entities"]

    trace = trace_path.read_text()
    assert "listen(" in trace
    assert find_outgoing_calls(trace) == []
    assert list(user_directory.rglob("*")) == []


@pytest.mark.parametrize("package", ["yibi", "yibi_training"])
def test_package_import_overrides_telemetry_variables(package):
    script = f"import os, {package}; print(*map(os.getenv, {TELEMETRY_VARIABLES}))"
    environment = os.environ | dict.fromkeys(TELEMETRY_VARIABLES, "0")
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"1"]
