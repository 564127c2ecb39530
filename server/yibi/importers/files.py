"""Access to input files on disk, in memory and inside zip files."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from yibi.core.archives import ZIP_ERRORS, is_supported_zip_entry
from yibi.core.errors import YibiError
from yibi.core.files import decode_text
from yibi.importers import limits
from yibi.importers.limits import MB

ZIP_SIGNATURE = b"PK"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls, .doc, and password-protected Office files.
_SYSTEM_FILE_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}
_UTF8_NAME_FLAG = 0x800


class UnreadableContentError(YibiError):
    """Content is encrypted, scanned or otherwise not text. An import reports it in its summary, and continues."""


@dataclass
class DecompressionBudget:
    """The remaining decompression limits of a top-level file, shared by all archives nested in it."""

    remaining_bytes: int
    remaining_members: int = limits.MAX_ZIP_MEMBER_COUNT


@dataclass(frozen=True)
class InputFile:
    """The name and contents of a file to import."""

    name: str
    data: bytes
    decompression_budget: DecompressionBudget
    zip_depth: int = 0
    encoding: str | None = None  # The user's --encoding.
    charset: str | None = None  # Declared by the document that embeds this file.

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        """Return an `InputFile` called `name` for in-memory `data`, such as an upload."""
        check_size(name, len(data), limits.MAX_FILE_BYTES)
        max_size = max(len(data) * limits.MAX_EXPANSION_RATIO, limits.MIN_EXPANSION_BUDGET)
        return cls(name, data, DecompressionBudget(min(max_size, limits.MAX_UNCOMPRESSED_BYTES)))

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Return an `InputFile` with the contents of `path`, checking its size before reading it."""
        name = format_path(path)
        if not path.is_file():
            raise YibiError(f"{name} is not a file." if path.exists() else f"{name} does not exist.")
        check_size(name, path.stat().st_size, limits.MAX_FILE_BYTES)
        return cls.from_bytes(name, path.read_bytes())

    def decode_text(self) -> str:
        """Return `data` as text, using `charset` and `encoding` if it is not UTF-8."""
        return decode_text(self.data, self.name, self.encoding, self.charset)


def format_path(path: Path) -> str:
    """Return `path` as a printable string.

    Extracting a Windows zip file on Linux leaves undecodable GBK bytes in file names; these are replaced.
    """
    return path.as_posix().encode(errors="replace").decode()


def get_suffix(file_name: str) -> str:
    """Return the lower-case suffix of `file_name`, including the dot."""
    return PurePosixPath(file_name).suffix.lower()


def check_size(source_name: str, size: int, max_size: int) -> None:
    """Raise a `YibiError` that names `source_name` if `size` exceeds `max_size`. Both are in bytes."""
    if size > max_size:
        raise YibiError(
            f"{source_name} is larger than {max_size // MB} MB ({size:,} bytes). Split the export into smaller files."
        )


def is_system_file(file_name: str) -> bool:
    """Return whether `file_name` is a hidden, lock or metadata file created by Office, Windows or macOS."""
    return file_name.startswith((".", "~$")) or file_name.lower() in _SYSTEM_FILE_NAMES


def walk_files(directory: Path, depth: int = 0) -> Iterator[Path]:
    """Yield the files under `directory` in sorted order, except system files. `depth` is the recursion depth.

    A symlink to a directory is yielded instead of followed, to avoid cycles.
    """
    if depth > limits.MAX_DIRECTORY_DEPTH:
        raise YibiError(f"{directory} exceeds the maximum directory depth of {limits.MAX_DIRECTORY_DEPTH}.")
    for path in sorted(directory.iterdir()):
        if not is_system_file(path.name):
            yield from walk_files(path, depth + 1) if path.is_dir() and not path.is_symlink() else [path]


class ZipArchive:
    """A zip file whose declared sizes are checked against the limits before any member is decompressed."""

    def __init__(self, input_file: InputFile) -> None:
        if input_file.zip_depth >= limits.MAX_ZIP_DEPTH:
            raise YibiError(
                f"{input_file.name} exceeds the maximum zip nesting depth of {limits.MAX_ZIP_DEPTH}. Extract it first."
            )
        self._input_file = input_file
        with self._translate_errors():
            self._zip_file = zipfile.ZipFile(io.BytesIO(input_file.data))
        self.entries = [entry for entry in self._zip_file.infolist() if not entry.filename.endswith(("/", "\\"))]
        budget = input_file.decompression_budget
        budget.remaining_bytes -= sum(entry.file_size for entry in self.entries)
        budget.remaining_members -= len(self.entries)
        if budget.remaining_bytes < 0 or budget.remaining_members < 0:
            raise YibiError(
                f"{input_file.name} exceeds a decompression limit: {limits.MAX_EXPANSION_RATIO} times its size, "
                f"{limits.MAX_UNCOMPRESSED_BYTES // MB} MB or {limits.MAX_ZIP_MEMBER_COUNT:,} files. "
                "Split the export into smaller files."
            )

    def get_member_path(self, entry: zipfile.ZipInfo) -> PurePosixPath:
        """Return the decoded relative path of `entry`.

        Windows writes names in GBK and macOS in UTF-8, both without the UTF-8 flag, so `zipfile` decodes them as CP437.
        """
        member_name = entry.orig_filename
        if not entry.flag_bits & _UTF8_NAME_FLAG:
            source_name = f"A member name in {self._input_file.name}"
            member_name = decode_text(member_name.encode("cp437"), source_name, self._input_file.encoding)
        return PurePosixPath(member_name.replace("\\", "/").lstrip("/"))

    def read_member(self, entry: zipfile.ZipInfo, member_name: str) -> InputFile:
        """Decompress `entry` and return it as an `InputFile` called `member_name`."""
        check_size(member_name, entry.file_size, limits.MAX_FILE_BYTES)
        if not is_supported_zip_entry(entry):
            raise UnreadableContentError(
                f"{member_name} has a password or an unsupported compression method. Extract it first."
            )
        with self._translate_errors(), self._zip_file.open(entry) as member:
            data = member.read(entry.file_size + 1)
        return InputFile(member_name, data, self._input_file.decompression_budget, self._input_file.zip_depth + 1)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Convert `zipfile` exceptions to a `YibiError` that names the archive."""
        try:
            yield
        except ZIP_ERRORS:
            raise YibiError(
                f"{self._input_file.name} is damaged, or its format does not match its suffix. Export it again."
            ) from None


def read_ooxml_parts(input_file: InputFile) -> dict[str, bytes]:
    """Return the parts of the .xlsx or .docx `input_file` by name. This container does not count as zip nesting."""
    archive = ZipArchive(InputFile(input_file.name, input_file.data, input_file.decompression_budget))
    return {entry.filename: archive.read_member(entry, input_file.name).data for entry in archive.entries}
