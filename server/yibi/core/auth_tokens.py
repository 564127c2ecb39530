"""Bearer tokens for the `writer` and `admin` roles."""

import secrets
from pathlib import Path
from typing import Literal

from filelock import FileLock

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.files import read_text, write_text_atomically

Role = Literal["writer", "admin"]

_MIN_TOKEN_LENGTH = 16


def get_token_path(data_directory: DataDirectory, role: Role) -> Path:
    """Return the path of the token file for `role` in `data_directory`."""
    return data_directory.ensure_path(f"{role}.token")


def get_or_create_token(data_directory: DataDirectory, role: Role) -> str:
    """Return the token for `role`, generating it in `data_directory` on first use."""
    token_path = get_token_path(data_directory, role)
    if not token_path.exists():
        with FileLock(data_directory.ensure_path("token.lock")):
            if not token_path.exists():
                rotate_token(data_directory, role)
    token = read_text(token_path).strip()
    # An empty token file must not authenticate requests that send no token.
    if len(token) < _MIN_TOKEN_LENGTH:
        role_option = " --admin" if role == "admin" else ""
        raise YibiError(
            f"The token in {token_path} is too short: {len(token)} characters, minimum {_MIN_TOKEN_LENGTH}. "
            f"Run `yibi token{role_option} --rotate` to generate a new one.",
            "token_file_invalid",
        )
    return token


def rotate_token(data_directory: DataDirectory, role: Role) -> str:
    """Replace the token for `role` in `data_directory` with a new random token, and return it."""
    token = secrets.token_hex(24)
    write_text_atomically(get_token_path(data_directory, role), token)
    return token
