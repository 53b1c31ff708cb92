"""How long each move took, from the clock before it, the clock after it and the time control."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from plylake.ingest.readers.pgn.dates import tag

# Clocks are rounded and servers refund lag, so an instant move can seem to gain this much.
ROUNDING_MS = 1000
# Berserk on Lichess leaves a clock whole if it is shorter than this many increments.
BERSERK_INCREMENTS = 40
MOST_PERIODS = 10

_SECONDS = r"([0-9]{1,7}(?:\.[0-9]{1,3})?)"
_PERIOD = re.compile(rf"(?:([1-9][0-9]{{0,3}})/)?{_SECONDS}(?:\+{_SECONDS})?")


class Period(NamedTuple):
    moves: int  # 0 for the rest of the game
    time_ms: int
    increment_ms: int


@lru_cache(maxsize=1024)
def _periods(control: str) -> tuple[Period, ...]:
    """Those of `40/5400+30:1800+30`. None for a sandglass, or for chess.com's daily `1/86400`."""
    periods = []
    for text in control.replace(" ", "").split(":", MOST_PERIODS):
        if not (match := _PERIOD.fullmatch(text)) or match[1] == "1":
            return ()
        moves, time, increment = (float(each) for each in match.groups("0"))
        periods.append(Period(int(moves), round(1000 * time), round(1000 * increment)))
    # Only the last period can run to the end, so `5:00` is in some other notation.
    return tuple(periods) if all(period.moves for period in periods[:-1]) else ()


def _gains(control: str, move_no: int) -> tuple[int, int]:
    """A move's increment, and the time added if it ends a period. The last period repeats."""
    periods = _periods(control)
    for period, following in pairwise(periods):
        if move_no <= period.moves:
            return period.increment_ms, following.time_ms * (move_no == period.moves)
        move_no -= period.moves
    last = periods[-1]
    return last.increment_ms, last.time_ms * bool(last.moves and move_no % last.moves == 0)


def _games(rows: pl.DataFrame) -> pl.DataFrame:
    event, site = tag(rows, "Event").fill_null(""), tag(rows, "Site").fill_null("")
    on_lichess = (site + event).str.contains(r"(?i)lichess\.org")
    facts = {
        "control": tag(rows, "TimeControl"),
        "on_lichess": on_lichess & ~site.str.contains("/broadcast/|/study/"),
        "in_arena": event.str.contains("(?i)tournament|arena"),
        "in_swiss": event.str.contains("(?i)swiss"),
        "from_start": tag(rows, "FEN").str.contains(" w .* 1$").fill_null(True),
    }
    games = rows.with_columns(**facts).select(*facts)
    firsts = pl.DataFrame(
        [
            (control, *periods[0])
            for control in games["control"].drop_nulls().unique()
            if (periods := _periods(control))
        ],
        {"control": pl.String, "period": pl.Int64, "base": pl.Int64, "increment": pl.Int64},
        orient="row",
    )
    return games.join(firsts, "control", "left", maintain_order="left")


def _with_periods(plies: pl.DataFrame) -> pl.DataFrame:
    """Adds the time `added` after each move, and corrects the `increment` in later periods."""
    plies = plies.with_columns(added=pl.lit(0, pl.Int64))
    keys = ["control", "move_no"]
    moves = plies.filter(pl.col("period") > 0).select(keys).unique()
    if moves.is_empty():
        return plies
    gains = pl.DataFrame(
        [_gains(*move) for move in moves.iter_rows()], ["increment", "added"], orient="row"
    )
    is_placed = pl.col("from_start") | (pl.col("period") == 0)
    plies = plies.update(moves.hstack(gains), on=keys)
    return plies.with_columns(pl.when(is_placed).then("increment"))


def _increment() -> pl.Expr:
    """What the player really gained by a move."""
    increment, base, lichess = pl.col("increment"), pl.col("base"), pl.col("on_lichess")
    halved = ~pl.col("in_swiss") & ((2 * pl.col("first") - base).abs() <= ROUNDING_MS) & (base > 0)
    # With the clock left whole, only one that goes up shows that there was no berserk.
    may_hide = pl.col("in_arena") & (base > 0) & (base < BERSERK_INCREMENTS * increment)
    # A mate stops the clock before the increment is added.
    return (
        pl.when(lichess & (halved | pl.col("mates")))
        .then(0 * increment)
        .when(lichess & may_hide & ~pl.col("ever_rose"))
        .then(None)
        .otherwise(increment)
    )


def think_ms(rows: pl.DataFrame, plies: pl.DataFrame) -> pl.Series:
    """`plies` has `game` (a place in `rows`), `moves`, `clock_ms` and `elapsed_ms`, in order."""
    if plies["clock_ms"].null_count() == len(plies):
        return plies["elapsed_ms"]
    game, clock, base = pl.col("game"), pl.col("clock_ms"), pl.col("base")
    row = pl.int_range(pl.len())
    ply = row - pl.when(game.ne_missing(game.shift())).then(row).forward_fill()
    plies = plies.hstack(_games(rows)[plies["game"]]).with_columns(ply=ply)
    ply, is_first = pl.col("ply"), pl.col("ply") < 2
    # A clock that still shows the whole time had not been started.
    is_timed = pl.col("from_start") & ~pl.col("on_lichess") & (clock != base)
    before = pl.when(~is_first).then(clock.shift(2)).when(is_timed).then(base)
    plies = _with_periods(
        plies.with_columns(
            move_no=ply // 2 + 1,
            spent=before - clock,
            first=clock.gather(row - ply + ply % 2),
            ever_rose=(clock > before).fill_null(False),
            mates=pl.col("moves").str.ends_with("#"),
        ).with_columns(pl.col("ever_rose").any().over(2 * game + ply % 2))
    )
    plain, added = pl.col("spent") + _increment(), pl.col("added")
    # Some clocks add a period's time only later, so it counts only if it can be seen.
    think = pl.when(added == 0).then(plain).when(plain < -ROUNDING_MS).then(plain + added)
    known = pl.when(think >= -ROUNDING_MS).then(think.clip(0))
    return plies.lazy().select(pl.coalesce("elapsed_ms", known)).collect().to_series()
