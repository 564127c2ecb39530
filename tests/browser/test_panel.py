"""Test the extension's side panel against a running server."""

import json
import re

import pytest
from playwright.sync_api import expect
from tests.support.chromium import PANEL_DEBOUNCE_WAIT_MS
from tests.support.ehr_page import EHR_PAGE_HTML, PanelDriver, open_ehr_page, set_site_profile
from tests.support.polling import wait_until


@pytest.fixture
def panel(page, ehr_site, extension):
    set_site_profile(extension, ehr_site)
    return open_ehr_page(page, ehr_site, "#examination")


def get_selected_text(page, selector):
    return page.locator(selector).evaluate("field => field.value.slice(field.selectionStart, field.selectionEnd)")


def fetch_first_paragraph(proxy, server):
    """Replay the last `paragraphs` request recorded by `proxy` to `server`, and return the first paragraph."""
    return server.post_json("paragraphs", **proxy.get_request_bodies("paragraphs")[-1])["paragraphs"][0]


def test_paragraphs_load_on_focus_and_update_on_typing(page, panel, typist, proxy):
    page.click("#history")
    wait_until(lambda: any(body.get("section") == "现病史" for body in proxy.get_request_bodies("paragraphs")))
    expect(panel.cards).to_have_count(3)
    typist.type_words("患者", "反复", "咳嗽", "、", "咳痰", "伴", "发热")
    expect(panel.cards.first.locator("header")).to_contain_text(re.compile("依据：.*(咳|发热)"))
    assert len(proxy.get_request_bodies("paragraphs")) < 7, "paragraph requests must be debounced"
    assert not {"sentences", "extract", "blocks"} & {route for route, _ in proxy.recorded_requests}


def test_inserted_findings_are_listed_until_confirmed(page, panel, proxy, server, extension):
    panel.get_button("插入整段").first.wait_for()
    paragraph = fetch_first_paragraph(proxy, server)
    finding_count = len(set(paragraph["findings"]))
    panel.get_button("插入整段").first.click()
    expect(page.locator("#examination")).to_have_value(paragraph["text"])
    expect(panel.unconfirmed_items).to_have_count(finding_count)
    expect(panel.frame.locator("footer")).to_contain_text(re.compile(r"已少打 [1-9]"))

    page.keyboard.press("Control+z")
    expect(panel.unconfirmed_items).to_have_count(0)
    page.keyboard.press("Control+Shift+z")
    expect(panel.unconfirmed_items).to_have_count(finding_count)
    page.click("#complaint")
    panel.select_tab("实体")
    panel.unconfirmed_items.first.get_by_role("button", name="属实").click()
    expect(panel.unconfirmed_items).to_have_count(finding_count - 1)
    panel.get_button("全部属实").click()
    expect(panel.unconfirmed_items).to_have_count(0)


def test_sentence_is_inserted_by_click_or_drag(page, panel, proxy, server):
    sentence = panel.cards.first.locator("p [role=button]").last
    sentence.wait_for()
    paragraph = fetch_first_paragraph(proxy, server)
    expected = re.findall("[^。；]+[。；]?", paragraph["text"])[-1]
    sentence.drag_to(page.locator("#history"))
    expect(page.locator("#history")).to_have_value(expected)
    expect(panel.unconfirmed_items).to_have_count(
        len({finding for finding in paragraph["findings"] if finding in expected})
    )
    page.click("#examination")
    expect(panel.cards.first).to_contain_text("双肺")
    sentence.click()
    expect(page.locator("#examination")).to_have_value(re.compile("^[^。]+。$"))


def test_clicking_finding_or_entity_selects_its_span(page, panel):
    page.fill("#history", "𠮷，月经规律。诊断为肺炎，给予阿莫西林治疗。无胸痛。")
    expect(panel.frame.get_by_role("tab", name="核查")).to_contain_text("2")
    panel.select_tab("核查")
    panel.cards.filter(has_text="过敏").click()
    assert get_selected_text(page, "#history") == "阿莫西林"
    panel.select_tab("实体")
    expect(panel.body.locator(".relation").filter(has_text="阿莫西林")).to_contain_text("肺炎")
    panel.body.locator(".chip.absent").first.click()
    assert get_selected_text(page, "#history") == "胸痛"


def test_panel_shows_sentences_and_inserts_data_blocks(page, panel):
    page.fill("#examination", "患者咳嗽")
    panel.select_tab("句子")
    expect(panel.cards.first).to_contain_text("咳嗽")
    page.click("#history")
    panel.select_tab("数据")
    block = panel.cards.filter(has_text="肌酐")
    expect(block.locator("time.old")).to_be_visible()
    block.click()
    expect(page.locator("#history")).to_have_value(re.compile("肌酐 ?82"))


def test_panel_never_overlaps_field(page, panel):
    def is_field_uncovered():
        field_box, panel_box = page.locator("#examination").bounding_box(), panel.frame.bounding_box()
        return panel_box and (
            field_box["x"] + field_box["width"] <= panel_box["x"]
            or field_box["y"] + field_box["height"] <= panel_box["y"]
        )

    def set_fixed_field_height(height):
        style = f"position: fixed; left: 0; top: 0; width: 100vw; height: {height}"
        page.locator("#examination").evaluate("(field, style) => field.style = style", style)
        page.keyboard.press("End")

    assert is_field_uncovered()
    assert panel.frame.bounding_box()["height"] == 768
    set_fixed_field_height("200px")
    wait_until(is_field_uncovered)
    set_fixed_field_height("100vh")
    expect(panel.frame).to_be_hidden()


def test_panel_fits_viewport_of_zoomed_page(page, ehr_site):
    panel = open_ehr_page(page, ehr_site, body=EHR_PAGE_HTML + "<style>html { zoom: 1.25; overflow: hidden }</style>")
    assert panel.frame.bounding_box() == pytest.approx({"x": 1030, "y": 0, "width": 336, "height": 768}, abs=1)


def test_panel_is_keyboard_operable_and_idle_when_collapsed(page, panel, proxy, typist):
    page.keyboard.press("Alt+y")
    expect(panel.frame.get_by_role("tab", name="段落")).to_have_attribute("aria-selected", "true")
    wait_until(lambda: panel.frame.locator("[role=tab]:focus").count())
    panel.cards.first.wait_for()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#examination")).not_to_have_value("")
    expect(page.locator("#examination")).to_be_focused()

    page.keyboard.press("Alt+y")
    wait_until(lambda: panel.frame.locator("[role=tab]:focus").count())
    page.keyboard.press("Alt+y")
    expect(panel.frame).to_be_hidden()
    assert page.evaluate("document.documentElement.style.cssText") == ""
    typist.wait_for_responses()
    proxy.recorded_requests.clear()
    typist.type_words("腹软")
    typist.wait_until_idle(PANEL_DEBOUNCE_WAIT_MS)
    assert {route for route, _ in proxy.recorded_requests} <= {"complete", "slots"}
    panel.root.get_by_role("button", name="展开").click()
    expect(panel.cards).to_have_count(3)


def test_page_cannot_read_panel(page, panel):
    expect(panel.cards).to_have_count(3)
    exposed_content = page.evaluate("""() => {
        const host = document.querySelector("[yibi-panel]");
        getSelection().selectAllChildren(document.documentElement);
        const pageText = getSelection().toString() + document.documentElement.innerText + host.outerHTML;
        return [host.shadowRoot, pageText.includes("插入整段"), window.find("插入整段", false, false, true)];
    }""")
    assert exposed_content == [None, False, False]


def test_panel_is_clickable_over_modal_dialog(page, ehr_site):
    body = EHR_PAGE_HTML + "<dialog><label>既往史<textarea id=past></textarea></label></dialog>"
    body += "<script>document.querySelector('dialog').showModal()</script>"
    panel = open_ehr_page(page, ehr_site, "#past", body)
    panel.get_button("插入整段").first.click()
    expect(page.locator("#past")).not_to_have_value("")


def test_personal_phrases_are_stored_per_user(page, ehr_site, extension, server, tmp_path):
    set_site_profile(extension, ehr_site)
    extension.set_storage(writer="")
    panel = open_ehr_page(page, ehr_site)
    page.fill("#history", "甲示例体温38.5℃，<b>神清</b>。")
    page.keyboard.press("Control+a")
    panel.get_button("存为短语").click()
    expect(panel.body.locator("p.card mark")).to_have_text(["姓名", "体温"])
    user_id_input = panel.body.get_by_label("书写者")
    user_id_input.press("Enter")
    page.keyboard.type("twsq")
    user_id_input.fill("丙医生")
    panel.get_button("保存").click()
    expect(panel.body.locator(".phrase")).to_contain_text("<b>神清</b>")
    expected_phrases = [{"trigger": "twsq", "text": "〔姓名〕体温〔体温〕℃，<b>神清</b>。"}]
    assert server.post_json("phrases/list", writer="丙医生")["phrases"] == expected_phrases

    with page.expect_download() as download:
        panel.get_button("导出").click()
    download.value.save_as(tmp_path / "phrases.json")
    assert json.loads((tmp_path / "phrases.json").read_bytes())["phrases"] == expected_phrases
    user_id_input.fill("丁医生")
    user_id_input.press("Enter")
    expect(panel.body.locator(".phrase")).to_have_count(0)
    with page.expect_file_chooser() as chooser:
        panel.get_button("导入").click()
    chooser.value.set_files(tmp_path / "phrases.json")
    expect(panel.body).to_contain_text("已导入 1 条")
    panel.get_button("删除").click()
    expect(panel.body.locator(".phrase")).to_have_count(0)
    panel.get_button("撤销").click()
    expect(panel.body.locator(".phrase")).to_have_count(1)


def test_panel_reports_invalid_token_and_recovers(page, ehr_site, extension, server):
    extension.set_storage(token="wrong", language="en")
    panel = open_ehr_page(page, ehr_site)
    expect(panel.body).to_contain_text("refused the token")
    expect(panel.banner).to_contain_text("No patient identified")
    extension.set_storage(token=server.token)
    expect(panel.cards).to_have_count(3)


@pytest.mark.parametrize("is_framed", [False, True])
def test_panel_inserts_at_caret_in_contenteditable(page, ehr_site, is_framed):
    editor_url = ehr_site.add_page("<p>体格检查</p><div contenteditable><b>前后</b></div>", "/rich.html")
    page.goto(
        ehr_site.add_page(f"<iframe src='{ehr_site.cross_site_origin}/rich.html'></iframe>")
        if is_framed
        else editor_url
    )
    field = page.frames[-1].locator("[contenteditable]")
    field.click()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    PanelDriver(page).cards.first.locator("p [role=button]").last.click()
    expect(field).to_have_text(re.compile("^前.+。后$"))
