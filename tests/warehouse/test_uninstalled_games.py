"""A workspace outlives the rules that wrote its facts: a game may go, or measure other things."""

from dataclasses import replace

import arena
import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.games.othello.spec import SPEC
from plylake.judges.lake import Limits, judge_moves
from plylake.warehouse import schema
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending

GAMES = arena.games(0, 12, players=6)
KEPT = [each["id"] for each in GAMES if "p3" not in (each["black"], each["white"])]
# One fact is new since, one has gone, and one has another type.
EARLIER_FACTS = {"took_corner": np.bool_, "n_flipped": np.float32, "parity": np.int8}


def tables(lake, game="*"):
    paths = lake.home.glob(f"lake/game={game}/*/*/facts.parquet")
    return [pl.read_parquet(path, hive_partitioning=False) for path in sorted(paths)]


def facts(lake):
    """Every stored row, with its columns' names and types, read without plylake."""
    return sorted(
        (row[0], str(each.schema), str(row)) for each in tables(lake) for row in each.rows()
    )


def uninstalled(lake, monkeypatch):
    """Othello's files, under the name of a game that nothing supplies."""
    for folder in (lake.home / "lake", lake.home / "receipts"):
        (folder / "game=othello").rename(folder / "game=reversi")
    (lake.home / "mappings/othello").rename(lake.home / "mappings/reversi")


def changed(lake, monkeypatch):
    """The same moves have facts from earlier rules too."""
    rows = pl.concat(tables(lake, "othello"))
    rows = rows.with_columns(judge=pl.lit("rules-0"), n_flipped=0.5, parity=pl.col("ply") % 2)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "spec_of", lambda _: replace(SPEC, facts=EARLIER_FACTS))
        for part in rows.select(*schema.FACTS.names, *EARLIER_FACTS).iter_slices(400):
            with appending(Workspace.open(lake.home), "othello", "arena") as writer:
                writer.write("facts", part)


@pytest.fixture
def site(lake):
    for part in (GAMES[:6], GAMES[6:]):
        lake.ingest(arena.GAMES + "namespace: club", part)
        judge_moves(Workspace.open(lake.home), None, None, Limits(), "rules")
    return lake


@pytest.mark.parametrize(("change", "batches"), [(uninstalled, 1), (changed, 2)])
def test_its_facts_are_queried_checked_merged_and_erased_as_they_were_stored(
    site, monkeypatch, change, batches
):
    change(site, monkeypatch)
    before = facts(site)
    assert site.rows("select count(*) from facts") == [(len(before),)]
    assert api.check(home=site.home).problems == []
    assert api.compact(home=site.home).after == batches
    assert facts(site) == before

    ids = api.sql("select game_id from games where source_game_id in ?", [KEPT], home=site.home)
    assert api.erase("p3", home=site.home).games == len(GAMES) - len(KEPT) > 0
    assert facts(site) == [row for row in before if row[0] in ids["game_id"]]
    assert api.check(home=site.home).problems == []


def test_a_void_games_facts_are_set_aside_in_each_of_their_forms(site, monkeypatch):
    changed(site, monkeypatch)
    api.void("arena", "m1", home=site.home)
    aside = map(pl.read_parquet_schema, site.home.glob("removed/*/lake/*/*/*/facts.parquet"))
    assert sorted("parity" in each for each in aside) == [False, True]


def test_the_marts_are_built_with_every_game_and_no_fact_is_lost(site, monkeypatch):
    uninstalled(site, monkeypatch)
    site.ingest(arena.GAMES, arena.games(100, 4))
    judge_moves(Workspace.open(site.home), None, None, Limits(), "rules")
    changed(site, monkeypatch)
    before = facts(site)
    api.build(judge="rules", home=site.home)
    assert facts(site) == before
    counts = "select game, count(distinct game_id) from stg_seats group by 1 order by 1"
    assert site.rows(counts) == [("othello", 4), ("reversi", len(GAMES))]
    assert site.rows("select count(n_flipped) from reversi_facts") == site.rows(
        "select count(*) from facts where game = 'reversi'"
    )
