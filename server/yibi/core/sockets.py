"""The listening socket and the TLS context that the server settings describe."""

import errno
import ipaddress
import socket
import ssl

from yibi.core.errors import YibiError
from yibi.core.settings import ServerSettings

_BIND_ERROR_HINTS = {
    errno.EADDRINUSE: "the port is in use. Stop the process that listens on it, or pass another --port",
    errno.EACCES: "permission denied. Pass a --port above 1023",
    errno.EADDRNOTAVAIL: "no local network interface has this address. Pass a local address as --host",
}


def create_ssl_context(settings: ServerSettings) -> ssl.SSLContext | None:
    """Return the server's TLS context, or None if `settings` has no certificate.

    Raises `YibiError` if `settings` would send notes over the network unencrypted.
    """
    address = ipaddress.ip_address(settings.host)
    if not (address.is_loopback or settings.tls_certificate or settings.behind_proxy):
        raise YibiError(
            f"Listening on {settings.host} would send notes over the network unencrypted. "
            "Pass --tls-certificate and --tls-key, or --behind-proxy if a reverse proxy terminates TLS."
        )
    if address.is_unspecified and not settings.names:
        raise YibiError(f"--host {settings.host} requires a --name for each host name or address that browsers use.")
    if not settings.tls_certificate:
        if settings.tls_key:
            raise YibiError("--tls-key requires --tls-certificate.")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Without `password`, OpenSSL would prompt on a terminal, which a service does not have.
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise YibiError(
            f"Cannot load the TLS certificate {settings.tls_certificate} and its key: {error.strerror}. "
            "Both must be readable PEM files, and the key must match the certificate and have no password."
        ) from None
    return context


def create_socket(settings: ServerSettings) -> socket.socket:
    """Return a socket that listens on `settings.host` and `settings.port`."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        hint = _BIND_ERROR_HINTS.get(error.errno or 0, error.strerror)
        raise YibiError(f"Cannot listen on {settings.url_host}:{settings.port}: {hint}.") from None


def check_bindable(settings: ServerSettings) -> None:
    """Raise `YibiError` if a server could not listen with `settings`, so that it fails before loading anything."""
    create_ssl_context(settings)
    create_socket(settings).close()
