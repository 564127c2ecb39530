"""Measure latency under concurrent users, each typing different notes at a steady rate.

python -m benchmarks.load DATA_DIRECTORY TEST.jsonl
"""

import asyncio
import json
import random
import sys
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

from benchmarks.timing import find_word_ends, format_percentiles
from tests.support.server import ServerProcess

from yibi.core.data_directory import DataDirectory
from yibi.importers import read_notes

USER_COUNT, REQUESTS_PER_SECOND, DURATION_SECONDS = 50, 3, 20
COMPLETION_ROUTES = ["complete"]
# The panel sends its requests when typing pauses: here after every eighth word.
PANEL_ROUTES = [*["complete"] * 8, "paragraphs", "check"]


async def _simulate_user(server, notes, routes, should_continue, latencies_ms, rng):
    """Send one user's requests, with one connection per route as in a browser.

    Latencies are appended to `latencies_ms` by route, and count from each request's scheduled time.
    """

    async def send_request(route, scheduled_time, body):
        async with locks[route]:
            if route not in connections:
                connections[route] = await asyncio.open_connection("127.0.0.1", server.port)
            reader, writer = connections[route]
            headers = f"POST /v1/{route} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {server.token}\r\n"
            writer.write(f"{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            response_headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(response_headers.lower().partition(b"content-length:")[2].split()[0]))
        key = route if response_headers.split()[1] == b"200" else "errors"
        latencies_ms[key].append(1000 * (time.perf_counter() - scheduled_time))

    connections, locks, scheduled_time = {}, defaultdict(asyncio.Lock), time.perf_counter() + rng.random()
    start_index = rng.randrange(len(routes))
    routes = cycle(routes[start_index:] + routes[:start_index])
    patient = {"notes": [{"text": note.text} for note, _ in rng.sample(notes, 2)]}
    async with asyncio.TaskGroup() as tasks:
        while should_continue():
            note, carets = rng.choice(notes)
            for caret in carets[rng.randrange(len(carets)) :]:
                await asyncio.sleep(scheduled_time - time.perf_counter())
                route = next(routes)
                field = "before" if route == "complete" else "text"
                body = {field: note.text[:caret], "section": note.section, "patient": patient}
                tasks.create_task(send_request(route, scheduled_time, json.dumps(body, ensure_ascii=False).encode()))
                scheduled_time += rng.uniform(0.5, 1.5) / REQUESTS_PER_SECOND
                if not should_continue():
                    break
    for _, writer in connections.values():
        writer.close()


def run_load_test(server, notes, routes, should_continue=None):
    """Apply load while `should_continue()` is true, or for `DURATION_SECONDS`, and return a summary line."""
    notes_with_carets = [(note, find_word_ends(note.text)) for note in notes]
    latencies_ms, deadline = defaultdict(list), time.perf_counter() + DURATION_SECONDS
    should_continue = should_continue or (lambda: time.perf_counter() < deadline)

    async def simulate_users():
        async with asyncio.TaskGroup() as tasks:
            for rng in map(random.Random, range(USER_COUNT)):
                tasks.create_task(_simulate_user(server, notes_with_carets, routes, should_continue, latencies_ms, rng))

    asyncio.run(simulate_users())
    request_count = sum(map(len, latencies_ms.values()))
    error_count = len(latencies_ms.pop("errors", []))
    results = (f"{route} {format_percentiles(values)}" for route, values in sorted(latencies_ms.items()))
    return f"{', '.join(results)}; {error_count} errors in {request_count:,}"


if __name__ == "__main__":
    test_notes = list(read_notes([Path(sys.argv[2])]))
    with ServerProcess(DataDirectory(Path(sys.argv[1]))) as server:
        for route_mix in COMPLETION_ROUTES, PANEL_ROUTES:
            print("median / p99:", run_load_test(server, test_notes, route_mix))
