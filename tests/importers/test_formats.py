import base64
import json

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from tests.support import export_builders
from tests.support.export_builders import (
    EXPECTED_ROWS,
    FILES_BY_FORMAT,
    TABLE_ROWS,
    build_csv,
    build_workbook,
    build_zip,
    read_sections,
    serialize_document,
)

from yibi.core.errors import YibiError
from yibi.importers import ImportContext, InputFile, read_notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("format_name", FILES_BY_FORMAT)
def test_read_notes_returns_same_notes_for_every_format_and_encoding(tmp_path, format_name, encoding):
    assert (
        read_sections(export_builders.write_files(tmp_path / "export", FILES_BY_FORMAT[format_name], encoding))
        == EXPECTED_ROWS
    )


@pytest.mark.parametrize("format_name", ["text", "cda"])
def test_read_notes_extracts_note_type_and_department(tmp_path, format_name):
    notes = read_notes([export_builders.write_files(tmp_path / "export", FILES_BY_FORMAT[format_name])])
    assert {(note.note_type, note.department) for note in notes} == {("入院记录", "内科")}


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        (
            "a.csv",
            "住院号,内容,正文\n1,咳嗽。,发热。",
            "line 1: the text column is ambiguous: 内容, 正文.*--text-column",
        ),
        ("a.csv", "患者ID,病人编号,内容\n1,2,发热。", "患者ID, 病人编号.*--id-column"),
        ("a.csv", "住院号,描述\n1,发热。", "columns are: 住院号, 描述.*--text-column"),
        ("a.txt", "住院号\t描述\n1\t发热。", "columns are: 住院号, 描述.*--text-column"),
        ("a.csv", "1,主诉,发热。\n2,主诉,咳嗽。", "no header"),
        ("a.csv", '住院号,内容\n1,"发\n热。"\n2,咳嗽,咳痰。', "line 4: the header has 2 cells and this row has 3"),
        ("a.csv", "住院号,内容\n1,发热。\n伴咳嗽。", "line 3.*double quotes"),
        ("a.csv", "住院号,内容\n1,主诉：咳嗽\n既往史：体健\n2,胸闷。", "line 3.*double quotes"),
        ("a.csv", '住院号,内容\n1,"发热。\n2,咳嗽。', "line 2: a quoted cell is not closed"),
        ("a.jsonl", '{"text": "发热"}\n\n{"text": "咳', "line 3: not valid JSON"),
        ("a.jsonl", '{"text": "发热"}\n{"txet": "咳嗽"}', "line 2: no column"),
        ("a.jsonl", '{"text": ["发热"]}', "line 1: text must be a string"),
        (
            "a.xlsx",
            serialize_document(build_workbook([["住院号", "内容"], [], [1.1e17, "发热。"]])),
            "sheet Sheet, row 3.*rounded",
        ),
        ("a.xml", "<ClinicalDocument>\n<title></ClinicalDocument>", "line 2: the XML is not well-formed"),
        ("a.png", "PNG", "unsupported file type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_notes_error_names_source_location(write_export, name, content, expected_message):
    with pytest.raises(YibiError, match=f"{name}.*{expected_message}"):
        read_sections(write_export(name, content))


def test_read_notes_accepts_in_memory_file():
    notes = read_notes([InputFile.from_bytes("a.zip", build_zip(FILES_BY_FORMAT["xlsx"]))])
    assert [(note.patient_id, note.section, note.text) for note in notes] == EXPECTED_ROWS


def test_column_options_resolve_ambiguous_columns(write_export):
    path = write_export("a.csv", "患者ID,病人编号,内容,正文\n1,2,咳嗽。,发热。")
    assert read_sections(path, text_columns=("正文",), id_column="病人编号") == [("2", None, "发热。")]
    with pytest.raises(YibiError, match="there is no column 卡号"):
        read_sections(path, text_columns=("正文",), id_column="卡号")


@pytest.mark.parametrize("line_ending", [" \n", "\r", "\r\r\n", "\x04"])
def test_read_notes_normalizes_line_endings(write_export, line_ending):
    assert read_sections(write_export("a.txt", f"主诉：发热{line_ending}伴咳嗽。\t")) == [
        (None, "主诉", "发热\n伴咳嗽。")
    ]


def test_csv_reader_accepts_unquoted_tsv(write_export):
    path = write_export("a.tsv", '住院号\t内容\n1\t"胸痛"3天。\n2\t\\N\n')
    assert read_sections(path) == [("1", None, '"胸痛"3天。')]


def test_read_notes_reports_skipped_inputs(write_export):
    workbook = build_workbook([["住院号", "内容", "备注"], [1, "发热。", "家属要求转院。"]])
    workbook.create_sheet("说明").append(["字段", "含义"])
    workbook.create_sheet("旧").sheet_state = "hidden"
    (
        write_export("a.xlsx", serialize_document(workbook)),
        write_export("b.pdf", "%PDF"),
        write_export("c.xml", "<a/>"),
        write_export("d.txt", ""),
        write_export("~$a.xlsx", ""),
    )
    context = ImportContext()
    assert len(list(read_notes([write_export(".DS_Store", "").parent], context))) == 1
    for expected_fragment, skip_message in zip(
        ["备注", "旧 is hidden", "sheet 说明", "b.pdf", "c.xml", "d.txt"], context.skip_messages, strict=True
    ):
        assert expected_fragment in skip_message


def test_vertically_merged_cell_applies_to_each_row(write_export):
    workbook = build_workbook([["标题"], *TABLE_ROWS[:3]])
    workbook.active.merge_cells("A3:A4")
    assert read_sections(write_export("a.xlsx", serialize_document(workbook))) == EXPECTED_ROWS[:2]
    rows_html = "<tr><td>住院号<td>内容<tr><td rowspan=2>7<td>发热。<tr><td>咳嗽。"
    assert read_sections(write_export("a.html", f"<table>{rows_html}</table>")) == [
        ("7", None, "发热。"),
        ("7", None, "咳嗽。"),
    ]


def test_zip_reader_decodes_gbk_member_names(write_export):
    data = build_zip({"AAAABBBB/a.csv": build_csv(TABLE_ROWS)}).replace(b"AAAABBBB", "呼吸内科".encode("gbk"))
    assert "a.zip/呼吸内科/a.csv, line 2" in next(read_notes([write_export("a.zip", data)])).source


def test_word_reader_accepts_tracked_changes(write_export):
    document = docx.Document()
    paragraph_xml = f"""<w:p {nsdecls("w")}><w:pPr><w:tabs><w:tab w:val="left" w:pos="9"/></w:tabs></w:pPr>
        <w:r><w:t>双肺</w:t></w:r><w:del><w:r><w:delText>可</w:delText></w:r></w:del><w:ins><w:r><w:t>未</w:t></w:r></w:ins>
        <w:r><w:instrText>PAGE</w:instrText></w:r><w:sdt><w:sdtContent><w:r><w:t>闻及啰音。</w:t></w:r></w:sdtContent></w:sdt>
    </w:p>"""
    document.element.body.insert(0, parse_xml(paragraph_xml))
    assert read_sections(write_export("a.docx", serialize_document(document))) == [(None, None, "双肺未闻及啰音。")]


def test_html_reader_extracts_only_visible_text(write_export):
    html = """<p>住院号：<input value="88"></p><p>双肺<b>呼吸音</b>清，
        未闻及啰音。<span style="display: none">模板</span><!-- 注 --><script>x()</script></p>"""
    assert read_sections(write_export("a.html", html)) == [("88", None, "双肺呼吸音清，未闻及啰音。")]


def test_cda_reader_prefers_narrative_to_entries(write_export):
    narrative_xml = (
        '<code code="10164-2"/><text><paragraph><content revised="delete">无</content>咳嗽。</paragraph></text>'
    )
    document = export_builders.build_cda("1", {"主诉": "重复。"}).replace(
        '<code displayName="SECTION"/><text/>', narrative_xml
    )
    assert read_sections(write_export("a.xml", document)) == [("1", "现病史", "咳嗽。")]


def test_fhir_reader_omits_retracted_notes_and_reports_links(write_export):
    linked_document = {"resourceType": "DocumentReference", "content": [{"attachment": {"url": "Binary/9"}}]}
    report = {
        "resourceType": "DiagnosticReport",
        "subject": {"reference": "Patient/7/_history/2"},
        "conclusion": "肺炎。",
    }
    retracted_documents = [
        export_builders.build_fhir_document("1", "误录。", **{key: "entered-in-error"})
        for key in ("status", "docStatus")
    ]
    context = ImportContext()
    (note,) = read_notes(
        [write_export("a.json", export_builders.build_fhir_bundle([*retracted_documents, linked_document, report]))],
        context,
    )
    assert (note.patient_id, note.section, note.text) == ("7", "检查结论", "肺炎。")
    assert "entry 3: the attachment is only a link" in context.skip_messages[0]
    assert "entry 2: the note is entered in error" in context.skip_messages[1]


def test_fhir_reader_resolves_ids_within_bundle(write_export):
    for patient_id in "12":
        resources = [
            export_builders.build_fhir_patient(patient_id, id="p0"),
            export_builders.build_fhir_document("0", "发热。"),
        ]
        path = write_export(f"{patient_id}.json", export_builders.build_fhir_bundle(resources))
    assert [note[0] for note in read_sections(path.parent)] == ["1", "2"]


@pytest.mark.parametrize(("content_type", "encoding"), [("text/plain; charset=Big5", None), ("text/plain", "big5")])
def test_fhir_reader_decodes_attachment_with_charset_or_option(write_export, content_type, encoding):
    document = export_builders.build_fhir_document("1", "發熱。", content_type, "big5")
    assert read_sections(write_export("a.json", json.dumps(document)), encoding=encoding) == [("p1", None, "發熱。")]


def test_fhir_reader_resolves_binary_and_tolerates_other_cardinalities(write_export):
    resources = [
        {
            "resourceType": "Patient",
            "id": 7,
            "identifier": {"value": 88},
            "name": [{"family": ["欧阳"], "given": "锦"}],
        },
        {"resourceType": "Binary", "id": "b", "data": base64.b64encode("欧阳锦发热。".encode()).decode()},
        {
            "resourceType": "DocumentReference",
            "subject": [{"reference": "Patient/7"}],
            "type": "not a CodeableConcept",
            "content": {"attachment": {"url": "Binary/b"}},
        },
    ]
    path = write_export("a.json", export_builders.build_fhir_bundle(resources))
    assert read_sections(path) == [("88", None, "〔姓名〕发热。")]


def test_json_reader_flattens_nested_patient(write_export):
    record = {"patient": {"id": 5, "name": "欧阳锦"}, "text": "欧阳锦发热。", "tags": ["a"], "section": None}
    assert read_sections(write_export("a.json", json.dumps(record))) == [("5", None, "〔姓名〕发热。")]
