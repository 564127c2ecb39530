"""Each user's personal phrases. They are in a separate database, so that an import never blocks a request."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from pydantic import Field

from yibi.core.data_directory import DataDirectory
from yibi.core.database import open_transaction
from yibi.core.errors import UnavailableError, YibiError
from yibi.core.models import RequestModel

DATABASE_FILENAME = "phrases.sqlite"
MIGRATIONS = [
    "CREATE TABLE phrases (writer TEXT, trigger TEXT, text TEXT, PRIMARY KEY (writer, trigger)) WITHOUT ROWID",
    """CREATE TABLE removed_phrases (writer TEXT, trigger TEXT, text TEXT, removed_at INTEGER);
    CREATE INDEX removed_phrases_by_writer ON removed_phrases (writer)""",
]
MAX_PHRASE_COUNT = 2000  # per user
MAX_TRIGGER_LENGTH = 20
HISTORY_RETENTION_SECONDS = 90 * 24 * 3600
_LOCK_TIMEOUT_SECONDS = 5  # less than the extension's request timeout


class Phrase(RequestModel):
    """A personal phrase: typing `trigger` suggests `text`."""

    trigger: str = Field(pattern=rf"^\S{{1,{MAX_TRIGGER_LENGTH}}}$")
    text: str = Field(min_length=1, max_length=5000)


class RemovedPhrase(Phrase):
    """A phrase that was overwritten or deleted at `removed_at`."""

    removed_at: datetime


class PhraseStore:
    """Reads and writes the phrase database in `data_directory`."""

    def __init__(self, data_directory: DataDirectory) -> None:
        self._database_path = data_directory.ensure_path(DATABASE_FILENAME)
        self._last_rows_by_user: dict[str, list[tuple[str, str]]] = {}
        self._last_error_message = ""

    def read_rows(self, user_id: str) -> list[tuple[str, str]]:
        """Return `(trigger, text)` for each phrase of `user_id`, without blocking or raising.

        If the database is locked or damaged, return the rows that were last read for that user.
        """
        try:
            with self._open_transaction(timeout_seconds=0) as connection:
                rows = list(_select_texts(connection, user_id).items())
        except UnavailableError:
            return self._last_rows_by_user.get(user_id, [])
        if rows or user_id in self._last_rows_by_user:
            self._last_rows_by_user[user_id] = rows
        return rows

    def list_phrases(self, user_id: str) -> list[Phrase]:
        """Return the phrases of `user_id`."""
        with self._open_transaction() as connection:
            texts_by_trigger = _select_texts(connection, user_id)
        return [Phrase(trigger=trigger, text=text) for trigger, text in texts_by_trigger.items()]

    def list_removed_phrases(self, user_id: str) -> list[RemovedPhrase]:
        """Return the overwritten and deleted phrases of `user_id` that have not been restored, newest first."""
        query = """SELECT trigger, text, max(removed_at) FROM removed_phrases AS removed
            WHERE writer = ? AND removed_at > ? AND NOT EXISTS (SELECT 1 FROM phrases
                WHERE (writer, trigger, text) = (removed.writer, removed.trigger, removed.text))
            GROUP BY trigger, text ORDER BY max(rowid) DESC"""
        with self._open_transaction() as connection:
            rows = connection.execute(query, [user_id, time.time() - HISTORY_RETENTION_SECONDS]).fetchall()
        return [RemovedPhrase(trigger=trigger, text=text, removed_at=timestamp) for trigger, text, timestamp in rows]

    def save_phrases(
        self, user_id: str, phrases: list[Phrase], replaced_phrases: list[Phrase] | None = None
    ) -> tuple[int, list[Phrase]]:
        """Store `phrases` for `user_id`. Return the number of triggers whose text changed, and the conflicts.

        If `replaced_phrases` is None, a phrase overwrites any with its trigger. Otherwise it overwrites only one of
        `replaced_phrases`, and any other is kept and returned as a conflict. Without a conflict, the remaining
        `replaced_phrases` are deleted, which renames a phrase atomically.

        Raise `YibiError` and save nothing if the user would have more than `MAX_PHRASE_COUNT` phrases.
        """
        with self._open_transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            stored_texts = _select_texts(connection, user_id)
            replaceable_triggers = {
                phrase.trigger for phrase in replaced_phrases or [] if stored_texts.get(phrase.trigger) == phrase.text
            }
            new_texts, conflicts = dict(stored_texts), []
            for phrase in phrases:
                current_text = new_texts.get(phrase.trigger, phrase.text)
                if replaced_phrases is None or current_text == phrase.text or phrase.trigger in replaceable_triggers:
                    new_texts[phrase.trigger] = phrase.text
                    replaceable_triggers.discard(phrase.trigger)
                else:
                    conflicts.append(Phrase(trigger=phrase.trigger, text=current_text))
            if not conflicts:
                new_texts = {
                    trigger: text for trigger, text in new_texts.items() if trigger not in replaceable_triggers
                }
            if len(new_texts) > MAX_PHRASE_COUNT:
                raise YibiError(
                    f"Saving `phrases` would give this user {len(new_texts)} phrases; "
                    f"the maximum is {MAX_PHRASE_COUNT}. Delete some first.",
                    "phrase_limit_exceeded",
                    maximum=MAX_PHRASE_COUNT,
                )
            _remove_phrases(connection, user_id, [trigger for trigger, _ in stored_texts.items() - new_texts.items()])
            new_rows = [(user_id, trigger, text) for trigger, text in new_texts.items() - stored_texts.items()]
            connection.executemany("INSERT OR REPLACE INTO phrases VALUES (?, ?, ?)", new_rows)
        return len(new_rows), conflicts

    def delete_phrase(self, user_id: str, trigger: str) -> None:
        """Move the phrase of `user_id` with `trigger` to the history, if it exists."""
        with self._open_transaction() as connection:
            _remove_phrases(connection, user_id, [trigger])

    @contextmanager
    def _open_transaction(self, timeout_seconds: float = _LOCK_TIMEOUT_SECONDS) -> Iterator[sqlite3.Connection]:
        """Yield a connection. A database failure is logged, and raised as an `UnavailableError` without the path."""
        try:
            with open_transaction(self._database_path, MIGRATIONS, timeout_seconds) as connection:
                yield connection
        except (YibiError, OSError) as error:
            code = error.code if isinstance(error, YibiError) else "database_unreadable"
            if code == "phrase_limit_exceeded":
                raise
            if code != "database_locked" and str(error) != self._last_error_message:
                self._last_error_message = str(error)
                logging.getLogger("yibi").error("Personal phrases are unavailable: %s", error)
            raise UnavailableError(
                f"The phrase database is unavailable ({code}). Retry, or run `yibi doctor` on the server.", code
            ) from error


def _select_texts(connection: sqlite3.Connection, user_id: str) -> dict[str, str]:
    """Return the phrase texts of `user_id` by trigger. A damaged page can yield values of other types."""
    query = "SELECT trigger, text FROM phrases WHERE writer = ? AND typeof(trigger) = 'text' AND typeof(text) = 'text'"
    return dict(connection.execute(query, [user_id]))


def _remove_phrases(connection: sqlite3.Connection, user_id: str, triggers: list[str]) -> None:
    """Move the phrases of `user_id` with `triggers` to the history, and delete its expired and excess entries."""
    timestamp, keys = int(time.time()), [(user_id, trigger) for trigger in triggers]
    connection.executemany(
        "INSERT INTO removed_phrases SELECT *, ? FROM phrases WHERE writer = ? AND trigger = ?",
        [(timestamp, *key) for key in keys],
    )
    connection.executemany("DELETE FROM phrases WHERE writer = ? AND trigger = ?", keys)
    connection.execute(
        """DELETE FROM removed_phrases WHERE removed_at <= ?
        OR rowid IN (SELECT rowid FROM removed_phrases WHERE writer = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        [timestamp - HISTORY_RETENTION_SECONDS, user_id, MAX_PHRASE_COUNT],
    )
