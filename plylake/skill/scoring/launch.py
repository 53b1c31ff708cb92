"""A launch, replayed: how soon running ratings put players in the order of their true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from plylake.skill.scoring.ranking import first_reached, log_losses, spearman

LENGTHS = (30, 20, 10, 5)  # games; the longest that enough rated players reach is followed
FEWEST_PLAYERS = 30


def score_launch(runs: Mapping[str, pl.DataFrame], ratings: pl.DataFrame) -> list[dict[str, Any]]:
    """Each run has the same seats in order, with `player_id`, `rating`, `forecast` and `outcome`.

    The first is by results alone. `ratings` has the true `rating` of some `player_id`s.
    """
    played = next(iter(runs.values()))["player_id"].value_counts()
    for length in LENGTHS:
        cohort = ratings.join(played.filter(pl.col("count") >= length), "player_id", "semi")
        if len(cohort := cohort.sort("player_id")) >= FEWEST_PLAYERS:
            break
    else:
        return []
    rows: list[dict[str, Any]] = []
    alone: list[float] = []
    for method, seats in runs.items():
        own = seats.join(cohort, "player_id", "semi", maintain_order="left")
        own = own.group_by("player_id").head(length).sort("player_id", maintain_order=True)
        running, forecast, outcome = (
            own[name].to_numpy().reshape(-1, length).T for name in ("rating", "forecast", "outcome")
        )
        curve = spearman(running, cohort["rating"].to_numpy()).tolist()
        worths = [first_reached(range(length + 1), alone, rho) if alone else None for rho in curve]
        alone, losses = alone or [0, *curve], np.mean(log_losses(forecast, outcome), axis=1)
        rows += [
            {"method": method, "n_moves": at + 1, "n_players": len(cohort)}
            | {"rho": curve[at], "log_loss": losses[at], "worth_games": worths[at]}
            for at in range(length)
        ]
    return rows
