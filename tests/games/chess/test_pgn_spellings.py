"""PGN as programs and people write it, from the file to the lake."""

import json
import logging
from datetime import datetime

import pytest
from mapped import Lake
from reading import read

from plylake import api
from plylake.games.othello.rules import OTHELLO

OPENING = "1. e4 e5 2. Nf3 Nc6"
FOOLS_MATE = "1. f3 e5 2. g4 Qh4"


def game(movetext=f"{OPENING} 1-0", **tags):
    tags = {"Event": "Open", "White": "ann", "Black": "bob", "Result": "1-0", **tags}
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items() if value is not None)
    return f"{header}\n{movetext}\n\n"


def one(*args, **tags):
    (record,) = read("pgn", game(*args, **tags)).records
    return record


def clocked(*clocks, **tags):
    return one(" ".join(f"a3 {{[%clk {each}]}}" for each in clocks) + " 1-0", **tags)


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


def ingest(lake, corpus, text, name="games.pgn", **options):
    return api.ingest(corpus, lake.write(name, text), home=lake.home, **options)


RESULTS = [
    ("1-0", "*", (1, 0)),
    ("*", "0-1", (0, 1)),
    ("?", "½-½", (0.5, 0.5)),
    ("0.5-0.5", "0.5-0.5", (0.5, 0.5)),
    ("0,5 - 0,5", "1/2-1/2", (0.5, 0.5)),
    ("1 - 0", "1 - 0 {a pity}", (1, 0)),
    (None, "0 \u2014 1", (0, 1)),
    ("1\u20130", "1:0", (1, 0)),
    ("1/2-0", "1/2-0", (0.5, 0)),
    ("0-½", "1/2-1/2", (0, 0.5)),
    ("0-0", "0-0", (0, 0)),
    ("0-0", "*", (0, 0)),
    ("+--", "+--", (1, 0)),
    ("*", "--+", (0, 1)),
    ("-/+", "-/+", (0, 1)),
    ("+/-", "1-0", (1, 0)),
    ("1-0 ff", "1-0 ff", (1, 0)),
    ("0F-1F", "0F-1F", (0, 1)),
    ("BLACKWIN", "*", (0, 1)),
    ("*", "-/+ *", (None, None)),
]


def test_a_result_counts_in_any_spelling_and_either_place(lake):
    games = (
        game(f"{OPENING} {end}", Result=tag, Round=number)
        for number, (tag, end, _) in enumerate(RESULTS)
    )
    ingest(lake, "pgn", "".join(games))
    assert lake.reasons() == {}
    assert lake.seats("n_moves, score") == [(4, each) for *_, both in RESULTS for each in both]


def test_zeros_at_the_end_are_castling_unless_the_tag_has_them():
    assert one("1. e4 0-0", Result="*")["moves"] == ["e4", "0-0"]
    assert one("1. e4 0-0 0-0", Result="0-0")["moves"] == ["e4", "0-0"]


@pytest.mark.parametrize(
    ("movetext", "tags", "is_whole"),
    [
        (f"{FOOLS_MATE}#", {}, True),
        (FOOLS_MATE, {}, True),
        ("1. Qf7", {"FEN": "7k/8/8/5Q2/8/8/8/K7 w - - 0 1", "Result": "1/2-1/2"}, True),
        ("1. e6 f4 2. e3 f6 3. g5 d6 4. e7 f5 5. c5", {"Result": "1-0"}, True),
        (OPENING, {"PlyCount": 4}, True),
        (f"{OPENING} White resigns", {}, True),
        (OPENING, {"PlyCount": 40}, False),
        (f"{OPENING}#", {}, False),
        (f"{OPENING} {{wins a pawn}}", {}, False),
    ],
)
def test_a_game_needs_no_result_after_its_moves_if_its_end_shows(movetext, tags, is_whole):
    found = one(movetext, **{"Result": "0-1", **tags})
    assert (found["_fault"] is None) == is_whole
    assert is_whole or "cut off" in found["_fault"]


def test_a_result_that_cannot_be_read_is_refused_unless_the_board_gives_it(lake):
    ingest(lake, "pgn", game(f"{FOOLS_MATE} *", Result="xyz") + game(f"{OPENING} *", Result="xyz"))
    assert lake.seats("score") == [(0,), (1,)]
    assert ["xyz" in reason for reason in lake.reasons().values()] == [True]


def test_marks_glued_to_moves_are_no_part_of_them(lake):
    movetext = "1. e4!?N Nf6= 2. e5+/- d5N 3. exd6e.p. a6-+ 4. dxc7⩲ a5 5. cxb8(Q)+- Rxb8N{!} 1-0"
    ingest(lake, "pgn", game(movetext))
    moves = " ".join(move for (move,) in lake.moves("notation"))
    assert moves == "e4 Nf6 e5 d5 exd6 a6 dxc7 a5 cxb8=Q Rxb8"


def test_programs_and_ratings_are_read_from_any_tag_that_gives_them(lake):
    games = [
        game(WhiteIsComp="Yes", BlackIsComp="No", WhiteElo="1500?", BlackElo="0"),
        game(whitetype="human", BlackType="Program", WhiteElo="-", WhiteUSCF="1320"),
        game(White="deep(C)", BlackTitle="GM", BlackRating="2600"),
    ]
    ingest(lake, "pgn", "".join(games))
    assert lake.seats("is_agent, rating") == [
        *((True, 1500), (False, None), (False, 1320)),
        *((True, None), (True, None), (False, 2600)),
    ]


@pytest.mark.parametrize(
    ("control", "clock", "speed"),
    [
        ("90+30", "1:30:20", "classical"),
        ("90+30", "0:01:30", "rapid"),
        ("90+30", "89:50", "classical"),
        ("90+30", None, "classical"),
        ("3+2", "0:03:01", "blitz"),
        ("10", "0:09:58", "rapid"),
        ("10", "0:00:09.5", "ultrabullet"),
        ("60+1", None, "bullet"),
        ("180+2", "3:00", "blitz"),
        ("40/120:60", "1:59:00", "classical"),
        ("40/7200:3600", None, "classical"),
        ("40/60", None, "bullet"),
        ("15 min + 10 sec", "0:15:00", "rapid"),
        ("1/86400", "23:59:00", "correspondence"),
        ("?", None, None),
    ],
)
def test_the_speed_follows_the_control_in_the_unit_that_the_clocks_show(control, clock, speed):
    found = clocked(clock, TimeControl=control) if clock else one(TimeControl=control)
    assert found["speed_class"] == speed


def test_a_control_in_minutes_gives_think_times():
    found = clocked("1:30:20", "1:30:10", "1:29:50", "1:28:40", TimeControl="90+30")
    assert found["think_ms"] == [10_000, 20_000, 60_000, 120_000]


@pytest.mark.parametrize(
    ("control", "clocks", "seconds"),
    [
        ("5400+30", ("1:30", "1:29", "0:05"), [5400, 5340, 300]),
        ("90+30", ("1:30", "1:29"), [5400, 5340]),
        ("900+10", ("0:15", "0:14"), [900, 840]),
        ("900+10", ("15:00", "0:14"), [900, 14]),
        ("120+1", ("2:00", "1:58"), [120, 118]),
        ("5400+30", ("1:00:05", "59:30", "1:29"), [3605, 3570, 89]),
        (None, ("1:30:20", "1:29"), [5420, 5340]),
        (None, ("5:00", "1:29"), [300, 89]),
    ],
)
def test_a_clock_of_two_parts_is_read_as_the_rest_of_the_game_bears_out(control, clocks, seconds):
    assert clocked(*clocks, TimeControl=control)["clock_ms"] == [1000 * each for each in seconds]


def test_a_clock_that_nothing_bears_out_is_left_out_with_a_message(caplog):
    with caplog.at_level(logging.WARNING):
        assert clocked("1:30", "1:29")["clock_ms"] == [None, None]
    assert "sample, 1: a clock" in caplog.text
    assert "TimeControl" in caplog.text


@pytest.mark.parametrize(
    ("tags", "first_moves"),
    [
        ({"WhiteClock": "0:10:00", "Blackclock": "0:07:00"}, [2000, 3000]),
        ({"BlackTimeControl": "420"}, [2000, 3000]),
        ({"WhiteClock": "0:09:50", "BlackTimeControl": "420"}, [2000, 3000]),
    ],
    ids=["at the start", "a control each", "at the end"],
)
def test_each_player_starts_with_their_own_time(tags, first_moves):
    found = clocked("0:09:58", "0:06:57", "0:09:50", "0:06:51", TimeControl="600", **tags)
    assert found["think_ms"] == [*first_moves, 8000, 6000]


def test_the_clocks_go_by_colour_when_black_moves_first():
    tags = {"FEN": "8/8/8/8/8/8/k7/7K b - - 0 31", "WhiteClock": "0:05:00", "BlackClock": "0:02:00"}
    found = clocked("0:01:55", "0:04:59", "0:01:50", TimeControl="600", **tags)
    assert found["think_ms"] == [5000, 1000, 5000]


def test_a_berserk_tag_settles_both_players_increments():
    tags = {"Site": "https://lichess.org/abcd1234", "Event": "Hourly Arena", "TimeControl": "60+2"}
    found = clocked("0:01:00", "0:01:00", "0:00:57", "0:00:55", BlackBerserk="true", **tags)
    assert found["think_ms"] == [None, None, 5000, 5000]


def test_a_move_within_the_delay_has_no_known_time():
    found = clocked("0:29:50", "0:29:50", "0:29:50", "0:29:40", TimeControl="G/30;d5")
    assert found["think_ms"] == [15_000, 15_000, None, 15_000]


@pytest.mark.parametrize(
    ("white", "black", "expected"),
    [
        ("[%clkc 17853]", "[%clk 0:02:58,5]", {"clock_ms": [178_530, 178_500]}),
        ("[%egt 0:00:07]", "[%egt 0:01:00]", {"think_ms": [7000, 60_000]}),
        ("+0.31/14 0.52s", "-0.25/13 1.1s", {"eval": [0.31, 0.25], "think_ms": [520, 1100]}),
        ("book", "0.00/9 0s, Draw by adjudication", {"eval": [None, 0], "think_ms": [None, 0]}),
        ("+M5/9 0.1s", "-M4/9 0.2s", {"mate": [2, 2], "eval": [None, None]}),
        ("-M2/9 0.1s", "+M1/9 0.2s, Black mates", {"mate": [-1, None]}),
        ("3.2s", "+1.00/9 0.1s, tl=9.480s, n=12", {"think_ms": [3200, 100], "eval": [None, -1]}),
        ("+0.10/9 1s", "-0.10/9 2s, timeleft=9.480s", {"clock_ms": [None, 9480]}),
        ("(e2e4 e7e5) +0.20/12 3", "-0.15/1\n1:05", {"think_ms": [3000, 65_000]}),
        ("+2.50/20 5", "+2.60/20 5", {"eval": [2.5, 2.6]}),
        (
            "d=30, mt=41250, tl=1763750, pv=Nf3 Nc6, wv=0.31,",
            "ev=0.22, d=1, mt=00:00:30, tl=02:00:30, s=0 kN/s, wv=-M6,",
            {"think_ms": [41_250, 30_000], "clock_ms": [1_763_750, 7_230_000], "mate": [None, -3]},
        ),
        ("ann had 3.5/5", "1990s", {"eval": [None, None], "think_ms": [None, None]}),
    ],
)
def test_comments_give_times_and_values_from_whites_side(white, black, expected):
    found = one(f"1. e4 {{{white}}} e5 {{{black}}} 1-0")
    assert {name: found[name] for name in expected} == expected


def test_an_engines_score_is_turned_for_black_when_black_moves_first():
    found = one("31... Ka3 {+0.50/9} 32. Kg1 {-0.40/9} 1-0", FEN="8/8/8/8/8/8/k7/7K b - - 0 31")
    assert found["eval"] == [-0.5, -0.4]


STUDY = "https://lichess.org/study/aaaa1111/bbbb2222"
PUT_ONLINE = {"UTCDate": "2023.11.05", "UTCTime": "18:20:11"}


@pytest.mark.parametrize(
    ("tags", "played_at", "precision"),
    [
        ({"Date": "1998.04.12", **PUT_ONLINE}, "1998-04-12T00:00:00", "day"),
        ({"Date": "1998.??.??", **PUT_ONLINE}, "1998-01-01T00:00:00", "year"),
        ({"Date": "2023.??.??", **PUT_ONLINE}, "2023-11-05T18:20:11", "second"),
        ({"Date": "2023.11.04", **PUT_ONLINE}, "2023-11-05T18:20:11", "second"),
        ({"Date": "2023.11.04", "Site": STUDY, **PUT_ONLINE}, "2023-11-04T00:00:00", "day"),
        ({"Date": "12.04.1998", "ChapterURL": STUDY, **PUT_ONLINE}, "12.04.1998", None),
        ({"Date": "????.??.??", "Site": STUDY, **PUT_ONLINE}, "2023-11-05T18:20:11", "second"),
        ({"Date": "2024.3.9", "Time": "9.5.3"}, "2024-03-09T09:05:03", "second"),
        ({"Date": "2024.03.09", "Time": "20:13:30 PST"}, "2024-03-10T04:13:30", "second"),
        ({"Date": "2024.03.09", "Time": "20:13:30 GMT+2"}, "2024-03-09T18:13:30", "second"),
        ({"Date": "2024.03.09", "Time": "8:15 PM"}, "2024-03-09T20:15:00", "second"),
        (
            {"Date": "2024.03.09", "GameStartTime": "2024-03-09T12:00:00.123 +0530"},
            "2024-03-09T06:30:00",
            "second",
        ),
        ({"Date": "??.04.1998"}, "1998-04-01T00:00:00", "month"),
    ],
)
def test_played_at_is_when_the_game_was_played(tags, played_at, precision):
    found = one(**tags)
    assert (found["played_at"], found["date_precision"]) == (played_at, precision)


def test_edax_games_keep_their_dates_and_starting_positions(lake):
    def edax(first, second, **tags):
        text = game("1. f5 d6 *", Result="*", Date=first, **tags)
        return text.replace("[White", f'[Date "{second}"]\n[White')

    corner = "7p/8/8/3pP3/3Pp3/8/8/8 b - - 0 1"
    ingest(
        lake, "othello_pgn", edax("2024.??.??", "0.0.0") + edax("2021.3.??", "2021.3.0", FEN=corner)
    )
    found = lake.rows("select played_at, setup from games order by source_order")
    assert found == [(datetime(2024, 1, 1), None), (datetime(2021, 3, 1), corner)]


def test_an_othello_fen_is_the_board_with_its_eighth_row_first():
    squares = "O" + "-" * 23 + "---OX------XO---" + "-" * 23 + "X"
    assert OTHELLO.position("7p/8/8/3pP3/3Pp3/8/8/P7 w - - 0 1") == OTHELLO.position(f"{squares} O")


@pytest.mark.parametrize(
    ("tags", "address"),
    [
        ({"Link": "https://www.chess.com/live/game/41"}, "chess.com/game/live/41"),
        ({"Link": "https://www.chess.com/game/41?move=3"}, "chess.com/game/live/41"),
        ({"Link": "http://chess.com/analysis/game/live/41/review"}, "chess.com/game/live/41"),
        ({"Link": "https://www.chess.com/daily/game/41"}, "chess.com/game/daily/41"),
        ({"Site": "https://lichess.org/abcd1234/black#7"}, "lichess.org/abcd1234"),
        ({"Site": "https://lichess.org/abcd1234wxyz"}, "lichess.org/abcd1234"),
        ({"Site": STUDY}, "lichess.org/study/aaaa1111/bbbb2222"),
        (
            {"GameURL": "https://lichess.org/broadcast/cup/round-1/aaaa1111/bbbb2222"},
            "lichess.org/study/aaaa1111/bbbb2222",
        ),
        ({"Site": "https://lichess.org/broadcast/cup/round-11/aaaa1111"}, None),
        ({"Site": "https://lichess.org/analysis"}, None),
        ({"Link": "https://www.chess.com/news/view/game/of-the-year"}, None),
    ],
)
def test_a_game_has_one_address_however_it_was_linked(tags, address):
    assert one(**tags)["game_address"] == address


BROADCAST = {"GameURL": "https://lichess.org/broadcast/cup/round-1/aaaa1111/bbbb2222"}
PART, WHOLE = game("1. e4 e5 *", Result="*", **BROADCAST), game(**BROADCAST)


@pytest.mark.parametrize("files", [[PART + WHOLE], [WHOLE + PART], [PART, WHOLE], [WHOLE, PART]])
def test_a_broadcast_saved_during_play_and_after_it_is_the_whole_game(lake, files, caplog):
    for number, text in enumerate(files):
        ingest(lake, "pgn", text, f"{number}.pgn")
    assert lake.seats("n_moves, score") == [(4, 1), (4, 0)]
    assert not caplog.text


def test_a_game_with_no_address_keeps_the_id_that_stored_lakes_have(lake):
    ingest(lake, "pgn", game(Date="1998.04.12", WhiteIsComp="Yes", WhiteElo="1500?", **PUT_ONLINE))
    assert lake.rows("select source_game_id from games") == [("f6b8f11971b76186ce0d036d",)]


def exported(id, **keys):
    players = {
        "white": {"user": {"name": "Ann", "id": "ann"}, "rating": 1500, "provisional": True},
        "black": {"user": {"name": "bob", "id": "bob", "title": "BOT"}, "rating": 1480},
    }
    usual = {"id": id, "rated": True, "variant": "standard", "perf": "blitz", "players": players}
    usual |= {"createdAt": 1710000000999, "status": "resign", "moves": "e4 e5 Nf3 Nc6"}
    return usual | {"clock": {"initial": 180, "increment": 2}} | keys


def test_a_game_from_lichess_is_the_same_in_json_and_in_pgn(lake):
    values = [{"eval": 18}, {"eval": -5, "best": "c7c5"}, {"mate": -3}]
    clocks = [18003, 18003, 17853, 17709, 100]
    record = exported("abcd1234", winner="white", clocks=clocks, analysis=values)
    assert ingest(lake, "lichess", [record], "games.ndjson").stored == 1
    assert lake.seats("played_at, tags['speed'], rating, score, is_agent") == [
        (datetime(2024, 3, 9, 16), "blitz", 1500, 1, False),
        (datetime(2024, 3, 9, 16), "blitz", 1480, 0, True),
    ]
    assert lake.moves("clock_ms, think_ms")[1:] == [
        (180_030, None),
        (178_530, 3500),
        (177_090, 4940),
    ]
    found = lake.rows("select name, value from telemetry order by ply")
    assert found == [("eval", 0.18), ("eval", -0.05), ("mate", -3)]
    assert ingest(lake, "lichess", game(Site="https://lichess.org/abcd1234")).duplicates == 1


def test_lichess_json_tells_draws_unfinished_games_engines_and_variants(lake):
    engine = {"white": {"aiLevel": 3}, "black": {}}
    records = [
        exported("game0001", status="outoftime", players=engine, clock=None, daysPerTurn=3),
        exported("game0002", status="started"),
        exported("game0003", status="aborted", moves=""),
        exported("game0004", variant="atomic"),
        {"error": "Too many requests"},
        exported(
            "game0005",
            variant="fromPosition",
            initialFen="7k/8/8/5Q2/8/8/8/K7 w - - 0 1",
            moves="Qf7",
            status="stalemate",
        ),
    ]
    ingest(lake, "lichess", records, "games.txt", keep_names=True)
    assert lake.seats("n_moves, score")[::2] == [(4, 0.5), (4, None), (0, None), (1, 0.5)]
    assert lake.seats("name, is_agent, tags['speed']")[:2] == [
        ("lichess AI level 3", True, "correspondence"),
        (None, False, "correspondence"),
    ]
    assert sorted(lake.reasons()) == [4, 5]
    damaged = lake.write("cut.ndjson", json.dumps(exported("game0006"))[:-9] + "\n{}\n")
    with damaged.open("a") as file:
        json.dump(exported("game0007"), file)
    assert api.ingest("lichess", damaged, home=lake.home) == api.Ingested(1, 0, 0, 2)
    assert "atomic" in lake.reasons()[4]


@pytest.mark.parametrize("created", [1710000000, 1710000000000, "2024-03-09T16:00:00Z"])
def test_lichess_json_that_was_saved_again_keeps_its_date(lake, created):
    text = json.dumps([exported("game0001", createdAt=created)], indent=2)
    ingest(lake, "lichess", text, "games.json")
    assert lake.rows("select played_at from games") == [(datetime(2024, 3, 9, 16),)]


def test_other_json_is_no_lichess_export(lake):
    with pytest.raises(api.PlylakeError, match="cannot be read as a Lichess export"):
        ingest(lake, "lichess", json.dumps({"id": 1, "name": "ann"}), "people.ndjson")
