"""From a model's readings to a site's scale: by its stated mean and spread, or by rated players.

Observations are a frame of one N, with `player` and `reading`. Each player has the same weight,
however many observations they have.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy import stats

from plylake.skill.regression import Budget, Reader
from plylake.skill.scoring.ranking import LEVEL, SHARES, for_a_newcomer, weaker_half, weights_of

DEVIATIONS_IN_A_MARGIN = float(stats.norm.ppf((1 + LEVEL) / 2))
FEWEST_RATED = 10  # with fewer, no error seen so far bounds 90% of those to come
FEWEST_UNRATED = 30
CORRELATIONS = (0.1, 0.9)  # the least and the most that is believed without labels
# Of the variance that repeats in a player's readings, or that agents share with their ratings, the
# part that is skill in people. The rest is style. It is a compromise between Othello and chess.
SKILL_SHARE = 0.9


class Line(BaseModel):
    """At one N, a rating is `intercept + slope × reading`, give or take `margin`."""

    n_moves: int
    n_players: int  # that it was fitted on
    intercept: float
    slope: float
    margin: float
    weak: list[float] = []  # the weaker half's readings, at `SHARES`
    deciles: dict[str, list[float]] = {}  # of the features of the people that it was fitted on

    def rating(self, readings: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * readings

    @classmethod
    def of_moments(
        cls, n_moves: int, readings: np.ndarray, site: tuple[float, float], correlation: float
    ) -> Self:
        """`readings` and `site` are each a mean and a spread."""
        slope = correlation * site[1] / readings[1] if readings[1] else 0.0
        return cls(
            n_moves=n_moves,
            n_players=0,
            intercept=site[0] - slope * readings[0],
            slope=slope,
            margin=DEVIATIONS_IN_A_MARGIN * site[1] * np.sqrt(1 - correlation**2),
        )


class Calibration(BaseModel):
    source: str | None  # of the people that it used
    is_rated: bool  # whether it used their ratings
    lines: list[Line]  # by rising N
    cuts: list[float]  # the site's ratings between its tiers


def _lines(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares from the sums of 1, x, y, x² and xy. A better reading never lowers a rating."""
    x, y, xx, xy = sums[1:] / sums[0]
    slope = np.where(xx - x * x > 1e-6, np.maximum(xy - x * y, 0) / (xx - x * x + 1e-12), 0)
    return y - slope * x, slope


def fit_line(n_moves: int, players: np.ndarray, readings: np.ndarray, ratings: np.ndarray) -> Line:
    """The margin comes from each player's errors under a line fitted to all the others."""
    _, player = np.unique(players, return_inverse=True)
    terms = (1, readings, ratings, readings**2, readings * ratings)
    weights = weights_of(player)
    own = np.array([np.bincount(player, weights * term) for term in terms])
    intercepts, slopes = _lines(own.sum(axis=1, keepdims=True) - own)
    errors = np.abs(ratings - intercepts[player] - slopes[player] * readings)
    intercept, slope = map(float, _lines(own.sum(axis=1)))
    margin = for_a_newcomer(player, errors, LEVEL)
    return Line(
        n_moves=n_moves, n_players=own.shape[1], intercept=intercept, slope=slope, margin=margin
    )


def by_ratings(rows: pl.DataFrame) -> Line:
    columns = [rows[name].to_numpy() for name in ("player", "reading", "rating")]
    line = fit_line(rows["n_moves"][0], *columns)
    return line.model_copy(update={"weak": weaker_half(*columns)})


def _believed(correlation: float) -> float:
    return float(np.clip(np.sqrt(SKILL_SHARE) * correlation, *CORRELATIONS))


def _correlation(rows: pl.DataFrame, variance: float, otherwise: float) -> float:
    """Of reading and skill, from how much repeats in a player's separate readings."""
    first_move = pl.col("first_move")
    pairs = (
        rows.group_by("player")
        .agg(
            change=pl.col("reading").last() - pl.col("reading").first(),
            apart=first_move.last() - first_move.first() >= pl.col("span").first(),
        )
        .filter("apart")
    )
    if len(pairs) >= FEWEST_UNRATED and variance:
        otherwise = np.sqrt(max(0, 1 - np.mean(pairs["change"].to_numpy() ** 2) / 2 / variance))
    return _believed(otherwise)


def by_population(rows: pl.DataFrame, budget: Budget, mean: float, spread: float) -> Line:
    """These people, whose ratings nobody knows, are taken to have this mean and spread."""
    readings, weights = rows["reading"].to_numpy(), weights_of(rows["player"].to_numpy())
    variance = float(np.cov(readings, aweights=weights, ddof=0))
    moments = np.array([np.average(readings, weights=weights), np.sqrt(variance)])
    correlation = _correlation(rows, variance, budget.correlation)
    line = Line.of_moments(rows["n_moves"][0], moments, (mean, spread), correlation)
    # Of two normal variables, one is skew-normal where the other is below its mean.
    places = stats.skewnorm.ppf(SHARES, -correlation / np.sqrt(1 - correlation**2))
    weak = np.quantile(readings, stats.norm.cdf(places), weights=weights, method="inverted_cdf")
    return line.model_copy(update={"n_players": rows["player"].n_unique(), "weak": weak.tolist()})


def by_populations(
    budgets: Sequence[pl.DataFrame], reader: Reader, mean: float, spread: float
) -> list[Line]:
    """For each rising N. Those who play on may not be average, so they keep the mean they had."""
    lines: list[Line] = []
    for place, rows in enumerate(budgets):
        if place and len(own := budgets[place - 1].join(rows, "player", "semi")):
            weights = weights_of(own["player"].to_numpy())
            mean = np.average(lines[-1].rating(own["reading"].to_numpy()), weights=weights)
        lines.append(by_population(rows, reader.budget_for(rows["n_moves"][0]), mean, spread))
    return lines


def by_ladder(budget: Budget, mean: float, spread: float) -> Line:
    """With no people to look at, they are taken to be spread as the agents are."""
    moments, correlation = np.array([budget.mean, budget.spread]), _believed(budget.correlation)
    line = Line.of_moments(budget.n_moves, moments, (mean, spread), correlation)
    return line.model_copy(update={"weak": budget.weak})
