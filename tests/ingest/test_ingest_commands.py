"""Filters, dry runs, drafts, and listing and removing sources."""

import json
import shutil
from dataclasses import replace
from datetime import date

import pytest
import yaml
from helpers import WIPEOUT, plylake

from plylake import api
from plylake.ingest.formats import FORMATS


def pgn(number, *, day="2024.03.01", elos=(1500, 1500), control="180+2", moves="1. e4 e5", **tags):
    tags = {
        "Event": "Rated game",
        "Site": f"https://lichess.org/game{number:04}",
        "White": "ann",
        "Black": "bob",
        "Result": "1-0",
        "UTCDate": day,
        "WhiteElo": elos[0],
        "BlackElo": elos[1],
        "TimeControl": control,
        **tags,
    }
    head = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{head}\n{moves} {tags['Result']}\n\n"


GAMES = "".join(
    [
        pgn(1),
        pgn(2, day="2024.03.05", control="600+0"),
        pgn(3, elos=(1500, 2100), BlackTitle="BOT"),
        pgn(4, elos=("?", 1500), control="-"),
        pgn(5, day="2024.03.09", moves="1. e5"),
    ]
)


@pytest.fixture
def file(lake):
    return lake.write("games.pgn", GAMES)


def test_a_lichess_game_is_stored_with_its_clocks_evaluations_and_tags(lake):
    moves = (
        "1. e4 { [%eval 0.2] [%clk 0:03:00] } e5 { [%clk 0:03:00] } "
        "2. Qh5?! { [%eval #-3] [%clk 0:02:55] } (2. Nf3)"
    )
    file = lake.write("one.pgn", pgn(1, moves=moves, BlackTitle="BOT", Opening="Open Game"))
    api.ingest("lichess", file, home=lake.home)
    assert lake.seats("source_game_id, tags['speed'], tags['opening'], is_agent, score") == [
        ("game0001", "blitz", "Open Game", False, 1),
        ("game0001", "blitz", "Open Game", True, 0),
    ]
    assert lake.moves("notation, clock_ms, think_ms")[2] == ("Qh5", 175_000, 7000)
    assert lake.rows("select name, ply, value, is_feature from telemetry order by ply") == [
        ("eval", 0, 0.2, False),
        ("mate", 2, -3, False),
    ]
    assert lake.rows("from players") == []


def test_a_variant_is_rejected_by_name(lake):
    api.ingest("pgn", lake.write("one.pgn", pgn(1, Variant="Atomic")), home=lake.home)
    assert lake.reasons() == {1: "the variant Atomic is not supported"}


@pytest.mark.parametrize(
    ("filters", "stored", "filtered", "rejected"),
    [
        ({"since": date(2024, 3, 2), "until": date(2024, 3, 5)}, [2], 4, 0),
        ({"min_rating": 1400, "max_rating": 2000}, [1, 2], 2, 1),
        ({"time_control": "600+0"}, [2], 4, 0),
        ({"time_control": ["Rapid", "blitz"], "limit": 3}, [1, 2, 3], 0, 0),
        ({"time_control": "blitz", "limit": 2}, [1, 3], 1, 0),
    ],
)
def test_filters_choose_games(lake, file, filters, stored, filtered, rejected):
    counts = api.ingest("lichess", file, home=lake.home, **filters)
    assert counts == api.Ingested(len(stored), 0, filtered, rejected)
    assert lake.rows("select source_game_id[5:]::int from games") == [(n,) for n in stored]


def test_a_filtered_games_moves_are_never_read(lake, file, monkeypatch):
    finished, finish = [], FORMATS["lichess"].finish

    def counting(rows):
        finished.append(len(rows))
        return finish(rows)

    monkeypatch.setitem(FORMATS, "lichess", replace(FORMATS["lichess"], finish=counting))
    api.ingest("lichess", file, time_control="rapid", home=lake.home)
    assert sum(finished) == 1


def test_filters_take_or_leave_all_the_rows_of_a_game(lake):
    mapping = "game: g\nper: seat\nid: id\nplayer: who\nrating: elo"
    data = "id,who,elo\n1,a,900\n2,a,1100\n1,b,1200\n2,b,1200\n3,a,1300\n"
    counts = lake.ingest(mapping, data, min_rating=1000, limit=1)
    assert counts == api.Ingested(stored=2, filtered=3)
    with pytest.raises(api.PlylakeError, match="gives no date to filter on"):
        lake.ingest(mapping, data, since=date(2020, 1, 1))


def test_too_many_rejects_store_nothing(lake, file):
    with pytest.raises(api.PlylakeError, match=r"1 of 5 records.*more than 10%.*\(e5\) is illegal"):
        api.ingest("lichess", file, max_rejects=0.1, home=lake.home)
    assert api.sources(home=lake.home).is_empty()
    assert api.ingest("lichess", file, max_rejects=0.2, home=lake.home).stored == 4


def test_a_dry_run_shows_rows_and_rejects_and_writes_nothing(lake, file):
    done = plylake("ingest", "lichess", file, "--dry-run", "--home", lake.home)
    assert "5 records read = 4 stored + 0 duplicates + 0 filtered + 1 rejected" in done.stdout
    assert all(word in done.stdout for word in ("game0001", "ann", "e4", "(e5) is illegal"))
    assert not lake.home.exists()
    api.ingest("lichess", file, limit=1, home=lake.home)
    assert api.ingest("lichess", file, dry_run=True, home=lake.home).duplicates == 1


def test_a_mapping_may_extend_a_built_in_one(lake, file):
    mapping = "extends: lichess\nwhere: BlackTitle is null\ntags: {first: White}"
    assert lake.ingest(mapping, file).filtered == 1
    assert lake.rows("select source, tags['first'], tags['speed'] from games limit 1") == [
        ("corpus", "ann", "blitz")
    ]


def test_a_removed_source_is_gone_and_can_be_put_back(lake, file):
    for source in ("one", "two"):
        api.ingest("lichess", file, source=source, home=lake.home)
    listed = api.sources(home=lake.home)
    assert listed.select("source", "games", "moves", "players", "rejects").rows() == [
        ("one", 4, 8, 2, 1),
        ("two", 4, 8, 2, 1),
    ]
    with pytest.raises(api.PlylakeError, match="no source called '\\*'"):
        api.remove("*", home=lake.home)
    removed = api.remove("one", home=lake.home)
    printed = json.loads(plylake("sources", "--json", "--home", lake.home).stdout)
    assert [each["source"] for each in printed] == ["two"]
    shutil.copytree(removed.path, lake.home, dirs_exist_ok=True)
    assert api.sources(home=lake.home).equals(listed)


def test_othello_text_and_ggf(lake):
    squares = [WIPEOUT[at : at + 2] for at in range(0, len(WIPEOUT), 2)]
    text = f'[Black "a"]\n[White "b"]\n[Result "64-0"]\n[Variant "xot"]\n\n1. {" ".join(squares)}\n'
    api.ingest("othello_pgn", lake.write("a.pgn", text), home=lake.home)
    board = "8 " + "-" * 27 + "O*------*O" + "-" * 27 + " *"
    moves = "".join(f"{'BW'[n % 2]}[{square}//1.5]" for n, square in enumerate(squares))
    games = [
        f"(;GM[Othello]PB[a]PW[b]TY[{kind}]RE[+64.0]BO[{board}]{moves};)" for kind in ("8", "8a")
    ]
    api.ingest("ggf", lake.write("a.ggf", "\n".join(games)), home=lake.home)
    assert lake.rows(
        """select source, count(move_no), sum(think_ms), any_value(setup)
        from moves join games using (source, game_id) group by 1 order by 1"""
    ) == [("ggf", 9, 13_500, None), ("othello_pgn", 1, None, None)]
    assert lake.rows("select distinct seat, payoff from seats order by 1") == [(0, 64), (1, -64)]
    assert "anti-Othello" in lake.reasons()[2]


@pytest.mark.parametrize(
    ("name", "data", "keys", "games"),
    [
        (
            "a.csv",
            "Game Id;White;WhiteElo;Black;BlackElo;Moves\n1;a;1500;b;1400;e4 e5 Nf3\n",
            {"game": "chess", "id": "Game Id", "moves": "Moves"},
            1,
        ),
        (
            "a.csv",
            "match_id,user,side,won,apm\n1,a,x,true,5\n1,b,x,true,6\n2,a,x,true,7\n",
            {"per": "seat", "player": "user", "team": "side", "telemetry": {"apm": "apm"}},
            2,
        ),
        (
            "a.csv",
            "game,turn,player,action\n1,1,a,x\n1,2,b,y\n1,3,a,z\n",
            {"per": "move", "ply": "turn", "move": "action"},
            1,
        ),
        ("a.csv", "name,mmr,a: #b\nx,1,2\ny,2,3\n", {"per": "player", "rating": "mmr"}, 0),
        (
            "a.json",
            '{"data": [{"id": 1, "players": [{"name": "a", "place": 1}, {"name": "b"}]}]}',
            {
                "records": "data",
                "seats": {"each": ["players"], "player": "players.name", "place": "players.place"},
            },
            1,
        ),
        ("a.pgn", pgn(1), {"extends": "lichess"}, 1),
    ],
    ids=["game", "seat", "move", "player", "nested", "pgn"],
)
def test_a_drafted_mapping_ingests_its_sample(lake, name, data, keys, games):
    file = lake.write(name, data)
    text = api.draft(file)
    assert keys.items() <= yaml.safe_load(text).items()
    counts = lake.ingest(text, file)
    assert (counts.games, counts.stored) == (games, counts.read)


def test_a_draft_never_overwrites_a_file(lake, file):
    mine = lake.write("mine.yml", "mine")
    assert plylake("draft", file, "--out", mine).returncode == 1
    assert mine.read_text() == "mine"
