"""Replaces identifiers and values in a note with slots."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate

from yibi.deidentification.identifiers import find_identifiers
from yibi.extraction.annotations import Entity, Extraction
from yibi.text.slots import LabeledSpan, format_slot, replace_with_slots
from yibi.text.value_spans import find_value_spans

# The first alternative preserves the slots that the importers substitute for known identifiers.
_SLOT_BRACKET_PATTERN = re.compile("〔(?:姓名|地址|单位|电话|编号|证件号)〕|[〔〕]")
_PARENTHESIS_BY_BRACKET = {"〔": "（", "〕": "）"}


def escape_slot_brackets(text: str) -> str:
    """Replace literal 〔〕 in `text` with parentheses. Their content is arbitrary and must not be treated as a slot."""
    return _SLOT_BRACKET_PATTERN.sub(lambda match: _PARENTHESIS_BY_BRACKET.get(match[0], match[0]), text)


def mask_identifiers(text: str) -> str:
    """Return `text` with person names, personal numbers and locations replaced by slots."""
    return replace_with_slots(text, find_identifiers(text))


def mask_text(text: str) -> str:
    """Return `text` with identifiers, numbers, dates and laterality replaced by slots."""
    return replace_values(mask_identifiers(text))


def replace_values(text: str) -> str:
    """Return `text` with numbers, dates and laterality replaced by slots."""
    return replace_with_slots(text, find_value_spans(text))


def mask_values(text: str, extraction: Extraction) -> tuple[str, Extraction]:
    """Return `text` with its values replaced by slots, and `extraction` with its entity offsets adjusted to match.

    An entity that overlaps part of a value is extended to cover the entire slot.
    """
    spans = find_value_spans(text)
    starts, ends = [span.start for span in spans], [span.end for span in spans]
    offset_shifts = [0, *accumulate(map(_get_length_change, spans))]

    def shift_entity(entity: Entity) -> Entity:
        first_index, stop_index = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
        start, end = entity.start, entity.end
        if first_index < stop_index:  # the entity overlaps spans[first_index:stop_index]
            start, end = min(start, starts[first_index]), max(end, ends[stop_index - 1])
        return replace(entity, start=start + offset_shifts[first_index], end=end + offset_shifts[stop_index])

    shifted_entities = [shift_entity(entity) for entity in extraction.entities]
    return replace_with_slots(text, spans), Extraction(shifted_entities, extraction.relations)


def _get_length_change(span: LabeledSpan) -> int:
    return len(format_slot(span.label)) - (span.end - span.start)
