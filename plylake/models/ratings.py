"""Bradley-Terry ratings on the Elo scale, from results alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from plylake.support.errors import PlylakeError

MEAN_RATING = 1500.0
ELO_PER_LOGIT = 400 / np.log(10)
# A player who never lost has no finite best fit. This prior gives one and barely moves the rest.
PRIOR_DEVIATION = 1000.0
LEVEL = 0.9


@dataclass(frozen=True)
class Ratings:
    rating: np.ndarray  # [player]
    error: np.ndarray  # [player] standard error, against the mean of the field

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 90% interval."""
        return stats.norm.ppf((1 + LEVEL) / 2) * self.error

    @property
    def reliability(self) -> float:
        """The share of the ratings' variance that is not measurement noise."""
        noise = float(np.mean(self.error**2))
        return 1 - noise / max(float(np.var(self.rating)), noise)


def fit_ratings(first: np.ndarray, second: np.ndarray, score: np.ndarray) -> Ratings:
    """Fit from games between players numbered from 0. `score` is the first's, from 0 to 1."""
    games, players = len(score), int(max(first.max(), second.max())) + 1
    cells = (np.tile(np.arange(games), 2), np.concatenate([first, second]))
    sides = sparse.csr_array((np.repeat([1.0, -1.0], games), cells), shape=(games, players))
    groups = sparse.csgraph.connected_components(sides.T @ sides, return_labels=False)
    if groups > 1:
        raise PlylakeError(
            f"The players fall into {groups} groups that never met, so they have no common "
            "scale. Play more games."
        )
    prior = (ELO_PER_LOGIT / PRIOR_DEVIATION) ** 2
    strength = np.zeros(players)
    for _ in range(100):
        expected = special.expit(sides @ strength)
        slope = sides.T @ (score - expected) - prior * strength
        information = sides.T @ sparse.diags_array(expected * (1 - expected)) @ sides
        curvature = information.toarray() + prior * np.eye(players)
        step = np.linalg.solve(curvature, slope)
        strength += step / max(1.0, np.abs(step).max())  # Newton's method, kept from overshooting
        if np.abs(step).max() < 1e-9:
            break
    # Results say nothing of the field's own level, so take that direction out of the error.
    variance = np.diag(np.linalg.inv(curvature)) - 1 / (players * prior)
    return Ratings(
        rating=MEAN_RATING + ELO_PER_LOGIT * (strength - strength.mean()),
        error=ELO_PER_LOGIT * np.sqrt(variance),
    )
