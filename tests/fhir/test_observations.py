"""Test the values, units, reference ranges and flags of FHIR observations."""

import pytest
from tests.support.fhir_resources import build_concept, build_resource, convert_resources, convert_with_warnings

UCUM = "http://unitsofmeasure.org"
INTERPRETATION_SYSTEM = "http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation"


def convert_observation(**fields):
    (observation,) = convert_resources([build_resource("Observation", code={"text": "检验"}, **fields)]).observations
    return observation


@pytest.mark.parametrize(
    ("fields", "expected_unit"),
    [
        ({"system": UCUM, "code": "1", "unit": "ratio"}, None),
        ({"system": UCUM, "code": "{score}"}, None),
        ({"system": UCUM, "code": "[pH]"}, None),
        ({"system": UCUM, "code": "Cel", "unit": "degrees"}, "℃"),
        ({"system": UCUM, "code": "{beats}/min"}, "次/分"),
        ({"system": UCUM, "code": "mm[Hg]"}, "mmHg"),
        ({"system": UCUM, "code": "10*12/L", "unit": "T/L"}, "×10^12/L"),
        ({"system": UCUM, "code": "u[iU]/mL"}, "μIU/mL"),
        ({"system": UCUM, "code": "mg/g{creat}"}, "mg/g"),
        ({"system": UCUM, "code": "mL/min/{1.73_m2}"}, "mL/min/1.73m²"),
        ({"system": UCUM, "unit": "10E9/L"}, "×10^9/L"),
        ({"system": "http://snomed.info/sct", "code": "258813002", "unit": "mmol/L"}, "mmol/L"),
        ({"system": "urn:ehr", "code": "U7"}, None),
    ],
)
def test_unit_comes_from_ucum_code(fields, expected_unit):
    assert convert_observation(valueQuantity={"value": 2, **fields}).unit == expected_unit


@pytest.mark.parametrize(
    ("fields", "expected_value"),
    [
        ({"valueQuantity": {"value": 90, "comparator": ">="}}, "≥90"),
        ({"valueQuantity": {"value": 0.00002}}, "0.00002"),
        ({"valueQuantity": {"value": "1.20"}}, "1.20"),
        ({"valueRange": {"low": {"value": 3}, "high": {"value": 5}}}, "3-5"),
        ({"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 320}}}, "1:320"),
        ({"valueCodeableConcept": {"coding": [{"display": "Positive"}, {"display": "阳性"}]}}, "阳性"),
        ({"valueInteger": 0}, "0"),
        ({"valueBoolean": False}, "否"),
    ],
)
def test_each_value_type_is_formatted(fields, expected_value):
    assert convert_observation(**fields).value == expected_value


@pytest.mark.parametrize("quantity", [{"value": 5, "comparator": "ad"}, {"value": float("nan")}, {"value": [5]}])
def test_invalid_quantity_gives_warning_and_no_value(quantity):
    patient, codes = convert_with_warnings([build_resource("Observation", code={"text": "钾"}, valueQuantity=quantity)])
    assert (patient.observations, codes) == ([], ["resource_unreadable"])


@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        ([{"low": {"value": 3.5, "unit": "mmol/L"}, "high": {"value": 5.3}}], "3.5-5.3"),
        ([{"low": {"value": -3}, "high": {"value": 3}}], "-3~3"),
        ([{"high": {"value": 5.2}}, {"high": {"value": 4}, "type": build_concept("treatment")}], "≤5.2"),
        ([{"low": {"value": 0}, "type": build_concept("normal")}], "≥0"),
        ([{"text": "<5.2"}], "<5.2"),
        ([{"high": {"value": 200, "unit": "mg/dL"}}], None),
        ([{"high": {"value": 5}}, {"high": {"value": 6}}], None),
    ],
)
def test_only_unambiguous_normal_range_is_read(ranges, expected):
    quantity = {"value": 4, "system": UCUM, "code": "mmol/L"}
    assert convert_observation(valueQuantity=quantity, referenceRange=ranges).reference_range == expected


@pytest.mark.parametrize(
    ("codes", "expected_flag"),
    [(["HH"], "high"), (["A", "L"], "low"), (["AA"], "abnormal"), (["N"], None), (["<"], None)],
)
def test_interpretation_gives_flag(codes, expected_flag):
    interpretation = [build_concept("H", "urn:ehr"), *(build_concept(code, INTERPRETATION_SYSTEM) for code in codes)]
    assert convert_observation(valueInteger=1, interpretation=interpretation).flag == expected_flag


def test_observation_with_another_focus_is_omitted():
    observations = [
        build_resource("Observation", code=build_concept("8867-4"), valueInteger=value, focus=[focus])
        for value, focus in [
            (150, {"display": "fetus"}),
            (90, {"reference": "Patient/donor"}),
            (72, {"reference": "Patient/p1"}),
        ]
    ]
    patient = convert_resources([{"resourceType": "Patient", "id": "p1"}, *observations])
    assert [observation.value for observation in patient.observations] == ["72"]
