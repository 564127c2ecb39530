"""No route returns text that occurs only in another patient's notes or requests."""

import logging

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory
from yibi.core.progress import ignore_progress
from yibi.core.settings import ServerSettings
from yibi.indexing.operations import import_notes
from yibi.notes.models import RawNote
from yibi.service import AssistantService
from yibi.web.app import WebApplication
from yibi.web.routes import ROUTES

NOTE_TEMPLATES = [
    "患者{word}，男，因胸痛入院。",
    "家住{word}村，从事{word}工作。",
    "联系电话139{number}，住院号{number}。",
    "曾就诊于{word}医院，诊断为{word}病，给予{word}片治疗。",
    "否认肝炎、{word}病史。",
    "患者因胸痛入院〔{word}{number}〕诊断为冠心病。",
    "查血小板{number}，CT示{word}征。",
]
COMMON_TEXT = "患者因胸痛入院，诊断为冠心病，给予阿司匹林片治疗。否认肝炎、结核病史。家住本市，从事办公室工作。"

# Neither the templates nor the lexicon use these characters, so any of them in a response is a leak.
unique_words = st.text("鑫淼焱垚犇骉翾珩璟琬", min_size=2, max_size=4)
id_numbers = st.from_regex(r"[1-8]{8}", fullmatch=True)


def create_route_caller(data_directory):
    """Return a function that sends a text to every route on `data_directory`, and concatenates the responses."""
    client = WebApplication(AssistantService(data_directory), ServerSettings()).app.test_client()
    headers = {"Authorization": f"Bearer {get_or_create_token(data_directory, 'writer')}"}

    def call_routes(text, **extra_fields):
        body = {
            "before": text,
            "text": text,
            "writer": "甲",
            "resources": [],
            "phrases": [],
            "trigger": "x",
            **extra_fields,
        }
        responses = [client.post(route, json=body, headers=headers) for route in ROUTES]
        assert {response.status_code for response in responses} == {200}
        return "".join(response.text for response in responses) + client.get("/metrics", headers=headers).text

    return call_routes


@settings(max_examples=2, phases=[Phase.generate])  # each example imports a library
@given(st.lists(st.tuples(unique_words, id_numbers), min_size=len(NOTE_TEMPLATES), max_size=len(NOTE_TEMPLATES)))
def test_routes_do_not_leak_identifiers_from_notes(tmp_path_factory, identifiers):
    data_directory = DataDirectory(tmp_path_factory.mktemp("home"))
    private_sentences = [
        template.format(word=word, number=number)
        for template, (word, number) in zip(NOTE_TEMPLATES, identifiers, strict=True)
    ]
    # Two patients are below the minimum patient count, even with five notes each.
    private_notes = [
        RawNote("".join(private_sentences) + COMMON_TEXT * repeat_count, patient_id)
        for patient_id in "AB"
        for repeat_count in range(5)
    ]
    import_notes(
        data_directory, private_notes + [RawNote(COMMON_TEXT, patient_id) for patient_id in "CDE"], ignore_progress
    )
    call_routes = create_route_caller(data_directory)
    assert "冠心病" in call_routes("患者因胸痛入院，诊断为")

    for private_text, (word, number) in zip(private_sentences, identifiers, strict=True):
        for end in range(len(private_text)):
            prefix = private_text[:end]
            response_text = call_routes(prefix)
            assert not set(word) - set(prefix) & set(response_text)
            assert number in prefix or number not in response_text
    assert not any(
        number.encode() in (data_directory.root / "library.sqlite").read_bytes() for _, number in identifiers
    )


def test_request_text_is_not_stored_logged_or_shared(imported_data_directory, caplog):
    caplog.set_level(logging.DEBUG)
    call_routes = create_route_caller(imported_data_directory)
    patient_record = {"notes": [{"text": "患者养殖翾珩为生，体温39.17℃。"}], "conditions": ["璟琬综合征"]}
    assert "翾珩" in call_routes("鑫淼。患者养殖", patient=patient_record)
    later_output = call_routes("患者养殖") + call_routes("体温〔体温〕℃") + call_routes("鑫") + caplog.text
    stored_bytes = b"".join(path.read_bytes() for path in imported_data_directory.root.rglob("*") if path.is_file())
    for private_text in "翾珩", "璟琬", "鑫淼", "39.17":
        assert private_text not in later_output
        assert private_text.encode() not in stored_bytes
