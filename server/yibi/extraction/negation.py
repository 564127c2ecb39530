"""Negation scopes in library text, so that a clause reused from one note keeps the negation that governs it.

The cues are those of the bundled assertions.toml, because index shards are reused across changes to a site's rules.
"""

import re
from collections.abc import Sequence
from functools import cache

from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.extraction.annotations import Entity
from yibi.extraction.assertions import AssertionClassifier
from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import Span, split_clauses

_VERB_PATTERN = re.compile("[有患伴诊予行服查]|不详|〔")
_LIST_QUANTIFIER_PATTERN = re.compile("均[为呈]?")  # 均阴性 negates each preceding clause
_MAX_LIST_LABEL_LENGTH = 7  # of the scope before a negated list, with its colon: 否认以下病史：


@cache
def _get_classifier() -> AssertionClassifier:
    return AssertionClassifier(DataDirectory(RESOURCES_DIRECTORY))


def find_negation_scopes(text: str) -> list[Span]:
    """Return the span of each negation cue in `text`, together with its scope."""
    return _get_classifier().find_negation_scopes(normalize_width_and_case(text))


def ends_in_negation_scope(preceding_text: str) -> bool:
    """Return whether text appended to `preceding_text` would be in the scope of a negation."""
    return _get_classifier().ends_in_negation_scope(preceding_text)


def split_clauses_by_negation_scope(text: str, entities: Sequence[Entity] = ()) -> list[Span]:
    """Return the clause spans of `text`, merging clauses whose meaning would be inverted if they were separated.

    Examples are 否认高血压，糖尿病 and 肝炎病史：无. A clause that contains an absent or family mention from
    `entities`, and has no negation of its own, is merged with the comma-terminated clause before it.
    """
    absent_or_family_starts = {entity.start for entity in entities if entity.assertion in ("absent", "family")}
    entity_starts = {entity.start for entity in entities}
    classifier, text = _get_classifier(), normalize_width_and_case(text)
    spans: list[Span] = []
    in_negated_list, previous_clause = False, ""
    for start, end in split_clauses(text):
        clause = text[start:end]
        continues_previous = previous_clause.endswith(",") and not classifier.contains_negation(clause)
        is_verbless = continues_previous and not _VERB_PATTERN.search(clause)
        should_merge = (
            in_negated_list
            or (continues_previous and not absent_or_family_starts.isdisjoint(range(start, end)))
            or (is_verbless and text.rfind("否认", max(spans[-1][0], start - 200), start) >= 0)
            or (is_verbless and start in entity_starts and ends_in_negation_scope(previous_clause[:-1]))
            or (previous_clause.endswith(":") and classifier.negates_preceding_text(text, end - len(clause.lstrip())))
        )
        spans.append((spans.pop()[0] if should_merge else start, end))
        if any(
            classifier.negates_preceding_text(clause, match.end())
            for match in _LIST_QUANTIFIER_PATTERN.finditer(clause)
        ):
            while len(spans) > 1 and text[spans[-2][1] - 1] == ",":
                spans[-2:] = [(spans[-2][0], end)]
        in_negated_list = (in_negated_list or _starts_negated_list(clause)) and "。" not in clause
        previous_clause = clause
    return spans


def _starts_negated_list(clause: str) -> bool:
    """Return whether the normalized `clause` is a short negated label that ends with a colon."""
    label = clause.rstrip()
    return (
        label.endswith(":")
        and not label.endswith("异常:")
        and any(
            match.end() == len(label) and len(match["scope"]) <= _MAX_LIST_LABEL_LENGTH
            for match in _get_classifier().match_negation_scopes(label)
        )
    )
