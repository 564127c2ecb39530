import base64
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.export_builders import build_csv, build_json_lines, build_zip, read_sections, read_texts


def read_cell(cell):
    return read_texts("a.jsonl", build_json_lines([{"patient_id": "10231", "section": "现病史", "text": cell}]))


@pytest.mark.parametrize(
    ("cell", "expected_text"),
    [
        (r"咳嗽。\r\n发热。\nT38℃\\n胸闷", "咳嗽。\n发热。\nT38℃\n胸闷"),
        ("咳嗽_x000D__x000A_发热", "咳嗽\n发热"),
        (r"\u54b3\u55fd3天", "咳嗽3天"),
        ("咳嗽&nbsp;3天&amp;nbsp;血糖&lt;7&#12290;", "咳嗽 3天 血糖<7。"),
        ("咳嗽&lt;br/&gt;发热", "咳嗽\n发热"),
        ("\x1b[1;31m咳嗽\x1b[0m。", "咳嗽。"),
        ("<p>HBV-DNA<LLOQ，a<b，青霉素过敏。</p>", "HBV-DNA<LLOQ，a<b，青霉素过敏。"),
        ("<p>DNA<LLOQ ALT=30 T>38</p>", "DNA<LLOQ ALT=30 T>38"),
        ("6×10<sup>9</sup>/L\n孕39<sup>+2</sup>周", "6×10⁹/L\n孕39+2周"),
        ("50\uf06dg", "50μg"),
        ("<p>咳嗽<o:p></o:p><st1:chmetcnv w:st='on'>3m</st1:chmetcnv></p>", "咳嗽3m"),
        ('<?xml version="1.0"?><html><body>咳嗽</body></html>', "咳嗽"),
    ],
)
def test_cell_is_decoded(cell, expected_text):
    assert read_cell(cell) == ([expected_text], [])


@pytest.mark.parametrize(
    "cell",
    [
        r"L4\5，10mg\tid",
        "A&B&copy=1",
        "(-)",
        "<3cm",
        "<主诉>咳嗽",
        "肺炎？结核?",
        "120/80mmHg",
        "Pneumonoconiosis",
        "[姓名]咳嗽",
        "37°±1°",
    ],
)
def test_plain_text_is_unchanged(cell):
    assert read_cell(cell) == ([cell], [])


@pytest.mark.parametrize(
    ("cell", "expected_reason"),
    [
        *((cell, "placeholder") for cell in ["<CLOB>", "(HUGECLOB)", "[BLOB - 2 KiB]", "System.Byte[]", "[B@6d06d69c"]),
        *((cell, "placeholder") for cell in ["oracle.sql.CLOB@1f2e3d", "#VALUE!", r"D:\病历\1.pdf", "<Long Text>"]),
        ("????,??3??", "wrong encoding"),
        ("咳嗽三天".encode("gbk").decode("latin-1"), "wrong encoding"),
        (gzip.compress(b"text" * 9, mtime=0).decode("latin-1"), "binary"),
        (base64.b64encode(gzip.compress(bytes(range(99)), mtime=0)).decode(), "binary"),
        ('{"ops": [{"insert": "咳嗽"}]}', "JSON"),
        ("<EMRDoc><Node>咳嗽</Node></EMRDoc>", "not a CDA or DCWriter"),
        ("<XTextDocument><XElements><Element>咳", "not well-formed"),
        (r"{\rtf1 \'bf\'c8", "truncated"),
        ("", "no text"),
        ("NULL", "no text"),
        ("<p>&nbsp;</p>", "no text"),
    ],
)
def test_unreadable_cell_is_reported_and_not_stored(cell, expected_reason):
    texts, (message,) = read_cell(cell)
    assert texts == []
    assert message.startswith("a.jsonl, line 1: ")
    assert expected_reason in message


def test_skipped_records_are_counted_in_one_message():
    texts, (message,) = read_texts("a.csv", build_csv([("住院号", "内容"), *[(1, "<CLOB>")] * 25, (2, "咳嗽。")]))
    assert texts == ["咳嗽。"]
    assert "a.csv, line 11 and 15 more" in message


def test_csv_cell_with_nul_bytes_is_reported():
    texts, (message,) = read_texts("a.csv", "住院号,内容\n1,\0\0\x03a\0\x7f\n2,咳嗽。\0")
    assert texts == ["咳嗽。"]
    assert "line 2: the content is binary" in message


def test_encrypted_files_do_not_abort_import(write_export):
    archive = bytearray(build_zip({"a.txt": "发热。", "b.txt": "咳嗽。", "c.docx": b"\xd0\xcf\x11\xe0"}))
    archive[archive.index(b"PK\x01\x02") + 8] |= 1  # The encryption flag of a.txt.
    texts, messages = read_texts("a.zip", bytes(archive))
    assert texts == ["咳嗽。"]
    assert ["password" in message for message in messages] == [True, True]


def test_row_patient_id_precedes_embedded_id(write_export):
    cell = base64.b64encode("住院号：20001\n咳嗽。".encode()).decode()
    assert read_sections(write_export("a.csv", f"住院号,内容\n10231,{cell}")) == [("10231", None, "咳嗽。")]


_FRAGMENTS = (
    r"< > </ <p> </p> <br> &lt; &amp; &# &#0; &#xD800; \u \ud800 \n {\rtf1 } 0x ff QUJD = "
    "<?xml?> <XTextDocument> </XTextDocument> 咳"
)


@settings(derandomize=True, max_examples=300)
@given(fragments=st.lists(st.sampled_from(_FRAGMENTS.split()), max_size=10))
def test_every_cell_is_stored_or_reported(fragments):
    texts, messages = read_cell("".join(fragments))
    assert bool(texts) != bool(messages)
    assert all(text.encode() for text in texts)
