"""The tables of the note store, and the connection through which its parts modify them."""

import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MIGRATIONS = [
    """
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint BLOB NOT NULL UNIQUE, patient BLOB,
        section TEXT, note_type TEXT, department TEXT, text TEXT NOT NULL, entities TEXT, relations TEXT
    );
    CREATE INDEX notes_by_patient ON notes (patient);
    CREATE TABLE forgotten (patient BLOB PRIMARY KEY);
    CREATE TABLE links (patient BLOB, link BLOB, is_id INTEGER, PRIMARY KEY (patient, link)) WITHOUT ROWID;
    CREATE INDEX links_by_link ON links (link);
    CREATE TABLE lexicons (name TEXT, term TEXT, rank INTEGER, PRIMARY KEY (name, term)) WITHOUT ROWID;
    CREATE TABLE revision (id TEXT);
    INSERT INTO revision VALUES (NULL)
    """,
    # An occurrence is one section as one batch imported it. A note exists while it has an occurrence, and takes its
    # `identity`, `note_type` and `department` from the latest occurrence that states them. `identifiers` has the parts
    # of each `PatientIdentity`. `forgotten` keeps the hashes of erased ids for which no identity is known.
    """
    ALTER TABLE notes RENAME TO old_notes;
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint BLOB NOT NULL, identity BLOB, section TEXT, note_type TEXT,
        department TEXT, processing_version TEXT NOT NULL, is_reprocessed INTEGER NOT NULL,
        text TEXT NOT NULL, entities TEXT, relations TEXT
    );
    INSERT INTO sqlite_sequence SELECT 'notes', seq FROM sqlite_sequence WHERE name = 'old_notes';
    INSERT INTO notes
        SELECT id, fingerprint, patient, section, note_type, department, '', 0, text, entities, relations
        FROM old_notes;
    DROP TABLE old_notes;
    CREATE INDEX notes_by_fingerprint ON notes (fingerprint);
    CREATE INDEX notes_by_identity ON notes (identity);

    CREATE TABLE identifiers (
        identity BLOB, scope TEXT, digest BLOB, kind TEXT, value BLOB, is_primary INTEGER,
        PRIMARY KEY (identity, scope, digest)
    ) WITHOUT ROWID;
    INSERT INTO identifiers
        SELECT identity, 'own', identity, '', identity, 1 FROM notes WHERE identity IS NOT NULL
        UNION SELECT patient, 'own', patient, '', patient, 1 FROM links
        UNION SELECT patient, iif(is_id, 'link', 'name'), link, '', link, 0 FROM links;
    DROP TABLE links;
    CREATE TABLE erased_identities (identity BLOB PRIMARY KEY) WITHOUT ROWID;

    CREATE TABLE batches (
        id INTEGER PRIMARY KEY AUTOINCREMENT, imported_at TEXT, file_count INTEGER NOT NULL, file_names TEXT NOT NULL
    );
    INSERT INTO batches SELECT 1, NULL, 0, '[]' FROM notes LIMIT 1;
    CREATE TABLE occurrences (
        batch INTEGER NOT NULL, note INTEGER NOT NULL, identity BLOB, note_type TEXT, department TEXT,
        file_key BLOB, version_key BLOB
    );
    INSERT INTO occurrences SELECT 1, id, identity, note_type, department, NULL, NULL FROM notes;
    CREATE INDEX occurrences_by_note ON occurrences (note);
    CREATE INDEX occurrences_by_file ON occurrences (file_key);
    CREATE INDEX occurrences_by_version ON occurrences (version_key) WHERE version_key IS NOT NULL
    """,
    # The keyed hashes of the names to mask. A staff name has an empty `identity`.
    "CREATE TABLE names (identity BLOB, prefix BLOB, digest BLOB, PRIMARY KEY (identity, digest)) WITHOUT ROWID",
]


@dataclass(frozen=True)
class LibraryDatabase:
    """A connection to the note store that tracks modifications in the `revision` table."""

    connection: sqlite3.Connection

    def query(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        """Return a cursor over the result of `statement`."""
        return self.connection.execute(statement, parameters)

    def write(self, statement: str, rows: Iterable[Sequence[object]] = ((),)) -> int:
        """Execute `statement` for each of `rows`, update the revision if any row changed, and return the row count."""
        row_count = self.connection.executemany(statement, rows).rowcount
        if row_count > 0:
            self.connection.execute("UPDATE revision SET id = ?", [secrets.token_hex(8)])
        return max(row_count, 0)

    def insert_row(self, table: str, *values: object) -> int:
        """Insert `values` into the columns after the generated `id` of `table`, and return that id."""
        self.write(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", [values])
        row_id: int = self.query("SELECT last_insert_rowid()").fetchone()[0]
        return row_id

    def delete_unreferenced_rows(self) -> int:
        """Delete the notes, batches, names and unerased identities without an occurrence; return the note count."""
        self.write("DELETE FROM batches WHERE id NOT IN (SELECT batch FROM occurrences)")
        self.write(
            "DELETE FROM identifiers WHERE identity NOT IN ("
            "SELECT identity FROM occurrences WHERE identity IS NOT NULL UNION SELECT identity FROM erased_identities)"
        )
        self.write(
            "DELETE FROM names WHERE identity NOT IN (SELECT coalesce(identity, x'') FROM occurrences "
            "UNION SELECT x'' FROM occurrences)"
        )
        return self.write("DELETE FROM notes WHERE id NOT IN (SELECT note FROM occurrences)")
