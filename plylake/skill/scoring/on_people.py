"""Models trained on rated people: the yardstick for the agents, and what the agents are worth.

People are observations with `present`, everybody in the games that each covers.
"""

from typing import Any

import numpy as np
import polars as pl

from plylake.skill import boosting
from plylake.skill.boosting import ROUGH_TREES
from plylake.skill.observations import usable_folds
from plylake.skill.regression import Fold, inputs_of, weights_by_player
from plylake.skill.scoring.ranking import Draws, first_reached
from plylake.support.parallel import ordered_map

SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
REPEATS = 3  # in each fold, of each size short of everybody
RIDGE = 20  # as many players who show no effect of any feature


def trained_on_people(people: pl.DataFrame) -> np.ndarray | None:
    """Estimates from the same trees fitted on other people, if there are enough of them."""
    estimates, inputs = np.empty(len(people)), inputs_of(people)

    def fill(fold: Fold) -> None:
        train, test = fold
        estimates[test] = _trees(inputs[train], people.filter(train), inputs[test], boosting.TREES)

    return estimates if list(ordered_map(fill, usable_folds(people))) else None


def _linear(inputs: np.ndarray, training: pl.DataFrame, tested: np.ndarray) -> np.ndarray:
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), Ridge(RIDGE))
    weights = weights_by_player(training)
    model.fit(inputs.astype(float), training["rating"].to_numpy(), ridge__sample_weight=weights)
    return np.asarray(model.predict(tested.astype(float)))


def _trees(
    inputs: np.ndarray, training: pl.DataFrame, tested: np.ndarray, trees: int = ROUGH_TREES
) -> np.ndarray:
    ratings, weights = training["rating"].to_numpy(), weights_by_player(training)
    return boosting.fit_rating(inputs, ratings, weights, trees).predict(tested)


def label_curve(people: pl.DataFrame) -> list[dict[str, Any]]:
    """ρ at one N against the number of rated people trained on, and where zero-shot lies on that.

    Trees need many people, which would flatter the agents, so a linear model competes too.
    """
    if not (folds := usable_folds(people)):
        return []
    most = min(people["player"].filter(train).n_unique() for train, _ in folds)
    sizes = [*(size for size in SIZES if size < 0.8 * most), most]

    def scores(number: int) -> pl.DataFrame:
        pool, test = (people.filter(mask) for mask in folds[number])
        draws = Draws(test)
        found = [("zero_shot", 0, draws.rho(test["raw_score"].to_numpy()))]
        rng, players = np.random.default_rng(number), np.unique(pool["player"])
        for size in [*sizes[:-1] * REPEATS, most]:
            training = pool.filter(np.isin(pool["player"], rng.choice(players, size, False)))
            inputs, tested = inputs_of(training), inputs_of(test)
            for method, learner in (("trees", _trees), ("linear", _linear)):
                found.append((method, size, draws.rho(learner(inputs, training, tested))))
        return pl.DataFrame(found, ["method", "n_players", "rho"], orient="row")

    runs = pl.concat(ordered_map(scores, range(len(folds))))
    curve = runs.group_by("method", "n_players", maintain_order=True).agg(pl.mean("rho"))
    zero_shot, *trained = curve.to_dicts()
    best = [max(row["rho"] for row in trained if row["n_players"] == size) for size in sizes]
    worth = first_reached([0, *sizes], [0, *best], zero_shot["rho"])
    return [{**zero_shot, "worth_players": worth}, *trained]
