"""Determines which resources of a request belong to its patient."""

from collections import defaultdict

from yibi.core.errors import YibiError
from yibi.fhir.bundles import to_relative_url
from yibi.fhir.clinical_resources import ClinicalResource, PatientResource
from yibi.fhir.models import Identifier
from yibi.fhir.resource_set import ResourceSet

# A literal reference, or the `(system, value)` of an identifier.
type _SubjectKey = str | tuple[str, str]


def select_patient_resources(resource_set: ResourceSet) -> list[ClinicalResource]:
    """Return the resources of `resource_set` whose subject is its patient, or is not stated.

    Adds a warning for a subject that cannot be verified. Raises `YibiError` if there is more than one patient.
    """
    subjects = [(resource, _get_subject_keys(resource, resource_set)) for resource in resource_set.resources]
    patient_keys = _get_patient_keys(resource_set, {key for _, keys in subjects for key in keys})
    resources = []
    for resource, keys in subjects:
        if not keys or keys & patient_keys:
            resources.append(resource)
        else:
            resource_set.add_warning("resource_unreadable", "The subject is not known to be this patient.", resource)
    return resources


def _get_patient_keys(resource_set: ResourceSet, subject_keys: set[_SubjectKey]) -> set[_SubjectKey]:
    """Return the URLs and identifiers of the only patient, including those inferred from `subject_keys`."""
    patients = [resource for resource in resource_set.resources if isinstance(resource, PatientResource)]
    urls = {key for key in subject_keys if isinstance(key, str)}
    # The records of a merged patient are connected by `Patient.link`.
    url_groups = [
        {_get_url(patient), *(_resolve_url(link.other.reference, patient, resource_set) for link in patient.link)}
        for patient in patients
    ]
    url_groups += [{url} for url in urls if url.startswith("Patient/")]
    if len(patients) == 1 and not patients[0].id:  # It cannot contradict the ID that the other resources refer to.
        url_groups[0].update(sorted(url for url in urls - url_groups[0] if url.startswith("Patient/"))[:1])
    patient_urls = _merge_connected_groups([group - {""} for group in url_groups])
    keys: set[_SubjectKey] = {*(patient_urls or (urls if len(urls) == 1 else ()))}

    values_by_system = defaultdict(set)
    for system, value in (key for key in subject_keys if isinstance(key, tuple)):
        values_by_system[system].add(value)
    for patient in patients:
        for identifier in patient.identifier:
            keys |= {(identifier.system, identifier.value), ("", identifier.value)}
            for system in (identifier.system, ""):
                values_by_system.pop(system, None)
    # In a system that the Patient does not list, an identifier is accepted unless another subject contradicts it.
    return keys | {(system, values.pop()) for system, values in values_by_system.items() if len(values) == 1}


def _merge_connected_groups(url_groups: list[set[str]]) -> set[str]:
    """Return the union of `url_groups`. Raises `YibiError` unless shared URLs connect all of them."""
    groups_by_url = defaultdict(list)
    for group in url_groups:
        for url in group:
            groups_by_url[url].append(group)
    urls, stack = set(groups_by_url), url_groups[:1]
    while stack:
        group = stack.pop()
        while group:
            stack += groups_by_url.pop(group.pop(), [])
    if groups_by_url:
        raise YibiError("The FHIR resources belong to more than one patient. Search with patient=ID.")
    return urls


def _get_subject_keys(resource: ClinicalResource, resource_set: ResourceSet) -> set[_SubjectKey]:
    """Return the URL of the subject of `resource`, or else its identifiers."""
    subject = max(resource.subject, resource.patient, key=lambda reference: len(reference.model_fields_set))
    identifiers: tuple[Identifier, ...] = (subject.identifier,)
    if subject.reference.startswith("#"):
        contained = resource_set.resolve_reference(subject.reference, resource)
        if not isinstance(contained, PatientResource):
            return {subject.reference}
        identifiers = contained.identifier
    elif subject.reference:
        return {_resolve_url(subject.reference, resource, resource_set)}
    return {(identifier.system, identifier.value) for identifier in identifiers if identifier.value}


def _resolve_url(reference: str, parent: ClinicalResource, resource_set: ResourceSet) -> str:
    """Return the same URL for every form of `reference`, which is a field of `parent`."""
    target = resource_set.resolve_reference(reference, parent)
    return _get_url(target) if target else to_relative_url(reference)


def _get_url(resource: ClinicalResource) -> str:
    return resource.relative_url or f"{resource.resource_type}/#{id(resource)}"
