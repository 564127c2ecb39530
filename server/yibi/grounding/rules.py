"""The schema of grounding.toml."""

import re
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, Field

from yibi.text.rules import PatternList, RuleFile, WordList


def _expand_keys(table: dict[str, list[str]]) -> dict[str, list[str]]:
    """Return `table` with an entry for each space-separated word of its keys."""
    expanded: dict[str, list[str]] = {}
    for words, terms in table.items():
        for word in words.split():
            expanded.setdefault(word, []).extend(terms)
    return expanded


TermTable = Annotated[dict[str, WordList], AfterValidator(_expand_keys)]


class AgeRestriction(RuleFile):
    """`words` fit only patients from `min_years` to just under `max_years`."""

    words: WordList
    min_years: float = Field(default=0, alias="min")
    max_years: float = Field(default=200, alias="max")


class GroundingRules(RuleFile):
    """The allowlists and tables that grounding.toml documents."""

    subjects: WordList
    subject_synonyms: list[WordList]
    regions: WordList
    attributes: WordList
    normal_pattern: PatternList = Field(alias="normal")
    neutral_pattern: PatternList = Field(alias="neutral")
    advice_pattern: PatternList = Field(alias="advice")
    advice_end_pattern: PatternList = Field(alias="advice_ends")
    general_advice_pattern: PatternList = Field(alias="general_advice")
    connectors: WordList
    presupposing_pattern: PatternList = Field(alias="presupposing")
    dependent_pattern: PatternList = Field(alias="dependent")
    incomplete_pattern: PatternList = Field(alias="incomplete")
    history_pattern: PatternList = Field(alias="history")
    outcome_pattern: PatternList = Field(alias="outcome")
    topics: list[re.Pattern[str]]
    test_finding_pattern: PatternList = Field(alias="test_findings")
    department_pattern: PatternList = Field(alias="departments")
    measured_subjects: WordList = Field(alias="measured")
    dimension_pattern: PatternList = Field(alias="dimensions")
    local_signs: WordList
    bedside_sections: WordList
    result_sections: WordList
    complaint_sections: WordList
    narrative_sections: WordList
    course_sections: WordList
    current_sections: WordList
    discharge_sections: WordList
    evidence: TermTable
    requirements: TermTable
    exclusions: TermTable
    lasting_exclusions: TermTable
    age_restrictions: list[AgeRestriction] = Field(alias="ages")

    @cached_property
    def neutral_words(self) -> frozenset[str]:
        """The words that state no fact on their own."""
        return frozenset(self.subjects + self.attributes + self.connectors)
