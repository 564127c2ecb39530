"""Polling of a directory into which an EHR writes its exports."""

from collections.abc import Callable
from pathlib import Path

from yibi.core.errors import YibiError
from yibi.importers.context import ImportContext, ImportOptions
from yibi.importers.files import walk_files
from yibi.importers.pipeline import read_notes

type _FileSignature = tuple[int, int, int]


class DirectoryPoller:
    """Detects new and changed files by polling, because network shares send no file system events."""

    def __init__(self, directory: Path, options: ImportOptions, report_error: Callable[[str], None]) -> None:
        self._directory, self._options, self._report_error = directory, options, report_error
        self._latest_signatures: dict[Path, _FileSignature] = {}
        self._processed_signatures: dict[Path, _FileSignature] = {}
        self._reported_errors: set[str] = set()

    def poll_once(self, import_files: Callable[[list[Path]], None]) -> None:
        """Call `import_files` with the valid, unprocessed files that are unchanged since the previous poll.

        An invalid file is reported once and ignored until it changes. A transient error, such as a locked file or
        database, is reported once and retried at the next poll.
        """
        transient_errors: set[str] = set()
        try:
            valid_paths = [path for path in self._find_stable_files() if self._validate_file(path, transient_errors)]
            if valid_paths:
                # Of two files with versions of one note, the one that is read last is kept.
                valid_paths.sort(key=lambda path: self._latest_signatures[path][1])
                import_files(valid_paths)
            self._processed_signatures |= {path: self._latest_signatures[path] for path in valid_paths}
        except (YibiError, OSError) as error:
            transient_errors.add(str(error))
        for message in sorted(transient_errors - self._reported_errors):
            self._report_error(message)
        self._reported_errors = transient_errors

    def _find_stable_files(self) -> list[Path]:
        """Scan the directory and return the unprocessed files whose signature matches the previous scan."""
        previous_signatures = self._latest_signatures
        self._latest_signatures = {
            path: _get_file_signature(path) for path in walk_files(self._directory) if path.is_file()
        }
        self._processed_signatures = {
            path: signature for path, signature in self._processed_signatures.items() if path in self._latest_signatures
        }
        return [
            path
            for path, signature in self._latest_signatures.items()
            if previous_signatures.get(path) == signature != self._processed_signatures.get(path)
        ]

    def _validate_file(self, path: Path, transient_errors: set[str]) -> bool:
        """Return whether `path` parses. Add an I/O error to `transient_errors`, and report a parse error."""
        try:
            for _ in read_notes([path], ImportContext(self._options)):
                pass
        except OSError as error:
            transient_errors.add(str(error))
        except YibiError as error:
            self._report_error(str(error))
            self._processed_signatures[path] = self._latest_signatures[path]
        else:
            return True
        return False


def _get_file_signature(path: Path) -> _FileSignature:
    """Return the size, modification time and inode of `path`."""
    stat_result = path.stat()
    return stat_result.st_size, stat_result.st_mtime_ns, stat_result.st_ino
