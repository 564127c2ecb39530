"""Test the admin page in Chromium, against a server with a small imported corpus."""

import json
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect
from tests.support.files import find_files_containing
from tests.support.sample_notes import FIRST_SAMPLE, SECOND_SAMPLE
from tests.support.server import ServerProcess

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.data_directory import DataDirectory

XSS_PAYLOAD = "<img src=x onerror=alert(1)>"
JOB_TIMEOUT_MS = 120_000


@pytest.fixture(scope="module")
def admin_server(shared_imported_directory, tmp_path_factory):
    data_path = shutil.copytree(shared_imported_directory.root, tmp_path_factory.mktemp("admin") / "home")
    with ServerProcess(DataDirectory(data_path)) as server:
        yield server


def sign_in(page, token):
    page.get_by_label("管理令牌").fill(token)
    page.get_by_role("button", name="登录").click()


@pytest.fixture
def admin_page(browser_context, admin_server):
    """Yield the signed-in admin page, and fail on any uncaught exception or CSP violation."""
    page, errors = browser_context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
    page.goto(admin_server.url)
    sign_in(page, get_or_create_token(admin_server.data_directory, "admin"))
    expect(page.get_by_role("status")).to_have_text("运行正常")
    yield page
    page.evaluate("localStorage.clear()")
    page.close()
    assert not errors


def upload_text_file(file_input, filename, text, encoding="utf-8"):
    file_input.set_input_files({"name": filename, "mimeType": "text/plain", "buffer": text.encode(encoding)})


def test_login_rejects_writer_token(admin_page, admin_server):
    admin_page.get_by_role("button", name="退出").click()
    sign_in(admin_page, admin_server.token)
    expect(admin_page.get_by_role("alert")).to_contain_text("令牌不正确")
    expect(admin_page.get_by_role("main")).to_be_hidden()


def test_dashboard_shows_latency_corpus_and_model_in_english(admin_page, admin_server):
    assert admin_server.suggests_sample(FIRST_SAMPLE)
    admin_page.get_by_role("button", name="English").click()
    expect(admin_page.get_by_role("status")).to_have_text("Running")
    expect(admin_page.get_by_role("row", name="/v1/complete")).to_contain_text("ms")
    admin_page.locator("#library").get_by_text("内科").click()
    expect(admin_page.locator("#library tbody td:visible")).to_have_text(["病程记录", "4", "4"])
    expect(admin_page.locator("#model")).to_contain_text("The default model")
    admin_page.locator("#model summary").first.click()
    expect(admin_page.locator("#model").get_by_role("row", name="medicine").first).to_be_visible()


def test_csv_is_previewed_imported_and_removed(admin_page, admin_server):
    card = admin_page.locator("#import")
    csv_rows = "".join(
        f"{patient_id},骨科,{''.join(SECOND_SAMPLE)}。电话13812345678。\r\n" for patient_id in range(101, 105)
    )
    upload_text_file(card.get_by_label("病历文件"), "导出.csv", f"患者ID,科室,病历内容\r\n{csv_rows}", "gbk")
    card.get_by_role("button", name="预览").click()
    expect(card.locator(".sample li").first).to_contain_text("〔电话〕", timeout=JOB_TIMEOUT_MS)
    assert not admin_server.suggests_sample(SECOND_SAMPLE)

    card.get_by_role("button", name="导入", exact=True).click()
    expect(card.get_by_role("progressbar")).to_be_visible()
    expect(card.locator(".counts")).to_contain_text("新增段落4", timeout=JOB_TIMEOUT_MS)
    expect(admin_page.locator("#library")).to_contain_text("骨科")
    assert admin_server.suggests_sample(SECOND_SAMPLE)
    assert not find_files_containing(admin_server.data_directory.root, "13812345678")

    batch = admin_page.locator("#batches .items li").filter(has_text="导出.csv")
    expect(batch).to_contain_text("4 个段落")
    admin_page.once("dialog", lambda dialog: dialog.accept())
    batch.get_by_role("button", name="移除").click()
    expect(admin_page.locator("#batches .counts")).to_contain_text("已删除段落4", timeout=JOB_TIMEOUT_MS)
    expect(batch).to_have_count(0)
    expect(admin_page.locator("#library")).not_to_contain_text("骨科")
    assert not admin_server.suggests_sample(SECOND_SAMPLE)


def test_import_error_names_unreadable_file(admin_page):
    upload_text_file(admin_page.get_by_label("病历文件"), f"{XSS_PAYLOAD}.xlsx", "not a workbook")
    admin_page.locator("#import").get_by_role("button", name="预览").click()
    expect(admin_page.locator("#import .job .error")).to_contain_text(XSS_PAYLOAD, timeout=JOB_TIMEOUT_MS)


def test_lexicon_can_be_added_and_removed(admin_page, admin_server):
    card = admin_page.locator("#lexicons")
    upload_text_file(card.get_by_label("词表文件"), "药品.txt", "瑞玛替尼缓释胶囊")
    card.get_by_role("button", name="添加").click()
    expect(card.locator(".items")).to_contain_text("药品 1 条", timeout=JOB_TIMEOUT_MS)
    assert "替尼缓释胶囊" in admin_server.send_request("/v1/complete", {"before": "给予瑞玛"}).body.decode()
    admin_page.once("dialog", lambda dialog: dialog.accept())
    card.get_by_role("button", name="移除").click()
    expect(card.locator(".items")).to_be_hidden(timeout=JOB_TIMEOUT_MS)


def test_lexicon_preview_shows_terms_and_rejects_patient_list(admin_page):
    card = admin_page.locator("#lexicons")
    upload_text_file(card.get_by_label("词表文件"), "药品.txt", f"瑞玛替尼缓释胶囊\n药{XSS_PAYLOAD}")
    card.get_by_role("button", name="预览").click()
    expect(card.locator(".sample")).to_have_text(f"瑞玛替尼缓释胶囊 · 药{XSS_PAYLOAD}", timeout=JOB_TIMEOUT_MS)
    expect(card.locator(".items")).to_be_hidden()
    upload_text_file(card.get_by_label("词表文件"), "名单.csv", "住院号,姓名\n10231,欧阳锦")
    card.get_by_role("button", name="添加").click()
    expect(card.locator(".job .error")).to_contain_text("住院号", timeout=JOB_TIMEOUT_MS)


def test_blocklist_entry_can_be_added_and_removed(admin_page, admin_server):
    card = admin_page.locator("#blocklist")
    for phrase in XSS_PAYLOAD, FIRST_SAMPLE[1][:2]:
        card.get_by_label("要撤下的文字").fill(phrase)
        card.get_by_role("button", name="撤下").click()
        expect(card.get_by_role("listitem").last).to_contain_text(phrase)
        expect(card.locator(".matches")).to_contain_text("没有与" if phrase == XSS_PAYLOAD else f"匹配到：“{phrase}”")
    assert not admin_server.suggests_sample(FIRST_SAMPLE)
    card.get_by_role("button", name="恢复").last.click()
    expect(card.get_by_role("listitem")).to_have_count(1)
    assert admin_server.suggests_sample(FIRST_SAMPLE)


def test_extension_download_is_preconfigured(admin_page, admin_server):
    admin_page.get_by_label("电子病历地址").fill("https://ehr.hospital.cn/login")
    with admin_page.expect_download() as download:
        admin_page.get_by_role("button", name="下载").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        config = json.loads(archive.read("config.json"))
    assert config == {"sites": ["https://ehr.hospital.cn"], "server": admin_server.url, "token": admin_server.token}


def test_analysis_renders_entities_and_relations(admin_page, admin_server):
    text = f"𠮷{XSS_PAYLOAD}。因咳嗽、咳痰查胸部CT，示肺炎。给予阿莫西林治疗肺炎，无发热。"
    extraction = admin_server.send_request("/v1/extract", {"text": text}).json
    assert extraction["relations"]
    admin_page.get_by_label("病历文字").fill(text)
    admin_page.get_by_role("button", name="分析").click()
    expect(admin_page.locator("mark")).to_have_text(
        [text[entity["start"] : entity["end"]] for entity in extraction["entities"]]
    )
    assert sorted(admin_page.locator(".relation text").all_text_contents()) == sorted(
        relation["type"] for relation in extraction["relations"]
    )
    assert "".join(admin_page.locator(".line > span:not(.entity), mark").all_text_contents()) == text


def test_analysis_adds_candidate_to_blocklist(admin_page):
    admin_page.get_by_label("病历文字").fill(FIRST_SAMPLE[0])
    admin_page.get_by_role("button", name="分析").click()
    first_candidate = admin_page.locator("#analysis .items li").first
    candidate_text = first_candidate.locator("span").inner_text()
    first_candidate.get_by_role("button", name="撤下").click()
    expect(admin_page.locator("#blocklist li span").last).to_have_text(candidate_text)
    expect(admin_page.locator("#analysis .items").get_by_text(candidate_text)).to_have_count(0)


def test_errors_are_in_chinese(admin_page):
    admin_page.get_by_label("要撤下的文字").fill("  ")
    admin_page.locator("#blocklist").get_by_role("button", name="撤下").click()
    expect(admin_page.locator("#blocklist [role=alert]")).to_contain_text("要撤下的文字的内容不符合要求")
    admin_page.get_by_label("电子病历地址").fill("https://*.hospital.cn")
    admin_page.get_by_role("button", name="下载").click()
    expect(admin_page.locator("#extension [role=alert]")).to_contain_text("“https://*.hospital.cn”含有通配符")

    card = admin_page.locator("#import")
    card.locator("[type=file]").set_input_files({"name": "病历.docx", "mimeType": "text/plain", "buffer": b"PK"})
    card.get_by_role("button", name="预览").click()
    expect(card.locator(".job")).to_contain_text("病历.docx", timeout=JOB_TIMEOUT_MS)
    assert not re.search("[a-z]+ [a-z]+", card.locator(".job").inner_text())
