import re

import pytest
from tests.support import export_builders
from tests.support.export_builders import build_csv, build_workbook, read_sections, serialize_document

from yibi.core.errors import YibiError
from yibi.importers import read_notes
from yibi.notes.ingest import preview_import


def read_patient_ids(path, **options):
    return [patient_id for patient_id, _, _ in read_sections(path, **options)]


def test_person_id_takes_precedence_over_visit_id(write_export):
    path = write_export("a.csv", "住院号,病案号,内容\n1,70,发热。\n2,70,咳嗽。\n3,NULL,头痛。")
    assert read_patient_ids(path) == ["70", "70", "3"]


@pytest.mark.parametrize("raw_id", ["12345", "12345.0", "12,345", '="12345"', "'12345", "\t12345 ", "１２３４５"])
def test_patient_id_ignores_spreadsheet_formatting(write_export, raw_id):
    assert read_patient_ids(write_export("a.csv", build_csv([["住院号", "内容"], [raw_id, "发热。"]]))) == ["12345"]


def test_numeric_patient_id_is_read_from_excel_and_json(write_export):
    assert read_patient_ids(
        write_export("a.xlsx", serialize_document(build_workbook([["住院号", "内容"], [12345.0, "发热。"]])))
    ) == ["12345"]
    assert read_patient_ids(write_export("a.jsonl", '{"patient_id": 12345.0, "text": "发热。"}')) == ["12345"]


def test_rounded_id_is_rejected_only_without_better_id(write_export):
    with pytest.raises(YibiError, match=r"line 2.*rounded to 1.23E\+11"):
        read_patient_ids(write_export("a.csv", "住院号,内容\n1.23E+11,发热。"))
    assert read_patient_ids(write_export("a.csv", "患者ID,身份证号,内容\n8,1.1E+17,发热。")) == ["8"]


@pytest.mark.parametrize("raw_id", ["", "-", "NULL", "无", "#N/A", "1101**********1234"])
def test_placeholder_is_not_a_patient_id(write_export, raw_id):
    assert read_patient_ids(write_export("a.csv", f"住院号,内容\n{raw_id},发热。")) == [None]


def test_row_number_is_not_a_patient_id(write_export):
    assert read_patient_ids(write_export("a.csv", "id,序号,内容\n1,1,发热。")) == [None]


@pytest.mark.parametrize(
    "header",
    [
        "住院号：123\n",
        "住 院 号: 123   床号：5\n",
        "【住院号】123\n",
        "入院记录    住院号123\n",
        "姓名\t张　三\t住院号\t123\n",
        "住院号：9  病案号：123\n",
        "姓名：张三，住院号：123，",
        "姓名：张三 原住院号：9 住院号：123\n",
        "Patient ID: 123\n",
    ],
)
def test_patient_id_is_parsed_from_note_header(write_export, header):
    assert read_sections(write_export("a.txt", f"{header}主诉：发热。")) == [("123", "主诉", "发热。")]


def test_id_inside_prose_is_ignored(write_export):
    text = "曾在外院住院（住院号：456），好转后出院。"
    assert read_sections(write_export("a.txt", text)) == [(None, None, text)]


def test_history_lines_are_not_parsed_as_header(write_export):
    history = "职业：教师\n未见门诊病历\n无烟酒嗜好。"
    assert read_sections(write_export("a.txt", f"住院号：1\n个人史：\n{history}")) == [("1", "个人史", history)]


def test_repeated_page_header_does_not_end_section(write_export):
    header = "姓名：张三  住院号：1\n"
    assert read_sections(write_export("a.txt", f"{header}现病史：发热。\n{header}伴咳嗽。")) == [
        ("1", "现病史", "发热。\n伴咳嗽。")
    ]


@pytest.mark.parametrize(
    ("first_header", "second_header", "expected_patients"),
    [
        ("姓名：乔岚 住院号：5001", "姓名：段青 性别：男", [1, None]),
        ("姓名：乔岚 住院号：5001", "姓名：乔岚之女 住院号：5001", [1, 2]),
        ("身份证号：110101199003074518 病案号：5001", "身份证号：110101199003074518 病案号：5002", [1, 2]),
        ("住院号：5001", "门诊号：5001", [1, 2]),
        ("住院号：5001", "门诊病历\n门诊号：6001", [1, 2]),
        ("姓名：乔岚 住院号：5001", "姓名：乔 岚 门诊号：6001", [1, 1]),
        ("姓名：乔岚 住院号：5001", "病案号：6001", [1, 1]),
        ("姓名：乔岚 住院号：5001", "姓名：段青 与患者关系：夫妻", [1, 1]),
        ("姓名：乔岚 住院号：5001", "监护人信息\n姓名：段青 身份证号：110101199003074518", [1, 1]),
    ],
)
def test_header_of_another_patient_starts_new_note(write_export, first_header, second_header, expected_patients):
    path = write_export("a.txt", f"{first_header}\n主诉：发热。\n{second_header}\n现病史：乔岚陪同就诊。")
    rows = list(preview_import(read_notes([path])))
    assert [row["patient"] for row in rows] == expected_patients
    assert "乔岚" not in first_header or "乔岚" not in rows[1]["text"]


def test_id_from_parses_file_or_directory_name(write_export):
    write_export("张三/0123_入院记录.txt", "发热。")
    directory = write_export("张三/0123-出院记录.txt", "好转。").parent
    assert read_patient_ids(directory) == [None, None]
    assert read_patient_ids(directory, id_from="file") == ["0123", "0123"]
    assert read_patient_ids(directory, id_from="folder") == ["张三", "张三"]
    path = write_export("20240105_0123.txt", "发热。")
    with pytest.raises(YibiError, match=r"several numbers.*--id-pattern"):
        read_patient_ids(path, id_from="file")
    assert read_patient_ids(path, id_from="file", id_pattern=re.compile(r"_(\d+)")) == ["0123"]
    with pytest.raises(YibiError, match="no patient id"):
        read_patient_ids(path, id_from="file", id_pattern=re.compile("[A-Z]*"))


NOTE_TEXT = "阿依古丽住柳树沟三组，可拨8812345。"
CDA_PATIENT_XML = """<addr><streetName>柳树沟三组</streetName></addr><telecom value="tel:8812345"/>
<patient><name>阿依古丽</name></patient>"""
FHIR_PATIENT = export_builders.build_fhir_patient(
    "1",
    name=[{"family": "阿依", "given": ["古丽"]}],
    address=[{"line": ["柳树沟三组"]}],
    telecom=[{"value": "8812345"}],
)
FILES_WITH_IDENTIFIERS = {
    "a.csv": f"住院号,姓名,现住址,联系电话,联系人,内容\n1,阿依古丽,柳树沟三组,8812345,无,{NOTE_TEXT}",
    "a.txt": f"姓名：阿依古丽 住址：柳树沟三组\n电话：8812345\n{NOTE_TEXT}",
    "a.xml": export_builders.build_cda("1", {"现病史": NOTE_TEXT}, CDA_PATIENT_XML),
    "a.json": export_builders.build_fhir_bundle([FHIR_PATIENT, export_builders.build_fhir_document("1", NOTE_TEXT)]),
}


@pytest.mark.parametrize("file_name", FILES_WITH_IDENTIFIERS)
def test_read_notes_masks_identifiers_from_metadata(write_export, file_name):
    assert [text for _, _, text in read_sections(write_export(file_name, FILES_WITH_IDENTIFIERS[file_name]))] == [
        "〔姓名〕住〔地址〕，可拨〔电话〕。"
    ]
