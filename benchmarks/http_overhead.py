"""Measure the server's start-up time and the HTTP overhead of a request.

    python -m benchmarks.http_overhead [dist/yibi/yibi]

If cheroot is installed, the same Flask application is also timed under it.
"""

import importlib.util
import json
import multiprocessing
import statistics
import sys
import tempfile
import threading
from itertools import repeat, takewhile
from pathlib import Path

from benchmarks.timing import format_percentiles, time_requests, time_startup
from tests.support.http_servers import find_free_port
from tests.support.server import YIBI_COMMAND, ApiClient, ServerProcess

from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.progress import ignore_progress
from yibi.core.settings import ServerSettings
from yibi.startup import create_service
from yibi.web.app import WebApplication

REQUEST_BODIES = {
    "health": None,
    "complete": json.dumps({"before": "患者神志清楚，精神"}).encode(),
    "slots": json.dumps({"text": "体温〔体温〕℃"}).encode(),
}


def print_latencies(server_name, client):
    for route, body in REQUEST_BODIES.items():
        print(f"{server_name} {route}, median / p99:", format_percentiles(time_requests(client, route, [body] * 1000)))


def serve_with_cheroot(data_directory, port, ready_event):
    from cheroot.wsgi import Server

    application = WebApplication(create_service(data_directory, ignore_progress), ServerSettings())
    server = Server(("127.0.0.1", port), application.app)
    server.prepare()
    ready_event.set()
    server.serve()


def measure_cheroot(data_directory, token):
    port, ready_event = find_free_port(), multiprocessing.Event()
    process = multiprocessing.Process(target=serve_with_cheroot, args=(data_directory, port, ready_event))
    process.start()
    try:
        assert ready_event.wait(timeout=60), "cheroot did not start within 60 s"
        print_latencies("cheroot", ApiClient(port, token))
    finally:
        process.kill()


def main(data_directory, program):
    print(f"first start, to the first completion: {time_startup(data_directory, program=program):.2f} s")
    startup_seconds = statistics.median(time_startup(data_directory, program=program) for _ in range(5))
    print(f"later starts, median of 5: {startup_seconds:.2f} s")
    with ServerProcess(data_directory, program=program) as server:
        print_latencies("yibi serve", server)
        if importlib.util.find_spec("cheroot"):
            measure_cheroot(data_directory, server.token)
        files = {path.name: path.read_bytes() for path in (RESOURCES_DIRECTORY / "notes").glob("*.jsonl")}
        import_thread = threading.Thread(target=server.run_job, args=["import", files])
        import_thread.start()
        bodies = takewhile(lambda _: import_thread.is_alive(), repeat(REQUEST_BODIES["complete"]))
        print("yibi serve complete during an import:", format_percentiles(time_requests(server, "complete", bodies)))
        assert server.send_admin_request("status").json["job"]["state"] == "done"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(DataDirectory(Path(temporary_directory)), sys.argv[1:] or YIBI_COMMAND)
