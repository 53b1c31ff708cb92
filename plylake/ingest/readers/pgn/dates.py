"""When a game was played, from whichever tags say so."""

import polars as pl

from plylake.ingest.readers.pgn.header import tag
from plylake.ingest.spellings.zones import with_offset

# In order of trust: a date, and the tags that may hold its time of day.
SOURCES = (
    ("UTCDate", ("UTCTime",)),
    ("Date", ("UTCTime", "Time", "StartTime")),
    ("EndDate", ("EndTime",)),
    ("EventDate", ()),
)
DAYS_IN = {"second": 1, "day": 1, "month": 31, "year": 366}  # by `date_precision`

_DATE = r"^(?<year>[12][0-9]{3})(?:[./-](?<month>[0-9?]{1,2})(?:[./-](?<day>[0-9?]{1,2}))?)?$"
_TIME = r"^(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9]))?(?:$|[ .Z])"
_OFFSET = r" ([-+][0-9]{1,2}(?::?[0-9]{2})?)$"


def _written(rows: pl.DataFrame) -> pl.DataFrame:
    dates, times = [], []
    for name, clocks in SOURCES:
        has_year = tag(rows, name).str.contains("[12][0-9]{3}")
        time = pl.coalesce(pl.lit(None, pl.String), *(tag(rows, clock) for clock in clocks))
        dates.append(pl.when(has_year).then(tag(rows, name)))
        times.append(pl.when(has_year).then(time.fill_null("")))
    both = {"date": pl.coalesce(dates), "time": pl.coalesce(times)}
    return rows.with_columns(**both).select(*both)


def _day(month: pl.Expr, day: pl.Expr) -> pl.Expr:
    text = pl.concat_str("year", month.str.zfill(2), day.str.zfill(2), separator="-")
    return text.str.to_date("%Y-%m-%d", strict=False).cast(pl.String)


def _moments(written: pl.DataFrame) -> pl.DataFrame:
    """A date in a spelling that is not PGN's stays as written, since it may need `date_format`."""
    month, one = pl.col("month"), pl.lit("1")
    time = pl.concat_str(
        pl.col("hour").str.zfill(2), "minute", pl.col("second").fill_null("00"), separator=":"
    )
    parts = written.with_columns(
        pl.col("date").str.extract_groups(_DATE).struct.unnest(),
        pl.col("time").str.extract_groups(_TIME).struct.unnest(),
    )
    day = _day(month, pl.col("day"))
    readings = parts.select(
        second=day + "T" + time,
        day=day + "T00:00:00",
        month=_day(month, one) + "T00:00:00",
        year=pl.col("year") + "-01-01T00:00:00",
    )
    precisions = (
        pl.when(pl.col(each).is_not_null()).then(pl.lit(each)) for each in readings.columns
    )
    as_written = parts.select(pl.when(~pl.col("date").str.contains(r"\?")).then("date")).to_series()
    return readings.select(
        played_at=pl.coalesce(*readings.columns, as_written),
        date_precision=pl.coalesce(precisions),
    )


def _respelt(rows: pl.DataFrame) -> pl.DataFrame:
    """The tags of SOURCES in PGN's own spelling."""
    begun = tag(rows, "GameStartTime").str.extract("T([0-9].*)")  # as Cute Chess writes it
    tags = {}
    for name, clocks in SOURCES:
        tags[name] = (
            tag(rows, name)
            .str.replace(r"^[?0]{1,2}[./-]([0-9?]{1,2})[./-]([12][0-9]{3})$", "$2.$1")
            .str.replace(r"^([12][0-9]{3})\. ?([0-9?]+)\. ?([0-9?]+)\.?$", "$1.$2.$3")
        )
        for clock in clocks:
            time = pl.coalesce(tag(rows, clock), begun) if clock == "Time" else tag(rows, clock)
            # Edax writes 9.5.3 for 09:05:03.
            time = time.str.replace(r"^([0-9]+)[.:]([0-9]+)[.:]([0-9?]+)", "$1:$2:$3")
            time = time.str.replace_all(r":([0-9])\b", ":0$1").str.replace(r":\?\?$", "")
            tags[clock] = time.str.replace(r"([0-9]|GMT|UTC)([-+][0-9:]+)$", "$1 $2")
    return rows.with_columns(**tags).select(*tags)


def _in_utc(written: pl.DataFrame) -> pl.DataFrame:
    zone = with_offset(pl.col("time")).str.extract(_OFFSET)
    parts = zone.str.extract_groups(r"^([-+])([0-9]{1,2}?):?([0-9]{2})?$").struct
    ahead = 60 * parts[1].cast(pl.Int64) + parts[2].cast(pl.Int64).fill_null(0)
    behind = pl.when(parts[0] == "-").then(ahead).otherwise(-ahead)
    afternoon = pl.col("time").str.contains(r"(?i)^(?:0?[1-9]|1[01]):.* pm\b").cast(pl.Int64)
    midnight = pl.col("time").str.contains(r"(?i)^12:.* am\b").cast(pl.Int64)
    minutes = behind.fill_null(0) + 12 * 60 * (afternoon - midnight)
    local = pl.col("played_at").str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False)
    utc = (local + pl.duration(minutes=minutes)).dt.to_string("%Y-%m-%dT%H:%M:%S")
    played_at = pl.when(pl.col("date_precision") == "second").then(utc).otherwise("played_at")
    moments = _moments(written).hstack(written)
    return moments.select(played_at.alias("played_at"), "date_precision")


def _meant(rows: pl.DataFrame) -> pl.DataFrame:
    """UTCDate gives way to Date where it is only the day on which the game was put on Lichess."""
    tags = _respelt(rows)
    first, own = _in_utc(_written(tags)), _in_utc(_written(tags.drop("UTCDate", "UTCTime")))
    day, own_day = (
        pl.lit(each["played_at"].str.head(10).str.to_date("%Y-%m-%d", strict=False))
        for each in (first, own)
    )
    span = pl.lit(own["date_precision"]).replace_strict(DAYS_IN, default=None)
    is_apart = ~(day - own_day).dt.total_days().is_between(-1, span)  # beyond any time zone
    addresses = (tag(rows, name) for name in ("Site", "ChapterURL"))
    in_study = pl.any_horizontal(each.str.contains(r"lichess\.org/study/") for each in addresses)
    gives_way = pl.lit(tags["Date"].str.contains("[12][0-9]{3}")) & (
        is_apart | (in_study & day.ne_missing(own_day))
    )
    return rows.select(
        pl.when(gives_way).then(pl.lit(own[name])).otherwise(pl.lit(first[name])).alias(name)
        for name in first.columns
    )


def _is_plain(rows: pl.DataFrame, written: pl.DataFrame) -> bool:
    """Whether there is nothing to weigh or mend, as in most files."""
    date = tag(rows, "Date")
    tests = (
        pl.lit(written["date"]).str.contains(r"^[0-9]{4}(?:\.[0-9?]{2}\.[0-9?]{2})?$"),
        pl.lit(written["time"]).str.contains(r"^(?:[0-9]{2}:[0-9]{2}:[0-9]{2})?$"),
        (date == tag(rows, "UTCDate")) | date.str.starts_with("????"),
        tag(rows, "GameStartTime").is_null(),
    )
    return all(rows.select(each.all().alias(str(n)) for n, each in enumerate(tests)).row(0))


def with_played_at(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `played_at` and `date_precision`.

    They also come with `_` before their names, as SOURCES give them with nothing weighed or mended.
    That reading is hashed into the id of a game with no address, so it must never change.
    """
    plain = _moments(written := _written(rows))
    meant = plain if _is_plain(rows, written) else _meant(rows)
    return rows.hstack(meant).hstack(plain.rename("_{}".format))
