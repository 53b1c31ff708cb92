"""Turn moves into facts. `build` and `estimate` both come through here."""

from collections.abc import Callable
from itertools import product

import numpy as np
import polars as pl

from plylake.judges.protocol import Cases, Judge
from plylake.rules.facts import rule_facts
from plylake.rules.record_replay import described, replay_stored
from plylake.rules.records import TELEMETRY
from plylake.warehouse.batches import no_rows
from plylake.warehouse.schema import Tables


def _condition(name: str, seat: int) -> str:
    return f"condition {seat} {name}"


def _conditions(judge: Judge, tables: Tables) -> pl.DataFrame:
    """A row for each game. What a seat's telemetry states goes before a tag."""
    games, seats = tables["games"], range(judge.game.seats)
    for name, seat in product(judge.conditions, seats):
        stated = tables.get("telemetry", no_rows("telemetry"))
        stated = stated.filter(pl.col("ply").is_null(), name=name, seat=seat)
        stated = stated["game_id", "value"].unique("game_id", keep="first")
        tagged = pl.col("tags").map.get(name).cast(pl.Float64, strict=False)
        games = games.join(stated, "game_id", "left")
        games = games.with_columns(pl.coalesce("value", tagged).alias(_condition(name, seat)))
        games = games.drop("value")
    return games.select("game_id", pl.col("^condition .*$"))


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
    if judge.conditions and "games" in tables:
        moves = moves.join(_conditions(judge, tables), "game_id", "left", maintain_order="left")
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

    Without the columns from `with_context`, games start as usual and nothing is stated of them.
    """
    game, wanted = judge.game, moves["wanted"].to_numpy()
    cases = Cases(
        positions=replay_stored(game, moves),
        played=moves["action"].to_numpy(),
        opens_game=moves["ply"].to_numpy() == 0,
        wanted=wanted,
        telemetry={name: _numbers(moves, TELEMETRY + name) for name in judge.telemetry},
        conditions={
            name: np.column_stack([_numbers(moves, _condition(name, x)) for x in range(game.seats)])
            for name in judge.conditions
        },
    )
    columns = columns_of(judge, cases, advance)
    facts = moves["game_id", "ply"].filter(moves["wanted"])
    facts = facts.with_columns(judge=pl.lit(judge.version)).hstack(
        [pl.Series(name, values, nan_to_null=True) for name, values in columns.items()]
    )
    if "best_action" not in facts:
        return facts
    return facts.with_columns(best_move=described(facts["best_action"], game.notation))
