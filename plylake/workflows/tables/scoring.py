"""Each seat's team and result, from whichever way the source states them."""

import numpy as np
import polars as pl

from plylake.games.interface import Game
from plylake.workflows.tables.faults import Faults, shown
from plylake.workflows.tables.seating import side_named

DRAWS = ("draw", "drawn", "tie", "tied", "stalemate", "1/2-1/2", "½-½", "0.5-0.5", "1/2", "0.5")
_RESULTS = {"1-0": 0, "0-1": 1}
_UNDECIDED = ("*", "-", "na", "none", "null", "unknown")


def _teams(game: Game | None) -> pl.Expr:
    if game:
        return pl.lit(pl.Series(game.teams)).gather(pl.col("side").clip(0, game.seats - 1))
    # Padded, so that team 10 comes after team 9. A player with no team is one of their own.
    alone = "\uffff" + pl.col("side").cast(pl.String).str.zfill(4)
    named = pl.col("team").str.to_lowercase().str.pad_start(20)
    return pl.coalesce(named, alone).rank("dense").over("row").cast(pl.Int64) - 1


def _winning_team(is_named: pl.Expr) -> pl.Expr:
    """The team of the seats that are named, unless they are in several."""
    teams = pl.when(is_named).then("team_no")
    lowest = teams.min().over("row")
    return pl.when(lowest == teams.max().over("row")).then(lowest)


def _by_winner(game: Game | None, seats: pl.DataFrame, key: str, faults: Faults) -> pl.Series:
    said, side = pl.col(key).str.to_lowercase(), pl.col("side")
    sides = pl.coalesce(side_named(game, said), said.replace_strict(_RESULTS, default=None))
    is_seat = (said == pl.col("label")) | (sides == side)
    is_player = pl.lit(False)
    if key == "winner":
        is_player = (pl.col("winner_id") == pl.col("player_id")) | (
            said == pl.col("team").str.to_lowercase()
        )
    else:
        numbered = pl.col("label").str.contains("^[0-9]+$").any().over("row")
        is_seat |= ~numbered & (said == side.cast(pl.String))
    seats = seats.with_columns(is_seat=is_seat, is_player=is_player).with_columns(
        won=_winning_team(pl.col("is_seat") | pl.col("is_player")),
        named=(pl.col("is_seat") | pl.col("is_player")).any().over("row"),
    )
    drawn = said.is_in(DRAWS) & ~pl.col("named")
    unknown = ~said.is_in(_UNDECIDED) & ~pl.col("named") & ~drawn
    what = "player, team or seat" if key == "winner" else "seat"
    faults.note(seats, unknown, pl.format(f"`{key}` is {{}}, which is no {what} here", shown(key)))
    reason = pl.format("`winner` is {}, which fits both sides; use `winning_seat`", shown(key))
    faults.note(seats, pl.col("named") & pl.col("won").is_null(), reason)
    won = (pl.col("won") == pl.col("team_no")).cast(pl.Float64)
    return seats.select(pl.when(drawn).then(0.5).otherwise(won)).to_series()


def _share_beaten(seats: pl.DataFrame, merit: pl.Expr) -> pl.Series:
    """The share of the other teams that did worse, with a tie as half."""
    teams = seats.group_by("row", "team_no").agg(merit=merit.mean()).drop_nulls()
    teams = teams.filter(pl.len().over("row") > 1).with_columns(
        share=((pl.col("merit").rank() - 1) / (pl.len() - 1)).over("row")
    )
    keys = ["row", "team_no"]
    return seats.select(keys).join(teams, keys, "left", maintain_order="left")["share"]


def _with_the_other_side(seats: pl.DataFrame) -> pl.DataFrame:
    """Of two sides, one's score tells the other's."""
    score = pl.col("score")
    if seats["score"].null_count() in (0, len(seats)):
        return seats
    seats = seats.with_columns(score.fill_null(score.mean().over("row", "team")))
    rest = pl.when(pl.col("team").n_unique().over("row") == 2).then(1 - score.mean().over("row"))
    return seats.with_columns(score.fill_null(rest))


def _or_else(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), others, numbers)


def _by_the_rules(game: Game, seats: pl.DataFrame, payoffs: np.ndarray) -> pl.DataFrame:
    """A stated result stands even where the board says otherwise: games are also lost on time."""

    stated, payoff = seats["score"].to_numpy(), seats["payoff"].to_numpy()  # with NaN for null
    on_board = payoffs[seats["row"].to_numpy(), seats["side"].to_numpy().clip(0, game.seats - 1)]
    score = _or_else(stated, _or_else(game.score(payoff), game.score(on_board)))
    payoff = _or_else(payoff, np.where(game.score(on_board) == score, on_board, np.nan))
    if game.win_payoff:
        payoff = _or_else(payoff, (2 * score - 1) * game.win_payoff)
    figures = {"score": score, "payoff": payoff}
    return seats.with_columns(pl.Series(name, x, nan_to_null=True) for name, x in figures.items())


def score(
    game: Game | None,
    seats: pl.DataFrame,
    games: pl.DataFrame,
    payoffs: np.ndarray | None,
    faults: Faults,
) -> pl.DataFrame:
    """A stated score comes first, then a winner, a place, a payoff and the board."""
    seats = seats.with_columns(team_no=_teams(game))
    stated = seats["score"]
    for key in ("winner", "winning_seat"):
        if key in games:
            said = games.select(pl.selectors.matches("^winn")).gather(seats["row"])
            stated = stated.fill_null(_by_winner(game, seats.hstack(said), key, faults))
    if seats["place"].count():
        stated = stated.fill_null(_share_beaten(seats, -pl.col("place")))
    if game is None and seats["payoff"].count():
        stated = stated.fill_null(_share_beaten(seats, pl.col("payoff")))
    seats = _with_the_other_side(seats.with_columns(score=stated, team="team_no"))
    return seats if game is None or payoffs is None else _by_the_rules(game, seats, payoffs)
