"""Test the keys and clicks that could delete, skip or fill a slot unintentionally."""

import pytest
from playwright.sync_api import expect
from tests.support.ehr_page import EHR_PAGE_HTML, set_site_profile


@pytest.fixture
def field(page, ehr_site, extension, typist, personal_phrases):
    """Return a focused textarea in which the vital signs phrase is the selected candidate."""
    set_site_profile(extension, ehr_site)
    extension.set_storage(panelOpen=False)
    page.goto(ehr_site.add_page(EHR_PAGE_HTML))
    field = page.locator("#examination")
    typist.focus_field(field)
    typist.type_words("smtz")
    typist.get_selected_completion()
    return field


def expect_temperature_options(typist):
    expect(typist.visible_popup).to_contain_text("体温: 直接输入")
    expect(typist.rows).to_contain_text(["39.7"])


def accept_phrase(typist):
    typist.press_key("Tab")
    expect_temperature_options(typist)


def test_undo_after_filling_restores_slot_with_options(field, typist, personal_phrases):
    accept_phrase(typist)
    typist.press_key("ArrowDown")
    typist.press_key("Tab")
    expect(typist.visible_popup).to_contain_text("脉搏")
    typist.press_key("Control+z")
    expect(field).to_have_value(personal_phrases["smtz"])
    expect_temperature_options(typist)
    typist.press_key("Tab")
    expect(typist.visible_popup).to_contain_text("脉搏")


def test_undo_after_last_slot_resumes_session(field, typist):
    accept_phrase(typist)
    for value in "37", "8":
        typist.type_words(value)
        typist.press_key("Tab")
    expect(field).to_have_value("体温37℃，脉搏8次/分。")
    typist.press_key("Control+z")
    expect(typist.visible_popup).to_contain_text("脉搏: 直接输入")
    typist.type_words("80")
    typist.press_key("Tab")
    typist.type_words("续")
    expect(field).to_have_value("体温37℃，脉搏80次/分。续")


@pytest.mark.parametrize("key", ["Enter", "Shift+Enter"])
def test_enter_without_selected_option_keeps_slot(field, typist, personal_phrases, key):
    accept_phrase(typist)
    typist.press_key(key)
    expect(typist.visible_popup).to_contain_text("脉搏")
    typist.press_key(key)
    typist.press_key(key)
    expect(field).to_have_value(personal_phrases["smtz"] + "\n")


def test_cancelled_composition_keeps_slot_with_options(field, typist, personal_phrases):
    accept_phrase(typist)
    typist.start_composition("san")
    expect(field).to_have_value("体温san℃，脉搏〔脉搏〕次/分。")
    typist.start_composition("")
    expect_temperature_options(typist)
    expect(field).to_have_value(personal_phrases["smtz"])


def test_shift_tab_keeps_focus_while_a_slot_is_open(field, typist):
    accept_phrase(typist)
    typist.type_words("37")
    typist.press_key("Tab")
    typist.press_key("Shift+Tab")
    expect(typist.visible_popup).to_contain_text("脉搏")
    expect(field).to_be_focused()
    typist.type_words("80")
    typist.press_key("Shift+Tab")
    expect(typist.page.locator("#history")).to_be_focused()


@pytest.mark.parametrize("x_ratio", [0.05, 0.3, 0.95])
def test_double_click_inserts_once_and_leaves_slots_open(field, typist, personal_phrases, x_ratio):
    box, mouse = typist.selected_row.bounding_box(), typist.page.mouse
    mouse.click(box["x"] + box["width"] * x_ratio, box["y"] + box["height"] / 2)
    expect(field).to_have_value(personal_phrases["smtz"])
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    typist.wait_until_idle()
    expect(field).to_have_value(personal_phrases["smtz"])
    expect_temperature_options(typist)


def test_option_without_source_is_labelled_and_not_preselected(field, typist, proxy):
    options = [{"value": value, "time": None, "source": ""} for value in "123"]
    proxy.stubbed_responses["slots"] = {"slots": [{"label": "分级", "options": options}]}
    field.fill("〔分级〕级")
    field.click(position={"x": 28, "y": 10})
    expect(typist.rows).to_have_text(["1通用选项", "2通用选项", "3通用选项"])
    expect(typist.selected_row).to_have_count(0)
    typist.press_key("Tab")
    expect(field).to_have_value("〔分级〕级")
