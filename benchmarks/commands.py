"""Measure the time and memory of each CLI command on a small and a large input. Linux only.

    python -m benchmarks.commands [LARGE_DATA_DIRECTORY] [--skip reindex restore] [--program dist/yibi/yibi]

LARGE_DATA_DIRECTORY is copied into TMPDIR and is not modified. `import`, `serve`, `demo` and `train` have separate
benchmarks.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from scripts.generate_cli_docs import collect_commands

from yibi.core.data_directory import RESOURCES_DIRECTORY

CORPUS_DIRECTORY = Path(__file__).parents[1] / "training/corpus"
EXCLUDED_COMMANDS = {"import", "serve", "demo", "train"}

# In dependency order. Commands that modify the library come last.
COMMAND_ARGUMENTS = {
    "--help": "",
    "token": "",
    "extension": "--site https://ehr.hospital.cn --server https://yibi.hospital.cn --out extension",
    "doctor": "--port 0",
    "lexicon list": "",
    "model show": "",
    "extract": "notes.jsonl --graph graph",
    "convert": "labelled --to label-studio --out tasks.json",
    "convert --prelabel": "notes.jsonl --to brat --out brat",
    "evaluate model": "labelled --report report.html",
    "evaluate cross-validate": "labelled --folds 2 --epochs 1",
    "evaluate typing": "notes.jsonl",
    "model use": "model",
    "model reset": "",
    "publish": "snapshot.zip",
    "backup": "backup.zip",
    "lexicon add": "terms.txt",
    "lexicon remove": "terms",
    "forget": "erased",
    "reindex": "",
    "restore": "backup.zip",
}


class InputSize(NamedTuple):
    section_count: int
    corpus_glob: str
    term_count: int


SMALL_INPUT, LARGE_INPUT = InputSize(10, "urology.txt", 100), InputSize(10_000, "*.txt", 40_000)


class Workspace:
    """A directory that contains a data directory and the commands' input files."""

    def __init__(self, directory, size, program):
        self.directory, self._program = directory, program
        shutil.copytree(RESOURCES_DIRECTORY / "model", directory / "model")
        (directory / "labelled").mkdir()
        for file in CORPUS_DIRECTORY.glob(size.corpus_glob):
            shutil.copy(file, directory / "labelled")
        self._write_lines("notes.jsonl", _generate_notes(size.section_count))
        self._write_lines("erased.jsonl", [json.dumps({"patient_id": "erased", "text": "发热、咳嗽3天。"})])
        self._write_lines("terms.txt", _generate_terms(size.term_count))

    def measure_command(self, command_name):
        if command_name == "forget":
            self.run_command("import", "erased.jsonl")
        return self.run_command(*command_name.split(), *COMMAND_ARGUMENTS[command_name].split())

    def run_command(self, *arguments):
        """Run `yibi` with `arguments`, and return its seconds, CPU seconds and largest process's peak megabytes."""
        command, environment = [*self._program, *arguments], os.environ | {"YIBI_HOME": str(self.directory / "home")}
        with (self.directory / "log").open("w+", encoding="utf-8") as log:
            start_time = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.directory, env=environment, stdout=subprocess.DEVNULL, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - start_time, os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                sys.exit(f"`yibi {' '.join(map(str, arguments))}` failed:\n{log.read()}")
        return f"{seconds:.1f}", f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1024:.0f}"

    def _write_lines(self, name, lines):
        (self.directory / name).write_text("\n".join(lines), encoding="utf-8")


def _generate_notes(count):
    """Yield `count` JSON lines that cycle through the example notes, with new patient ids in each cycle."""
    lines = [
        line for file in sorted(RESOURCES_DIRECTORY.glob("notes/*.jsonl")) for line in file.read_bytes().splitlines()
    ]
    for index, note in enumerate(islice(cycle(map(json.loads, lines)), count)):
        yield json.dumps(note | {"patient_id": f"unseen-{index // len(lines)}-{note['patient_id']}"})


def _generate_terms(count):
    lines = (RESOURCES_DIRECTORY / "lexicon.txt").read_text(encoding="utf-8").splitlines()
    terms = [line for line in lines if line and not line.startswith("#")]
    prefixes = ["", "急性", "慢性", "复发性", "继发性", "原发性", "先天性", "陈旧性", "重度", "轻度"]
    return islice((prefix + term for prefix in prefixes for term in terms), count)


def _print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("large_data_directory", nargs="?", type=Path)
    parser.add_argument("--skip", nargs="+", default=[], choices=COMMAND_ARGUMENTS, metavar="COMMAND")
    parser.add_argument("--program", type=Path)
    options = parser.parse_args()
    names = {name.removeprefix("yibi ") for name in collect_commands()}
    if missing_names := {name for name in names if name.split()[0] not in EXCLUDED_COMMANDS} - COMMAND_ARGUMENTS.keys():
        sys.exit(f"COMMAND_ARGUMENTS has no entry for: {', '.join(sorted(missing_names))}")

    program = [options.program.resolve()] if options.program else [sys.executable, "-m", "yibi"]
    with tempfile.TemporaryDirectory() as temporary_directory:
        workspaces = {"Small": Workspace(Path(temporary_directory, "small"), SMALL_INPUT, program)}
        workspaces["Small"].run_command("import", RESOURCES_DIRECTORY / "notes/respiratory.jsonl")
        if options.large_data_directory:
            workspaces["Large"] = Workspace(Path(temporary_directory, "large"), LARGE_INPUT, program)
            shutil.copytree(options.large_data_directory, workspaces["Large"].directory / "home")
        for name, size in zip(workspaces, (SMALL_INPUT, LARGE_INPUT), strict=False):
            counts = f"{size.section_count:,} raw sections, {size.term_count:,} terms"
            print(f"- {name}: {counts}, labelled notes in {size.corpus_glob}")
        print()
        _print_row("Command", *(heading for name in workspaces for heading in (f"{name}: s", "CPU s", "MB")))
        _print_row("---", *["---:"] * 3 * len(workspaces))
        for command_name in COMMAND_ARGUMENTS:
            if command_name not in options.skip:
                _print_row(
                    f"`{command_name}`",
                    *(
                        result
                        for workspace in workspaces.values()
                        for result in workspace.measure_command(command_name)
                    ),
                )


if __name__ == "__main__":
    main()
