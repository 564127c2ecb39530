"""The values that a grade, a stage or a frequency can take."""

import re

from yibi.slots.frames import SlotFrame

_ROMAN_NUMERALS = "ⅠⅡⅢⅣⅤⅥ"

# Each scale has a slot label, a pattern for the clause with # in place of the slot, and its values.
_SCALES = [
    (label, re.compile(pattern), list(values))
    for label, pattern, values in [
        ("分级", "高血压[^#]{0,4}#级", "123"),
        ("分级", "肌力[^#]{0,4}#级", "012345"),
        ("分级", "(?:心功能|nyha|killip|ccs|心绞痛)[^#]{0,6}#级|#级.{0,2}(?:nyha|killip|ccs)", _ROMAN_NUMERALS[:4]),
        ("分级", "timi[^#]{0,4}#级|血流#级", "0123"),
        ("分级", "asa[^#]{0,4}#级", _ROMAN_NUMERALS),
        ("分级", "(?:洼田|饮水试验)[^#]{0,4}#级", "12345"),
        ("分级", "(?:gold|慢阻肺)[^#]{0,4}#级", "1234"),
        ("分级", "wagner[^#]{0,4}#级", "012345"),
        ("分级", "bi-?rads[^#]{0,4}#", "0123456"),
        ("分级", "(?:扁桃体|甲状腺|烧伤|烫伤)[^#]{0,4}#[度°]|#[度°].{0,2}(?:肿大|房室|烧伤|烫伤)", _ROMAN_NUMERALS[:3]),
        ("分级", "#/[甲乙丙]", _ROMAN_NUMERALS[:4]),
        ("分级", "(?:骨髓抑制|不良反应)[^#]{0,2}#[度级]|#[度级]骨髓抑制", _ROMAN_NUMERALS[:4]),
        ("分期", "(?:ckd|慢性肾脏?病|慢性肾功能不全)[^#]{0,4}#期", "12345"),
        ("分期", "糖尿病肾病[^#]{0,2}#期", _ROMAN_NUMERALS[:5]),
        ("分期", "视网膜病变[^#]{0,2}#期", _ROMAN_NUMERALS),
        ("分期", "(?:压疮|褥疮|压力性损伤)[^#]{0,2}#期|#期(?:压疮|褥疮|压力性损伤)", "1234"),
        ("分期", "[癌瘤].{0,20}#期", _ROMAN_NUMERALS[:4]),
        ("次数", "每[晚早晨]#次", "1"),
        ("次数", "每周#次", "123"),
    ]
]
_DAILY_FREQUENCY_PATTERN = re.compile(r"[每一1][天日]#次|(?:mg|g|ml|[片粒袋支]|口服|静滴)[ ,]*#次/[天日d]")
# A modified-release drug, if it is the last one named, is taken at most twice a day.
_MODIFIED_RELEASE_PATTERN = re.compile(r"[缓控]释(?:片|胶囊)(?:(?![一-鿿]{3}(?:片|胶囊|丸|颗粒))[^;])*$")
_EVENT_COUNT_PATTERN = re.compile("便|泻|吐|尿(?!酸)|发作")  # these can occur any number of times a day


def get_legal_values(frame: SlotFrame) -> list[str]:
    """Return the values of the scale that the clause of `frame` names, in ascending order, or none."""
    clause = f"{frame.clause_before}#{frame.clause_after}".replace(" ", "")
    if _DAILY_FREQUENCY_PATTERN.search(frame.text_before[-8:] + "#" + frame.clause_after):
        if _EVENT_COUNT_PATTERN.search(frame.clause_before):
            return []
        return list("12" if _MODIFIED_RELEASE_PATTERN.search(frame.text_before) else "1234")
    return next((values for label, pattern, values in _SCALES if label == frame.label and pattern.search(clause)), [])
