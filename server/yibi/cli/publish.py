"""The `yibi publish` command."""

from pathlib import Path
from typing import Annotated

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("publish")
def write_snapshot(
    snapshot_path: Annotated[
        Path, typer.Argument(metavar="FILE", help="The snapshot to write or replace.", dir_okay=False)
    ],
) -> None:
    """Write a snapshot for read-only replicas.

    Serve it with `yibi serve --replica FILE`.
    """
    from yibi.indexing.operations import rebuild_indexes
    from yibi.maintenance.snapshot import publish_snapshot

    data_directory = DataDirectory.from_environment()
    rebuild_indexes(data_directory, show_progress_bar)
    manifest = publish_snapshot(data_directory, snapshot_path)
    content_summary = "the example notes" if manifest.from_examples else f"{manifest.notes:,} sections"
    print(
        f"Published {content_summary} as {snapshot_path}. "
        "It contains de-identified text and the writer token: keep it private."
    )
