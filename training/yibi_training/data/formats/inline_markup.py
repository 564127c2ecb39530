"""The inline markup of the bundled corpus, described in training/corpus/README.md.

Example: `无{发热|s1-}，查{血常规|t2}。 @TeAS 2>1`
"""

import re
from collections.abc import Iterator
from itertools import product

from yibi_training.data.formats.builder import DocumentBuilder, split_lines

ENTITY_TYPES_BY_CODE = {
    "d": "disease",
    "y": "disease_type",
    "s": "symptom",
    "t": "test",
    "r": "test_result",
    "m": "medication",
    "p": "treatment",
    "a": "anatomy",
}
ASSERTIONS_BY_CODE = {"": "present", "-": "absent", "?": "possible", "h": "history", "f": "family", "c": "conditional"}
# The entity type codes allowed for the head and the tail of each relation type.
RELATION_ARGUMENT_CODES = {
    **dict.fromkeys(["TrAD", "TrID"], ("mp", "d")),
    **dict.fromkeys(["TrAS", "TrIS", "TrCS", "TrNAS"], ("mp", "sr")),
    **dict.fromkeys(["TeRD", "TeCD"], ("t", "d")),
    **dict.fromkeys(["TeRS", "TeAS"], ("t", "sr")),
    "DCS": ("d", "sr"),
    "SID": ("sr", "d"),
}

HEADING_PATTERN = re.compile(r"# [^|\r\n]*\|")
_MENTION_PATTERN = re.compile(rf"\{{([^{{}}|]+)\|([{''.join(ENTITY_TYPES_BY_CODE)}])(\d*)([-?hfc]?)\}}")
_RELATION_PATTERN = re.compile(r"(\w+) (\d+(?:,\d+)*)>(\d+(?:,\d+)*)")


def parse_documents(text: str, source_name: str) -> Iterator[DocumentBuilder]:
    """Yield a builder for each note in `text`. `source_name` identifies the file in error messages."""
    notes: list[tuple[str, list[tuple[str, str]]]] = []
    for line_number, line in enumerate(map(str.strip, split_lines(text)), 1):
        location = f"{source_name}, line {line_number}"
        if HEADING_PATTERN.match(line):
            notes.append((location, []))
        elif line:
            notes[-1][1].append((location, line))
    for heading_location, lines in notes:
        sentences = [_MENTION_PATTERN.sub(r"\1", line.split(" @")[0]) for _, line in lines]
        builder, offset = DocumentBuilder(heading_location, "\n".join(sentences)), 0
        if not lines:
            builder.add_error("no text follows this heading")
        for (location, line), sentence in zip(lines, sentences, strict=True):
            if set(sentence) & set("{}"):
                builder.add_error("a mention is not of the form {text|code}", location)
            _parse_line(builder, line, offset, location)
            offset += len(sentence) + 1
        yield builder


def _parse_line(builder: DocumentBuilder, line: str, offset: int, location: str) -> None:
    """Add the mentions and relations in `line` to `builder`, reporting errors at `location`.

    `offset` is the start of the line in the document's text.
    """
    sentence, *relations = line.split(" @")
    type_codes = {}
    for match in _MENTION_PATTERN.finditer(sentence):
        mention_text, type_code, mention_id, assertion_code = match.groups()
        start, key = offset + match.start(), f"{mention_id} of {location}" if mention_id else None
        builder.add_mention(
            start,
            start + len(mention_text),
            ENTITY_TYPES_BY_CODE[type_code],
            key=key,
            assertion=ASSERTIONS_BY_CODE[assertion_code],
            location=location,
        )
        type_codes[mention_id] = type_code
        offset -= len(match[0]) - len(mention_text)
    for relation in relations:
        relation_match = _RELATION_PATTERN.fullmatch(relation.strip())
        if not relation_match or relation_match[1] not in RELATION_ARGUMENT_CODES:
            builder.add_error(f"@{relation} is not a relation such as @TeRS 1>2,3", location)
            continue
        head_codes, tail_codes = RELATION_ARGUMENT_CODES[relation_match[1]]
        for head_id, tail_id in product(relation_match[2].split(","), relation_match[3].split(",")):
            if type_codes.get(head_id, "") in head_codes and type_codes.get(tail_id, "") in tail_codes:
                builder.add_relation(
                    f"{head_id} of {location}", f"{tail_id} of {location}", relation_match[1], location
                )
            else:
                builder.add_error(
                    f"{relation_match[1]} {head_id}>{tail_id} links entity types that this relation does not allow",
                    location,
                )
