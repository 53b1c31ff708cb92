"""What a game's tags say of its players, and of where and when it was played."""

from string import ascii_letters, digits

import polars as pl

from plylake.ingest.spellings.zones import with_offset
from plylake.support.texts import Edges, bytes_in

COLOURS = ("White", "Black")
YES = ("yes", "true", "1")
RATINGS = ("Elo", "Rating", "USCF")  # tags, after a colour
# The tags, after a colour, that can mark a program: PGN's own, FICS's, and Lichess's or ICC's.
PROGRAM_MARKS = {
    "Type": ("program", "computer", "engine", "bot"),
    "IsComp": YES,
    "Title": ("bot", "c", "(c)", "comp"),
}
ROSTER = ("Event", "Site", "Date", "Round", "White", "Black", "Result")
PLAYERS_TAGS = (*RATINGS, *PROGRAM_MARKS, "RatingDiff", "FideId", "TimeControl", "Clock", "Berserk")
USUAL_TAGS = (
    *ROSTER,
    *("UTCDate", "UTCTime", "Time", "StartTime", "EndDate", "EndTime", "EventDate"),
    *(colour + name for colour in COLOURS for name in PLAYERS_TAGS),
    *("ECO", "Opening", "Variation", "TimeControl", "Termination", "PlyCount"),
    *("Variant", "SetUp", "FEN", "Link", "GameId", "GameURL", "ChapterURL", "GameStartTime"),
)

_LICHESS, _IN_A_KEY = "https://lichess.org/", set((ascii_letters + digits).encode())
_VIEWS = ("analysis", "practice", "training", "white", "black")
_VIEW = f"(?:/(?:{'|'.join(_VIEWS)}))+$"
# A broadcast's round is a study, and each of its games is a chapter.
_CHAPTER = r"lichess\.org/(?:study|broadcast/[^/]+/[^/]+)/([0-9A-Za-z]{8}/[0-9A-Za-z]{8})$"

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
_TO_THE_SECOND = r"^[12][0-9]{3}(?:\.[0-9]{2}){2}T(?:[01][0-9]|2[0-3])(?::[0-5][0-9]){2}$"
_OFFSET = r" ([-+])([0-9]{1,2})(?::?([0-9]{2}))?$"


def tag(rows: pl.DataFrame, name: str) -> pl.Expr:
    """A tag's value, which is null if no game has the tag."""
    if name not in rows.columns:
        return pl.lit(None, pl.String)
    return pl.col(name).str.strip_chars() if Edges(rows[name]).may_be_padded else pl.col(name)


def is_program(rows: pl.DataFrame, colour: str) -> pl.Expr:
    marks = (
        tag(rows, colour + name).str.to_lowercase().is_in(values)
        for name, values in PROGRAM_MARKS.items()
        if colour + name in rows.columns
    )
    name = tag(rows, colour).str
    named = name.starts_with("lichess AI level"), name.ends_with("(C)")
    return pl.any_horizontal(*marks, *named).fill_null(False)


def _rating(rows: pl.DataFrame, colour: str) -> pl.Expr:
    """As written, from the first of RATINGS that has one."""
    given = [tag(rows, colour + name) for name in RATINGS if colour + name in rows.columns]
    earlier = (pl.when(each.str.contains("[1-9][0-9]")).then(each) for each in given[:-1])
    return pl.coalesce(*earlier, *given[::-1], pl.lit(None, pl.String))


def black_begins(rows: pl.DataFrame) -> pl.Expr:
    return tag(rows, "FEN").str.contains(r"\sb(?:\s|$)").fill_null(False)


def _spelt_one_way(url: pl.Expr) -> pl.Expr:
    page = url.str.replace(r"/?(?:[?#].*)?$", "").str.replace(_VIEW, "")
    # chess.com numbers its live and its daily games apart. One that names neither is live.
    kind = page.str.extract(r"/(daily|computer)/").fill_null("live")
    return pl.coalesce(
        "lichess.org/" + page.str.extract(r"lichess\.org/([0-9A-Za-z]{8})(?:[0-9A-Za-z]{4})?$"),
        "lichess.org/study/" + page.str.extract(_CHAPTER),
        "chess.com/game/"
        + kind
        + page.str.extract(r"chess\.com/(?:[a-z]+/)*game(?:/[a-z]+)*?(/[0-9]+)"),
    )


def address(rows: pl.DataFrame) -> pl.Expr:
    """The game's own page on Lichess or chess.com, in one spelling."""
    names = [name for name in ("Link", "GameURL", "Site", "ChapterURL") if name in rows.columns]
    if names == ["Site"]:
        keys = (sites := rows["Site"]).str.strip_prefix(_LICHESS)
        is_plain = sites.str.starts_with(_LICHESS).all() and (keys.str.len_bytes() == 8).all()
        if is_plain and bytes_in(keys) <= _IN_A_KEY and not keys.is_in(_VIEWS).any():
            return pl.col("Site").str.strip_prefix("https://")
    return pl.coalesce(
        *(_spelt_one_way(tag(rows, name)) for name in names), pl.lit(None, pl.String)
    )


def _written(rows: pl.DataFrame) -> pl.DataFrame:
    utc = rows.select(date=tag(rows, "UTCDate"), time=tag(rows, "UTCTime"))
    if (
        len(utc) == len(rows) == utc["date"].count() == utc["time"].count()
        and utc["date"].str.contains("^[12][0-9]{3}").all()
    ):
        return utc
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


def _whole_moments(written: pl.DataFrame) -> pl.Series | None:
    """If every game has a day and a time, as sites write them."""
    text = written["date"] + "T" + written["time"]
    if text.has_nulls() or not text.str.contains(_TO_THE_SECOND).all():
        return None
    days = written["date"].unique().str.to_date("%Y.%m.%d", strict=False)
    return None if days.has_nulls() else text.str.replace_all(".", "-", literal=True)


def _moments(written: pl.DataFrame) -> pl.DataFrame:
    """A date in a spelling that is not PGN's stays as written, since it may need `date_format`."""
    if (whole := _whole_moments(written)) is not None:
        return whole.to_frame("played_at").with_columns(date_precision=pl.lit("second"))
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
    parts = with_offset(pl.col("time")).str.extract_groups(_OFFSET).struct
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


def with_players_and_time(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `played_at`, `date_precision`, each side's rating, and whether it is a program.

    The first two also come with `_` in front, as SOURCES give them with nothing weighed or mended.
    That reading is hashed into the id of a game with no address, so it must never change.
    """
    plain = _moments(written := _written(rows))
    meant = plain if _is_plain(rows, written) else _meant(rows)
    dated = rows.hstack([*meant, *(each.alias("_" + each.name) for each in plain)])
    return dated.with_columns(
        *(_rating(rows, each).alias(f"rating_of_{each.lower()}") for each in COLOURS),
        *(is_program(rows, each).alias(f"{each.lower()}_is_program") for each in COLOURS),
    )
