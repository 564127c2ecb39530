"""Drivers for the system's Chromium: the loaded extension, and typing through an input method (IME)."""

import shutil

from playwright.sync_api import expect
from tests.support.polling import wait_until

PANEL_DEBOUNCE_WAIT_MS = 1000  # longer than the panel's debounce delay between a keystroke and its requests

# The selector `shadow=yibi-list` matches the children of that closed shadow root, after `open_shadow_root`.
_SHADOW_SELECTOR_ENGINE = """{
  queryAll: (_, name) => [...(window.openedRoots?.[name]?.children ?? [])].filter((node) => node.localName !== "style"),
  query(root, name) { return this.queryAll(root, name)[0] },
}"""


def launch_browser(playwright, profile_directory, extension_directory):
    """Return a persistent Chromium context in `profile_directory`, with `extension_directory` loaded."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "The browser tests need Chromium on the PATH. Branded Chrome does not load unpacked extensions."
    playwright.selectors.register("shadow", _SHADOW_SELECTOR_ENGINE)
    expect.set_options(timeout=15_000)
    context = playwright.chromium.launch_persistent_context(
        profile_directory,
        executable_path=executable,
        args=[f"--load-extension={extension_directory}", "--disable-gpu", "--no-proxy-server"],
        ignore_default_args=["--disable-extensions", "--hide-scrollbars"],
        viewport={"width": 1366, "height": 768},
        locale="zh-CN",
    )
    context.set_default_timeout(15_000)
    return context


def open_shadow_root(page, host_attribute):
    """Return a locator for the contents of the closed shadow root whose host has `host_attribute`.

    Only the DevTools protocol can access a closed root. `page` may be a cross-site frame. Repeat after a reload.
    """
    host = page.wait_for_selector(f"[{host_attribute}]", state="attached")
    host.evaluate("host => void (window.shadowHost = host)")
    cdp_session = getattr(page, "page", page).context.new_cdp_session(page)
    host_id = cdp_session.send("Runtime.evaluate", {"expression": "shadowHost"})["result"]["objectId"]
    [root] = cdp_session.send("DOM.describeNode", {"objectId": host_id, "pierce": True})["node"]["shadowRoots"]
    root_id = cdp_session.send("DOM.resolveNode", {"backendNodeId": root["backendNodeId"]})["object"]["objectId"]
    store_root_script = f"function () {{ (window.openedRoots ??= {{}})[{host_attribute!r}] = this }}"
    cdp_session.send("Runtime.callFunctionOn", {"objectId": root_id, "functionDeclaration": store_root_script})
    cdp_session.detach()
    return page.locator(f"shadow={host_attribute}")


class ExtensionDriver:
    """Accesses the extension's storage and service worker through an extension page, which outlives the worker."""

    def __init__(self, context):
        worker = context.service_workers[0] if context.service_workers else context.wait_for_event("serviceworker")
        self.origin = worker.url.rsplit("/", 1)[0]
        self.page = context.pages[0]
        self.page.goto(f"{self.origin}/manifest.json")

    def set_storage(self, **settings):
        self.page.evaluate("settings => chrome.storage.local.set(settings)", settings)

    def get_storage_value(self, key):
        return self.page.evaluate("chrome.storage.local.get(null)").get(key)

    def reset_storage(self, **settings):
        """Replace the contents of the extension's local storage with `settings`."""
        # Set before removing: if storage were empty, the worker would generate a user id and could write it last.
        self.set_storage(**settings)
        other_keys_script = "Object.keys(await chrome.storage.local.get(null)).filter((key) => !newKeys.includes(key))"
        self.page.evaluate(f"async (newKeys) => chrome.storage.local.remove({other_keys_script})", list(settings))

    def request_health(self):
        """Send a /v1/health request through the service worker, and return the result."""
        return self.page.evaluate("chrome.runtime.sendMessage({ type: 'ask', route: 'health', question: null })")

    def stop_worker(self):
        """Stop the service worker, as Chrome does after 30 idle seconds. Return a live list of its state updates."""
        worker_states = []
        cdp_session = self.page.context.new_cdp_session(self.page)
        cdp_session.on("ServiceWorker.workerVersionUpdated", lambda event: worker_states.extend(event["versions"]))
        cdp_session.send("ServiceWorker.enable")
        cdp_session.send("ServiceWorker.stopAllWorkers")

        def has_stopped():
            self.page.evaluate("0")  # Playwright dispatches events only during one of its calls
            return any(state["runningStatus"] == "stopped" for state in worker_states)

        wait_until(has_stopped)
        return worker_states


class ImeTypist:
    """Types into `page` through a simulated input method, and reads the completion popup.

    `wait_for_responses` is a function that blocks until no request to the server is pending.
    """

    def __init__(self, page, wait_for_responses=lambda: None):
        self.page, self.wait_for_responses = page, wait_for_responses
        self.cdp_session = page.context.new_cdp_session(page)
        self.press_key = page.keyboard.press

    def focus_field(self, field, frame=None):
        """Click `field` and wait until the completion popup is attached. Pass its `frame` if that is cross-site."""
        field.click()
        self.popup_root = open_shadow_root(frame or self.page, "yibi-list")
        self.rows = self.popup_root.get_by_role("option")
        self.selected_row = self.popup_root.get_by_role("option", selected=True)
        self.popup = self.popup_root.first

    @property
    def visible_popup(self):
        """The popup while it is displayed. A hidden one keeps its last text, which satisfies text assertions."""
        return self.popup.filter(visible=True)

    def start_composition(self, pinyin):
        """Start an IME composition with the text `pinyin`, without committing it."""
        self.press_ime_key("Process")
        end = len(pinyin)
        self.cdp_session.send("Input.imeSetComposition", {"text": pinyin, "selectionStart": end, "selectionEnd": end})

    def press_ime_key(self, key):
        """Dispatch a keydown for `key` with key code 229, which marks it as consumed by the IME."""
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        self.cdp_session.send("Input.dispatchKeyEvent", event)

    def commit_composition(self, word):
        self.cdp_session.send("Input.insertText", {"text": word})
        self.cdp_session.send("Input.dispatchKeyEvent", {"type": "keyUp", "key": " ", "windowsVirtualKeyCode": 32})

    def type_words(self, *words):
        """Type each of `words` as one IME composition."""
        for word in words:
            self.start_composition("pinyin")
            self.commit_composition(word)

    def get_selected_completion(self):
        """Wait until a popup row is selected, and return the text that accepting it would add."""
        script = "row => [...row.querySelector('.wording').childNodes].filter(node => node.className !== 'typed')"
        return self.selected_row.evaluate(script + ".map(node => node.textContent).join('')")

    def wait_until_idle(self, delay_ms=220):
        """Wait for `delay_ms` of page time, all pending responses and the next frame.

        Use this before asserting that nothing happened: it is reliable even when the page or the server is slow.
        """
        self.page.evaluate("delayMs => new Promise((resolve) => setTimeout(resolve, delayMs))", delay_ms)
        self.wait_for_responses()
        self.page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")

    def expect_script_result(self, script, expected, frame=None):
        """Wait until `script` evaluates to `expected` in `frame`, which defaults to the page."""
        frame = frame or self.page
        try:
            wait_until(lambda: frame.evaluate(script) == expected, timeout_seconds=8)
        except AssertionError:
            raise AssertionError(f"{script} returned {frame.evaluate(script)!r}; expected {expected!r}") from None
