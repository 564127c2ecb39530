"""Assembly of the Flask application."""

import mimetypes
import time
from wsgiref.types import WSGIEnvironment

from flask import Flask, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from werkzeug.exceptions import HTTPException

from yibi.core.settings import ServerSettings
from yibi.extension import BUILD_DIRECTORY
from yibi.service import AssistantService
from yibi.web.auth import OriginPolicy, TokenAuthenticator
from yibi.web.errors import handle_error
from yibi.web.limits import MAX_BODY_BYTES, BodySizePolicy
from yibi.web.metrics import RequestMetrics
from yibi.web.openapi import build_openapi_document
from yibi.web.reloader import ServiceReloader
from yibi.web.routes import create_api_blueprint

START_TIME_KEY = "yibi.start_time"  # in the WSGI environ: `time.perf_counter()` when the request's headers arrived


class WebApplication:
    """The Flask application that exposes `service`, with the components that the HTTP server and admin page share."""

    def __init__(
        self, service: AssistantService, settings: ServerSettings, metrics: RequestMetrics | None = None
    ) -> None:
        self.service = service
        self.settings = settings
        self.metrics = metrics or RequestMetrics()
        self.reloader = ServiceReloader(service)
        self.authenticator = TokenAuthenticator(service.data_directory, "writer")
        self.body_size_policy = BodySizePolicy()
        self.body_size_policy.add_limit(self.authenticator, MAX_BODY_BYTES)
        self._origin_policy = OriginPolicy([settings.url_host, *settings.names], settings.sites)
        self.app = self._create_flask_app()

    def create_error_response(self, environ: WSGIEnvironment, error: HTTPException) -> Response:
        """Return the response for `error` to the request in `environ`, without dispatching it to a route.

        Like any response, it is counted in the metrics and has the CORS headers that let a browser read it. An invalid
        Host or Origin header takes precedence over `error`.
        """
        with self.app.request_context(environ):
            try:
                self._origin_policy.validate_request()
            except HTTPException as origin_error:
                error = origin_error
            return self.app.process_response(self.app.make_response(handle_error(error)))

    def _create_flask_app(self) -> Flask:
        mimetypes.add_type("text/javascript", ".js")  # the Windows registry often maps it to text/plain
        app = Flask("yibi", static_folder=BUILD_DIRECTORY / "embed", static_url_path="/embed")
        app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
        self._origin_policy.init_app(app)
        app.after_request(self._record_metrics)
        app.after_request(_add_security_headers)
        app.register_error_handler(Exception, handle_error)
        app.register_blueprint(create_api_blueprint(self.service, self.authenticator))
        app.add_url_rule("/v1/openapi.json", "openapi", build_openapi_document)
        app.add_url_rule("/metrics", "metrics", self._serve_metrics)
        return app

    def _serve_metrics(self) -> Response:
        self.authenticator.require_token()
        body = self.metrics.render_metrics(self.service.active_indexes.get().manifest)
        return Response(body, content_type=CONTENT_TYPE_PLAIN_0_0_4)

    def _record_metrics(self, response: Response) -> Response:
        url_rule, environ, end_time = request.url_rule, request.environ, time.perf_counter()
        if environ["REQUEST_METHOD"] != "OPTIONS":
            self.metrics.record_request(
                route=url_rule.rule if url_rule else "other",
                status_code=response.status_code,
                duration_seconds=end_time - environ.get(START_TIME_KEY, end_time),
                client_address=environ.get("REMOTE_ADDR", ""),
            )
        return response


def _add_security_headers(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
