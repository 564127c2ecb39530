"""Validation and assembly of the mentions and relations that the format parsers produce."""

import re
from collections.abc import Hashable
from typing import cast, get_args

from yibi.extraction.annotations import Assertion, Relation
from yibi_training.data.documents import Document, Mention

# JSON can escape NUL and lone surrogates, but text files cannot contain them.
_INVALID_CHARACTER_PATTERN = re.compile(r"[\x00\ud800-\udfff]")
_MAX_QUOTE_LENGTH = 60


class DocumentBuilder:
    """A builder that validates annotations for one `Document`.

    Errors are collected with their locations instead of raised, so that one run reports all of them.
    """

    def __init__(self, document_id: str, text: str, group: str = "") -> None:
        self.document_id, self.text, self.group = document_id, text, group
        self.errors: list[str] = []
        self._indices_by_key: dict[Hashable, int | None] = {}
        self._mention_indices: dict[Mention, int] = {}
        self._relations: dict[Relation, None] = {}
        if invalid_match := _INVALID_CHARACTER_PATTERN.search(text):
            self.add_error(
                f"the text contains the invalid character {invalid_match[0]!a} at offset {invalid_match.start()}"
            )

    def add_error(self, message: str, location: str = "") -> None:
        """Record `message` at `location`, which defaults to the document id."""
        self.errors.append(f"{location or self.document_id}: {message}")

    def add_mention(
        self,
        start: int,
        end: int,
        label: str,
        *,
        key: Hashable = None,
        expected_text: str | None = None,
        assertion: str | None = None,
        location: str = "",
    ) -> None:
        """Add the mention from `start` to `end` with `label`, or record an error at `location` if it is invalid.

        `key` is the mention's id in the source file, and `expected_text` is the text that the file records for it.
        """
        if key is not None and key in self._indices_by_key:
            self.add_error(f"duplicate mention id {key}", location)
            return
        self._indices_by_key[key] = None
        if not 0 <= start < end <= len(self.text):
            self.add_error(
                f"offsets {start}-{end} are not a valid span in a text of {len(self.text)} characters", location
            )
        elif expected_text is not None and expected_text.split() != self.text[start:end].split():
            hint = (
                " The text has CRLF line endings; check that it had them when it was labelled."
                if "\r" in self.text[:end]
                else ""
            )
            actual_text = self.text[start : min(end, start + _MAX_QUOTE_LENGTH)]
            self.add_error(
                f"offsets {start}-{end} contain “{actual_text}”; expected “{expected_text}”.{hint}", location
            )
        elif self.text[start:end].isspace():
            self.add_error(f"offsets {start}-{end} contain only whitespace", location)
        elif not _is_valid_label(label):
            self.add_error(f"the mention at {start}-{end} has no label", location)
        elif assertion not in (None, *get_args(Assertion)):
            self.add_error(f"unknown assertion {assertion}; expected one of {', '.join(get_args(Assertion))}", location)
        else:
            mention = Mention(start, end, label.strip(), cast(Assertion | None, assertion))
            self._indices_by_key[key] = self._mention_indices.setdefault(mention, len(self._mention_indices))

    def add_relation(self, head_key: Hashable, tail_key: Hashable, relation_type: str, location: str = "") -> None:
        """Add a relation of `relation_type` from the mention `head_key` to the mention `tail_key`.

        Record an error at `location` if the type is invalid or a key is undefined.
        """
        if not _is_valid_label(relation_type):
            self.add_error(f"the relation from {head_key} to {tail_key} has no label", location)
        for key in (head_key, tail_key):
            if key not in self._indices_by_key:
                self.add_error(f"the relation {relation_type} refers to the undefined mention {key}", location)
        head_index, tail_index = self._indices_by_key.get(head_key), self._indices_by_key.get(tail_key)
        if head_index is not None and tail_index is not None:
            self._relations[Relation(head_index, tail_index, relation_type)] = None

    def build(self) -> Document:
        """Return the document, with its mentions sorted."""
        return Document(
            self.document_id, self.text, list(self._mention_indices), list(self._relations), self.group
        ).sort_mentions()


def _is_valid_label(label: str) -> bool:
    """Return whether `label` is non-blank and contains no invalid character."""
    return bool(label.strip()) and not _INVALID_CHARACTER_PATTERN.search(label)


def replace_whitespace(label: str) -> str:
    """Return `label` with whitespace replaced by underscores, for formats with whitespace-delimited fields."""
    return "_".join(label.split())


def split_lines(text: str) -> list[str]:
    """Split `text` at CR, LF and CRLF only.

    `str.splitlines` also splits at other Unicode line boundaries, which can be tokens or part of a mention.
    """
    return re.split(r"\r\n?|\n", text)
