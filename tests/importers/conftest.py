import pytest
from tests.support.export_builders import write_files


@pytest.fixture
def write_export(tmp_path):
    """Return a function that writes text or bytes to a file in a temporary directory and returns its path."""

    def write_file(name, content, encoding="utf-8"):
        return write_files(tmp_path / "export", {name: content}, encoding) / name

    return write_file
