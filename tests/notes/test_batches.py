"""Tests for undoing, correcting and reprocessing imports."""

import pytest
from tests.support.export_builders import build_cda, build_fhir_bundle, build_fhir_document, build_fhir_patient
from tests.support.note_store import erase_by_id, list_patient_numbers, list_texts

from yibi.core.errors import YibiError
from yibi.core.progress import ignore_progress
from yibi.notes.ingest import reprocess_notes
from yibi.notes.models import SerializedContent

EXPORT = "患者ID,内容\n7001,发热。\n7002,咳嗽。\n7003,头痛。"
UNRECOGNIZED_ID_EXPORT = "甲列,乙列,内容\n7001,12,发热。\n7002,12,发热。\n7003,13,头痛。"


def list_batch_sizes(note_store):
    return [(each.id, each.section_count, each.exclusive_section_count) for each in note_store.batches.list_batches()]


def test_removing_batch_keeps_notes_of_other_batches(note_store, import_text):
    import_text(EXPORT)
    import_text("患者ID,内容\n7001,发热。\n,腹泻。", "b.csv")
    assert list_batch_sizes(note_store) == [(2, 2, 1), (1, 3, 2)]
    with pytest.raises(YibiError, match="no batch 9"):
        note_store.batches.remove_batches([1, 9])
    assert note_store.batches.remove_batches([1]) == 2
    assert list_texts(note_store) == ["发热。", "腹泻。"]
    assert note_store.batches.remove_batches([2]) == 2
    assert note_store.patients.load_identities() == list_batch_sizes(note_store) == []
    assert note_store.was_never_imported()
    assert (import_text(EXPORT).batch, import_text(EXPORT).batch) == (3, 0)


def test_removing_batch_reverts_its_links_and_metadata(note_store, import_text):
    import_text("住院号,科室,内容\n5001,内科,发热。\n5002,内科,咳嗽。")
    import_text("患者ID,住院号,科室,内容\nP1,5001,外科,发热。\nP1,5002,,咳嗽。")
    assert [(note.patient, note.department) for note in note_store.load_notes()] == [(1, "外科"), (1, "内科")]
    assert note_store.batches.remove_batches([2]) == 0
    assert [(note.patient, note.department) for note in note_store.load_notes()] == [(1, "内科"), (2, "内科")]


def test_batch_omits_name_of_file_about_one_patient(note_store, import_text):
    import_text(EXPORT, "exports/三月.csv")
    import_text("住院号：5001\n发热。", "乔岚5001.txt")
    assert [batch.file_names for batch in note_store.batches.list_batches()] == [["*.txt"], ["三月.csv"]]


@pytest.mark.parametrize("poorer_options", [{}, {"id_column": "乙列"}])
@pytest.mark.parametrize("is_imported_again", [False, True])
def test_import_with_id_column_replaces_poorer_copy(note_store, import_text, poorer_options, is_imported_again):
    import_text(UNRECOGNIZED_ID_EXPORT, **poorer_options)
    import_text(UNRECOGNIZED_ID_EXPORT, id_column="甲列", department="内科")
    if is_imported_again:
        import_text(UNRECOGNIZED_ID_EXPORT)
    assert [(note.patient, note.department) for note in note_store.load_notes()] == [(n, "内科") for n in (1, 2, 3)]
    erase_by_id(note_store, "7003")
    assert list_texts(note_store) == ["发热。", "发热。"]


def test_import_of_erased_patient_deletes_copy_without_id(note_store, import_text):
    import_text("内容\n发热。\n腹泻。")
    erase_by_id(note_store, "7001")
    assert import_text(EXPORT).erased == 1
    assert "发热。" not in list_texts(note_store)


def test_other_columns_and_equal_files_of_other_patients_replace_nothing(note_store, import_text):
    for column in "甲列", "乙列":
        import_text("患者ID,文书ID,甲列,乙列\n7001,D1,发热。,咳嗽。", text_columns=(column,))
    for file_name in "7002.txt", "7003.txt":
        import_text("头痛。", file_name, id_from="file")
    assert list_patient_numbers(note_store) == [1, 1, 2, 3]


def test_note_id_identifies_corrected_note(note_store, import_text):
    header = "患者ID,文书ID,内容\n"
    import_text(f'{header}7001,1,"主诉：发热。\n既往史：体健。"\n7001,2,既往史：体健。\n7002,1,咳嗽。')
    assert import_text(f"{header}7001,1,主诉：低热。", "b.csv").replaced == 1
    assert list_texts(note_store) == ["体健。", "咳嗽。", "低热。"]
    import_text(f"{header}7003,1,咳嗽。", "c.csv")  # The note was filed under the wrong patient.
    assert erase_by_id(note_store, "7002").unmatched_queries


def test_form_code_is_not_a_note_id(note_store, import_text):
    header = "患者ID,文书编号,内容\n"
    import_text(f"{header}7001,F01,发热。\n7001,F01,退热。\n7002,F01,咳嗽。")
    assert import_text(f"{header}7001,F01,出院。", "b.csv").replaced == 0


def build_cda_version(text, header_xml):
    return build_cda("7001", {"主诉": text}).replace("<recordTarget", f"{header_xml}<recordTarget")


def build_fhir_version(text, resource_id):
    return build_fhir_bundle([build_fhir_patient("7001"), build_fhir_document("7001", text) | {"id": resource_id}])


@pytest.mark.parametrize(
    ("suffix", "build_version", "note_id", "other_note_id"),
    [
        (".xml", build_cda_version, '<setId extension="1"/>', '<setId extension="2"/>'),
        (".xml", build_cda_version, *(f'<id extension="1"/><effectiveTime value="2026010{day}"/>' for day in (1, 2))),
        (".json", build_fhir_version, "d1", "d2"),
    ],
)
def test_document_id_identifies_corrected_note(note_store, import_text, suffix, build_version, note_id, other_note_id):
    for text, document_id in ("发热。", note_id), ("咳嗽。", other_note_id), ("低热。", note_id):
        import_text(build_version(text, document_id), f"a{suffix}")
    assert list_texts(note_store) == ["咳嗽。", "低热。"]


def test_changed_watched_file_replaces_notes_of_its_patients(note_store, import_text):
    import_text(EXPORT, watch=True)
    import_text("患者ID,内容\n7001,复诊。", "b.csv", watch=True)
    assert import_text("患者ID,内容\n7001,低热。\n7002,咳嗽。", watch=True).replaced == 1
    assert list_texts(note_store) == ["咳嗽。", "头痛。", "复诊。", "低热。"]
    assert import_text("患者ID,内容\n7001,复诊。", "b.csv", watch=True).batch == 0


def test_outdated_notes_are_reprocessed_and_import_restores_overmasked_text(note_store, import_text, data_directory):
    import_text("患者ID,内容\n7001,体温38℃，诊断肺炎。")
    [expected_note], [header] = note_store.load_notes(), note_store.list_headers()
    assert reprocess_notes(note_store, data_directory, ignore_progress) == 0
    note_store.replace_content(
        header.row_id, SerializedContent("〔姓名〕诊断肺炎，电话13812345678。", "[]", "[]"), "1:old"
    )

    assert reprocess_notes(note_store, data_directory, ignore_progress) == 1
    [note] = note_store.load_notes()
    assert note.text == "〔姓名〕诊断肺炎，电话〔电话〕。"
    assert "肺炎" in [note.text[entity.start : entity.end] for entity in note.entities]
    assert note_store.list_headers()[0].fingerprint != header.fingerprint  # Its cached shard is not reused.

    import_text("患者ID,内容\n7001,体温38℃，诊断肺炎。")
    assert note_store.load_notes() == [expected_note]
