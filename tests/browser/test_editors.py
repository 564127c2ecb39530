"""Run the same tests against every supported editor and field container."""

import re

import pytest
from playwright.sync_api import expect
from tests.support.editor_specs import CONTAINER_SPECS, EDITOR_SPECS
from tests.support.polling import wait_until

ALL_SPECS = EDITOR_SPECS | CONTAINER_SPECS


def parametrize_editors(spec_names):
    """Return a mark that runs a test with the `editor` fixture once for each of `spec_names`."""
    return pytest.mark.parametrize("editor", spec_names, indirect=True)


class EditorDriver:
    """Load and focus the editor described by `spec`, and read its content."""

    def __init__(self, spec, typist, site):
        self.spec = spec
        self.app_frame, self.field = spec.open_editor(typist.page, site)
        typist.focus_field(self.field, self.app_frame)
        # The panel is attached once the field is readable. A canvas editor must load a bridge script first.
        typist.page.wait_for_selector("[yibi-panel]", state="attached")

    def get_saved_value(self):
        return self.app_frame.evaluate("saved()")

    def get_text(self):
        return self.spec.extract_text(self.get_saved_value())

    def expect_text(self, expected):
        """Wait until the editor's text equals `expected`. On timeout, fail with pytest's diff."""
        try:
            wait_until(lambda: self.get_text() == expected, timeout_seconds=8)
        except AssertionError:
            assert self.get_text() == expected


@pytest.fixture
def editor(request, editor_libraries, personal_phrases, typist, ehr_site):
    return EditorDriver(ALL_SPECS[request.param], typist, ehr_site)


@parametrize_editors(ALL_SPECS)
def test_tab_accepts_candidate_and_single_undo_reverts_it(editor, typist, proxy):
    typist.type_words("给予", "阿司")
    completion = typist.get_selected_completion()
    assert completion.startswith("匹林")
    request_body = proxy.get_request_bodies("complete")[-1]
    assert (request_body["before"], request_body["section"]) == ("给予阿司", "诊疗经过")
    initial_scroll_y = typist.page.evaluate("scrollY")

    typist.press_key("Tab")
    editor.expect_text("给予阿司" + completion)
    assert "yibi" not in editor.get_saved_value()
    assert typist.page.evaluate("scrollY") == initial_scroll_y

    typist.press_key("Control+z")
    editor.expect_text("给予阿司")
    typist.type_words("咪唑")
    editor.expect_text("给予阿司咪唑")


@parametrize_editors(ALL_SPECS)
def test_popup_is_positioned_at_caret_and_clickable(editor, typist, personal_phrases):
    def get_popup_box():
        typist.rows.first.wait_for()
        return typist.popup.bounding_box()

    typist.type_words("，ybqk")
    first_box = get_popup_box()
    field_box = editor.field.bounding_box()
    margin = 130 if editor.spec.field_selector == "canvas" else 0
    assert field_box["x"] + margin < first_box["x"] < field_box["x"] + margin + 90
    assert field_box["y"] + 10 < first_box["y"] < field_box["y"] + margin + 60

    typist.type_words("，今日查房，ybqk")
    second_box = get_popup_box()
    assert 80 < second_box["x"] - first_box["x"] < 220
    assert second_box["y"] == pytest.approx(first_box["y"], abs=2)

    # A mouse click at coordinates reaches the popup only if it is neither covered nor inert.
    typist.page.mouse.click(second_box["x"] + 40, second_box["y"] + 20)
    editor.expect_text("，ybqk，今日查房，" + personal_phrases["ybqk"])
    typist.type_words("续")
    editor.expect_text("，ybqk，今日查房，" + personal_phrases["ybqk"] + "续")


@parametrize_editors(EDITOR_SPECS)
def test_completion_does_not_interfere_with_typing(editor, typist, proxy, personal_phrases):
    # A response for stale text is discarded.
    with proxy.delay_responses():
        typist.type_words("ybqk")
        wait_until(lambda: proxy.get_request_bodies("complete"))
        typist.press_key("Backspace")
    typist.wait_until_idle()
    expect(typist.popup).to_be_hidden()

    # During an IME composition, the popup is hidden and does not intercept keys.
    typist.type_words("k")
    expect(typist.rows.first).to_be_visible()
    typist.start_composition("ni")
    expect(typist.popup).to_be_hidden()
    typist.press_ime_key("Tab")
    typist.commit_composition("，ybqk")

    # Characters typed immediately after accepting are inserted after the candidate.
    typist.get_selected_completion()
    typist.press_key("Tab")
    typist.page.keyboard.type("ab")
    editor.expect_text("ybqk，" + personal_phrases["ybqk"] + "ab")


@parametrize_editors(EDITOR_SPECS)
def test_slots_are_visited_in_order_and_keep_formatting(editor, typist):
    typist.type_words("查体")
    if editor.spec.bold_script:
        editor.app_frame.evaluate(editor.spec.bold_script)
    typist.type_words("：smtz")
    expect(typist.selected_row.locator("mark")).to_have_text(["〔体温〕", "〔脉搏〕"])
    typist.press_key("Tab")
    for label, value in ("体温", "36.5"), ("脉搏", "72"):
        expect(typist.visible_popup).to_contain_text(f"{label}: 直接输入")
        typist.page.keyboard.type(value)
        typist.press_key("Tab")
    typist.type_words("完")

    editor.expect_text("查体：体温36.5℃，脉搏72次/分。完")
    if editor.spec.bold_script:
        bold_text = "".join(re.findall("<(?:b|strong)>(.*?)</", editor.get_saved_value()))
        assert bold_text == "：体温36.5℃，脉搏72次/分。完"


@parametrize_editors(EDITOR_SPECS)
def test_slot_returns_after_cancelled_composition(editor, typist, personal_phrases):
    typist.type_words("smtz")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(typist.visible_popup).to_contain_text("体温: 直接输入")
    typist.start_composition("san")
    expect(typist.popup).to_be_hidden()
    typist.start_composition("")
    expect(typist.visible_popup).to_contain_text("体温: 直接输入")
    editor.expect_text(personal_phrases["smtz"])
    typist.page.keyboard.type("37")
    editor.expect_text("体温37℃，脉搏〔脉搏〕次/分。")


@parametrize_editors([name for name in EDITOR_SPECS if not name.startswith(("vue", "react"))])
def test_multiline_candidate_is_inserted_mid_note(editor, typist, proxy):
    typist.type_words("𠮷：尾")
    typist.press_key("ArrowLeft")
    typist.type_words("cyyz")
    typist.get_selected_completion()
    assert proxy.get_request_bodies("complete")[-1]["after"] == "尾"
    typist.press_key("Tab")
    editor.expect_text("𠮷：低盐饮食。" + (" " if editor.spec.is_single_line else "\n") + "门诊随访。尾")
    typist.press_key("Control+z")
    editor.expect_text("𠮷：cyyz尾")


@parametrize_editors(["canvas-editor"])
def test_canvas_editor_reports_full_text_after_local_and_distant_edits(editor, typist, proxy, personal_phrases):
    head, tail = "头" + "一二三" * 150, "四五六" * 150 + "尾"
    typist.commit_composition(head + tail)
    editor.expect_text(head + tail)
    end_index = typist.page.evaluate("editor.command.getRange().endIndex")
    typist.page.evaluate("index => editor.command.executeSetRange(index, index)", end_index - len(tail))
    typist.type_words("，", "ybqk")
    typist.get_selected_completion()
    request_body = proxy.get_request_bodies("complete")[-1]
    assert (request_body["before"], request_body["after"]) == (f"{head}，ybqk", tail[:200])
    typist.press_key("Tab")
    full_text = f"{head}，{personal_phrases['ybqk']}{tail}"
    editor.expect_text(full_text)

    replace_character_script = """index => {
        const { startIndex } = editor.command.getRange();
        editor.command.executeSetRange(index, index + 1);
        editor.command.executeInsertElementList([{ value: "首" }]);
        editor.command.executeSetRange(startIndex, startIndex);
    }"""
    typist.page.evaluate(replace_character_script, end_index - len(head + tail))
    typist.press_key("Shift")
    wait_until(lambda: full_text.replace("头", "首") in [body["text"] for body in proxy.get_request_bodies("check")])
