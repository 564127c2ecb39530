"""Checks on labelled data that report each problem with its file and location."""

from collections import Counter
from collections.abc import Collection, Iterable

from yibi_training.data.documents import Document, Mention


def find_overlaps(documents: Iterable[Document]) -> list[str]:
    """Return a message for each mention in `documents` that `Document.remove_overlaps` would drop."""
    messages = []
    for document in documents:
        retained_mention = None
        for mention in document.sort_mentions().mentions:
            if retained_mention and mention.start < retained_mention.end:
                messages.append(
                    f"{document.id}: {_format_mention(document, mention)} "
                    f"overlaps {_format_mention(document, retained_mention)}"
                )
            else:
                retained_mention = mention
    return messages


def find_unknown_labels(documents: Iterable[Document], known_labels: Collection[str]) -> list[str]:
    """Return a message for each label in `documents` that is not in `known_labels`, citing its first occurrence."""
    first_locations: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for document in documents:
        for mention in document.mentions:
            if mention.label not in known_labels:
                first_locations.setdefault(mention.label, f"{document.id}: {_format_mention(document, mention)}")
                counts[mention.label] += 1
    return [
        f"{location} has the unknown label {label} (total occurrences: {counts[label]})"
        for label, location in first_locations.items()
    ]


def _format_mention(document: Document, mention: Mention) -> str:
    """Return the quoted text and offsets of `mention` in `document`, for use in a message."""
    return f"“{document.get_mention_text(mention)}” at {mention.start}-{mention.end}"
