"""Which names are one player."""

import shutil

import pytest

from plylake import api
from plylake.ingest.given import GivenGame, GivenSeat
from plylake.ingest.read_file import tables_in
from plylake.server.recording import record
from plylake.warehouse.ids import player_id
from plylake.warehouse.workspace import Workspace

DUEL = "game: duel\nid: id\nwinner: w\nseats: [{player: a, rating: r}, {player: b}]\n"
SEATS = "game: duel\nper: seat\nid: id\nplayer: who\nscore: won\n"
LIST = "game: duel\nper: player\nplayer: who\nrating: r\n"


def duel(lake, first, second="moss", keys="", game=1, **options):
    text = f"id,a,b,w,r\n{game},{first},{second},{first},{1000 + game}\n"
    return lake.ingest(DUEL + keys, text, f"{game}.csv", **options)


def players(lake):
    return lake.rows("select count(distinct player_id) from seats where seat = 0")[0][0]


def as_format_2(lake):
    """As a workspace is that has no register."""
    for path in [*lake.home.rglob("spellings.parquet"), *lake.home.rglob("logs.parquet")]:
        path.unlink()
    for path in lake.home.rglob("_batch.json"):
        path.unlink()
    shutil.rmtree(lake.home / "scratch")


@pytest.mark.parametrize(
    ("spellings", "count"),
    [
        (("Ann", "ann", "ANN"), 1),
        (("DrNykterstein", "drnykterstein", "JoJo", "jojo"), 2),
        (("Bot3", "bot3", "xXSniperXx", "xxsniperxx"), 2),
        (("aB3xK9", "Ab3Xk9", "aB3xK9"), 2),
        (("Cy O\u2019Neil\u2013Ray", "Cy O'Neil-Ray"), 1),
    ],
)
def test_case_parts_random_ids_and_not_names_across_runs_and_sources(lake, spellings, count):
    for number, name in enumerate(spellings):
        duel(lake, name, game=number, source=f"s{number % 2}")
    assert players(lake) == count
    for number, name in enumerate(spellings):
        query = "select rating from seats where player_id = player_id('duel', ?)"
        assert 1000 + number in api.sql(query, [name], home=lake.home)["rating"].to_list()


@pytest.mark.parametrize("spellings", [("aB3xK9", "ab3xk9"), ("1a", "1A"), ("aBcD", "AbCd")])
def test_a_doubtful_pair_stops_the_ingest_until_the_mapping_says(lake, spellings):
    duel(lake, spellings[0])
    with pytest.raises(api.PlylakeError, match="`ignore_case: false`"):
        duel(lake, spellings[1], game=2)
    assert lake.rows("select count(*) from games") == [(1,)]
    duel(lake, spellings[1], keys="ignore_case: false", game=2)
    assert players(lake) == 2


def test_a_mapping_may_say_that_case_never_counts(lake):
    for number, name in enumerate(("aB3xK9", "Ab3Xk9")):
        duel(lake, name, keys="ignore_case: true", game=number)
    assert players(lake) == 1


def test_two_accounts_that_differ_in_case_may_meet_and_be_read_and_erased_apart(lake):
    duel(lake, "Ab3Xk9", "aB3xK9")
    assert lake.seats("score") == [(1,), (0,)]
    read = tables_in("duel", lake.folder / "1.csv", Workspace.open(lake.home))
    assert sorted(read["players"]["name"]) == ["Ab3Xk9", "aB3xK9"]
    duel(lake, "Ab3Xk9", game=2), duel(lake, "aB3xK9", game=3)
    assert api.erase("Ab3Xk9", home=lake.home).games == 2
    assert [duel(lake, x, game=4).stored for x in ("Ab3Xk9", "aB3xK9")] == [0, 1]


def test_the_server_records_a_player_under_the_id_that_ingest_gave(lake):
    duel(lake, "aB3xK9", source="site"), duel(lake, "Ab3Xk9", game=2, source="site")
    seats = [GivenSeat(player="Ab3Xk9", score=1), GivenSeat(player="moss", agent=True)]
    record(Workspace.open(lake.home), "duel", "site", [GivenGame(id="3", seats=seats)])
    found = [each for (each,) in lake.seats("player_id")]
    assert (found[4] == found[2], found[4] == found[0], found[5] == found[1]) == (
        True,
        False,
        False,
    )


def bots(lake, names="12", **options):
    text = f"id,who,won\nb,{names[0]},1\nb,{names[1]},0\n"
    lake.ingest(SEATS + "agent: true", text, "bots.csv", source="bots", **options)


def labelled(lake):
    query = "select is_agent from seats semi join ratings using (player_id)"
    return [each for (each,) in lake.rows(query)]


@pytest.mark.parametrize("first", ["bots", "people"])
def test_bots_and_people_who_count_from_one_are_four_players(lake, first):
    for kind in sorted(("bots", "people"), key=first.__ne__):
        bots(lake) if kind == "bots" else lake.ingest(SEATS, "id,who,won\np,1,1\np,2,0\n")
    assert lake.rows("select count(distinct player_id) from seats") == [(4,)]
    for function, is_agent in (("player_id", False), ("agent_id", True)):
        query = f"select is_agent from seats where player_id = {function}('duel', '1')"
        assert lake.rows(query) == [(is_agent,)]
    lake.ingest(LIST, "who,r\n1,7000\n", "list.csv")
    assert labelled(lake) == [False]
    api.erase("1", home=lake.home)
    assert lake.rows("select source from games") == [("bots",)]
    assert api.check(home=lake.home).problems == []


def test_a_bot_and_a_person_with_one_id_may_meet(lake):
    lake.ingest(SEATS + "agent: bot", "id,who,won,bot\nm,1,1,yes\nm,1,0,no\n")
    assert lake.rows("select count(distinct player_id) from seats") == [(2,)]
    for text, names in (
        ("bot\nm,1,yes\nm,1,no", ["1 (bot)", "1"]),
        ("x\nm,1,0\nm,2,0", ["1", "2"]),
    ):
        read = tables_in(
            "duel", lake.write("new.csv", f"id,who,{text}\n"), Workspace.open(lake.home)
        )
        assert read["players"]["name"].to_list() == names


def test_a_list_whose_numbers_are_also_bots_must_say_whose_it_is(lake):
    bots(lake)
    with pytest.raises(api.PlylakeError, match="`agent: false`"):
        lake.ingest(LIST, "who,r\n1,7000\n")
    lake.ingest(LIST + "agent: false", "who,r\n1,7000\n")
    assert labelled(lake) == []
    lake.ingest(LIST + "agent: true", "who,r\n1,900\n", source="labels")
    assert labelled(lake) == [True]


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(("names", "source"), [("12", "bots"), (["mcts", "greedy"], "labels")])
def test_a_list_of_bots_labels_them(lake, names, source, is_first):
    for step in (is_first, not is_first):
        lake.ingest(LIST, f"who,r\n{names[0]},900\n", source=source) if step else bots(lake, names)
    assert labelled(lake) == [True]


def test_a_list_of_numbers_does_not_label_bots_that_come_later(lake, caplog):
    lake.ingest(LIST, "who,r\n1,7000\n")
    bots(lake)
    assert labelled(lake) == []
    assert "`agent`" in caplog.text


def test_a_lake_with_no_register_keeps_its_ids(lake):
    bots(lake), duel(lake, "aB3xK9")
    as_format_2(lake)
    duel(lake, "aB3xK9", "1", game=2)
    secret = Workspace.open(lake.home).secret()
    bot, account = (player_id(secret, "duel", name) for name in ("1", "ab3xk9"))
    assert lake.rows(f"select source from seats where player_id = {bot}") == [("bots",)]
    assert lake.rows(f"select count(*) from seats where player_id = {account}") == [(2,)]


@pytest.mark.parametrize(("namespace", "count"), [("duel", 1), ("south", 2)])
def test_a_second_source_that_counts_from_one_must_say_whose_the_numbers_are(
    lake, namespace, count
):
    duel(lake, "1", "2", source="north")
    with pytest.raises(api.PlylakeError, match="Both south and north have a player '1'"):
        duel(lake, "1", "2", game=2, source="south")
    assert lake.rows("select count(*) from games") == [(1,)]
    duel(lake, "1", "2", f"namespace: {namespace}", game=2, source="south")
    duel(lake, "1", "2", game=3, source="north")
    assert players(lake) == count


def test_long_account_numbers_are_the_same_players_in_every_source(lake):
    for game, source in enumerate(("north", "south")):
        duel(lake, "76561198000000001", game=game, source=source)
    assert players(lake) == 1
