"""The scales that ratings can be on: their tiers, and whether their differences are Elo's odds."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import polars as pl
import scipy
from numpy.typing import ArrayLike

from plylake.ladders.bradley_terry import ELO_PER_LOGIT

AGENT_ELO, SUPPLIED_RATING = "agent_elo", "supplied_rating"
SITE_RATING, MINUS_ERROR_RATE = "site_rating", "minus_error_rate"

TIERS = 6
TIER_SHARES = np.arange(1, TIERS) / TIERS
_NORMAL_CUTS = [NormalDist().inv_cdf(share) for share in TIER_SHARES.tolist()]

# Ranks and percentages spread less than any pool's Elo, and scores that run to 25,000 more.
ELO_SPREADS, HIGHEST_ELO_MEAN = (50, 1000), 4000
# What a point may be worth in Elo's points. Noise in the ratings makes it seem less than it is.
ELO_WORTH = (0.5, 2.0)
STANDARD_ERRORS = 2.6
FEWEST_RESULTS = 100


def cuts_of(observations: pl.DataFrame) -> list[float]:
    """The ratings that divide these players into tiers of equal size."""
    ratings = observations.group_by("player").agg(pl.median("rating"))["rating"].to_numpy()
    return list(map(float, np.quantile(ratings, TIER_SHARES)))


def normal_cuts(mean: float, spread: float) -> list[float]:
    return [float(mean + spread * cut) for cut in _NORMAL_CUTS]


def moments_of(cuts: Sequence[float]) -> tuple[float, float]:
    """The mean and the spread of a normal distribution with about these cuts."""
    return float(np.mean(cuts)), (cuts[-1] - cuts[0]) / 2 / _NORMAL_CUTS[-1]


def tiers_of(cuts: Sequence[float], ratings: ArrayLike) -> np.ndarray:
    return 1 + np.searchsorted(cuts, ratings)


def could_be_elo(mean: float, spread: float) -> bool:
    return bool(abs(mean) <= HIGHEST_ELO_MEAN and ELO_SPREADS[0] <= spread <= ELO_SPREADS[1])


def _surprise(leads: np.ndarray, scores: np.ndarray, worth: float) -> float:
    """In standard errors, how much better the favourites did than if a point had this `worth`."""
    logits, wins = leads / ELO_PER_LOGIT, np.sign(scores - 0.5) / 2 + 0.5
    expected = scipy.special.expit(worth * logits)
    variance = logits**2 @ (expected * (1 - expected))
    return float(logits @ (wins - expected) / np.sqrt(variance + 1e-9))


def is_reversed(leads: np.ndarray, scores: np.ndarray) -> bool:
    """Whether the side with the lower rating clearly wins more, as when first place is 1."""
    return bool(_surprise(leads, scores, 0) < -STANDARD_ERRORS)


def by_results(ratings: np.ndarray, leads: np.ndarray, scores: np.ndarray) -> bool | None:
    """Whether the ratings are Elo, if the results settle it.

    In each game, one side led the other by `leads` in rating and got `scores`.
    """
    # Between matched players, a small lead is mostly the rating's own error, and predicts little.
    if len(leads) < FEWEST_RESULTS or leads.std() <= ratings.std() / 2:
        return None
    at_least, at_most = (_surprise(leads, scores, worth) for worth in ELO_WORTH)
    if at_least < -STANDARD_ERRORS or at_most > STANDARD_ERRORS:
        return False
    return True if at_least > STANDARD_ERRORS and at_most < -STANDARD_ERRORS else None


def is_elo(ratings: np.ndarray, leads: np.ndarray, scores: np.ndarray) -> bool:
    """By the results, where they settle it, and otherwise by how the ratings are spread."""
    if (settled := by_results(ratings, leads, scores)) is not None:
        return settled
    return could_be_elo(float(ratings.mean()), float(ratings.std()))


def win_odds(leads: np.ndarray, scores: np.ndarray) -> float:
    """What a lead is worth in wins, against its worth in scores, which may count points too."""
    in_wins, in_scores = leads @ np.sign(scores - 0.5) / 2, leads @ (scores - 0.5)
    return max(1.0, round(float(in_wins / in_scores), 1)) if in_scores > 0 else 1.0
