"""Loading settings.toml, and the TLS requirements of each listening address."""

import pytest
from tests.support.files import create_certificate

from yibi.core.errors import YibiError
from yibi.core.settings import ServerSettings
from yibi.core.sockets import create_ssl_context


def load_settings(data_directory, toml_text, **overrides):
    """Write `toml_text` to settings.toml with a byte-order mark, and load it with `overrides`."""
    data_directory.ensure_path("settings.toml").write_text(toml_text, encoding="utf-8-sig")
    return ServerSettings.load(data_directory, **overrides)


def test_settings_default_to_loopback_without_tls(data_directory):
    settings = ServerSettings.load(data_directory)
    assert (settings.host, create_ssl_context(settings)) == ("127.0.0.1", None)


def test_load_prefers_overrides_to_file(data_directory):
    toml_text = 'format = 1\r\nport = 9000\r\nsites = ["HTTPS://EHR.cn:443/login"]'
    settings = load_settings(data_directory, toml_text, port=9001, sites=None)
    assert (settings.port, settings.sites) == (9001, ["https://ehr.cn"])


def test_load_normalizes_host_names(data_directory):
    names = ServerSettings.load(data_directory, names=["Yibi.Hospital.cn:8765", "https://10.0.0.5/"]).names
    assert names == ["yibi.hospital.cn", "10.0.0.5"]


@pytest.mark.parametrize(
    ("toml_text", "expected_message"),
    [
        ("format = 2\nnew_thing = 1", "newer Yibi"),
        ("behind_proxi = true", "behind_proxi"),
        ("port = 70000", "port"),
        ('host = "ward-server"', "host"),
        ('sites = ["*"]', "wildcard"),
        ("port = ", "settings.toml"),
        pytest.param("names = " + "[" * 2000, "settings.toml", id="deeply nested"),
        pytest.param("port = " + "9" * 5000, "settings.toml", id="oversized integer"),
    ],
)
def test_load_reports_cause_of_invalid_file(data_directory, toml_text, expected_message):
    with pytest.raises(YibiError, match=expected_message):
        load_settings(data_directory, toml_text)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "10.0.0.5"])
def test_non_loopback_host_requires_tls_or_proxy(host):
    with pytest.raises(YibiError, match="--behind-proxy"):
        create_ssl_context(ServerSettings(host=host, names=["yibi.cn"]))
    assert create_ssl_context(ServerSettings(host=host, names=["yibi.cn"], behind_proxy=True)) is None


def test_wildcard_host_requires_host_name():
    with pytest.raises(YibiError, match="--name"):
        create_ssl_context(ServerSettings(host="0.0.0.0", behind_proxy=True))


def test_tls_paths_are_relative_to_data_directory(data_directory):
    create_certificate(data_directory.ensure_path("."))
    toml_text = 'host = "10.0.0.5"\ntls_certificate = "certificate.pem"\ntls_key = "key.pem"'
    assert create_ssl_context(load_settings(data_directory, toml_text))
    with pytest.raises(YibiError, match="must match the certificate"):
        create_ssl_context(load_settings(data_directory, 'tls_certificate = "certificate.pem"'))
