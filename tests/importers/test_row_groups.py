import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.export_builders import (
    build_csv,
    build_dcwriter_document,
    build_json_lines,
    read_sections,
    read_texts,
)

LINE_HEADER = ("住院号", "行号", "内容")
LINES = ["姓名：欧阳锦 性别：男", "既往史：否认高血压、", "冠心病病史。", "欧阳锦自诉好转。"]


@settings(derandomize=True, max_examples=30)
@given(rows=st.permutations([(patient_id, *row) for patient_id in (10231, 10232) for row in enumerate(LINES, 8)]))
def test_numbered_lines_form_one_note_in_any_row_order(rows):
    expected_text = "既往史：否认高血压、冠心病病史。\n〔姓名〕自诉好转。"
    assert read_texts("a.csv", build_csv([LINE_HEADER, *rows])) == ([expected_text] * 2, [])


def test_repeated_line_number_starts_next_note():
    rows = [(7, 1, "咳嗽。"), (7, 2, ""), (7, 3, "发热。"), (7, 1, "好转。")]
    records = [dict(zip(LINE_HEADER, row, strict=True)) for row in rows]
    assert read_texts("a.jsonl", build_json_lines(records)) == (["咳嗽。\n发热。", "好转。"], [])


def test_rows_match_despite_spreadsheet_number_formats():
    rows = [LINE_HEADER, ("１０２３１", "1.00E+00", LINES[0]), ("10231.0", "2.0", LINES[3])]
    assert read_texts("a.csv", build_csv(rows))[0] == ["〔姓名〕自诉好转。"]


def test_field_row_with_sentences_remains_text():
    text = "今日查房，患者咳嗽好转，继续目前治疗。"
    assert read_texts("a.csv", f"住院号,段落名称,内容\n7,主治医师,{text}")[0] == [text]


def test_row_counter_does_not_join_complete_notes():
    rows = [LINE_HEADER, (7, 1, "咳嗽。"), (7, 2, "发热。"), (8, 3, "头晕。")]
    assert read_texts("a.csv", build_csv(rows))[0] == ["咳嗽。", "发热。", "头晕。"]


@pytest.mark.parametrize(
    ("content", "width"),
    [("主诉：" + "咳嗽发热" * 30, 35), (build_dcwriter_document("7", {"主诉": "咳嗽发热" * 30}), 250)],
    ids=["text", "xml"],
)
def test_fixed_width_rows_are_concatenated(content, width):
    rows = [(7, start, content[start : start + width]) for start in range(0, len(content), width)]
    assert read_texts("a.csv", build_csv([LINE_HEADER, *rows])) == (["主诉：" + "咳嗽发热" * 30], [])


@pytest.mark.parametrize("header", [("段落名称", "内容"), ("字段名", "字段值"), ("项目名称", "项目内容")])
@pytest.mark.parametrize("has_id_column", [True, False])
def test_metadata_rows_become_fields(write_export, header, has_id_column):
    fields = [("姓名", "欧阳锦"), ("性别", "男"), ("主诉", "欧阳锦咳嗽，郗望舒接诊。"), ("医师签名", "郗望舒")]
    rows = [("住院号", *header) if has_id_column else header]
    for patient_id in "10231", "10232":
        rows += [(patient_id, *field) for field in fields] if has_id_column else [("住院号", patient_id), *fields]
    assert read_sections(write_export("a.csv", build_csv(rows))) == [
        (patient_id, "主诉", "〔姓名〕咳嗽，〔姓名〕接诊。") for patient_id in ("10231", "10232")
    ]


@pytest.mark.parametrize("header", ["病案标识,备用", "患者唯一标识,备用", "住院号,病人编码"])
def test_less_specific_id_column_applies_without_known_one(write_export, header):
    assert read_sections(write_export("a.csv", f"{header},主诉\n10231,9,咳嗽。")) == [("10231", "主诉", "咳嗽。")]
