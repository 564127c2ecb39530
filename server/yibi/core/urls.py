"""Parse the URLs that an administrator enters, and normalize them as a browser does."""

import ipaddress
import re
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from yibi.core.errors import YibiError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOSTNAME_PATTERN = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


class ParsedUrl(NamedTuple):
    """An HTTP or HTTPS URL with an ASCII host, an explicit port and no trailing slash."""

    scheme: str
    host: str
    port: int
    path: str

    @classmethod
    def parse(cls, url: str) -> Self:
        """Parse and normalize `url`. Raise `YibiError` if it is malformed or contains a wildcard or credentials."""
        invalid_url_error = YibiError(
            f"Invalid URL {url!r}: expected a URL such as https://ehr.hospital.cn or http://10.0.0.5:8080.",
            "invalid_url",
            url=url,
        )
        if "*" in url:
            raise YibiError(
                f"{url!r} contains a wildcard. List each origin in full, so that Yibi runs on no other.",
                "wildcard_url",
                url=url,
            )
        try:
            parts = urlsplit(url.strip())
            host, port = parts.hostname or "", parts.port
            host = f"[{ipaddress.IPv6Address(host)}]" if ":" in host else host.encode("idna").decode()
        except ValueError:
            raise invalid_url_error from None
        is_valid_host = ":" in host or _HOSTNAME_PATTERN.fullmatch(host)
        if parts.scheme not in _DEFAULT_PORTS or "@" in parts.netloc or not is_valid_host:
            raise invalid_url_error
        return cls(parts.scheme, host, port or _DEFAULT_PORTS[parts.scheme], parts.path.rstrip("/"))

    @property
    def origin(self) -> str:
        """Return the origin as a browser serializes it, omitting a default port."""
        port_suffix = "" if self.port == _DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port_suffix}"

    @property
    def is_unencrypted(self) -> bool:
        """Return whether requests to this URL cross the network without TLS."""
        return self.scheme == "http" and self.host not in _LOOPBACK_HOSTS
