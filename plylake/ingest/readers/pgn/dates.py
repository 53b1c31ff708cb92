"""When a game was played, from whichever tags say so."""

import polars as pl

# In order of trust: a date, and the tags that may hold its time of day.
SOURCES = (
    ("UTCDate", ("UTCTime",)),
    ("Date", ("UTCTime", "Time", "StartTime")),
    ("EndDate", ("EndTime",)),
    ("EventDate", ()),
)
_DATE = r"^(?<year>[12][0-9]{3})(?:[./-](?<month>[0-9?]{1,2})(?:[./-](?<day>[0-9?]{1,2}))?)?$"
_TIME = r"^(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9]))?(?:$|[ .Z])"


def tag(rows: pl.DataFrame, name: str) -> pl.Expr:
    """A tag's value, which is null if no game has the tag."""
    return pl.col(name).str.strip_chars() if name in rows.columns else pl.lit(None, pl.String)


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


def with_played_at(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `played_at` and `date_precision`.

    A date in a spelling that is not PGN's stays as written, since it may need `date_format`.
    """
    month, one = pl.col("month"), pl.lit("1")
    time = pl.concat_str(
        pl.col("hour").str.zfill(2), "minute", pl.col("second").fill_null("00"), separator=":"
    )
    parts = _written(rows).with_columns(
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
    return rows.hstack(
        readings.select(
            played_at=pl.coalesce(*readings.columns, as_written),
            date_precision=pl.coalesce(precisions),
        )
    )
