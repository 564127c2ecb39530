"""Reader for HTML documents. External resources are never fetched."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.html.defs import tags as HTML_TAGS

from yibi.core.errors import YibiError
from yibi.importers.context import ImportContext, RawRecord, UnsupportedFileError
from yibi.importers.files import InputFile, check_size
from yibi.importers.formats.html_forms import inline_form_values
from yibi.importers.formats.markup import Element, MarkupDialect
from yibi.importers.limits import MAX_MARKUP_BYTES
from yibi.importers.tables import Row

_BLOCK_TAGS = "p div li tr table caption h1 h2 h3 h4 h5 h6 pre section article header footer blockquote dt dd hr center"
_HTML_DIALECT = MarkupDialect(
    block_tags={*_BLOCK_TAGS.split(), "fieldset", "legend", "textarea"},
    cell_tags={"td", "th"},
    hidden_tags={"head", "script", "style", "template", "noscript", "button", "datalist", "nav", "del", "s", "strike"},
    preformatted_tags={"pre", "textarea"},
)
# The group `syntax` matches if the name is followed by the end of a tag or by attributes.
_TAG_START_PATTERN = re.compile(
    r"<(?P<name>[A-Za-z][\w:.-]*+)(?=(?P<syntax>(?:\s++[A-Za-z][\w:.-]*+){0,8}+\s*+(?:/?>|=))?)", re.ASCII
)
_CLOSING_TAG_PATTERN = re.compile(
    r"</([A-Za-z]\w{0,9})>|<(br|input|select|p|div|img|hr)(?: ?/?>|\s++\w++=)", re.IGNORECASE
)


def contains_html(text: str) -> bool:
    """Return whether `text` contains HTML markup, as opposed to comparison signs."""
    return any((match[1] or match[2]).lower() in HTML_TAGS for match in _CLOSING_TAG_PATTERN.finditer(text))


def starts_with_html_tag(text: str) -> bool:
    """Return whether `text` starts with the opening tag of a standard HTML element."""
    match = _TAG_START_PATTERN.match(text)
    return match is not None and match["name"].lower() in HTML_TAGS


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in the HTML document `input_file`, using the options in `context`."""
    html = input_file.decode_text()
    if "urn:schemas-microsoft-com:office:spreadsheet" in html and "<Workbook" in html:
        raise UnsupportedFileError(f"{input_file.name} is an XML spreadsheet. Open it in Excel and save it as .xlsx.")
    return _HTML_DIALECT.extract_records(_parse_html(html, input_file.name), input_file.name, [], context)


def extract_html_text(html: str, source_location: str) -> str:
    """Return the visible text of `html`. Errors name `source_location`."""
    return _HTML_DIALECT.extract_text(_parse_html(html, source_location))


def extract_html_tables(html: str, source_location: str) -> list[list[Row]]:
    """Return the rows of each innermost table in `html`. Row locations and errors name `source_location`."""
    return list(_HTML_DIALECT.extract_tables(_parse_html(html, source_location), source_location))


def _escape_less_than_sign(match: re.Match[str]) -> str:
    """Return `match`, escaped unless it is a tag. The parser would discard the text after DNA<LLOQ."""
    name = match["name"]
    is_tag_name = name.lower() in HTML_TAGS or name.islower() or ":" in name
    return match[0] if is_tag_name and match["syntax"] and match["syntax"] != "=" else f"&lt;{name}"


def _parse_html(html: str, source_location: str) -> Element:
    """Return the root element of `html`, with form controls replaced by their values."""
    check_size(source_location, len(html.encode()), MAX_MARKUP_BYTES)
    data = _TAG_START_PATTERN.sub(_escape_less_than_sign, html).encode()
    parser = etree.HTMLParser(encoding="utf-8")
    root = etree.fromstring(data or b" ", parser)
    # At a resource limit the parser stops without raising, which would silently truncate the document.
    if any(error.type_name == "ERR_RESOURCE_LIMIT" or error.level_name == "FATAL" for error in parser.error_log):
        raise YibiError(f"{source_location}: the HTML exceeds 256 nesting levels or 10 MB of text in one element.")
    if root is None:
        return etree.Element("html")
    inline_form_values(root)
    return root
