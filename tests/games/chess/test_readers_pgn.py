import gzip
import random

import pytest
from reading import read, saved

from plylake.ingest import limits, text
from plylake.ingest.files import DataFile
from plylake.ingest.formats import FORMATS
from plylake.ingest.readers.base import Options
from plylake.ingest.readers.pgn import split
from plylake.ingest.readers.pgn.regular import Text
from plylake.support.errors import PlylakeError

LICHESS = "https://lichess.org/abcd1234"
SHORT = ["e4", "e5", "Nf3"]


def game(movetext="1. e4 e5 2. Nf3 1-0", **tags):
    tags = {"Event": "Club night", "White": "Éva", "Black": "Bo", "Result": "1-0", **tags}
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items() if value is not None)
    return f"{header}\n{movetext}\n\n"


def one(movetext="1. e4 e5 2. Nf3 1-0", **tags):
    (record,) = read("pgn", game(movetext, **tags)).records
    return record


def thinks(clocks, control, *, last="a3", **tags):
    """In seconds, of a game whose clocks showed these seconds."""
    moves = [*["a3"] * (len(clocks) - 1), last]
    shown = (f"{each // 3600}:{each // 60 % 60:02}:{each % 60:02}" for each in clocks)
    movetext = " ".join(f"{m} {{[%clk {c}]}}" for m, c in zip(moves, shown, strict=True))
    found = one(movetext + " 1-0", TimeControl=control, **tags)["think_ms"]
    return [None if each is None else each / 1000 for each in found]


def test_a_game_has_a_column_for_each_tag_and_the_late_columns():
    found = read("pgn", game(WhiteElo="0700") + game(Annotator='A \\"B\\" \\\\ C', Round=""))
    assert found["_position"] == [1, 9]
    assert found["WhiteElo"] == ["0700", None]
    assert found["Annotator"] == [None, 'A "B" \\ C']
    assert found["Round"] == [None, None]
    assert set(FORMATS["pgn"].late_columns) < set(found.rows.columns)


@pytest.mark.parametrize(
    "movetext",
    [
        "1.e4 e5 2.Nf3 1-0",
        "1. e4 1... e5 2. Nf3 1-0",
        "1. e4 1. ... e5 2. Nf3 1-0",
        "1. e4 1… e5 2. Nf3 1-0",
        "1 e4 e5 2 Nf3 1-0",
        "e4 e5 Nf3 1-0",
        "1. e4\ne5 2.\n\n  Nf3\n1-0",
        "1. e4! e5?! 2. Nf3!! 1-0",
        "1. e4 $1 e5$14 $2 2. Nf3 1-0",
        "1. e4 += e5 = 2. Nf3± N +- 1-0",
        "{Before 1. d4} 1. {why} e4 {a (b; c} {d} e5{x}2. Nf3 1-0 {after}",
        "1. e4 {wrapped,\n\n[see 1-0\nbelow]} e5 2. Nf3 1-0",
        "1. e4 (1. d4 {:)} d5 (1... f5 2. g3) 2. c4) (1. c4) e5 2. Nf3 1-0",
        "1. e4 ( {or}\n1. d4 ) {not\n1. c4} e5 2. Nf3 1-0",
        "1. e4 ; not { d4 (\ne5 2. Nf3 1-0",
        "1. e4 ; it ended 1-0\ne5 2. Nf3 1-0",
        "1. e4\n% d4\ne5 2. Nf3 1-0",
        "1. e4 {a sad face :-{ here} e5 2. Nf3 1-0",
        "1. e4 {one {in} another} e5 2. Nf3 1-0",
        "1. e4, e5, 2. Nf3 1-0",
        "1.e4,e5\u00a02.Nf3 1-0",
        "1. e4 (N) e5 =, 2. Nf3 1-0",
        "1. e4 TN e5 +/= 2. Nf3 =/∞ ⨀ +\u2212{why} N$1 1-0",
        "1. e4 e5 2. Nf3 Black resigns. 1-0",
        "1. e4 e5 2. Nf3 1-0 (on time) ; a pity",
        "1. e4 e5 2. Nf3 {Black resigns}",
    ],
)
def test_only_the_main_lines_moves_are_kept(movetext):
    found = one(movetext)
    assert (found["moves"], found["result"], found["_fault"]) == (SHORT, "1-0", None)
    assert [len(found[name]) for name in ("clock_ms", "think_ms", "eval", "mate")] == [3] * 4


def test_castling_with_zeros_drops_and_null_moves_are_moves():
    moves = ["0-0", "0-0-0+", "N@f3", "--", "e8=Q#", "g1f3", "0-0"]
    assert one(" ".join(moves) + "\n1-0")["moves"] == moves


def test_evaluations_belong_to_the_move_before_them():
    found = one(
        "{[%eval 9]} 1. e4 { [%eval 0.24] } (1. d4 {[%eval 5.0]}) e5 2. Nf3 {x} {[%eval #-4]} "
        "Nc6 {[%eval -1.5,20]} 3. d4 {[%eval 31,18]} d5 {[%eval 2]} 1-0"
    )
    assert found["eval"] == [0.24, None, None, -1.5, 0.31, 2.0]
    assert found["mate"] == [None, None, -4, None, None, None]


def test_a_command_outranks_an_engines_note_and_the_first_of_two_counts():
    found = one("1. e4 {+0.31/14 2s} {[%emt 0:00:05]} e5 {[%eval 1.0][%eval 2.0]} 1-0")
    assert (found["think_ms"], found["eval"]) == ([5000, None], [0.31, 1.0])


def test_a_comment_before_the_first_move_is_not_the_last_games():
    found = read("pgn", game("1. e4", Result="*") + game("{[%eval 9.0]} 1. d4 1-0"))
    assert found["eval"] == [[None], [None]]


def test_chess_com_times_the_first_move_in_tenths():
    movetext = "1. e4 {[%clk 0:03:01.9]} 1... e5 {[%clk\n0:02:59]} 2. Nf3 {[%clk 0:03:00.1]} 1-0"
    found = one(movetext, Site="Chess.com", TimeControl="180+2")
    assert found["clock_ms"] == [181_900, 179_000, 180_100]
    assert found["think_ms"] == [100, 3000, 3800]


def test_first_moves_are_not_timed_on_lichess():
    assert thinks([300, 300, 301, 290], "300+3", Site=LICHESS) == [None, None, 2, 13]


def test_berserk_loses_the_increment():
    assert thinks([90, 180, 86, 178], "180+2", Site=LICHESS) == [None, None, 4, 4]


def test_berserk_that_leaves_the_clock_whole_cannot_be_ruled_out():
    found = thinks([60, 60, 57, 61], "60+2", Site=LICHESS, Event="Rated Bullet tournament")
    assert found == [None, None, None, 1]


def test_a_mate_on_lichess_earns_no_increment():
    assert thinks([300, 300, 298], "300+3", Site=LICHESS, last="Qh5#")[-1] == 2


def test_a_clock_that_gains_by_rounding_is_no_time_and_by_a_gift_is_unknown():
    assert thinks([60, 60, 61, 75], "60+0", Site=LICHESS) == [None, None, 0, None]


def test_a_new_period_adds_its_time_and_brings_its_increment():
    clocks = [90, 80, 130, 70, 125, 120]  # Black's clock adds the period a move late
    assert thinks(clocks, "2/100:50+5") == [10, 20, 10, None, 10, None]


def test_a_period_with_no_successor_repeats():
    assert thinks([90, 90, 180, 180, 170, 170, 265], "2/100")[::2] == [10, 10, 10, 5]


@pytest.mark.parametrize("control", [None, "-", "?", "*180", "1/86400", "inf", "9" * 30])
def test_without_a_known_increment_there_is_no_think_time(control):
    assert thinks([50, 50, 40, 40], control) == [None] * 4


def test_the_first_move_from_a_set_position_has_no_think_time():
    assert thinks([50, 50, 40], "600", FEN="8/8/8/8/8/8/k7/7K b - - 0 31") == [None, None, 10]


def test_elapsed_time_is_taken_as_stated():
    assert one("1. e4 {[%emt 0:01:05]} e5 {[%emt 2.5]} 1-0")["think_ms"] == [65_000, 2500]


@pytest.mark.parametrize(
    ("tags", "played_at", "precision"),
    [
        (
            {"UTCDate": "2020.01.02", "UTCTime": "03:04:05", "Date": "2020.01.01"},
            "2020-01-02T03:04:05",
            "second",
        ),
        (
            {"UTCDate": "????.??.??", "Date": "2021.3.1", "Time": "9:30"},
            "2021-03-01T09:30:00",
            "second",
        ),
        ({"Date": "2021-03-11", "Time": "??:??:??"}, "2021-03-11T00:00:00", "day"),
        ({"Date": "2015.06.??"}, "2015-06-01T00:00:00", "month"),
        ({"Date": "2015.02.30"}, "2015-02-01T00:00:00", "month"),
        ({"Date": "2015.??.??"}, "2015-01-01T00:00:00", "year"),
        ({"Date": "1977"}, "1977-01-01T00:00:00", "year"),
        ({"Date": "?", "EventDate": "1999.05.06"}, "1999-05-06T00:00:00", "day"),
        ({"Date": "03/04/2015"}, "03/04/2015", None),
        ({"Date": "????.??.??"}, None, None),
        ({}, None, None),
    ],
)
def test_played_at_is_the_first_moment_that_the_tags_allow(tags, played_at, precision):
    found = one(**tags)
    assert (found["played_at"], found["date_precision"]) == (played_at, precision)


@pytest.mark.parametrize(
    ("movetext", "fault"),
    [
        ("1. e4 e5 2. N", "cut off"),
        ("1. e4 { [%clk 0:0", "cut off"),
        ("", "cut off"),
        ("1. e4 { a } } e5 { b } 1-0", "braces"),
        ("1. e4 a } e5 1-0", "braces"),
        ("1. e4 (1. d4 e5 1-0", "parentheses"),
        ("1. e4 ) ( e5 1-0", "parentheses"),
        ("1. e4 [%clk 0:01:00] 1-0", "square bracket"),
        ("1. e4 1-0 e5 1-0", "after the result"),
        ("1. e4 0-1", "the Result tag says 1-0, but the moves end with 0-1"),
        pytest.param("1. e4 " + "(" * 65 + ")" * 65 + " 1-0", "more than 64 deep", id="deep"),
        pytest.param("a3 " * 100_001 + "1-0", "more than 100,000 moves", id="long"),
    ],
)
def test_a_faulty_game_leaves_its_neighbours_whole(movetext, fault):
    found = read("pgn", game() + game(movetext) + game())
    assert found["moves"] == [SHORT, [], SHORT]
    assert found["_fault"][::2] == [None, None]
    assert fault in found["_fault"][1]


def test_variations_may_nest_to_the_limit():
    assert one("1. e4 " + "(d4 " * limits.NESTING + ")" * limits.NESTING + " 1-0")["moves"] == [
        "e4"
    ]


@pytest.mark.parametrize(
    ("stated", "movetext", "result"),
    [
        ("1/2-1/2", "1. f5 d6 ½-½", "1/2-1/2"),
        ("*", "1. f5 d6 0-1", "0-1"),
        ("1-0", "1. f5 d6 *", "1-0"),
        ("0-0", "1. f5 d6 0-0", "0-0"),
        ("33-31", "1. f5 d6 33-31", "33-31"),
        ("33-31", "1. f5 d6", "33-31"),
        ("33-31", "1. f5 d6 1-0", "33-31"),
        (None, "1. f5 d6", None),
    ],
)
def test_results_that_do_not_contradict_the_tag(stated, movetext, result):
    found = one(movetext, Result=stated)
    assert (found["moves"], found["result"], found["_fault"]) == (["f5", "d6"], result, None)


def test_an_othello_game_that_stops_at_a_move_number_is_cut_off():
    assert "cut off" in one("1. F5 D6\n2.", Result="33-31")["_fault"]


def test_a_game_may_have_no_moves():
    assert (one("1-0")["moves"], one("1-0")["_fault"]) == ([], None)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", " \r\n  "),
        lambda text: text.replace("]\n", "] "),
        lambda text: text.replace("\n", " ").replace("1-0 ", "1-0\n"),
        lambda text: text.replace("1-0\n\n", "1-0"),
        lambda text: text.replace("[White", "[ white"),
        lambda text: text.replace("[Event", "; note\n% note\n{note}\n[Event"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("[Event", "\ufeff[Event"),
    ],
)
def test_layout_and_encoding_change_nothing(change):
    found = read("pgn", change(game() * 3))
    assert (found["White"], found["moves"], found.rejects) == (["Éva"] * 3, [SHORT] * 3, {})


def test_games_need_no_event_tag_and_no_tags_at_all():
    found = read("pgn", game() + game(Event=None) + "1. d4 *\n1. c4 0-1\n" + game())
    assert found["moves"] == [SHORT, SHORT, ["d4"], ["c4"], SHORT]
    assert found["White"] == ["Éva", "Éva", None, None, "Éva"]


def test_bare_games_with_no_results_are_told_apart_by_their_numbers():
    assert read("pgn", "1. e4\n1... e5\n2. Nf3\n1. d4\n")["moves"] == [SHORT, ["d4"]]


def test_a_game_with_only_tags_does_not_lend_them_to_the_next():
    found = read("pgn", game("", WhiteElo="2000") + game())
    assert (found["WhiteElo"], found["moves"]) == (["2000", None], [[], SHORT])


def test_a_tag_cannot_take_the_name_of_a_column():
    found = one(Moves="12", _fault="none")
    assert (found["Moves_2"], found["moves"], found["_fault"]) == ("12", SHORT, None)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (game().replace('"Éva"]', '"Év'), "malformed"),
        (game().replace('"Éva"', "Éva"), "malformed"),
        (game().replace("[Black", '[White "Cy"]\n[Black'), "two different White tags"),
        (game("1. e4 \0\0 1-0"), "NUL"),
        ("Round two\n", "not a game"),
        (game(**{f"T{n}": "x" for n in range(2001)}), "more than 2,000 fields"),
        (game("a3 a6\n" * 10 + "x" * (limits.RECORD_BYTES + 1) + "\n1-0"), "longer than 4 MB"),
    ],
    ids=["open tag", "unquoted tag", "tag twice", "NUL", "prose", "wide", "long"],
)
def test_a_record_that_cannot_be_a_row_is_one_reject(bad, reason):
    found = read("pgn", game() + bad + game())
    assert (found["moves"], list(found.rejects)) == ([SHORT] * 2, [8])
    assert reason in found.rejects[8]


def test_a_cut_archive_keeps_its_whole_games():
    found = read("pgn", gzip.compress((game() * 3).encode()[:-12])[:-8])
    assert (found["moves"], found.rejects) == ([SHORT] * 2, {15: text.TRUNCATED})


def test_games_are_the_same_wherever_a_batch_ends(monkeypatch):
    sample = game("1. e4 {a 1-0\nb} e5\n2. Nf3 1-0") + "1. d4 *\n" + game(Event=None)
    whole = read("pgn", sample).records
    monkeypatch.setattr(text, "PIECE_BYTES", 7)
    monkeypatch.setattr(split, "CHUNK_CHARACTERS", 1)
    assert read("pgn", sample).records == whole


def test_a_game_that_outgrows_the_limit_over_several_batches_is_one_reject(monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 200)
    monkeypatch.setattr(split, "CHUNK_CHARACTERS", 200)
    monkeypatch.setattr(limits, "RECORD_BYTES", 300)
    found = read("pgn", game() + game("a3 a6\n" * 200 + "1-0") + game())
    assert (found["_position"], found.rejects) == ([1, 215], {8: text.TOO_LONG})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("\n \n", "is empty"),
        ("a,b\n1.5,2\n", "cannot be read as a PGN file"),
        (bytes(range(256)), "not text"),
    ],
)
def test_another_kind_of_file_is_refused(data, message):
    with pytest.raises(PlylakeError, match=message):
        read("pgn", data)


ODD_LINES = [
    *('[Event "again"]', '[event "x"]', '[Moves "3"]', '[A_1 "x"]', '[A ""]', r'[B "a\"b\\"]'),
    *('[C "]', '[C "a"] [D "b"]', '[C "a" ]', ' [C "a"]', '[C  "a"]', "[C", '[C " é "]', "", " "),
    *("% remark", "; remark", " 1-0", "1. d4 *", "1. d4 * ", '1. d4 *[E "x"]', "é", "\0", "{a}"),
    *("\u00a01. d4 *", "\t*", "1. d4 {[%clk 0:00:01]"),
]


def chunks_of(data):
    try:
        chunks = FORMATS["pgn"].read(DataFile(saved(data)), Options())
        return [(c.rows.schema, c.rows.rows(), c.rejects, c.on_lines) for c in chunks]
    except PlylakeError as error:
        return str(error)


@pytest.mark.parametrize("seed", range(2 * len(ODD_LINES)))
def test_regular_text_is_split_as_it_would_be_line_by_line(seed, monkeypatch):
    rng = random.Random(seed)
    games = (game(Round=rng.choice([None, "1"]), Event=rng.choice([None, "A"])) for _ in range(7))
    lines = "".join(games).split("\n")
    lines.insert(rng.randrange(len(lines)), ODD_LINES[seed // 2])
    data = "\n".join(lines)[: -rng.choice([1, 2, 3, 25])]
    monkeypatch.setattr(text, "PIECE_BYTES", 16)
    monkeypatch.setattr(split, "CHUNK_CHARACTERS", rng.choice([90, 150, 10**6]))
    quick = chunks_of(data)
    monkeypatch.setattr(Text, "regular_games", lambda *_, **__: None)
    assert quick == chunks_of(data)


def test_the_last_game_of_regular_text_is_left_unless_the_file_ends():
    whole = Text(1000)
    for line in (game() + game(White="Cy")).encode().splitlines(keepends=True):
        whole.add(line)
    assert whole.regular_games(is_last=True).tags["White"].to_list() == ["Éva", "Cy"]
    assert whole.regular_games(is_last=False).left == game(White="Cy").encode()
