"""Distinguishes the manufacturer or origin of a drug or device from a patient's hospital, employer or address."""

import re

from yibi.text.slots import LabeledSpan

_CONTEXT_LENGTH = 24
_DOSE = r"(?:[\d.]+|〔剂量〕) ?(?:[mμu]?g|ml|i?u|万|片|粒|支)(?![a-z])"
_TABLET = "(?<![胸切阅摄涂照读拍tx光线])(?<![部胸腹位盆路线x]平)片"  # not a radiograph or a slide
_DOSAGE_FORM = f"{_TABLET}|胶囊|颗粒|注射[液剂]|溶液|口服液|[滴胶]丸|针剂?|[软乳]膏|[雾入散栓]剂"
_BRAND_BEFORE_PATTERN = re.compile(rf"(?:{_DOSAGE_FORM}) ?\(\w{{0,4}}$")
_PRODUCT_BEFORE_PATTERN = re.compile(rf"(?:{_DOSAGE_FORM}|{_DOSE}) ?\([^()。]*$")
_DOSE_AFTER_PATTERN = re.compile(rf"[^()。]*\)[ ,]?{_DOSE}")
_ORIGIN_BEFORE_PATTERN = re.compile(r"(?:厂[家商]|产地|生产企业|品牌)[:为是 ]*$")
_ORIGIN_AFTER_PATTERN = re.compile(r"(?:生产|出品|产的)(?!车间|线|[一1]|[男女])")
_TRADE_PATTERN = re.compile(r"制药|药业|药厂|医药(?!大学|学院)|医疗器械|生物(?:制品|技术|科技|工程)")
_SUPPLIER_PATTERN = re.compile(r"(?:[使采选应]用|[植置]入)[^,。;]*公司")
_AFFILIATION_PATTERN = re.compile(r"医院|工作|上班|单位:|[就任供]职|[职员]工|工人|退休|住址|家住")
_CLAUSE_DELIMITER_PATTERN = re.compile(r"[,。;]")


def is_manufacturer(text: str, span: LabeledSpan) -> bool:
    """Return whether `span` in normalized `text` describes a product, as in 阿托伐他汀钙片(齐鲁)."""
    before = text[max(0, span.start - _CONTEXT_LENGTH) : span.start]
    if span.label == "姓名":  # After a dose, it may be the prescriber's.
        return _BRAND_BEFORE_PATTERN.search(before) is not None and text.startswith(")", span.end)
    name, after = text[span.start : span.end], text[span.end : span.end + _CONTEXT_LENGTH]
    clause_before = _CLAUSE_DELIMITER_PATTERN.split(before)[-1]
    clause_after = _CLAUSE_DELIMITER_PATTERN.split(after)[0]
    if _AFFILIATION_PATTERN.search(clause_before + name + clause_after):
        return False
    return bool(
        _PRODUCT_BEFORE_PATTERN.search(before)
        or _DOSE_AFTER_PATTERN.match(after)
        or _ORIGIN_BEFORE_PATTERN.search(before)
        or _ORIGIN_AFTER_PATTERN.match(after)
        or _TRADE_PATTERN.search(name + clause_after[:8])
        or _SUPPLIER_PATTERN.search(clause_before + name + clause_after[:8])
    )
