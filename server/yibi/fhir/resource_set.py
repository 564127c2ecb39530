"""Parses the resources of one request individually, so that an invalid resource does not affect the others."""

from collections.abc import Iterable
from typing import Literal

from pydantic import ValidationError

from yibi.core.errors import format_validation_error
from yibi.fhir.bundles import to_relative_url, walk_resources
from yibi.fhir.clinical_resources import MODELS_BY_RESOURCE_TYPE, ClinicalResource, OperationOutcome
from yibi.fhir.models import Bundle, JsonObject
from yibi.patient.models import RecordWarning

type WarningCode = Literal[
    "fhir_incomplete", "resource_unreadable", "attachment_unreadable", "allergy_unnamed", "record_truncated"
]

_MAX_BUNDLE_DEPTH = 3  # A batch response contains search results, which are Bundles too.
# Ignoring one of these fields could attribute a resource to the wrong subject, or reverse its meaning.
_MODIFIER_FIELDS = {
    *("subject", "patient", "focus", "modifierExtension", "status", "docStatus", "clinicalStatus"),
    *("verificationStatus", "doNotPerform", "intent", "class"),
}
_INCOMPLETE_ISSUE_CODES = {"incomplete", "suppressed", "too-costly", "timeout"}


class ResourceSet:
    """The valid `resources` of the supported types, and the `warnings` about everything that was not read.

    Raises `YibiError` if Bundles are nested too deeply.
    """

    def __init__(self, json_values: Iterable[object]) -> None:
        self.resources: list[ClinicalResource] = []
        self._resources_by_url: dict[str, ClinicalResource] = {}
        self._contained_by_parent: dict[int, dict[str, ClinicalResource]] = {}
        self._warnings_by_code: dict[str, RecordWarning] = {}
        for root in json_values:
            if not isinstance(root, dict):
                self.add_warning("resource_unreadable", "A resource is not a JSON object.")
                continue
            for json_object, full_url, _ in walk_resources(root, self._parse_bundle, _MAX_BUNDLE_DEPTH):
                if json_object and (resource := self._parse_resource(json_object)):
                    self._add_resource(resource, full_url)

    @property
    def warnings(self) -> list[RecordWarning]:
        """Return the first warning of each code."""
        return list(self._warnings_by_code.values())

    def add_warning(self, code: WarningCode, message: str, resource: ClinicalResource | None = None) -> None:
        """Record `message`, which must contain no clinical text, with the type and ID of `resource`."""
        message = f"{resource.relative_url or resource.resource_type}: {message}" if resource else message
        is_allergy = code == "resource_unreadable" and resource and resource.resource_type == "AllergyIntolerance"
        warning = RecordWarning(code="allergy_unreadable" if is_allergy else code, message=message)
        self._warnings_by_code.setdefault(warning.code, warning)

    def resolve_reference(self, reference: str, parent: ClinicalResource) -> ClinicalResource | None:
        """Return the resource that `reference`, a field of `parent`, refers to, or None if it is not in the set."""
        if reference.startswith("#"):
            return self._contained_by_parent.get(id(parent), {}).get(reference[1:])
        return self._resources_by_url.get(reference) or self._resources_by_url.get(to_relative_url(reference))

    def get_contained_resources(self, parent: ClinicalResource) -> list[ClinicalResource]:
        """Return the valid resources that `parent` contains."""
        return list(self._contained_by_parent.get(id(parent), {}).values())

    def _add_resource(self, resource: ClinicalResource, full_url: str) -> None:
        self.resources.append(resource)
        self._resources_by_url |= {url: resource for url in (full_url, resource.relative_url) if url}
        children = filter(None, map(self._parse_resource, resource.contained))
        self._contained_by_parent[id(resource)] = {child.id: child for child in children}
        if isinstance(resource, OperationOutcome) and any(
            issue.severity in ("fatal", "error") or issue.code in _INCOMPLETE_ISSUE_CODES for issue in resource.issue
        ):
            self.add_warning("fhir_incomplete", "The FHIR server did not return all results.", resource)

    def _parse_bundle(self, json_object: JsonObject) -> Bundle:
        """Return the Bundle `json_object` without its invalid entries."""
        try:
            bundle = Bundle.model_validate(json_object)
        except ValidationError as error:
            self.add_warning("resource_unreadable", f"Bundle: {format_validation_error(error)}")
            bundle = Bundle.parse_leniently(json_object)
        if any(entry.response.status.startswith(("4", "5")) for entry in bundle.entry):
            self.add_warning("fhir_incomplete", "A request in a batch has an HTTP error status.")
        return bundle

    def _parse_resource(self, json_object: JsonObject) -> ClinicalResource | None:
        """Return `json_object` without its invalid fields, or None if it is unsupported or a modifier is invalid."""
        resource_type = json_object.get("resourceType")
        if not resource_type or not isinstance(resource_type, str):
            self.add_warning("resource_unreadable", "A resource has no resourceType.")
            return None
        if not (model := MODELS_BY_RESOURCE_TYPE.get(resource_type)):
            return None
        try:
            resource = model.model_validate(json_object)
        except ValidationError as error:
            placeholder = ClinicalResource.model_validate({"resourceType": resource_type})
            self.add_warning("resource_unreadable", format_validation_error(error), placeholder)
            invalid_fields = {next(iter(failure["loc"]), "") for failure in error.errors()}
            if invalid_fields & _MODIFIER_FIELDS or not invalid_fields <= json_object.keys():
                return None
            resource = model.model_validate(json_object | dict.fromkeys(map(str, invalid_fields)))
        if resource.modifier_extension:
            self.add_warning("resource_unreadable", "modifierExtension is not supported.", resource)
            return None
        return resource
