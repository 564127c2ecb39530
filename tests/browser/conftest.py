"""Browser fixtures. The session shares one server and one Chromium with the output of `yibi extension` loaded."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from tests.support import chromium
from tests.support.editor_specs import serve_editor_libraries
from tests.support.http_servers import RecordingProxy, RestartableServer, StaticSite
from tests.support.polling import wait_until
from tests.support.repository import run_npm

USER_ID = "resident"


@pytest.fixture(scope="session")
def ehr_site():
    """Yield the mock EHR site. The extension is enabled on its `origin` and `cross_site_origin`."""
    with StaticSite() as site:
        yield site


@pytest.fixture(scope="session")
def server(ehr_site, shared_example_directory, tmp_path_factory):
    """Yield a server that indexes the example notes and allows CORS requests from `ehr_site.origin`."""
    run_npm("extension", "run", "build")
    data_path = shutil.copytree(shared_example_directory.root, tmp_path_factory.mktemp("home"), dirs_exist_ok=True)
    server = RestartableServer(data_path, [ehr_site.origin])
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def proxy(server):
    """Yield the recording proxy between the extension and `server`."""
    with RecordingProxy(server) as recording_proxy:
        yield recording_proxy


@pytest.fixture(scope="session")
def browser_context(ehr_site, server, proxy, tmp_path_factory):
    """Yield a Chromium context with the extension configured for `ehr_site` and `proxy`."""
    extension_directory = tmp_path_factory.mktemp("extension")
    server.run_command(
        "extension",
        "--site",
        ehr_site.origin,
        "--site",
        ehr_site.cross_site_origin,
        "--server",
        proxy.origin,
        "--out",
        extension_directory,
    )
    with sync_playwright() as playwright:
        context = chromium.launch_browser(playwright, tmp_path_factory.mktemp("profile"), extension_directory)
        yield context
        context.close()


@pytest.fixture(scope="session")
def extension(browser_context):
    return chromium.ExtensionDriver(browser_context)


@pytest.fixture(scope="session")
def wait_for_responses(extension, proxy):
    """Return a function that blocks until `proxy` has no pending requests."""

    def wait_until_drained():
        extension.request_health()
        wait_until(lambda: not proxy.pending_requests)

    return wait_until_drained


@pytest.fixture
def page(browser_context, extension, proxy, wait_for_responses):
    """Yield a new tab, after resetting the extension's storage and the proxy's request log."""
    wait_for_responses()  # The service worker may still be sending requests for the previous test's tab.
    extension.reset_storage(writer=USER_ID, language="zh")
    proxy.recorded_requests.clear()
    proxy.stubbed_responses.clear()
    with browser_context.new_page() as page:
        yield page


@pytest.fixture
def typist(page, wait_for_responses):
    return chromium.ImeTypist(page, wait_for_responses)


@pytest.fixture(scope="session")
def personal_phrases(server):
    """Save personal phrases and return them by trigger. Their candidates do not depend on the example notes."""
    phrases = {
        "smtz": "体温〔体温〕℃，脉搏〔脉搏〕次/分。",
        "ybqk": "神志清楚，精神尚可，查体合作。",
        "cyyz": "低盐饮食。\n门诊随访。",
        "bqwb": "<img src=x onerror=alert(1)>",
    }
    phrase_records = [{"trigger": trigger, "text": text} for trigger, text in phrases.items()]
    server.post_json("phrases/save", writer=USER_ID, phrases=phrase_records)
    return phrases


@pytest.fixture(scope="session")
def editor_libraries(ehr_site):
    """Serve the third-party editor libraries from `ehr_site`."""
    serve_editor_libraries(ehr_site)
