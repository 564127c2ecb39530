from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.deidentification.identifiers import find_identifiers
from yibi.deidentification.masking import mask_identifiers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("患者张三，男，56岁", "患者〔姓名〕，男，56岁"),
        ("姓名：欧阳娜娜 性别：女", "姓名：〔姓名〕 性别：女"),
        ("患者高建国因胸痛入院。高建国诉头晕。", "患者〔姓名〕因胸痛入院。〔姓名〕诉头晕。"),
        ("其子黄小明陪同", "其子〔姓名〕陪同"),
        ("王伟主任医师查房，请李教授会诊", "〔姓名〕主任医师查房，请〔姓名〕教授会诊"),
        ("术者：刘德海、赵本田", "术者：〔姓名〕、〔姓名〕"),
        ("患者阿依古丽·买买提，女。", "患者〔姓名〕，女。"),
        ("张三丰，65岁，退休前在国家电网工作", "〔姓名〕，65岁，退休前在〔单位〕工作"),
        ("患者John Smith，男", "患者〔姓名〕，男"),
        ("周某某，59岁", "〔姓名〕，59岁"),
        ("患者买买提·艾力因咳嗽入院", "患者〔姓名〕因咳嗽入院"),
        (
            "患者老李诉头痛，张老太陪同，王*明。记录：吴桐",
            "患者老〔姓名〕诉头痛，〔姓名〕老太陪同，〔姓名〕。记录：〔姓名〕",
        ),
        ("0571-87654321转802，病理（19-3456）", "〔电话〕，病理（〔编号〕）"),
        ("家庭住址 望京西园四区410楼，常住李家庄，来自河北保定", "家庭住址 〔地址〕，常住〔地址〕，来自〔地址〕"),
        ("系富士康员工，在华为上班，转至仁济东院", "系〔单位〕员工，在〔单位〕上班，转至〔医院〕"),
        ("证件11010119500101123X。", "证件〔证件号〕。"),
        ("联系１３８ １２３４ ５６７８或010-12345678", "联系〔电话〕或〔电话〕"),
        ("住院号：ZY2019-0012，12床，病理号1446", "住院号：〔编号〕，〔床号〕床，病理号〔编号〕"),
        ("邮箱zhang.san@example.com", "邮箱〔邮箱〕"),
        ("住址：浙江省杭州市西湖区文三路90号3栋201室，已婚", "住址：〔地址〕，已婚"),
        ("来自清河县李家村。", "来自〔地址〕。"),
        ("在红星机械厂工作，系远洋技术有限公司职员", "在〔单位〕工作，系〔单位〕职员"),
        ("于北京协和医院就诊，后转至禹城市第二人民医院", "于〔医院〕就诊，后转至〔医院〕"),
        ("2019年3月5日省立医院CT示", "2019年3月5日〔医院〕CT示"),
    ],
)
def test_mask_identifiers_replaces_identifiers_with_slots(text, expected):
    assert mask_identifiers(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "患者高热，患者黄疸加重，患者张口受限，患者白细胞低，患者安返病房。",
        "患者于今日入院，患者曾于外院就诊，患者周身乏力，患者陈旧性骨折。",
        "于当地医院及我院就诊，建议至上级医院，当地县医院诊断不详。",
        "今日主任医师查房，请示上级医师，遵主诊教授意见。",
        "予长春瑞滨化疗，云南白药止血，镇痛镇静，不省人事。",
        "生于原籍，久居本地，大学文化。肿物发生于胃窦，血供来自肝动脉。",
        "转康复医院，系退休职工，在单位上班，自行于药店购药，见小孔。",
        "青霉素800000U，血小板150000/ul，卧床3天，患者老年男性，患者〔姓名〕，女。",
    ],
)
def test_mask_identifiers_preserves_clinical_terms(text):
    assert mask_identifiers(text) == text


NAME_STRATEGY = st.builds(
    str.__add__, st.sampled_from("王李张刘陈黄高周白"), st.text("伟芳静军建国秀英", min_size=1, max_size=2)
)
TEMPLATE_AND_IDENTIFIER_STRATEGY = st.one_of(
    st.tuples(
        st.sampled_from(["患者{}，男，", "姓名：{}，", "其妻{}代诉，", "{}主任查房，", "医师签名：{}\n"]), NAME_STRATEGY
    ),
    st.tuples(st.sampled_from(["电话{}，", "（{}）", "{}。"]), st.from_regex(r"1[3-9][0-9]{9}", fullmatch=True)),
    st.tuples(
        st.sampled_from(["身份证号{}，", "{}，"]), st.from_regex(r"[1-6][0-9]{5}19[0-9]{9}[0-9X]", fullmatch=True)
    ),
    st.tuples(st.sampled_from(["住院号：{}，", "病案号{}。"]), st.from_regex(r"[A-Z]{0,2}[0-9]{4,10}", fullmatch=True)),
)


@given(st.lists(TEMPLATE_AND_IDENTIFIER_STRATEGY, min_size=1, max_size=4))
def test_mask_identifiers_removes_generated_identifiers_and_preserves_context(samples):
    identifying_text = "".join(template.format(identifier) for template, identifier in samples)
    masked_text = mask_identifiers("咳嗽咳痰。" + identifying_text + "无发热。")
    assert not any(identifier in masked_text for _, identifier in samples)
    assert masked_text.startswith("咳嗽咳痰。")
    assert masked_text.endswith("无发热。")


@given(st.text("患者张王某医院市县于号床：，男 0123456789@.a〔〕", max_size=50))
def test_find_identifiers_returns_sorted_disjoint_spans(text):
    spans = find_identifiers(text)
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(first.end <= second.start for first, second in pairwise(spans))
