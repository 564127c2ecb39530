"""Links a drug's name to the strength, dose, frequency and route that follow it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from yibi.extraction.attributes.rules import AttributeRules
from yibi.extraction.attributes.scanning import find_last_end, scan_text
from yibi.text.measurements import MEASUREMENTS_BY_NAME
from yibi.text.units import parse_unit

_MAX_NAME_LENGTH = 30
_NUMBER = r"(?:\d++(?:\.\d++)?(?:[-~/]\d++(?:\.\d++)?)?|[一二两三四五六七八九十半]{1,2})"
_FORM = "[片粒支袋丸包瓶贴]"
_UNIT = rf"(?:(?:mg|[uμµ]g|g|ml|i?u)(?![a-z]*/[dm]?l)|万?单位|万u|毫[克升]|微克|克|{_FORM}|[滴喷吸揿])"
_TOKEN_PATTERN = re.compile(
    rf"""(?P<strength>每{_FORM}:?(?P<strength_number>{_NUMBER})\ ?{_UNIT}
        |(?P<strength_number2>{_NUMBER})\ ?{_UNIT}(?:/{_FORM}|[*×x]\d+{_FORM}(?:/盒)?))
    |(?P<frequency>(?:每|一|1)?(?P<period>[天日晚早晨周月])(?P<frequency_number>{_NUMBER})次
        |(?P<frequency_number2>{_NUMBER})\ ?次?/(?P<period2>[天日晚早晨周月d])
        |每{_NUMBER}小时(?:[1一]次)?|(?:早晚|早中晚)各[1一]次|隔日[1一]次|每晚|睡前|必要时
        |(?<![a-z])(?:q\.?[dnmw]|[btq]\.?i\.?d|qod|[bt]iw|q\d\d?h|prn)(?![a-z]))
    |(?P<dose>(?:每次|一次|每[天日]):?)?(?P<dose_number>{_NUMBER})\ ?(?P<dose_unit>{_UNIT})(?:/[次天日d])?
    |(?P<route>口服(?![液溶])|舌下含[服化]|嚼服|静脉?(?:[滴推]注?|注射?|点滴?|泵入|输注)|(?:皮下|肌[肉内])注射|肌注|雾化(?:吸入)?
        |外用|鼻饲|(?<![a-z])(?:po|ivgtt|ivd|iv|im|ih|sc)(?![a-z]))""",
    re.VERBOSE,
)
# What may separate a name from its first token, or two tokens of one dosage.
_SEPARATOR_PATTERN = re.compile(r"(?:[ ,:\"”]|用法|用量|规格|剂量|[饭餐][前后]|空腹|\([^()]{1,12}\)|[()]){0,8}")
_NAME_END_PATTERN = re.compile(
    r"(?:[ ,:\"”(]|\)[^()]{1,12}\(|法用|量用|格规|[为至](?:整调|量?[加减改增])){0,8}([\w-]*)"
)
_PERIOD_BY_SPELLING = {"日": "天", "d": "天", "晨": "早"}
_DAILY_COUNT_BY_ABBREVIATION = {"qd": "1", "bid": "2", "tid": "3", "qid": "4", "q12h": "2", "q8h": "3", "q6h": "4"}


class DosageNumber(NamedTuple):
    """A number in a dosage. Numbers with the same `role` and `unit` are interchangeable for one drug."""

    start: int
    end: int
    value: str
    role: str  # strength, dose, daily dose or frequency
    unit: str  # for a frequency, its period


@dataclass(frozen=True, slots=True)
class Dosage:
    """How the drug `concept`, named at `name_start:name_end`, is taken. The attributes are as the text spells them."""

    concept: str
    name_start: int
    name_end: int
    numbers: tuple[DosageNumber, ...]
    dose: str | None
    frequency: str | None
    route: str | None


class DosageParser:
    """Parses dosages with the wording in `rules`. It needs no list of drugs."""

    def __init__(self, rules: AttributeRules) -> None:
        self._rules = rules
        self._affix_pattern = re.compile(f"^{rules.drug_prefixes.pattern}(?=...)|[钙钠]?{rules.drug_forms.pattern}$")

    def get_concept(self, name: str) -> str:
        """Return the normalized `name` without its salt and dosage form: 阿托伐他汀 for 阿托伐他汀钙片."""
        concept = self._affix_pattern.sub("", name)
        return concept if len(concept) > 2 else name

    def has_dosage_form(self, name: str) -> bool:
        """Return whether the normalized `name` includes a salt or a dosage form, which shows that it is a drug."""
        return bool(self._affix_pattern.search(name))

    def parse_dosages(self, text: str) -> list[Dosage]:
        """Return each name in `text` that is followed by a dosage, in order. A slot counts as a number."""
        masked_text = scan_text(text).text
        groups: list[list[re.Match[str]]] = []
        for token in _TOKEN_PATTERN.finditer(masked_text):
            if groups and _continues_dosage(masked_text, groups[-1], token):
                groups[-1].append(token)
            else:
                groups.append([token])
        dosages, previous_end = [], 0
        for tokens in groups:
            has_amount = any(not token["route"] for token in tokens)
            if has_amount and (dosage := self._build_dosage(text, masked_text, previous_end, tokens)):
                dosages.append(dosage)
            previous_end = tokens[-1].end() if has_amount else previous_end
        return dosages

    def _build_dosage(self, text: str, masked_text: str, min_start: int, tokens: list[re.Match[str]]) -> Dosage | None:
        """Return the dosage of `tokens`, or None if no name precedes them at or after `min_start`."""
        first_start = tokens[0].start()
        window_start = max(min_start, first_start - 2 * _MAX_NAME_LENGTH)
        name_match = _NAME_END_PATTERN.match(masked_text[window_start:first_start][::-1])
        if not name_match:
            return None
        run, name_end = name_match[1][::-1], first_start - name_match.start(1)
        boundary = find_last_end(self._rules.drug_boundaries, run)
        name = run[boundary:].lstrip("0123456789")
        if not 1 < len(name) <= _MAX_NAME_LENGTH or name in MEASUREMENTS_BY_NAME or "某" in name:
            return None
        name_start = name_end - len(name)
        leading_route = _TOKEN_PATTERN.finditer(masked_text, max(name_start - 5, min_start), name_start)
        routes = [token for token in (*tokens, *leading_route) if token["route"]]
        doses = [token for token in tokens if token["dose_number"]]
        frequencies = [token for token in tokens if token["frequency"]]
        return Dosage(
            concept=self.get_concept(name),
            name_start=name_start,
            name_end=name_end,
            numbers=tuple(number for token in tokens if (number := _get_number(text, token))),
            dose=text[_get_dose_start(doses[0]) : doses[0].end()] if doses else None,
            frequency=text[slice(*frequencies[0].span())] if frequencies else None,
            route=text[slice(*routes[0].span())] if routes else None,
        )


def _continues_dosage(text: str, tokens: list[re.Match[str]], token: re.Match[str]) -> bool:
    """Return whether `token` belongs to the dosage of `tokens`. A route before a name starts the next drug."""
    is_leading_route = token["route"] and "," in text[tokens[-1].end() : token.start()]
    if (
        is_leading_route
        and text[token.end() : token.end() + 1].isalpha()
        and not _TOKEN_PATTERN.match(text, token.end())
    ):
        return False
    return bool(_SEPARATOR_PATTERN.fullmatch(text, tokens[-1].end(), token.start()))


def _is_daily_total(token: re.Match[str]) -> bool:
    return bool(re.search("[天日]|/d", token[0]))


def _get_dose_start(token: re.Match[str]) -> int:
    return token.start() if _is_daily_total(token) else token.start("dose_number")


def _get_number(text: str, token: re.Match[str]) -> DosageNumber | None:
    """Return the number in `token`, or the daily count that an abbreviation such as bid stands for."""
    for group in "strength_number", "strength_number2", "dose_number", "frequency_number", "frequency_number2":
        if token[group]:
            start, end = token.span(group)
            role = group.partition("_")[0]
            if role == "frequency":
                period = token["period"] or token["period2"]
                return DosageNumber(start, end, text[start:end], role, _PERIOD_BY_SPELLING.get(period, period))
            role = "daily dose" if role == "dose" and _is_daily_total(token) else role
            return DosageNumber(start, end, text[start:end], role, parse_unit(token.string, end) or token["dose_unit"])
    abbreviation = token[0].replace(".", "")
    if abbreviation == "qn":
        return DosageNumber(*token.span(), "1", "frequency", "晚")
    count = _DAILY_COUNT_BY_ABBREVIATION.get(abbreviation)
    return DosageNumber(*token.span(), count, "frequency", "天") if count else None
