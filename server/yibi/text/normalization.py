"""Width and case normalization that preserves character offsets."""

_HALFWIDTH_TABLE = {code_point: code_point - 0xFEE0 for code_point in range(0xFF01, 0xFF5F)} | {
    0x3000: 0x20,
    0xA0: 0x20,
}
_LOWERCASE_TABLE = {code_point: code_point + 0x20 for code_point in range(ord("A"), ord("Z") + 1)}
_WIDTH_AND_CASE_TABLE = _LOWERCASE_TABLE | {
    fullwidth_code_point: _LOWERCASE_TABLE.get(code_point, code_point)
    for fullwidth_code_point, code_point in _HALFWIDTH_TABLE.items()
}


def to_halfwidth(text: str) -> str:
    """Return `text` with full-width forms converted to half-width, such as Ａ１，（ to A1,(."""
    return text.translate(_HALFWIDTH_TABLE)


def normalize_width_and_case(text: str) -> str:
    """Return `text` with full-width forms converted to half-width and Latin letters to lowercase."""
    return text.translate(_WIDTH_AND_CASE_TABLE)
