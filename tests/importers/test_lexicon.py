import pytest
from tests.support.export_builders import build_html_table, build_workbook, serialize_document

from yibi.core.errors import YibiError
from yibi.importers.lexicon import read_lexicon

EXPECTED_TERMS = ["高血压", "2型糖尿病", "维生素 B12缺乏"]
CODED_ROWS = [[f"E1{index}.900", term] for index, term in enumerate(EXPECTED_TERMS)]
LEXICON_FILES = {
    "plain.txt": "# 常用\n高血压\n\n2型糖尿病 \n维生素 B12缺乏\n高血压\n",
    "counts.txt": "2型糖尿病\t20\n维生素 B12缺乏\n高血压 \t 300\n",
    "titled.txt": "常用词\n\n2型糖尿病\t20\n高血压\t1 300\n维生素 B12缺乏\t3\n合计\t1 323\n",
    "jieba.txt": "维生素 B12缺乏 3 n\n高血压 300 n\n2型糖尿病 20\n",
    "codes.txt": "I10 高血压\nE11.9 2型糖尿病\nE53.8 维生素 B12缺乏",
    "headed.txt": "术语\n高血压\n2型糖尿病\n维生素 B12缺乏",
    "counts.csv": '词频,术语\n20,2型糖尿病\n"1,300",高血压\n3,维生素 B12缺乏',
    "bare.csv": "I10,高血压\nE11,2型糖尿病\nE53,维生素 B12缺乏",
    "tabs.csv": "CODE\tDisease\nI10\t高血压\nE11\t2型糖尿病\nE53\t维生素 B12缺乏",
    "unknown.csv": "字典\n甲;乙\nI10;高血压\nE11;2型糖尿病\nE53;维生素 B12缺乏",
    "icd.xlsx": serialize_document(
        build_workbook(
            [["疾病字典"], [], ["诊断编码", "诊断名称", "章名称"], *([*row, "内科病"] for row in CODED_ROWS)]
        )
    ),
    "page.xls": build_html_table([["编码", "名称"], *CODED_ROWS]),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("file_name", LEXICON_FILES)
def test_read_lexicon_returns_same_terms_for_every_format_and_encoding(write_export, file_name, encoding):
    assert read_lexicon(write_export(file_name, LEXICON_FILES[file_name], encoding)) == EXPECTED_TERMS


def test_read_lexicon_reads_generic_and_trade_names(write_export):
    csv_text = (
        "药品编码,通用名,商品名,规格,生产企业名称\n1,阿司匹林片,示例牌,100mg,示例药厂\n2,呋塞米片,无,20mg,示例药厂"
    )
    assert read_lexicon(write_export("a.csv", csv_text)) == ["阿司匹林片", "示例牌", "呋塞米片"]
    assert read_lexicon(write_export("a.csv", csv_text), "通用名") == ["阿司匹林片", "呋塞米片"]


def test_read_lexicon_keeps_commas_and_trailing_numbers_in_terms(write_export):
    terms = ["白介素 6", "1,6-二磷酸果糖", "疾病", "肺炎"]
    assert read_lexicon(write_export("a.txt", "\n".join(terms))) == terms


def test_read_lexicon_requires_column_when_ambiguous(write_export):
    path = write_export("a.csv", "编码,甲项,乙项\n1,肺炎,呼吸\n2,胃炎,消化")
    with pytest.raises(YibiError, match=r"甲项, 乙项.*--column"):
        read_lexicon(path)
    assert read_lexicon(path, "甲项") == read_lexicon(path, "2") == ["肺炎", "胃炎"]
    with pytest.raises(YibiError, match="there is no column 丙项"):
        read_lexicon(path, "丙项")


def test_read_lexicon_rejects_empty_file(write_export):
    with pytest.raises(YibiError, match="contains no terms"):
        read_lexicon(write_export("a.txt", "\n"))


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("住院号,姓名,诊断\n10231,欧阳锦,肺炎", None),
        ("病区一览\n床号,性别,诊断\n1,男,肺炎", "诊断"),
        ("name\n欧阳锦\n王示芳\n周示明", None),
        ("欧阳锦\n王示芳\n周示明\n黄芪", None),
        ("1床 欧阳锦 男 肺炎\n2床 王示芳 女 胃炎", None),
        ("10231,欧阳锦,肺炎\n10232,王示芳,胃炎", "3"),
        ("肺炎,13800000001\n胃炎,13800000002", None),
    ],
)
def test_read_lexicon_rejects_patient_list(write_export, content, column):
    with pytest.raises(YibiError, match="list of patients"):
        read_lexicon(write_export("a.csv", content), column)


@pytest.mark.parametrize(
    "content", ["黄芪\n白术\n杜仲", "名称,录入人\n黄芪,欧阳锦\n白术,王示芳\n杜仲,周示明", "name\n黄芪\n白术\n杜仲"]
)
def test_read_lexicon_accepts_terms_that_start_with_surnames(write_export, content):
    assert read_lexicon(write_export("a.csv", content)) == ["黄芪", "白术", "杜仲"]


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("a.txt", "%PDF-1.4\n1 0 obj", "not a term list"),
        ("a.txt", r"{\rtf1 term}", "not a term list"),
        ("a.json", "[]", "not a term list"),
        ("a.txt", '{"term": "肺炎"}', "XML, JSON or HTML"),
        ("a.txt", "主诉：咳嗽3天。\n现病史：受凉后咳嗽。", "sentences"),
    ],
)
def test_read_lexicon_rejects_document(write_export, file_name, content, expected_message):
    with pytest.raises(YibiError, match=expected_message):
        read_lexicon(write_export(file_name, content))
