"""A rating with its deviation in the terms of Elo, Glicko-2 and TrueSkill or OpenSkill.

Glicko-2 follows Mark Glickman's "Example of the Glicko-2 system".
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from scipy import optimize, special

from plylake.ladders.bradley_terry import ELO_PER_LOGIT, MEAN_RATING

USUAL_DEVIATION, USUAL_VOLATILITY, TAU = 350.0, 0.06, 0.5

# Both systems start at a mean of MU, and judge a lead in units of √2 β. OpenSkill's default model,
# Plackett-Luce, rates by the logistic curve of that. TrueSkill rates by Φ, which is nearest to the
# logistic curve at 1.702 times its argument.
MU, BETA = 25.0, 25 / 6
OPENSKILL_PER_ELO = math.sqrt(2) * BETA / ELO_PER_LOGIT
TRUESKILL_PER_ELO = OPENSKILL_PER_ELO / 1.702


def _damping(deviation: float) -> float:
    return 1 / math.sqrt(1 + 3 * (deviation / ELO_PER_LOGIT / math.pi) ** 2)


def _expected(lead: float, deviation: float) -> float:
    return float(special.expit(_damping(deviation) * lead / ELO_PER_LOGIT))


def _next_volatility(volatility: float, variance: float, surprise: float) -> float:
    """`variance` is of the period's estimate of the change, and `surprise` is that estimate."""
    if not volatility:
        return 0.0
    old = math.log(volatility**2)

    def slope(new: float) -> float:
        total = variance + math.exp(new)
        return math.exp(new) * (surprise**2 - total) / (2 * total**2) - (new - old) / TAU**2

    return math.exp(optimize.brentq(slope, old - 1, old + 40, xtol=1e-6) / 2)


class Belief(NamedTuple):
    """What is known of a player. With no volatility, their skill is taken to be fixed."""

    rating: float = MEAN_RATING
    deviation: float = USUAL_DEVIATION
    volatility: float = USUAL_VOLATILITY

    def beats(self, other: "Belief") -> float:
        """The expected score, which doubt about either player draws towards a half."""
        return _expected(self.rating - other.rating, math.hypot(self.deviation, other.deviation))

    def after(self, results: Sequence[tuple["Belief", float]]) -> Self:
        """One rating period of Glicko-2, from each opponent and the score against them."""
        information, gain = 1e-12, 0.0
        for other, score in results:
            expected = _expected(self.rating - other.rating, other.deviation)
            information += _damping(other.deviation) ** 2 * expected * (1 - expected)
            gain += _damping(other.deviation) * (score - expected)
        variance = (self.deviation / ELO_PER_LOGIT) ** 2
        volatility = _next_volatility(
            self.volatility, variance + 1 / information, gain / information
        )
        variance = 1 / (1 / (variance + volatility**2 + 1e-12) + information)
        rating = self.rating + ELO_PER_LOGIT * variance * gain
        return type(self)(rating, ELO_PER_LOGIT * math.sqrt(variance), volatility)

    def started_from(self, new: "Belief", old: "Belief") -> Self:
        """What the same results would have led to from another start."""
        now, then, instead = (each.deviation**-2 for each in (self, old, new))
        learnt = max(now - then, 0)
        pull = now * (self.rating - old.rating) + learnt * old.rating
        rating = (instead * new.rating + pull) / (instead + learnt)
        return type(self)(rating, (instead + learnt) ** -0.5, self.volatility)

    def stretched(self, factor: float) -> Self:
        rating = MEAN_RATING + factor * (self.rating - MEAN_RATING)
        return type(self)(rating, factor * self.deviation, self.volatility)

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
