"""Rewriting of Word runs, fields and form controls to the text that Word displays."""

from yibi.importers.formats.markup import Element
from yibi.importers.formats.runs import (
    CHECKED_BOX,
    UNCHECKED_BOX,
    apply_font,
    decode_symbol,
    parse_symbol_field,
    to_superscript,
)

_HIDDEN_PROPERTIES = "vanish", "strike", "dstrike"  # Clinicians correct a record by striking the error through.
_OFF_VALUES = "0", "false", "off"


def apply_run_formatting(roots: list[Element], styles: Element | None) -> None:
    """Rewrite the runs under `roots` in place, using the character styles in `styles`."""
    properties_by_style = {
        get_attribute(style, "styleId"): _get_run_properties(style)
        for style in ([] if styles is None else styles.iterfind("{*}style"))
    }
    for root in roots:
        _rewrite_runs(root, properties_by_style)
        _inline_fields(root)


def _rewrite_runs(root: Element, properties_by_style: dict[str, dict[str, str]]) -> None:
    """Apply fonts and superscripts to the runs under `root`, and mark hidden text and placeholder prompts."""
    for run in root.iter("{*}r"):
        properties = _get_run_properties(run)
        properties = properties_by_style.get(properties.get("rStyle", "-"), {}) | properties
        if any(properties.get(name, "off") not in _OFF_VALUES for name in _HIDDEN_PROPERTIES):
            run.set("hidden", "")
        for symbol in run.iterfind("{*}sym"):
            symbol.text = decode_symbol(
                _parse_integer(get_attribute(symbol, "char"), 16), get_attribute(symbol, "font")
            )
        for text in run.iterfind("{*}t"):
            text.text = apply_font(text.text or "", properties.get("font", ""))
            if properties.get("vertAlign") == "superscript":
                text.text = to_superscript(text.text)
    for control in root.iterfind(".//{*}sdt/{*}sdtPr/{*}showingPlcHdr/../.."):
        control.set("hidden", "")


def get_attribute(element: Element | None, name: str = "val") -> str:
    """Return the attribute `name` of `element` in any namespace, or an empty string."""
    attributes = [] if element is None else element.items()
    return next((str(value) for key, value in attributes if str(key).rpartition("}")[2] == name), "")


def _get_run_properties(element: Element) -> dict[str, str]:
    """Return the run properties of `element` that affect its text. The key `font` is the font of Latin letters."""
    if (run_properties := element.find("{*}rPr")) is None:
        return {}
    properties = {
        name: get_attribute(child)
        for name in ("rStyle", "vertAlign", *_HIDDEN_PROPERTIES)
        if (child := run_properties.find(f"{{*}}{name}")) is not None
    }
    font_name = get_attribute(run_properties.find("{*}rFonts"), "ascii")
    return properties | ({"font": font_name} if font_name else {})


def _inline_fields(root: Element) -> None:
    """Insert the values of the SYMBOL fields, check boxes and drop-down lists under `root`, which store no result."""
    for field in root.iter("{*}fldSimple"):
        if symbol := parse_symbol_field(get_attribute(field, "instr")):
            field.clear()
            field.text = symbol
    instruction_parts: list[str] = []
    for element in root.iter("{*}fldChar", "{*}instrText"):
        field_state = get_attribute(element, "fldCharType")
        if not field_state:
            instruction_parts.append(element.text or "")
            continue
        if field_state == "end":
            element.text = parse_symbol_field("".join(instruction_parts))
        elif (check_box := element.find("{*}ffData/{*}checkBox")) is not None:
            states = [*check_box.iterfind("{*}checked"), *check_box.iterfind("{*}default")]
            element.text = CHECKED_BOX if states and get_attribute(states[0]) not in _OFF_VALUES else UNCHECKED_BOX
        elif (drop_down := element.find("{*}ffData/{*}ddList")) is not None:
            index = _parse_integer(
                get_attribute(drop_down.find("{*}result")) or get_attribute(drop_down.find("{*}default"))
            )
            element.text = "".join(map(get_attribute, drop_down.findall("{*}listEntry")[index : index + 1]))
        instruction_parts = []


def _parse_integer(value: str, base: int = 10) -> int:
    """Return `value` as a non-negative integer in `base`, or 0 if it is invalid."""
    try:
        return abs(int(value[:8], base))
    except ValueError:
        return 0


def mark_merged_cells(root: Element) -> None:
    """Set the `colspan` and `rowspan` attributes of the table cells under `root` from Word's merge properties."""
    for table in root.iter("{*}tbl"):
        origins_by_column: dict[int, Element] = {}
        for row in table.findall("{*}tr"):
            column_index = 0
            for cell in row.findall("{*}tc"):
                column_span = max(_parse_integer(get_attribute(cell.find("{*}tcPr/{*}gridSpan"))), 1)
                cell.set("colspan", str(column_span))
                merge, origin = cell.find("{*}tcPr/{*}vMerge"), origins_by_column.get(column_index)
                if merge is not None and get_attribute(merge) != "restart" and origin is not None:
                    origin.set("rowspan", str(_parse_integer(origin.get("rowspan", "1")) + 1))
                    row.remove(cell)
                else:
                    origins_by_column[column_index] = cell
                column_index += column_span
