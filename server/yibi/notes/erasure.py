"""Selection of the patients that `yibi forget` and `yibi allow` apply to."""

from collections.abc import Sequence
from dataclasses import dataclass

from yibi.core.errors import YibiError, format_truncated_list
from yibi.notes.patients import PatientMatch, PatientQuery, PatientTable


@dataclass(frozen=True)
class ErasurePlan:
    """The patients that each query selects. A query that matched nothing has none."""

    matches_by_query: dict[PatientQuery, list[PatientMatch]]
    # Other patients with a similar id, name or notes. They may be the same people, but are not erased.
    similar_patient_count: int

    @property
    def patients(self) -> list[PatientMatch]:
        """The distinct selected patients."""
        matches = (match for matches in self.matches_by_query.values() for match in matches)
        return list({match.identities[0].key: match for match in matches}.values())

    @property
    def section_count(self) -> int:
        return sum(patient.section_count for patient in self.patients)

    @property
    def unmatched_queries(self) -> list[PatientQuery]:
        return [query for query, matches in self.matches_by_query.items() if not matches]


def plan_erasure(patients: PatientTable, queries: Sequence[PatientQuery], select_all: bool = False) -> ErasurePlan:
    """Return what erasing `queries` would do. Unless `select_all`, raise `YibiError` if one is ambiguous."""
    matches_by_query = dict(zip(queries, patients.find_patients(queries), strict=True))
    if not select_all:
        # An erased patient counts too, so that repeating a command cannot erase the next holder of a shared id.
        _reject_ambiguous_queries(
            {query: each for query, each in matches_by_query.items() if not all(match.is_erased for match in each)}
        )
    keys = {identity.key for matches in matches_by_query.values() for match in matches for identity in match.identities}
    return ErasurePlan(matches_by_query, patients.count_similar_patients(keys) if keys else 0)


def execute_erasure(patients: PatientTable, plan: ErasurePlan) -> None:
    """Erase the patients of `plan`, and keep its unmatched ids out of later imports."""
    patients.erase_identities([identity for patient in plan.patients for identity in patient.identities])
    for query in plan.unmatched_queries:
        if not query.name:  # The id may be stored under another name.
            patients.block_id(query)


def remove_tombstones(
    patients: PatientTable, queries: Sequence[PatientQuery], select_all: bool = False
) -> list[PatientQuery]:
    """Let later imports store the erased patients of `queries`, and return the queries that matched no tombstone."""
    matches_by_query = {
        query: [match for match in matches if match.is_erased]
        for query, matches in zip(queries, patients.find_patients(queries), strict=True)
    }
    if not select_all:
        _reject_ambiguous_queries(matches_by_query)
    return [
        query
        for query, matches in matches_by_query.items()
        if not patients.remove_tombstones(query, [identity for match in matches for identity in match.identities])
        and not matches
    ]


def _reject_ambiguous_queries(matches_by_query: dict[PatientQuery, list[PatientMatch]]) -> None:
    """Raise a `YibiError` that describes each query with several matches, if there is one."""
    if descriptions := [
        f"{query} matches {len(matches)} patients:\n" + format_truncated_list([f"  {match}" for match in matches])
        for query, matches in matches_by_query.items()
        if len(matches) > 1
    ]:
        raise YibiError(
            "\n".join(descriptions) + "\nAn id is ambiguous, so nothing was changed. Specify its kind (住院号:10086), "
            "another id of the patient, or --name. --all selects every match."
        )
