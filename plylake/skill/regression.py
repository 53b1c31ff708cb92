"""From an observation's features to a rating, a 90% interval and a tier.

Observations are a frame with `n_moves` and a struct column `features`. To be trained on, they
also have `rating` and `player`, a number for each player. To be scored, they have
`baselines`: a struct of the single features to compare with.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from plylake.skill import boosting
from plylake.skill.drift import deciles_of
from plylake.skill.scales import cuts_of, tiers_of
from plylake.skill.scoring.ranking import Draws, spearman, weaker_half
from plylake.support.gbm import lgb

TAILS = (0.05, 0.95)
CALIBRATION_FOLDS = 4
MOST_BANDS = 5
ROWS_PER_BAND = 400
USUAL_RANGE = (0.005, 0.995)

Folds = list[tuple[np.ndarray, np.ndarray]]  # masks for training and test


class Budget(BaseModel):
    """What training showed at one number of moves."""

    n_moves: int
    # Errors on held-out agents, in bands by estimate: each band's middle and its two tails.
    estimates: list[float]
    below: list[float]
    above: list[float]
    usual: dict[str, tuple[float, float]]  # where the training set's features lie
    typical: dict[str, float] = {}  # and their medians
    deciles: dict[str, list[float]] = {}
    n_players: int = 0
    # Of the held-out estimates: their mean, their spread, and their correlation with the ratings.
    mean: float = 0
    spread: float = 0
    correlation: float = 0
    weak: list[float] = []  # the weaker half's, at `SHARES`

    def is_outside(self, observations: pl.DataFrame) -> np.ndarray:
        """[observation, feature] Whether it lies beyond its usual range."""
        features = observations["features"].struct.unnest()
        limits = [self.usual.get(name, (-np.inf, np.inf)) for name in features.columns]
        (low, high), values = np.array(limits, np.float32).T, features.to_numpy()
        return (values < low) | (values > high)

    def outside(self, observations: pl.DataFrame) -> pl.DataFrame:
        names = observations["features"].struct.fields
        return pl.DataFrame(self.is_outside(observations), names, orient="row")


def inputs_of(observations: pl.DataFrame) -> np.ndarray:
    """[observation, feature], with N as the last column."""
    features = observations["features"].struct.unnest().to_numpy()
    return np.column_stack([features, observations["n_moves"].to_numpy()]).astype(np.float32)


def weights_by_player(observations: pl.DataFrame) -> np.ndarray:
    return observations.select(1 / pl.len().over("player", "n_moves")).to_series().to_numpy()


def group_folds(groups: np.ndarray, folds: int) -> list[np.ndarray]:
    """The test rows of each fold, as masks. No group is on both sides of one."""
    from sklearn.model_selection import GroupKFold  # slow to import, and not needed to estimate

    splitter = GroupKFold(min(folds, len(np.unique(groups))), shuffle=True, random_state=0)
    rows = np.arange(len(groups))
    return [np.isin(rows, test) for _, test in splitter.split(rows, groups=groups)]


def _evened_out(rows: pl.DataFrame) -> pl.DataFrame:
    """Two draws of each player."""
    return rows[Draws(rows["player"].to_numpy(), rows["rating"].to_numpy()).rows[:2].ravel()]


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
        typical={each.name: np.median(each.to_numpy()) for each in features if len(each)},
        deciles=deciles_of(rows),
        n_players=rows["player"].n_unique(),
        mean=estimates.mean(),
        spread=estimates.std(),
        correlation=float(spearman(estimates, rows["rating"].to_numpy())),
        weak=weaker_half(rows["player"].to_numpy(), estimates, rows["rating"].to_numpy()),
    )


@dataclass(frozen=True)
class Reader:
    rating: lgb.Booster
    cuts: list[float]  # the ratings between the tiers
    budgets: list[Budget]  # by rising N
    # Just after `fit`: each observation's estimate by trees that had not seen its player.
    held_out: np.ndarray | None = field(default=None, compare=False)

    @classmethod
    def fit(cls, observations: pl.DataFrame, folds: Folds | None = None) -> Self:
        """Agents all play as much. People come with their `folds`, and each counts once."""
        inputs, ratings = inputs_of(observations), observations["rating"].to_numpy()
        weights = weights_by_player(observations) if folds else None
        if not folds:
            tests = group_folds(observations["player"].to_numpy(), CALIBRATION_FOLDS)
            folds = [(~test, test) for test in tests]
        # Errors on the players that a model trained on would make its intervals too narrow.
        held_out = np.empty(len(ratings))
        for train, test in folds:
            own = None if weights is None else weights[train]
            rough = boosting.fit_rating(
                inputs[train], ratings[train], weights=own, trees=boosting.ROUGH_TREES
            )
            held_out[test] = boosting.predict(rough, inputs[test])
        by_budget = observations.with_columns(held_out=held_out).partition_by("n_moves")
        if weights is not None:
            by_budget = list(map(_evened_out, by_budget))
        return cls(
            rating=boosting.fit_rating(inputs, ratings, weights=weights),
            cuts=cuts_of(observations),
            budgets=sorted(map(_budget, by_budget), key=lambda budget: budget.n_moves),
            held_out=held_out,
        )

    def budget_for(self, n_moves: int) -> Budget:
        """The largest N trained on that is not above `n_moves`, which errs towards caution."""
        reached = [budget for budget in self.budgets if budget.n_moves <= n_moves]
        return reached[-1] if reached else self.budgets[0]

    def trained_n(self, n_moves: np.ndarray) -> np.ndarray:
        """The N of each one's budget."""
        trained = np.array([budget.n_moves for budget in self.budgets])
        return trained[np.maximum(np.searchsorted(trained, n_moves, side="right") - 1, 0)]

    def reading(self, observations: pl.DataFrame) -> np.ndarray:
        """The rating alone, on the scale that was trained on."""
        inputs = inputs_of(observations)
        inputs[:, -1] = self.trained_n(inputs[:, -1])
        return boosting.predict(self.rating, inputs)

    def read(self, observations: pl.DataFrame) -> pl.DataFrame:
        """`rating`, `low`, `high` and `tier` for each observation."""
        rating = self.reading(observations)
        low, high = rating.copy(), rating.copy()
        trained = self.trained_n(observations["n_moves"].to_numpy())
        for n_moves in np.unique(trained):
            rows, budget = trained == n_moves, self.budget_for(n_moves)
            low[rows] += np.interp(rating[rows], budget.estimates, budget.below)
            high[rows] += np.interp(rating[rows], budget.estimates, budget.above)
        tier = tiers_of(self.cuts, rating)
        return pl.DataFrame({"rating": rating, "low": low, "high": high, "tier": tier})
