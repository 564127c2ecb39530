import json

import pytest
from tests.support.cli import run_yibi_in_process

from yibi.evaluation.metrics import build_cases, compute_bigram_f1, simulate_typing
from yibi.notes.models import RawNote
from yibi.patient.models import NoteContext
from yibi.service import Completion


def make_completer(*texts, slot_options=()):
    """Return a completion function that suggests `texts` for an empty draft only. Each slot has `slot_options`."""
    slots = [{"label": "血压", "options": [{"value": value, "source": ""} for value in slot_options]}]
    candidates = [Completion(text=text, replace=0, kind="phrase", slots=slots * text.count("〔")) for text in texts]
    return lambda before, context: [] if before else candidates


@pytest.mark.parametrize(
    ("get_completions", "expected_saved_count"),
    [
        (make_completer("血压〔血压〕mmHg。"), 13 - 1 - (1 + 6)),
        (make_completer("血压〔血压〕mmHg。", slot_options=["90/60", "120/80"]), 13 - 1 - (1 + 1)),
        (make_completer("心率", "血压〔血压〕mmHg。"), 13 - 2 - (1 + 6)),
        (make_completer("血压〔血压〕"), 2 - 1),
        (make_completer("心率"), 0),
    ],
)
def test_simulate_typing_subtracts_rank_and_slot_keystrokes(get_completions, expected_saved_count):
    metrics = simulate_typing([("血压120/80mmHg。", NoteContext())], get_completions)
    assert metrics.keystroke_savings == pytest.approx(100 * expected_saved_count / 13)
    assert metrics.acceptance_rate == (100 if expected_saved_count else 0)


def test_build_cases_includes_only_prior_notes_of_same_patient():
    notes = [RawNote("甲一", "A"), RawNote("乙一", "B"), RawNote("甲二", "A"), RawNote("丙"), RawNote("丁")]
    prior_texts = [[note.text for note in context.patient.notes] for _, context in build_cases(notes)]
    assert prior_texts == [[], [], ["甲一"], [], []]


def test_bigram_f1_scores_missing_paragraphs_as_zero():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 90)))
    assert compute_bigram_f1([(text, NoteContext())], lambda *_: [text]) == pytest.approx(100 / 3)


def test_evaluate_typing_command_reports_metrics_for_held_out_notes(example_data_directory, tmp_path):
    text = (
        "发育正常，营养中等，神志清楚，查体合作。全身皮肤黏膜无黄染，浅表淋巴结未触及肿大。双肺呼吸音清，"
        "未闻及干湿性啰音。心律齐，各瓣膜听诊区未闻及病理性杂音。腹软，无压痛及反跳痛，肝脾肋下未触及。"
    )
    notes_path = tmp_path / "held-out.jsonl"
    notes_path.write_text(json.dumps({"patient_id": "new", "section": "体格检查", "text": text}), encoding="utf-8")
    report = json.loads(run_yibi_in_process("evaluate", "typing", notes_path, "--json").stdout)
    assert report["sections"] == 1
    assert min(report["saved"], report["foresight"], report["matching_entities"]) > 30
