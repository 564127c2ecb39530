"""Decoding of a record's text, which may be an embedded document, escaped text, or a placeholder for lost content."""

import html
import html.entities
import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic_core import from_json

from yibi.core.errors import YibiError
from yibi.core.files import decode_base64
from yibi.importers.context import ImportContext, RawRecord, RecordReader
from yibi.importers.files import InputFile, UnreadableContentError
from yibi.importers.formats import cda, dcwriter, rtf, signatures, xml_documents
from yibi.importers.formats.html import contains_html, extract_html_text, starts_with_html_tag
from yibi.importers.formats.runs import normalize_symbols

_XML_START_PATTERN = re.compile(
    r"(?>(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^<>]*>)\s*)*+<(?:\w++:)?([^\W\d][\w.-]*+)[\s>]", re.DOTALL
)
_HEX_PATTERN = re.compile(r"(?:0x|\\x)?((?:[0-9a-fA-F]{2}){10,}+)")
_BASE64_PATTERN = re.compile(r"(?:data:[\w/.+;=-]{0,200},)?((?=[^\r\n]{16})[A-Za-z0-9+/\r\n]++={0,2})")
_MIN_OPAQUE_TOKEN_LENGTH = 32  # A shorter token that does not decode may be a word.
# What database tools, runtimes and spreadsheets write in place of a value, and links to the real document.
_PLACEHOLDER_PATTERN = re.compile(
    r"[<(\[{«][^\n]{0,20}(?:lob|long|memo|binary|bytes?|object|text|data|image|raw|xml|二进制|长文本)[^\n]{0,30}[>)\]}»]"
    r"|[nbc]{1,2}lob|long binary data|[\w.$\[;]{1,100}@[0-9a-f]{4,16}"
    r"|system\.[\w.]{1,60}(?:\[\])?|<[\w. ]{1,80} at 0x\w+>"
    r"|#[a-z/0]{3,8}[!?]|#{3,}|(?:https?|ftp|file)://\S{1,2000}"
    r"|[^\s，。]{1,300}\.(?:pdf|docx?|rtf|xml|html?|jpe?g|png|tiff?)",
    re.IGNORECASE,
)
_BINARY_START_PATTERN = re.compile("PK\x03\x04|%PDF-|\x1f.?\x08|.?PNG\r?\n|.{0,6}JFIF|ÐÏ\x11")
# Control characters, replacement characters, and Chinese that was decoded as Latin-1.
_CORRUPT_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xa1-\xff\ufffd?]|锟斤拷")
_MIN_CORRUPT_LENGTH = 4
_MAX_CORRUPT_RATIO = 0.3
_ANSI_ESCAPE_PATTERN = re.compile(r"(?:\x1b|_x001B_|\\x1b|\\033|\\u001b)\[[0-9;?]{0,40}[A-Za-z]")
_EXCEL_ESCAPE_PATTERN = re.compile("_x000([9AD])_")
_UNICODE_ESCAPE_PATTERN = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
# A backslash between Latin letters separates units or path components: mg\tid, C:\new.
_WHITESPACE_ESCAPE_PATTERN = re.compile(r"\\{1,2}r\\{1,2}(n)|(?<![A-Za-z:])\\{1,2}([nr])|\\{1,2}([nrt])(?![a-z])")
_ENTITY_PATTERN = re.compile(r"&(?:amp;){0,2}(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]\w{1,30};|nbsp)")
_MAX_NESTING_DEPTH = 2


def decode_record(record: RawRecord, context: ImportContext) -> list[RawRecord]:
    """Return the plain-text records in `record`. If it is unreadable, report it in `context` and return none."""
    try:
        return list(_decode_record(record, context, depth=0))
    except YibiError as error:
        reason = str(error).removeprefix(record.source_location).lstrip(":, ")
        context.skip_record(record.source_location, reason if reason.startswith("the ") else f"the content {reason}")
        return []


def _decode_record(record: RawRecord, context: ImportContext, depth: int) -> Iterator[RawRecord]:
    """Yield the plain-text records in `record`, which is nested in `depth` encoded documents."""
    text = record.text.strip().lstrip("\ufeff")
    if text.startswith("&lt;"):
        text = html.unescape(text)
    inner_records = _read_document(text, record.source_location, context) if depth < _MAX_NESTING_DEPTH else None
    if inner_records is None:
        yield replace(record, text=_decode_text(record.text, record.source_location))
    elif not inner_records:
        yield replace(record, text="")
    for inner_record in inner_records or []:
        context.consume_character_budget(replace(record, text=""))
        # A document's sections are more specific than its row's, but the row's patient ID takes precedence.
        sections = [field for field in inner_record.fields if field[0] == "section"]
        fields = sections + record.fields + inner_record.fields
        yield from _decode_record(RawRecord(record.source_location, inner_record.text, fields), context, depth + 1)


def _read_document(text: str, source_location: str, context: ImportContext) -> list[RawRecord] | None:
    """Return the records of the RTF, XML, base64 or hexadecimal document `text`, or None if it is none of these."""
    read_records: RecordReader | None = None
    xml_start = _XML_START_PATTERN.match(text)
    if text.startswith("{\\rtf"):
        read_records = rtf.read_records
    elif xml_start and not starts_with_html_tag(text[xml_start.start(1) - 1 :]):
        is_element = "</" in text and text.endswith(f"{xml_start[1]}>")
        if is_element or text.startswith("<?xml") or xml_start[1] in (cda.ROOT_TAG, dcwriter.ROOT_TAG):
            read_records = xml_documents.read_records
    if read_records:
        return list(read_records(InputFile.from_bytes(source_location, text.encode(errors="replace")), context))
    if (data := _decode_binary(text)) is None:
        return None
    input_file = replace(InputFile.from_bytes(source_location, data), encoding=context.options.encoding)
    if read_records := signatures.find_reader(data):
        return list(read_records(input_file, context))
    try:
        decoded_text = input_file.decode_text()
    except YibiError:
        decoded_text = ""
    if re.search("[，。：]", decoded_text) or decoded_text.startswith("<"):
        return [RawRecord(source_location, decoded_text, [])]
    if len(text) < _MIN_OPAQUE_TOKEN_LENGTH:
        return None
    raise UnreadableContentError(f"{source_location}: the content is encoded binary data, not text or a document.")


def _decode_binary(text: str) -> bytes | None:
    """Return the bytes that `text` encodes in hexadecimal or base64, or None if it is neither."""
    if match := _HEX_PATTERN.fullmatch(text):
        return bytes.fromhex(match[1])
    if not (match := _BASE64_PATTERN.fullmatch(text)):
        return None
    try:
        return decode_base64(match[1], "")
    except YibiError:
        return b""  # Truncated by the exporter.


def _decode_text(text: str, source_location: str) -> str:
    """Return `text` without escapes or HTML markup. Raise `UnreadableContentError` if it is not note text."""
    text = _ANSI_ESCAPE_PATTERN.sub("", text)
    if reason := _find_unreadable_reason(text.strip()):
        raise UnreadableContentError(f"{source_location}: the content is {reason}.")
    text = _EXCEL_ESCAPE_PATTERN.sub(lambda match: chr(int(match[1], 16)), text)
    text = _UNICODE_ESCAPE_PATTERN.sub(_decode_unicode_escapes, text)
    text = _WHITESPACE_ESCAPE_PATTERN.sub(lambda match: "\t" if match[3] == "t" else "\n", text)
    if not contains_html(text):
        text = _decode_entities(text)
    if contains_html(text):  # EHRs with a rich-text editor store HTML in a text column.
        markup = re.sub(r"\r\r?\n?|[\x00-\x08\x0b-\x1f]", "\n", text)
        is_fragment = not re.match(r"\s*+<(?!(?:b|strong|span|font|u|i|em)\b)", markup, re.IGNORECASE)
        text = _decode_entities(
            extract_html_text(markup.replace("\n", "<br>") if is_fragment else markup, source_location)
        )
    return normalize_symbols(text)


def _find_unreadable_reason(text: str) -> str | None:
    """Return a description of `text` if it is a placeholder, binary data or JSON, or else None."""
    if _PLACEHOLDER_PATTERN.fullmatch(text) and not contains_html(text):
        return "a placeholder or a link. Export the full text of the column"
    corrupt_length = sum(map(len, _CORRUPT_CHARACTER_PATTERN.findall(text)))
    if _BINARY_START_PATTERN.match(text) or corrupt_length >= max(_MIN_CORRUPT_LENGTH, _MAX_CORRUPT_RATIO * len(text)):
        return "binary data, or text that was exported in the wrong encoding"
    if text.startswith(('{"', "[{", '["', "{\n", "[\n", '{ "')):
        try:
            from_json(text, allow_partial=True)
        except ValueError:
            return None
        return "JSON in an unsupported editor format. Export it as text or HTML"
    return None


def _decode_unicode_escapes(match: re.Match[str]) -> str:
    return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "replace")


def _decode_entities(text: str) -> str:
    """Return `text` with its HTML entities decoded, including those that were escaped more than once."""

    def decode_entity(match: re.Match[str]) -> str:
        entity = f"&{match[1]}"
        is_known = match[1].startswith("#") or match[1] in html.entities.html5
        return html.unescape(entity).replace("\xa0", " ") if is_known else match[0]

    return _ENTITY_PATTERN.sub(decode_entity, text)
