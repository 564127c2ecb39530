"""Field types for rule files: word lists and regular expressions. Both match width- and case-normalized text."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from yibi.core.rule_files import split_words
from yibi.text.normalization import normalize_width_and_case


def join_patterns(patterns: Iterable[str]) -> str:
    """Return a non-capturing alternation of `patterns`. If `patterns` is empty, the result never matches."""
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern`. Raise `ValueError` if it is invalid, so that Pydantic reports the field name."""
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {getattr(error, 'msg', error)}") from None


def _parse_word_list(value: Any) -> Any:
    """Normalize and split `value` if it is a string or a list of strings. Pydantic validates other types."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    return split_words(normalize_width_and_case(value)) if isinstance(value, str) else value


def _compile_pattern_list(patterns: Any) -> re.Pattern[str]:
    """Compile the list `patterns` into one regular expression that matches any of them."""
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        raise ValueError("expected a list of patterns")
    return compile_pattern(join_patterns(f"(?:{pattern})" for pattern in patterns))


WordList = Annotated[list[str], BeforeValidator(_parse_word_list)]
PatternList = Annotated[re.Pattern[str], BeforeValidator(_compile_pattern_list)]
NEVER_MATCHING_PATTERN = re.compile(join_patterns([]))  # the default of an optional `PatternList`


class RuleFile(BaseModel):
    """Base model for rule files. Unknown keys are rejected."""

    model_config = ConfigDict(extra="forbid")


def build_alternation(words: Iterable[str]) -> str:
    """Return a pattern that matches any of `words` literally, preferring the longest."""
    return join_patterns(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
