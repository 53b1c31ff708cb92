"""The keys `mode` and `quit`, from a file or a program to the lake, and their corrections."""

import pytest
import yaml
from pydantic import ValidationError
from removed_games import REMOVED

from plylake import api
from plylake.ingest.given import GivenGame
from plylake.server.recording import record
from plylake.support.errors import Conflict, PlylakeError
from plylake.warehouse.workspace import Workspace

DIFFERING = "Duplicates that differ from the record that came first, which stays: 1."

# A mapping without the keys, the same with them, and a file in which bob quits the first game.
BY_GAME = "game: arena\nid: match\nplayed_at: day\nwinner: a\nmoves: moves\n"
BY_SEAT = "game: arena\nper: seat\nid: match\nplayer: name\nscore: won\n"
BY_MOVE = "game: arena\nper: move\nid: match\nplayer: name\nply: ply\nmove: move\n"
KEYS = "mode: queue\nquit: left\n"
SHAPES = {
    "game": (
        BY_GAME + "seats: [{player: a}, {player: b}]",
        BY_GAME + "mode: queue\nseats: [{player: a}, {player: b, quit: left}]",
        "match,day,queue,a,b,moves,left\n"
        "1,2024-05-01,Ranked,ann,bob,x y,yes\n2,2024-05-02,,ann,cy,x z,no\n",
    ),
    "seat": (
        BY_SEAT,
        BY_SEAT + KEYS,
        "match,queue,name,won,left\n1,Ranked,ann,1,no\n1,RANKED ,bob,0,yes\n2,,ann,1,\n2,,cy,0,0\n",
    ),
    "move": (
        BY_MOVE,
        BY_MOVE + KEYS,
        "match,queue,ply,name,move,left\n1,Ranked,1,ann,x,\n1,,2,bob,y,no\n1,,3,ann,z,\n"
        "1,,4,bob,w,yes\n2,,1,ann,x,\n2,,2,cy,z,\n",
    ),
}
MAPPING, DATA = SHAPES["seat"][1:]
every_shape = pytest.mark.parametrize(("without", "mapping", "data"), SHAPES.values(), ids=SHAPES)


def modes(lake):
    return [x for (x,) in lake.rows("select tags['mode'] from games order by source_order")]


def quits(lake):
    return lake.rows(
        """select source_game_id, seat, name, value, is_feature, ply
        from telemetry join seats using (game_id, seat, player_id) join games using (game_id)"""
    )


def places(lake):
    return sorted(lake.rows("select source_order, game_id from games"))


BOB_QUIT = [("1", 1, "quit", 1.0, False, None)]


@every_shape
def test_a_mode_is_a_tag_and_a_quit_is_telemetry(lake, without, mapping, data):
    lake.ingest(mapping, data)
    assert (modes(lake), quits(lake)) == (["ranked", None], BOB_QUIT)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("queue", ["2", "2", "solo duo"]),
        ("{value: EU West}", ["eu west"] * 3),
        ("upper(name) || ' Cup'", ["ann cup", "bob cup", "cy cup"]),
        ("{column: queue, values: {2: Duo}, default: Other}", ["duo", "duo", "other"]),
    ],
)
def test_a_mode_takes_any_value_and_comes_before_the_tag(lake, value, expected):
    mapping = f"game: arena\nper: seat\nplayer: name\nmode: {value}\ntags: {{mode: name}}"
    lake.ingest(mapping, "name,queue\nann,2\nbob,2.0\ncy,Solo   Duo\n")
    assert modes(lake) == expected


def test_rows_that_differ_in_their_mode_or_garble_a_quit_are_rejected(lake):
    lake.ingest(MAPPING, DATA.replace("RANKED", "casual").replace("cy,0,0", "cy,0,maybe"))
    assert lake.reasons()[2] == "the game's rows differ in `mode`"
    assert lake.reasons()[5] == '`quit` is "maybe", which is not true or false'


def test_a_metric_may_be_called_quit_only_without_the_key(lake):
    with pytest.raises(PlylakeError, match="so rename the metric"):
        lake.ingest(MAPPING + "telemetry: {quit: won}", DATA)
    lake.ingest(BY_SEAT + "telemetry: {quit: won}", DATA)
    assert lake.rows("select count(*), bool_and(is_feature) from telemetry") == [(4, True)]


def test_a_quit_is_no_feature_and_leaves_the_unit_alone(lake):
    lake.ingest(SHAPES["move"][1] + "telemetry: {depth: ply}", SHAPES["move"][2])
    api.build(home=lake.home)
    assert lake.rows("select unit from int_units where game = 'arena'") == [("move",)]
    assert lake.rows("select distinct name from int_feature_telemetry") == [("depth",)]


@every_shape
@pytest.mark.parametrize("name", ["data.csv", "again.csv"])
@pytest.mark.parametrize("wrong", ["mode", "quit"])
def test_a_correction_needs_replace_and_keeps_the_games_place(
    lake, caplog, without, mapping, data, name, wrong
):
    first = data.lower().replace("ranked", "casual") if wrong == "mode" else data.replace("yes", "")
    lake.ingest(mapping, first)
    before = places(lake), modes(lake), quits(lake)
    assert lake.ingest(mapping, data, name).stored == 0
    assert DIFFERING in caplog.text
    assert (places(lake), modes(lake), quits(lake)) == before
    assert lake.ingest(mapping, data, name, replace=True).replaced == 1
    assert (places(lake), modes(lake), quits(lake)) == (before[0], ["ranked", None], BOB_QUIT)


@every_shape
def test_replace_gives_stored_games_the_new_keys(lake, caplog, without, mapping, data):
    lake.ingest(without, data)
    before = places(lake)
    assert lake.ingest(mapping, data).stored == 0
    assert DIFFERING in caplog.text
    assert lake.ingest(mapping, data, replace=True).replaced == 1
    assert (places(lake), modes(lake), quits(lake)) == (before, ["ranked", None], BOB_QUIT)


def test_the_keys_do_not_change_the_id_of_a_record_that_has_none(lake):
    without, mapping, data = (each.replace("id: match\n", "") for each in SHAPES["game"])
    lake.ingest(without, data)
    assert lake.ingest(mapping, data, replace=True).replaced == 1
    assert modes(lake) == ["ranked", None]


def test_a_plain_tag_called_mode_stays_as_it_is_written(lake, caplog):
    lake.ingest(mapping := BY_SEAT + "tags: {mode: queue}", DATA)
    for index in lake.home.glob("scratch/keys/*"):
        index.unlink()
    assert lake.ingest(mapping, DATA).duplicates == 4
    assert (modes(lake), caplog.text) == (["Ranked", None], "")


def test_a_game_that_began_under_a_plain_tag_goes_on_under_the_key(lake):
    header, first, second, *_ = DATA.splitlines(keepends=True)
    lake.ingest(BY_SEAT + "tags: {mode: queue}", header + first)
    lake.ingest(MAPPING, header + second, "more.csv")
    assert (modes(lake), quits(lake)) == (["ranked"], BOB_QUIT)


@pytest.mark.skipif("chess" in REMOVED, reason="it reads chess")
def test_lichess_games_stored_without_a_mode_are_duplicates_until_replaced(lake, caplog):
    game = """
        [Site "https://lichess.org/abcdefgh"]
        [White "ann"]
        [Black "bob"]
        [Result "1-0"]
        [TimeControl "180+0"]

        1. e4 e5 1-0
        """
    file = lake.write("games.pgn", game)
    lake.ingest("extends: lichess\nsource: lichess\ntags: {mode: {value: ''}}", file)
    assert api.ingest("lichess", file, home=lake.home).duplicates == 1
    assert (modes(lake), caplog.text) == ([None], "")
    assert api.ingest("lichess", file, home=lake.home, replace=True).replaced == 1
    assert modes(lake) == ["blitz"]


def test_erasing_a_player_spares_their_namesake_mode_and_not_their_room(lake):
    def games(*rows):
        return "match,queue,name,won,left\n" + "".join(f"{row},1,\n" for row in rows)

    lake.ingest(MAPPING, games("1,Blitz,Blitz", "2,Blitz,ann", "3,Blitz's room,ann"))
    api.erase("Blitz", home=lake.home)
    assert modes(lake) == ["blitz", "[erased]'s room"]
    lake.ingest(MAPPING, games("3,Blitz's room,bob", "4,Blitz,cy"), "more.csv")
    assert (modes(lake), lake.reasons()) == (["blitz", "[erased]'s room", "blitz"], {})


def test_a_program_gives_the_same_keys(lake):
    def send(**keys):
        seats = [{"player": "ann", "score": 1, "quit": False}, {"player": "bob", "quit": True}]
        game = GivenGame(id="1", seats=seats, tags={"mode": "other"}, **keys)
        return record(Workspace(lake.home), "arena", "site", [game])[0][1]

    lake.ingest(BY_SEAT, DATA)
    assert [send(mode=2.0), send(mode=" 2 ")] == ["stored", "duplicate"]
    assert lake.rows("select tags['mode'] from games where source = 'site'") == [("2",)]
    assert quits(lake) == BOB_QUIT
    with pytest.raises(Conflict):
        send(mode="casual")
    with pytest.raises(ValidationError, match="so rename the metric"):
        GivenGame(seats=[{"quit": True, "telemetry": {"quit": 3}}])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("match,Game Mode,name,leaver\n1,2,ann,0\n1,2,bob,1\n", ("Game Mode", "leaver", None)),
        ("match,playlist,name,left\n1,Duo,ann,no\n1,duo,bob,yes\n", ("playlist", "left", None)),
        # Here the queue is each player's own, and `left` is a count.
        ("match,queue,name,left\n1,a,ann,0\n1,b,bob,7\n", (None, None, {"left": "left"})),
        ("match,name,left,right\n1,ann,no,yes\n1,bob,yes,no\n", (None, None, None)),
    ],
)
def test_a_draft_proposes_the_keys(lake, data, expected):
    keys = yaml.safe_load(api.draft(lake.write("data.csv", data)))
    assert tuple(map(keys.get, ("mode", "quit", "telemetry"))) == expected


def test_a_draft_finds_them_beside_each_seat(lake):
    file = lake.write("data.csv", "id,queue,p1,p2,p1_quit,p2_quit\n1,Ranked,ann,bob,0,1\n")
    lake.ingest(api.draft(file), file)
    assert (modes(lake), quits(lake)) == (["ranked"], BOB_QUIT)


def test_a_named_team_has_one_number_whatever_the_order_of_the_rows(lake):
    data = "match,name,side,won\n1,a,Radiant,1\n1,b,Dire,0\n2,c,dire,1\n2,d,radiant,0\n"
    lake.ingest(BY_SEAT + "team: side", data, keep_names=True)
    assert lake.seats("name, team") == [("a", 1), ("b", 0), ("c", 0), ("d", 1)]
