"""Tests for the process pool."""

import os
import subprocess
import sys
from functools import partial

import pytest
from filelock import FileLock

from yibi.core.errors import YibiError
from yibi.core.files import decode_text
from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ignore_progress

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="the pool starts no workers on a single core")
LARGE_CHARACTER_COUNT = 10**9

LOCK_HOLDER_SCRIPT = """
import sys
from functools import partial
from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ignore_progress
job_source = f"import filelock, time; (lock := filelock.FileLock({sys.argv[1]!r})).acquire()"
job_source += "; print(flush=True); time.sleep(60)"
run_in_process_pool([partial(exec, job_source), int], 10**9, ignore_progress, "")
"""


def test_pool_runs_large_input_in_workers_and_preserves_order():
    worker_pid, *numbers = run_in_process_pool(
        [os.getpid, *(partial(int, number) for number in range(9))], LARGE_CHARACTER_COUNT, ignore_progress, ""
    )
    assert (worker_pid != os.getpid(), numbers) == (True, list(range(9)))


def test_pool_raises_yibi_error_when_worker_fails_or_exits():
    with pytest.raises(YibiError, match=r"a\.txt"):
        run_in_process_pool(
            [int, partial(decode_text, b"\0\xff\xff", "a.txt")], LARGE_CHARACTER_COUNT, ignore_progress, ""
        )
    with pytest.raises(YibiError, match="worker process terminated"):
        run_in_process_pool([int, partial(os._exit, 9)], LARGE_CHARACTER_COUNT, ignore_progress, "")


def test_pool_workers_exit_when_parent_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", LOCK_HOLDER_SCRIPT, tmp_path / "lock"], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.kill()
    with FileLock(tmp_path / "lock", timeout=20) as lock:
        assert lock.is_locked
