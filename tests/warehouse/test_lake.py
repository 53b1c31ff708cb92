import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import arena
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import random_othello, write_wthor, wthor_record

from plylake import api
from plylake.warehouse import ids
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch

# Users' queries depend on these names.
PROMISED = {
    "games": "game_id source_game_id match_id played_at setup n_moves ending tags",
    "seats": "game_id seat team player_id is_agent rating payoff score",
    "moves": "game_id ply seat player_id is_agent kind move_no action notation chance think_ms "
    "clock_ms",
    "telemetry": "player_id game_id ply name value",
    "ratings": "player_id as_of rating method",
    "rejects": "file position reason",
    "othello_facts": "game_id ply position_key best_move loss judge",
}
REJECT = {"file": ["a"], "position": [1], "reason": ["why"]}


@pytest.fixture
def games(tmp_path):
    return write_wthor(tmp_path / "in", [wthor_record(game) for game in random_othello(20)])


def count(table, home):
    return api.sql(f"select count(*) from {table}", home=home).item()


@pytest.mark.parametrize("table", PROMISED)
def test_an_empty_lake_has_every_table_with_its_columns(home, table):
    Workspace.create(home)
    columns = api.sql(f"from {table}", home=home).columns
    assert {"game", "source", *PROMISED[table].split()} <= set(columns)


def test_agents_and_people_share_one_schema_in_plain_zstd_parquet(built, monkeypatch):
    files = [pq.ParquetFile(path) for path in built.glob("lake/*/*/*/moves.parquet")]
    assert len(files) == 2
    assert files[0].schema_arrow == files[1].schema_arrow
    assert {file.metadata.row_group(0).column(0).compression for file in files} == {"ZSTD"}
    monkeypatch.chdir(built)
    query = "select distinct source, is_agent from 'lake/*/*/*/moves.parquet' order by all"
    assert duckdb.sql(query).fetchall() == [("quick", True), ("wthor", False)]


@pytest.mark.parametrize(
    "change", [{"position": [2.6]}, {"position": ["x"]}, {"reason": [None]}, {"extra": [1]}]
)
def test_rows_that_break_the_schema_commit_nothing(home, change):
    workspace = Workspace.create(home)
    with pytest.raises(ValueError), new_batch(workspace, "othello", "test") as writer:
        writer.add({"rejects": pl.DataFrame(REJECT)})
        writer.add({"rejects": pl.DataFrame({**REJECT, **change})})
    assert count("rejects", home) == 0


def test_a_players_telemetry_is_stored_once_for_each_date(home):
    rows = pl.DataFrame(
        {
            "player_id": 1,
            "as_of": [None, datetime(2020, 1, 1), datetime(2021, 1, 1)],
            "name": "apm",
            "value": 9.5,
        }
    )
    for _ in range(2):
        with new_batch(Workspace.create(home), "starcraft", "logs") as writer:
            writer.add({"telemetry": rows.with_columns(is_feature=True)})
    assert count("telemetry", home) == 3


def test_a_killed_ingest_leaves_nothing_and_can_be_run_again(home, games):
    script = (
        "import os, sys; from plylake.warehouse import drafts;"
        "from plylake.workflows import ingest;"
        "drafts.sync = lambda _: os.kill(os.getpid(), 9);"
        "ingest.ingest('wthor', sys.argv[1], home=sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", script, games, home]).returncode == -signal.SIGKILL
    assert count("games", home) == count("moves", home) == 0
    assert api.ingest("wthor", games, home=home).stored == 20


def test_ingests_at_once_store_each_game_once(home, games):
    with ThreadPoolExecutor(3) as pool:
        stored = pool.map(lambda _: api.ingest("wthor", games, home=home).stored, range(3))
    assert sorted(stored) == [0, 0, 20]
    assert count("seats", home) == 40


def test_names_are_hashed_under_each_workspaces_own_secret(tmp_path, games):
    ids = []
    for home in (tmp_path / "a", tmp_path / "b"):
        api.ingest("wthor", games, home=home)
        ids.append(api.sql("select distinct player_id from seats where seat = 0", home=home).item())
        assert api.sql("select player_id('wof', 'ABERG, Eva')", home=home).item() == ids[-1]
        stored = [str(pq.ParquetFile(path).read().to_pydict()) for path in home.rglob("*.parquet")]
        assert "berg" not in "".join(stored)
    assert ids[0] != ids[1]


def test_names_can_be_kept_later_without_changing_any_id(home, games):
    api.ingest("wthor", games, home=home)
    api.ingest("wthor", games, keep_names=True, home=home)
    query = "select distinct name from seats join players using (player_id) order by seat"
    assert api.sql(query, home=home)["name"].to_list() == ["Åberg Eva", "Brandt Otto"]


def test_a_lost_secret_is_not_silently_replaced(home, games):
    api.ingest("wthor", games, home=home)
    (home / "id_secret").unlink()
    with pytest.raises(api.PlylakeError, match="id_secret"):
        api.ingest("wthor", games, home=home)


@pytest.mark.parametrize(("version", "way_out"), [(99, "Upgrade plylake"), (1, "new workspace")])
def test_a_workspace_of_a_format_that_cannot_be_read_is_refused(home, version, way_out):
    Workspace.create(home)
    (home / "workspace.json").write_text(f'{{"format_version": {version}}}')
    with pytest.raises(api.PlylakeError, match=way_out):
        api.sql("from games", home=home)


def test_a_workspace_under_a_folder_that_looks_like_a_partition_is_refused(tmp_path, games):
    with pytest.raises(api.PlylakeError, match="source=x"):
        api.ingest("wthor", games, home=tmp_path / "source=x" / "home")


def test_a_damaged_file_is_named(home, games):
    api.ingest("wthor", games, home=home)
    next(home.rglob("moves.parquet")).write_bytes(b"damaged" * 9)
    with pytest.raises(api.PlylakeError, match=r"cannot be read.*moves\.parquet"):
        api.build(home=home)


def test_words_that_are_written_as_codes_read_back_as_plain_text(lake):
    lake.ingest(arena.GAMES, arena.games(0, 30, players=4))
    (file,) = lake.home.glob("lake/*/*/*/moves.parquet")
    assert pq.read_schema(file).field("notation").type == pa.string()
    assert pl.read_parquet(file).schema["notation"] == pl.String
    assert duckdb.sql(f"select typeof(kind) from '{file}'").fetchall()[0] == ("VARCHAR",)


def test_ids_of_a_column_are_those_of_each_value():
    names, secret = pl.Series(["wren", "Moss_7", "a" * 200]), b"k" * 32
    assert list(ids.game_ids("go", "x", names)) == [ids.game_id("go", "x", x) for x in names]
    for many, one in (
        (ids.plain_player_ids, ids.player_id),
        (ids.plain_spelling_ids, ids.spelling_id),
    ):
        assert list(many(secret, "go", names)) == [one(secret, "go", x) for x in names]
