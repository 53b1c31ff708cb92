"""What a time control of `90+30` and a clock of `1:30` count in. Each helps to tell the other."""

from functools import lru_cache

import polars as pl

from plylake.ingest.readers.base import POSITION
from plylake.ingest.readers.pgn.comments import ENGINES_SCORE, SHORT_CLOCK, duration
from plylake.ingest.readers.pgn.header import COLOURS, is_program, played_on_lichess, tag
from plylake.ingest.spellings.clocks import MINUTE, SECOND, SLOWEST, periods, speed

MOST_MINUTES = 180  # in a period. A larger number is in seconds
MOST_HOURS = 2  # on a clock. 3:00 is in minutes
FAR_MORE = 8  # about halfway to 60 times as much

_CLOCK = r"%clk\s*([0-9:.]+)"
_SHORT = rf"%clk\s*({SHORT_CLOCK})\s*\]"
_FULL_THEN_SHORT = rf"(?:%clk\s*([0-9]+:{SHORT_CLOCK})(?:[^%]|%[^c])*)?{_SHORT}"
_MOVETEXT = pl.col("movetext")


def control(rows: pl.DataFrame, colour: str = "White") -> pl.Expr:
    """Engines that play at odds have one each."""
    return pl.coalesce(tag(rows, f"{colour}TimeControl"), tag(rows, "TimeControl"))


@lru_cache(maxsize=2**12)
def _is_in_doubt(written: str) -> bool:
    stated = periods(written)
    return stated != periods(written, MINUTE) and all(
        each.moves != 1 and each.time_ms <= MOST_MINUTES * SECOND for each in stated
    )


def _unit(written: str, clock_ms: int | None, is_short: bool, by_engines: bool) -> int:
    first, *later = periods(written)
    if clock_ms is not None and clock_ms > FAR_MORE * first.time_ms + first.increment_ms:
        return MINUTE
    if by_engines or (clock_ms is not None and not is_short):
        return SECOND
    # People play 90+30 and 3+2 in minutes, and 60+1 and 180+2 in seconds.
    is_generous = first.increment_ms >= max(2 * SECOND, first.time_ms / 5)
    return MINUTE if later or is_generous else SECOND


def controls(rows: pl.DataFrame) -> pl.DataFrame:
    """Each game's `control`, and its `unit`: PGN asks for seconds, and organisers give minutes."""
    games = rows.with_columns(control=control(rows), unit=pl.lit(SECOND, pl.Int64))
    doubtful = list(filter(_is_in_doubt, games["control"].drop_nulls().unique()))
    asked = games["control"].is_in(doubtful)
    if asked.any() and (asked := asked & ~played_on_lichess(rows)).any():
        clock = pl.coalesce(_MOVETEXT.str.extract(_CLOCK), tag(rows, "WhiteClock"))
        programs = (is_program(rows, colour) for colour in COLOURS)
        has_notes = _MOVETEXT.str.head(2000).str.contains(rf"{ENGINES_SCORE}|\bmt=|%clkc")
        signs = games.filter(asked).select(
            "control",
            clock=duration(clock),
            is_short=clock.str.contains(f"^{SHORT_CLOCK}$"),
            by_engines=pl.any_horizontal(*programs, has_notes),
        )
        units = [_unit(*each) for each in signs.iter_rows()]
        games = games.with_columns(games["unit"].scatter(asked.arg_true(), units))
    return games.select("control", "unit")


def speeds(rows: pl.DataFrame) -> pl.Series:
    games = controls(rows)
    distinct = games.drop_nulls().unique()
    names = pl.Series("speed", [speed(periods(*each)) for each in distinct.iter_rows()], pl.String)
    found = games.join(distinct.hstack([names]), games.columns, "left", maintain_order="left")
    if (untimed := games["control"].eq_missing("-")).any():
        return found["speed"].set(untimed & played_on_lichess(rows), SLOWEST)
    return found["speed"]


def _scale(written: str | None, unit: int, full_ms: int | None, short_ms: int | None) -> int | None:
    if short_ms is None:
        return 1
    if full_ms is None and (stated := periods(written or "", unit)):
        full_ms = stated[0].time_ms + stated[0].increment_ms
    if full_ms is None:
        return 1 if short_ms >= (MOST_HOURS + 1) * MINUTE else None
    fits_hours = FAR_MORE * short_ms < full_ms and 60 * short_ms <= 1.25 * full_ms + MINUTE
    return 60 if fits_hours else 1


def short_scales(rows: pl.DataFrame) -> pl.Series:
    """[game] 60 if its clocks like 1:30 are hours and minutes, 1 if not, null if nothing tells."""
    clocks = _MOVETEXT.str.extract_groups(_FULL_THEN_SHORT).struct
    start = tag(rows, "WhiteClock").str.extract(rf"^[0-9]+:{SHORT_CLOCK}", 0)
    untimed = pl.when(control(rows).str.contains("[0-9]").fill_null(False).not_()).then(start)
    signs = rows.select(full=duration(pl.coalesce(clocks[0], untimed)), short=duration(clocks[1]))
    scales = [_scale(*each) for each in controls(rows).hstack(signs).iter_rows()]
    return pl.Series(scales, dtype=pl.Int64)


def unclear_clocks(rows: pl.DataFrame) -> list[int]:
    """The positions of the games that have no `short_scales`. `rows` have their `speed_class`."""
    if rows["speed_class"].has_nulls():
        untimed = rows.filter(rows["speed_class"].is_null()).filter(_MOVETEXT.str.contains(_SHORT))
        if len(untimed):
            return untimed[POSITION].filter(short_scales(untimed).is_null()).to_list()
    return []
