"""The /v1 routes, through Flask's test client."""

import sqlite3
from contextlib import closing

import pytest

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.settings import ServerSettings
from yibi.service import AssistantService
from yibi.web.app import WebApplication


@pytest.fixture
def post_json(example_data_directory):
    """Return a function that POSTs its keyword arguments to a /v1 route of the example library."""
    client = WebApplication(AssistantService(example_data_directory), ServerSettings()).app.test_client()
    headers = {"Authorization": f"Bearer {get_or_create_token(example_data_directory, 'writer')}"}
    return lambda route, **body: client.post(f"/v1/{route}", json=body, headers=headers)


def test_routes_accept_null_for_optional_fields(post_json):
    patient = {"sex": None, "age": 61, "notes": None, "observations": [{"name": "BP", "value": "150/90", "unit": None}]}
    response_body = post_json("complete", before="给予阿司", after=None, section=None, patient=patient).json
    assert set(response_body["candidates"][0]) == {"text", "replace", "kind", "slots"}
    assert {"text", "slots", "score"} <= set(
        post_json("paragraphs", text="", section=None, patient=None).json["paragraphs"][0]
    )


def test_extract_returns_code_point_offsets_and_main_entity_types(post_json):
    text = "😀患者因胸痛入院，无发热，查心电图，诊断冠心病，给予阿司匹林，行冠状动脉支架植入术。"
    annotations_by_text = {
        text[entity["start"] : entity["end"]]: (entity["type"], entity["assertion"])
        for entity in post_json("extract", text=text).json["entities"]
    }
    assert annotations_by_text == {
        "胸痛": ("symptom", "present"),
        "发热": ("symptom", "absent"),
        "心电图": ("test", "present"),
        "冠心病": ("disease", "present"),
        "阿司匹林": ("medication", "present"),
        "冠状动脉支架植入术": ("treatment", "present"),
    }


def test_extract_skips_tagger_for_provided_entities(post_json):
    entities = [{"start": 1, "end": 4, "type": "disease"}, {"start": 6, "end": 10, "type": "medication"}]
    response_body = post_json("extract", text="因高血压口服氨氯地平。", entities=entities).json
    assert response_body["relations"] == [{"head": 1, "tail": 0, "type": "TrAD"}]
    assert post_json("extract", text="短", entities=entities).status_code == 400


def test_slots_returns_values_from_patient_record(post_json):
    patient = {"observations": [{"name": "BP", "value": "150/90", "unit": "mmHg", "time": "2026-03-01T08:00:00"}]}
    assert (
        post_json("slots", text="血压〔血压〕mmHg", patient=patient).json["slots"][0]["options"][0]["value"] == "150/90"
    )
    assert post_json("slots", text="血压〔血压〕mmHg").json["slots"][0]["options"] == []


def test_phrase_routes_preview_save_and_delete(post_json):
    text = post_json("phrases/preview", text="血压120/80mmHg").json["text"]
    assert text == "血压〔血压〕mmHg"
    phrases = [{"trigger": "xy", "text": text}]
    assert post_json("phrases/save", writer="甲", phrases=phrases).json["phrases"] == phrases
    assert post_json("phrases/list", writer="乙").json == {"phrases": []}
    assert post_json("phrases/delete", writer="甲", trigger="xy").json == {"phrases": []}


def test_validation_error_names_field_without_its_value(post_json):
    response = post_json("complete", before="x", patient={"sex": "秘密"})
    assert response.status_code == 400
    assert "patient.sex" in response.json["error"]
    assert "秘密" not in response.json["error"]


def test_fhir_returns_readable_resources_and_warnings_without_clinical_text(post_json):
    allergies = [{"resourceType": "AllergyIntolerance", "code": code} for code in ({"text": "磺胺"}, "青霉素")]
    response_body = post_json("fhir", resources=[None, *allergies]).json
    assert response_body["patient"]["allergies"] == ["磺胺", "某物质"]
    codes = [warning["code"] for warning in response_body["warnings"]]
    assert codes == ["resource_unreadable", "allergy_unreadable", "allergy_unnamed"]
    assert all(warning["message"].isascii() for warning in response_body["warnings"])


def test_error_response_has_code_and_parameters(post_json):
    response_body = post_json("phrases/save", writer="甲", phrases=[{"trigger": "a b", "text": "神清"}]).json
    assert (response_body["code"], response_body["parameters"]) == ("invalid_field", {"field": "trigger"})
    response_body = post_json("phrases/list", writer="甲" * 101).json
    assert (response_body["code"], response_body["parameters"]["maximum"]) == ("field_too_long", "100")


@pytest.mark.parametrize("content", [b"", b"short", b"\xff\xfe\xfd"])
def test_invalid_token_file_revokes_previous_token(content, post_json, example_data_directory):
    assert post_json("phrases/list", writer="甲").status_code == 200
    (example_data_directory.root / "writer.token").write_bytes(content)
    assert post_json("phrases/list", writer="甲").status_code == 401


def test_completions_continue_when_phrase_database_is_locked_or_damaged(post_json, example_data_directory):
    def get_first_completion(user_id, before):
        return post_json("complete", before=before, writer=user_id).json["candidates"][0]["text"]

    database_path = example_data_directory.root / "phrases.sqlite"
    post_json("phrases/save", writer="甲", phrases=[{"trigger": "sq", "text": "神志清楚"}])
    assert get_first_completion("甲", "sq") == "神志清楚"
    with closing(sqlite3.connect(database_path)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert get_first_completion("甲", "sq") == "神志清楚"
    database_path.write_bytes(b"x" * 5000)
    assert get_first_completion("甲", "sq") == "神志清楚"
    assert "匹林" in get_first_completion("乙", "给予阿司")
    response = post_json("phrases/list", writer="甲")
    assert (response.status_code, response.json["code"]) == (503, "database_unreadable")
    assert "phrases.sqlite" not in response.text
