"""How intervals and the smurf flag hold on people whom the calibration did not see.

Observations are of one N, with `player`, `raw_score` and `rating`.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from plylake.skill import calibration
from plylake.skill.calibration import FEWEST_RATED, FEWEST_UNRATED, fit_line
from plylake.skill.regression import Horizon
from plylake.skill.scoring.ranking import draws_of, share_as_high, weaker_half

SPLITS = 200
RATED_PLAYERS = 50  # that a calibration gets, or half of all if that is fewer
SMURF_RATES = (0.01, 0.05, 0.1)


def _splits(draws: np.ndarray, players: np.ndarray, known: int) -> Iterator[Iterable[np.ndarray]]:
    """All the rows of `known` players, and one row of each of the others."""
    rng = np.random.default_rng(0)
    for split in range(SPLITS):
        rows = rng.permutation(draws[split % len(draws)])
        yield np.flatnonzero(np.isin(players, players[rows[:known]])), rows[known:]


def _fifths(values: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.quantile(values[draws], [0.2, 0.8])
    return values <= low, values >= high


def score_intervals(rows: pl.DataFrame, horizon: Horizon) -> list[dict[str, Any]]:
    """With no estimate, with a stated mean and spread, and after calibration on rated players."""
    players, scores, ratings = (rows[n].to_numpy() for n in ("player", "raw_score", "rating"))
    draws = draws_of(players)
    count = draws.shape[1]
    if (known := min(RATED_PLAYERS, count // 2)) < FEWEST_RATED:
        return []
    groups = {
        "all": np.ones(len(rows), bool),
        **dict(zip(("weakest", "strongest"), _fifths(ratings, draws), strict=True)),
        **dict(zip(("read_lowest", "read_highest"), _fifths(scores, draws), strict=True)),
    }
    lines = {}
    if count >= FEWEST_UNRATED:
        site = ratings[draws]
        lines["stated"] = calibration.by_population(rows, horizon, site.mean(), site.std())
    found = []
    for seen, held in _splits(draws, players, known):
        for method, shown in (("no_reading", 0 * scores[seen]), ("calibrated", scores[seen])):
            lines[method] = fit_line(horizon.n_moves, players[seen], shown, ratings[seen])
        for method, line in lines.items():
            errors = np.abs(ratings[held] - line.rating(scores[held]))
            for group, members in groups.items():
                if len(own := errors[members[held]]):
                    covered = (own <= line.margin).mean()
                    found.append((method, group, covered, 2 * line.margin, own.mean()))
    columns = ["method", "players", "coverage", "width", "mean_error"]
    means = pl.DataFrame(found, columns, orient="row").group_by(columns[:2], maintain_order=True)
    return means.mean().with_columns(n_rated=known * (pl.col("method") != "stated")).to_dicts()


def score_flag(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Half the players set the thresholds, and the others are flagged or not."""
    players, scores, ratings = (rows[n].to_numpy() for n in ("player", "raw_score", "rating"))
    draws = draws_of(players)
    if (known := draws.shape[1] // 2) < FEWEST_RATED:
        return []
    is_weak, is_strong = ratings <= np.median(ratings[draws]), _fifths(ratings, draws)[1]
    weak, strong = [], []
    for seen, held in islice(_splits(draws, players, known), len(draws)):
        thresholds = weaker_half(players[seen], scores[seen], ratings[seen])
        shares = share_as_high(thresholds, scores[held])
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
