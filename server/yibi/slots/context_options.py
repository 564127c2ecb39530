"""Options for slots such as 时长, 大小 and 侧, whose subject is known only from the wording around them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from yibi.extraction.annotations import Entity
from yibi.patient.chunks import RecordChunk
from yibi.patient.context import PatientContext
from yibi.patient.models import MAX_NAME_LENGTH, SlotOption
from yibi.patient.values import FOLLOW_UP_SECTIONS
from yibi.slots.frames import SlotFrame, build_option
from yibi.slots.measurement_options import ADMISSION_RECORD_SECTIONS
from yibi.slots.value_mentions import (
    ValueMention,
    find_value_mentions,
    get_clause,
    get_common_prefix_length,
    get_subject_words,
    score_context,
    score_overlap,
)

_MAX_COMPARED_VALUE_COUNT = 300  # per label, newest first
_RESTATEMENT_LABELS = {"数值", "剂量", "评分", "次数", "日期", "时间"}  # these match only in a restated sentence
_EVENT_LABELS = _RESTATEMENT_LABELS | {"大小"}  # these differ each time that a test or procedure is repeated
_SINGLE_VALUE_LABELS = {"分期", "节段"}  # usually one value per patient, so a slot without a subject takes it
_MIN_RESTATEMENT_LENGTH = 8  # characters of context, excluding numbers and punctuation
_MIN_FINDING_LENGTH = 4

_TIME_AGO_PATTERN = re.compile(r"[^,;。]{1,4}前")
_AGE_AT_EVENT_PATTERN = re.compile(
    r"#(?:周?岁)?[时起]|初潮|月经|[绝停闭]经|婚|开始|去世|[故逝]|享年|[父母子儿哥姐弟妹]|配偶|#.*#"
)
_EARLIER_VALUE_PATTERN = re.compile("[。;]|#(?<!岁#)")  # in reversed text
_FINDING_PATTERN = re.compile(r"侧?([一-鿿]*)")
_WORD_CHARACTER_PATTERN = re.compile(r"[^\W\d]")
_CLAUSE_END_PATTERN = re.compile(r"[,;。:、]")


class SourcedMention(NamedTuple):
    """A value `mention` and the record `chunk` that it comes from."""

    mention: ValueMention
    chunk: RecordChunk


class ContextMatcher:
    """Matches slots with the values in the text of `context`, for one request."""

    def __init__(self, context: PatientContext) -> None:
        self._context = context
        self._mentions_by_label: dict[str, list[SourcedMention]] = {}

    def find_options(self, frame: SlotFrame) -> Iterator[SlotOption]:
        """Yield the values with the label, unit and subject of `frame`, the most similar wording first."""
        if frame.label == "年龄" and not _AGE_AT_EVENT_PATTERN.search(get_clause(frame.mention)):
            yield from self._find_current_ages(frame)
            return
        subject_words = get_subject_words(frame.mention)
        scored_mentions = [
            (score, value)
            for value in self._find_mentions(frame)
            if frame.mention.unit in ("", value.mention.unit) and (score := _score_value(frame, subject_words, value))
        ]
        for _, value in sorted(scored_mentions, key=lambda pair: -pair[0]):
            yield build_option(value.mention.value, value.chunk)

    def find_side_options(self, frame: SlotFrame) -> Iterator[SlotOption]:
        """Yield the side that the record gives for the finding in `frame`, unless it gives both or neither."""
        values = [
            value
            for value in self._find_mentions(frame)
            if _is_same_finding(value.mention, frame.mention) and self._is_affirmed(value)
        ]
        if len({value.mention.value for value in values}) > 1:
            values = [value for value in values if _is_restated(value.mention, frame.mention)]
        if len({value.mention.value for value in values}) == 1:
            yield build_option(values[0].mention.value, values[0].chunk)

    def _is_affirmed(self, value: SourcedMention) -> bool:
        start = value.mention.start
        entity = Entity(start, min(start + 2, len(value.chunk.text)), "symptom", "symptom")
        [entity] = self._context.assertion_classifier.classify_entities(value.chunk.text, [entity])
        return entity.assertion not in ("absent", "family", "conditional")

    def _find_current_ages(self, frame: SlotFrame) -> Iterator[SlotOption]:
        """Yield the structured age, then ages in the notes that are not the age at an event or of a relative."""
        age = (self._context.patient.age or "").strip()[:MAX_NAME_LENGTH]
        mentions = chain(*find_value_mentions(f"{age}岁" if age[-1:].isdigit() else age).values())
        values = [SourcedMention(mention, RecordChunk("", "基本信息")) for mention in mentions]
        values += [
            value
            for value in self._find_mentions(frame)
            if not get_subject_words(value.mention) and not _AGE_AT_EVENT_PATTERN.search(get_clause(value.mention))
        ]
        for mention, chunk in values:
            if frame.mention.unit in ("", mention.unit):
                yield build_option(mention.value, chunk)

    def _find_mentions(self, frame: SlotFrame) -> Iterator[SourcedMention]:
        """Yield the newest mentions with the label of `frame`. The family history supplies only its own slots."""
        if frame.label not in self._mentions_by_label:
            mentions = (
                SourcedMention(mention, chunk)
                for chunk in self._context.chunks
                for mention in find_value_mentions(chunk.text).get(frame.label, ())
            )
            self._mentions_by_label[frame.label] = list(islice(mentions, _MAX_COMPARED_VALUE_COUNT))
        for value in self._mentions_by_label[frame.label]:
            is_own_section = value.chunk.field == "draft" and value.chunk.source == frame.section
            if (value.chunk.source == "家族史") == (frame.section == "家族史") and (
                frame.label == "侧" or not is_own_section
            ):
                yield value


def _score_value(frame: SlotFrame, subject_words: list[str], value: SourcedMention) -> int:
    """Return how well `value` fits `frame`, whose clause has `subject_words`, or 0 if it has another subject."""
    mention, slot = value.mention, frame.mention
    context_score, value_words = score_context(mention, slot), get_subject_words(mention)
    is_earlier_event = frame.section in FOLLOW_UP_SECTIONS and value.chunk.source in ADMISSION_RECORD_SECTIONS
    if is_earlier_event and frame.label in _EVENT_LABELS:
        return 0
    if _is_restated(mention, slot):
        return context_score + score_overlap(value_words, subject_words)
    if frame.label in _RESTATEMENT_LABELS:
        return 0
    if overlap_score := score_overlap(value_words, subject_words):
        return context_score + overlap_score
    # The onset of the present illness is the duration in the chief complaint.
    is_onset = value.chunk.source == "主诉" and _TIME_AGO_PATTERN.match(slot.right_context)
    is_first_value = not _EARLIER_VALUE_PATTERN.search(slot.left_context)
    if is_onset and is_first_value and frame.section in (None, "现病史", "病例特点"):
        return context_score + 1
    return int(frame.label in _SINGLE_VALUE_LABELS and not subject_words)


def _is_restated(mention: ValueMention, slot: ValueMention) -> bool:
    """Return whether `slot` repeats the clause of `mention`, with enough text around it to identify the sentence."""
    left_length = get_common_prefix_length(mention.left_context, slot.left_context)
    right_length = get_common_prefix_length(mention.right_context, slot.right_context)
    shared_text = slot.left_context[:left_length] + slot.right_context[:right_length]
    return (
        left_length >= len(_CLAUSE_END_PATTERN.split(slot.left_context, maxsplit=1)[0])
        and right_length >= min(len(_CLAUSE_END_PATTERN.split(slot.right_context, maxsplit=1)[0]), 6)
        and len(_WORD_CHARACTER_PATTERN.findall(shared_text)) >= _MIN_RESTATEMENT_LENGTH
    )


def _is_same_finding(mention: ValueMention, slot: ValueMention) -> bool:
    """Return whether the side in `mention` qualifies the finding that `slot` names."""
    recorded_finding, finding = _get_finding(mention), _get_finding(slot)
    if not finding or finding[0] in "偏叶移":  # the organ precedes the side: 伸舌左偏, 肝右叶
        organ = _CLAUSE_END_PATTERN.split(slot.left_context, maxsplit=1)[0][:2].removeprefix("向")
        if not organ or not mention.left_context.removeprefix("向").startswith(organ):
            return False
    return recorded_finding.startswith(finding) or (
        len(recorded_finding) >= _MIN_FINDING_LENGTH and finding.startswith(recorded_finding)
    )


def _get_finding(mention: ValueMention) -> str:
    """Return the words after the side in `mention`. 左侧肾 and 左肾 give the same result."""
    match = _FINDING_PATTERN.match(mention.right_context)
    return match[1] if match else ""
