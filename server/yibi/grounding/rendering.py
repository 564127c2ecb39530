"""Joins grounded sentences into text, with the spans that the record supports and the findings to confirm."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from yibi.grounding.clause_parser import LABEL_PUNCTUATION
from yibi.grounding.grounder import SourceSpan
from yibi.grounding.sentences import ClauseGroup

_MAX_LABEL_LENGTH = 4  # a colon after a longer clause is a stray one


class GroundedText(NamedTuple):
    """Proposed `text`, the `findings` in it that the user must confirm, and the `sources` of its supported spans."""

    text: str
    findings: list[str]
    sources: list[SourceSpan]


def render_sentences(sentences: Sequence[Sequence[ClauseGroup]], first_item_number: int = 1) -> GroundedText:
    """Return `sentences` as one text. If at least half are list items, all are numbered from `first_item_number`."""
    is_list = 2 * sum(sentence[0].is_numbered for sentence in sentences) >= len(sentences)
    text, findings, sources = "", [], list[SourceSpan]()
    for number, sentence in enumerate(sentences, first_item_number):
        text += f"{number}." if is_list else ""
        pairs = list(chain.from_iterable(zip(group.clauses, group.punctuation, strict=True) for group in sentence))
        for index, (clause, punctuation) in enumerate(pairs, 1):
            for span in clause.sources:
                span = replace(span, start=span.start + len(text), end=span.end + len(text))
                # Consecutive clauses of one note share a span.
                if index > 1 and sources and sources[-1] == replace(span, start=sources[-1].start, end=span.start - 1):
                    span = replace(span, start=sources.pop().start)
                sources.append(span)
            if clause.needs_confirmation:
                findings.append(clause.text)
            text += clause.text
            if index < len(pairs):
                is_label = punctuation in LABEL_PUNCTUATION and (
                    clause.sources or len(clause.text) <= _MAX_LABEL_LENGTH
                )
                text += punctuation if is_label or punctuation == "," else "，"
            else:
                text += punctuation if punctuation in ("？", "?") else "。"
    return GroundedText(text, findings, sources)
