"""Arguments that select patients."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from yibi.notes.patients import PatientQuery

PatientIdsArgument = Annotated[
    list[str],
    typer.Argument(metavar="PATIENT_ID", help="Any id of the patient, optionally with its kind: 住院号:10086."),
]
NameOption = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Select only the patient with this name in the export.")
]
SelectAllOption = Annotated[bool, typer.Option("--all", help="Select every patient that an ambiguous id matches.")]


def parse_patient_queries(patient_ids: list[str], name: str | None) -> list[PatientQuery]:
    """Return a query for each of `patient_ids`, which may be prefixed with an id column's name and a colon."""
    from yibi.importers.field_names import get_field_role
    from yibi.importers.patient_ids import normalize_id
    from yibi.notes.models import ID_KINDS
    from yibi.notes.patients import PatientQuery

    queries = []
    for patient_id in map(normalize_id, patient_ids):
        label, separator, value = patient_id.partition(":")
        if separator and (kind := get_field_role(label)) in ID_KINDS:
            queries.append(PatientQuery(normalize_id(value), kind, name))
        else:
            queries.append(PatientQuery(patient_id, name=name))
    return queries
