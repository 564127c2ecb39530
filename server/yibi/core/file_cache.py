"""A cached value that is reloaded when another process replaces its source file."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path


class FileBackedValue[Value]:
    """A thread-safe cache of the result of `load`, invalidated when the file at `path` changes."""

    def __init__(self, path: Path, load: Callable[[], Value]) -> None:
        self._path, self._load = path, load
        self._lock = threading.Lock()
        self._loaded_signature = self._get_file_signature()
        self._value = load()

    def get(self) -> Value:
        """Return the value, reloading it if the file changed. If reloading fails, log and keep the last valid value."""
        if self._get_file_signature() != self._loaded_signature:
            with self._lock:
                if (signature := self._get_file_signature()) != self._loaded_signature:
                    try:
                        self._value = self._load()
                    except Exception as error:
                        logging.getLogger("yibi").error("%s changed, but did not load: %s", self._path, error)
                    self._loaded_signature = signature
        return self._value

    def _get_file_signature(self) -> tuple[int, int, int] | None:
        """Return the modification time, inode and size of the file, or None if it does not exist."""
        try:
            file_stat = self._path.stat()
        except FileNotFoundError:
            return None
        return file_stat.st_mtime_ns, file_stat.st_ino, file_stat.st_size
