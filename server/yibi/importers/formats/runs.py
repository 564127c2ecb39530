"""Conversion of formatted text runs whose meaning depends on the formatting: superscripts and symbol fonts."""

import re

CHECKED_BOX, UNCHECKED_BOX = "☑", "☐"

_UNKNOWN_SYMBOL = "\ufffd"
_PRIVATE_USE_OFFSET = 0xF000  # Windows maps the bytes of a symbol font to U+F020 through U+F0FF.
_SUPERSCRIPT_TABLE = str.maketrans("0123456789０１２３４５６７８９+＋-－−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁺⁻⁻⁻")
# A run often extends past the exponent, as in 9/L. The 99m of an isotope is not an exponent.
_EXPONENT_PATTERN = re.compile(r"^ ?([-+＋－−0-9０-９]++)(?![A-Za-z.])")
_SUPERSCRIPT_SUMMAND_PATTERN = re.compile(r"(?<=\d)⁺[⁰¹²³⁴-⁹]+")
_BASELINE_TABLE = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺", "0123456789+")
# The Adobe Symbol encoding, without the pieces of large brackets.
_SYMBOL_FONT = {
    **dict(enumerate(" !∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾", 0x20)),
    **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~", 0x61)),
    **dict(enumerate("€ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑", 0xA0)),
}
_CHARACTERS_BY_FONT = {
    "symbol": _SYMBOL_FONT,
    "wingdings": {
        **dict.fromkeys(b"\x6f\x70\x71\x72\xa1\xa8", UNCHECKED_BOX),
        **dict.fromkeys(b"\x78\xfd", "☒"),
        **dict(enumerate("①②③④⑤⑥⑦⑧⑨⑩", 0x81)),
        **dict(enumerate("←→↑↓", 0xDF)),
        **dict(enumerate("←→↑↓", 0xE7)),
        **{0x20: " ", 0xFB: "✗", 0xFC: "✓", 0xFE: CHECKED_BOX},
    },
    "wingdings 2": {
        **dict.fromkeys(b"\x2a\x99\xa3", UNCHECKED_BOX),
        **dict.fromkeys(b"\x51\x53\x54", "☒"),
        **dict(enumerate("①②③④⑤⑥⑦⑧⑨⑩", 0x6A)),
        **{0x20: " ", 0x4F: "✗", 0x50: "✓", 0x52: CHECKED_BOX},
    },
}
# Text that is copied out of Word loses its font. Only codes that are not also common Wingdings glyphs are converted.
_UNSTYLED_SYMBOL_PATTERN = re.compile(r"[\uf061-\uf064\uf067\uf06b\uf06d\uf0ad-\uf0b1\uf0b3\uf0b4]|\uf0a3(?= ?\d)")
_SYMBOL_FIELD_PATTERN = re.compile(r'\s*SYMBOL\s+(\d{1,5})\b[^"]{0,40}"([^"]{1,40})"', re.IGNORECASE)


def to_superscript(text: str) -> str:
    """Return `text` with its leading digits and signs as Unicode superscripts, so that 10⁹ does not become 109."""
    return _EXPONENT_PATTERN.sub(lambda match: match[1].translate(_SUPERSCRIPT_TABLE), text)


def is_symbol_font(font_name: str) -> bool:
    """Return whether `font_name` draws symbols at the code points of Latin letters."""
    return font_name.strip().lower() in _CHARACTERS_BY_FONT


def decode_symbol(code: int, font_name: str) -> str:
    """Return the character that `font_name` draws for `code`. Decorative dingbats become a bullet."""
    if 0x20 <= code - _PRIVATE_USE_OFFSET <= 0xFF:
        code -= _PRIVATE_USE_OFFSET
    elif code < 0x20 or code > 0xFF or not is_symbol_font(font_name):
        return chr(code) if code in (9, 10) or 0x20 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF else ""
    characters = _CHARACTERS_BY_FONT.get(font_name.strip().lower(), {})
    return characters.get(code, "•" if "dings" in font_name.lower() else _UNKNOWN_SYMBOL)


def apply_font(text: str, font_name: str) -> str:
    """Return `text` as `font_name` displays it: the letter m in Symbol is μ."""
    if not is_symbol_font(font_name):
        return text
    return "".join(decode_symbol(ord(character), font_name) for character in text)


def parse_symbol_field(instruction: str) -> str:
    """Return the character of a Word field `instruction` like SYMBOL 109 \\f "Symbol", or "" for another field."""
    match = _SYMBOL_FIELD_PATTERN.match(instruction)
    return decode_symbol(int(match[1]), match[2]) if match else ""


def join_utf16_units(parts: list[str]) -> str:
    """Return `parts` concatenated, with surrogate pairs combined and lone surrogates replaced."""
    return "".join(parts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def normalize_symbols(text: str) -> str:
    """Return plain `text` with Symbol font code points decoded, and 39⁺² as 39+2, which is masked as a value."""
    text = _UNSTYLED_SYMBOL_PATTERN.sub(lambda match: decode_symbol(ord(match[0]), "Symbol"), text)
    return _SUPERSCRIPT_SUMMAND_PATTERN.sub(lambda match: match[0].translate(_BASELINE_TABLE), text)
