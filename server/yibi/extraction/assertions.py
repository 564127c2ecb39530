"""Rule-based assertion classification (present, absent, possible, history, family or conditional).

The rules in assertions.toml match a masked copy of the text, in which each mention is one placeholder character for its
type. So the 非 in 非小细胞肺癌 never triggers a rule, and a list of mentions needs only a short pattern.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from yibi.core.data_directory import DataDirectory
from yibi.extraction.annotations import Assertion, Entity, EntityType
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case
from yibi.text.rules import NEVER_MATCHING_PATTERN, PatternList, RuleFile, compile_pattern, join_patterns
from yibi.text.segmentation import SENTENCE_TERMINATORS, Span

_ENTITY_TYPES: tuple[EntityType, ...] = get_args(EntityType)
# Unicode noncharacters, which are reserved for internal use.
_PLACEHOLDERS = {name: chr(0xFDD0 + index) for index, name in enumerate([*_ENTITY_TYPES, "complaint"])}
# Short symptoms such as 发热 and 咳嗽 occur in lists, whereas signs with an anatomical site occur alone.
_MAX_COMPLAINT_LENGTH = 2
_MAX_SCOPE_LENGTH = 80  # characters searched for a cue before the end of a draft
_MENTION_PATTERN = f"[{''.join(_PLACEHOLDERS.values())}]"
_PATTERNS_BY_MACRO = _PLACEHOLDERS | {
    "mention": _MENTION_PATTERN,
    "symptom": f"[{_PLACEHOLDERS['symptom']}{_PLACEHOLDERS['complaint']}]",
}


def _expand_macros(pattern: str) -> str:
    """Return `pattern` with macros such as `<mention>` expanded.

    Raise `ValueError` if the pattern is invalid or matches the empty string.
    """
    if unknown_macros := set(re.findall(r"<(\w+)>", pattern)) - set(_PATTERNS_BY_MACRO):
        raise ValueError(f"unknown macro <{min(unknown_macros)}>; expected one of {', '.join(_PATTERNS_BY_MACRO)}")
    pattern = re.sub(r"<(\w+)>", lambda match: _PATTERNS_BY_MACRO[match[1]], pattern)
    compile_pattern(pattern)
    if compile_pattern(f"(?:{pattern})").fullmatch(""):  # It is later embedded in a group like this one.
        raise ValueError("the pattern matches empty text")
    return pattern


_RulePatterns = list[Annotated[str, AfterValidator(_expand_macros)]]


class AssertionRule(RuleFile):
    """A rule that assigns `assertion` to the mentions of `types` in the `scope` of any of `triggers`."""

    assertion: Assertion
    triggers: _RulePatterns
    scope: Literal["next", "clause", "sentence", "previous", "previous list", "inside"]
    types: list[EntityType] = Field(default=list(_ENTITY_TYPES))
    terminators: _RulePatterns = Field(default_factory=list)


class AssertionRules(RuleFile):
    """The schema of assertions.toml."""

    false_triggers: _RulePatterns
    terminators: _RulePatterns
    joiners: _RulePatterns
    fillers: _RulePatterns
    continuations: _RulePatterns
    signs: PatternList = NEVER_MATCHING_PATTERN
    rules: list[AssertionRule]


class AssertionClassifier:
    """A classifier that applies the assertion rules of a data directory."""

    def __init__(self, data_directory: DataDirectory) -> None:
        rules = data_directory.load_rules("assertions", AssertionRules)
        self._false_trigger_pattern = re.compile(join_patterns(rules.false_triggers))
        self._joiner_pattern = re.compile(f"{join_patterns(rules.joiners)}{{0,4}}")
        self._compiled_rules = [(rule, re.compile(_build_rule_pattern(rule, rules))) for rule in rules.rules]
        self._sign_pattern = rules.signs
        negation_rules = [rule for rule in rules.rules if rule.assertion == "absent" and rule.scope != "inside"]
        self._scope_patterns = [
            pattern
            for rule, pattern in self._compiled_rules
            if rule.assertion == "absent" and rule.scope == "clause" and "symptom" in rule.types
        ]
        self._prefix_cue_pattern, self._suffix_cue_pattern = (
            re.compile(
                join_patterns(
                    trigger
                    for rule in negation_rules
                    if rule.scope.startswith("previous") == is_suffix and (is_suffix or rule.scope == "clause")
                    for trigger in rule.triggers
                )
            )
            for is_suffix in (False, True)
        )

    def classify_entities(self, text: str, entities: Sequence[Entity]) -> list[Entity]:
        """Return copies of `entities` in the same order, each with its assertion in `text`.

        A nested entity inherits the assertion of the entity that contains it. An unticked option of a form is absent.
        """
        if not entities:
            return []
        prose = convert_to_prose(normalize_width_and_case(text))
        entities_by_index = {}
        for index, entity in enumerate(entities):
            start, end = prose.get_prose_offset(entity.start), prose.get_prose_offset(entity.end)
            is_sign = entity.type == "test" and self._sign_pattern.search(prose.text[start:end])
            if start < end:
                entities_by_index[index] = Entity(start, end, "symptom" if is_sign else entity.type, entity.label)
        assertions = self._get_assertions(prose.text, list(entities_by_index.values()))
        assertions_by_index = dict(zip(entities_by_index, assertions, strict=True))
        return [
            Entity(entity.start, entity.end, entity.type, entity.label, assertions_by_index.get(index, "absent"))
            for index, entity in enumerate(entities)
        ]

    def _get_assertions(self, normalized_text: str, entities: Sequence[Entity]) -> list[Assertion]:
        """Return the assertion of each of `entities` in `normalized_text`, which has no form markup."""
        masked_text, masked_offsets, outer_entities = _mask_mentions(normalized_text, entities)
        masked_text = self._false_trigger_pattern.sub(_mask_false_trigger, masked_text)
        assertions_by_offset: dict[int, Assertion] = {}
        for rule, pattern in self._compiled_rules:
            if rule.scope == "inside":
                mention_texts = (
                    (offset, normalized_text[entity.start : entity.end])
                    for offset, entity in outer_entities.items()
                    if entity.type in rule.types
                )
                scope_offsets: Iterable[int] = [
                    offset for offset, mention_text in mention_texts if pattern.search(mention_text)
                ]
            else:
                scope_offsets = self._iter_scope_offsets(rule, pattern, masked_text)
            for offset in scope_offsets:
                if offset in outer_entities and outer_entities[offset].type in rule.types:
                    assertions_by_offset.setdefault(offset, rule.assertion)
        return [assertions_by_offset.get(offset, "present") for offset in masked_offsets]

    def find_negation_scopes(self, text: str, mention_starts: Container[int] = ()) -> list[Span]:
        """Return the span of each cue in the normalized `text` that denies findings, together with its scope.

        A false trigger does not apply if it runs into one of `mention_starts`: 无水 in 无水肿.
        """
        return [match.span() for match in self.match_negation_scopes(text, mention_starts)]

    def match_negation_scopes(self, text: str, mention_starts: Container[int] = ()) -> list[re.Match[str]]:
        """Return the matches of `find_negation_scopes`. The group `scope` of each is the text after its cue."""
        masked_text = self._mask_false_triggers(text, mention_starts)
        return [match for pattern in self._scope_patterns for match in pattern.finditer(masked_text)]

    def ends_in_negation_scope(self, preceding_text: str) -> bool:
        """Return whether a finding appended to `preceding_text` would be in the scope of a negation."""
        tail = normalize_width_and_case(preceding_text[-_MAX_SCOPE_LENGTH:]) + _PLACEHOLDERS["complaint"]
        return any(match.end() == len(tail) for match in self.match_negation_scopes(tail))

    def contains_negation(self, text: str) -> bool:
        """Return whether the normalized `text` contains a negation cue of any scope."""
        masked_text = self._mask_false_triggers(text)
        return bool(self._prefix_cue_pattern.search(masked_text) or self._suffix_cue_pattern.search(masked_text))

    def negates_preceding_text(self, text: str, offset: int = 0) -> bool:
        """Return whether the normalized `text` has a cue at `offset` that negates what precedes it: 阴性, or 无。"""
        return bool(self._suffix_cue_pattern.match(text, offset))

    def _mask_false_triggers(self, text: str, mention_starts: Container[int] = ()) -> str:
        return self._false_trigger_pattern.sub(
            lambda match: match[0] if match.start() + 1 in mention_starts else "_" * len(match[0]), text
        )

    def _iter_scope_offsets(self, rule: AssertionRule, pattern: re.Pattern[str], masked_text: str) -> Iterator[int]:
        """Yield the offsets in `masked_text` that are in the scope of `rule`, whose compiled form is `pattern`."""
        for match in pattern.finditer(masked_text):
            if not rule.scope.startswith("previous"):
                yield from range(*match.span("scope"))
                continue
            mention_offset = match.start()
            yield mention_offset
            while (
                rule.scope == "previous list"
                and (previous_offset := _find_previous_mention(masked_text, mention_offset)) is not None
            ):
                if not self._joiner_pattern.fullmatch(masked_text, previous_offset + 1, mention_offset):
                    break
                yield (mention_offset := previous_offset)


def _build_rule_pattern(rule: AssertionRule, rules: AssertionRules) -> str:
    """Return the regular expression for the triggers and scope of `rule`, using the shared patterns in `rules`."""
    trigger, filler, joiner = join_patterns(rule.triggers), join_patterns(rules.fillers), join_patterns(rules.joiners)
    if rule.scope == "inside":
        return trigger
    if rule.scope.startswith("previous"):
        return f"{_MENTION_PATTERN}{filler}{{0,4}}?{trigger}"
    if rule.scope == "next":
        return f"{trigger}(?P<scope>{filler}{{0,4}}{_MENTION_PATTERN}(?:{joiner}{{0,4}}{_MENTION_PATTERN})*+)"
    if rule.scope == "sentence":
        return f"{trigger}(?P<scope>(?:(?!{join_patterns(rule.terminators)})[^{SENTENCE_TERMINATORS}])*+)"
    clause = f"(?:(?!{join_patterns(rules.terminators + rule.terminators)})[^{SENTENCE_TERMINATORS},;])*+"
    return f"{trigger}(?P<scope>{clause}(?:(?<={_MENTION_PATTERN}){join_patterns(rules.continuations)})?)"


def _mask_false_trigger(match: re.Match[str]) -> str:
    """Return the text of `match` with every character except mention placeholders replaced by an underscore."""
    return "".join(character if character in _PLACEHOLDERS.values() else "_" for character in match[0])


def _find_previous_mention(masked_text: str, end: int) -> int | None:
    """Return the offset of the last placeholder before `end` in `masked_text`, or None.

    Only nine characters are searched, because joiners are short.
    """
    return next(
        (offset for offset in range(end - 1, max(end - 10, -1), -1) if masked_text[offset] in _PLACEHOLDERS.values()),
        None,
    )


def _mask_mentions(text: str, entities: Sequence[Entity]) -> tuple[str, list[int], dict[int, Entity]]:
    """Replace each outermost one of `entities` in `text` with a placeholder character.

    Return the masked text, the placeholder offset of each entity, and the outermost entity at each such offset.
    """
    fragments: list[str] = []
    masked_offsets, outer_entities = [0] * len(entities), {}
    previous_end = masked_length = 0
    for index, entity in sorted(enumerate(entities), key=lambda item: (item[1].start, -item[1].end)):
        if entity.start >= previous_end:
            is_complaint = entity.type == "symptom" and entity.end - entity.start <= _MAX_COMPLAINT_LENGTH
            fragments += [
                text[previous_end : entity.start],
                _PLACEHOLDERS["complaint" if is_complaint else entity.type],
            ]
            masked_length += entity.start - previous_end + 1
            outer_entities[masked_length - 1], previous_end = entity, entity.end
        masked_offsets[index] = masked_length - 1
    return "".join(fragments) + text[previous_end:], masked_offsets, outer_entities
