"""Test the demo EHR page with the embed script."""

import json
import re

from playwright.sync_api import expect
from tests.support.ehr_page import PanelDriver
from tests.support.repository import REPOSITORY_ROOT


def test_demo_completes_note_and_keeps_it_per_patient(page, ehr_site, server, typist):
    # Serve the demo's static files from `ehr_site` to avoid starting a second server.
    demo_directory = REPOSITORY_ROOT / "server/yibi/web/demo/static"
    ehr_site.directories["/demo/"] = demo_directory
    ehr_site.pages["/demo/config.json"] = json.dumps({"token": server.token})
    ehr_site.pages["/demo/index.html"] = (
        (demo_directory / "index.html").read_text("utf-8").replace("../embed", f"{server.url}/embed")
    )
    page_errors = []
    page.on("pageerror", lambda error: page_errors.append(error))
    page.goto(f"{ehr_site.origin}/demo/index.html")
    panel = PanelDriver(page)
    expect(panel.banner).to_contain_text("张示安")

    history_field = page.get_by_label("现病史", exact=True)
    typist.focus_field(history_field)
    typist.type_words("给予", "阿司")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(history_field).to_have_value(re.compile("^给予阿司匹林"))

    page.get_by_role("button", name="李示宁").click()
    expect(panel.banner).to_contain_text("李示宁")
    expect(history_field).to_have_value("")
    panel.select_tab("数据")
    expect(panel.body).to_contain_text("13.2")
    page.get_by_role("button", name="张示安").click()
    expect(history_field).to_have_value(re.compile("^给予阿司匹林"))
    assert not page_errors
