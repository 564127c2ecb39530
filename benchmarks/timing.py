"""HTTP timing shared by the benchmarks."""

import time
from contextlib import closing
from itertools import accumulate

import numpy as np
from tests.support.server import ServerProcess

from yibi.text.segmentation import segment_words


def time_requests(client, route, bodies):
    """Send `bodies` to `/v1/{route}` on one persistent connection, and return the latencies in milliseconds."""
    latencies_ms, headers = [], {"Authorization": f"Bearer {client.token}"}
    with closing(client.open_connection()) as connection:
        for body in bodies:
            start_time = time.perf_counter()
            connection.request("POST" if body else "GET", f"/v1/{route}", body, headers)
            response = connection.getresponse()
            response.read()
            latencies_ms.append(1000 * (time.perf_counter() - start_time))
            assert response.status == 200
    return latencies_ms


def time_startup(data_directory, **server_options):
    """Return the seconds from starting a server on `data_directory` to its first completion."""
    start_time = time.perf_counter()
    with ServerProcess(data_directory, **server_options) as server:
        assert server.send_request("/v1/complete", {"before": "患者"}).status == 200
        return time.perf_counter() - start_time


def format_percentiles(latencies_ms):
    """Return the median and the 99th percentile of `latencies_ms` as text."""
    return "{:.2f} / {:.1f} ms".format(*np.percentile(latencies_ms, [50, 99]))


def find_word_ends(text):
    """Return the offset after each word of `text`: the caret positions at which an input method commits."""
    return list(accumulate(map(len, segment_words(text))))
