"""The format-independent representation of labelled text. Offsets count code points, and end offsets are exclusive."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from yibi.extraction.annotations import Assertion, Relation


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled span of a document's text."""

    start: int
    end: int
    label: str
    assertion: Assertion | None = None  # None if the data has no assertion for the mention


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its mentions, and relations whose heads and tails are indices into `mentions`."""

    id: str  # source file and location, for error messages
    text: str
    mentions: list[Mention] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    group: str = ""  # shared by documents from one source, which data splits keep together

    def get_mention_text(self, mention: Mention) -> str:
        """Return the text that `mention` spans."""
        return self.text[mention.start : mention.end]

    def rename_labels(self, new_labels: Mapping[str, str | None]) -> Document:
        """Return a copy with labels replaced according to `new_labels`, dropping mentions whose label maps to None."""
        filtered_document = self.select_mentions(
            index for index, mention in enumerate(self.mentions) if new_labels.get(mention.label, mention.label)
        )
        return replace(
            filtered_document,
            mentions=[
                replace(mention, label=new_labels.get(mention.label) or mention.label)
                for mention in filtered_document.mentions
            ],
        )

    def select_mentions(self, indices: Iterable[int]) -> Document:
        """Return a copy with only the mentions at `indices`, in that order, and the relations between them."""
        new_indices = {old_index: new_index for new_index, old_index in enumerate(indices)}
        relations = [
            Relation(new_indices[relation.head], new_indices[relation.tail], relation.type)
            for relation in self.relations
            if relation.head in new_indices and relation.tail in new_indices
        ]
        return replace(self, mentions=[self.mentions[index] for index in new_indices], relations=relations)

    def sort_mentions(self) -> Document:
        """Return a copy with the mentions sorted by start offset, longest first."""
        sort_keys = [(mention.start, -mention.end) for mention in self.mentions]
        return self.select_mentions(sorted(range(len(sort_keys)), key=sort_keys.__getitem__))

    def remove_overlaps(self) -> Document:
        """Return a copy without overlapping mentions, because sequence tags allow one mention per character.

        Among overlapping mentions, the earliest is retained, and the longest of those that start at the same offset.
        """
        sorted_document = self.sort_mentions()
        selected_indices, previous_end = [], 0
        for index, mention in enumerate(sorted_document.mentions):
            if mention.start >= previous_end:
                selected_indices.append(index)
                previous_end = mention.end
        return sorted_document.select_mentions(selected_indices)


def collect_labels(documents: Iterable[Document]) -> list[str]:
    """Return the distinct mention labels in `documents`, most frequent first."""
    return [
        label
        for label, _ in Counter(mention.label for document in documents for mention in document.mentions).most_common()
    ]


def collect_signatures(documents: Iterable[Document]) -> list[tuple[str, str, str]]:
    """Return the distinct `(relation_type, head_label, tail_label)` tuples in `documents`, sorted."""
    return sorted(
        {
            (relation.type, document.mentions[relation.head].label, document.mentions[relation.tail].label)
            for document in documents
            for relation in document.relations
        }
    )
