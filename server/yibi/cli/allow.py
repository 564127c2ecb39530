"""The `yibi allow` command."""

import typer

from yibi.cli._patients import NameOption, PatientIdsArgument, SelectAllOption, parse_patient_queries
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("allow")
def allow_erased_patients(
    patient_ids: PatientIdsArgument, name: NameOption = None, select_all: SelectAllOption = False
) -> None:
    """Let later imports store patients that `yibi forget` erased.

    This restores no notes: import them again. An id that was not erased is reported with exit status 1.
    """
    from yibi.indexing.operations import allow_patients

    queries = parse_patient_queries(patient_ids, name)
    unmatched_queries = allow_patients(DataDirectory.from_environment(), queries, show_progress_bar, select_all)
    for query in queries:
        if query in unmatched_queries:
            typer.echo(f"No erased patient matches {query}.", err=True)
        else:
            print(f"{query} can be imported again.")
    if unmatched_queries:
        raise typer.Exit(1)
