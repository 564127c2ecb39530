from tests.support.contexts import build_context

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.generation.blocks import BlockRenderer

LAB_RESULTS = [
    {"name": "PLT", "value": 210, "unit": "10*9/L", "time": "2026-03-02T08:00:00"},
    {"name": "WBC", "value": "6.20", "unit": "×10^9/L", "time": "2026-03-02T08:00:00"},
    {"name": "Hb", "value": 99, "unit": "g/L", "time": "2026-02-01"},
    {"name": "白细胞", "value": 3, "unit": "/HP", "time": "2026-03-03"},
]


def render_texts(data_directory, **patient_fields):
    """Return the text of each block for a patient with `patient_fields`, keyed by title."""
    blocks = BlockRenderer(data_directory).render_blocks(build_context(**patient_fields))
    return {block.title: block.text for block in blocks}


def test_render_blocks_lists_newest_day_results_in_panel_order(data_directory):
    assert render_texts(data_directory, observations=LAB_RESULTS) == {
        "血常规": "血常规（2026-03-02）：白细胞 6.20×10^9/L，血小板 210×10^9/L。",
        "其他检查": "其他检查（2026-03-03）：白细胞 3/HP。",
    }


def test_render_blocks_lists_medications_and_diagnoses(data_directory):
    assert render_texts(data_directory, medications=["甲 {items}", "乙"], conditions=["肺炎", "贫血"]) == {
        "目前用药": "目前用药：甲 {items}；乙。",
        "诊断": "1.肺炎\n2.贫血",
    }


def test_render_blocks_reads_diagnoses_from_notes_without_conditions(data_directory):
    notes = [{"section": "入院诊断", "text": "1、肺炎；2、贫血"}]
    assert render_texts(data_directory, notes=notes) == {"诊断": "1.肺炎\n2.贫血"}
    assert render_texts(data_directory) == {}


def test_render_blocks_uses_custom_templates(data_directory):
    default_rules = (RESOURCES_DIRECTORY / "rules/blocks.toml").read_text(encoding="utf-8")
    custom_rules = (
        default_rules.replace("{title}{date}：", "{date}查{title}示：")
        .replace("（{year}-{month}-{day}）", "{month}.{day}")
        .replace('["白细胞"', '["WBC"')
    )
    data_directory.ensure_path("rules").mkdir()
    data_directory.ensure_path("rules/blocks.toml").write_text(custom_rules, encoding="utf-8")
    assert render_texts(data_directory, observations=LAB_RESULTS)["血常规"].startswith("03.02查血常规示：WBC 6.20")
