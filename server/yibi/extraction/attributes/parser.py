"""The attribute parsers of a data directory, and the lookup of an entity's attributes."""

import re
from functools import lru_cache
from typing import TypedDict

from pydantic import Field

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import Entity
from yibi.extraction.attributes.dosages import Dosage, DosageParser
from yibi.extraction.attributes.measurement_names import MeasurementNames
from yibi.extraction.attributes.measurements import MeasurementParser
from yibi.extraction.attributes.rules import AttributeRules
from yibi.extraction.attributes.scanning import scan_text
from yibi.text.rules import RuleFile

_CACHE_SIZE = 2048
_MAX_SITE_LENGTH = 8  # characters between a side and the entity that it qualifies
_SIDE_PATTERN = re.compile("[左右]|双|两(?=侧|[肺肾眼耳手足下上])")
_SITE_PATTERN = re.compile(r"(?:(?![及和与伴无未后时])[一-鿿])*")
_QUALITATIVE_RESULT_PATTERN = re.compile(r"[ :为呈示]{0,2}\(?(弱?阳性|阴性|[1-4]\+|\+{1,4}|±|(?<=\()-(?=\)))")


class ValueRules(RuleFile):
    """The schema of values.toml."""

    synonyms: dict[str, list[str]] = Field(default={})
    fallback_labels: dict[str, list[str]] = Field(default={}, alias="stand_ins")


class Attributes(TypedDict, total=False):
    """The typed attributes of a fact, named as in `ClinicalFact`."""

    value: str | None
    dose: str | None
    frequency: str | None
    route: str | None
    laterality: str | None


class AttributeParser:
    """Parses values with the rules of `data_directory`, and caches the results by text."""

    def __init__(self, data_directory: DataDirectory) -> None:
        rules = data_directory.load_rules("attributes", AttributeRules)
        value_rules = data_directory.load_rules("values", ValueRules)
        self.fallback_labels = value_rules.fallback_labels
        self.names = MeasurementNames(rules, value_rules.synonyms)
        self.measurement_parser = MeasurementParser(rules, self.names)
        self.dosage_parser = DosageParser(rules)
        self.get_concept = lru_cache(_CACHE_SIZE)(self.names.get_concept)
        self.parse_measurements = lru_cache(_CACHE_SIZE)(self.measurement_parser.parse_measurements)
        self.parse_dosages = lru_cache(_CACHE_SIZE)(self.dosage_parser.parse_dosages)

    def get_attributes(self, text: str, entity: Entity) -> Attributes:
        """Return the attributes that `text`, which is at most a few sentences long, gives for `entity`."""
        if entity.type == "medication":
            dosages = (dosage for dosage in self.parse_dosages(text) if _is_named_by(dosage, entity))
            return next(map(get_dosage_attributes, dosages), Attributes())
        if entity.type == "test" and (match := _QUALITATIVE_RESULT_PATTERN.match(scan_text(text).text, entity.end)):
            return {"value": match[1]}
        return {"laterality": _find_laterality(text, entity)}


def get_dosage_attributes(dosage: Dosage) -> Attributes:
    """Return the attributes of the drug that has `dosage`."""
    return {"dose": dosage.dose, "frequency": dosage.frequency, "route": dosage.route}


def _is_named_by(dosage: Dosage, entity: Entity) -> bool:
    """Return whether `entity` is the last drug in the name of `dosage`, which may add a dosage form to it."""
    return dosage.name_start < entity.end and entity.start < dosage.name_end <= entity.end + len("钙肠溶胶囊")


def _find_laterality(text: str, entity: Entity) -> str | None:
    """Return left, right or bilateral if `entity` contains a side or directly follows a site that has one."""
    masked_text, spans = scan_text(text)
    side_offsets = {span.start for span in spans if span.label == "侧"}  # excludes 左心室 and 左右
    sides = {
        match[0]
        for match in _SIDE_PATTERN.finditer(masked_text, max(entity.start - _MAX_SITE_LENGTH, 0), entity.end + 1)
        if match.start() < entity.end
        and (match[0] in "双两" or match.start() in side_offsets)
        and (match.start() >= entity.start or _SITE_PATTERN.fullmatch(masked_text, match.start(), entity.start))
    }
    return {"左": "left", "右": "right"}.get(sides.pop(), "bilateral") if len(sides) == 1 else None
