"""Test the extension in Firefox, with the token and user ID set by managed policy."""

import pytest
from tests.browser.conftest import USER_ID
from tests.support.editor_specs import CONTAINER_SPECS, EDITOR_SPECS
from tests.support.firefox import FirefoxDriver
from tests.support.http_servers import StaticSite
from tests.support.polling import wait_until

ALL_SPECS = EDITOR_SPECS | CONTAINER_SPECS
SELECTED_ROW_SELECTOR = "[aria-selected=true]"


@pytest.fixture(scope="module")
def firefox(ehr_site, server, proxy, editor_libraries, personal_phrases, tmp_path_factory):
    extension_directory = tmp_path_factory.mktemp("firefox-extension")
    server.run_command(
        "extension",
        "--browser",
        "firefox",
        "--no-token",
        "--site",
        ehr_site.origin,
        "--server",
        proxy.origin,
        "--out",
        extension_directory,
    )
    policy = {"token": server.token, "writer": USER_ID, "language": "zh"}
    firefox = FirefoxDriver(tmp_path_factory.mktemp("firefox"), extension_directory, policy)
    yield firefox
    firefox.close()


def open_and_focus_editor(firefox, url, spec):
    firefox.driver.navigate(url)
    wait_until(lambda: firefox.evaluate_script("!!window.saved"))
    field = firefox.driver.find_element(
        "css selector", spec.frame_selectors[0] if spec.frame_selectors else spec.field_selector
    )
    firefox.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).click(field).perform()


@pytest.mark.parametrize(
    "spec_name",
    [
        "textarea",
        "react-textarea",
        "contenteditable",
        "ckeditor4",
        "tinymce",
        "wangeditor",
        "quill",
        "canvas-editor",
        "written-frame",
    ],
)
def test_firefox_accepts_candidate_navigates_slots_and_undoes(spec_name, firefox, ehr_site):
    spec = ALL_SPECS[spec_name]

    def wait_for_editor_text(expected):
        wait_until(lambda: spec.extract_text(firefox.evaluate_script("saved()")) == expected)

    def wait_for_popup_text(expected):
        wait_until(lambda: expected in firefox.find_shadow_elements("yibi-list", ".list")[0].text)

    open_and_focus_editor(firefox, ehr_site.add_page(spec.html), spec)
    wait_until(lambda: firefox.find_shadow_elements("yibi-panel", "aside"))
    # In Firefox, wangEditor loses the caret if the first input is an IME composition, with or without Yibi.
    firefox.press_keys("1")
    wait_for_editor_text("1")
    firefox.type_words("查体", "：smtz")
    wait_until(lambda: firefox.find_shadow_elements("yibi-list", SELECTED_ROW_SELECTOR + " mark"))
    firefox.press_keys("Tab")
    wait_for_popup_text("体温: 直接输入")
    wait_for_editor_text("1查体：体温〔体温〕℃，脉搏〔脉搏〕次/分。")
    firefox.press_keys("Tab")
    wait_for_popup_text("脉搏: 直接输入")
    firefox.press_keys("Control", "z")
    wait_for_editor_text("1查体：smtz")


def test_firefox_completes_term_and_populates_panel(firefox, ehr_site):
    open_and_focus_editor(firefox, ehr_site.add_page(ALL_SPECS["textarea"].html), ALL_SPECS["textarea"])
    wait_until(lambda: firefox.find_shadow_elements("yibi-panel", "aside"))
    firefox.type_words("给予", "阿司")
    wait_until(lambda: firefox.find_shadow_elements("yibi-list", SELECTED_ROW_SELECTOR))
    firefox.press_keys("Tab")
    wait_until(lambda: firefox.evaluate_script("saved()").startswith("给予阿司匹林"))
    wait_until(lambda: firefox.find_shadow_elements("yibi-panel", "[draggable=true]"))


def test_firefox_extension_is_inactive_on_other_port(firefox, proxy):
    with StaticSite() as unconfigured_site:
        open_and_focus_editor(firefox, unconfigured_site.add_page(ALL_SPECS["textarea"].html), ALL_SPECS["textarea"])
        firefox.type_words("别处")
        wait_until(lambda: firefox.evaluate_script("saved()") == "别处")
        firefox.driver.execute_async_script("setTimeout(arguments[0], 400)")
        assert firefox.evaluate_script("document.querySelectorAll('html > div').length") == 0
    assert "别处" not in str(proxy.recorded_requests)
