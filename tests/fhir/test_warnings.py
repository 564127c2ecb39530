"""Test that an invalid or incomplete part of a FHIR record gives a warning and leaves the rest intact."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.fhir_resources import (
    build_attachment,
    build_bundle,
    build_concept,
    build_document,
    build_resource,
    convert_resources,
    convert_with_warnings,
)

TIME = "2026-03-02T08:00:00+08:00"
ALLERGY = build_resource(
    "AllergyIntolerance", code={"coding": [{"display": "磺胺"}]}, clinicalStatus=build_concept("active")
)
RESOURCES = [
    {"resourceType": "Patient", "id": "p1", "gender": "female", "birthDate": "1960-01-01"},
    ALLERGY,
    build_resource("Condition", code={"text": "哮喘"}),
    build_resource("MedicationRequest", status="active", medicationCodeableConcept={"text": "孟鲁司特"}),
    build_resource("Procedure", status="completed", code={"text": "支气管镜检查"}, performedDateTime=TIME),
    build_resource("DiagnosticReport", status="final", code={"text": "胸片"}, conclusion="未见异常", issued=TIME),
    build_resource("Encounter", status="in-progress", period={"start": TIME}),
    build_resource(
        "Observation",
        code=build_concept("2823-3"),
        effectiveDateTime=TIME,
        valueQuantity={"value": 3.1, "comparator": "<", "code": "mmol/L"},
        referenceRange=[{"low": {"value": 3.5}}],
    ),
    build_document(build_attachment("text/html; charset=gbk", "<p>喘息2天。</p>".encode("gbk")), date=TIME),
]
INVALID_VALUES = [None, True, -1, 1e308, float("inf"), "", "?", "\ud800", "0001-01-01T00:00:00+14:00", "长" * 100_001]
INVALID_VALUES += [[], [None], [[]], [{}], {}, {"text": []}, {"\ud800": 1}]


def list_paths(json_value):
    """Return the key path of `json_value` itself and of every value in it."""
    children = {dict: dict.items, list: enumerate}.get(type(json_value), lambda _: [])(json_value)
    return [(), *((key, *path) for key, child in children for path in list_paths(child))]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.data())
def test_corrupting_one_resource_keeps_all_others(data):
    index = data.draw(st.integers(0, len(RESOURCES) - 1))
    bundle = copy.deepcopy(build_bundle(*RESOURCES))
    # Another patient ID is not a corruption: it makes the request refer to two patients.
    paths = [path for path in list_paths(bundle["entry"][index]) if path != ("resource", "id")]
    *parent_keys, key = "entry", index, *data.draw(st.sampled_from(paths))
    parent = bundle
    for parent_key in parent_keys:
        parent = parent[parent_key]
    parent[key] = INVALID_VALUES[data.draw(st.integers(0, len(INVALID_VALUES) - 1))]

    patient, _ = convert_with_warnings([bundle])
    expected_fields = convert_resources(RESOURCES[:index] + RESOURCES[index + 1 :]).model_dump()
    actual_fields = patient.model_dump(mode="json")
    for name, expected in expected_fields.items():
        assert not expected or actual_fields[name] == expected


def test_invalid_field_is_dropped_unless_it_is_a_modifier():
    patient, codes = convert_with_warnings([ALLERGY | {"reaction": "皮疹"}])
    assert (patient.allergies, codes) == (["磺胺"], ["allergy_unreadable"])
    for fields in ({"verificationStatus": "refuted"}, {"modifierExtension": [{"url": "urn:ehr:negated"}]}):
        patient, codes = convert_with_warnings([build_resource("Condition", code={"text": "肺癌"}, **fields)])
        assert (patient.conditions, codes) == ([], ["resource_unreadable"])


@pytest.mark.parametrize(
    ("resource", "expected_codes"),
    [
        (
            {"resourceType": "OperationOutcome", "issue": [{"severity": "warning", "code": "incomplete"}]},
            ["fhir_incomplete"],
        ),
        ({"resourceType": "OperationOutcome", "issue": [{"severity": "information", "code": "informational"}]}, []),
        ({"resourceType": "Bundle", "entry": [{"response": {"status": "403 Forbidden"}}]}, ["fhir_incomplete"]),
        ({"resourceType": "Bundle", "entry": ["Condition/1"]}, ["resource_unreadable"]),
        ({"resourceType": "Practitioner", "name": 1}, []),
        ({"code": {"text": "哮喘"}}, ["resource_unreadable"]),
        (build_resource("Condition", code=build_concept("J45")), ["resource_unreadable"]),
    ],
)
def test_warning_codes(resource, expected_codes):
    patient, codes = convert_with_warnings([resource, ALLERGY])
    assert (patient.allergies, codes) == (["磺胺"], expected_codes)


def test_oldest_notes_over_limit_are_dropped_with_warning():
    attachment = build_attachment("text/plain", b"a")
    documents = [build_document(*[attachment] * 1000, date=TIME), build_document(attachment, date="2020-01-01")]
    patient, codes = convert_with_warnings(documents)
    assert ({note.time[:4] for note in patient.notes}, codes) == ({"2026"}, ["record_truncated"])
