"""The main server and two replicas behind nginx, configured with deploy/nginx.conf."""

import os
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from tests.support.files import create_certificate, find_files_containing
from tests.support.http_servers import find_free_port, is_listening
from tests.support.polling import wait_until
from tests.support.repository import REPOSITORY_ROOT
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE, make_notes
from tests.support.server import ApiClient, ServerProcess

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.indexing.operations import import_notes
from yibi.maintenance.snapshot import publish_snapshot

NGINX_PATH = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX_PATH, reason="nginx is not installed")


@contextmanager
def run_nginx(directory, upstream_servers):
    """Run nginx in `directory` in front of `upstream_servers` (the main server first), and yield an `ApiClient`."""
    port, (certificate_path, _) = find_free_port(), create_certificate(directory)
    site_config = (REPOSITORY_ROOT / "deploy/nginx.conf").read_text()
    site_config = site_config.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/yibi/", f"{directory}/")
    for last_octet, server in enumerate(upstream_servers, 10):
        site_config = site_config.replace(f"10.0.0.{last_octet}:8765", f"127.0.0.1:{server.port}")
    assert "10.0.0." not in site_config
    temp_paths = "".join(f"{name}_temp_path {name};" for name in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    main_config = "daemon off; master_process off; pid nginx.pid; error_log nginx.log warn; events {}"
    (directory / "nginx.conf").write_text(f"{main_config} http {{ access_log off; {temp_paths}\n{site_config} }}")

    def is_ready():
        assert process.poll() is None
        return is_listening(port)

    with subprocess.Popen([NGINX_PATH, "-p", directory, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            wait_until(is_ready)
            yield ApiClient(port, upstream_servers[0].token, ssl.create_default_context(cafile=certificate_path))
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(shared_imported_directory, tmp_path_factory):
    """Yield a running main server, two replicas of its snapshot, and nginx in front of them."""
    directory = tmp_path_factory.mktemp("cluster")
    data_directory = DataDirectory(shutil.copytree(shared_imported_directory.root, directory / "main"))
    snapshot_path = directory / "snapshot.zip"
    publish_snapshot(data_directory, snapshot_path)
    with ExitStack() as stack:
        main_server = stack.enter_context(ServerProcess(data_directory, "--behind-proxy"))
        replica_options = "--behind-proxy", "--replica", snapshot_path
        replicas = [
            stack.enter_context(ServerProcess(DataDirectory(directory / name), *replica_options))
            for name in ("replica-1", "replica-2")
        ]
        for replica in replicas:
            replica.token = main_server.token
        proxy = stack.enter_context(run_nginx(directory, [main_server, *replicas]))
        yield SimpleNamespace(
            directory=directory, snapshot_path=snapshot_path, main_server=main_server, replicas=replicas, proxy=proxy
        )


def get_completion_count(server):
    """Return the number of successful /v1/complete requests in the metrics of `server`."""
    [metric_line] = [
        line
        for line in server.send_request("/metrics").body.decode().splitlines()
        if line.startswith('yibi_requests_total{route="/v1/complete",status="200"}')
    ] or ["0"]
    return float(metric_line.split()[-1])


def test_replica_is_read_only_without_key_or_admin_page(cluster):
    replica = cluster.replicas[0]
    library_key = cluster.main_server.data_directory.ensure_path("library.key").read_text()
    assert not find_files_containing(replica.data_directory.root, library_key)
    assert replica.send_request("/admin/").status == 404
    assert replica.send_request("/v1/phrases/save", {"writer": "a", "phrases": []}).status == 403


def test_nginx_does_not_buffer_request_bodies_to_disk(cluster):
    assert cluster.proxy.send_request("/v1/check", b'{"text": ""}' + b" " * 3 * 2**20).status == 200
    admin_token = get_or_create_token(cluster.main_server.data_directory, "admin")
    assert "Invalid JSON" in cluster.proxy.send_request("/admin/api/jobs", b"\n" * 6 * 2**20, admin_token).json["error"]
    assert "temporary file" not in (cluster.directory / "nginx.log").read_text()


def test_replica_keeps_previous_snapshot_if_new_one_is_corrupt(cluster):
    replica, snapshot_bytes = cluster.replicas[0], cluster.snapshot_path.read_bytes()
    cluster.snapshot_path.write_bytes(snapshot_bytes[: len(snapshot_bytes) // 2])
    wait_until(lambda: any("ERROR" in line and str(cluster.snapshot_path) in line for line in replica.log.splitlines()))
    assert replica.suggests_sample(FIRST_SAMPLE)
    cluster.snapshot_path.write_bytes(snapshot_bytes)


def test_replicas_load_notes_and_phrases_from_next_snapshot(cluster):
    phrase = {"trigger": "ybqk", "text": "一般情况良好。"}
    assert cluster.proxy.send_request("/v1/phrases/save", {"writer": "a", "phrases": [phrase]}).status == 200
    import_notes(cluster.main_server.data_directory, make_notes(SECOND_SAMPLE), ignore_progress)
    assert not cluster.proxy.suggests_sample(SECOND_SAMPLE)
    publish_snapshot(cluster.main_server.data_directory, cluster.snapshot_path)
    wait_until(lambda: all(replica.suggests_sample(SECOND_SAMPLE) for replica in cluster.replicas))
    assert cluster.proxy.post_json("complete", before="ybqk", writer="a")["candidates"][0]["kind"] == "personal"
    wait_until(lambda: len(list(cluster.replicas[0].data_directory.root.glob("replica-*/*"))) == 1)


def test_proxy_loses_no_request_when_replica_is_killed_under_load(cluster):
    killed_replica, surviving_replica = cluster.replicas
    initial_count = get_completion_count(killed_replica)

    def request_completion(request_index):
        if request_index == 100:
            assert get_completion_count(killed_replica) > initial_count
            killed_replica.process.kill()
        return cluster.proxy.suggests_sample(FIRST_SAMPLE)

    with ThreadPoolExecutor(6) as executor:
        assert all(executor.map(request_completion, range(250)))
    assert get_completion_count(surviving_replica) >= 140
    assert get_completion_count(cluster.main_server) == 0
