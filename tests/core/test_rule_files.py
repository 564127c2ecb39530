import pytest

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.core.errors import YibiError
from yibi.extraction.assertions import AssertionClassifier
from yibi.patient.allergy_parser import AllergyRules


def write_rules(data_directory, name, text):
    data_directory.ensure_path("rules").mkdir(exist_ok=True)
    data_directory.ensure_path(f"rules/{name}.toml").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("words", ['"甲药 乙药"', '"甲药、乙药"', '"甲药，乙药"', '"甲药, 乙药"', '["甲药", "乙药"]'])
def test_site_file_extends_word_list(data_directory, words):
    write_rules(data_directory, "allergy", f'[classes]\n"头孢菌素类" = {words}')
    classes = data_directory.load_rules("allergy", AllergyRules).drug_classes
    assert {"甲药", "乙药", "头孢曲松"} <= set(classes["头孢菌素类"])
    assert "青霉素类" in classes


def test_site_file_removes_word_and_key(data_directory):
    write_rules(data_directory, "allergy", '[remove]\ncross_reactions = ["氨曲南"]\n[remove.classes]\n"铂类" = "顺铂"')
    rules = data_directory.load_rules("allergy", AllergyRules)
    assert "氨曲南" not in rules.cross_reactions
    assert "顺铂" not in rules.drug_classes["铂类"]
    assert "卡铂" in rules.drug_classes["铂类"]


def test_full_copy_keeps_its_removals_and_gains_new_keys(data_directory):
    shipped_lines = (RESOURCES_DIRECTORY / "rules/allergy.toml").read_text(encoding="utf-8").splitlines()
    write_rules(
        data_directory, "allergy", "\n".join(line for line in shipped_lines if not line.startswith(('"铂类', "given_")))
    )
    rules = data_directory.load_rules("allergy", AllergyRules)
    assert "铂类" not in rules.drug_classes
    assert rules.order_prefix_pattern.search("给予")


def test_site_negation_cue_extends_shipped_cues(data_directory):
    write_rules(data_directory, "assertions", "[[rules]]\nassertion = 'absent'\nscope = 'clause'\ntriggers = ['冇']")
    classifier = AssertionClassifier(data_directory)
    assert [classifier.ends_in_negation_scope(text) for text in ("冇", "否认", "伴")] == [True, True, False]


@pytest.mark.parametrize("text", ["remove = 1", "extend = 'yes'", "[remove]\nunknown = 'x'", "unknown = 1"])
def test_invalid_site_file_is_rejected(data_directory, text):
    write_rules(data_directory, "allergy", text)
    with pytest.raises(YibiError, match=r"allergy\.toml"):
        data_directory.load_rules("allergy", AllergyRules)
