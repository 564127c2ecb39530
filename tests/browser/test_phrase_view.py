"""Test that the panel's phrase view loses no phrase, and reports what it stored."""

import json

import pytest
from playwright.sync_api import expect
from tests.support.ehr_page import open_ehr_page


@pytest.fixture
def user_id(request):
    return request.node.name[5:40]


@pytest.fixture
def panel(page, ehr_site, extension, user_id):
    extension.set_storage(writer=user_id)
    panel = open_ehr_page(page, ehr_site)
    panel.select_tab("短语")
    expect(panel.body).to_contain_text("还没有短语")
    return panel


def fill_new_phrase(panel, trigger, text):
    panel.get_button("新建").click()
    panel.body.get_by_label("缩写").fill(trigger)
    panel.body.get_by_label("内容").fill(text)


def test_conflicting_save_prompts_and_overwritten_phrase_is_restorable(panel, server, user_id):
    colleague_phrases = [{"trigger": "sq", "text": "神志清楚"}]
    server.post_json("phrases/save", writer=user_id, phrases=colleague_phrases)
    fill_new_phrase(panel, "sq", "神清语利")
    panel.get_button("保存").click()
    expect(panel.body.get_by_role("alert")).to_contain_text("神志清楚")
    assert server.post_json("phrases/list", writer=user_id)["phrases"] == colleague_phrases
    panel.get_button("覆盖同名短语").click()
    expect(panel.body.locator(".phrase")).to_contain_text("神清语利")
    panel.body.get_by_text("已删除或被覆盖的短语").click()
    panel.get_button("恢复").click()
    expect(panel.body.locator(".phrase")).to_have_count(1)
    assert server.post_json("phrases/list", writer=user_id)["phrases"] == colleague_phrases


def test_values_can_be_kept_and_survive_a_rename(panel, server, user_id):
    fill_new_phrase(panel, "as", "阿司匹林肠溶片100mg")
    expect(panel.body.locator("p.card mark")).to_have_count(1)
    panel.body.get_by_label("保留数值").check()
    panel.get_button("保存").click()
    panel.get_button("修改").click()
    panel.body.get_by_label("缩写").fill("aspl")
    panel.get_button("保存").click()
    expect(panel.body.locator(".phrase b")).to_have_text("aspl")
    expected_phrases = [{"trigger": "aspl", "text": "阿司匹林肠溶片100mg"}]
    assert server.post_json("phrases/list", writer=user_id)["phrases"] == expected_phrases


def test_import_reports_stored_count_and_translated_error(panel, page, server, user_id):
    def import_phrases(*pairs):
        content = json.dumps({"version": 1, "phrases": [{"trigger": trigger, "text": text} for trigger, text in pairs]})
        with page.expect_file_chooser() as chooser:
            panel.get_button("导入").click()
        chooser.value.set_files({"name": "phrases.json", "mimeType": "application/json", "buffer": content.encode()})

    server.post_json("phrases/save", writer=user_id, phrases=[{"trigger": "c", "text": "同事所存"}])
    import_phrases(("a", "神清"), ("a", "腹软"), ("b", "心律齐"), ("c", "无水肿"))
    expect(panel.body).to_contain_text("已导入 2 条，2 条因缩写已存在而跳过")
    expect(panel.body.locator(".phrase .card")).to_have_text(["神清", "心律齐", "同事所存"])
    import_phrases(("a b", "神清"))
    expect(panel.body).to_contain_text("缩写的内容不符合要求。")
