"""Transactions, schema migrations and integrity checks for the SQLite databases."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from yibi.core.errors import YibiError

_HINTS_BY_ERROR_NAME = {
    "SQLITE_FULL": " Free disk space and retry.",
    "SQLITE_IOERR_WRITE": " The disk may be full. Free disk space and retry.",
}


@contextmanager
def open_transaction(
    path: Path, migrations: Sequence[str], timeout_seconds: float = 30
) -> Iterator[sqlite3.Connection]:
    """Yield a connection to the database at `path` in a transaction, after applying pending `migrations`.

    The format version of a database is the number of migrations applied to it. SQLite errors become `YibiError`,
    as does a lock that is still held after `timeout_seconds`.
    """
    if not path.exists():
        path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=timeout_seconds)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            if _read_format_version(connection, path, len(migrations)) < len(migrations):
                _apply_migrations(connection, path, migrations)
            with connection:
                yield connection
    except sqlite3.DatabaseError as error:
        error_name = getattr(error, "sqlite_errorname", "")
        hint = _HINTS_BY_ERROR_NAME.get(error_name, "")
        code = (
            "disk_full"
            if hint
            else "database_locked"
            if error_name.startswith("SQLITE_BUSY")
            else "database_unreadable"
        )
        raise YibiError(f"{path}: {error}.{hint}", code) from error


def _read_format_version(connection: sqlite3.Connection, path: Path, max_version: int) -> int:
    """Return the format version of the database at `path`. Raise `YibiError` if it exceeds `max_version`."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > max_version:
        raise YibiError(
            f"{path} was written by a newer Yibi (format {version}; supported up to {max_version}). "
            "Upgrade Yibi or restore a backup.",
            "database_unreadable",
        )
    return version


def _apply_migrations(connection: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    """Apply the pending `migrations` to the database at `path` in one transaction."""
    connection.autocommit = True  # Otherwise `executescript` would commit first, which releases the lock.
    connection.execute("BEGIN IMMEDIATE")
    # Read the version again, because another process may have migrated the database before the lock was acquired.
    for script in migrations[_read_format_version(connection, path, len(migrations)) :]:
        connection.executescript(script)
    connection.executescript(f"PRAGMA user_version = {len(migrations)}; COMMIT")
    connection.autocommit = sqlite3.LEGACY_TRANSACTION_CONTROL


def verify_database(path: Path, migrations: Sequence[str]) -> None:
    """Raise `YibiError` unless the database at `path` is intact and has exactly the schema that `migrations` create.

    The integrity check reads the entire file.
    """
    with open_transaction(path, migrations) as connection, closing(sqlite3.connect(":memory:")) as reference_connection:
        reference_connection.executescript(";".join(migrations))
        if _get_schema(connection) != _get_schema(reference_connection):
            raise YibiError(f"{path} does not have the tables and columns of the expected schema.")
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise YibiError(f"{path} is damaged: the SQLite integrity check failed.")


def _get_schema(connection: sqlite3.Connection) -> set[tuple[str, str, str | None]]:
    """Return `(object_type, object_name, column_name)` for each schema object and column in `connection`."""
    from_clause = "sqlite_master object LEFT JOIN pragma_table_info(object.name) field"
    return set(connection.execute(f"SELECT object.type, object.name, field.name FROM {from_clause}"))
