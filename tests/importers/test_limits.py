import contextlib
import io
import json
import os
import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tests.support import export_builders
from tests.support.export_builders import (
    FILES_BY_FORMAT,
    TABLE_ROWS,
    build_csv,
    build_workbook,
    build_zip,
    read_sections,
    serialize_document,
)

from yibi.core.errors import YibiError
from yibi.importers import ImportContext, InputFile, limits, read_notes
from yibi.importers.lexicon import read_lexicon

allow_fixture_reuse = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_read_notes_rejects_oversized_file(write_export):
    path = write_export("a.csv", "")
    os.truncate(path, limits.MAX_FILE_BYTES + 1)
    with pytest.raises(YibiError, match="larger than 256 MB"):
        read_sections(path)


@pytest.mark.parametrize("file_name", ["a.zip", "a.xlsx", "a.docx"])
def test_read_notes_rejects_excessive_zip_expansion(write_export, file_name):
    with pytest.raises(YibiError, match="exceeds a decompression limit"):
        read_sections(write_export(file_name, build_zip({"a.txt": bytes(limits.MIN_EXPANSION_BUDGET + 1)})))


def test_nested_zips_share_decompression_budget(write_export):
    inner_zip = build_zip({"a.bin": bytes(limits.MIN_EXPANSION_BUDGET // 2)})
    with pytest.raises(YibiError, match=r"2\.zip exceeds a decompression limit"):
        read_sections(write_export("a.zip", build_zip({"1.zip": inner_zip, "2.zip": inner_zip})))


def build_nested_zip(depth):
    return build_zip({"a.zip": build_nested_zip(depth - 1)} if depth > 1 else FILES_BY_FORMAT["xlsx"])


def test_read_notes_limits_zip_nesting_depth(write_export):
    assert read_sections(write_export("a.zip", build_nested_zip(3))) == export_builders.EXPECTED_ROWS
    with pytest.raises(YibiError, match="maximum zip nesting depth of 3"):
        read_sections(write_export("a.zip", build_nested_zip(4)))


def test_excel_reader_rejects_oversized_cell_range(write_export):
    workbook = build_workbook(TABLE_ROWS)
    workbook.active["XFD1048576"] = "x"
    with pytest.raises(YibiError, match="cells; the maximum is 20,000,000"):
        read_sections(write_export("a.xlsx", serialize_document(workbook)))


def test_excel_reader_limits_shared_string_expansion(write_export):
    cells_xml = '<c t="s"><v>0</v></c>' * 300
    parts = {
        "xl/workbook.xml": "",
        "xl/sharedStrings.xml": f"<si><t>{'a' * limits.MB}</t></si>",
        "xl/sheet.xml": cells_xml,
    }
    with pytest.raises(YibiError, match="larger than 256 MB"):
        read_sections(write_export("a.xlsx", build_zip(parts)))


def test_excel_reader_rejects_overflowing_duration(write_export):
    workbook = build_workbook([*TABLE_ROWS, [1e10]])
    workbook.active.cell(len(TABLE_ROWS) + 1, 1).number_format = "[h]:mm:ss"
    with pytest.raises(YibiError, match="damaged"):
        read_sections(write_export("a.xlsx", serialize_document(workbook)))


def test_read_notes_limits_merged_cell_expansion():
    table_html = f"<table><tr><td>科室<td>内容<tr><td rowspan=9999>{'a' * 5000}" + "<td>咳。<tr>" * 2000
    with pytest.raises(YibiError, match="exceed 200 times"):
        list(read_notes([InputFile.from_bytes("a.html", table_html.encode())], ImportContext(remaining_characters=0)))


def test_html_reader_does_not_mix_patients_after_unclosed_tag(write_export):
    table_html = "<table><tr><td>住院号<td>内容<tr><td>1<td><div>咳嗽。<tr><td>2<td><div>腹痛。</table>"
    assert not [
        text
        for patient_id, _, text in read_sections(write_export("a.html", table_html))
        if patient_id == "1" and "腹痛" in text
    ]


OVERSIZED_FILES = {
    "names.txt": ("".join(f"电话：{number}\n" for number in range(1001)), "more than 1,000 names"),
    "entities.xml": ('<!DOCTYPE a [<!ENTITY b "c">]><ClinicalDocument>&b;</ClinicalDocument>', "XML entities"),
    "deep.xml": ("<a>" * 300 + "</a>" * 300, "256 nesting levels"),
    "deep.html": ("<div>" * 300 + "发热。", "256 nesting levels"),
    "deep.json": ("[" * 300 + "]" * 300, "200 nesting levels"),
    "long.txt": ("咳" * (limits.MAX_NOTE_LENGTH + 1), "the maximum is 1,000,000"),
}


@pytest.mark.parametrize("file_name", OVERSIZED_FILES)
def test_read_notes_enforces_depth_and_length_limits(write_export, file_name):
    content, expected_message = OVERSIZED_FILES[file_name]
    with pytest.raises(YibiError, match=expected_message):
        read_sections(write_export(file_name, content))


def assert_valid_notes_or_yibi_error(path):
    with contextlib.suppress(YibiError):
        assert all(text.encode() and patient_id != "" for patient_id, _, text in read_sections(path))


def apply_edits(data, edits):
    for offset, deleted_length, inserted_bytes in edits:
        start = offset % (len(data) + 1)
        data = data[:start] + inserted_bytes + data[start + deleted_length :]
    return data


insertions = st.binary(max_size=3) | st.sampled_from([character.encode() for character in '"\n\t,<>{}[]:：9'])
edit_lists = st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 9), insertions), min_size=1, max_size=3)


@pytest.mark.parametrize("format_name", FILES_BY_FORMAT)
@settings(allow_fixture_reuse, max_examples=20)
@given(edits=edit_lists)
def test_read_notes_handles_corrupted_export(write_export, format_name, edits):
    file_name, content = next(iter(FILES_BY_FORMAT[format_name].items()))
    data = content if isinstance(content, bytes) else content.encode("gbk")
    assert_valid_notes_or_yibi_error(write_export(file_name, apply_edits(data, edits)))


@pytest.mark.parametrize("format_name", ["xlsx", "word"])
@allow_fixture_reuse
@given(edits=edit_lists, part_index=st.integers(0, 100))
def test_read_notes_handles_corrupted_ooxml_part(write_export, format_name, edits, part_index):
    file_name, content = next(iter(FILES_BY_FORMAT[format_name].items()))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {part_name: archive.read(part_name) for part_name in archive.namelist()}
    edited_part_name = sorted(parts)[part_index % len(parts)]
    assert_valid_notes_or_yibi_error(
        write_export(file_name, build_zip(parts | {edited_part_name: apply_edits(parts[edited_part_name], edits)}))
    )


@allow_fixture_reuse
@given(data=st.binary() | st.text('住院号名称term,\t\n" 1#<>').map(str.encode))
def test_readers_handle_arbitrary_bytes(write_export, data):
    for suffix in "csv", "txt", "xls", "xlsx", "docx", "html", "json", "xml", "zip", "rtf", "pdf":
        assert_valid_notes_or_yibi_error(path := write_export(f"a.{suffix}", data))
        with contextlib.suppress(YibiError):
            assert all(read_lexicon(path))


fhir_keys = st.sampled_from(
    ["resourceType", "entry", "resource", "subject", "section", "text", "presentedForm", "data"]
)
json_scalars = st.none() | st.integers() | st.sampled_from(["Bundle", "Composition", "DocumentReference", "发热", ""])
json_values = st.recursive(
    json_scalars, lambda children: st.lists(children) | st.dictionaries(fhir_keys, children), max_leaves=6
)


@allow_fixture_reuse
@given(fields=st.dictionaries(fhir_keys, json_values, max_size=3))
def test_json_reader_handles_arbitrary_json(write_export, fields):
    for type_field in {}, {"resourceType": "Composition"}, {"resourceType": "Bundle"}:
        assert_valid_notes_or_yibi_error(write_export("a.json", json.dumps(fields | type_field)))


@allow_fixture_reuse
@given(
    texts=st.lists(st.text('咳嗽痰，,;|"\t\n 1', max_size=20).map(lambda text: f"伴{text}。"), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gbk", "utf-16"]),
)
def test_csv_reader_round_trips_text(write_export, texts, delimiter, encoding):
    rows = [(str(number), "现病史", text) for number, text in enumerate(texts)]
    assert read_sections(write_export("a.csv", build_csv([TABLE_ROWS[0], *rows], delimiter), encoding)) == [
        (patient_id, section, re.sub(r"[ \t]+\n", "\n", text)) for patient_id, section, text in rows
    ]
