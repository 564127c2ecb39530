"""Reader for the visible sheets of Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from yibi.core.errors import YibiError
from yibi.importers.context import ImportContext, RawRecord, UnsupportedFileError
from yibi.importers.files import (
    OLE_SIGNATURE,
    ZIP_SIGNATURE,
    InputFile,
    UnreadableContentError,
    check_size,
    read_ooxml_parts,
)
from yibi.importers.formats import csv, html
from yibi.importers.formats.runs import apply_font, to_superscript
from yibi.importers.limits import MAX_CELL_COUNT, MAX_FILE_BYTES
from yibi.importers.tables import Row, read_table

_CORRUPT_WORKBOOK_ERRORS = CalamineError, OSError, OverflowError, ValueError
_MIN_INEXACT_NUMBER = 1e15  # Excel stores 15 significant digits.
_VALUE_CELL_PATTERN = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,200}(?<!/)>""")
_SHARED_STRING_CELL_PATTERN = re.compile(rb"""\st=["']s["'][^<>]{0,200}>\s{0,99}<(?:\w{1,9}:)?v>(\d{1,12})<""")
_SHARED_STRING_PATTERN = re.compile(rb"<(?:\w{1,9}:)?si[\s/>]")
_FORMATTED_RUN_PATTERN = re.compile(rb"(<rPr>(?:<[^<>]{1,200}/>){1,16}+</rPr><t[^<>]{0,40}>)([^<&]+)")
_FONT_NAME_PATTERN = re.compile(rb'<rFont val="([\w ]+)"')


def is_workbook(input_file: InputFile) -> bool:
    """Return whether `input_file` starts with the signature of an .xlsx or .xls file."""
    return input_file.data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in each visible sheet of `input_file`, and record the other sheets as skipped in `context`."""
    if not is_workbook(input_file):
        # Many hospital systems export HTML or TSV with the suffix .xls.
        is_html = input_file.decode_text().lstrip().startswith("<")
        yield from (html if is_html else csv).read_records(input_file, context)
        return
    sheet_errors, has_records = [], False
    for rows in read_sheets(input_file, context.skip_messages):
        try:
            for record in read_table(rows, context):
                has_records = True
                yield record
        except UnsupportedFileError as error:
            sheet_errors.append(error)
    if sheet_errors and not has_records:
        raise sheet_errors[0]
    context.skip_messages += map(str, sheet_errors)


def read_sheets(input_file: InputFile, skip_messages: list[str]) -> Iterator[list[Row]]:
    """Yield the rows of each visible sheet in `input_file`, and append to `skip_messages` for each hidden sheet."""
    stream = _validate_xlsx(input_file) if input_file.data.startswith(ZIP_SIGNATURE) else io.BytesIO(input_file.data)
    with _translate_errors(input_file.name):
        workbook = CalamineWorkbook.from_filelike(stream)
    for metadata in workbook.sheets_metadata:
        source_location = f"{input_file.name}, sheet {metadata.name}"
        if metadata.visible != SheetVisibleEnum.Visible:
            skip_messages.append(f"{source_location} is hidden.")
            continue
        with _translate_errors(source_location):
            rows = _read_rows(workbook.get_sheet_by_name(metadata.name, load_merged_cells=True), source_location)
        yield rows


def _read_rows(sheet: CalamineSheet, source_location: str) -> list[Row]:
    """Return the non-empty rows of `sheet` as strings, with locations relative to `source_location`."""
    row_offset, column_offset = sheet.start or (0, 0)
    grid = [[_format_cell(cell) if cell != "" else "" for cell in row] for row in sheet.to_python()]
    # A vertically merged cell, often a patient ID, applies to each row that it spans.
    merged_ranges = [
        (first_row - row_offset, min(last_row - row_offset + 1, len(grid)), first_column - column_offset)
        for (first_row, first_column), (last_row, _) in sheet.merged_cell_ranges or []
    ]
    _check_cell_count(source_location, sum(max(end_row - start_row, 0) for start_row, end_row, _ in merged_ranges))
    for start_row, end_row, column_index in merged_ranges:
        if start_row >= 0 and 0 <= column_index < sheet.width:
            for row_index in range(start_row + 1, end_row):
                grid[row_index][column_index] = grid[start_row][column_index]
    return [
        Row(f"{source_location}, row {row_number}", cells)
        for row_number, cells in enumerate(grid, row_offset + 1)
        if any(cells)
    ]


def _format_cell(value: object) -> str:
    """Return `value` as a string, in scientific notation if it is too large for Excel to store exactly."""
    if isinstance(value, int | float) and abs(value) >= _MIN_INEXACT_NUMBER:
        return f"{value:.5E}"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _validate_xlsx(input_file: InputFile) -> io.BytesIO:
    """Check that the cells of `input_file` are within the limits, and return an uncompressed copy of the file.

    calamine allocates the bounding rectangle of a sheet's cells, and copies a shared string into each cell.
    """
    parts = read_ooxml_parts(input_file)
    if "xl/workbook.xml" not in parts:
        raise UnsupportedFileError(f"{input_file.name} is not an Excel workbook. Save it again as .xlsx.")
    shared_strings = _SHARED_STRING_PATTERN.split(parts.get("xl/sharedStrings.xml", b""))[1:]
    string_sizes = dict(enumerate(map(len, shared_strings)))
    for data in parts.values():
        text_size = sum(string_sizes.get(int(match[1]), 0) for match in _SHARED_STRING_CELL_PATTERN.finditer(data))
        check_size(f"The text of {input_file.name}", text_size, MAX_FILE_BYTES)
        row_count = column_count = 0
        for match in _VALUE_CELL_PATTERN.finditer(data):
            row_count = max(row_count, int(match[2]))
            column_count = max(column_count, _parse_column_number(match[1]))
        _check_cell_count(input_file.name, row_count * column_count)
    # Repack the parts, because calamine does not enforce the member sizes that the original archive declares.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for part_name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(part_name), _FORMATTED_RUN_PATTERN.sub(_rewrite_run, data))
    return io.BytesIO(buffer.getvalue())


def _rewrite_run(match: re.Match[bytes]) -> bytes:
    """Return the rich-text run in `match` with its superscript and font applied. calamine discards the formatting."""
    text = match[2].decode(errors="surrogateescape")
    if font_match := _FONT_NAME_PATTERN.search(match[1]):
        text = apply_font(text, font_match[1].decode())
    text = to_superscript(text) if b'"superscript"' in match[1] else text
    return match[1] + text.encode(errors="surrogateescape")


def _parse_column_number(letters: bytes) -> int:
    """Return the 1-based number of the column named by `letters`, such as 27 for AA."""
    column_number = 0
    for letter in letters.upper():
        column_number = column_number * 26 + letter - ord("A") + 1
    return column_number


def _check_cell_count(source_location: str, cell_count: int) -> None:
    if cell_count > MAX_CELL_COUNT:
        raise YibiError(
            f"{source_location}: a sheet spans {cell_count:,} cells; the maximum is {MAX_CELL_COUNT:,}. "
            "Delete cells outside the table, or save it as CSV."
        )


@contextmanager
def _translate_errors(source_location: str) -> Iterator[None]:
    """Convert calamine's exceptions to a `YibiError` that names `source_location`."""
    try:
        yield
    except PasswordError:
        raise UnreadableContentError(f"{source_location} has a password. Save a copy without one.") from None
    except BaseException as error:
        # A Rust panic in calamine raises a BaseException whose class cannot be imported.
        if isinstance(error, _CORRUPT_WORKBOOK_ERRORS) or type(error).__name__ == "PanicException":
            raise YibiError(
                f"{source_location} is damaged or has a password. Open it in Excel and save it again."
            ) from None
        raise
