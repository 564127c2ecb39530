from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from yibi.patient.timestamps import format_timestamp, normalize_timestamp, parse_timestamp, to_epoch_seconds


@pytest.mark.parametrize(
    ("timestamp", "expected"),
    [
        ("2026年3月5日", "2026-03-05"),
        ("2026-03-05T08:00:00Z", "2026-03-05T08:00:00+00:00"),
        ("20260305", "2026-03-05"),
        ("202603050830", "2026-03-05T08:30:00"),
        ("20260305083000+0800", "2026-03-05T08:30:00+08:00"),
        ("2026/3/5 3:00:00 PM", "2026-03-05T15:00:00"),
        ("2026/3/5 12:10 AM", "2026-03-05T00:10:00"),
        ("2026/3/5 下午3:00", "2026-03-05T15:00:00"),
        ("2026年3月5日8点30分", "2026-03-05T08:30:00"),
        ("不详", None),
        ("0001-01-01T00:00:00Z", None),
        ("03/05/2026", None),
        ("2026-13-45", None),
    ],
)
def test_normalize_timestamp_converts_ehr_formats_to_iso(timestamp, expected):
    assert normalize_timestamp(timestamp) == expected


@pytest.mark.parametrize("unix_time", ["1701011200", "1701011200000"])
def test_normalize_timestamp_accepts_unix_seconds_and_milliseconds(unix_time):
    assert to_epoch_seconds(normalize_timestamp(unix_time)) == 1701011200


@pytest.mark.parametrize(
    "timestamp", ["/Date(1772409600000)/", "/Date(1772409600000+0800)/", r"\/Date(1772409600000)\/"]
)
def test_parse_timestamp_accepts_asp_net_dates(timestamp):
    assert parse_timestamp(timestamp) == datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("timestamp", ["2026-03-01T22:30:00Z", "2026-03-02T00:30:00+02:00", "2026/3/2 6:30"])
def test_parse_timestamp_returns_local_time(monkeypatch, timestamp):
    monkeypatch.setattr("yibi.patient.timestamps._get_local_zone", lambda: timezone(timedelta(hours=8)))
    assert format_timestamp(parse_timestamp(timestamp)) == "2026-03-02T06:30:00+08:00"


@pytest.mark.parametrize("day_offset", [-300, -1, 0, 1])
def test_normalize_timestamp_infers_year(day_offset):
    expected = date.today() + timedelta(days=day_offset)
    assert normalize_timestamp(f"{expected.month}月{expected.day}日") == expected.isoformat()
    assert normalize_timestamp(f"{expected:%m-%d} 08:00") == f"{expected}T08:00:00"


def test_normalize_timestamp_resolves_relative_days():
    assert normalize_timestamp("昨天") == (date.today() - timedelta(days=1)).isoformat()
    assert normalize_timestamp("今日 下午3:00") == f"{date.today()}T15:00:00"
