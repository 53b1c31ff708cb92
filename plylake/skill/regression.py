"""From an observation's features to a raw score, with its 90% interval.

Observations are a frame with `n_moves` and a struct column `features`. To be trained on, they
also have `rating` and `player`, a number for each player. A raw score is a rating on the scale that
was trained on. A horizon, or N, is a number of moves or games observed.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import call
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import BaseModel

from plylake.skill import boosting
from plylake.skill.scales import cuts_of, tiers_of
from plylake.skill.scoring.ranking import draws_of, spearman, weaker_half
from plylake.skill.trees import Trees
from plylake.support.parallel import ordered_map

TAILS = (0.05, 0.95)
CALIBRATION_FOLDS = 4
MOST_BANDS = 5
ROWS_PER_BAND = 400
USUAL_RANGE = (0.005, 0.995)
DECILES = (0.005, *(step / 10 for step in range(1, 10)), 0.995)

Fold = tuple[np.ndarray, np.ndarray]  # masks for training and test


def features_of(observations: pl.DataFrame) -> pl.DataFrame:
    return observations["features"].struct.unnest()


class Observed(NamedTuple):
    """Observations as arrays."""

    names: list[str]
    values: np.ndarray  # [observation, feature]
    lacks: np.ndarray  # [observation, feature] whether it is null, and so NaN in `values`
    n_moves: np.ndarray

    @classmethod
    def of(cls, observations: pl.DataFrame) -> Self:
        values = features_of(observations)
        lacks = np.zeros(values.shape, bool)
        for place, each in enumerate(values):
            if each.has_nulls():
                lacks[:, place] = each.is_null()
        return cls(values.columns, values.to_numpy(), lacks, observations["n_moves"].to_numpy())

    def only(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.names, self.values[rows], self.lacks[rows], self.n_moves[rows])


def only_features(observations: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return observations.with_columns(features=features_of(observations)[list(names)].to_struct())


def inputs_of(observations: pl.DataFrame) -> np.ndarray:
    """[observation, feature], with N as the last column."""
    columns = [features_of(observations).to_numpy(), observations["n_moves"].to_numpy()]
    return np.column_stack(columns).astype(np.float32)


def weights_by_player(observations: pl.DataFrame) -> np.ndarray:
    return observations.select(1 / pl.len().over("player", "n_moves")).to_series().to_numpy()


def by_horizon(observations: pl.DataFrame) -> list[pl.DataFrame]:
    return observations.sort("n_moves", maintain_order=True).partition_by("n_moves")


def last_reached(horizons: Sequence[int], n_moves: ArrayLike) -> np.ndarray:
    """The index of the largest horizon not above `n_moves`, which errs towards caution."""
    return np.asarray(np.searchsorted(horizons[1:], n_moves, "right"))


def group_folds(groups: pl.Series, folds: int) -> list[np.ndarray]:
    """The test rows of each fold, as masks. No group is on both sides of one."""
    from sklearn.model_selection import GroupKFold  # slow to import, and not needed to estimate

    splitter = GroupKFold(min(folds, groups.n_unique()), shuffle=True, random_state=0)
    rows = np.arange(len(groups))
    return [np.isin(rows, test) for _, test in splitter.split(rows, groups=groups.to_numpy())]


def evened_out(observations: pl.DataFrame) -> pl.DataFrame:
    """Two draws of each player."""
    return observations[draws_of(observations["player"].to_numpy())[:2].ravel()]


def _values(observations: pl.DataFrame) -> dict[str, np.ndarray]:
    known = (each.drop_nulls().drop_nans() for each in features_of(observations))
    return {each.name: each.to_numpy() for each in known if len(each)}


def deciles_of(observations: pl.DataFrame) -> dict[str, list[float]]:
    values = _values(observations).items()
    return {name: np.quantile(x, DECILES, method="inverted_cdf").tolist() for name, x in values}


class Horizon(BaseModel):
    """What training showed at one N."""

    n_moves: int
    # Errors on held-out agents, in bands by raw score: each band's middle and its two tails.
    estimates: list[float]
    below: list[float]
    above: list[float]
    usual: dict[str, tuple[float, float]]  # where the training set's features lie
    typical: dict[str, float] = {}  # and their medians
    deciles: dict[str, list[float]] = {}
    n_players: int = 0
    # Of the held-out raw scores: their mean, their spread, and their correlation with the ratings.
    mean: float = 0
    spread: float = 0
    correlation: float = 0
    weak: list[float] = []  # the weaker half's, at `SHARES`

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        rows, values = rows.sort("held_out", maintain_order=True), _values(rows)
        players, scores, ratings = (x.to_numpy() for x in rows["player", "held_out", "rating"])
        count = int(np.clip(len(rows) // ROWS_PER_BAND, 1, MOST_BANDS))
        tails = [np.quantile(band, TAILS) for band in np.array_split(ratings - scores, count)]
        below, above = np.transpose(tails)
        usual = {name: np.quantile(x, USUAL_RANGE, method="nearest") for name, x in values.items()}
        return cls(
            n_moves=rows["n_moves"][0],
            estimates=[np.median(band) for band in np.array_split(scores, count)],
            below=np.minimum(below, 0).tolist(),
            above=np.maximum(above, 0).tolist(),
            usual={name: (low, high) for name, (low, high) in usual.items()},
            typical={name: np.median(x) for name, x in values.items()},
            deciles=deciles_of(rows),
            n_players=rows["player"].n_unique(),
            mean=scores.mean(),
            spread=scores.std(),
            correlation=float(spearman(scores, ratings)),
            weak=weaker_half(players, scores, ratings),
        )

    def margins(self, raw_scores: np.ndarray) -> np.ndarray:
        """[side, observation] How far each interval reaches below its raw score, and above."""
        return np.abs([np.interp(raw_scores, self.estimates, x) for x in (self.below, self.above)])

    def is_outside(self, observed: Observed) -> np.ndarray:
        """[observation, feature] Whether it lies beyond its usual range."""
        limits = [self.usual.get(name, (-np.inf, np.inf)) for name in observed.names]
        low, high = np.array(limits, np.float32).T
        return np.asarray((observed.values < low) | (observed.values > high))


@dataclass(frozen=True)
class Regressor:
    trees: Trees
    cuts: list[float]  # the ratings between the tiers
    horizons: list[Horizon]  # by rising N
    # Just after `fit`: each observation's raw score by trees that had not seen its player.
    held_out: np.ndarray | None = field(default=None, compare=False)

    @classmethod
    def fit(
        cls, observations: pl.DataFrame, folds: list[Fold] | None = None, *, is_trial: bool = False
    ) -> Self:
        """Agents all play as much. People come with their `folds`, and each counts once.

        A trial is only to be scored, so it does not describe its features.
        """
        inputs, ratings = inputs_of(observations), observations["rating"].to_numpy()
        weights = weights_by_player(observations) if folds else None
        folds = folds or [(~x, x) for x in group_folds(observations["player"], CALIBRATION_FOLDS)]

        # Errors on the players that a model trained on would make its intervals too narrow.
        def rough_scores(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            own = None if weights is None else weights[train]
            rough = boosting.fit_rating(inputs[train], ratings[train], own, boosting.ROUGH_TREES)
            return rough.predict(inputs[test])

        fits: list[Callable[[], Any]] = [partial(boosting.fit_rating, inputs, ratings, weights)]
        fits += (partial(rough_scores, *each) for each in folds)
        (trees, *scores), held_out = ordered_map(call, fits), np.empty(len(ratings))
        for (_, test), own in zip(folds, scores, strict=True):
            held_out[test] = own
        described = (
            only_features(observations, features_of(observations).columns[:1])
            if is_trial
            else observations
        )
        parts = by_horizon(described.with_columns(held_out=held_out))
        horizons = [Horizon.of(rows if weights is None else evened_out(rows)) for rows in parts]
        return cls(trees, cuts_of(observations), horizons, held_out)

    @cached_property
    def trained_at(self) -> list[int]:
        return [each.n_moves for each in self.horizons]

    def horizon_for(self, n_moves: int) -> Horizon:
        return self.horizons[max(0, bisect_right(self.trained_at, n_moves) - 1)]

    def raw_scores(self, observations: pl.DataFrame) -> np.ndarray:
        inputs = inputs_of(observations)
        inputs[:, -1] = np.take(self.trained_at, last_reached(self.trained_at, inputs[:, -1]))
        return self.trees.predict(inputs)

    def with_estimates(self, observations: pl.DataFrame) -> pl.DataFrame:
        """For observations of one N: `estimate`, `low`, `high` and `estimated_tier`."""
        scores = self.raw_scores(observations)
        below, above = self.horizon_for(observations["n_moves"][0]).margins(scores)
        tiers = tiers_of(self.cuts, scores)
        return observations.with_columns(
            estimate=scores, low=scores - below, high=scores + above, estimated_tier=tiers
        )
