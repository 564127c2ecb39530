"""Servers for the browser tests: a restartable `yibi serve`, a recording proxy and a static site."""

import contextlib
import http.client
import json
import mimetypes
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.cli import YIBI_COMMAND, run_yibi
from tests.support.polling import wait_until
from tests.support.server import ApiClient


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server_socket:
        return server_socket.getsockname()[1]


def is_listening(port):
    """Return whether the loopback `port` accepts connections."""
    with socket.socket() as client_socket:
        return client_socket.connect_ex(("127.0.0.1", port)) == 0


class RestartableServer(ApiClient):
    """Runs `yibi serve` on `data_directory_path`, allowing `site_origins`. It keeps its port across restarts."""

    def __init__(self, data_directory_path, site_origins=()):
        self.environment = os.environ | {"YIBI_HOME": str(data_directory_path)}
        self.options = [argument for origin in site_origins for argument in ("--site", origin)]
        super().__init__(find_free_port(), self.run_command("token").strip())
        self.url = f"http://127.0.0.1:{self.port}"

    def run_command(self, *arguments):
        """Run `yibi` with `arguments` on this server's data directory, and return its stdout."""
        return run_yibi(*arguments, environment=self.environment).stdout

    def start(self):
        """Start the process, and wait until it passes the health check."""
        command = [*YIBI_COMMAND, "serve", "--port", str(self.port), *self.options]
        self.process = subprocess.Popen(command, env=self.environment)
        wait_until(self._is_ready, timeout_seconds=240)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, f"yibi serve exited with code {self.process.returncode}"
        with contextlib.suppress(OSError):
            return self.send_request("/v1/health").status == 200


class BackgroundHttpServer(ThreadingHTTPServer):
    """A loopback server on a daemon thread. Subclasses define `build_response(request) -> (status, headers, body)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        # If the browser has disconnected or the upstream server is down, close the connection without a response.
        with contextlib.suppress(OSError):
            status, headers, body = self.server.build_response(self)
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_OPTIONS = do_GET


class RecordingProxy(BackgroundHttpServer):
    """Forwards requests to `server`, and appends each `(route, body)` to `recorded_requests`.

    A route in `stubbed_responses` gets that JSON body instead.
    """

    def __init__(self, server):
        super().__init__()
        self.upstream_port = server.port
        self.recorded_requests = []
        self.pending_requests = []
        self.stubbed_responses = {}
        self._responses_enabled = threading.Event()
        self._responses_enabled.set()

    def get_request_bodies(self, route):
        """Return the parsed bodies of the recorded requests to the /v1 `route`."""
        return [body for recorded_route, body in self.recorded_requests if recorded_route == route]

    @contextlib.contextmanager
    def delay_responses(self):
        """Block all responses inside the `with` block. On exit, release them and wait until none is pending."""
        self._responses_enabled.clear()
        try:
            yield
        finally:
            self._responses_enabled.set()
        wait_until(lambda: not self.pending_requests)

    def build_response(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.pending_requests.append(request)
        try:
            if body:
                self.recorded_requests.append((request.path.removeprefix("/v1/"), json.loads(body)))
            response = self._forward_request(request, body)
            self._responses_enabled.wait()
            return response
        finally:
            self.pending_requests.remove(request)

    def _forward_request(self, request, body):
        if stubbed_body := self.stubbed_responses.get(request.path.removeprefix("/v1/")):
            return 200, [("Content-Type", "application/json")], json.dumps(stubbed_body).encode()
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.upstream_port, timeout=60)) as connection:
            connection.request(request.command, request.path, body, headers)
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()


class StaticSite(BackgroundHttpServer):
    """Serves `pages` and `directories`.

    `pages` maps a URL path to its text, or to a function from the request target to its text. `directories` maps a URL
    prefix to a `Path`.
    """

    def __init__(self):
        super().__init__()
        # Serves the same pages, but browsers treat it as a different site.
        self.cross_site_origin = f"http://localhost:{self.server_port}"
        self.pages = {}
        self.directories = {}

    def add_page(self, body, path="/page.html"):
        """Serve an HTML page with `body` at `path`, and return its URL."""
        self.pages[path] = f'<!doctype html><html lang="zh-CN"><meta charset="utf-8"><body>{body}</body></html>'
        return self.origin + path

    def build_response(self, request):
        url_path = urlsplit(request.path).path
        content_type = mimetypes.guess_type(url_path)[0] or "application/json"
        headers = [("Content-Type", f"{content_type}; charset=utf-8")]
        if page := self.pages.get(url_path):
            text = page(request.path) if callable(page) else page
            return 200, [*headers, ("Cache-Control", "no-store")], text.encode()
        for prefix, directory in self.directories.items():
            file_path = directory / url_path.removeprefix(prefix)
            if url_path.startswith(prefix) and file_path.is_file():
                return 200, [*headers, ("Cache-Control", "max-age=600")], file_path.read_bytes()
        return 404, [], b""
