"""How intervals and the smurf flag hold on people whom the calibration did not see.

Observations are of one N, with `player`, `reading` and `rating`.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from plylake.skill import calibration
from plylake.skill.calibration import FEWEST_RATED, FEWEST_UNRATED, fit_line
from plylake.skill.regression import Budget
from plylake.skill.scoring.ranking import Draws, share_as_high, weaker_half

SPLITS = 200
RATED_PLAYERS = 50  # that a calibration gets, or half of all if that is fewer
SMURF_RATES = (0.01, 0.05, 0.1)


def _splits(
    draws: Draws, players: np.ndarray, known: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All the rows of `known` players, and one row of each of the others."""
    rng = np.random.default_rng(0)
    for split in range(SPLITS):
        rows = rng.permutation(draws.rows[split % len(draws.rows)])
        yield np.flatnonzero(np.isin(players, players[rows[:known]])), rows[known:]


def _fifths(values: np.ndarray, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(values[draws.rows], [0.2, 0.8])
    return values <= low, values >= high


def score_intervals(rows: pl.DataFrame, budget: Budget) -> list[dict[str, Any]]:
    """With no reading, with a stated mean and spread, and after calibration on rated players."""
    players, readings, ratings = (rows[n].to_numpy() for n in ("player", "reading", "rating"))
    draws = Draws(players, ratings)
    count = draws.rows.shape[1]
    if (known := min(RATED_PLAYERS, count // 2)) < FEWEST_RATED:
        return []
    groups = {
        "all": np.ones(len(rows), bool),
        **dict(zip(("weakest", "strongest"), _fifths(ratings, draws), strict=True)),
        **dict(zip(("read_lowest", "read_highest"), _fifths(readings, draws), strict=True)),
    }
    lines = {}
    if count >= FEWEST_UNRATED:
        site = ratings[draws.rows]
        lines["stated"] = calibration.by_population(rows, budget, site.mean(), site.std())
    found = defaultdict(list)
    for seen, held in _splits(draws, players, known):
        for method, shown in (("no_reading", 0 * readings[seen]), ("calibrated", readings[seen])):
            lines[method] = fit_line(budget.n_moves, players[seen], shown, ratings[seen])
        for method, line in lines.items():
            errors = np.abs(ratings[held] - line.rating(readings[held]))
            for group, members in groups.items():
                if len(own := errors[members[held]]):
                    found[method, group].append(
                        ((own <= line.margin).mean(), 2 * line.margin, own.mean())
                    )
    return [
        {
            "method": method,
            "players": group,
            "n_rated": 0 if method == "stated" else known,
            **dict(zip(("coverage", "width", "mean_error"), np.mean(each, axis=0), strict=True)),
        }
        for (method, group), each in found.items()
    ]


def score_flag(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Half the players set the thresholds, and the others are flagged or not."""
    players, readings, ratings = (rows[n].to_numpy() for n in ("player", "reading", "rating"))
    draws = Draws(players, ratings)
    if (known := draws.rows.shape[1] // 2) < FEWEST_RATED:
        return []
    is_weak, is_strong = ratings <= np.median(ratings[draws.rows]), _fifths(ratings, draws)[1]
    weak, strong = [], []
    for seen, held in islice(_splits(draws, players, known), len(draws.rows)):
        thresholds = weaker_half(players[seen], readings[seen], ratings[seen])
        shares = share_as_high(thresholds, readings[held])
        weak.append(shares[is_weak[held]])
        strong.append(shares[is_strong[held]])
    return [
        {
            "rate": rate,
            "n_rated": known,
            "weak_flagged": np.mean(np.concatenate(weak) <= rate),
            "strong_flagged": np.mean(np.concatenate(strong) <= rate),
        }
        for rate in SMURF_RATES
    ]
