"""The user-facing exception type, and helpers that format error messages."""

from pydantic import ValidationError

_MAX_LISTED_COUNT = 20


class YibiError(Exception):
    """An error that the user can correct. The message states the cause and, where possible, the fix.

    A client translates the error by its stable `code`, formatting the translation with `parameters`.
    """

    def __init__(self, message: str, code: str = "invalid_request", **parameters: object) -> None:
        super().__init__(message)
        self.code = code
        self.parameters = {name: str(value) for name, value in parameters.items()}


class UnavailableError(YibiError):
    """A failure on the server's side, which a different request would not avoid."""


def format_validation_error(error: ValidationError) -> str:
    """Return the field path and message of the first failure in `error`.

    The input value is omitted because it may contain clinical text.
    """
    first_error = error.errors(include_input=False)[0]
    field_path = ".".join(map(str, first_error["loc"]))
    return f"{field_path}: {first_error['msg']}" if field_path else first_error["msg"]


def convert_validation_error(error: ValidationError) -> YibiError:
    """Return the first failure in `error` as a `YibiError` whose `field` parameter is the innermost field name."""
    first_error = error.errors(include_input=False)[0]
    field_name = next((part for part in reversed(first_error["loc"]) if isinstance(part, str)), "")
    if max_length := first_error.get("ctx", {}).get("max_length"):
        return YibiError(format_validation_error(error), "field_too_long", field=field_name, maximum=max_length)
    return YibiError(format_validation_error(error), "invalid_field", field=field_name)


def format_truncated_list(messages: list[str]) -> str:
    """Join the first `_MAX_LISTED_COUNT` of `messages` with newlines, followed by a count of the omitted ones."""
    summary_lines = [f"... and {len(messages) - _MAX_LISTED_COUNT} more"] if len(messages) > _MAX_LISTED_COUNT else []
    return "\n".join(messages[:_MAX_LISTED_COUNT] + summary_lines)
