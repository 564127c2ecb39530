"""Finds what a clause asserts, independently of any patient.

Each character gets a tag from the allowlists in grounding.toml. What no list covers is a claim, which needs evidence.
So a fact that the tagger misses, or that a site's model labels differently, is still caught.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from yibi.extraction.annotations import EntitySpan, EntityType
from yibi.extraction.assertions import AssertionClassifier
from yibi.grounding.rules import GroundingRules
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import build_alternation
from yibi.text.slots import ENTITY_SLOT_LABELS, SLOT_PATTERN

LABEL_PUNCTUATION = ("：", ":")
GENERAL_NORMALITY_PATTERN = re.compile("正常|异常")

_CACHE_SIZE = 16_384
_MIN_PHRASE_LENGTH = 4  # a normal phrase of this length names its own subject: 步入病房

# Character tags. The patterns below match the string of tags.
_UNKNOWN, _SUBJECT, _ATTRIBUTE, _NORMAL, _NEGATED = "?", "s", "a", "n", "g"
_NEUTRAL, _ADVICE, _CONNECTOR, _VALUE, _ENTITY_SLOT, _PUNCTUATION = "u", "v", "c", "#", "e", " "
_CLAIM_PATTERN = re.compile(r"(?<![sa?n])[san]*+\?[sa?n]*")
_NEGATED_RUN_PATTERN = re.compile("g+")

# In the compact form of a clause, which the rules match, each slot is one character.
_VALUE_MARK, _ENTITY_MARK, _SIDE_MARK = "#", "〔", "侧"
_VALUE_PATTERN = re.compile(
    r"#(?:[-~/×x*.#\d^]| (?=[a-z])|[a-zμ%℃°]|[个余多><]|小时|分钟|[秒年月周天日岁次分级片粒袋支])*"
)
_PUNCTUATION_PATTERN = re.compile(r"[^\w#〔+?↑↓*-]")
_RESULT_CUE_PATTERN = re.compile("示|较前|[上下][升降]|升高|降低")
_LIST_ITEM_SEPARATOR_PATTERN = re.compile(r"[\W及和或与等]|明显|确切|其[他它]")
_LIST_ITEM_AFFIX_PATTERN = re.compile(r"^(?:否认|没有|不伴|无|未[闻触扪探]?[见及诉]?|发现|有|伴)+|(?:疾?病?史|症状)$")


class Claim(NamedTuple):
    """The span of a clause that asserts `term`. `entity_type` is None unless the term is one recognized entity."""

    start: int
    end: int
    term: str
    entity_type: EntityType | None


class ParsedClause(NamedTuple):
    """What one clause asserts.

    Attributes:
        claims: The assertions that need evidence in the record.
        negated_terms: The items that it denies.
        subjects: The organs and functions that it describes.
        topics: What it is about. Two clauses with a common topic repeat each other.
        is_normal: Whether it states a normal or negative finding.
        is_history: Whether it is about the past.
        is_advice: Whether it gives advice.
        has_role: Whether its other words give its claims a role: 门诊以X收入院, 配偶患有X.
        needs_subject: Whether it describes the subject of the clause before it: 无压痛, 每日1次.
        is_incomplete: Whether it cannot end a sentence: 查体：, 自发病以来.
        governs_sentence: Whether the rest of its sentence is about it: a label, a test or a condition (如出现黑便).
    """

    claims: tuple[Claim, ...]
    negated_terms: tuple[str, ...]
    subjects: frozenset[str]
    topics: frozenset[str]
    is_normal: bool
    is_history: bool
    is_advice: bool
    has_role: bool
    needs_subject: bool
    is_incomplete: bool
    governs_sentence: bool


class ClauseParser:
    """Parses clauses with the allowlists of `rules`, and the negation scopes of `assertion_classifier`."""

    def __init__(self, rules: GroundingRules, assertion_classifier: AssertionClassifier) -> None:
        self._rules, self._assertion_classifier = rules, assertion_classifier
        self._tag_by_word = (
            dict.fromkeys(rules.connectors, _CONNECTOR)
            | dict.fromkeys(rules.attributes, _ATTRIBUTE)
            | dict.fromkeys(rules.subjects + rules.measured_subjects, _SUBJECT)
        )
        self._subject_by_synonym = {word: group[0] for group in rules.subject_synonyms for word in group}
        self._word_pattern = re.compile(build_alternation(self._tag_by_word))
        self._evidence_term_pattern = re.compile(build_alternation(rules.evidence))
        self._measured_pattern = re.compile(build_alternation(rules.measured_subjects))
        self._local_sign_pattern = re.compile(build_alternation(rules.local_signs))
        self.parse_clause = lru_cache(_CACHE_SIZE)(self._parse_clause)

    def _parse_clause(
        self, text: str, entities: tuple[EntitySpan, ...], is_label: bool, allows_advice: bool
    ) -> ParsedClause:
        """Return what `text`, with its tagged `entities`, asserts.

        If `is_label`, a colon follows it. Unless `allows_advice`, 复查X reports an event.
        """
        compact_text, offsets = _compact_slots(normalize_width_and_case(text))
        index_by_offset = {offset: index for index, offset in enumerate(offsets)}
        compact_entities = [
            entity._replace(start=index_by_offset[entity.start], end=index_by_offset[entity.end])
            for entity in entities
            if entity.start in index_by_offset and entity.end in index_by_offset
        ]
        fact_entities = [entity for entity in compact_entities if entity.type != "anatomy"]
        tags, subjects = self._tag_characters(compact_text, compact_entities, allows_advice)
        is_advice = _ADVICE in tags
        for entity in fact_entities:
            if self._is_asserted(entity, compact_text, tags):
                tags = _set_tags(tags, entity.start, entity.end, _UNKNOWN, keep=_VALUE + _ENTITY_SLOT + _PUNCTUATION)
        for match in self._evidence_term_pattern.finditer(compact_text):
            if tags[match.start()] != _NEGATED:
                tags = _set_tags(tags, *match.span(), _UNKNOWN)
                fact_entities.append(EntitySpan(*match.span(), "treatment", "present"))

        is_normal = _NORMAL in tags or _NEGATED in tags
        claims = [self._build_claim(compact_text, match, fact_entities) for match in _CLAIM_PATTERN.finditer(tags)]
        if self._is_opaque(compact_text, tags, is_described=is_normal or is_advice or is_label or bool(claims)):
            claims = [Claim(0, len(compact_text), compact_text, None)]
        negated_terms = tuple(_split_negated_terms(compact_text, tags))
        is_incomplete = not is_normal and (is_label or bool(self._rules.incomplete_pattern.search(compact_text)))
        is_history = bool(self._rules.history_pattern.search(compact_text))
        has_topic = (
            subjects
            or any(claim.entity_type not in (None, "test_result") for claim in claims)
            or is_advice
            or _NEUTRAL in tags
            or _ENTITY_SLOT in tags
            or is_history
            or _NORMAL * _MIN_PHRASE_LENGTH in tags
            or not all(map(self._local_sign_pattern.search, negated_terms))
        )
        return ParsedClause(
            claims=tuple(claim._replace(start=offsets[claim.start], end=offsets[claim.end]) for claim in claims),
            negated_terms=negated_terms,
            subjects=frozenset(subjects),
            topics=frozenset(self._find_topics(compact_text, claims, negated_terms, subjects)),
            is_normal=is_normal,
            is_history=is_history,
            is_advice=is_advice,
            has_role=not is_advice and (_NEUTRAL in tags or _SUBJECT in _CLAIM_PATTERN.sub("", tags)),
            is_incomplete=is_incomplete,
            governs_sentence=is_incomplete
            or any(entity.type == "test" for entity in fact_entities if _UNKNOWN in tags[entity.start : entity.end]),
            needs_subject=not has_topic or bool(self._rules.dependent_pattern.match(compact_text)),
        )

    def _tag_characters(self, text: str, entities: list[EntitySpan], allows_advice: bool) -> tuple[str, list[str]]:
        """Return the tag of each character of the compact `text`, and its subject words outside negation scopes."""
        rules, tags, words = self._rules, _UNKNOWN * len(text), []
        negated_starts = {entity.start for entity in entities if entity.assertion == "absent"}
        for start, end in self._assertion_classifier.find_negation_scopes(text, negated_starts):
            tags = _set_tags(tags, start, end, _NEGATED)
        for start, end, entity_type, _ in entities:
            if entity_type == "anatomy" and not self._word_pattern.search(text, start, end):
                words.append((start, text[start:end]))
            if entity_type == "anatomy":
                tags = _set_tags(tags, start, end, _SUBJECT, keep=_NEGATED)
        for match in self._word_pattern.finditer(text):
            words.append((match.start(), match[0]))
            tags = _set_tags(tags, *match.span(), self._tag_by_word[match[0]], keep=_NEGATED)
        for pattern, tag, kept_tags in (
            (_PUNCTUATION_PATTERN, _PUNCTUATION, _NEGATED),
            (_VALUE_PATTERN, _VALUE, _NEGATED),
            (rules.normal_pattern, _NORMAL, _NEGATED + _SUBJECT),
            (rules.neutral_pattern, _NEUTRAL, _NEGATED),
            (rules.dimension_pattern, _ATTRIBUTE, _NEGATED + _VALUE),
        ):
            for match in pattern.finditer(text):
                tags = _set_tags(tags, *match.span(), tag, keep=kept_tags)
        if allows_advice and (cue := rules.advice_pattern.search(text)) and not _reports_result(text, tags, cue):
            end_match = rules.advice_end_pattern.search(text, cue.end())
            tags = _set_tags(
                tags, cue.start(), end_match.start() if end_match else len(text), _ADVICE, keep=_PUNCTUATION
            )
        tags = "".join(
            _ENTITY_SLOT if character == _ENTITY_MARK else tag for character, tag in zip(text, tags, strict=True)
        )
        return tags, [self._subject_by_synonym.get(word, word) for start, word in words if tags[start] == _SUBJECT]

    def _find_topics(
        self, text: str, claims: list[Claim], negated_terms: tuple[str, ...], subjects: list[str]
    ) -> Iterator[str]:
        yield from (pattern.pattern for pattern in self._rules.topics if pattern.search(text))
        yield from (term for term in negated_terms if not self._local_sign_pattern.search(term))
        yield from (claim.term.rstrip("病症") for claim in claims)
        if not negated_terms or any(map(GENERAL_NORMALITY_PATTERN.search, negated_terms)):
            yield from (subject for subject in subjects if subject not in self._rules.regions)

    def _is_opaque(self, text: str, tags: str, is_described: bool) -> bool:
        """Return whether `text` as a whole is one claim, although the allowlists may cover each of its words.

        Allowed words can combine into a fact: 肝肋下#cm, 于#就诊于我院.
        """
        if self._rules.presupposing_pattern.search(text):
            return True
        has_subject = _SUBJECT in tags or _ATTRIBUTE in tags
        if _VALUE in tags and (has_subject or _NEUTRAL in tags) and {_UNKNOWN, _ENTITY_SLOT}.isdisjoint(tags):
            is_organ_size = _SUBJECT in tags and self._rules.dimension_pattern.search(text)
            return not (is_organ_size or self._measured_pattern.search(text) or _NORMAL in tags)
        return has_subject and not is_described and _NEUTRAL not in tags

    def _is_asserted(self, entity: EntitySpan, text: str, tags: str) -> bool:
        """Return whether `entity` in `text` is a fact, although the allowlists may cover its characters."""
        entity_tags = set(tags[entity.start : entity.end])
        if entity.type not in ("disease", "medication", "treatment") or entity.assertion == "absent":
            return False
        if _ADVICE in entity_tags:
            is_general = self._rules.general_advice_pattern.search(text, 0, entity.end)
            is_hypothetical = entity.type == "disease" and entity.assertion == "conditional"
            return entity.type == "medication" or not (is_general or is_hypothetical)
        return _UNKNOWN in entity_tags or entity_tags <= {_SUBJECT, _ATTRIBUTE}

    def _build_claim(self, text: str, match: re.Match[str], entities: Iterable[EntitySpan]) -> Claim:
        """Return the claim at `match`, a run of tags. It is typed if entities of one type cover its unknown words."""
        start, end = match.span()
        overlapping = [entity for entity in entities if entity.start < end and start < entity.end]
        is_covered = all(
            any(entity.start <= index < entity.end for entity in overlapping)
            for index, tag in enumerate(match[0], start)
            if tag == _UNKNOWN
        )
        types: set[EntityType] = {"disease" if entity.type == "disease_type" else entity.type for entity in overlapping}
        if types == {"disease", "symptom"}:
            types = {"disease"}
        is_certain = all(entity.assertion in ("present", "history") for entity in overlapping)
        is_typed = is_covered and is_certain and len(types) == 1 and _NORMAL not in match[0]
        return Claim(start, end, text[start:end].lstrip(_SIDE_MARK), types.pop() if is_typed else None)


def _compact_slots(text: str) -> tuple[str, list[int]]:
    """Return `text` with each slot as one character, and the original offset of each character and of the end."""
    characters, offsets, position = [], [], 0
    while position < len(text):
        offsets.append(position)
        if slot := SLOT_PATTERN.match(text, position):
            is_entity = slot[1] in ENTITY_SLOT_LABELS.values()
            characters.append(_ENTITY_MARK if is_entity else _SIDE_MARK if slot[1] == "侧" else _VALUE_MARK)
        else:
            characters.append(text[position])
        position = slot.end() if slot else position + 1
    return "".join(characters), [*offsets, len(text)]


def _set_tags(tags: str, start: int, end: int, tag: str, keep: str = "") -> str:
    """Return `tags` with `tag` from `start` to `end`, except where the current tag is in `keep`."""
    return tags[:start] + "".join(old if old in keep else tag for old in tags[start:end]) + tags[end:]


def _reports_result(text: str, tags: str, advice_match: re.Match[str]) -> bool:
    """Return whether what follows an advice cue is a result: 复查血红蛋白#g/l, 复查ct未见异常."""
    rest_tags = tags[advice_match.end() :]
    has_result = (
        _VALUE in rest_tags
        or rest_tags.endswith((_NEGATED, _NORMAL))
        or _RESULT_CUE_PATTERN.search(text, advice_match.end())
    )
    return bool(has_result) and advice_match[0].endswith(("复查", "监测", "观察"))


def _split_negated_terms(text: str, tags: str) -> Iterator[str]:
    """Yield the items in the negation scopes of `text`, without the cue."""
    for match in _NEGATED_RUN_PATTERN.finditer(tags):
        for item in _LIST_ITEM_SEPARATOR_PATTERN.split(text[match.start() : match.end()]):
            if len(term := _LIST_ITEM_AFFIX_PATTERN.sub("", item)) > 1:
                yield term
