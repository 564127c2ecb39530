import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.deidentification.known_names import KnownNames
from yibi.deidentification.person_names import classify_names
from yibi.importers.field_names import OTHER_PERSON_ROLE, STAFF_ROLE, get_field_role
from yibi.importers.identifier_fields import collect_stated_names
from yibi.text.slots import LabeledSpan


def mask_with_name(text, name, scope="patient", is_staff=False):
    known_names = KnownNames()
    known_names.add_name(name, "patient", is_staff)
    return known_names.mask_names(text, [], scope)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("高明", "血压升高明显，已告知高明。", "血压升高明显，已告知〔姓名〕。"),
        ("罗红", "罗红服罗红霉素。", "〔姓名〕服罗红霉素。"),
        ("李明", "李明天复查。", "〔姓名〕天复查。"),
        ("John Smith", "JOHN SMITH到院。", "〔姓名〕到院。"),
        ("王", "王不留行。", "王不留行。"),
        ("姓名", "〔姓名〕", "〔姓名〕"),
    ],
)
def test_known_name_is_masked_except_inside_ordinary_words(name, text, expected):
    assert mask_with_name(text, name) == expected


@pytest.mark.parametrize(
    ("name", "is_staff", "is_masked"),
    [
        ("郗望舒", True, True),
        ("王伟", True, True),
        ("郗望舒", False, False),
        ("张力", True, False),
        ("安静", True, False),
    ],
)
def test_only_a_distinctive_staff_name_is_masked_for_other_patients(name, is_staff, is_masked):
    assert (name not in mask_with_name(f"{name}。", name, "other patient", is_staff)) == is_masked
    assert mask_with_name(f"{name}。", name, "patient", is_staff) == "〔姓名〕。"


def test_classify_names_distinguishes_staff_from_relatives():
    text = "术者:甲甲、乙乙。患者签名:丙丙,丁丁主任告知其子戊戊。"
    spans = [
        LabeledSpan(text.index(name), text.index(name) + 2, "姓名") for name in ["甲甲", "乙乙", "丙丙", "丁丁", "戊戊"]
    ]
    assert [name for name, is_staff in classify_names(text, spans) if is_staff] == ["甲甲", "乙乙", "丁丁"]


@given(st.lists(st.sampled_from(["郗望舒", "，", "发热", "〔姓名〕", "郗", "\n", "3"]), max_size=12).map("".join))
def test_mask_names_replaces_exactly_the_occurrences(text):
    assert mask_with_name(text, "郗望舒") == text.replace("郗望舒", "〔姓名〕")


@pytest.mark.parametrize(
    ("field_name", "expected"),
    [
        ("上级医师签名", STAFF_ROLE),
        ("责任护士", STAFF_ROLE),
        ("参加抢救人员名单", STAFF_ROLE),
        ("attending_physician", STAFF_ROLE),
        ("母亲姓名", OTHER_PERSON_ROLE),
        ("患者姓名", "姓名"),
        ("上级医师意见", None),
    ],
)
def test_get_field_role_recognizes_person_fields(field_name, expected):
    assert get_field_role(field_name) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("郗望舒主任医师、李四（1024）", {"郗望舒", "李四"}),
        ("郗望舒 李四", {"郗望舒", "李四"}),
        ("李 四", {"李 四", "李四"}),
        ("值班医师", set()),
        ("患者本人及家属", set()),
    ],
)
def test_collect_stated_names_returns_only_the_names_in_a_field(value, expected):
    assert set(collect_stated_names([(STAFF_ROLE, value)], STAFF_ROLE)) == expected
