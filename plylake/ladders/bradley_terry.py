"""Bradley-Terry ratings on the Elo scale, from results alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from plylake.ladders.comparisons import Comparisons

MEAN_RATING = 1500.0
ELO_PER_LOGIT = 400 / np.log(10)
# A player who never lost has no finite best fit. This prior gives one and barely moves the rest.
PRIOR_DEVIATION = 1000.0
LEVEL = 0.9
MOST_FOR_EXACT_ERRORS = 3000  # players: the errors need a dense inverse
FEWEST_MATCHES_FOR_SCATTER = 10  # for each player
HALVINGS = 5
FEWEST_IN_BOTH_HALVES = 4


@dataclass(frozen=True)
class Ratings:
    rating: np.ndarray  # [player]
    error: np.ndarray  # [player] standard error, against the mean of the field

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 90% interval."""
        return float(stats.norm.ppf((1 + LEVEL) / 2)) * self.error

    @property
    def reliability(self) -> float:
        """The share of the ratings' variance that is not measurement noise."""
        noise = max(float(np.mean(self.error**2)), 1e-9)
        return 1 - noise / max(float(np.var(self.rating)), noise)


def _strengths(results: Comparisons, deviation: float) -> tuple[np.ndarray, sparse.csr_array]:
    """The best fit in logits, and the curvature there."""
    sides, prior = results.sides, (ELO_PER_LOGIT / deviation) ** 2
    strength = np.zeros(len(results.players))
    for _ in range(100):
        expected = special.expit(sides @ strength)
        slope = sides.T @ (results.weight * (results.score - expected)) - prior * strength
        spread = sparse.diags_array(results.weight * expected * (1 - expected))
        curvature = sides.T @ spread @ sides + prior * sparse.eye_array(len(strength))
        scaling = sparse.diags_array(1 / curvature.diagonal())
        step, _ = sparse.linalg.cg(curvature, slope, rtol=1e-8, atol=1e-12, M=scaling)
        strength += step / max(1.0, np.abs(step).max())  # Newton's method, kept from overshooting
        if np.abs(step).max() < 1e-9:
            break
    return strength, curvature


def _scatter(results: Comparisons, strength: np.ndarray) -> float:
    """How much the results vary, as a share of what independent wins and losses would.

    Chips and points vary far less, and so does a match whose games share their luck.
    """
    matches, match = np.unique(results.match, return_inverse=True)
    if len(matches) < FEWEST_MATCHES_FOR_SCATTER * len(strength):
        return 1.0
    expected = special.expit(results.sides @ strength)
    surprises = results.weight * (results.score - expected)
    slopes = sparse.csr_array((surprises, (match, np.arange(len(match))))) @ results.sides
    usual = (results.weight * expected * (1 - expected)) @ results.sides.power(2).sum(axis=1)
    return float(slopes.power(2).sum() / usual / (1 - len(strength) / len(matches)))


def fit_ratings(results: Comparisons, *, deviation: float = PRIOR_DEVIATION) -> Ratings:
    """Rate `results.players`. Pools that never met each get the same mean, for want of better."""
    strength, curvature = _strengths(results, deviation)
    if len(strength) > MOST_FOR_EXACT_ERRORS:
        variance = 1 / curvature.diagonal()  # as if everybody else's rating were known
    else:
        covariance = np.linalg.inv(curvature.toarray())
        # Results say nothing of the field's own level, so take that direction out of the error.
        variance = np.diag(covariance) - 2 * covariance.mean(axis=0) + covariance.mean()
    return Ratings(
        rating=MEAN_RATING + ELO_PER_LOGIT * (strength - strength.mean()),
        error=ELO_PER_LOGIT * np.sqrt(variance * _scatter(results, strength)),
    )


def split_half_reliability(results: Comparisons, among: np.ndarray) -> float:
    """The share of the variance in these players' ratings that would show again in new games.

    Two random halves of the games are rated apart. Their correlation, averaged over a few
    halvings, is raised to that of the full number of games by the Spearman-Brown formula.
    """
    rng, correlations = np.random.default_rng(0), []
    games, game = np.unique(results.game, return_inverse=True)
    for _ in range(HALVINGS):
        chosen = (rng.permutation(len(games)) % 2 == 0)[game]
        halves = results.where(chosen), results.where(~chosen)
        both = np.intersect1d(among, np.intersect1d(halves[0].players, halves[1].players))
        if len(both) < FEWEST_IN_BOTH_HALVES:
            continue
        # Each half keeps the players' order, so the same mask lines them up.
        x, y = (_strengths(h, PRIOR_DEVIATION)[0][np.isin(h.players, both)] for h in halves)
        correlations.append(np.corrcoef(x, y)[0, 1] if min(x.std(), y.std()) > 1e-9 else 0.0)
    half = max(0.0, float(np.mean(correlations))) if correlations else 0.0
    return 2 * half / (1 + half)
