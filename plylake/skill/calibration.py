"""From a model's raw scores to a site's scale: by its stated mean and spread, or by rated players.

Observations are a frame of one N, with `player` and `raw_score`. Each player has the same weight,
however many observations they have.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import polars as pl
import scipy
from pydantic import BaseModel

from plylake.skill.regression import Horizon, Regressor
from plylake.skill.scoring.ranking import LEVEL, SHARES, for_a_newcomer, weaker_half, weights_of

DEVIATIONS_IN_A_MARGIN = NormalDist().inv_cdf((1 + LEVEL) / 2)
FEWEST_RATED = 10  # with fewer, no error seen so far bounds 90% of those to come
FEWEST_UNRATED = 30
CORRELATIONS = (0.1, 0.9)  # the least and the most that is believed without labels
# Of the variance that repeats in a player's scores, or that agents share with their ratings, the
# part that is skill in people. The rest is style. It is a compromise between Othello and chess.
SKILL_SHARE = 0.9


class Line(BaseModel):
    """At one N, a rating is `intercept + slope × raw score`, give or take `margin`."""

    n_moves: int
    n_players: int = 0  # that it was fitted on
    intercept: float
    slope: float
    margin: float
    weak: list[float] = []  # the weaker half's scores, at `SHARES`
    deciles: dict[str, list[float]] = {}  # of the features of the people that it was fitted on

    def rating(self, scores: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * scores


class Calibration(BaseModel):
    source: str | None  # of the people that it used
    is_rated: bool  # whether it used their ratings
    lines: list[Line]  # by rising N
    cuts: list[float]  # the site's ratings between its tiers


def _lines(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares from the sums of 1, x, y, x² and xy. A better score never lowers a rating."""
    x, y, xx, xy = sums[1:] / sums[0]
    slope = np.where(xx - x * x > 1e-6, np.maximum(xy - x * y, 0) / (xx - x * x + 1e-12), 0)
    return y - slope * x, slope


def fit_line(n_moves: int, players: np.ndarray, scores: np.ndarray, ratings: np.ndarray) -> Line:
    """The margin comes from each player's errors under a line fitted to all the others."""
    _, player = np.unique(players, return_inverse=True)
    terms = (1, scores, ratings, scores**2, scores * ratings)
    weights = weights_of(player)
    own = np.array([np.bincount(player, weights * term) for term in terms])
    intercepts, slopes = _lines(own.sum(axis=1, keepdims=True) - own)
    errors = np.abs(ratings - intercepts[player] - slopes[player] * scores)
    intercept, slope = map(float, _lines(own.sum(axis=1)))
    margin = for_a_newcomer(player, errors, LEVEL)
    return Line(
        n_moves=n_moves, n_players=own.shape[1], intercept=intercept, slope=slope, margin=margin
    )


def by_ratings(rows: pl.DataFrame) -> Line:
    columns = [rows[name].to_numpy() for name in ("player", "raw_score", "rating")]
    return fit_line(rows["n_moves"][0], *columns).model_copy(update={"weak": weaker_half(*columns)})


def _of_moments(
    n_moves: int, own: tuple[float, float], site: tuple[float, float], correlation: float
) -> Line:
    """`own` are the mean and the spread of the raw scores, and `site` those of the ratings."""
    slope = correlation * site[1] / own[1] if own[1] else 0.0
    margin = DEVIATIONS_IN_A_MARGIN * site[1] * np.sqrt(1 - correlation**2)
    return Line(n_moves=n_moves, intercept=site[0] - slope * own[0], slope=slope, margin=margin)


def _believed(correlation: float) -> float:
    return float(np.clip(np.sqrt(SKILL_SHARE) * correlation, *CORRELATIONS))


def _correlation(rows: pl.DataFrame, variance: float, otherwise: float) -> float:
    """Of raw score and skill, from how much repeats in a player's separate raw scores."""
    changing = pl.col("raw_score", "first_move")
    pairs = rows.group_by("player").agg(changing.last() - changing.first(), pl.first("span"))
    changes = pairs.filter(pl.col("first_move") >= pl.col("span"))["raw_score"].to_numpy()
    if len(changes) >= FEWEST_UNRATED and variance:
        otherwise = np.sqrt(max(0, 1 - np.mean(changes**2) / 2 / variance))
    return _believed(otherwise)


def by_population(rows: pl.DataFrame, horizon: Horizon, mean: float, spread: float) -> Line:
    """These people, whose ratings nobody knows, are taken to have this mean and spread."""
    scores, weights = rows["raw_score"].to_numpy(), weights_of(rows["player"].to_numpy())
    variance = float(np.cov(scores, aweights=weights, ddof=0))
    moments = np.average(scores, weights=weights), np.sqrt(variance)
    correlation = _correlation(rows, variance, horizon.correlation)
    line = _of_moments(rows["n_moves"][0], moments, (mean, spread), correlation)
    # Of two normal variables, one is skew-normal where the other is below its mean.
    places = scipy.stats.skewnorm.ppf(SHARES, -correlation / np.sqrt(1 - correlation**2))
    weak = np.quantile(scores, scipy.stats.norm.cdf(places), weights=weights, method="inverted_cdf")
    return line.model_copy(update={"n_players": rows["player"].n_unique(), "weak": weak.tolist()})


def by_populations(
    horizons: Sequence[pl.DataFrame], regressor: Regressor, mean: float, spread: float
) -> list[Line]:
    """For each rising N. Those who play on may not be average, so they keep the mean they had."""
    lines: list[Line] = []
    for place, rows in enumerate(horizons):
        if place and len(own := horizons[place - 1].join(rows, "player", "semi")):
            weights = weights_of(own["player"].to_numpy())
            mean = np.average(lines[-1].rating(own["raw_score"].to_numpy()), weights=weights)
        lines.append(by_population(rows, regressor.horizon_for(rows["n_moves"][0]), mean, spread))
    return lines


def by_ladder(horizon: Horizon, mean: float, spread: float) -> Line:
    """With no people to look at, they are taken to be spread as the agents are."""
    moments, correlation = (horizon.mean, horizon.spread), _believed(horizon.correlation)
    line = _of_moments(horizon.n_moves, moments, (mean, spread), correlation)
    return line.model_copy(update={"weak": horizon.weak})
