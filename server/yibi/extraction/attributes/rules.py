"""The schema of attributes.toml."""

from yibi.text.rules import PatternList, RuleFile, WordList


class AttributeRules(RuleFile):
    """The wording around results and dosages. The rule file describes each field."""

    connectors: WordList
    name_boundaries: PatternList
    name_modifiers: PatternList
    blood_panels: PatternList
    target_cues: PatternList
    target_suffixes: PatternList
    threshold_tests: WordList
    past_cues: PatternList
    present_cues: PatternList
    relative_cues: PatternList
    patient_cues: PatternList
    drug_boundaries: PatternList
    drug_prefixes: PatternList
    drug_forms: PatternList
    specimens: dict[str, PatternList]
