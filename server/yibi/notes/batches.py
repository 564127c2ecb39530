"""The record of each import, from which it can be listed and removed."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from yibi.core.errors import YibiError
from yibi.notes.schema import LibraryDatabase

_MAX_LISTED_FILE_COUNT = 3
_INHERITED_COLUMNS = "identity", "note_type", "department"


class Occurrence(NamedTuple):
    """One section as an import stated it. Several occurrences may share one stored note."""

    note: int  # the note's row id
    identity: bytes | None
    note_type: str | None
    department: str | None
    file_key: bytes | None  # the hash of `SourceFile.content_key`
    version_key: bytes | None  # the hash of the note id, or else of the watched path


class StoredOccurrence(NamedTuple):
    row_id: int
    batch_id: int
    fingerprint: bytes  # of the note
    occurrence: Occurrence


@dataclass(frozen=True)
class BatchSummary:
    """One import. The field names are JSON keys of the admin API."""

    id: int
    imported_at: str | None  # ISO 8601; None for the notes that format 1 stored
    file_count: int
    file_names: list[str]
    section_count: int
    exclusive_section_count: int  # the sections that are in no other batch, which a removal deletes
    without_patient_count: int


class BatchTable:
    """The batches and occurrences in `database`."""

    def __init__(self, database: LibraryDatabase) -> None:
        self._database = database

    def list_batches(self) -> list[BatchSummary]:
        """Return the batches that still have a section, latest first."""
        rows = self._database.query("""
            WITH members AS (SELECT DISTINCT batch, note FROM occurrences),
                counts AS (SELECT note, count(*) AS batch_count FROM members GROUP BY note)
            SELECT batch, imported_at, file_count, file_names, count(*), sum(batch_count = 1), sum(identity IS NULL)
            FROM members JOIN counts USING (note) JOIN batches ON batches.id = batch JOIN notes ON notes.id = note
            GROUP BY batch ORDER BY batch DESC
        """)
        return [
            BatchSummary(batch_id, imported_at, file_count, json.loads(file_names), *counts)
            for batch_id, imported_at, file_count, file_names, *counts in rows
        ]

    def get_batches(self, batch_ids: Collection[int]) -> list[BatchSummary]:
        """Return the batches with `batch_ids`. Raise `YibiError` if one does not exist."""
        batches = [batch for batch in self.list_batches() if batch.id in batch_ids]
        if missing_ids := sorted(set(batch_ids) - {batch.id for batch in batches}):
            raise YibiError(
                f"There is no batch {', '.join(map(str, missing_ids))}, and nothing was changed. "
                "`yibi batch list` prints the ids."
            )
        return batches

    def add_batch(self, file_names: Sequence[str], occurrences: Collection[Occurrence]) -> int:
        """Record a batch of `occurrences` from the files called `file_names`, and return its id."""
        imported_at = datetime.now(UTC).isoformat(timespec="seconds")
        listed_names = json.dumps(list(dict.fromkeys(file_names))[:_MAX_LISTED_FILE_COUNT], ensure_ascii=False)
        batch_id = self._database.insert_row("batches", imported_at, len(file_names), listed_names)
        rows = [(batch_id, *occurrence) for occurrence in occurrences]
        self._database.write("INSERT INTO occurrences VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self._update_note_metadata({occurrence.note for occurrence in occurrences})
        return batch_id

    def remove_batches(self, batch_ids: Collection[int]) -> int:
        """Remove the batches with `batch_ids`, and return the number of deleted notes. Other batches' notes remain."""
        note_count = self.delete_occurrences(
            [stored for batch in self.get_batches(batch_ids) for stored in self.find_occurrences("batch", batch.id)]
        )
        # With every import undone, the store counts as never imported, and the example notes are served again.
        self._database.write("DELETE FROM sqlite_sequence WHERE name = 'notes' AND NOT EXISTS (SELECT 1 FROM notes)")
        return note_count

    def find_occurrences(
        self, column: Literal["batch", "note", "file_key", "version_key"], value: int | bytes
    ) -> list[StoredOccurrence]:
        """Return the occurrences whose `column` equals `value`, in the order of their import."""
        columns = ", ".join(f"occurrences.{name}" for name in Occurrence._fields)
        rows = self._database.query(
            f"SELECT occurrences.rowid, batch, fingerprint, {columns} FROM occurrences JOIN notes ON notes.id = note "
            f"WHERE {column} = ? ORDER BY batch, occurrences.rowid",
            value,
        )
        return [StoredOccurrence(row[0], row[1], row[2], Occurrence(*row[3:])) for row in rows]

    def delete_occurrences(self, occurrences: Collection[StoredOccurrence]) -> int:
        """Delete `occurrences` and the notes that have no other, and return the number of those notes."""
        if not occurrences:
            return 0
        self._database.write("DELETE FROM occurrences WHERE rowid = ?", [(stored.row_id,) for stored in occurrences])
        note_count = self._database.delete_unreferenced_rows()
        self._update_note_metadata({stored.occurrence.note for stored in occurrences})
        return note_count

    def _update_note_metadata(self, note_ids: Iterable[int]) -> None:
        """Give each of the notes `note_ids` the identity, note type and department that were stated last."""
        assignments = ", ".join(
            f"{column} = (SELECT occurrences.{column} FROM occurrences WHERE note = notes.id "
            f"AND occurrences.{column} IS NOT NULL ORDER BY batch DESC, occurrences.rowid LIMIT 1)"
            for column in _INHERITED_COLUMNS
        )
        self._database.write(f"UPDATE notes SET {assignments} WHERE id = ?", [(note_id,) for note_id in note_ids])
