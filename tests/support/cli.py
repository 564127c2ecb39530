"""Run the `yibi` command from tests."""

import os
import subprocess
import sys

from typer.testing import CliRunner

from yibi.cli import create_cli

YIBI_COMMAND = [sys.executable, "-m", "yibi"]


def run_yibi(*arguments, expected_exit_code=0, program=YIBI_COMMAND, environment=os.environ, cwd=None):
    """Run `program` with `arguments` in a subprocess, assert its exit code and return the `CompletedProcess`."""
    command = [*program, *map(str, arguments)]
    result = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == expected_exit_code, result.stdout + result.stderr
    return result


def run_yibi_in_process(*arguments, expected_exit_code=0):
    """Run the CLI with `arguments` in this process, assert its exit code and return Typer's `Result`.

    Unlike `run_yibi`, this has no import cost, sees monkeypatches and lets `YibiError` propagate.
    """
    result = CliRunner().invoke(create_cli(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == expected_exit_code, result.output
    return result
