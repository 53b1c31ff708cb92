"""The LightGBM models: one for the rating, and a classifier of tiers for scoring agents."""

from typing import Any

import numpy as np

from plylake.skill.trees import Trees

# Random split points and small steps give a smooth function. That costs nothing on agents, and
# ranks people better, most of whom lie in a narrow part of the agents' range.
_SHARED = {
    "num_leaves": 15,
    "feature_fraction": 0.6,
    "extra_trees": True,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    # LightGBM's threads spin while they wait, which is ruinous on a busy machine. Callers run
    # several fits at once instead.
    "num_threads": 1,
    "verbose": -1,
}
# Trees times learning rate. A model with fewer trees takes larger steps to go as far.
_RATING_PATH = 6.0
TREES = 200
ROUGH_TREES = 40  # for fits whose errors matter but whose predictions are not kept


def _train(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, trees: int, **own: object
) -> Any:
    from plylake.support.gbm import lgb  # slow to import, and not needed to estimate

    leaf = min(200, max(5, len(labels) // 100))
    settings = {**_SHARED, "min_data_in_leaf": leaf, **own}
    return lgb.train(settings, lgb.Dataset(inputs, labels, weight=weights), trees)


def fit_rating(
    inputs: np.ndarray, ratings: np.ndarray, weights: np.ndarray | None = None, trees: int = TREES
) -> Trees:
    """Only people have `weights`. One feature often says most of them, so every tree gets all."""
    own = {"objective": "l2", "learning_rate": _RATING_PATH / trees}
    if weights is not None:
        own["feature_fraction"] = 1
    return Trees(_train(inputs, ratings, weights, trees, **own).model_to_string())


def tier_chances(
    inputs: np.ndarray,
    tiers: np.ndarray,
    tested: np.ndarray,
    weights: np.ndarray | None = None,
    **settings: object,
) -> np.ndarray:
    """[tested row, tier] By a classifier that is fitted to `inputs`."""
    classes = max(2, int(tiers.max()))  # a fold of a small ladder may hold only the first tier
    own = {"objective": "multiclass", "num_class": classes, "learning_rate": 0.2, **settings}
    booster = _train(inputs, tiers - 1, weights, ROUGH_TREES, **own)
    if settings.get("linear_tree"):
        return np.asarray(booster.predict(tested, num_threads=1))
    return Trees(booster.model_to_string()).predict(tested)
