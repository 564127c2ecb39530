"""Runs the extension's page reader directly in a page, without the panel and the server."""

import functools
import subprocess

from tests.support.repository import REPOSITORY_ROOT

EHR_PAGES_DIRECTORY = REPOSITORY_ROOT / "tests/browser/ehr_pages"
OBSERVATION_KEYS = ("name", "value", "unit", "reference_range", "flag", "time")

_ENTRY_POINT = """
import { PageReader } from "./patient/page-reader";
import { createPickedLocator } from "./patient/picked-locator";
import { proposeLocators } from "./patient/profile-proposal";
Object.assign(window, { PageReader, createPickedLocator, proposeLocators });
"""


@functools.cache
def _bundle_reader():
    command = [REPOSITORY_ROOT / "extension/node_modules/.bin/esbuild", "--bundle", "--target=chrome109"]
    source_directory = REPOSITORY_ROOT / "extension/src"
    return subprocess.run(
        command, input=_ENTRY_POINT, cwd=source_directory, capture_output=True, text=True, check=True
    ).stdout


class ReaderDriver:
    """Opens `url` in `page` and reads it with a site profile."""

    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        page.evaluate(_bundle_reader())

    def set_profile(self, selectors=None, locators=()):
        profile = {"selectors": selectors or {}, "locators": list(locators)}
        self.page.evaluate("profile => { window.reader = new PageReader(profile) }", profile)

    def propose_locators(self):
        return self.page.evaluate("proposeLocators()")

    def pick_locator(self, field, selector, frame=None):
        """Return the locator that a click on the first match of `selector` in `frame` produces for `field`."""
        element = (frame or self.page).locator(selector).first
        return element.evaluate("(element, field) => top.createPickedLocator(field, element)", field)

    def read_chart(self):
        """Return the chart's non-empty fields. Observations are joined by `|`, and warnings are `code:field`."""
        chart = self.page.evaluate("reader.readChart()")
        if chart is None:
            return None
        fields = chart | chart.pop("patient")
        fields["observations"] = [
            "|".join(observation.get(key) or "" for key in OBSERVATION_KEYS) for observation in fields["observations"]
        ]
        fields["notes"] = [note["text"] for note in fields["notes"]]
        fields["warnings"] = [f"{warning['code']}:{warning['field']}" for warning in fields["warnings"]]
        return {key: value for key, value in fields.items() if value and key not in ("patient", "areAllergiesUnread")}
