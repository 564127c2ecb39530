"""The `yibi forget` command."""

from typing import Annotated

import typer

from yibi.cli._patients import NameOption, PatientIdsArgument, SelectAllOption, parse_patient_queries
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("forget")
def forget_patients(
    patient_ids: PatientIdsArgument,
    name: NameOption = None,
    select_all: SelectAllOption = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be erased, and change nothing.")] = False,
) -> None:
    """Erase patients' notes, and keep them out of later imports.

    An ambiguous id changes nothing. An id that matches no patient is reported with exit status 1, after the others are
    erased. The indexes are rebuilt, so pass many ids in one command.
    """
    from yibi.indexing.operations import erase_patients

    queries = parse_patient_queries(patient_ids, name)
    plan = erase_patients(DataDirectory.from_environment(), queries, show_progress_bar, select_all, dry_run)
    for query, matches in plan.matches_by_query.items():
        for match in matches:
            print(f"{query}: {match}")
    if dry_run:
        print(f"Dry run: nothing was changed. Sections to erase: {plan.section_count:,}.")
    elif plan.patients:
        print(f"Removed {plan.section_count} sections. Later imports will skip these patients.")
        print("This does not affect backups, published snapshots, trained models, or notes without a patient id.")
    if plan.similar_patient_count:
        print(
            f"Other patients with a similar id, name or notes: {plan.similar_patient_count:,}. They are not "
            "erased. If they are other visits of the same person, pass those ids too."
        )
    for query in plan.unmatched_queries:
        is_blocked = not dry_run and not name
        hint = f" Later imports will skip this id; if it is mistyped, run `yibi allow {query}`." if is_blocked else ""
        typer.echo(f"No stored patient matches {query}{f' with the name {name}' if name else ''}.{hint}", err=True)
    if plan.unmatched_queries:
        raise typer.Exit(1)
