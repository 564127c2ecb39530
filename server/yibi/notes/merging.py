"""Merging of one import into the note store: duplicates, corrected notes, and the notes of erased patients."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from yibi.deidentification.masking import mask_identifiers
from yibi.notes.batches import Occurrence, StoredOccurrence
from yibi.notes.identity import PatientIdentity
from yibi.notes.linking import PatientLinker
from yibi.notes.models import MIN_PATIENT_COUNT, RawNote, SerializedContent, SourceFile
from yibi.notes.store import NoteStore

_MIN_UNATTRIBUTED_NOTE_COUNT = 20  # A file with this many notes and no ids is an export, and not one patient's record.


@dataclass
class ImportCounts:
    """The number of sections with each import outcome. The field names are JSON keys of the admin API."""

    new: int = 0
    already_there: int = 0
    forgotten: int = 0  # skipped because the patient was erased
    without_patient: int = 0  # the subset of `new` that has no patient id
    replaced: int = 0  # stored sections that were deleted because this import has a later version
    erased: int = 0  # stored sections that were deleted because this import linked them to an erased patient
    batch: int = 0  # the id of the recorded batch, or 0 if the import repeated an earlier one


@dataclass(eq=False)
class _NoteRow:
    """A stored note, or one that the import will store."""

    row_id: int | None = None
    is_current: bool = False  # whether the current model and detectors made it from the raw text


@dataclass(frozen=True, slots=True)
class _Section:
    note: RawNote
    identity: PatientIdentity | None
    patient: int | None  # from `PatientLinker.get_patient`
    fingerprint: bytes
    file_key: bytes | None
    version_key: bytes | None


class ImportMerger:
    """Plans the import of `notes`, each of which is one section, into `note_store`. Only `write_batch` writes.

    Stored notes that another processing version than `version` made are processed again from the imported text.
    """

    def __init__(self, note_store: NoteStore, notes: Sequence[RawNote], version: str) -> None:
        self._store, self._version = note_store, version
        identities = [note_store.hasher.hash_patient(note) for note in notes]
        notes = _clear_form_codes(notes)
        self._linker = PatientLinker([*note_store.patients.load_identities(), *filter(None, identities)])
        self._has_migrated_identities = any(identity.is_migrated for identity in self._linker.identities)
        self._erased_patients = note_store.patients.find_erased_patients(self._linker)
        self._sections = _select_last_versions(list(map(self._create_section, notes, identities, strict=True)))
        self._superseded_count = len(notes) - len(self._sections)
        self._rows_by_fingerprint: dict[bytes, dict[int | None, _NoteRow]] = {}
        self._matches = [(each, self._match_row(each)) for each in self._sections if not self._is_erased(each)]

    def list_unprocessed_notes(self) -> list[RawNote]:
        """Return the sections whose content `write_batch` needs."""
        return [section.note for section, row in self._matches if not row.is_current]

    def write_batch(self, content_by_note: Mapping[RawNote, SerializedContent]) -> ImportCounts:
        """Store the sections, using `content_by_note` for `list_unprocessed_notes`, and return the counts."""
        counts = ImportCounts(already_there=self._superseded_count, forgotten=len(self._sections) - len(self._matches))
        occurrences: dict[Occurrence, None] = {}
        for section, row in self._matches:
            note = section.note
            if row.row_id is None:
                content = content_by_note[note]
                row.row_id = self._store.add_note(section.fingerprint, note.section, content, self._version)
                counts.new += 1
                counts.without_patient += section.identity is None
            else:
                if not row.is_current:
                    self._store.replace_content(row.row_id, content_by_note[note], self._version, section.fingerprint)
                counts.already_there += 1
            row.is_current = True
            metadata = section.identity.key if section.identity else None, note.note_type, note.department
            occurrences[Occurrence(row.row_id, *metadata, section.file_key, section.version_key)] = None
        outdated_occurrences = list(self._find_outdated_occurrences(occurrences))
        self._store.patients.add_identities({section.identity for section, _ in self._matches if section.identity})
        if recorded_occurrences := self._select_recorded_occurrences(list(occurrences)):
            counts.batch = self._store.batches.add_batch(_list_file_names(self._sections), recorded_occurrences)
        counts.replaced = self._store.batches.delete_occurrences(outdated_occurrences)
        counts.erased = self._erase_linked_notes()
        return counts

    def _create_section(self, note: RawNote, identity: PatientIdentity | None) -> _Section:
        hasher, file = self._store.hasher, note.file
        version_name = f"NOTE {note.note_id}" if note.note_id else None
        if not version_name and file and file.watched_path:
            version_name = f"PATH {file.watched_path}"
        return _Section(
            note,
            identity,
            self._get_patient(identity.key if identity else None),
            hasher.hash_content(note),
            hasher.compute_hmac(f"FILE {file.content_key}") if file else None,
            hasher.compute_hmac(version_name) if version_name else None,
        )

    def _get_patient(self, identity_key: bytes | None) -> int | None:
        return None if identity_key is None else self._linker.get_patient(identity_key)

    def _is_erased(self, section: _Section) -> bool:
        return section.patient in self._erased_patients

    def _find_rows(self, fingerprint: bytes) -> dict[int | None, _NoteRow]:
        """Return the stored and planned notes with `fingerprint`, by patient."""
        if fingerprint not in self._rows_by_fingerprint:
            self._rows_by_fingerprint[fingerprint] = {
                self._get_patient(identity_key): _NoteRow(row_id, version == self._version)
                for row_id, identity_key, version in self._store.find_notes(fingerprint)
            }
        return self._rows_by_fingerprint[fingerprint]

    def _match_row(self, section: _Section) -> _NoteRow:
        """Return the note that `section` duplicates, or else a new one.

        A copy without a patient id duplicates any copy, so that `yibi forget` leaves none behind.
        """
        rows = self._find_rows(section.fingerprint)
        if section.patient is None and rows:
            return rows.get(None) or next(iter(rows.values()))
        if section.patient not in rows:
            rows[section.patient] = self._claim_migrated_row(section) or rows.pop(None, None) or _NoteRow()
        return rows[section.patient]

    def _claim_migrated_row(self, section: _Section) -> _NoteRow | None:
        """Return the unclaimed copy of `section` that format 1 stored under any of its ids, if there is one."""
        for identifier in section.identity.identifiers if section.identity and self._has_migrated_identities else ():
            if rows := self._find_rows(self._store.hasher.hash_content(section.note, identifier.value)):
                return _NoteRow(rows.popitem()[1].row_id)  # Not current, so that its fingerprint is updated.
        return None

    def _find_outdated_occurrences(self, occurrences: Mapping[Occurrence, None]) -> Iterator[StoredOccurrence]:
        """Yield the stored occurrences that the imported `occurrences` replace."""
        batches = self._store.batches
        identities_by_note: dict[int, set[bytes | None]] = defaultdict(set)
        for occurrence in occurrences:
            identities_by_note[occurrence.note].add(occurrence.identity)

        # The same file was read with other options. A reading without ids does not replace one with ids.
        attributed_files = {section.file_key for section in self._sections if section.identity}
        for file_key in {section.file_key for section in self._sections if section.file_key}:
            for stored in batches.find_occurrences("file_key", file_key):
                note_id, identity_key = stored.occurrence.note, stored.occurrence.identity
                if identity_key is None:
                    is_outdated = note_id not in identities_by_note
                else:
                    is_outdated = file_key in attributed_files and identity_key not in identities_by_note.get(
                        note_id, ()
                    )
                if is_outdated:
                    yield stored

        # A note or watched file has a new version. Note ids may be unique only per patient, and an EHR may reuse one
        # file name for each export, so the earlier version must also have the same patient or the same text.
        sections_by_version: dict[bytes, list[_Section]] = defaultdict(list)
        for section in self._sections:
            if section.version_key:
                sections_by_version[section.version_key].append(section)
        current_versions = {(occurrence.note, occurrence.version_key) for occurrence in occurrences}
        for version_key, sections in sections_by_version.items():
            patients = {None, *(section.patient for section in sections)}
            fingerprints = {section.fingerprint for section in sections if section.identity}
            for stored in batches.find_occurrences("version_key", version_key):
                note_id, identity_key = stored.occurrence.note, stored.occurrence.identity
                if (note_id, version_key) not in current_versions and (
                    self._get_patient(identity_key) in patients or stored.fingerprint in fingerprints
                ):
                    copies = batches.find_occurrences("note", note_id)
                    yield from (copy for copy in copies if copy.occurrence.version_key in (version_key, None))

    def _select_recorded_occurrences(self, occurrences: list[Occurrence]) -> list[Occurrence]:
        """Return `occurrences`, or none if they repeat the latest batch that has any of their notes.

        A watcher reads all of its files at each start, so only its unrecorded occurrences are returned.
        """
        batches = self._store.batches
        note_ids = {occurrence.note for occurrence in occurrences}
        stored = [each for note_id in note_ids for each in batches.find_occurrences("note", note_id)]
        if any(section.note.file and section.note.file.watched_path for section in self._sections):
            recorded_occurrences = {each.occurrence for each in stored}
            return [occurrence for occurrence in occurrences if occurrence not in recorded_occurrences]
        latest_batch = batches.find_occurrences("batch", max(each.batch_id for each in stored)) if stored else []
        return [] if {each.occurrence for each in latest_batch} == set(occurrences) else occurrences

    def _erase_linked_notes(self) -> int:
        """Delete the stored notes that this import shows to be an erased patient's, and return their count."""
        unattributed_copies = [
            stored
            for section in filter(self._is_erased, self._sections)
            if (row := self._find_rows(section.fingerprint).pop(None, None)) and row.row_id
            for stored in self._store.batches.find_occurrences("note", row.row_id)
        ]
        identities = [each for each in self._linker.identities if self._get_patient(each.key) in self._erased_patients]
        note_count = self._store.batches.delete_occurrences(unattributed_copies)
        return note_count + self._store.patients.erase_identities(identities)


def _clear_form_codes(notes: Sequence[RawNote]) -> list[RawNote]:
    """Return `notes` without the note ids that number a blank form, which would make each note replace the last.

    Such an id is on the notes of several patients, and on two different notes of one of them.
    """
    texts_by_note_id: dict[str, dict[tuple[str | None, str | None], set[str]]] = defaultdict(lambda: defaultdict(set))
    for note in notes:
        if note.note_id:
            texts_by_note_id[note.note_id][note.patient_id, note.section].add(note.text)
    form_codes = {
        note_id
        for note_id, texts in texts_by_note_id.items()
        if len({patient_id for patient_id, _ in texts}) > 1 and any(len(each) > 1 for each in texts.values())
    }
    return [replace(note, note_id=None) if note.note_id in form_codes else note for note in notes]


def _select_last_versions(sections: list[_Section]) -> list[_Section]:
    """Return `sections` without those whose note id, patient and section name recur in a later file."""

    def get_version_id(section: _Section) -> tuple[object, ...]:
        return section.version_key, section.patient, section.note.section

    last_files = {get_version_id(section): section.file_key for section in sections if section.note.note_id}
    return [each for each in sections if not each.note.note_id or last_files[get_version_id(each)] == each.file_key]


def _list_file_names(sections: list[_Section]) -> list[str]:
    """Return a name for each file of `sections`. A file about one patient is often named after them, and gets *.ext."""
    patients_by_file: dict[SourceFile, Counter[int | None]] = defaultdict(Counter)
    for section in sections:
        if section.note.file:
            patients_by_file[section.note.file][section.patient] += 1
    return [
        mask_identifiers(PurePosixPath(file.name).name)
        if len(counts) >= MIN_PATIENT_COUNT or counts[None] >= _MIN_UNATTRIBUTED_NOTE_COUNT
        else f"*{PurePosixPath(file.name).suffix}"
        for file, counts in patients_by_file.items()
    ]
