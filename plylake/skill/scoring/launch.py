"""A launch, replayed: how soon running ratings put players in the order of their true ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from plylake.skill.scoring.ranking import first_reached, log_losses, spearman

LENGTHS = (30, 20, 10, 5)  # games; the longest that enough rated players reach is followed
FEWEST_PLAYERS = 30


def _curves(seats: pl.DataFrame, cohort: pl.DataFrame, length: int) -> np.ndarray:
    """[ρ and log loss, games played]"""
    own = seats.join(cohort, "player_id", "semi", maintain_order="left")
    own = own.group_by("player_id").head(length).sort("player_id", maintain_order=True)
    running, forecast, outcome = (
        own[name].to_numpy().reshape(-1, length).T for name in ("rating", "forecast", "outcome")
    )
    rhos = spearman(running, cohort["rating"].to_numpy())
    return np.array([rhos, log_losses(forecast, outcome).mean(axis=1)])


def score_launch(
    by_results: Sequence[pl.DataFrame], others: Mapping[str, pl.DataFrame], ratings: pl.DataFrame
) -> Iterator[dict[str, Any]]:
    """Each run has the same seats in order, with `player_id`, `rating`, `forecast` and `outcome`.

    Of those `by_results`, the best counts after each number of games. `ratings` has the true
    `rating` of some `player_id`s.
    """
    played = by_results[0]["player_id"].value_counts()
    for length in LENGTHS:
        cohort = ratings.join(played.filter(pl.col("count") >= length), "player_id", "semi")
        if len(cohort := cohort.sort("player_id")) >= FEWEST_PLAYERS:
            break
    else:
        return
    rhos, losses = np.stack([_curves(each, cohort, length) for each in by_results], axis=1)
    curves = {"results": np.array([rhos.max(axis=0), losses.min(axis=0)])}
    curves |= {method: _curves(each, cohort, length) for method, each in others.items()}
    alone = [0, *curves["results"][0]]
    for method, curve in curves.items():
        for games, (rho, loss) in enumerate(curve.T.tolist(), 1):
            worth = None if method == "results" else first_reached(range(length + 1), alone, rho)
            size = {"method": method, "n_moves": games, "n_players": len(cohort)}
            yield size | {"rho": rho, "log_loss": loss, "worth_games": worth}
