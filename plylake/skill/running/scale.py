"""The scale that a running rating is on, and what a model's estimate measures on it."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from plylake.ladders.bradley_terry import ELO_PER_LOGIT, MEAN_RATING
from plylake.rules.registry import get_game
from plylake.skill.model import SkillModel
from plylake.skill.regression import last_reached
from plylake.skill.running.settings import SETTINGS, Settings
from plylake.skill.scales import moments_of, normal_cuts
from plylake.warehouse.results import headline

ELO, ELO_SPREAD = "elo", 350.0  # the scale of results alone
TELLING = (0.02, 0.95)  # the least and the most of the variance that an estimate explains
# These were chosen on WTHOR 2010-2016 and on Go of 2017-2018.
RESULT_WEIGHT = 0.6  # beside a reading, which holds much of who won
STYLE_SHARE = (
    0.6  # of the error that no number of games removes. The rest was in the model's labels
)
LASTING_SHARE, MOST_LASTING = 0.6, 0.3  # of that error, and in spreads
LEAST_LUCK = 0.25  # of an estimate's noise. The rest may be style


def _moments(model: SkillModel, n_moves: int) -> tuple[float, float]:
    """The mean and the variance of its estimates from so many moves, over its population."""
    horizon, error = model.regressor.horizon_for(n_moves), float(model.deviation(n_moves)) ** 2
    if horizon.spread and not model.calibration:
        mean, variance = horizon.mean, horizon.spread**2
    else:
        mean, spread = moments_of(model.cuts)
        variance = spread**2 - error
    least, most = (error * share / (1 - share) for share in TELLING)
    return mean, min(max(variance, least), most) or 1.0


class Scale(BaseModel, frozen=True):
    """The model's, or with no model Elo's."""

    name: str = ELO
    mean: float = MEAN_RATING
    spread: float = ELO_SPREAD
    cuts: list[float] = normal_cuts(MEAN_RATING, ELO_SPREAD)
    is_elo: bool = True
    win_odds: float = 1
    decimals: int = 1
    style: float = 0  # the error that no number of games removes, in spreads
    # Whether one reading twice is one game played by heart. With secrets, good play repeats itself.
    skips_repeats: bool = False

    @classmethod
    def of(cls, model: SkillModel | None) -> Self:
        return cls() if model is None else model.kept(cls, lambda: cls._of(model))

    @classmethod
    def _of(cls, model: SkillModel) -> Self:
        about, horizons = model.about, model.regressor.trained_at
        mean, variance = _moments(model, usual := headline(about.game, about.unit, horizons))
        spread = np.hypot(np.sqrt(variance), model.deviation(usual))
        style = model.deviation(np.inf) / np.sqrt(_moments(model, horizons[-1])[1])
        return cls(
            **about.model_dump(include={"is_elo", "win_odds", "decimals"}),
            name=about.scale,
            mean=mean,
            spread=spread,
            cuts=model.cuts,
            style=style,
            skips_repeats=bool(about.judge) and not get_game(about.game).has_secrets,
        )

    @property
    def settings(self) -> Settings:
        """Those that serve until there are games to fit them to."""
        usual = {name: each.usual for name, each in SETTINGS.items()}
        odds = (self.spread if self.is_elo else ELO_SPREAD) / ELO_PER_LOGIT
        of_model = (
            {"style": STYLE_SHARE * self.style, "result_weight": RESULT_WEIGHT}
            if self.style
            else {}
        )
        return usual | {"odds": float(odds)} | of_model

    def rating(self, skill: np.ndarray) -> np.ndarray:
        return self.mean + self.spread * skill

    @property
    def lasting(self) -> float:
        """The deviation that no games remove: the scale is its labels', which are a little off."""
        return self.spread * min(LASTING_SHARE * self.style, MOST_LASTING)

    def deviation(self, variance: np.ndarray) -> np.ndarray:
        return np.asarray(np.hypot(self.spread * np.sqrt(variance), self.lasting))


def measured(
    model: SkillModel, estimates: np.ndarray, n_moves: np.ndarray
) -> dict[str, np.ndarray]:
    """An estimate is drawn towards the mean, and a `reading` is not. `luck` is its variance."""
    scale, horizons = Scale.of(model), np.array(model.regressor.trained_at)
    reached = last_reached(model.regressor.trained_at, n_moves)
    mean, variance = np.array([_moments(model, each) for each in horizons])[reached].T
    noise = model.deviation(horizons)[reached] ** 2 / variance  # in spreads squared
    return {
        "reading": mean + (estimates - mean) * (1 + noise),
        "luck": np.maximum(noise - scale.style**2, LEAST_LUCK * noise).clip(1e-3) * scale.spread**2,
    }
