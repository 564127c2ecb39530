"""Conversion of exceptions to JSON error responses."""

import logging
import traceback

from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from yibi.core.errors import UnavailableError, YibiError, convert_validation_error

STATUS_DESCRIPTIONS = {
    "400": "The request body is invalid, or the Host header is not an allowed host name.",
    "401": "The bearer token is missing or invalid.",
    "403": "The Origin header is not an allowed origin, or a read-only replica received a write request.",
    "413": "The request body exceeds the size limit.",
    "429": "The client address exceeded the rate limit.",
    "503": "The request queue is full, or the phrase database is locked or damaged.",
}
_CODES_BY_STATUS = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    413: "request_too_large",
    429: "rate_limited",
    503: "server_busy",
}


class ErrorResponse(BaseModel):
    error: str
    code: str
    parameters: dict[str, str]


def handle_error(error: Exception) -> ResponseReturnValue:
    """Return the JSON body and status code for `error`. An unexpected error is logged and becomes a 500."""
    if isinstance(error, HTTPException):
        headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
        status_code = error.code or 500
        code = _CODES_BY_STATUS.get(status_code, "invalid_request")
        return _create_body(YibiError(error.description or "", code)), status_code, headers
    if isinstance(error, ValidationError):
        return _create_body(convert_validation_error(error)), 400
    if isinstance(error, YibiError):
        return _create_body(error), 503 if isinstance(error, UnavailableError) else 400
    # Omit the exception's message, which may quote the request.
    logging.getLogger("yibi").error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return _create_body(
        YibiError("Internal server error. See the server log for the traceback.", "internal_error")
    ), 500


def _create_body(error: YibiError) -> dict[str, object]:
    return ErrorResponse(error=str(error), code=error.code, parameters=error.parameters).model_dump()
