"""Reconstruction of the lines of a PDF page from the positions of its characters."""

import ctypes
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw as pdfium

from yibi.importers.files import UnreadableContentError
from yibi.importers.formats.runs import join_utf16_units, to_superscript
from yibi.importers.limits import MAX_PDF_CHARACTER_COUNT, MAX_PDF_PAGE_COUNT

_MAX_STAMP_LENGTH = 60  # A scanned page may have a text layer with only a stamp or a page number.
_MAX_UNMAPPED_RATIO = 0.1
# A font has one glyph for a radical and the identical character, and PDF writers often map it to the radical.
_RADICAL_TABLE = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)} | str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)


class Line(NamedTuple):
    """A line of a page. The coordinates of its edges and its `font_size` are fractions of the page width."""

    text: str
    left: float
    right: float
    font_size: float


class _Character(NamedTuple):
    """A character whose coordinates are relative to its writing `direction`, a unit vector. Unmapped `text` is ""."""

    text: str
    direction: complex
    left: float
    right: float
    baseline: float
    font_size: float


def extract_pages(data: bytes, source_name: str) -> list[list[Line] | None]:
    """Return the lines of each page of the PDF `data`, or None for an unreadable page. Errors name `source_name`."""
    pages, character_count = [], 0
    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > MAX_PDF_PAGE_COUNT:
                raise UnreadableContentError(f"{source_name} exceeds {MAX_PDF_PAGE_COUNT:,} pages. Split it.")
            for page in document:
                with closing(page), closing(page.get_textpage()) as text_page:
                    character_count += text_page.count_chars()
                    if character_count > MAX_PDF_CHARACTER_COUNT:
                        raise UnreadableContentError(
                            f"{source_name} exceeds {MAX_PDF_CHARACTER_COUNT:,} characters. Split it."
                        )
                    pages.append(_extract_lines(page, list(_iter_characters(text_page))))
    except pypdfium2.PdfiumError as error:
        is_encrypted = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        reason = "has a password. Save a copy without one" if is_encrypted else "is damaged, or is not a PDF"
        raise UnreadableContentError(f"{source_name} {reason}.") from None
    return pages


def _iter_characters(text_page: pypdfium2.PdfTextPage) -> Iterator[_Character]:
    """Yield the characters of `text_page`, without the spaces and line breaks that PDFium generates."""
    handle, matrix, box = text_page.raw, pdfium.FS_MATRIX(), pdfium.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    for index in range(text_page.count_chars()):
        if pdfium.FPDFText_IsGenerated(handle, index):
            continue
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        axis = complex(matrix.a, matrix.b)
        font_size = abs(pdfium.FPDFText_GetFontSize(handle, index) * complex(matrix.c, matrix.d))
        if not (abs(axis) > 0 and font_size > 0):
            continue
        direction = complex(round(axis.real / abs(axis), 1), round(axis.imag / abs(axis), 1))
        origin = complex(x.value, y.value) / direction
        right = max(
            (corner / direction).real for corner in (complex(box.left, box.top), complex(box.right, box.bottom))
        )
        code = pdfium.FPDFText_GetUnicode(handle, index)
        if pdfium.FPDFText_IsHyphen(handle, index):  # PDFium replaces a hyphen that ends a line by U+0002.
            code = ord("-")
        is_mapped = 0 < code <= 0x10FFFF and not pdfium.FPDFText_HasUnicodeMapError(handle, index)
        yield _Character(chr(code) if is_mapped else "", direction, origin.real, right, origin.imag, font_size)


def _extract_lines(page: pypdfium2.PdfPage, characters: list[_Character]) -> list[Line] | None:
    """Return the lines that `characters` form on `page`, or None if it is scanned or its text is not Unicode."""
    if sum(not character.text for character in characters) > _MAX_UNMAPPED_RATIO * len(characters):
        return None
    if not characters:
        return [] if next(page.get_objects(), None) is None else None
    if len(characters) <= _MAX_STAMP_LENGTH and _has_full_page_image(page):
        return None
    # Diagonal text is a watermark, and may have more characters than a short page.
    direction_counts = Counter(character.direction for character in characters)
    direction = max(direction_counts, key=lambda vector: (vector.real * vector.imag == 0, direction_counts[vector]))
    page_width = max(page.get_width(), 1)
    rows = _group_rows([character for character in characters if character.direction == direction])
    lines = (_build_line(sorted(row, key=lambda character: character.left), page_width) for row in rows)
    return [line for line in lines if line.text]


def _has_full_page_image(page: pypdfium2.PdfPage) -> bool:
    bounds = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
    page_area = page.get_width() * page.get_height()
    return any((right - left) * (top - bottom) > page_area / 2 for left, bottom, right, top in bounds)


def _group_rows(characters: list[_Character]) -> list[list[_Character]]:
    """Return `characters` grouped by baseline from the top. Forms draw labels and values in any order."""
    rows: list[list[_Character]] = []
    anchor = None  # The largest character of the current row. Superscripts and subscripts are smaller.
    for character in sorted(characters, key=lambda character: -character.baseline):
        if not anchor or anchor.baseline - character.baseline > 0.6 * max(anchor.font_size, character.font_size):
            rows.append([])
            anchor = character
        rows[-1].append(character)
        anchor = max(anchor, character, key=lambda character: character.font_size)
    return rows


def _build_line(row: list[_Character], page_width: float) -> Line:
    """Return the line for `row`, with a space for a narrow gap and a tab for a gap between columns."""
    parts: list[str] = []
    previous = base = row[0]
    for character in row:
        gap = (character.left - previous.right) / base.font_size
        is_overprinted = character.text == previous.text and character.left - previous.left < 0.1 * base.font_size
        if parts and is_overprinted:  # Simulated bold.
            continue
        if gap > 1.5:
            parts.append("\t")
        elif gap > (0.2 if (previous.text + character.text).isascii() else 0.45):
            parts.append(" ")
        is_raised = character.baseline - base.baseline > 0.15 * base.font_size and gap < 0.45
        if is_raised and character.font_size < 0.9 * base.font_size:
            parts.append(to_superscript(character.text))
        else:
            parts.append(character.text or "\ufffd")
            base = character
        previous = character
    text = join_utf16_units(parts)
    left = next((character.left for character in row if character.text.strip()), 0)
    return Line(
        text.translate(_RADICAL_TABLE).strip(),
        left / page_width,
        previous.right / page_width,
        base.font_size / page_width,
    )
