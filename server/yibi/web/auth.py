"""Access control: bearer tokens, and validation of the Host and Origin headers."""

import hmac
import logging
import re
from collections.abc import Sequence

from flask import Flask, abort, request
from flask_cors import CORS
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from yibi.core.auth_tokens import Role, get_or_create_token, get_token_path
from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.file_cache import FileBackedValue

_LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
_EXTENSION_ORIGIN_PATTERN = re.compile(r"(?:chrome|moz)-extension://[0-9a-z-]+\Z")


class OriginPolicy:
    """Accepts requests to loopback or `hosts` from the server's own pages, a browser extension or `origins`."""

    def __init__(self, hosts: Sequence[str], origins: Sequence[str]) -> None:
        # Flask's TRUSTED_HOSTS is unsuitable: it never matches an IPv6 address.
        host_alternatives = "|".join(map(re.escape, [*_LOOPBACK_HOSTS, *hosts]))
        self._host_pattern = re.compile(rf"(?:{host_alternatives})(?::\d+)?", re.IGNORECASE)
        self._origin_patterns = [
            _EXTENSION_ORIGIN_PATTERN,
            *(re.compile(re.escape(origin) + r"\Z") for origin in origins),
        ]

    def init_app(self, app: Flask) -> None:
        """Make `app` validate every request, and send CORS headers on the /v1 routes."""
        resources = {"/v1/.*": {"origins": self._origin_patterns}}
        CORS(app, resources=resources, allow_headers=["Authorization", "Content-Type"], max_age=7200)
        app.before_request(self.validate_request)

    def validate_request(self) -> None:
        """Abort the current request with 400 if its Host header is not allowed, or 403 if its Origin is not."""
        host, origin = request.environ.get("HTTP_HOST", ""), request.environ.get("HTTP_ORIGIN", "")
        if not self._host_pattern.fullmatch(host):
            abort(400, "The Host header is not an allowed host name. Add it with `yibi serve --name`.")
        is_cross_origin = origin and origin.partition("://")[2] != host
        if is_cross_origin and not any(pattern.match(origin) for pattern in self._origin_patterns):
            abort(403, "The Origin header is not an allowed origin. Add it with `yibi serve --site`.")


class TokenAuthenticator:
    """Validates bearer tokens against the token file of `role`, which is reloaded when it changes."""

    def __init__(self, data_directory: DataDirectory, role: Role) -> None:
        self._data_directory, self._role = data_directory, role
        get_or_create_token(data_directory, role)  # an invalid file prevents startup
        self._token = FileBackedValue(get_token_path(data_directory, role), self._load_token)

    def _load_token(self) -> str | None:
        """Return the token, or None if its file is invalid. Emptying the file must revoke the previous token."""
        try:
            return get_or_create_token(self._data_directory, self._role)
        except (YibiError, OSError) as error:
            logging.getLogger("yibi").error("No %s token is accepted: %s", self._role, error)
            return None

    def get_token(self) -> str:
        """Return the current token. Raise `YibiError` if its file is invalid."""
        return self._token.get() or get_or_create_token(self._data_directory, self._role)

    def has_valid_token(self, authorization_header: str) -> bool:
        """Return whether `authorization_header` contains the current token, comparing in constant time."""
        scheme, _, token = authorization_header.partition(" ")
        if scheme.lower() != "bearer" or not (expected_token := self._token.get()):
            return False
        return hmac.compare_digest(token.strip().encode(), expected_token.encode())

    def require_token(self) -> None:
        """Raise `Unauthorized` unless the current request has a valid token."""
        if not self.has_valid_token(request.headers.get("Authorization", "")):
            raise create_unauthorized_error(self._role)


def create_unauthorized_error(role: Role) -> Unauthorized:
    """Return a 401 error that names the command that prints the token of `role`."""
    command = "yibi token --admin" if role == "admin" else "yibi token"
    message = f"The bearer token is missing or invalid. Run `{command}` to print it."
    return Unauthorized(message, www_authenticate=WWWAuthenticate("Bearer"))
