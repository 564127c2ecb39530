"""Reader for CSV and TSV files."""

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import replace

from yibi.core.errors import YibiError
from yibi.importers.context import ImportContext, ImportOptions, RawRecord
from yibi.importers.files import InputFile
from yibi.importers.limits import MAX_FILE_BYTES
from yibi.importers.tables import Row, get_header_candidates, read_table, score_header

_DELIMITERS = ",\t;|，；"
_SAMPLE_LENGTH = 100_000

csv.field_size_limit(MAX_FILE_BYTES)


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in the delimited table `input_file`, using the options in `context`."""
    data = input_file.data
    # A NUL in the header indicates UTF-16. In a later row it is a binary cell, which is reported with that row.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or "16" in (input_file.encoding or "")
    if not is_wide and data.find(b"\0") > data.find(b"\n") + 1 > 0:
        input_file = replace(input_file, data=data.replace(b"\0", b"\x01"))
    text = input_file.decode_text()
    return read_table(parse_rows(text, input_file.name, detect_delimiter(text, context.options)), context)


def detect_delimiter(text: str, options: ImportOptions) -> str:
    """Return the delimiter that gives `text` the highest-scoring header under `options`.

    Character frequencies are unreliable, because note text contains many commas.
    """

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        return max((score_header(row.cells, options) for row in parse_sample_rows(text, delimiter)), default=(0, 0))

    return max(_DELIMITERS, key=score_delimiter)


def parse_sample_rows(text: str, delimiter: str) -> list[Row]:
    """Return the first rows of `text` split at `delimiter`, tolerating quoting errors."""
    return get_header_candidates(_iter_rows(text[:_SAMPLE_LENGTH], "", delimiter, strict=False))


def parse_rows(text: str, file_name: str, delimiter: str) -> list[Row]:
    """Return all rows of `text` split at `delimiter`. Row locations and errors name `file_name`."""
    try:
        return list(_iter_rows(text, file_name, delimiter))
    except YibiError:
        # Databases write TSV without quoting, so a quotation mark is a literal character there.
        unquoted_rows = list(_iter_rows(text, file_name, delimiter, quoted=False))
        if delimiter == "\t" and len({len(row.cells) for row in unquoted_rows if len(row.cells) > 1}) == 1:
            return unquoted_rows
        raise


def _iter_rows(text: str, file_name: str, delimiter: str, *, strict: bool = True, quoted: bool = True) -> Iterator[Row]:
    """Yield the non-empty rows of `text`. `quoted` enables quote parsing, and `strict` raises on invalid quoting."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line_number = 1
    try:
        for cells in reader:
            if cells:
                yield Row(f"{file_name}, line {line_number}", cells)
            line_number = reader.line_num + 1
    except csv.Error:
        raise YibiError(
            f"{file_name}, line {line_number}: a quoted cell is not closed, or has text after its closing quote. "
            'Inside a quoted cell, escape " as "".'
        ) from None
