"""Parses a patient's allergies from the structured list and from notes, with the drugs that each contraindicates."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from yibi.core.rule_files import split_words
from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.chunks import CHUNK_CACHE_SIZE, RecordChunk
from yibi.patient.mentions import TermMatcher, classify_mentions, get_clause_before, get_sentence_before
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import NEVER_MATCHING_PATTERN, PatternList, RuleFile, WordList

ALLERGY_LIST_SOURCE = "过敏史"

REACTION_PATTERN = re.compile(
    r"(?<!抗)过敏(?![原源试]|性(?!休克|反应|皮疹)|反应?者|者)|过敏[原源](?= ?[:为是])"
    r"|(?:皮试|过敏试验)(?:结果)?[ :为呈示]{0,2}(?:\(?\+|\(?强?阳性)|allerg(?:y|ies|ic)"
)
ALLERGY_HEADING_PATTERN = re.compile(
    r"(?:过敏(?:史|药[物品]|[原源]|物质?)?(?:名称)? ?:\s?|过敏(?:药[物品]|[原源])[为是有]"
    r"|allerg(?:y|ies|ic)(?: to |: ?))([^。;\n]{1,120})"
)
_CUE_PATTERN = re.compile("过敏|皮试|allerg", re.IGNORECASE)
_ALLERGEN_PHRASE_PATTERN = re.compile(r"(?:对|(?<![^ 往者诉])有)[\"“]?([^对\"”]{2,60}?)[\"”]?[均有]?$")
_EXCEPTION_PATTERN = re.compile(r"除了?对?([^,;。\n除]{2,40}?)(?:过敏)?[以之]?外,?[^,;。\n]{0,16}$")
_APPOSITION_PATTERN = re.compile(r"过敏史?(?: |\(|,(?:具体)?(?:药物)?[为是系])([^,;。\n)]{2,60})")
_ALLERGEN_SEPARATOR_PATTERN = re.compile(r"[、,;:/及和与或\s\"“”()\[\]?。]|过敏史?|皮试(?:阳性)?")
_RELATIVE_PATTERN = re.compile(r"(?:[父母兄弟姐妹]|家族|家人|配偶|儿子|女儿)(?:(?!患[者儿]|本人|诉).)*$")
_MAX_ENTRY_LENGTH = 200
_PATIENT_CACHE_SIZE = 256


class AllergyRules(RuleFile):
    """The schema of allergy.toml."""

    drug_classes: dict[str, WordList] = Field(alias="classes")
    synonym_groups: list[WordList] = Field(alias="same_drug")
    drug_families: dict[str, WordList] = Field(alias="families")
    cross_reactions: dict[str, WordList]
    excluded_terms: WordList = Field(alias="look_alikes")
    name_affix_pattern: PatternList = Field(alias="trimmed")
    non_drug_pattern: PatternList = Field(alias="not_drugs")
    drug_name_pattern: PatternList = Field(alias="drug_like")
    no_allergy_pattern: PatternList = Field(alias="no_allergy")
    withheld_prefix_pattern: PatternList = Field(alias="not_given_before")
    withheld_suffix_pattern: PatternList = Field(alias="not_given_after")
    order_prefix_pattern: PatternList = Field(default=NEVER_MATCHING_PATTERN, alias="given_before")
    order_suffix_pattern: PatternList = Field(default=NEVER_MATCHING_PATTERN, alias="given_after")
    reaction_pattern: PatternList = Field(default=NEVER_MATCHING_PATTERN, alias="reactions")
    reaction_link_pattern: PatternList = Field(default=NEVER_MATCHING_PATTERN, alias="reaction_links")

    @model_validator(mode="after")
    def _validate_family_members(self) -> Self:
        class_names = {name for members in self.drug_families.values() for name in members}
        if undefined_names := class_names - self.drug_classes.keys():
            raise ValueError(f"families: {min(undefined_names)} is not a key of [classes]")
        return self


class Allergy(NamedTuple):
    """One allergen, and the part of the record that states it."""

    name: str
    drug_terms: frozenset[str]  # every name of the drug and of the members of its class; empty for a food
    cross_reactive_terms: frozenset[str]
    source: str


class AllergyStatement(NamedTuple):
    """The normalized `name` of an allergen, and its span in the text that states it."""

    name: str
    start: int
    end: int


class ReactionMention(NamedTuple):
    """A statement that the patient has an allergy or, if `is_negated`, has none."""

    start: int
    end: int
    is_negated: bool


class PatientAllergies:
    """One patient's `allergies`, indexed by drug term. A direct allergy takes precedence over a cross-reaction."""

    def __init__(self, allergies: list[Allergy], excluded_terms: list[str]) -> None:
        self.entries = allergies
        self.by_term = {term: allergy for allergy in reversed(allergies) for term in allergy.cross_reactive_terms}
        self.by_term |= {term: allergy for allergy in reversed(allergies) for term in allergy.drug_terms}
        self._matcher = TermMatcher(self.by_term, excluded_terms) if self.by_term else None

    def find_drug_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the span of each contraindicated or cross-reactive drug in normalized `text`."""
        return self._matcher.find_spans(text) if self._matcher else []


class AllergyParser:
    """Finds allergy statements, and expands each allergen with the drug classes and synonyms of `rules`."""

    def __init__(self, rules: AllergyRules, assertion_classifier: AssertionClassifier) -> None:
        self.rules, self._assertion_classifier = rules, assertion_classifier
        self._related_terms: dict[str, frozenset[str]] = {}
        for group in (*rules.drug_classes.values(), *rules.synonym_groups):
            self._related_terms |= {term: self._related_terms.get(term, frozenset()).union(group) for term in group}
        for family, class_names in rules.drug_families.items():
            family_terms = frozenset[str]().union(*(rules.drug_classes[name] for name in class_names))
            self._related_terms[normalize_width_and_case(family)] = family_terms
        self._cross_reactive_terms: dict[str, list[str]] = {}
        for allergens, cross_reactive_drugs in rules.cross_reactions.items():
            for drug in split_words(normalize_width_and_case(allergens)):
                self._cross_reactive_terms.setdefault(drug, []).extend(cross_reactive_drugs)
                self._related_terms.setdefault(drug, frozenset({drug}))
        self._drug_matcher = TermMatcher(self._related_terms, rules.excluded_terms)
        self._parse_chunk_cached = lru_cache(CHUNK_CACHE_SIZE)(self._parse_chunk)
        self.get_allergies = lru_cache(_PATIENT_CACHE_SIZE)(self._build_allergies)

    def parse_chunk(self, chunk: RecordChunk) -> list[AllergyStatement]:
        """Return the allergies that `chunk` affirms. In the allergy list or section, a bare name is an allergy."""
        is_list = chunk.source.startswith("过敏")
        if is_list or _CUE_PATTERN.search(chunk.text) or self.rules.reaction_pattern.search(chunk.text):
            return self._parse_chunk_cached(chunk.text, is_list, chunk.source == "家族史")
        return []

    def find_statements(self, text: str, is_family_history: bool = False) -> Iterator[AllergyStatement]:
        """Yield each allergy of the patient that the normalized prose `text` affirms."""
        for start, _, is_negated in self.find_reactions(text):
            if is_family_history and _RELATIVE_PATTERN.search(get_sentence_before(text, start)):
                continue
            left_context = get_sentence_before(text, start)
            if exception_match := _EXCEPTION_PATTERN.search(left_context):
                offset = start - len(left_context)
                yield from self._split_allergens(
                    text, offset + exception_match.start(1), offset + exception_match.end(1)
                )
            elif not is_negated:
                yield from self._find_allergens(text, start)
        if not is_family_history:
            yield from self._find_reaction_causes(text)

    def find_reactions(self, text: str) -> Iterator[ReactionMention]:
        """Yield each statement in normalized `text` that affirms or negates an allergy of the patient."""
        spans = [match.span() for match in REACTION_PATTERN.finditer(text)]
        for start, end, _, assertion in classify_mentions(self._assertion_classifier, text, spans, "disease"):
            # A suspected allergy counts, but a question or a warning does not.
            is_suspected = assertion == "possible" and bool(
                re.search("疑|考虑|可能|除外|排除", get_sentence_before(text, end + 6))
            )
            is_suspected |= assertion == "possible" and text.startswith("?", end)
            if is_suspected or assertion in ("present", "history", "absent"):
                heading_match = ALLERGY_HEADING_PATTERN.match(text, start)
                has_negative_value = bool(heading_match and self.rules.no_allergy_pattern.match(heading_match[1]))
                yield ReactionMention(start, end, assertion == "absent" or has_negative_value)

    def find_drugs(self, text: str) -> list[str]:
        """Return the drug terms of the rules that occur in normalized `text`, in order."""
        return [text[start:end] for start, end in self._drug_matcher.find_spans(text)]

    def _parse_chunk(self, chunk_text: str, is_list: bool, is_family_history: bool) -> list[AllergyStatement]:
        prose = convert_to_prose(normalize_width_and_case(chunk_text))
        text = prose.text
        statements = list(self.find_statements(text, is_family_history))
        if is_list:
            negated_offsets = [reaction.start for reaction in self.find_reactions(text) if reaction.is_negated]
            for clause in re.finditer(r"[^,;。\n]+", text):
                offsets = [*negated_offsets, *(statement.start for statement in statements)]
                is_parsed = any(clause.start() <= offset < clause.end() for offset in offsets)
                if (not is_parsed or not _CUE_PATTERN.search(clause[0])) and not clause[0].startswith("除"):
                    statements += self._split_allergens(text, *clause.span())
        return [
            AllergyStatement(name, *prose.get_source_span(start, end)) for name, start, end in dict.fromkeys(statements)
        ]

    def _find_allergens(self, text: str, offset: int) -> list[AllergyStatement]:
        """Return the allergens of the affirmed reaction word at `offset` in `text`."""
        left_context = get_clause_before(text, offset)
        clause_start = offset - len(left_context)
        if heading_match := ALLERGY_HEADING_PATTERN.match(text, offset):
            statements: list[AllergyStatement] = []
            for clause in re.compile("[^,]+").finditer(text, *heading_match.span(1)):
                names = self._split_allergens(text, *clause.span())
                is_bare_list = all(item.name in self._related_terms for item in names)
                if not statements or is_bare_list:
                    statements += names
                if statements and not is_bare_list and statements[-1].end <= clause.start():
                    break
            return statements + self._find_drug_statements(text, clause_start, offset)
        if phrase_match := _ALLERGEN_PHRASE_PATTERN.search(left_context):
            statements = self._split_allergens(text, *(clause_start + index for index in phrase_match.span(1)))
        else:
            statements = self._find_drug_statements(text, clause_start, offset)
        if not statements and (apposition_match := _APPOSITION_PATTERN.match(text, offset)):
            return self._find_drug_statements(text, *apposition_match.span(1))
        if not statements and self.rules.drug_name_pattern.search(left_context):
            return [AllergyStatement(left_context, clause_start, offset)]
        # A list may be separated by commas: 对青霉素，头孢过敏.
        while statements and statements[0].start == clause_start and text[clause_start - 1 : clause_start] == ",":
            end = clause_start - 1
            clause_start = end - len(get_clause_before(text, end))
            start = max(text.rfind("对", clause_start, end) + 1, clause_start)
            names = self._split_allergens(text, start, end)
            if _CUE_PATTERN.search(text, start, end) or not all(item.name in self._related_terms for item in names):
                break
            statements = names + statements
        return statements

    def _find_reaction_causes(self, text: str) -> Iterator[AllergyStatement]:
        """Yield each drug in `text` that a reaction directly follows: 用青霉素后出现休克."""
        for reaction in self.rules.reaction_pattern.finditer(text):
            sentence_start = reaction.start() - len(get_sentence_before(text, reaction.start()))
            drugs = self._find_drug_statements(text, sentence_start, reaction.start())
            if drugs and self.rules.reaction_link_pattern.fullmatch(text, drugs[-1].end, reaction.start()):
                [mention] = classify_mentions(self._assertion_classifier, text, [reaction.span()], "symptom")
                if mention.assertion in ("present", "history") and not _RELATIVE_PATTERN.search(
                    text[sentence_start : drugs[-1].start]
                ):
                    yield drugs[-1]

    def _find_drug_statements(self, text: str, start: int, end: int) -> list[AllergyStatement]:
        """Return a statement for each drug term of the rules in `text[start:end]`."""
        spans = [(start + left, start + right) for left, right in self._drug_matcher.find_spans(text[start:end])]
        return [AllergyStatement(text[left:right], left, right) for left, right in spans]

    def _split_allergens(self, text: str, start: int, end: int) -> list[AllergyStatement]:
        """Return the allergens listed in `text[start:end]`, without affixes such as the dosage form."""
        entry, statements = text[start : min(end, start + _MAX_ENTRY_LENGTH)], []
        if self.rules.no_allergy_pattern.match(entry.strip()):
            return []
        for part in _ALLERGEN_SEPARATOR_PATTERN.split(entry):
            name = self.rules.name_affix_pattern.sub("", part)
            is_name = len(name) > 1 and name[0].isalpha() and not self.rules.no_allergy_pattern.match(name)
            if name in self._related_terms or is_name or (name and self.rules.non_drug_pattern.fullmatch(name)):
                name_start = start + max(entry.find(name), 0)
                statements.append(AllergyStatement(name, name_start, min(name_start + len(name), end)))
        return statements

    def _build_allergies(self, names_and_sources: tuple[tuple[str, str], ...]) -> PatientAllergies:
        return PatientAllergies([self._build_allergy(*item) for item in names_and_sources], self.rules.excluded_terms)

    def _build_allergy(self, name: str, source: str) -> Allergy:
        drugs = self.find_drugs(name)
        drug_terms = frozenset[str]().union(*(self._related_terms[drug] for drug in drugs))
        if not drug_terms and not self.rules.non_drug_pattern.search(name):
            drug_terms = frozenset({name})
        cross_reactive_terms = frozenset(term for drug in drugs for term in self._cross_reactive_terms.get(drug, ()))
        return Allergy(name, drug_terms, cross_reactive_terms, source)
