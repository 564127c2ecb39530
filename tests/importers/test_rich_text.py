"""Formatting and form controls that change the meaning of Word, Excel, HTML and DCWriter text."""

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from tests.support.export_builders import (
    EXPECTED_ROWS,
    TABLE_ROWS,
    build_dcwriter,
    build_dcwriter_element,
    build_dcwriter_string,
    build_workbook,
    read_sections,
    read_texts,
    serialize_document,
)


def build_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def build_field(instruction="", form_data=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form_data}</w:ffData></w:fldChar></w:r>'
    return f'{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'


@pytest.mark.parametrize(
    ("runs", "expected_text"),
    [
        ('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>', "μg"),
        (build_run("m\uf0b3", '<w:rFonts w:ascii="Symbol"/>'), "μ≥"),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="0052"/><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>', "☑☐"),
        (build_field(r'SYMBOL 98 \f "Symbol"'), "β"),
        (r"""<w:fldSimple w:instr='SYMBOL 109 \f "Symbol"'/>""", "μ"),
        (build_run("10") + build_run("12/L", '<w:vertAlign w:val="superscript"/>'), "10¹²/L"),
        (build_run("10") + build_run("9", '<w:rStyle w:val="Exponent"/>'), "10⁹"),
        (build_run("99m", '<w:vertAlign w:val="superscript"/>') + build_run("Tc"), "99mTc"),
        (f"<m:sSup><m:e>{build_run('10')}</m:e><m:sup><m:r><m:t>9</m:t></m:r></m:sup></m:sSup>", "10⁹"),
        (
            build_run("有", "<w:dstrike/>")
            + build_run("提示", "<w:vanish/>")
            + build_run("无", '<w:strike w:val="0"/>'),
            "无",
        ),
        (build_field(form_data='<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☑"),
        (
            build_field(
                form_data='<w:ddList><w:result w:val="1"/><w:listEntry w:val="有"/><w:listEntry w:val="无"/></w:ddList>'
            ),
            "无",
        ),
        (
            f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{build_run('单击输入')}</w:sdtContent></w:sdt>",
            "",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_word_reader_returns_displayed_text(runs, expected_text):
    document = docx.Document()
    document.styles.add_style("Exponent", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{build_run('示')}{runs}</w:p>"))
    assert read_texts("a.docx", serialize_document(document)) == ([f"示{expected_text}"], [])


def test_word_reader_applies_merged_cell_to_each_row(write_export):
    document = docx.Document()
    table = document.add_table(3, 3)
    table.cell(1, 0).merge(table.cell(2, 0))
    for row, texts in zip(table.rows, TABLE_ROWS, strict=False):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    assert read_sections(write_export("a.docx", serialize_document(document))) == EXPECTED_ROWS[:2]


def test_excel_reader_applies_rich_text_formatting():
    superscript, symbol = InlineFont(vertAlign="superscript"), InlineFont(rFont="Symbol")
    cell = CellRichText("10", TextBlock(superscript, "9"), "/", TextBlock(symbol, "m"), "L")
    assert read_texts("a.xlsx", serialize_document(build_workbook([["住院号", "内容"], [1, cell]])))[0] == ["10⁹/μL"]


@pytest.mark.parametrize(
    ("html", "expected_text"),
    [
        ("<select><option>有<option selected>无</select>发热", "无发热"),
        ("<select><option>有<option>无</select><select><option>--请选择--</select>", "有"),
        ("<select multiple><option selected>咳嗽<option>胸闷<option selected>发热</select>", "咳嗽、发热"),
        ("<label><input type=radio>有</label><label><input type=radio checked>无</label>发热", "无发热"),
        (
            "<input type=checkbox id=a><label for=a>咳嗽</label>"
            "<input type=checkbox id=b checked><label for=b>发热</label>",
            "发热",
        ),
        ("过敏：<input type=radio checked>无 <input type=radio>有", "过敏：无"),
        ("过敏：<input type=radio>有<input type=radio checked>无。", "过敏：无。"),
        ("有<input type=radio> 无<input type=radio checked> 发热", "有☐ 无☑ 发热"),
        ("<input type=radio checked>无<input type=radio>有发热。", "☑无☐有发热。"),
        ("<input type=number value=38>℃<input type=hidden value=1><input type=submit value=保存>", "38℃"),
        ("<textarea>咳嗽\nDNA<LLOQ</textarea>", "咳嗽\nDNA<LLOQ"),
        ('10<span style="vertical-align: super">9</span>/<font face=Symbol><b>m</b></font>L', "10⁹/μL"),
        ('<s>有</s><span style="text-decoration:line-through">有</span>无', "无"),
    ],
)
def test_html_reader_returns_displayed_text(html, expected_text):
    assert read_texts("a.html", f"<p>{html}</p>") == ([expected_text], [])


def test_dcwriter_reader_returns_displayed_text():
    string, element = build_dcwriter_string, build_dcwriter_element
    document = build_dcwriter(
        element("XInputField", string("欧阳锦"), Name="患者姓名", InnerValue="欧阳锦"),
        string("有", style=1),
        element("XInputField", string("无"), InnerValue="0", BackgroundText="有无"),
        element("XInputField", BackgroundText="请输入症状", UnitText="天"),
        element("XInputField", string("隐藏"), Visible="false"),
        string("发热，"),
        element("XInputField", string("6×10"), string("9", style=0), LabelText="白细胞", UnitText="/L"),
        element("XLineBreak"),
        element("XTextRadioBox", Caption="吸烟"),
        element("XTextRadioBox", Caption="不吸烟", Checked="true"),
    )
    assert read_texts("a.xml", document) == (["〔姓名〕无发热，白细胞6×10⁹/L\n不吸烟"], [])
