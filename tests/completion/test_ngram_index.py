import re

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from yibi.completion.candidates import CompletionRequest
from yibi.completion.ngram.builder import build_continuation_index
from yibi.completion.ngram.index import ContinuationIndex
from yibi.completion.sources.ngram import NgramSource
from yibi.extraction.annotations import Entity
from yibi.indexing.shard_cache import build_corpus
from yibi.notes.models import NO_PATIENT, StoredNote
from yibi.patient.models import NoteContext, Patient, PriorNote

TEXT_STRATEGY = st.text("甲乙丙，", min_size=1, max_size=12)
PATIENT_TEXTS_STRATEGY = st.lists(st.tuples(st.integers(NO_PATIENT, 5), TEXT_STRATEGY), max_size=14)


def build_index(patient_texts, output_directory):
    """Build and load an index of the `(patient, text)` pairs in `patient_texts`."""
    notes = [StoredNote(patient, None, None, None, text, [], []) for patient, text in patient_texts]
    build_continuation_index(build_corpus(notes), output_directory)
    return ContinuationIndex(output_directory)


def is_shareable(text, patient_texts):
    """Return whether each segment of `text` occurs for three patients in `patient_texts`, by brute force."""
    return all(
        len({patient for patient, note_text in patient_texts if segment in note_text} - {NO_PATIENT}) >= 3
        for segment in text.split("，")
        if segment
    )


def generate_candidates(index, preceding_text, **context):
    return NgramSource(index).generate_candidates(CompletionRequest(preceding_text, NoteContext(**context)))


@given(PATIENT_TEXTS_STRATEGY, TEXT_STRATEGY)
@example([(patient, "甲乙丙甲乙丙甲乙丙乙") for patient in range(1, 40)], "甲乙丙甲乙")
def test_find_range_counts_only_shareable_patterns(tmp_path_factory, patient_texts, pattern):
    suffix_range = build_index(patient_texts, tmp_path_factory.mktemp("index")).suffix_array.find_range(pattern)
    occurrence_count = sum(len(re.findall(f"(?={pattern})", text)) for _, text in patient_texts)
    expected_count = occurrence_count if is_shareable(pattern, patient_texts) else 0
    assert (suffix_range.occurrence_count if suffix_range else 0) == expected_count


@given(
    st.lists(
        st.tuples(st.integers(NO_PATIENT, 8), st.text("甲乙", min_size=1, max_size=4), st.booleans()), max_size=25
    ),
    st.text("甲乙", min_size=1, max_size=2),
)
@example([(patient, "甲乙", True) for patient in range(3, 8)], "乙")
@example([(patient, "甲乙", True) for patient in range(3, 9)], "乙")
@example([(patient, "甲乙", True) for patient in range(1, 5)], "乙")
@example([(patient, "甲乙", False) for patient in range(3, 6)], "乙")
def test_clinical_fact_needs_twice_as_many_unidentified_patients(tmp_path_factory, rows, pattern):
    identified_patients, directory = {1, 2}, tmp_path_factory.mktemp("index")
    notes = [
        StoredNote(
            *(patient, None, None, None, f"〔日期〕{text}"),
            [Entity(4, 5, "disease", "disease", "present" if is_asserted else "absent")],
            [],
            is_identified=patient in identified_patients,
        )
        for patient, text, is_asserted in rows
    ]
    build_continuation_index(build_corpus(notes), directory)

    def has_enough_patients(prefix):
        patients = {patient for patient, text, _ in rows if prefix in text} - {NO_PATIENT}
        if any(is_asserted for _, text, is_asserted in rows if prefix in text):
            return len(patients) + len(patients & identified_patients) >= 6
        return len(patients) >= 3

    is_found = bool(ContinuationIndex(directory).suffix_array.find_range(pattern))
    assert is_found == (has_enough_patients(pattern[:1]) and has_enough_patients(pattern))


def test_find_range_approximates_count_and_samples_proportionally_for_frequent_pattern(tmp_path):
    index = build_index([(patient, "予补液，" * 30 + "予吸氧，" * 10) for patient in range(1, 101)], tmp_path)
    suffix_range = index.suffix_array.find_range("予")
    assert abs(suffix_range.occurrence_count - 4000) < 32
    assert abs(np.mean(index.tokens[suffix_range.sample_entries()["offset"] + 1] == ord("补")) - 0.75) < 0.02


@given(PATIENT_TEXTS_STRATEGY, TEXT_STRATEGY)
def test_continuation_is_shareable_with_preceding_character(tmp_path_factory, patient_texts, draft):
    for candidate in generate_candidates(build_index(patient_texts, tmp_path_factory.mktemp("index")), draft):
        text = draft[-1] + candidate.text
        assert text in draft if candidate.kind == "record" else is_shareable(text, patient_texts)


def test_features_do_not_depend_on_rare_context(tmp_path):
    common_texts = [(patient, text) for patient in range(2, 6) for text in ("青霉素过敏。", "青龙汤口服。")]

    def compute_features(rare_text, directory_name):
        index = build_index([*common_texts, (1, rare_text)], tmp_path / directory_name)
        return [candidate.features for candidate in generate_candidates(index, "家住王庄青")]

    matching_features = compute_features("家住王庄青龙汤村。", "matching")
    assert matching_features
    assert np.allclose(matching_features, compute_features("来自李店青龙汤村。", "unrelated"), atol=0.02)


def test_record_continuation_stops_at_clause_end_and_masks_values(tmp_path):
    patient = Patient(notes=[PriorNote(text="昨日体温最高39.2℃伴寒战，予物理降温。")])
    candidates = generate_candidates(build_index([], tmp_path), "昨日体温", patient=patient)
    assert max((candidate.text for candidate in candidates), key=len) == "最高〔体温〕℃伴寒战，"
