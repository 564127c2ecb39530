"""Keyed hashes of patient ids, names and note texts.

The HMAC inputs are part of the stored format: changing one makes existing rows unmatchable.
"""

import hmac
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from yibi.notes.models import ID_KINDS, NATIONAL_ID_KIND, OWN_ID_KINDS, UNKNOWN_ID_KIND, RawNote
from yibi.text.normalization import normalize_width_and_case

# What two identities with an equal identifier have in common:
#   own     They are one patient.
#   shared  They are one patient, unless their names or own ids differ: a newborn is filed under its mother's ids.
#   base    Their ids differ only in a suffix, which may number either admissions or newborns.
#   link    An id of unknown kind, migrated from format 1.
#   lookup  Nothing. The id is too common to link by, and only lets `yibi forget` find the patient.
#   name    Their name.
type IdentifierScope = Literal["own", "shared", "base", "link", "lookup", "name"]

_SUFFIXED_ID_PATTERN = re.compile(r"(.*\d{4})(?:[-_/#.][a-z]?\d{1,3}|\(\d{1,3}\)|[-_]?[a-z])")
_DATE_PREFIX_PATTERN = re.compile(r"\D*(?:19|20)\d\d(?:-?[01]\d(?:-?[0-3]\d)?)?")  # 2024-001 is a serial number.
_MIN_LINKING_ID_LENGTH = 4


class Identifier(NamedTuple):
    """One hashed id or name of a patient."""

    scope: IdentifierScope
    digest: bytes  # of the kind and the value
    kind: str
    value: bytes  # of the value alone


@dataclass(frozen=True, slots=True)
class PatientIdentity:
    """The ids and name that a note states. `PatientLinker` determines which identities are one patient."""

    key: bytes
    identifiers: tuple[Identifier, ...]  # The first is the id that the note is filed under.

    @property
    def is_migrated(self) -> bool:
        """Whether this identity comes from format 1, which did not store the kinds of ids."""
        return self.key == self.identifiers[0].value

    def get_digests(self, *scopes: IdentifierScope) -> set[bytes]:
        """Return the digests of the identifiers in `scopes`."""
        return {identifier.digest for identifier in self.identifiers if identifier.scope in scopes}


class KeyedHasher:
    """Computes every HMAC of the note store under `hmac_key`."""

    def __init__(self, hmac_key: bytes) -> None:
        self._hmac_key = hmac_key
        self._identities: dict[tuple[object, ...], PatientIdentity] = {}

    def compute_hmac(self, message: str) -> bytes:
        """Return the truncated HMAC of `message`. Ids are hashed in lower case, so other inputs have capitals."""
        return hmac.digest(self._hmac_key, message.encode(errors="surrogatepass"), "sha256")[:16]

    def hash_content(self, note: RawNote, id_hash: bytes | None = None) -> bytes:
        """Return the fingerprint of the section and text of `note`. Format 1 also included the patient's `id_hash`."""
        return self.compute_hmac(repr((id_hash, note.section, note.text)))

    def hash_id(self, kind: str, value: str) -> bytes:
        """Return the digest of the id `value` of `kind`. With `UNKNOWN_ID_KIND`, this is the hash of `value` alone."""
        # Spreadsheets drop leading zeros, which must not split one patient into two.
        normalized_id = normalize_width_and_case(value).strip().lstrip("0") or "0"
        return self.compute_hmac(normalized_id if kind == UNKNOWN_ID_KIND else f"ID {kind}:{normalized_id}")

    def hash_id_as_any_kind(self, value: str) -> set[bytes]:
        """Return the digests that the id `value` has under each kind."""
        return {self.hash_id(kind, value) for kind in (UNKNOWN_ID_KIND, *ID_KINDS)}

    def hash_name(self, name: str) -> bytes:
        """Return the digest of the person name `name`, ignoring spacing, width and case."""
        return self.compute_hmac(f"NAME {''.join(normalize_width_and_case(name).split())}")

    def hash_patient(self, note: RawNote) -> PatientIdentity | None:
        """Return the identity of the patient of `note`, or None if it has no patient id."""
        if not note.patient_id or not note.patient_id.strip():
            return None
        ids = (note.id_kind, note.patient_id), *note.other_ids
        if (cache_key := (ids, note.patient_name)) not in self._identities:
            identifiers = [
                Identifier(scope, self.hash_id(kind, value), kind, self.hash_id(UNKNOWN_ID_KIND, value))
                for index, (kind, stated_value) in enumerate(ids)
                for scope, value in _classify_id(kind, stated_value, is_primary=index == 0)
            ]
            if note.patient_name:
                name_digest = self.hash_name(note.patient_name)
                identifiers.append(Identifier("name", name_digest, UNKNOWN_ID_KIND, name_digest))
            primary, *others = dict.fromkeys(identifiers)
            key = self.compute_hmac(f"IDENTITY {[tuple(identifier) for identifier in (primary, *sorted(others))]}")
            self._identities[cache_key] = PatientIdentity(key, (primary, *others))
        return self._identities[cache_key]


def _classify_id(kind: str, value: str, is_primary: bool) -> Iterator[tuple[IdentifierScope, str]]:
    """Yield the scope and value of the id `value` of `kind`, and then of its base if it has a suffix."""
    value = normalize_width_and_case(value).strip()
    significant_part = value.lstrip("0")
    # A visit counter (1, 2, 3) or a 99999 would link all patients.
    is_common = len(significant_part) < _MIN_LINKING_ID_LENGTH or len(set(significant_part)) == 1
    if not is_primary and (is_common or kind == UNKNOWN_ID_KIND):
        yield "lookup", value
    elif (
        kind != NATIONAL_ID_KIND
        and (match := _SUFFIXED_ID_PATTERN.fullmatch(value))
        and not _DATE_PREFIX_PATTERN.fullmatch(match[1])
    ):
        yield from (("shared", value), ("base", match[1]))
    else:
        yield "own" if kind in (*OWN_ID_KINDS, UNKNOWN_ID_KIND) else "shared", value
