"""A study's scores, from the marts."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from plylake.ladders.checkpoints import CheckpointLadder
from plylake.rules.interface import Game
from plylake.skill.marts import GameMarts
from plylake.skill.observations import agents_in
from plylake.skill.regression import only_features
from plylake.skill.scoring import mapped, tiers
from plylake.warehouse.catalog import Connection
from plylake.warehouse.features import with_features
from plylake.warehouse.studies import Sources

SPLITS = ("opponent", "agent", "family")
HEADLINES = (1, 20)  # the values of N at which ladder kinds are compared and labels are shuffled
SHUFFLES = 3

_OWN = '_observation_features"'  # how the name of a game's own mart ends
_REFERENCE = dict.fromkeys(("mean_agreement", "mean_regret"), "reference_features")
# The study compares games on the plain measures of loss. These are tuned for rating people.
_FOR_PEOPLE = re.compile(r"^mean_(capped_loss|excess_loss|\w+_log_likelihood|log_think_time)$")
_PLACES = """
    select observation_id, first_career_move_no as first_move, dials['run'] as run,
        dials['rung']::bigint as rung
    from int_observations join tiers using (game, source, player_id)
    where game = $game and source = $source
"""
_TIERS = """
    select avg(rating) from tiers where game = $game and source = $source group by tier
    order by tier
"""


def _observations(marts: GameMarts, source: str, columns: Mapping[str, str]) -> pl.DataFrame:
    rows = agents_in(marts, source).join(marts.fetch(_PLACES, source=source), "observation_id")
    return with_features(marts.connection, columns, tiers.apart(rows))


def _accuracy(rungs: pl.DataFrame, own: list[str]) -> list[dict[str, Any]]:
    at = {rows["n_moves"][0]: rows for rows in rungs.partition_by("n_moves")}
    jobs = list(product(at, ("all", "own"), SPLITS, ["measured"]))
    jobs += product(sorted(at.keys() & HEADLINES), ["all"], SPLITS, ["shuffled"])

    def score(job: tuple[int, str, str, str]) -> dict[str, Any]:
        n_moves, features, split, labels = job
        rows = at[n_moves]
        trials = [only_features(rows, own) if features == "own" else rows]
        if labels == "shuffled":
            trials = [tiers.with_shuffled_tiers(rows, seed) for seed in range(SHUFFLES)]
        guessed = [tiers.likeliest_tiers(t, tiers.folds(t, split)) for t in trials]
        found = tiers.accuracy(pl.concat(t["tier"] for t in trials), np.concatenate(guessed))
        keys = {"n_moves": n_moves, "features": features, "split": split, "labels": labels}
        return keys | found._asdict() | {"n_observations": len(rows)}

    return mapped("Telling the tiers with LightGBM", score, jobs)


def _ladder_kinds(agents: pl.DataFrame) -> list[dict[str, Any]]:
    # Sixths of all the kinds together could leave one without some tier.
    agents = agents.with_columns(tier="rung")

    def score(job: tuple[int, str]) -> list[dict[str, Any]]:
        n_moves, kind = job
        return [
            {"n_moves": n_moves, "trained_on": kind, "tested_on": tested, "split": split}
            | found._asdict()
            for split, tested, found in tiers.across_families(agents.filter(n_moves=n_moves), kind)
        ]

    jobs = product(sorted({*agents["n_moves"]} & {*HEADLINES}), agents["family"].unique().sort())
    tables = mapped("Training on each ladder kind and testing on the others", score, list(jobs))
    return [row for rows in tables for row in rows]


def score_study(
    connection: Connection, game: Game, sources: Sources, ladder: CheckpointLadder
) -> dict[str, list[dict[str, Any]]]:
    """The rows of each of the study's tables. A game's own features need no judge or reference."""
    marts = GameMarts(connection, game.name)
    own = [name for name, relation in marts.columns.items() if relation.endswith(_OWN)]
    columns = {name: home for name, home in marts.columns.items() if not _FOR_PEOPLE.search(name)}
    columns |= _REFERENCE
    means = marts.fetch(_TIERS, source=sources.rungs).to_series().to_numpy()
    summary = {
        "elo_range": ladder.climb.elo_range,
        "tier_gap": float(np.diff(means).mean()),
        "concordance": ladder.climb.concordance,
        "climbs_from": ladder.climbs_from,
        "training_games": ladder.reference.games,
    }
    is_compared = len(marts.fetch(_TIERS, source=sources.ways)) > 0
    return {
        "ladders": [summary],
        "accuracy": _accuracy(_observations(marts, sources.rungs, columns), own),
        "ways": _ladder_kinds(_observations(marts, sources.ways, columns)) if is_compared else [],
    }
