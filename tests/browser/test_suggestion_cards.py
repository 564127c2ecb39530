"""Test the sources, pending findings and insertion of the panel's cards, with stubbed responses."""

import pytest
from playwright.sync_api import expect
from tests.support.ehr_page import open_ehr_page, set_site_profile

PARAGRAPH = {
    "text": "𠮷状如前，咳嗽。心率〔心率〕次/分且律齐，腹软，<b>无压痛</b>。注意休息。",
    "slots": [{"label": "心率", "options": []}],
    "findings": ["心率〔心率〕次/分且律齐，", "腹软，", "<b>无压痛</b>。"],
    "sources": [{"start": 5, "end": 7, "source": "<i>现病史</i>", "time": "2020-03-01"}],
    "reasons": [],
    "score": 1,
}
SENTENCE = {"text": "双肺呼吸音清。", "slots": [], "findings": ["双肺呼吸音清。"], "sources": [], "entity": "双肺"}
ALL_FINDINGS = ["心率心率次/分且律齐属实", "腹软属实", "<b>无压痛</b>属实"]


@pytest.fixture
def panel(page, ehr_site, extension, proxy):
    proxy.stubbed_responses |= {"paragraphs": {"paragraphs": [PARAGRAPH]}, "sentences": {"sentences": [SENTENCE]}}
    set_site_profile(extension, ehr_site)
    return open_ehr_page(page, ehr_site, "#examination")


def insert_paragraph(panel):
    panel.get_button("插入整段").click()
    expect(panel.unconfirmed_items).to_have_text(ALL_FINDINGS)


def replace_text(page, old_text, new_text):
    """Select `old_text` in the focused field and type `new_text` over it."""
    script = """text => {
        const field = document.activeElement, start = field.value.indexOf(text);
        field.setSelectionRange(start, start + text.length);
    }"""
    page.evaluate(script, old_text)
    page.keyboard.insert_text(new_text)


def test_card_marks_sources_and_findings_as_text(panel):
    supported_fact = panel.cards.locator(".supported")
    expect(supported_fact).to_have_text("咳嗽")
    assert supported_fact.get_attribute("title") == panel.cards.locator(".sources").text_content()
    expect(panel.cards.locator(".sources")).to_contain_text("来源：<i>现病史</i>")
    expect(panel.cards.locator(".sources")).to_contain_text("2020-03-01")
    expect(panel.cards.locator(".unverified")).to_have_text(["心率心率次/分且律齐", "腹软", "<b>无压痛</b>"])


def test_pending_findings_follow_edits_and_undo(page, panel):
    insert_paragraph(panel)
    page.keyboard.insert_text("72")
    expect(panel.unconfirmed_items).to_contain_text(["心率72次/分且律齐", "腹软", "无压痛"])
    replace_text(page, "腹软", "下腹软")
    expect(panel.unconfirmed_items).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(panel.unconfirmed_items).to_have_count(3)
    panel.get_button("腹软").click()
    page.keyboard.press("Delete")
    expect(panel.unconfirmed_items).to_contain_text(["心率72", "无压痛"])
    expect(panel.unconfirmed_items).to_have_count(2)


def test_pending_findings_are_kept_per_patient(page, panel):
    insert_paragraph(panel)
    panel.get_button("属实 腹软").dblclick()
    expect(panel.unconfirmed_items).to_have_count(2)

    # The other patient's note has the same text, so only the patient distinguishes the two lists.
    page.evaluate("showBanner('B200')")
    expect(panel.banner).to_contain_text("乙示例")
    page.click("#examination")
    expect(panel.cards).to_have_count(1)
    expect(panel.unconfirmed_items).to_have_count(0)

    page.evaluate("showBanner('A100')")
    expect(panel.unconfirmed_items).to_contain_text(["且律齐", "无压痛"])
    panel.get_button("全部属实").click()
    expect(panel.unconfirmed_items).to_have_count(0)


def test_sentence_joins_typed_text_and_lists_its_finding(page, panel):
    page.fill("#examination", "神清，双肺，腹软。")
    for _ in "，腹软。":
        page.keyboard.press("ArrowLeft")
    panel.select_tab("句子")
    panel.cards.filter(has_text="双肺呼吸音清").click()
    expect(page.locator("#examination")).to_have_value("神清，双肺呼吸音清，腹软。")
    expect(panel.unconfirmed_items).to_have_text(["双肺呼吸音清属实"])
    page.keyboard.press("Control+z")
    expect(page.locator("#examination")).to_have_value("神清，双肺，腹软。")
    expect(panel.unconfirmed_items).to_have_count(0)


def test_block_continues_numbered_list(page, panel, proxy):
    proxy.stubbed_responses["blocks"] = {"blocks": [{"title": "诊断", "text": "1.肺炎\n2.痛风", "time": None}]}
    page.fill("#examination", "1、贫血\n2、")
    panel.select_tab("数据")
    panel.cards.filter(has_text="痛风").click()
    expect(page.locator("#examination")).to_have_value("1、贫血\n2、肺炎\n3、痛风")


def test_response_warning_is_shown_until_record_is_analyzed(panel, proxy):
    warning = {"code": "record_pending", "message": ""}
    proxy.stubbed_responses["sentences"] = {"sentences": [SENTENCE], "warnings": [warning]}
    panel.select_tab("句子")
    expect(panel.banner).to_contain_text("正在分析")
    proxy.stubbed_responses["sentences"] = {"sentences": [SENTENCE], "warnings": []}
    expect(panel.banner).not_to_contain_text("正在分析")
