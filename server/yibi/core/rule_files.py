"""Loads a shipped rule file together with a site's file of the same name.

A site's file extends the shipped one, and its `remove` table deletes shipped entries. A file that sets every required
key is a full copy instead: its keys replace the shipped ones, unless it sets `extend = true`.
"""

import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from yibi.core.errors import YibiError, format_validation_error

type _Table = dict[str, Any]

_WORD_PATTERN = re.compile(r"[^\s、,，;；]+")


def split_words(text: str) -> list[str]:
    """Return the words of `text`, which are separated by whitespace, 、, commas or semicolons."""
    return _WORD_PATTERN.findall(text)


def read_toml[Model: BaseModel](path: Path, model_type: type[Model]) -> Model:
    """Parse the TOML file at `path` and validate it as `model_type`. Raise `YibiError` if it is invalid."""
    with _report_errors(path):
        return model_type.model_validate(_parse_toml(path))


def load_rule_file[Model: BaseModel](shipped_path: Path, site_path: Path, model_type: type[Model]) -> Model:
    """Return the rules of `shipped_path`, as changed by `site_path` if it exists, validated as `model_type`."""
    shipped_rules = read_toml(shipped_path, model_type)
    if not site_path.exists():
        return shipped_rules
    with _report_errors(site_path):
        shipped_table, site_table = _parse_toml(shipped_path), _parse_toml(site_path)
        required_keys = {field.alias or name for name, field in model_type.model_fields.items() if field.is_required()}
        removals = site_table.pop("remove", {})
        is_extension = site_table.pop("extend", bool(removals) or not required_keys <= site_table.keys())
        if not isinstance(removals, dict) or not isinstance(is_extension, bool):
            raise ValueError("`remove` must be a table, and `extend` must be true or false")
        shipped_table = _remove_entries(shipped_table, removals, f"{site_path}: remove")
        if not is_extension:
            return model_type.model_validate(shipped_table | site_table)
        parsed_table = shipped_rules.model_dump(by_alias=True, warnings=False)
        return model_type.model_validate(_extend_value(shipped_table, site_table, parsed_table))


def _parse_toml(path: Path) -> _Table:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


@contextmanager
def _report_errors(path: Path) -> Iterator[None]:
    """Convert a decoding, syntax or validation error in the block to a `YibiError` that names `path`."""
    try:
        yield
    except UnicodeDecodeError:
        raise YibiError(f"{path} is not UTF-8. Save the file with UTF-8 encoding.") from None
    except ValidationError as error:
        raise YibiError(f"{path}: {format_validation_error(error)}") from None
    except (ValueError, RecursionError) as error:  # invalid syntax, an oversized integer or excessive nesting
        raise YibiError(f"{path}: {error}") from None


def _extend_value(shipped: Any, site: Any, parsed: Any) -> Any:
    """Return `shipped` extended with `site`. `parsed` is `shipped` after validation, which reveals a word list."""
    match shipped, site:
        case dict(), dict():
            parsed = parsed if isinstance(parsed, dict) else {}
            return shipped | {key: _extend_value(shipped.get(key), site[key], parsed.get(key)) for key in site}
        case [dict(), *_], list():
            return site + shipped  # The first rule that applies wins.
        case list(), list():
            return shipped + [item for item in site if item not in shipped]
        case str(), str() if isinstance(parsed, list):
            return f"{shipped} {site}"
        case str(), list() if isinstance(parsed, list):
            return split_words(shipped) + site
    return site


def _remove_entries(shipped: Any, removals: Any, location: str) -> Any:
    """Return `shipped` without the keys, items or words in `removals`. `location` names `removals` in messages."""
    if isinstance(shipped, dict) and isinstance(removals, dict):
        if unknown_keys := removals.keys() - shipped.keys():
            raise ValueError(f"remove: {min(unknown_keys)} is not a key of the shipped file")
        return shipped | {key: _remove_entries(shipped[key], removals[key], f"{location}.{key}") for key in removals}
    if not isinstance(shipped, dict | list | str) or not isinstance(removals, list | str):
        raise ValueError("remove: expected a list of entries, or words, for a list, a word list or a table")
    entries = split_words(shipped) if isinstance(shipped, str) else list(shipped)
    removed_entries = split_words(removals) if isinstance(removals, str) else removals
    if unknown_entries := [entry for entry in removed_entries if entry not in entries]:
        # Not an error, because an upgrade may have removed the entry.
        logging.getLogger("yibi").warning("%s: the shipped file does not contain %s", location, unknown_entries)
    kept_entries = [entry for entry in entries if entry not in removed_entries]
    if isinstance(shipped, dict):
        return {key: shipped[key] for key in kept_entries}
    return " ".join(kept_entries) if isinstance(shipped, str) else kept_entries
