"""Header detection and row conversion for CSV, Excel, HTML and Word tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from yibi.core.errors import YibiError
from yibi.importers.columns import ColumnMapping, get_column_roles, has_text_column, is_prose
from yibi.importers.context import ImportContext, ImportOptions, RawRecord
from yibi.importers.limits import MAX_ROWS_ABOVE_HEADER
from yibi.importers.row_groups import assemble_notes
from yibi.text.sections import starts_with_heading

_FOOTER_PATTERN = re.compile(
    r"(?:合计|总计|共计|共 ?\d+ ?[条行例份]|导出(?:时间|日期|人)|制表).{0,40}|total:?", re.IGNORECASE
)


class Row(NamedTuple):
    source_location: str
    cells: list[str]


def skip_empty_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the `rows` that have at least one non-blank cell."""
    return (row for row in rows if any(cell.strip() for cell in row.cells))


def is_footer(cells: list[str]) -> bool:
    """Return whether `cells` are a summary row, such as a total or an export timestamp."""
    first_cell = next((cell.strip() for cell in cells if cell.strip()), "")
    return bool(_FOOTER_PATTERN.fullmatch(first_cell)) and not any(map(is_prose, cells))


def get_header_candidates(rows: Iterable[Row]) -> list[Row]:
    """Return the leading non-empty `rows`, one of which must be the header."""
    return list(islice(skip_empty_rows(rows), MAX_ROWS_ABOVE_HEADER + 1))


def score_header(cells: Sequence[str], options: ImportOptions) -> tuple[int, int]:
    """Return the number of `cells` that are column names under `options`, and the number that are non-blank.

    A title row scores lower than the header on both. A row that contains prose scores zero.
    """
    if any(is_prose(cell) for cell in cells):
        return 0, 0
    return sum(map(bool, get_column_roles(cells, options))), sum(bool(cell.strip()) for cell in cells)


def is_note_table(rows: Iterable[Row], options: ImportOptions) -> bool:
    """Return whether `rows` have a header with a text column and two adjacent columns known under `options`.

    This excludes a single note laid out as a form, where labels and values alternate: 住院号 | 123 | 主诉 | …
    """
    for row in get_header_candidates(rows):
        roles = get_column_roles(row.cells, options)
        if has_text_column(roles) and any(map(all, pairwise(roles))) and score_header(row.cells, options)[0]:
            return True
    return False


def read_table(rows: Iterable[Row], context: ImportContext) -> Iterator[RawRecord]:
    """Detect the header in `rows` using the options in `context`, and yield the records in the rows below it."""
    return assemble_notes(_read_rows(rows, context))


def _read_rows(rows: Iterable[Row], context: ImportContext) -> Iterator[RawRecord]:
    """Yield a record for each text cell below the header of `rows`."""
    remaining_rows = skip_empty_rows(rows)
    if not (header_candidates := get_header_candidates(remaining_rows)):
        return
    header = max(header_candidates, key=lambda row: score_header(row.cells, context.options))
    if not score_header(header.cells, context.options)[1]:
        raise YibiError(
            f"{header.source_location}: the table has no header. Add a row of column names, such as 住院号, 病历内容."
        )
    column_mapping = ColumnMapping(header.cells, header.source_location, context)
    column_count = len(header.cells)
    for row in chain(header_candidates[header_candidates.index(header) + 1 :], remaining_rows):
        # Printed reports repeat the header on each page.
        if row.cells == header.cells or is_footer(row.cells):
            continue
        records = list(column_mapping.convert_row(row.cells, row.source_location))
        is_short = len(row.cells) < column_count and not records
        is_continuation_line = is_short and any(is_prose(cell) or starts_with_heading(cell) for cell in row.cells)
        if is_continuation_line or any(cell.strip() for cell in row.cells[column_count:]):
            raise YibiError(
                f"{row.source_location}: the header has {column_count} cells and this row has {len(row.cells)}. "
                "Enclose text that contains a delimiter or a line break in double quotes."
            )
        yield from records
