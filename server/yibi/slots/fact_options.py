"""Options for the non-numeric slots: diagnoses, drugs, symptoms, treatments, the chief complaint, allergies and sex."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from yibi.extraction.annotations import Entity, EntityType
from yibi.patient.chunks import RecordChunk, iter_recent_notes
from yibi.patient.claim_parser import HISTORY_SECTIONS
from yibi.patient.context import PatientContext
from yibi.patient.facts import ClinicalFact, FactKind
from yibi.patient.models import MAX_NAME_LENGTH, SlotOption
from yibi.patient.timestamps import format_timestamp, normalize_timestamp
from yibi.slots.frames import SlotFrame, build_option
from yibi.text.normalization import normalize_width_and_case

_TYPES_BY_LABEL: dict[str, tuple[FactKind, EntityType]] = {
    "诊断": ("condition", "disease"),
    "药物": ("medication", "medication"),
    "症状": ("symptom", "symptom"),
    "治疗": ("procedure", "treatment"),
}
FACT_LABELS = frozenset({*_TYPES_BY_LABEL, "主诉", "过敏", "性别"})

_MAX_ITEM_LENGTH = 60
_MAX_CANDIDATE_COUNT = 100
_NARRATIVE_SOURCES = ("主诉", "现病史")
_COURSE_SECTIONS = ("病程记录", "诊疗经过", "诊疗计划", "手术经过", "出院情况", "出院医嘱")

_DIAGNOSIS_SEPARATOR_PATTERN = re.compile(
    r"[\n；;。]|[，,](?![^（(]*[)）])|(?<![\dA-Za-z])\d{1,2}(?:[、)）]|[.．](?=\D|[12]型))"
)
_DOSE_PATTERN = re.compile(r"(?<=[一-鿿)）])[\s，,]*+[\d(（].*|\s\d.*", re.DOTALL)
_STOPPED_PATTERN = re.compile("已停|停[用药服止]|暂停")
_HISTORY_FRAME_PATTERN = re.compile(r"#.{0,3}史|既往|曾|患有|平[时素]|长期")
_OPERATION_FRAME_PATTERN = re.compile(r"行[\"“]?#|#[\"”]?术")
_OPERATION_PATTERN = re.compile("术|造影|穿刺|[置植]入|消融|透析|[化放]疗")


class FactOption(NamedTuple):
    """An `option`, and whether its fact precedes this illness."""

    option: SlotOption
    is_historical: bool = False


def get_diagnosis_options(context: PatientContext) -> Iterator[SlotOption]:
    """Yield the patient's condition list, then the items of the diagnosis sections, newest note first."""
    yield from (SlotOption(value=condition, source="诊断") for condition in context.patient.conditions)
    for note in iter_recent_notes(context.patient):
        if note.source in ("出院诊断", "入院诊断", "诊断"):
            for item in _DIAGNOSIS_SEPARATOR_PATTERN.split(note.text[:2000]):
                if 1 < len(diagnosis := item.strip(" \t\r(（")) <= _MAX_ITEM_LENGTH:
                    yield build_option(diagnosis, note)


def is_current_order(medication: str) -> bool:
    """Return whether the entry `medication` of the medication list is not marked as stopped."""
    return not _STOPPED_PATTERN.search(medication)


class FactMatcher:
    """Ranks the affirmed facts of `context` for slots, for one request."""

    def __init__(self, context: PatientContext) -> None:
        self._context = context
        self._candidates_by_label: dict[str, list[FactOption]] = {}

    def find_options(self, frame: SlotFrame, used_values: set[str]) -> list[SlotOption]:
        """Return the options for `frame`, whose label is in `FACT_LABELS`. Any of `used_values` are ranked last."""
        if frame.label not in _TYPES_BY_LABEL:
            return self._fixed_options[frame.label]
        entity = Entity(frame.start, frame.end, _TYPES_BY_LABEL[frame.label][1], frame.label)
        [entity] = self._context.assertion_classifier.classify_entities(frame.sentence, [entity])
        if entity.assertion == "family" or frame.section == "家族史":
            return [_convert_fact(fact).option for fact in self._find_facts(frame.label) if _is_about_relative(fact)]
        if entity.assertion == "absent" or frame.section == "鉴别诊断":
            return []  # what the patient has would make the sentence untrue
        clause = f"{frame.clause_before}#{frame.clause_after}"
        is_historical = frame.section in HISTORY_SECTIONS or bool(_HISTORY_FRAME_PATTERN.search(clause))
        expects_operation = bool(_OPERATION_FRAME_PATTERN.search(clause))

        def get_rank(candidate: FactOption) -> tuple[bool, ...]:
            value, source = candidate.option.value, candidate.option.source
            return (
                value in used_values or value in frame.sentence,
                candidate.is_historical != is_historical,
                frame.label == "治疗" and expects_operation != bool(_OPERATION_PATTERN.search(value)),
                frame.label == "症状" and source != "主诉",
                frame.label != "诊断" and frame.section in _COURSE_SECTIONS and source in _NARRATIVE_SOURCES,
            )

        candidates = self._get_candidates(frame.label)
        if frame.label in ("症状", "治疗") and not is_historical:
            candidates = [candidate for candidate in candidates if not candidate.is_historical]
        return [candidate.option for candidate in sorted(candidates, key=get_rank)]

    def _get_candidates(self, label: str) -> list[FactOption]:
        """Return the structured facts for `label`, then those in text, newest first."""
        if label not in self._candidates_by_label:
            facts = self._find_facts(label)
            candidates = [FactOption(option) for option in self._find_structured_options(label)]
            listed_values = [candidate.option.value for candidate in candidates]
            candidates += [
                _convert_fact(fact)
                for fact in facts
                if fact.is_affirmed
                and fact.source.field not in ("conditions", "medications")
                # A fragment of a listed name is redundant, unless it adds that the fact is historical.
                and (fact.temporality == "historical" or not any(fact.text in value for value in listed_values))
            ]
            candidates = [candidate for candidate in candidates if len(candidate.option.value) <= MAX_NAME_LENGTH]
            candidates = candidates[:_MAX_CANDIDATE_COUNT]
            if label == "药物":
                candidates = [candidate for candidate in candidates if self._is_usable_drug(candidate.option)]
            self._candidates_by_label[label] = candidates
        return self._candidates_by_label[label]

    def _find_facts(self, label: str) -> list[ClinicalFact]:
        kind = _TYPES_BY_LABEL[label][0]
        facts = (fact for fact in self._context.facts if fact.kind == kind and len(fact.text) > 1)
        # The first symptom of a note is the main one, so each note's facts are put in reading order.
        notes = groupby(facts, lambda fact: (fact.source.field, fact.source.item_index))
        return [fact for _, group in notes for fact in sorted(group, key=lambda fact: fact.source.start)]

    def _find_structured_options(self, label: str) -> list[SlotOption]:
        patient = self._context.patient
        if label == "药物":
            orders = filter(is_current_order, patient.medications[:_MAX_CANDIDATE_COUNT])
            names = (_DOSE_PATTERN.sub("", order[:MAX_NAME_LENGTH]).strip() for order in orders)
            return [SlotOption(value=name, source="用药") for name in names if name]
        if label == "治疗":
            return [
                SlotOption(value=procedure.name, source="手术操作", time=normalize_timestamp(procedure.time))
                for procedure in patient.procedures[:_MAX_CANDIDATE_COUNT]
            ]
        return list(get_diagnosis_options(self._context))[:_MAX_CANDIDATE_COUNT] if label == "诊断" else []

    def _is_usable_drug(self, option: SlotOption) -> bool:
        """Return whether the drug in `option` is no allergen, and its newest mention does not stop or withhold it."""
        name = normalize_width_and_case(option.value)
        if self._context.allergies.find_drug_spans(name):
            return False
        concept = self._context.values.parser.dosage_parser.get_concept(name)
        if any(concept in order for order in self._stopped_orders) and option.source != "用药":
            return False
        facts = (fact for fact in self._context.find_facts(concept) if fact.source.field != "medications")
        newest_fact = next((fact for fact in facts if fact.experiencer == "patient"), None)
        if newest_fact is None or newest_fact.assertion != "absent":
            return True
        # An active order overrides what was not taken before admission.
        return option.source == "用药" and newest_fact.source.label in (*_NARRATIVE_SOURCES, *HISTORY_SECTIONS)

    @cached_property
    def _stopped_orders(self) -> list[str]:
        orders = self._context.patient.medications
        return [normalize_width_and_case(order) for order in orders if not is_current_order(order)]

    @cached_property
    def _fixed_options(self) -> dict[str, list[SlotOption]]:
        context = self._context
        complaints: list[RecordChunk] = [note for note in iter_recent_notes(context.patient) if note.source == "主诉"]
        sex = {"male": "男", "female": "女"}.get(context.sex or "")
        return {
            "主诉": [
                build_option(note.text.strip().rstrip("。"), note)
                for note in complaints
                if len(note.text) <= _MAX_ITEM_LENGTH
            ],
            "过敏": [SlotOption(value=allergy.name, source=allergy.source) for allergy in context.allergies.entries],
            "性别": [SlotOption(value=sex, source="基本信息")] if sex else [],
        }


def _is_about_relative(fact: ClinicalFact) -> bool:
    return fact.experiencer == "relative" and fact.assertion == "present"


def _convert_fact(fact: ClinicalFact) -> FactOption:
    option = SlotOption(value=fact.text, source=fact.source.label[:MAX_NAME_LENGTH], time=format_timestamp(fact.time))
    return FactOption(option, fact.temporality == "historical")
