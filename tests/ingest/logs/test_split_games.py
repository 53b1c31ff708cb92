"""Games of several rows that come in several files and runs, or with a row that cannot be read."""

import json
import shutil

import polars as pl
import pytest

from plylake import api
from plylake.ingest.split_games import gathering, spool

MOVES = "game: duel\nsource: live\nper: move\nid: id\nplayer: who\nmove: move\n"
NUMBERED = MOVES + "ply: n\n"
SEATS = "game: race\nsource: live\nper: seat\nid: id\nplayer: who\nplace: place\n"


def moves(texts="abcdefgh", start=0, end=None, game="m1"):
    rows = [f"{game},{n + 1},{('wren', 'moss')[n % 2]},{x}\n" for n, x in enumerate(texts)]
    return "".join(rows[start:end])


def ingest(lake, mapping, rows, name, **options):
    header = "id,who,place\n" if "place" in mapping else "id,n,who,move\n"
    return lake.ingest(mapping, header + rows, name, **options)


def played(lake):
    return "".join(text for (text,) in lake.moves("notation"))


@pytest.mark.parametrize(
    ("mapping", "spans"),
    [
        (NUMBERED, [(0, 4), (4, 8)]),
        (NUMBERED, [(7, 8), (0, 3), (3, 7), (0, 3)]),
        (NUMBERED, [(0, 5), (3, 8)]),
        (MOVES, [(0, 3), (3, 8), (0, 3), (0, 8)]),
    ],
)
def test_a_games_moves_may_come_in_any_runs(lake, mapping, spans):
    for number, span in enumerate(spans):
        ingest(lake, mapping, moves("abcdefgh", *span), f"{number}.csv")
        (lake.folder / f"{number}.csv").unlink()
        shutil.rmtree(lake.home / "scratch")
    assert played(lake) == "abcdefgh"
    assert lake.rows("select count(distinct player_id), count(*) from seats") == [(2, 2)]
    assert api.check(home=lake.home).problems == []


def test_a_game_may_go_on_with_the_move_that_it_began_with(lake):
    for name, rows in (("1.csv", "m,,a,rock\nm,,b,paper\n"), ("2.csv", "x,,c,-\nm,,a,rock\n")):
        ingest(lake, MOVES, rows, name)
    assert played(lake).startswith("rockpaperrock")


def test_a_half_that_does_not_replay_alone_waits_for_the_other(lake):
    mapping, mate = NUMBERED.replace("duel", "chess"), ["f3", "e5", "g4", "Qh4#"]
    assert ingest(lake, mapping, moves(mate, 3), "2.csv").rejected == 1
    api.compact(home=lake.home)
    assert ingest(lake, mapping, moves(mate, 0, 3), "1.csv").stored == 3
    assert (played(lake), lake.reasons()) == ("".join(mate), {})
    assert lake.seats("player_id = player_id('chess', 'moss'), score") == [(False, 0), (True, 1)]
    assert ingest(lake, mapping, moves(mate, 3), "2.csv") == api.Ingested(duplicates=1)


def test_seats_may_come_in_two_runs_and_no_name_is_kept(lake):
    mapping = "game: race\nper: seat\nid: id\nplayer: who\nteam: who\nwinner: place"
    ingest(lake, mapping, "m1,wren,kelp\nm1,fern,kelp\n", "1.csv")
    ingest(lake, mapping, "m1,kelp,kelp\n", "2.csv")
    assert lake.seats("player_id = player_id('race', 'kelp'), score") == [(0, 0), (0, 0), (1, 1)]
    for path in lake.home.rglob("shares.parquet"):
        kept = str(lake.rows(f"from '{path}'"))
        assert not any(name in kept for name in ("wren", "fern", "kelp"))


def test_two_teams_that_a_rotation_parted_are_one_game(lake):
    mapping = "game: g\nper: seat\nid: id\nplayer: who\nteam: place\nscore: place"
    ingest(lake, mapping, "m0,a,1\nm0,b,0\nm1,a,1\nm1,b,0\n", "1.csv")
    ingest(lake, mapping, "m1,c,1\nm1,d,0\nm2,a,1\nm2,b,0\n", "2.csv")
    assert [x for (x,) in lake.seats("source_game_id")] == ["m0"] * 2 + ["m1"] * 4 + ["m2"] * 2


def test_a_correction_stays_and_takes_a_late_row(lake):
    rows = "m1,wren,1\nm1,fern,2\nm2,wren,1\nm2,moss,2\n"
    ingest(lake, SEATS, rows, "live.csv", keep_names=True)
    ingest(lake, SEATS, "m1,reed,2\nm1,fern,1\n", "fixed.csv", replace=True, keep_names=True)
    for name in ("live.csv", "renamed.csv"):
        ingest(lake, SEATS, rows + "m1,kelp,3\n", name, keep_names=True)
        assert lake.seats("name, score")[:3] == [("reed", 0.5), ("fern", 1), ("kelp", 0)]
        api.compact(home=lake.home)
        shutil.rmtree(lake.home / "scratch")
    ingest(lake, SEATS, "m0,wren,1\n" + rows, "export.csv")
    assert lake.rows("select count(*) from seats") == [(6,)]
    ingest(lake, SEATS, rows + "m1,kelp,3\n", "live.csv", replace=True, keep_names=True)
    assert lake.seats("name, score")[:3] == [("wren", 1), ("fern", 0.5), ("kelp", 0)]


def test_a_correction_of_one_file_keeps_the_games_rows_in_another(lake):
    ingest(lake, NUMBERED, moves(end=4), "1.csv")
    ingest(lake, NUMBERED, moves(start=4), "2.csv")
    ingest(lake, NUMBERED, moves("abcdeXgh", 4), "2.csv", replace=True)
    assert played(lake) == "abcdeXgh"


def test_an_edited_log_is_not_added_to_its_first_version(lake, caplog):
    ingest(lake, MOVES, moves(), "1.csv")
    ingest(lake, MOVES, moves("abcdeXgh"), "1.csv")
    assert played(lake) == "abcdefgh"
    assert "--replace" in caplog.text


@pytest.mark.parametrize(
    ("broken", "left"),
    [
        ("m2,2,moss,y,more\n", "abpq"),
        ("m2,2\n", "abpq"),
        ('m2,2,"moss,y\n', "abpq"),
        ("\0" * 20 + "\n", "abpq"),
        ("m2,soon,moss,y\n", "abpq"),
        ("# the server restarts\n", "abxzpq"),
    ],
)
def test_a_game_with_an_unreadable_row_is_stored_only_once_that_is_put_right(lake, broken, left):
    before, after = (
        moves("ab") + moves("x", game="m2"),
        moves("xyz", 2, game="m2") + moves("pq", game="m3"),
    )
    counts = ingest(lake, NUMBERED, before + broken + after, "log.csv")
    assert (played(lake), counts.read, counts.stored) == (left, 7, len(left))
    ingest(lake, NUMBERED, before + "m2,2,moss,y\n" + after, "log.csv")
    assert sorted(played(lake)) == sorted("abxyzpq")


def test_a_broken_json_line_takes_only_its_own_game_with_it(lake):
    rows = [{"id": game, "who": "wren", "move": text} for game, text in ("1a", "2x", "1b", "2y")]
    lines = [json.dumps(each) for each in rows]
    lines[2] = lines[2][:-9]
    lake.ingest(MOVES, "\n".join(lines) + "\n", "log.jsonl")
    assert played(lake) == "xy"


def test_a_game_leaves_the_lake_when_the_rest_of_it_has_a_bad_row(lake):
    ingest(lake, NUMBERED, moves(end=4), "1.csv")
    ingest(lake, NUMBERED, "m1,5\n" + moves(start=5) + moves("x", game="m2"), "2.csv")
    assert played(lake) == "x"
    ingest(lake, NUMBERED, moves(start=4), "mended.csv")
    assert played(lake) == "xabcdefgh"


def test_an_illegal_game_is_stored_once_its_file_is_mended(lake):
    mapping = NUMBERED.replace("duel", "chess")
    for second in ("e4", "e3", "e5"):
        ingest(lake, mapping, moves(["f3", second, "g4"]), "log.csv")
    assert played(lake) == "f3e5g4"


@pytest.mark.parametrize(
    ("mapping", "rows"),
    [
        (NUMBERED, moves("ab") + moves("x", game="m2") + moves("cd")),
        (SEATS, "m1,wren,1\nm1,moss,2\nm2,wren,1\nm1,kelp,1\nm1,reed,2\n"),
    ],
)
def test_two_games_under_one_id_in_one_log_are_not_merged(lake, mapping, rows):
    assert ingest(lake, mapping, rows, "log.csv") == api.Ingested(stored=1, rejected=4)
    assert "add to `id`" in lake.reasons()[2]


def test_the_rows_of_a_daily_export_are_kept_once(lake):
    for day, end in enumerate((3, 8, 8)):
        ingest(lake, NUMBERED, moves("x", game=f"d{day}") + moves(end=end), "export.csv")
    assert sorted(played(lake)) == sorted("abcdefghxxx")
    kept = f"select count(*) from '{lake.home}/lake/*/*/*/shares.parquet'"
    assert lake.rows(kept) == [(4,)]


@pytest.mark.parametrize("are_together", [True, False])
def test_rows_that_outgrow_memory_make_the_same_games(lake, monkeypatch, are_together):
    monkeypatch.setattr(spool, "MOST_BYTES", 0)
    monkeypatch.setitem(gathering.ROWS_AT_ONCE, "move", 5)
    games = [moves(texts, game=texts).splitlines(keepends=True) for texts in ("abc", "def", "ghi")]
    rows = [row for each in (games if are_together else zip(*games, strict=True)) for row in each]
    assert ingest(lake, NUMBERED, "".join(rows), "1.csv").stored == 9
    assert played(lake) == "abcdefghi"


def test_a_log_that_two_mappings_read_in_one_run_is_kept_once(tmp_path):
    own = "per: seat\nid: id\nplayer: who\nplace: place\nfiles: [{}.csv]\n"
    mapping, home = tmp_path / "both.yml", tmp_path / "home"
    mapping.write_text("game: race\nsource: live\n" + "---\n".join(map(own.format, "ab")))
    for more in ("", "m2,wren,1\nm2,kelp,2\n"):  # the second time with a game of an erased player
        for name in "ab":
            (tmp_path / f"{name}.csv").write_text("id,who,place\nm1,wren,1\nm1,moss,2\n" + more)
        api.ingest(mapping, tmp_path / "a.csv", tmp_path / "b.csv", home=home)
        keys = pl.read_parquet(f"{home}/lake/*/*/*/shares.parquet")["shared_id", "log_id", "state"]
        assert len(keys) and not keys.is_duplicated().any()
        if not more:
            api.erase("wren", home=home)
