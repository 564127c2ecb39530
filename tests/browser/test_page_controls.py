"""Test that a page's own controls are left alone, and that notes are read as they are displayed."""

import pytest
from playwright.sync_api import expect
from tests.support.editor_specs import EDITOR_SPECS, LABEL_HTML, build_script_tags
from tests.support.ehr_page import PanelDriver, set_site_profile
from tests.support.polling import wait_until

ELEMENT_UI_PATHS = "element-ui/lib/theme-chalk/index.css", "vue2/dist/vue.min.js", "element-ui/lib/index.js"
EASYUI_PATHS = "jquery-easyui/css/easyui.css", "jquery-easyui/js/jquery.min.js", "jquery-easyui/js/jquery.easyui.min.js"

# Each page lists the row 高血压, and its `saved()` returns the selected code.
COMBOBOX_PAGES = {
    "easyui": '<input id="code">'
    + build_script_tags(
        """$("#code").combobox({ width: 300, data: [{ value: "I10.x00", text: "高血压" }] });
        saved = () => $("#code").combobox("getValue")""",
        *EASYUI_PATHS,
    ),
    "layui": """<form class="layui-form"><select id="code" lay-search><option value="">请选择
        <option value="I10.x00">高血压</select></form>"""
    + build_script_tags(
        "layui.use(() => (window.saved = () => code.value))", "layui/dist/css/layui.css", "layui/dist/layui.js"
    ),
    "element-select": """<div id="app"><el-select v-model="code" filterable>
        <el-option label="高血压" value="I10.x00"></el-option></el-select></div>"""
    + build_script_tags(
        'const vue = new Vue({ el: "#app", data: { code: "" } }); saved = () => vue.code', *ELEMENT_UI_PATHS
    ),
    "element-autocomplete": """<div id="app"><el-autocomplete v-model="text" :fetch-suggestions="search"
        @select="code = $event.code"></el-autocomplete></div>"""
    + build_script_tags(
        """const search = (query, callback) => callback([{ value: "高血压", code: "I10.x00" }]);
        const vue = new Vue({ el: "#app", data: { text: "", code: "" }, methods: { search } });
        saved = () => vue.code""",
        *ELEMENT_UI_PATHS,
    ),
    "no-markup": '<input id="zd"><div id="rows" hidden style="position: absolute"><li>高血压</div>'
    + build_script_tags("""let code = "", isHighlighted = false;
        zd.oninput = () => setTimeout(() => (rows.hidden = false), 100);
        zd.onkeydown = ({ key }) => {
          if (key === "ArrowDown") isHighlighted = true;
          if (key === "Enter" && isHighlighted) code = "I10.x00";
        };
        saved = () => code"""),
}


@pytest.mark.parametrize("page_name", COMBOBOX_PAGES)
def test_combobox_keeps_its_list_and_keys(page_name, editor_libraries, page, typist, ehr_site, proxy):
    page.goto(ehr_site.add_page("<div>入院诊断：</div>" + COMBOBOX_PAGES[page_name]))
    page.wait_for_function("!!window.saved")
    page.locator("input:visible").click()
    typist.type_words("高血")
    expect(page.get_by_text("高血压").locator("visible=true")).to_be_visible()
    typist.wait_until_idle(600)
    typist.press_key("ArrowDown")
    typist.press_key("Enter")
    typist.expect_script_result("saved()", "I10.x00")
    assert page_name == "no-markup" or not proxy.get_request_bodies("complete")


@pytest.mark.parametrize(
    "body",
    [
        '<input id="note">' + build_script_tags('$("#note").textbox({ width: 300 })', *EASYUI_PATHS),
        '<div class="selected select-none"><input></div>',
        """<input oninput="hint.hidden = false"><div id="hint" hidden style="position: absolute">至少十个字</div>""",
        """<input><table style="position: absolute"><tr><td>科室<td>病区</table>""",
        """<input oninput="bar.hidden = false"><div id="bar" hidden style="position: fixed; inset-inline: 0">
            <a>保存</a><a>提交</a></div>""",
    ],
    ids=["easyui-textbox", "utility-class", "validation-message", "positioned-form", "fixed-toolbar"],
)
def test_plain_input_is_not_mistaken_for_combobox(body, editor_libraries, personal_phrases, page, typist, ehr_site):
    page.goto(ehr_site.add_page(LABEL_HTML + body))
    typist.focus_field(page.locator("input:visible"))
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_key("Tab")
    expect(page.locator("input:visible")).to_have_value(personal_phrases["ybqk"])


def test_kindeditor_notifies_page_of_completion(editor_libraries, personal_phrases, page, typist, ehr_site):
    typist.focus_field(EDITOR_SPECS["kindeditor"].open_editor(page, ehr_site)[1])
    typist.type_words("ybqk")
    typist.get_selected_completion()
    typist.press_key("Tab")
    typist.expect_script_result("notifiedContent", personal_phrases["ybqk"])


def open_rich_note(content, page, typist, site):
    """Open a rich text field with the HTML `content`, and put the caret at its end."""
    page.goto(site.add_page(f'<style>.old {{ display: none }}</style><div id="note" contenteditable>{content}</div>'))
    typist.focus_field(page.locator("#note"))
    typist.press_key("Control+End")


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        ("<del>否认</del><ins>有</ins>青霉素过敏史", "有青霉素过敏史"),
        ('<span style="text-decoration: line-through"><b>左</b></span>右侧<s>无</s>胸痛', "右侧胸痛"),
        ('<span class="old">模板说明</span>神清<span style="visibility: hidden">占位</span>，', "神清，"),
        ("<select><option>否认<option selected>有</select>吸烟史<input value=20 size=2>年", "有吸烟史20年"),
        ('饮酒<select><option value="">请选择</select><input type="hidden" value="7">史', "饮酒史"),
        ("<label><input type=radio>有</label><label><input type=radio checked>无</label>发热", "无发热"),
    ],
)
def test_note_is_sent_as_displayed(content, expected_text, page, typist, ehr_site, proxy):
    open_rich_note(content, page, typist, ehr_site)
    typist.type_words("今日")
    assert wait_until(lambda: proxy.get_request_bodies("complete"))[-1]["before"] == expected_text + "今日"


def test_completion_never_replaces_a_control(personal_phrases, page, typist, ehr_site):
    open_rich_note("，<select><option>yb</select>q", page, typist, ehr_site)
    typist.type_words("k")
    typist.wait_until_idle()
    expect(typist.rows.filter(has_text=personal_phrases["ybqk"])).to_have_count(0)
    typist.type_words("，ybqk")
    typist.get_selected_completion()
    typist.press_key("Tab")
    typist.expect_script_result("note.lastChild.data", "qk，" + personal_phrases["ybqk"])
    expect(page.locator("select")).to_have_count(1)


def test_template_field_has_its_section_and_the_other_fields_as_notes(page, typist, ehr_site, extension, proxy):
    set_site_profile(extension, ehr_site, {"id": "#number"})
    row = "<p><b contenteditable=false>{}：</b><span contenteditable=false><span contenteditable>{}</span></span>"
    page.goto(
        ehr_site.add_page('<p id="number">A100</p>' + row.format("主诉", "咳嗽3天") + row.format("诊疗计划", "予"))
    )
    typist.focus_field(page.get_by_text("予"))
    typist.wait_until_idle(600)
    typist.type_words("止咳")
    request_body = wait_until(lambda: proxy.get_request_bodies("complete"))[-1]
    assert request_body["section"] == "诊疗计划"
    assert [(note["section"], note["text"]) for note in request_body["patient"]["notes"]] == [("主诉", "咳嗽3天")]


def test_panel_narrows_the_frames_of_a_frameset(page, ehr_site):
    ehr_site.add_page(LABEL_HTML + '<textarea style="width: 95%"></textarea>', "/note.html")
    frameset = """<frameset rows="60,*"><frame name="banner"><frameset cols="200,*">
        <frame name="menu"><frame name="note" src="/note.html"></frameset></frameset>"""
    ehr_site.pages["/frameset.html"] = frameset  # `add_page` would put it in a body
    page.goto(f"{ehr_site.origin}/frameset.html")
    page.frame_locator("[name=note]").locator("textarea").click()
    panel = PanelDriver(page)
    right_edges_script = (
        "['banner', 'note'].map((name) => frames[name].frameElement.offsetLeft + frames[name].innerWidth)"
    )
    wait_until(lambda: page.evaluate(right_edges_script) == [page.viewport_size["width"] - 336] * 2)
    assert page.evaluate("frames.menu.innerWidth") == 200
    panel.get_button("收起").click()
    wait_until(lambda: page.evaluate(right_edges_script) == [page.viewport_size["width"]] * 2)
