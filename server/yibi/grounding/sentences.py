"""Grounds whole sentences: a clause is dropped together with the clauses that depend on it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from yibi.core.request_priority import yield_to_completions
from yibi.extraction.annotations import EntitySpan
from yibi.grounding.applicability import COMPLAINT_SECTION
from yibi.grounding.clause_parser import ParsedClause
from yibi.grounding.grounder import GroundedClause, Grounder, SourceSpan
from yibi.patient.chunks import split_chunks
from yibi.patient.models import PriorNote
from yibi.patient.timestamps import parse_timestamp
from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import SENTENCE_TERMINATORS
from yibi.text.slots import ENTITY_SLOT_LABELS, format_slot

TERMINAL_PUNCTUATION = (*SENTENCE_TERMINATORS, "；", ";")
_COMPLAINT_PREFIX = "患者因“"
_PAST_HISTORY_PATTERN = re.compile("既往|病史|手术史|过敏")
_OTHER_HISTORY_SECTIONS = ("个人史", "婚育史", "月经史", "家族史")


class SourceClause(NamedTuple):
    """A clause of a stored note or of the patient's record.

    Attributes:
        text: The clause with its values as slots, or None if it is too rare to display.
        punctuation: What follows it.
        is_numbered: Whether it starts an item of a numbered list.
        entities: The tagged entities of `text`.
        restatement: The clause as this patient's record has it, if it may be copied from there.
    """

    text: str | None
    punctuation: str
    is_numbered: bool = False
    entities: tuple[EntitySpan, ...] = ()
    restatement: GroundedClause | None = None


class ClauseGroup(NamedTuple):
    """A clause and the clauses that depend on it, which are proposed or dropped together.

    Attributes:
        clauses: The clauses as they are proposed.
        source_texts: The `text` of the `SourceClause` behind each.
        punctuation: What follows each in the source.
        topics: What its clauses are about, and the kinds of fact that they have slots for.
        starts_sentence: Whether it is the start of its sentence in the source.
        is_numbered: Whether its sentence is an item of a numbered list.
        is_standalone: Whether it can start a sentence.
        is_restated: Whether it is copied from the patient's record.
        is_incomplete: Whether it cannot end a sentence: 查体：, 自发病以来.
    """

    clauses: tuple[GroundedClause, ...]
    source_texts: tuple[str, ...]
    punctuation: tuple[str, ...]
    topics: frozenset[str] = frozenset()
    starts_sentence: bool = True
    is_numbered: bool = False
    is_standalone: bool = True
    is_restated: bool = False
    is_incomplete: bool = False

    @property
    def is_prerequisite(self) -> bool:
        """Whether the later groups of the sentence need this one."""
        return self.is_restated or self.is_incomplete


def read_patient_clauses(grounder: Grounder, text: str, note: PriorNote | None = None) -> Iterator[SourceClause]:
    """Yield the clauses of `text`. If it is the text of `note`, and stays true in this section, they are restatable."""
    is_restatable = note is not None and grounder.can_restate(note.section)
    if note and note.section == COMPLAINT_SECTION and not is_restatable:
        return  # a chief complaint is a heading, and reads as a fragment in running text
    clauses = [clause for chunk_text in split_chunks(text) for clause in grounder.split_chunk(chunk_text)]
    if not (note and is_restatable):
        for clause in clauses:
            yield SourceClause(
                clause.text, "。" if clause is clauses[-1] else clause.punctuation, clause.is_numbered, clause.entities
            )
        return
    time = parse_timestamp(note.time)
    if note.section == COMPLAINT_SECTION and clauses:
        complaint = "，".join(clause.original_text for clause in clauses)
        source = SourceSpan(len(_COMPLAINT_PREFIX), len(_COMPLAINT_PREFIX + complaint), COMPLAINT_SECTION, time)
        sentence = f"{_COMPLAINT_PREFIX}{complaint}”入院"
        yield SourceClause(sentence, "。", restatement=GroundedClause(sentence, sources=(source,)))
        return
    for clause in clauses:
        source = SourceSpan(0, len(clause.original_text), note.section or "既往记录", time)
        restatement = GroundedClause(clause.original_text, sources=(source,))
        punctuation = "。" if clause is clauses[-1] else clause.punctuation
        yield SourceClause(clause.text, punctuation, clause.is_numbered, clause.entities, restatement)


def add_missing_allergies(grounder: Grounder, sentences: list[list[ClauseGroup]]) -> list[list[ClauseGroup]]:
    """Return `sentences`, with the patient's allergies added if they give a past history and the draft omits them."""
    texts = ["，".join(clause.text for group in sentence for clause in group.clauses) for sentence in sentences]
    history_ends = [index for index, text in enumerate(texts, 1) if _PAST_HISTORY_PATTERN.search(text)]
    if grounder.section != "既往史" and (not history_ends or grounder.section in _OTHER_HISTORY_SECTIONS):
        return sentences
    written_sentences = normalize_width_and_case("。".join([grounder.context.draft, *texts])).split("。")
    written_text = "。".join(sentence for sentence in written_sentences if "过敏" in sentence or "皮试" in sentence)
    allergies = [allergy for allergy in grounder.context.allergies.entries if allergy.name not in written_text]
    if not allergies:
        return sentences
    text = f"对{'、'.join(allergy.name for allergy in allergies)}过敏"
    clause = GroundedClause(text, sources=(SourceSpan(0, len(text), allergies[0].source, None),))
    group = ClauseGroup((clause,), (text,), ("。",), is_restated=True)
    index = max(history_ends, default=len(sentences))
    return [*sentences[:index], [group], *sentences[index:]]


def ground_sentences(
    grounder: Grounder, clauses: Iterable[SourceClause], is_allowed: Callable[[str], bool]
) -> list[list[ClauseGroup]]:
    """Return the non-empty sentences of `clauses`, with only the groups that are grounded and pass `is_allowed`."""
    return ground_sources(grounder, [clauses], is_allowed)[0]


def ground_sources(
    grounder: Grounder, sources: Iterable[Iterable[SourceClause]], is_allowed: Callable[[str], bool]
) -> list[list[list[ClauseGroup]]]:
    """Return `ground_sentences` of each of `sources`. A sentence that several share is grounded once."""
    is_allowed = cache(is_allowed)

    @cache
    def ground_sentence(sentence: tuple[SourceClause, ...]) -> list[ClauseGroup]:
        return trim_incomplete_groups(list(_ground_sentence(grounder, sentence, is_allowed)))

    grounded_sources = []
    for clauses in sources:
        yield_to_completions()
        grounded_sources.append(
            [groups for sentence in _split_sentences(clauses) if (groups := ground_sentence(tuple(sentence)))]
        )
    return grounded_sources


def trim_incomplete_groups(groups: list[ClauseGroup]) -> list[ClauseGroup]:
    """Return `groups` without the trailing ones that cannot end a sentence."""
    end = len(groups)
    while end and groups[end - 1].is_incomplete:
        end -= 1
    return groups[:end]


def _split_sentences(clauses: Iterable[SourceClause]) -> Iterator[list[SourceClause]]:
    sentence: list[SourceClause] = []
    for clause in clauses:
        if sentence and (clause.is_numbered or sentence[-1].punctuation in TERMINAL_PUNCTUATION):
            yield sentence
            sentence = []
        sentence.append(clause)
    if sentence:
        yield sentence


def _ground_sentence(
    grounder: Grounder, sentence: Sequence[SourceClause], is_allowed: Callable[[str], bool]
) -> Iterator[ClauseGroup]:
    """Yield the groups of `sentence` that may be proposed."""
    members: list[tuple[SourceClause, ParsedClause, GroundedClause]] = []
    for clause in sentence:
        parsed = grounder.parse_clause(clause.text or "", clause.entities, clause.punctuation)
        is_dependent = clause.text is not None and parsed.needs_subject
        if members and not is_dependent:
            yield _build_group(members, sentence[0])
            members = []
        grounded = clause.restatement or (grounder.ground_clause(clause.text, parsed) if clause.text else None)
        if grounded and is_allowed(grounded.text) and (members or not is_dependent or clause.restatement):
            members.append((clause, parsed, grounded))
        elif clause.restatement or parsed.governs_sentence:
            break  # the rest of the sentence is about this clause
    if members:
        yield _build_group(members, sentence[0])


def _build_group(
    members: list[tuple[SourceClause, ParsedClause, GroundedClause]], first_clause: SourceClause
) -> ClauseGroup:
    source_clauses, parsed_clauses, grounded_clauses = zip(*members, strict=True)
    is_restated, is_incomplete = source_clauses[0].restatement is not None, parsed_clauses[-1].is_incomplete
    is_first = source_clauses[0] is first_clause
    slot_topics = [
        format_slot(label)
        for parsed, grounded in zip(parsed_clauses, grounded_clauses, strict=True)
        for label in ENTITY_SLOT_LABELS.values()
        if not (parsed.has_role and label == "诊断") and not parsed.is_advice and format_slot(label) in grounded.text
    ]
    return ClauseGroup(
        clauses=grounded_clauses,
        source_texts=tuple(clause.text or "" for clause in source_clauses),
        punctuation=tuple(clause.punctuation for clause in source_clauses),
        topics=frozenset(slot_topics).union(*(parsed.topics for parsed in parsed_clauses)),
        starts_sentence=is_first,
        is_numbered=first_clause.is_numbered,
        is_standalone=is_first or not is_restated or not parsed_clauses[0].claims or parsed_clauses[0].is_history,
        is_restated=is_restated,
        is_incomplete=is_incomplete,
    )
