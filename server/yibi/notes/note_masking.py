"""De-identifies notes together, so that a name that is stated or found in one note is masked in the others."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from yibi.core.progress import ProgressReporter
from yibi.deidentification.identifiers import find_identifiers
from yibi.deidentification.known_names import ALL_PATIENTS, KnownNames
from yibi.notes.linking import PatientLinker, number_patients
from yibi.notes.models import RawNote
from yibi.notes.name_table import STAFF_KEY
from yibi.notes.store import NoteStore
from yibi.notes.text_batches import map_texts
from yibi.text.slots import LabeledSpan

type StoredText = tuple[int, bytes | None, str]  # row id, identity key, masked text


class ScopedText(NamedTuple):
    """A text, and the scope in which its names are masked: its patient or, without an id, its note."""

    text: str
    scope: Hashable


def deidentify_sections(sections: Sequence[RawNote], max_count: int | None = None) -> list[str]:
    """Return the de-identified text of the first `max_count` of `sections`, or of all, without using a note store."""
    known_names, texts = KnownNames(), []
    for section, patient_number in zip(sections, number_patients(sections), strict=True):
        texts.append(ScopedText(section.text, patient_number or ("source", section.source)))
        _add_stated_names(known_names, section, texts[-1].scope)
    texts = texts[:max_count]
    return _mask_texts(texts, _find_batch_identifiers([text for text, _ in texts]), known_names)


class LibraryMasker:
    """De-identifies texts with the names in `note_store`, those that the imported `sections` state, and those found."""

    def __init__(self, note_store: NoteStore, sections: Sequence[RawNote], progress: ProgressReporter) -> None:
        self._store, self._progress, self._known_names = note_store, progress, KnownNames()
        identities = filter(None, map(note_store.hasher.hash_patient, sections))
        self._linker = PatientLinker([*note_store.patients.load_identities(), *identities])
        for section in sections:
            _add_stated_names(self._known_names, section, self._get_section_scope(section))

    def deidentify_sections(self, sections: Iterable[RawNote]) -> list[str]:
        """Return the de-identified text of each of `sections`."""
        return self._deidentify([ScopedText(section.text, self._get_section_scope(section)) for section in sections])

    def deidentify_stored_texts(self, rows: Iterable[StoredText]) -> list[str]:
        """Return the text of each of `rows`, de-identified again."""
        return self._deidentify([ScopedText(row[2], self._get_row_scope(row)) for row in rows])

    def find_rows_with_new_names(self) -> list[StoredText]:
        """Return the stored notes that contain a name that the note store did not know."""
        stored_names = set(self._find_stored_names(name for name, _ in self._known_names))
        new_names, scopes = KnownNames(), set()
        for name, scope in set(self._known_names) - stored_names:
            new_names.add_name(name, scope)
            scopes.add(scope)
        return [
            row
            for row in (self._store.iter_texts() if scopes else ())
            if not scopes.isdisjoint((scope := self._get_row_scope(row), ALL_PATIENTS))
            and new_names.find_names(row[2], scope)
        ]

    def save_names(self) -> None:
        """Store the hashes of the known names. Call this after storing their patients."""
        keys_by_scope: dict[Hashable, list[bytes]] = defaultdict(list)
        for key in STAFF_KEY, *(identity.key for identity in self._linker.identities):
            keys_by_scope[self._get_scope(key)].append(key)
        self._store.names.add_names((name, key) for name, scope in self._known_names for key in keys_by_scope[scope])

    def _deidentify(self, texts: Sequence[ScopedText]) -> list[str]:
        plain_texts = [text for text, _ in texts]
        for name, scope in self._find_stored_names(plain_texts):
            self._known_names.add_name(name, scope)
        spans = map_texts(_find_batch_identifiers, plain_texts, self._progress, "Finding identifiers")
        return _mask_texts(texts, spans, self._known_names)

    def _find_stored_names(self, texts: Iterable[str]) -> list[tuple[str, Hashable]]:
        return [(name, self._get_scope(key)) for name, key in self._store.names.find_names(texts)]

    def _get_scope(self, identity_key: bytes) -> Hashable:
        return ALL_PATIENTS if identity_key == STAFF_KEY else self._linker.get_patient(identity_key)

    def _get_section_scope(self, section: RawNote) -> Hashable:
        identity = self._store.hasher.hash_patient(section)
        return self._get_scope(identity.key) if identity else ("source", section.source)

    def _get_row_scope(self, row: StoredText) -> Hashable:
        row_id, identity_key, _ = row
        return self._get_scope(identity_key) if identity_key else ("row", row_id)


def _add_stated_names(known_names: KnownNames, note: RawNote, scope: Hashable) -> None:
    for name in note.person_names:
        known_names.add_name(name, scope)
    for name in note.staff_names:
        known_names.add_name(name, scope, is_staff=True)


def _find_batch_identifiers(texts: Sequence[str]) -> list[list[LabeledSpan]]:
    return [find_identifiers(text) for text in texts]


def _mask_texts(texts: Sequence[ScopedText], spans: Sequence[list[LabeledSpan]], known_names: KnownNames) -> list[str]:
    """Add the names in `spans` to `known_names`, and return each of `texts` with both masked."""
    for (text, scope), text_spans in zip(texts, spans, strict=True):
        known_names.add_found_names(text, text_spans, scope)
    return [known_names.mask_names(text, each, scope) for (text, scope), each in zip(texts, spans, strict=True)]
