import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.export_builders import build_pdf, draw_pdf_lines, draw_pdf_text, read_texts

from yibi.importers.formats import pdf
from yibi.importers.limits import MAX_PDF_PAGE_COUNT

SCANNED_PAGE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "
ENCRYPTION_ENTRIES = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


@settings(derandomize=True, max_examples=20, deadline=None)
@given(text=st.text("咳嗽发热，", min_size=41, max_size=150))
def test_pdf_reader_rejoins_paragraph_across_lines_and_pages(text):
    text = f"现病史：{text}。"
    lines = [text[start : start + 40] for start in range(0, len(text), 40)]
    header = "姓名：欧阳锦 住院号：10231"
    pages = [[header, "主诉：咳嗽", lines[0], "第1页 共2页"], [header, *lines[1:], "既往史：体健", "- 2 -"]]
    expected_text = f"主诉：咳嗽\n{text}\n既往史：体健"
    assert read_texts("a.pdf", build_pdf(list(map(draw_pdf_lines, pages)))) == ([expected_text], [])


def test_pdf_reader_orders_text_by_position_and_omits_watermark():
    content = draw_pdf_text("/L。", 142, 700) + draw_pdf_text("9", 134, 705, 8) + draw_pdf_text("白细胞6×10", 50, 700)
    watermark = f"q .7 .7 -.7 .7 0 0 cm {draw_pdf_text('仅供病案复印使用不得外传' * 2, 400, 200)} Q"
    assert read_texts("a.pdf", build_pdf([content + watermark])) == (["白细胞6×10⁹/L。"], [])


def test_pdf_reader_reads_rotated_page():
    content = f"0 1 -1 0 842 0 cm {draw_pdf_lines(['咳嗽。', '发热。'])}"
    assert read_texts("a.pdf", build_pdf([content]))[0] == ["咳嗽。\n发热。"]


def test_pdf_reader_reports_scanned_pages():
    texts, (message,) = read_texts("a.pdf", build_pdf([draw_pdf_lines(["咳嗽。"]), "", SCANNED_PAGE]))
    assert texts == ["咳嗽。"]
    assert message.startswith("a.pdf, page 3: scanned")


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (build_pdf([SCANNED_PAGE + draw_pdf_lines(["病案室扫描"])]), "has no readable text"),
        (build_pdf([draw_pdf_lines(["咳嗽。"])], ENCRYPTION_ENTRIES), "has a password"),
        (b"%PDF-1.4", "is damaged"),
        (build_pdf([""] * (MAX_PDF_PAGE_COUNT + 1)), "exceeds 2,000 pages"),
    ],
    ids=["scanned", "encrypted", "damaged", "too long"],
)
def test_pdf_reader_reports_unreadable_file(data, expected_message):
    texts, (message,) = read_texts("a.pdf", data)
    assert texts == []
    assert message.startswith(f"a.pdf {expected_message}")


def test_pdf_reader_recovers_after_timeout(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pdf, "PDF_TIMEOUT_SECONDS", 0)
        texts, (message,) = read_texts("a.pdf", build_pdf([draw_pdf_lines(["咳" * 40] * 35)] * 100))
    assert texts == []
    assert "timeout" in message
    assert read_texts("a.pdf", build_pdf([draw_pdf_lines(["咳嗽。"])])) == (["咳嗽。"], [])
