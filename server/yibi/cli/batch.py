"""The `yibi batch` commands."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

if TYPE_CHECKING:
    from yibi.notes.batches import BatchSummary

app = typer.Typer(name="batch", help="List or undo imports.", no_args_is_help=True)


@app.command("list")
def list_batches(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Print the imports that have notes in the library, latest first."""
    from yibi.notes.store import open_note_store

    with open_note_store(DataDirectory.from_environment()) as note_store:
        batches = note_store.batches.list_batches()
    if as_json:
        print(json.dumps(list(map(asdict, batches)), ensure_ascii=False, indent=2))
    else:
        print("\n".join(map(_format_batch, batches)) or "The library has no imported notes.")


@app.command("remove")
def remove_import_batches(
    batch_ids: Annotated[list[int], typer.Argument(metavar="ID", help="An id that `yibi batch list` prints.")],
) -> None:
    """Delete the notes of imports, except those that another import also has.

    The notes can be imported again. Earlier versions that an import replaced are not restored.
    """
    from yibi.indexing.operations import remove_batches

    section_count = remove_batches(DataDirectory.from_environment(), batch_ids, show_progress_bar)
    print(f"Removed batch {', '.join(map(str, batch_ids))}. Sections deleted: {section_count:,}.")


def _format_batch(batch: BatchSummary) -> str:
    """Return one line with the id, local time, section counts and files of `batch`."""
    timestamp = "Yibi 0.1.0"
    if batch.imported_at:
        timestamp = f"{datetime.fromisoformat(batch.imported_at).astimezone():%Y-%m-%d %H:%M}"
    line = (
        f"{batch.id:>4}  {timestamp:<16}  Sections: {batch.section_count:,} ({batch.exclusive_section_count:,} in no "
        f"other batch, {batch.without_patient_count:,} without a patient id)."
    )
    return f"{line} Files: {batch.file_count:,} ({', '.join(batch.file_names)})." if batch.file_count else line
