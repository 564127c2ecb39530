"""Collects the names, addresses and numbers in a record's metadata fields, so that they can be masked in its text."""

import re
from collections.abc import Iterator

from yibi.deidentification.known_identifiers import build_replacements
from yibi.deidentification.name_matching import MAX_NAME_LENGTH
from yibi.deidentification.person_names import STAFF_TITLES
from yibi.importers.context import MetadataFields
from yibi.importers.field_names import ID_ROLES, OTHER_PERSON_ROLE, PERSONAL_FIELD_NAMES, STAFF_ROLE
from yibi.importers.patient_ids import is_placeholder, normalize_id

_SLOT_LABEL_BY_ROLE = (
    dict.fromkeys(ID_ROLES, "编号")
    | {role: role for role in PERSONAL_FIELD_NAMES}
    | {OTHER_PERSON_ROLE: "姓名", STAFF_ROLE: "姓名", "身份证号": "证件号"}
)
# What separates names, or accompanies one: 张三主任医师、李四(1024)
_NAME_DELIMITER_PATTERN = re.compile(rf"[、,;/:()\n\d]+|(?:{STAFF_TITLES})[师长]?")
# What a person field holds in place of a name.
_NON_NAME_PATTERN = re.compile(
    r"(?:患[者儿]|本人|家[属长]|[男女父母夫妻子兄弟姐妹儿亲丈配偶及其和与的])+|[已未]签[名字]?|可靠|"
    r"值班|上级|主管|经治|责任|实习|进修|手术|麻醉|门诊|急诊|.*。.*"
)


def collect_known_identifiers(fields: MetadataFields) -> dict[str, str]:
    """Return the replacements for the identifiers in `fields`, as `replace_identifiers` takes them."""
    return build_replacements(
        (variant, label)
        for role, value in fields
        if (label := _SLOT_LABEL_BY_ROLE.get(role))
        for variant in _iter_variants(value, label)
        if not is_placeholder(variant)
    )


def collect_stated_names(fields: MetadataFields, *roles: str) -> tuple[str, ...]:
    """Return the distinct names in the `fields` that have one of `roles`."""
    names = (name for role, value in fields if role in roles for name in _iter_variants(value, "姓名"))
    return tuple(name for name in dict.fromkeys(names) if not is_placeholder(name))


def _iter_variants(value: str, label: str) -> Iterator[str]:
    """Yield the spellings of `value`, with and without inner whitespace. A 姓名 `label` may list several names."""
    normalized_value = normalize_id(value)
    for part in _split_names(normalized_value) if label == "姓名" else [normalized_value, value]:
        yield part.strip()
        yield "".join(part.split())


def _split_names(value: str) -> Iterator[str]:
    """Yield the names in `value`. Whitespace separates names, except in a padded (张 三) or Latin name."""
    for part in _NAME_DELIMITER_PATTERN.split(value):
        words = part.split()
        for name in words if not part.isascii() and all(len(word) > 1 for word in words) else [part]:
            if len(name) <= MAX_NAME_LENGTH and not _NON_NAME_PATTERN.fullmatch(name):
                yield name
