"""Builders that write the same three patient records in each supported export format."""

import base64
import csv
import io
import json
import zipfile
from html import escape

import docx
import openpyxl

from yibi.importers import ImportContext, ImportOptions, InputFile, read_notes
from yibi.notes.ingest import split_note_sections

SECTIONS_BY_PATIENT = {
    "10231": {"主诉": "咳嗽、咳痰3天。", "现病史": '受凉后咳嗽，自述"夜间加重", 痰黄;无咯血。\n血糖<7mmol/L。'},
    "10232": {"主诉": "上腹痛半天。", "现病史": "进食油腻后上腹痛，伴恶心。"},
    "ZY0033": {"主诉": "头晕1周。", "现病史": "起床时头晕，伴黑矇，无耳鸣。"},
}
EXPECTED_ROWS = [
    (patient_id, section, text)
    for patient_id, sections in SECTIONS_BY_PATIENT.items()
    for section, text in sections.items()
]
HEADER_ROW = ("住院号", "章节", "病历内容")
TABLE_ROWS = [HEADER_ROW, *EXPECTED_ROWS]


def read_sections(path, **options):
    """Import `path` with the `ImportOptions` in `options`, and return `(patient_id, section, text)` tuples."""
    notes = split_note_sections(read_notes([path], ImportContext(ImportOptions(**options))))
    return [(note.patient_id, note.section, note.text) for note in notes]


def read_texts(file_name, content):
    """Import `content`, text or bytes, as `file_name`. Return the note texts and the messages about skipped input."""
    context = ImportContext()
    input_file = InputFile.from_bytes(file_name, content if isinstance(content, bytes) else content.encode())
    return [note.text for note in read_notes([input_file], context)], context.skip_messages


def write_files(directory, contents_by_name, encoding="utf-8"):
    """Write `contents_by_name` into `directory`, encoding strings with `encoding`, and return `directory`."""
    for name, content in contents_by_name.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return directory


def join_sections(sections):
    return "\n".join(f"{section}：{text}" for section, text in sections.items())


def build_csv(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def serialize_document(document):
    """Return the file contents of `document`, an openpyxl workbook or a python-docx document."""
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def build_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def build_zip(contents_by_name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents_by_name.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def escape_html(text):
    return escape(text).replace("\n", "<br/>")


def build_html_table(rows):
    body = "\n".join("<tr>" + "".join(f"<td>{escape_html(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<html><head><title>导出</title></head><body><h1>病历导出</h1><table>{body}</table></body></html>"


def build_text_document(patient_id, sections):
    header = f"示例市第一医院\n入 院 记 录\n姓名：欧阳锦  性别：男\n科室：内科  住院号：{patient_id}"
    return f"{header}\n\n{join_sections(sections)}\n"


def build_html_document(patient_id, sections):
    body = "".join(f"<h2>{section}</h2>\n<p>{escape_html(text)}</p>\n" for section, text in sections.items())
    return f"<style>p{{}}</style><table><tr><td>住院号</td><td><b>{patient_id}</b></td></tr></table>{body}"


def build_word_document(patient_id, sections):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = f"姓名：欧阳锦\t住院号：{patient_id}\t第1页"
    document.add_heading("入院记录")
    table = document.add_table(0, 2)
    for section, text in sections.items():
        label_cell, text_cell = table.add_row().cells
        label_cell.text, text_cell.text = section, text
    return serialize_document(document)


def build_cda(patient_id, sections, patient_xml=""):
    components = "".join(
        f'<component><section><code displayName="SECTION"/><text/><entry><observation><code displayName="{section}"/>'
        f'<value xsi:type="ST">{escape(text)}</value></observation></entry></section></component>\n'
        for section, text in sections.items()
    )
    id_xml = f'<id root="2.16.156.10011.1.12" extension="{patient_id}"/>'
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<title>入院记录</title><!-- 患者 -->
<recordTarget><patientRole>{id_xml}{patient_xml}</patientRole></recordTarget>
<componentOf><wholeOrganization><id root="2.16.156.10011.1.26"/><name>内科</name></wholeOrganization></componentOf>
<component><structuredBody>{components}</structuredBody></component></ClinicalDocument>"""


def escape_rtf(text):
    """Return `text` as RTF in code page 936."""
    escaped_text = "".join(chr(byte) if byte < 0x80 else f"\\'{byte:02x}" for byte in text.encode("gbk"))
    return escaped_text.replace("\n", "\\par ")


def build_rtf(content):
    fonts = (
        r"{\fonttbl{\f0\fnil\fcharset134 \'cb\'ce\'cc\'e5;}{\f1\fcharset2{\*\panose 05}Symbol;}{\f2\fcharset0 Arial;}}"
    )
    return rf"{{\rtf1\ansi\ansicpg936\deff0{fonts}{{\*\generator Editor;}}\pard {content}}}"


def build_rtf_document(patient_id, sections):
    header = escape_rtf(f"姓名：欧阳锦 住院号：{patient_id}")
    return build_rtf(rf"{{\header {header}\par}}{escape_rtf(join_sections(sections))}")


def build_dcwriter_element(element_type, *children, style=None, **properties):
    content = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in properties.items())
    content += f"<XElements>{'\n'.join(children)}</XElements>" if children else ""
    style_attribute = "" if style is None else f' StyleIndex="{style}"'
    return f'<Element xsi:type="{element_type}"{style_attribute}>{content}</Element>'


def build_dcwriter_string(text, style=None):
    return build_dcwriter_element("XString", style=style, Text=text)


def build_dcwriter(*body, header=()):
    """Return a DCWriter document in which style 0 is superscript and style 1 is a deleted revision."""
    content = build_dcwriter_element("XTextHeader", *header) + build_dcwriter_element("XTextBody", *body)
    styles = '<Style Index="0"><Superscript>true</Superscript></Style>'
    styles += '<Style Index="1"><DeleterIndex>0</DeleterIndex></Style>'
    return (
        '<?xml version="1.0" encoding="utf-16"?><XTextDocument xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
        f"<XElements>{content}</XElements><ContentStyles><Styles>{styles}</Styles></ContentStyles>"
        "<BodyText>重复的正文。</BodyText></XTextDocument>"
    )


def build_dcwriter_document(patient_id, sections):
    paragraph_end = build_dcwriter_element("XParagraphFlag")
    body = [build_dcwriter_string(line) + paragraph_end for line in join_sections(sections).split("\n")]
    id_field = build_dcwriter_element("XInputField", build_dcwriter_string(patient_id), Name="住院号")
    return build_dcwriter(*body, header=[id_field])


def draw_pdf_text(text, x, y, font_size=12):
    """Return the PDF operators that draw `text`. Every character is `font_size` wide."""
    return f"BT /F1 {font_size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET "


def draw_pdf_lines(lines):
    return "".join(draw_pdf_text(line, 50, 800 - 20 * index) for index, line in enumerate(lines))


def build_pdf(page_contents, trailer=""):
    """Return an A4 PDF with a page for each content stream in `page_contents`."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    page_references = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(page_contents)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{page_references}]/Count {len(page_contents)}>>",
        font,
    ]
    for content in page_contents:
        page_entries = f"/MediaBox[0 0 595 842]/Resources<</Font<</F1 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects += [
            f"<</Type/Page/Parent 2 0 R{page_entries}>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    text, cross_references = "%PDF-1.4\n", ""
    for number, pdf_object in enumerate(objects, 1):
        cross_references += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{pdf_object}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{cross_references}trailer<</Size {size}/Root 1 0 R{trailer}>>"
    return f"{text}{table}\nstartxref\n{len(text)}\n%%EOF".encode()


def build_pdf_document(patient_id, sections):
    return build_pdf([draw_pdf_lines(build_text_document(patient_id, sections).split("\n"))])


def build_fhir_patient(patient_id, **extra_fields):
    identifier = {"type": {"coding": [{"code": "MR"}]}, "value": patient_id}
    return {"resourceType": "Patient", "id": f"p{patient_id}", "identifier": [identifier], **extra_fields}


def build_fhir_document(patient_id, text, content_type="text/plain", encoding="utf-8", **extra_fields):
    attachment = {"contentType": content_type, "data": base64.b64encode(text.encode(encoding)).decode()}
    return {
        "resourceType": "DocumentReference",
        "subject": {"reference": f"Patient/p{patient_id}"},
        "content": [{"attachment": attachment}],
        **extra_fields,
    }


def build_fhir_composition(patient_id, sections):
    div_template = '<div xmlns="http://www.w3.org/1999/xhtml">{}</div>'
    return {
        "resourceType": "Composition",
        "subject": {"reference": f"urn:uuid:p{patient_id}"},
        "section": [
            {"title": section, "text": {"div": div_template.format(escape_html(text))}}
            for section, text in sections.items()
        ],
    }


def build_fhir_bundle(resources):
    entries = [
        {"fullUrl": f"urn:uuid:{resource.get('id', index)}", "resource": resource}
        for index, resource in enumerate(resources)
    ]
    return json.dumps({"resourceType": "Bundle", "entry": entries}, ensure_ascii=False, indent=1)


def build_json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def build_per_patient(build_document, suffix=""):
    """Return `build_document(patient_id, sections)` for each patient, keyed by the patient ID plus `suffix`."""
    return {
        f"{patient_id}{suffix}": build_document(patient_id, sections)
        for patient_id, sections in SECTIONS_BY_PATIENT.items()
    }


def _build_document_table(build_document):
    return {"a.csv": build_csv([("住院号", "内容"), *build_per_patient(build_document).items()])}


_JSON_RECORDS = [
    {"patient_id": patient_id, "section": section, "text": text} for patient_id, section, text in EXPECTED_ROWS
]
_FHIR_PATIENTS = [build_fhir_patient(patient_id) for patient_id in SECTIONS_BY_PATIENT]
_NOTE_TEXT_BY_PATIENT = {patient_id: join_sections(sections) for patient_id, sections in SECTIONS_BY_PATIENT.items()}
_REPORT_ROWS = [["病历"], [], HEADER_ROW, *EXPECTED_ROWS[:2], ["", "", ""], HEADER_ROW, *EXPECTED_ROWS[2:], ["共6条"]]
_RICH_TEXT_ROWS = [(patient_id, section, f"<p>{escape_html(text)}</p>") for patient_id, section, text in EXPECTED_ROWS]
_SECTION_COLUMN_ROWS = [(patient_id, *sections.values()) for patient_id, sections in SECTIONS_BY_PATIENT.items()]
_LINE_ROWS = [
    (patient_id, line_number, line)
    for patient_id, text in _NOTE_TEXT_BY_PATIENT.items()
    for line_number, line in enumerate(text.split("\n"), 1)
]
_CDA_ATTACHMENTS = [
    build_fhir_document(patient_id, xml, "text/xml") for patient_id, xml in build_per_patient(build_cda).items()
]

FILES_BY_FORMAT = {
    "json lines": {"a.jsonl": build_json_lines(_JSON_RECORDS)},
    "json array": {"a.json": json.dumps(_JSON_RECORDS, indent=2)},
    "json wrapper": {
        "a.json": json.dumps({"RECORDS": [dict(zip(HEADER_ROW, row, strict=True)) for row in EXPECTED_ROWS]})
    },
    "json upper case": {
        "A.JSON": build_json_lines({key.upper(): value for key, value in record.items()} for record in _JSON_RECORDS)
    },
    "csv": {"a.csv": build_csv(TABLE_ROWS)},
    "semicolons": {"a.csv": "sep=;\n" + build_csv(TABLE_ROWS, ";")},
    "pipes": {"a.csv": build_csv(TABLE_ROWS, "|")},
    "tsv": {"a.tsv": build_csv([(" Patient ID ", "SECTION", "Text"), *EXPECTED_ROWS], "\t")},
    "unicode text": {"a.txt": build_csv(TABLE_ROWS, "\t")},
    "report": {"a.csv": build_csv(_REPORT_ROWS)},
    "unsplit notes": {"a.csv": build_csv([("病案号", "内容"), *_NOTE_TEXT_BY_PATIENT.items()])},
    "rich text": {"a.csv": build_csv([HEADER_ROW, *_RICH_TEXT_ROWS])},
    "section columns": {"a.csv": build_csv([("住院号", "主诉", "现病史"), *_SECTION_COLUMN_ROWS])},
    "xlsx": {"a.xlsx": serialize_document(build_workbook([["病历导出"], [], *TABLE_ROWS]))},
    "html table": {"a.html": build_html_table(TABLE_ROWS)},
    "html named xls": {"a.xls": build_html_table(TABLE_ROWS)},
    "text": build_per_patient(build_text_document, ".txt"),
    "concatenated text": {"a.txt": "\n".join(build_per_patient(build_text_document).values())},
    "html": build_per_patient(build_html_document, ".htm"),
    "word": build_per_patient(build_word_document, ".docx"),
    "cda": build_per_patient(build_cda, ".xml"),
    "rtf": build_per_patient(build_rtf_document, ".rtf"),
    "rtf named doc": build_per_patient(build_rtf_document, ".doc"),
    "pdf": build_per_patient(build_pdf_document, ".pdf"),
    "dcwriter": build_per_patient(build_dcwriter_document, ".xml"),
    "rtf cells": _build_document_table(build_rtf_document),
    "dcwriter cells": _build_document_table(build_dcwriter_document),
    "cda cells": _build_document_table(build_cda),
    "base64 cells": _build_document_table(lambda *note: base64.b64encode(build_word_document(*note)).decode()),
    "hexadecimal cells": _build_document_table(lambda *note: "0x" + build_text_document(*note).encode("gbk").hex()),
    "escaped html cells": _build_document_table(lambda *note: escape(build_html_document(*note))),
    "escaped line breaks": _build_document_table(lambda *note: build_text_document(*note).replace("\n", "\\r\\n")),
    "row per line": {"a.csv": build_csv([("住院号", "行号", "内容"), *_LINE_ROWS])},
    "fhir compositions": {
        "a.json": build_fhir_bundle([*_FHIR_PATIENTS, *build_per_patient(build_fhir_composition).values()])
    },
    "fhir with cda": {"a.json": build_fhir_bundle(_FHIR_PATIENTS + _CDA_ATTACHMENTS)},
    "fhir bulk": {
        "DocumentReference.ndjson": build_json_lines(
            build_fhir_document(patient_id, text) for patient_id, text in _NOTE_TEXT_BY_PATIENT.items()
        ),
        "Patient.ndjson": build_json_lines(_FHIR_PATIENTS),
    },
    "zip": {
        "a.zip": build_zip(
            {
                "b.zip": build_zip(build_per_patient(build_text_document, ".txt")),
                "__MACOSX/._b.zip": b"\0",
                "~$c.docx": b"\0",
            }
        )
    },
}
