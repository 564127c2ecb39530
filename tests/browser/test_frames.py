"""Test a field in a cross-site iframe, while the panel and the patient data are in the top frame."""

import pytest
from playwright.sync_api import expect
from tests.support.chromium import open_shadow_root
from tests.support.ehr_page import PanelDriver


@pytest.fixture
def note_field(ehr_site, page, typist, extension, personal_phrases):
    selectors = {"id": "#patient", "observations": "#values tr"}
    extension.set_storage(profiles=[{"origin": ehr_site.origin, "selectors": selectors}])
    ehr_site.add_page('<label>入院情况 <textarea rows="5" cols="60"></textarea></label>', "/field.html")
    patient_html = '<p id="patient">A1</p><table id="values"><tr><td>体温<td>36.8<td>℃</table>'
    page.goto(
        ehr_site.add_page(
            f'{patient_html}<iframe src="{ehr_site.cross_site_origin}/field.html" width="700" height="400"></iframe>'
        )
    )
    [frame] = page.main_frame.child_frames
    typist.focus_field(frame.locator("textarea"), frame)
    # The banner appears only after the iframe has also received the patient.
    expect(PanelDriver(page).banner).to_contain_text("A1")
    return frame.locator("textarea")


def test_frame_shows_slot_values_until_patient_changes(note_field, page, typist):
    typist.type_words("smtz")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(typist.rows).to_contain_text(["36.8"])
    page.evaluate("() => { patient.textContent = 'B2'; values.replaceChildren() }")
    expect(typist.popup).to_be_hidden()


def test_panel_uses_frame_section_and_inserts_into_frame(note_field, page, typist, proxy):
    typist.type_words("患者胸闷、胸痛")
    sentence = open_shadow_root(page, "yibi-panel").locator("[draggable=true]:visible").first
    sentence.click()
    expect(note_field).not_to_have_value("患者胸闷、胸痛")
    assert note_field.input_value().startswith("患者胸闷、胸痛")
    expect(note_field).to_be_focused()
    assert {body["section"] for route, body in proxy.recorded_requests if route in ("paragraphs", "sentences")} == {
        "入院情况"
    }
