"""Test the toolbar popup and the options page."""

import pytest
from playwright.sync_api import expect
from tests.support.ehr_page import open_ehr_page
from tests.support.http_servers import find_free_port
from tests.support.polling import wait_until


@pytest.fixture
def open_toolbar_popup(browser_context, page, extension):
    """Yield a function that loads the toolbar popup in a background tab, so that `page` stays the active tab."""
    with browser_context.new_page() as popup_tab:

        def load_popup():
            page.bring_to_front()
            popup_tab.goto(f"{extension.origin}/popup.html")
            return popup_tab

        yield load_popup


def test_toolbar_popup_shows_connection_status_after_service_worker_stops(
    page, browser_context, open_toolbar_popup, extension, proxy
):
    popup_tab = open_toolbar_popup()
    expect(popup_tab.get_by_role("status")).to_have_text("已连接")
    expect(popup_tab.locator("main")).to_contain_text("不在此页面运行")
    cdp_session = browser_context.new_cdp_session(popup_tab)
    cdp_session.send("ServiceWorker.enable")
    cdp_session.send("ServiceWorker.stopAllWorkers")
    original_port, proxy.upstream_port = proxy.upstream_port, find_free_port()
    try:
        expect(open_toolbar_popup().get_by_role("status")).to_have_text("连不上服务器")
    finally:
        proxy.upstream_port = original_port
    extension.set_storage(token="wrong")
    expect(popup_tab.get_by_role("status")).to_contain_text("令牌")


def test_toolbar_popup_pauses_field_or_site(page, ehr_site, open_toolbar_popup):
    panel = open_ehr_page(page, ehr_site)
    popup_tab = open_toolbar_popup()
    popup_tab.get_by_label("在“现病史”中暂停").check()
    expect(panel.body).to_contain_text("已在此输入框暂停")
    page.click("#examination")
    expect(panel.cards).to_have_count(3)
    popup_tab.get_by_label("在此网站暂停").check()
    expect(page.locator("[yibi-panel]")).to_have_count(0)
    open_toolbar_popup().get_by_label("在此网站暂停").uncheck()
    expect(panel.cards).to_have_count(3)


def test_options_page_saves_valid_and_rejects_invalid_values(page, extension, ehr_site):
    page.goto(f"{extension.origin}/options.html")
    shortcut_button = page.get_by_role("button", name="采用建议")
    shortcut_button.click()
    for key, expected_error in {"a": "用于输入文字", "ArrowDown": "已用于“下一条”"}.items():
        page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_contain_text(expected_error)
    page.keyboard.press("Control+Enter")
    wait_until(lambda: (extension.get_storage_value("keys") or {}).get("accept") == "Ctrl+Enter")

    page.get_by_text(ehr_site.origin, exact=True).click()
    selector_input = page.get_by_label("住院号", exact=True).first
    for selector in ["#(", "#number"]:
        assert not extension.get_storage_value("profiles")
        selector_input.fill(selector)
        selector_input.press("Enter")
    assert wait_until(lambda: extension.get_storage_value("profiles")) == [
        {"origin": ehr_site.origin, "selectors": {"id": "#number"}}
    ]

    page.get_by_label("界面语言").select_option("en")
    expect(page.get_by_role("heading", level=1)).to_have_text("Yibi options")


def test_options_page_locks_managed_settings(page, extension):
    # Mock managed storage, because a real policy must be installed system-wide.
    page.add_init_script("chrome.storage.managed.get = async () => ({ writer: '病区', keys: { accept: 'F2' } })")
    page.goto(f"{extension.origin}/options.html")
    user_id_input = page.get_by_label("由信息科统一设置")
    expect(user_id_input).to_be_disabled()
    expect(user_id_input).to_have_value("病区")
    expect(page.get_by_role("button", name="采用建议: F2")).to_be_disabled()
    expect(page.get_by_label("界面语言")).to_be_enabled()


def test_status_is_connected_only_with_a_usable_token(page, extension, proxy):
    extension.set_storage(token="")  # the packaged token applies
    page.goto(f"{extension.origin}/options.html")
    expect(page.locator(".connection")).to_have_text("已连接")
    assert proxy.get_request_bodies("complete")  # unlike /v1/health, this route requires a token
    assert extension.page.evaluate("chrome.runtime.sendMessage({type: 'ask', route: 'slots', question: {text: ''}})")[
        "ok"
    ]
    extension.set_storage(token=" ")  # a bearer header with no token
    page.reload()
    expect(page.locator(".connection")).to_contain_text("未填写令牌")


def test_options_page_merges_with_settings_stored_since_it_loaded(page, extension, ehr_site):
    extension.set_storage(pausedSites=["https://a.test"])
    page.goto(f"{extension.origin}/options.html")
    page.get_by_text(ehr_site.origin, exact=True).click()
    other_profile = {"origin": ehr_site.cross_site_origin, "selectors": {"id": "#id"}}
    profile = {"origin": ehr_site.origin, "selectors": {"name": "#name"}}
    extension.set_storage(profiles=[other_profile, profile], pausedSites=["https://a.test", "https://b.test"])
    selector_input = page.get_by_label("住院号", exact=True).first
    selector_input.fill("#number")
    selector_input.press("Enter")
    page.get_by_role("button", name="恢复", exact=True).click()
    wait_until(lambda: extension.get_storage_value("pausedSites") == ["https://b.test"])
    profile["selectors"]["id"] = "#number"
    assert extension.get_storage_value("profiles") == [other_profile, profile]


def test_key_recording_is_cancelled_or_refuses_reserved_keys(page, extension):
    page.goto(f"{extension.origin}/options.html")
    shortcut_button = page.get_by_role("button", name="只采用下一小句")
    for key in "Escape", "Tab":
        shortcut_button.click()
        page.keyboard.press(key)
        expect(shortcut_button).to_have_text("Ctrl+→")
    expect(shortcut_button).not_to_be_focused()
    shortcut_button.click()
    page.keyboard.press("Control+c")
    expect(page.get_by_role("alert")).to_contain_text("已用于编辑文字")
    assert extension.get_storage_value("keys") is None
