"""Test how site profiles are proposed, picked and read. The reader runs directly in each page."""

import json

import pytest
from tests.support.page_reader import EHR_PAGES_DIRECTORY, ReaderDriver

ID_HTML = "<p id=number>住院号：A100</p>"


@pytest.fixture
def open_reader(page, ehr_site):
    """Return a function that opens a page with the given body and returns its `ReaderDriver`."""
    return lambda body: ReaderDriver(page, ehr_site.add_page(body))


def sort_lists(chart):
    return {key: sorted(value) if isinstance(value, list) else value for key, value in (chart or {}).items()}


@pytest.mark.usefixtures("editor_libraries")
@pytest.mark.parametrize("file_name", sorted(path.name for path in EHR_PAGES_DIRECTORY.glob("*.html")))
def test_proposed_profile_reads_every_field(page, ehr_site, file_name):
    ehr_site.directories["/ehr_pages/"] = EHR_PAGES_DIRECTORY
    reader = ReaderDriver(page, f"{ehr_site.origin}/ehr_pages/{file_name}")
    reader.set_profile(locators=reader.propose_locators())
    assert sort_lists(reader.read_chart()) == sort_lists(json.loads(page.text_content("#expected")))


def test_row_selector_reads_columns_by_header(open_reader, page):
    expected_by_table = {
        "<tr><th>项目<th>01-01<th>01-03<th>01-06<tr><td>血钾<td>5.9<td>4.8<td>3.1": [
            "血钾|3.1||||01-06",
            "血钾|4.8||||01-03",
            "血钾|5.9||||01-01",
        ],
        "<tr><td>项目<td>参考值<td>结果<tr><td>C反应蛋白<td>&lt;10<td>96": ["C反应蛋白|96||<10||"],
        "<tr><th>项目<th>参考值<th>01-06<tr><td>C反应蛋白<td>&lt;10<td>96": ["C反应蛋白|96||<10||01-06"],
        "<tr><th>项目<th>单位<th>结果<tr><td>肌酐<td>μmol/L<td>82": ["肌酐|82|μmol/L|||"],
        "<tr><th>项目<th>英文缩写<th>结果<tr><td>糖类抗原<td>CA125<td>12": ["糖类抗原|12||||"],
        "<tr><td>肌酐<td>Cr<td>μmol/L<td>82": ["肌酐|82|μmol/L|||"],
    }
    reader = open_reader(f"{ID_HTML}<table></table>")
    for table_html, expected_observations in expected_by_table.items():
        page.evaluate("html => { document.querySelector('table').innerHTML = html }", table_html)
        for selector in ("table tr", "table tr:last-child", "table"):
            reader.set_profile({"id": "#number", "observations": selector})
            assert reader.read_chart() == {"id": "A100", "observations": expected_observations}, selector


def test_unrecognized_result_columns_are_withheld_until_one_is_picked(open_reader):
    reader = open_reader(f"{ID_HTML}<table><tr><th>化验<th>入科<th>复查<tr><td>血钾<td>5.9<td>3.1</table>")
    reader.set_profile({"id": "#number", "observations": "tr"})
    assert reader.read_chart() == {"id": "A100", "warnings": ["field_invalid:observations"]}
    reader.set_profile({"id": "#number"}, [reader.pick_locator("observations", "td:last-child")])
    assert reader.read_chart() == {"id": "A100", "observations": ["血钾|3.1||||"]}


def test_picking_one_tag_reads_every_tag(open_reader, page):
    tags = ["<span class=tag>{}</span>", "<span class='el-tag'><span class='el-tag__content'>{}</span></span>"]
    reader = open_reader(f"{ID_HTML}<div id=list></div>")
    for prefix in ("", "过敏："):
        for tag in tags:
            for picked_count in (1, 2):
                allergy_tags = [tag.format(name) for name in ("青霉素", "磺胺", "碘")]
                page.evaluate("html => { list.innerHTML = html }", prefix + "".join(allergy_tags[:picked_count]))
                reader.set_profile({"id": "#number"}, [reader.pick_locator("allergies", "text=青霉素")])
                page.evaluate("html => { list.innerHTML = html }", prefix + "".join(allergy_tags))
                assert reader.read_chart() == {"id": "A100", "allergies": ["青霉素", "磺胺", "碘"]}


@pytest.mark.parametrize("allergy_label", ["", "过敏："])
def test_badge_does_not_shift_banner_fields(open_reader, page, allergy_label):
    def show_banner(*texts):
        page.evaluate("html => { banner.innerHTML = html }", " ".join(f"<span>{text}</span>" for text in texts))

    reader = open_reader("<div id=banner></div>")
    first_patient = ["A100", "甲示例", "男", "64岁", "职工", f"{allergy_label}青霉素"]
    show_banner(*first_patient)
    positions = {"id": 1, "name": 2, "sex": 3, "age": 4, "allergies": 6}
    selectors = {field: f"#banner > span:nth-child({position})" for field, position in positions.items()}
    locators = [reader.pick_locator(field, selector) for field, selector in selectors.items()]
    for profile in ({"selectors": selectors}, {"locators": locators}):
        reader.set_profile(**profile)
        for badge_index in range(7):
            texts = ["B200", "乙示例", "女", "52岁", "职工", f"{allergy_label}磺胺"]
            texts.insert(badge_index, "病危")
            show_banner(*texts)
            expected_chart = {"id": "B200", "name": "乙示例", "sex": "female", "age": "52", "allergies": ["磺胺"]}
            assert reader.read_chart() == expected_chart, (profile, texts)
        show_banner("B200", "乙示例", "女", "52岁", "职工", "病危")
        assert "allergies" not in reader.read_chart()


def test_name_is_read_when_its_class_depends_on_sex(open_reader, page):
    reader = open_reader("<div><b class='male name'>甲示例</b> <i>男 64岁</i> <u id=number>A100</u></div>")
    picked_locator = reader.pick_locator("name", "b")
    page.evaluate("document.querySelector('b').outerHTML = '<b class=\"female name\">乙示例</b>'")
    for selectors, locators in [({}, [picked_locator]), ({"name": "b.male"}, [])]:
        reader.set_profile({"id": "#number"} | selectors, locators)
        assert reader.read_chart() == {"id": "A100", "name": "乙示例"}


def test_one_element_yields_each_labeled_field(open_reader):
    reader = open_reader("<p>姓名：甲示例 住院号：A100 过敏史：青霉素 床号：12</p>")
    fields = ["id", "name", "allergies"]
    locators = [reader.pick_locator(field, "p") for field in fields]
    for profile in ({"selectors": dict.fromkeys(fields, "p")}, {"locators": locators}):
        reader.set_profile(**profile)
        assert reader.read_chart() == {"id": "A100", "name": "甲示例", "allergies": ["青霉素"]}


def test_identical_tables_in_two_frames_stay_separate(open_reader, page, ehr_site):
    ehr_site.add_page("<table><tr><td>血钾<td>3.1<td>mmol/L</table>", "/results.html")
    ehr_site.add_page("<table><tr><td>呋塞米片<td>20<td>mg</table>", "/orders.html")
    reader = open_reader(f"{ID_HTML}<iframe src=results.html></iframe><iframe src=orders.html></iframe>")
    frames = {"observations": page.frame(url="**/results.html"), "medications": page.frame(url="**/orders.html")}
    reader.set_profile({"id": "#number"}, [reader.pick_locator(field, "td", frame) for field, frame in frames.items()])
    assert reader.read_chart() == {
        "id": "A100",
        "medications": ["呋塞米片 20 mg"],
        "observations": ["血钾|3.1|mmol/L|||"],
    }


def test_invalid_and_missing_values_are_withheld_with_warnings(open_reader, page):
    reader = open_reader(
        "<div>住院号：A100 年龄：<i id=age>64岁</i> <span id=allergy>过敏：无</span></div>"
        "<table><tr><th>项目<th>结果<th>单位<tr><td>血钾<td id=result>4.1<td>mmol/L</table>"
    )
    reader.set_profile(locators=reader.propose_locators())
    assert "warnings" not in reader.read_chart()
    page.evaluate("age.textContent = '640岁', result.textContent = '3.5-5.3', allergy.remove()")
    expected_warnings = ["field_invalid:age", "field_missing:allergies", "field_invalid:observations"]
    assert reader.read_chart() == {"id": "A100", "warnings": expected_warnings}


def test_hidden_tab_keeps_values_only_for_same_patient(open_reader, page):
    reader = open_reader(f"{ID_HTML}<table id=results><tr><th>项目<th>结果<tr><td>血钾<td>4.1</table>")
    reader.set_profile(locators=reader.propose_locators())
    chart = reader.read_chart()
    page.evaluate("results.hidden = true")
    assert reader.read_chart() == chart == {"id": "A100", "observations": ["血钾|4.1||||"]}
    page.evaluate("number.textContent = '住院号：B200'")
    assert reader.read_chart() == {"id": "B200", "warnings": ["field_missing:observations"]}
    page.evaluate("results.hidden = false")
    assert reader.read_chart() == {"id": "B200", "warnings": ["field_stale:observations"]}


@pytest.mark.parametrize("url_template", ["/results.html?patient={}", "/results-{}.html"])
@pytest.mark.parametrize("first_update", ["frame", "banner"])
def test_frame_and_banner_update_in_either_order(open_reader, page, ehr_site, url_template, first_update):
    def build_frame_html(url):
        return f"<table><tr><th>项目<th>结果<tr><td>血钾<td>{5.9 if 'A100' in url else 3.1}</table>"

    ehr_site.pages |= dict.fromkeys(["/results.html", "/results-A100.html", "/results-B200.html"], build_frame_html)
    reader = open_reader(f"{ID_HTML}<iframe src='{url_template.format('A100')}'></iframe>")
    reader.set_profile(locators=reader.propose_locators())
    assert reader.read_chart()["observations"] == ["血钾|5.9||||"]
    updates = [
        lambda: page.frames[1].goto(ehr_site.origin + url_template.format("B200")),
        lambda: page.evaluate("number.textContent = '住院号：B200'"),
    ]
    # The test controls the reader's clock, so that the result does not depend on the machine's speed.
    page.evaluate("() => { const time = performance.now(); performance.now = () => time }")
    updates.pop(first_update == "banner")()
    assert "observations" not in reader.read_chart()
    updates.pop()()
    assert reader.read_chart() == {"id": "B200", "observations": ["血钾|3.1||||"]}


def test_results_that_changed_before_last_click_are_not_next_patients(open_reader, page):
    reader = open_reader(f"{ID_HTML}<table><tr><th>项目<th>结果<tr><td>血钾<td id=result>4.1</table>")
    reader.set_profile(locators=reader.propose_locators())
    reader.read_chart()
    page.evaluate("result.textContent = '5.9'")
    assert reader.read_chart()["observations"] == ["血钾|5.9||||"]
    page.evaluate("reader.lastNavigationTime = performance.now(), number.textContent = '住院号：B200'")
    assert reader.read_chart() == {"id": "B200", "warnings": ["field_stale:observations"]}


def test_ward_list_without_open_chart_has_no_proposal(open_reader):
    cards = "".join(f"<li>姓名：{name} 住院号：{number}" for name, number in [("甲示例", "A100"), ("乙示例", "B200")])
    assert open_reader(f"<ul>{cards}</ul>").propose_locators() == []
