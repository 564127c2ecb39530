"""Text and base64 decoding, and atomic file writes."""

import base64
import codecs
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from yibi.core.errors import YibiError

_DEFAULT_LEGACY_ENCODING = "gb18030"
# Latin-1 accepts any bytes, so as the last candidate it stops UnicodeDammit before it guesses or replaces characters.
_SENTINEL_ENCODING = "latin-1"
_EMPTY_FILE_CONTENTS = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAMPLE_BYTES = 2048
_MARKUP_START_PATTERN = re.compile(rb"\s*<")
# Four consecutive Han characters in UTF-8. A damaged UTF-8 file that contains them can still be valid GB 18030.
_UTF8_CHINESE_PATTERN = re.compile(rb"(?:[\xe4-\xe9][\x80-\xbf]{2}){4}")
_WESTERN_ENCODINGS = "iso8859-1", "iso8859-15", "cp1252"
_GB2312_CHINESE_PATTERN = re.compile(rb"(?:[\xa1-\xf7][\xa1-\xfe]){3}")
_INVALID_CHARACTER_PATTERN = re.compile(r"[\0\ud800-\udfff]")


def decode_text(data: bytes, source_name: str, encoding: str | None = None, charset: str | None = None) -> str:
    """Return `data` decoded without loss, or raise a `YibiError` that names `source_name`.

    A byte-order mark is decisive, and valid UTF-8 is always UTF-8, because editors leave declarations out of date.
    Otherwise try the declared charset (`charset` from a media type, or else an XML declaration or HTML meta tag), then
    the user's `encoding`, which precedes a single-byte charset. Without either, try GB 18030, which includes GBK.
    """
    from bs4 import UnicodeDammit  # Deferred: slow to import, and most commands decode nothing.

    if data in _EMPTY_FILE_CONTENTS:
        return ""
    encodings = _list_candidate_encodings(data, encoding, charset)
    result = UnicodeDammit(data, known_definite_encodings=[*encodings, _SENTINEL_ENCODING])
    text = result.unicode_markup
    if text is None or result.original_encoding not in encodings:
        raise YibiError(
            f"{source_name} is damaged, or is not text in {' or '.join(encodings)}. "
            "Save it as UTF-8, or specify its encoding with --encoding."
        )
    if match := _INVALID_CHARACTER_PATTERN.search(text):
        raise YibiError(
            f"{source_name} is damaged, or is not text: it contains U+{ord(match[0]):04X} at offset {match.start():,}. "
            "For UTF-16 without a byte-order mark, specify --encoding utf-16-le."
        )
    return text.removeprefix("\ufeff")


def _list_candidate_encodings(data: bytes, encoding: str | None, charset: str | None) -> list[str]:
    """Return the codec names that `decode_text` may apply to `data`, in order of precedence."""
    from bs4.dammit import EncodingDetector

    sample = data[:_SAMPLE_BYTES]
    if bom_encoding := EncodingDetector.strip_byte_order_mark(sample)[1]:
        return [bom_encoding]
    declared_encoding = normalize_encoding(charset)
    if not declared_encoding and _MARKUP_START_PATTERN.match(sample):
        declared_encoding = normalize_encoding(EncodingDetector.find_declared_encoding(sample, is_html=True))
        if declared_encoding and declared_encoding.startswith("utf"):  # Stale if not UTF-8: it was readable as ASCII.
            declared_encoding = None
    if declared_encoding in ("utf-8", "ascii"):  # Exporters declare these by default, whatever they write.
        declared_encoding = None
    if declared_encoding in _WESTERN_ENCODINGS and _GB2312_CHINESE_PATTERN.search(data):
        declared_encoding = None  # Also a default of exporters, and one that decodes almost any bytes.
    encodings = [name for name in (declared_encoding, normalize_encoding(encoding)) if name]
    if declared_encoding and _is_single_byte(declared_encoding):
        encodings.reverse()
    if not encodings and not _UTF8_CHINESE_PATTERN.search(sample):
        encodings = [_DEFAULT_LEGACY_ENCODING]
    if b"\0" in data and any(name.startswith(("utf-16", "utf-32")) for name in encodings):
        return encodings  # ASCII text in UTF-16 would also decode as UTF-8, with NUL characters.
    return list(dict.fromkeys(["utf-8", *encodings]))


def _is_single_byte(encoding: str) -> bool:
    """Return whether `encoding` has one character per byte, so that decoding cannot show that it is the wrong one."""
    return len(b"\xb0\xa1\xe0\xa1".decode(encoding, "replace")) == 4


def normalize_encoding(name: str | None) -> str | None:
    """Return the canonical name of the text encoding `name`, or None if it is unknown.

    GB 2312 and GBK become their superset GB 18030, because files with those labels often contain its characters.
    """
    try:
        codec_name = codecs.lookup(name or "").name
        "a".encode(codec_name)  # Rejects binary codecs such as base64.
    except LookupError, ValueError:
        return None
    return _DEFAULT_LEGACY_ENCODING if codec_name in ("gb2312", "gbk") else codec_name


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the contents of the user-written file `path`, decoded by `decode_text` with the fallback `encoding`."""
    return decode_text(path.read_bytes(), str(path), encoding)


def decode_base64(text: str, source_name: str) -> bytes:
    """Return the bytes encoded in `text`, ignoring whitespace, or raise a `YibiError` that names `source_name`.

    Validation is strict because `base64` otherwise drops invalid characters and corrupts the remaining bytes.
    """
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise YibiError(f"{source_name} is not valid base64.") from None


def write_text_atomically(path: Path, text: str) -> None:
    """Atomically replace `path` with `text` in UTF-8, with owner-only permissions."""
    with open_atomically(path) as file:
        file.write(text.encode())


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that is synced and renamed to `path` on success, and deleted on failure."""
    descriptor, temporary_name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".unfinished")
    temporary_path = Path(temporary_name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
