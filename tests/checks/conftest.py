import pytest
from tests.support.contexts import build_context, get_context_builder

from yibi.checks import Checker
from yibi.core.data_directory import DataDirectory


@pytest.fixture(scope="session")
def checker(tmp_path_factory):
    return Checker(DataDirectory(tmp_path_factory.mktemp("checks")), get_context_builder())


@pytest.fixture(scope="session")
def run_checks(checker):
    """Return a function that checks `text` and returns each finding as `(kind, flagged_text)`.

    Its `prior_note` parameter is the text of one prior note; other keyword arguments are `Patient` fields.
    """

    def check_text(text, section=None, prior_note=None, **patient_fields):
        notes = [{"text": prior_note}] if prior_note else []
        context = build_context(text, section=section, **{"notes": notes, **patient_fields})
        return [(finding.kind, text[finding.start : finding.end]) for finding in checker.check_draft(context)]

    return check_text
