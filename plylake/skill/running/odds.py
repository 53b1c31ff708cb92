"""The odds of a match that has not been played, and the fairest teams from a lobby."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

import numpy as np
import polars as pl
import scipy

from plylake.skill.running.beliefs import GAMES_TO_SETTLE
from plylake.skill.running.pool import Pool

MOST_TO_TRY_ALL = 20  # players, in two teams
STARTS = 40  # of the search by swaps


@dataclass(frozen=True)
class Odds:
    chances: np.ndarray  # [side] of coming first, with a draw as half
    scores: np.ndarray  # [side] expected, as `win_probability` in the history
    quality: float


def _seats(sides: Sequence[Sequence[int]], mode: str | None) -> pl.DataFrame:
    rows = [(0, team, player, mode) for team, side in enumerate(sides) for player in side]
    kinds = {"game_id": pl.Int64, "team": pl.Int16, "player_id": pl.Int64, "mode": pl.String}
    return pl.DataFrame(rows, kinds, orient="row")


def odds_of(
    pool: Pool, sides: Sequence[Sequence[int]], mode: str | None, when: datetime | None
) -> Odds:
    """`sides` have players' ids, and are in the order of their seats."""
    _, lined_up = pool.imagine(seats := _seats(sides, mode), when)
    strength, variance = (
        lined_up["foreseen"],
        lined_up["variance"],
    )
    (first, second), caution = np.triu_indices(len(sides), 1), pool.settings["caution"]
    doubt = np.pi * (variance[first] + variance[second]) / 8
    chance = scipy.special.expit(
        (strength[first] - strength[second]) / np.sqrt(1 + caution * doubt)
    )
    return Odds(
        chances=pool.imagine(seats, when, for_first_place=True)[1]["expected"],
        scores=lined_up["expected"],
        # The mean of 4p(1 - p) over what the leads may truly be, so doubt lowers it too.
        quality=float(np.mean(4 * chance * (1 - chance) / np.sqrt(1 + doubt))),
    )


def _by_trying_all(skill: np.ndarray, sizes: np.ndarray, bonus: np.ndarray) -> np.ndarray:
    firsts = np.array(list(combinations(range(len(skill)), sizes[0])))
    totals = skill[firsts].sum(axis=1)
    leads = totals / sizes[0] - (skill.sum() - totals) / sizes[1] + bonus[0] - bonus[1]
    return np.isin(np.arange(len(skill)), firsts[np.abs(leads).argmin()], invert=True).astype(int)


def _by_swaps(skill: np.ndarray, sizes: np.ndarray, bonus: np.ndarray) -> np.ndarray:
    """The best swap of two players, again and again, from each of several starts."""
    rng, found, count = np.random.default_rng(0), [], len(sizes)
    gains = skill - skill[:, None]  # [leaving, joining]
    for _ in range(STARTS):
        team = rng.permutation(np.arange(count).repeat(sizes))
        while True:
            strength = np.bincount(team, skill) / sizes + bonus
            off, step = (strength - strength.mean())[team, None], gains / sizes[team, None]
            changes = 2 * off * step + step**2
            changes = changes + changes.T - (step + step.T) ** 2 / count
            changes[team == team[:, None]] = 0
            if changes.min() > -1e-9:
                break
            pair = list(np.unravel_index(changes.argmin(), changes.shape))
            team[pair] = team[pair[::-1]]
        found.append((strength.var(), team))
    return min(found, key=lambda each: each[0])[1]


def fairest_teams(
    pool: Pool, players: Sequence[int], count: int, mode: str | None, when: datetime | None
) -> np.ndarray:
    """[player] Their team. Sizes differ by one at most, and seats' advantages are made up for."""
    places = np.array_split(np.arange(len(players)), count)
    sides, sizes = [[players[at] for at in each] for each in places], np.array([*map(len, places)])
    rated, lined_up = pool.imagine(_seats(sides, mode), when)
    settings, games = pool.settings, rated["games"]
    skill = rated["before"] * settings["odds"] * sizes.mean() ** settings["team_power"]
    skill += settings["experience"] * games / (games + GAMES_TO_SETTLE)
    search = _by_trying_all if count == 2 and len(players) <= MOST_TO_TRY_ALL else _by_swaps
    return search(skill, sizes, lined_up["bonus"])
