"""Turn moves into facts. `build` and `estimate` both come through here."""

from collections.abc import Callable

import numpy as np
import polars as pl

from plylake.judges.protocol import Cases, Judge
from plylake.rules.facts import rule_facts
from plylake.rules.record_replay import described, replay_stored
from plylake.rules.records import TELEMETRY
from plylake.warehouse.schema import Tables


def with_context(judge: Judge, moves: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """Add what `facts_of` can use of the tables `games` and `telemetry`, where they are given."""
    if (
        "setup" not in moves
        and "setup" in tables.get("games", ())
        and tables["games"]["setup"].count()
    ):
        setups = tables["games"]["game_id", "setup"]
        moves = moves.join(setups, "game_id", "left", maintain_order="left")
    for name in judge.telemetry if "telemetry" in tables else ():
        stated = tables["telemetry"].filter(name=name)
        stated = stated.select("game_id", "ply", pl.col("value").alias(TELEMETRY + name))
        moves = moves.join(stated, ["game_id", "ply"], "left", maintain_order="left")
    return moves


def _numbers(moves: pl.DataFrame, name: str) -> np.ndarray:
    if name not in moves:
        return np.full(len(moves), np.nan)
    return moves[name].cast(pl.Float64).to_numpy()


def columns_of(
    judge: Judge, cases: Cases, advance: Callable[[int], None] = lambda _: None
) -> dict[str, np.ndarray]:
    """What the rules and the judge say of the wanted moves, with NaN for what is not known."""
    by_rules = rule_facts(judge.game, cases.positions[cases.wanted], cases.played[cases.wanted])
    return by_rules | judge.facts(cases, advance)


def facts_of(
    judge: Judge, moves: pl.DataFrame, advance: Callable[[int], None] = lambda _: None
) -> pl.DataFrame:
    """The facts of the rows marked `wanted`. `moves` holds games from ply 0, in order.

    Without the columns from `with_context`, games start as usual and have no stated evaluations.
    """
    game, wanted = judge.game, moves["wanted"].to_numpy()
    cases = Cases(
        positions=replay_stored(game, moves),
        played=moves["action"].to_numpy(),
        opens_game=moves["ply"].to_numpy() == 0,
        wanted=wanted,
        telemetry={name: _numbers(moves, TELEMETRY + name) for name in judge.telemetry},
    )
    columns = columns_of(judge, cases, advance)
    facts = moves["game_id", "ply"].filter(moves["wanted"])
    facts = facts.with_columns(judge=pl.lit(judge.version)).hstack(
        [pl.Series(name, values, nan_to_null=True) for name, values in columns.items()]
    )
    if "best_action" not in facts:
        return facts
    return facts.with_columns(best_move=described(facts["best_action"], game.notation))
