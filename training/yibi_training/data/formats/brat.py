"""The brat standoff format, in which NAME.txt contains the text and NAME.ann its annotations."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from yibi.extraction.annotations import Assertion
from yibi_training.data.documents import Document, collect_labels, collect_signatures
from yibi_training.data.formats.builder import DocumentBuilder, replace_whitespace, split_lines

_MENTION_PATTERN = re.compile(r"(T\S+)\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\s(.*)")
_RELATION_PATTERN = re.compile(r"R\S+\s+(\S+) [^\s:]+:(\S+) [^\s:]+:(\S+)")
_ASSERTION_PATTERN = re.compile(r"[AM]\S+\s+Assertion (\S+) (\S+)")
# Attributes, and the unused annotation types: events, normalizations, equivalences and comments.
_IGNORED_LINE_PATTERN = re.compile(r"[AMEN#]\d+\s|\*\s|$")


def parse_document(annotations: str, text: str, source_name: str) -> DocumentBuilder:
    """Parse the .ann content `annotations` for `text`. `source_name` identifies the file in error messages."""
    builder, relations = DocumentBuilder(source_name, text), []
    lines = split_lines(annotations)
    assertions = {match[1]: match[2] for match in map(_ASSERTION_PATTERN.match, lines) if match}
    for line_number, line in enumerate(lines, 1):
        location = f"{source_name}, line {line_number}"
        if mention_match := _MENTION_PATTERN.match(line):
            key, label, offsets, expected_text = mention_match.groups()
            fragments = sorted((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
            start, end = fragments[0][0], fragments[-1][1]
            # A discontinuous mention becomes its enclosing span, provided that its fragments match the recorded text.
            if sorted(
                " ".join(text[fragment_start:fragment_end] for fragment_start, fragment_end in fragments).split()
            ) == sorted(expected_text.split()):
                expected_text = text[start:end]
            builder.add_mention(
                start,
                end,
                label,
                key=key,
                expected_text=expected_text.strip(),
                assertion=assertions.get(key),
                location=location,
            )
        elif relation_match := _RELATION_PATTERN.match(line):
            relations.append((*relation_match.groups(), location))
        elif not _IGNORED_LINE_PATTERN.match(line.strip()):
            builder.add_error("not a valid brat standoff annotation", location)
    for relation_type, head_key, tail_key, location in relations:
        if not head_key.startswith("E") and not tail_key.startswith("E"):
            builder.add_relation(head_key, tail_key, relation_type, location)
    return builder


def serialize_documents(documents: Sequence[Document]) -> dict[str, str]:
    """Return the files of a brat collection of `documents`, as a mapping from filename to content."""
    files = {"annotation.conf": _build_configuration(documents)}
    for document_number, document in enumerate(documents, 1):
        files[f"{document_number:06}.txt"] = document.text
        files[f"{document_number:06}.ann"] = "".join(f"{line}\n" for line in _iter_annotation_lines(document))
    return files


def _iter_annotation_lines(document: Document) -> Iterator[str]:
    """Yield the .ann lines for the mentions, assertions and relations of `document`."""
    for annotation_number, mention in enumerate(document.mentions, 1):
        # An annotation occupies one line, so a mention that spans a line break is written as fragments.
        fragments = list(re.compile(r"[^\r\n]+").finditer(document.text, mention.start, mention.end))
        offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        mention_text = " ".join(fragment[0] for fragment in fragments)
        yield f"T{annotation_number}\t{replace_whitespace(mention.label)} {offsets}\t{mention_text}"
        if mention.assertion:
            yield f"A{annotation_number}\tAssertion T{annotation_number} {mention.assertion}"
    for annotation_number, relation in enumerate(document.relations, 1):
        arguments = f"Arg1:T{relation.head + 1} Arg2:T{relation.tail + 1}"
        yield f"R{annotation_number}\t{replace_whitespace(relation.type)} {arguments}"


def _build_configuration(documents: Sequence[Document]) -> str:
    """Return an annotation.conf that declares the labels and relation signatures in `documents`."""
    signatures = [[replace_whitespace(name) for name in signature] for signature in collect_signatures(documents)]
    lines = [
        "[entities]",
        *map(replace_whitespace, collect_labels(documents)),
        "[relations]",
        *(f"{name}\tArg1:{head}, Arg2:{tail}" for name, head, tail in signatures),
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:contain",
        "[events]",
        "[attributes]",
        f"Assertion\tArg:<ENTITY>, Value:{'|'.join(get_args(Assertion))}",
    ]
    return "\n".join(lines) + "\n"
