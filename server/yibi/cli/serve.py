"""The `yibi serve` command."""

from pathlib import Path
from typing import Annotated

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("serve")
def start_server(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on. Default: 8765.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The IP address to listen on. Default: 127.0.0.1.")
    ] = None,
    host_names: Annotated[
        list[str] | None,
        typer.Option("--name", metavar="HOST", help="A host name or address that browsers use. May be repeated."),
    ] = None,
    site_origins: Annotated[
        list[str] | None,
        typer.Option("--site", metavar="ORIGIN", help="An EHR origin that uses the embed script. May be repeated."),
    ] = None,
    tls_certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A PEM file with the certificate, followed by its chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A PEM file with the certificate's unencrypted private key.")
    ] = None,
    behind_proxy: Annotated[bool, typer.Option("--behind-proxy", help="A reverse proxy terminates TLS.")] = False,
    snapshot_path: Annotated[
        Path | None,
        typer.Option("--replica", metavar="FILE", help="Serve this snapshot read-only, and reload it when it changes."),
    ] = None,
) -> None:
    """Serve the API and the admin page.

    These options override settings.toml in the data directory. A non-loopback --host requires --tls-certificate or
    --behind-proxy.
    """
    from yibi.core.settings import ServerSettings
    from yibi.core.sockets import check_bindable
    from yibi.startup import create_service
    from yibi.web.admin import register_admin_page
    from yibi.web.app import WebApplication
    from yibi.web.lifecycle import limit_malloc_arenas, run_server

    limit_malloc_arenas()
    data_directory = DataDirectory.from_environment()
    settings = ServerSettings.load(
        data_directory,
        port=port,
        host=host,
        names=host_names or None,
        sites=site_origins or None,
        tls_certificate=tls_certificate,
        tls_key=tls_key,
        behind_proxy=behind_proxy or None,
    )
    check_bindable(settings)
    if snapshot_path:
        from yibi.web.replica import create_replica_provider

        extraction_directory = data_directory.ensure_path(f"replica-{settings.port}")
        run_server(create_replica_provider(snapshot_path, extraction_directory, settings), _print_server_url)
    else:
        application = WebApplication(create_service(data_directory, show_progress_bar), settings)
        register_admin_page(application)
        run_server(lambda: application, _print_server_and_admin_urls)


def _print_server_url(url: str) -> None:
    print(f"Serving on {url}", flush=True)


def _print_server_and_admin_urls(url: str) -> None:
    _print_server_url(url)
    print(f"The admin page is at {url}/admin/ (`yibi token --admin` prints its token)", flush=True)
