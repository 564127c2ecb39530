"""Server startup, the reload loop and graceful shutdown."""

import asyncio
import contextlib
import ctypes
import gc
import logging
import platform
import signal
import sys
from collections.abc import Callable

from yibi import __version__
from yibi.core.errors import YibiError
from yibi.core.sockets import create_socket, create_ssl_context
from yibi.web.app import WebApplication
from yibi.web.http_server import HttpServer
from yibi.web.limits import MAX_CONNECTION_COUNT

_RELOAD_INTERVAL_SECONDS = 1
_SHUTDOWN_TIMEOUT_SECONDS = 5
_M_ARENA_MAX = -8  # from glibc's malloc.h

_logger = logging.getLogger("yibi")


def run_server(get_application: Callable[[], WebApplication], on_ready: Callable[[str], object]) -> None:
    """Serve until SIGINT or SIGTERM, calling `on_ready` with the server's URL once it is listening.

    `get_application` is polled every second, and its latest result handles new requests.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    _logger.setLevel(logging.INFO)
    logging.getLogger("tornado.general").disabled = True  # its warnings quote client input
    sys.setswitchinterval(0.001)  # limits how long an extraction on a worker thread can delay a completion
    gc.set_threshold(30_000)  # more objects than one request allocates, so that they are freed before a collection
    _raise_open_file_limit()
    # Tornado needs the selector event loop, which is not the default on Windows.
    asyncio.run(_serve_until_stopped(get_application, on_ready), loop_factory=asyncio.SelectorEventLoop)


async def _serve_until_stopped(
    get_application: Callable[[], WebApplication], on_ready: Callable[[str], object]
) -> None:
    settings = get_application().settings
    server = HttpServer(get_application(), create_ssl_context(settings))
    listening_socket = create_socket(settings)
    listening_socket.setblocking(False)
    server.tornado_server.add_socket(listening_socket)

    loop, stop_event = asyncio.get_running_loop(), asyncio.Event()
    for signal_number in signal.SIGINT, signal.SIGTERM:
        signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop_event.set))
    url = f"{server.scheme}://{settings.url_host}:{listening_socket.getsockname()[1]}"
    _logger.info("Yibi %s is ready", __version__)
    await asyncio.to_thread(on_ready, url)  # it may block while a browser starts
    while not stop_event.is_set():
        try:
            server.application = await asyncio.to_thread(get_application)
            await asyncio.to_thread(server.application.reloader.reload_if_changed)
        except (YibiError, OSError) as error:
            _logger.error("Reload failed; keeping the loaded indexes and model: %s", error)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(stop_event.wait(), _RELOAD_INTERVAL_SECONDS)
    await server.close(_SHUTDOWN_TIMEOUT_SECONDS)
    _logger.info("Stopped")


def limit_malloc_arenas() -> None:
    """Make all threads share one glibc malloc arena. Call this before any thread starts.

    By default each thread gets an arena, which retains the peak memory of its largest request.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _raise_open_file_limit() -> None:
    """Raise the soft limit on file descriptors to cover `MAX_CONNECTION_COUNT`. The default on macOS is 256."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        required_limit = 4 * MAX_CONNECTION_COUNT
        if 0 <= soft_limit < required_limit:
            new_limit = required_limit if hard_limit < 0 else min(required_limit, hard_limit)
            resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))
