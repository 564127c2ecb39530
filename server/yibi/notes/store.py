"""The SQLite note store: the source of truth from which every index is derived."""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from yibi.core.data_directory import DataDirectory
from yibi.core.database import open_transaction
from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically
from yibi.extraction.annotations import Entity, Relation
from yibi.notes.batches import BatchTable
from yibi.notes.identity import KeyedHasher
from yibi.notes.linking import PatientLinker
from yibi.notes.models import NO_PATIENT, NoteHeader, RawNote, SerializedContent, StoredNote
from yibi.notes.name_table import NameTable
from yibi.notes.patients import PatientTable
from yibi.notes.schema import MIGRATIONS, LibraryDatabase

DATABASE_FILENAME = "library.sqlite"
KEY_FILENAME = "library.key"


@contextmanager
def acquire_write_lock(data_directory: DataDirectory) -> Iterator[None]:
    """Lock the note store and indexes of `data_directory` for writing. Raise `YibiError` if already locked."""
    lock_path = data_directory.ensure_path("library.lock")
    try:
        lock = FileLock(lock_path).acquire(timeout=0)
    except Timeout:
        raise YibiError(
            "Another command holds the write lock on the note library. Retry when it has finished.", "database_locked"
        ) from None
    with lock:
        yield


def is_write_locked(data_directory: DataDirectory) -> bool:
    """Return whether another command holds the write lock of `data_directory`."""
    try:
        with acquire_write_lock(data_directory):
            return False
    except YibiError:
        return True


@contextmanager
def open_note_store(data_directory: DataDirectory) -> Iterator[NoteStore]:
    """Yield the note store of `data_directory` in one transaction, creating the database and HMAC key if absent."""
    key_path, database_path = data_directory.ensure_path(KEY_FILENAME), data_directory.ensure_path(DATABASE_FILENAME)
    if not key_path.exists():
        with FileLock(data_directory.ensure_path("key.lock")):  # Another process may be creating the key too.
            if not key_path.exists():
                if database_path.exists():
                    raise YibiError(
                        f"{key_path} is missing, and patient ids cannot be matched without it. Restore a backup."
                    )
                write_text_atomically(key_path, secrets.token_hex(32))
    with open_transaction(database_path, MIGRATIONS) as connection:
        yield NoteStore(LibraryDatabase(connection), KeyedHasher(key_path.read_bytes().strip()))


class NoteStore:
    """Masked notes and lexicons, with the `patients` and `batches` of the notes."""

    def __init__(self, database: LibraryDatabase, hasher: KeyedHasher) -> None:
        self._database = database
        self.hasher = hasher
        self.patients = PatientTable(database, hasher)
        self.batches = BatchTable(database)
        self.names = NameTable(database, hasher)

    @property
    def revision(self) -> str | None:
        """A token that changes whenever the indexes must be rebuilt. None until something is stored."""
        revision: str | None = self._database.query("SELECT id FROM revision").fetchone()[0]
        return revision

    def was_never_imported(self) -> bool:
        """Return whether no note was ever added or every import was undone, so that the examples are served."""
        query = "SELECT 1 FROM sqlite_sequence WHERE name = 'notes' AND seq > 0"
        return self._database.query(query).fetchone() is None

    def find_notes(self, fingerprint: bytes) -> list[tuple[int, bytes | None, str | None]]:
        """Return `(row_id, identity_key, processing_version)` for each note with `fingerprint`.

        The version is None if the note was reprocessed from its masked text.
        """
        query = "SELECT id, identity, iif(is_reprocessed, NULL, processing_version) FROM notes WHERE fingerprint = ?"
        return self._database.query(query, fingerprint).fetchall()

    def select_unknown_patients(self, sections: list[RawNote]) -> list[RawNote]:
        """Return the `sections` whose patient is not stored. One without a patient id must not be stored itself."""
        identities = [self.hasher.hash_patient(section) for section in sections]
        stored_identities = self.patients.load_identities()
        linker = PatientLinker([*stored_identities, *filter(None, identities)])
        stored_keys = self._database.query("SELECT DISTINCT identity FROM notes WHERE identity IS NOT NULL")
        stored_patients = {linker.get_patient(key) for (key,) in stored_keys}
        return [
            section
            for section, identity in zip(sections, identities, strict=True)
            if not (
                linker.get_patient(identity.key) in stored_patients
                if identity
                else self.find_notes(self.hasher.hash_content(section))
            )
        ]

    def add_note(self, fingerprint: bytes, section: str | None, content: SerializedContent, version: str) -> int:
        """Insert `content`, made by the processing `version`, and return its row id. It still needs an occurrence."""
        return self._database.insert_row("notes", fingerprint, None, section, None, None, version, False, *content)

    def replace_content(
        self, row_id: int, content: SerializedContent, version: str, fingerprint: bytes | None = None
    ) -> None:
        """Replace the content of the note `row_id`. Pass `fingerprint` if `content` was made from the raw text."""
        self._database.write(
            "UPDATE notes SET text = ?, entities = ?, relations = ?, processing_version = ?, is_reprocessed = ?, "
            "fingerprint = coalesce(?, fingerprint) WHERE id = ?",
            [(*content, version, fingerprint is None, fingerprint, row_id)],
        )

    def list_outdated_notes(self, version: str) -> list[tuple[int, bytes | None, str]]:
        """Return `(row_id, identity_key, text)` for each note that the processing `version` did not make."""
        query = "SELECT id, identity, text FROM notes WHERE processing_version != ?"
        return self._database.query(query, version).fetchall()

    def iter_texts(self) -> Iterator[tuple[int, bytes | None, str]]:
        """Yield `(row_id, identity_key, text)` for every note."""
        return self._database.query("SELECT id, identity, text FROM notes")

    def mask_metadata(self, mask: Callable[[str], str | None]) -> None:
        """Replace each stored section name, note type and department with `mask(value)`."""
        self._database.connection.create_function("mask", 1, lambda value: value and mask(value))
        shared_columns = "note_type", "department"
        for table, columns in ("notes", ("section", *shared_columns)), ("occurrences", shared_columns):
            for column in columns:
                self._database.write(f"UPDATE {table} SET {column} = mask({column}) WHERE {column} != mask({column})")

    def vacuum_database(self) -> None:
        """Commit and rewrite the file. Rows that moved between pages can leave copies that a delete does not reach."""
        self._database.connection.commit()
        self._database.query("VACUUM")

    def list_headers(self) -> list[NoteHeader]:
        """Return the header of every note in insertion order. Notes that may be one person's get one patient number."""
        sources = self.patients.find_sources()
        patient_numbers: dict[int | None, int] = {None: NO_PATIENT}
        headers = []
        for identity_key, section, note_type, department, row_id, fingerprint, *version, length in self._database.query(
            "SELECT identity, section, note_type, department, id, fingerprint, processing_version, is_reprocessed, "
            "length(text) FROM notes ORDER BY id"
        ):
            source, is_identified = sources.get(identity_key, (None, True))
            metadata = patient_numbers.setdefault(source, len(patient_numbers)), section, note_type, department
            content_key = fingerprint + repr(version).encode()
            headers.append(NoteHeader(*metadata, row_id, content_key, length, is_identified=is_identified))
        return headers

    def load_notes(self, headers: Iterable[NoteHeader] | None = None) -> list[StoredNote]:
        """Return the note for each of `headers`, or every note if `headers` is None."""
        return [self._load_note(header) for header in (self.list_headers() if headers is None else headers)]

    def count_sections(self) -> list[tuple[str | None, str | None, int, int]]:
        """Return `(department, section, note_count, patient_count)` for each department and section."""
        return self._database.query(
            "SELECT department, section, count(*), count(DISTINCT digest) FROM notes "
            "LEFT JOIN identifiers ON identifiers.identity = notes.identity AND is_primary GROUP BY 1, 2"
        ).fetchall()

    def set_lexicon(self, name: str, terms: Iterable[str]) -> None:
        """Replace the lexicon called `name` with `terms`. Empty `terms` removes the lexicon."""
        self._database.write("DELETE FROM lexicons WHERE name = ?", [[name]])
        rows = [(name, term, rank) for rank, term in enumerate(terms)]
        self._database.write("INSERT OR IGNORE INTO lexicons VALUES (?, ?, ?)", rows)

    def count_lexicon_terms(self) -> dict[str, int]:
        """Return the term count of each lexicon, keyed by name."""
        return dict(self._database.query("SELECT name, count(*) FROM lexicons GROUP BY name"))

    def get_lexicon_terms(self) -> list[str]:
        """Return the distinct terms of all lexicons, ordered by their lowest rank in any lexicon."""
        rows = self._database.query("SELECT term FROM lexicons GROUP BY term ORDER BY min(rank), term")
        return [term for (term,) in rows]

    def _load_note(self, header: NoteHeader) -> StoredNote:
        query = "SELECT text, entities, relations FROM notes WHERE id = ?"
        text, entities_json, relations_json = self._database.query(query, header.row_id).fetchone()
        entities = [
            Entity(start, end, entity_type, entity_type, assertion)
            for start, end, entity_type, assertion in json.loads(entities_json)
        ]
        relations = [Relation(*relation) for relation in json.loads(relations_json)]
        metadata = header.patient, header.section, header.note_type, header.department
        return StoredNote(*metadata, text, entities, relations, is_identified=header.is_identified)
