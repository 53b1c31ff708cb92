"""Every shape of corpus that a mapping covers."""

import json
import zipfile

import polars as pl
import pytest
from helpers import BEFORE_A_PASS, WIPEOUT

from plylake import api
from plylake.ingest.split_games import gathering

FOOLS_MATE = ["f3", "e5", "g4", "Qh4#"]
CHESS = "game: chess\nid: id\nmoves: moves\nseats: [{player: white}, {player: black}]\n"


@pytest.mark.parametrize(
    "moves",
    [
        FOOLS_MATE,
        "1. f3 e5 2. g4?? Qh4# 0-1",
        "f2f3,e7e5,g2g4,d8h4",
        json.dumps(FOOLS_MATE),
        str(FOOLS_MATE),
        "[f3, e5, g4, Qh4#]",
    ],
    ids=str,
)
def test_moves_may_be_a_list_or_a_text_and_the_result_comes_from_the_board(lake, moves):
    lake.ingest(CHESS, [{"id": 1, "white": "a", "black": "b", "moves": moves}])
    assert lake.moves("seat, notation") == [(0, "f3"), (1, "e5"), (0, "g4"), (1, "Qh4#")]
    assert lake.seats("score, payoff, ending") == [(0, -1, "finished"), (1, 1, "finished")]


def test_a_stated_result_stands_and_a_colour_names_a_seat(lake):
    data = "id,white,black,moves,won\n1,a,b,e4,Black\n2,a,b,e4,draw\n3,a,b,e4,\n4,a,b,e4,A\n"
    lake.ingest(CHESS + "winner: won", data)
    assert [score for (score,) in lake.seats("score")] == [0, 1, 0.5, 0.5, None, None, 1, 0]


def test_a_player_called_white_who_plays_black_needs_winning_seat(lake):
    data = "id,white,black,moves,won\n1,a,white,e4,white\n"
    assert lake.ingest(CHESS + "winner: won", data).rejected == 1
    assert "use `winning_seat`" in lake.reasons()[2]
    lake.ingest(CHESS + "winning_seat: won", data)
    assert lake.seats("score") == [(1,), (0,)]


def test_seat_zero_moves_first_from_a_set_up_position(lake):
    fen = "rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2"
    usual = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    data = f"id,white,black,moves,fen\n1,a,b,Qh4,{fen}\n2,a,b,e4,{usual}\n3,a,b,e4,8/8 w\n"
    lake.ingest(CHESS + "setup: fen", data, keep_names=True)
    assert lake.seats("name, score, setup") == [
        ("b", 1, fen),
        ("a", 0, fen),
        ("a", None, None),
        ("b", None, None),
    ]
    assert lake.moves("seat, name") == [(0, "b"), (0, "a")]
    assert "starting position" in lake.reasons()[4]


def test_a_row_per_move_is_gathered_ordered_and_gets_its_omitted_pass(lake, monkeypatch):
    monkeypatch.setitem(gathering.ROWS_AT_ONCE, "move", 4)
    text = BEFORE_A_PASS + "e3"
    squares = [text[at : at + 2] for at in range(0, len(text), 2)]
    movers = [*["ann", "bob"] * 4, "bob"]
    rows = [
        f"{game},{10 * n},{who},{square},{n}.5,{1500 if who == 'ann' else 1600}"
        for n, (who, square) in enumerate(zip(movers, squares, strict=True))
        for game in "xy"
    ]
    mapping = """
        game: othello
        per: move
        id: game
        ply: n
        player: who
        move: square
        rating: elo
        think_ms: 1000 * seconds
        telemetry: [seconds]
    """
    data = "\n".join(["game,n,who,square,seconds,elo", *reversed(rows), rows[0]])
    counts = lake.ingest(mapping, data, keep_names=True)
    assert (counts, counts.games) == (api.Ingested(stored=18, duplicates=1), 2)
    assert lake.seats("name, rating") == [("ann", 1500), ("bob", 1600)] * 2
    assert lake.moves("name, kind, move_no, think_ms")[7:10] == [
        ("bob", "play", 4, 7500),
        ("ann", "pass", None, None),
        ("bob", "play", 5, 8500),
    ]
    assert lake.rows("select distinct seat, value from telemetry where ply = 9") == [(1, 8.5)]


def test_a_move_given_to_the_wrong_side_rejects_all_the_rows_of_its_game(lake):
    mapping = "game: chess\nper: move\nid: game\nseat: colour\nmove: san"
    data = "game,colour,san\n1,W,e4\n1,W,e5\n2,white,e4\n2,black,e5\n"
    assert lake.ingest(mapping, data) == api.Ingested(stored=2, rejected=2)
    assert lake.reasons() == dict.fromkeys((2, 3), "ply 1 is given to a side whose turn it is not")


def test_one_bad_row_takes_its_game_with_it(lake):
    mapping = "game: g\nper: move\nid: game\nplayer: who\nthink_ms: ms"
    data = "game,who,ms\n1,a,5\n1,b,soon\n2,a,5\n,a,5\n"
    assert lake.ingest(mapping, data) == api.Ingested(stored=1, rejected=3)
    reasons = lake.reasons()
    assert reasons[2] == "its game has a bad row, at 3 in data.csv"
    assert reasons[3] == '`think_ms` is "soon", which is not a number'
    assert "`id` is missing" in reasons[5]


def test_a_seat_that_people_share_has_no_player(lake):
    mapping = "game: g\nper: move\nid: game\nplayer: who\nseat: colour\nagent: bot\nmove: column"
    data = "game,who,colour,bot,column\n1,a,red,0,4\n1,z,blue,1,4\n1,b,red,0,3\n1,z,blue,1,4\n"
    lake.ingest(mapping, data, keep_names=True)
    assert lake.seats("name, is_agent") == [(None, False), ("z", True)]
    assert lake.moves("seat, name, move_no, notation") == [
        (0, "a", 1, "4"),
        (1, "z", 1, "4"),
        (0, "b", 1, "3"),
        (1, "z", 2, "4"),
    ]


def test_a_repeated_move_stays_but_a_second_copy_of_the_file_does_not(lake):
    for name in ("in/a.csv", "in/b.csv"):
        lake.write(name, "game,who,act\n1,a,jump\n1,a,jump\n")
    mapping = "game: g\nper: move\nid: game\nplayer: who\nmove: act"
    assert lake.ingest(mapping, lake.folder / "in") == api.Ingested(stored=2, duplicates=2)


def test_without_rules_the_listed_seats_take_turns(lake):
    mapping = "game: noughts\nmoves: moves\nseats: [{player: x}, {player: o}]"
    lake.ingest(mapping, 'x,o,moves\na,b,"5, 1, 9"\n')
    assert lake.moves("seat, move_no, notation") == [(0, 1, "5"), (1, 1, "1"), (0, 2, "9")]


def test_a_row_per_seat_with_a_composite_key_teams_and_a_value_map(lake):
    mapping = """
        game: arena
        per: seat
        id: [server, match]
        player: who
        team: side
        score: {column: result, values: {Victory: 1, defeat: 0}}
        telemetry: [apm, kills]
        not_features: kills
    """
    data = """
        server,match,who,side,result,apm,kills
        eu,1,a,red,VICTORY,60,3
        us,1,e,red,defeat,10,
        eu,1,c,blue,defeat,40,0
        eu,1,b,red,victory,50,1
        us,1,f,blue,forfeit,20,1
    """
    assert lake.ingest(mapping, data, keep_names=True) == api.Ingested(stored=3, rejected=2)
    assert lake.seats("source_game_id, name, team, score") == [
        ("eu|1", "a", 0, 1),
        ("eu|1", "c", 1, 0),
        ("eu|1", "b", 0, 1),
    ]
    assert lake.reasons()[6] == '`score` has no value for "forfeit"'
    assert lake.rows(
        "select name, is_feature, sum(value) from telemetry group by all order by 1"
    ) == [
        ("apm", True, 150),
        ("kills", False, 4),
    ]


def test_parts_of_a_key_cannot_run_together(lake):
    mapping = "game: g\nper: seat\nid: [a, b]\nplayer: who"
    assert lake.ingest(mapping, "a,b,who\nx|y,z,p\nx,y|z,q\n").games == 2


def test_an_id_that_joins_two_games_is_noticed(lake):
    mapping = "game: g\nper: seat\nid: match\nplayer: who\npayoff: points"
    assert lake.ingest(mapping, "match,who,points\n1,a,3\n1,b,2\n1,a,5\n").rejected == 3
    assert "add to `id`" in lake.reasons()[2]


@pytest.mark.parametrize("form", ["json", "text"])
def test_parallel_arrays_give_any_number_of_seats(lake, form):
    games = [
        {"id": 1, "names": ["a", "b", "c", "d"], "elos": [1, 2, 3, 4], "ranks": [2, 1, 2, 4]},
        {"id": 2, "names": ["a", "b"], "elos": [], "ranks": [1, 2]},
        {"id": 3, "names": ["a", "b", "c"], "elos": [1, 2], "ranks": [1, 2, 3]},
    ]
    mapping = """
        game: race
        id: id
        split: "|"
        seats: {each: [names, elos, ranks], player: names, rating: elos, place: ranks}
    """
    lines = [
        ",".join("|".join(map(str, x)) if isinstance(x, list) else str(x) for x in game.values())
        for game in games
    ]
    lake.ingest(mapping, games if form == "json" else "\n".join(["id,names,elos,ranks", *lines]))
    assert lake.seats("rating, score") == [(1, 0.5), (2, 1), (3, 0.5), (4, 0), (None, 1), (None, 0)]
    assert list(lake.reasons().values()) == ["`seats.each`: elos has 2 items, not 3"]


def test_columns_for_seats_that_stayed_empty_add_none(lake):
    seats = ", ".join(f"{{player: p{n}, payoff: s{n}}}" for n in (1, 2, 3))
    lake.ingest(f"game: g\nseats: [{seats}]", "p1,s1,p2,s2,p3,s3\na,5,b,9,,\na,5,b,1,c,3\n")
    assert [score for (score,) in lake.seats("score")] == [0, 1, 1, 0, 0.5]


def test_nested_fields_lists_of_objects_and_objects_keyed_by_player(lake):
    game = {
        "meta": {"id": 76561198000000001, "at": "2024-03-12T10:00:00+02:00"},
        "players": {"007": {"stats": {"apm": 90}}, "7": {"stats": {"apm": 80}}},
        "ratings": {"7": [1400, 1410], "007": [1500, 1490]},
        "turns": [{"by": "7", "did": "bid", "n": 2}, {"by": "007", "did": "deal", "n": 1}],
    }
    mapping = """
        game: g
        records: data.games
        id: meta.id
        played_at: meta.at
        telemetry: {turns: len(turns)}
        seats:
          each: {p: players}
          player: _key
          rating: ratings[_key][1]
          telemetry: {apm: p.stats.apm}
        moves: {each: turns, player: turns.by, move: turns.did, ply: turns.n}
    """
    lake.ingest(mapping, json.dumps({"data": {"games": [game]}}), "data.json", keep_names=True)
    assert lake.seats("source_game_id, hour(played_at), name, rating") == [
        ("76561198000000001", 8, "007", 1500),
        ("76561198000000001", 8, "7", 1400),
    ]
    assert lake.moves("seat, notation") == [(0, "deal"), (1, "bid")]
    assert lake.rows("select name, seat, value, is_feature from telemetry order by value") == [
        ("turns", None, 2, False),
        ("apm", 1, 80, True),
        ("apm", 0, 90, True),
    ]


def test_each_item_of_a_list_may_be_a_record(lake):
    matches = [
        {"id": "m", "rounds": [{"a": "x", "b": "y"}, {"a": "y", "b": "x"}]},
        {"id": "n", "rounds": []},
    ]
    mapping = """
        game: g
        unnest: rounds
        id: [id, _index]
        match: id
        seats: [{player: rounds.a}, {player: rounds.b}]
    """
    assert lake.ingest(mapping, matches) == api.Ingested(stored=2, filtered=1)
    assert lake.rows("select source_game_id, match_id from games") == [("m|1", "m"), ("m|2", "m")]


def test_a_row_per_player_gives_ratings_and_telemetry(lake, caplog):
    mapping = "game: g\nper: player\nplayer: who\nrating: elo\nas_of: day\ntelemetry: [apm]"
    data = """
        who,elo,apm,day
        a,1500,?,2024-01-01
        a,1550,70,2024-02-01
        b,,,2024-01-01
        A,1000,,2024-01-01
        ,1200,1,2024-01-01
    """
    counts = lake.ingest(mapping, data)
    assert counts == api.Ingested(stored=2, duplicates=1, filtered=1, rejected=1)
    assert lake.rows("select month(as_of), rating from ratings") == [(1, 1500), (2, 1550)]
    assert lake.rows("select month(as_of), value, game_id from telemetry") == [(2, 70, None)]
    assert "came first, which stays: 1." in caplog.text


JOINED = """
    game: g
    per: seat
    player: who
    rating: people.elo
    join: {files: people.*, on: {who: name}, as: people}
"""


@pytest.mark.parametrize("where", ["folder", "zip"])
def test_a_join_finds_its_file_beside_the_data_and_keeps_ids_as_text(lake, caplog, where):
    files = {"games.csv": "who,n\n007,1\n7,2\nx,3\n", "people.tsv": "name\telo\n7\t1,5\n007\t2,5\n"}
    with zipfile.ZipFile(lake.folder / "in.zip", "w") as archive:
        for name, text in files.items():
            lake.write(f"in/{name}", text)
            archive.writestr(name, text)
    assert lake.ingest(JOINED, lake.folder / ("in" if where == "folder" else "in.zip")).read == 3
    assert lake.seats("rating") == [(2.5,), (1.5,), (None,)]
    assert "match none in people.*, and so lack its columns: 1." in caplog.text


def test_a_join_must_pick_one_row(lake):
    lake.write("people.csv", "name,elo\na,1\na,2\n")
    with pytest.raises(api.PlylakeError, match='different rows for "a"'):
        lake.ingest(JOINED, "who,n\na,1\n")


def test_a_file_with_no_header_a_filter_and_an_order(lake):
    mapping = """
        game: g
        per: seat
        columns: [who, session, n, turns]
        player: who
        where: turns >= 20 and who != 'test'
        order: [session, n]
    """
    data = "c,b,1,100\nb,a,10,20\ntest,a,1,50\na,a,9,30\nd,a,1,3\n"
    assert lake.ingest(mapping, data, keep_names=True) == api.Ingested(stored=3, filtered=2)
    assert lake.seats("name") == [("a",), ("b",), ("c",)]


def test_dealt_moves_are_nobodys_own(lake):
    lake.ingest("game: othello\nmoves: moves\ngiven_plies: 3", f"moves,n\n{WIPEOUT},1\n")
    assert [n for (n,) in lake.moves("move_no")][:6] == [None, None, None, 1, 1, 2]


def test_parquet_with_its_own_types(lake):
    path = lake.folder / "data.parquet"
    pl.DataFrame(
        {
            "id": [2**60 + 1],
            "at": pl.Series(["2024-03-12 10:00"]).str.to_datetime(time_zone="Europe/Paris"),
            "players": [[{"name": "a", "won": True}, {"name": "b", "won": False}]],
            "times": [[1.5, 2.0]],
        }
    ).write_parquet(path)
    mapping = """
        game: g
        id: id
        played_at: at
        seats: {each: players, player: players.name, score: players.won}
        moves: {each: times, think_ms: times * 1000}
    """
    lake.ingest(mapping, path)
    assert lake.seats("source_game_id, hour(played_at), score") == [
        (str(2**60 + 1), 9, 1),
        (str(2**60 + 1), 9, 0),
    ]
    assert lake.moves("think_ms") == [(1500,), (2000,)]


def test_a_user_can_register_a_reader(lake):
    def read(file):
        for line in file:
            who, *points = line.decode().split()
            yield {"who": who, "runs": points} if points else ValueError("no points")

    api.register_reader("scores", read, [".sco"])
    lake.write("in/a.sco", "ann 1 2\nbob\n")
    mapping = "game: g\nformat: scores\nper: player\nplayer: who\nrating: list_sum(runs)"
    assert lake.ingest(mapping, lake.folder / "in") == api.Ingested(stored=1, rejected=1)
    assert (lake.rows("select rating from ratings"), lake.reasons()) == ([(3,)], {2: "no points"})
    with pytest.raises(api.PlylakeError, match="record 1: the reader 'scores' failed"):
        lake.ingest(mapping, b"\xff", "bad.sco")


def test_only_agents_of_a_ladder_are_named_in_the_lake(lake):
    mapping = "game: g\nper: seat\nid: id\nplayer: who\nagent: bot\nfamily: kind"
    lake.ingest(mapping, "id,who,bot,kind\n1,ann,no,\n1,b1,yes,mcts\n1,b2,yes,\n")
    assert lake.rows("select name, family from players") == [("b1", "mcts"), ("b2", "bots")]
