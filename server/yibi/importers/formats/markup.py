"""Extraction of text and tables from a parsed HTML, Word or CDA document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from yibi.importers.context import ImportContext, MetadataFields, RawRecord
from yibi.importers.formats.runs import apply_font, to_superscript
from yibi.importers.tables import Row, is_note_table, read_table

Element = etree._Element

_MAX_SPAN_COLUMNS = 100  # Merged cells are expanded only in this many columns.
_WHITESPACE_PATTERN = re.compile(r"[ \t]*+[\r\n][ \t\r\n]*+|[ \t]++")
_BREAK_BETWEEN_NON_ASCII_PATTERN = re.compile(r"(?<=[^\x00-\x7f])\0(?=[^\x00-\x7f])")
_HIDDEN_STYLE_PATTERN = re.compile(r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|line-through", re.IGNORECASE)
_PREFORMATTED_STYLE_PATTERN = re.compile(r"white-space\s*+:\s*+pre", re.IGNORECASE)
_SUPERSCRIPT_STYLE_PATTERN = re.compile(r"vertical-align\s*+:\s*+super", re.IGNORECASE)
_FONT_FAMILY_PATTERN = re.compile(r"""(?<![\w-])font-family\s*+:[\s"']*+([\w ]+)""", re.IGNORECASE)


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace, or an empty string for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


@dataclass(frozen=True)
class MarkupDialect:
    """Defines how the tags of a markup format are rendered as plain text."""

    block_tags: set[str]
    cell_tags: set[str]
    hidden_tags: set[str]
    characters_by_tag: dict[str, str] = field(default_factory=lambda: {"br": "\n"})
    preformatted_tags: set[str] = field(default_factory=set)

    def extract_text(self, element: Element) -> str:
        """Return the text of `element` with one line per paragraph or table row, and tabs between cells."""
        lines = (line.strip(" \t") for line in self._render_element(element, is_preformatted=False).split("\n"))
        return "\n".join(line for line in lines if line.strip())

    def extract_records(
        self, root: Element, file_name: str, fields: MetadataFields, context: ImportContext
    ) -> Iterator[RawRecord]:
        """Yield a record per table row if note tables make up most of `root`, or else one record with `fields`."""
        text = self.extract_text(root)
        tables = [rows for rows in self.extract_tables(root, file_name) if is_note_table(rows, context.options)]
        if sum(len(cell) + 1 for rows in tables for row in rows for cell in row.cells) > len(text) / 2:
            for rows in tables:
                yield from read_table(rows, context)
        else:
            yield RawRecord(file_name, text, fields)

    def extract_tables(self, root: Element, file_name: str) -> Iterator[list[Row]]:
        """Yield the rows of each innermost table in `root`, located in `file_name`. Outer tables are only layout.

        Skips a table in which an unclosed tag has nested the cells, because one patient's cell would then contain the
        next patient's text.
        """
        for table_number, table in enumerate(root.iter("{*}table", "{*}tbl"), 1):
            is_innermost = next(table.iterdescendants("{*}table", "{*}tbl"), None) is None
            if is_innermost and table.find(".//{*}td//{*}td") is None:
                yield list(self._extract_rows(table, f"{file_name}, table {table_number}"))

    def _render_element(self, element: Element, is_preformatted: bool, font_name: str = "") -> str:
        """Return the visible text of `element` and its descendants. The parsers limit the recursion depth."""
        tag = get_local_name(element)
        if not tag or tag in self.hidden_tags or _is_hidden(element):
            return ""
        style = element.get("style", "")
        is_preformatted = (
            is_preformatted or tag in self.preformatted_tags or _PREFORMATTED_STYLE_PATTERN.search(style) is not None
        )
        font_match = _FONT_FAMILY_PATTERN.search(style)
        font_name = font_match[1] if font_match else element.get("face", font_name)
        fragments = [
            self.characters_by_tag.get(tag, ""),
            apply_font(_collapse_whitespace(element.text, is_preformatted), font_name),
        ]
        for child in element:
            fragments += [
                self._render_element(child, is_preformatted, font_name),
                apply_font(_collapse_whitespace(child.tail, is_preformatted), font_name),
            ]
        text = "".join(fragments)
        if tag == "sup" or _SUPERSCRIPT_STYLE_PATTERN.search(style):
            text = to_superscript(text)
        if tag in self.cell_tags:
            return text.strip(" \t\n") + "\t"
        return f"\n{text}\n" if tag in self.block_tags else text

    def _extract_rows(self, table: Element, source_location: str) -> Iterator[Row]:
        """Yield the rows of `table`, repeating a cell for its rowspan and padding it for its colspan."""
        row_spans: dict[int, tuple[int, str]] = {}  # Column index -> (last row number, cell text)
        for row_number, row in enumerate(table.iter("{*}tr"), 1):
            cells: list[str] = []
            for cell in (element for element in row.iter() if get_local_name(element) in self.cell_tags):
                while (row_span := row_spans.get(len(cells))) and row_span[0] >= row_number:
                    cells.append(row_span[1])
                text = self.extract_text(cell)
                if len(cells) < _MAX_SPAN_COLUMNS:
                    row_spans[len(cells)] = row_number + _parse_span(cell, "rowspan") - 1, text
                cells += [text] + [""] * (min(_parse_span(cell, "colspan"), _MAX_SPAN_COLUMNS) - 1)
            while (row_span := row_spans.get(len(cells))) and row_span[0] >= row_number:
                cells.append(row_span[1])
            yield Row(f"{source_location}, row {row_number}", cells)


# For the trees that the RTF and DCWriter readers build, whose whitespace is all significant.
TREE_DIALECT = MarkupDialect(
    block_tags={"p", "table", "tr"}, cell_tags={"td"}, hidden_tags=set(), preformatted_tags={"p", "td", "span"}
)


def _parse_span(cell: Element, attribute: str) -> int:
    """Return the integer `attribute` of `cell`, or 1 if it is missing, invalid or longer than five digits."""
    value = cell.get(attribute, "")
    return int(value) if value.isdecimal() and len(value) < 6 else 1


def _is_hidden(element: Element) -> bool:
    return element.get("hidden") is not None or _HIDDEN_STYLE_PATTERN.search(element.get("style", "")) is not None


def _collapse_whitespace(text: str | None, is_preformatted: bool) -> str:
    """Return `text` with each whitespace run as one space, unless `is_preformatted`.

    A line break between Chinese characters is removed entirely.
    """
    if is_preformatted or not text:
        return text or ""
    marked_text = _WHITESPACE_PATTERN.sub(lambda match: "\0" if match[0].strip(" \t") else " ", text)
    return _BREAK_BETWEEN_NON_ASCII_PATTERN.sub("", marked_text).replace("\0", " ")
