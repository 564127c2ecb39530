"""Run each job in a subprocess, so that it does not delay users' requests.

The request and its files go through a pipe, because raw notes must never be written to disk. The subprocess replies
with one line of JSON for each status update.
"""

import atexit
import contextlib
import logging
import os
import subprocess
import sys
import threading
from typing import IO, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError, convert_validation_error

_MAX_REQUEST_BYTES = 4 * 2**20


class UploadedFile(BaseModel):
    name: str = Field(min_length=1, max_length=1000)
    size: int = Field(ge=0)


class JobRequest(BaseModel):
    """One line of JSON, followed in the stream by the content of `files`. A lexicon job with no file removes it."""

    action: Literal["import", "preview", "lexicon", "lexicon_preview", "remove_batch"]
    files: list[UploadedFile] = Field(default=[], max_length=20_000)
    text_columns: list[str] = []
    id_column: str | None = None
    id_from: Literal["file", "folder"] | None = None
    department: str | None = None
    lexicon: str = Field(default="", max_length=200)
    batch: int = 0  # the id of the batch to remove

    @classmethod
    def from_stream(cls, stream: IO[bytes]) -> Self:
        """Parse the next line of `stream`. Raise `YibiError` if it is not a valid request."""
        try:
            return cls.model_validate_json(stream.readline(_MAX_REQUEST_BYTES))
        except ValidationError as error:
            raise convert_validation_error(error) from None

    @property
    def payload_size(self) -> int:
        """Return the total declared size of `files`, in bytes."""
        return sum(file.size for file in self.files)


class JobStatus(BaseModel):
    """The progress or the result of a job. The admin page reads these fields by name."""

    action: str
    state: Literal["running", "done", "failed"] = "running"
    step: str = ""
    share: float = 0  # the completed fraction of `step`
    counts: dict[str, int] = {}
    skipped: list[str] = []
    sample: list[dict[str, object]] = []  # the de-identified rows of a preview
    terms: list[str] = []  # a sample of the terms of a lexicon preview
    error: str = ""
    code: str = ""  # of `error`


class JobRunner:
    """Run one job at a time on `data_directory`, and expose the latest `status`."""

    def __init__(self, data_directory: DataDirectory) -> None:
        self._data_directory = data_directory
        self._job_lock = threading.Lock()
        self.status: JobStatus | None = None

    def start_job(self, request: JobRequest, payload: bytes) -> None:
        """Start `request` in the background. `payload` is the concatenated content of its files."""
        if len(payload) != request.payload_size:
            raise YibiError(
                f"Received {len(payload):,} bytes, but the declared file sizes total {request.payload_size:,} bytes. "
                "Select the files again.",
                "upload_incomplete",
            )
        if not self._job_lock.acquire(blocking=False):
            raise YibiError("An import is running. Try again when it has finished.", "job_running")
        self.status = JobStatus(action=request.action)
        threading.Thread(target=self._run_and_record, args=[request, payload], daemon=True).start()

    def _run_and_record(self, request: JobRequest, payload: bytes) -> None:
        """Run `request`, then log and publish its final status and release the job lock."""
        status = JobStatus(action=request.action)
        try:
            status = self._run_subprocess(request, payload) or status
        finally:
            if status.state == "running":
                message = "The import was interrupted. Run it again."
                status = JobStatus(action=request.action, state="failed", error=message, code="job_interrupted")
            logging.getLogger("yibi").info("Admin job %s: %s %s", status.action, status.state, status.counts)
            self.status = status
            self._job_lock.release()

    def _run_subprocess(self, request: JobRequest, payload: bytes) -> JobStatus | None:
        """Send `request` and `payload` to `yibi job`, and return the last status that it wrote, if any."""
        program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "yibi"]
        environment = os.environ | {"YIBI_HOME": str(self._data_directory.root), "OMP_NUM_THREADS": "1"}
        status = None
        with subprocess.Popen(
            [*program, "job"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        ) as process:
            assert process.stdin
            assert process.stdout
            atexit.register(process.kill)  # an import can be killed safely at any point
            with contextlib.suppress(OSError), process.stdin:
                process.stdin.writelines([request.model_dump_json().encode(), b"\n", payload])
            for line in process.stdout:
                status = JobStatus.model_validate_json(line)
                # The final status is published only after the process has exited and released the write lock.
                if status.state == "running":
                    self.status = status
        atexit.unregister(process.kill)
        return status
