"""Parses the timestamp formats that EHRs use. A time without a UTC offset is in the server's time zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from yibi.text.normalization import normalize_width_and_case, to_halfwidth

_DATE_PATTERN = re.compile(
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?)[日号]?)?"
    r"|(?P<yearless_month>\d\d?)[-/月](?P<yearless_day>\d\d?)[日号]?(?![-/\d])|(?P<relative_day>[今昨])[日天]"
)
_TIME_PATTERN = re.compile(r"[\s,t]*+(?:凌晨|早上|上午|中午|下午|晚上)? ?(\d\d?)[:时点](\d\d?)?")
_PM_PATTERN = re.compile("下午|晚上|中午 ?[12][:时点]|pm")
_AM_PATTERN = re.compile("凌晨|am")
_HL7_DATE_PATTERN = re.compile(r"^(?:19|20)\d{6}(?=\d\d)")  # HL7 has no separator before the hour: 202403010800
_UNIX_TIME_PATTERN = re.compile(r"1\d{9}(?:\d{3})?")  # seconds or milliseconds
# ASP.NET's JSON date is in UTC milliseconds. Its suffix only records the sender's time zone.
_ASP_NET_PATTERN = re.compile(r"\\?/Date\((-?\d{1,13})(?:[-+]\d{4})?\)\\?/")
_ISO_DATE_LENGTH = len("2024-03-01")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_VALID_YEARS = range(1900, 2200)  # excludes placeholders such as 0001-01-01 and 9999-12-31


def parse_timestamp(timestamp: str | None) -> datetime | None:
    """Return `timestamp` as a timezone-aware local time, or None if it is invalid. A date gives its midnight."""
    if (parsed := _parse_date_or_datetime(timestamp)) is None:
        return None
    return _convert_to_local(parsed if isinstance(parsed, datetime) else datetime.combine(parsed, time()))


def normalize_timestamp(timestamp: str | None) -> str | None:
    """Return `timestamp` in the ISO 8601 form that browsers parse, or None if it is invalid.

    A date stays a date, and no UTC offset is added, so that a browser shows the time that the EHR shows.
    """
    parsed = _parse_date_or_datetime(timestamp)
    return parsed.isoformat() if parsed else None


def format_timestamp(local_time: datetime | None) -> str | None:
    """Return a result of `parse_timestamp` in ISO 8601. Midnight is formatted as a date."""
    if local_time is None:
        return None
    return local_time.date().isoformat() if local_time.time() == time() else local_time.isoformat()


def to_epoch_seconds(timestamp: str | None) -> float:
    """Return `timestamp` as seconds since 1970, for sorting. None or an invalid `timestamp` gives -inf."""
    local_time = parse_timestamp(timestamp)
    return (local_time - _EPOCH).total_seconds() if local_time else float("-inf")


def _convert_to_local(parsed_time: datetime) -> datetime:
    """Return `parsed_time` in the server's time zone. If that is UTC, as in a container, an offset is preserved."""
    local_zone = _get_local_zone()
    if parsed_time.tzinfo is None:
        return parsed_time.replace(tzinfo=local_zone)
    return parsed_time.astimezone(local_zone) if local_zone.utcoffset(None) else parsed_time


def _get_local_zone() -> tzinfo:
    # The current offset applies to every date, because `astimezone()` fails before 1970 on Windows.
    return datetime.now().astimezone().tzinfo or UTC


def _parse_date_or_datetime(timestamp: str | None) -> date | None:
    if not timestamp:
        return None
    timestamp = _HL7_DATE_PATTERN.sub(r"\g<0>T", to_halfwidth(timestamp).strip())
    parsed: date | None
    if match := _ASP_NET_PATTERN.fullmatch(timestamp):
        parsed = _convert_to_local(_EPOCH + timedelta(milliseconds=int(match[1])))
    elif _UNIX_TIME_PATTERN.fullmatch(timestamp):
        parsed = _convert_to_local(_EPOCH + timedelta(seconds=int(timestamp[:10])))
    else:
        try:
            parsed = (datetime if len(timestamp) > _ISO_DATE_LENGTH else date).fromisoformat(timestamp)
        except ValueError:
            parsed = _parse_display_format(normalize_width_and_case(timestamp))
    return parsed if parsed and parsed.year in _VALID_YEARS else None


def _parse_display_format(timestamp: str) -> date | None:
    """Parse a normalized `timestamp` such as 2026/3/5 下午3:00, 01-06 or 昨日 08:00. Return None if it is invalid."""
    if not (date_match := _DATE_PATTERN.match(timestamp)):
        return None
    try:
        parsed_date = _resolve_date(date_match)
        if not (time_match := _TIME_PATTERN.match(timestamp, date_match.end())):
            return parsed_date
        hour, minute = int(time_match[1]), int(time_match[2] or 0)
        if hour < 12 and _PM_PATTERN.search(timestamp):
            hour += 12
        elif hour == 12 and _AM_PATTERN.search(timestamp):
            hour = 0
        return datetime.combine(parsed_date, time(hour, minute))
    except ValueError:
        return None


def _resolve_date(match: re.Match[str]) -> date:
    """Return the date in `match`. Without a year, it is the latest such date that is not after tomorrow."""
    if match["year"]:
        return date(int(match["year"]), int(match["month"]), int(match["day"] or 1))
    today = date.today()
    if match["relative_day"]:
        return today - timedelta(days=match["relative_day"] == "昨")
    tomorrow, month, day = today + timedelta(days=1), int(match["yearless_month"]), int(match["yearless_day"])
    return date(tomorrow.year - ((month, day) > (tomorrow.month, tomorrow.day)), month, day)
