"""The site's blocklist: a text file with one phrase per line. A suggestion that contains a phrase is suppressed."""

import re
from typing import NamedTuple

from yibi.core.data_directory import DataDirectory
from yibi.core.files import read_text, write_text_atomically
from yibi.text.normalization import normalize_width_and_case
from yibi.text.slots import SLOT_PATTERN, replace_with_slots
from yibi.text.value_spans import find_value_spans

BLOCKLIST_FILENAME = "withdrawn.txt"

# Signs such as + - < > change the meaning of a phrase, so they are not separators.
_SEPARATOR = r"[\s,.;:!?()\[\]\"'，．；：！？（）［］。、【】《》“”‘’…]"
_NUMBER = r"\d+(?:[./]\d+)*"
_SLOT = r"〔[^〔〕\n]{1,20}〕|[\ue000-\ue002]"  # in a suggestion, or as a token of the continuation index
_NUMBER_OR_SLOT_PATTERN = re.compile(f"{SLOT_PATTERN.pattern}|{_NUMBER}")
_MAX_CHARACTERS_PER_MATCHED_CHARACTER = 8  # bounds the preceding text that a match can include


def read_blocklist(data_directory: DataDirectory) -> list[str]:
    """Return the blocked phrases of `data_directory`, or an empty list if it has no blocklist file."""
    path = data_directory.root / BLOCKLIST_FILENAME
    return [phrase for line in read_text(path).splitlines() if (phrase := line.strip())] if path.exists() else []


def write_blocklist(data_directory: DataDirectory, phrases: list[str]) -> None:
    """Replace the blocklist of `data_directory` with the distinct `phrases`."""
    content = "".join(f"{phrase}\n" for phrase in dict.fromkeys(phrases))
    write_text_atomically(data_directory.ensure_path(BLOCKLIST_FILENAME), content)


def compile_phrase(phrase: str) -> re.Pattern[str]:
    """Return a pattern for `phrase` that ignores width, case and punctuation, and matches a slot for each value.

    Punctuation at either end of `phrase` still requires a clause boundary, so that 无。 does not match 无发热.
    """
    text = normalize_width_and_case(phrase)
    value_ends = {match.start(): match.end() for match in _NUMBER_OR_SLOT_PATTERN.finditer(text)}
    value_ends |= {span.start: span.end for span in find_value_spans(phrase)}
    fragments, offset, has_literal = [], 0, False
    while offset < len(text):
        end = value_ends.get(offset, offset + 1)
        if text[offset] == "〔" and offset in value_ends:
            fragments.append(f"(?:{_SLOT}|{_NUMBER})")
        elif offset in value_ends:
            fragments.append(f"(?:{_SLOT}|{_escape_any_form(text[offset:end])})")
        elif not re.match(_SEPARATOR, text[offset]):
            fragments.append(_escape_any_form(text[offset]))
            has_literal = True
        offset = end
    if not has_literal:  # a value alone would match every slot
        return re.compile(_escape_any_form(text))
    prefix = rf"(?:^|(?<={_SEPARATOR}))" if re.match(_SEPARATOR, text[0]) else ""
    suffix = rf"(?={_SEPARATOR}|$)" if re.match(_SEPARATOR, text[-1]) else ""
    return re.compile(prefix + f"{_SEPARATOR}*+".join(fragments) + suffix)


def _escape_any_form(text: str) -> str:
    """Return a pattern that matches the half-width, lowercase `text` in either width and case."""

    def escape_character(character: str) -> str:
        if not "!" <= character <= "~":
            return re.escape(character)
        forms = character + character.upper()
        return f"[{''.join(re.escape(form) + chr(ord(form) + 0xFEE0) for form in dict.fromkeys(forms))}]"

    return "".join(map(escape_character, text))


class _CompiledPhrase(NamedTuple):
    phrase: str
    pattern: re.Pattern[str]
    required_characters: frozenset[str]  # a filter that is much cheaper than the pattern


class Blocklist:
    """Matches suggestions against the blocked `phrases`."""

    def __init__(self, phrases: list[str]) -> None:
        self._entries = [
            _CompiledPhrase(phrase, compile_phrase(phrase), _get_required_characters(phrase)) for phrase in phrases
        ]
        self._context_length = max(map(len, phrases), default=0) * _MAX_CHARACTERS_PER_MATCHED_CHARACTER

    def matches(self, preceding_text: str, suggestion: str) -> bool:
        """Return whether `suggestion` contains a phrase, or completes one that starts in `preceding_text`."""
        if not self._entries:
            return False
        context = preceding_text[-self._context_length :]
        text = context + suggestion
        characters = set(text)
        return any(
            entry.phrase in suggestion
            or entry.pattern.search(suggestion)
            or any(match.end() > len(context) for match in entry.pattern.finditer(text))
            for entry in self._entries
            if entry.required_characters <= characters
        )


def _get_required_characters(phrase: str) -> frozenset[str]:
    """Return the Chinese characters of `phrase` that are outside its slots and values."""
    literal_text = SLOT_PATTERN.sub("", replace_with_slots(phrase, find_value_spans(phrase)))
    return frozenset(re.findall("[\u4e00-\u9fff]", literal_text))
