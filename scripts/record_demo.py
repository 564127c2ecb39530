"""Record docs/images/demo.png and demo.gif from a running `yibi demo --no-open`.

python -m scripts.record_demo [http://127.0.0.1:8766/demo/]
"""

import io
import sys
import tempfile

from PIL import Image
from playwright.sync_api import sync_playwright
from tests.support import chromium
from tests.support.ehr_page import PanelDriver
from tests.support.repository import REPOSITORY_ROOT

IMAGES_DIRECTORY = REPOSITORY_ROOT / "docs/images"
MAX_IMAGE_BYTES = 900_000
RENDER_WAIT_MS = 1500


class GifRecorder:
    def __init__(self, page):
        self.page, self.frames, self.durations_ms = page, [], []

    def capture_frame(self, display_seconds, wait_ms=400):
        self.page.wait_for_timeout(wait_ms)
        self.frames.append(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"))
        self.durations_ms.append(int(display_seconds * 1000))
        return self.frames[-1]

    def save(self, path):
        # With a shared palette, each frame stores only the changed pixels.
        width, height = self.frames[0].size
        combined_image = Image.new("RGB", (width, height * len(self.frames)))
        for index, frame in enumerate(self.frames):
            combined_image.paste(frame, (0, height * index))
        palette = combined_image.quantize(255, method=Image.Quantize.FASTOCTREE)
        first_frame, *other_frames = (
            frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames
        )
        first_frame.save(
            path, save_all=True, append_images=other_frames, duration=self.durations_ms, loop=0, optimize=True
        )


def run_scenario(page, recorder):
    panel, typist = PanelDriver(page), chromium.ImeTypist(page)

    def get_field(section):
        return page.get_by_label(section, exact=True)

    def type_words(*words):
        for word in words:
            typist.type_words(word)
            recorder.capture_frame(0.45)

    get_field("主诉").fill("反复胸闷、胸痛1年，加重3天。")
    get_field("现病史").focus()
    recorder.capture_frame(1.2, RENDER_WAIT_MS)
    type_words("患者", "1年前", "劳累后", "出现", "胸闷、胸")
    recorder.capture_frame(1.6, RENDER_WAIT_MS).save(IMAGES_DIRECTORY / "demo.png", optimize=True)
    typist.press_key("Tab")
    recorder.capture_frame(1.4)

    get_field("体格检查").focus()
    recorder.capture_frame(1.5, RENDER_WAIT_MS)
    panel.get_button("插入整段").first.click()
    recorder.capture_frame(1.8, RENDER_WAIT_MS)
    while "〔" in get_field("体格检查").input_value() and len(recorder.frames) < 24:
        typist.press_key("ArrowDown")
        typist.press_key("Tab")
        recorder.capture_frame(0.8)

    get_field("既往史").focus()
    type_words("否认", "高血压病史。", "昨日口服阿莫西林。")
    panel.select_tab("核查")
    recorder.capture_frame(1.2, RENDER_WAIT_MS)
    panel.cards.first.click()
    recorder.capture_frame(3)


def main(url="http://127.0.0.1:8766/demo/"):
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile_directory:
        context = chromium.launch_browser(playwright, profile_directory, extension_directory="")
        page = context.new_page()
        page.goto(url)
        recorder = GifRecorder(page)
        run_scenario(page, recorder)
        context.close()
    recorder.save(IMAGES_DIRECTORY / "demo.gif")
    for name in "demo.png", "demo.gif":
        size = (IMAGES_DIRECTORY / name).stat().st_size
        print(f"{name}: {size:,} bytes")
        assert size < MAX_IMAGE_BYTES


if __name__ == "__main__":
    main(*sys.argv[1:])
