"""Limits on request size, duration, concurrency and rate."""

import time
from collections import Counter

from werkzeug.exceptions import RequestEntityTooLarge

from yibi.web.auth import TokenAuthenticator, create_unauthorized_error

MEGABYTE = 2**20

MAX_HEADER_BYTES = 32 * 2**10
MAX_UNAUTHENTICATED_BODY_BYTES = 64 * 2**10
MAX_BODY_BYTES = 4 * MEGABYTE
MAX_UPLOAD_BYTES = 200 * MEGABYTE

IDLE_TIMEOUT_SECONDS = 75  # longer than nginx's upstream keep-alive timeout, so that nginx closes the connection
BODY_TIMEOUT_SECONDS = 30
UPLOAD_TIMEOUT_SECONDS = 600

MAX_CONNECTION_COUNT = 480  # `select` on Windows supports 512 sockets
WORKER_THREAD_COUNT = 4
MAX_PENDING_REQUESTS = 64  # running on a worker thread, or queued for one


class BodySizePolicy:
    """Limits the size of a request body according to the request's token."""

    def __init__(self) -> None:
        self._limits: list[tuple[TokenAuthenticator, int]] = []

    def add_limit(self, authenticator: TokenAuthenticator, max_bytes: int) -> None:
        """Allow bodies of up to `max_bytes` in requests that `authenticator` accepts."""
        self._limits.append((authenticator, max_bytes))

    def validate_size(self, body_size: int, authorization_header: str) -> None:
        """Raise a 401 or 413 error if `authorization_header` does not permit a body of `body_size` bytes."""
        if body_size <= MAX_UNAUTHENTICATED_BODY_BYTES:
            return
        for authenticator, max_bytes in self._limits:
            if authenticator.has_valid_token(authorization_header):
                if body_size > max_bytes:
                    raise RequestEntityTooLarge(f"The request body exceeds the limit of {max_bytes // MEGABYTE} MB.")
                return
        raise create_unauthorized_error("writer")


class RateLimiter:
    """Limits the requests from each client address, in fixed windows of one second."""

    def __init__(self, requests_per_second: int) -> None:
        self.requests_per_second = requests_per_second
        self._window_start = 0
        self._request_counts: Counter[str] = Counter()

    def try_acquire(self, client_address: str) -> bool:
        """Count a request from `client_address`, and return whether it is within the limit."""
        if (current_second := int(time.monotonic())) != self._window_start:
            self._window_start, self._request_counts = current_second, Counter()
        self._request_counts[client_address] += 1
        return self._request_counts[client_address] <= self.requests_per_second
