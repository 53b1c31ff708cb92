"""Marts that are brought up to date, a slice at a time, hold what a full build would."""

from concurrent.futures import ThreadPoolExecutor, wait

import arena
import duckdb
import pytest

from plylake import api
from plylake.warehouse.dbt_runner import draft_marts
from plylake.warehouse.workspace import Workspace
from plylake.workflows.judge_lake import judge_moves
from plylake.workflows.pending import Limits

pytestmark = pytest.mark.slow

CLUB = arena.GAMES.replace("arena", "club")
# It notes when each of its rows was computed.
STAMPED = """
    {{ config(materialized='SCOPE') }}
    select game, KEY, now() as computed_at from {{ ref('PARENT') }} group by game, KEY
"""
PLAIN = "{{ config(materialized='table') }} select game, game_id from {{ ref('stg_games') }}"
ON_IT = "{{ config(materialized='by_game') }} select *, 'opening' as part from {{ ref('plain') }}"
SCOPES = {
    "by_game": ("game_id", "stg_seats"),
    "by_player": ("player_id", "int_appearances"),
    "by_observation": ("observation_id", "int_observations"),
}


def differences(home, monkeypatch):
    with monkeypatch.context() as whole:
        whole.delenv("PLYLAKE_SLICE_MOVES")
        with draft_marts(Workspace.open(home), "In full", "run", full=True) as draft:
            full = arena.marts(draft.parent)
    assert len(full["observation_features"]) > 100
    assert len(full["telemetry_features"]) > 10
    return set(arena.differing(arena.marts(home), full)) - SCOPES.keys()


def computed_last(home, scope):
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as marts:
        latest = f"from {scope} qualify computed_at = max(computed_at) over ()"
        return len(marts.execute(latest).fetchall())


@pytest.fixture
def lake(lake, monkeypatch):
    """Built once."""
    monkeypatch.setenv("PLYLAKE_SLICE_MOVES", "3000")
    lake.ingest(arena.GAMES, arena.games(100, 70))
    lake.ingest(CLUB, arena.games(300, 8))
    lake.ingest(arena.DARTS, arena.throws(10, 30))
    for scope, (key, parent) in SCOPES.items():
        sql = STAMPED.replace("SCOPE", scope).replace("KEY", key).replace("PARENT", parent)
        lake.write(f"home/dbt/models/{scope}.sql", sql)
    lake.write("home/dbt/models/plain.sql", PLAIN), lake.write("home/dbt/models/on_it.sql", ON_IT)
    api.build(judge="rules", home=lake.home)
    return lake


def test_new_late_corrected_and_removed_games_end_in_the_marts_of_a_full_build(lake, monkeypatch):
    lake.ingest(arena.GAMES, arena.games(200, 1))
    api.compact(home=lake.home)
    with ThreadPoolExecutor(1) as pool:
        building, counts = pool.submit(api.build, home=lake.home), set()
        while not building.done():
            counts.update(lake.rows("select count(*) from game_features"))
            wait([building], 1)
    counts.update(lake.rows("select count(*) from game_features"))
    assert building.result().judged <= 60
    assert counts == {(2 * 78,), (2 * 79,)}
    assert [computed_last(lake.home, scope) for scope in ("by_game", "by_player")] == [1, 2]
    assert 0 < computed_last(lake.home, "by_observation") <= 2 * 11 + 2 * 4 * 3

    lake.ingest(arena.GAMES, arena.games(0, 2))  # older than all the others
    lake.ingest(arena.DARTS, arena.throws(0, 1) + arena.throws(40, 2))
    lake.ingest(arena.GAMES, [arena.games(500, 1)[0] | {"id": "m150"}], replace=True)
    judge_moves(Workspace.open(lake.home), None, None, Limits())
    api.remove("club", home=lake.home)
    assert differences(lake.home, monkeypatch) == set()


def test_so_do_a_late_rating_list_and_a_new_judge(lake, monkeypatch):
    lake.ingest(arena.RATINGS, arena.ratings(30))
    api.build(judge="fast", games_per_player=3, home=lake.home)
    assert differences(lake.home, monkeypatch) == set()
