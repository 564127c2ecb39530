"""Test key handling, slots, patient changes and server failures in a textarea."""

from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect
from tests.support.polling import wait_until

FORM_TEMPLATE = """<p>住院号 <span id="patient">A1</span></p>
<table id="values"><tr><td>体温<td>36.8<td>℃<td>{today}</tr><tr><td>体温<td>39.1<td>℃<td>{three_days_ago}</tr></table>
<label>病程记录 <textarea id="note" rows="5" cols="60"></textarea></label> <button id="save">保存</button>"""


@pytest.fixture
def open_note_field(ehr_site, typist, extension, personal_phrases):
    """Return a function that loads the form with `extra_html` and `settings`, and returns its focused textarea."""

    def load_form(extra_html="", patient_selector="#patient", **settings):
        profile = {"origin": ehr_site.origin, "selectors": {"id": patient_selector, "observations": "#values tr"}}
        extension.set_storage(profiles=[profile], panelOpen=False, **settings)
        now = datetime.now()
        timestamps = {"today": f"{now:%Y-%m-%d} 00:00", "three_days_ago": f"{now - timedelta(days=3):%Y-%m-%d} 08:00"}
        typist.page.goto(ehr_site.add_page(FORM_TEMPLATE.format(**timestamps) + extra_html))
        note_field = typist.page.locator("#note")
        typist.focus_field(note_field)
        return note_field

    return load_form


@pytest.fixture
def note_field(open_note_field):
    return open_note_field()


def assert_tab_moves_focus(typist):
    typist.press_key("Tab")
    expect(typist.page.locator("#save")).to_be_focused()


def test_escape_closes_popup_and_releases_tab(note_field, typist):
    typist.type_words("给予", "阿司")
    expect(typist.rows.first).to_contain_text("阿司匹林")
    typist.press_key("Escape")
    expect(typist.popup).to_be_hidden()
    assert_tab_moves_focus(typist)
    expect(note_field).to_have_value("给予阿司")


def test_handled_key_hides_keydown_and_keyup_from_page(open_note_field, typist):
    open_note_field(
        "<script>pageEvents = []; onkeydown = onkeyup = ({ key }) => key === 'Escape' && pageEvents.push(key)</script>"
    )
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_key("Escape")
    assert typist.page.evaluate("pageEvents.length") == 0
    typist.press_key("Escape")
    assert typist.page.evaluate("pageEvents.length") == 2


def test_auto_repeated_tab_does_not_accept(note_field, typist):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    repeated_key_event = {"type": "rawKeyDown", "key": "Tab", "windowsVirtualKeyCode": 9, "autoRepeat": True}
    typist.cdp_session.send("Input.dispatchKeyEvent", repeated_key_event)
    assert note_field.input_value() == "ybqk"
    expect(note_field).to_be_focused()


def test_enter_does_not_accept_without_arrow_navigation(note_field, typist):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_ime_key("Enter")
    expect(typist.popup).to_be_hidden()
    typist.commit_composition("，ybqk")
    typist.get_selected_completion()
    typist.press_key("Enter")
    expect(note_field).to_have_value("ybqk，ybqk\n")


def test_ime_without_composition_events_gets_completions(note_field, typist):
    typist.press_ime_key("Process")
    typist.commit_composition("神志清楚")
    assert typist.get_selected_completion().startswith("，精神尚可")


def test_completion_is_requested_only_after_composition_ends(note_field, typist, proxy):
    typist.start_composition("gei")
    typist.start_composition("geiyu")
    typist.wait_until_idle()
    typist.commit_composition("神志清楚")
    typist.get_selected_completion()
    assert [body["before"] for body in proxy.get_request_bodies("complete")] == ["神志清楚"]


def test_partial_accept_inserts_one_clause(note_field, typist, extension):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_key("Control+ArrowRight")
    expect(note_field).to_have_value("神志清楚，")
    expect(typist.rows.first).to_contain_text("精神尚可，查体合作。")
    typist.press_key("Control+ArrowRight")
    expect(note_field).to_have_value("神志清楚，精神尚可，")
    wait_until(lambda: extension.get_storage_value("charactersSaved") == len("神志清楚，精神尚可，") - len("ybqk"))


def test_rebinding_accept_key_releases_tab(open_note_field, typist, personal_phrases):
    note_field = open_note_field(keys={"accept": "Alt+Enter"})
    typist.type_words("ybqk")
    expect(typist.visible_popup).to_contain_text("Alt+Enter 采用")
    typist.press_key("Alt+Enter")
    expect(note_field).to_have_value(personal_phrases["ybqk"])
    typist.type_words("ybqk")
    typist.get_selected_completion()
    assert_tab_moves_focus(typist)


def test_tab_does_not_accept_after_script_changes_text(note_field, typist):
    typist.type_words("ybqk")
    typist.get_selected_completion()
    note_field.evaluate("field => { field.value = '另一份病' }")
    assert_tab_moves_focus(typist)
    expect(note_field).to_have_value("另一份病")


def test_candidate_markup_is_rendered_as_text(note_field, typist, personal_phrases):
    typist.type_words("bqwb")
    assert typist.get_selected_completion() == personal_phrases["bqwb"]
    expect(typist.popup_root.locator("img")).to_have_count(0)


def test_candidate_exceeding_max_length_is_omitted(note_field, typist, proxy, personal_phrases):
    note_field.evaluate("field => { field.maxLength = 10 }")
    typist.type_words("ybqk")
    wait_until(lambda: proxy.get_request_bodies("complete"))
    typist.wait_until_idle()
    expect(typist.rows.filter(has_text=personal_phrases["ybqk"])).to_have_count(0)


def test_popup_click_fires_only_keyup_and_change_events(open_note_field, typist):
    note_field = open_note_field(
        "<script>pageEvents = []; onclick = onkeyup = onchange = (event) => pageEvents.push(event.type)</script>"
    )
    original_html = note_field.evaluate("field => field.outerHTML")
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.page.evaluate("pageEvents = []")
    typist.rows.first.click()
    expect(note_field).to_be_focused()
    typist.page.locator("#save").focus()
    assert typist.page.evaluate("pageEvents") == ["keyup", "change"]
    assert note_field.evaluate("field => field.outerHTML") == original_html


def test_popup_announces_selected_row_to_screen_readers(note_field, typist, personal_phrases):
    typist.type_words("ybqk")
    expect(
        typist.popup_root.get_by_role("listbox", name="医笔建议").get_by_role("option", selected=True)
    ).to_have_count(1)
    expect(typist.popup_root.last).to_have_role("status")
    expect(typist.popup_root.last).to_contain_text(f"{personal_phrases['ybqk']}, 我的短语, 第 1 项")


def test_popup_opens_above_line_when_configured(open_note_field, typist):
    note_field = open_note_field("<style>body { margin-top: 300px }</style>", listSide="above")
    typist.type_words("ybqk")
    typist.get_selected_completion()
    popup_box = typist.popup.bounding_box()
    assert popup_box["y"] + popup_box["height"] == pytest.approx(note_field.bounding_box()["y"], abs=8)


def test_popup_tracks_caret_at_end_of_long_note(note_field, typist):
    def type_and_get_popup_position(word):
        typist.type_words(word)
        expect(typist.rows.first).to_contain_text("神志清楚")
        popup_box = typist.popup.bounding_box()
        return popup_box["x"], popup_box["y"]

    note_field.evaluate("field => { field.value = '患者一般情况可，BP 120/80 mmHg。'.repeat(400) }")
    field_box = note_field.bounding_box()
    uncached_position = type_and_get_popup_position("ybqk")
    assert uncached_position[1] == pytest.approx(field_box["y"] + field_box["height"], abs=10)
    typist.press_key("Backspace")
    assert type_and_get_popup_position("k") == pytest.approx(uncached_position, abs=1)  # uses the cached line layout


def activate_temperature_slot(typist):
    """Accept the vital signs phrase and wait until its first slot lists both temperatures."""
    typist.type_words("smtz")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(typist.rows).to_have_count(2)


def test_slot_shows_value_ages_and_fills_only_selected_value(note_field, typist):
    activate_temperature_slot(typist)
    expect(typist.rows).to_contain_text(["36.8今天 00:00", "39.13天前"])
    expect(typist.rows).to_have_class(["", "old"])

    typist.press_key("Tab")
    expect(typist.visible_popup).to_contain_text("脉搏")
    expect(note_field).to_have_value("体温〔体温〕℃，脉搏〔脉搏〕次/分。")

    typist.press_key("Shift+Tab")
    expect(typist.rows).to_have_count(2)
    typist.press_key("ArrowDown")
    expect(typist.visible_popup).to_contain_text("Tab 填入")
    typist.press_key("Tab")
    expect(note_field).to_have_value("体温36.8℃，脉搏〔脉搏〕次/分。")
    expect(typist.visible_popup).to_contain_text("脉搏")
    typist.press_key("Escape")
    assert_tab_moves_focus(typist)


def test_clicking_slot_shows_its_values(note_field, typist):
    note_field.evaluate("field => { field.value = '〔体温〕℃' }")
    note_field.click(position={"x": 28, "y": 10})
    typist.rows.filter(has_text="39.1").click()
    expect(note_field).to_have_value("39.1℃")


def test_tabbing_past_slots_fills_no_values(note_field, typist, personal_phrases):
    activate_temperature_slot(typist)
    for _ in range(2):
        typist.press_key("Tab")
    typist.wait_until_idle()
    assert_tab_moves_focus(typist)
    expect(note_field).to_have_value(personal_phrases["smtz"])


def test_clicking_outside_slots_resumes_completion(note_field, typist):
    note_field.evaluate("field => { field.value = '〔体温〕℃，\\n查体：\\n〔脉搏〕次/分' }")
    note_field.click(position={"x": 28, "y": 10})
    expect(typist.rows).to_have_count(2)
    note_field.click(position={"x": 450, "y": 10})
    expect(typist.popup).to_be_hidden()
    typist.type_words("ybqk")
    assert typist.get_selected_completion().startswith("神志清楚")


def test_undoing_slots_releases_tab(note_field, typist):
    activate_temperature_slot(typist)
    typist.press_key("Control+z")
    expect(note_field).to_have_value("smtz")
    assert_tab_moves_focus(typist)


def test_dropped_text_activates_first_slot(open_note_field, typist):
    drag_handler = "event.dataTransfer.setData('text/plain', '今晨体温〔体温〕℃。')"
    note_field = open_note_field(f'<p id="card" draggable="true" ondragstart="{drag_handler}">句子</p>')
    typist.page.locator("#card").drag_to(note_field)
    expect(typist.rows).to_contain_text(["36.8", "39.1"])


SWITCH_PATIENT_SCRIPT = "() => { patient.textContent = 'B2'; values.replaceChildren() }"


def test_patient_change_clears_slot_values(note_field, typist):
    activate_temperature_slot(typist)
    typist.page.evaluate(SWITCH_PATIENT_SCRIPT)
    expect(typist.popup_root.get_by_role("option", include_hidden=True)).to_have_count(0)
    assert_tab_moves_focus(typist)


def test_slot_click_is_handled_during_patient_change(note_field, typist):
    note_field.evaluate("field => { field.value = '〔体温〕℃' }")
    # Change the patient between mousedown and click, so that no other event can reattach the field first.
    typist.page.evaluate("onmouseup = () => { patient.textContent = 'B2' }")
    note_field.click(position={"x": 28, "y": 10})
    expect(typist.visible_popup).to_contain_text("体温: 直接输入")


def test_slot_shows_values_when_patient_loads_late(open_note_field, typist):
    note_field = open_note_field(patient_selector="#late")
    note_field.evaluate("field => { field.value = '〔体温〕℃' }")
    note_field.click(position={"x": 28, "y": 10})
    expect(typist.visible_popup).to_contain_text("体温: 直接输入")
    typist.page.evaluate("patient.id = 'late'")
    expect(typist.rows).to_contain_text(["36.8", "39.1"])


def test_slot_values_update_when_page_results_change(note_field, typist):
    # A page may update its banner first, and its results only after they load.
    activate_temperature_slot(typist)
    typist.page.evaluate("values.innerHTML = '<tr><td>体温<td>37.5<td>℃'")
    expect(typist.rows).to_contain_text(["37.5"])
    expect(typist.rows).to_have_count(1)


def test_tab_does_not_fill_slot_after_silent_patient_change(open_note_field, typist, personal_phrases):
    note_field = open_note_field('<input id="number" value="A1" readonly>', patient_selector="#number")
    activate_temperature_slot(typist)
    typist.press_key("ArrowDown")
    typist.page.evaluate("number.value = 'B2'")
    typist.press_key("Tab")
    assert note_field.input_value() == personal_phrases["smtz"]


def test_pending_response_for_previous_patient_is_discarded(note_field, typist, proxy):
    with proxy.delay_responses():
        typist.type_words("smtz")
        wait_until(lambda: proxy.get_request_bodies("complete"))
        assert "36.8" in str(proxy.get_request_bodies("complete"))
        typist.page.evaluate(SWITCH_PATIENT_SCRIPT)
    typist.wait_until_idle()
    expect(typist.popup).to_be_hidden()
    typist.type_words("，smtz")
    typist.get_selected_completion()
    assert "36.8" not in str(proxy.get_request_bodies("complete")[-1])


def test_slow_server_does_not_block_keys_or_queue_requests(note_field, typist, proxy):
    with proxy.delay_responses():
        typist.type_words(*"患者诉头晕乏力")
        assert_tab_moves_focus(typist)
        expect(note_field).to_have_value("患者诉头晕乏力")
        assert len(proxy.get_request_bodies("complete")) <= 2
    typist.wait_until_idle()
    expect(typist.popup).to_be_hidden()


def test_delayed_popup_is_shown_before_row_is_selected(note_field, typist, proxy, personal_phrases):
    typist.popup.evaluate("""popup => new MutationObserver(() => {
        window.initialSelectedCount ??= popup.querySelectorAll("[aria-selected=true]").length;
    }).observe(popup, { attributeFilter: ["hidden"] })""")
    with proxy.delay_responses():
        typist.type_words("ybqk")
        wait_until(lambda: proxy.get_request_bodies("complete"))
        typist.page.wait_for_timeout(2100)
    assert typist.get_selected_completion() == personal_phrases["ybqk"]
    assert typist.page.evaluate("initialSelectedCount") == 0


def test_typing_continues_during_outage_and_completion_recovers(note_field, typist, server, extension):
    badge_text_script = "chrome.action.getBadgeText({})"
    server.stop()
    try:
        typist.type_words("给予", "阿司")
        typist.expect_script_result(badge_text_script, "!", extension.page)
        assert_tab_moves_focus(typist)
        expect(note_field).to_have_value("给予阿司")
    finally:
        server.start()
    note_field.focus()
    typist.type_words("，ybqk")
    expect(typist.rows.first).to_be_visible()
    typist.expect_script_result(badge_text_script, "", extension.page)


def test_composition_start_wakes_service_worker(note_field, typist, extension):
    worker_states = extension.stop_worker()
    typist.start_composition("gei")
    wait_until(lambda: extension.page.evaluate("0") or worker_states[-1]["runningStatus"] == "running")


def test_completion_resumes_after_service_worker_stops(note_field, typist, extension):
    extension.stop_worker()
    typist.type_words("ybqk")
    expect(typist.rows.first).to_be_visible()
