"""Operations on an open `NoteStore` that do not build indexes."""

from yibi.cli._patients import parse_patient_queries
from yibi.notes.erasure import execute_erasure, plan_erasure


def list_texts(note_store):
    return [note.text for note in note_store.load_notes()]


def list_patient_numbers(note_store):
    return [header.patient for header in note_store.list_headers()]


def erase_by_id(note_store, *patient_ids, name=None, select_all=False):
    """Erase `patient_ids`, given as on the command line, and return the `ErasurePlan`."""
    plan = plan_erasure(note_store.patients, parse_patient_queries(list(patient_ids), name), select_all)
    execute_erasure(note_store.patients, plan)
    return plan
