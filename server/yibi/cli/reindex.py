import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command()
def reindex() -> None:
    """Rebuild the indexes from the note library.

    This repairs corrupt indexes and applies changes to rules/readings.toml. A running server reloads automatically.
    """
    from yibi.indexing.operations import rebuild_indexes

    rebuild_indexes(DataDirectory.from_environment(), show_progress_bar, force=True)
    print("Rebuilt the indexes.")
