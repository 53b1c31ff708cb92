"""Marts that are brought up to date, a slice at a time, hold what a full build would."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime
from pathlib import Path

import arena
import duckdb
import psutil
import pytest
from helpers import plain_dbt
from mapped import Lake

from plylake import api
from plylake.judges.lake import Limits, judge_moves
from plylake.support.pools import cluster_pool
from plylake.support.workers import cluster_sharing, using
from plylake.warehouse.catalog import LakeFiles
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.increments import Increments, Model, slices
from plylake.warehouse.increments.cluster import Cluster
from plylake.warehouse.increments.edits import Edit
from plylake.warehouse.marts.builds import Parts, full_name
from plylake.warehouse.queries import read_build
from plylake.warehouse.workspace import Workspace

CLUB = arena.GAMES.replace("arena", "club") + "namespace: othello\n"
# It notes when each of its rows was computed.
STAMPED = """
    {{ config(materialized='SCOPE') }}
    select game, KEY, now() as computed_at from {{ ref('PARENT') }} group by game, KEY
"""
PLAIN = "{{ config(materialized='table') }} select game, game_id from {{ ref('stg_games') }}"
ON_IT = "{{ config(materialized='by_game') }} select *, 'opening' as part from {{ ref('plain') }}"
QUOTING = """
    {{ config(materialized='by_game') }}
    -- "warehouse"."main"."by_game" isn't read.
    select game, {{ ref('stg_games') }}.game_id, '{{ ref("stg_games") }}' as origin
    from {{ ref('stg_games') }}
"""
# Only dbt's own process can compute these.
HOMEBOUND = {
    "with_no_ref": "select game, game_id, (select count(*) from int_horizons) as n",
    "with_a_macro": "{{ config(pre_hook='create or replace macro cbrt(x) as 7') }} "
    "select game, game_id, cbrt(8) as n",
}
SCOPES = {
    "by_game": ("game_id", "stg_seats"),
    "by_player": ("player_id", "int_appearances"),
    "by_observation": ("observation_id", "int_observations"),
}


def differences(home, monkeypatch):
    shutil.copytree(home, anew := home.with_name("anew"))
    shutil.rmtree(anew / "builds")
    with monkeypatch.context() as whole:
        whole.delenv("PLYLAKE_SLICE_MOVES")
        rebuild_marts(Workspace.open(anew))
    full = arena.marts(anew)
    assert len(full["observation_features"]) > 100
    assert len(full["telemetry_features"]) > 10
    return set(arena.differing(arena.marts(home), full)) - SCOPES.keys()


def computed(home, scope, since):
    return len(api.sql(f"from {scope} where computed_at > ?", [since], home=home))


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("increments"))
    lake.ingest(arena.GAMES, arena.games(100, 70))
    lake.ingest(CLUB, arena.games(300, 8))
    lake.ingest(arena.DARTS, arena.throws(10, 30))
    for scope, (key, parent) in SCOPES.items():
        sql = STAMPED.replace("SCOPE", scope).replace("KEY", key).replace("PARENT", parent)
        lake.write(f"home/dbt/models/{scope}.sql", sql)
    lake.write("home/dbt/models/plain.sql", PLAIN), lake.write("home/dbt/models/on_it.sql", ON_IT)
    lake.write("home/dbt/models/quoting.sql", QUOTING)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLYLAKE_SLICE_MOVES", "3000")
        api.build(judge="rules", home=lake.home)
        yield lake.home


@pytest.fixture
def lake(lake, built_once):
    shutil.copytree(built_once, lake.home, symlinks=True)
    return lake


def test_new_late_corrected_and_removed_games_end_in_the_marts_of_a_full_build(lake, monkeypatch):
    started = datetime.now(UTC)
    lake.ingest(arena.GAMES, arena.games(200, 1))
    lake.ingest(arena.GAMES, arena.games(0, 1))  # older than all the others
    lake.ingest(arena.DARTS, arena.throws(0, 1) + arena.throws(40, 2))
    lake.ingest(arena.GAMES, [arena.games(500, 1)[0] | {"id": "m150"}], replace=True)
    assert judge_moves(Workspace.open(lake.home), None, None, Limits()) <= 3 * 60
    api.compact(home=lake.home)
    with ThreadPoolExecutor(1) as pool:
        counts = set(lake.rows("select count(*) from by_game"))
        building = pool.submit(api.remove, "club", home=lake.home)  # which builds too
        while not wait([building], 2).done:
            counts.update(lake.rows("select count(*) from by_game"))
    building.result()
    counts.update(lake.rows("select count(*) from by_game"))
    assert counts == {(78 + 30,), (72 + 33,)}
    assert computed(lake.home, "by_game", started) == 3 + 3
    assert differences(lake.home, monkeypatch) == set()


def test_so_do_a_late_rating_list_and_a_new_judge_by_a_plain_dbt_run(lake, monkeypatch):
    lake.ingest(arena.RATINGS, arena.ratings(30))
    judge_moves(Workspace.open(lake.home), None, None, Limits(games_per_player=3), "fast")
    plain_dbt(lake.home, "run", "--select", "+seat_ratings", clone=True)  # the rest catch up later
    plain_dbt(lake.home, "run", clone=True)
    assert lake.rows("select distinct judge like 'fast%' from stg_othello__facts") == [(True,)]
    assert differences(lake.home, monkeypatch) == set()


def kill_a_busy_worker(cluster, home, building):
    """While a model is under way."""
    with cluster.get_client() as client:
        processes = client.run(os.getpid)
        while not building.done():
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and any((home / "builds" / "dealt").rglob("*.parquet")):
                psutil.Process(processes[busy[0]]).kill()
                return True
            time.sleep(0.01)
    return False


def test_so_does_a_build_on_a_cluster_that_loses_a_worker(lake, cluster, monkeypatch):
    for name, select in HOMEBOUND.items():
        sql = "{{ config(materialized='by_game') }} " + select + " from {{ ref('stg_games') }}"
        lake.write(f"home/dbt/models/{name}.sql", sql)
    lake.ingest(arena.GAMES, [*arena.games(0, 1), *arena.games(200, 60)])
    lake.ingest(arena.DARTS, arena.throws(0, 1) + arena.throws(40, 2))
    lake.ingest(arena.GAMES, [arena.games(500, 1)[0] | {"id": "m151"}], replace=True)
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(api.build, cluster=cluster.scheduler_address, home=lake.home)
        assert kill_a_busy_worker(cluster, lake.home, building)
        building.result()
    log = (lake.home / "scratch" / "dbt_logs" / "dbt.log").read_text()
    assert set(re.findall(r"(\w+) is computed here", log)) == HOMEBOUND.keys()
    assert lake.rows("select distinct n from with_a_macro") == [(7,)]
    with read_build(workspace := Workspace.open(lake.home)) as (_, build):
        assert {path.name for path in workspace.builds.rglob("*.parquet")} == build.files()
    assert differences(lake.home, monkeypatch) == set()


def test_the_marts_stay_at_home_if_a_worker_cannot_write_there(cluster, tmp_path, caplog):
    with using(None, cluster.scheduler_address), cluster.get_client() as client:
        assert cluster_sharing(tmp_path)
        client.run(os.chdir, str(tmp_path.parent))  # so that this path is another there
        assert not cluster_sharing(Path("builds"))
    assert "cannot write in the workspace" in caplog.text
    with cluster_pool(cluster.scheduler_address) as pool:  # as if it had joined later
        late = Cluster(pool, Parts(Workspace(tmp_path)), Path("dealt"), 10**9, print)
        with pytest.raises(api.PlylakeError, match="cannot write in the workspace"):
            late.rows(duckdb.connect(), ["select 1"])


@pytest.mark.slow
def test_a_plain_dbt_run_needs_no_rows(home):
    plain_dbt(Workspace.create(home).root, "run", "--select", "+observation_features")
    assert api.sql("select count(*) from observation_features", home=home).item() == 0


def test_a_tables_name_in_a_string_or_a_comment_is_left_as_it_is(lake):
    query = "select origin, count(*) from quoting group by origin"
    assert lake.rows(query) == [('"warehouse"."main"."stg_games"', 78 + 30)]


@pytest.mark.parametrize(("name", "size"), [("int_starts", 100), ("observation_features", 1200)])
def test_slices_halved_for_memory_and_dealt_out_give_the_same_rows(lake, name, size, monkeypatch):
    monkeypatch.setattr(slices, "MOST_PASSES", 1.5)
    failures, replace = [duckdb.OutOfMemoryException("full")], Edit.replace

    def once_too_large(*given):
        replace(*given)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(Edit, "replace", once_too_large)
    workspace = Workspace.open(lake.home)
    with read_build(workspace) as (connection, build):
        node, before = build.nodes[f"model.plylake.{name}"], build.marts[full_name(name)]
        files = Parts(workspace), LakeFiles(workspace)
        increments = Increments(connection, *files, build, size, lake.folder / "dealt")
        increments.update(Model(name, "main", node.sql, node.materialized, full=True))
    after = build.marts[full_name(name)]
    assert (after is before, failures) == (False, [])
    assert (after.parts, after.state.logs) == (before.parts, [])


@pytest.mark.slow
def test_one_new_game_computes_only_the_rows_that_depend_on_it(lake):
    started = datetime.now(UTC)
    lake.ingest(arena.GAMES, arena.games(200, 1))
    api.build(home=lake.home)
    assert [computed(lake.home, scope, started) for scope in ("by_game", "by_player")] == [1, 2]
    assert 0 < computed(lake.home, "by_observation", started) <= 2 * 11 + 2 * 4 * 3
