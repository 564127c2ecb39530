"""Builders for FHIR resources, and their conversion to a patient."""

import base64
from datetime import date

from yibi.fhir.patient import parse_patient
from yibi.importers.attachments import read_attachment


def convert_with_warnings(resources):
    """Return the patient in `resources` as of 2026-03-05, and the warning codes."""
    patient, warnings = parse_patient(resources, read_attachment, date(2026, 3, 5))
    return patient, [warning.code for warning in warnings]


def convert_resources(resources):
    """Return the patient in `resources`, asserting that there is no warning."""
    patient, warning_codes = convert_with_warnings(resources)
    assert warning_codes == []
    return patient


def build_concept(code, system="http://loinc.org"):
    return {"coding": [{"system": system, "code": code}]}


def build_resource(resource_type, **fields):
    return {"resourceType": resource_type, "subject": {"reference": "Patient/p1"}, **fields}


def build_bundle(*resources):
    return {"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": resource} for resource in resources]}


def build_attachment(content_type, data):
    return {"contentType": content_type, "data": base64.b64encode(data).decode()}


def build_document(*attachments, **fields):
    content = [{"attachment": attachment} for attachment in attachments]
    return build_resource("DocumentReference", status="current", content=content, **fields)
