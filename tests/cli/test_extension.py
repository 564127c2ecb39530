"""Test the files that `yibi extension` writes, without a browser."""

import io
import json
import zipfile

import pytest
from tests.support.cli import run_yibi_in_process
from tests.support.repository import run_npm

from yibi.core.auth_tokens import get_or_create_token
from yibi.core.errors import YibiError
from yibi.extension.manifest import Browser
from yibi.extension.package import build_extension_files, create_zip, write_extension_directory

SITE_URL, SERVER_URL = "https://ehr.hospital.test", "http://127.0.0.1:8765"


@pytest.fixture(scope="module", autouse=True)
def build_extension():
    run_npm("extension", "run", "build")


def test_manifest_requests_only_sites_server_and_storage(data_directory, tmp_path):
    output_directory = tmp_path / "extension"
    for site_url in "http://old.test", SITE_URL:  # the second run updates the first one's output
        run_yibi_in_process("extension", "--site", site_url, "--server", SERVER_URL, "--out", output_directory)

    manifest = json.loads((output_directory / "manifest.json").read_bytes())
    assert manifest["permissions"] == ["storage"]
    assert manifest["host_permissions"] == [f"{SERVER_URL}/*"]
    assert manifest["content_scripts"][0]["matches"] == [f"{SITE_URL}:443/*"]
    token = get_or_create_token(data_directory, "writer").encode()
    assert [path.name for path in output_directory.rglob("*.*") if token in path.read_bytes()] == ["config.json"]


def test_directory_with_unrelated_files_is_not_modified(tmp_path):
    (tmp_path / "config.json").write_text("unrelated")
    with pytest.raises(YibiError, match="other files"):
        write_extension_directory(build_extension_files([SITE_URL], SERVER_URL, "secret"), tmp_path)
    assert (tmp_path / "config.json").read_text() == "unrelated"


def test_zip_has_manifest_at_top_level():
    zip_bytes = create_zip(build_extension_files([SITE_URL], f"{SITE_URL}/yibi/", None))
    with zipfile.ZipFile(io.BytesIO(zip_bytes)) as archive:
        assert {"manifest.json", "content.js", "icons/128.png"} <= set(archive.namelist())
        config = json.loads(archive.read("config.json"))
    assert config == {"sites": [SITE_URL], "server": f"{SITE_URL}/yibi", "token": ""}


def test_firefox_manifest_declares_transmitted_data():
    manifest = json.loads(build_extension_files([SITE_URL], SERVER_URL, None, Browser.FIREFOX)["manifest.json"])
    gecko_settings = manifest["browser_specific_settings"]["gecko"]
    assert "healthInfo" in gecko_settings["data_collection_permissions"]["required"]
