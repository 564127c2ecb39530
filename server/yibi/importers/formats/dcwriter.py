"""Reader for the XML of the DCWriter editor (都昌).

Content is a tree of `XElements/Element` nodes, distinguished by `xsi:type`. All other children are properties, and
repeat the text (`InnerValue`, `BodyText`) or hold prompts (`BackgroundText`) and unselected options.
"""

from collections.abc import Iterator

from lxml import etree

from yibi.importers.context import ImportContext, MetadataFields, RawRecord
from yibi.importers.field_names import get_metadata_role
from yibi.importers.formats.markup import TREE_DIALECT, Element
from yibi.importers.formats.page_headers import parse_page_headers
from yibi.importers.formats.runs import apply_font, to_superscript
from yibi.importers.formats.xml import XSI_TYPE_ATTRIBUTE
from yibi.importers.note_headers import deduplicate_fields

ROOT_TAG = "XTextDocument"

_TAGS_BY_TYPE = {
    **dict.fromkeys(["XParagraphFlag", "XLineBreak", "XPageBreak"], "br"),
    **dict.fromkeys(["XTextBody", "XTextSection", "XTextSubDocument"], "p"),
    **{"XTextTable": "table", "XTextTableRow": "tr", "XTextTableCell": "td"},
}
_MAX_FIELD_VALUE_LENGTH = 100


def read_document(root: Element, source_name: str, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records of the document `root` as the editor displays it, without deleted revisions."""
    converter = _TreeConverter(root)
    body, page_headers = etree.Element("p"), []
    for element in root.iterfind("XElements/Element"):
        is_page_header = element.get(XSI_TYPE_ATTRIBUTE, "").startswith(("XTextHeader", "XTextFooter"))
        parent = etree.Element("p") if is_page_header else body
        converter.append_element(element, parent)
        if is_page_header:
            page_headers.append(TREE_DIALECT.extract_text(parent))
    if len(body) == 0:
        body.text = root.findtext("BodyText")
    fields = parse_page_headers(page_headers, source_name) + converter.fields
    return TREE_DIALECT.extract_records(body, source_name, deduplicate_fields(fields, source_name), context)


class _TreeConverter:
    """Converts DCWriter elements to a `TREE_DIALECT` tree, and collects the metadata `fields` among input fields."""

    def __init__(self, root: Element) -> None:
        self.fields: MetadataFields = []
        self._styles_by_index = {
            style.get("Index", str(index)): {child.tag: child.text or "" for child in style}
            for index, style in enumerate(root.iterfind("ContentStyles/Styles/Style"))
        }

    def append_element(self, element: Element, parent: Element) -> None:
        """Append the visible content of `element` to `parent`. The XML parser limits the recursion depth."""
        style = self._styles_by_index.get(element.get("StyleIndex", ""), {})
        is_deleted = style.get("DeleterIndex", "").isdecimal() or style.get("Strikeout") == "true"
        if is_deleted or element.findtext("Visible") == "false":
            return
        element_type = element.get(XSI_TYPE_ATTRIBUTE, "")
        node = etree.SubElement(parent, _TAGS_BY_TYPE.get(element_type, "span"))
        children = element.findall("XElements/Element")
        for child in children:
            self.append_element(child, node)
        if element_type in ("XTextCheckBox", "XTextRadioBox"):
            node.text = f"{element.findtext('Caption', '')} " if element.findtext("Checked") == "true" else ""
        elif not children and "Button" not in element_type:
            text = apply_font(
                element.findtext("Text") or element.findtext("InnerValue") or "", style.get("FontName", "")
            )
            node.text = to_superscript(text) if style.get("Superscript") == "true" else text
        if element_type == "XInputField":
            self._complete_input_field(element, node)

    def _complete_input_field(self, element: Element, node: Element) -> None:
        """Add the label and unit of the input field `element` to `node`, and record its value if it is metadata."""
        names = (element.findtext(tag, "") for tag in ("Name", "BackgroundText", "ID"))
        if role := next(filter(None, map(get_metadata_role, names)), None):
            value = TREE_DIALECT.extract_text(node)
            if 0 < len(value) <= _MAX_FIELD_VALUE_LENGTH:
                self.fields.append((role, value))
        if len(node) or node.text:
            node.text = element.findtext("LabelText", "") + (node.text or "")
            node.tail = element.findtext("UnitText")
