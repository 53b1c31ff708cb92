"""From an observation's features to a rating, a 90% interval and a tier.

Observations are a frame with `n_moves` and a struct column `features`. To be trained on, they
also have `rating`, `tier` and `player`, a number for each player. To be scored, they have
`baselines`: a struct of the single features to compare with.
"""

from dataclasses import dataclass
from typing import Self

import lightgbm as lgb
import numpy as np
import polars as pl
from pydantic import BaseModel

from plylake.models import boosting

TAILS = (0.05, 0.95)
CALIBRATION_FOLDS = 4
MOST_BANDS = 5
ROWS_PER_BAND = 400
USUAL_RANGE = (0.005, 0.995)


class Budget(BaseModel):
    """What training showed at one number of moves."""

    n_moves: int
    # Errors on held-out agents, in bands by estimate: each band's middle and its two tails.
    estimates: list[float]
    below: list[float]
    above: list[float]
    usual: dict[str, tuple[float, float]]  # where the training set's features lie


def inputs_of(observations: pl.DataFrame) -> np.ndarray:
    """[observation, feature], with N as the last column."""
    features = observations["features"].struct.unnest().to_numpy()
    return np.column_stack([features, observations["n_moves"].to_numpy()]).astype(np.float32)


def group_folds(groups: np.ndarray, folds: int) -> list[np.ndarray]:
    """The test rows of each fold, as masks. No group is on both sides of one."""
    from sklearn.model_selection import GroupKFold  # slow to import, and not needed to estimate

    splitter = GroupKFold(min(folds, len(np.unique(groups))), shuffle=True, random_state=0)
    rows = np.arange(len(groups))
    return [np.isin(rows, test) for _, test in splitter.split(rows, groups=groups)]


def _budget(rows: pl.DataFrame) -> Budget:
    rows = rows.sort("held_out", maintain_order=True)
    estimates, errors = rows["held_out"].to_numpy(), (rows["rating"] - rows["held_out"]).to_numpy()
    count = int(np.clip(len(rows) // ROWS_PER_BAND, 1, MOST_BANDS))
    bands = np.array_split(np.arange(len(rows)), count)
    below, above = np.transpose([np.quantile(errors[band], TAILS) for band in bands])
    features = [column.drop_nulls().drop_nans() for column in rows["features"].struct.unnest()]
    return Budget(
        n_moves=rows["n_moves"][0],
        estimates=[float(np.median(estimates[band])) for band in bands],
        below=np.minimum(below, 0).tolist(),
        above=np.maximum(above, 0).tolist(),
        usual={
            column.name: tuple(
                np.quantile(column.to_numpy(), USUAL_RANGE, method="nearest").tolist()
            )
            for column in features
            if len(column)
        },
    )


@dataclass(frozen=True)
class Reader:
    rating: lgb.Booster
    tier: lgb.Booster
    budgets: list[Budget]  # by rising N

    @classmethod
    def fit(cls, observations: pl.DataFrame) -> Self:
        inputs, ratings = inputs_of(observations), observations["rating"].to_numpy()
        # Errors on the agents that a model trained on would make its intervals too narrow.
        held_out = np.empty(len(ratings))
        for test in group_folds(observations["player"].to_numpy(), CALIBRATION_FOLDS):
            rough = boosting.fit_rating(inputs[~test], ratings[~test], trees=boosting.ROUGH_TREES)
            held_out[test] = boosting.predict(rough, inputs[test])
        by_budget = observations.with_columns(held_out=held_out).partition_by("n_moves")
        return cls(
            rating=boosting.fit_rating(inputs, ratings),
            tier=boosting.fit_tier(inputs, observations["tier"].to_numpy()),
            budgets=sorted(map(_budget, by_budget), key=lambda budget: budget.n_moves),
        )

    def budget_for(self, n_moves: int) -> Budget:
        """The largest N trained on that is not above `n_moves`, which errs towards caution."""
        reached = [budget for budget in self.budgets if budget.n_moves <= n_moves]
        return reached[-1] if reached else self.budgets[0]

    def read(self, observations: pl.DataFrame) -> pl.DataFrame:
        """`rating`, `low`, `high` and `tier` for each observation."""
        inputs, n_moves = inputs_of(observations), observations["n_moves"].to_numpy()
        budgets = [(n_moves == n, self.budget_for(n)) for n in np.unique(n_moves)]
        for rows, budget in budgets:
            inputs[rows, -1] = budget.n_moves
        rating = boosting.predict(self.rating, inputs)
        low, high = rating.copy(), rating.copy()
        for rows, budget in budgets:
            low[rows] += np.interp(rating[rows], budget.estimates, budget.below)
            high[rows] += np.interp(rating[rows], budget.estimates, budget.above)
        # The median tier. From a few moves the likeliest one leaps between the two ends, which
        # hold the widest range of ratings, and would contradict the rating beside it.
        tier = (boosting.predict(self.tier, inputs).cumsum(axis=1) < 0.5).sum(axis=1) + 1
        return pl.DataFrame({"rating": rating, "low": low, "high": high, "tier": tier})
