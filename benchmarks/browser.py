"""Measure the popup's paint latency and the CPU time that Yibi adds to a keystroke, in each editor in Chromium.

python -m benchmarks.browser [--words N] [--data-directory DIR] [PAGE ...]
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright
from tests.support import chromium
from tests.support import http_servers as servers
from tests.support.editor_specs import EDITOR_SPECS, serve_editor_libraries
from tests.support.repository import run_npm

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.text.segmentation import segment_words

SECTION = "诊疗经过"  # the editors' label
LONG_NOTE_LENGTH, LINE_LENGTH = 20_000, 200
OTHER_FIELDS = "".join(f'<p><label>项目{n} <input value="未见异常"></label>' for n in range(199))
PAGES = EDITOR_SPECS | {
    "200-fields": EDITOR_SPECS["textarea"]._replace(html=EDITOR_SPECS["textarea"].html + OTHER_FIELDS)
}

# The timer starts at the timestamp of compositionend. It stops after the first frame that shows the popup or, without
# Yibi, after the next frame. It times out after one second.
PAINT_TIMER_SCRIPT = """() => {
    let stop;
    const afterFrame = () => requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = stop;
        port2.postMessage(null);
    });
    const list = top.openedRoots?.["yibi-list"].querySelector(".list");
    if (list) new MutationObserver(() => list.hidden || afterFrame()).observe(list, { attributeFilter: ["hidden"] });
    addEventListener("compositionend", ({ timeStamp }) => {
        top.painted = new Promise((resolve) => setTimeout((stop = resolve), 1000))
            .then(() => performance.now() - timeStamp);
        if (!list) afterFrame();
    }, true);
}"""


class Timing(NamedTuple):
    """The p90 paint latency, the main thread's CPU time per key, and the part of that spent in scripts."""

    p90_ms: float
    task_ms: float
    script_ms: float


def read_example_text():
    lines = [
        line for file in sorted(RESOURCES_DIRECTORY.glob("notes/*.jsonl")) for line in file.read_bytes().splitlines()
    ]
    # Without headings, so that the section is the label's in every editor.
    return "".join(json.loads(line)["text"] for line in lines).replace("\n", "").replace("：", "，")


def select_trigger_words(server, note, text, word_count):
    """Return the first `word_count` words of `text` that open the popup when typed after `note`."""
    words = []
    for word in segment_words(text):
        if server.post_json("complete", before=(note + "".join(words) + word)[-4000:], section=SECTION)["candidates"]:
            words.append(word)
        if len(words) == word_count:
            return words
    raise SystemExit(f"Only {len(words)} words open the popup; {word_count} are required.")


def paste_note(spec, page, site, origin, note):
    """Open the editor `spec`, paste `note` into it, and return its field with the caret at the end."""
    _, field = spec.open(page, site, origin)
    field.click()
    page.evaluate("note => navigator.clipboard.writeText(note)", note)
    page.keyboard.press("Control+v")
    page.wait_for_function("end => saved().includes(end)", arg=note[-5:], polling=50)
    return field


def time_typing(page, words):
    typist, rng = chromium.ImeTypist(page), random.Random(0)

    def type_word(word):
        # Three letters of pinyin a character, then the key that commits the word.
        for letter_count in range(1, 3 * len(word) + 1):
            typist.start_composition("x" * letter_count)
        typist.commit_composition(word)
        latency_ms = page.evaluate("painted")
        page.wait_for_timeout(rng.uniform(0, 17))  # so that commits fall anywhere between two frames
        return latency_ms

    warm_up_word, *timed_words = words
    type_word(warm_up_word)
    typist.cdp_session.send("Performance.enable", {"timeDomain": "threadTicks"})
    latencies_ms = [type_word(word) for word in timed_words]
    metrics = {
        metric["name"]: metric["value"] for metric in typist.cdp_session.send("Performance.getMetrics")["metrics"]
    }
    key_count = sum(3 * len(word) + 1 for word in timed_words)
    p90_ms = statistics.quantiles(latencies_ms, n=10, method="inclusive")[-1]
    return Timing(p90_ms, 1000 * metrics["TaskDuration"] / key_count, 1000 * metrics["ScriptDuration"] / key_count)


def measure_page(context, site, spec, note, words, *, with_yibi):
    with context.new_page() as page:
        # The extension does not run on the site's other origin.
        field = paste_note(spec, page, site, site.origin if with_yibi else site.cross_site_origin, note)
        if with_yibi:
            chromium.open_shadow_root(page, "yibi-panel").locator(".card").first.wait_for()
            chromium.open_shadow_root(page, "yibi-list")
        field.evaluate(PAINT_TIMER_SCRIPT)
        return time_typing(page, words)


def print_table(context, site, server, page_names, word_count):
    text = read_example_text()
    notes = [
        text[:20] + "。",
        "\n".join(text[offset : offset + LINE_LENGTH - 1] for offset in range(0, LONG_NOTE_LENGTH, LINE_LENGTH)) + "。",
    ]
    words_by_note = {
        note: select_trigger_words(server, note, text[LONG_NOTE_LENGTH:], word_count + 1) for note in notes
    }
    print("| Page | Characters | Word alone, p90 | List, p90 | A key, alone | Added by Yibi | Of that, in scripts |")
    print("|---" * 7 + "|")
    for name in page_names:
        for note, words in words_by_note.items():
            baseline, timing = (
                measure_page(context, site, PAGES[name], note, words, with_yibi=enabled) for enabled in (False, True)
            )
            results = (
                baseline.p90_ms,
                timing.p90_ms,
                baseline.task_ms,
                timing.task_ms - baseline.task_ms,
                timing.script_ms - baseline.script_ms,
            )
            print(f"| {name} | {len(note):,} | " + " | ".join(f"{value:.2f}" for value in results) + " |", flush=True)


def main(temporary_directory, options):
    run_npm("extension", "run", "build")
    if options.data_directory:
        shutil.copytree(options.data_directory, temporary_directory / "home")
    server = servers.RestartableServer(temporary_directory / "home")
    with servers.StaticSite() as site, sync_playwright() as playwright:
        serve_editor_libraries(site)
        server.run_command(
            "extension", "--site", site.origin, "--server", server.url, "--out", temporary_directory / "extension"
        )
        try:
            server.start()
            context = chromium.launch_browser(
                playwright, temporary_directory / "profile", temporary_directory / "extension"
            )
            context.grant_permissions(["clipboard-read", "clipboard-write"])
            chromium.ExtensionDriver(context)
            print_table(context, site, server, options.pages or PAGES, options.words)
            context.close()
        finally:
            server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", metavar="PAGE", help=f"any of: {', '.join(PAGES)}")
    parser.add_argument("--words", type=int, default=20, help="the number of words to time on each page")
    parser.add_argument("--data-directory", type=Path, help="serve a copy of this instead of the example notes")
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory), parser.parse_args())
