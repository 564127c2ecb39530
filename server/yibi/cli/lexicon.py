"""The `yibi lexicon` commands."""

from pathlib import Path
from typing import Annotated

import typer

from yibi.cli._options import EncodingOption
from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import show_progress_bar

app = typer.Typer(name="lexicon", help="Manage term lists, such as ICD-10 and drugs.", no_args_is_help=True)


@app.command("add")
def add_lexicon(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Text, CSV or Excel file.")],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Name of the term list. Default: the file name's stem.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Column that contains the terms, by name or 1-based number.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Preview the terms, and change nothing.")] = False,
    encoding: EncodingOption = None,
) -> None:
    """Add a term list for completion, replacing an existing list of the same name."""
    from yibi.importers.lexicon import read_lexicon

    terms = read_lexicon(file, column, encoding)
    if dry_run:
        typer.echo("\n".join(terms))
        typer.echo(f"Dry run: nothing was changed. Terms: {len(terms):,}.", err=True)
        return
    from yibi.indexing.operations import set_lexicon

    name = name or file.stem
    set_lexicon(DataDirectory.from_environment(), name, terms, show_progress_bar)
    typer.echo(f"Terms in {name}: {len(terms):,}, beginning with {'、'.join(terms[:3])}.")


@app.command("list")
def list_lexicons() -> None:
    """Print the name and term count of each term list."""
    lines = [f"{name}\t{term_count}" for name, term_count in _load_term_counts().items()]
    typer.echo("\n".join(lines) or "There are no term lists. Add one with `yibi lexicon add FILE`.")


@app.command("remove")
def remove_lexicon(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name printed by `yibi lexicon list`.")],
) -> None:
    """Remove a term list."""
    from yibi.indexing.operations import set_lexicon

    if name not in _load_term_counts():
        raise YibiError(f"There is no term list named {name}. Run `yibi lexicon list` for the names.")
    set_lexicon(DataDirectory.from_environment(), name, [], show_progress_bar)
    typer.echo(f"Removed {name}.")


def _load_term_counts() -> dict[str, int]:
    """Return the number of terms in each stored lexicon, by lexicon name."""
    from yibi.notes.store import open_note_store

    with open_note_store(DataDirectory.from_environment()) as note_store:
        return note_store.count_lexicon_terms()
