"""Parsing of JSON Lines and JSON arrays of records. The keys of each record determine its format."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from yibi.core.errors import YibiError, format_validation_error
from yibi_training.data.formats import doccano, label_studio, public_corpora
from yibi_training.data.formats.builder import DocumentBuilder

_NON_WHITESPACE_PATTERN = re.compile(r"\S")


def parse_documents(text: str, source_name: str) -> Iterator[DocumentBuilder]:
    """Yield a builder for each document in the JSON `text`. `source_name` identifies the file in error messages."""
    for location, record in _iter_records(text, source_name):
        try:
            yield from _parse_record(record, location)
        except ValidationError as error:
            raise YibiError(f"{location}: {format_validation_error(error)}") from None


def _parse_record(record: Any, location: str) -> Iterator[DocumentBuilder]:
    """Detect the format of `record` and return its builders. `location` identifies it in error messages."""
    match record:
        case {"originalText": _}:
            return public_corpora.YiduRecord.model_validate(record).iter_builders(location)
        case {"mention_data": _}:
            return public_corpora.ChineseBlueRecord.model_validate(record).iter_builders(location)
        case {"paragraphs": _}:
            return public_corpora.DiaKgRecord.model_validate(record).iter_builders(location)
        case {"data": dict()}:
            return label_studio.Task.model_validate(record).iter_builders(location)
        case {"annotation_id": _, "label": _} | {"label": [{"labels": _}, *_]}:
            return label_studio.MinimalTask.model_validate(record).iter_builders(location)
        case {"annotation_id": _}:
            return iter(())  # JSON-MIN does not distinguish a task without mentions from a skipped task.
        case {"entities": _} | {"label": _} | {"labels": _}:
            return doccano.Example.model_validate(record).iter_builders(location)
    raise YibiError(
        f"{location} has no labels in a supported format. To label raw notes, run `yibi convert --prelabel`."
    )


def _iter_records(text: str, source_name: str) -> Iterator[tuple[str, Any]]:
    """Yield `(location, record)` for each JSON value in `text`, flattening top-level arrays.

    Each location starts with `source_name`.
    """
    decoder, line_number, value_start, value_end = json.JSONDecoder(), 1, 0, 0
    while next_match := _NON_WHITESPACE_PATTERN.search(text, value_end):
        line_number, value_start = line_number + text.count("\n", value_start, next_match.start()), next_match.start()
        try:
            value, value_end = decoder.raw_decode(text, value_start)
        except json.JSONDecodeError as error:
            raise YibiError(f"{source_name}, line {error.lineno}: not JSON ({error.msg})") from None
        except RecursionError, ValueError:
            raise YibiError(
                f"{source_name}, line {line_number}: JSON is nested too deeply or has an oversized integer"
            ) from None
        if isinstance(value, list):
            yield from ((f"{source_name}, item {item_number}", item) for item_number, item in enumerate(value, 1))
        else:
            yield f"{source_name}, line {line_number}", value
