"""How long each move took, from the clock before it, the clock after it and the time control.

A time control of `90+30` and a clock of `1:30` name no unit. Each helps to tell the other's.
"""

import re
from functools import lru_cache
from itertools import pairwise

import polars as pl

from plylake.ingest.readers.base import POSITION
from plylake.ingest.readers.pgn.comments import ENGINES_SCORE, SHORT_CLOCK, duration
from plylake.ingest.readers.pgn.header import COLOURS, YES, is_program, tag
from plylake.ingest.spellings.clocks import (
    DELAY,
    MINUTE,
    SECOND,
    SLOWEST,
    Period,
    milliseconds,
    periods,
    speed,
)
from plylake.support.coding import distinct_rows

MOST_MINUTES = 180  # in a period. A larger number is in seconds
MOST_HOURS = 2  # on a clock. 3:00 is in minutes
FAR_MORE = 8  # about halfway to 60 times as much
# Clocks are rounded and servers refund lag, so an instant move can seem to gain this much.
ROUNDING_MS = 1000
# Berserk on Lichess leaves a clock whole if it is shorter than this many increments.
BERSERK_INCREMENTS = 40

_ANY_CLOCK = r"%clk\s*([0-9:.]+)"
_SHORT = rf"%clk\s*({SHORT_CLOCK})\s*\]"
_FULL_THEN_SHORT = rf"(?:%clk\s*([0-9]+:{SHORT_CLOCK})(?:[^%]|%[^c])*)?{_SHORT}"
_MOVETEXT = pl.col("movetext")
_CLOCK, _BASE, _SIDE = pl.col("clock_ms"), pl.col("base"), pl.col("side")
_FIRST_PERIOD = {"period": pl.Int64, "base": pl.Int64, "increment": pl.Int64}


def _is_berserk(rows: pl.DataFrame, colour: str) -> pl.Expr:
    return tag(rows, f"{colour}Berserk").str.to_lowercase().is_in(YES).fill_null(False)


def _played_on_lichess(rows: pl.DataFrame) -> pl.Series:
    """Its broadcasts and studies hold games that were played elsewhere."""
    event, site = tag(rows, "Event").fill_null(""), tag(rows, "Site").fill_null("")
    named = (site + event).str.contains(r"(?i)lichess\.org")
    named &= ~site.str.contains("/broadcast/|/study/")
    found = pl.any_horizontal(named, *(_is_berserk(rows, colour) for colour in COLOURS))
    return rows.with_columns(found=found)["found"]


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
    if asked.any() and (asked := asked & ~_played_on_lichess(rows)).any():
        clock = pl.coalesce(_MOVETEXT.str.extract(_ANY_CLOCK), tag(rows, "WhiteClock"))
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
    return games["control", "unit"]


def speeds(rows: pl.DataFrame) -> pl.Series:
    games = controls(rows)
    distinct, places = distinct_rows(games)
    names = [None if x is None else speed(periods(x, unit)) for x, unit in distinct.iter_rows()]
    found = pl.Series("speed", names, pl.String)[places]
    if (untimed := games["control"].eq_missing("-")).any():
        return found.set(untimed & _played_on_lichess(rows), SLOWEST)
    return found


def _scale(written: str | None, unit: int, full_ms: int | None, short_ms: int | None) -> int | None:
    if short_ms is None:
        return 1
    if full_ms is None and (stated := periods(written or "", unit)):
        full_ms = stated[0].time_ms + stated[0].increment_ms
    if full_ms is None:
        return 1 if short_ms >= (MOST_HOURS + 1) * MINUTE else None
    fits_hours = FAR_MORE * short_ms < full_ms and 60 * short_ms <= 1.25 * full_ms + MINUTE
    return 60 if fits_hours else 1


def _short_scales(rows: pl.DataFrame) -> pl.Series:
    """[game] 60 if its clocks like 1:30 are hours and minutes, 1 if not, null if nothing tells."""
    clocks = _MOVETEXT.str.extract_groups(_FULL_THEN_SHORT).struct
    start = tag(rows, "WhiteClock").str.extract(rf"^[0-9]+:{SHORT_CLOCK}", 0)
    untimed = pl.when(control(rows).str.contains("[0-9]").fill_null(False).not_()).then(start)
    signs = rows.select(full=duration(pl.coalesce(clocks[0], untimed)), short=duration(clocks[1]))
    scales = [_scale(*each) for each in controls(rows).hstack(signs).iter_rows()]
    return pl.Series(scales, dtype=pl.Int64)


def unclear_clocks(rows: pl.DataFrame) -> list[int]:
    """The positions of the games that have no `_short_scales`. `rows` have their `speed_class`."""
    if rows["speed_class"].has_nulls():
        untimed = rows.filter(rows["speed_class"].is_null()).filter(_MOVETEXT.str.contains(_SHORT))
        if len(untimed):
            return untimed[POSITION].filter(_short_scales(untimed).is_null()).to_list()
    return []


def _gains(stated: tuple[Period, ...], move_no: int) -> tuple[int, int]:
    """A move's increment, and the time added if it ends a period. The last period repeats."""
    for period, following in pairwise(stated):
        if move_no <= period.moves:
            return period.increment_ms, following.time_ms * (move_no == period.moves)
        move_no -= period.moves
    last = stated[-1]
    return last.increment_ms, last.time_ms * bool(last.moves and move_no % last.moves == 0)


def _sides(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each game's White, and then one for each game's Black."""
    event = tag(rows, "Event").fill_null("")
    is_marked = pl.any_horizontal(_is_berserk(rows, colour) for colour in COLOURS)
    shared = {
        "unit": pl.lit(controls(rows)["unit"]),
        "on_lichess": pl.lit(_played_on_lichess(rows)),
        "in_arena": event.str.contains("(?i)tournament|arena") & ~is_marked,
        "in_swiss": event.str.contains("(?i)swiss"),
        "from_start": tag(rows, "FEN").str.contains(" w .* 1$").fill_null(True),
    }
    frames = []
    for colour in COLOURS:
        own = {"control": control(rows, colour), "berserk": _is_berserk(rows, colour)}
        frames.append(rows.select(**shared, **own, stated=tag(rows, f"{colour}Clock")))
    sides = pl.concat(frames)
    # With a time for each move, as in chess.com's daily 1/86400, the clock tells nothing.
    firsts = pl.DataFrame(
        [
            (written, unit, bool(re.search(DELAY, written.lower())), *stated[0])
            for written, unit in sides["control", "unit"].drop_nulls().unique().iter_rows()
            if (stated := periods(written, unit)) and stated[0].moves != 1
        ],
        {"control": pl.String, "unit": pl.Int64, "is_delay": pl.Boolean, **_FIRST_PERIOD},
        orient="row",
    )
    return sides.join(firsts, ["control", "unit"], "left", maintain_order="left")


def _with_periods(plies: pl.DataFrame, sides: pl.DataFrame) -> pl.DataFrame:
    """Adds the time `added` after each move, and corrects the `increment` in later periods."""
    plies = plies.with_columns(added=pl.lit(0, pl.Int64))
    if not sides["period"].sum():
        return plies
    keys = ["control", "unit", "move_no"]
    plies = plies.hstack(sides["control", "unit", "period"][plies["side"]])
    moves = plies.filter(pl.col("period") > 0).select(keys).unique()
    gains = pl.DataFrame(
        [_gains(periods(written, unit), move_no) for written, unit, move_no in moves.iter_rows()],
        {"increment": pl.Int64, "added": pl.Int64},
        orient="row",
    )
    is_placed = pl.col("from_start") | (pl.col("period") == 0)
    plies = plies.update(moves.hstack(gains), on=keys)
    return plies.with_columns(pl.when(is_placed).then("increment"))


def _start(plies: pl.DataFrame, sides: pl.DataFrame) -> pl.Expr:
    """The mover's clock before the game, where it is known."""
    usual = pl.when("from_start").then(_BASE)
    if not sides["stated"].count():
        return usual
    stated = pl.lit(sides.select(milliseconds(pl.col("stated"))).to_series()[plies["side"]])
    # The PGN supplement puts the clock at the start in this tag. Live boards put the latest.
    may_be_the_start = stated + pl.col("increment") + ROUNDING_MS >= _CLOCK
    is_the_latest = (stated == _CLOCK.last().over(_SIDE)) & (stated != _BASE)
    start = pl.when(~is_the_latest.fill_null(False)).then(stated.cast(pl.Int64))
    return pl.when(may_be_the_start).then(start).otherwise(usual)


def _increment() -> pl.Expr:
    """What the player really gained by a move."""
    increment, lichess = pl.col("increment"), pl.col("on_lichess")
    halved = ~pl.col("in_swiss") & ((2 * pl.col("first") - _BASE).abs() <= ROUNDING_MS)
    # With the clock left whole, only one that goes up shows that there was no berserk.
    may_hide = pl.col("in_arena") & (_BASE > 0) & _BASE.lt(BERSERK_INCREMENTS * increment)
    # A mate stops the clock before the increment is added.
    return (
        pl.when(lichess & (pl.col("berserk") | (halved & (_BASE > 0)) | pl.col("mates")))
        .then(0 * increment)
        .when(lichess & may_hide & ~pl.col("ever_rose"))
        .then(None)
        .when(pl.col("is_delay") & (pl.col("spent") <= 0))  # some part of the delay was used
        .then(None)
        .otherwise(increment)
    )


def _by_the_clock(rows: pl.DataFrame, plies: pl.DataFrame) -> pl.Series:
    row, ply, sides = pl.int_range(pl.len()), pl.col("ply"), _sides(rows)
    plies = plies.with_columns(side=pl.col("game") + len(rows) * pl.col("is_black").cast(pl.UInt32))
    plies = plies.hstack(sides.drop("control", "unit", "period", "stated")[plies["side"]])
    # A clock that still shows the whole time had not been started.
    start = pl.when(~pl.col("on_lichess")).then(_start(plies, sides))
    before = pl.when(ply >= 2).then(_CLOCK.shift(2)).when(start != _CLOCK).then(start)
    plies = plies.with_columns(
        move_no=ply // 2 + 1,
        spent=before - _CLOCK,
        first=_CLOCK.gather(row - ply + ply % 2),
        mates=pl.col("moves").cat.ends_with("#"),
    )
    plies = plies.with_columns(ever_rose=(pl.col("spent") < 0).any().over(_SIDE))
    plain, added = pl.col("spent") + _increment(), pl.col("added")
    # Some clocks add a period's time only later, so it counts only if it can be seen.
    think = pl.when(added == 0).then(plain).when(plain < -ROUNDING_MS).then(plain + added)
    known = pl.when(think >= -ROUNDING_MS).then(think.clip(0))
    return _with_periods(plies, sides).lazy().select(known).collect().to_series()


def with_times(rows: pl.DataFrame, plies: pl.DataFrame) -> pl.DataFrame:
    """Adds `think_ms`. `plies` has `game` (a place in `rows`), `ply`, `is_black` and READINGS."""
    if plies["is_short"].count():
        scale = pl.lit(_short_scales(rows)[plies["game"]])
        plies = plies.with_columns(_CLOCK * pl.when("is_short").then(scale).otherwise(1))
    think = plies["elapsed_ms"]
    if plies["used_ms"].count():
        used = pl.col("used_ms")
        spent = used - pl.when(pl.col("ply") >= 2).then(used.shift(2)).otherwise(0)
        think = think.fill_null(plies.select(pl.when(spent >= 0).then(spent)).to_series())
    if plies["clock_ms"].count():
        think = think.fill_null(_by_the_clock(rows, plies))
    return plies.with_columns(think_ms=think)
