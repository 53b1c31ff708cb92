"""A study's scores, from the marts."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from plylake.ladders.checkpoints import CheckpointLadder
from plylake.rules.interface import Game
from plylake.skill.observations import labelled_agents
from plylake.skill.scoring import tiers as score_tiers
from plylake.support import progress
from plylake.support.parallel import ordered_map
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import feature_columns, with_features
from plylake.warehouse.studies import Sources

SPLITS = ("opponent", "agent", "family")
HEADLINES = (1, 20)  # the values of N at which ways are compared and labels are shuffled
SHUFFLES = 3

_OWN = '_observation_features"'  # how the name of a game's own mart ends
_REFERENCE = dict.fromkeys(("mean_agreement", "mean_regret"), "reference_features")
# The study compares games on the plain measures of loss. These are tuned for reading people.
_FOR_PEOPLE = re.compile(r"^mean_(capped_loss|excess_loss|\w+_log_likelihood|log_think_time)$")
_PLACES = """
    select observation_id, first_career_move_no as first_move, dials['run'] as run,
        dials['rung']::bigint as rung
    from int_observations join tiers using (game, source, player_id) where game = ? and source = ?
"""
_TIERS = "select avg(rating) from tiers where game = ? and source = ? group by tier order by tier"


def _observations(
    marts: Connection, game: Game, source: str, columns: Mapping[str, str]
) -> pl.DataFrame:
    places = fetch(marts, _PLACES, [game.name, source])
    rows = labelled_agents(marts, game.name, source).join(places, "observation_id")
    return with_features(marts, columns, score_tiers.apart(rows))


def _accuracy(rungs: pl.DataFrame, own: list[str]) -> list[dict[str, Any]]:
    by_budget = {rows["n_moves"][0]: rows for rows in rungs.partition_by("n_moves")}
    jobs = list(product(by_budget, ("all", "own"), SPLITS, ["measured"]))
    jobs += product(sorted(by_budget.keys() & HEADLINES), ["all"], SPLITS, ["shuffled"])

    def score(job: tuple[int, str, str, str]) -> dict[str, Any]:
        n_moves, features, split, labels = job
        rows = by_budget[n_moves]
        trials = [score_tiers.with_only(rows, own) if features == "own" else rows]
        if labels == "shuffled":
            trials = [score_tiers.with_shuffled_tiers(rows, seed) for seed in range(SHUFFLES)]
        read = [score_tiers.likeliest_tiers(t, score_tiers.folds(t, split)) for t in trials]
        found = score_tiers.accuracy(pl.concat(t["tier"] for t in trials), np.concatenate(read))
        keys = {"n_moves": n_moves, "features": features, "split": split, "labels": labels}
        return keys | found._asdict() | {"n_observations": len(rows)}

    scores = []
    with progress.task("Reading the tiers with LightGBM", len(jobs)) as advance:
        for row in ordered_map(score, jobs):
            scores.append(row)
            advance(1)
    return scores


def _ways(agents: pl.DataFrame) -> list[dict[str, Any]]:
    # Sixths of all the ways together could leave one way without some tier.
    agents = agents.with_columns(tier="rung")

    def score(job: tuple[int, str]) -> list[dict[str, Any]]:
        n_moves, way = job
        return [
            {"n_moves": n_moves, "trained_on": way, "tested_on": tested, "split": split}
            | found._asdict()
            for split, tested, found in score_tiers.across_families(
                agents.filter(n_moves=n_moves), way
            )
        ]

    jobs = product(sorted({*agents["n_moves"]} & {*HEADLINES}), agents["family"].unique().sort())
    with progress.task("Training on each way and testing on the others"):
        return [row for rows in ordered_map(score, jobs) for row in rows]


def score_study(
    marts: Connection, game: Game, sources: Sources, ladder: CheckpointLadder
) -> dict[str, list[dict[str, Any]]]:
    """The rows of each of the study's tables. A game's own features need no judge or reference."""
    columns = feature_columns(marts, game.name)
    own = [name for name, relation in columns.items() if relation.endswith(_OWN)]
    columns = {name: home for name, home in columns.items() if not _FOR_PEOPLE.search(name)}
    columns |= _REFERENCE
    tiers = fetch(marts, _TIERS, [game.name, sources.rungs]).to_series().to_numpy()
    summary = {
        "elo_range": ladder.climb.elo_range,
        "tier_gap": float(np.diff(tiers).mean()),
        "concordance": ladder.climb.concordance,
        "climbs_from": ladder.climbs_from,
        "training_games": ladder.reference.games,
    }
    is_compared = len(fetch(marts, _TIERS, [game.name, sources.ways])) > 0
    return {
        "ladders": [summary],
        "accuracy": _accuracy(_observations(marts, game, sources.rungs, columns), own),
        "ways": _ways(_observations(marts, game, sources.ways, columns)) if is_compared else [],
    }
