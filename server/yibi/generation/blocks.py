"""Renders lab panels, current medications and diagnoses as insertable text, with the templates in blocks.toml."""

import re
from collections.abc import Iterable, Mapping

from pydantic import BaseModel, Field

from yibi.core.data_directory import DataDirectory
from yibi.patient.context import PatientContext
from yibi.patient.observations import BLOOD_PRESSURE_COMPONENTS, RecordedValue
from yibi.patient.timestamps import parse_timestamp
from yibi.slots.fact_options import get_diagnosis_options, is_current_order
from yibi.text.rules import RuleFile
from yibi.text.units import format_unit

_PLACEHOLDER_PATTERN = re.compile(r"\{(\w+)\}")


class Block(BaseModel):
    """Insertable text that is rendered from the patient's record."""

    title: str
    text: str
    time: str | None = None


class BlockTemplate(RuleFile):
    """The templates for a block's `text` and for each `item`, and the `separator` between items."""

    title: str = ""
    text: str
    item: str
    separator: str


class BlockRules(RuleFile):
    """The schema of blocks.toml."""

    date_template: str = Field(alias="dated")
    other_results_title: str = Field(alias="others")
    panel_template: BlockTemplate = Field(alias="panel")
    medication_template: BlockTemplate = Field(alias="medicines")
    diagnosis_template: BlockTemplate = Field(alias="diagnoses")
    panels: dict[str, list[str]]


class BlockRenderer:
    """Renders blocks with the templates of `data_directory`."""

    def __init__(self, data_directory: DataDirectory) -> None:
        self._rules = data_directory.load_rules("blocks", BlockRules)

    def render_blocks(self, context: PatientContext) -> list[Block]:
        """Return the non-empty blocks for `context`: each lab panel, other results, medications and diagnoses."""
        rules, patient, get_concept = self._rules, context.patient, context.values.parser.get_concept
        results = context.values.observations
        paired_times = {result.chunk.time for result in results if result.measurement.concept == "血压"}
        remaining_results = [
            result
            for result in results
            if result.measurement.concept not in BLOOD_PRESSURE_COMPONENTS or result.chunk.time not in paired_times
        ]
        blocks = []
        for title, member_names in rules.panels.items():
            name_by_concept = {get_concept(name): name for name in member_names}
            panel_results = [
                result._replace(name=name_by_concept[result.measurement.concept])
                for result in remaining_results
                if result.measurement.concept in name_by_concept
            ]
            remaining_results = [
                result for result in remaining_results if result.measurement.concept not in name_by_concept
            ]
            blocks += self._render_panel(title, panel_results, member_names)
        blocks += self._render_panel(rules.other_results_title, remaining_results, [])
        medications = list(filter(is_current_order, patient.medications))
        diagnoses = patient.conditions or _get_newest_diagnoses(context)
        for template, texts in (rules.medication_template, medications), (rules.diagnosis_template, diagnoses):
            if texts:
                items = [{"text": text} for text in dict.fromkeys(texts)]
                blocks.append(self._render_block(template, template.title, items))
        return blocks

    def _render_panel(self, title: str, results: list[RecordedValue], name_order: list[str]) -> list[Block]:
        """Return one block for `results` (newest first) sorted by `name_order`, or no block if there are none.

        Only the newest day's results are included, so that an older result never appears under the block's date.
        """
        if not results:
            return []
        newest_time = results[0].chunk.time
        newest_date = _get_date_fields(newest_time)
        newest_results: dict[tuple[str, str], RecordedValue] = {}
        for result in results:
            if _get_date_fields(result.chunk.time) == newest_date:
                newest_results.setdefault((result.measurement.concept, result.measurement.unit), result)
        sorted_results = sorted(
            newest_results.values(), key=lambda result: name_order.index(result.name) if name_order else 0
        )
        items = [
            {
                "name": name,
                "value": measurement.comparator + measurement.value,
                "unit": format_unit(measurement.original_unit),
            }
            for measurement, name, *_ in sorted_results
        ]
        return [self._render_block(self._rules.panel_template, title, items, newest_time)]

    def _render_block(
        self, template: BlockTemplate, title: str, items: Iterable[dict[str, str]], time: str | None = None
    ) -> Block:
        items_text = template.separator.join(
            _render_template(template.item, item | {"number": str(number)}) for number, item in enumerate(items, 1)
        )
        date_fields = _get_date_fields(time)
        date_text = _render_template(self._rules.date_template, date_fields) if date_fields else ""
        text = _render_template(template.text, {"title": title, "date": date_text, "items": items_text})
        return Block(title=title, text=text, time=time)


def _get_newest_diagnoses(context: PatientContext) -> list[str]:
    options = list(get_diagnosis_options(context))
    return [option.value for option in options if (option.source, option.time) == (options[0].source, options[0].time)]


def _get_date_fields(time: str | None) -> dict[str, str]:
    """Return the year, month and day of `time` in the local time zone, or nothing if it is None."""
    if not (local_time := parse_timestamp(time)):
        return {}
    return dict(zip(("year", "month", "day"), local_time.date().isoformat().split("-"), strict=True))


def _render_template(template: str, fields: Mapping[str, str]) -> str:
    """Replace each {name} in `template` with its value in `fields`, leaving unknown placeholders unchanged."""
    return _PLACEHOLDER_PATTERN.sub(lambda match: fields.get(match[1], match[0]), template)
