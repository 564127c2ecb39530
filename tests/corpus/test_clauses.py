import pytest

from yibi.corpus.clauses import select_displayable_clauses
from yibi.extraction.annotations import Entity
from yibi.extraction.negation import split_clauses_by_negation_scope
from yibi.indexing.shard_cache import build_corpus
from yibi.notes.models import StoredNote


def make_note(patient, text, **diseases_by_assertion):
    """Return a note of `patient` whose entities are the terms in `diseases_by_assertion`, located in `text`."""
    mentions = [
        (text.index(term), term, assertion) for assertion, terms in diseases_by_assertion.items() for term in terms
    ]
    entities = [
        Entity(start, start + len(term), "disease", "", assertion) for start, term, assertion in sorted(mentions)
    ]
    return StoredNote(patient, None, None, None, text, entities, [])


def get_first_note_clauses(notes):
    """Return the displayable text of each clause in the first of `notes`, or None where there is none."""
    table = select_displayable_clauses(build_corpus(notes))
    return [table.variants[variant_id].text for variant_id in table.variant_ids[: table.note_offsets[1]]]


def test_clause_requires_three_patients_regardless_of_note_count():
    notes = [make_note(patient, "神志清，以捕蛇为业。") for patient in (1, 1, 1, 2, 2, 0)] + [make_note(3, "神志清。")]
    assert get_first_note_clauses(notes) == ["神志清", None]


def test_rare_entity_is_replaced_by_labeled_slot():
    diseases = enumerate(["戈谢病", "肺炎", "胃癌"], 1)
    notes = [make_note(patient, f"门诊以{disease}收入院。", present=[disease]) for patient, disease in diseases]
    assert get_first_note_clauses(notes) == ["门诊以〔诊断〕收入院"]


def test_negated_entity_is_not_displayed_without_its_negation():
    diseases = enumerate(["戈谢病", "肝炎", "结核"], 1)
    notes = [
        make_note(patient, f"否认{disease}，糖尿病。", absent=[disease, "糖尿病"]) for patient, disease in diseases
    ]
    assert get_first_note_clauses(notes) == [None]


@pytest.mark.parametrize(
    "negated_text",
    [
        "无以下症状：\n1.发热伴寒战\n2.咳嗽伴咯血。",
        "否认以下疾病：病毒性肝炎，肺结核病史，伤寒病史。",
        "否认腹痛，阴道流血，心律不齐。",
        "脑梗死病史，心肌梗死病史均否认。",
        "支气管哮喘病史：无。",
    ],
)
def test_negation_scope_is_not_split_into_clauses(negated_text):
    text = negated_text + "神志清，精神可。"
    clauses = [text[start:end] for start, end in split_clauses_by_negation_scope(text)]
    assert clauses == [negated_text, "神志清，", "精神可。"]
