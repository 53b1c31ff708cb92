"""Results and ratings mean the same however they are spelt, and the rules check results."""

import pytest

from plylake.ingest.given import GivenGame, tables_of
from plylake.warehouse.workspace import Workspace

SEATS = "seats: [{player: a}, {player: b}]\n"
CHESS = "game: chess\nid: id\nmoves: moves\n"
SPELLINGS = {
    (1, 0): ["1-0", "1 - 0", "1–0", "1:0", "+/-", "+--", "+:-", "1-0 ff", "White wins", "Jan-00"],
    (0, 1): ["0-1", "0—1", "0 : 1", "-/+", "--+", "0F-1F", "0-1 (time)", "BLACKWIN", "00:01:00"],
    (0.5, 0.5): ["1/2-1/2", "½-½", "½ : ½", "0.5-0.5", "0,5-0,5", "1/2", "=", "Remis", "1-1"],
    (0.5, 0): ["1/2-0"],
    (0, 0): ["0-0"],
    (None, None): ["*", "?", "---", "-:-", "ongoing"],
}
# The first player wins each on the board.
WON = {
    "chess": "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#",
    "othello": "e6f4e3f6g5d6e7f5c5",
    "connect_four": "1212121",
    "backgammon": "31: 8/5 6/5 42: 8/4 6/4 double drop",
}


def games(*rows):
    return [{"id": n, "a": "ann", "b": "bob", **row} for n, row in enumerate(rows)]


def column(lake, name):
    return [each for (each,) in lake.seats(name)]


@pytest.mark.parametrize("key", ["winner", "winning_seat"])
def test_a_result_means_the_same_however_it_is_spelt(lake, key):
    rows = [{"moves": "e4", "r": text} for texts in SPELLINGS.values() for text in texts]
    lake.ingest(CHESS + SEATS + f"{key}: r", games(*rows))
    expected = [each for pair, texts in SPELLINGS.items() for each in pair * len(texts)]
    assert column(lake, "score") == expected


def test_a_score_may_be_a_word_a_percentage_or_both_sides(lake):
    rows = [{"r": text} for text in ("Won", "½", "25%", "0–1", "*", "1")]
    lake.ingest("game: g\nseats: [{player: a, score: r}, {player: b}]", games(*rows))
    assert column(lake, "score")[::2] == [1, 0.5, 0.25, 0, None, 1]


def test_a_result_for_both_sides_is_refused_where_it_could_be_either_ones(lake):
    counts = lake.ingest("game: g\nper: seat\nplayer: a\nscore: r", "a,r\nann,1-0\nbob,win\n")
    assert (counts.stored, counts.rejected) == (1, 1)


def test_a_tally_is_a_win_and_its_points_are_kept(lake):
    lake.ingest("game: g\nwinner: r\n" + SEATS, games({"r": "2:3"}, {"r": "0-0"}))
    assert lake.seats("score, payoff") == [(0, 2), (1, 3), (0.5, None), (0.5, None)]


@pytest.mark.parametrize(
    "keys", ["winner: r\n" + SEATS, "seats: [{player: a, payoff: x}, {player: b, payoff: y}]"]
)
def test_each_sides_discs_become_a_margin(lake, keys):
    row = {"moves": "f5", "r": "24-40", "x": 24, "y": 40}
    lake.ingest("game: othello\nmoves: moves\n" + keys, games(row))
    assert lake.seats("score, payoff") == [(0, -16), (1, 16)]


def test_a_result_for_two_sides_goes_to_teams_and_not_to_the_first_two_seats(lake):
    rows = [{"names": list("abcd"), "teams": teams, "r": "0-1"} for teams in ([2, 2, 1, 1], None)]
    seats = "seats: {each: [names, teams], player: names, team: teams}"
    lake.ingest(f"game: g\nwinner: r\n{seats}", rows)
    assert column(lake, "score") == [0, 0, 1, 1]
    assert "has 4 sides; map each seat's `team`" in lake.reasons()[2]


@pytest.mark.parametrize(
    ("places", "scores"),
    [
        (["2nd", "1st", "DNF"], [0.5, 1, 0]),
        (["T1", "T1", "3."], [0.75, 0.75, 0]),
        ([None, 1, None], [0.25, 1, 0.25]),
        ([2, 1, None], [0.5, 1, 0]),
        ([3, 1, None], [0, 1, None]),
    ],
)
def test_places_are_read_as_people_write_them(lake, places, scores):
    seats = "seats: {each: [names, places], player: names, place: places}"
    lake.ingest(f"game: g\n{seats}", [{"names": list("abc"), "places": places}])
    assert column(lake, "score") == scores


def test_a_winner_does_not_hide_who_came_second(lake):
    seats = "seats: {each: [names, places], player: names, place: places}"
    row = {"names": list("abc"), "places": [3, 1, 2], "won": "b"}
    lake.ingest(f"game: g\nwinner: won\n{seats}", [row])
    assert column(lake, "score") == [0, 1, 0.5]


@pytest.mark.parametrize(
    ("game", "keys"),
    [
        ("chess", "winning_seat: {value: draw}\n" + SEATS),
        ("chess", "seats: [{player: a, score: 0}, {player: b}]"),
        ("othello", "winner: b\n" + SEATS),
        ("connect_four", "seats: [{player: a, place: 2}, {player: b, place: 1}]"),
        ("backgammon", "seats: [{player: a}, {player: b, payoff: 1}]"),
    ],
    ids=range(5),
)
def test_the_board_overrules_a_stated_result_and_says_so(lake, caplog, game, keys):
    lake.ingest(f"game: {game}\nid: id\nmoves: moves\n{keys}", games({"moves": WON[game]}))
    assert lake.seats("score > 0.5, payoff > 0") == [(True, True), (False, False)]
    assert lake.rows("select tags['stated_score']::double <= 0.5 from games") == [(True,)]
    assert "contradicts the board: 1, such as '0'" in caplog.text


def test_a_loss_on_time_or_by_forfeit_stands_against_a_full_board(lake, caplog):
    said = [("31-33", None), ("0-1", "Time forfeit"), ("-/+", None), ("20-44", "Normal")]
    rows = [{"moves": WON["othello"], "r": result, "why": why} for result, why in said]
    mapping = "game: othello\nmoves: moves\nwinner: r\ntags: {termination: why}\n" + SEATS
    lake.ingest(mapping, games(*rows))
    assert lake.seats("score, payoff")[::2] == [(0, -2), (0, None), (0, None), (1, 64)]
    assert "contradicts the board: 3" in caplog.text


def test_a_winner_who_agrees_with_the_board_gets_its_points(lake, caplog):
    mapping = "game: backgammon\nmoves: moves\nwinner: a\n" + SEATS
    lake.ingest(mapping, games({"moves": WON["backgammon"]}))
    assert column(lake, "payoff") == [1, -1]
    assert not caplog.text


def test_the_board_overrules_a_program_too(tmp_path):
    seats = [{"player": "ann", "score": 0, "rating": 0}, {"player": "bob", "rating": 1500}]
    game = GivenGame(moves=WON["chess"], seats=seats)
    tables = tables_of(Workspace(tmp_path), "chess", [game])
    assert tables["seats"]["score", "rating"].rows() == [(1, None), (0, 1500)]


@pytest.mark.parametrize(
    ("cells", "ratings"),
    [
        (["1510?", "(1400)", "1600P12", "~900", "1700*"], [1510, 1400, 1600, 900, 1700]),
        (["1500", "0", "-1", "UNR", "--", "Unrated", "?"], [1500, *[None] * 6]),
        (["0", "1", "2", "7"], [0, 1, 2, 7]),
        (["-250", "0", "-1", "310"], [-250, 0, -1, 310]),
        (["0", "0"], [0, 0]),
    ],
)
def test_zero_is_no_rating_beside_elo_and_a_rating_among_ranks(lake, cells, ratings):
    data = "who,level\n" + "".join(f"p{n},{cell}\n" for n, cell in enumerate(cells))
    lake.ingest("game: g\nper: seat\nplayer: who\nrating: level", data)
    assert column(lake, "rating") == ratings


def test_zero_is_a_rating_in_a_column_that_is_declared_a_number(lake):
    mapping = "game: g\nper: player\nplayer: who\nrating: cups\ntypes: {cups: number}"
    lake.ingest(mapping, "who,cups\nann,0\nbob,4000\n")
    assert lake.rows("select rating from ratings order by 1") == [(0,), (4000,)]


def test_clocks_percentages_and_zones_are_read_in_a_table(lake):
    mapping = """
        game: g
        per: move
        id: id
        player: who
        played_at: at
        clock_ms: left
        think_ms: took
        telemetry: [accuracy]
    """
    data = """
        id;who;at;left;took;accuracy
        1;ann;2024-03-09 10:42 PST;0:02:58;1,5 s;61,5 %
        1;bob;2024-03-09 19:43 CET;2:57;250;70%
    """
    lake.ingest(mapping, data)
    assert lake.moves("clock_ms, think_ms") == [(178_000, 1500), (177_000, 250)]
    assert lake.rows("select value from telemetry order by ply") == [(61.5,), (70,)]
    assert lake.rows("select played_at::text from games") == [("2024-03-09 18:42:00",)]


def test_a_result_after_the_moves_counts_where_no_other_is_stated(lake, tmp_path):
    rows = [
        {"moves": "f5d6 24-40", "x": x, "r": r} for x, r in ((None, ""), (6, ""), (None, "1-0"))
    ]
    seats = "seats: [{player: a, payoff: x}, {player: b}]"
    lake.ingest(f"game: othello\nmoves: moves\nwinner: r\n{seats}", games(*rows))
    assert lake.seats("score, payoff")[::2] == [(0, -16), (1, 6), (1, None)]
    given = tables_of(Workspace(tmp_path), "chess", [GivenGame(moves="1. e4 e5 0-1")])
    assert given["seats"]["score"].to_list() == [0, 1]


def test_a_team_is_the_same_in_any_case_and_with_a_full_stop(lake):
    row = {"names": list("abcd"), "teams": ["Red.", "red", "\uff22lue", "Blue"], "r": "RED"}
    seats = "seats: {each: [names, teams], player: names, team: teams}"
    lake.ingest(f"game: g\nwinner: r\n{seats}", [row])
    assert column(lake, "score") == [1, 1, 0, 0]


def test_accountants_negatives_and_a_spreadsheets_day_beside_a_time_are_read(lake):
    mapping = "game: g\nper: seat\nplayer: who\npayoff: won\nplayed_at: [day, at]"
    cells = ["(300)", "300-", "2½", "\uff17"]
    data = "".join(f"p{n},{cell},45370,19:30\n" for n, cell in enumerate(cells))
    lake.ingest(mapping, "who,won,day,at\n" + data)
    assert column(lake, "payoff") == [-300, -300, 2.5, 7]
    assert set(column(lake, "played_at::text")) == {"2024-03-19 19:30:00"}
