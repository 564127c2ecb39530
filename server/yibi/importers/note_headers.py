"""Parsing of note headers: a title, and fields such as 姓名：… 住院号：…"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from yibi.core.errors import YibiError
from yibi.importers.context import MetadataFields
from yibi.importers.field_names import (
    FIELD_NAMES_BY_ROLE,
    ID_ROLES,
    NOTE_ID_ROLE,
    OTHER_PERSON_ROLE,
    TEXT_ROLE,
    get_field_role,
)
from yibi.importers.limits import MAX_FIELD_COUNT
from yibi.importers.patient_ids import get_patient_name
from yibi.notes.models import NATIONAL_ID_KIND
from yibi.text.normalization import to_halfwidth
from yibi.text.sections import is_section_name, starts_with_heading

IGNORED_LABELS = (
    "性别 年龄 民族 婚姻 婚否 婚姻状况 职业 床号 病区 病室 病房 国籍 出生日期 入院日期 入院时间 出院日期 出院时间 "
    "记录日期 记录时间 住院天数 住院次数 病史陈述者 供史者 可靠程度 发病节气 邮编 检查号 检查日期 报告日期"
)
_NON_HEADER_ROLES = TEXT_ROLE, NOTE_ID_ROLE, "section"
_HEADER_LABELS = [
    *(name for role, names in FIELD_NAMES_BY_ROLE.items() if role not in _NON_HEADER_ROLES for name in names),
    *IGNORED_LABELS.split(),
]
_LABEL_ALTERNATION = "|".join(
    "[ _]?".join(label.split("_")) if label.isascii() else " {0,4}".join(label)
    for label in sorted(_HEADER_LABELS, key=len, reverse=True)
)
# Table cells are joined by tabs, so a tab may replace the colon. The lookbehind excludes 原住院号 and 母亲住院号.
_FIELD_LABEL_PATTERN = re.compile(
    rf"[【\[]?(?<![a-z原次亲])({_LABEL_ALTERNATION})(?:[】\]]:?| {{0,4}}[:\t]|(?<=号) ?(?=[a-z]{{0,4}}\d))",
    re.IGNORECASE,
)
_TITLE_PATTERN = re.compile(
    r"#{0,6}(?:\w{0,30}?(?:医院|卫生院|保健院|中心))?(?P<type>\w{0,12}(?:记录|小结|病历|报告单?|病案首页))?(?:\(.{1,8}\))?"
)
_ID_PATTERN = re.compile(r"(?=[A-Za-z_-]*\d)[A-Za-z\d][A-Za-z\d*+._-]*")
_PROSE_PATTERN = re.compile(r"[。;]|,[^,]{12}")
_OTHER_PERSON_PATTERN = re.compile(r"关系|联系人|家属|监护人|代理人|委托人|配偶|[父母]亲|医[师生]|护士|签[名字]")
_MAX_CAPTION_LENGTH = 16
_SEPARATOR_PATTERN = re.compile(r"[\s,;|]+")
_MAX_HEADER_LINE_LENGTH = 400


@dataclass
class NoteDocument:
    """One note of a text: its first line number, its header fields and its body lines."""

    line_number: int = 1
    fields: MetadataFields = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def split_documents(text: str, source_location: str) -> Iterator[NoteDocument]:
    """Yield the documents in `text`, starting a new one at each header with a different patient or title.

    Errors name `source_location`.
    """
    document = NoteDocument()
    for line_number, header_lines, fields, body_lines in _split_blocks(text):
        previous_line = next(filter(None, reversed(document.lines)), "")
        if previous_line and _describes_other_person(header_lines, fields, previous_line):
            fields = [(OTHER_PERSON_ROLE if role in ("姓名", *ID_ROLES) else role, value) for role, value in fields]
        if document.lines and not any(role in ID_ROLES or role == "姓名" for role, _ in fields):
            document.lines += header_lines + body_lines  # A line like 职业：教师 inside a history is body text.
            personal_fields = [(role, value) for role, value in fields if role not in ("note_type", "department")]
            document.fields = deduplicate_fields(document.fields + personal_fields, source_location)
            continue
        is_same_patient = not is_different_patient(document.fields, fields)
        if document.lines and (not is_same_patient or _has_different_value(document.fields, fields, ["note_type"])):
            yield document
            if is_same_patient:
                inherited_fields = [(role, value) for role, value in document.fields if role != "note_type"]
            else:  # The previous patient may be a relative who is mentioned, such as a newborn's mother.
                inherited_fields = [(OTHER_PERSON_ROLE, value) for role, value in document.fields if role == "姓名"]
            document = NoteDocument(line_number, inherited_fields)
        document.fields = deduplicate_fields(document.fields + fields, source_location)
        document.lines += body_lines
    yield document


def deduplicate_fields(fields: MetadataFields, source_location: str) -> MetadataFields:
    """Return the unique `fields` in order. Raise a `YibiError` that names `source_location` if there are too many."""
    unique_fields = list(dict.fromkeys(fields))
    if len(unique_fields) > MAX_FIELD_COUNT:
        raise YibiError(
            f"{source_location} contains more than {MAX_FIELD_COUNT:,} names, ids and addresses, "
            "the maximum for one note."
        )
    return unique_fields


def is_different_patient(previous_fields: MetadataFields, next_fields: MetadataFields) -> bool:
    """Return whether the headers `previous_fields` and `next_fields` may identify different patients.

    If they also share an ID, the note store determines whether they are one patient.
    """
    previous_name, next_name = get_patient_name(previous_fields), get_patient_name(next_fields)
    if previous_name and next_name and previous_name != next_name:
        return True
    previous_ids, next_ids = (
        {role: value for role, value in fields if role in ID_ROLES} for fields in (previous_fields, next_fields)
    )
    if previous_ids.keys() & next_ids.keys():
        # Relatives may share a 身份证号, so it is compared last.
        roles = sorted(ID_ROLES, key=lambda role: role == NATIONAL_ID_KIND)
        return _has_different_value(previous_fields, next_fields, roles)
    if not next_ids or (previous_name and next_name):
        return False
    # IDs of different kinds cannot be compared. Without a title, the new one may be a further field of the same note.
    starts_note = "note_type" in dict(next_fields) or not set(previous_ids.values()).isdisjoint(next_ids.values())
    return bool(previous_ids and starts_note) or _has_different_value(previous_fields, next_fields, ["姓名"])


def _describes_other_person(header_lines: list[str], fields: MetadataFields, previous_line: str) -> bool:
    """Return whether the 姓名 in `fields` is a relative's or a clinician's, as in 联系人 / 姓名：李四 关系：夫妻."""
    if any(role == "note_type" or (role in ID_ROLES and role != NATIONAL_ID_KIND) for role, _ in fields):
        return False
    is_caption = len(previous_line) <= _MAX_CAPTION_LENGTH and not re.search(r"。|[:：]\s*\S", previous_line)
    name_lines = [line for line in header_lines if "姓名" in "".join(line.split())]
    return bool(is_caption and _OTHER_PERSON_PATTERN.search(previous_line)) or any(
        "关系" in line and "联系人" not in line.partition("姓名")[2] for line in name_lines
    )


def _has_different_value(previous_fields: MetadataFields, next_fields: MetadataFields, roles: list[str]) -> bool:
    """Return whether `previous_fields` and `next_fields` differ in the first of `roles` that both contain."""
    previous_values, next_values = dict(reversed(previous_fields)), dict(reversed(next_fields))
    common_roles = (role for role in roles if role in previous_values and role in next_values)
    return next((previous_values[role] != next_values[role] for role in common_roles), False)


def _split_blocks(text: str) -> Iterator[tuple[int, list[str], MetadataFields, list[str]]]:
    """Yield `(line_number, header_lines, fields, body_lines)` for each header in `text` and the body after it."""
    start_line_number, header_lines, body_lines = 1, list[str](), list[str]()
    fields: MetadataFields = []
    for line_number, line in enumerate(text.split("\n"), 1):
        line_fields, remainder = _parse_header_line(line)
        if line_fields is not None:
            if body_lines:
                yield start_line_number, header_lines, fields, body_lines
                start_line_number, header_lines, fields, body_lines = line_number, [], [], []
            header_lines.append(line[: len(line) - len(remainder)])
            fields += line_fields
        if remainder.strip() or (body_lines and line_fields is None):
            body_lines.append(remainder)
    yield start_line_number, header_lines, fields, body_lines


def _parse_header_line(line: str) -> tuple[MetadataFields | None, str]:
    """Return the header fields in `line` and the remaining text. The fields are None if `line` is not a header."""
    line_prefix = to_halfwidth(line[:_MAX_HEADER_LINE_LENGTH])
    compact_text = "".join(line_prefix.split())
    if compact_text and (title_match := _TITLE_PATTERN.fullmatch(compact_text)) and _is_title(title_match):
        return [("note_type", title_match["type"])] if title_match["type"] else [], ""
    label_matches = list(_FIELD_LABEL_PATTERN.finditer(line_prefix))
    if not label_matches or not _can_precede_field(line_prefix[: label_matches[0].start()]):
        return None, line
    fields: MetadataFields = []
    field_ends = [*(label_match.start() for label_match in label_matches[1:]), len(line_prefix)]
    for label_match, field_end in zip(label_matches, field_ends, strict=True):
        value_end = label_match.end() + _get_value_length(line_prefix[label_match.end() : field_end])
        raw_value = line_prefix[label_match.end() : value_end].strip(" \t,;|。")
        if role := get_field_role(label_match[1]):
            fields += [(role, value) for value in _parse_field_value(role, raw_value)]
        if value_end < field_end:
            return fields, line[value_end:].lstrip("。，,；;")
    return fields, line[_MAX_HEADER_LINE_LENGTH:]


def _is_title(title_match: re.Match[str]) -> bool:
    """Return whether `title_match` is a document title, and not a section heading or a sentence like 未见门诊病历."""
    if is_section_name(title_match[0].lstrip("#")):
        return False
    return not re.search("[见已未无予待]|完善|书写|就诊|转", title_match["type"] or title_match[0])


def _can_precede_field(preceding_text: str) -> bool:
    """Return whether `preceding_text` may be a title or another field. 曾在外院住院（住院号：…） is prose."""
    if not preceding_text.strip(" \t|*-"):
        return True
    return (
        preceding_text[-1].isspace()
        and not re.search("[,。;(]", preceding_text)
        and not starts_with_heading(preceding_text)
    )


def _get_value_length(text: str) -> int:
    """Return the length of the field value at the start of `text`, which ends where a section or sentence begins."""
    end_offsets = [
        separator.end()
        for separator in _SEPARATOR_PATTERN.finditer(text)
        if starts_with_heading(text[separator.end() :])
    ]
    if _PROSE_PATTERN.search(text.rstrip(" \t;,")):
        indent = len(text) - len(text.lstrip())
        if delimiter := re.search(r"[\s,;。]", text[indent:]):
            end_offsets.append(indent + delimiter.start())
    return min(end_offsets, default=len(text))


def _parse_field_value(role: str, raw_value: str) -> list[str]:
    """Return a list of at most one value for `role`, taken from the start of `raw_value`.

    Fields with unknown labels may follow the value. A two-character name is often padded, as in 张　三.
    """
    if role in ID_ROLES:
        return [id_match[0]] if (id_match := _ID_PATTERN.match(raw_value)) else []
    spaced_name_match = re.match(r"\w {1,4}\w(?!\S)|[A-Za-z]+(?: [A-Za-z]+)+", raw_value)
    return [spaced_name_match[0]] if spaced_name_match else raw_value.split()[:1]
