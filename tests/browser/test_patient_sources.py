"""Test the sources of patient data, and that no data carries over from one patient to the next."""

import contextlib
import json
import re

import pytest
from playwright.sync_api import expect
from tests.support.ehr_page import EHR_PAGE_HTML, PanelDriver, open_ehr_page, set_site_profile
from tests.support.firefox import FirefoxDriver
from tests.support.polling import wait_until


def capture_request_patient(page, proxy, selector="#history"):
    """Edit the field at `selector` and return the `patient` of the resulting `check` request, or None."""
    marker = f"{selector}{len(page.input_value(selector))}"
    page.fill(selector, page.input_value(selector) + marker)
    bodies = wait_until(lambda: [body for body in proxy.get_request_bodies("check") if body["text"].endswith(marker)])
    return bodies[-1].get("patient")


def test_site_profile_reads_patient_and_other_fields(page, ehr_site, extension, proxy):
    set_site_profile(extension, ehr_site)
    ignored_html = "<p class=banner hidden><b>乙示例</b></p><input id=phone value=13800000000>"
    panel = open_ehr_page(page, ehr_site, body=EHR_PAGE_HTML + ignored_html)
    expect(panel.banner).to_contain_text("甲示例 男 · 64岁 · A100")
    page.fill("#complaint", "发热3天")
    patient = capture_request_patient(page, proxy)
    assert (patient["sex"], patient["age"], patient["allergies"]) == ("male", "64", ["青霉素"])
    assert patient["observations"][0] == {"name": "体温", "value": "39.7", "unit": "℃", "time": "2020-03-01 08:00"}
    assert patient["notes"] == [{"text": "发热3天", "section": "主诉"}]
    assert "甲示例" not in json.dumps(proxy.recorded_requests, ensure_ascii=False)


def test_paused_field_is_not_read(page, ehr_site, extension, proxy):
    set_site_profile(extension, ehr_site)
    extension.set_storage(pausedFields=[f"{ehr_site.origin} 主诉"])
    panel = open_ehr_page(page, ehr_site, "#complaint")
    expect(panel.body).to_contain_text("暂停")
    page.fill("#complaint", "发热3天")
    assert capture_request_patient(page, proxy)["notes"] == []


def test_page_with_two_patient_ids_yields_no_patient(page, ehr_site, extension):
    set_site_profile(extension, ehr_site)
    panel = open_ehr_page(page, ehr_site)
    expect(panel.banner).to_contain_text("甲示例")
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<p id=number>B200</p>')")
    expect(panel.banner).to_contain_text("未识别患者")


def test_patient_change_clears_previous_patient_data(page, ehr_site, extension, proxy, typist):
    set_site_profile(extension, ehr_site)
    panel = open_ehr_page(page, ehr_site, "#examination")
    panel.get_button("插入整段").first.click()
    panel.unconfirmed_items.first.wait_for()
    with proxy.delay_responses():
        panel.select_tab("数据")
        wait_until(lambda: proxy.get_request_bodies("blocks"))
        page.evaluate("show('B200')")
        expect(panel.banner).to_contain_text("乙示例")
    typist.wait_until_idle()
    assert not [
        stale_text for stale_text in ["39.7", "甲示例", "青霉素", "待核实"] if stale_text in panel.frame.inner_html()
    ]
    proxy.recorded_requests.clear()
    page.click("#history")
    expect(panel.body).to_contain_text("36.2")
    assert "39.7" not in json.dumps(proxy.recorded_requests)


def test_stale_results_and_fields_are_omitted_after_banner_changes(page, ehr_site, extension, proxy):
    set_site_profile(extension, ehr_site)
    panel = open_ehr_page(page, ehr_site)
    page.fill("#complaint", "发热3天")
    assert capture_request_patient(page, proxy)["notes"]
    page.evaluate("showBanner('B200')")
    expect(panel.banner).to_contain_text("乙示例")
    patient = capture_request_patient(page, proxy, "#examination")
    assert (patient["observations"], patient["notes"]) == ([], [])
    page.evaluate("showResults('B200')")
    panel.select_tab("数据")
    expect(panel.body).to_contain_text("36.2")


def test_tab_does_not_fill_slot_after_url_patient_changes(page, ehr_site, extension, typist):
    set_site_profile(extension, ehr_site, {"observations": "#results tbody tr"}, idParameter="patient")
    open_ehr_page(page, ehr_site, query="?patient=A100")
    page.fill("#examination", "体温〔体温〕℃")
    typist.focus_field(page.locator("#examination"))
    page.click("#examination", position={"x": 50, "y": 10})
    expect(typist.rows.first).to_contain_text("39.7")
    typist.press_key("ArrowDown")
    page.evaluate("history.pushState(null, '', '?patient=B200')")
    typist.press_key("Tab")
    typist.wait_until_idle()
    assert "39.7" not in page.input_value("#examination")


def test_clicked_slot_in_history_is_not_offered_a_ward_measurement(page, ehr_site, extension, typist, proxy):
    set_site_profile(extension, ehr_site)
    open_ehr_page(page, ehr_site)
    page.fill("#history", "体温〔体温〕℃")
    typist.focus_field(page.locator("#history"))
    page.click("#history", position={"x": 50, "y": 10})
    wait_until(lambda: proxy.get_request_bodies("slots"))
    typist.wait_until_idle()
    assert proxy.get_request_bodies("slots")[-1]["section"] == "现病史"
    expect(typist.visible_popup).to_contain_text("体温")
    expect(typist.popup).not_to_contain_text("39.7")


def test_browser_tabs_keep_separate_patients(page, browser_context, ehr_site, extension, proxy):
    set_site_profile(extension, ehr_site)
    panel = open_ehr_page(page, ehr_site)
    with browser_context.new_page() as other_page:
        expect(open_ehr_page(other_page, ehr_site, query="?patient=B200").banner).to_contain_text("乙示例")
        assert capture_request_patient(other_page, proxy, "#complaint")["observations"][0]["value"] == "36.2"
        page.bring_to_front()
        proxy.recorded_requests.clear()
        assert capture_request_patient(page, proxy)["observations"][0]["value"] == "39.7"
        expect(panel.banner).to_contain_text("甲示例")


def test_element_picker_creates_profile_valid_for_next_patient(page, ehr_site):
    ehr_site.add_page(EHR_PAGE_HTML, "/inner.html")
    page.goto(ehr_site.add_page("<iframe src=inner.html style='width: 95%; height: 700px'></iframe>"))
    inner_frame = page.frames[1]
    inner_frame.click("#history")
    inner_frame.evaluate("addEventListener('click', () => window.clicked = true)")
    panel = PanelDriver(page)
    panel.get_button("患者来源").click()
    for field_label, selector in {
        "住院号": "#number",
        "姓名": "b",
        "过敏": ".allergy",
        "体征与检验": "td >> nth=1",
    }.items():
        panel.get_button(f"点选 {field_label}").click()
        inner_frame.click(selector)
    expect(panel.frame.locator(".part li")).to_have_text(
        ["体温 39.7℃ 2020-03-01 08:00", "肌酐 82μmol/L 2020-03-01 06:00"]
    )
    assert not inner_frame.evaluate("window.clicked")
    panel.get_button("保存").click()
    expect(panel.banner).to_contain_text("青霉素")
    inner_frame.evaluate("show('B200')")
    expect(panel.banner).to_contain_text("乙示例")


def test_proposed_profile_applies_only_after_confirmation(page, ehr_site, extension, proxy):
    panel = open_ehr_page(page, ehr_site)
    assert capture_request_patient(page, proxy) is None
    panel.get_button("此页面有患者信息：查看并确认").click()
    expect(panel.frame.locator(".part")).to_contain_text(["A100", "甲示例", "男", "64", "青霉素", "体温 39.7℃"])
    assert not extension.get_storage_value("profiles")
    panel.get_button("保存").click()
    expect(panel.banner).to_contain_text("甲示例 男 · 64岁 · A100")
    expect(panel.body).to_be_visible()
    page.evaluate("show('B200')")
    expect(panel.banner).to_contain_text("乙示例 女 · 52岁 · B200过敏：无")
    expect(panel.banner.locator(".warnings")).to_have_count(0)

    page.evaluate("document.querySelector('.allergy').remove(), results.rows[1].cells[1].textContent = '拒测'")
    expect(panel.banner).to_contain_text("过敏史未读到")
    expect(panel.banner.locator(".warnings li")).to_have_text(
        ["页面上未读到：过敏", "有内容与字段不符，未采用：体征与检验"]
    )


def test_results_frame_that_loads_before_banner_offers_newest_value(page, ehr_site, extension):
    header_html = "<table><tr><th>项目<th>单位<th>01-01<th>01-03<th>01-02"
    ehr_site.add_page(f"{header_html}<tr><td>血钾<td>mmol/L<td>4.4<td>4.5<td>4.6</table>", "/first.html")
    ehr_site.add_page(f"{header_html}<tr><td>血钾<td>mmol/L<td>5.9<td>3.1<td>4.8</table>", "/second.html")
    set_site_profile(extension, ehr_site, {"id": "#number", "observations": "tr"})
    body = """<p id=number>A100</p><iframe src=first.html></iframe>
      <label>辅助检查<textarea id=history></textarea></label>
      <button onclick="frames[0].location = 'second.html';
        frames[0].frameElement.onload = () => setTimeout(() => number.textContent = 'B200', 600)">下一位</button>"""
    panel = open_ehr_page(page, ehr_site, body=body)
    panel.select_tab("数据")
    expect(panel.body).to_contain_text("4.5")
    page.click("text=下一位")
    expect(panel.banner).to_contain_text("B200")
    page.click("#history")
    expect(panel.cards.first).to_contain_text("钾 3.1mmol/L")


def test_embed_set_patient_updates_panel(page, ehr_site, server):
    start_script = f"<script>yibi = Yibi.start({{ token: '{server.token}' }})</script>"
    panel = open_ehr_page(
        page, ehr_site, body=f"{EHR_PAGE_HTML}<script src='{server.url}/embed/yibi.js'></script>{start_script}"
    )
    page.evaluate("yibi.setPatient({ id: '1', name: '<i>丙</i>', patient: { medications: ['呋塞米片20mg'] } })")
    expect(panel.banner).to_contain_text("<i>丙</i>")
    page.click("#complaint")
    panel.select_tab("数据")
    expect(panel.body).to_contain_text("呋塞米")
    page.evaluate("yibi.setPatient(null)")
    assert "呋塞米" not in panel.frame.inner_html()
    expect(panel.banner).to_contain_text("未识别患者")


def make_codeable_concept(system, code, text=None):
    return {"coding": [{"system": system, "code": code}]} | ({"text": text} if text else {})


def make_observation(patient_id, code, **extra_fields):
    subject = {"reference": f"Patient/{patient_id}"}
    code = make_codeable_concept("http://loinc.org", code)
    return {"resourceType": "Observation", "status": "final", "code": code, "subject": subject, **extra_fields}


def make_quantity(value, unit):
    return {"valueQuantity": {"value": value, "unit": unit, "system": "http://unitsofmeasure.org"}}


def make_bundle_json(*resources, next_url=None):
    links = {"link": [{"relation": "next", "url": next_url}]} if next_url else {}
    entries = {"entry": [{"resource": resource} for resource in resources]} if resources else {}
    return json.dumps({"resourceType": "Bundle", "type": "searchset", **links, **entries})


@pytest.fixture
def fhir_pages(ehr_site):
    """Serve mock FHIR resources from `ehr_site` and yield its path-to-content mapping.

    Like some production servers, the mock ignores the `patient` search parameter.
    """
    base_patient = {"resourceType": "Patient", "gender": "male", "birthDate": "1960-01-01"}
    first_patient = base_patient | {"id": "A100", "name": [{"family": "甲", "given": ["接口"]}]}
    first_patient["identifier"] = [{"system": "urn:example:ward", "value": "A100"}]
    pressure_by_code = {"8480-6": 151, "8462-4": 93}
    components = [
        {"code": make_codeable_concept("http://loinc.org", code), **make_quantity(pressure, "mmHg")}
        for code, pressure in pressure_by_code.items()
    ]
    allergy = {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": make_codeable_concept(
            "http://terminology.hl7.org/CodeSystem/allergyintolerance-clinical", "active"
        ),
        "code": {"text": "磺胺"},
        "patient": {"reference": f"{ehr_site.origin}/fhir/Patient/A100"},
    }
    pages = {
        "/fhir/Patient": make_bundle_json(first_patient),
        "/fhir/Patient/A100": json.dumps(first_patient),
        "/fhir/Patient/B200": json.dumps(base_patient | {"id": "B200", "name": [{"text": "乙接口"}]}),
        "/fhir/AllergyIntolerance": make_bundle_json(allergy),
        "/fhir/Condition": make_bundle_json(),
        "/fhir/MedicationRequest": make_bundle_json(),
        "/fhir/Observation": make_bundle_json(
            make_observation("A100", "85354-9", component=components),
            make_observation("B200", "8310-5", **make_quantity(35.9, "Cel")),
            next_url=f"{ehr_site.origin}/fhir/more?page=1",
        ),
        "/fhir/more": make_bundle_json(make_observation("A100", "8310-5", **make_quantity(37.0, "Cel"))),
    }
    ehr_site.pages |= pages
    yield ehr_site.pages
    for path in pages:
        ehr_site.pages.pop(path, None)


@pytest.mark.parametrize("lookup_options", [{}, {"fhirSystem": "urn:example:ward"}])
def test_fhir_client_follows_pages_and_filters_by_patient(page, ehr_site, extension, proxy, fhir_pages, lookup_options):
    set_site_profile(extension, ehr_site, {}, idParameter="patient", fhirBase="/fhir", **lookup_options)
    panel = open_ehr_page(page, ehr_site, query="?patient=A100")
    expect(panel.banner).to_contain_text("甲接口")
    expect(panel.banner.locator(".warnings li")).to_have_text(["部分记录无法确认属于本患者，未采用"])
    patient = capture_request_patient(page, proxy)
    assert patient["allergies"] == ["磺胺"]
    assert [observation["value"] for observation in patient["observations"]] == ["151", "93", "37.0"]


@pytest.mark.parametrize(
    ("origin_attribute", "expected_request_count", "expected_message"),
    [("origin", 9, "一部分"), ("cross_site_origin", 0, "未能读全")],
)
def test_fhir_paging_is_limited_and_same_origin(
    page, ehr_site, extension, fhir_pages, origin_attribute, expected_request_count, expected_message
):
    requested_urls = []
    self_linking_bundle = make_bundle_json(next_url=f"{getattr(ehr_site, origin_attribute)}/fhir/more?page=2")
    fhir_pages["/fhir/Observation"] = self_linking_bundle
    fhir_pages["/fhir/more"] = lambda url: requested_urls.append(url) or self_linking_bundle
    set_site_profile(extension, ehr_site, {"id": "#number"}, fhirBase="/fhir")
    expect(open_ehr_page(page, ehr_site).banner).to_contain_text(expected_message)
    assert requested_urls == ["/fhir/more?page=2"] * expected_request_count


def make_allergy(**fields):
    return {
        "resourceType": "AllergyIntolerance",
        "code": {"text": "磺胺"},
        "patient": {"reference": "Patient/A100"},
    } | fields


@pytest.mark.parametrize(
    ("resources", "expected_pattern"),
    [
        ([], "过敏：无记录$"),
        (
            [{"resourceType": "OperationOutcome", "issue": [{"severity": "warning", "code": "incomplete"}]}],
            "过敏史未读到.*数据不完整",
        ),
        ([make_allergy(patient={"identifier": {"system": "urn:example:ward", "value": "A100"}})], "过敏：磺胺$"),
        ([make_allergy(patient={"reference": "Patient/merged"})], "过敏：磺胺$"),
        ([make_allergy(patient={"reference": "Patient/unlinked"})], "过敏史未读到.*无法确认属于本患者"),
        ([make_allergy(code=make_codeable_concept("urn:example:drugs", "7001"))], "缺少名称"),
    ],
    ids=["empty", "incomplete", "identifier", "merged", "unlinked", "unnamed"],
)
def test_fhir_allergies_are_shown_or_reported(page, ehr_site, extension, fhir_pages, resources, expected_pattern):
    link = [{"type": "replaces", "other": {"reference": "Patient/merged"}}]
    fhir_pages["/fhir/Patient/A100"] = json.dumps(json.loads(fhir_pages["/fhir/Patient/A100"]) | {"link": link})
    fhir_pages["/fhir/Patient/old"] = json.dumps(
        {
            "resourceType": "Patient",
            "id": "old",
            "link": [{"type": "replaced-by", "other": {"reference": "Patient/A100"}}],
        }
    )
    fhir_pages["/fhir/Observation"] = make_bundle_json()
    fhir_pages["/fhir/AllergyIntolerance"] = make_bundle_json(*resources)
    set_site_profile(extension, ehr_site, {}, idParameter="id", fhirBase="/fhir")
    banner_status = open_ehr_page(page, ehr_site, query="?id=old").banner.get_by_role("status")
    expect(banner_status).to_contain_text(re.compile(f"甲接口.*{expected_pattern}"))


def test_pending_fhir_response_for_previous_patient_is_discarded(page, ehr_site, extension, proxy, fhir_pages):
    set_site_profile(extension, ehr_site, {"id": "#number"}, fhirBase="/fhir")
    with proxy.delay_responses():
        panel = open_ehr_page(page, ehr_site)
        wait_until(lambda: proxy.get_request_bodies("fhir"))
        del fhir_pages["/fhir/Patient/B200"]
        page.evaluate("show('B200')")
        expect(panel.banner).to_contain_text("B200")
        expect(panel.banner).to_contain_text("未能读全")
    patient = capture_request_patient(page, proxy)
    assert (patient["allergies"], patient["observations"]) == ([], [])
    expect(panel.banner).not_to_contain_text("甲")


def test_firefox_reads_page_and_fhir_with_managed_profile(ehr_site, server, proxy, fhir_pages, tmp_path):
    extension_directory = tmp_path / "extension"
    server.run_command(
        "extension",
        "--browser",
        "firefox",
        "--site",
        ehr_site.origin,
        "--server",
        proxy.origin,
        "--out",
        extension_directory,
    )
    profile = {"origin": ehr_site.origin, "selectors": {"id": "#number", "allergies": ".allergy"}, "fhirBase": "/fhir"}
    with contextlib.closing(
        FirefoxDriver(tmp_path, extension_directory, {"language": "zh", "profiles": [profile]})
    ) as firefox:

        def wait_for_panel_element(selector, text):
            return wait_until(
                lambda: [
                    element for element in firefox.find_shadow_elements("yibi-panel", selector) if text in element.text
                ]
            )[0]

        firefox.driver.navigate(ehr_site.add_page(EHR_PAGE_HTML))
        firefox.driver.find_element("css selector", "#history").click()
        wait_for_panel_element("aside", "过敏：青霉素、磺胺")
        wait_for_panel_element("[role=tab]", "数据").click()
        wait_for_panel_element(".card", "151/93").click()
        wait_until(lambda: "151/93" in firefox.evaluate_script("document.querySelector('#history').value"))
        firefox.evaluate_script("show('B200')")
        assert "151/93" not in wait_for_panel_element("aside", "乙接口").text
