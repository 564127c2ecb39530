"""The value of a charted test, after its name."""

import re

from yibi.completion.candidates import Candidate, CandidateSource, CompletionRequest
from yibi.slots.resolver import SlotResolver
from yibi.text.measurements import MEASUREMENTS_BY_LABEL, VITAL_SIGN_LABELS
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import format_slot
from yibi.text.units import format_unit

_CONTEXT_LENGTH = 40
_MAX_UNIT_COUNT = 3
_GAP_PATTERN = re.compile(r"(?:\([^()]*\))?[ :为示]*")  # between the name and the caret


class ChartedValueSource(CandidateSource):
    """Generates a slot and a unit after a test's name, if `slot_resolver` has a value for that slot.

    The slot's options give each value with its time and source.
    """

    is_pinned = True

    def __init__(self, slot_resolver: SlotResolver) -> None:
        self._slot_resolver = slot_resolver

    def generate_candidates(self, request: CompletionRequest) -> list[Candidate]:
        values, preceding_text = self._slot_resolver.context.values, request.preceding_text
        recent_text = normalize_width_and_case(preceding_text[-_CONTEXT_LENGTH:])
        name = values.parser.names.find_name(recent_text, values.observation_indices)
        if name is None or name.concept not in values.concepts or not _GAP_PATTERN.fullmatch(recent_text, name.end):
            return []
        if name.concept in VITAL_SIGN_LABELS and recent_text[: name.start].endswith(("监测", "控制", "注意")):
            return []
        recorded_values = values.find_values(name.concept)
        slot_text = format_slot(name.concept if name.concept in MEASUREMENTS_BY_LABEL else "数值")
        units = dict.fromkeys(format_unit(value.measurement.original_unit) for value in recorded_values[:20])
        for unit in list(units)[:_MAX_UNIT_COUNT]:
            slots = self._slot_resolver.resolve_slots(slot_text + unit, preceding_text)
            if slots[0].options:
                return [Candidate(slot_text + unit, 0, "record", 1.0)]
        return []
