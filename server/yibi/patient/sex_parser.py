"""Finds sex-specific terms that refer to the patient, and infers the patient's sex and age from the text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from pydantic import Field

from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.chunks import CHUNK_CACHE_SIZE, RecordChunk
from yibi.patient.mentions import (
    TermMatcher,
    classify_mentions,
    get_clause_before,
    get_sentence_after,
    get_sentence_before,
)
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import PatternList, RuleFile, WordList, build_alternation
from yibi.text.segmentation import Span

type Sex = Literal["male", "female"]

SEX_LABELS: dict[Sex, str] = {"male": "男", "female": "女"}
_EXPLICIT_SEX_PATTERN = re.compile(
    r"(?:性别[: ]{0,3}|(?:患者|病人|患儿)[系为]?[:, ]{0,2}(?:[老中青]年)?|岁[, ]{0,2}(?:[老中青]年)?|[老中青]年)"
    r"([男女])(?=性?(?:\W|\d|$|患|病))"
    r"|(?<![^\W该名位])([男女])(?=性?[, ]{1,2}\d{1,3} ?岁|性(?:患者|病人|患儿|病儿))"
    r"|(孕)\d{1,2} ?产\d|(?<![a-z\d])(g)\d{1,2} ?p\d"
)
_AGE_PATTERN = re.compile(
    r"(?:年龄[: ]{0,3}|(?:患者|病人|患儿)(?:[, ]{0,2}[男女]性?)?[, ]{0,2}|(?<![^\W该名位])[男女]性?[, ]{1,2})"
    r"(\d{1,3} ?周?岁)(?![时起开后前结初绝停])"
    r"|(?:年龄[: ]{0,3}|(?<!\w)[男女]性?[, ]{1,2})(\d{1,2} ?(?:个?月|天|小时))(?![余多]?前|\d+[日号])"
    r"|(?<!\d)(\d{1,3} ?岁)[, ]?(?:[老中青]年)?[男女](?:性|童|\W)"
)


class SexRules(RuleFile):
    """The schema of sex.toml."""

    male_terms: WordList = Field(alias="male")
    female_terms: WordList = Field(alias="female")
    male_spouse_terms: WordList = Field(default=[], alias="spouse_of_male")
    female_spouse_terms: WordList = Field(default=[], alias="spouse_of_female")
    excluded_terms: WordList = Field(alias="look_alikes")
    other_experiencer_pattern: PatternList = Field(alias="someone_else")
    birth_context_pattern: PatternList = Field(alias="birth")


class SexParser:
    """Matches the sex-specific terms of `rules`."""

    def __init__(self, rules: SexRules, assertion_classifier: AssertionClassifier) -> None:
        self._rules, self._assertion_classifier = rules, assertion_classifier
        self.sex_by_term: dict[str, Sex] = dict.fromkeys(rules.male_terms, "male")
        self.sex_by_term |= dict.fromkeys(rules.female_terms, "female")
        self.sex_by_term |= {label: sex for sex, label in SEX_LABELS.items()}
        self.sex_by_term |= {"孕": "female", "g": "female"}  # gravidity: 孕2产1, G2P1
        self.sex_by_term |= dict.fromkeys(rules.male_spouse_terms, "male")
        self.sex_by_term |= dict.fromkeys(rules.female_spouse_terms, "female")
        self._spouse_pattern = re.compile(build_alternation(rules.male_spouse_terms + rules.female_spouse_terms))
        self._matcher = TermMatcher(rules.male_terms + rules.female_terms, rules.excluded_terms)
        self._parse_chunk_cached = lru_cache(CHUNK_CACHE_SIZE)(self._parse_chunk)

    def infer_sex(self, chunks: Iterable[RecordChunk]) -> Sex | None:
        """Return the majority of explicit statements in `chunks`, else of distinct terms; None if tied or absent."""
        term_counts = Counter(term for chunk in chunks for term in self._parse_chunk_cached(chunk.text))
        explicit_counts = Counter(
            {self.sex_by_term[label]: term_counts[label] for label in SEX_LABELS.values() if label in term_counts}
        )
        ranking = (explicit_counts or Counter(self.sex_by_term[term] for term in term_counts)).most_common()
        return ranking[0][0] if len(ranking) == 1 or (ranking and ranking[0][1] > ranking[1][1]) else None

    def find_age(self, chunks: Iterable[RecordChunk]) -> str | None:
        """Return the first age that `chunks` state for the patient, with its unit, or None."""
        for chunk in chunks:
            if chunk.source in ("婚育史", "月经史") or not re.search("岁|年龄|[男女]", chunk.text):
                continue
            text = convert_to_prose(normalize_width_and_case(chunk.text)).text
            for match in _AGE_PATTERN.finditer(text):
                if not self._rules.other_experiencer_pattern.search(get_sentence_before(text, match.start())):
                    return match[match.lastindex or 0]
        return None

    def contains_sex_term(self, text: str) -> bool:
        """Return whether normalized `text` contains any sex-specific term, whomever it refers to."""
        return bool(
            re.search(r"[男女孕]|g\d", text) or self._spouse_pattern.search(text) or self._matcher.find_spans(text)
        )

    def find_patient_mentions(self, text: str) -> Iterator[Span]:
        """Yield the span of each sex-specific term in normalized `text` that refers to the patient.

        Negated terms are included: a male patient's note does not say 无阴道流血.
        """
        explicit_spans = [match.span(match.lastindex or 0) for match in _EXPLICIT_SEX_PATTERN.finditer(text)]
        spans = explicit_spans + self._matcher.find_spans(text)
        for match in self._spouse_pattern.finditer(text):
            if not re.search("[父母兄弟姐妹女子]", get_clause_before(text, match.start())):
                yield match.span()
        for start, end, _, assertion in classify_mentions(self._assertion_classifier, text, spans, "disease"):
            left_context = get_sentence_before(text, start)
            has_other_experiencer = assertion == "family" or self._rules.other_experiencer_pattern.search(left_context)
            sentence = left_context + text[start:end] + get_sentence_after(text, end)
            if not has_other_experiencer and not self._rules.birth_context_pattern.search(sentence):
                yield start, end

    def _parse_chunk(self, chunk_text: str) -> list[str]:
        text = convert_to_prose(normalize_width_and_case(chunk_text)).text
        return [text[start:end] for start, end in self.find_patient_mentions(text)]
