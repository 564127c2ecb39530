"""Section headings of clinical notes: name normalization, and splitting a note into sections."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from yibi.text.normalization import to_halfwidth

# The browser extension imports the same file.
_ALIASES_BY_SECTION: dict[str, list[str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
_SECTIONS_BY_ALIAS = {name: section for section, names in _ALIASES_BY_SECTION.items() for name in (section, *names)}
_HEADING_MARKUP_PATTERN = re.compile(r"[\s:*【】\[\]]")

# A summary section lists findings under subheadings, which do not start a new section.
_SUMMARY_SECTIONS = {"病例特点", "诊断依据", "病程记录", "入院情况", "诊疗经过", "出院情况"}
_FINDING_SECTIONS = {"主诉", "现病史", "既往史", "个人史", "家族史", "体格检查", "专科检查", "辅助检查"}
_ABBREVIATED_NAMES = {"查体", "体检", "入院查体", "专科查体", "辅检"}

_PADDING_PATTERN = r"[ \t]{0,4}"
_NAME_PATTERN = "|".join(" {0,4}".join(name) for name in sorted(_SECTIONS_BY_ALIAS, key=len, reverse=True))
_NUMBERING_PATTERN = rf"(?:\(?(?:(?P<digit>\d{{1,2}})|[一二三四五六七八九十]{{1,2}})[、.)]{_PADDING_PATTERN})?"
_HEADING_PATTERN = re.compile(
    rf"^[ \t]{{0,64}}(?:#{{1,6}} )?(?:\*\*)?{_NUMBERING_PATTERN}[【\[]?(?P<name>{_NAME_PATTERN})"
    rf"(?:(?:[】\]]|\*\*):?|{_PADDING_PATTERN}:(?:\*\*)?|(?=\s|$))",
    re.MULTILINE,
)
_INLINE_HEADING_PATTERN = re.compile(
    rf"(?<![^\s。;]){_NUMBERING_PATTERN}[【\[]?(?P<name>{_NAME_PATTERN})(?:[】\]]:?|{_PADDING_PATTERN}:)"
)


def normalize_section_name(name: str | None) -> str | None:
    """Return the canonical section for `name`, such as 体格检查 for 查体 or 【体格检查】：, or None if it is empty.

    An unknown name is returned without whitespace and heading markup.
    """
    stripped_name = _HEADING_MARKUP_PATTERN.sub("", to_halfwidth(name or ""))
    return _SECTIONS_BY_ALIAS.get(stripped_name, stripped_name) or None


def is_section_name(name: str) -> bool:
    """Return whether `name` is a known section or one of its aliases."""
    return normalize_section_name(name) in _ALIASES_BY_SECTION


def starts_with_heading(line: str) -> bool:
    """Return whether `line` starts with a section heading."""
    return _HEADING_PATTERN.match(to_halfwidth(line)) is not None


def split_sections(text: str) -> list[tuple[str | None, str]]:
    """Return `(section, content)` for each non-empty section of `text`.

    Content before the first heading has the section None.
    """
    sections: list[tuple[str | None, str]] = []
    section, start, is_numbered = None, 0, False
    for heading in _find_headings(to_halfwidth(text)):
        name = normalize_section_name(heading["name"])
        is_subheading = heading["name"] in _ABBREVIATED_NAMES or (heading["digit"] and not is_numbered)
        if is_subheading and section in _SUMMARY_SECTIONS and name in _FINDING_SECTIONS:
            continue
        sections.append((section, text[start : heading.start()].strip()))
        section, start, is_numbered = name, heading.end(), bool(heading["digit"])
    sections.append((section, text[start:].strip()))
    return [entry for entry in sections if entry[1]]


def _find_headings(text: str) -> list[re.Match[str]]:
    """Return the heading matches in `text`.

    A heading must start a line, unless an export has flattened the entire note into a single line.
    """
    if "\n" not in text.strip():
        inline_headings = [
            heading for heading in _INLINE_HEADING_PATTERN.finditer(text) if heading["name"] not in _ABBREVIATED_NAMES
        ]
        if inline_headings and (
            inline_headings[0].start() == 0 or normalize_section_name(inline_headings[0]["name"]) == "主诉"
        ):
            return inline_headings
    return list(_HEADING_PATTERN.finditer(text))


class SectionSpan(NamedTuple):
    """The name of a section, if known, and the offsets of its body."""

    name: str | None
    start: int
    end: int


def find_section_spans(text: str, default_section: str | None) -> Iterator[SectionSpan]:
    """Yield the span of each section in `text`. Text without a heading is named `default_section`."""
    end = 0
    for name, body in split_sections(text):
        start = text.index(body, end)
        end = start + len(body)
        if name == "家族史" and (line_end := text.find("\n", start, end)) > 0:
            # Later lines describe the patient again, although their heading may be unrecognized.
            yield SectionSpan(name, start, line_end)
            name, start = None, line_end
        yield SectionSpan(name or default_section, start, end)
