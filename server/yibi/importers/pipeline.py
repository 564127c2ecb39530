"""Traversal of input files, directories and zip files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from xxhash import xxh3_128_hexdigest

from yibi.core.errors import YibiError
from yibi.importers.context import NO_TEXT_REASON, ImportContext, ImportOptions, RawRecord, UnsupportedFileError
from yibi.importers.files import (
    InputFile,
    UnreadableContentError,
    ZipArchive,
    format_path,
    get_suffix,
    is_system_file,
    walk_files,
)
from yibi.importers.normalization import convert_record
from yibi.importers.patient_ids import parse_id_from_path
from yibi.notes.models import RawNote, SourceFile

type _FileRecords = Iterator[tuple[str, RawRecord]]  # (file name, record)


def read_notes(paths: Iterable[Path | InputFile], context: ImportContext | None = None) -> Iterator[RawNote]:
    """Yield the notes in `paths`, which may be files, directories or zip files.

    `context` provides the options and collects the messages about skipped inputs.
    """
    context = context or ImportContext()
    for file_name, record in _decode_records(_read_records(paths, context), context):
        id_fields = parse_id_from_path(PurePosixPath(file_name), context.options)
        source_file = context.source_files.get(file_name)
        notes = list(convert_record(replace(record, fields=id_fields + record.fields), context, source_file))
        if not notes:
            context.skip_record(record.source_location, NO_TEXT_REASON)
        yield from notes
    context.flush_skipped_records()


def _decode_records(file_records: _FileRecords, context: ImportContext) -> _FileRecords:
    """Yield the plain-text records in `file_records`, charging each to the character budget of `context`."""
    from yibi.importers.embedded import decode_record  # Deferred, like the registry.

    for file_name, record in file_records:
        context.consume_character_budget(record)
        yield from ((file_name, decoded_record) for decoded_record in decode_record(record, context))


def _read_records(paths: Iterable[Path | InputFile], context: ImportContext) -> _FileRecords:
    """Yield the records in `paths`, with those from FHIR resources last."""
    for path in paths:
        if isinstance(path, InputFile):
            yield from _read_file(path.name, partial(replace, path), context)
        else:
            yield from _read_path(path.resolve() if context.options.id_from == "folder" else path, context)
    if context.pending_resources:
        from yibi.importers.formats.fhir import read_pending_resources

        yield from read_pending_resources(context)
        context.pending_resources.clear()


def _read_path(path: Path, context: ImportContext) -> _FileRecords:
    """Yield the records in the file `path`, or in all files under the directory `path`."""
    if path.is_dir():
        for file_path in walk_files(path):
            yield from _read_or_skip_file(format_path(file_path), partial(InputFile.from_path, file_path), context)
    elif not path.exists():
        raise YibiError(f"{format_path(path)} does not exist.")
    elif not path.name.startswith("~$"):  # The glob *.docx also matches Word's lock files.
        yield from _read_file(format_path(path), partial(InputFile.from_path, path), context)


def _read_or_skip_file(file_name: str, load_file: Callable[[], InputFile], context: ImportContext) -> _FileRecords:
    """Call `_read_file`, and record an `UnsupportedFileError` in `context` instead of raising it."""
    try:
        yield from _read_file(file_name, load_file, context)
    except UnsupportedFileError as error:
        context.skip_messages.append(str(error))


def _read_file(file_name: str, load_file: Callable[[], InputFile], context: ImportContext) -> _FileRecords:
    """Yield the records of one file. Call `load_file` only if the suffix of `file_name` is supported."""
    # Deferred: the server imports this package at startup, but does not need the format parsers.
    from yibi.importers.registry import READERS_BY_SUFFIX

    suffix = get_suffix(file_name)
    if suffix != ".zip" and suffix not in READERS_BY_SUFFIX:
        raise UnsupportedFileError(
            f"{file_name} has an unsupported file type (supported: {' '.join(READERS_BY_SUFFIX)} .zip)."
        )
    try:
        input_file = replace(load_file(), encoding=context.options.encoding)
        if suffix == ".zip":
            yield from _read_zip(input_file, context)
            return
        initial_counts, is_empty = (len(context.pending_resources), context.skipped_record_count), True
        context.extend_character_budget(len(input_file.data))
        context.source_files[file_name] = _describe_file(file_name, input_file.data, context.options)
        for record in READERS_BY_SUFFIX[suffix](input_file, context) if input_file.data else []:
            is_empty = False
            yield file_name, record
        if is_empty and initial_counts == (len(context.pending_resources), context.skipped_record_count):
            context.skip_messages.append(f"{file_name} contains no notes.")
    except UnreadableContentError as error:
        context.skip_messages.append(str(error))
    context.flush_skipped_records()


def _describe_file(file_name: str, data: bytes, options: ImportOptions) -> SourceFile:
    """Return the `SourceFile` for the file `file_name` with the content `data`."""
    path = Path(file_name).absolute()
    # With --id-from, two files with equal content belong to different patients if their names differ.
    content_key = f"{xxh3_128_hexdigest(data)} {path.parent.name}/{path.name} {options.column_selection}"
    return SourceFile(file_name, content_key, f"{path} {options.column_selection}" if options.watch else None)


def _read_zip(input_file: InputFile, context: ImportContext) -> _FileRecords:
    """Yield the records of each member of the zip file `input_file`, ignoring system files."""
    archive = ZipArchive(input_file)
    for entry in archive.entries:
        member_path = archive.get_member_path(entry)
        if not any(is_system_file(part) for part in member_path.parts if part != ".."):
            member_name = f"{input_file.name}/{member_path}"
            yield from _read_or_skip_file(member_name, partial(archive.read_member, entry, member_name), context)
