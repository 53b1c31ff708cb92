"""A rating with its deviation in the terms of Elo, Glicko-2 and TrueSkill or OpenSkill."""

import math
from typing import NamedTuple, Self

import scipy

from plylake.ladders.bradley_terry import ELO_PER_LOGIT, MEAN_RATING

USUAL_VOLATILITY = 0.06

# Both systems start at a mean of MU, and judge a lead in units of √2 β. OpenSkill's default model,
# Plackett-Luce, rates by the logistic curve of that. TrueSkill rates by Φ, which is nearest to the
# logistic curve at 1.702 times its argument.
MU, BETA = 25.0, 25 / 6
OPENSKILL_PER_ELO = math.sqrt(2) * BETA / ELO_PER_LOGIT
TRUESKILL_PER_ELO = OPENSKILL_PER_ELO / 1.702


class Belief(NamedTuple):
    """What is known of a player, on Elo's scale."""

    rating: float
    deviation: float

    def beats(self, other: "Belief") -> float:
        """The expected score by Glickman's formula, in which doubt draws it towards a half."""
        variance = (self.deviation**2 + other.deviation**2) / ELO_PER_LOGIT**2
        lead = (self.rating - other.rating) / ELO_PER_LOGIT
        return float(scipy.special.expit(lead / math.sqrt(1 + 3 * variance / math.pi**2)))

    def stretched(self, factor: float) -> Self:
        rating = MEAN_RATING + factor * (self.rating - MEAN_RATING)
        return type(self)(rating, factor * self.deviation)

    def for_elo(self) -> dict[str, float]:
        """Elo has no deviation. `k` is the K-factor that moves as far in the next even game."""
        variance = (self.deviation / ELO_PER_LOGIT) ** 2
        k = ELO_PER_LOGIT * variance / (1 + variance / 4)
        return {"rating": round(self.rating, 1), "k": round(k, 1)}

    def for_glicko2(self) -> dict[str, float]:
        rating, deviation = round(self.rating, 1), round(self.deviation, 1)
        return {"rating": rating, "rd": deviation, "volatility": USUAL_VOLATILITY}

    def _as_skill(self, per_elo: float) -> dict[str, float]:
        mu = MU + per_elo * (self.rating - MEAN_RATING)
        return {"mu": round(mu, 3), "sigma": round(per_elo * self.deviation, 3)}

    def for_openskill(self) -> dict[str, float]:
        return self._as_skill(OPENSKILL_PER_ELO)

    def for_trueskill(self) -> dict[str, float]:
        return self._as_skill(TRUESKILL_PER_ELO)
