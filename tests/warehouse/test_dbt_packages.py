"""A game's dbt models come from its folder, or from the template."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import arena
import duckdb
import pytest
from helpers import ROOT
from mapped import Lake

from plylake.judges.lake import Limits, judge_moves
from plylake.rules.registry import installed, spec_of
from plylake.warehouse import dbt_packages
from plylake.warehouse.workspace import Workspace

# One takes Othello's place, so that it has rows. The other shares its folder and has no model.
PLUG_IN = """
    from dataclasses import replace
    from pathlib import Path

    from plylake.games.othello.spec import SPEC
    from plylake.rules.spec import GameSpec

    HERE = Path(__file__).parent
    OTHELLO = replace(SPEC, folder=HERE, thresholds={"blunder_loss": 50}, more_horizons=[7])
    NIM = GameSpec("nim", SPEC.rules, folder=HERE, facts={"left_even": bool})
"""
FEATURES = """
    {{ config(materialized='by_game') }}
    select game, source, game_id, ply, 2 * n_flipped as swing from {{ ref('stg_othello__facts') }}
"""
DESCRIBED = """
    models:
      - name: othello_move_features
        columns: [{name: swing, description: The change in the margin.}]
"""
OWN = """
    select (select count(*) from {{ source('lake', 'othello_facts') }}) as n_facts, count(*) as n
    from {{ ref('othello_move_features') }}
"""


@pytest.fixture(scope="module")
def marts(tmp_path_factory):
    """After a plain `dbt run`, in a workspace that `build` has never seen."""
    lake = Lake(folder := tmp_path_factory.mktemp("plugged"))
    lake.ingest(arena.GAMES, arena.games(0, 2))
    judge_moves(Workspace.open(lake.home), None, None, Limits(), "fast")
    lake.write("home/dbt/models/own.sql", OWN)
    lake.write("site/studio/__init__.py", PLUG_IN)
    lake.write("site/studio/dbt/models/othello_move_features.sql", FEATURES)
    lake.write("site/studio/dbt/models/schema.yml", DESCRIBED)
    lake.write("site/studio-1.dist-info/METADATA", "Name: studio\nVersion: 1\n")
    entries = "[plylake.games]\nothello = studio:OTHELLO\nnim = studio:NIM\n"
    lake.write("site/studio-1.dist-info/entry_points.txt", entries)
    shutil.copytree(ROOT / "dbt", folder / "dbt", ignore=shutil.ignore_patterns("target", "logs"))
    command = [Path(sys.executable).parent / "dbt", "run", "--select", "+package:plylake_othello"]
    command += ["own", "move_features", "--vars", "games: {othello: {blunder_loss: 2}}"]
    paths = os.pathsep.join(map(str, (folder / "site", ROOT)))
    environment = os.environ | {"PLYLAKE_HOME": str(lake.home), "PYTHONPATH": paths}
    done = subprocess.run(
        command, cwd=folder / "dbt", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "WARNING" not in done.stdout
    with duckdb.connect(lake.home / "warehouse.duckdb", read_only=True) as connection:
        yield connection


def test_a_plug_ins_features_are_averaged_over_the_values_of_n_in_its_spec(marts):
    # Every first move in Othello turns over one disc.
    query = "select distinct mean_swing from othello_observation_features where n_moves = 1"
    assert marts.sql(f"{query} and seat = 0").fetchall() == [(2,)]
    assert marts.sql("from othello_observation_features where n_moves = 7").fetchall()


def test_a_game_with_no_model_has_the_generic_features_and_its_facts(marts):
    means = [name for name in marts.sql("from nim_observation_features").columns if "mean" in name]
    generic = ["mean_n_legal", "mean_took_win", "mean_handed_win", "mean_missed_win"]
    assert means == [*generic, "mean_left_even"]
    assert marts.sql("select left_even, rating from nim_moves").fetchall() == []


def test_a_threshold_in_the_vars_overrules_the_spec_and_one_in_neither_has_a_default(marts):
    query = """
        select count(distinct is_blunder), bool_and(is_blunder = (loss >= 2)),
            bool_and(is_mistake = (loss >= 0.3))
        from move_features
    """
    assert marts.sql(query).fetchall() == [(2, True, True)]


def test_a_mean_has_the_description_of_its_feature(marts):
    query = "select distinct comment from duckdb_columns() where column_name = 'mean_swing'"
    assert marts.sql(query).fetchall() == [("Mean per move. The change in the margin.",)]


def test_a_users_model_reads_a_games_model_and_source(marts):
    ((n_facts, n_features),) = marts.sql("from own").fetchall()
    assert n_facts == n_features > 100


def test_a_game_that_is_gone_leaves_nothing_in_the_packages(tmp_path, monkeypatch):
    def mentions():
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        return [path for path in files if "othello" in f"{path.name} {path.read_text()}"]

    dbt_packages.write_packages(tmp_path)
    assert mentions()
    others = [spec for spec in installed() if spec is not spec_of("othello")]
    monkeypatch.setattr(dbt_packages, "installed", lambda: others)
    dbt_packages.write_packages(tmp_path)
    assert mentions() == []


def test_the_link_that_a_release_made_to_the_users_models_is_not_followed(tmp_path):
    (model := Lake(tmp_path).write("dbt/models/own.sql", OWN)).with_name("notes.txt").touch()
    (package := tmp_path / "dbt_packages" / "workspace").mkdir(parents=True)
    (package / "dbt").symlink_to("../../dbt")
    dbt_packages.write_packages(tmp_path)
    assert sorted(path.name for path in model.parent.iterdir()) == ["notes.txt", "own.sql"]
    assert [path.read_text() for path in package.rglob("*.sql")] == [model.read_text()]


def test_the_main_project_names_no_game():
    words = {spec.name.replace("_", ".") for spec in installed()} - {"go"}  # also a verb
    names = "|".join([*(rf"\b{word}" for word in words), r"\bgo_", "'go'"])
    folders = (ROOT / "dbt" / name for name in ("models", "macros", "tests", "game_template"))
    files = [ROOT / "dbt" / "dbt_project.yml", *(x for each in folders for x in each.rglob("*.*"))]
    assert [path.name for path in files if re.search(names, path.read_text(), re.I)] == []
