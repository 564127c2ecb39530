"""Read and write backups and snapshots: zip files with a manifest, which are untrusted input when read."""

import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from yibi import __version__
from yibi.core.archives import ZIP_ERRORS, is_supported_zip_entry
from yibi.core.data_directory import create_subdirectory
from yibi.core.errors import YibiError
from yibi.core.files import open_atomically

FORMAT_VERSION = 1
MANIFEST_FILENAME = "yibi.json"

type ArchiveKind = Literal["backup", "snapshot"]

_MAX_MANIFEST_BYTES = 2**20
_MAX_EXPANSION_RATIO = 100
_MIN_SIZE_LIMIT_BYTES = 64 * 2**20  # the expansion ratio is not enforced below this uncompressed size
_MAX_PATH_DEPTH = 4
_SAFE_COMPONENT_PATTERN = re.compile(r"\w(?:[\w .-]{0,100}\w)?")
_WINDOWS_DEVICE_PATTERN = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.IGNORECASE)


class _ManifestHeader(BaseModel):
    """The one field that every format version has."""

    format: int


class ArchiveManifest(_ManifestHeader):
    """The content of yibi.json."""

    kind: ArchiveKind
    made_by: str  # the Yibi version
    made_at: datetime
    files: list[str]


def list_files(directory: Path, prefix: str) -> dict[str, Path]:
    """Return the files under `directory`, keyed by their member names under `prefix`.

    Skip unsafe names, which include the hidden and temporary files of editors and file managers.
    """
    paths = {f"{prefix}/{path.relative_to(directory).as_posix()}": path for path in sorted(directory.rglob("*"))}
    return {name: path for name, path in paths.items() if path.is_file() and _is_safe_member_name(name)}


def write_archive(archive_path: Path, kind: ArchiveKind, members: Mapping[str, Path | bytes]) -> None:
    """Write `members` and a manifest of `kind` to `archive_path`, atomically and with owner-only permissions."""
    manifest = ArchiveManifest(
        format=FORMAT_VERSION, kind=kind, made_by=__version__, made_at=datetime.now(UTC), files=list(members)
    )
    if not archive_path.parent.is_dir():
        raise YibiError(f"Cannot write {archive_path}: directory {archive_path.parent} does not exist.")
    # Members are not compressed, so a valid archive can never exceed the expansion limit.
    with open_atomically(archive_path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST_FILENAME, manifest.model_dump_json())
        for name, source in members.items():
            if isinstance(source, Path):
                archive.write(source, name)
            else:
                archive.writestr(name, source)


def read_manifest(archive_path: Path, expected_kind: ArchiveKind) -> ArchiveManifest:
    """Return the manifest of `archive_path`. Raise `YibiError` unless it is valid and of `expected_kind`."""
    with archive_path.open("rb") as file:
        try:
            return _parse_manifest(zipfile.ZipFile(file), archive_path, expected_kind)
        except (*ZIP_ERRORS, OSError):
            raise _create_corruption_error(archive_path, expected_kind) from None


def extract_archive(archive_path: Path, expected_kind: ArchiveKind, output_directory: Path) -> ArchiveManifest:
    """Extract `archive_path` into the empty `output_directory`, and return its manifest.

    Only the members that the manifest lists are written, each as a regular file with its CRC verified.
    """
    with archive_path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _parse_manifest(archive, archive_path, expected_kind)
            size = sum(_get_member_info(archive, name).file_size for name in manifest.files)
            max_size = max(_MIN_SIZE_LIMIT_BYTES, _MAX_EXPANSION_RATIO * archive_path.stat().st_size)
            if size > max_size:
                raise YibiError(
                    f"{archive_path}: uncompressed size {size:,} bytes exceeds the limit of {max_size:,} bytes."
                )
            if size > shutil.disk_usage(output_directory).free:
                raise YibiError(
                    f"Extracting {archive_path} requires {size // 2**20 + 1} MB in {output_directory}. "
                    "Free some disk space and try again."
                )
            for name in manifest.files:
                _extract_member(archive, name, output_directory / name)
        except (*ZIP_ERRORS, FileExistsError, NotADirectoryError):
            raise _create_corruption_error(archive_path, expected_kind) from None
    return manifest


def _parse_manifest(archive: zipfile.ZipFile, archive_path: Path, expected_kind: ArchiveKind) -> ArchiveManifest:
    """Return the manifest of `archive`, after validating its format version, its kind and its member names."""
    with archive.open(_get_member_info(archive, MANIFEST_FILENAME)) as member:
        manifest_json = member.read(_MAX_MANIFEST_BYTES)
    try:
        format_version = _ManifestHeader.model_validate_json(manifest_json).format
        if format_version > FORMAT_VERSION:
            raise YibiError(
                f"{archive_path} was written by a newer Yibi: its format is {format_version}, and this version "
                f"supports up to {FORMAT_VERSION}. Upgrade Yibi."
            )
        manifest = ArchiveManifest.model_validate_json(manifest_json)
    except ValidationError:
        raise _create_corruption_error(archive_path, expected_kind) from None
    if manifest.kind != expected_kind:
        raise YibiError(f"{archive_path} is a {manifest.kind}, not a {expected_kind}.")
    for name in manifest.files:
        if not _is_safe_member_name(name):
            raise YibiError(f"{archive_path}: the manifest lists the unsafe path {name[:200]!r}.")
    return manifest


def _get_member_info(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    """Return the entry `name` of `archive`. Raise `BadZipFile` if it is missing or unsupported."""
    try:
        member_info = archive.getinfo(name)
    except KeyError:
        raise zipfile.BadZipFile from None
    if not is_supported_zip_entry(member_info) or member_info.header_offset < 0:
        raise zipfile.BadZipFile
    return member_info


def _extract_member(archive: zipfile.ZipFile, name: str, output_path: Path) -> None:
    """Copy the member `name` of `archive` to the new, owner-only file `output_path`, and flush it to disk."""
    create_subdirectory(output_path.parent)
    output_path.touch(mode=0o600, exist_ok=False)
    with archive.open(name) as member, output_path.open("wb") as file:
        shutil.copyfileobj(member, file)
        file.flush()
        os.fsync(file.fileno())


def _is_safe_member_name(name: str) -> bool:
    """Return whether `name` stays inside the output directory on every platform, and names no Windows device."""
    components = name.split("/")
    return len(components) <= _MAX_PATH_DEPTH and all(
        _SAFE_COMPONENT_PATTERN.fullmatch(component) and not _WINDOWS_DEVICE_PATTERN.match(component)
        for component in components
    )


def _create_corruption_error(archive_path: Path, expected_kind: ArchiveKind) -> YibiError:
    return YibiError(f"{archive_path} is corrupt, or is not a Yibi {expected_kind}.")
