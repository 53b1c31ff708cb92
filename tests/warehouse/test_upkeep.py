"""Checking, compacting, voiding and erasing."""

import shutil

import arena
import polars as pl
import pyarrow.parquet as pq
import pytest
from doc_pages import examples
from helpers import plylake

from plylake import api
from plylake.judges.lake import Limits, judge_moves
from plylake.warehouse import commits, erasure
from plylake.warehouse.batches import scan
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import appending

GAMES = arena.games(0, 10) + arena.games(10, 10)
READERS = [code for code in examples("python", "guide/querying") if "/lake/" in code]


@pytest.fixture
def site(lake):
    for part in (GAMES[:10], GAMES[10:]):
        lake.ingest(arena.GAMES, part, keep_names=True)
    lake.ingest(arena.RATINGS, arena.ratings(0))
    judge_moves(Workspace.open(lake.home), None, None, Limits(), "rules")
    return lake


@pytest.fixture(params=["in one step", "in two"])
def _either_swap(request, monkeypatch):
    if request.param == "in two":  # as off Linux, and on NFS
        for module in (commits, erasure):
            monkeypatch.setattr(module, "exchanged", lambda *_: False)


def first(lake, table):
    return sorted(lake.home.glob(f"lake/*/source=arena/*/{table}.parquet"))[0]


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "has changed since": lambda lake: flip_a_byte(first(lake, "moves")),
    "cannot be read": lambda lake: first(lake, "games").write_bytes(b"PAR1"),
    "seats.parquet (it is missing)": lambda lake: first(lake, "seats").unlink(),
    "_batch.json (it is missing)": lambda lake: (
        first(lake, "games").parent / "_batch.json"
    ).unlink(),
    "none of the lake's": lambda lake: shutil.copy(first(lake, "games"), lake.home / "lake"),
    "twice in `games`: 10": lambda lake: shutil.copytree(
        batch := first(lake, "games").parent, f"{batch}0"
    ),
    "`facts` whose game is missing": lambda lake: shutil.rmtree(first(lake, "games").parent),
    "id_secret is missing": lambda lake: (lake.home / "id_secret").unlink(),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_check_names_the_damage(site, words):
    assert api.check(home=site.home).problems == []
    DAMAGE[words](site)
    assert words in " ".join(api.check(home=site.home).problems)


def test_check_counts_moves_and_sets_the_exit_status(site):
    assert plylake("check", "--home", site.home).stdout.endswith("no problems\n")
    extra = scan(first(site, "moves")).head(1).with_columns(ply=200).collect()
    with appending(Workspace.open(site.home), "othello", "arena") as writer:
        writer.write("moves", extra)
    done = plylake("check", "--home", site.home)
    assert done.returncode == 1
    assert "othello/arena has games that have more or fewer moves" in done.stdout


@pytest.mark.usefixtures("_either_swap")
def test_compaction_keeps_every_row_and_every_key(site):
    before = arena.stored(site.home)
    assert api.compact(home=site.home) == api.Compacted(4, 2)
    assert api.compact(source="arena", home=site.home) == api.Compacted(1, 1)
    assert arena.stored(site.home) == before
    assert site.ingest(arena.GAMES, GAMES).stored == 0
    assert judge_moves(Workspace.open(site.home), None, None, Limits()) == 0


def test_compaction_does_not_give_damage_a_sound_checksum(site):
    flip_a_byte(first(site, "moves"))
    with pytest.raises(api.PlylakeError, match="has changed since it was written"):
        api.compact(home=site.home)
    assert api.check(home=site.home).batches == 5


def test_a_void_game_stays_out_until_that_is_undone(site):
    with pytest.raises(api.PlylakeError, match="'m99', so nothing is changed"):
        api.void("arena", "m1", "m99", home=site.home)
    assert [api.void("arena", "m1", home=site.home).games for _ in range(2)] == [1, 0]
    assert site.ingest(arena.GAMES, GAMES).filtered == 1
    assert site.rows("select count(distinct game_id) from facts") == [(19,)]
    assert api.check(home=site.home).problems == []
    assert api.void("arena", "m1", undo=True, home=site.home).games == 1
    assert site.ingest(arena.GAMES, GAMES).stored == 1


@pytest.mark.usefixtures("_either_swap")
def test_an_erased_player_is_in_no_file_and_does_not_come_back(site):
    theirs = [each["id"] for each in GAMES if "p3" in (each["black"], each["white"])]
    ((player,),) = site.rows("select player_id('othello', 'p3')")
    games = api.sql("select game_id from seats where player_id = ?", [player], home=site.home)
    api.void("arena", theirs[0], "m0", home=site.home)
    site.ingest(arena.GAMES + "reject: black || ' cheated'", [GAMES[0] | {"black": "P3"}])
    expected = api.Erased(len(theirs) - 1, 3)  # a name, a rating and a reject
    assert api.erase("P3", dry_run=True, home=site.home) == expected
    assert api.erase("P3", home=site.home) == expected
    assert site.ingest(arena.GAMES, GAMES, keep_names=True).stored == 0
    assert site.ingest(arena.RATINGS, arena.ratings(9)).filtered == 1
    for path in site.home.rglob("*.parquet"):
        rows = pl.DataFrame(pq.ParquetFile(path).read())
        if path.stem not in ("erasures", "voids"):
            assert player not in rows.get_column("player_id", default=[])
            assert not set(games["game_id"]) & set(rows.get_column("game_id", default=[]))
    assert site.rows("select count(*) from games") == [(20 - len({*theirs, "m0"}),)]
    assert site.rows("from rejects") == []
    assert api.check(home=site.home).problems == []
    assert api.erase("p3", home=site.home) == api.Erased(0, 0)


def test_erase_asks_who_is_meant(site):
    site.ingest(arena.DARTS, arena.throws(0, 5))
    with pytest.raises(api.PlylakeError, match="has nobody called 'p99'"):
        api.erase("p1", "p99", source="pub", home=site.home)
    with pytest.raises(api.PlylakeError, match="need not be the same person"):
        api.erase("p1", home=site.home)
    assert api.erase("p1", source="pub", home=site.home).games == 2
    counts = "select source, count(*) from games group by 1 order by 1"
    assert site.rows(counts) == [("arena", 20), ("pub", 3)]


def test_erase_keeps_to_one_namespace_and_reaches_a_removed_source(site):
    site.ingest(arena.GAMES + "reject: black || ' and p1 cheated'", GAMES[:1])
    site.ingest(arena.DARTS, arena.throws(0, 5), source="arena")
    with pytest.raises(api.PlylakeError, match="Give --game"):
        api.erase("p1", source="arena", home=site.home)
    aside = api.remove("arena", game="darts", home=site.home).path
    before = arena.stored(site.home)
    api.erase("p1", source="arena", game="darts", home=site.home)
    assert len(pl.read_parquet(list(aside.rglob("games.parquet")))) == 3
    assert before.items() < arena.stored(site.home).items()


@pytest.mark.parametrize("example", READERS, ids=["polars", "pandas"])
def test_the_guides_readers_need_no_plylake(site, example, tmp_path, capsys):
    site.home.rename(tmp_path / "plylake-data")
    exec(example, {})
    ((moves,),) = api.sql("select count(*) from moves").rows()
    assert f"{moves}" in capsys.readouterr().out
    assert "import plylake" not in example


def test_check_misses_a_batch_that_nothing_refers_to_but_not_one_that_left_in_order(lake):
    for first in (0, 5, 10):
        lake.ingest(arena.GAMES, arena.games(first, 2))
    lake.ingest(arena.RATINGS, arena.ratings(0))
    api.compact(home=lake.home)
    api.void("arena", "m0", home=lake.home)
    api.remove("federation", home=lake.home)
    lake.ingest(arena.GAMES, arena.games(20, 2))
    assert api.check(memory="200MB", home=lake.home).problems == []
    shutil.rmtree(batch := max(lake.home.glob("lake/*/source=arena/batch=*")))
    (problem,) = api.check(home=lake.home).problems
    assert problem.startswith(f"The batch {batch} is missing.")
    api.remove("arena", home=lake.home)
    assert api.check(home=lake.home).problems == []
