"""The role of each column name, JSON key or document header label."""

import re

from yibi.deidentification.person_names import STAFF_FIELD_NAME
from yibi.text.normalization import normalize_width_and_case
from yibi.text.sections import is_section_name

TEXT_ROLE = "text"
LINE_NUMBER_ROLE = "line_number"
EXPLICIT_ID_ROLE = "the user-specified id"
UNTYPED_ID_ROLE = "the document's untyped patient id"  # It may identify either the person or the visit.

# In order of precedence. A hospital may issue a new 住院号 for each admission, so person IDs precede visit IDs.
PERSON_ID_FIELD_NAMES = {
    "患者ID": "patient_id patient pat_id pid empi mpi subject_id person_id patient_no patient_number "
    "患者ID 病人ID 患者编号 病人编号 患者号 病人号 患者ID号 病人ID号 患者标识 患者主索引 主索引 登记号 brid",
    "病案号": "mrn medical_record_number 病案号 病案编号 病历号 病历编号 bah blh",
    "身份证号": "id_card id_card_no national_id 身份证号 身份证 身份证号码 证件号 证件号码 身份证件号码 sfzh",
}
_VISIT_ID_FIELD_NAMES = {
    "住院号": "inpatient_no inpatient_id inp_no admission_no 住院号 住院号码 住院编号 住院病历号 zyh",
    "门诊号": "outpatient_no outpatient_id 门诊号 门急诊号 急诊号 就诊卡号 mzh",
    "就诊号": "visit_no encounter_id admission_id hadm_id 就诊号 就诊ID 就诊流水号 住院流水号",
}
# Each of these roles is also the label of the slot that replaces its value in the text.
PERSONAL_FIELD_NAMES = {
    "姓名": "name patient_name 姓名 患者姓名 病人姓名 患儿姓名 xm",
    "地址": "address 地址 住址 现住址 家庭住址 家庭地址 联系地址 户口地址 户籍地址 联系人地址 出生地 籍贯",
    "电话": "phone mobile tel telephone 电话 联系电话 电话号码 手机 手机号 手机号码 联系方式 联系人电话",
    "单位": "employer 工作单位",
}
OTHER_PERSON_ROLE = "other person"  # A relative or contact, whose name is masked in this patient's notes.
STAFF_ROLE = "staff"  # The name is masked in all notes.
NOTE_ID_ROLE = "note_id"  # Equal for all versions of one note.
_OTHER_FIELD_NAMES = {
    TEXT_ROLE: "text content body note note_text note_content narrative 内容 文本 正文 病历 病历内容 病历文本 "
    "病历正文 病历全文 文书内容 文档内容 记录内容 病程内容 报告内容 章节内容 段落内容 文本内容 blnr",
    NOTE_ID_ROLE: "note_id document_id doc_id report_id 文书ID 文书编号 文书流水号 文档ID 文档编号 文档流水号 报告ID "
    "报告单号 报告编号",
    "section": "section section_name 章节 章节名称 段落 段落名称 小节 病历章节 病历段落 "
    "字段名 字段名称 元素名 元素名称 数据元名称 field_name element_name",
    "note_type": "note_type document_type doc_type 文书类型 病历类型 记录类型 文档类型 文书类别 文书名称 病历名称",
    "department": "department dept dept_name 科室 科室名称 科别 所在科室 就诊科室 入院科室 出院科室 入院科别 ksmc",
    OTHER_PERSON_ROLE: "联系人 联系人姓名 家属姓名",
    STAFF_ROLE: "doctor author 医生 医师 医生姓名 医师姓名 医师签名 医生签名 "
    "记录者 记录人 记录医师 书写医师 主治医师 住院医师 主任医师 主管医师 经治医师 报告医师 审核医师 手术者",
}
ID_ROLES = [EXPLICIT_ID_ROLE, *PERSON_ID_FIELD_NAMES, *_VISIT_ID_FIELD_NAMES, UNTYPED_ID_ROLE]
FIELD_NAMES_BY_ROLE = {
    role: names.split()
    for role, names in (
        PERSON_ID_FIELD_NAMES | _VISIT_ID_FIELD_NAMES | PERSONAL_FIELD_NAMES | _OTHER_FIELD_NAMES
    ).items()
}

MAX_FIELD_NAME_LENGTH = 60
_IGNORED_CHARACTER_PATTERN = re.compile(r"[\s_.:*#\"'【】\[\]\u200b\ufeff-]")
_PARENTHESIZED_SUFFIX_PATTERN = re.compile(r"\(([^()]*)\)$")
# Exports have too many kinds of person field to list, so these are recognized by their last words.
_PERSON_FIELD_PATTERNS = {
    STAFF_ROLE: re.compile(
        rf"(?:{STAFF_FIELD_NAME}|科主任|护士长)(?:姓名|签名|签字|名单)?$|(?:doctor|physician|surgeon|nurse|author)(?:name)?$"
    ),
    OTHER_PERSON_ROLE: re.compile("(?:姓名|签名|人员名单|监护人|委托人|代理人|陈述者|供史者)$"),
}


def normalize_field_name(field_name: str) -> str:
    """Return `field_name` without case, spacing or punctuation, so that Patient ID and patient_id are equal."""
    return _IGNORED_CHARACTER_PATTERN.sub("", normalize_width_and_case(field_name))


_ROLES_BY_FIELD_NAME = {
    normalize_field_name(name): role for role, names in FIELD_NAMES_BY_ROLE.items() for name in names
}


def get_field_role(field_name: str) -> str | None:
    """Return the role of `field_name`, or None if it is unknown. Either part of a name like 住院号(ZYH) may match."""
    if len(field_name) > MAX_FIELD_NAME_LENGTH:
        return None
    name_parts = _PARENTHESIZED_SUFFIX_PATTERN.split(normalize_field_name(field_name))
    person_roles = (role for role, pattern in _PERSON_FIELD_PATTERNS.items() if any(map(pattern.search, name_parts)))
    return next(filter(None, map(_ROLES_BY_FIELD_NAME.get, name_parts)), None) or next(person_roles, None)


def get_metadata_role(field_name: str) -> str | None:
    """Return the role of `field_name` if its value describes a note or a person, or None if it may be note text."""
    role = get_field_role(field_name)
    return None if role in (TEXT_ROLE, "section") else role


def parse_section_name(field_name: str) -> str | None:
    """Return `field_name` without a parenthesized suffix if it is a section name, or else None."""
    section_name = _PARENTHESIZED_SUFFIX_PATTERN.sub("", normalize_field_name(field_name[:MAX_FIELD_NAME_LENGTH]))
    return section_name if is_section_name(section_name) else None
