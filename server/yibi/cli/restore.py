"""The `yibi restore` command."""

import time
from pathlib import Path
from typing import Annotated

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("restore")
def restore_data(
    backup_path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file written by `yibi backup`.", exists=True, dir_okay=False)
    ],
    rollback_path: Annotated[
        Path | None,
        typer.Option(
            "--aside", metavar="FILE", help="Where to back up the replaced data. Default: next to the backup."
        ),
    ] = None,
) -> None:
    """Restore a backup.

    Erased patients stay erased, and withdrawn phrases stay withdrawn. The indexes are rebuilt.
    """
    from yibi.maintenance.restore import restore_backup

    rollback_path = rollback_path or backup_path.with_name(time.strftime("yibi-before-restore-%Y%m%d-%H%M%S.zip"))
    result = restore_backup(DataDirectory.from_environment(), backup_path, rollback_path, show_progress_bar)
    print(f"Restored the backup of {result.manifest.made_at.astimezone():%Y-%m-%d %H:%M}.")
    if result.rollback_path:
        print(f"The replaced data is saved in {result.rollback_path}.")
    print("Restart `yibi serve` if the restored settings or rules differ from those that it loaded.")
    for warning in result.warnings:
        typer.echo(warning, err=True)
