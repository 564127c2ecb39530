"""Valid requests whose running time or response size could be quadratic in the request size."""

import time

import pytest
from pydantic_core import to_json
from tests.support.contexts import build_context

from yibi.core.errors import YibiError
from yibi.core.models import MAX_TEXT_LENGTH
from yibi.deidentification.masking import mask_text
from yibi.fhir.patient import parse_patient
from yibi.generation.blocks import BlockRenderer
from yibi.importers.attachments import read_attachment
from yibi.patient.models import Patient
from yibi.slots.resolver import MAX_SLOT_COUNT, SlotResolver

LONG_TEXT = "咳" * 50_000
CPU_LIMIT_SECONDS = 3  # each test needs a tenth of this, and would need many times more with a quadratic algorithm


@pytest.fixture(autouse=True)
def enforce_cpu_limit():
    """Fail the test if it uses more than `CPU_LIMIT_SECONDS` of CPU time."""
    start_time = time.process_time()
    yield
    assert time.process_time() - start_time < CPU_LIMIT_SECONDS


@pytest.mark.parametrize("repeated_text", ["Ⅰ", "1.", "a", " "])
def test_mask_text_is_linear_on_repeated_input(repeated_text):
    assert mask_text(repeated_text * (MAX_TEXT_LENGTH // 4 // len(repeated_text)) + "！").endswith("！")


@pytest.mark.parametrize("label", ["血压", "时长", "症状"])
def test_resolve_slots_scales_to_many_slots_and_long_record(data_directory, label):
    observations = [{"name": "BP", "value": f"{systolic}/80"} for systolic in range(10_000)]
    notes = [{"text": "咳嗽3天，" * 8, "section": "主诉"}] * 1000
    resolver = SlotResolver(build_context(observations=observations, notes=notes))
    assert all(slot.options for slot in resolver.resolve_slots(f"咳嗽〔{label}〕，" * 100))


def test_resolve_slots_rejects_too_many_slots(data_directory):
    with pytest.raises(YibiError, match="2,000"):
        SlotResolver(build_context()).resolve_slots("〔侧〕" * (MAX_SLOT_COUNT + 1))


def test_slot_options_omit_oversized_text(data_directory):
    patient = Patient(conditions=[LONG_TEXT, "肺炎"], notes=[{"text": "体温37℃", "section": LONG_TEXT}])
    slots = SlotResolver(build_context(patient=patient)).resolve_slots("〔诊断〕〔体温〕")
    assert [option.value for slot in slots for option in slot.options] == ["肺炎", "37"]
    assert len(to_json(slots)) < 1000


def test_blood_pressure_block_omits_oversized_value(data_directory):
    observations = [{"name": "DBP", "value": LONG_TEXT}, {"name": "SBP", "value": "120"}]
    assert not any(
        LONG_TEXT in block.text
        for block in BlockRenderer(data_directory).render_blocks(build_context(observations=observations))
    )


def test_parse_patient_omits_oversized_text():
    medication_request = {"resourceType": "MedicationRequest", "status": "active"}
    medication_request |= {"medicationReference": {"reference": "Medication/m"}}
    attachments = [{"attachment": {"contentType": "text/plain", "data": "5ZKz"}}]
    resources = [
        {"resourceType": "Medication", "id": "m", "code": {"text": LONG_TEXT}},
        medication_request,
        {
            "resourceType": "Observation",
            "issued": LONG_TEXT,
            "component": [{"code": {"text": "a"}, "valueString": "1"}],
        },
        {"resourceType": "DocumentReference", "status": "current", "description": LONG_TEXT, "content": attachments},
    ]
    patient = parse_patient(resources, read_attachment).patient
    assert len(patient.medications) == len(patient.observations) == len(patient.notes) == 1
    assert len(to_json(patient)) < 2000
