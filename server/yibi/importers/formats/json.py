"""Reader for JSON Lines and JSON files that contain flat records or FHIR resources."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from yibi.core.errors import YibiError
from yibi.importers.columns import ColumnMapping, get_column_roles, has_text_column
from yibi.importers.context import ImportContext, ImportOptions, PendingResource, RawRecord, UnsupportedFileError
from yibi.importers.files import InputFile
from yibi.importers.row_groups import assemble_notes

_MAX_KEY_PREFIX_LENGTH = 100  # The prefix is repeated for every key of a nested object.


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the flat records in `input_file`, and append its FHIR resources to `context.pending_resources`."""
    return assemble_notes(_read_objects(input_file, context))


def _read_objects(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield a record for each text value of each flat object in `input_file`."""
    mappings_by_keys: dict[tuple[str, ...], ColumnMapping] = {}
    for value_location, value in _parse_values(input_file):
        for source_location, json_object in _iter_objects(value, value_location, context.options):
            if "resourceType" in json_object:
                context.pending_resources.append(PendingResource(source_location, input_file.name, json_object))
                continue
            cells = dict(_flatten_object(json_object, source_location, context.options))
            if (keys := tuple(cells)) not in mappings_by_keys:
                try:
                    mappings_by_keys[keys] = ColumnMapping(keys, source_location, context)
                except UnsupportedFileError as error:
                    # Once a record has been read, the file is invalid and must not be skipped as unsupported.
                    raise (YibiError(str(error)) if mappings_by_keys else error) from None
            yield from mappings_by_keys[keys].convert_row(list(cells.values()), source_location)


def _parse_values(input_file: InputFile) -> Iterator[tuple[str, object]]:
    """Yield `(source_location, value)` for each top-level value in `input_file`.

    Regardless of its suffix, the file is JSON Lines if its first line is a complete JSON value.
    """
    text = input_file.decode_text()
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    is_first_line = True
    for line_number, line in enumerate(lines, 1):
        # Files concatenated with `copy` retain their byte-order marks.
        if line := line.strip().lstrip("\ufeff"):
            source_location = f"{input_file.name}, line {line_number}"
            try:
                value = from_json(line)
            except ValueError as error:
                if not is_first_line:
                    raise _create_syntax_error(source_location, str(error).replace("line 1 ", "")) from None
                yield input_file.name, _parse_document(text, input_file.name)
                return
            is_first_line = False
            yield source_location, value


def _parse_document(text: str, file_name: str) -> object:
    """Return the single JSON value in `text`. Errors name `file_name`."""
    try:
        return from_json(text)
    except ValueError as error:
        raise _create_syntax_error(file_name, str(error)) from None


def _create_syntax_error(source_location: str, parser_message: str) -> YibiError:
    reason = parser_message.replace("recursion limit exceeded", "more than 200 nesting levels")
    return YibiError(f"{source_location}: not valid JSON: {reason}.")


def _iter_objects(value: object, source_location: str, options: ImportOptions) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield `(source_location, json_object)` for each record in `value`: an object, an array or a wrapped array.

    Database tools wrap their rows as {"RECORDS": [...]}. Wrapper keys that are known under `options` apply to each row.
    """
    wrapper_fields = {}
    if isinstance(value, dict):
        arrays = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        if "resourceType" in value or len(arrays) != 1 or has_text_column(get_column_roles(list(value), options)):
            yield source_location, value
            return
        wrapper_fields = {key: item for key, item in value.items() if item is not arrays[0] and _has_role(key, options)}
        value = arrays[0]
    if not isinstance(value, list):
        raise YibiError(f'{source_location}: expected a record such as {{"patient_id": "1", "text": "…"}}.')
    for record_number, json_object in enumerate(value, 1):
        if not isinstance(json_object, dict):
            raise YibiError(f"{source_location}, record {record_number}: expected an object.")
        yield f"{source_location}, record {record_number}", wrapper_fields | json_object


def _has_role(key: str, options: ImportOptions) -> bool:
    return get_column_roles([key], options)[0] is not None


def _flatten_object(
    json_object: dict[str, Any], source_location: str, options: ImportOptions, key_prefix: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield `(column_name, cell)` for each scalar in `json_object`. {"patient": {"id": 1}} has column patient.id."""
    for key, value in json_object.items():
        column_name = key_prefix + key
        if isinstance(value, dict):
            yield from _flatten_object(value, source_location, options, f"{column_name}."[-_MAX_KEY_PREFIX_LENGTH:])
        elif isinstance(value, list | bool):
            if value and _has_role(column_name, options):
                raise YibiError(f"{source_location}: {column_name} must be a string.")
        else:
            yield column_name, "" if value is None else str(value)
