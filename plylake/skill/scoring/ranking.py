"""Statistics in which each player counts once: Spearman's ρ with its interval, and quantiles."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy
from numpy.typing import ArrayLike

DRAWS = 50
RESAMPLES = 400
TAILS = (0.025, 0.975)

LEVEL = 0.9  # of a rating's interval
SHARES = np.concatenate([np.arange(1, 90) / 100, np.arange(900, 1000) / 1000])

_TINY = 1e-12  # makes ρ 0 where a side never varies


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """ρ along the last axis, with ties averaged."""
    x, y = (
        scipy.stats.rankdata(side, axis=-1) - (side.shape[-1] + 1) / 2 for side in (first, second)
    )
    return np.asarray((x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1) + _TINY))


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
    return np.asarray(ranks / np.sqrt(np.einsum("ps,ps,ps->s", counts, ranks, ranks) + _TINY))


def filled(values: np.ndarray) -> np.ndarray:
    """Put missing values in the middle, where they claim nothing."""
    known = ~np.isnan(values)
    return np.where(known, values, np.median(values[known]) if known.any() else 0.0)


def draws_of(players: np.ndarray) -> np.ndarray:
    """[draw, player] The rows of seeded draws of one observation per player."""
    _, sizes = np.unique(players, return_counts=True)
    picks = np.random.default_rng(0).integers(sizes, size=(DRAWS, len(sizes)))
    return np.asarray(np.argsort(players, kind="stable")[np.cumsum(sizes) - sizes + picks])


class Draws:
    """Of observations with `player` and `rating`. Every method is scored on the same ones."""

    def __init__(self, observations: pl.DataFrame) -> None:
        self.rows = draws_of(observations["player"].to_numpy())
        self._ratings = observations["rating"].to_numpy()[self.rows]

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


def one_draw(rows: pl.DataFrame) -> pl.DataFrame:
    """One observation per player, for plotting."""
    return rows[draws_of(rows["player"].to_numpy())[0, :]]


def most_each(counts: np.ndarray, total: int) -> int:
    """The highest limit on each count that keeps their sum within `total`. At least 1."""
    at_least = np.bincount(counts)[:0:-1].cumsum()[::-1]
    return max(1, int(np.searchsorted(at_least.cumsum(), total, "right")))


def weights_of(players: np.ndarray) -> np.ndarray:
    """A player with 300 observations should not count for 300 players."""
    _, player, counts = np.unique(players, return_inverse=True, return_counts=True)
    return 1 / counts[player]


def for_a_newcomer(players: np.ndarray, values: np.ndarray, shares: ArrayLike) -> Any:
    """The values that one more player stays under with these chances.

    Of n players, the kth lowest is above a newcomer k times in n + 1, whatever their distribution.
    """
    drawn = values[draws_of(players)]
    return np.quantile(drawn, np.asarray(shares), axis=1, method="weibull").mean(axis=-1)


def weaker_half(players: np.ndarray, scores: np.ndarray, ratings: np.ndarray) -> list[float]:
    """The raw scores of the players who are rated no higher than the median, at `SHARES`."""
    median = np.quantile(ratings, 0.5, weights=weights_of(players), method="inverted_cdf")
    weak = ratings <= median
    return list(for_a_newcomer(players[weak], scores[weak], SHARES).round(4).tolist())


def share_as_high(weak: list[float], scores: np.ndarray) -> np.ndarray:
    """The share of the weaker half who score at least as high as each of these."""
    return (1 - np.append(0, SHARES)[np.searchsorted(weak, scores, side="left")]).round(3)


def first_reached(amounts: Sequence[float], curve: Sequence[float], level: float) -> float | None:
    """The amount at which a curve, joined by straight lines, first reaches a level, if it does."""
    if (at := next((n for n, value in enumerate(curve) if value >= level), None)) is None:
        return None
    return float(np.interp(level, curve[max(at - 1, 0) : at + 1], amounts[max(at - 1, 0) : at + 1]))


def log_losses(forecasts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    chance = forecasts.clip(1e-6, 1 - 1e-6)
    return np.asarray(-scores * np.log(chance) - (1 - scores) * np.log1p(-chance))
