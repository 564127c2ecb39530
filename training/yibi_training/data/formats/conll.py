"""The CoNLL column format: one token per line with its tag in the last column, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from yibi.text.segmentation import split_sentences
from yibi_training.data.documents import Document
from yibi_training.data.formats.builder import DocumentBuilder, replace_whitespace, split_lines

Scheme = Literal["bio", "bieo", "bioes"]

_DOCUMENT_START = "-DOCSTART-"
_SPACE_TOKEN = "␣"  # Whitespace delimits the columns, so it cannot be a token.

# Matches B-label, or label-B as in some Chinese corpora. BMES and BILOU use other letters for the same positions.
_TAG_PATTERN = re.compile(r"O|(?P<prefix>[BIESMLU])[-_](?P<label>.+)|(?P<label_first>.+)[-_](?P<suffix>[BIESMLU])")
_POSITION_ALIASES = {"M": "I", "L": "E", "U": "S"}
_END_AND_SINGLE_POSITIONS: dict[Scheme, tuple[str, str]] = {"bio": ("I", "B"), "bieo": ("E", "B"), "bioes": ("E", "S")}

_NumberedLine = tuple[int, str]


def is_conll(text: str) -> bool:
    """Return whether most of the first lines of `text` end with a CoNLL tag."""
    tags = [line.split()[-1] for line in split_lines(text[:2000])[:20] if line.strip()]
    return 2 * sum(bool(_TAG_PATTERN.fullmatch(tag)) for tag in tags) > len(tags)


def parse_documents(text: str, source_name: str) -> Iterator[DocumentBuilder]:
    """Yield a builder for each document in `text`. `source_name` identifies the file in error messages.

    Each sentence is a separate document, unless the file has -DOCSTART- markers.
    """
    has_document_markers = _DOCUMENT_START in text
    rows: list[_NumberedLine] = []
    for line_number, line in enumerate([*split_lines(text), _DOCUMENT_START], 1):
        if line.startswith(_DOCUMENT_START) or not (has_document_markers or line.strip()):
            if rows:
                yield _parse_document(rows, source_name)
            rows = []
        elif line.strip() or (rows and rows[-1][1].strip()):
            rows.append((line_number, line))


def _parse_document(rows: list[_NumberedLine], source_name: str) -> DocumentBuilder:
    """Return a builder with the text and mentions in `rows`, which are numbered lines of `source_name`."""
    fragments, length, invalid_line_numbers = [""], 0, []
    spans: list[tuple[int, int, str]] = []
    open_label = None
    for line_number, line in rows:
        columns = line.split() or ["\n", "O"]
        if len(columns) == 1 and line[0].isspace():
            columns.insert(0, " ")
        token, tag_match = columns[0].replace(_SPACE_TOKEN, " "), _TAG_PATTERN.fullmatch(columns[-1])
        if len(columns) < 2 or not tag_match:
            invalid_line_numbers.append(line_number)
            continue
        if _are_latin_words(fragments[-1], token):
            fragments.append(" ")
            length += 1
        start, length = length, length + len(token)
        fragments.append(token)
        position, label = tag_match["prefix"] or tag_match["suffix"], tag_match["label"] or tag_match["label_first"]
        position = _POSITION_ALIASES.get(position, position)
        if label and label == open_label and position in "IE":
            spans[-1] = spans[-1][0], length, label
        elif label:  # An I without a preceding B starts a mention, as in IOB1.
            spans.append((start, length, label))
        open_label = label if position in ("B", "I") else None
    builder = DocumentBuilder(f"{source_name}, line {rows[0][0]}", "".join(fragments).removesuffix("\n"))
    for line_number in invalid_line_numbers:
        builder.add_error(
            "expected a token followed by a tag such as O or B-disease", f"{source_name}, line {line_number}"
        )
    for span in spans:
        builder.add_mention(*span)
    return builder


def _are_latin_words(previous_token: str, next_token: str) -> bool:
    """Return whether `previous_token` and `next_token` are Latin words that need a space between them."""
    return len(previous_token + next_token) > 2 and all(
        character.isascii() and character.isalpha() for character in (previous_token[-1:], next_token[0])
    )


def serialize_documents(documents: Sequence[Document], scheme: Scheme) -> str:
    """Return `documents` as CoNLL text tagged with `scheme`, dropping overlapping mentions."""
    return "".join(
        f"{line}\n" for document in documents for line in _iter_document_lines(document.remove_overlaps(), scheme)
    )


def _iter_document_lines(document: Document, scheme: Scheme) -> Iterator[str]:
    """Yield one line per character of `document`, tagged with `scheme`. Sentence breaks never split a mention."""
    end_position, single_position = _END_AND_SINGLE_POSITIONS[scheme]
    tags, interior_offsets = ["O"] * len(document.text), set[int]()
    for mention in document.mentions:
        length = mention.end - mention.start
        positions = single_position if length == 1 else "B" + "I" * (length - 2) + end_position
        tags[mention.start : mention.end] = [
            f"{position}-{replace_whitespace(mention.label)}" for position in positions
        ]
        interior_offsets.update(range(mention.start + 1, mention.end))
    sentence_ends = {end for _, end in split_sentences(document.text)} - interior_offsets | {len(document.text)}
    yield from (f"{_DOCUMENT_START}\tO", "")
    for end_offset, (character, tag) in enumerate(zip(document.text, tags, strict=True), 1):
        if tag != "O" or character not in "\r\n":
            yield f"{_SPACE_TOKEN if character.isspace() else character}\t{tag}"
        if end_offset in sentence_ends:
            yield ""
