"""The stored patient identities: searching, counting, erasing and allowing them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from yibi.core.errors import YibiError
from yibi.notes.identity import Identifier, KeyedHasher, PatientIdentity
from yibi.notes.linking import PatientLinker
from yibi.notes.models import UNKNOWN_ID_KIND
from yibi.notes.schema import LibraryDatabase


class PatientQuery(NamedTuple):
    """An id to search for, optionally restricted to a `kind` and to patients called `name`."""

    value: str
    kind: str | None = None
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}" if self.kind else self.value


@dataclass(frozen=True)
class PatientMatch:
    """A patient that a `PatientQuery` found."""

    identities: list[PatientIdentity]
    matched_kinds: list[str]  # the known kinds of the ids that matched
    section_count: int
    departments: list[str]
    is_erased: bool

    def __str__(self) -> str:
        state = "already erased" if self.is_erased else f"sections: {self.section_count:,}"
        return "; ".join(filter(None, [", ".join(self.matched_kinds), state, ", ".join(self.departments)]))


class Tombstones(NamedTuple):
    """Everything that keeps erased patients out of a note store."""

    identities: list[PatientIdentity]
    id_hashes: set[bytes]


class PatientTable:
    """The identities and tombstones in `database`. Ids and names are stored only as the digests of `hasher`."""

    def __init__(self, database: LibraryDatabase, hasher: KeyedHasher) -> None:
        self._database, self._hasher = database, hasher

    def load_identities(self) -> list[PatientIdentity]:
        """Return every stored identity, including the erased ones."""
        rows = self._database.query(
            "SELECT identity, scope, digest, kind, value FROM identifiers ORDER BY identity, is_primary DESC"
        )
        return [
            PatientIdentity(key, tuple(Identifier(*row[1:]) for row in identity_rows))
            for key, identity_rows in groupby(rows, itemgetter(0))
        ]

    def add_identities(self, identities: Iterable[PatientIdentity]) -> None:
        """Store the `identities` that are not stored yet."""
        rows = [
            (identity.key, *identifier, index == 0)
            for identity in identities
            for index, identifier in enumerate(identity.identifiers)
        ]
        self._database.write("INSERT OR IGNORE INTO identifiers VALUES (?, ?, ?, ?, ?, ?)", rows)

    def find_sources(self) -> dict[bytes, tuple[int, bool]]:
        """Return the result of `PatientLinker.find_sources`, after also linking near-duplicate records."""
        erased_keys = self._load_erased_keys()
        sources = PatientLinker(each for each in self.load_identities() if each.key not in erased_keys).find_sources()
        identified_sources = {source for source, is_identified in sources.values() if is_identified}
        if all(is_identified for _, is_identified in sources.values()):
            return sources
        from yibi.notes.near_duplicates import link_near_duplicates  # Deferred: SciPy is slow to import.

        rows = self._database.query("SELECT identity, text FROM notes WHERE identity IS NOT NULL")
        groups = link_near_duplicates(((sources[key][0], text) for key, text in rows), len(sources), identified_sources)
        identified_roots = set(map(groups.find_root, identified_sources))
        roots = {key: groups.find_root(source) for key, (source, _) in sources.items()}
        return {key: (root, root in identified_roots) for key, root in roots.items()}

    def find_patients(self, queries: Sequence[PatientQuery]) -> list[list[PatientMatch]]:
        """Return the patients that match each of `queries`, including the erased ones."""
        linker, erased_keys = PatientLinker(self.load_identities()), self._load_erased_keys()
        identities_by_patient: dict[int, list[PatientIdentity]] = defaultdict(list)
        holders_by_digest: dict[bytes, list[tuple[int, Identifier]]] = defaultdict(list)
        for identity in linker.identities:
            identities_by_patient[patient := linker.get_patient(identity.key)].append(identity)
            for identifier in identity.identifiers:
                holders_by_digest[identifier.digest].append((patient, identifier))

        def find_matches(query: PatientQuery) -> list[PatientMatch]:
            holders = [holder for digest in self._hash_query(query) for holder in holders_by_digest.get(digest, [])]
            if query.name:
                namesakes = {patient for patient, _ in holders_by_digest.get(self._hasher.hash_name(query.name), [])}
                holders = [holder for holder in holders if holder[0] in namesakes]
            # 12345 selects 12345_1 only if it is nobody's full id, and a visit counter only if it is nobody's main id.
            for weak_scopes in ("base", "lookup"), ("lookup",):
                if strong_holders := [holder for holder in holders if holder[1].scope not in weak_scopes]:
                    holders = strong_holders
                    break
            if query.kind:  # An id of unknown kind matches only if no id of the requested kind does.
                typed_digest = self._hasher.hash_id(query.kind, query.value)
                holders = [holder for holder in holders if holder[1].digest == typed_digest] or holders
            return [
                self._describe_patient(identities_by_patient[patient], {each.kind for _, each in group}, erased_keys)
                for patient, group in groupby(sorted(holders), itemgetter(0))
            ]

        return [find_matches(query) for query in queries]

    def count_similar_patients(self, identity_keys: set[bytes]) -> int:
        """Return the number of other patients that count as one source with any of `identity_keys`."""
        sources, linker = self.find_sources(), PatientLinker(self.load_identities())
        selected_sources = {sources[key] for key in identity_keys & sources.keys()}
        return len(
            {linker.get_patient(key) for key in sources.keys() - identity_keys if sources[key] in selected_sources}
        )

    def find_erased_patients(self, linker: PatientLinker) -> set[int]:
        """Return the patients of `linker` that have a tombstone on any of their identities."""
        erased_keys, id_hashes = self._load_erased_keys(), self._load_erased_hashes()
        return {
            linker.get_patient(identity.key)
            for identity in linker.identities
            if identity.key in erased_keys
            or identity.identifiers[0].value in id_hashes
            or not id_hashes.isdisjoint(identity.get_digests("own", "shared", "link"))
        }

    def erase_identities(self, identities: Sequence[PatientIdentity]) -> int:
        """Add tombstones for `identities`, delete their notes, and return the note count."""
        if not identities:
            return 0
        self.add_identities(identities)
        self._database.write("INSERT OR IGNORE INTO erased_identities VALUES (?)", [(each.key,) for each in identities])
        is_erased = "identity IN (SELECT identity FROM erased_identities)"
        self._database.write(
            f"DELETE FROM occurrences WHERE {is_erased} OR note IN (SELECT id FROM notes WHERE {is_erased})"
        )
        return self._database.delete_unreferenced_rows()

    def block_id(self, query: PatientQuery) -> None:
        """Keep the patients with the id in `query`, which is not stored, out of later imports."""
        digests = {self._hasher.hash_id(query.kind, query.value)} if query.kind else self._hash_query(query)
        self._database.write("INSERT OR IGNORE INTO forgotten VALUES (?)", [(digest,) for digest in digests])

    def remove_tombstones(self, query: PatientQuery, identities: Sequence[PatientIdentity]) -> bool:
        """Remove the tombstones of `identities` and of the id in `query`, and return whether there were any."""
        digests = self._hash_query(query).union(*(each.get_digests("own", "shared", "link") for each in identities))
        keys = [(identity.key,) for identity in identities]
        row_count = self._database.write("DELETE FROM erased_identities WHERE identity = ?", keys)
        row_count += self._database.write("DELETE FROM forgotten WHERE patient = ?", [(each,) for each in digests])
        self._database.delete_unreferenced_rows()
        return row_count > 0

    def get_tombstones(self) -> Tombstones:
        """Return the erased identities and id hashes."""
        erased_keys = self._load_erased_keys()
        return Tombstones(
            [identity for identity in self.load_identities() if identity.key in erased_keys], self._load_erased_hashes()
        )

    def apply_tombstones(self, tombstones: Tombstones) -> int:
        """Add `tombstones` from another store with the same key, and return the number of notes that they erase."""
        self._database.write("INSERT OR IGNORE INTO forgotten VALUES (?)", [(each,) for each in tombstones.id_hashes])
        note_count = self.erase_identities(tombstones.identities)
        linker = PatientLinker(self.load_identities())
        erased_patients = self.find_erased_patients(linker)
        return note_count + self.erase_identities(
            [identity for identity in linker.identities if linker.get_patient(identity.key) in erased_patients]
        )

    def _hash_query(self, query: PatientQuery) -> set[bytes]:
        """Return the digests that the id in `query` may be stored under."""
        if not query.value.strip():
            raise YibiError("The patient id is empty.")
        if query.kind:
            return {self._hasher.hash_id(kind, query.value) for kind in (query.kind, UNKNOWN_ID_KIND)}
        return self._hasher.hash_id_as_any_kind(query.value)

    def _describe_patient(
        self, identities: list[PatientIdentity], matched_kinds: set[str], erased_keys: set[bytes]
    ) -> PatientMatch:
        query = "SELECT department FROM notes WHERE identity = ?"
        departments = [name for identity in identities for (name,) in self._database.query(query, identity.key)]
        return PatientMatch(
            identities,
            sorted(matched_kinds - {UNKNOWN_ID_KIND}),
            len(departments),
            sorted(set(filter(None, departments))),
            all(identity.key in erased_keys for identity in identities),
        )

    def _load_erased_keys(self) -> set[bytes]:
        return {key for (key,) in self._database.query("SELECT identity FROM erased_identities")}

    def _load_erased_hashes(self) -> set[bytes]:
        return {id_hash for (id_hash,) in self._database.query("SELECT patient FROM forgotten")}
