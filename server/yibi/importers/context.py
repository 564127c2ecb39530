"""The options, state and record type that all readers share."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from yibi.core.errors import YibiError
from yibi.importers.files import InputFile
from yibi.importers.limits import MAX_EXPANSION_RATIO, MIN_EXPANSION_BUDGET
from yibi.notes.models import SourceFile

NO_TEXT_REASON = "the record has no text."
_MAX_LISTED_LOCATIONS = 10

# The (role, value) pairs that accompany a note's text. `field_names` defines the roles.
type MetadataFields = list[tuple[str, str]]
type RecordReader = Callable[[InputFile, ImportContext], Iterator[RawRecord]]


@dataclass(frozen=True)
class ImportOptions:
    """The user's options for one import. Each field corresponds to an option of `yibi import`."""

    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    id_from: Literal["file", "folder"] | None = None
    id_pattern: re.Pattern[str] | None = None
    department: str | None = None
    note_type: str | None = None
    encoding: str | None = None
    watch: bool = False

    @property
    def column_selection(self) -> str:
        """The `text_columns` as a string. Other columns of a file add to its notes instead of replacing them."""
        return repr(sorted(self.text_columns))


@dataclass(frozen=True, slots=True)
class RawRecord:
    """A note or section as it appears in the input, including identifiers."""

    source_location: str
    text: str
    fields: MetadataFields


class PendingResource(NamedTuple):
    """A FHIR resource that is parsed after all input files, because it may reference resources in other files."""

    source_location: str
    file_name: str
    json_object: dict[str, Any]


@dataclass
class ImportContext:
    """The options and mutable state of one import, including the data for its summary."""

    options: ImportOptions = field(default_factory=ImportOptions)
    skip_messages: list[str] = field(default_factory=list)
    id_role_counts: Counter[str] = field(default_factory=Counter)
    pending_resources: list[PendingResource] = field(default_factory=list)
    source_files: dict[str, SourceFile] = field(default_factory=dict)  # by file name
    remaining_characters: int = MIN_EXPANSION_BUDGET
    skipped_record_count: int = 0
    _skipped_locations_by_reason: dict[str, list[str]] = field(default_factory=dict, init=False)

    def skip_record(self, source_location: str, reason: str) -> None:
        """Record that the record at `source_location` is not imported. `flush_skipped_records` reports it."""
        self.skipped_record_count += 1
        self._skipped_locations_by_reason.setdefault(reason, []).append(source_location)

    def flush_skipped_records(self) -> None:
        """Append one item to `skip_messages` for each reason passed to `skip_record` since the previous call."""
        for reason, locations in self._skipped_locations_by_reason.items():
            omitted_count = len(locations) - _MAX_LISTED_LOCATIONS
            suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
            self.skip_messages.append(f"{'; '.join(locations[:_MAX_LISTED_LOCATIONS])}{suffix}: {reason}")
        self._skipped_locations_by_reason.clear()

    def extend_character_budget(self, input_size: int) -> None:
        """Increase `remaining_characters` by the allowed expansion of a file of `input_size` bytes."""
        self.remaining_characters += MAX_EXPANSION_RATIO * input_size

    def consume_character_budget(self, record: RawRecord) -> None:
        """Subtract the length of `record` from `remaining_characters`, and raise `YibiError` if it is exceeded.

        A merged cell, document header or referenced resource is stored once, but can apply to any number of records.
        """
        self.remaining_characters -= len(record.text) + sum(len(role) + len(value) for role, value in record.fields)
        if self.remaining_characters < 0:
            raise YibiError(
                f"{record.source_location}: the expanded records exceed {MAX_EXPANSION_RATIO} times the input size. "
                "Split the export into smaller files."
            )


class UnsupportedFileError(YibiError):
    """A file or sheet does not contain notes. It is skipped inside a container, and is an error on its own."""
