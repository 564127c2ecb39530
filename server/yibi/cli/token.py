"""The `yibi token` command."""

from typing import Annotated

import typer

from yibi.core.auth_tokens import Role, get_or_create_token, rotate_token
from yibi.core.data_directory import DataDirectory

app = typer.Typer()


@app.command("token")
def print_token(
    admin: Annotated[bool, typer.Option("--admin", help="Print the admin token instead.")] = False,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Generate a new token. The old one becomes invalid immediately.")
    ] = False,
) -> None:
    """Print the API token, creating it if it does not exist."""
    role: Role = "admin" if admin else "writer"
    data_directory = DataDirectory.from_environment()
    print(rotate_token(data_directory, role) if rotate else get_or_create_token(data_directory, role))
