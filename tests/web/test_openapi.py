"""Valid and invalid requests generated from the schemas get the responses that the OpenAPI document specifies."""

import shutil

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory
from yibi.core.settings import ServerSettings
from yibi.service import AssistantService
from yibi.web.admin import register_admin_page
from yibi.web.admin.routes import BlocklistRequest, ExtensionRequest, TryRequest
from yibi.web.app import WebApplication
from yibi.web.openapi import build_openapi_document
from yibi.web.routes import ROUTES

ADMIN_REQUEST_MODELS = {
    "/admin/api/try": TryRequest,
    "/admin/api/withdrawn": BlocklistRequest,
    "/admin/api/extension": ExtensionRequest,
}
# These can reject a schema-valid body: a schema cannot require a span to be inside its text, or valid FHIR.
ROUTES_WITH_EXTRA_VALIDATION = {"/v1/extract", "/v1/fhir", "/v1/phrases/save"}
CONFORMANCE_CHECKS = [
    checks.status_code_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]

limit_examples = settings(max_examples=5, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def application(shared_imported_directory, tmp_path_factory):
    root = shutil.copytree(shared_imported_directory.root, tmp_path_factory.mktemp("openapi") / "home")
    application = WebApplication(AssistantService(DataDirectory(root)), ServerSettings())
    register_admin_page(application)
    return application


@pytest.fixture(scope="module")
def schema(application):
    statuses_by_check = {"negative_data_rejection": [400, 401, 413], "positive_data_acceptance": [200, 413]}
    check_options = {check: {"expected-statuses": statuses} for check, statuses in statuses_by_check.items()}
    config = schemathesis.Config.from_dict({"checks": check_options})
    return schemathesis.openapi.from_wsgi("/v1/openapi.json", application.app, config=config)


def build_auth_headers(application, role):
    return {"Authorization": f"Bearer {get_or_create_token(application.service.data_directory, role)}"}


@pytest.mark.parametrize("route", ROUTES)
@limit_examples
@given(data=st.data())
def test_api_routes_conform_to_openapi_document(application, schema, route, data):
    for mode in schemathesis.GenerationMode:
        case = data.draw(schema[route]["POST"].as_strategy(generation_mode=mode))
        acceptance_checks = [] if route in ROUTES_WITH_EXTRA_VALIDATION else [checks.positive_data_acceptance]
        case.call_and_validate(
            headers=build_auth_headers(application, "writer"), checks=[*CONFORMANCE_CHECKS, *acceptance_checks]
        )


@pytest.mark.parametrize("route", ADMIN_REQUEST_MODELS)
@limit_examples
@given(data=st.data())
def test_admin_routes_return_200_or_400(application, route, data):
    body_schema = ADMIN_REQUEST_MODELS[route].model_json_schema(ref_template="#/components/schemas/{model}")
    post_operation = {
        "requestBody": {"required": True, "content": {"application/json": {"schema": body_schema}}},
        "responses": {},
    }
    document = build_openapi_document() | {"paths": {route: {"post": post_operation}}, "security": []}
    admin_schema = schemathesis.openapi.from_dict(document | {"components": {"schemas": body_schema.pop("$defs", {})}})
    case = data.draw(admin_schema[route]["POST"].as_strategy())
    response = application.app.test_client().post(
        route, json=case.body, headers=build_auth_headers(application, "admin")
    )
    assert response.status_code in (200, 400)


def test_openapi_document_allows_number_for_string_and_null_for_list():
    properties = build_openapi_document()["components"]["schemas"]["Patient-Input"]["properties"]
    assert properties["age"]["anyOf"][0]["type"] == ["string", "number"]
    assert {"type": "null"} in properties["notes"]["anyOf"]
