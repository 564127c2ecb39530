"""Queries on the term index, a SQLite database."""

import sqlite3
import threading
import weakref
from enum import IntEnum
from pathlib import Path
from typing import Any

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from yibi.text.normalization import normalize_width_and_case

MAX_TERM_LENGTH = 40
MAX_INFIX_KEY_LENGTH = 10
MAX_CODE_POINT = "\U0010ffff"  # the upper bound of a prefix range
_MAX_RANKED_KEY_COUNT = 200


class MatchMode(IntEnum):
    """How a search key is derived from its term."""

    PREFIX = 0
    INFIX = 1
    PINYIN = 2


class TermIndex:
    """Thread-safe read access to the term index at `path`."""

    def __init__(self, path: Path) -> None:
        self._connection, self._lock = sqlite3.connect(path, check_same_thread=False), threading.Lock()
        weakref.finalize(self, self._connection.close)
        self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # a reader then acquires its shared lock only once
        rows = self._connection.execute("SELECT DISTINCT term FROM sentences UNION SELECT DISTINCT term FROM relations")
        self._automaton = AhoCorasick(
            [term for (term,) in rows], MatchKind.LeftmostLongest, implementation=Implementation.ContiguousNFA
        )

    def search_terms(self, mode: MatchMode, query: str, limit: int) -> list[tuple[str, float]]:
        """Return the top `limit` terms with a `mode` key that starts with `query`, each with its relative weight.

        An exact pinyin match has ten times the weight of a partial one.
        """
        return self._execute_query(
            """
            SELECT term, max(weight) / sum(max(weight)) OVER () FROM (
                SELECT term, weight * iif(key = ?2 AND mode = ?5, 10, 1) AS weight FROM keys
                WHERE mode = ?1 AND key BETWEEN ?2 AND ?2 || ?3 ORDER BY 2 DESC LIMIT ?6
            ) GROUP BY term ORDER BY 2 DESC LIMIT ?4
            """,
            (mode, normalize_width_and_case(query), MAX_CODE_POINT, limit, MatchMode.PINYIN, _MAX_RANKED_KEY_COUNT),
        )

    def has_match(self, mode: MatchMode, query: str) -> bool:
        """Return whether any `mode` key starts with `query`.

        This is much cheaper than `search_terms`, and most queries match nothing.
        """
        key_prefix = normalize_width_and_case(query)
        statement = "SELECT 1 FROM keys WHERE mode = ? AND key BETWEEN ? AND ? LIMIT 1"
        return bool(self._execute_query(statement, (mode, key_prefix, key_prefix + MAX_CODE_POINT)))

    def find_terms(self, text: str) -> list[tuple[str, int]]:
        """Return `(term, end_offset)` for each term in `text` that has sentences or related terms."""
        return [(text[start:end], end) for _, start, end in self._automaton.find_matches_as_indexes(text)]

    def get_sentences(self, term: str) -> list[tuple[str, int]]:
        """Return `(sentence, patient_count)` for the sentences that contain `term`, most frequent first."""
        statement = "SELECT text, patient_count FROM sentences WHERE term = ? ORDER BY patient_count DESC"
        return self._execute_query(statement, (term,))

    def get_related_terms(self, problem: str, category: str) -> list[tuple[str, float]]:
        """Return `(term, weight)` for the top five terms of `category` ("test" or "treatment") for `problem`."""
        statement = (
            "SELECT related_term, weight FROM relations WHERE term = ? AND category = ? ORDER BY weight DESC LIMIT 5"
        )
        return self._execute_query(statement, (problem, category))

    def _execute_query(self, statement: str, parameters: tuple[object, ...]) -> list[Any]:
        """Execute `statement` with `parameters` and return all rows."""
        with self._lock:  # threads that share a connection also share its prepared statements
            return self._connection.execute(statement, parameters).fetchall()
