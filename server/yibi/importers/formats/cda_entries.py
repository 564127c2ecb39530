"""Conversion of the structured entries of a CDA section to text. WS/T 500 stores most of a note in entries."""

import re
from collections.abc import Iterator

from yibi.importers.columns import is_prose
from yibi.importers.field_names import OTHER_PERSON_ROLE, get_metadata_role, parse_section_name
from yibi.importers.formats.markup import Element, MarkupDialect, get_local_name
from yibi.importers.formats.xml import XSI_TYPE_ATTRIBUTE

NARRATIVE_DIALECT = MarkupDialect(
    block_tags={"paragraph", "item", "tr", "caption"},
    cell_tags={"td", "th"},
    hidden_tags={"footnote", "renderMultiMedia"},
    preformatted_tags={"value"},
)
# WS/T 500 data elements whose names differ from the usual section names.
_SECTIONS_BY_DATA_ELEMENT = {
    **{"诊疗过程描述": "诊疗经过", "手术过程描述": "手术经过", "住院病程": "病程记录"},
    **{"检查报告结果-客观所见": "检查所见", "检查报告结果-主观提示": "检查结论"},
}
_STATEMENT_TAGS = "observation", "substanceAdministration", "procedure", "act"
_DEFAULT_SECTION = "其他"
_IDENTIFIER_NAME_PATTERN = re.compile("(?<![型信符])号码?$|邮政编码")
_NAME_SUFFIX_PATTERN = re.compile("(?:标志|代码|编码|名称|描述)$")
_MAX_LABELLED_VALUE_LENGTH = 4  # A value such as 无 or 未见异常 has no meaning without its element's name.


def get_code_attribute(element: Element, attribute: str) -> str:
    """Return `attribute` of the code child of `element`, or an empty string."""
    code = element.find("{*}code")
    return "" if code is None else code.get(attribute, "")


def get_personal_role(observation: Element) -> str | None:
    """Return the role of `observation` if its value is a name, an identifier or other metadata, or else None."""
    element_name = get_code_attribute(observation, "displayName")
    role = get_metadata_role(element_name)
    # The patient is named in the header, so a name in an entry is another person's.
    return OTHER_PERSON_ROLE if role == "姓名" else role


def extract_entry_texts(section: Element, section_name: str) -> list[tuple[str, str]]:
    """Return `(section_name, text)` pairs for the entries of `section`. An entry may name its own section."""
    lines_by_section: dict[str, dict[str, None]] = {}
    for entry in section.iterfind("{*}entry"):
        for statement in entry.iter(*(f"{{*}}{tag}" for tag in _STATEMENT_TAGS)):
            element_name = get_code_attribute(statement, "displayName")
            if get_personal_role(statement) or _IDENTIFIER_NAME_PATTERN.search(element_name):
                continue
            entry_section = _SECTIONS_BY_DATA_ELEMENT.get(element_name.replace("—", "-"))
            entry_section = entry_section or parse_section_name(re.split("[-—]", element_name)[0])
            label = _NAME_SUFFIX_PATTERN.sub("", element_name)
            for text, needs_label in _iter_values(statement):
                name = entry_section or section_name or (is_prose(text) and element_name) or _DEFAULT_SECTION
                has_label = label and not entry_section and (needs_label or name == _DEFAULT_SECTION)
                lines_by_section.setdefault(name, {})[f"{label}：{text}" if has_label else text] = None
    return [(name, "\n".join(lines)) for name, lines in lines_by_section.items()]


def _iter_values(statement: Element) -> Iterator[tuple[str, bool]]:
    """Yield `(text, needs_label)` for each value of `statement`, with its negation."""
    negation = "无" if statement.get("negationInd") == "true" else ""
    tag = get_local_name(statement)
    if tag == "substanceAdministration":
        values = [(_format_medication(statement), False)]
    elif tag == "procedure":
        values = [(get_code_attribute(statement, "displayName"), False)]
    else:
        values = [_format_value(value) for value in statement.iterfind("{*}value")]
    if not any(text for text, _ in values):
        values = [(NARRATIVE_DIALECT.extract_text(text), False) for text in statement.iterfind("{*}text")]
    return ((negation + text, needs_label) for text, needs_label in values if text)


def _format_value(value: Element) -> tuple[str, bool]:
    """Return the text of `value` according to its data type, and whether it needs its element's name as a label."""
    match value.get(XSI_TYPE_ATTRIBUTE, "ST").rpartition(":")[2]:
        case "ST" | "ED":
            text = NARRATIVE_DIALECT.extract_text(value) if value.get("representation") != "B64" else ""
            text = text or value.get("value", "")
            return text, len(text) <= _MAX_LABELLED_VALUE_LENGTH
        case "BL":
            return {"true": "是", "false": "否"}.get(value.get("value", ""), ""), True
        case "PQ" | "INT" | "REAL":
            return _format_quantity(value), True
        case "CD" | "CE" | "CV" | "CO":
            return value.get("displayName") or (value.findtext("{*}originalText") or "").strip(), True
    return "", False


def _format_quantity(quantity: Element | None) -> str:
    if quantity is None or not quantity.get("value"):
        return ""
    return quantity.get("value", "") + ("" if quantity.get("unit") == "1" else quantity.get("unit", ""))


def _format_medication(administration: Element) -> str:
    """Return the drug, dose, route and frequency of `administration`, or an empty string if it names no drug."""
    drug = administration.find("{*}consumable/{*}manufacturedProduct/*[{*}name]")
    if drug is None:
        drug = administration.find("{*}consumable/{*}manufacturedProduct/*[{*}code]")
    if drug is None or not (name := drug.findtext("{*}name") or get_code_attribute(drug, "displayName")):
        return ""
    route, rate = administration.find("{*}routeCode"), administration.find("{*}rateQuantity")
    dose = _format_quantity(administration.find("{*}doseQuantity"))
    parts = name.strip(), dose, "" if route is None else route.get("displayName", ""), _format_quantity(rate)
    return " ".join(filter(None, parts))
