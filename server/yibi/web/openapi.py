"""Generation of the OpenAPI document from the /v1 routes' request and response models."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

from yibi import __version__
from yibi.web.errors import STATUS_DESCRIPTIONS, ErrorResponse
from yibi.web.routes import ROUTES
from yibi.web.schemas import HealthResponse


class _RequestSchemaGenerator(GenerateJsonSchema):
    """Documents the coercions of `RequestModel` that Pydantic omits: a number for a string, and null for a default."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | ({"type": ["string", "number"]} if self.mode == "validation" else {})

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if self.mode == "validation" and schema["schema"]["type"] != "nullable":
            schema = {**schema, "schema": core_schema.nullable_schema(schema["schema"])}
        return super().default_schema(schema)


@cache
def build_openapi_document() -> dict[str, Any]:
    """Return the OpenAPI 3.1 document for /v1/health and `ROUTES`."""
    models: list[tuple[type, JsonSchemaMode]] = [(HealthResponse, "serialization"), (ErrorResponse, "serialization")]
    for route in ROUTES.values():
        models += [(route.request_model, "validation"), (route.response_model, "serialization")]
    schemas, definitions = TypeAdapter.json_schemas(
        [(model, mode, TypeAdapter(model)) for model, mode in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=_RequestSchemaGenerator,
    )

    def build_content(model: type, mode: JsonSchemaMode = "serialization") -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schemas[model, mode]}}}

    def build_responses(response_model: type) -> dict[str, Any]:
        error_responses = {status: {"$ref": f"#/components/responses/{status}"} for status in STATUS_DESCRIPTIONS}
        return {"200": {"description": "The request succeeded.", **build_content(response_model)}, **error_responses}

    health_operation = {
        "operationId": "health",
        "summary": "Return whether the server is ready, and validate the token if one is sent.",
        "security": [{}, {"token": []}],
        "responses": build_responses(HealthResponse),
    }
    paths: dict[str, Any] = {"/v1/health": {"get": health_operation}}
    for path, route in ROUTES.items():
        paths[path] = {
            "post": {
                "operationId": route.operation_id,
                "summary": route.handler.__doc__,
                "requestBody": {"required": True, **build_content(route.request_model, "validation")},
                "responses": build_responses(route.response_model),
            }
        }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Yibi",
            "version": __version__,
            "description": "Offsets count Unicode code points, and end offsets are exclusive.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "responses": {
                status: {"description": description, **build_content(ErrorResponse)}
                for status, description in STATUS_DESCRIPTIONS.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
