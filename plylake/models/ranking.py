"""Spearman's ρ with each player counted once, and its bootstrap interval over players."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.stats import rankdata

DRAWS = 50
RESAMPLES = 400
TAILS = (0.025, 0.975)

_TINY = 1e-12  # makes ρ 0 where a side never varies


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """ρ along the last axis, with ties averaged."""
    x, y = (rankdata(side, axis=-1) - (side.shape[-1] + 1) / 2 for side in (first, second))
    return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1) + _TINY)


def resampled_ranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """[player, resample] ranks with mean 0 and length 1, where players appear `counts` times.

    One sort serves every resample, which is what makes a bootstrap over 50 draws affordable.
    """
    order = np.argsort(values)
    below = np.zeros((len(values) + 1, counts.shape[1]), counts.dtype)
    np.cumsum(counts[order], axis=0, out=below[1:])
    first = np.searchsorted(values[order], values, "left")
    past = np.searchsorted(values[order], values, "right")
    ranks = below[first] + below[past] - len(values)
    return ranks / np.sqrt(np.einsum("ps,ps,ps->s", counts, ranks, ranks) + _TINY)


def filled(values: np.ndarray) -> np.ndarray:
    """Put missing values in the middle, where they claim nothing."""
    known = ~np.isnan(values)
    return np.where(known, values, np.median(values[known]) if known.any() else 0.0)


class Draws:
    """Seeded draws of one observation per player. Every method is scored on the same ones."""

    def __init__(self, players: np.ndarray, ratings: np.ndarray) -> None:
        _, sizes = np.unique(players, return_counts=True)
        picks = np.random.default_rng(0).integers(sizes, size=(DRAWS, len(sizes)))
        self.rows = np.argsort(players, kind="stable")[np.cumsum(sizes) - sizes + picks]
        self._ratings = ratings[self.rows]  # [draw, player], like the rows

    @cached_property
    def _counts(self) -> np.ndarray:
        players = self.rows.shape[1]
        counts = np.random.default_rng(1).multinomial(players, [1 / players] * players, RESAMPLES)
        return np.ascontiguousarray(counts.T, np.float32)

    @cached_property
    def _weighted_ratings(self) -> list[np.ndarray]:
        return [self._counts * resampled_ranks(each, self._counts) for each in self._ratings]

    def rho(self, estimates: np.ndarray) -> float:
        return float(spearman(estimates[self.rows], self._ratings).mean())

    def bootstrap(self, estimates: np.ndarray) -> np.ndarray:
        """ρ for the players as they are, then for each resample of them."""
        each = [
            np.einsum("ps,ps->s", resampled_ranks(drawn, self._counts), ratings)
            for drawn, ratings in zip(estimates[self.rows], self._weighted_ratings, strict=True)
        ]
        return np.concatenate([[self.rho(estimates)], np.mean(each, axis=0)])


def with_interval(bootstrap: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(bootstrap[1:], TAILS)
    return {"rho": float(bootstrap[0]), "low": float(low), "high": float(high)}


def one_draw(rows: pl.DataFrame, estimate: pl.Expr) -> pl.DataFrame:
    """One observation per player, for plotting."""
    draws = Draws(rows["player"].to_numpy(), rows["rating"].to_numpy())
    return rows[draws.rows[0]].select("n_moves", "player_id", "rating", estimate=estimate)
