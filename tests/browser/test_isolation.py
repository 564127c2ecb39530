"""Test that Yibi ignores excluded fields and sites, and that page scripts cannot read or control it."""

import pytest
from playwright.sync_api import expect
from tests.support.chromium import PANEL_DEBOUNCE_WAIT_MS, open_shadow_root
from tests.support.http_servers import StaticSite
from tests.support.polling import wait_until

NOTE_FIELD_HTML = '<label>现病史 <textarea id="note" name="history"></textarea></label>'
EXCLUDED_FIELDS_HTML = """
<input type="password"> <input type="search"> <input type="email">
<textarea readonly></textarea> <input autocomplete="name"> <input name="patient_name">
<input role="combobox"> <input inputmode="numeric"> <input placeholder="搜索药品">
<form role="search"><input></form> <div data-yibi="off"><textarea></textarea></div>
<label>身份证号 <input></label>
<table><tr><td>家庭住址：</td><td><textarea></textarea></td></tr></table>
"""


@pytest.fixture
def note_field(ehr_site, typist, personal_phrases):
    typist.page.goto(ehr_site.add_page(NOTE_FIELD_HTML))
    typist.focus_field(typist.page.locator("#note"))
    return typist.page.locator("#note")


def test_password_search_readonly_and_identity_fields_are_not_read(ehr_site, page, typist, proxy, personal_phrases):
    page.goto(ehr_site.add_page(f"<div id='excluded'>{EXCLUDED_FIELDS_HTML}</div>{NOTE_FIELD_HTML}"))
    typist.focus_field(page.locator("#note"))
    for field in page.locator("#excluded :is(input, textarea)").all():
        field.focus()
        typist.commit_composition("王某某")
        page.evaluate("new Promise((resolve) => setTimeout(resolve))")
    page.locator("#note").focus()
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.wait_until_idle()
    assert "王某某" not in str(proxy.recorded_requests)


def test_reused_field_is_reclassified(note_field, page, typist, proxy):
    def relabel_field(label):
        page.evaluate("label => { note.blur(); note.value = ''; note.labels[0].firstChild.data = label }", label)
        note_field.click()

    relabel_field("家庭住址")
    typist.type_words("某某村ybqk")
    typist.wait_until_idle()
    relabel_field("既往史")
    typist.type_words("ybqk")
    typist.get_selected_completion()
    assert "某某村" not in str(proxy.recorded_requests)
    assert proxy.get_request_bodies("complete")[-1]["section"] == "既往史"


def test_insertion_for_hidden_field_is_discarded(ehr_site, page, typist):
    page.goto(ehr_site.add_page(f'{NOTE_FIELD_HTML} <label>姓名 <input id="other"></label>'))
    typist.focus_field(page.locator("#note"))
    typist.type_words("患者胸闷、胸痛")
    page.evaluate("addEventListener('click', () => { note.hidden = true; other.focus() }, true)")
    open_shadow_root(page, "yibi-panel").locator("[draggable=true]:visible").first.click()
    typist.wait_until_idle()
    expect(page.locator("#other")).to_have_value("")
    expect(page.locator("#note")).to_have_value("患者胸闷、胸痛")


def test_panel_sends_no_requests_during_composition(note_field, page, typist, proxy):
    typist.type_words("患者胸闷")
    typist.wait_until_idle()  # The panel has received the draft, and its debounce timer is running.
    typist.start_composition("xiong")
    typist.wait_for_responses()
    proxy.recorded_requests.clear()
    typist.wait_until_idle(PANEL_DEBOUNCE_WAIT_MS)
    assert not proxy.recorded_requests
    typist.commit_composition("胸痛")
    wait_until(lambda: "患者胸闷胸痛" in str(proxy.get_request_bodies("paragraphs")))


@pytest.mark.parametrize("setting", ["pausedSites", "pausedFields"])
def test_pause_setting_applies_immediately(setting, note_field, ehr_site, typist, proxy, extension):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    extension.set_storage(**{setting: [ehr_site.origin, f"{ehr_site.origin} history"]})
    expect(typist.popup).to_be_hidden()
    typist.type_words("暂停后ybqk")
    typist.wait_until_idle(PANEL_DEBOUNCE_WAIT_MS)
    assert "暂停后" not in str(proxy.recorded_requests)


def test_extension_is_inactive_on_other_port(page, typist, proxy):
    with StaticSite() as unconfigured_site:
        page.goto(unconfigured_site.add_page(NOTE_FIELD_HTML))
        page.locator("#note").click()
        typist.type_words("给予阿司")
        typist.wait_until_idle()
    expect(page.locator("html > div")).to_have_count(0)
    assert not proxy.recorded_requests


def test_synthetic_events_do_not_request_or_accept_completions(note_field, page, typist, proxy):
    page.evaluate("""() => {
        note.dispatchEvent(new CompositionEvent("compositionstart", { bubbles: true }));
        note.dispatchEvent(new InputEvent("beforeinput", { inputType: "insertText", bubbles: true }));
        document.execCommand("insertText", false, "ybqk");
        note.dispatchEvent(new CompositionEvent("compositionend", { data: "ybqk", bubbles: true }));
    }""")
    typist.wait_until_idle()
    assert not proxy.get_request_bodies("complete")

    typist.type_words("，ybqk")
    typist.get_selected_completion()
    note_field.dispatch_event("keydown", {"key": "Tab"})
    typist.rows.first.dispatch_event("click")
    typist.wait_until_idle()
    expect(note_field).to_have_value("ybqk，ybqk")


def test_page_cannot_read_popup_or_token(note_field, page, typist, server, extension):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    assert page.evaluate("[...document.querySelectorAll('html > div')].every((host) => !host.shadowRoot)")
    assert "神志清楚" not in page.content()
    assert server.token not in page.content()
    fetch_script = "url => fetch(url).then(() => 'read', () => 'denied')"
    assert page.evaluate(fetch_script, f"{extension.origin}/config.json") == "denied"
