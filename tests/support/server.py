"""An API client, and a `yibi serve` subprocess to use it with."""

import http.client
import json
import os
import re
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.support.cli import YIBI_COMMAND
from tests.support.polling import wait_until

from yibi.core.auth_tokens import get_or_create_token


class HttpResponse(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class ApiClient:
    """Sends requests with `token` to a loopback `port`, over TLS if there is an `ssl_context`."""

    def __init__(self, port, token, ssl_context=None):
        self.port, self.token, self.ssl_context = port, token, ssl_context

    def open_connection(self):
        if self.ssl_context:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self.ssl_context)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send_request(self, path, body=None, token=None, headers=None):
        """GET `path`, or POST `body` to it, and return the `HttpResponse`. A dict `body` is sent as JSON."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Authorization": f"Bearer {token or self.token}", **(headers or {})}
        with closing(self.open_connection()) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return HttpResponse(response.status, response.headers, response.read())

    def post_json(self, route, **body):
        """POST `body` to the /v1 `route`, assert status 200, and return the parsed response."""
        response = self.send_request(f"/v1/{route}", body)
        assert response.status == 200, response.body
        return response.json

    def suggests_sample(self, sample):
        """Return whether the server completes the prefix of `sample` with the start of its continuation."""
        prefix, continuation = sample
        candidates = self.post_json("complete", before=prefix)["candidates"]
        return any(continuation[:4] in candidate["text"] for candidate in candidates)


class ServerProcess(ApiClient):
    """A context manager that runs `yibi serve` with `options` on `data_directory` and a free port."""

    def __init__(
        self,
        data_directory,
        *options,
        program=YIBI_COMMAND,
        environment=os.environ,
        ssl_context=None,
        subcommand="serve",
    ):
        self.data_directory, self.ssl_context = data_directory, ssl_context
        self._log_directory = tempfile.TemporaryDirectory()
        self._log_path = Path(self._log_directory.name) / "log"
        with self._log_path.open("wb") as log_file:
            command = [*program, subcommand, "--port", "0", *options]
            environment = {**environment, "YIBI_HOME": str(data_directory.root)}
            self.process = subprocess.Popen(command, env=environment, stdout=log_file, stderr=log_file)

    def __enter__(self):
        try:
            self.url, port = wait_until(self._find_url_in_log, timeout_seconds=120).groups()
        except BaseException:
            self.__exit__()
            raise
        self.port, self.token = int(port), get_or_create_token(self.data_directory, "writer")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._log_directory.cleanup()

    @property
    def log(self):
        """The process's combined stdout and stderr so far."""
        return self._log_path.read_text(encoding="utf-8", errors="replace")

    def send_admin_request(self, route, body=None):
        """Send `body` to the admin API's `route` with the admin token, and return the `HttpResponse`."""
        return self.send_request(f"/admin/api/{route}", body, get_or_create_token(self.data_directory, "admin"))

    def run_job(self, action, files, **job_options):
        """Run the admin job `action` on `files` (a dict of name to bytes), and return its final status."""
        file_sizes = [{"name": name, "size": len(content)} for name, content in files.items()]
        job_request = json.dumps({"action": action, "files": file_sizes, **job_options}).encode()
        assert self.send_admin_request("jobs", b"".join([job_request, b"\n", *files.values()])).status == 202
        wait_until(lambda: self.send_admin_request("status").json["job"]["state"] != "running", timeout_seconds=120)
        return self.send_admin_request("status").json["job"]

    def _find_url_in_log(self):
        assert self.process.poll() is None, self.log
        return re.search(r"(https?://[^\s/]+:(\d+))\S*\s", self.log)
