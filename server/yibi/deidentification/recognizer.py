"""Finds people, places and organizations with the bundled tagger, whose labels are slot labels."""

import re
from collections.abc import Iterator
from functools import cache

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.deidentification.locations import is_generic_location
from yibi.deidentification.name_matching import is_ordinary_text
from yibi.deidentification.person_names import TITLES, is_plausible_name
from yibi.extraction.entities.tagger import Tagger
from yibi.text.slots import LabeledSpan

RECOGNIZER_DIRECTORY = RESOURCES_DIRECTORY / "recognizer"
UNCERTAIN_MENTION_PENALTY = 3.5  # See `Tagger.predict_with_penalties`. Tuned on the development snippets.

_LETTER_PATTERN = re.compile(r"[^\W\d_]")
# A single character is a name only as a surname in a form of address.
_LONE_SURNAME_PATTERN = re.compile(rf"(?<=[老小]).|.(?:{TITLES})")


@cache
def load_recognizer() -> Tagger:
    """Return the bundled recognizer, which is loaded once per process."""
    return Tagger(RECOGNIZER_DIRECTORY)


def find_recognized_identifiers(text: str) -> Iterator[LabeledSpan]:
    """Yield the names and locations that the recognizer finds in normalized `text`. Spans may overlap slots."""
    mentions, uncertain_mentions = load_recognizer().predict_with_penalties(text, [0, UNCERTAIN_MENTION_PENALTY])
    for start, end, label in uncertain_mentions:
        if label == "姓名" and is_plausible_name(text, start, end):
            yield LabeledSpan(start, end, label)
    for start, end, label in mentions:
        if label == "姓名":
            has_name_shape = end - start > 1 or _LONE_SURNAME_PATTERN.match(text, start)
            is_identifier = has_name_shape and not is_ordinary_text(text, start, end)
        else:
            is_identifier = not is_generic_location(text[start:end])
        if is_identifier and _LETTER_PATTERN.search(text, start, end):
            yield LabeledSpan(start, end, label)
