"""Reader for PDF documents that have a text layer."""

import re
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import pairwise, takewhile

from yibi.core.processes import IsolatedWorker
from yibi.importers.context import ImportContext, RawRecord
from yibi.importers.files import InputFile, UnreadableContentError
from yibi.importers.formats.pdf_layout import Line, extract_pages
from yibi.importers.limits import PDF_TIMEOUT_SECONDS
from yibi.importers.line_wrapping import get_line_separator

SIGNATURE = b"%PDF-"

_PAGE_NUMBER_PATTERN = re.compile(
    r"第\s*\d+\s*页(?:[\s,，/]*共\s*\d+\s*页)?|共\s*\d+\s*页|^[-— ]*\d{1,4}(?: ?/ ?\d+)?[-— ]*$"
)
_HEADER_FIELD_PATTERN = re.compile(r"号\s*[：:]")
_MAX_MARGIN_LINE_COUNT = 6
_MIN_TEXT_WIDTH_RATIO = 0.6  # Of the page width. A narrower line was not wrapped, even if it is the longest.

# PDFium is native code that is not thread-safe, and a small file can take it unbounded time.
_worker = IsolatedWorker()


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the text of `input_file` as one record, and report its unreadable pages in `context`."""
    try:
        pages = _worker.run(partial(extract_pages, input_file.data, input_file.name), PDF_TIMEOUT_SECONDS)
    except TimeoutError, BrokenProcessPool:
        raise UnreadableContentError(
            f"{input_file.name} crashed the PDF parser, or exceeded its timeout of {PDF_TIMEOUT_SECONDS} seconds."
        ) from None
    reason = "scanned, or in a font without a Unicode mapping. Convert it with OCR."
    if None in pages and not any(pages):
        raise UnreadableContentError(f"{input_file.name} has no readable text: it is {reason}")
    if page_numbers := [str(number) for number, page in enumerate(pages, 1) if page is None]:
        context.skip_messages.append(f"{input_file.name}, page {', '.join(page_numbers)}: {reason}")
    yield RawRecord(input_file.name, _join_lines(_remove_page_margins([page for page in pages if page])), [])


def _remove_page_margins(pages: list[list[Line]]) -> list[Line]:
    """Return the lines of `pages` without page numbers, or headers that repeat the previous page's patient fields."""
    lines: list[Line] = []
    previous_texts: list[str] = []
    for page in pages:
        page = [
            line._replace(text=_PAGE_NUMBER_PATTERN.sub("", line.text).strip())
            if (index < _MAX_MARGIN_LINE_COUNT and "页" in line.text) or index in (0, len(page) - 1)
            else line
            for index, line in enumerate(page)
        ]
        texts = [line.text for line in page[:_MAX_MARGIN_LINE_COUNT]]
        repeated_pairs = takewhile(lambda pair: pair[0] == pair[1], zip(texts, previous_texts, strict=False))
        field_line_numbers = [
            number for number, (text, _) in enumerate(repeated_pairs, 1) if _HEADER_FIELD_PATTERN.search(text)
        ]
        lines += [line for line in page[max(field_line_numbers, default=0) :] if line.text]
        previous_texts = texts
    return lines


def _join_lines(lines: list[Line]) -> str:
    """Return the text of `lines` with one line per paragraph."""
    right_margin = max((line.right for line in lines if "\t" not in line.text), default=0)
    parts = [line.text for line in lines[:1]]
    for line, next_line in pairwise(lines):
        # The next word moves to a new line if it does not fit, and a character moves along with its punctuation.
        next_word = re.match(r"[!-~]*", next_line.text)
        slack = line.font_size * (2.1 + len(next_word[0] if next_word else "") / 2)
        is_full_width = line.right > right_margin - slack and line.right - line.left > _MIN_TEXT_WIDTH_RATIO
        indent = " " if next_line.left > line.left + line.font_size / 2 else ""
        parts += [get_line_separator(line.text, indent + next_line.text, is_full_width), next_line.text]
    return "".join(parts)
