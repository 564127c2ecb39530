"""Tests that one person is counted once, and that `yibi forget` erases that person only."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.note_store import erase_by_id, list_patient_numbers, list_texts

from yibi.core.errors import YibiError
from yibi.notes.erasure import remove_tombstones
from yibi.notes.linking import number_patients
from yibi.notes.models import RawNote
from yibi.notes.patients import PatientQuery

VISIT_ID_CSV = "住院号,内容\n5001,发热。\n5002,咳嗽。\n5003,头痛。"
PERSON_ID_CSV = "患者ID,住院号,内容\nP1,5001,好转。\nP1,5002,治愈。"
NATIONAL_ID = "110101199003074518"
HISTORY = "潜水后出现双下肢麻木，诊断为减压病，曾行高压氧舱治疗。"


def build_export(header, rows, texts=("产后恢复好。", "吃奶好。", "无不适。")):
    """Return a CSV export with the id columns `header`, and one of `texts` for each of `rows`."""
    return "\n".join([f"{header},内容", *(f"{row},{text}" for row, text in zip(rows, texts, strict=False))])


def test_person_id_links_earlier_visits(note_store, import_text):
    import_text(VISIT_ID_CSV)
    assert list_patient_numbers(note_store) == [1, 2, 3]
    import_text(PERSON_ID_CSV)
    assert list_patient_numbers(note_store) == [1, 1, 2, 1, 1]
    assert erase_by_id(note_store, "5002").section_count == 4
    assert import_text(VISIT_ID_CSV).forgotten == 2


def test_import_erases_notes_that_it_links_to_erased_patient(note_store, import_text):
    import_text(VISIT_ID_CSV)
    erase_by_id(note_store, "5001")
    counts = import_text(PERSON_ID_CSV)
    assert (counts.forgotten, counts.erased, list_texts(note_store)) == (2, 1, ["头痛。"])


def test_equal_ids_of_different_kinds_are_different_patients(note_store, import_text):
    export = "住院号,门诊号,内容\n10086,,发热。\n,10086,发热。"
    import_text(export)
    assert list_patient_numbers(note_store) == [1, 2]
    with pytest.raises(YibiError, match=r"(?s)10086 matches 2 patients.*门诊号"):
        erase_by_id(note_store, "10086")
    assert erase_by_id(note_store, "门诊号：10086").section_count == 1
    counts = import_text(export)
    assert (counts.forgotten, counts.already_there) == (1, 1)


@pytest.mark.parametrize(
    ("header", "rows", "mother_id", "mother_name"),
    [
        ("患者ID,身份证号", [f"7001,{NATIONAL_ID}", f"7002,{NATIONAL_ID}"], "7001", None),
        ("病案号,身份证号", [f"7001,{NATIONAL_ID}", f"7002,{NATIONAL_ID}"], "7001", None),
        ("住院号,身份证号,姓名", [f"7001,{NATIONAL_ID},乔岚", f"7002,{NATIONAL_ID},乔岚之女"], "7001", None),
        ("身份证号,姓名", [f"{NATIONAL_ID},乔岚", f"{NATIONAL_ID},乔岚之女"], NATIONAL_ID, "乔岚"),
        ("住院号,姓名", ["7001,乔岚", "7001,乔岚之女"], "7001", "乔 岚"),
        ("病案号,姓名", ["7001,乔岚", "7001_1,乔岚之女"], "7001", None),
        ("患者ID,住院号", ["7001,8001", "7002,8001"], "7001", None),
        ("住院号,门诊号", ["0,7001", "0,7002"], "7001", None),
        ("患者ID,住院号", ["999999,7001", "999999,7002"], "7001", None),
        *(
            ("住院号,身份证号", [f"7001,{filler}", f"7002,{filler}"], "7001", None)
            for filler in ("0" * 18, "123456789012345678", "110101000000000000", "110101190001010019", "未办理")
        ),
    ],
)
@pytest.mark.parametrize("is_baby_imported_first", [True, False])
def test_erasing_mother_keeps_baby(
    note_store, import_text, header, rows, mother_id, mother_name, is_baby_imported_first
):
    import_text(build_export(header, rows if is_baby_imported_first else rows[:1]))
    assert list_patient_numbers(note_store) == ([1, 2] if is_baby_imported_first else [1])
    assert erase_by_id(note_store, mother_id, name=mother_name).section_count == 1
    assert import_text(build_export(header, rows)).forgotten == 1
    assert list_texts(note_store) == ["吃奶好。"]


def test_different_national_ids_distinguish_holders_of_visit_id(note_store, import_text):
    import_text(build_export("身份证号,住院号", [f"{NATIONAL_ID},8001", "110101202501024519,8001"]))
    assert erase_by_id(note_store, NATIONAL_ID).section_count == 1


def test_shared_id_stays_ambiguous_after_one_holder_is_erased(note_store, import_text):
    import_text(build_export("患者ID,身份证号", [f"7001,{NATIONAL_ID}", f"7002,{NATIONAL_ID}"]))
    erase_by_id(note_store, "7001")
    with pytest.raises(YibiError, match="ambiguous"):
        erase_by_id(note_store, NATIONAL_ID)
    assert erase_by_id(note_store, NATIONAL_ID, select_all=True).section_count == 1


@pytest.mark.parametrize(
    ("header", "rows", "patient_id", "expected_erased_count"),
    [
        ("住院号,姓名", ["5001,乔岚", "5002,乔岚", "5003,乔 岚"], "5001", 1),
        ("病案号,姓名", ["500101,乔岚", "500102,乔岚", "500103,乔岚"], "500101", 1),
        ("病案号,姓名", ["5001_1,乔岚", "5001_2,乔岚", "5001_3,乔岚"], "5001", 3),
        ("患者ID", ["P5001", "P5001-02", "P5001(3)"], "P5001-02", 1),
        ("住院号", ["5001A", "5001B", "5001C"], "5001b", 1),
        ("住院号,身份证号", [f"500{visit},{NATIONAL_ID}" for visit in range(3)], "5001", 3),
        ("患者ID,姓名,身份证号", [f"500{visit},乔岚,{NATIONAL_ID}" for visit in range(3)], "5001", 1),
    ],
)
def test_admissions_count_once(note_store, import_text, header, rows, patient_id, expected_erased_count):
    import_text(build_export(header, rows))
    assert list_patient_numbers(note_store) == [1, 1, 1]
    plan = erase_by_id(note_store, patient_id)
    assert (plan.section_count, plan.similar_patient_count) == (expected_erased_count, 3 - expected_erased_count)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("患者ID,姓名,就诊号,门诊号", [f"P{number},乔岚,1,999999" for number in range(3)]),
        ("病案号", ["2024-001", "2024-002", "2024-003"]),
        ("住院号,姓名", ["5001,乔岚", "5002,段青", "5003,岑远"]),
    ],
)
def test_identified_patients_with_equal_notes_count_separately(note_store, import_text, header, rows):
    import_text(build_export(header, rows, [HISTORY] * 3))
    assert list_patient_numbers(note_store) == [1, 2, 3]
    assert all(header.is_identified for header in note_store.list_headers())


def test_near_duplicate_records_with_visit_ids_count_once(note_store, import_text):
    texts = [HISTORY, f"{HISTORY}今为复查入院。", f"{HISTORY}麻木较前减轻。", "进食后上腹胀痛，今为复查入院。"]
    import_text(build_export("住院号,姓名", [f"500{visit},乔某" for visit in range(4)], texts))
    assert list_patient_numbers(note_store) == [1, 1, 1, 2]
    assert not any(header.is_identified for header in note_store.list_headers())


def test_template_does_not_link_visits(note_store, import_text):
    import_text(build_export("门诊号", range(5000, 5040), ["两肺纹理清晰，心影大小正常。"] * 40))
    assert len(set(list_patient_numbers(note_store))) == 40


def test_pasted_header_does_not_link_patients(note_store, import_text):
    import_text('住院号,内容\n5001,发热。\n5002,"住院号：5001\n咳嗽。"')
    assert list_patient_numbers(note_store) == [1, 2]


def test_id_in_file_name_links_to_id_column(note_store, import_text):
    import_text(VISIT_ID_CSV)
    import_text("已退热。", "5001_病程.txt", id_from="file")
    assert erase_by_id(note_store, "住院号:5001").section_count == 2


def test_allowed_patient_can_be_imported_again(note_store, import_text):
    import_text(PERSON_ID_CSV)
    assert erase_by_id(note_store, "P1", "5003").unmatched_queries == [PatientQuery("5003")]
    assert import_text(VISIT_ID_CSV).forgotten == 3
    queries = [PatientQuery("5002"), PatientQuery("5003"), PatientQuery("5004")]
    assert remove_tombstones(note_store.patients, queries) == [PatientQuery("5004")]
    assert (import_text(VISIT_ID_CSV).new, import_text(PERSON_ID_CSV).new) == (3, 2)


NOTE_STRATEGY = st.builds(
    RawNote,
    st.just("发热。"),
    st.sampled_from(["7001", "7002", "7003"]),
    other_ids=st.lists(
        st.tuples(st.sampled_from(["病案号", "身份证号", "住院号"]), st.sampled_from(["8001", "8002", "8001_1"])),
        max_size=3,
    ).map(tuple),
    patient_name=st.sampled_from([None, "乔岚", "段青"]),
)


@given(st.lists(NOTE_STRATEGY, max_size=8))
def test_patient_id_alone_determines_patient(notes):
    pairs = set(zip((note.patient_id for note in notes), number_patients(notes), strict=True))
    assert len(pairs) == len({patient_id for patient_id, _ in pairs}) == len({number for _, number in pairs})


def test_set_lexicon_preserves_term_order(note_store):
    note_store.set_lexicon("a", ["肺炎", "胃炎", "肝炎"])
    assert note_store.get_lexicon_terms() == ["肺炎", "胃炎", "肝炎"]
