"""Check that the server's account, and no other account, can access the data directory."""

import os
import shlex
import stat
import sys
from pathlib import Path

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError

_PRIVATE_SUFFIXES = {".token", ".key", ".sqlite"}


def check_permissions(data_directory: DataDirectory) -> None:
    """Raise `YibiError`, with the fix, if `data_directory` is not writable or is open to other accounts."""
    root = data_directory.root
    if not root.exists():
        ancestor = find_existing_ancestor(root)
        if not os.access(ancestor, os.W_OK):
            raise YibiError(f"Cannot create {root}: {ancestor} is not writable. Set YIBI_HOME to another directory.")
    elif not root.is_dir():
        raise YibiError(f"{root} is not a directory. Set YIBI_HOME to a directory.")
    elif sys.platform == "win32":
        _check_windows_access(root)
    else:
        _check_owner_and_modes(root)


def find_existing_ancestor(path: Path) -> Path:
    """Return `path` as an absolute path if it exists, or else its closest ancestor that does."""
    path = path.absolute()
    return next(ancestor for ancestor in (path, *path.parents) if ancestor.exists())


def _check_windows_access(root: Path) -> None:
    """Open each file in `root` for writing, because `os.access` ignores the access control lists of Windows."""
    for path in filter(Path.is_file, root.iterdir()):
        try:
            path.open("r+b").close()
        except PermissionError:
            raise YibiError(
                f"This account cannot write to {path}. Use the server's account or an administrator prompt, "
                f'and clear any read-only attribute with: attrib -R "{root}\\*" /S'
            ) from None


def _check_owner_and_modes(root: Path) -> None:
    """Raise `YibiError` for the first path under `root` that has the wrong POSIX owner or mode."""
    owner_uid, quoted_root = root.stat().st_uid, shlex.quote(str(root))
    chmod_hint = f"Fix it with: chmod -R u+rwX,go-rwx {quoted_root}"
    for path in root, *root.rglob("*"):
        file_status = path.lstat()
        mode = file_status.st_mode
        required_mode = stat.S_IRWXU if path.is_dir() else stat.S_IRUSR | stat.S_IWUSR
        if file_status.st_uid != owner_uid:
            raise YibiError(
                f"{path} is owned by uid {file_status.st_uid} instead of {owner_uid}, as happens after `sudo yibi`. "
                f"Fix it with: chown -R {owner_uid} {quoted_root}"
            )
        if mode & required_mode != required_mode:
            raise YibiError(f"Wrong permissions: the owner of {path} cannot read and write it. {chmod_hint}")
        if path == root and not os.access(root, os.R_OK | os.W_OK | os.X_OK):
            raise YibiError(f"This account cannot write to {root}. Run Yibi as its owner: sudo -u '#{owner_uid}' yibi")
        if path == root and mode & stat.S_IWOTH:
            raise YibiError(f"Wrong permissions: {root} is world-writable. {chmod_hint}")
        if path.parent == root and path.suffix in _PRIVATE_SUFFIXES and mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise YibiError(f"Wrong permissions: {path} is accessible to other accounts. {chmod_hint}")
