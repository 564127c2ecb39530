"""Waiting for asynchronous conditions."""

import time


def wait_until(predicate, timeout_seconds=15):
    """Poll `predicate` and return its first truthy result. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} s; last result: {result!r}"
        time.sleep(0.02)
    return result
