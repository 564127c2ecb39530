"""Propagates names between notes: a patient's or relative's name within that patient's notes, a staff name to all."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from yibi.deidentification.identifiers import hide_slots, merge_spans
from yibi.deidentification.name_matching import NameMatcher, is_full_name
from yibi.deidentification.person_names import classify_names, is_distinctive_name
from yibi.extraction.entities.segments import normalize_text
from yibi.text.slots import LabeledSpan, replace_with_slots

ALL_PATIENTS = "all patients"  # the scope of a staff name


class KnownNames:
    """Normalized names, each with the scopes in which it is masked. A scope is a patient's key or `ALL_PATIENTS`."""

    def __init__(self) -> None:
        self._scopes_by_name: dict[str, set[Hashable]] = defaultdict(set)
        self._matcher: NameMatcher | None = None

    def __iter__(self) -> Iterator[tuple[str, Hashable]]:
        return ((name, scope) for name, scopes in self._scopes_by_name.items() for scope in scopes)

    def add_name(self, name: str, scope: Hashable, is_staff: bool = False) -> None:
        """Add `name` to `scope`, or to `ALL_PATIENTS` if `is_staff` and it is not also an ordinary word."""
        if is_full_name(name := normalize_text(name)):
            self._scopes_by_name[name].add(ALL_PATIENTS if is_staff and is_distinctive_name(name) else scope)
            self._matcher = None

    def add_found_names(self, text: str, spans: Sequence[LabeledSpan], scope: Hashable) -> None:
        """Add the names among `spans`, the result of `find_identifiers` for a `text` in `scope`."""
        for name, is_staff in classify_names(normalize_text(text), spans) if spans else ():
            self.add_name(name, scope, is_staff)

    def find_names(self, text: str, scope: Hashable) -> list[LabeledSpan]:
        """Return the span of each name in `text` that is masked in `scope`. Spans may overlap."""
        if not self._scopes_by_name:
            return []
        self._matcher = self._matcher or NameMatcher(self._scopes_by_name)
        search_text = hide_slots(normalize_text(text))
        return [
            span
            for span in self._matcher.find_names(search_text)
            if not self._scopes_by_name[search_text[span.start : span.end]].isdisjoint((scope, ALL_PATIENTS))
        ]

    def mask_names(self, text: str, spans: Iterable[LabeledSpan], scope: Hashable) -> str:
        """Return `text` with `spans` and the names of `scope` replaced by slots."""
        return replace_with_slots(text, merge_spans([*spans, *self.find_names(text, scope)]))
