"""Measure imports and requests on synthetic libraries of increasing size, through the CLI and HTTP.

python -m benchmarks.scale WORK TEST.jsonl [--sources NOTES...] [--sizes 1000 10000 100000]

WORK caches one data directory for each size, and a cached size is not imported again. Only the largest is load-tested.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil
from benchmarks import latency, load, synthetic_corpus
from benchmarks.timing import time_requests, time_startup
from tests.support.cli import YIBI_COMMAND
from tests.support.server import ServerProcess

from yibi.core.data_directory import DataDirectory
from yibi.importers import read_notes

INCREMENTAL_NOTE_COUNT, CONCURRENT_NOTE_COUNT = 1000, 500
MEGABYTE = 10**6


class ImportProcess:
    """A `yibi import` of `path` that runs in the background."""

    def __init__(self, data_directory, path):
        self._start_time, self._peak_rss = time.perf_counter(), 0
        environment = os.environ | {"YIBI_HOME": str(data_directory.root)}
        self._process = psutil.Popen([*YIBI_COMMAND, "import", path], env=environment, stdout=subprocess.DEVNULL)

    def is_running(self):
        return self._process.poll() is None

    def wait_for_result(self):
        """Wait for the import, and return its duration and the peak total resident memory of its processes."""
        while self.is_running():
            with suppress(psutil.NoSuchProcess):
                processes = [self._process, *self._process.children(recursive=True)]
                self._peak_rss = max(self._peak_rss, sum(process.memory_info().rss for process in processes))
            time.sleep(0.1)
        assert self._process.returncode == 0
        return f"{time.perf_counter() - self._start_time:,.0f} s, {self._peak_rss / MEGABYTE:,.0f} MB"


def measure_server(data_directory, test_notes, import_paths):
    """Yield `(label, result)` rows. Each of `import_paths` adds a load test, during which that file is imported."""
    yield "Start to first suggestion", f"{statistics.median(time_startup(data_directory) for _ in range(3)):.2f} s"
    with ServerProcess(data_directory) as server:
        yield from latency.measure_routes(server, test_notes)
        route_mixes = {"50 users": load.COMPLETION_ROUTES, "50 users with panels": load.PANEL_ROUTES}
        for (label, routes), path in zip(route_mixes.items(), import_paths, strict=False):
            yield f"{label}, median / p99", load.run_load_test(server, test_notes, routes)
            import_process = ImportProcess(data_directory, path)
            yield "While an import runs", load.run_load_test(server, test_notes, routes, import_process.is_running)
            import_process.wait_for_result()
        # Load the newest indexes, so that the memory peak includes them.
        time_requests(server, "complete", latency.iter_request_bodies(test_notes[40:50], "before", 1))
        status = Path(f"/proc/{server.process.pid}/status").read_text().split()
        peak_mb, anonymous_mb = (int(status[status.index(key) + 1]) * 1024 / MEGABYTE for key in ("VmHWM:", "RssAnon:"))
        yield "Server memory", f"{peak_mb:.0f} MB resident at its peak; {anonymous_mb:.0f} MB without mapped files"


def measure_library(note_count, work_directory, corpus_path, test_notes, with_load_test):
    """Yield `(label, result)` rows for a library of the first `note_count` notes of `corpus_path`."""
    data_directory = DataDirectory(work_directory / str(note_count))
    batch_sizes = note_count, INCREMENTAL_NOTE_COUNT, CONCURRENT_NOTE_COUNT, CONCURRENT_NOTE_COUNT
    paths = [work_directory / f"batch-{index}.jsonl" for index in range(len(batch_sizes))]
    with corpus_path.open(encoding="utf-8") as lines:
        for path, batch_size in zip(paths, batch_sizes, strict=True):
            path.write_text("".join(islice(lines, batch_size)), encoding="utf-8")
    if not data_directory.root.exists():
        character_count = sum(len(json.loads(line)["text"]) for line in paths[0].read_bytes().splitlines())
        yield f"Import of {character_count:,} characters", ImportProcess(data_directory, paths[0]).wait_for_result()
        yield f"Adding {INCREMENTAL_NOTE_COUNT:,} more", ImportProcess(data_directory, paths[1]).wait_for_result()
    yield from measure_server(data_directory, test_notes, paths[2:] if with_load_test else [])
    yield "On disk", f"{sum(path.stat().st_size for path in data_directory.root.rglob('*')) / MEGABYTE:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work_directory", type=Path, metavar="WORK")
    parser.add_argument("test_path", type=Path, metavar="TEST.jsonl")
    parser.add_argument("--sources", type=Path, nargs="+", default=synthetic_corpus.EXAMPLE_PATHS)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    options.work_directory.mkdir(parents=True, exist_ok=True)
    total_note_count = max(options.sizes) + INCREMENTAL_NOTE_COUNT + 2 * CONCURRENT_NOTE_COUNT
    if not (corpus_path := options.work_directory / f"{total_note_count}.jsonl").exists():
        synthetic_corpus.write_corpus(options.sources, total_note_count, corpus_path)
    test_notes = list(read_notes([options.test_path]))
    for size in options.sizes:
        print(f"\n| {size:,} notes | |\n|---|---|")
        rows = measure_library(size, options.work_directory, corpus_path, test_notes, size == max(options.sizes))
        for label, result in rows:
            print(f"| {label} | {result} |", flush=True)


if __name__ == "__main__":
    main()
