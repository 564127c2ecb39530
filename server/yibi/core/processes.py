"""A process pool for CPU-bound jobs. Workers run at low priority to keep a server on the same machine responsive."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from yibi.core.errors import YibiError
from yibi.core.progress import ProgressReporter

_MAX_PROCESS_COUNT = 8  # Each worker loads its own model and dictionary.
_MIN_PARALLEL_CHARACTER_COUNT = 100_000  # Smaller inputs finish sooner than a pool can start.


def run_in_process_pool[Result](
    jobs: Sequence[Callable[[], Result]], character_count: int, progress: ProgressReporter, description: str
) -> list[Result]:
    """Run `jobs` and return their results in order, reporting to `progress` under `description`.

    `character_count` is the total length of the jobs' input. Small inputs run in the calling process.
    """
    process_count = min(len(jobs), os.cpu_count() or 1, _MAX_PROCESS_COUNT)
    if process_count < 2 or character_count < _MIN_PARALLEL_CHARACTER_COUNT:
        return [job() for job in progress(jobs, description)] if jobs else []
    pool = ProcessPoolExecutor(process_count, multiprocessing.get_context("spawn"), _initialize_worker)
    try:
        return [future.result() for future in progress([pool.submit(job) for job in jobs], description)]
    except BrokenProcessPool:
        raise YibiError(
            "A worker process terminated unexpectedly, possibly out of memory. Retry the command."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


class IsolatedWorker:
    """Runs jobs one at a time in a child process, which starts on first use, so that they can crash or time out."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def run[Result](self, job: Callable[[], Result], timeout_seconds: float) -> Result:
        """Return the result of `job`. Raise `TimeoutError` after `timeout_seconds`, or `BrokenProcessPool`."""
        with self._lock:
            self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _initialize_worker)
            try:
                return self._pool.submit(job).result(timeout_seconds)
            except TimeoutError, BrokenProcessPool:
                self._pool.kill_workers()
                self._pool = None
                raise


def lower_process_priority() -> None:
    """Lower the scheduling priority of this process, so that a server takes precedence when cores are scarce."""
    if sys.platform == "win32":
        import ctypes

        process_handle, below_normal_priority_class = ctypes.c_void_p(-1), 0x4000
        ctypes.windll.kernel32.SetPriorityClass(process_handle, below_normal_priority_class)
    else:
        os.nice(max(0, 10 - os.nice(0)))  # A worker may have inherited the niceness already.


def _initialize_worker() -> None:
    """Configure the priority, garbage collection and termination of a new worker process."""
    lower_process_priority()
    gc.set_threshold(100_000)  # A job allocates millions of objects but almost no reference cycles.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C terminates the worker without a traceback.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent process does, so that a killed import leaves no worker writing to the data directory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
