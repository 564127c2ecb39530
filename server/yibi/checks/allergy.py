"""Check for a drug administered despite an allergy to it or its class, and for the negation of a recorded allergy."""

import re
from collections.abc import Iterable, Iterator

from yibi.checks.base import Draft, Finding
from yibi.core.data_directory import DataDirectory
from yibi.patient.allergy_parser import (
    ALLERGY_HEADING_PATTERN,
    ALLERGY_LIST_SOURCE,
    REACTION_PATTERN,
    Allergy,
    PatientAllergies,
)
from yibi.patient.context import ContextBuilder, PatientContext
from yibi.patient.mentions import (
    classify_mentions,
    get_clause_after,
    get_clause_before,
    get_sentence_after,
    get_sentence_before,
)

_PRIOR_ALLERGY_PATTERN = re.compile("既往|过敏史|对|曾|除")
_GOVERNED_VERBS_PATTERN = re.compile(
    "^(?:再次?|继续|随意|自行|常规|直接|盲目|经验性|口服|静滴|肌注|[止给使应选加予以用或及和、])*"
)
_ADJACENT_CUE_PATTERN = re.compile("[类钠钾片针等需先行做已应予均 :(]*.{2}")


class AllergyCheck:
    """Produces `allergy` findings, and `contradiction` findings for negated allergies."""

    filters_candidates = True

    def __init__(self, data_directory: DataDirectory, context_builder: ContextBuilder) -> None:
        self._parser, self._assertion_classifier = context_builder.allergy_parser, context_builder.assertion_classifier
        self._rules = self._parser.rules

    def find_issues(self, draft: Draft, context: PatientContext) -> Iterable[Finding]:
        """Return a finding for each drug or negation in `draft` that conflicts with `context.allergies`."""
        allergies = context.allergies
        if not allergies.entries:
            return ()
        window = draft.candidate_window
        if window is not None and "过敏" not in window and not allergies.find_drug_spans(window):
            return ()
        return draft.check_patient_sections(
            lambda text: (*self._check_negations(text, allergies), *self._check_drugs(text, allergies))
        )

    def _check_drugs(self, text: str, allergies: PatientAllergies) -> Iterator[Finding]:
        """Yield a finding for each drug administered in `text` despite `allergies`, last mention first."""
        mentions = classify_mentions(self._assertion_classifier, text, allergies.find_drug_spans(text), "medication")
        statements = list(self._parser.find_statements(text)) if mentions else []
        stated_offsets = {offset for statement in statements for offset in range(statement.start, statement.end)}
        newly_discovered_allergens: set[str] = set()
        for start, end, term, assertion in reversed(mentions):
            allergy, right_context = allergies.by_term[term], get_clause_after(text, end)
            if start in stated_offsets or REACTION_PATTERN.search(right_context):
                # A note may describe how the allergy was discovered. Doses before that reaction are not errors.
                if not _PRIOR_ALLERGY_PATTERN.search(get_sentence_before(text, end) + right_context):
                    newly_discovered_allergens.add(allergy.name)
            elif allergy.name in newly_discovered_allergens and allergy.source != ALLERGY_LIST_SOURCE:
                continue
            elif assertion not in ("absent", "family") and self._is_administered(text, start, end):
                advice = "请核对此药" if term in allergy.drug_terms else "此药可能与之交叉过敏"
                yield Finding(start, end, "allergy", f"患者对{allergy.name}过敏（{allergy.source}），{advice}")

    def _is_administered(self, text: str, start: int, end: int) -> bool:
        """Return whether the drug at `text[start:end]` is neither withheld nor listed under an allergy heading."""
        left_context, right_context = get_clause_before(text, start), get_clause_after(text, end)
        rules = self._rules
        if ALLERGY_HEADING_PATTERN.search(left_context + "#"):
            return False
        if cue_ends := [match.end() for match in rules.withheld_prefix_pattern.finditer(left_context)]:
            # A cue governs the verbs that directly follow it, but not a later order: 不能除外感染故予X.
            left_context = _GOVERNED_VERBS_PATTERN.sub("", left_context[cue_ends[-1] :])
            if not rules.order_prefix_pattern.search(left_context):
                return False
        if not (cue_match := rules.withheld_suffix_pattern.match(right_context)):
            return True
        is_adjacent = bool(_ADJACENT_CUE_PATTERN.fullmatch(cue_match[0]))
        has_order_verb = bool(rules.order_prefix_pattern.search(left_context))
        return bool(rules.order_suffix_pattern.match(right_context)) or (has_order_verb and not is_adjacent)

    def _check_negations(self, text: str, allergies: PatientAllergies) -> Iterator[Finding]:
        """Yield a finding for each statement in `text` that negates one of `allergies`."""
        for start, end, is_negated in self._parser.find_reactions(text):
            left_context = get_clause_before(text, start)
            if not is_negated or re.search("其[他它余]|余|除", left_context):
                continue
            if not text.startswith("史", end) and "否认" not in left_context and "药" not in left_context[-8:]:
                continue  # negates a reaction to one event, not the history: 输血后无过敏反应
            if allergy := self._find_negated_allergy(left_context, self._exclude_exceptions(text, start, allergies)):
                message = f"此处否认过敏，但{allergy.source}记有{allergy.name}过敏"
                yield Finding(start, end, "contradiction", message)

    def _exclude_exceptions(self, text: str, offset: int, allergies: PatientAllergies) -> list[Allergy]:
        """Return `allergies` without those that the sentence at `offset` excepts from its negation.

        In 未发现药物过敏史，对X过敏, an unknown X is not a drug.
        """
        sentence = get_sentence_before(text, offset) + get_sentence_after(text, offset)
        return [
            allergy
            for allergy in allergies.entries
            if f"{allergy.name}过敏" not in sentence
            or self._parser.find_drugs(allergy.name)
            or self._rules.drug_name_pattern.search(allergy.name)
        ]

    def _find_negated_allergy(self, negation_scope: str, allergies: list[Allergy]) -> Allergy | None:
        """Return the first of `allergies` that `negation_scope` covers, or None.

        否认食物过敏史 does not cover a drug allergy, and 否认磺胺过敏史 does not cover a penicillin allergy.
        """
        drugs = set(self._parser.find_drugs(negation_scope))
        covers_all_drugs = "药" in negation_scope and not drugs
        names_non_drug = bool(self._rules.non_drug_pattern.search(negation_scope))
        covers_drug_allergies = covers_all_drugs or not names_non_drug
        covers_non_drug_allergies = "食" in negation_scope or not (covers_all_drugs or names_non_drug)
        for allergy in allergies:
            if allergy.name in negation_scope or drugs & allergy.drug_terms:
                return allergy
            if not drugs and (covers_drug_allergies if allergy.drug_terms else covers_non_drug_allergies):
                return allergy
        return None
