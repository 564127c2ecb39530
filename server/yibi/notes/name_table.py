"""The names that earlier imports stated or found, stored as keyed hashes so that later imports can mask them too."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from yibi.deidentification.name_matching import MAX_NAME_LENGTH
from yibi.extraction.entities.segments import normalize_text
from yibi.notes.identity import KeyedHasher
from yibi.notes.schema import LibraryDatabase

STAFF_KEY = b""  # in place of an identity key


class NameTable:
    """The names in `database`, each with the identity key of its patient or `STAFF_KEY`.

    A row also has the hash of the name's first two characters, so that a search hashes few substrings.
    """

    def __init__(self, database: LibraryDatabase, hasher: KeyedHasher) -> None:
        self._database, self._hasher = database, hasher

    def add_names(self, names: Iterable[tuple[str, bytes]]) -> None:
        """Store each normalized `(name, identity_key)` of `names`, unless that identity has no notes."""
        stored_keys = {key for (key,) in self._database.query("SELECT identity FROM occurrences")} | {STAFF_KEY}
        rows = [(key, self._hash_name(name[:2]), self._hash_name(name)) for name, key in names if key in stored_keys]
        # No index depends on this table, so the revision is unchanged.
        self._database.connection.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", rows)

    def find_names(self, texts: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield `(name, identity_key)` for the stored names that occur in `texts`."""
        keys_by_digest: dict[bytes, list[bytes]] = defaultdict(list)
        prefix_digests = set()
        for key, prefix_digest, digest in self._database.query("SELECT identity, prefix, digest FROM names"):
            keys_by_digest[digest].append(key)
            prefix_digests.add(prefix_digest)

        @cache
        def is_prefix(characters: tuple[str, str]) -> bool:
            return self._hash_name("".join(characters)) in prefix_digests

        for text in map(normalize_text, texts if prefix_digests else ()):
            for start in (index for index, is_start in enumerate(map(is_prefix, pairwise(text))) if is_start):
                for end in range(start + 2, min(len(text), start + MAX_NAME_LENGTH) + 1):
                    name = text[start:end]
                    yield from ((name, key) for key in keys_by_digest.pop(self._hash_name(name), ()))

    def _hash_name(self, name: str) -> bytes:
        return self._hasher.compute_hmac(f"PERSON {name}")
