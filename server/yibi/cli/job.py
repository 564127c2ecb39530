"""The hidden `yibi job` command."""

import sys

import typer

from yibi.core.data_directory import DataDirectory

app = typer.Typer()


@app.command("job", hidden=True)
def run_job() -> None:
    """Execute the admin page's job request from standard input. Only the server runs this command."""
    from yibi.jobs.worker import JobWorker

    JobWorker(DataDirectory.from_environment(), sys.stdin.buffer, sys.stdout.buffer).run()
