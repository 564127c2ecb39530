"""Estimate the probability that each bigram occurs in the rest of the note, from retrieved notes and the record."""

from dataclasses import dataclass
from math import fsum
from operator import itemgetter

import numpy as np

from yibi.core.arrays import Array
from yibi.paragraphs.index import ParagraphIndex, get_search_bigrams, is_chinese_bigram
from yibi.paragraphs.retrieval import RetrievedNotes
from yibi.patient.models import NoteContext
from yibi.text.bigrams import get_bigrams

_MAX_PRIOR_NOTE_COUNT = 12
# The draft is assumed to have passed a retrieved note's bigrams up to this fraction of the draft's own bigram count.
# Those bigrams get half weight.
_PASSED_FRACTION = 0.7
_PRIOR_WEIGHT = 0.15


@dataclass(frozen=True)
class BigramForecast:
    probabilities: dict[str, float]  # by bigram
    expected_bigram_count: float  # the number of new bigrams in the rest of the note
    note_scores: Array  # for each retrieved note, how well its own text predicts the rest of the note

    def compute_mean_probability(self, new_bigrams: set[str]) -> float:
        """Return the mean probability of `new_bigrams`, or 0 if the set is empty."""
        # With `fsum`, the iteration order of the set cannot change the rounding, and with it the response.
        return fsum(map(self.probabilities.__getitem__, new_bigrams)) / len(new_bigrams) if new_bigrams else 0.0

    def compute_expected_f1(self, new_bigrams: set[str]) -> float:
        """Return the expected F1 of `new_bigrams` against the rest of the note."""
        count = len(new_bigrams)
        return 2 * self.compute_mean_probability(new_bigrams) * count / (count + self.expected_bigram_count)

    def compute_max_expected_f1(self, bigrams: set[str]) -> float:
        """Return the highest expected F1 that any subset of `bigrams` can reach."""
        sorted_probabilities = np.sort([self.probabilities[bigram] for bigram in bigrams])[::-1]
        set_sizes = np.arange(len(sorted_probabilities)) + 1
        return float((2 * sorted_probabilities.cumsum() / (set_sizes + self.expected_bigram_count)).max(initial=0))


def forecast_bigrams(
    index: ParagraphIndex, retrieved: RetrievedNotes, draft: str, context: NoteContext, bigrams: list[str]
) -> BigramForecast:
    """Return the probability that each of `bigrams` follows `draft`, by a weighted vote of the `retrieved` notes.

    The patient's prior notes in `context` adjust the probabilities.
    """
    note_indexes, note_weights = retrieved.note_indexes, retrieved.weights
    typed_bigrams = get_search_bigrams(draft)
    is_new = np.ones(len(index.bigram_codes), bool)
    is_new[index.get_bigram_ids(typed_bigrams)] = False
    matrix = index.bigrams_by_note.read_csr(note_indexes, len(index.bigram_codes))
    position_weights = np.where(matrix.data > _PASSED_FRACTION * len(typed_bigrams), 1, 0.5)
    matrix.data = position_weights * is_new[matrix.indices] * is_chinese_bigram(index.bigram_codes[matrix.indices])
    remaining_counts = matrix.sum(1) + _PASSED_FRACTION * index.rare_bigram_counts[note_indexes]
    expected_bigram_count = float(note_weights @ remaining_counts) + 1
    bigram_ids = index.get_bigram_ids(bigrams)
    bigram_weights = matrix[:, bigram_ids].toarray()  # [note, bigram]
    probabilities = note_weights @ bigram_weights

    if rates_by_bigram := _get_bigram_repeat_rates(index, context):
        # For each bigram, count only the notes whose prior notes agree with this record on whether it occurs.
        repeat_rates = np.array([rates_by_bigram.get(bigram, 0) for bigram in bigrams])
        matches_record = _find_bigrams_in_prior_notes(index, note_indexes, bigram_ids) == (repeat_rates > 0)
        prior = np.where(repeat_rates > 0, 1 - (1 - repeat_rates) * (1 - probabilities), probabilities / 2)
        smoothed_weights = note_weights @ (bigram_weights * matches_record) + _PRIOR_WEIGHT * prior
        probabilities = smoothed_weights / (note_weights @ matches_record + _PRIOR_WEIGHT)
    note_scores = bigram_weights @ probabilities / (bigram_weights.sum(1) + expected_bigram_count)
    return BigramForecast(dict(zip(bigrams, probabilities.tolist(), strict=True)), expected_bigram_count, note_scores)


def get_repeat_rates(index: ParagraphIndex, context: NoteContext) -> list[float]:
    """Return, for each prior note in `context`, the fraction of its bigrams that this section usually repeats."""
    repeat_rates = index.section_repeat_rates

    def get_section_id(section: str | None) -> int:
        section_id = index.metadata_vocabulary.get_id(section)
        return section_id if section_id < len(repeat_rates) else 0

    current_section_id = get_section_id(context.section)
    return [float(repeat_rates[current_section_id, get_section_id(note.section)]) for note in context.patient.notes]


def _get_bigram_repeat_rates(index: ParagraphIndex, context: NoteContext) -> dict[str, float]:
    """Map each bigram of the prior notes in `context` to the highest repeat rate of a note that contains it."""
    rates_by_bigram: dict[str, float] = {}
    rated_notes = zip(get_repeat_rates(index, context), context.patient.notes, strict=True)
    for repeat_rate, note in sorted(rated_notes, key=itemgetter(0)):
        rates_by_bigram |= dict.fromkeys(get_bigrams(note.text), repeat_rate)
    return rates_by_bigram


def _find_bigrams_in_prior_notes(index: ParagraphIndex, note_indexes: Array, bigram_ids: Array) -> Array:
    """Return a [`note_indexes`, `bigram_ids`] mask of the bigrams that occur in the same patient's prior notes."""
    mask = np.zeros((len(note_indexes), len(bigram_ids)), bool)
    in_prior_notes = np.zeros(len(index.bigram_codes), bool)
    for row, note_index in enumerate(note_indexes):
        first_index = max(index.first_note_indexes[note_index], note_index - _MAX_PRIOR_NOTE_COUNT)
        prior_bigram_ids = index.bigrams_by_note.read_rows(first_index, note_index)["column"]
        in_prior_notes[prior_bigram_ids] = True
        mask[row] = in_prior_notes[bigram_ids]
        in_prior_notes[prior_bigram_ids] = False
    return mask
