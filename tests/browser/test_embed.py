"""Test the embed script, loaded from the Yibi server into a cross-origin page."""

import json

import pytest
from playwright.sync_api import expect
from tests.browser.conftest import USER_ID
from tests.support.editor_specs import EDITOR_SPECS


@pytest.fixture
def open_embed_page(ehr_site, server, page, personal_phrases):
    """Return a function that loads `body` from `origin` and starts the embed script in it."""

    def load_page(origin, body=EDITOR_SPECS["textarea"].html):
        options = json.dumps({"token": server.token, "writer": USER_ID, "language": "zh"})
        ehr_site.add_page(f"""{body}<button id="save">保存</button>
            <script src="{server.url}/embed/yibi.js"></script><script>yibi = Yibi.start({options})</script>""")
        page.goto(f"{origin}/page.html")

    return load_page


def test_embed_uses_provided_patient_and_disables_extension(open_embed_page, ehr_site, page, typist, proxy):
    open_embed_page(ehr_site.origin)
    page.evaluate(
        "yibi.setPatient({ id: '1', patient: { observations: [{ name: '体温', value: '37.2', unit: '℃' }] } })"
    )
    typist.focus_field(page.locator("#note"))
    typist.type_words("smtz")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(typist.rows).to_contain_text(["37.2"])
    expect(page.locator("[yibi-list], [yibi-panel]")).to_have_count(2)
    assert not proxy.get_request_bodies("complete")

    page.evaluate("yibi.setPatient(null)")
    expect(typist.popup).to_be_hidden()
    page.evaluate("yibi.stop()")
    expect(page.locator("[yibi-list], [yibi-panel]")).to_have_count(0)


def test_tab_immediately_after_sentence_end_moves_focus(open_embed_page, ehr_site, page, typist):
    # This uses the embed script because it shares the page's `setTimeout`, which the test can intercept.
    defer_timers_script = """deferredCallbacks = [];
        nativeSetTimeout = setTimeout;
        setTimeout = (callback, ms) => ms > 500 ? deferredCallbacks.push(callback) : nativeSetTimeout(callback, ms)"""
    open_embed_page(ehr_site.origin, f"{EDITOR_SPECS['textarea'].html}<script>{defer_timers_script}</script>")
    page.evaluate("yibi.setPatient({ id: '1', patient: { notes: [{ text: '反复胸闷、胸痛。劳累后发作。' }] } })")
    note_field = page.locator("#note")

    def finish_sentence():
        note_field.clear()
        typist.focus_field(note_field)
        typist.type_words("反复胸闷、胸痛。")
        typist.rows.first.wait_for()

    finish_sentence()
    typist.press_key("Tab")
    expect(page.locator("#save")).to_be_focused()

    finish_sentence()
    page.evaluate("deferredCallbacks.splice(0).forEach((callback) => callback())")
    completion = typist.get_selected_completion()
    typist.press_key("Tab")
    expect(note_field).to_have_value("反复胸闷、胸痛。" + completion)


def test_embed_supports_canvas_editor(open_embed_page, editor_libraries, ehr_site, page, typist, personal_phrases):
    open_embed_page(ehr_site.origin, EDITOR_SPECS["canvas-editor"].html)
    typist.focus_field(page.locator("canvas").first)
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_key("Tab")
    typist.expect_script_result("saved()", personal_phrases["ybqk"])


def test_embed_gets_no_completions_on_disallowed_origin(open_embed_page, ehr_site, page, typist):
    open_embed_page(ehr_site.cross_site_origin)
    typist.focus_field(page.locator("#note"))
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/complete")):
        typist.type_words("ybqk")
    typist.press_key("Tab")
    expect(page.locator("#save")).to_be_focused()
    expect(page.locator("#note")).to_have_value("ybqk")
