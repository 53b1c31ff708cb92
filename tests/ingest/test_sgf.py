"""SGF as servers and editors write it, and as it arrives damaged."""

import gzip
import os
import threading

import pytest

from plylake import api
from plylake.ingest import limits, text
from plylake.ingest.files import DataFile
from plylake.ingest.read_file import tables_in
from plylake.ingest.readers import sgf
from plylake.ingest.readers.base import Options
from plylake.ingest.spellings import sgf_values
from plylake.warehouse.workspace import Workspace

FIRST = "(;FF[4]GM[1]PB[ann]PW[bob];B[cc];W[gg])"
LAST = "(;PB[cy]PW[di]GM[1];B[dd](;W[ee]))"
HEX = "(;FF[4]GM[11]PB[ann]PW[bob];B[a3];W[swap-pieces])"


@pytest.fixture
def read(lake):
    """The rows, and the reasons for rejects by position."""

    def read(content, name="games.sgf"):
        chunks = list(sgf.read_sgf(DataFile(lake.write(name, content)), Options()))
        reasons = {each.position: each.reason for chunk in chunks for each in chunk.rejects}
        return [row for chunk in chunks for row in chunk.rows.to_dicts()], reasons

    return read


def ingest(lake, content, name="games.sgf"):
    return api.ingest("sgf", lake.write(name, content), keep_names=True, home=lake.home)


@pytest.mark.parametrize(
    ("game", "moves"),
    [
        ("(;SZ[9];B[aa](;W[bb](;B[cc])(;B[dd]))(;W[ee];B[ff]))", "aa bb cc"),
        (r"(;C[:) (;W[zz\]) \\];B[aa]C[(;GM[1\]SZ[9\])];W[bb])", "aa bb"),
        ("(;GaMe[1];Black[aa];White[bb]Comment[x])", "aa bb"),
        ("( ;\r\nB [aa]\r\n;\r\n;W\n[bb] ; )", "aa bb"),
        ("From: ann (home)\n\n(;GM[1];B[aa])\n-- \nann :)", "aa"),
        ("(;B[];W[tt])", "pass pass"),
        ("(;SZ[19];B[tt])", "pass"),
        ("(;SZ[21];B[tt];W[])", "tt pass"),
        ("(;GM[4]SZ[15];B[tt])", "tt"),
        ("(;)", ""),
    ],
)
def test_the_moves_are_those_of_the_main_line(read, game, moves):
    [row], reasons = read(game)
    assert (row["moves"], reasons) == (moves.split(), {})


def test_a_game_may_nest_as_deep_as_it_is_long(read):
    [row], _ = read("(;GM[1]" + "(;B[aa](;W[bb]" * 2500 + ")" * 5001)
    assert len(row["moves"]) == 5000


def test_escapes_and_line_breaks_leave_a_value(read):
    [row], _ = read("(;PB[ann [2d\\]]PW[b\\\nob\\\\]EV[Spring\nCup\\: 1])")
    assert (row["PB"], row["PW"], row["EV"]) == ("ann [2d]", "bob\\", "Spring Cup: 1")


def test_a_character_whose_second_byte_is_a_backslash_escapes_nothing(read):
    game = "(;CA[Shift_JIS]GC[これは日本語の棋譜です。黒の中押し勝ち]PB[山田十]BR[三段];B[aa])"
    [row], _ = read(game.encode("shift_jis"))
    assert (row["PB"], row["black_rating"]) == ("山田十", 2300)


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ("(;GM[1];B[aa];W[b", sgf.CUT),
        ("(;GM[1];B[aa](;W[bb]", sgf.CUT),
        ("(;GM[1];B[aa]C[and then", sgf.CUT),
        ("(;GM[1];B[aa;W[bb])", 'the move "aa;W[bb" lacks its ]'),
        ("(;GM[1];B[aa]);W[bb])", sgf.OVERRUN),
        ("(;GM[1]C[[5k] :)](;B[aa])(;B[bb]))", '":)](;B[aa])(;B[bb]))" is not a property'),
        ("(;GM[1]PB[a\0n];B[aa])", text.DAMAGED),
    ],
)
def test_a_broken_game_is_one_reject_and_spoils_no_other(read, broken, reason):
    rows, reasons = read(f"{FIRST}\n{broken}\n{LAST}")
    assert ([row["PB"] for row in rows], reasons) == (["ann", "cy"], {2: reason})


@pytest.mark.parametrize("size", [16, 17, 23, 50])
def test_games_are_the_same_wherever_the_pieces_of_a_file_end(read, monkeypatch, size):
    content = f"{FIRST}(;B[aa])(;C[x]PB[eve])(;GM[1];B[aa]C[cut {LAST}\n" * 3
    monkeypatch.setattr(text, "PIECE_BYTES", size)
    rows, reasons = read(content)
    assert [row["PB"] for row in rows] == ["ann", None, "eve", "cy"] * 3
    assert reasons == dict.fromkeys((4, 9, 14), sgf.CUT)


def test_a_game_that_is_too_long_is_one_reject(read, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 64)
    monkeypatch.setattr(limits, "RECORD_BYTES", 200)
    rows, reasons = read(FIRST + "(;GM[1]" + "(;B[aa]" * 200 + ")" * 201 + LAST)
    assert (len(rows), reasons) == (2, {2: text.TOO_LONG})


def test_a_truncated_download_keeps_its_whole_games(read):
    rows, reasons = read(gzip.compress(f"{FIRST}{LAST}(;GM[1];B[a".encode())[:-8], "a.sgf.gz")
    assert (len(rows), reasons) == (2, {3: text.TRUNCATED})


@pytest.mark.parametrize(
    ("content", "message"), [("a,b\n1,2\n", "cannot be read as an SGF file"), (" \n", "is empty")]
)
def test_a_file_of_another_kind_is_refused(read, content, message):
    with pytest.raises(api.PlylakeError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("rating", "ranks"),
    [
        (2000, ["1k", "1 K", "1級", "1급", "一级"]),
        (1600, ["5kyu", "5 kyu", "5k?", "5-kyu", "\uff15級", "1600", "1600?", "5k (provisional)"]),
        (300, ["18k", "十八级"]),
        (-900, ["30k", "三十級"]),
        (2100, ["1d", "初段", "초단", "1st dan"]),
        (2200, ["2d*", "2D", "2단", "2d ama"]),
        (2300, ["3 dan", "三段", "业余3段"]),
        (2700, ["1p", "7d", "プロ初段"]),
        (2940, ["9p", "9 dan pro", "P9段", "职业九段", "9p, Meijin"]),
        (None, ["?", "", "-", "NR", "0", "Meijin", "3 pandas"]),
    ],
)
def test_a_rank_is_100_points_and_1_dan_is_2100(rating, ranks):
    assert {rank: sgf_values.rating(rank) for rank in ranks} == dict.fromkeys(ranks, rating)


@pytest.mark.parametrize(
    ("written", "day", "precision"),
    [
        ("1996-05-06,07,08", "1996-05-06", "day"),
        ("1996-12-27,28,1997-01-03", "1996-12-27", "day"),
        ("1996-05,06", "1996-05-01", "month"),
        ("1996,1997", "1996-01-01", "year"),
        ("1996-05-00", "1996-05-01", "month"),
        ("19960506", "1996-05-06", "day"),
        ("1996年5月6日", "1996-05-06", "day"),
        ("05/06/1996", "1996-01-01", "year"),
        ("Edo period", None, None),
    ],
)
def test_a_date_is_the_first_day_that_it_allows(written, day, precision):
    assert sgf_values.first_day(written) == (day, precision)


def test_a_handicap_game_has_its_seats_and_clocks_and_no_telemetry(lake):
    root = "SZ[9]HA[2]KM[0.5]AB[cc][gg]DT[2020-03-04,05]PB[ann]BR[21k]PW[bob]WR[1d]"
    ingest(lake, f"(;{root};W[ee]WL[59.5];BL[30]B[ce];B[ec]WL[1];W[]AB[aa])")
    assert lake.moves("name, seat, move_no, notation, clock_ms") == [
        ("bob", 1, 1, "ee", 59_500),
        ("ann", 0, 1, "ce", 30_000),
        ("ann", 0, 2, "ec", None),
        ("bob", 1, 2, "pass", None),
    ]
    assert lake.seats("game, rating, played_at::date::text, tags.handicap, tags.black_stones") == [
        ("go", 0, "2020-03-04", "2", "cc gg"),
        ("go", 2100, "2020-03-04", "2", "cc gg"),
    ]
    assert lake.rows("select * from telemetry") == []


def test_a_result_gives_black_a_score_and_a_margin(lake):
    results = {"B+R": (1, None), "W+3.5": (0, -3.5), "B+": (1, None), "White+Time": (0, None)}
    results |= {"0": (0.5, 0), "Draw": (0.5, None), "Void": (None, None), "?": (None, None)}
    results |= {"白中盘胜": (0, None)}
    ingest(lake, "".join(f"(;PB[ann]PW[bob]RE[{each}];B[aa])" for each in results))
    assert lake.seats("score, payoff")[::2] == list(results.values())


def test_games_with_one_name_differ_and_an_annotated_copy_is_a_duplicate(lake):
    games = [f"(;GN[1]PB[ann]PW[bob];{move})" for move in ("B[aa]", "B[ab]", "W[aa]")]
    assert ingest(lake, "".join(games)).stored == 3
    copy = "(;FF[4]GM[1]AN[cy]PW[bob]PB[ann]GN[1](;B[aa]C[Bold])(;B[cc]))"
    assert ingest(lake, copy + games[1], "again.sgf").duplicates == 2


def test_a_broken_file_does_not_stop_its_folder(lake):
    for name, content in {"a": FIRST[:-4], "b": FIRST, "c": LAST}.items():
        folder = lake.write(f"games/{name}.sgf", content).parent
    counts = api.ingest("sgf", folder, home=lake.home)
    assert (counts.stored, counts.rejected) == (2, 1)


def test_the_first_game_decides_and_the_others_are_told_the_way_out(lake):
    ingest(lake, "(;GM[2]PB[ann]PW[bob];B[dc])" + HEX + FIRST + "(;GM[99];B[aa])")
    assert lake.moves("game, notation") == [("hex", "a3"), ("hex", "swap-pieces")]
    reasons = lake.reasons()
    assert reasons[1].startswith("Othello is not read from SGF")
    assert reasons[3].startswith("the game is go, not hex;") and "`game: go`" in reasons[3]
    assert '"99"' in reasons[4]
    for game in ("go", "go_9x9"):
        assert lake.ingest(f"extends: sgf\ngame: {game}", HEX + FIRST, "both.sgf").stored == 1
    assert lake.moves("game, notation").count(("go", "cc")) == 1


def test_a_pipe_is_read_once(lake):
    os.mkfifo(pipe := lake.folder / "pipe")
    threading.Thread(target=pipe.write_text, args=[FIRST], daemon=True).start()
    assert api.ingest("sgf", pipe, home=lake.home).stored == 1


def test_estimate_knows_sgf_by_its_content(lake):
    tables = tables_in("go", lake.write("game.txt", FIRST + HEX), Workspace.locate(lake.home))
    assert tables["moves"]["seat", "notation"].rows() == [(0, "cc"), (1, "gg")]


def test_a_draft_tells_sgf_from_ggf(lake):
    assert "extends: sgf" in api.draft(lake.write("a.sgf", FIRST))
    ggf = "(;GM[Othello]PB[ann]PW[bob]RE[+2]B[f5];)"
    assert "extends: ggf" in api.draft(lake.write("a.ggf", ggf))
