"""Tests for `yibi extract`, `yibi convert` and `yibi evaluate model` with the default model."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import networkx
import pytest
from tests.support.cli import run_yibi_in_process

from yibi.core.errors import YibiError
from yibi_training.data.formats.reader import read_documents

TEXT = "含服硝酸甘油后胸痛缓解，无发热。"
LABELLED_TEXT = (
    "# 科 | 记录 | 节\n含服{硝酸甘油|m1}后{胸痛|s2}缓解，无{发热|s-}。 @TrIS 1>2\n<script>{某某|d}</script>\n"
)


@pytest.fixture(autouse=True)
def create_input_files(tmp_path, monkeypatch):
    """Change to a temporary directory that contains a raw note and a labelled note."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.jsonl").write_text(json.dumps({"patient_id": "1", "text": TEXT}), encoding="utf-8")
    (tmp_path / "labelled.txt").write_text(LABELLED_TEXT, encoding="utf-8")


def test_extract_writes_utf8_json_lines_and_graph_without_torch():
    script = """
import contextlib, sys
sys.modules["torch"] = None
from yibi.cli import main
for arguments in "extract notes --graph graph", "evaluate model labelled.txt --json --report report.html":
    sys.argv[1:] = arguments.split()
    with contextlib.suppress(SystemExit):
        main()
"""
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONIOENCODING": "gbk"})
    note = json.loads(output.decode().splitlines()[0])
    assert Path("report.html").exists()
    actual_entities = [(entity["text"], entity["type"], entity["assertion"]) for entity in note["entities"]]
    assert actual_entities == [
        ("硝酸甘油", "medication", "present"),
        ("胸痛", "symptom", "present"),
        ("发热", "symptom", "absent"),
    ]
    assert (note["text"], note["relations"]) == (TEXT, [{"head": 0, "tail": 1, "type": "TrIS"}])
    assert [name for _, name in networkx.read_graphml("graph/graph.graphml").nodes("name")] == ["硝酸甘油", "胸痛"]


def test_convert_prelabels_raw_notes(tmp_path):
    run_yibi_in_process("convert", "notes", "--prelabel", "--to", "brat", "--out", "brat")
    [note] = read_documents([tmp_path / "brat"])
    assert (note.get_mention_text(note.mentions[2]), note.mentions[2].assertion, note.relations[0].type) == (
        "发热",
        "absent",
        "TrIS",
    )
    run_yibi_in_process("convert", "notes", "--prelabel", "--to", "label-studio", "--out", "tasks.json")
    [task] = json.loads((tmp_path / "tasks.json").read_text(encoding="utf-8"))
    assert set(task) == {"data", "predictions"}


def test_extract_uses_text_column_and_omits_identifier_columns(tmp_path):
    rows = f"病案号,姓名,身份证号,内容,正文\n1001,张示安,110101199003070011,{TEXT},无不适。\n"
    (tmp_path / "notes" / "a.jsonl").unlink()
    (tmp_path / "notes" / "b.csv").write_text(rows, encoding="gbk")
    (tmp_path / "notes" / "scan.pdf").write_bytes(b"%PDF")
    with pytest.raises(YibiError, match="--text-column"):
        run_yibi_in_process("extract", "notes")
    result = run_yibi_in_process("extract", "notes", "--text-column", "内容")
    assert set(json.loads(result.stdout)) == {"text", "source", "patient_id", "entities", "relations"}
    assert "scan.pdf" in result.stderr


def test_corpus_commands_apply_encoding_option(tmp_path):
    (tmp_path / "big5.jsonl").write_bytes('{"text": "無發熱。", "label": [[1, 3, "symptom"]]}'.encode("big5"))
    result = run_yibi_in_process("extract", "big5.jsonl", "--encoding", "big5")
    assert json.loads(result.stdout)["text"] == "無發熱。"
    run_yibi_in_process("convert", "big5.jsonl", "--encoding", "big5", "--to", "brat", "--out", "brat")
    assert read_documents([tmp_path / "brat"])[0].text == "無發熱。"


def test_convert_sample_is_reproducible(tmp_path):
    lines = (json.dumps({"text": f"咳嗽{days}天。"}) for days in range(50))
    (tmp_path / "many.jsonl").write_text("\n".join(lines), encoding="utf-8")
    for filename in "a.jsonl", "b.jsonl":
        run_yibi_in_process(
            "convert", "many.jsonl", "--prelabel", "--sample", "5", "--to", "doccano", "--out", filename
        )
    first_sample, second_sample = (
        [note.text for note in read_documents([tmp_path / filename])] for filename in ("a.jsonl", "b.jsonl")
    )
    assert first_sample == second_sample != [f"咳嗽{days}天。" for days in range(5)]
    assert len(set(first_sample)) == 5


def test_convert_renames_labels_and_warns_of_unsupported_features(tmp_path):
    result = run_yibi_in_process(
        "convert",
        "labelled.txt",
        "--to",
        "bioes",
        "--out",
        "out.bio",
        "--rename",
        "symptom=症状",
        "--rename",
        "disease=",
    )
    assert "Relations are omitted" in result.stderr
    assert [mention.label for mention in read_documents([tmp_path / "out.bio"])[0].mentions] == [
        "medication",
        "症状",
        "症状",
    ]
    with pytest.raises(YibiError, match="OLD is one of symptom"):
        run_yibi_in_process("convert", "labelled.txt", "--to", "bio", "--out", "other", "--rename", "sign=x")


def test_evaluate_scores_all_annotation_kinds_and_escapes_report(tmp_path):
    scores = json.loads(
        run_yibi_in_process("evaluate", "model", "labelled.txt", "--json", "--report", "out/report.html").stdout
    )
    assert scores["entities_strict"]["types"]["symptom"]["f1"] == scores["relations"]["f1"] == 100
    assert scores["entities_overlap"]["recall"] == 75
    assert scores["negation_accuracy"] == 100
    report_html = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert re.search('<span class="gold[^"]*">某', report_html)
    assert "&lt;script&gt;" in report_html
    assert "<script" not in report_html


def test_evaluate_maps_custom_labels_to_entity_types(tmp_path):
    rename_options = "--rename", "symptom=主诉词", "--rename", "medication=", "--rename", "disease="
    run_yibi_in_process("convert", "labelled.txt", "--to", "bio", "--out", "a.bio", *rename_options)
    with pytest.raises(YibiError, match="--label 主诉词=TYPE"):
        run_yibi_in_process("evaluate", "model", "a.bio")
    result = run_yibi_in_process("evaluate", "model", "a.bio", "--label", "主诉词=symptom")
    table_rows = [line.split() for line in result.stdout.splitlines()]
    assert ["All", "100.0", "100.0", "100.0", "2"] in table_rows
