"""Measure each route's latency while test notes are typed, alone and after a 5,000-character draft.

python -m benchmarks.latency DATA_DIRECTORY TEST.jsonl   # DATA_DIRECTORY has the library imported
"""

import json
import sys
from pathlib import Path

from benchmarks.timing import find_word_ends, format_percentiles, time_requests
from tests.support.server import ServerProcess

from yibi.core.data_directory import DataDirectory
from yibi.importers import read_notes

# Route to (the request field for the draft, the number of words between requests).
ROUTES = {
    "complete": ("before", 1),
    "paragraphs": ("text", 25),
    "sentences": ("before", 25),
    "check": ("text", 25),
    "slots": ("text", 25),
    "extract": ("text", 200),
    "phrases/preview": ("text", 100),
}


def iter_request_bodies(notes, field, word_step, prefix=""):
    """Yield a request every `word_step` words of `notes`. With a `prefix`, the last five notes form the record."""
    prior_notes = [{"text": note.text} for note in notes[-5:]] if prefix else []
    for note in notes[:-5]:
        for caret in find_word_ends(note.text)[::word_step]:
            body = {field: prefix + note.text[:caret], "section": note.section, "patient": {"notes": prior_notes}}
            yield json.dumps(body, ensure_ascii=False).encode()


def measure_routes(server, notes):
    """Yield a `(label, result)` table row for each route."""
    long_draft = "\n".join(note.text for note in notes[60:])[:5000]
    yield "`health`, median / p99", format_percentiles(time_requests(server, "health", [None] * 1000))
    for route, (field, word_step) in ROUTES.items():
        short_ms = time_requests(server, route, iter_request_bodies(notes[:20], field, word_step))
        long_ms = time_requests(server, route, iter_request_bodies(notes[20:35], field, word_step, long_draft))
        yield f"`{route}`", f"{format_percentiles(short_ms)}; after 5,000 characters {format_percentiles(long_ms)}"


if __name__ == "__main__":
    with ServerProcess(DataDirectory(Path(sys.argv[1]))) as server:
        for label, result in measure_routes(server, list(read_notes([Path(sys.argv[2])]))):
            print(f"| {label} | {result} |", flush=True)
