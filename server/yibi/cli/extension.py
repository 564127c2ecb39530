"""The `yibi extension` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from yibi.extension.manifest import Browser

app = typer.Typer()

_LOAD_INSTRUCTIONS = {
    Browser.CHROME: "open chrome://extensions or edge://extensions, turn on Developer mode, and choose Load unpacked",
    Browser.FIREFOX: "open about:debugging, choose This Firefox, then Load Temporary Add-on, and select manifest.json",
}


@app.command("extension")
def write_extension(
    site_urls: Annotated[
        list[str],
        typer.Option(
            "--site",
            metavar="ORIGIN",
            help="An EHR origin to run on, including its port. Repeat it for cross-origin frames that contain notes.",
        ),
    ],
    server_url: Annotated[
        str, typer.Option("--server", metavar="URL", help="The URL at which browsers reach `yibi serve`.")
    ],
    output_directory: Annotated[
        Path,
        typer.Option("--out", metavar="DIR", help="A new or empty directory, or an existing Yibi extension to update."),
    ],
    browser: Annotated[Browser, typer.Option(help="The target browser. Use chrome for Edge too.")] = Browser.CHROME,
    include_token: Annotated[
        bool,
        typer.Option("--token/--no-token", help="Include the writer token. Otherwise supply it by browser policy."),
    ] = True,
) -> None:
    """Write the browser extension, configured for your EHR and server."""
    from yibi.core.auth_tokens import get_or_create_token
    from yibi.core.data_directory import DataDirectory
    from yibi.core.urls import ParsedUrl
    from yibi.extension.package import build_extension_files, write_extension_directory

    token = get_or_create_token(DataDirectory.from_environment(), "writer") if include_token else None
    write_extension_directory(build_extension_files(site_urls, server_url, token, browser), output_directory)
    print(f"Wrote {output_directory}. To load it, {_LOAD_INSTRUCTIONS[browser]}.")
    if ParsedUrl.parse(server_url).is_unencrypted:
        print(f"Notes and the token will be sent to {server_url} unencrypted. Use HTTPS instead.", file=sys.stderr)
