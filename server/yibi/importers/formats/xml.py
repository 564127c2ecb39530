"""Parsing of untrusted XML."""

import re

from lxml import etree

from yibi.core.errors import YibiError
from yibi.importers.files import InputFile, check_size
from yibi.importers.formats.markup import Element
from yibi.importers.limits import MAX_MARKUP_BYTES

XSI_TYPE_ATTRIBUTE = "{http://www.w3.org/2001/XMLSchema-instance}type"


def parse_xml(input_file: InputFile) -> Element:
    """Return the root element of `input_file`, rejecting entity declarations.

    The text is decoded before parsing, because an editor may change the encoding without updating the declaration.
    """
    check_size(input_file.name, len(input_file.data), MAX_MARKUP_BYTES)
    text = input_file.decode_text().lstrip()
    if re.search(r"<!ENTITY\s", text):
        raise YibiError(f"{input_file.name} declares XML entities, which are rejected to prevent unbounded expansion.")
    if "xsi:" in text and "xmlns:xsi" not in text:  # A fragment of a larger document lacks the declaration.
        text = re.sub(r"<\w[\w:.-]*+", r'\g<0> xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"', text, count=1)
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise YibiError(
            f"{input_file.name}, line {error.lineno}: the XML is not well-formed, or exceeds 256 nesting levels."
        ) from None
