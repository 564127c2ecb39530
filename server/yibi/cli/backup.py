"""The `yibi backup` command."""

import time
from pathlib import Path
from typing import Annotated

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError

app = typer.Typer()


@app.command("backup")
def back_up_data(
    destination: Annotated[
        Path, typer.Argument(metavar="PATH", help="A new .zip file, or a directory for a timestamped one.")
    ],
) -> None:
    """Back up all data and configuration to one file.

    The backup contains the library, its key, phrases, settings, rules, withdrawn phrases, tokens and the model. The
    server may keep running. The file is not encrypted.
    """
    from yibi.maintenance.backup import create_backup

    # Otherwise a misspelled or unmounted directory would become a file on the wrong disk.
    if not destination.is_dir() and destination.suffix.lower() != ".zip":
        raise YibiError(f"Directory {destination} does not exist. Create it, or pass a filename that ends in .zip.")
    backup_path = destination / time.strftime("yibi-%Y%m%d-%H%M%S.zip") if destination.is_dir() else destination
    create_backup(DataDirectory.from_environment(), backup_path)
    print(f"Wrote {backup_path}. It contains the library key and the tokens: protect it like patient records.")
