"""Rewrites form lines, tick boxes and template brackets as the prose that they mean, so that one parser reads both."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yibi.text.segmentation import Span

_UNDECIDED_ANSWER = "有无"
_TICKED_BOX, _EMPTY_BOX = r"(?:[(\[] ?[√✓✔] ?[)\]]|[☑☒✅√✓✔■⊠]\ufe0f?)", r"(?:[□☐]|\( \)|\[ \])"
_BOX = f"(?:(?P<ticked>{_TICKED_BOX})|{_EMPTY_BOX})"
_OPTION_CHARACTER = r"[^\s,;。、/☑☒✅√✓✔■⊠□☐]"
_ANSWER = "(?:否认|不详|[有无是否])"

_MARKUP_PATTERN = re.compile(r'[☑☒✅√✓✔□☐\[{【]| ["“]|:[^,;。\n]{1,60}:|: ?[有无是否]')
_BOX_PATTERN = re.compile(_BOX)
_FIELD_PATTERN = re.compile(r"[^。;\n]+")
_LEADING_BOX_PATTERN = re.compile(
    rf"(?P<separator>[ 、/,]{{0,4}})(?P<box>{_BOX} ?)"
    rf"(?P<option>{_ANSWER}(?=[一-鿿]{{2,12}}:)|{_OPTION_CHARACTER}{{0,30}})"
)
_TRAILING_BOX_PATTERN = re.compile(
    rf"(?P<separator>[ 、/,]{{0,4}})(?P<option>{_ANSWER}|(?:(?![:(\[]|{_ANSWER}\W){_OPTION_CHARACTER}){{1,30}}?)"
    rf"(?P<box>{_BOX})"
)
_CHOICE_PATTERN = re.compile(rf"[\[{{【(]{_ANSWER}(?:[/|、]{_ANSWER}){{1,2}}[\]}}】)]|(?<=:) ?(?:有/无|无/有|是/否)")
_BRACKET_PATTERN = re.compile(r"[\[{【] ?([^\[\]{}【】\n]{1,40}?) ?[\]}】]")
_SPACE_BEFORE_QUOTE_PATTERN = re.compile(r'(?<=[一-鿿]) +(?=["“])')
_FIELD_SEPARATOR_PATTERN = re.compile(
    rf":[ ]?{_ANSWER}((?=[一-鿿]{{2,12}}: ?{_ANSWER})|[ \t、]+(?=[一-鿿]{{2,12}} ?:))"
    rf"|:[ ]?(?:否认|[无否])([ \t]+)(?=\S)"
    r"|: ?[^\s:,;。]{1,30}([ \t]+)(?=[一-鿿]{2,12} ?:)"
)

type _Edit = tuple[int, int, str]  # start, end and replacement


class ProseText(NamedTuple):
    """A rewritten `text`, and the source offset of each character. `offsets` is None if nothing was rewritten."""

    text: str
    offsets: Sequence[int] | None = None

    def get_source_span(self, start: int, end: int) -> Span:
        """Return the span of the source that the non-empty `text[start:end]` came from."""
        return (start, end) if self.offsets is None else (self.offsets[start], self.offsets[end - 1] + 1)

    def get_prose_offset(self, source_offset: int) -> int:
        """Return the offset in `text` of the first character that came from `source_offset` or later."""
        return source_offset if self.offsets is None else bisect_left(self.offsets, source_offset)


def convert_to_prose(text: str) -> ProseText:
    """Return the normalized `text` without form markup.

    高血压:☑无 □有 糖尿病:[有] becomes 高血压:无;糖尿病:有. An unanswered choice becomes 有无, which asserts nothing.
    """
    prose = ProseText(text)
    if _MARKUP_PATTERN.search(text):
        for find_edits in _edit_boxes, _edit_choices, _edit_brackets, _edit_quotes, _edit_field_separators:
            if edits := list(find_edits(prose.text)):
                prose = _apply_edits(prose, edits)
    return prose


def _apply_edits(prose: ProseText, edits: list[_Edit]) -> ProseText:
    """Return `prose` with `edits`, which are in order and do not overlap."""
    old_offsets = prose.offsets or range(len(prose.text))
    fragments, offsets, previous_end = [], list[int](), 0
    for start, end, replacement in edits:
        fragments += [prose.text[previous_end:start], replacement]
        offsets += old_offsets[previous_end:start]
        # An inserted character belongs to the one before it.
        offsets += [old_offsets[start if end > start else start - 1]] * len(replacement)
        previous_end = end
    return ProseText("".join(fragments) + prose.text[previous_end:], [*offsets, *old_offsets[previous_end:]])


def _edit_boxes(text: str) -> Iterator[_Edit]:
    """Delete each box and each unticked option."""
    for field in _FIELD_PATTERN.finditer(text):
        if not (boxes := list(_BOX_PATTERN.finditer(text, *field.span()))):
            continue
        follows_word = text[max(boxes[0].start() - 1, 0) : boxes[0].start()].isalnum()
        precedes_word = text[boxes[-1].end() : boxes[-1].end() + 1].isalnum()
        if follows_word and precedes_word and len(boxes) == 1 and not boxes[0]["ticked"]:
            continue  # a missing glyph
        pattern = _TRAILING_BOX_PATTERN if follows_word and not precedes_word else _LEADING_BOX_PATTERN
        groups: list[list[re.Match[str]]] = []
        for option in pattern.finditer(text, *field.span()):
            if groups and groups[-1][-1].end() == option.start():
                groups[-1].append(option)
            else:
                groups.append([option])
        for group in groups:
            if ticked_options := [option for option in group if option["ticked"]]:
                yield from _keep_options(group, ticked_options)
            else:
                is_question = any(re.fullmatch(_ANSWER, option["option"]) for option in group)
                yield group[0].start(), group[-1].end(), _UNDECIDED_ANSWER if is_question else ""


def _keep_options(group: list[re.Match[str]], ticked_options: list[re.Match[str]]) -> Iterator[_Edit]:
    """Reduce the adjacent options in `group` to the list of `ticked_options`."""
    previous_end, separator = group[0].end("separator"), ""
    for option in ticked_options:
        yield previous_end, option.start("option"), separator
        previous_end, separator = option.end("option"), "、"
    yield previous_end, group[-1].end(), ""


def _edit_choices(text: str) -> Iterator[_Edit]:
    return ((*match.span(), _UNDECIDED_ANSWER) for match in _CHOICE_PATTERN.finditer(text))


def _edit_brackets(text: str) -> Iterator[_Edit]:
    """Delete the brackets around template values. A bracketed label such as 【过敏史】 gets a colon."""
    for match in _BRACKET_PATTERN.finditer(text):
        if any(map(str.isalpha, match[1])):
            previous_character = text[match.start() - 1 : match.start()]
            next_character = text[match.end() : match.end() + 1]
            is_label = match[1].endswith("史") and not previous_character.isalnum() and next_character not in ":,;。、"
            yield match.start(), match.start(1), ""
            yield match.end(1), match.end(), ":" if is_label else ""


def _edit_quotes(text: str) -> Iterator[_Edit]:
    return ((*match.span(), "") for match in _SPACE_BEFORE_QUOTE_PATTERN.finditer(text))


def _edit_field_separators(text: str) -> Iterator[_Edit]:
    """End the value of each form field with a semicolon, so that its scope excludes the next label."""
    return ((*match.span(match.lastindex or 0), ";") for match in _FIELD_SEPARATOR_PATTERN.finditer(text))
