"""Mapping of table columns and JSON keys to field roles."""

import re
from collections.abc import Iterable, Iterator, Sequence

from yibi.core.errors import YibiError
from yibi.importers.context import NO_TEXT_REASON, ImportContext, ImportOptions, RawRecord, UnsupportedFileError
from yibi.importers.field_names import (
    EXPLICIT_ID_ROLE,
    ID_ROLES,
    LINE_NUMBER_ROLE,
    MAX_FIELD_NAME_LENGTH,
    TEXT_ROLE,
    get_field_role,
    normalize_field_name,
    parse_section_name,
)

_SECTION_TEXT_ROLE = "section_text"
_TEXT_ROLES = (TEXT_ROLE, _SECTION_TEXT_ROLE)
_NULL_PATTERN = re.compile(r"\(?null\)?|none|nan|#?n/a|\\n|-*", re.IGNORECASE)
# Role -> (superseding roles, name pattern). These less specific names apply only if no column has a superseding role.
_FALLBACK_COLUMNS = {
    "患者ID": (ID_ROLES, re.compile("(?:患者|病人|病员)(?:唯一|主)?(?:id|编号|编码|代码|标识符?|索引)[号码]?")),
    "就诊号": (
        ID_ROLES,
        re.compile(
            "(?:病案|住院|就诊|门诊)(?:唯一)?(?:id|编号|编码|标识符?|流水|号码)[号码]?|(?:inpatient|admission|visit)number"
        ),
    ),
    TEXT_ROLE: (
        _TEXT_ROLES,
        re.compile("(?:字段|元素|数据元)(?:值|内容)|(?:项目|行)(?:内容|文本)|(?:field|element)value|linetext"),
    ),
    LINE_NUMBER_ROLE: ((), re.compile("行号|行序号|行次|(?:分段|分片|片段|文本|内容)序?号|line(?:no|num|number)?")),
}


def is_prose(cell: str) -> bool:
    """Return whether `cell` contains sentence punctuation, which distinguishes note text from a name or a code."""
    return "。" in cell or ("，" in cell and len(cell) > 20)


def format_column_names(names: Iterable[str]) -> str:
    """Return `names` joined for an error message, eliding any note text that was mistaken for a header."""
    return ", ".join(
        "…" if is_prose(name) or len(name) > MAX_FIELD_NAME_LENGTH else name.strip() for name in names if name
    )


def get_column_roles(header: Sequence[str], options: ImportOptions) -> list[str | None]:
    """Return the role of each column in `header`, or None for an ignored one. `options` override the known names."""
    explicit_text_columns = {normalize_field_name(name) for name in options.text_columns}

    def get_role(name: str) -> str | None:
        if len(name) > MAX_FIELD_NAME_LENGTH:
            return None
        if options.id_column and normalize_field_name(name) == normalize_field_name(options.id_column):
            return EXPLICIT_ID_ROLE
        if normalize_field_name(name) in explicit_text_columns:
            return _SECTION_TEXT_ROLE if parse_section_name(name) else TEXT_ROLE
        default_role = _SECTION_TEXT_ROLE if parse_section_name(name) else get_field_role(name)
        return None if explicit_text_columns and default_role in _TEXT_ROLES else default_role

    roles = [get_role(name) for name in header]
    names = [normalize_field_name(name) if len(name) <= MAX_FIELD_NAME_LENGTH else "" for name in header]
    for role, (superseding_roles, pattern) in _FALLBACK_COLUMNS.items():
        if not any(other_role in superseding_roles for other_role in roles):
            matches = (index for index, name in enumerate(names) if not roles[index] and pattern.fullmatch(name))
            if (index := next(matches, None)) is not None and not (explicit_text_columns and role == TEXT_ROLE):
                roles[index] = role
    if "项目名称" in names and {"项目内容", "内容"} & set(names) and "section" not in roles:
        roles[names.index("项目名称")] = "section"  # Beside other text columns, it names an examination.
    return roles


def has_text_column(roles: Sequence[str | None]) -> bool:
    """Return whether `roles` include the text of a note or of a section."""
    return any(role in _TEXT_ROLES for role in roles)


class ColumnMapping:
    """Converts the rows of a table with a validated header to records."""

    def __init__(self, header: Sequence[str], source_location: str, context: ImportContext) -> None:
        self._header, self._context = header, context
        self._roles = get_column_roles(header, context.options)
        self._unreported_columns = {index for index, role in enumerate(self._roles) if not role}
        self._section_names = [parse_section_name(name) for name in header]
        self._validate_header(source_location, context.options)

    def convert_row(self, cells: Sequence[str], source_location: str) -> Iterator[RawRecord]:
        """Yield a record at `source_location` for each non-null text cell in `cells`.

        Reports a row without text, and once each ignored column that contains prose.
        """
        non_null_cells = [
            (index, role, cell)
            for index, (role, cell) in enumerate(zip(self._roles, cells, strict=False))
            if not _NULL_PATTERN.fullmatch(cell.strip())
        ]
        fields = [(role, cell) for _, role, cell in non_null_cells if role and role not in _TEXT_ROLES]
        if not any(role in _TEXT_ROLES for _, role, _ in non_null_cells) and LINE_NUMBER_ROLE not in self._roles:
            self._context.skip_record(source_location, NO_TEXT_REASON)
        for index, role, cell in non_null_cells:
            if role == TEXT_ROLE:
                yield RawRecord(source_location, cell, fields)
            elif role == _SECTION_TEXT_ROLE:
                yield RawRecord(source_location, cell, [("section", self._section_names[index] or ""), *fields])
            elif index in self._unreported_columns and is_prose(cell) and not self._context.options.text_columns:
                self._unreported_columns.remove(index)
                column_name = format_column_names([self._header[index]]) or index + 1
                self._context.skip_messages.append(
                    f"{source_location}: column {column_name} is not imported. Select it with --text-column."
                )

    def _validate_header(self, source_location: str, options: ImportOptions) -> None:
        """Raise if there is no text column, a column in `options` is missing, or the text or ID is ambiguous."""
        normalized_names = {normalize_field_name(name) for name in self._header}
        column_summary = f"The columns are: {format_column_names(self._header[:40])}."
        if not has_text_column(self._roles):
            raise UnsupportedFileError(
                f"{source_location}: no column is recognized as note text. {column_summary} "
                "Select one with --text-column."
            )
        for name in *options.text_columns, options.id_column:
            if name and normalize_field_name(name) not in normalized_names:
                raise YibiError(f"{source_location}: there is no column {name}. {column_summary}")
        if len(text_columns := self._get_column_names(TEXT_ROLE)) > 1 and not options.text_columns:
            raise YibiError(
                f"{source_location}: the text column is ambiguous: {format_column_names(text_columns)}. "
                "Select one or more with --text-column."
            )
        id_columns = next(filter(None, map(self._get_column_names, ID_ROLES)), [])
        if len(id_columns) > 1 and not options.id_from:
            has_distinct_names = len(set(map(normalize_field_name, id_columns))) > 1
            hint = "Select one with --id-column" if has_distinct_names else "Rename all but one"
            raise YibiError(
                f"{source_location}: the patient id column is ambiguous: {format_column_names(id_columns)}. {hint}."
            )

    def _get_column_names(self, role: str) -> list[str]:
        return [name for name, column_role in zip(self._header, self._roles, strict=True) if column_role == role]
