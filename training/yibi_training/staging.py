"""Staging directories, which keep an existing model intact until its replacement is complete."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from yibi.core.errors import YibiError
from yibi.extraction.model_files import METADATA_FILENAME


@contextmanager
def stage_model_directory(output_directory: Path) -> Iterator[tuple[Path, Path]]:
    """Yield `(staging_directory, checkpoint_path)`. On success, rename `staging_directory` to `output_directory`.

    On failure, `output_directory` is unchanged and the checkpoint remains for the next run.
    """
    is_nonempty = output_directory.exists() and any(output_directory.iterdir())
    if is_nonempty and not (output_directory / METADATA_FILENAME).exists():
        raise YibiError(f"{output_directory} is not empty and has no {METADATA_FILENAME}. Pass a different --out.")
    working_directory = output_directory.with_name(f".{output_directory.name}-training")
    staging_directory, backup_directory = working_directory / "new", working_directory / "old"
    working_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(working_directory / "lock").acquire(blocking=False)
    except Timeout:
        raise YibiError(
            f"{output_directory} is locked by another training run. Wait for it to finish, or pass a different --out."
        ) from None
    with lock:
        for stale_directory in staging_directory, backup_directory:
            shutil.rmtree(stale_directory, ignore_errors=True)
        staging_directory.mkdir()
        yield staging_directory, working_directory / "checkpoint.safetensors"
        if output_directory.exists():
            output_directory.rename(backup_directory)
        staging_directory.rename(output_directory)
    shutil.rmtree(working_directory)
