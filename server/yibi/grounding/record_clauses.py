"""Splits the patient's own text into clauses of the same form as the library's."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from yibi.extraction.annotations import Entity, EntitySpan
from yibi.extraction.negation import split_clauses_by_negation_scope
from yibi.text.segmentation import parse_clause
from yibi.text.slots import LabeledSpan, format_slot, replace_with_slots
from yibi.text.value_spans import find_value_spans


class RecordClause(NamedTuple):
    """A clause of the record. `text` has its values as slots, as in the library, and `entities` refer to `text`."""

    text: str
    entities: tuple[EntitySpan, ...]
    original_text: str
    punctuation: str
    is_numbered: bool


def split_record_clauses(text: str, entities: Sequence[Entity]) -> Iterator[RecordClause]:
    """Yield the non-empty clauses of `text`, whose tagged `entities` they carry."""
    value_spans = find_value_spans(text)
    for start, end, punctuation, is_numbered in _find_clause_spans(text, entities, value_spans):
        values = [
            LabeledSpan(value.start - start, value.end - start, value.label)
            for value in value_spans
            if start <= value.start and value.end <= end
        ]
        value_ends = [value.end + start for value in values]
        shifts = [-start, *(len(format_slot(value.label)) - value.end + value.start for value in values)]
        shifts = list(accumulate(shifts))
        clause_entities = tuple(
            EntitySpan(
                entity.start + shifts[bisect_right(value_ends, entity.start)],
                entity.end + shifts[bisect_right(value_ends, entity.end)],
                entity.type,
                entity.assertion,
            )
            for entity in entities
            if start <= entity.start and entity.end <= end
        )
        content = text[start:end]
        yield RecordClause(replace_with_slots(content, values), clause_entities, content, punctuation, is_numbered)


def _find_clause_spans(
    text: str, entities: Sequence[Entity], value_spans: Sequence[LabeledSpan]
) -> Iterator[tuple[int, int, str, bool]]:
    """Yield each clause's `(start, end, punctuation, is_numbered)`. A value such as 10:30 is never split."""
    masked_characters = list(text)
    for value in value_spans:
        masked_characters[value.start : value.end] = "#" * (value.end - value.start)
    masked_text = "".join(masked_characters)
    for span in split_clauses_by_negation_scope(masked_text, entities):
        start, content, punctuation, is_numbered = parse_clause(masked_text, span)
        if content:
            yield start, start + len(content), punctuation, is_numbered
