"""Test minimal pages: no label, no patient, and typing that may start before the extension is ready."""

import re

import pytest
from playwright.sync_api import expect
from tests.support.chromium import open_shadow_root

TEXTAREA_HTML = "<textarea></textarea>"


def expect_aspirin_candidate(page):
    expect(open_shadow_root(page, "yibi-list").get_by_role("option", selected=True)).to_contain_text("阿司匹林")


def test_word_typed_before_service_worker_starts_is_completed(ehr_site, page, typist, extension):
    extension.stop_worker()
    page.goto(ehr_site.add_page(TEXTAREA_HTML), wait_until="commit")
    page.locator("textarea").focus()
    typist.type_words("给予阿司")
    expect_aspirin_candidate(page)
    typist.press_key("Tab")
    expect(page.locator("textarea")).to_have_value(re.compile("^给予阿司匹林"))
    typist.press_key("Escape")
    typist.press_key("Control+z")
    expect(page.locator("textarea")).to_have_value("给予阿司")


@pytest.mark.parametrize("field_html", [TEXTAREA_HTML, "<div contenteditable></div>"])
def test_undo_keeps_text_typed_without_composition(field_html, ehr_site, page, typist):
    page.goto(ehr_site.add_page(field_html))
    note_field = page.locator("body > *")
    typist.focus_field(note_field)
    page.keyboard.type("给予阿司")
    expect_aspirin_candidate(page)
    typist.press_key("Tab")
    typist.expect_script_result(
        "(({ value, textContent }) => value ?? textContent)(document.activeElement).includes('匹林')", True
    )
    typist.press_key("Control+z")
    typist.expect_script_result(
        "(({ value, textContent }) => value ?? textContent)(document.activeElement)", "给予阿司"
    )


def test_popup_is_clickable_in_frameset(ehr_site, page, typist):
    ehr_site.add_page(TEXTAREA_HTML, "/textarea.html")
    ehr_site.pages["/frames.html"] = (
        '<frameset cols="200,*"><frame src="about:blank"><frame src="/textarea.html"></frameset>'
    )
    page.goto(f"{ehr_site.origin}/frames.html")
    note_field = page.main_frame.child_frames[1].locator("textarea")
    typist.focus_field(note_field)
    typist.type_words("给予阿司")
    expect_aspirin_candidate(page)
    row_box = typist.rows.first.bounding_box()
    page.mouse.click(row_box["x"] + 20, row_box["y"] + 10)
    expect(note_field).to_have_value(re.compile("^给予阿司匹林"))


def test_select_all_does_not_expose_panel_text(ehr_site, page, typist):
    page.goto(ehr_site.add_page(TEXTAREA_HTML))
    typist.focus_field(page.locator("textarea"))
    expect(open_shadow_root(page, "yibi-panel").get_by_role("tab", name="段落")).to_be_visible()
    page.evaluate("document.activeElement.blur()")
    for select_all_script in (
        "getSelection().selectAllChildren(document.documentElement)",
        "document.execCommand('selectAll')",
    ):
        assert "段落" not in page.evaluate(
            f"({select_all_script}, getSelection() + document.documentElement.innerText)"
        )
