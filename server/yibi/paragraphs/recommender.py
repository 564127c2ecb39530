"""Recommend paragraphs for a draft and a patient."""

from collections.abc import Callable
from typing import NamedTuple

from yibi.grounding.grounder import GrounderFactory
from yibi.grounding.rendering import GroundedText, render_sentences
from yibi.grounding.sentences import add_missing_allergies, ground_sources, read_patient_clauses
from yibi.paragraphs.bigram_forecast import forecast_bigrams, get_repeat_rates
from yibi.paragraphs.clause_pool import ClausePool
from yibi.paragraphs.index import ParagraphIndex
from yibi.paragraphs.retrieval import find_matching_terms, retrieve_notes
from yibi.paragraphs.selection import ParagraphSelector
from yibi.paragraphs.topic_model import TopicModel
from yibi.patient.context import PatientContext
from yibi.patient.models import NoteContext
from yibi.text.bigrams import get_bigrams

_MAX_PARAGRAPH_COUNT = 3
# A prior note of the patient contributes clauses if the stored notes repeat at least this fraction of its section.
_MIN_REPEAT_RATE = 0.2
_MAX_DRAFT_LENGTH = 1500
_MAX_CLAUSES_PER_SOURCE = 150


class Recommendation(NamedTuple):
    paragraph: GroundedText
    score: float  # the expected bigram F1 against the rest of the note, from 0 to 1
    reasons: list[str]


class ParagraphRecommender:
    """Recommend paragraphs from the notes in `index`, using `topic_model` to rerank retrieved notes."""

    def __init__(self, index: ParagraphIndex, topic_model: TopicModel, grounder_factory: GrounderFactory) -> None:
        self._index, self._topic_model, self._grounder_factory = index, topic_model, grounder_factory

    def recommend_paragraphs(
        self, context: PatientContext, query: NoteContext, entity_terms: list[str], is_allowed: Callable[[str], bool]
    ) -> list[Recommendation]:
        """Return up to three paragraphs, grounded in `context`, that continue its draft and pass `is_allowed`.

        Similar notes are retrieved by `query`, which has the newest part of the record, and by `entity_terms`.
        """
        index, draft = self._index, context.draft[-_MAX_DRAFT_LENGTH:]
        if not (retrieved := retrieve_notes(index, self._topic_model, draft, entity_terms, query)):
            return []
        grounder = self._grounder_factory.create_grounder(context, retrieved.section)
        rated_notes = zip(get_repeat_rates(index, query), query.patient.notes, strict=True)
        repeated_notes = [note for repeat_rate, note in rated_notes if repeat_rate >= _MIN_REPEAT_RATE]
        record_clauses = [
            clause for note in repeated_notes for clause in read_patient_clauses(grounder, note.text, note)
        ]
        draft_clauses = list(read_patient_clauses(grounder, draft))
        sources = [index.read_clauses(note_index, _MAX_CLAUSES_PER_SOURCE) for note_index in retrieved.note_indexes]
        record_source_index = len(sources)
        sources.append(record_clauses[:_MAX_CLAUSES_PER_SOURCE])
        pool = ClausePool([*sources, draft_clauses])
        pool_bigrams = set().union(*(clause.bigrams for clause in pool.clauses_by_text.values()))
        forecast = forecast_bigrams(index, retrieved, draft, query, sorted(pool_bigrams - get_bigrams(draft)))
        typed_topics = frozenset().union(
            *(
                grounder.parse_clause(clause.text or "", clause.entities, clause.punctuation).topics
                for clause in draft_clauses
            )
        )
        selector = ParagraphSelector(
            pool,
            forecast,
            ground_sources(grounder, sources, is_allowed),
            typed_topics,
        )

        def get_reasons(template_index: int) -> list[str]:
            if template_index == record_source_index:
                return list(dict.fromkeys(f"本患者的{note.section or '记录'}" for note in repeated_notes))
            matching_terms = find_matching_terms(index, self._topic_model, retrieved, template_index)
            return matching_terms or [f"{retrieved.section or ''}常用写法"]

        next_item_number = 1 + sum(clause.is_numbered for clause in draft_clauses)
        recommendations = [
            Recommendation(
                render_sentences(add_missing_allergies(grounder, candidate.sentences), next_item_number),
                round(candidate.expected_f1, 4),
                get_reasons(candidate.template_index),
            )
            for candidate in selector.select_paragraphs(_MAX_PARAGRAPH_COUNT)
        ]
        return [recommendation for recommendation in recommendations if is_allowed(recommendation.paragraph.text)]
