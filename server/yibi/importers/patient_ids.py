"""Parsing of patient IDs and names.

Text is suggested once it occurs in the notes of three patients, so one patient must never be counted as several.
"""

import re
from pathlib import PurePosixPath

from yibi.core.errors import YibiError
from yibi.importers.context import ImportOptions, MetadataFields
from yibi.importers.field_names import EXPLICIT_ID_ROLE, ID_ROLES, get_field_role
from yibi.notes.models import ID_KINDS, NATIONAL_ID_KIND, UNKNOWN_ID_KIND
from yibi.text.normalization import normalize_width_and_case, to_halfwidth

_PLACEHOLDER_PATTERN = re.compile(
    r"[\W_]*|null|none|nan|#?n/?a|\\n|unknown|无|暂无|不详|未知|未提供|同上|患者|病人|本人|家属|姓名"
)
_MASKED_NAME_PATTERN = re.compile(r"[*某×]|xx")
_EXCEL_TEXT_ESCAPE_PATTERN = re.compile(r"""^(?:="(.*)"|['`](.*))$""")  # Stops Excel from parsing a number.
_FORMATTED_INTEGER_PATTERN = re.compile(r"(\d+|\d{1,3}(?:[,. ]\d{3})+)(?:[.,]0{1,2})?")
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"\d(?:[.,]\d+e\+?|e\+)\d+")
_FILE_NAME_ID_PATTERN = re.compile(r"(?<![A-Za-z])[A-Za-z]*\d[A-Za-z\d]*")
_NATIONAL_ID_PATTERN = re.compile(r"[1-9]\d{5}(?!19000101)(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d")  # region, birth date
_DEFAULT_VALUE_PATTERN = re.compile(r"0+|9{4,}|-1")
_NATIONAL_ID_LENGTH = 18
_MAX_ID_LENGTH = 128


def parse_patient_ids(fields: MetadataFields, source_location: str) -> MetadataFields:
    """Return the valid `(role, id)` pairs in `fields`, in order of precedence.

    Raises a `YibiError` that names `source_location` if the ID with the highest precedence is invalid.
    """
    patient_ids: MetadataFields = []
    id_fields = [(role, value) for role, value in fields if role in ID_ROLES]
    for role, raw_id in sorted(id_fields, key=lambda field: ID_ROLES.index(field[0])):
        patient_id = normalize_id(raw_id)
        if is_placeholder(patient_id) or "**" in patient_id or (role == NATIONAL_ID_KIND and _is_filler(patient_id)):
            continue
        if not (error_message := _find_id_error(patient_id)):
            patient_ids.append((role, patient_id))
        elif not patient_ids:
            raise YibiError(
                f"{source_location}: the patient id ({role}) {error_message}, or select another with --id-column."
            )
    # A column that does not apply to a patient, such as an outpatient's 住院号, often holds 0 or 9999.
    return [field for field in patient_ids if not _DEFAULT_VALUE_PATTERN.fullmatch(field[1])] or patient_ids[:1]


def is_placeholder(value: str) -> bool:
    """Return whether `value` is a placeholder for a missing ID or name, such as NULL or 不详."""
    return _PLACEHOLDER_PATTERN.fullmatch(normalize_width_and_case(value)) is not None


def _is_filler(national_id: str) -> bool:
    """Return whether `national_id` was typed only to fill a required field, as 000…, 123456… or 110101000000000000."""
    if _SCIENTIFIC_NOTATION_PATTERN.fullmatch(national_id.lower()):
        return False
    digits = re.sub(r"\D", "", national_id)
    if len(set(digits)) <= 2 or digits.startswith(("123456789", "0123456789", "987654321")):
        return True
    return len(national_id) == _NATIONAL_ID_LENGTH and not _NATIONAL_ID_PATTERN.match(national_id)


def normalize_id(raw_id: str) -> str:
    """Return `raw_id` in half-width form, without the quoting and number formatting added by a spreadsheet."""
    unquoted_id = _EXCEL_TEXT_ESCAPE_PATTERN.sub(r"\1\2", to_halfwidth(raw_id).strip().strip("\u200b\ufeff")).strip()
    integer_match = _FORMATTED_INTEGER_PATTERN.fullmatch(unquoted_id)
    return re.sub("[,. ]", "", integer_match[1]) if integer_match else unquoted_id


def _find_id_error(patient_id: str) -> str | None:
    """Return a message fragment that explains why `patient_id` is invalid, or None if it is valid."""
    if _SCIENTIFIC_NOTATION_PATTERN.fullmatch(patient_id.lower()):
        return f"was rounded to {patient_id} by a spreadsheet. Export it again with that column formatted as text"
    if len(patient_id) > _MAX_ID_LENGTH or "。" in patient_id or "\n" in patient_id:
        return "appears to be note text. Check that the row's cells are aligned with the header"
    return None


def assign_id_kinds(patient_ids: MetadataFields, options: ImportOptions) -> list[tuple[str, str]]:
    """Return `patient_ids` as `(kind, id)` pairs. An `options.id_column` with a known name has that name's kind."""
    column_role = get_field_role(options.id_column) if options.id_column and not options.id_from else None
    roles_and_ids = [(column_role if role == EXPLICIT_ID_ROLE else role, value) for role, value in patient_ids]
    return [(role if role and role in ID_KINDS else UNKNOWN_ID_KIND, value) for role, value in roles_and_ids]


def get_patient_name(fields: MetadataFields) -> str | None:
    """Return the first patient name in `fields` that is neither masked nor a placeholder, without spaces, or None."""
    names = ("".join(normalize_width_and_case(value).split()) for role, value in fields if role == "姓名")
    return next((name for name in names if not is_placeholder(name) and not _MASKED_NAME_PATTERN.search(name)), None)


def parse_id_from_path(path: PurePosixPath, options: ImportOptions) -> MetadataFields:
    """Return the ID field parsed from the part of `path` that `options.id_from` selects, or no field if it is unset.

    The ID is the number in the name, so that 12345_入院记录.docx and 12345_出院记录.docx belong to one patient.
    """
    if not options.id_from:
        return []
    name = to_halfwidth(path.stem if options.id_from == "file" else path.parent.name)
    if options.id_pattern:
        match = options.id_pattern.search(name)
        candidate_ids = [matched_id] if match and (matched_id := match[match.lastindex or 0]) else []
    else:
        candidate_ids = _FILE_NAME_ID_PATTERN.findall(name) or ([name] if options.id_from == "folder" else [])
    if len(candidate_ids) != 1:
        reason = "several numbers" if candidate_ids else "no patient id"
        raise YibiError(
            f"{path}: its {options.id_from} name contains {reason}. Specify a pattern, such as --id-pattern '^(\\d+)_'."
        )
    return [(EXPLICIT_ID_ROLE, candidate_ids[0])]
