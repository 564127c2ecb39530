"""Test Chromium managed policy, installed in the system policy directory.

The policy names this session's extension ID, so it affects no other extension.
"""

import contextlib
import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from tests.support.polling import wait_until

CHROMIUM_CONFIG_DIRECTORY = Path("/etc/chromium")
pytestmark = pytest.mark.skipif(
    not os.access(CHROMIUM_CONFIG_DIRECTORY, os.W_OK),
    reason=f"Chromium reads policy only from {CHROMIUM_CONFIG_DIRECTORY}.",
)


@contextlib.contextmanager
def install_managed_policy(extension, **policy):
    """Install `policy` for `extension` and wait until Chromium loads it. Remove it on exit."""

    def wait_for_policy(expected):
        wait_until(lambda: extension.page.evaluate("chrome.storage.managed.get(null)") == expected, timeout_seconds=60)

    extension_id = extension.origin.rpartition("/")[2]
    policy_path = CHROMIUM_CONFIG_DIRECTORY / "policies/managed" / f"yibi-test-{extension_id}.json"
    created_directories = [directory for directory in policy_path.parents if not directory.exists()]
    policy_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        policy_path.write_text(json.dumps({"3rdparty": {"extensions": {extension_id: policy}}}))
        wait_for_policy(policy)  # Chromium drops keys that fail schema validation.
        yield
    finally:
        policy_path.unlink()
        for directory in created_directories:
            with contextlib.suppress(OSError):  # It may contain a concurrent session's policy file.
                directory.rmdir()
        wait_for_policy({})


def test_managed_policy_overrides_user_settings(ehr_site, server, page, typist, extension, proxy, personal_phrases):
    id_locator = {"field": "id", "selector": "#number", "frame": "top"}
    policy = {
        "server": proxy.origin,
        "token": server.token,
        "writer": extension.get_storage_value("writer"),
        "language": "en",
        "keys": {"accept": "Alt+Enter"},
        "listSide": "above",
        "pausedSites": [ehr_site.cross_site_origin],
        "pausedFields": [],
        "profiles": [{"origin": ehr_site.origin, "selectors": {"observations": "tr"}, "locators": [id_locator]}],
    }
    extension.set_storage(token="wrong", writer="another", keys={"accept": "F2"}, pausedSites=[ehr_site.origin])
    with install_managed_policy(extension, **policy):
        page.goto(
            ehr_site.add_page('<p id="number">A1</p><table><tr><td>体温<td>36.8<td>℃</table><textarea></textarea>')
        )
        typist.focus_field(page.locator("textarea"))
        typist.type_words("smtz")
        expect(typist.visible_popup).to_contain_text("Alt+Enter accept")
        typist.press_key("Alt+Enter")
        expect(typist.rows).to_contain_text(["36.8"])
