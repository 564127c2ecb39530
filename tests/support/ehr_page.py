"""A mock EHR page with two invented patients, its site profile, and a driver for the side panel."""

import json

from tests.support.chromium import open_shadow_root

PATIENTS = {
    "A100": {"name": "甲示例", "demographics": "男 64岁", "allergy": "青霉素", "temperature": "39.7"},
    "B200": {"name": "乙示例", "demographics": "女 52岁", "allergy": "无", "temperature": "36.2"},
}

EHR_PAGE_HTML = """
<style>textarea { display: block; box-sizing: border-box; width: 100%; height: 130px } td { padding: 4px }</style>
<p class="banner"><b></b> <i></i> <span id="number"></span> <span class="allergy"></span></p>
<table id="results"><thead><tr><th>项目<th>结果<th>单位<th>时间</thead><tbody></tbody></table>
<label>主诉<textarea id="complaint"></textarea></label>
<label>现病史<textarea id="history"></textarea></label>
<label>体格检查<textarea id="examination"></textarea></label>
<script>
  const patients = PATIENTS, findElement = (selector) => document.querySelector(selector);
  function showBanner(id) {
    findElement("b").textContent = patients[id].name;
    findElement("i").textContent = patients[id].demographics;
    findElement("#number").textContent = "住院号：" + id;
    findElement(".allergy").textContent = "过敏：" + patients[id].allergy;
  }
  function showResults(id) {
    findElement("tbody").innerHTML = `<tr><td>体温<td>${patients[id].temperature}<td>℃<td>2020-03-01 08:00
      <tr><td>肌酐<td>82<td>μmol/L<td>2020-03-01 06:00`;
  }
  function show(id) {
    showBanner(id);
    showResults(id);
    for (const field of document.querySelectorAll("textarea")) field.value = "";
  }
  show(new URLSearchParams(location.search).get("patient") ?? "A100");
</script>
""".replace("PATIENTS", json.dumps(PATIENTS))

SELECTORS = {
    "id": "#number",
    "name": ".banner b",
    "sex": ".banner i",
    "age": ".banner i",
    "allergies": ".allergy",
    "observations": "#results tbody tr",
}


class PanelDriver:
    """Locators for the side panel in `page`."""

    def __init__(self, page):
        self.page = page
        self.root = open_shadow_root(page, "yibi-panel")
        self.frame = self.root.locator("aside")
        self.banner = self.frame.locator("header").first
        self.body = self.frame.get_by_role("tabpanel")
        self.cards = self.body.locator(".card")
        self.unconfirmed_items = self.frame.locator(".unconfirmed li")

    def select_tab(self, tab_name):
        self.frame.get_by_role("tab", name=tab_name).click()

    def get_button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)


def open_ehr_page(page, site, field_selector="#history", body=EHR_PAGE_HTML, query=""):
    """Serve `body` on `site`, open it in `page` with `query`, click `field_selector`, and return a `PanelDriver`."""
    page.goto(site.add_page(body, "/ehr.html") + query)
    page.click(field_selector)
    return PanelDriver(page)


def set_site_profile(extension, site, selectors=SELECTORS, **profile_fields):
    """Store a site profile for `site` with `selectors` and `profile_fields` in the extension's settings."""
    extension.set_storage(profiles=[{"origin": site.origin, "selectors": selectors, **profile_fields}])
