"""Mapping of a model's labels to entity types. Extraction omits the mentions whose label maps to None."""

from collections.abc import Iterable, Mapping
from typing import get_args

from yibi.core.errors import YibiError
from yibi.extraction.annotations import EntityType

LabelMapping = dict[str, EntityType | None]

ENTITY_TYPES_BY_NAME: dict[str, EntityType | None] = {name: name for name in get_args(EntityType)} | {"none": None}

_COMMON_LABELS_BY_TYPE = {
    "disease": "疾病和诊断 疾病与诊断 疾病 诊断 疾病诊断 疾病名称 diagnosis problem dis di",
    "disease_type": "疾病分型 疾病分期 疾病分期分型 疾病诊断分类 分型 分期 分级 class stage",
    "symptom": "症状 体征 症状和体征 症状与体征 症状体征 临床表现 独立症状 症状描述 不良反应 sign signs sym cm ade",
    "test": "影像检查 实验室检验 检查 检验 检查和检验 检查检验 检查项目 检验项目 检查方法 检查指标 医学检验项目 "
    "test_items check exam lab ite te",
    "test_result": "检查结果 检验结果 检查指标值 test_value result",
    "medication": "药物 药品 药物名称 药品名称 用药 drug medicine dru me",
    "treatment": "手术 治疗 操作 治疗方法 非药治疗 医疗程序 operation surgery procedure pro tr",
    "anatomy": "解剖部位 身体部位 部位 身体 body body_part bod",
    "none": "时间 科室 人群 程度 剂量 频率 用药方法 持续时间 病因 发病机制 医疗设备 微生物类 time department crowd "
    "feature physiology level amount frequency method duration reason pathogenesis dep equ mic",
}
_DEFAULT_LABEL_MAPPING = ENTITY_TYPES_BY_NAME | {
    name: ENTITY_TYPES_BY_NAME[type_name]
    for type_name, names in _COMMON_LABELS_BY_TYPE.items()
    for name in names.split()
}


def get_default_entity_type(label: str) -> EntityType | None:
    """Return the entity type that `label` conventionally denotes, or None."""
    return _DEFAULT_LABEL_MAPPING.get(_normalize_label(label))


def map_labels(labels: Iterable[str], overrides: Mapping[str, EntityType | None]) -> LabelMapping:
    """Return the entity type of each of `labels`, from `overrides` or else from the default mapping.

    Raise `YibiError` if a label is in neither.
    """
    unique_labels = sorted(set(labels))
    if unknown_labels := [
        label
        for label in unique_labels
        if label not in overrides and _normalize_label(label) not in _DEFAULT_LABEL_MAPPING
    ]:
        raise YibiError(
            f"No entity type is known for these labels: {', '.join(unknown_labels)}. "
            f"For each, pass --label {unknown_labels[0]}=TYPE, where TYPE is one of {', '.join(ENTITY_TYPES_BY_NAME)}."
        )
    return {label: overrides.get(label, get_default_entity_type(label)) for label in unique_labels}


def parse_label_mapping(options: Iterable[str]) -> LabelMapping:
    """Parse command-line `options` of the form LABEL=TYPE into a label mapping."""
    mapping: LabelMapping = {}
    for option in options:
        label, _, type_name = option.rpartition("=")
        if not label or type_name not in ENTITY_TYPES_BY_NAME:
            raise YibiError(
                f"--label {option}: expected LABEL=TYPE, where TYPE is one of {', '.join(ENTITY_TYPES_BY_NAME)}."
            )
        mapping[label] = ENTITY_TYPES_BY_NAME[type_name]
    return mapping


def _normalize_label(label: str) -> str:
    """Return `label` in lowercase, with hyphens and spaces replaced by underscores."""
    return label.lower().replace("-", "_").replace(" ", "_")
