import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from yibi.core.errors import YibiError
from yibi.core.files import decode_text, open_atomically, write_text_atomically

NOTE_TEXT = "T36.5℃，P78次/分；WBC 6.2×10^9/L↑，HBsAg(+)，Ⅱ°肿大。患者神志清楚，未闻及啰音。\r\n"
SAMPLE_TEXTS = [
    "",
    "a,b\n",
    "37°C",
    "头晕\n",
    "高血压",
    "。查体：",
    "声，",
    "发热\n咳嗽\n胸痛\n",
    "住院号,内容\n1,发热。",
    NOTE_TEXT,
    NOTE_TEXT * 500,
    "a" * 9000 + NOTE_TEXT,
]
unicode_texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))
han_characters = st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5)


def is_valid_utf8(data):
    return data.decode(errors="ignore").encode() == data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "gb18030", "utf-16"])
@pytest.mark.parametrize("text", SAMPLE_TEXTS, ids=len)
def test_decode_text_round_trips(text, encoding):
    assert decode_text(text.encode(encoding), "a.txt") == text


@given(unicode_texts, st.sampled_from([None, "gbk", "big5", "latin-1"]), st.sampled_from([None, "gbk", "utf-16"]))
def test_decode_text_always_reads_valid_utf8_as_utf8(text, encoding, charset):
    assert decode_text(text.encode(), "a.txt", encoding, charset) == text


@given(unicode_texts, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]), st.sampled_from([None, "gbk"]))
def test_decode_text_prefers_byte_order_mark(text, actual_encoding, encoding):
    assert decode_text(f"\ufeff{text}".encode(actual_encoding), "a.txt", encoding) == text


@given(unicode_texts)
def test_decode_text_round_trips_gb18030_with_explicit_encoding(text):
    data = f"。{text}".encode("gb18030")  # The first character makes the bytes invalid as UTF-8.
    assert decode_text(data, "a.txt", "gbk") == f"。{text}"


@given(st.binary())
def test_decode_text_is_lossless_or_raises(data):
    try:
        text = decode_text(b"a" + data, "a.txt")  # The prefix excludes byte-order marks and declarations.
    except YibiError:
        assert b"\0" in data or not is_valid_utf8(data)
    else:
        assert b"a" + data in (text.encode(), text.encode("gb18030"))


@given(st.text(han_characters, min_size=4, max_size=20), st.text(han_characters, min_size=1, max_size=20), st.data())
def test_decode_text_rejects_chinese_utf8_with_missing_byte(prefix, suffix, hypothesis_data):
    suffix_bytes = bytearray(suffix.encode())
    del suffix_bytes[hypothesis_data.draw(st.integers(0, len(suffix_bytes) - 1))]
    assume(not is_valid_utf8(suffix_bytes))
    with pytest.raises(YibiError, match=r"a\.txt is damaged"):
        decode_text(prefix.encode() + suffix_bytes, "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("repeat_count", [1, 2, 500])
def test_decode_text_rejects_damaged_utf8(encoding, repeat_count, caplog):
    data = (NOTE_TEXT * repeat_count).strip().encode(encoding)
    for damaged_data in data[:-1], data[:-2], data[:-8] + data[-7:], data + "发热".encode("gbk"):
        with pytest.raises(YibiError, match=r"a\.txt is damaged"):
            decode_text(damaged_data, "a.txt")
    assert not caplog.records


@pytest.mark.parametrize(
    ("text", "encoding"), [("37° café", "cp1252"), ("id,text\n", "utf-16-le"), ("住院号\n", "utf-16-be")]
)
def test_decode_text_requires_encoding_instead_of_guessing(text, encoding):
    with pytest.raises(YibiError, match="--encoding"):
        decode_text(text.encode(encoding), "a.txt")
    assert decode_text(text.encode(encoding), "a.txt", encoding) == text


@pytest.mark.parametrize(
    ("text", "actual_encoding"),
    [
        ('<html><meta charset="big5">發熱。', "big5"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">37°C', "cp1252"),
        ('<?xml version="1.0" encoding="Big5"?><a>發熱。</a>', "big5"),
        ('<?xml version="1.0" encoding="GB2312"?><a>黑矇·啰音—</a>', "gbk"),
    ],
)
def test_decode_text_honours_declared_charset(text, actual_encoding):
    assert decode_text(text.encode(actual_encoding), "a.txt") == text
    assert decode_text(text.encode(actual_encoding), "a.txt", "euc_jp") == text


@pytest.mark.parametrize(
    ("declared_encoding", "actual_encoding", "encoding"),
    [("iso-8859-1", "gbk", None), ("windows-1252", "big5", "big5"), ("koi8-r", "gbk", "gbk")],
)
def test_decode_text_overrides_wrong_single_byte_charset(declared_encoding, actual_encoding, encoding):
    text = f'<meta charset="{declared_encoding}">患者咳嗽。'
    assert decode_text(text.encode(actual_encoding), "a.html", encoding) == text


@pytest.mark.parametrize("actual_encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("declared_encoding", ["UTF-8", "UTF-16", "GBK", "us-ascii", "unknown", "base64"])
@pytest.mark.parametrize("padding", ["", " "])
def test_decode_text_tolerates_stale_declaration(declared_encoding, actual_encoding, padding):
    text = f'<?xml version="1.0" encoding="{declared_encoding}"?><a>发热。</a>{padding}'
    assert decode_text(text.encode(actual_encoding), "a.xml") == text


def test_decode_text_ignores_meta_tag_inside_csv_cell():
    text = "住院号,内容\n1,<meta charset=latin-1><p>发热。</p>"
    assert decode_text(text.encode("gbk"), "a.csv") == text


def test_decode_text_rejects_damaged_file_in_declared_charset():
    with pytest.raises(YibiError, match="is not text in utf-8 or big5"):
        decode_text('<meta charset="big5">發熱'.encode("big5") + b"\x81\x40", "a.html")


def test_decode_text_reports_offset_of_nul_character():
    with pytest.raises(YibiError, match=r"U\+0000 at offset 2"):
        decode_text("发热\0。".encode(), "a.txt")


def test_open_atomically_keeps_old_file_and_removes_temporary_file_on_error(tmp_path):
    def write_and_fail():
        with open_atomically(tmp_path / "a.txt") as file:
            file.write(b"new")
            raise OSError("No space left on device")

    write_text_atomically(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match="No space"):
        write_and_fail()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}
