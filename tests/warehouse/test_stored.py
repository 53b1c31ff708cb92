"""Workspaces as each format version wrote them, beside the files that they were made from.

A release that changes the format adds one to stored/. The old ones never change.
"""

import json
import tarfile
import zipfile

import arena
import duckdb
import polars as pl
import pytest
from helpers import ROOT
from polars.testing import assert_frame_equal
from removed_games import REMOVED

from plylake import api
from plylake.warehouse.schema import FORMAT_VERSION

TABLES = ("games", "seats", "moves", "facts", "telemetry", "ratings", "players", "rejects")
# In format 2, one game of darts is void and a player of two others is erased.
ROWS = {2: (5, 10, 199, 119, 16, 4, 4, 1)}
FILES = {"arena": "games.jsonl", "federation": "ratings.jsonl", "pub": "throws.jsonl"}


@pytest.mark.parametrize("version", ROWS)
def test_a_stored_workspace_opens_whole_and_takes_more(version, lake):
    with zipfile.ZipFile(ROOT / "tests" / "stored" / f"format-{version}.zip") as archive:
        archive.extractall(lake.folder)

    def marked():
        return json.loads((lake.home / "workspace.json").read_text())["format_version"]

    assert tuple(len(lake.rows(f"from {table}")) for table in TABLES) == ROWS[version]
    assert api.check(home=lake.home).problems == []
    assert marked() == version
    rows = arena.stored(lake.home)
    for source, file in FILES.items():
        (mapping,) = lake.home.glob(f"mappings/*/{source}/*.yml")
        assert api.ingest(mapping, lake.folder / file, home=lake.home).stored == 0
    api.compact(home=lake.home)
    assert arena.stored(lake.home) == rows
    assert lake.ingest(arena.GAMES, arena.games(10, 1, players=4)).stored == 1
    assert lake.rows("select count(distinct player_id) from seats where game = 'othello'") == [(4,)]
    assert marked() == FORMAT_VERSION
    assert api.check(home=lake.home).problems == []


@pytest.fixture
def site(lake):
    """What stored/make_site.py noted of a workspace that release 5faa11b wrote, now in `lake`."""
    with tarfile.open(ROOT / "tests" / "stored" / "site-5faa11b.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(lake.folder)
    return json.loads((lake.folder / "held" / "site.json").read_text())


def held(lake, table):
    return pl.read_parquet(lake.folder / "held" / f"{table}.parquet")


def assert_holds_what_it_held(lake):
    for table in (*TABLES, "voids", "erasures"):
        before = held(lake, table)
        now = api.sql(f"from {table}", home=lake.home).select(before.columns)
        assert len(before), table
        assert sorted(map(repr, now.rows())) == sorted(map(repr, before.rows())), table
    assert api.check(home=lake.home).problems == []


def ingest(lake, name, path):
    mapping = (lake.folder / name).with_suffix(".yml")
    return api.ingest(mapping, path, keep_names=True, home=lake.home)


@pytest.mark.skipif("chess" in REMOVED, reason="it has a source of chess")
def test_a_released_workspace_has_its_rows_and_knows_its_files(lake, site):
    assert_holds_what_it_held(lake)
    for name in site["files"]:
        counts = ingest(lake, name, lake.folder / name)
        assert (counts.stored, counts.replaced) == (0, 0), name
    assert_holds_what_it_held(lake)


THROWS = [{"match": 9, "throw": n, "name": name, "aim": 1} for n, name in enumerate(["Éva", "Ann"])]
GROWTH = {
    "bots.csv": "900,2025-06-01,DeepBot3,1,0.5\n900,2025-06-01,DeepBot7,0,0.1\n",
    "people.csv": "900,2025-06-01,McPerson3,1,0.5\n900,2025-06-01,McPerson7,0,0.1\n",
    "throws.jsonl": arena.lines(THROWS),
    "league.csv": "m6,ann,McBride,ann\nm7,Gone,McBride,Gone\n",  # the second was erased
    "club.pgn": '\n[White "DeVries"]\n[Black "Müller, Jörg"]\n[Result "1-0"]\n\n1. e4 e5 1-0\n',
}


@pytest.mark.skipif("chess" in REMOVED, reason="it has a source of chess")
def test_its_logs_grow_by_games_of_the_same_players_and_its_marts_follow(lake, site):
    for name, more in GROWTH.items():
        with (lake.folder / name).open("a", encoding="cp1252") as log:
            log.write(more)
        assert ingest(lake, name, lake.folder / name).games == 1, name
    columns, before = ["source", "game_id", "seat", "player_id", "score"], held(lake, "seats")
    seats = api.sql("from seats", home=lake.home)
    old = seats.filter(pl.col("game_id").is_in(before["game_id"].implode()))
    assert_frame_equal(old[columns], before[columns], check_row_order=False)
    assert len(seats) == len(before) + 2 * len(GROWTH)
    assert set(seats["source", "player_id"].rows()) == set(before["source", "player_id"].rows())
    assert api.check(home=lake.home).problems == []

    lake.write("home/dbt/models/seat_summaries.sql", "select 'mine' as whose")  # a mart's name now
    with duckdb.connect(lake.home / "warehouse.duckdb") as released:
        released.execute("create or replace table tiers as select 1 as tier")
    assert lake.rows("from tiers") == [(1,)]
    api.build(select="tiers", home=lake.home)  # the first build is of all of them
    assert lake.rows("from seat_summaries") == [("mine",)]
    assert lake.rows("select count(*) from squared_aim") == [(30 * 12 + 40 * 3 + 4,)]
    assert lake.rows("select count(mean_squared_aim) > 0 from own_features") == [(True,)]


def test_its_models_give_the_ratings_that_they_gave(lake, site):
    def ratings():
        estimates = api.estimate("duel", lake.folder / "newcomers.csv", home=lake.home)
        return pytest.approx({each.player: each.rating for each in estimates}, abs=0.11)

    history = api.models("duel", home=lake.home).history
    assert [[each.event, each.version] for each in history] == site["history"]
    assert ratings() == site["calibrated"]
    api.rollback("duel", home=lake.home)
    assert ratings() == site["trained"]


def test_its_people_get_running_ratings_beside_rows_that_it_estimated(lake, site):
    rows = api.rate("duel", home=lake.home)
    assert rows["results"].sum() > 0
    older = rows.drop("results", "mode").with_columns(source=pl.lit("older"))
    older.write_parquet(lake.home / "results" / "duel" / "estimates.parquet")
    query = "select count(*), count(results) from estimates where source = 'older'"
    assert lake.rows(query) == [(len(rows), 0)]
    api.rate("duel", source=rows["source"][0], home=lake.home)
    assert lake.rows(query) == [(len(rows), 0)]
