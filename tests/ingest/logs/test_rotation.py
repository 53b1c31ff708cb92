"""Logs that are rotated while a record is half written, and logs that share a name or ids."""

import gzip
import shutil

import pytest

from plylake import api

DUEL = "game: duel\nsource: live\nseats: [{player: a}, {player: b, rating: r}]\n"
TABLE = "id,a,b,r\nm1,wren,moss,1600\nm2,wren,fern,1750\n"
PGN = '[White "wren"]\n[Black "{}"]\n[BlackElo "{}"]\n\n1. e4 e5 2. Nf3 Nc6 1-0\n\n'
# A mapping, a log whose games have the ratings 1600 and 1750, and how much of it was unwritten.
LOGS = {
    "log.csv": (DUEL, TABLE, 3),
    "id.csv": (DUEL + "id: id", TABLE, 3),
    "named.csv": (DUEL + "id: [_file, id]", TABLE, 3),
    "seats.csv": (
        "game: duel\nsource: live\nper: seat\nid: id\nplayer: a\nrating: r",
        "id,a,r\nm1,wren,\nm1,moss,1600\nm2,wren,\nm2,fern,1750\n",
        3,
    ),
    "log.jsonl": (DUEL, '{"a":"x","b":"y","r":1600}\n{"a":"x","b":"z","r":1750}\n', 4),
    "log.xlogfile": (DUEL, "a=wren:b=moss:r=1600\na=wren:b=fern:r=1750\n", 3),
    "log.txt": (
        "game: duel\nformat: lines\nseats: [{player: 'line[:4]', rating: 'line[6:]'}]",
        "moss 1600\nfern 1750\n",
        3,
    ),
    "log.pgn": ("extends: pgn", PGN.format("moss", 1600) + PGN.format("fern", 1750), 14),
}


def ratings(lake):
    return [x for (x,) in lake.rows("select rating from seats where rating > 0 order by 1")]


def packed(path):
    (new := path.with_name(path.name + ".gz")).write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return new


def copied_and_truncated(path):
    new = path.with_name("1-" + path.name)
    shutil.copyfile(path, new)
    path.write_bytes(b"")
    return new


def moved(path):
    (folder := path.parents[1] / "archive").mkdir()
    return packed(path.rename(folder / f"old-{path.name}"))


@pytest.mark.parametrize(
    ("name", "rotate"),
    [*((name, moved) for name in LOGS), ("log.csv", packed), ("id.csv", copied_and_truncated)],
)
def test_a_half_record_gives_way_after_rotation_even_with_scratch_lost(lake, name, rotate):
    mapping, whole, lacking = LOGS[name]
    lake.ingest(mapping, whole[:-lacking], f"logs/{name}")
    path = rotate(lake.write(f"logs/{name}", whole))
    shutil.rmtree(lake.home / "scratch")
    lake.ingest(mapping + "\nmissing: [void]", path)
    assert (ratings(lake), lake.reasons()) == ([1600, 1750], {})
    assert api.check(home=lake.home).problems == []


def test_a_rotated_log_completes_its_half_record_though_only_the_new_log_is_named(lake):
    lake.ingest(DUEL, TABLE[:-3], "logs/games.csv")
    packed(lake.write("logs/games.csv.1", TABLE))
    lake.ingest(DUEL, "id,a,b,r\nm3,wren,kelp,1800\n", "logs/games.csv")
    assert ratings(lake) == [1600, 1750, 1800]


@pytest.mark.parametrize("name", ["log.csv", "seats.csv"])
def test_a_copy_that_was_taken_within_a_record_adds_nothing(lake, name):
    mapping, whole, lacking = LOGS[name]
    copy = lake.write("logs/a-copy.csv", whole[:-lacking])
    lake.write("logs/live.csv", whole)
    lake.ingest(mapping, copy.parent)
    assert ratings(lake) == [1600, 1750]


def test_a_record_that_truncation_cut_in_two_is_not_kept(lake):
    mapping = DUEL + "columns: [id, a, b, r]"
    lake.ingest(mapping, "m1,wren,moss,1600\nm2,wren,fern,17", "games.csv")
    lake.ingest(mapping, "50\nm3,wren,kelp,1800\nm4,wren,kelp,1900\n", "games.csv")
    assert ratings(lake) == [1600, 1800, 1900]


def test_a_half_record_gives_way_to_its_whole_in_another_file(lake):
    lake.ingest(DUEL + "id: id", TABLE[:-3], "games.csv")
    lake.ingest(DUEL + "id: id", TABLE.replace("\n", "\r\n"), "export.csv")
    assert ratings(lake) == [1600, 1750]


def test_a_file_saved_with_no_last_line_end_is_stored_whole_and_stays(lake):
    lake.ingest(DUEL, TABLE[:-1], "games.csv")
    lake.ingest(DUEL, TABLE + "m3,wren,kelp,1800", "games.csv", min_rating=1790)
    lake.ingest(DUEL, "id,a,b,r\nm1,kelp,reed,1900", "games.csv")
    assert ratings(lake) == [1600, 1750, 1900]


WON = "game: duel\nsource: live\nwinner: w\nseats: [{player: a}, {player: b}]\nid: "
SEATS = "game: duel\nsource: live\nper: seat\nplayer: a\nscore: w\nid: "
MOVES = "game: duel\nsource: live\nper: move\nplayer: a\nply: n\nid: "
SERVERS = {
    "other players": (WON + "id", "id,a,b,w\n1,{0},{1},{0}\n2,{0},{2},{2}\n", "krs"),
    "other results": (WON + "[_file, id]", "id,a,b,w\n1,w,m,{1}\n2,w,f,{2}\n", "-ww"),
    "seats": (SEATS + "id", "id,a,w\n1,{0},1\n1,{1},0\n2,{0},0\n2,{2},1\n", "krs"),
    "seats of one file": (
        SEATS + "[_file, id]",
        "id,a,w\n1,{0},1\n1,{1},0\n2,{0},0\n2,{2},1\n",
        "mwk",
    ),
    "moves": (MOVES + "id", "id,n,a\n1,1,{0}\n1,2,{1}\n2,1,{0}\n2,2,{2}\n", "krs"),
}


@pytest.mark.parametrize("runs", ["one", "two at one path"])
@pytest.mark.parametrize("kind", SERVERS)
def test_two_logs_that_count_from_one_have_all_their_games_stored_once(lake, kind, runs):
    mapping, text, names = SERVERS[kind]
    for folder, players in (("eu", "wmf"), ("us", names)):
        lake.write(f"logs/{folder}/games.csv", text.format(*players))
        if runs != "one":
            lake.ingest(mapping, text.format(*players), "games.csv")
    stored = lake.ingest(mapping, lake.folder / "logs").stored
    assert (stored > 0) == (runs == "one")
    shutil.rmtree(lake.home / "scratch")
    assert lake.ingest(mapping, lake.folder / "logs").stored == 0
    assert lake.rows("select count(distinct game_id), count(*) from seats") == [(4, 8)]


def test_a_server_that_starts_counting_again_loses_no_game_and_can_be_corrected(lake):
    lake.ingest(WON + "id", "id,a,b,w\n1,w,m,w\n1,k,r,k\n1,s,f,s\n", keep_names=True, max_rejects=0)
    lake.ingest(WON + "id", "id,a,b,w\n1,k,r,r\n", "fixed.csv", replace=True)
    assert [name for name, score in lake.seats("name, score") if score] == ["w", "r", "s"]


def test_another_result_under_a_known_id_is_not_passed_over_in_silence(lake, caplog):
    lake.ingest(WON + "id", "id,a,b,w\n1,w,m,w\n")
    assert lake.ingest(WON + "id", "id,a,b,w\n1,w,m,m\n", "other.csv").duplicates == 1
    assert "--replace" in caplog.text
    assert "`_file`" in caplog.text


def test_neither_an_edited_log_nor_an_edited_mapping_makes_second_copies(lake):
    text = "id,a,b,w,x\n1,w,m,w,k\n2,w,f,f,r\n3,m,f,m,s\n"
    lake.ingest(WON + "[_file, id]", text)
    assert lake.ingest(WON + "[_file, id]\nnamespace: other", text).stored == 0
    assert lake.ingest(WON + "[_file, id]", text.replace("2,w,f,f", "2,w,f,w")).stored == 0


def test_rejects_of_two_logs_of_one_name_say_which_is_meant(lake):
    for folder in ("eu", "us"):
        lake.write(f"logs/{folder}/games.csv", f"id,a,b,w\n{folder},w,m,w\n2,w\n")
    lake.ingest(WON + "id", lake.folder / "logs")
    assert lake.rows("select file from rejects order by 1") == [
        ("eu/games.csv",),
        ("us/games.csv",),
    ]


PLAYED = "game: duel\nsource: live\nid: id\nmoves: m\nwinner: w\nseats: [{player: a}, {player: b}]"
PART, WHOLE = "1,w,m,,a b\n", "1,w,m,m,a b c d\n"


@pytest.mark.parametrize("runs", [[PART + WHOLE], [WHOLE + PART], [PART, WHOLE], [WHOLE, PART]])
def test_a_game_that_was_saved_during_play_ends_as_its_full_record(lake, runs, caplog):
    for number, text in enumerate(runs):
        lake.ingest(PLAYED, "id,a,b,w,m\n" + text, f"{number}.csv")
    assert lake.seats("n_moves, score") == [(4, 0), (4, 1)]
    assert not caplog.text


def test_moves_that_a_correction_took_off_a_game_stay_off(lake, caplog):
    lake.ingest(PLAYED, "id,a,b,w,m\n" + WHOLE)
    lake.ingest(PLAYED, "id,a,b,w,m\n" + PART, "fixed.csv", replace=True)
    lake.ingest(PLAYED, "id,a,b,w,m\n2,w,m,,a\n" + WHOLE, "export.csv")
    assert lake.rows("select n_moves from games order by source_order") == [(2,), (1,)]
    assert not caplog.text


def test_a_game_that_is_stored_under_a_former_id_is_a_duplicate(lake):
    lake.ingest(DUEL, TABLE)
    mapping = DUEL + "id: id\nformer_ids: nullif(id, id)"
    counts = lake.ingest(mapping, TABLE + "m3,wren,kelp,1800\n", "more.csv")
    assert (counts.stored, counts.duplicates) == (1, 2)
