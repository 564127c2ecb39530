import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core.errors import YibiError
from yibi.core.urls import ParsedUrl


@pytest.mark.parametrize(
    ("url", "expected_origin"),
    [
        ("HTTPS://EHR.Hospital.test:443/emr/login.jsp?x=1", "https://ehr.hospital.test"),
        (" http://10.0.0.5:8080/ ", "http://10.0.0.5:8080"),
        ("http://[0:0::1]:81", "http://[::1]:81"),
        ("http://病历.test", "http://xn--jmrv01f.test"),
    ],
)
def test_origin_matches_browser_serialization(url, expected_origin):
    assert ParsedUrl.parse(url).origin == expected_origin


@pytest.mark.parametrize(
    "url",
    ["", "ehr.hospital.test", "<all_urls>", "https://*.hospital.test", "file:///c", "http://a:b", "http://u:p@a"],
)
def test_parse_rejects_url_without_single_http_origin(url):
    with pytest.raises(YibiError):
        ParsedUrl.parse(url)


@given(st.text("ab.:/[]@*%1 病", max_size=12))
def test_parse_rejects_url_or_returns_origin_that_round_trips(url_suffix):
    try:
        origin = ParsedUrl.parse(f"http://{url_suffix}").origin
    except YibiError:
        return
    assert ParsedUrl.parse(origin).origin == origin
