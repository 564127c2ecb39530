"""Candidates that continue the draft as the corpus or the patient's record does."""

from dataclasses import dataclass
from itertools import repeat

from yibi.completion.candidates import Candidate, CandidateKind, CandidateSource, CompletionRequest
from yibi.completion.ngram.encoding import decode_tokens, to_token_strings
from yibi.completion.ngram.index import ContinuationIndex
from yibi.completion.ngram.patient_text import PatientText
from yibi.completion.ngram.trie import ContinuationBatch, generate_continuations
from yibi.completion.scoring.features import extract_features
from yibi.text.segmentation import SENTENCE_TERMINATORS

# Keystrokes subtracted per slot. Slots from the patient's record cost nothing: their values are offered as options.
_CORPUS_SLOT_COST = 1.7


@dataclass
class NgramSource(CandidateSource):
    """Generates n-gram continuations, each after its prefixes, with the ranker's features."""

    index: ContinuationIndex

    def generate_candidates(self, request: CompletionRequest) -> list[Candidate]:
        patient_text = PatientText(request.preceding_text, request.context.patient)
        batch = generate_continuations(self.index, patient_text, request.context)
        token_strings = to_token_strings(batch.tokens)
        texts = self._decode_continuations(batch, token_strings, patient_text)
        kinds: list[CandidateKind] = [
            "record" if is_from_patient else "sentence" if text[-1] in SENTENCE_TERMINATORS else "phrase"
            for text, is_from_patient in zip(texts, batch.is_from_patient.tolist(), strict=True)
        ]
        saved_keystrokes = batch.lengths - batch.slot_counts * ~batch.is_from_patient * _CORPUS_SLOT_COST
        features = extract_features(batch, patient_text, self.index.bigram_weights)
        priors = batch.priors.tolist()
        return list(map(Candidate, texts, repeat(0), kinds, priors, token_strings, saved_keystrokes.tolist(), features))

    def _decode_continuations(
        self, batch: ContinuationBatch, token_strings: list[str], patient_text: PatientText
    ) -> list[str]:
        """Return the `token_strings` of `batch` with their slots labelled from the index or from `patient_text`."""
        texts = token_strings.copy()
        [rows] = batch.slot_counts.nonzero()
        for row, offset, slot_count, is_from_patient in zip(
            rows.tolist(),
            batch.offsets[rows].tolist(),
            batch.slot_counts[rows].tolist(),
            batch.is_from_patient[rows].tolist(),
            strict=True,
        ):
            slot_labels = (patient_text if is_from_patient else self.index).get_slot_labels(offset, slot_count)
            texts[row] = decode_tokens(texts[row], slot_labels)
        return texts
