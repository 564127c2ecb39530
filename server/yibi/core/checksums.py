"""Directory checksums. Corrupt arrays and weights often load without an error, so they need explicit verification."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from xxhash import xxh3_128

from yibi.core.errors import YibiError
from yibi.core.files import write_text_atomically

CHECKSUMS_FILENAME = "checksums.json"
_CHECKSUMS_ADAPTER = TypeAdapter(dict[str, str])


def write_checksums(directory: Path) -> None:
    """Write the checksum of every file under `directory` to its checksums.json."""
    paths = sorted(path for path in directory.rglob("*") if path.is_file() and path != directory / CHECKSUMS_FILENAME)
    checksums = {
        path.relative_to(directory).as_posix(): checksum
        for path, checksum in zip(paths, compute_checksums(paths), strict=True)
    }
    write_text_atomically(directory / CHECKSUMS_FILENAME, _CHECKSUMS_ADAPTER.dump_json(checksums).decode())


def verify_checksums(directory: Path, excluded_subdirectory: str | None = None) -> None:
    """Compare the files in `directory` with its checksums.json, skipping `excluded_subdirectory`.

    Do nothing if checksums.json is absent. Raise `YibiError` for a missing or modified file.
    """
    checksums_path = directory / CHECKSUMS_FILENAME
    if not checksums_path.exists():
        return
    try:
        checksums = _CHECKSUMS_ADAPTER.validate_json(checksums_path.read_bytes())
    except ValidationError:
        raise YibiError(f"{checksums_path} is damaged: expected a JSON object of checksums.") from None
    names = [name for name in checksums if name.partition("/")[0] != excluded_subdirectory]
    for name, actual_checksum in zip(names, compute_checksums([directory / name for name in names]), strict=True):
        if actual_checksum != checksums[name]:
            raise YibiError(
                f"{directory / name} is missing or damaged: "
                f"expected checksum {checksums[name]}, got {actual_checksum or 'no file'}."
            )


def compute_checksums(paths: list[Path]) -> list[str]:
    """Return the checksum of each of `paths`, or "" for a path that is not a file."""
    with ThreadPoolExecutor(4) as executor:
        return list(executor.map(lambda path: _compute_checksum(path) if path.is_file() else "", paths))


def _compute_checksum(path: Path) -> str:
    """Return the hexadecimal XXH3-128 checksum of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()
