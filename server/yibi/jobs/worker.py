"""Execute one job request, in the subprocess that `JobRunner` starts."""

import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import IO

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError, format_truncated_list
from yibi.core.processes import lower_process_priority
from yibi.importers import ImportContext, ImportOptions, read_notes
from yibi.importers.files import InputFile, is_system_file
from yibi.importers.lexicon import read_lexicon
from yibi.jobs.runner import JobRequest, JobStatus
from yibi.notes.ingest import preview_import, split_note_sections
from yibi.notes.linking import number_patients
from yibi.notes.models import RawNote

_MAX_SAMPLE_SIZE = 20  # of preview rows
_MAX_TERM_SAMPLE_SIZE = 100
_MAX_PREVIEW_TEXT_LENGTH = 2000
_STATUS_INTERVAL_SECONDS = 0.2


class JobWorker:
    """Read a request and its files from `request_stream`, and write status updates to `status_stream`."""

    def __init__(self, data_directory: DataDirectory, request_stream: IO[bytes], status_stream: IO[bytes]) -> None:
        self._data_directory, self._status_stream = data_directory, status_stream
        self._request = JobRequest.from_stream(request_stream)
        uploads = [(file.name, request_stream.read(file.size)) for file in self._request.files]
        received_size = sum(len(content) for _, content in uploads)
        if received_size != self._request.payload_size:
            raise YibiError(
                f"The server closed the pipe after {received_size:,} of {self._request.payload_size:,} bytes."
            )
        self._input_files = [
            InputFile.from_bytes(name, content) for name, content in uploads if not is_system_file(name)
        ]
        self._status = JobStatus(action=self._request.action)

    def run(self) -> None:
        """Execute the request at low priority, and write a final status of "done" or "failed"."""
        lower_process_priority()
        status = self._status
        try:
            if self._request.action == "lexicon":
                self._update_lexicon()
            elif self._request.action == "lexicon_preview":
                self._preview_lexicon()
            elif self._request.action == "remove_batch":
                self._remove_batch()
            else:
                self._import_or_preview_notes()
            status.state = "done"
        except (YibiError, OSError) as error:
            status.state, status.error = "failed", str(error)
            status.code = error.code if isinstance(error, YibiError) else "file_error"
        except Exception as error:
            # Log the traceback without the exception message, which may quote a note.
            print(type(error).__name__, *traceback.format_tb(error.__traceback__), sep="\n", file=sys.stderr)
            status.state, status.error = "failed", "Internal error. The server log has the traceback."
            status.code = "internal_error"
        self._write_status()

    def _import_or_preview_notes(self) -> None:
        """Read the notes in the uploaded files, then import or preview them as the request specifies."""
        request = self._request
        options = ImportOptions(
            tuple(request.text_columns), request.id_column, request.id_from, department=request.department
        )
        import_context = ImportContext(options)
        notes = list(read_notes(self._input_files, import_context))
        self._status.skipped = format_truncated_list(import_context.skip_messages).splitlines()
        if not notes:
            raise YibiError("No notes were found, and nothing was changed.", "no_notes")
        if request.action == "preview":
            self._preview_notes(notes)
        else:
            from yibi.indexing.operations import import_notes  # slow to import, and a preview does not need it

            self._status.counts = asdict(import_notes(self._data_directory, notes, self._report_progress))

    def _preview_notes(self, notes: list[RawNote]) -> None:
        """Put the counts and a de-identified sample of `notes` in the status."""
        sections = list(split_note_sections(notes))
        self._status.counts = {
            "sections": len(sections),
            "patients": max(number_patients(sections), default=0),
            "without_patient": sum(not section.patient_id for section in sections),
        }
        rows = preview_import(notes, _MAX_SAMPLE_SIZE)
        self._status.sample = [{**row, "text": row["text"][:_MAX_PREVIEW_TEXT_LENGTH]} for row in rows]

    def _remove_batch(self) -> None:
        """Undo the import that the request names."""
        from yibi.indexing.operations import remove_batches

        deleted_count = remove_batches(self._data_directory, [self._request.batch], self._report_progress)
        self._status.counts = {"deleted": deleted_count}

    def _update_lexicon(self) -> None:
        """Replace the lexicon that the request names with the terms in the uploaded files."""
        from yibi.indexing.operations import set_lexicon

        terms = self._read_terms()
        set_lexicon(self._data_directory, self._request.lexicon, terms, self._report_progress)
        self._status.counts = {"terms": len(terms)}

    def _preview_lexicon(self) -> None:
        """Put the count and an evenly spaced sample of the uploaded terms in the status."""
        terms = self._read_terms()
        self._status.counts = {"terms": len(terms)}
        self._status.terms = terms[:: len(terms) // _MAX_TERM_SAMPLE_SIZE + 1]

    def _read_terms(self) -> list[str]:
        column = next(iter(self._request.text_columns), None)
        return [term for input_file in self._input_files for term in read_lexicon(input_file, column)]

    def _report_progress[Step](self, steps: Sequence[Step], description: str) -> Iterator[Step]:
        """Yield `steps`, and periodically write a status with `description` and the completed fraction."""
        last_write_time = float("-inf")
        for step_index, step in enumerate(steps):
            if time.monotonic() - last_write_time > _STATUS_INTERVAL_SECONDS:
                last_write_time = time.monotonic()
                self._status.step, self._status.share = description, step_index / len(steps)
                self._write_status()
            yield step

    def _write_status(self) -> None:
        self._status_stream.write(self._status.model_dump_json().encode() + b"\n")
        self._status_stream.flush()
