"""Standard codes in CDA and FHIR documents."""

# Object identifiers (OIDs) defined by WS/T 500.
ID_ROLES_BY_OID = {
    "2.16.156.10011.1.13": "病案号",
    "2.16.156.10011.1.3": "身份证号",
    "2.16.156.10011.1.12": "住院号",
    "2.16.156.10011.1.11": "门诊号",
}
DEPARTMENT_OID = "2.16.156.10011.1.26"

# 11535-2 is omitted because WS/T 500 uses it for both admission and discharge diagnoses.
LOINC_SECTION_NAMES = {
    "10154-3": "主诉",
    "10164-2": "现病史",
    "11348-0": "既往史",
    "29762-2": "个人史",
    "49033-4": "月经史",
    "10157-6": "家族史",
    "29545-1": "体格检查",
    "46241-6": "入院诊断",
    "18776-5": "诊疗计划",
    "8724-7": "手术经过",
    "8648-8": "诊疗经过",
    "8653-8": "出院医嘱",
    "18782-3": "检查所见",
    "19005-8": "检查结论",
}

LOINC_OBSERVATION_NAMES = {
    **{"85354-9": "血压", "8480-6": "收缩压", "8462-4": "舒张压", "8310-5": "体温", "8867-4": "心率", "9279-1": "呼吸"},
    **{"2708-6": "血氧饱和度", "59408-5": "血氧饱和度", "8302-2": "身高", "29463-7": "体重", "39156-5": "体重指数"},
    **{"6690-2": "白细胞", "789-8": "红细胞", "718-7": "血红蛋白", "777-3": "血小板", "4548-4": "糖化血红蛋白"},
    **{"2345-7": "血糖", "2339-0": "血糖", "14749-6": "血糖", "15074-8": "血糖", "2160-0": "肌酐", "14682-9": "肌酐"},
    **{"1742-6": "谷丙转氨酶", "1920-8": "谷草转氨酶", "1751-7": "白蛋白", "2823-3": "钾", "2951-2": "钠"},
    **{"2075-0": "氯", "3084-1": "尿酸", "14933-6": "尿酸", "1975-2": "总胆红素", "14631-6": "总胆红素"},
    **{"2093-3": "总胆固醇", "14647-2": "总胆固醇", "2571-8": "甘油三酯", "14927-8": "甘油三酯"},
    **{"2089-1": "低密度脂蛋白", "13457-7": "低密度脂蛋白", "22748-8": "低密度脂蛋白"},
    **{"2085-9": "高密度脂蛋白", "14646-4": "高密度脂蛋白", "6301-6": "国际标准化比值", "1988-5": "C反应蛋白"},
    **{"1558-6": "空腹血糖", "14771-0": "空腹血糖"},
}

LOINC_SYSTEM = "http://loinc.org"
UCUM_SYSTEM = "http://unitsofmeasure.org"
_SNOMED_SYSTEM = "http://snomed.info/sct"
_RXNORM_SYSTEM = "http://www.nlm.nih.gov/research/umls/rxnorm"
_IPS_ABSENT_SYSTEM = "http://hl7.org/fhir/uv/ips/CodeSystem/absent-unknown-uv-ips"

# The codes of an AllergyIntolerance that records no allergy: none known, none of a category, or not asked.
NO_KNOWN_ALLERGY_CODES_BY_SYSTEM = {
    _SNOMED_SYSTEM: {"716186003", "409137002", "429625007", "428607008", "716184000", "1631000175102"},
    _IPS_ABSENT_SYSTEM: {"no-allergy-info", "no-known-allergies"}
    | {f"no-known-{category}-allergies" for category in ("medication", "food", "environmental")},
}

ALLERGEN_NAMES_BY_SYSTEM = {
    _SNOMED_SYSTEM: {
        **{"91936005": "青霉素", "764146007": "青霉素", "373270004": "青霉素", "91939003": "磺胺"},
        **{"294505008": "阿莫西林", "372687004": "阿莫西林", "387458008": "阿司匹林"},
    },
    _RXNORM_SYSTEM: {"7980": "青霉素", "723": "阿莫西林", "1191": "阿司匹林"},
}

# HL7 ObservationInterpretation. `<` and `>` are omitted: they mean outside the instrument's scale, which can be normal.
FLAGS_BY_INTERPRETATION_CODE = {
    **dict.fromkeys(("H", "HH", "HU", "H>"), "high"),
    **dict.fromkeys(("L", "LL", "LU", "L<"), "low"),
    **dict.fromkeys(("A", "AA"), "abnormal"),
}

# HL7 table 0203.
ID_ROLES_BY_TYPE_CODE = {"PI": "患者ID", "PT": "患者ID", "MR": "病案号", "NI": "身份证号", "NNCHN": "身份证号"}

RETRACTED_STATUSES = {"entered-in-error", "superseded", "cancelled"}
INVALID_VERIFICATION_STATUSES = {"refuted", "entered-in-error"}
INACTIVE_CLINICAL_STATUSES = {"inactive", "remission", "resolved"}
