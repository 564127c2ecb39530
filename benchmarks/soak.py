"""Measure memory growth in the server and the browser over many distinct patients.

python -m benchmarks.soak [--server PATIENTS] [--browser PATIENTS]

Each run has equal phases, with a sample after each. The first phases fill caches and compile code.
"""

import argparse
import base64
import json
import random
import re
import tempfile
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from tests.support import chromium, ehr_page, http_servers
from tests.support.polling import wait_until
from tests.support.repository import run_npm
from tests.support.sample_notes import encode_json_lines
from tests.support.server import ServerProcess

from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.progress import ignore_progress
from yibi.importers import read_notes
from yibi.indexing.operations import import_notes
from yibi.text.segmentation import split_sentences
from yibi.web.routes import ROUTES

PHASE_COUNT = 6
IMPORT_PHASES = {1, 2, 3, 4}  # the phases during which the indexes are replaced
MB = 2**20

TABS = ["句子", "实体", "核查", "数据", "段落"]
FIELDS = ["<textarea></textarea>", '<div contenteditable style="min-height: 60px"></div>']
NEXT_PATIENT_SCRIPT = """([id, field]) => {
    patients[id] = { ...patients.A100, name: `示例${id}`, temperature: (36 + Math.random() * 4).toFixed(1) };
    show(id);
    delete patients[id];
    document.querySelector("#added")?.remove();
    document.body.insertAdjacentHTML("afterbegin", `<label id="added">现病史${field}</label>`);
    document.querySelector("#added > *").focus();
}"""
# Scripts are used because Playwright locators retain elements.
BANNER_TEXT_SCRIPT = """openedRoots["yibi-panel"].querySelector("header").textContent"""
IS_POPUP_OPEN_SCRIPT = """!openedRoots["yibi-list"].querySelector(".list").hidden"""
FIELD_LENGTH_SCRIPT = (
    """(({ value, textContent }) => (value ?? textContent).length)(document.querySelector("#added > *"))"""
)
CLICK_BUTTON_SCRIPT = """name => {
    const buttons = [...openedRoots["yibi-panel"].querySelectorAll("[role=button], [role=tab]")];
    const button = buttons.find(({ textContent }) => textContent.startsWith(name));
    button?.click();
    return Boolean(button);
}"""


class RequestGenerator:
    """Generates unique requests by sampling sentences of `notes` and randomizing their numbers."""

    def __init__(self, notes):
        self.rng = random.Random(0)
        self.sentences = [note.text[start:end] for note in notes for start, end in split_sentences(note.text)]

    def generate_number(self):
        return str(self.rng.randrange(1, 1000))

    def generate_text(self, sentence_count):
        return re.sub(
            r"\d+", lambda _: self.generate_number(), "".join(self.rng.choices(self.sentences, k=sentence_count))
        )

    def generate_patient(self):
        return {
            "sex": self.rng.choice(["male", "female"]),
            "age": self.rng.randrange(18, 90),
            "conditions": [f"高血压{self.generate_number()}年"],
            "medications": [f"阿司匹林 {self.generate_number()}mg"],
            "allergies": ["青霉素"],
            "observations": [
                {"name": name, "value": self.generate_number(), "time": "2026-03-01"} for name in ("WBC", "Cr")
            ],
            "notes": [{"text": self.generate_text(3), "section": "现病史"} for _ in range(20)],
        }

    def generate_requests(self):
        """Yield `(route, body)` pairs for one patient, covering every route."""
        draft, user_id = self.generate_text(4), f"writer {self.generate_number()}"
        body = {"patient": self.generate_patient(), "section": "现病史", "writer": user_id, "trigger": "zz"}
        attachment = {"contentType": "text/plain", "data": base64.b64encode(draft.encode()).decode()}
        document = {"resourceType": "DocumentReference", "status": "current", "content": [{"attachment": attachment}]}
        body |= {"resources": [document], "phrases": [{"trigger": "zz", "text": draft}]}
        for _ in range(4):
            yield "/v1/complete", body | {"before": draft[: self.rng.randrange(len(draft))]}
        for route in ROUTES:
            yield route, body | {"before": draft, "text": f"{draft}左肺炎，否认高血压，给予阿莫西林〔剂量〕g。"}


def soak_server(server, notes, patient_count):
    """Send the requests of `patient_count` patients, and yield a resource sample after each phase."""
    generator, process, request_count = RequestGenerator(notes), psutil.Process(server.process.pid), 0
    for phase in range(PHASE_COUNT):
        if phase in IMPORT_PHASES:
            payload = encode_json_lines(notes[-10 * phase :][:10])
            job_request = json.dumps({"action": "import", "files": [{"name": "more.jsonl", "size": len(payload)}]})
            assert server.send_admin_request("jobs", job_request.encode() + b"\n" + payload).status == 202
        for _ in range(patient_count // PHASE_COUNT):
            for route, body in generator.generate_requests():
                assert server.send_request(route, body).status == 200, route
                request_count += 1
            assert server.send_request(f"/v1/{generator.generate_number()}").status == 404
        if phase in IMPORT_PHASES:
            wait_until(
                lambda: server.send_admin_request("status").json["job"]["state"] != "running", timeout_seconds=120
            )
            assert server.send_admin_request("status").json["job"]["counts"]["new"]
        yield {
            "Server: requests so far": request_count,
            "Server: resident, MB": round(process.memory_info().rss / MB, 1),
            "Server: open files and sockets": process.num_fds(),
        }


class WorkerDebugger:
    """A CDP client for the service worker, tunnelled through `page` because Playwright has only page sessions."""

    def __init__(self, page):
        self._session, self._responses = page.context.new_cdp_session(page), []
        targets = self._session.send("Target.getTargets")["targetInfos"]
        [worker] = [target["targetId"] for target in targets if target["type"] == "service_worker"]
        self._session_id = self._session.send("Target.attachToTarget", {"targetId": worker})["sessionId"]
        self._session.on("Target.receivedMessageFromTarget", self._handle_message)

    def _handle_message(self, event):
        if "id" in (message := json.loads(event["message"])):
            self._responses.append(message)

    def send(self, method):
        message = json.dumps({"id": 1, "method": method})
        self._session.send("Target.sendMessageToTarget", {"sessionId": self._session_id, "message": message})
        # Playwright delivers events only during one of its calls.
        wait_until(lambda: self._session.send("Target.getTargets") and self._responses)
        return self._responses.pop()["result"]


def measure_heap_kb(debugger):
    for _ in range(2):  # the first collection can make more objects unreachable
        debugger.send("HeapProfiler.collectGarbage")
    return debugger.send("Runtime.getHeapUsage")["usedSize"] // 1024


def simulate_patient_visit(page, typist, index):
    """Open patient `index`, type in a new field, and return the number of characters that Yibi inserted."""
    page.evaluate(NEXT_PATIENT_SCRIPT, [f"P{index}", FIELDS[index % len(FIELDS)]])
    page.evaluate(CLICK_BUTTON_SCRIPT, tab := TABS[index % len(TABS)])
    wait_until(lambda: f"示例P{index}" in page.evaluate(BANNER_TEXT_SCRIPT))
    typed_words = f"胸闷{index}天，", "给予", "阿司"
    typist.type_words(*typed_words)
    wait_until(lambda: page.evaluate(IS_POPUP_OPEN_SCRIPT))
    typist.press_key("Tab")
    page.wait_for_timeout(400)
    if tab == "段落":
        wait_until(lambda: page.evaluate(CLICK_BUTTON_SCRIPT, "插入整段"))
        page.wait_for_timeout(100)
    return page.evaluate(FIELD_LENGTH_SCRIPT) - len("".join(typed_words))


def soak_browser(server, temporary_directory, patient_count):
    """Visit `patient_count` patients, and yield a memory sample after each phase, always on the same tab."""
    run_npm("extension", "run", "build")
    with http_servers.StaticSite() as site, sync_playwright() as playwright:
        command = [
            "extension",
            "--site",
            site.origin,
            "--server",
            server.url,
            "--out",
            temporary_directory / "extension",
        ]
        http_servers.RestartableServer(server.data_directory.root).run_command(*command)
        context = chromium.launch_browser(
            playwright, temporary_directory / "profile", temporary_directory / "extension"
        )
        extension = chromium.ExtensionDriver(context)
        extension.set_storage(language="zh")
        ehr_page.set_site_profile(extension, site)
        page = context.new_page()
        ehr_page.open_ehr_page(page, site)
        chromium.open_shadow_root(page, "yibi-list")
        typist, worker, inserted_count = chromium.ImeTypist(page), WorkerDebugger(extension.page), 0
        for phase in range(PHASE_COUNT):
            indices = range(phase * patient_count // PHASE_COUNT, (phase + 1) * patient_count // PHASE_COUNT)
            inserted_count += sum(simulate_patient_visit(page, typist, index) for index in indices)
            simulate_patient_visit(page, typist, TABS.index("数据"))
            page.wait_for_timeout(chromium.PANEL_DEBOUNCE_WAIT_MS)
            heap_kb, counters = measure_heap_kb(typist.cdp_session), typist.cdp_session.send("Memory.getDOMCounters")
            yield {
                "Page: characters inserted so far": inserted_count,
                "Page: JS heap, KB": heap_kb,
                "Page: DOM nodes": counters["nodes"],
                "Page: listeners": counters["jsEventListeners"],
                "Worker: JS heap, KB": measure_heap_kb(worker),
            }
        context.close()


def print_rows(samples):
    for name in samples[0]:
        print(f"| {name} | " + " | ".join(f"{sample[name]:,}" for sample in samples) + " |", flush=True)


def main(server_patient_count=480, browser_patient_count=60):
    """Run the server and browser soak tests, skipping one whose patient count is 0."""
    notes = list(read_notes([RESOURCES_DIRECTORY / "notes"]))
    with tempfile.TemporaryDirectory() as directory:
        data_directory = DataDirectory(Path(directory) / "home")
        import_notes(data_directory, notes[:200], ignore_progress)
        print(
            "| After phase | "
            + " | ".join(str(phase + 1) for phase in range(PHASE_COUNT))
            + " |\n|---|"
            + "--:|" * PHASE_COUNT
        )
        with ServerProcess(data_directory) as server:
            if server_patient_count:
                print_rows(list(soak_server(server, notes, server_patient_count)))
            if browser_patient_count:
                print_rows(list(soak_browser(server, Path(directory), browser_patient_count)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--server", dest="server_patient_count", type=int, default=argparse.SUPPRESS, metavar="PATIENTS"
    )
    parser.add_argument(
        "--browser", dest="browser_patient_count", type=int, default=argparse.SUPPRESS, metavar="PATIENTS"
    )
    main(**vars(parser.parse_args()))
