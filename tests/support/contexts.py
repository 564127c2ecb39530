"""Helpers that build a `PatientContext` as the service does."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from yibi.core.data_directory import DataDirectory
from yibi.extraction.pipeline import Extractor
from yibi.patient.context import ContextBuilder
from yibi.patient.models import NoteContext, Patient


@cache
def get_context_builder():
    """Return a shared `ContextBuilder` with the bundled model and rules."""
    with TemporaryDirectory() as name:
        data_directory = DataDirectory(Path(name))
        return ContextBuilder(data_directory, Extractor.load_active(data_directory))


def build_context(draft="", patient=None, section=None, **patient_fields):
    """Return the context of `draft` in `section`, for `patient` or for a patient with `patient_fields`."""
    note = NoteContext(section=section, patient=patient or Patient.model_validate(patient_fields))
    return get_context_builder().build_context(note, draft)
