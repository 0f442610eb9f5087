"""Parsing of dates in common written formats."""

import datetime
import re
from functools import lru_cache

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME_OF_DAY = r"[0-2]?\d:[0-5]\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?"
_TIME_SUFFIX = r"(?:(?:T|,? (?:at )?)" + _TIME_OF_DAY + r" ?[a-z]{0,4}(?:[+-][\d:]+)?)?"
_DATE_PATTERNS = [
    re.compile(_WEEKDAY + pattern + _TIME_SUFFIX, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        _DAY + r"[ -](?P<month>[a-z]{3,9})\.?,?[ -](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? " + _DAY + r",? (?P<year>\d{4})",
    )
]
_REMARK_START = re.compile(r"\s*[(（;|·—–]|\s-\s|\sby\s|\.$")
# Ten digits of seconds start in 2001. Shorter numbers are more likely to be mistyped dates.
_EPOCH_TIME = re.compile(r"(?P<seconds>[1-3]\d{9})(?P<milliseconds>\d{3})?(?:\.\d+)?", re.ASCII)
# `2024061512` is also YYYYMMDDHH, so it is ambiguous.
_DATE_AND_HOUR = re.compile(r"20\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])")


@lru_cache(maxsize=4096)
def strip_date_remark(text: str) -> str:
    """Return `text` without a remark that follows its date, as in `2026-04-23 (second pass)`."""
    return _REMARK_START.split(text, maxsplit=1)[0]


def parse_date(text: str) -> datetime.date | None:
    """Return the date in `text`, or None if it is invalid or ambiguous."""
    text = " ".join(text.split())
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATE_PATTERNS)), None)
    if match is None:
        return _parse_epoch_time(text)
    month = match["month"].lower()
    month_numbers = (number for number, name in enumerate(_MONTHS, 1) if name.startswith(month))
    try:
        return datetime.date(
            int(match["year"]), next(month_numbers, 0) or int(month), int(match["day"])
        )
    except ValueError:
        return None


def format_date_like(day: datetime.date, example: str) -> str:
    """Return `day` in the unit of `example` if that is an epoch time, else as YYYY-MM-DD."""
    match = _EPOCH_TIME.fullmatch(example)
    if match is None:
        return str(day)
    # Noon in UTC is on the same date in most time zones.
    noon = datetime.datetime.combine(day, datetime.time(12), datetime.UTC)
    return str(int(noon.timestamp()) * (1000 if match["milliseconds"] else 1))


def _parse_epoch_time(text: str) -> datetime.date | None:
    """Return the UTC date of `text` in epoch seconds or milliseconds, or None if it is neither."""
    match = _EPOCH_TIME.fullmatch(text)
    if match is None or _DATE_AND_HOUR.match(text):
        return None
    return datetime.datetime.fromtimestamp(int(match["seconds"]), datetime.UTC).date()
