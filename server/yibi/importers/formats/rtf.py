"""Reader for RTF documents, with all tracked changes accepted.

striprtf is not used because it discards character formatting and page headers: 10⁹ would become 109, Symbol's μg
would become mg, deleted revisions would remain, and the patient's ID would be lost.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lxml import etree

from yibi.core.files import normalize_encoding
from yibi.importers.context import ImportContext, RawRecord, UnsupportedFileError
from yibi.importers.files import InputFile, UnreadableContentError, check_size
from yibi.importers.formats.markup import TREE_DIALECT, Element
from yibi.importers.formats.page_headers import parse_page_headers
from yibi.importers.formats.runs import apply_font, is_symbol_font, join_utf16_units, parse_symbol_field, to_superscript
from yibi.importers.limits import MAX_MARKUP_BYTES, MAX_RTF_DEPTH

_SIGNATURE_PATTERN = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,99}\{\\rtf")
_WIDE_SIGNATURES = tuple("\ufeff{\\rtf".encode(encoding) for encoding in ("utf-16-le", "utf-16-be"))
_TOKEN_PATTERN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<argument>-?[0-9]{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)|[\r\n]+|\\",
    re.DOTALL,
)
_BINARY_DATA_PATTERN = re.compile(rb"\\\\|\\bin([0-9]{1,10}) ?")
_INVALID_XML_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_IGNORED_DESTINATION_PATTERN = re.compile(
    "colortbl|stylesheet|info|pict|objdata|objclass|listtable|listoverridetable|revtbl|filetbl|sp|shprslt|nonshppict"
    "|nonesttables|annotation|atnid|atnauthor|xe|tc|txe"
)
_MIN_SUPERSCRIPT_OFFSET = 4  # Of \up, in half-points. A smaller offset only aligns two fonts.
_TEXT_DESTINATIONS = "shpinst", "do"  # Text boxes, although marked as optional with \*.
_PAGE_HEADER_PATTERN = re.compile("(?:header|footer)[lrf]?")
_HIDING_WORDS = "v", "deleted", "strike", "striked"
_CHARACTERS_BY_CONTROL = {
    **dict.fromkeys(["line", "nestrow"], "\n"),
    **dict.fromkeys(["tab", "nestcell"], "\t"),
    **dict.fromkeys(["~", "enspace", "emspace", "qmspace"], " "),
    **{"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    "_": "-",
}
_PARAGRAPH_CONTROLS = "par", "sect", "page", "\n", "\r"
_ENCODINGS_BY_CHARSET = {
    0: "cp1252",
    128: "cp932",
    129: "cp949",
    134: "gb18030",
    136: "cp950",
    161: "cp1253",
    204: "cp1251",
}
_GB2312_CHARACTER_PATTERN = re.compile(rb"[\xa1-\xf7][\xa1-\xfe]")


def is_rtf(data: bytes) -> bool:
    """Return whether `data` starts with the RTF signature."""
    return bool(_SIGNATURE_PATTERN.match(data)) or data.startswith(_WIDE_SIGNATURES)


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in the RTF document `input_file`, using the options in `context`."""
    if not is_rtf(input_file.data):
        raise UnsupportedFileError(f"{input_file.name} is not an RTF document. Correct its suffix.")
    check_size(input_file.name, len(input_file.data), MAX_MARKUP_BYTES)
    data = input_file.data if input_file.data.startswith(_WIDE_SIGNATURES) else _remove_binary_data(input_file.data)
    # RTF is ASCII, but exporters write unescaped Chinese, and end the document with a NUL terminator.
    source = replace(input_file, data=data if data.startswith(_WIDE_SIGNATURES) else data.replace(b"\0", b""))
    parser = _Parser(input_file.name, normalize_encoding(input_file.encoding) or "gb18030")
    parser.parse(source.decode_text())
    fields = parse_page_headers(map(join_utf16_units, parser.page_headers), input_file.name)
    return TREE_DIALECT.extract_records(parser.body, input_file.name, fields, context)


def _remove_binary_data(data: bytes) -> bytes:
    """Return `data` without the payloads of \\binN, which may contain any byte."""
    parts, part_start, offset = [], 0, 0
    while match := _BINARY_DATA_PATTERN.search(data, offset):
        offset = match.end() + int(match[1] or 0)
        if match[1]:
            parts.append(data[part_start : match.start()])
            part_start = offset
    return b"".join([*parts, data[part_start:]])


@dataclass(slots=True)
class _GroupState:
    """The properties that a group inherits. Text is appended to `output`, or discarded if it is None."""

    output: list[str] | None
    destination: str = "body"
    font_number: int | None = None
    fallback_length: int = 1
    is_superscript: bool = False
    hiding_words: frozenset[str] = frozenset()


@dataclass
class _Font:
    name_parts: list[str] = field(default_factory=list)
    name: str = ""
    encoding: str | None = None


class _Parser:
    """Converts RTF to the `TREE_DIALECT` tree `body` and to `page_headers`, in one pass."""

    def __init__(self, source_name: str, default_encoding: str) -> None:
        self.body = etree.Element("p")
        self.page_headers: list[list[str]] = []
        self._source_name, self._default_encoding, self._encoding = source_name, default_encoding, default_encoding
        self._paragraph_parts: list[str] = []
        self._states = [_GroupState(self._paragraph_parts)]
        self._fonts: dict[int | None, _Font] = {}
        self._default_font_number: int | None = None
        self._pending_bytes = bytearray()
        self._skip_count = 0
        self._is_optional_destination = self._is_in_table = False
        self._table: Element | None = None
        self._row: Element | None = None

    def parse(self, source: str) -> None:
        """Parse `source`. Raise `UnreadableContentError` if it is truncated, too deeply nested or undecodable."""
        for token in _TOKEN_PATTERN.finditer(source):
            text, byte, symbol = token["text"], token["byte"], token["symbol"]
            if symbol in ("\\", "{", "}"):
                text = symbol
            if token["brace"]:
                self._handle_brace(token["brace"])
            elif len(self._states) == 1:
                continue  # Outside the document group.
            elif text:
                skipped_length = min(self._skip_count, len(text))
                self._skip_count -= skipped_length
                self._handle_text(text[skipped_length:])
            elif self._skip_count and (byte or symbol or token["word"]):
                self._skip_count -= 1
            elif byte:
                self._pending_bytes.append(int(byte, 16))
            elif control := token["word"] or symbol:
                self._flush_bytes()
                self._handle_control(control, int(token["argument"] or 1))
        if len(self._states) > 1:
            raise UnreadableContentError(f"{self._source_name}: the RTF is truncated. Export it again in full.")

    def _handle_brace(self, brace: str) -> None:
        self._flush_bytes()
        self._skip_count, self._is_optional_destination = 0, False
        if brace == "{":
            if len(self._states) > MAX_RTF_DEPTH:
                raise UnreadableContentError(f"{self._source_name}: the RTF exceeds {MAX_RTF_DEPTH} nesting levels.")
            self._states.append(replace(self._states[-1]))
        elif len(self._states) > 1:
            state = self._states.pop()
            if state.destination == "instruction" and state.output is not self._states[-1].output:
                self._handle_field("".join(state.output or []))
            if len(self._states) == 1:
                self._end_paragraph()

    def _handle_field(self, instruction: str) -> None:
        """Write the character of a SYMBOL field, and discard the field's result, which may repeat it."""
        if symbol := parse_symbol_field(instruction):
            self._write(symbol)
            self._states[-1].output = None

    def _handle_text(self, text: str) -> None:
        """Write literal `text`. ASCII is buffered, since it may start with the trail byte of a GBK character."""
        if text.isascii():
            self._pending_bytes += text.encode()
        else:
            self._flush_bytes()
            self._write(text)

    def _handle_control(self, control: str, argument: int) -> None:
        state = self._states[-1]
        is_optional, self._is_optional_destination = self._is_optional_destination, control == "*"
        if state.output is None:
            return
        if control == "fldinst":
            state.destination, state.output = "instruction", []
        elif _IGNORED_DESTINATION_PATTERN.fullmatch(control) or (is_optional and control not in _TEXT_DESTINATIONS):
            state.output = None
        elif control == "fonttbl":
            state.destination, state.output = "fonts", []
        elif _PAGE_HEADER_PATTERN.fullmatch(control):
            state.destination, state.output = "page header", []
            self.page_headers.append(state.output)
        elif control == "u":
            self._write(chr(argument & 0xFFFF))
            self._skip_count = state.fallback_length
        elif control in _CHARACTERS_BY_CONTROL:
            self._write(_CHARACTERS_BY_CONTROL[control])
        elif control in (*_PARAGRAPH_CONTROLS, "cell", "row", "intbl", "pard"):
            self._handle_structure(control)
        else:
            self._set_property(control, argument)

    def _set_property(self, control: str, argument: int) -> None:
        state = self._states[-1]
        match control:
            case "ansicpg":
                self._encoding = normalize_encoding(f"cp{argument}") or self._default_encoding
            case "deff":
                self._default_font_number = argument
            case "f":
                state.font_number = argument
                if state.destination == "fonts":
                    self._fonts[argument] = _Font()
            case "fcharset" if state.font_number in self._fonts:
                self._fonts[state.font_number].encoding = _ENCODINGS_BY_CHARSET.get(argument)
            case "uc":
                state.fallback_length = max(argument, 0)
            case "super":
                state.is_superscript = argument > 0
            case "up":
                state.is_superscript = argument >= _MIN_SUPERSCRIPT_OFFSET
            case "sub" | "nosupersub":
                state.is_superscript = False
            case "plain":
                state.font_number, state.is_superscript, state.hiding_words = None, False, frozenset()
            case _ if control in _HIDING_WORDS:
                state.hiding_words = state.hiding_words | {control} if argument else state.hiding_words - {control}

    def _handle_structure(self, control: str) -> None:
        """Apply a paragraph or table `control`. Only the body's tables are added to the tree."""
        if self._states[-1].destination != "body":
            self._write({"cell": "\t", "intbl": "", "pard": ""}.get(control, "\n"))
        elif control in ("intbl", "pard"):
            self._is_in_table = control == "intbl"
        elif control == "cell":
            if self._table is None:
                self._table = etree.SubElement(self.body, "table")
            if self._row is None:
                self._row = etree.SubElement(self._table, "tr")
            etree.SubElement(self._row, "td").text = self._take_text()
        elif control == "row":
            self._row = None
        elif self._is_in_table:
            self._write("\n")
        else:
            self._end_paragraph()

    def _end_paragraph(self) -> None:
        etree.SubElement(self.body, "p").text = self._take_text()
        self._table = self._row = None

    def _take_text(self) -> str:
        """Return and clear the text of the current paragraph."""
        text = join_utf16_units(self._paragraph_parts)
        self._paragraph_parts.clear()
        return _INVALID_XML_PATTERN.sub(" ", text)

    def _get_font(self) -> _Font:
        font_number = self._states[-1].font_number
        return self._fonts.get(self._default_font_number if font_number is None else font_number) or _Font()

    def _flush_bytes(self) -> None:
        """Decode and write the buffered bytes, using the encoding of the current font."""
        data, state = bytes(self._pending_bytes), self._states[-1]
        self._pending_bytes.clear()
        if not data or state.output is None:
            return
        font = self._get_font()
        if state.destination == "fonts":
            if len(font.name_parts) < 10:
                font.name_parts.append(data.decode("latin-1"))
                font.name = "".join(font.name_parts).partition(";")[0][:100]
        elif data.isascii() or is_symbol_font(font.name):
            self._write(data.decode("latin-1"))
        else:
            self._write(self._decode_bytes(data, font.encoding or self._encoding))

    def _decode_bytes(self, data: bytes, encoding: str) -> str:
        """Return `data` decoded as `encoding`. Exporters leave GBK text in fonts that declare Windows-1252."""
        is_mislabelled = encoding == "cp1252" and _GB2312_CHARACTER_PATTERN.search(data)
        for candidate in [self._default_encoding, encoding] if is_mislabelled else [encoding, self._encoding]:
            try:
                return data.decode(candidate)
            except UnicodeError:
                continue
        raise UnreadableContentError(f"{self._source_name}: the RTF contains bytes that are not valid {encoding}.")

    def _write(self, text: str) -> None:
        state = self._states[-1]
        if state.output is None or state.hiding_words:
            return
        if state.destination != "instruction":
            text = apply_font(text, self._get_font().name)
        state.output.append(to_superscript(text) if state.is_superscript else text)
