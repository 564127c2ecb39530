"""Compute keystroke savings and paragraph quality on notes that are not in the note store."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from yibi.core.models import MAX_TEXT_LENGTH
from yibi.notes.models import RawNote
from yibi.patient.models import NoteContext, Patient, PriorNote
from yibi.service import AssistantService, Completion
from yibi.text.bigrams import get_bigrams
from yibi.text.segmentation import segment_words
from yibi.text.slots import SLOT_PATTERN

type EvaluationCase = tuple[str, NoteContext]

_SLOT_VALUE_REGEX = "([^，。；]{1,12}?)"
_MAX_PRIOR_NOTE_COUNT = 100
_MIN_PARAGRAPH_CASE_LENGTH = 90
_EXPECTED_PARAGRAPH_COUNT = 3


@dataclass(frozen=True)
class TypingMetrics:
    keystroke_savings: float  # percentage of all keystrokes
    acceptance_rate: float  # percentage of displayed candidate lists from which a candidate was accepted


def build_cases(notes: Iterable[RawNote]) -> Iterator[EvaluationCase]:
    """Yield the text of each of `notes` with its context: its metadata and the same patient's earlier notes."""
    prior_notes_by_patient: dict[str | None, list[PriorNote]] = defaultdict(list)
    for note in notes:
        prior_notes = prior_notes_by_patient[note.patient_id] if note.patient_id else []
        patient = Patient(notes=prior_notes[-_MAX_PRIOR_NOTE_COUNT:])
        yield (
            note.text,
            NoteContext(section=note.section, note_type=note.note_type, department=note.department, patient=patient),
        )
        prior_notes.append(PriorNote(text=note.text[:MAX_TEXT_LENGTH], section=note.section, note_type=note.note_type))


def simulate_typing(
    cases: Iterable[EvaluationCase], get_completions: Callable[[str, NoteContext], Sequence[Completion]]
) -> TypingMetrics:
    """Type `cases` one word at a time, and return the metrics of an ideal user of `get_completions`.

    That user always accepts the candidate that matches the actual text and saves the most keystrokes.
    """
    character_count = total_saved_keystrokes = displayed_count = accepted_count = 0
    for text, context in cases:
        character_count += len(text)
        word_ends = accumulate(map(len, segment_words(text)))
        caret = 0
        while caret < len(text):
            candidates = get_completions(text[:caret], context)
            saved_keystrokes, new_caret = max(
                (_count_saved_keystrokes(text, caret, rank, candidate) for rank, candidate in enumerate(candidates, 1)),
                default=(0, 0),
            )
            displayed_count += bool(candidates)
            if saved_keystrokes > 0:
                total_saved_keystrokes += saved_keystrokes
                accepted_count += 1
                caret = new_caret
            else:
                caret = next(word_end for word_end in word_ends if word_end > caret)
    return TypingMetrics(
        keystroke_savings=100 * total_saved_keystrokes / max(character_count, 1),
        acceptance_rate=100 * accepted_count / max(displayed_count, 1),
    )


def compute_bigram_f1(
    cases: Iterable[EvaluationCase], get_paragraphs: Callable[[str, NoteContext], Sequence[str]]
) -> float | None:
    """Return the mean F1, in percent, of each paragraph's new bigrams against those in the rest of the note.

    `get_paragraphs` receives the first third of each of `cases`. Return None if no case is long enough.
    """
    case_scores = []
    for text, draft, context in _iter_drafts(cases):
        typed_bigrams = get_bigrams(draft)
        if expected := get_bigrams(text) - typed_bigrams:
            predictions = [get_bigrams(paragraph) - typed_bigrams for paragraph in get_paragraphs(draft, context)]
            scores = (200 * len(predicted & expected) / (len(predicted) + len(expected)) for predicted in predictions)
            case_scores.append(sum(scores) / _EXPECTED_PARAGRAPH_COUNT)
    return fmean(case_scores) if case_scores else None


def compute_entity_precision(cases: Iterable[EvaluationCase], service: AssistantService) -> float | None:
    """Return the percentage of entities in the paragraphs from `service` that also occur in the full note.

    Return None if the paragraphs for `cases` contain no entity.
    """
    matches = []
    for text, draft, context in _iter_drafts(cases):
        for paragraph in service.get_paragraphs(draft, context):
            literal_text = SLOT_PATTERN.sub("，", paragraph.text)
            entities = service.extractor.extract_entities(literal_text)
            matches += [literal_text[entity.start : entity.end] in text for entity in entities]
    return 100 * fmean(matches) if matches else None


def _count_saved_keystrokes(text: str, caret: int, rank: int, candidate: Completion) -> tuple[int, int]:
    """Return the keystrokes saved by accepting `candidate` at `caret` in `text`, and the new caret offset.

    Accepting costs `rank` keystrokes. Each slot costs one more, plus the cheaper of selecting or typing its value.
    """
    start, literals = caret - candidate.replace, SLOT_PATTERN.split(candidate.text)[::2]
    while len(literals) > 1 and not literals[-1]:
        literals.pop()
    if not text.startswith(literals[0], start):
        return 0, caret
    match = re.compile(_SLOT_VALUE_REGEX.join(map(re.escape, literals))).match(text, start)
    if not match:
        return 0, caret
    keystroke_count = rank
    for value, slot in zip(match.groups(), candidate.slots, strict=False):
        option_indexes = [index for index, option in enumerate(slot.options) if option.value == value]
        keystroke_count += 1 + min([len(value), *option_indexes])
    return match.end() - caret - keystroke_count, match.end()


def _iter_drafts(cases: Iterable[EvaluationCase]) -> Iterator[tuple[str, str, NoteContext]]:
    """Yield `(text, first third of text, context)` for each of `cases` that is long enough to evaluate paragraphs."""
    for text, context in cases:
        if len(text) >= _MIN_PARAGRAPH_CASE_LENGTH:
            yield text, text[: len(text) // 3], context
