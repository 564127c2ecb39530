"""Read-only replica mode: serve a published snapshot, and reload it when the file is replaced."""

from collections.abc import Callable
from pathlib import Path

from flask import abort, request

from yibi.core.file_cache import FileBackedValue
from yibi.core.settings import ServerSettings
from yibi.maintenance.snapshot import SnapshotLoader
from yibi.web.app import WebApplication
from yibi.web.metrics import RequestMetrics

_WRITE_ROUTES = {"/v1/phrases/save", "/v1/phrases/delete"}


def create_replica_provider(
    snapshot_path: Path, extraction_directory: Path, settings: ServerSettings
) -> Callable[[], WebApplication]:
    """Return a function that returns the application for the latest valid snapshot at `snapshot_path`.

    Snapshots are extracted into `extraction_directory`. A corrupt or partly copied one leaves the previous one active.
    """
    snapshot_loader, metrics = SnapshotLoader(snapshot_path, extraction_directory), RequestMetrics()

    def load_application() -> WebApplication:
        application = WebApplication(snapshot_loader.load_service(), settings, metrics)
        application.app.before_request(_reject_writes)
        return application

    snapshot_loader.remove_unused_directories()
    cached_application = FileBackedValue(snapshot_path, load_application)
    current_application = cached_application.get()

    def get_application() -> WebApplication:
        nonlocal current_application
        # Keep the previous snapshot's files until the next call, so that its pending requests can finish.
        previous_application, current_application = current_application, cached_application.get()
        snapshot_loader.remove_unused_directories(
            previous_application.service.data_directory, current_application.service.data_directory
        )
        return current_application

    return get_application


def _reject_writes() -> None:
    if request.path in _WRITE_ROUTES and request.method == "POST":
        abort(403, "This server is a read-only replica. Configure the proxy to route /v1/phrases/ to the main server.")
