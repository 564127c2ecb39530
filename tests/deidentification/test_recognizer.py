import pytest

from yibi.deidentification.masking import mask_identifiers, mask_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("会诊医师签名：逄远舟", "会诊医师签名：〔姓名〕"),
        ("黄赤诚主任查房后指示停药。", "〔姓名〕主任查房后指示停药。"),
        ("继续观察。\n周沐晴/马千帆", "继续观察。\n〔姓名〕/〔姓名〕"),
        ("患儿方可欣因咳嗽入院。", "患儿〔姓名〕因咳嗽入院。"),
        ("患者洛桑旦增因头痛入院。", "患者〔姓名〕因头痛入院。"),
        ("其妻阿依努尔拒绝手术。", "其妻〔姓名〕拒绝手术。"),
        ("昨晚郗晓岚又发热。", "昨晚〔姓名〕又发热。"),
        ("刘建同意上述方案。", "〔姓名〕同意上述方案。"),
        ("水均主治医师查房", "〔姓名〕主治医师查房"),
        ("患者为育才三小教师。", "患者为〔单位〕教师。"),
        ("患者〔姓名〕由其子邝文斌陪同。", "患者〔姓名〕由其子〔姓名〕陪同。"),
    ],
)
def test_mask_identifiers_masks_names_that_no_pattern_matches(text, expected):
    assert mask_identifiers(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "患者戴呼吸机，予舒乐安定口服。",
        "患者黄疸消退，白细胞正常，石膏固定，按原方案完成本周期化疗。",
        "巴宾斯基征阴性，墨菲征阳性，既往有霍奇金淋巴瘤。",
        "息肉生长于乙状结肠，肛周**。",
        "瑞舒伐他汀钙片（齐鲁）每晚口服，奥氮平片（江苏豪森）睡前服。",
        "予顺铂（山东齐鲁制药有限公司）40mg。",
        "术中使用美敦力公司吻合器。",
        "出生于并成长于原籍。",
        "甘精胰岛素每晚12单位：阿卡波糖片随餐服。",
    ],
)
def test_mask_identifiers_preserves_clinical_text_and_manufacturers(text):
    assert mask_identifiers(text) == text


@pytest.mark.parametrize(
    ("text", "identifier"),
    [("在齐鲁制药厂工作。", "齐鲁"), ("胸片（协和）未见异常。", "协和"), ("阿司匹林片（齐鲁医院开具）。", "齐鲁")],
)
def test_mask_identifiers_masks_an_employer_or_hospital_that_resembles_a_manufacturer(text, identifier):
    assert identifier not in mask_identifiers(text)


def test_mask_text_preserves_masked_text():
    masked_text = mask_text("患者张三，男，56岁，2019年3月于北京协和医院行左肾切除术，李四主任查房，血压130/80mmHg。")
    assert mask_text(masked_text) == masked_text


def test_mask_identifiers_accepts_a_lone_surrogate():
    assert mask_identifiers("\ud800，患者张三，男，张三诉头痛。") == "\ud800，患者〔姓名〕，男，〔姓名〕诉头痛。"
