"""Rejection of files that are not term lists. Terms are suggested to everyone, and are not de-identified."""

import re
from collections.abc import Sequence

import rjieba

from yibi.core.errors import YibiError
from yibi.deidentification.person_names import find_person_names
from yibi.importers.field_names import ID_ROLES, get_field_role, normalize_field_name
from yibi.importers.files import InputFile, get_suffix
from yibi.importers.formats import pdf, rtf
from yibi.importers.tables import Row, get_header_candidates
from yibi.text.segmentation import segment_words

_DOCUMENT_SUFFIXES = ".pdf", ".rtf", ".doc", ".docx", ".json", ".jsonl", ".ndjson", ".xml", ".zip"
_AMBIGUOUS_COLUMN_NAMES = "name", "xm", "pid", "登记号"  # Catalogues of drugs and items use these too.
_PATIENT_COLUMN_PATTERN = re.compile(
    "(?:患者|病人|患儿)(?:名单|名称|名字|列表)?|床号|床位号|出生日期|入院日期|入院时间"
)
_PERSONAL_NUMBER_PATTERN = re.compile(r"(?<![\dA-Za-z])(?:1[3-9]\d{9}|\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx])(?!\d)")
_FIRST_WORD_PATTERN = re.compile(r"(?:[A-Za-z]{0,4}\d++\s*+床?[\s.、,，]++)?([\u3400-\u9fff]{2,4})(?![^\s,，、;；(（])")
_SAMPLE_SIZE = 200
_MAX_PERSONAL_RATIO = 0.6


def check_file_type(input_file: InputFile) -> None:
    """Raise a `YibiError` if `input_file` is a document, whose markup or layout would be read as terms."""
    data = input_file.data
    if data.startswith(pdf.SIGNATURE) or rtf.is_rtf(data) or get_suffix(input_file.name) in _DOCUMENT_SUFFIXES:
        raise YibiError(f"{input_file.name} is not a term list. Save the terms as a text, CSV or Excel file.")


def check_column_names(rows: list[Row]) -> None:
    """Raise a `YibiError` if the header among the leading `rows` has a column that describes a patient."""
    for row_index, row in enumerate(get_header_candidates(rows)):
        cells = [cell for cell in row.cells if cell.strip()]
        if len(cells) == 1 and row_index == 0:
            cells = cells[0].split()
        # In a list of words with their counts, 姓名 is a term.
        if (len(cells) > 1 or row_index == 0) and not any(cell.strip().isdecimal() for cell in cells):
            for cell in filter(_is_patient_column, cells):
                raise _create_patient_list_error(row.source_location, f"it has the column {cell.strip()}")


def check_column_values(cells: Sequence[str], source_location: str) -> None:
    """Raise a `YibiError` that names `source_location` if most `cells` are names, personal numbers or sentences."""
    cells = [cell for cell in cells if cell]
    sample = cells[:: len(cells) // _SAMPLE_SIZE + 1]
    if sum(map(_is_personal, sample)) > max(_MAX_PERSONAL_RATIO * len(sample), 1):
        raise _create_patient_list_error(source_location, "most rows have a person's name or number")
    if sum("。" in cell for cell in sample) > len(sample) / 2:
        raise YibiError(f"{source_location}: most rows are sentences, not terms. Import notes with `yibi import`.")


def _is_patient_column(cell: str) -> bool:
    name = normalize_field_name(cell[:40])
    is_identifying = get_field_role(name) in (*ID_ROLES, "姓名") and name not in _AMBIGUOUS_COLUMN_NAMES
    return is_identifying or _PATIENT_COLUMN_PATTERN.fullmatch(name) is not None


def _is_personal(cell: str) -> bool:
    """Return whether `cell` starts with a name, or contains a mobile or resident ID number."""
    if _PERSONAL_NUMBER_PATTERN.search(cell):
        return True
    if not (match := _FIRST_WORD_PATTERN.match(cell)):
        return False
    word, tags = match[1], [tag for _, tag in rjieba.tag(match[1])]
    if len(tags) == 1 and not tags[0].startswith("nr"):  # A dictionary word that starts with a surname, such as 黄芪.
        return False
    if len(tags) == 1 and len(segment_words(word)) > 1:  # Not in the dictionary, and tagged as a name.
        return True
    return any(span.end - span.start == len(word) for span in find_person_names(f"姓名{word},"))


def _create_patient_list_error(source_location: str, reason: str) -> YibiError:
    return YibiError(
        f"{source_location}: this appears to be a list of patients, because {reason}. "
        "Terms are suggested to every user, so add a file that contains only terms."
    )
