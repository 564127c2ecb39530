"""Cooperative scheduling that pauses long requests while a completion request runs.

Threads share the GIL. NumPy releases it dozens of times during a completion, and each time a busy thread would hold it
for a millisecond.
"""

import threading

_MAX_WAIT_SECONDS = 0.02  # Bounded, so that continuous completions cannot starve other requests.

completions_idle = threading.Event()
completions_idle.set()


def yield_to_completions() -> None:
    """Block while a completion is running, for at most `_MAX_WAIT_SECONDS`.

    Long computations should call this every 1 to 2 milliseconds.
    """
    completions_idle.wait(_MAX_WAIT_SECONDS)
