"""The `yibi doctor` command."""

from typing import Annotated

import typer

from yibi import __version__
from yibi.core.data_directory import DataDirectory

app = typer.Typer()


@app.command("doctor")
def diagnose_installation(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port passed to `yibi serve`, if any.")
    ] = None,
) -> None:
    """Diagnose the installation, and print a fix for each problem.

    Check permissions, disk space, settings and the port, tokens, rules, the model, the library, the indexes and
    phrases. The exit status is 1 if any check fails.
    """
    from yibi.maintenance.diagnostics import run_diagnostics

    print(f"Yibi {__version__}")
    failure_count = 0
    for result in run_diagnostics(DataDirectory.from_environment(), port):
        print(f"{'ok   ' if result.passed else 'FAULT'} {result.name}: {result.message}")
        failure_count += not result.passed
    raise typer.Exit(min(failure_count, 1))
