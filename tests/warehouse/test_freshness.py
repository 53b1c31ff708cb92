"""When a build may leave dbt unstarted. dbt is stood in for, since only its starting matters."""

import os

import duckdb
import pytest
from logs import play, skills, store

from plylake import api
from plylake.warehouse import dbt_runner
from plylake.warehouse.workspace import Workspace


@pytest.fixture
def workspace(home, monkeypatch):
    def dbt(_workspace, settings, *_):
        duckdb.connect(settings["PLYLAKE_DATABASE"]).close()

    monkeypatch.setattr(dbt_runner, "_dbt", dbt)
    workspace = Workspace.create(home)
    assert [api.build(home=home).ran_dbt for _ in range(2)] == [True, False]
    return workspace


def model(workspace, sql):
    (workspace.root / "dbt" / "models" / "own.sql").write_text(sql)


CHANGES = {
    "games": lambda x: store(x, "duel", play(skills("person", 4), rounds=1, seats=2)),
    "a model": lambda x: model(x, "select 1 as one from {{ ref('stg_games') }}"),
    "a plain dbt run": lambda x: os.utime(x.database, (0, 0)),
    "no marts": lambda x: x.database.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_dbt_starts_once_for_each_change(workspace, change):
    CHANGES[change](workspace)
    assert [dbt_runner.rebuild_marts(workspace) for _ in range(2)] == [True, False]
    assert dbt_runner.rebuild_marts(workspace, test=True)
    assert dbt_runner.rebuild_marts(workspace, full=True)


@pytest.mark.parametrize(
    "sql", ["from read_csv('a.csv')", "FROM 'a.csv'", "select current_date", "{{ env_var('A') }}"]
)
def test_a_model_that_reads_more_than_the_lake_is_always_run(workspace, sql):
    model(workspace, sql)
    assert [dbt_runner.rebuild_marts(workspace) for _ in range(2)] == [True, True]


def test_games_that_arrive_while_dbt_runs_are_built_next_time(workspace, monkeypatch):
    dbt = dbt_runner._dbt
    with monkeypatch.context() as patch:
        patch.setattr(dbt_runner, "_dbt", lambda *x: (dbt(*x), CHANGES["games"](workspace)))
        dbt_runner.rebuild_marts(workspace, full=True)
    assert dbt_runner.rebuild_marts(workspace)
