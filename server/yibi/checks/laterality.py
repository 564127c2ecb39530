"""Check for left-right conflicts within the draft, or between the draft and the record.

Disease can be bilateral. A mention is therefore reported only if stronger evidence puts the same lesion of the same
organ on the opposite side, and nothing states that there are two. If the lesion terms differ or are unknown, the site
must be spelled identically and be mentioned only once on this side.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from yibi.checks.base import Draft, Finding
from yibi.checks.laterality_parser import BILATERAL, LateralityParser, LateralityRules, LateralMention
from yibi.core.data_directory import DataDirectory
from yibi.patient.chunks import CHUNK_CACHE_SIZE
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.text.forms import convert_to_prose
from yibi.text.normalization import normalize_width_and_case

_MAX_COMPARED_MENTION_COUNT = 20  # per laterality and organ
_OPPOSITE_LATERALITY = {"左": "右", "右": "左"}
_RECORD_OFFSET = -1  # the `start` of a mention that comes from the record, not the draft

type _MentionIndex = dict[tuple[str, str], list[LateralMention]]  # keyed by laterality and organ


class EvidenceRank(NamedTuple):
    """A sort key for the evidence for one side. Greater is stronger."""

    is_primary_in_record: bool
    mention_count: int
    is_primary: bool
    negative_first_offset: int


class LateralityCheck:
    """Produces `side` findings."""

    filters_candidates = False

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self._rules = data_directory.load_rules("side", LateralityRules)
        self._parser = LateralityParser(self._rules, context_builder.assertion_classifier)
        self._parse_chunk_cached = lru_cache(CHUNK_CACHE_SIZE)(self._parse_chunk)

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterator[Finding]:
        """Yield a finding for each mention in `draft` whose side conflicts with the draft or with `context`."""
        primary_sections = self._rules.primary_sections
        draft_mentions = [
            mention._replace(
                start=mention.start + section.start,
                end=mention.end + section.start,
                is_primary=mention.is_primary or section.name in primary_sections,
            )
            for section in draft.patient_sections
            for mention in self._parser.find_mentions(draft.normalized_text[section.start : section.end])
        ]
        if not draft_mentions:
            return
        record_mentions = [
            mention._replace(
                start=_RECORD_OFFSET,
                end=-chunk_index,  # keeps equal mentions of different chunks distinct
                is_primary=mention.is_primary or chunk.source in primary_sections,
                source=chunk.source,
            )
            for chunk_index, chunk in enumerate(context.record_chunks)
            for mention in self._parse_chunk_cached(chunk.text)
        ]
        mention_index: _MentionIndex = defaultdict(list)
        for mention in sorted(record_mentions + draft_mentions, key=lambda mention: not mention.is_primary):
            for organ in mention.organs:
                mention_index[mention.laterality, organ].append(mention)
        for mention in draft_mentions:
            if mention.laterality != BILATERAL and (conflict := self._find_conflict(mention, mention_index)):
                message = f"“{mention.text}”与{conflict.source}中的“{conflict.text}”左右不一致"
                yield Finding(mention.start, mention.end, "side", message)

    def _parse_chunk(self, chunk_text: str) -> list[LateralMention]:
        return self._parser.find_mentions(convert_to_prose(normalize_width_and_case(chunk_text)).text)

    def _find_conflict(self, target: LateralMention, mention_index: _MentionIndex) -> LateralMention | None:
        """Return the contralateral mention in `mention_index` that outranks `target`, or None."""

        def get_organ_mentions(laterality: str) -> Collection[LateralMention]:
            return dict.fromkeys(
                mention
                for organ in sorted(target.organs)
                for mention in mention_index.get((laterality, organ), [])[:_MAX_COMPARED_MENTION_COUNT]
            )

        if not (contralateral_mentions := get_organ_mentions(_OPPOSITE_LATERALITY[target.laterality])):
            return None
        ipsilateral_mentions, bilateral_mentions = get_organ_mentions(target.laterality), get_organ_mentions(BILATERAL)
        if any(target.lesions & mention.lesions for mention in bilateral_mentions):
            return None
        is_only_mention = len(ipsilateral_mentions) == 1 and all(
            mention.site_key != target.site_key for mention in bilateral_mentions
        )
        conflicting_mentions = [
            mention
            for mention in contralateral_mentions
            if self._has_same_lesion(target, mention) or (is_only_mention and self._has_same_site(target, mention))
        ]
        supporting_mentions = [
            mention
            for mention in ipsilateral_mentions
            if self._has_same_lesion(target, mention) or self._has_same_site(target, mention)
        ]
        if target.is_additional or any(
            mention.is_additional and mention.lesions & target.lesions for mention in supporting_mentions
        ):
            # A historical lesion may be contralateral, unless the record has identical text on the opposite side only.
            if any(map(_is_from_record, supporting_mentions)):
                return None
            identical_mentions = (
                mention
                for mention in conflicting_mentions
                if _is_from_record(mention) and _get_comparison_key(mention) == _get_comparison_key(target)
            )
            return next(identical_mentions, None)
        if not (conflicting_mentions := [mention for mention in conflicting_mentions if not mention.is_additional]):
            return None
        target_rank = _rank_evidence(supporting_mentions or [target])
        conflict_rank = _rank_evidence(conflicting_mentions)
        # A repeated side is intentional, unless only the opposite side is primary.
        is_intentional = target_rank.is_primary_in_record or (
            target_rank.mention_count > 1
            and not conflict_rank.is_primary_in_record
            and (target_rank.is_primary or not conflict_rank.is_primary)
        )
        # A diagnosis does not outrank the record's only description of the same lesion.
        contradicts_record = len(ipsilateral_mentions) == 1 and any(
            _is_from_record(mention) and mention.lesions & target.lesions for mention in conflicting_mentions
        )
        if is_intentional or (target_rank > conflict_rank and not contradicts_record):
            return None
        return max(conflicting_mentions, key=lambda mention: mention.is_primary)

    def _has_same_lesion(self, first: LateralMention, second: LateralMention) -> bool:
        """Return whether `first` and `second` share a lesion. A nonspecific one matches any, if either is primary."""
        if first.lesions & second.lesions:
            return True
        is_nonspecific = not (first.lesions | second.lesions).isdisjoint(self._rules.nonspecific_lesions)
        return is_nonspecific and (first.is_primary or second.is_primary) and bool(first.lesions and second.lesions)

    def _has_same_site(self, first: LateralMention, second: LateralMention) -> bool:
        """Return whether `first` and `second` share a site key, and neither has only incidental lesions."""
        is_incidental = any(
            mention.lesions and mention.lesions.issubset(self._rules.incidental_lesions) for mention in (first, second)
        )
        return first.site_key == second.site_key and not is_incidental


def _is_from_record(mention: LateralMention) -> bool:
    return mention.start == _RECORD_OFFSET


def _get_comparison_key(mention: LateralMention) -> tuple[str, frozenset[str]]:
    """Return the text of `mention` after its laterality marker, and its lesions."""
    return mention.text.partition(mention.laterality)[2].removeprefix("侧"), mention.lesions


def _rank_evidence(mentions: list[LateralMention]) -> EvidenceRank:
    return EvidenceRank(
        is_primary_in_record=any(mention.is_primary and _is_from_record(mention) for mention in mentions),
        mention_count=len(mentions),
        is_primary=any(mention.is_primary for mention in mentions),
        negative_first_offset=-min(mention.start for mention in mentions),
    )
