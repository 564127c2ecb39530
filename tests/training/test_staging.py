import pytest

from yibi.core.errors import YibiError
from yibi_training.staging import stage_model_directory


def test_stage_model_directory_preserves_existing_model_on_failure(tmp_path):
    with stage_model_directory(tmp_path / "entities") as (staging_directory, _):
        (staging_directory / "meta.json").write_text("old")
    with pytest.raises(KeyboardInterrupt), stage_model_directory(tmp_path / "entities"):
        raise KeyboardInterrupt
    assert (tmp_path / "entities/meta.json").read_text() == "old"


def test_stage_model_directory_rejects_directory_with_unrelated_files(tmp_path):
    (tmp_path / "entities").mkdir()
    (tmp_path / "entities/labels.ann").touch()
    with pytest.raises(YibiError, match=r"has no meta\.json"), stage_model_directory(tmp_path / "entities"):
        pass
