"""The HTTP server in front of the WSGI application.

One event loop buffers each complete request in memory before a worker thread receives it. A slow or idle client
therefore occupies only a socket, and no request is written to disk.
"""

import asyncio
import io
import ipaddress
import ssl
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

from tornado.http1connection import HTTP1Connection, HTTP1ServerConnection
from tornado.httpserver import HTTPServer
from tornado.httputil import (
    HTTPConnection,
    HTTPHeaders,
    HTTPMessageDelegate,
    HTTPServerConnectionDelegate,
    ResponseStartLine,
)
from werkzeug.exceptions import HTTPException, ServiceUnavailable, TooManyRequests
from werkzeug.test import run_wsgi_app

from yibi.core.request_priority import completions_idle
from yibi.web import limits
from yibi.web.app import START_TIME_KEY, WebApplication

# These run on the event loop: a thread handoff is slow relative to their work, and they must not queue behind long
# extractions.
_INLINE_ROUTES = {"/v1/complete", "/v1/health"}
_MAX_INLINE_BODY_BYTES = 32 * 2**10
# These share one thread: more threads would not be faster, and would take longer to yield to a completion.
_SERIAL_ROUTES = {"/v1/paragraphs"}
_WORKER_RESUME_DELAY_SECONDS = 0.0003


class _BufferedResponse(NamedTuple):
    start_line: ResponseStartLine
    headers: HTTPHeaders
    body: bytes


class HttpServer(HTTPServerConnectionDelegate):
    """Accepts connections and schedules their requests on `application`, which may be replaced while serving."""

    def __init__(self, application: WebApplication, ssl_context: ssl.SSLContext | None) -> None:
        self.application = application
        self.scheme = "https" if ssl_context else "http"
        self.rate_limiter = limits.RateLimiter(application.settings.requests_per_second)
        self.worker_executor = ThreadPoolExecutor(limits.WORKER_THREAD_COUNT)
        self.serial_executor = ThreadPoolExecutor(1)
        self.pending_responses: set[asyncio.Future[_BufferedResponse]] = set()
        self._resume_timer: asyncio.TimerHandle | None = None
        self._client_addresses: dict[HTTP1ServerConnection, str] = {}  # least recently used connection first
        self.tornado_server = HTTPServer(
            self,
            ssl_options=ssl_context,
            max_header_size=limits.MAX_HEADER_BYTES,
            max_buffer_size=limits.MEGABYTE,
            max_body_size=sys.maxsize,  # Tornado would reject a large body without an error message
            idle_connection_timeout=limits.IDLE_TIMEOUT_SECONDS,
            body_timeout=limits.BODY_TIMEOUT_SECONDS,
        )

    def start_request(self, server_conn: Any, request_conn: HTTPConnection) -> HTTPMessageDelegate:
        """Mark `server_conn` as the most recently used connection, and return a handler for its next request."""
        assert isinstance(request_conn, HTTP1Connection)
        self._client_addresses.pop(server_conn, None)
        self._client_addresses[server_conn] = client_address = server_conn.context.remote_ip
        if len(self._client_addresses) > limits.MAX_CONNECTION_COUNT:
            self._evict_connection()
        return _RequestHandler(self, request_conn, client_address)

    def _evict_connection(self) -> None:
        """Close the least recently used connection of the client with the most, so that new clients can connect."""
        self._client_addresses = addresses = {
            connection: address
            for connection, address in self._client_addresses.items()
            if not connection.stream.closed()
        }
        if len(addresses) > limits.MAX_CONNECTION_COUNT:
            [(busiest_address, _)] = Counter(addresses.values()).most_common(1)
            next(connection for connection, address in addresses.items() if address == busiest_address).stream.close()

    @contextmanager
    def pause_worker_threads(self) -> Iterator[None]:
        """Make worker threads yield during the block. They resume unless another inline request follows immediately."""
        if self._resume_timer:
            self._resume_timer.cancel()
        completions_idle.clear()
        try:
            yield
        finally:
            loop = asyncio.get_running_loop()
            self._resume_timer = loop.call_later(_WORKER_RESUME_DELAY_SECONDS, completions_idle.set)

    async def close(self, timeout_seconds: float) -> None:
        """Stop accepting connections, wait up to `timeout_seconds` for pending requests, and close all connections."""
        self.tornado_server.stop()
        if self.pending_responses:
            await asyncio.wait(self.pending_responses, timeout=timeout_seconds)
        await self.tornado_server.close_all_connections()
        for executor in self.worker_executor, self.serial_executor:
            executor.shutdown(wait=False, cancel_futures=True)


class _RequestHandler(HTTPMessageDelegate):
    """Buffers one request, enforces the rate and size limits, and sends the response."""

    def __init__(self, server: HttpServer, connection: HTTP1Connection, client_address: str) -> None:
        self._server, self._connection, self._client_address = server, connection, client_address
        self._body = io.BytesIO()
        self._is_rejected = False

    def headers_received(self, start_line: Any, headers: HTTPHeaders) -> None:
        """Reject the request before its body is read if it exceeds the rate limit or declares too large a body."""
        self._application = self._server.application
        if self._application.settings.behind_proxy:
            self._client_address = _parse_forwarded_address(headers) or self._client_address
        self._environ = _build_environ(start_line, headers, self._server.scheme, self._client_address)
        content_length = headers.get("Content-Length", "")
        body_size = int(content_length) if content_length.isdecimal() and len(content_length) < 20 else 0
        rate_limiter = self._server.rate_limiter
        if not rate_limiter.try_acquire(self._client_address):
            message = f"This address exceeded the limit of {rate_limiter.requests_per_second} requests per second."
            self._reject_request(TooManyRequests(message, retry_after=1))
        elif self._enforce_size_limit(body_size) and body_size > limits.MAX_BODY_BYTES:
            self._connection.set_body_timeout(limits.UPLOAD_TIMEOUT_SECONDS)
        if self._is_rejected and "Expect" in headers:
            self._connection.finish()  # the client is waiting for 100 Continue, so no body will arrive

    def data_received(self, chunk: bytes) -> None:
        # A rejected body is read and discarded: a client that is disconnected while sending never sees the error.
        if not self._is_rejected and self._enforce_size_limit(self._body.tell() + len(chunk)):
            self._body.write(chunk)

    def finish(self) -> None:
        """Run the buffered request on the event loop or a worker thread, or reject it if the queue is full."""
        server, path = self._server, self._environ["PATH_INFO"]
        if self._is_rejected:
            pass
        elif path in _INLINE_ROUTES and self._body.tell() <= _MAX_INLINE_BODY_BYTES:
            with server.pause_worker_threads():
                self._send_response(self._run_application())
        elif len(server.pending_responses) >= limits.MAX_PENDING_REQUESTS:
            message = f"The server has {limits.MAX_PENDING_REQUESTS} pending requests, which is the limit. Retry later."
            self._reject_request(ServiceUnavailable(message, retry_after=1))
        else:
            executor = server.serial_executor if path in _SERIAL_ROUTES else server.worker_executor
            future = asyncio.get_running_loop().run_in_executor(executor, self._run_application)
            server.pending_responses.add(future)
            future.add_done_callback(self._on_response_ready)
            self._connection.set_close_callback(partial(_cancel_request, future))
            return
        self._connection.finish()

    def _on_response_ready(self, future: asyncio.Future[_BufferedResponse]) -> None:
        self._server.pending_responses.remove(future)
        if not future.cancelled():
            self._send_response(future.result())
            self._connection.finish()

    def _enforce_size_limit(self, body_size: int) -> bool:
        """Return whether a body of `body_size` bytes is allowed, and reject the request if it is not."""
        try:
            self._application.body_size_policy.validate_size(body_size, self._environ.get("HTTP_AUTHORIZATION", ""))
        except HTTPException as error:
            self._reject_request(error)
        return not self._is_rejected

    def _reject_request(self, error: HTTPException) -> None:
        """Discard the buffered body and respond with `error`."""
        self._is_rejected, self._body = True, io.BytesIO()
        response = self._application.create_error_response(self._environ, error)
        self._send_response(_buffer_response(response, self._environ))

    def _run_application(self) -> _BufferedResponse:
        self._environ |= {"wsgi.input": self._body, "CONTENT_LENGTH": str(self._body.tell())}
        self._body.seek(0)
        return _buffer_response(self._application.app, self._environ)

    def _send_response(self, response: _BufferedResponse) -> None:
        # Write the headers and the body together, so that Nagle's algorithm delays neither.
        self._connection.write_headers(response.start_line, response.headers, response.body)


def _buffer_response(wsgi_app: WSGIApplication, environ: WSGIEnvironment) -> _BufferedResponse:
    """Call `wsgi_app` with `environ`, and return its complete response."""
    chunks, status, wsgi_headers = run_wsgi_app(wsgi_app, environ, buffered=True)
    headers = HTTPHeaders()
    for name, value in wsgi_headers:
        headers.add(name, value)
    return _BufferedResponse(ResponseStartLine("HTTP/1.1", int(status[:3]), status[4:]), headers, b"".join(chunks))


def _cancel_request(future: asyncio.Future[_BufferedResponse]) -> None:
    """Cancel `future` on disconnect. Browsers time out and retry, so stale requests would fill the queue."""
    future.cancel()


def _parse_forwarded_address(headers: HTTPHeaders) -> str | None:
    """Return the last X-Forwarded-For address in `headers`, or None if it is invalid.

    The proxy appends that address itself; the client can forge the earlier ones.
    """
    last_address = headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    try:
        return str(ipaddress.ip_address(last_address.partition("%")[0]))
    except ValueError:
        return None


def _build_environ(start_line: Any, headers: HTTPHeaders, scheme: str, client_address: str) -> WSGIEnvironment:
    """Return the WSGI environ for the request with `start_line` and `headers`, without its body."""
    path, _, query = start_line.path.partition("?")
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items() if "_" not in name}
    for framing_header in "HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING":  # the application gets a buffered body
        environ.pop(framing_header, None)
    return environ | {
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "REQUEST_METHOD": start_line.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "REMOTE_ADDR": client_address,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": start_line.version,
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scheme,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
        START_TIME_KEY: time.perf_counter(),
    }
