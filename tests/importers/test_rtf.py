import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.export_builders import EXPECTED_ROWS, TABLE_ROWS, build_rtf, escape_rtf, read_sections, read_texts


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        (r"\u21457?\u28909?", "发热"),
        (r"\uc2\u-32763\'d5\'df\uc0\u21457 a", "者发a"),
        (r"\u-10174?\u-8265?", "𠮷"),
        (r"\'86\'aa\'86\\\'86C", "啰哱咰"),
        ("\\'b7\r\n\\'a2", "发"),
        ("发热", "发热"),
        (r"\f2 37\'b0C", "37°C"),
        (r"\f2\'b7\'a2\'c8\'c8", "发热"),
        (r"\f2\'b7\'a2", "发"),
        (r"10{\super 9}/L 10\super 12\nosupersub /L SpO{\sub 2}", "10⁹/L 10¹²/L SpO2"),
        (r"50{\f1 m}g {\f1\'b3}38 {\f1\u-3998\'62}", "50μg ≥38 β"),
        (r'50{\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 10}{\fldrslt\f1 m}}g', "50μg"),
        (r'{\field{\*\fldinst {HYPERLINK "a"}}{\fldrslt CT}}', "CT"),
        (r"A{\deleted B}{\revised C}{\v D}\strike E\strike0 F", "ACF"),
        (r"A{\pict\bin3 }{\ 00ff}\{B\}", "A{B}"),
    ],
)
def test_rtf_reader_returns_displayed_text(content, expected_text):
    assert read_texts("a.rtf", build_rtf(content) + "\0") == ([expected_text], [])


@pytest.mark.parametrize(("header", "encoding"), [("", "gbk"), (r"\ansicpg1252", "gbk"), (r"\ansicpg950", "big5")])
def test_rtf_reader_selects_code_page_without_font_table(header, encoding):
    content = "".join(f"\\'{byte:x}" for byte in "患者咳嗽".encode(encoding))
    assert read_texts("a.rtf", rf"{{\rtf1\ansi{header} {content}}}")[0] == ["患者咳嗽"]


def test_rtf_reader_reads_table_of_notes(write_export):
    rows = ("".join(rf"\pard\intbl {escape_rtf(cell)}\cell " for cell in row) + r"\row " for row in TABLE_ROWS)
    assert read_sections(write_export("a.rtf", build_rtf("".join(rows)))) == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [(build_rtf("CT")[:-1], "truncated"), (build_rtf("{" * 300), "256 nesting"), (build_rtf(r"\'b7"), "not valid")],
)
def test_rtf_reader_reports_unreadable_document(content, expected_message):
    texts, (message,) = read_texts("a.rtf", content)
    assert texts == []
    assert expected_message in message


@settings(derandomize=True)
@given(text=st.text("咳嗽啰哱°μ{}\\'A1。", max_size=30), data=st.data())
def test_rtf_reader_round_trips_mixed_escapes(text, data):
    def escape_character(character):
        byte_escapes = "".join(f"\\'{byte:02x}" for byte in character.encode("gbk"))
        return data.draw(st.sampled_from([byte_escapes, f"{{\\b {byte_escapes}}}", f"\\u{ord(character)}?"]))

    text = f"伴{text}。"
    assert read_texts("a.rtf", build_rtf("".join(map(escape_character, text)))) == ([text], [])


_TOKENS = (
    r"{ } \* \u \u-10174 \u0 \uc-1 \uc9 \'81 \'00 \bin2 \cell \row \intbl \par \f1 \f9 "
    r"\fonttbl \fcharset2 \header \fldinst \super \ansicpg0 \ansicpg1200 \ 咳 1"
)


@settings(derandomize=True, max_examples=300)
@given(tokens=st.lists(st.sampled_from(_TOKENS.split()), max_size=12))
def test_rtf_reader_returns_text_or_reports_any_token_sequence(tokens):
    texts, messages = read_texts("a.rtf", build_rtf(" ".join(tokens)))
    assert texts or messages
    assert all(text.encode() for text in texts)
