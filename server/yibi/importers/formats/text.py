"""Reader for text files: a document, or a table in Excel's "Unicode Text" format."""

from collections.abc import Iterator

from yibi.importers.columns import get_column_roles
from yibi.importers.context import ImportContext, ImportOptions, RawRecord
from yibi.importers.field_names import ID_ROLES
from yibi.importers.files import InputFile
from yibi.importers.formats import csv, signatures
from yibi.importers.tables import Row, is_note_table, read_table


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the rows of `input_file` as records if it is a table under `context.options`, or else one record."""
    if read_document := signatures.find_reader(input_file.data):
        yield from read_document(input_file, context)
        return
    text = input_file.decode_text()
    delimiter = csv.detect_delimiter(text, context.options)
    sample_rows = csv.parse_sample_rows(text, delimiter)
    if is_note_table(sample_rows, context.options) or _has_id_column(sample_rows, context.options):
        yield from read_table(csv.parse_rows(text, input_file.name, delimiter), context)
    else:
        yield RawRecord(input_file.name, text, [])


def _has_id_column(rows: list[Row], options: ImportOptions) -> bool:
    """Return whether `rows` have an ID column under `options`, which implies a table even if no other name is known."""
    for row_index, header in enumerate(rows):
        following_rows = rows[row_index + 1 :][:3]
        for column_index, role in enumerate(get_column_roles(header.cells, options)):
            if role in ID_ROLES and len(header.cells) > 1 and following_rows:
                return all(
                    len(row.cells) == len(header.cells) and any(map(str.isdigit, row.cells[column_index]))
                    for row in following_rows
                )
    return False
