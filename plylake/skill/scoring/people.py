"""How well people are ranked by a model that saw only agents, beside baselines and a control."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from plylake.skill import boosting
from plylake.skill.on_people import FEWEST_PLAYERS
from plylake.skill.regression import Budget, inputs_of
from plylake.skill.scoring.ranking import TAILS, Draws, filled, weights_of, with_interval
from plylake.support.parallel import ordered_map

SHUFFLES = 40
ROWS_PER_SHUFFLE = 40_000

# Players by how many scored games they have. Regulars are stronger, and more alike.
ACTIVITY = {"all": (1, np.inf), "1-9": (1, 9), "10-29": (10, 29), "30+": (30, np.inf)}
USUAL_BASELINES = ("mean_loss", "mean_log_loss")


def shuffled_estimates(
    agents: pl.DataFrame, people: pl.DataFrame, advance: Callable[[int], None]
) -> np.ndarray:
    """[person's observation, shuffle] from models fitted to the agents' ratings in random order.

    One such model is some arbitrary function of the features, which may follow skill or oppose
    it. Only the mean over many shows chance.
    """
    inputs, ratings, targets = inputs_of(agents), agents["rating"].to_numpy(), inputs_of(people)

    def estimates(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(agents))[:ROWS_PER_SHUFFLE]
        labels = rng.permutation(ratings[rows])
        model = boosting.fit_rating(inputs[rows], labels, trees=boosting.ROUGH_TREES)
        advance(1)
        return boosting.predict(model, targets).astype(np.float32)

    return np.column_stack(list(ordered_map(estimates, range(SHUFFLES))))


def _methods(rows: pl.DataFrame, everyone: bool) -> Iterator[dict[str, Any]]:
    draws = Draws(rows["player"].to_numpy(), rows["rating"].to_numpy())
    features = {each.name: filled(each.to_numpy()) for each in rows["baselines"].struct.unnest()}
    # The feature and its sign are chosen on the very people scored, which flatters the baseline.
    alone = {name: draws.rho(values) for name, values in features.items()}
    best = max(alone, key=lambda name: abs(alone[name]))
    single = draws.bootstrap(features[best] * np.sign(alone[best]))
    zero_shot = draws.bootstrap(rows["reading"].to_numpy())
    yield {"method": "zero_shot", **with_interval(zero_shot)}
    yield {"method": "best_feature", "feature": best, **with_interval(single)}
    yield {"method": "lead_over_best_feature", "feature": best, **with_interval(zero_shot - single)}
    if "on_people" in rows:
        on_people = draws.bootstrap(rows["on_people"].to_numpy())
        yield {"method": "trained_on_people", **with_interval(on_people)}
    if not everyone:
        return
    for name in USUAL_BASELINES:
        if name in features:
            yield {
                "method": name,
                "feature": name,
                **with_interval(draws.bootstrap(-features[name])),
            }
    if "shuffled" in rows:
        each = [draws.rho(estimates) for estimates in rows["shuffled"].to_numpy().T]
        rho = float(np.mean(each))
        low, high = rho + stats.t.ppf(TAILS, SHUFFLES - 1) * stats.sem(each)
        yield {"method": "shuffled_labels", "rho": rho, "low": low, "high": high}


def score_budget(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """ρ by method and activity, for observations of one N that have their estimates."""
    scores = []
    for activity, (fewest, most) in ACTIVITY.items():
        group = rows.filter(pl.col("n_games").is_between(fewest, most))
        players = group["player"].n_unique()
        if players >= FEWEST_PLAYERS:
            size = {"player_games": activity, "n_players": players, "n_seats": len(group)}
            for score in _methods(group, everyone=activity == "all"):
                scores.append({**size, "feature": None, **score})
    return scores


def coverage(budget: Budget, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The share of people whose features lie where the agents' do, at one N."""
    inside = {each.name: ~each.to_numpy() for each in budget.outside(rows)}
    inside["all"] = np.all(list(inside.values()), axis=0)
    weights = weights_of(rows["player"].to_numpy())
    return [
        {"feature": name, "share_inside": np.average(each, weights=weights)}
        for name, each in inside.items()
    ]
