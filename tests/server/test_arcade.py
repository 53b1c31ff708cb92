"""The web app's routes: playing, watching, analysing and the list of games."""

import json
import random
import re
import secrets

import numpy as np
import pytest
from helpers import WIPEOUT, as_lists
from served import client_of, said

from plylake import api
from plylake.rules.boards import picture_of
from plylake.rules.interface import CHANCE
from plylake.rules.kernel_engine import engine_of
from plylake.rules.playout import random_games
from plylake.rules.registry import games_with, get_game, spec_of
from plylake.rules.replay import replay
from plylake.search.uci import SETTING, find_program
from plylake.server.arcade import readings
from plylake.server.arcade.match import played_here
from plylake.server.arcade.opponents import find_opponent, rungs_of
from plylake.skill.careers import careers_in
from plylake.skill.estimator import for_few_moves, serving_model
from plylake.warehouse.workspace import Workspace

WATCH = "ws://localhost/app/watch"


@pytest.fixture
def client(home, monkeypatch):
    seeded = random.Random(0)
    monkeypatch.setattr(secrets, "choice", seeded.choice)
    monkeypatch.setattr(secrets, "randbits", seeded.getrandbits)
    with client_of(home) as client:
        yield client


def rung(client, game, place=-1):
    found = said(client.get(f"/app/{game}/rungs"))[place]
    return {"ladder": found["ladder"], "name": found["name"]}


def sit(client, game, **more):
    body = {"game": game, "opponent": rung(client, game), "name": "Ann", **more}
    return said(client.post("/app/tables", json=body))


def move(client, view, option=0, status=200, **more):
    body = {"round": view["round"], "ply": len(view["frames"]) - 1, **more}
    body.setdefault("action", view["options"] and view["options"][option]["action"])
    return said(client.post(f"/app/tables/{view['table']}/moves", json=body), status)


def played_out(client, view):
    while view["options"]:
        view = move(client, view, think_ms=700)
    return view


@pytest.mark.parametrize("game", played_here())
def test_a_fresh_install_plays_a_whole_game_into_the_lake(client, lake, game, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            readings, "live_estimate", lambda *_, **__: None
        )  # which takes most of the time
        view = played_out(client, sit(client, game, seat=1))
    payoffs = view["frames"][-1]["payoffs"]
    assert lake.seats("is_agent, payoff") == [(n != 1, each) for n, each in enumerate(payoffs)]
    assert lake.moves("action") == [(each["last"]["action"],) for each in view["frames"][1:]]
    assert lake.rows("select distinct think_ms from moves where not is_agent and move_no > 0") == [
        (700,)
    ]
    review = said(client.get(f"/app/games/{game}/play/{view['stored']['game_id']}"))
    assert review["frames"][-1]["board"] == view["frames"][-1]["board"]
    texts = ([each["last"]["text"] for each in x["frames"][1:]] for x in (review, view))
    assert next(texts) == next(texts)
    # On coming back they start from the estimate of their stored games.
    model = for_few_moves(serving_model(workspace := Workspace.open(lake.home), game))
    with careers_in(workspace, model, "play") as careers:
        known = careers.estimate(careers.windows()).rounded().row(0, named=True)
    (point,) = sit(client, game)["reading"]["points"]
    assert point == {"x": point["x"], **{x: known[x] for x in ("rating", "low", "high")}}
    assert review["seats"][1]["reading"]["rating"] == known["rating"]


def test_the_live_estimate_is_the_commands(client, lake):
    view = sit(client, "othello")
    for _ in range(3):
        view = move(client, view)
    file = lake.write("game.txt", " ".join(each["last"]["text"] for each in view["frames"][1:]))
    expected = [api.estimate("othello", file, moves=n)[0] for n in (1, 2, 3)]
    assert view["reading"]["points"] == [
        {"x": x.moves, "rating": x.rating, "low": x.low, "high": x.high} for x in expected
    ]
    assert lake.rows("from games") == []


def test_an_illegal_or_repeated_move_changes_nothing_and_resigning_loses(client, lake):
    first = sit(client, "othello")
    assert "a1 is illegal" in move(client, first, action=0, status=422)["error"]
    second = move(client, first)
    assert "moved on" in move(client, first, status=409)["error"]
    assert said(client.get(f"/app/tables/{first['table']}")) == second
    for _ in range(2):
        said(client.post(f"/app/tables/{first['table']}/resign", json={"round": 1}))
    assert lake.seats("score") == [(0,), (1,)]
    assert said(client.post(f"/app/tables/{first['table']}/again", json={"round": 1}))["seat"] == 1
    assert "another tab" in move(client, first, ply=1, status=409)["error"]
    assert "no longer open" in said(client.get("/app/tables/x"), 404)["error"]


@pytest.mark.parametrize("seat", [0, 1])
def test_nothing_sent_depends_on_a_card_that_the_player_cannot_see(client, monkeypatch, seat):
    class Caller:
        rung = rungs_of(
            Workspace.open(client.app.state.service.workspace.root), get_game("leduc_holdem")
        )[0]

        def choose(self, states, seed):
            return 0

    monkeypatch.setattr("plylake.server.playing.find_opponent", lambda *_, **__: Caller())

    def views(own, other, public):
        cards = (own, other)[:: -1 if seat else 1]
        monkeypatch.setattr(secrets, "choice", lambda _: int(f"{cards[0]}{cards[1]}{public}"))
        first = sit(client, "leduc_holdem", seat=seat)
        return [each | {"table": None} for each in (first, move(client, first))]

    assert views(2, 1, 3) == views(2, 3, 3)
    assert views(2, 1, 3)[0] == views(2, 1, 1)[0]
    assert views(2, 1, 3)[1] != views(2, 1, 1)[1]


def test_a_deal_of_belote_shows_no_card_early_and_ends_in_the_lake(client):
    views = [sit(client, "belote", seat=2)]
    while views[-1]["options"]:
        views.append(move(client, views[-1]))
    *before, last = views[-1]["frames"]
    dealt = [hand.split() for hand in last["board"]["record"].split("|")[:4]]
    hidden = {*dealt[0], *dealt[1], *dealt[3]}
    for frame in before:
        hidden -= {frame["last"] and frame["last"]["text"]}
        assert [card for card in hidden if re.search(rf"\b{card}\b", json.dumps(frame))] == []
    assert [each["reading"]["estimate"] for each in views[:-1]] == [None] * (len(views) - 1)
    assert (found := views[-1]["reading"]["estimate"])["low"] < found["high"]
    points = [0, 0]
    for earlier, frame in zip(before, [*before[1:], last], strict=True):
        if (won := frame["board"]["points"]) != points:
            assert won[team := frame["board"]["last_trick"]["winner"] % 2] > points[team]
        assert earlier["board"]["belote"] is None
        points = won
    review = said(client.get(f"/app/games/belote/play/{views[-1]['stored']['game_id']}"))
    assert review["frames"][-1]["payoffs"] == last["payoffs"]
    assert [sorted(hand) for hand in review["frames"][0]["board"]["hands"]] == list(
        map(sorted, dealt)
    )
    assert [each["is_agent"] for each in review["seats"]] == [True, True, False, True]


def test_a_spectator_pauses_and_steps_and_sees_no_card_before_the_end(client):
    agents = [rung(client, "leduc_holdem", place) for place in (0, -1)]
    with client.websocket_connect(WATCH) as socket:

        def order(what):
            socket.send_json({"do": what})
            return socket.receive_json()

        def estimates():
            return [each["estimate"] for each in told[-1]["readings"]]

        socket.send_json(
            {"game": "leduc_holdem", "agents": agents, "paused": True, "seconds": 0.05}
        )
        told = [socket.receive_json()]
        while not told[-1]["frame"]["payoffs"]:
            assert told[-1]["frame"]["board"]["cards"] == estimates() == [None, None]
            told.append(order("step"))
        assert [each["ply"] for each in told] == list(range(len(told)))
        assert None not in told[-1]["frame"]["board"]["cards"] + estimates()
        assert not order("resume")["paused"]
        assert [socket.receive_json()["ply"] for _ in range(2)] == [0, 1]
        socket.send_json({"do": "pause"})
        while not (last := socket.receive_json())["paused"]:
            continue
        assert order("pause") == last
        assert "do: Input should be" in order("dance")["error"]


@pytest.mark.parametrize("name", played_here())
def test_the_strongest_shipped_rung_beats_the_weakest(home, name):
    game, workspace = get_game(name), Workspace.create(home)
    weakest, *_, strongest = rungs_of(workspace, game)
    field = find_opponent(workspace, game, weakest.ladder, weakest.name).field
    count = {"leduc_holdem": 400, "backgammon": 40, "belote": 40}.get(name, 20)
    pair = [field.names.index(each.name) for each in (strongest, weakest)]
    lineups = np.array([pair, pair[::-1]] * (count // 2))[:, game.teams]
    steps = field.play(lineups, np.arange(count) // 2)
    assert replay(game, steps).payoffs[np.arange(count), np.arange(count) % 2].mean() > 0.3


def test_the_workspaces_rungs_games_and_charts_are_offered(built_copy):
    api.calibrate("othello", mean=1500, spread=300, home=built_copy)  # for the judge of the marts
    with client_of(built_copy) as client:
        rungs = [x for x in said(client.get("/app/othello/rungs")) if x["ladder"] == "quick"]
        rated = api.sql("select name, rating from tiers order by rating, name", home=built_copy)
        assert [(each["name"], each["rating"]) for each in rungs] == rated.rows()
        assert len(sit(client, "othello", seat=1)["frames"]) == 2
        pages = [said(client.get(f"/app/games?source=quick&offset={n}"))["games"] for n in (0, 25)]
        assert len({each["game_id"] for page in pages for each in page}) == 50
        first = rungs[0]["name"]
        found = said(client.get("/app/games", params={"player": " ".join(first.split("-")[::-1])}))
        assert [each["name"] for each in found["players"]] == [first]
        assert all(first in [x["name"] for x in each["seats"]] for each in found["games"])
        game_id = pages[0][0]["game_id"]
        frames = said(client.get(f"/app/games/othello/quick/{game_id}"))["frames"]
        facts = api.sql("from othello_moves where game_id = ?", [int(game_id)], home=built_copy)
        for ply, loss, best in facts.select("ply", "loss", "best_move").rows():
            told = frames[ply + 1]["last"]
            assert (told["loss"], told.get("better", told)["text"]) == (round(loss, 3), best)
        sections = [
            x for each in said(client.get("/app/report"))["chapters"] for x in each["sections"]
        ]
        assert sum(bool(each["chart"]) for each in sections) >= 5
        assert "(a1) is illegal" in client.post("/app/othello/review", json={"text": "f5d6a1"}).text
        tables = said(client.get("/app/sql/tables"))
        assert {each["name"] for each in tables} == {
            *api.sql("show tables", home=built_copy)["name"]
        }
        parts = [(x["name"], each) for x in tables for each in (x, *x["columns"])]
        assert [(table, each["name"]) for table, each in parts if not each["description"]] == []


def test_a_pasted_game_is_judged_or_its_fault_named(client, monkeypatch):
    def review(game, text, status=200):
        return said(client.post(f"/app/{game}/review", json={"text": text}), status)

    assert review("othello", WIPEOUT)["frames"][-1]["payoffs"] == [64, -64]
    assert review("connect_four", "121212 3")["frames"][-1]["last"]["better"]["text"] == "1"
    assert "(a1) is illegal" in review("othello", "f5a1", 422)["error"]
    assert len(review("othello", "1. f5 d6\n2. c3 d3")["frames"]) == 5
    monkeypatch.setenv(SETTING, "no-such-engine")
    stated = review("chess", '[White "w"]\n\n1. e4 {[%eval 0.2]} f6 {[%eval 1.7]} *')
    assert stated["frames"][2]["last"]["loss"] == 150
    assert "no better moves" in stated["notes"][0]


@pytest.mark.parametrize("name", games_with(lambda spec: spec.board))
def test_a_pictured_position_reads_back_with_the_same_moves(name):
    game = get_game(name)
    states = replay(game, random_games(game, 3, seed=1)).states
    for state in states[states["actor"] != CHANCE][:: max(1, len(states) // 30)]:
        seats = range(game.seats) if game.dealt_first else [state["actor"]]  # a deal needs them all
        picture = json.loads(json.dumps(picture_of(game, state, seats)))
        again = spec_of(name).board().read(game, picture)
        assert picture_of(game, again[0], seats) == picture
        options = (engine_of(game).options(each) for each in (again, np.array([state])))
        assert as_lists(next(options)) == as_lists(next(options))


def test_the_search_finds_a_win_in_a_position_that_was_set_up(client):
    board = {"cells": "-" * 28 + "OO-----" + "XXX---O"}
    best = said(client.post("/app/connect_four/advice", json={"board": board}))["moves"][0]
    assert (best["text"], best["value"]) == ("4", 1)


def test_an_engines_mate_comes_before_its_other_wins(client):
    try:
        find_program()
    except api.PlylakeError:
        pytest.skip("there is no chess engine")
    board = {"fen": "7k/8/6K1/8/8/8/8/R7 w - - 0 1"}
    best = said(client.post("/app/chess/advice", json={"board": board}))["moves"][0]
    assert (best["text"], best["mate"]) == ("Ra8#", 1)


@pytest.mark.parametrize(
    ("game", "board", "cause"),
    [
        ("othello", {"cells": "X" * 64}, "is over"),
        ("othello", {"cells": "XO", "turn": 2}, "`turn`"),
        ("connect_four", {"cells": "X" + "-" * 41}, "nothing under it"),
        ("connect_four", {"cells": "-" * 35 + "XXXXOOO"}, "already over"),
        ("four_in_a_row", {"cells": "XX" + "-" * 34}, "as many stones"),
        ("backgammon", {"checkers": [[1] * 26] * 2, "turn": 0, "roll": 31}, "from 1 to 15"),
        ("backgammon", {"checkers": [[0, 1, *[0] * 24]] * 2, "turn": 0, "roll": 70}, "a roll"),
        ("leduc_holdem", {"cards": ["K", "K"], "public": "K"}, "only two cards"),
        ("leduc_holdem", {"cards": ["K", None], "bets": ["call"]}, "mover's card"),
        ("leduc_holdem", {"cards": ["K", "Q"], "bets": ["fold"]}, "nobody may fold"),
        ("chess", {"fen": "8/8/8/8/8/8/8/8 w - - 0 1"}, "king"),
    ],
)
def test_an_impossible_position_never_reaches_a_kernel(client, game, board, cause):
    assert cause in said(client.post(f"/app/{game}/advice", json={"board": board}), 422)["error"]
