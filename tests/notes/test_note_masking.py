"""A name is masked in notes where no detector finds it."""

import pytest

from yibi.core.data_directory import DataDirectory
from yibi.deidentification.masking import mask_identifiers
from yibi.importers import InputFile, read_notes
from yibi.notes.ingest import add_notes, preview_import
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery
from yibi.notes.store import DATABASE_FILENAME, open_note_store

NAME = "成问渠"
UNCUED_TEXT = f"术后形{NAME}道通畅。"
RELATIVE_TEXT, STAFF_TEXT = f"联系人姓名：{NAME}。", f"术者：{NAME}。"


@pytest.fixture
def library_directory(tmp_path):
    return DataDirectory(tmp_path)


def import_notes(library_directory, *notes):
    with open_note_store(library_directory) as note_store:
        add_notes(note_store, notes, library_directory, lambda items, description: items)


def test_uncued_name_is_not_detected_by_itself():
    assert NAME in mask_identifiers(UNCUED_TEXT)


@pytest.mark.parametrize("batches", [[[0, 1, 2]], [[0], [1, 2]], [[1, 2], [0]]], ids=["together", "before", "after"])
@pytest.mark.parametrize(
    ("naming_note", "expected_count"),
    [
        (RawNote(RELATIVE_TEXT, "10001"), 1),
        (RawNote("咳嗽。", "10001", person_names=(NAME,)), 1),
        (RawNote(STAFF_TEXT, "10001"), 0),
        (RawNote("咳嗽。", "10001", staff_names=(NAME,)), 0),
    ],
    ids=["found relative", "stated relative", "found staff", "stated staff"],
)
def test_name_is_masked_for_its_patient_and_staff_name_for_all(library_directory, batches, naming_note, expected_count):
    notes = [naming_note, RawNote(UNCUED_TEXT, "10001"), RawNote(f"无发热，{UNCUED_TEXT}", "10002")]
    for indexes in batches:
        import_notes(library_directory, *(notes[index] for index in indexes))
    with open_note_store(library_directory) as note_store:
        texts = [note.text for note in note_store.load_notes()]
    assert "术后形〔姓名〕道通畅。" in texts
    assert sum(NAME in text for text in texts) == expected_count
    assert library_directory.ensure_path(DATABASE_FILENAME).read_bytes().count(NAME.encode()) == expected_count


def test_erasing_a_patient_deletes_their_names_and_keeps_staff_names(library_directory):
    note = RawNote("咳嗽。", "10001", person_names=("祖一鸣",), staff_names=(NAME,))
    import_notes(library_directory, note, RawNote("胸闷。", "10002"))
    with open_note_store(library_directory) as note_store:
        [[match]] = note_store.patients.find_patients([PatientQuery("10001")])
        note_store.patients.erase_identities(match.identities)
    import_notes(library_directory, note)
    with open_note_store(library_directory) as note_store:
        assert [name for name, _ in note_store.names.find_names([f"祖一鸣，{NAME}"])] == [NAME]


def test_preview_masks_the_staff_names_that_another_row_states():
    table = f"患者ID,责任护士,病历内容\n10001,,{UNCUED_TEXT}\n10002,{NAME},咳嗽。\n"
    notes = read_notes([InputFile.from_bytes("notes.csv", table.encode())])
    assert [row["text"] for row in preview_import(notes, max_count=1)] == ["术后形〔姓名〕道通畅。"]
