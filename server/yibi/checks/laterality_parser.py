"""Finds mentions of an abnormality on one side of the body, such as 右肾结石 or 肝左叶占位."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field

from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.chunks import DRAFT_SOURCE
from yibi.patient.mentions import classify_mentions, get_clause_after, get_clause_before, get_sentence_after
from yibi.text.rules import PatternList, RuleFile, WordList, build_alternation
from yibi.text.segmentation import Span

BILATERAL = "双"

_MAX_LESION_DISTANCE = 36  # characters from the laterality marker to the end of a lesion term
_DURATION_PATTERN = re.compile(r"[\d一二两三四五六七八九十半数][余多+]?个?(?:[年月周天]|小时)")
_SUBJECT_BOUNDARY_PATTERN = re.compile(r"[左右双两;余]|,(?![可见内约大呈伴局考其]|\d)")


class LateralityRules(RuleFile):
    """The schema of side.toml."""

    primary_sections: list[str] = Field(alias="leading_sections")
    primary_prefix_pattern: PatternList = Field(alias="leading_before")
    primary_suffix_pattern: PatternList = Field(alias="leading_after")
    additional_site_pattern: PatternList = Field(alias="second_site")
    normal_finding_pattern: PatternList = Field(alias="healthy")
    excluded_terms: WordList = Field(alias="look_alikes")
    prefix_organs: WordList = Field(alias="before_side")
    nonspecific_lesions: list[str] = Field(alias="fits_any")
    incidental_lesions: list[str] = Field(alias="incidental")
    organs: dict[str, WordList]
    lesions: dict[str, WordList]


class LateralMention(NamedTuple):
    """An anatomical site with its laterality and lesions."""

    start: int
    end: int
    text: str
    laterality: str  # 左, 右 or BILATERAL
    site_key: str  # the two characters after the laterality marker
    organs: frozenset[str]
    lesions: frozenset[str]  # empty if no lesion term of the rules follows
    is_primary: bool  # part of a diagnosis, the chief complaint or an operation
    is_additional: bool  # historical, or explicitly a second site
    source: str = DRAFT_SOURCE


class LateralityParser:
    """Matches laterality markers with the organs and lesions of `rules`."""

    def __init__(self, rules: LateralityRules, assertion_classifier: AssertionClassifier) -> None:
        self._rules, self._assertion_classifier = rules, assertion_classifier
        self._organs_by_term, self._lesions_by_term = _invert_groups(rules.organs), _invert_groups(rules.lesions)
        exclusions = build_alternation(rules.excluded_terms)
        self._site_pattern = re.compile(
            rf"{exclusions}|(?P<prefix_organ>{build_alternation(rules.prefix_organs)})?(?P<side>[左右双两])侧?"
            rf"(?:[上中下前后内外]{{0,2}}?(?P<organ>{build_alternation(self._organs_by_term)}))?"
        )
        self._lesion_pattern = re.compile(f"{exclusions}|({build_alternation(self._lesions_by_term)})")

    def find_mentions(self, text: str) -> list[LateralMention]:
        """Return the mentions in normalized `text`, then a bilateral mention for each coordinated left-right pair."""
        mentions = list(self._find_explicit_mentions(text))
        merged_mentions = (_merge_bilateral(text, first, second) for first, second in pairwise(mentions))
        return mentions + [mention for mention in merged_mentions if mention]

    def _find_explicit_mentions(self, text: str) -> Iterator[LateralMention]:
        """Yield a mention for each site in `text` that is not negated, a relative's or described as normal."""
        rules = self._rules
        site_matches = (match for match in self._site_pattern.finditer(text) if match["side"])
        sites = [(match, self._find_lesion_spans(text, match)) for match in site_matches]
        # Without a known lesion, the site itself is classified, since it may be negated or a relative's.
        spans = [span for match, lesion_spans in sites for span in lesion_spans or [match.span()]]
        affirmed_by_start = {
            mention.start: mention
            for mention in classify_mentions(self._assertion_classifier, text, spans, "disease")
            if mention.assertion in ("present", "possible", "history")
        }
        for match, lesion_spans in sites:
            starts = (start for start, _ in lesion_spans or [match.span()])
            affirmed_mentions = [affirmed_by_start[start] for start in starts if start in affirmed_by_start]
            left_context, right_context = get_clause_before(text, match.start()), get_clause_after(text, match.end())
            context = f"{left_context}#{right_context}"
            if not affirmed_mentions or (not lesion_spans and rules.normal_finding_pattern.search(context)):
                continue
            site_key = text[match.end("side") : match.end("side") + 3].removeprefix("侧")[:2]
            organ = match["organ"] or match["prefix_organ"] or site_key
            lesion_terms = [mention.term for mention in affirmed_mentions] if lesion_spans else []
            is_historical = all(mention.assertion == "history" for mention in affirmed_mentions)
            yield LateralMention(
                *match.span(),
                text=text[match.start() : affirmed_mentions[0].end] if lesion_spans else match[0] + right_context[:4],
                laterality=BILATERAL if match["side"] in "双两" else match["side"],
                site_key=site_key,
                organs=self._organs_by_term.get(organ, frozenset({organ})) | {site_key},
                lesions=frozenset().union(*(self._lesions_by_term[term] for term in lesion_terms)),
                is_primary=bool(
                    rules.primary_prefix_pattern.search(left_context)
                    or rules.primary_suffix_pattern.match(right_context)
                ),
                is_additional=is_historical or bool(rules.additional_site_pattern.search(context)),
            )

    def _find_lesion_spans(self, text: str, site_match: re.Match[str]) -> list[Span]:
        """Return the spans of the lesion terms in `text` between `site_match` and the next subject."""
        start = site_match.end("side")  # the organ term may itself be the lesion: 左侧气胸
        right_context = get_sentence_after(text, start)[:_MAX_LESION_DISTANCE]
        end = start + len(_SUBJECT_BOUNDARY_PATTERN.split(right_context, maxsplit=1)[0])
        return [match.span() for match in self._lesion_pattern.finditer(text, start, end) if match[1]]


def _merge_bilateral(text: str, first: LateralMention, second: LateralMention) -> LateralMention | None:
    """Return a bilateral mention if `first` and `second` describe both sides of one organ together, else None.

    A sentence may describe both sides, but primary mentions merge only within a clause: 诊断为右…，行左…术 is an error.
    """
    if {first.laterality, second.laterality} != {"左", "右"} or first.organs.isdisjoint(second.organs):
        return None
    gap_text = text[first.end : min(second.start, first.end + 200)]
    is_primary = first.is_primary or second.is_primary
    durations = [_DURATION_PATTERN.search(get_clause_after(text, mention.end)) for mention in (first, second)]
    if len({match[0] for match in durations if match}) == 2 and not re.search("[。\n]", gap_text):
        # Each side has its own duration: 右眼视物模糊3年，左眼视物模糊2个月.
        return first._replace(laterality=BILATERAL, lesions=first.lesions | second.lesions)
    if not re.search("[。\n]" if first.lesions & second.lesions and not is_primary else "[,。;\n]", gap_text):
        return first._replace(laterality=BILATERAL, lesions=first.lesions | second.lesions)
    if first.site_key == second.site_key and not is_primary and not re.search("[。\n]", gap_text):
        return first._replace(laterality=BILATERAL, lesions=frozenset())  # each side has a different lesion
    return None


def _invert_groups(terms_by_group: dict[str, list[str]]) -> dict[str, frozenset[str]]:
    """Map each term in `terms_by_group` to the names of the groups that contain it."""
    groups_by_term: dict[str, frozenset[str]] = defaultdict(frozenset)
    for group_name, terms in terms_by_group.items():
        for term in terms:
            groups_by_term[term] |= {group_name}
    return dict(groups_by_term)
