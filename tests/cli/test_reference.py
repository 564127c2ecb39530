"""The generated command reference, and the help text that it is generated from."""

import pytest
from scripts.generate_cli_docs import OUTPUT_PATH, collect_commands, render_page
from tests.support.cli import run_yibi_in_process

from yibi import __version__

COMMANDS = collect_commands()


def test_command_reference_is_up_to_date():
    is_up_to_date = OUTPUT_PATH.read_text(encoding="utf-8") == render_page()
    assert is_up_to_date, "docs/commands.md is stale. Run `python -m scripts.generate_cli_docs`."


@pytest.mark.parametrize("command_path", COMMANDS)
def test_command_parameters_have_help_text(command_path):
    assert [parameter.name for parameter in COMMANDS[command_path].params if not parameter.help] == []


def test_version_option_prints_version():
    assert run_yibi_in_process("--version").stdout == f"{__version__}\n"
