"""The ingestion pipeline (split, de-identify, extract, store), and a preview of its output."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypedDict

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ProgressReporter
from yibi.deidentification.masking import escape_slot_brackets, mask_identifiers, mask_values, replace_values
from yibi.extraction.pipeline import Extractor
from yibi.notes.linking import number_patients
from yibi.notes.merging import ImportCounts, ImportMerger
from yibi.notes.models import RawNote, SerializedContent, StoredNote
from yibi.notes.note_masking import LibraryMasker, StoredText, deidentify_sections
from yibi.notes.processing_version import compute_processing_version
from yibi.notes.store import NoteStore
from yibi.notes.text_batches import map_texts
from yibi.text.sections import normalize_section_name, split_sections


class PreviewRow(TypedDict):
    """One section as an import would store it."""

    patient: int | None  # numbered from 1, because the id is not stored
    department: str | None
    note_type: str | None
    section: str | None
    text: str


def split_note_sections(notes: Iterable[RawNote]) -> Iterator[RawNote]:
    """Yield the non-empty sections of `notes`, with masked metadata. A note without a section is split at headings."""
    for note in notes:
        text = escape_slot_brackets(note.text.replace("\r\n", "\n").strip())
        note = replace(note, note_type=_mask_metadata(note.note_type), department=_mask_metadata(note.department))
        declared_section = _mask_metadata(normalize_section_name(note.section))
        for section_name, section_text in [(declared_section, text)] if declared_section else split_sections(text):
            if section_text:
                yield replace(note, text=section_text, section=section_name)


@lru_cache(maxsize=1024)
def _mask_metadata(value: str | None) -> str | None:
    """Mask the identifiers in the metadata `value`, since a heading can contain a doctor's name."""
    return value and mask_identifiers(value)


def build_stored_notes(notes: Iterable[RawNote], extractor: Extractor) -> list[StoredNote]:
    """Return the sections of `notes` in stored form, annotated by `extractor`, without writing to the store."""
    sections, stored_notes = list(split_note_sections(notes)), []
    for note, patient_number, text in zip(
        sections, number_patients(sections), deidentify_sections(sections), strict=True
    ):
        masked_text, extraction = mask_values(text, extractor.extract_all(text))
        stored_notes.append(
            StoredNote(
                patient=patient_number,
                section=note.section,
                note_type=note.note_type,
                department=note.department,
                text=masked_text,
                entities=extraction.entities,
                relations=extraction.relations,
            )
        )
    return stored_notes


def preview_import(notes: Iterable[RawNote], max_count: int | None = None) -> Iterator[PreviewRow]:
    """Yield the masked sections that importing `notes` would store, up to `max_count`, without opening the store."""
    sections = list(split_note_sections(notes))
    texts = deidentify_sections(sections, max_count)
    for note, patient_number, text in zip(sections, number_patients(sections), texts, strict=False):
        yield PreviewRow(
            patient=patient_number or None,
            department=note.department,
            note_type=note.note_type,
            section=note.section,
            text=replace_values(text),
        )


def add_notes(
    note_store: NoteStore, notes: Iterable[RawNote], data_directory: DataDirectory, progress: ProgressReporter
) -> ImportCounts:
    """Add the sections of `notes` to `note_store`, tagged by `data_directory`'s active model, and return the counts.

    Duplicates and the notes of erased patients are skipped, and earlier versions are replaced. `progress` reports the
    tagging.
    """
    # Read all input first, so that an invalid last line fails before an hour of tagging.
    all_sections, version = list(split_note_sections(notes)), compute_processing_version(data_directory)
    merger, masker = ImportMerger(note_store, all_sections, version), LibraryMasker(note_store, all_sections, progress)
    # Tag everything before the first write, because a write transaction blocks readers.
    sections = merger.list_unprocessed_notes()
    contents = _process_texts(masker.deidentify_sections(sections), data_directory, progress)
    _reprocess_rows(note_store, masker.find_rows_with_new_names(), masker, data_directory, progress)
    counts = merger.write_batch(dict(zip(sections, contents, strict=True)))
    masker.save_names()
    return counts


def reprocess_notes(note_store: NoteStore, data_directory: DataDirectory, progress: ProgressReporter) -> int:
    """De-identify and tag the notes that another model or other detectors processed, and return their count.

    The input is the stored, masked text, so this can add slots but cannot restore text that was masked in error.
    """
    if not (outdated_notes := note_store.list_outdated_notes(compute_processing_version(data_directory))):
        return 0
    masker = LibraryMasker(note_store, [], progress)
    _reprocess_rows(note_store, outdated_notes, masker, data_directory, progress)
    masker.save_names()
    note_store.mask_metadata(_mask_metadata)
    return len(outdated_notes)


def _reprocess_rows(
    note_store: NoteStore,
    rows: Sequence[StoredText],
    masker: LibraryMasker,
    data_directory: DataDirectory,
    progress: ProgressReporter,
) -> None:
    """De-identify the stored `rows` with `masker`, tag them, and replace their content in `note_store`."""
    contents = _process_texts(masker.deidentify_stored_texts(rows), data_directory, progress)
    version = compute_processing_version(data_directory)
    for (row_id, _, _), content in zip(rows, contents, strict=True):
        note_store.replace_content(row_id, content, version)


def _process_texts(
    texts: Sequence[str], data_directory: DataDirectory, progress: ProgressReporter
) -> list[SerializedContent]:
    """Return the de-identified `texts` annotated by the active model of `data_directory`, with values masked."""
    return map_texts(partial(_process_batch, data_directory), texts, progress, "Reading notes")


def _process_batch(data_directory: DataDirectory, texts: Sequence[str]) -> list[SerializedContent]:
    extractor = Extractor.load_active(data_directory)
    return [SerializedContent.from_extraction(*mask_values(text, extractor.extract_all(text))) for text in texts]
