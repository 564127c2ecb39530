import base64
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.contexts import build_context
from tests.support.fhir_resources import (
    build_bundle,
    build_concept,
    build_resource,
    convert_resources,
    convert_with_warnings,
)

from yibi.core.errors import YibiError
from yibi.fhir.patient import parse_patient
from yibi.importers.attachments import read_attachment
from yibi.slots.resolver import SlotResolver


def build_blood_pressure(status="final", diastolic=80):
    def build_component(code, value):
        quantity = {"value": value, "unit": "mmHg", "system": "http://unitsofmeasure.org", "code": "mm[Hg]"}
        absent_fields = {"dataAbsentReason": {"text": "error"}}
        return {"code": build_concept(code), **({"valueQuantity": quantity} if value else absent_fields)}

    components = [build_component("8480-6", 135), build_component("8462-4", diastolic)]
    timestamp = "2026-03-01T08:00:00+08:00"
    return build_resource(
        "Observation",
        status=status,
        code=build_concept("85354-9"),
        effectiveDateTime=timestamp,
        component=components,
    )


@pytest.mark.parametrize(
    ("birth_date", "expected_age"),
    [("1970-03-06", "55"), ("1970", "56"), ("2025-12", "3个月"), ("2026-02-25", "8天"), ("2030", None)],
)
def test_parse_patient_reads_sex_and_age(birth_date, expected_age):
    patient = convert_resources([{"resourceType": "Patient", "gender": "female", "birthDate": birth_date}])
    assert (patient.sex, patient.age) == ("female", expected_age)


def test_blood_pressure_components_resolve_slot(data_directory):
    (slot,) = SlotResolver(
        build_context(patient=convert_resources([build_bundle(build_bundle(build_blood_pressure()))]))
    ).resolve_slots("〔血压〕mmHg")
    assert [(option.value, option.time) for option in slot.options] == [("135/80", "2026-03-01T08:00:00+08:00")]


def test_parse_patient_skips_component_without_value():
    assert [
        observation.name for observation in convert_resources([build_blood_pressure(diastolic=None)]).observations
    ] == ["收缩压"]


def test_partial_blood_pressure_is_dropped_if_another_has_same_time():
    patient = convert_resources([build_blood_pressure(diastolic=None), build_blood_pressure()])
    assert [observation.value for observation in patient.observations] == ["135", "80"]


def test_patient_without_id_matches_only_one_referenced_patient():
    resources = [{"resourceType": "Patient", "gender": "male"}, build_blood_pressure()]
    assert convert_resources(resources).sex == "male"
    with pytest.raises(YibiError, match="more than one patient"):
        convert_resources([*resources, build_blood_pressure() | {"subject": {"reference": "Patient/p2"}}])


@pytest.mark.parametrize("status", ["entered-in-error", "cancelled"])
def test_parse_patient_omits_retracted_observations(status):
    assert convert_resources([build_blood_pressure(status)]).observations == []


def test_parse_patient_keeps_zero_and_comparator_values():
    quantities = [{"value": 0}, {"value": 0.01, "comparator": "<"}]
    observations = [
        build_resource("Observation", code={"text": "cTnI"}, valueQuantity=quantity) for quantity in quantities
    ]
    assert [observation.value for observation in convert_resources(observations).observations] == ["0", "<0.01"]


def test_parse_patient_filters_conditions_and_allergies_by_status():
    def build_allergy(code, **fields):
        return {"resourceType": "AllergyIntolerance", "patient": {"reference": "Patient/p1"}, "code": code, **fields}

    patient = convert_resources(
        [
            build_resource("Condition", code={"coding": [{"display": "高血压"}]}, category=[{"text": "problem"}]),
            build_resource("Condition", code={"text": "肺癌"}, verificationStatus=build_concept("refuted")),
            build_resource("Condition", code={"text": "肺结核"}, clinicalStatus=build_concept("resolved")),
            build_allergy({"text": "青霉素"}, type="allergy", category=["medication"]),
            build_allergy({"text": "磺胺"}, verificationStatus=build_concept("entered-in-error")),
            build_allergy({"text": "已核实"} | build_concept("716186003", "http://snomed.info/sct")),
            {"resourceType": "OperationOutcome", "issue": []},
        ]
    )
    assert (patient.conditions, patient.allergies) == (["高血压", "肺结核病史"], ["青霉素"])


def test_parse_patient_includes_only_active_medications():
    def build_order(status="active", **fields):
        return build_resource("MedicationRequest", status=status, intent="order", **fields)

    def build_medication(resource_id, name):
        return {"resourceType": "Medication", "id": resource_id, "code": {"text": name}}

    resources = [
        build_order(medicationCodeableConcept={"text": "甲"}, dosageInstruction=[{"text": "5mg qd"}]),
        build_order(medicationReference={"reference": "#m"}, contained=[build_medication("m", "乙")]),
        build_order(medicationReference={"reference": "https://ehr.example/fhir/Medication/7/_history/2"}),
        build_medication("7", "丙"),
        build_order("stopped", medicationCodeableConcept={"text": "丁"}),
        build_order(doNotPerform=True, medicationCodeableConcept={"text": "戊"}),
        build_resource("MedicationStatement", status="not-taken", medicationCodeableConcept={"text": "己"}),
    ]
    assert convert_resources([build_bundle(*resources)]).medications == ["甲 5mg qd", "乙", "丙"]


def test_parse_patient_reads_plain_text_attachments():
    attachment = {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode("咳嗽3天。".encode()).decode()}
    document = build_resource("DocumentReference", status="current", content=[{"attachment": attachment}])
    assert [note.text for note in convert_resources([document]).notes] == ["咳嗽3天。"]


@pytest.mark.parametrize("charset", ["Big5", "GBK", "UTF-16LE"])
def test_parse_patient_honours_attachment_charset(charset):
    data = base64.b64encode("發熱3天。".encode(charset)).decode()
    attachment = {"contentType": f'text/plain; charset="{charset}"', "data": data}
    document = build_resource("DocumentReference", status="current", content=[{"attachment": attachment}])
    assert [note.text for note in convert_resources([document]).notes] == ["發熱3天。"]


def test_parse_patient_rejects_multiple_patients():
    with pytest.raises(YibiError, match="more than one patient"):
        convert_resources([{"resourceType": "Patient", "id": "p2"}, build_blood_pressure()])


def test_parse_patient_resolves_full_url_to_same_patient():
    entries = [
        {"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": "p1", "gender": "male"}},
        {"resource": build_blood_pressure() | {"subject": {"reference": "urn:uuid:1"}}},
    ]
    assert convert_resources([{"resourceType": "Bundle", "entry": entries}, build_blood_pressure()]).sex == "male"


def test_parse_patient_limits_bundle_depth():
    with pytest.raises(YibiError, match="nested"):
        convert_resources([build_bundle(build_bundle(build_bundle(build_bundle())))])


@pytest.mark.parametrize("is_reversed", [False, True])
def test_every_coding_is_read(is_reversed):
    codings = [{"code": "1"}, {"code": "2", "display": "Levofloxacin"}, {"code": "3", "display": "左氧氟沙星"}]
    concept = {"coding": codings[::-1] if is_reversed else codings}
    patient = convert_resources(
        [
            build_resource("AllergyIntolerance", code=concept | {"text": "药物过敏"}),
            build_resource("MedicationRequest", status="active", medicationCodeableConcept=concept | {"text": "LVX"}),
        ]
    )
    assert (patient.allergies, patient.medications) == (["药物过敏", "左氧氟沙星"], ["左氧氟沙星"])


def test_allergy_without_display_is_named_by_code():
    known_allergy = build_resource("AllergyIntolerance", code=build_concept("91936005", "http://snomed.info/sct"))
    assert convert_resources([known_allergy]).allergies == ["青霉素"]
    patient, codes = convert_with_warnings([build_resource("AllergyIntolerance", code=build_concept("Y07", "urn:ehr"))])
    assert (patient.allergies, codes) == (["编码Y07的物质"], ["allergy_unnamed"])


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("淋巴瘤", {"clinicalStatus": build_concept("remission")}, "淋巴瘤病史"),
        ("淋巴瘤", {"clinicalStatus": build_concept("relapse"), "abatementDateTime": "2020"}, "淋巴瘤"),
        ("淋巴瘤", {"abatementDateTime": "2020"}, "淋巴瘤病史"),
        ("淋巴瘤病史", {"clinicalStatus": build_concept("resolved")}, "淋巴瘤病史"),
        ("淋巴瘤", {"verificationStatus": build_concept("unconfirmed")}, "淋巴瘤？"),
    ],
)
def test_condition_reflects_status(name, fields, expected):
    assert convert_resources([build_resource("Condition", code={"text": name}, **fields)]).conditions == [expected]


def test_structured_dosage_is_formatted():
    dosage = {
        "doseAndRate": [{"doseQuantity": {"value": 50, "system": "http://unitsofmeasure.org", "code": "ug"}}],
        "route": {"text": "口服"},
        "timing": {"code": build_concept("QD", "http://terminology.hl7.org/CodeSystem/v3-GTSAbbreviation")},
    }
    order = build_resource(
        "MedicationRequest", status="active", medicationReference={"display": "左甲状腺素"}, dosageInstruction=[dosage]
    )
    assert convert_resources([order]).medications == ["左甲状腺素 50μg 口服 qd"]


def build_encounter(status, class_code, start, end=None, **fields):
    period = {"start": start, "end": end}
    return build_resource("Encounter", status=status, period=period, type=[{}], **fields) | {
        "class": {"code": class_code}
    }


@pytest.mark.parametrize(
    ("encounters", "expected_date"),
    [
        ([build_encounter("finished", "IMP", "2025-03-01", "2025-03-09")], None),
        ([build_encounter("finished", "IMP", "2026-02-20", "2026-03-04")], "2026-02-20"),
        ([build_encounter("planned", "IMP", "2026-03-09"), build_encounter("in-progress", "AMB", "2026-03-05")], None),
        (
            [
                build_encounter("in-progress", "IMP", "2024-01-01"),
                build_encounter("in-progress", "IMP", "2026-03-01"),
                build_encounter("in-progress", "IMP", "2026-03-03", partOf={"reference": "Encounter/1"}),
                build_encounter("entered-in-error", "IMP", "2026-03-04"),
            ],
            "2026-03-01",
        ),
    ],
)
def test_admission_time_is_start_of_current_stay(encounters, expected_date):
    admission_time = convert_resources(encounters).admission_time
    assert (admission_time and admission_time[:10]) == expected_date


def test_only_performed_procedures_are_read():
    procedures = [
        build_resource("Procedure", status=status, code={"text": status}, performedPeriod={"start": "2026-03-02"})
        for status in ("preparation", "not-done", "completed", "entered-in-error")
    ]
    assert [(item.name, item.time[:10]) for item in convert_resources(procedures).procedures] == [
        ("completed", "2026-03-02")
    ]


def test_reports_and_their_contained_results_are_read():
    def build_report(status, name, **fields):
        return build_resource("DiagnosticReport", status=status, code={"text": name}, issued="2026-03-02", **fields)

    result = build_resource("Observation", id="r", code={"text": "钾"}, valueQuantity={"value": 3.1})
    patient = convert_resources(
        [
            build_report("final", "胸部CT", conclusion="右下肺炎。", presentedForm=[{"url": "report.pdf"}]),
            build_report("amended", "心电图", conclusionCode=[{"text": "窦性心律"}, {"text": "室性早搏"}]),
            build_report("final", "电解质", contained=[result]),
            build_report("registered", "头颅MRI"),
            build_report("entered-in-error", "胃镜", conclusion="胃癌", contained=[result]),
        ]
    )
    assert [(report.name, report.conclusion) for report in patient.reports] == [
        ("胸部CT", "右下肺炎。"),
        ("心电图", "窦性心律；室性早搏"),
        ("电解质", None),
    ]
    assert [(item.name, item.value, item.time[:10]) for item in patient.observations] == [("钾", "3.1", "2026-03-02")]


def build_allergy_for(name, **subject):
    return {"resourceType": "AllergyIntolerance", "patient": subject, "code": {"text": name}}


def test_subject_identifier_must_match_patient():
    resources = [
        {"resourceType": "Patient", "id": "p1", "identifier": [{"system": "urn:mrn", "value": "7"}]},
        build_allergy_for("甲", identifier={"system": "urn:mrn", "value": "7"}),
        build_allergy_for("乙", identifier={"system": "urn:visit", "value": "31"}),
        build_allergy_for("丙", identifier={"system": "urn:mrn", "value": "8"}),
        build_allergy_for("丁", identifier={"system": "urn:card", "value": "1"}),
        build_allergy_for("戊", identifier={"system": "urn:card", "value": "2"}),
        build_allergy_for("己", reference="urn:uuid:unresolved"),
    ]
    patient, codes = convert_with_warnings(resources)
    assert (patient.allergies, codes) == (["甲", "乙"], ["allergy_unreadable"])


def test_merged_patient_keeps_resources_of_replaced_record():
    def build_patient(patient_id, gender, link_type, other_id):
        link = {"type": link_type, "other": {"reference": f"Patient/{other_id}"}}
        return {"resourceType": "Patient", "id": patient_id, "gender": gender, "link": [link]}

    patient = convert_resources(
        [
            build_patient("old", "male", "replaced-by", "p1"),
            build_patient("p1", "female", "replaces", "older"),
            *(build_allergy_for(name, reference=f"Patient/{name}") for name in ("older", "old", "p1")),
        ]
    )
    assert (patient.sex, patient.allergies) == ("female", ["older", "old", "p1"])


FIELD_NAMES = [
    "code",
    "entry",
    "resource",
    "component",
    "valueQuantity",
    "value",
    "birthDate",
    "status",
    "contained",
    "text",
]
json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "active", "0000", "2026-02-30"]),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.sampled_from(FIELD_NAMES), children, max_size=3)
    ),
    max_leaves=6,
)


@given(
    st.sampled_from(["Bundle", "Patient", "Observation", "MedicationRequest", None, []]),
    st.dictionaries(st.sampled_from(FIELD_NAMES), json_values, max_size=3),
)
def test_parse_patient_handles_arbitrary_json(resource_type, fields):
    with suppress(YibiError):
        assert parse_patient([{"resourceType": resource_type, **fields}], read_attachment).patient.conditions == []
