"""Request counts and latencies, for Prometheus, the admin page and the log.

Only route patterns, status codes and client addresses are recorded, never request content.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily

from yibi.indexing.index_set import IndexManifest

_LATENCY_BUCKETS_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5]
_LATENCY_WINDOW_SIZE = 1000
_ERROR_LOG_INTERVAL_SECONDS = 10


class RequestMetrics:
    """Counts requests by route and status code, and measures the latency of the successful ones."""

    def __init__(self) -> None:
        self.start_time = time.time()
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._request_counter = Counter("yibi_requests", "Requests handled.", ["route", "status"], registry=registry)
        self._latency_histogram = Histogram(
            "yibi_request_seconds", "Request latency.", ["route"], registry=registry, buckets=_LATENCY_BUCKETS_SECONDS
        )
        self._recent_latencies: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_LATENCY_WINDOW_SIZE))
        self._next_log_times: dict[int, float] = {}  # by status code

    def record_request(self, route: str, status_code: int, duration_seconds: float, client_address: str) -> None:
        """Count a request to `route`. Record `duration_seconds` if it succeeded, or log `client_address` if not."""
        self._request_counter.labels(route, status_code).inc()
        if status_code < 400:
            self._latency_histogram.labels(route).observe(duration_seconds)
            self._recent_latencies[route].append(duration_seconds)
        elif (current_time := time.monotonic()) >= self._next_log_times.get(status_code, current_time):
            # Throttle the log, so that repeated errors cannot fill the disk.
            self._next_log_times[status_code] = current_time + _ERROR_LOG_INTERVAL_SECONDS
            logging.getLogger("yibi").warning("Returned %d to %s for %s", status_code, client_address, route)

    def get_route_statistics(self) -> list[dict[str, object]]:
        """Return each /v1 route's success count, error count, and recent p50 and p99 latency in milliseconds."""
        success_counts: defaultdict[str, int] = defaultdict(int)
        error_counts: defaultdict[str, int] = defaultdict(int)
        for metric_family in self._request_counter.collect():
            for sample in metric_family.samples:
                if sample.name.endswith("_total") and sample.labels["route"].startswith("/v1/"):
                    counts = success_counts if int(sample.labels["status"]) < 400 else error_counts
                    counts[sample.labels["route"]] += int(sample.value)
        return [
            {
                "route": route,
                "answered": success_counts[route],
                "refused": error_counts[route],
                "p50": self._get_latency_ms(route, quantile=0.5),
                "p99": self._get_latency_ms(route, quantile=0.99),
            }
            for route in sorted({*success_counts, *error_counts})
        ]

    def render_metrics(self, manifest: IndexManifest) -> bytes:
        """Return the request metrics and the counts in `manifest`, in the Prometheus text format."""
        return generate_latest(self._registry) + generate_latest(_IndexCollector(manifest))

    def _get_latency_ms(self, route: str, quantile: float) -> float | None:
        """Return `quantile` of the recent latencies of `route`, or None if no request to it has succeeded."""
        latencies = sorted(self._recent_latencies[route].copy())
        return 1000 * latencies[int(quantile * len(latencies))] if latencies else None


class _IndexCollector:
    """Exposes the counts in an index manifest as Prometheus gauges."""

    def __init__(self, manifest: IndexManifest) -> None:
        self._manifest = manifest

    def collect(self) -> Iterator[GaugeMetricFamily]:
        manifest = self._manifest
        yield GaugeMetricFamily("yibi_library_sections", "Note sections in the active indexes.", manifest.notes)
        yield GaugeMetricFamily("yibi_library_patients", "Patients in the active indexes.", manifest.patients)
        yield GaugeMetricFamily(
            "yibi_library_is_examples", "1 if the indexes were built from the example notes.", manifest.from_examples
        )
