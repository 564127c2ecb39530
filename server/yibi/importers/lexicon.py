"""Parsing of term lists: one term per line, a segmenter dictionary, or an ICD-10 or drug table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from yibi.core.errors import YibiError
from yibi.importers.columns import format_column_names
from yibi.importers.context import UnsupportedFileError
from yibi.importers.field_names import normalize_field_name
from yibi.importers.files import InputFile, get_suffix
from yibi.importers.formats import csv, excel, html
from yibi.importers.lexicon_validation import check_column_names, check_column_values, check_file_type
from yibi.importers.limits import MAX_TERM_LENGTH
from yibi.importers.tables import Row, get_header_candidates, is_footer, skip_empty_rows

_TERM_COLUMN_PATTERN = re.compile(
    r"(?:term|word|name|disease|diagnosis|drug|medicine|procedure|description)(?:s|name)?|术语|词语?|词条|词汇|别名"
    r"|(?:icd(?:10|9)?)?(?:疾病|诊断|疾病诊断|药品|药物|手术|操作|手术操作|项目|术语|中文|标准|注册|产品)?名称"
    r"|(?:药品)?(?:通用|商品)名称?|疾病|诊断|药品|药名|品名|病名"
)
_COUNT_COLUMN_PATTERN = re.compile(r"freq|frequency|count|weight|df|词频|频次|频率|频数|次数|使用次数|权重")
_CODE_COLUMN_PATTERN = re.compile(r"id|no|icd(?:10|9)?|.*code|.*编码|.*代码|.*编号|序号|规格|剂型")
_HAN_CHARACTER_PATTERN = re.compile(r"[\u3400-\u9fff]")
_COUNT_PATTERN = re.compile(r"(?P<grouped>[1-9]\d{0,2}(?:[,. ]\d{3}){1,5})|\d{1,18}(?:\.\d{1,18})?")
_LEADING_CODE_PATTERN = re.compile(r"([A-Z]\d\d[\w.+*†/-]*|\d+[.、]?) +(\S.*)", re.ASCII)
_TRAILING_COUNT_PATTERN = re.compile(r"(.*\S) +(\d+)(?: +[a-z]{1,4})?")  # jieba's format: word, count, part of speech.


def read_lexicon(path: Path | InputFile, column: str | None = None, encoding: str | None = None) -> list[str]:
    """Return the unique terms in `path`, in descending order of frequency if the file has counts.

    `column` selects the term column by name or 1-based number. `encoding` is passed to `decode_text`.
    """
    input_file = replace(path if isinstance(path, InputFile) else InputFile.from_path(path), encoding=encoding)
    check_file_type(input_file)
    term_counts: dict[str, float] = {}
    errors = []
    for rows in _read_tables(input_file):
        try:
            for term, count in _extract_terms(list(skip_empty_rows(rows)), column):
                term_counts[term] = max(count, term_counts.get(term, 0))
        except UnsupportedFileError as error:
            errors.append(error)
    if not term_counts:
        raise errors[0] if errors else YibiError(f"{input_file.name} contains no terms.")
    return sorted(term_counts, key=lambda term: -term_counts[term])


def _read_tables(input_file: InputFile) -> list[list[Row]]:
    """Detect the format of `input_file` and return the rows of each table in it."""
    if excel.is_workbook(input_file):
        sheets = list(excel.read_sheets(input_file, []))
        # If some sheets have a header, the others are cover pages or remarks.
        return [rows for rows in sheets if any(map(_count_known_columns, get_header_candidates(rows)))] or sheets
    text = input_file.decode_text()
    if text.lstrip().startswith("<") and "<table" in text.lower():
        return html.extract_html_tables(text, input_file.name)
    if text.lstrip().startswith(("<?xml", "<!", "<html", '{"', "[{", '["', "{\n", "[\n")):
        raise YibiError(f"{input_file.name} is XML, JSON or HTML without a table. Save the terms as text or CSV.")
    lines = [
        Row(f"{input_file.name}, line {line_number}", [line.strip()])
        for line_number, line in enumerate(text.splitlines(), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    # Terms can contain commas, so a delimiter must occur in a header or on most lines.
    for delimiter in "\t,;|":
        sample_rows = csv.parse_sample_rows(text, delimiter)
        is_in_header = any(_count_known_columns(row) and len(row.cells) > 1 for row in sample_rows)
        if is_in_header or _has_majority_match(
            [row.cells[0] for row in lines], re.compile(re.escape(delimiter)).search
        ):
            return [csv.parse_rows(text, input_file.name, delimiter)]
    if "\t" in text or get_suffix(input_file.name) == ".csv":
        return [csv.parse_rows(text, input_file.name, "\t" if "\t" in text else ",")]
    return [_split_at_spaces(lines)]


def _split_at_spaces(lines: list[Row]) -> list[Row]:
    """Split `lines` into cells if most end with a count or start with a code. Otherwise 白介素 6 remains one term."""
    if any(len(line.cells[0]) > 2 * MAX_TERM_LENGTH for line in lines):
        return lines
    for pattern in _TRAILING_COUNT_PATTERN, _LEADING_CODE_PATTERN:
        if _has_majority_match([line.cells[0] for line in lines], pattern.fullmatch):
            line_matches = [(line, pattern.fullmatch(line.cells[0])) for line in lines]
            return [
                Row(line.source_location, list(match.groups()) if match else line.cells[0].split())
                for line, match in line_matches
            ]
    return lines


def _extract_terms(rows: list[Row], column: str | None) -> list[tuple[str, float]]:
    """Return `(term, count)` for each term in `rows`, read from `column` or from the detected term columns."""
    rows = [row for row in rows if not row.cells[0].startswith(("#", "sep=", "```")) or _count_known_columns(row)]
    rows = [row for row in rows if not is_footer(row.cells)]
    if not rows:
        return []
    check_column_names(rows)
    header, rows = _split_header(rows, column)
    column_names = [normalize_field_name(name) for name in header.cells]
    column_count = max((len(row.cells) for row in get_header_candidates(rows)), default=0)
    column_samples = [[_get_cell(row, index) for row in rows[:1000]] for index in range(column_count)]
    # A dictionary's other columns may name its editors, so they are checked only if the header is unknown.
    for cells in [] if _count_known_columns(header) else column_samples:
        check_column_values(cells, header.source_location)
    term_indices = _select_term_columns(header, column_samples, column)
    for cells in (column_samples[index] for index in term_indices if index < column_count):
        check_column_values(cells, header.source_location)
    count_indices = [index for index, name in enumerate(column_names) if _COUNT_COLUMN_PATTERN.fullmatch(name)]
    if not column_names:
        count_indices = [
            index
            for index in range(term_indices[0] + 1, column_count)
            if _has_majority_match(column_samples[index], _COUNT_PATTERN.fullmatch)
        ]
    term_counts = []
    for row in rows:
        count = _parse_count(_get_cell(row, count_indices[0])) if count_indices else 0
        for term in (_get_cell(row, index) for index in term_indices[: len(row.cells)]):
            if len(term) > MAX_TERM_LENGTH:
                raise YibiError(
                    f"{row.source_location}: the term has {len(term):,} characters; the maximum is {MAX_TERM_LENGTH}. "
                    "Check that the file is a term list."
                )
            if any(map(str.isalpha, term)) and term not in ("无", "NULL", "N/A") and row.cells != header.cells:
                term_counts.append((term, count))
    return term_counts


def _split_header(rows: list[Row], column: str | None) -> tuple[Row, list[Row]]:
    """Return the header of `rows` and the data rows, preferring a header that contains the name `column`.

    The header has no cells if the table has none.
    """
    candidates = get_header_candidates(rows)
    rows_with_column = [
        row
        for row in candidates
        if column and normalize_field_name(column) in map(normalize_field_name, row.cells) and not column.isdecimal()
    ]
    header = rows_with_column[0] if rows_with_column else max(candidates, key=_count_known_columns)
    # 疾病 may be the header of a list, but it is a term in a later row or next to a count.
    has_header_layout = header is candidates[0] or sum(map(bool, header.cells)) > 1
    has_count = any(_COUNT_PATTERN.fullmatch(cell.strip()) for cell in header.cells)
    if rows_with_column or (_count_known_columns(header) and has_header_layout and not has_count):
        return header, rows[rows.index(header) + 1 :]
    is_numbered = [any(map(str.isdigit, "".join(row.cells))) and sum(map(bool, row.cells)) > 1 for row in candidates]
    data_start = is_numbered.index(True) if sum(is_numbered) > len(candidates) / 2 else 0
    if data_start and sum(map(bool, candidates[data_start - 1].cells)) > 1:
        return candidates[data_start - 1], rows[data_start:]
    # The rows above the first numbered row are a title if all the following rows are numbered.
    has_title = data_start and all(is_numbered[data_start:])
    return Row(rows[0].source_location, []), rows[data_start if has_title else 0 :]


def _select_term_columns(header: Row, column_samples: list[list[str]], column: str | None) -> list[int]:
    """Return the index of `column`, or else of the term columns in `header`, or else of the one Chinese column."""
    column_names = [normalize_field_name(name) for name in header.cells]
    if column and column in map(str, range(1, len(column_samples) + 1)):
        return [int(column) - 1]
    if column:
        if normalize_field_name(column) not in column_names:
            raise UnsupportedFileError(
                f"{header.source_location}: there is no column {column}. "
                f"The columns are: {format_column_names(header.cells)}."
            )
        return [column_names.index(normalize_field_name(column))]
    if term_indices := [index for index, name in enumerate(column_names) if _TERM_COLUMN_PATTERN.fullmatch(name)]:
        return term_indices
    chinese_indices = [
        index for index, cells in enumerate(column_samples) if _has_majority_match(cells, _HAN_CHARACTER_PATTERN.search)
    ]
    if len(chinese_indices) > 1:
        choices = format_column_names(_get_cell(header, index) or f"column {index + 1}" for index in chinese_indices)
        raise YibiError(f"{header.source_location}: the term column is ambiguous: {choices}. Select one with --column.")
    return chinese_indices or [0]


def _count_known_columns(row: Row) -> int:
    """Return the number of cells in `row` that are names of a term, count or code column."""
    patterns = _TERM_COLUMN_PATTERN, _COUNT_COLUMN_PATTERN, _CODE_COLUMN_PATTERN
    column_names = [normalize_field_name(cell[:40]) for cell in row.cells]
    return sum(any(pattern.fullmatch(name) for pattern in patterns) for name in column_names)


def _get_cell(row: Row, index: int) -> str:
    """Return cell `index` of `row` with normalized whitespace, or an empty string if `index` is out of range."""
    if index >= len(row.cells):
        return ""
    return " ".join(row.cells[index].replace("\ufeff", "").replace("\u200b", "").split())


def _parse_count(cell: str) -> float:
    """Return the number in `cell`, which may have thousands separators, or 0 if it is not a number."""
    if not (match := _COUNT_PATTERN.fullmatch(cell)):
        return 0
    return float(re.sub(r"\D", "", cell) if match["grouped"] else cell)


def _has_majority_match(cells: Sequence[str], predicate: Callable[[str], object]) -> bool:
    """Return whether `predicate` is truthy for more than half of `cells`."""
    return sum(bool(predicate(cell)) for cell in cells) > len(cells) / 2
