"""A driver for the system's Firefox. It uses the built-in Marionette protocol, so geckodriver is not needed."""

import json
import os
import shutil
import subprocess
import warnings

from tests.support.http_servers import find_free_port, is_listening
from tests.support.polling import wait_until

from yibi.extension.manifest import FIREFOX_ID

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # it imports telnetlib
    from marionette_driver.addons import Addons
    from marionette_driver.marionette import Marionette

# nsITextInputProcessor is Firefox's interface for implementing an input method in JavaScript.
_COMPOSITION_SCRIPT = """
    const input = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
    input.beginInputTransactionForTests(window);
    input.setPendingCompositionString("pinyin");
    input.appendClauseToPendingComposition(6, input.ATTR_RAW_CLAUSE);
    input.flushPendingComposition();
    input.commitCompositionWith(arguments[0]);
"""
_KEY_PRESS_SCRIPT = """
    const input = Cc["@mozilla.org/text-input-processor;1"].createInstance(Ci.nsITextInputProcessor);
    input.beginInputTransactionForTests(window);
    const keys = arguments[0].map((init) => new KeyboardEvent("", init));
    for (const key of keys) input.keydown(key);
    for (const key of keys.reverse()) input.keyup(key);
"""
_KEY_CODES = {"z": 90}


class FirefoxDriver:
    """Runs headless Firefox in `home_directory`, with the extension in `extension_directory` and its `policy`."""

    def __init__(self, home_directory, extension_directory, policy):
        executable = shutil.which("firefox-esr") or shutil.which("firefox")
        assert executable, "The browser tests need Firefox on the PATH."
        port = find_free_port()
        preferences = {"marionette.port": port, "focusmanager.testmode": True, "network.proxy.type": 0}
        # The tests use only 127.0.0.1, so disable DNS to block Firefox's telemetry and update requests.
        preferences["network.dns.disabled"] = True
        (home_directory / "profile").mkdir()
        preference_lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()
        ]
        (home_directory / "profile/user.js").write_text("\n".join(preference_lines))
        policy_path = home_directory / ".mozilla/managed-storage" / f"{FIREFOX_ID}.json"
        policy_path.parent.mkdir(parents=True)
        policy_path.write_text(json.dumps({"name": FIREFOX_ID, "description": "", "type": "storage", "data": policy}))

        options = ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
        command = [executable, *options, "--profile", home_directory / "profile"]
        self.process = subprocess.Popen(command, env=os.environ | {"HOME": str(home_directory)})
        try:
            wait_until(lambda: is_listening(port), timeout_seconds=120)
            self.driver = Marionette("127.0.0.1", port=port)
            self.driver.start_session()
            Addons(self.driver).install(str(extension_directory), temp=True)
        except BaseException:
            self.process.kill()
            raise

    def close(self):
        try:
            self.driver.delete_session()
        finally:
            self.process.terminate()
            self.process.wait()

    def evaluate_script(self, script):
        return self.driver.execute_script(f"return {script}", sandbox=None)

    def type_words(self, *words):
        for word in words:
            self._run_privileged_script(_COMPOSITION_SCRIPT, word)

    def press_keys(self, *keys):
        self._run_privileged_script(
            _KEY_PRESS_SCRIPT, [{"key": key, "keyCode": _KEY_CODES.get(key, 0)} for key in keys]
        )

    def find_shadow_elements(self, host_attribute, selector):
        """Return the elements that match `selector` in the closed shadow root whose host has `host_attribute`."""
        hosts = self.driver.find_elements("css selector", f"[{host_attribute}]")
        return hosts[0].shadow_root.find_elements("css selector", selector) if hosts else []

    def _run_privileged_script(self, script, argument):
        with self.driver.using_context("chrome"):
            self.driver.execute_script(script, [argument])
