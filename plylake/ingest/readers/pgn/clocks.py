"""How long each move took, from the clock before it, the clock after it and the time control."""

import re
from itertools import pairwise

import polars as pl

from plylake.ingest.readers.pgn.header import COLOURS, is_berserk, played_on_lichess, tag
from plylake.ingest.readers.pgn.units import control, controls, short_scales
from plylake.ingest.spellings.clocks import DELAY, Period, milliseconds, periods

# Clocks are rounded and servers refund lag, so an instant move can seem to gain this much.
ROUNDING_MS = 1000
# Berserk on Lichess leaves a clock whole if it is shorter than this many increments.
BERSERK_INCREMENTS = 40

_CLOCK, _BASE, _SIDE = pl.col("clock_ms"), pl.col("base"), pl.col("side")
_FIRST_PERIOD = {"period": pl.Int64, "base": pl.Int64, "increment": pl.Int64}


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
    is_marked = pl.any_horizontal(is_berserk(rows, colour) for colour in COLOURS)
    shared = {
        "unit": pl.lit(controls(rows)["unit"]),
        "on_lichess": pl.lit(played_on_lichess(rows)),
        "in_arena": event.str.contains("(?i)tournament|arena") & ~is_marked,
        "in_swiss": event.str.contains("(?i)swiss"),
        "from_start": tag(rows, "FEN").str.contains(" w .* 1$").fill_null(True),
    }
    frames = []
    for colour in COLOURS:
        own = {"control": control(rows, colour), "berserk": is_berserk(rows, colour)}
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
        mates=pl.col("moves").str.ends_with("#"),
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
        scale = pl.lit(short_scales(rows)[plies["game"]])
        plies = plies.with_columns(_CLOCK * pl.when("is_short").then(scale).otherwise(1))
    think = plies["elapsed_ms"]
    if plies["used_ms"].count():
        used = pl.col("used_ms")
        spent = used - pl.when(pl.col("ply") >= 2).then(used.shift(2)).otherwise(0)
        think = think.fill_null(plies.select(pl.when(spent >= 0).then(spent)).to_series())
    if plies["clock_ms"].count():
        think = think.fill_null(_by_the_clock(rows, plies))
    return plies.with_columns(think_ms=think)
