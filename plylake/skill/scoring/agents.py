"""How well agents are read, under three splits that hold out more and more."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from plylake.skill import boosting
from plylake.skill.regression import Reader, group_folds, inputs_of
from plylake.skill.scoring.ranking import filled, spearman
from plylake.support.parallel import ordered_map

# Each split's groups and folds. The first lets a model recognise an agent that it has seen.
SPLITS = {"opponent": ("opponent", 4), "agent": ("player", 4), "family": ("family", 6)}
FEWEST_TO_FIT = 2  # agents: one to fit to, and one to measure the errors on


def _scores(rows: pl.DataFrame) -> dict[str, object]:
    rating, read = rows["rating"].to_numpy(), rows["read"].struct.unnest()
    estimate, low, high = (read[name].to_numpy() for name in ("rating", "low", "high"))
    tiers_off = (read["tier"] - rows["tier"]).abs().to_numpy()
    alone = {
        column.name: abs(float(spearman(filled(column.to_numpy()), rating)))
        for column in rows["baselines"].struct.unnest()
    }
    best = max(alone, key=alone.__getitem__)
    return {
        "n_moves": rows["n_moves"][0],
        "n_observations": len(rows),
        "accuracy": np.mean(tiers_off == 0),
        "within_one": np.mean(tiers_off <= 1),
        "likeliest_accuracy": np.mean((rows["likeliest"] == rows["tier"]).to_numpy()),
        "rho": float(spearman(estimate, rating)),
        "best_feature": best,
        "best_feature_rho": alone[best],
        "mean_error": np.mean(np.abs(estimate - rating)),
        "interval_coverage": np.mean((low <= rating) & (rating <= high)),
        "interval_width": np.mean(high - low),
    }


def _read_fold(observations: pl.DataFrame, test: np.ndarray) -> pl.DataFrame:
    held_out, trained = observations.filter(test), observations.filter(~test)
    reader = Reader.fit(trained)
    classifier = boosting.fit_tier(inputs_of(trained), trained["tier"].to_numpy())
    # A fold that holds out much of a tier makes that tier rare in training, so each counts alike.
    chances = boosting.predict(classifier, inputs_of(held_out))
    sizes = np.bincount(trained["tier"].to_numpy() - 1, minlength=chances.shape[1])
    likeliest = (chances / np.where(sizes, sizes, np.inf)).argmax(axis=1) + 1
    return held_out.with_columns(read=reader.read(held_out).to_struct(), likeliest=likeliest)


def possible_splits(observations: pl.DataFrame) -> dict[str, list[np.ndarray]]:
    """Each split's folds, leaving out those that a ladder cannot give, as with one family."""
    splits = {}
    for split, (groups, folds) in SPLITS.items():
        if observations[groups].n_unique() > 1:
            tests = group_folds(observations[groups].to_numpy(), folds)
            trained = (observations["player"].filter(~test).n_unique() for test in tests)
            if min(trained) >= FEWEST_TO_FIT:
                splits[split] = tests
    return splits


def score_agents(
    observations: pl.DataFrame, splits: dict[str, list[np.ndarray]], advance: Callable[[int], None]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Scores for each split and N, and every observation's `estimate` with its agent held out.

    Every fold fits the whole model again, intervals included.
    """
    scores, estimates = [], []
    for split, tests in splits.items():
        parts = []
        for part in ordered_map(partial(_read_fold, observations), tests):
            parts.append(part)
            advance(1)
        for rows in pl.concat(parts).sort("n_moves", maintain_order=True).partition_by("n_moves"):
            scores.append({"split": split, **_scores(rows)})
            if split == "agent":
                read = rows.with_columns(estimate=pl.col("read").struct.field("rating"))
                estimates.append(read.drop("read", "likeliest", "features", "baselines"))
    return pl.DataFrame(scores), pl.concat(estimates)
