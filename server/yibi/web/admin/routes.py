"""The /admin/api routes."""

import io
import logging
import threading
import time
from typing import Annotated

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from pydantic import Field, StringConstraints

from yibi import __version__
from yibi.blocklist import compile_phrase, read_blocklist, write_blocklist
from yibi.core.models import RequestModel
from yibi.extension.manifest import Browser
from yibi.extension.package import build_extension_files, create_zip
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY
from yibi.indexing.search import find_suggestible_texts
from yibi.jobs.runner import JobRequest, JobRunner
from yibi.notes.store import DATABASE_FILENAME, open_note_store
from yibi.patient.models import NoteContext
from yibi.web.app import WebApplication
from yibi.web.limits import MAX_UPLOAD_BYTES


class TryRequest(RequestModel):
    text: str = Field(max_length=5000)


class BlocklistRequest(RequestModel):
    # The blocklist file has one phrase per line, so line breaks and control characters are invalid.
    phrase: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00-\x1f\x7f-\x9f\u2028\u2029]+$")
    ]
    withdrawn: bool


class ExtensionRequest(RequestModel):
    sites: list[str] = Field(max_length=100)
    server: str
    browser: Browser


def create_admin_blueprint(application: WebApplication) -> Blueprint:
    """Return a blueprint with the admin API of `application`. The caller must add authentication."""
    blueprint = Blueprint("api", __name__)
    service, data_directory = application.service, application.service.data_directory
    job_runner, blocklist_lock = JobRunner(data_directory), threading.Lock()

    @blueprint.get("/status")
    def get_status() -> ResponseReturnValue:
        job_status = job_runner.status
        return {
            "version": __version__,
            "seconds_up": time.time() - application.metrics.start_time,
            "routes": application.metrics.get_route_statistics(),
            "indexes": service.active_indexes.get().manifest.model_dump(),
            "model": {
                "is_starter": application.reloader.model_directory == DEFAULT_MODEL_DIRECTORY,
                "parts": service.extractor.summary,
            },
            "withdrawn": read_blocklist(data_directory),
            "job": job_status and job_status.model_dump(),
            "sites": application.settings.sites,
            "largest_upload": MAX_UPLOAD_BYTES,
        }

    @blueprint.get("/library")
    def get_library_statistics() -> ResponseReturnValue:
        """Return section counts, lexicons and batches. This is separate from /status because an import blocks it."""
        if not (data_directory.root / DATABASE_FILENAME).exists():
            return {"census": [], "lexicons": [], "batches": []}
        with open_note_store(data_directory) as note_store:
            return {
                "census": note_store.count_sections(),
                "lexicons": list(note_store.count_lexicon_terms().items()),
                "batches": note_store.batches.list_batches(),
            }

    @blueprint.post("/jobs")
    def start_job() -> ResponseReturnValue:
        """Start a background job. The body is a `JobRequest` as one JSON line, followed by the bytes of its files."""
        request.max_content_length = MAX_UPLOAD_BYTES
        body = io.BytesIO(request.get_data(cache=False))
        job_runner.start_job(JobRequest.from_stream(body), body.read())
        return {}, 202

    @blueprint.post("/withdrawn")
    def update_blocklist() -> ResponseReturnValue:
        """Add `phrase` to the blocklist if `withdrawn` is true, or remove it. Return the `matches` that it blocks."""
        body = BlocklistRequest.model_validate_json(request.get_data())
        with blocklist_lock:
            other_phrases = [phrase for phrase in read_blocklist(data_directory) if phrase != body.phrase]
            write_blocklist(data_directory, [*other_phrases, body.phrase] if body.withdrawn else other_phrases)
        logging.getLogger("yibi").info("The admin page %s a phrase", "blocked" if body.withdrawn else "unblocked")
        if not body.withdrawn:
            return {"matches": []}
        return {
            "matches": find_suggestible_texts(service.active_indexes.get(), body.phrase, compile_phrase(body.phrase))
        }

    @blueprint.post("/try")
    def analyze_text() -> ResponseReturnValue:
        """Return the entities and relations in `text`, and the completions at its end."""
        text = TryRequest.model_validate_json(request.get_data()).text
        extraction = service.extractor.extract(text)
        suggestions = [completion.text for completion in service.get_completions(text, "", NoteContext())]
        return {"entities": extraction.entities, "relations": extraction.relations, "suggestions": suggestions}

    @blueprint.post("/extension")
    def download_extension() -> Response:
        """Return a zip of the extension for `browser`, configured with `sites`, `server` and the API token."""
        body = ExtensionRequest.model_validate_json(request.get_data())
        files = build_extension_files(body.sites, body.server, application.authenticator.get_token(), body.browser)
        return Response(create_zip(files), mimetype="application/zip")

    return blueprint
