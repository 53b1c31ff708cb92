"""Stated results against the rules. A game that ended on the board has the board's winner."""

import logging

import numpy as np
import polars as pl

from plylake.ingest.spellings import results
from plylake.rules.faults import Faults
from plylake.rules.interface import Game
from plylake.rules.records import TAG

log = logging.getLogger(__name__)

TERMINATION, STATED_SCORE = TAG + "termination", TAG + "stated_score"


def _or_else(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), others, numbers)


def _net_payoffs(seats: pl.DataFrame) -> np.ndarray:
    """What one team wins the other loses. A source may give only one's, or each one's points."""
    if not seats["payoff"].count():
        return seats["payoff"].to_numpy()
    payoff, is_first = pl.col("payoff"), pl.col("team") == 0
    first, second = (payoff.filter(own).mean().over("row") for own in (is_first, ~is_first))
    lead = pl.when((first >= 0) & (second >= 0)).then(first - second)
    of_first = pl.coalesce(lead, payoff, first, 0 - second)
    net = (
        pl.when(is_first).then(of_first).otherwise(pl.coalesce(0 - lead, payoff, second, 0 - first))
    )
    return seats.select(net).to_series().to_numpy()


def _warn(games: pl.DataFrame, marked: np.ndarray, faults: Faults, outcome: str) -> None:
    if rows := [row for row in np.flatnonzero(marked).tolist() if row not in faults]:
        log.warning(
            "Games whose stated result contradicts the board: %s, such as %r. %s",
            f"{len(rows):,}",
            games["source_game_id"][rows[0]],
            outcome,
        )


def referee(
    game: Game, seats: pl.DataFrame, games: pl.DataFrame, payoffs: np.ndarray, faults: Faults
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The seats and the games. `payoffs` [game, side] are NaN unless the game finished.

    A stated margin stands if its winner is the board's: matches cap points, and clubs round them.
    """
    row, side = seats["row"].to_numpy(), seats["side"].to_numpy()
    on_board, payoff = payoffs[row, side.clip(0, game.seats - 1)], _net_payoffs(seats)
    score = _or_else(seats["score"].to_numpy(), game.score(payoff))

    def in_game(marked: np.ndarray) -> np.ndarray:
        return np.bincount(row[marked], minlength=len(games)) > 0

    def differs(lead: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(np.sign(lead) - np.sign(on_board)) > 0)

    if (disputed := in_game(differs(score - 0.5) | differs(payoff))).any():
        on_time = differs(payoff) & np.isin(np.abs(payoff), game.margins_on_time)
        awarded = in_game(seats["awarded"].to_numpy() | on_time)
        if TERMINATION in games:
            awarded |= games.select(results.is_awarded(pl.col(TERMINATION))).to_series().to_numpy()
        _warn(games, disputed & awarded, faults, "It stands, as a clock or an arbiter may decide.")
        advice = "The board's is stored, and the other is the tag `stated_score`. Check the file."
        _warn(games, disputed & ~awarded, faults, advice)
        overruled, stated = (disputed & ~awarded)[row], np.full(len(games), np.nan)
        stated[row[overruled & (side == 0)]] = score[overruled & (side == 0)]
        games = games.with_columns(
            pl.Series(STATED_SCORE, stated, nan_to_null=True).cast(pl.String)
        )
        score, payoff = np.where(overruled, np.nan, [score, payoff])
    score = _or_else(score, game.score(on_board))
    payoff = _or_else(payoff, np.where(differs(score - 0.5), np.nan, on_board))
    if game.win_payoff:
        payoff = _or_else(payoff, (2 * score - 1) * game.win_payoff)
    figures = {"score": score, "payoff": payoff}
    columns = (pl.Series(name, each, nan_to_null=True) for name, each in figures.items())
    return seats.with_columns(columns), games
