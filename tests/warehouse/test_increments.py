"""Marts that are brought up to date, a slice at a time, hold what a full build would."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import arena
import duckdb
import pytest
from helpers import ROOT
from mapped import Lake

from plylake import api
from plylake.judges.lake import Limits, judge_moves
from plylake.rules.registry import installed
from plylake.warehouse import dbt_runner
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
SCOPES = {
    "by_game": ("game_id", "stg_seats"),
    "by_player": ("player_id", "int_appearances"),
    "by_observation": ("observation_id", "int_observations"),
}


# The other games' marts are made in the same way, and these lakes have no rows for them.
OTHERS = {spec.shared_marts or spec.name for spec in installed() if spec.rules} - {"othello"}
EXCLUDED = ["--exclude", "plylake.marts.baseline+", *(f"package:plylake_{x}+" for x in OTHERS)]


def differences(home, monkeypatch):
    with monkeypatch.context() as whole:
        whole.delenv("PLYLAKE_SLICE_MOVES")
        with dbt_runner.draft_marts(Workspace.open(home), "In full", "run", full=True) as draft:
            full = arena.marts(draft.parent)
    assert len(full["observation_features"]) > 100
    assert len(full["telemetry_features"]) > 10
    return set(arena.differing(arena.marts(home), full)) - SCOPES.keys()


def computed_last(home, scope):
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as marts:
        latest = f"from {scope} qualify computed_at = max(computed_at) over ()"
        return len(marts.execute(latest).fetchall())


def plain_dbt_run(home, *selection):
    project = home.parent / "dbt"
    shutil.copytree(ROOT / "dbt", project, ignore=shutil.ignore_patterns("target", "logs"))
    command = [Path(sys.executable).parent / "dbt", "run", *selection]
    environment = os.environ | {"PLYLAKE_HOME": str(home)}
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    lake, dbt = Lake(tmp_path_factory.mktemp("increments")), dbt_runner._dbt
    lake.ingest(arena.GAMES, arena.games(100, 70))
    lake.ingest(CLUB, arena.games(300, 8))
    lake.ingest(arena.DARTS, arena.throws(10, 30))
    for scope, (key, parent) in SCOPES.items():
        sql = STAMPED.replace("SCOPE", scope).replace("KEY", key).replace("PARENT", parent)
        lake.write(f"home/dbt/models/{scope}.sql", sql)
    lake.write("home/dbt/models/plain.sql", PLAIN), lake.write("home/dbt/models/on_it.sql", ON_IT)
    lake.write("home/dbt/models/quoting.sql", QUOTING)

    def with_fewer_models(workspace, settings, arguments, advance):
        dbt(workspace, settings, [*arguments, *EXCLUDED], advance)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLYLAKE_SLICE_MOVES", "3000")
        patch.setattr(dbt_runner, "_dbt", with_fewer_models)
        api.build(judge="rules", home=lake.home)
        yield lake.home


@pytest.fixture
def lake(lake, built_once):
    shutil.copytree(built_once, lake.home, symlinks=True)
    return lake


def test_new_late_corrected_and_removed_games_end_in_the_marts_of_a_full_build(lake, monkeypatch):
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
    assert computed_last(lake.home, "by_game") == 3 + 3
    assert differences(lake.home, monkeypatch) == set()


def test_so_do_a_late_rating_list_and_a_new_judge_by_a_plain_dbt_run(lake, monkeypatch):
    lake.ingest(arena.RATINGS, arena.ratings(30))
    judge_moves(Workspace.open(lake.home), None, None, Limits(games_per_player=3), "fast")
    plain_dbt_run(lake.home, *EXCLUDED)
    assert lake.rows("select distinct judge like 'fast%' from stg_othello__facts") == [(True,)]
    assert differences(lake.home, monkeypatch) == set()


@pytest.mark.slow
def test_a_plain_dbt_run_needs_no_rows(home):
    plain_dbt_run(Workspace.create(home).root, "--select", "+observation_features")
    assert api.sql("select count(*) from observation_features", home=home).item() == 0


def test_a_tables_name_in_a_string_or_a_comment_is_left_as_it_is(lake):
    query = "select origin, count(*) from quoting group by origin"
    assert lake.rows(query) == [('"warehouse"."main"."stg_games"', 78 + 30)]


def test_a_failed_build_names_the_model_and_leaves_the_marts(lake):
    lake.ingest(arena.GAMES, arena.games(200, 1))
    lake.write("home/dbt/models/broken.sql", "select nonsense from {{ ref('by_game') }}")
    with pytest.raises(api.PlylakeError, match=r"broken.*nonsense"):
        api.build(home=lake.home)
    assert lake.rows("select count(*) from by_game") == [(78 + 30,)]


@pytest.mark.slow
def test_one_new_game_computes_only_the_rows_that_depend_on_it(lake):
    lake.ingest(arena.GAMES, arena.games(200, 1))
    api.build(home=lake.home)
    assert [computed_last(lake.home, scope) for scope in ("by_game", "by_player")] == [1, 2]
    assert 0 < computed_last(lake.home, "by_observation") <= 2 * 11 + 2 * 4 * 3
