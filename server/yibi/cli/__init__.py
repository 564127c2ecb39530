"""The `yibi` CLI. Each public module defines one command in its `app`, and imports the implementation lazily."""

import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from yibi import __version__
from yibi.core.errors import YibiError


def create_cli() -> typer.Typer:
    """Return a Typer application with the command of every public module in this package."""
    app = typer.Typer(
        callback=_handle_global_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # they can print local variables, which contain clinical text
    )
    for module_info in pkgutil.iter_modules(__path__):
        if not module_info.name.startswith("_"):
            app.add_typer(importlib.import_module(f"{__name__}.{module_info.name}").app)
    return app


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(__version__)
        raise typer.Exit


def _handle_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Yibi (医笔): a writing assistant for Chinese clinical notes.

    All state is stored in the data directory: YIBI_HOME if it is set, or else the user's application data directory.
    """


def main() -> None:
    """Run the CLI. A `YibiError` or `OSError` is printed without a traceback, and the exit code is 1."""
    # The matrices are small, so extra BLAS threads would only busy-wait on cores that other work needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On Windows, redirected output defaults to a code page that may be unable to encode Chinese.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        create_cli()(prog_name="yibi")
    except YibiError as error:
        sys.exit(f"yibi: {error}")
    except OSError as error:
        sys.exit(f"yibi: {error.filename}: {error.strerror}." if error.filename else f"yibi: {error}")
