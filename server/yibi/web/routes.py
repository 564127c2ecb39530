"""The /v1 routes. Each handler maps a request model to a response model, and its docstring is its OpenAPI summary."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

from flask import Blueprint, Response, request
from pydantic_core import to_json

from yibi.core.errors import YibiError
from yibi.core.models import RequestModel
from yibi.deidentification.masking import mask_identifiers, mask_text
from yibi.extraction.annotations import Entity
from yibi.extraction.label_mapping import get_default_entity_type
from yibi.fhir.patient import parse_patient
from yibi.importers.attachments import read_attachment
from yibi.patient.models import NoteContext
from yibi.patient.text_facts import find_text_facts
from yibi.service import AssistantService
from yibi.slots.resolver import SlotResolver
from yibi.web import schemas
from yibi.web.auth import TokenAuthenticator

type Handler = Callable[[AssistantService, Any], object]


@dataclass(frozen=True)
class Route:
    """A POST route, with the models that validate its request and document its response."""

    operation_id: str
    handler: Handler
    request_model: type[RequestModel]
    response_model: type


ROUTES: dict[str, Route] = {}  # by URL path


def _register_route[H: Handler](path: str, operation_id: str) -> Callable[[H], H]:
    """Return a decorator that adds a handler to `ROUTES` at `path`, taking its models from its annotations."""

    def decorator(handler: H) -> H:
        type_hints = get_type_hints(handler)
        ROUTES[path] = Route(operation_id, handler, type_hints["body"], type_hints["return"])
        return handler

    return decorator


@_register_route("/v1/complete", "complete")
def get_completions(service: AssistantService, body: schemas.CompleteRequest) -> schemas.CompleteResponse:
    """Return up to five completions for the caret between `before` and `after`, best first."""
    return schemas.CompleteResponse(candidates=service.get_completions(body.before, body.after, body, body.writer))


@_register_route("/v1/sentences", "sentences")
def get_sentences(service: AssistantService, body: schemas.CompleteRequest) -> schemas.SentencesResponse:
    """Return sentences that contain the last terms in `before`."""
    return schemas.SentencesResponse(sentences=service.get_sentences(body.before, body))


@_register_route("/v1/paragraphs", "paragraphs")
def get_paragraphs(service: AssistantService, body: schemas.DraftRequest) -> schemas.ParagraphsResponse:
    """Return up to three paragraphs that are likely to continue the draft in `text`."""
    return schemas.ParagraphsResponse(paragraphs=service.get_paragraphs(body.text, body))


@_register_route("/v1/extract", "extract")
def extract_annotations(service: AssistantService, body: schemas.ExtractRequest) -> schemas.ExtractResponse:
    """Return the entities, assertions, relations and attributes in `text`. Passing `entities` skips the tagger."""
    entities = None if body.entities is None else [_parse_entity(span, len(body.text)) for span in body.entities]
    extraction = service.extractor.extract(body.text, entities)
    facts = find_text_facts(service.context_builder.attribute_parser, body.text, extraction.entities)
    return schemas.ExtractResponse(entities=extraction.entities, relations=extraction.relations, facts=facts)


def _parse_entity(span: schemas.EntitySpan, text_length: int) -> Entity:
    """Return `span` as an `Entity`. Raise `YibiError` if it exceeds `text_length` or has no known entity type."""
    if not span.start < span.end <= text_length:
        raise YibiError(f"entities: span {span.start}-{span.end} must satisfy start < end <= {text_length}")
    entity_type = get_default_entity_type(span.type or span.label or "")
    if entity_type is None:
        raise YibiError(f"entities: the `type` or `label` of span {span.start}-{span.end} must be an entity type")
    return Entity(span.start, span.end, entity_type, span.label or span.type or entity_type)


@_register_route("/v1/check", "check")
def check_draft(service: AssistantService, body: schemas.DraftRequest) -> schemas.CheckResponse:
    """Return likely documentation errors in `text`."""
    return schemas.CheckResponse(findings=service.get_findings(body.text, body))


@_register_route("/v1/slots", "slots")
def resolve_slots(service: AssistantService, body: schemas.DraftRequest) -> schemas.SlotsResponse:
    """Return the options from `patient` for each slot in `text`."""
    resolver = SlotResolver(service.context_builder.build_context(body, body.text))
    return schemas.SlotsResponse(slots=resolver.resolve_slots(body.text))


@_register_route("/v1/blocks", "blocks")
def render_blocks(service: AssistantService, body: NoteContext) -> schemas.BlocksResponse:
    """Return the lab panels, medications and diagnoses of `patient` as insertable text blocks."""
    return schemas.BlocksResponse(
        blocks=service.block_renderer.render_blocks(service.context_builder.build_context(body))
    )


@_register_route("/v1/fhir", "fhir")
def convert_fhir(service: AssistantService, body: schemas.FhirRequest) -> schemas.FhirResponse:
    """Convert FHIR R4 `resources` to the `patient` that the other routes accept."""
    patient, warnings = parse_patient(body.resources, read_attachment)
    return schemas.FhirResponse(patient=patient, warnings=warnings)


@_register_route("/v1/phrases/list", "list_phrases")
def list_phrases(service: AssistantService, body: schemas.ListPhrasesRequest) -> schemas.PhrasesResponse:
    """Return the personal phrases of the user `writer`."""
    return schemas.PhrasesResponse(phrases=service.phrase_store.list_phrases(body.writer))


@_register_route("/v1/phrases/save", "save_phrases")
def save_phrases(service: AssistantService, body: schemas.SavePhrasesRequest) -> schemas.SavePhrasesResponse:
    """Store `phrases` for `writer`, overwriting only those in `replaces` if it is given. Return the updated list."""
    saved_count, conflicts = service.phrase_store.save_phrases(body.writer, body.phrases, body.replaces)
    phrases = service.phrase_store.list_phrases(body.writer)
    return schemas.SavePhrasesResponse(phrases=phrases, saved_count=saved_count, conflicts=conflicts)


@_register_route("/v1/phrases/history", "list_removed_phrases")
def list_removed_phrases(service: AssistantService, body: schemas.ListPhrasesRequest) -> schemas.PhraseHistoryResponse:
    """Return the overwritten and deleted phrases of `writer`, newest first. Saving one restores it."""
    return schemas.PhraseHistoryResponse(phrases=service.phrase_store.list_removed_phrases(body.writer))


@_register_route("/v1/phrases/delete", "delete_phrase")
def delete_phrase(service: AssistantService, body: schemas.DeletePhraseRequest) -> schemas.PhrasesResponse:
    """Delete the phrase of `writer` that has `trigger`, and return the updated list."""
    service.phrase_store.delete_phrase(body.writer, body.trigger)
    return list_phrases(service, body)


@_register_route("/v1/phrases/preview", "preview_phrase")
def preview_phrase(service: AssistantService, body: schemas.PreviewPhraseRequest) -> schemas.PhrasePreview:
    """Return `text` with its identifiers replaced by slots, and its values too unless `keep_values` is true."""
    return schemas.PhrasePreview(text=mask_identifiers(body.text) if body.keep_values else mask_text(body.text))


def create_api_blueprint(service: AssistantService, authenticator: TokenAuthenticator) -> Blueprint:
    """Return a blueprint that serves /v1/health and `ROUTES` from `service`, protected by `authenticator`."""
    blueprint = Blueprint("api", __name__)

    @blueprint.get("/v1/health")
    def get_health() -> Response:
        # A load balancer sends no token. The extension's toolbar popup sends one, to have it validated.
        if "Authorization" in request.headers:
            authenticator.require_token()
        return _create_json_response(schemas.HealthResponse())

    def dispatch_request(route: Route) -> Response:
        authenticator.require_token()
        body = route.request_model.model_validate_json(request.get_data())
        if not isinstance(body, NoteContext):
            return _create_json_response(route.handler(service, body))
        with service.context_builder.collect_warnings(body) as warnings:
            response = route.handler(service, body)
        if isinstance(response, schemas.RecordResponse):
            response.warnings = warnings
        return _create_json_response(response)

    for path, route in ROUTES.items():
        blueprint.add_url_rule(path, route.operation_id, partial(dispatch_request, route), methods=["POST"])
    return blueprint


def _create_json_response(content: object) -> Response:
    return Response(to_json(content), mimetype="application/json")
