"""Before a model is saved, try its features the way `estimate` will compute them.

A few of the ladder's games are cut off after the observed moves, and lose their results, ratings
and every other game. A feature that then changes was reading something that it must not.
"""

import numpy as np
import polars as pl

from plylake.rules.registry import spec_of
from plylake.skill.marts import GameMarts
from plylake.skill.regression import features_of
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import fetch
from plylake.warehouse.features import FeatureSql
from plylake.warehouse.memory import first_features
from plylake.warehouse.schema import RECORDED, Tables

GAMES = 40
MOST_STEPS = {"move": 12, "game": 3}

_OBSERVATIONS = f"""
    select observation_id, player_id, game_id, seat, n_moves, judge
    from int_observations join (select game_id, source_order from games) using (game_id)
    where game = $game and source = $source and first_career_move_no = 1 and n_moves <= $most
        and n_whole_games is null
    qualify n_moves = max(n_moves) over ()
    order by source_order, seat limit {2 * GAMES}
"""
_CUTS = """
    select move_game_id as game_id, max(ply) as last_ply from observed_moves
    where observation_id in $observations group by move_game_id
"""
_STEPS = """
    select steps.* exclude (game, source, unit, judge)
    from int_career_steps as steps join int_observations using (game, source, player_id)
    where observation_id in $observations and career_move_no <= n_moves
"""
_FINISHED = """
    select distinct move_game_id as game_id, move_seat as seat from observed_games
    where observation_id in $observations
"""


def _known_by_then(telemetry: pl.DataFrame, finished: pl.DataFrame) -> pl.DataFrame:
    """A metric of a whole seat or game exists only once that game is over."""
    whole = telemetry.filter(pl.col("ply").is_null())
    of_seats = whole.join(finished, ["game_id", "seat"], "semi")
    of_games = whole.filter(pl.col("seat").is_null()).join(finished, "game_id", "semi")
    return pl.concat([telemetry.drop_nulls("ply"), of_seats, of_games])


def check_leakage(marts: GameMarts, sql: FeatureSql, source: str) -> None:
    connection, game, unit = marts.connection, marts.game, marts.unit
    chosen = marts.fetch(_OBSERVATIONS, source=source, most=MOST_STEPS[unit])
    if chosen.is_empty():  # the user's own horizons are all larger
        return
    observations = {"observations": chosen["observation_id"].to_list()}
    cuts = fetch(connection, _CUTS, observations)

    def rows_of(table: str) -> pl.DataFrame:
        query = f"select * exclude (game, source, batch) from lake.{table} where game_id in ?"
        rows = fetch(connection, query, [cuts["game_id"].to_list()])
        if "ply" not in rows:
            return rows
        seen = (pl.col("ply") <= pl.col("last_ply")).fill_null(True)
        return rows.join(cuts, "game_id").filter(seen).drop("last_ply")

    tables: Tables = {name: rows_of(name) for name in RECORDED if name != "telemetry"}
    finished = fetch(connection, _FINISHED, observations)
    tables["telemetry"] = _known_by_then(rows_of("telemetry"), finished)
    if (judge := chosen["judge"][0]) is not None:
        facts = f"{game}_facts" if spec_of(game).facts else "facts"
        tables["facts"] = rows_of(facts).filter(judge=judge)
    if marts.policy:
        tables["policy_facts"] = rows_of("policy_facts").filter(policy=marts.policy)
    steps = fetch(connection, _STEPS, observations)
    again = first_features(sql, game, tables, unit, chosen, steps).struct.unnest()
    stored = features_of(marts.with_features(chosen, sql.columns))
    differing = [
        name
        for name in sql.columns
        if not np.allclose(stored[name], again[name], rtol=1e-4, atol=1e-6, equal_nan=True)
    ]
    if differing:
        raise PlylakeError(
            f"{', '.join(differing)} cannot be computed from a player's observed {unit}s alone. A "
            "feature may not use ratings, results, `not_features`, later moves or other games. "
            "Change it, or leave it out with --features."
        )
