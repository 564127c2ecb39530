"""Rejoining of paragraphs that an export wrapped at a fixed width."""

import re

from yibi.text.sections import starts_with_heading

# A field label, a list number or a date.
_PARAGRAPH_START_PATTERN = re.compile(
    r"\s*+(?:[^\s，。；、,;\d]{1,8}[：:]|[(（]?(?:\d{1,2}|[一二三四五六七八九十]{1,2})[、.．)）](?!\d)|\d{4}[-/.年]\d)"
)
_SENTENCE_END_PATTERN = re.compile(r"[。！？!?][”）)]?\s*\Z")


def get_line_separator(line: str, next_line: str, is_full_width: bool) -> str:
    """Return the text that belongs between `line` and `next_line`: a line break, or else what the wrapping removed.

    `is_full_width` is whether `line` reaches the right margin.
    """
    line_end, next_start = line[-100:], next_line[:100]
    if not line_end.strip() or "\t" in line_end + next_start or starts_with_heading(next_start):
        return "\n"
    if line_end.rstrip().endswith(("、", "，")) and not _PARAGRAPH_START_PATTERN.match(next_start):
        return ""
    is_indented = next_start[:1].isspace() and _SENTENCE_END_PATTERN.search(line_end)
    if not is_full_width or is_indented or _PARAGRAPH_START_PATTERN.match(next_start):
        return "\n"
    boundary = line_end[-1] + next_start[:1]
    return " " if boundary.isascii() and boundary.isalpha() else ""
