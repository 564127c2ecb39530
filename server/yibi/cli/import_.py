"""The `yibi import` command."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from yibi.cli._options import EncodingOption, IdColumnOption, TextColumnsOption, print_skip_messages
from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import show_progress_bar
from yibi.text.rules import compile_pattern

if TYPE_CHECKING:
    from yibi.importers import ImportContext, ImportOptions
    from yibi.notes.models import RawNote

app = typer.Typer()


@app.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files, directories or zip files.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be stored, and change nothing.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Poll the directory and import new or changed files.")] = False,
    poll_interval: Annotated[
        float, typer.Option("--every", metavar="SECONDS", min=0.1, help="Polling interval for --watch.")
    ] = 5,
    text_column: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    id_from: Annotated[
        Literal["file", "folder"] | None,
        typer.Option(help="Parse each patient ID from the file name or the parent directory name."),
    ] = None,
    id_pattern: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Pattern that extracts the ID from the --id-from name.")
    ] = None,
    department: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default department for notes that specify none.")
    ] = None,
    note_type: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default note type for notes that specify none.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """De-identify notes and add them to the library.

    Reads CSV, Excel, Word, RTF, PDF, text, HTML, JSON Lines, FHIR, CDA and DCWriter. If any file is invalid, nothing is
    stored. Notes that are already in the library are skipped, and corrected notes replace their earlier versions.
    `yibi batch remove` undoes an import.
    """
    from yibi.importers import ImportOptions

    if id_pattern and not id_from:
        raise typer.BadParameter("--id-pattern requires --id-from file or --id-from folder.")
    if watch and (dry_run or len(paths) != 1 or not paths[0].is_dir()):
        raise typer.BadParameter("--watch requires exactly one directory and cannot be combined with --dry-run.")
    try:
        compiled_pattern = compile_pattern(id_pattern) if id_pattern else None
    except ValueError as error:
        raise typer.BadParameter(f"--id-pattern: {error}") from None
    text_columns = tuple(text_column or ())
    options = ImportOptions(text_columns, id_column, id_from, compiled_pattern, department, note_type, encoding, watch)
    if watch:
        _watch_directory(paths[0], options, poll_interval)
    else:
        _process_paths(_print_preview if dry_run else _store_notes, options, paths)


def _watch_directory(directory: Path, options: ImportOptions, poll_interval: float) -> None:
    """Import new and changed files in `directory` every `poll_interval` seconds, until interrupted."""
    from yibi.importers.watcher import DirectoryPoller

    poller = DirectoryPoller(directory, options, lambda message: _print_warning(f"Not imported: {message}"))
    typer.echo(f"Watching {directory}. Press Ctrl+C to stop.")
    while True:
        poller.poll_once(partial(_process_paths, _store_notes, options, require_notes=False))
        time.sleep(poll_interval)


def _process_paths(
    handle_notes: Callable[[list[RawNote]], None],
    options: ImportOptions,
    paths: list[Path],
    require_notes: bool = True,
) -> None:
    """Pass all notes in `paths` to `handle_notes` and print a summary. With `require_notes`, fail if there are none."""
    from yibi.importers import ImportContext, read_notes

    context = ImportContext(options)
    notes = list(read_notes(paths, context))
    if notes:
        handle_notes(notes)
    _print_summary(context, notes)
    if require_notes and not notes:
        raise YibiError("No notes were found, and nothing was changed.")


def _store_notes(notes: list[RawNote]) -> None:
    """Import `notes` into the library at low process priority, and print the section counts."""
    from yibi.core.processes import lower_process_priority
    from yibi.indexing.operations import import_notes
    from yibi.indexing.report import REPORT_FILENAME

    lower_process_priority()
    data_directory = DataDirectory.from_environment()
    counts = import_notes(data_directory, notes, show_progress_bar)
    typer.echo(f"Sections added: {counts.new:,}. Already in the library: {counts.already_there:,}.")
    if counts.forgotten:
        typer.echo(f"Sections skipped because `yibi forget` erased their patient: {counts.forgotten:,}.")
    if counts.replaced:
        typer.echo(f"Earlier versions replaced: {counts.replaced:,}.")
    if counts.erased:
        typer.echo(f"Stored sections deleted because they belong to an erased patient: {counts.erased:,}.")
    if counts.batch:
        typer.echo(f"Recorded as batch {counts.batch}. To undo it: yibi batch remove {counts.batch}")
    if counts.new:
        typer.echo(f"Report: {data_directory.ensure_path(REPORT_FILENAME)}")


def _print_preview(notes: list[RawNote]) -> None:
    """Print the de-identified sections of `notes` without storing them."""
    from yibi.notes.ingest import preview_import

    section_count = patient_count = 0
    for row in preview_import(notes):
        patient_label = f"patient {row['patient']}" if row["patient"] else "no patient id"
        labels = [patient_label, row["department"], row["note_type"], row["section"]]
        typer.echo(f"[{' | '.join(filter(None, labels))}]\n{row['text']}\n")
        section_count += 1
        patient_count = max(patient_count, row["patient"] or 0)
    typer.echo(f"Dry run: nothing was changed. Sections: {section_count:,}. Patient ids: {patient_count:,}.")


def _print_summary(context: ImportContext, notes: list[RawNote]) -> None:
    """Print the ID types and skipped inputs recorded in `context`, and warn about `notes` without a patient ID."""
    if context.id_role_counts:
        typer.echo(f"Patients are identified by: {', '.join(context.id_role_counts)}.")
    if notes_without_id := [note for note in notes if not note.patient_id]:
        _print_warning(
            f"Notes without a patient id: {len(notes_without_id):,} (first: {notes_without_id[0].source}). They are "
            "stored, but do not count toward the three-patient minimum for suggestions, and `yibi forget` cannot "
            "erase them. Import them again with --id-column or --id-from to add the ids."
        )
    print_skip_messages(context.skip_messages)


def _print_warning(message: str) -> None:
    typer.echo(message, err=True)
