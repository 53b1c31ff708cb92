"""Dates and times as people write them, in UTC. A time with no zone is taken to be in UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import polars as pl
from dateutil import parser

from plylake.ingest.mapping.cells import Ambiguous

TIME = pl.Datetime("us")
LONGEST = 100

_EPOCH, _SPREADSHEET_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?([eE]\+?[0-9]{1,2})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(.*)")
_YEAR_LAST = r"^([0-9][0-9]?)([-/.]) ?([0-9][0-9]?)[-/.] ?([0-9]{4}|[0-9]{2})([^0-9.].*|)$"
_WHOLE_SECONDS = "^[12][0-9]{3}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-5][0-9]$"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
LOOKS_LIKE_A_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d\.\d\d\.\d\d( |$)"
    rf"|\d\d?[- ]{_MONTH}\w*\.?[- ]\d\d|{_MONTH}\w*\.? \d\d?,? \d{{4}})"
)


def day_comes_first(text: pl.Series) -> bool | None:
    """Whether 03/04/2024 is in April here, or None while nothing depends on it."""
    if (dates := text.filter(text.str.contains(_YEAR_LAST))).is_empty():
        return None
    parts = dates.str.extract_groups(_YEAR_LAST).struct
    first, second = (parts.field(group).cast(pl.Int64) for group in "13")
    by_day, by_month = dates.filter(first > 12), dates.filter(second > 12)
    advice = "Set `date_format` in the mapping, such as %d/%m/%Y or %m/%d/%Y"
    short = dates.filter((parts.field("2") == "-") & (parts.field("4").str.len_chars() == 2))
    if len(short):
        raise Ambiguous(short[0], f"could start with the year or end with it. {advice}")
    if len(by_day) and len(by_month):
        raise Ambiguous(
            by_day[0], f"starts with the day and {by_month[0]!r} with the month. {advice}"
        )
    if len(by_day) or len(by_month):
        return bool(len(by_day))
    doubtful = dates.filter(first != second)
    if doubtful.is_empty():
        return None
    if (parts.field("2") == ".").all():  # nobody writes month.day.year
        return True
    raise Ambiguous(doubtful[0], f"could start with the day or with the month. {advice}")


def _from_number(text: str) -> datetime:
    """Told apart by size: a year, a spreadsheet's day, 20240312, or Unix time in any unit."""
    number = float(text.replace(",", "."))
    if len(text) == 4 and text.isdigit() and number >= 1000:
        return datetime(int(text), 7, 1)
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if text.isdigit() and len(text) in (8, 12, 14) and text[:2] in ("19", "20"):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:
            return _EPOCH + timedelta(microseconds=round(number * (10**6 / per_second)))
    raise ValueError(text)


def _from_words(text: str) -> datetime:
    # dateutil takes GMT+2 to be two hours west, as POSIX does. JavaScript adds the zone's name.
    text = re.sub(r"(?i)\b(?:GMT|UTC) ?([-+]\d[\d:]*)(?: \(.*\))?$", r" \1", text)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # an unknown zone would be dropped with only a warning
        # What the text leaves out comes from the default, so two defaults must agree.
        one: datetime = parser.parse(text, default=datetime(2001, 1, 1))
        other: datetime = parser.parse(text, default=datetime(2002, 2, 2))
    if one != other:
        raise ValueError(text)
    return one


def _parse(text: str, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    if found := re.match(_YEAR_LAST, text):
        first, _, second, year, rest = found.groups()
        day, month = (first, second) if day_first else (second, first)
        year = year if len(year) == 4 else str(datetime.strptime(year, "%y").year)
    elif found := _YEAR_FIRST.fullmatch(text):
        year, month, day, rest = found.groups()
    elif re.search(_MONTH, text):
        return _from_words(text)
    else:
        return datetime.fromisoformat(text)
    date = datetime(int(year), int(month), int(day)).date().isoformat()
    try:
        return datetime.fromisoformat(date + rest)
    except ValueError:
        return _from_words(date + rest)


def _by_pattern(text: str, pattern: str) -> datetime:
    """A pattern of the date alone also lets a time follow."""
    with suppress(ValueError):
        return datetime.strptime(text, pattern)
    for gap in re.finditer(r"[ T](?=\d\d?:\d\d)", text):
        with suppress(ValueError):
            day = datetime.strptime(text[: gap.start()].rstrip(", "), pattern)
            return _parse(f"{day.date()} {text[gap.end() :]}", day_first=False)
    # Another column, or a workbook's own dates, may be in a form that leaves no doubt.
    if re.match(_YEAR_LAST, text) or (_YEAR_FIRST.match(text) and re.match(r"%Y.%d", pattern)):
        raise ValueError(text)
    return _parse(text, day_first=False)


def _moment(text: str, day_first: bool, pattern: str | None) -> datetime | None:
    try:
        if len(text) > LONGEST:
            return None
        moment = _by_pattern(text, pattern) if pattern else _parse(text, day_first)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, ArithmeticError, Warning, re.error):
        return None


def usual_times(text: pl.Series) -> pl.Series | None:
    """The same as `_parse` gives, but quickly, for a column all in one of the commonest forms."""
    if text.str.contains(r"^[1-9][0-9]{8,9}$").all():
        return (text.cast(pl.Int64) * 10**6).cast(TIME)
    for gap in " T":  # a format of one length takes half the time
        if (
            text.head(1).str.slice(10, 1).eq(gap).all()
            and text.str.contains(_WHOLE_SECONDS.replace(" ", gap)).all()
        ):
            return text.str.to_datetime(f"%Y-%m-%d{gap}%H:%M:%S", time_unit="us", strict=False)
    if text.str.contains(r"^[12]\d{3}-\d\d-\d\d[ T]\d\d:\d\d:[0-5]\d(\.\d{1,6})?Z?$").all():
        plain = text.str.replace("T", " ", literal=True).str.strip_suffix("Z")
        return plain.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    return None


def parse_times(text: pl.Series, day_first: bool | None, pattern: str | None) -> pl.Series:
    """Null where the text is no time."""
    if not pattern and (usual := usual_times(text)) is not None:
        return usual
    distinct = text.drop_nulls().unique()
    moments = [_moment(each, bool(day_first), pattern) for each in distinct]
    if not moments:
        return pl.Series([None] * len(text), dtype=TIME)
    return text.replace_strict(distinct, pl.Series(moments, dtype=TIME), default=None)
