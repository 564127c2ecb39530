"""Options and input handling that several commands share."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yibi.core.errors import YibiError
from yibi.core.files import normalize_encoding

if TYPE_CHECKING:
    from yibi.notes.models import RawNote


def _validate_encoding(encoding: str | None) -> str | None:
    """Return `encoding` unchanged, or raise `typer.BadParameter` if it is not the name of a text encoding."""
    if encoding is not None and normalize_encoding(encoding) is None:
        raise typer.BadParameter(f"unknown encoding {encoding!r}. Examples: gb18030, big5, utf-16-le.")
    return encoding


ModelOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Model directory to use instead of the active model.")
]
TextColumnsOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Read note text only from this column. May be repeated.")
]
IdColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="Column that contains the patient IDs.")]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        callback=_validate_encoding,
        help="Encoding of files that are not UTF-8 and have no byte-order mark or declared charset. Default: gb18030.",
    ),
]


def read_input_notes(
    paths: list[Path], text_columns: list[str] | None, id_column: str | None, encoding: str | None = None
) -> Iterator[RawNote]:
    """Yield the notes in `paths`, then print the skipped inputs. Raise `YibiError` if there are no notes.

    `text_columns`, `id_column` and `encoding` are the values of the corresponding command-line options.
    """
    from yibi.importers import ImportContext, ImportOptions, read_notes

    context = ImportContext(ImportOptions(tuple(text_columns or ()), id_column, encoding=encoding))
    has_notes = False
    for note in read_notes(paths, context):
        has_notes = True
        yield note
    print_skip_messages(context.skip_messages)
    if not has_notes:
        raise YibiError("No notes were found.")


def print_skip_messages(messages: list[str]) -> None:
    """Print all `messages` about skipped inputs to stderr."""
    if messages:
        typer.echo("\n".join(f"Skipped: {message}" for message in messages), err=True)
