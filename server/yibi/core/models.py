"""The Pydantic base class for request bodies."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

MAX_TEXT_LENGTH = 100_000


class RequestModel(BaseModel):
    """Base model for request data. Null fields are treated as absent, and numbers are coerced to strings."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_max_length=MAX_TEXT_LENGTH)

    @model_validator(mode="before")
    @classmethod
    def _drop_null_fields(cls, fields: Any) -> Any:
        """Return `fields` without the entries whose value is None, so that their defaults apply."""
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None}
        return fields
