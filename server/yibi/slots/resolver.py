"""Finds the options for each slot in a text, by the strategy for what the slot asks for."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

from yibi.core.errors import YibiError
from yibi.patient.context import PatientContext
from yibi.patient.models import MAX_NAME_LENGTH, Slot, SlotOption
from yibi.patient.values import EXAMINATION_SECTIONS, FOLLOW_UP_SECTIONS
from yibi.slots.context_options import ContextMatcher
from yibi.slots.fact_options import FACT_LABELS, FactMatcher
from yibi.slots.frames import FRAME_LENGTH, SlotFrame, find_sentence_span
from yibi.slots.legal_values import get_legal_values
from yibi.slots.measurement_options import (
    GENERIC_LABELS,
    find_dosage_options,
    find_measurement_options,
    parse_slot_measurement,
)
from yibi.slots.value_mentions import attach_context
from yibi.text.sections import find_section_spans, normalize_section_name
from yibi.text.slots import SLOT_PATTERN, LabeledSpan
from yibi.text.value_spans import find_value_spans

MAX_SLOT_COUNT = 2000  # per text

_MAX_OPTION_COUNT = 6  # from the record; legal values are added to these
_DOSAGE_LABELS = ("剂量", "次数", "数值")
_DEPENDENT_LABELS = ("时长", "剂量", "次数", "分级")  # their subject may be another slot: 〔诊断〕病史〔时长〕年


class SlotResolver:
    """Resolves slots from `context`, for one request. The record is parsed when a slot first needs it."""

    def __init__(self, context: PatientContext) -> None:
        self.context = context
        self._context_matcher, self._fact_matcher = ContextMatcher(context), FactMatcher(context)

    def resolve_slots(self, text: str, preceding_text: str = "", section: str | None = None) -> list[Slot]:
        """Return a `Slot` with ranked options for each 〔label〕 in `text`, using `preceding_text` as left context.

        `section` defaults to the section at the end of the draft. Headings in `text` override it.
        Raises `YibiError` if `text` contains more than `MAX_SLOT_COUNT` slots.
        """
        slots: list[Slot] = []
        used_values: set[str] = set()
        subject: tuple[SlotFrame, Slot] | None = None
        for frame in self._build_frames(text, preceding_text, section):
            if subject and frame.label in _DEPENDENT_LABELS and _is_subject_of(subject[0], frame):
                options: Iterable[SlotOption] = self._find_dependent_options(frame, *subject)
            else:
                options = self._find_options(frame, used_values)
            slot = Slot(label=frame.label, options=_select_options(options, frame))
            if frame.label in FACT_LABELS:
                used_values |= {option.value for option in slot.options[:1]}
                subject = frame, slot
            slots.append(slot)
        return slots

    def _find_options(self, frame: SlotFrame, used_values: set[str]) -> Iterable[SlotOption]:
        """Return the options that the record gives for `frame`, in rank order."""
        if frame.label == "侧":
            return self._context_matcher.find_side_options(frame)
        if frame.label in FACT_LABELS:
            return self._fact_matcher.find_options(frame, used_values)
        if measurement := parse_slot_measurement(self.context, frame):
            return find_measurement_options(self.context, frame, measurement)
        if frame.label in _DOSAGE_LABELS and (options := find_dosage_options(self.context, frame)) is not None:
            return options
        return self._context_matcher.find_options(frame) if frame.label in GENERIC_LABELS else ()

    def _find_dependent_options(
        self, frame: SlotFrame, subject_frame: SlotFrame, subject: Slot
    ) -> Iterator[SlotOption]:
        """Yield the best option for `frame` under each option of `subject`, whose value is added to the source."""
        between = frame.sentence[subject_frame.end : frame.start]
        for subject_option in subject.options:
            preceding_text = subject_option.value + between
            filled_frame = self._build_frames(frame.sentence[frame.start :], preceding_text, frame.section)[0]
            if option := next(iter(self._find_options(filled_frame, set())), None):
                yield option.model_copy(update={"source": f"{option.source}（{subject_option.value}）"})

    def _build_frames(self, text: str, preceding_text: str, section: str | None) -> list[SlotFrame]:
        if not SLOT_PATTERN.search(text):
            return []
        left_context = preceding_text[-FRAME_LENGTH:]
        full_text = left_context + text
        slot_matches = SLOT_PATTERN.finditer(full_text, len(left_context))
        slot_spans = [LabeledSpan(*match.span(), match[1]) for match in slot_matches]
        if len(slot_spans) > MAX_SLOT_COUNT:
            raise YibiError(f"`text` contains {len(slot_spans):,} slots; the maximum is {MAX_SLOT_COUNT:,} slots.")
        preceding_slot_spans = [LabeledSpan(*match.span(), "") for match in SLOT_PATTERN.finditer(left_context)]
        spans = sorted(slot_spans + preceding_slot_spans + find_value_spans(full_text))
        mention_by_span = dict(zip(spans, attach_context(full_text, spans), strict=True))
        sections = list(find_section_spans(text, section or self._get_default_section(text)))
        section_starts = [span.start + len(left_context) for span in sections]
        note_section = section or normalize_section_name(self.context.note.section or self.context.note.note_type)
        frames = []
        for span in slot_spans:
            start, end = find_sentence_span(full_text, span.start, span.end)
            slot_section = sections[max(bisect_right(section_starts, span.start) - 1, 0)][0] if sections else section
            if note_section in FOLLOW_UP_SECTIONS and slot_section in EXAMINATION_SECTIONS:
                slot_section = note_section  # 查体 in a progress note is today's examination
            sentence, mention = full_text[start:end], mention_by_span[span]
            frames.append(SlotFrame(span.label, sentence, span.start - start, span.end - start, slot_section, mention))
        return frames

    def _get_default_section(self, text: str) -> str | None:
        context = self.context
        if text != context.draft and context.draft_sections:
            return context.draft_sections[-1][0]
        return normalize_section_name(context.note.section) or context.note.note_type


def _is_subject_of(subject_frame: SlotFrame, frame: SlotFrame) -> bool:
    """Return whether `subject_frame` is the slot of a diagnosis, drug or symptom earlier in the clause of `frame`."""
    return subject_frame.sentence == frame.sentence and (
        f"〔{subject_frame.label}〕" in frame.clause_before and subject_frame.end <= frame.start
    )


def _select_options(options: Iterable[SlotOption], frame: SlotFrame) -> list[SlotOption]:
    """Return the first distinct `options`, followed by the other legal values for `frame`, which have no source."""
    option_by_value: dict[str, SlotOption] = {}
    for option in options:
        if len(option.value) <= MAX_NAME_LENGTH:
            option_by_value.setdefault(option.value, option)
        if len(option_by_value) == _MAX_OPTION_COUNT:
            break
    legal_values = list("右左") if frame.label == "侧" else get_legal_values(frame)
    legal_options = (SlotOption(value=value, source="") for value in legal_values if value not in option_by_value)
    return list(chain(option_by_value.values(), legal_options))
