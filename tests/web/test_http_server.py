"""A `yibi serve` process over loopback sockets: its limits and errors, and that it stays available after them."""

import json
import os
import random
import select
import shutil
import socket
import sqlite3
import ssl
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families
from tests.support.files import create_certificate, find_files_containing
from tests.support.polling import wait_until
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE, encode_json_lines, make_notes
from tests.support.server import ServerProcess

from yibi.core.auth_tokens import get_token_path, rotate_token
from yibi.core.data_directory import DataDirectory
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, install_model, reset_model
from yibi.web import limits
from yibi.web.routes import ROUTES

PRIVATE_TEXT = "王小明咯血"
EHR_ORIGIN = "https://ehr.hospital.cn"


@pytest.fixture(scope="module")
def shared_server(shared_imported_directory, tmp_path_factory):
    """Yield one server for this module. Its TMPDIR is beside its data directory, so that tests can search both."""
    directory = tmp_path_factory.mktemp("server")
    data_directory = DataDirectory(shutil.copytree(shared_imported_directory.root, directory / "home"))
    (directory / "temporary").mkdir()
    environment = os.environ | dict.fromkeys(["TMPDIR", "TEMP"], str(directory / "temporary"))
    with ServerProcess(
        data_directory, "--site", EHR_ORIGIN, "--name", "yibi.hospital.cn", environment=environment
    ) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """Yield `shared_server`, and assert afterwards that it still responds and has logged no traceback."""
    yield shared_server
    assert shared_server.suggests_sample(FIRST_SAMPLE)
    assert "Traceback" not in shared_server.log


def open_socket(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


def build_request_head(server, content_length, extra_headers=""):
    """Return the head of an authenticated POST to /v1/check with `content_length` and `extra_headers`."""
    fixed_headers = f"POST /v1/check HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
    return f"{fixed_headers}Content-Length: {content_length}\r\n{extra_headers}\r\n".encode()


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Authorization": ""}, 401),
        ({"Host": "rebound.example"}, 400),
        ({"Host": "yibi.hospital.cn.example"}, 400),
        ({"Origin": f"{EHR_ORIGIN}.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "yibi.hospital.cn:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Origin": EHR_ORIGIN}, 200),
        ({"Origin": "chrome-extension://abcdefghijklmnop"}, 200),
    ],
)
def test_server_validates_token_host_and_origin(server, headers, expected_status):
    response = server.send_request("/v1/complete", {"before": "患者"}, headers=headers)
    assert (response.status, "error" in response.json) == (expected_status, expected_status != 200)
    assert response.headers["Access-Control-Allow-Origin"] == (
        headers.get("Origin") if expected_status == 200 else None
    )


@pytest.mark.parametrize(
    ("body", "expected_status", "expected_message"),
    [
        (b'{"text": ', 400, "Invalid JSON"),
        (b"\xff\xfe", 400, "Invalid JSON"),
        (b'{"text": "", "more": ' + b"[" * 100_000, 400, "recursion limit"),
        (json.dumps({"text": "x" * 100_001}).encode(), 400, "100000 characters"),
        (b" " * (3 * limits.MAX_BODY_BYTES), 413, "4 MB"),
        ([b" " * limits.MEGABYTE] * 5, 413, "4 MB"),
    ],
    ids=["truncated", "invalid UTF-8", "deeply nested", "long string", "oversized", "oversized chunked"],
)
def test_server_rejects_invalid_body_with_reason(server, body, expected_status, expected_message):
    response = server.send_request("/v1/check", body, headers={"Origin": EHR_ORIGIN})
    assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (expected_status, EHR_ORIGIN)
    assert expected_message in response.json["error"]


def test_server_accepts_chunked_body(server):
    assert server.send_request("/v1/check", [b'{"text"', b': ""}']).json == {"findings": [], "warnings": []}


@pytest.mark.parametrize("extra_headers", ["", "Expect: 100-continue\r\n"])
def test_server_rejects_oversized_body_before_reading_it(server, extra_headers):
    with open_socket(server) as client_socket:
        client_socket.sendall(build_request_head(server, 10**12, extra_headers))
        assert client_socket.recv(12) == b"HTTP/1.1 413"


def test_server_rejects_invalid_token_before_reading_large_body(server):
    with open_socket(server) as client_socket:
        client_socket.sendall(build_request_head(server, limits.MEGABYTE).replace(server.token.encode(), b"wrong"))
        assert client_socket.recv(12) == b"HTTP/1.1 401"


@pytest.mark.parametrize(
    ("headers", "expected_status"), [({"Host": "rebound.example"}, 400), ({"Origin": "null"}, 403), ({}, 413)]
)
def test_host_and_origin_errors_take_precedence_over_size_error(server, headers, expected_status):
    response = server.send_request("/v1/check", b" " * (limits.MAX_BODY_BYTES + 1), headers=headers)
    assert (response.status, response.headers["Cache-Control"]) == (expected_status, "no-store")


def test_corrupted_requests_cause_no_server_error(server):
    rng, request = random.Random(0), build_request_head(server, 12, "Origin: http://localhost\r\n") + b'{"text": ""}'
    for _ in range(200):
        corrupted_request = bytearray(request)
        for _ in range(rng.randint(1, 4)):
            corrupted_request[rng.randrange(len(corrupted_request))] = rng.choice(b"\0\r\n :%[/\xb2\xff9")
        with open_socket(server) as client_socket:
            client_socket.sendall(corrupted_request)
            client_socket.shutdown(socket.SHUT_WR)
            assert not client_socket.recv(10).startswith(b"HTTP/1.1 5")


def test_server_evicts_stalled_connections_at_limit(server):
    with ExitStack() as stack:
        stalled_sockets = [stack.enter_context(open_socket(server)) for _ in range(limits.MAX_CONNECTION_COUNT + 20)]
        for client_socket in stalled_sockets[-100:-50]:
            client_socket.sendall(build_request_head(server, 100) + b'{"text"')
        for client_socket in stalled_sockets[-50:]:
            client_socket.sendall(b"POST /v1/che")
        assert server.send_request("/v1/check", {"text": ""}).status == 200
        assert stalled_sockets[0].recv(1) == b""


def test_full_queue_returns_503_without_blocking_completions(server):
    request = build_request_head(server, 15).replace(b"check", b"phrases/list") + b'{"writer": "a"}'
    with (
        ExitStack() as stack,
        closing(sqlite3.connect(server.data_directory.ensure_path("phrases.sqlite"))) as phrase_database,
    ):
        assert server.send_request("/v1/phrases/list", {"writer": "a"}).status == 200
        phrase_database.execute("BEGIN EXCLUSIVE")
        client_sockets = [stack.enter_context(open_socket(server)) for _ in range(limits.MAX_PENDING_REQUESTS + 1)]
        for client_socket in client_sockets:
            client_socket.sendall(request)
        assert select.select(client_sockets, [], [], 20)[0]
        assert server.suggests_sample(FIRST_SAMPLE)
        phrase_database.rollback()
        assert sorted(int(client_socket.recv(12)[-3:]) for client_socket in client_sockets) == [
            200
        ] * limits.MAX_PENDING_REQUESTS + [503]


def test_server_keeps_connection_alive(server):
    with closing(server.open_connection()) as connection:
        local_addresses = set()
        for path in ["/v1/health", "/nowhere", "/admin/"] * 20:
            connection.request("GET", path)
            connection.getresponse().read()
            local_addresses.add(connection.sock.getsockname())
    assert len(local_addresses) == 1


def test_request_content_is_absent_from_log_metrics_and_disk(server):
    server.send_request("/v1/check", f'{{"text": "{PRIVATE_TEXT}"{" " * 3 * limits.MEGABYTE}}}'.encode())
    server.send_request("/v1/complete", {"before": PRIVATE_TEXT, "patient": {"sex": PRIVATE_TEXT}})
    server.send_request("/v1/haemoptysis?q=haemoptysis", headers={"X-Forwarded-For": "haemoptysis"})
    with open_socket(server) as client_socket:
        client_socket.sendall(b"haemoptysis\r\n\r\n")
        client_socket.recv(100)
    metrics_text = server.send_request("/metrics").body.decode()
    for text in PRIVATE_TEXT, "haemoptysis":
        assert text not in metrics_text + server.log
        assert not find_files_containing(server.data_directory.root.parent, text)
    samples = [sample for family in text_string_to_metric_families(metrics_text) for sample in family.samples]
    assert {"route": "other", "status": "404"} in [sample.labels for sample in samples]
    assert [sample.value for sample in samples if sample.name == "yibi_library_patients"] == [4]
    assert server.send_request("/metrics", token="wrong").status == 401


def test_server_cancels_queued_requests_on_disconnect(imported_data_directory):
    body = json.dumps({"text": "患者发热、咳嗽3天。" * 1000})
    with ServerProcess(imported_data_directory) as server:
        for _ in range(30):
            with closing(server.open_connection()) as connection:
                connection.request("POST", "/v1/extract", body, {"Authorization": f"Bearer {server.token}"})
        assert server.send_request("/v1/extract", body.encode()).status == 200
        [route_statistics] = server.send_admin_request("status").json["routes"]
        assert route_statistics["answered"] < 15
        assert "Traceback" not in server.log


def test_openapi_document_is_valid_and_lists_all_routes(server):
    document = server.send_request("/v1/openapi.json").json
    validate(document)
    assert set(document["paths"]) == {*ROUTES, "/v1/health"}
    assert document["components"]["schemas"]["CompleteRequest"]["required"] == ["before"]


def test_token_rotation_takes_effect_immediately(server):
    old_token, server.token = server.token, rotate_token(server.data_directory, "writer")
    assert [server.send_request("/v1/health", token=token).status for token in (old_token, server.token)] == [401, 200]


def test_empty_token_file_does_not_authorize_empty_token(server):
    get_token_path(server.data_directory, "writer").write_text("")
    assert server.send_request("/v1/check", {"text": ""}, headers={"Authorization": "Bearer "}).status == 401
    server.token = rotate_token(server.data_directory, "writer")


@pytest.mark.parametrize("route", ["status", "library", "jobs", "withdrawn", "try", "extension"])
def test_admin_routes_reject_api_token(server, route):
    assert server.send_request(f"/admin/api/{route}", None if route in ("status", "library") else {}).status == 401


def test_server_reloads_changed_model(server, tmp_path):
    tagger_directory = shutil.copytree(DEFAULT_MODEL_DIRECTORY / "entities", tmp_path / "model" / "entities")
    metadata = json.loads((tagger_directory / "meta.json").read_bytes())
    (tagger_directory / "meta.json").write_text(json.dumps(metadata | {"sources": ["our ward"]}))
    install_model(tagger_directory.parent, server.data_directory, validate_model=lambda _: None)
    wait_until(
        lambda: server.send_admin_request("status").json["model"]["parts"]["entities"]["sources"] == ["our ward"]
    )
    reset_model(server.data_directory)
    wait_until(lambda: server.send_admin_request("status").json["model"]["is_starter"])


def test_upload_is_imported_without_writing_raw_text_to_disk(server):
    upload = encode_json_lines(make_notes(SECOND_SAMPLE)).replace("。".encode(), "。电话13812345678。".encode())
    padding = b"\n" + b" " * limits.MAX_BODY_BYTES
    job_status = server.run_job("import", {"notes.jsonl": upload + padding})
    assert (job_status["state"], job_status["counts"]["new"]) == ("done", 4)
    assert server.suggests_sample(SECOND_SAMPLE)
    assert not find_files_containing(server.data_directory.root.parent, "13812345678")
    if sys.platform == "linux":  # old indexes must be unmapped, or Windows cannot delete them
        wait_until(lambda: ".npy (deleted)" not in Path(f"/proc/{server.process.pid}/maps").read_text())


def test_tls_server_enforces_rate_limit_and_stops_gracefully(imported_data_directory, tmp_path):
    certificate_path, key_path = create_certificate(tmp_path)
    imported_data_directory.ensure_path("settings.toml").write_text("requests_per_second = 1\nbehind_proxy = true")
    options, ssl_context = (
        ["--tls-certificate", certificate_path, "--tls-key", key_path],
        ssl.create_default_context(cafile=certificate_path),
    )
    with (
        ServerProcess(imported_data_directory, *options, ssl_context=ssl_context) as server,
        open_socket(server) as idle_socket,
    ):
        assert server.suggests_sample(FIRST_SAMPLE)
        rate_limited_response = wait_until(
            lambda: (response := server.send_request("/v1/health")).status == 429 and response
        )
        assert rate_limited_response.headers["Retry-After"] == "1"
        assert server.send_request("/v1/health", headers={"X-Forwarded-For": "127.0.0.1, 10.0.0.7"}).status == 200
        if sys.platform != "win32":  # Windows has no SIGTERM
            server.process.terminate()
            assert server.process.wait(30) == 0
            assert idle_socket.recv(1) == b""
            assert server.log.endswith("Stopped\n")
