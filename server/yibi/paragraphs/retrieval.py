"""Retrieve the stored notes that are most similar to the draft and to the patient's record."""

from dataclasses import dataclass

import numpy as np

from yibi.core.arrays import Array
from yibi.paragraphs.index import ParagraphIndex, get_search_bigrams
from yibi.paragraphs.topic_model import TopicModel, extract_terms
from yibi.patient.models import NoteContext

_RETRIEVED_NOTE_COUNT = 40
_SHORTLIST_SIZE = 150
_MAX_POSTING_COUNT = 200_000  # bounds the cost of a search in a large index by dropping the most frequent bigrams
_MAX_MATCHING_TERM_COUNT = 4

# Score weights, relative to the cosine similarity of the draft and a note, whose weight is 1.
_RECORD_WEIGHT = 0.5
TOPIC_WEIGHT = 0.05
_METADATA_WEIGHT = 0.03  # for a matching note type, and again for a matching department
# The drop in a note's log weight for each standard deviation by which its score is lower.
_INVERSE_TEMPERATURE = 1.0


@dataclass(frozen=True)
class RetrievedNotes:
    section: str | None  # of every retrieved note
    note_indexes: Array  # most similar first
    weights: Array  # sum to 1
    query_term_ids: Array  # the topic model ids of the query's entities, rarest first


def retrieve_notes(
    index: ParagraphIndex, topic_model: TopicModel, draft: str, entity_terms: list[str], context: NoteContext
) -> RetrievedNotes | None:
    """Shortlist the notes in `index` by similarity to `draft` and `context`, and return the best after reranking.

    `topic_model` reranks the shortlist, with `entity_terms` added to the words of the query. All notes are of one
    section: that of `context` or, if it has none, that of the most similar note. Return None if there is no such note.
    """
    patient, note_count = context.patient, len(index.note_metadata)
    record_text = "，".join([*patient.conditions, *patient.medications, *(note.text for note in patient.notes)])
    section_id, *other_metadata_ids = index.metadata_vocabulary.encode_metadata(context)
    if not note_count:
        return None
    scores = _compute_cosine_similarities(index, draft)
    if record_text:
        scores += _RECORD_WEIGHT * _compute_record_similarities(index, record_text)
    for column, metadata_id in enumerate(other_metadata_ids, 1):
        if metadata_id:
            scores += np.float32(_METADATA_WEIGHT) * (index.note_metadata[:, column] == metadata_id)
    section_ids = index.note_metadata[:, 0]
    if context.section is None:
        # Prefer long notes, because a short one such as a diagnosis list matches the record and offers no paragraph.
        section_id = section_ids[((scores + 0.01) * np.diff(index.bigrams_by_note.row_offsets)).argmax()]
    if (context.section and not section_id) or not len(candidate_indexes := np.flatnonzero(section_ids == section_id)):
        return None
    shortlist = candidate_indexes[_select_top_k(scores[candidate_indexes], _SHORTLIST_SIZE)]

    # Predictive likelihood: the mean log ratio of P(term | query) to the prior P(term), over a note's terms.
    query = topic_model.to_bag_of_words(extract_terms(f"{draft[-400:]} {record_text[:200]}", entity_terms))
    log_ratios = np.log(topic_model.predict_term_distribution(query) / topic_model.prior_distribution)
    likelihoods = index.terms_by_note.read_csr(shortlist, len(log_ratios)) @ log_ratios
    scores = scores[shortlist] + TOPIC_WEIGHT * likelihoods
    top_indexes = _select_top_k(scores, _RETRIEVED_NOTE_COUNT)
    top_scores = scores[top_indexes]
    weights = np.exp(_INVERSE_TEMPERATURE * (top_scores - scores.max()) / (top_scores.std() + 0.01))
    term_ids, _ = topic_model.to_bag_of_words(entity_terms)
    return RetrievedNotes(
        section=index.metadata_vocabulary.get_name(int(section_id)),
        note_indexes=shortlist[top_indexes],
        weights=weights / weights.sum(),
        query_term_ids=term_ids[topic_model.prior_distribution[term_ids].argsort()],
    )


def find_matching_terms(
    index: ParagraphIndex, topic_model: TopicModel, retrieved: RetrievedNotes, rank: int
) -> list[str]:
    """Return the rarest query entities that occur in the note at `rank` in `retrieved`.

    A term that is a substring of another one is omitted.
    """
    note_index = retrieved.note_indexes[rank]
    note_term_ids = index.terms_by_note.read_rows(note_index, note_index + 1)["column"]
    matching_ids = retrieved.query_term_ids[np.isin(retrieved.query_term_ids, note_term_ids)]
    terms = [topic_model.metadata.vocabulary[term_id] for term_id in matching_ids[: 3 * _MAX_MATCHING_TERM_COUNT]]
    maximal_terms = [term for term in terms if not any(term != other and term in other for other in terms)]
    return maximal_terms[:_MAX_MATCHING_TERM_COUNT]


def _compute_cosine_similarities(index: ParagraphIndex, text: str) -> Array:
    """Return the TF-IDF cosine similarity of `text` to each note in `index`."""
    bigram_ids = index.get_bigram_ids(get_search_bigrams(text))
    bigram_ids = bigram_ids[np.argsort(-index.bigram_idf[bigram_ids], kind="stable")]
    row_offsets = index.notes_by_bigram.row_offsets
    bigram_ids = bigram_ids[(row_offsets[bigram_ids + 1] - row_offsets[bigram_ids]).cumsum() <= _MAX_POSTING_COUNT]
    idf = index.bigram_idf[bigram_ids]
    query_vector = idf / (np.linalg.norm(idf) + 1e-9)
    similarities: Array = query_vector @ index.notes_by_bigram.read_csr(bigram_ids, len(index.note_metadata))
    return similarities


def _compute_record_similarities(index: ParagraphIndex, record_text: str) -> Array:
    """Return, for each note in `index`, the similarity of `record_text` to all notes of that note's patient."""
    note_similarities = _compute_cosine_similarities(index, record_text)
    squared_sums = np.bincount(index.first_note_indexes, note_similarities**2, len(note_similarities))
    patient_similarities = squared_sums[index.first_note_indexes] ** 0.5
    normalized_similarities: Array = patient_similarities / max(1, patient_similarities.max())
    return normalized_similarities


def _select_top_k(scores: Array, k: int) -> Array:
    """Return the indexes of the `k` highest `scores`, in descending order of score."""
    top_indexes = np.argpartition(-scores, k)[:k] if len(scores) > k else np.arange(len(scores))
    return top_indexes[np.argsort(-scores[top_indexes], kind="stable")]
