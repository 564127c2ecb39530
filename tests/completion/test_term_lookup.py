import pytest

from yibi.patient.models import NoteContext


@pytest.mark.parametrize(
    ("preceding_text", "expected_term"),
    [("2.tnb", "糖尿病"), ("给予EJSG", "二甲双胍"), ("口服地平", "氨氯地平"), ("伴chouchu", "抽搐")],
)
def test_complete_looks_up_term(example_service, preceding_text, expected_term):
    completions = example_service.get_completions(preceding_text, "", NoteContext())
    assert any(expected_term in completion.text and completion.replace for completion in completions)


@pytest.mark.parametrize("preceding_text", ["二甲双胍0.5g tid", "每次1片，bid", "钾3.5mmol", "复查CRP"])
def test_complete_keeps_dosage_code_unit_and_abbreviation(example_service, preceding_text):
    for completion in example_service.get_completions(preceding_text, "", NoteContext()):
        result = preceding_text[: len(preceding_text) - completion.replace] + completion.text
        assert result.startswith(preceding_text)
