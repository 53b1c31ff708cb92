"""Version 1 of the API."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import httpx2
import pytest
from helpers import WIPEOUT, as_lists, plylake, random_othello, transcript
from prometheus_client.parser import text_string_to_metric_families
from served import client_of, running, said, seats

from plylake import api
from plylake.rules.playout import random_games
from plylake.rules.registry import get_game
from plylake.server import recording as record
from plylake.skill.finding import shipped_model
from plylake.skill.model import SkillModel
from plylake.warehouse import compaction, memory
from plylake.warehouse.batches import live_batches
from plylake.warehouse.commits import reading
from plylake.warehouse.workspace import Workspace

GAMES = [transcript(each) for each in random_othello(8)]
FIGURES = ("player", "games", "moves", "rating", "low", "high", "tier", "scale")
MAPPING = "{game: othello, source: site, namespace: club, id: id, moves: moves, seats: [{player: a}, {player: b}]}"  # noqa: E501


@pytest.fixture
def client(home):
    with client_of(home) as client:
        yield client


def figures(player):
    return {name: player[name] for name in FIGURES}


def finished(number, *names, **more):
    return {"id": f"g{number}", "moves": GAMES[number], "seats": seats(*names or "ab"), **more}


def store(client, *games, status=200, **more):
    answer = said(client.post("/v1/othello/games", json={"games": games, **more}), status)
    return [each["status"] for each in answer["games"]] if status == 200 else answer["error"]


def test_the_api_and_the_command_give_the_same_estimate(client, lake):
    file = lake.write("game.txt", GAMES[0])
    printed = json.loads(plylake("estimate", "othello", file, "--moves", 20, "--json").stdout)
    body = {"games": [{"moves": GAMES[0]}], "first_moves": 20}
    players = said(client.post("/v1/othello/estimates", json=body))["players"]
    assert list(map(figures, players)) == printed
    alone = said(client.post("/v1/othello/estimate", json=body | {"player": "1:1"}))
    assert {name: alone[name] for name in players[1]} == players[1]
    assert alone["model_version"] == SkillModel.load(shipped_model("othello", "strong")).version
    body |= {"player": "1:1"}
    usual = said(client.post("/v1/othello/estimate", json=body | {"judge": "fast"}))
    assert usual["model_version"] == api.models("othello").serving
    zero_shot = said(client.post("/v1/othello/estimate", json=body | {"zero_shot": True}))
    assert zero_shot["scale"] == "agent_elo"


@pytest.mark.parametrize("name", ["connect_four", "four_in_a_row", "backgammon", "leduc_holdem"])
def test_so_they_do_in_the_other_games(client, lake, name):
    game = get_game(name)
    (steps,) = as_lists(random_games(game, 1, seed=3))
    words = [game.notation(x) for x in steps[:16] if name != "backgammon" or x > 66]
    expected = api.estimate(name, lake.write("game.txt", " ".join(words)))
    players = said(client.post(f"/v1/{name}/estimates", json={"games": [{"moves": words}]}))
    assert list(map(figures, players["players"])) == [figures(asdict(x)) for x in expected]


def test_chess_is_read_from_the_evaluations_that_come_with_it(client, lake):
    moves = dict(
        zip(["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6"], (0.3, 0.3, -0.5, -0.4, -0.4, 9), strict=True)
    )
    pgn = " ".join(f"{move} {{[%eval {value}]}}" for move, value in moves.items())
    expected = api.estimate("chess", lake.write("a.pgn", f'[White "w"]\n[Black "b"]\n\n{pgn} *'))
    given = [{"move": move, "telemetry": {"eval": value}} for move, value in moves.items()]
    body = {"games": [{"moves": given, "seats": seats("w", "b")}]}
    players = said(client.post("/v1/chess/estimates", json=body))["players"]
    assert list(map(figures, players)) == [figures(asdict(x)) for x in expected]


@pytest.mark.parametrize("results", [False, True])
def test_priors_flag_and_reasons_are_those_of_place(client, lake, results):
    rows = [{"id": n, "moves": GAMES[n], "a": "ann", "b": "bob"} for n in range(2)]
    files = {"file": lake.write("games.jsonl", rows), "mapping": lake.write("m.yml", MAPPING)}
    placed = asdict(api.place("othello", **files, results=results, smurf_rate=0.2)[0])
    body = {"games": [finished(n, "ann", "bob") for n in range(2)], "smurf_rate": 0.2}
    told = said(
        client.post("/v1/othello/estimate", json=body | {"player": "ANN", "results": results})
    )
    same = placed.keys() - (() if results else ("low", "high"))
    assert {x: told[x] for x in same} == json.loads(json.dumps({x: placed[x] for x in same}))
    assert told["results"] == 2 * results
    assert "Nobody is flagged" in " ".join(told["warnings"])


def test_the_prepared_plan_and_the_plain_steps_give_the_same_features(lake, monkeypatch):
    file = lake.write("games.txt", "\n".join(each[: 10 + 20 * n] for n, each in enumerate(GAMES)))
    with monkeypatch.context() as patch:
        patch.delattr(memory, "_step_by_step")
        planned = api.estimate("othello", file)
    monkeypatch.setattr(memory, "MOST_ROWS_FOR_A_PLAN", 0)
    assert api.estimate("othello", file) == planned


def test_sql_that_cannot_be_nested_still_runs(lake):
    file, model = lake.write("g.txt", GAMES[0]), SkillModel.load(shipped_model("othello"))
    steps, name = dict(model.about.steps), '"warehouse"."main"."stg_seats"'
    steps[name] = 'select seats.* exclude (batch) from "lake"."main"."seats"'
    about = model.about.model_copy(update={"steps": steps})
    replace(model, about=about).save(Workspace.create(lake.home).model("othello"))
    usual = api.estimate("othello", file, judge="fast")
    assert api.estimate("othello", file, home=lake.home) == usual


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ({"moves": "f5d6a1"}, "games[1]: move 3 (a1) is illegal"),
        ({"moves": "f5 z9"}, "move 2: expected a square such as f5"),
        ({"moves": WIPEOUT + "a1"}, "comes after the end"),
        ({"moves": [{"move": "f5", "seat": 1}]}, "whose turn it is not"),
        ({"moves": [{"move": "f5", "seat": 5}]}, "othello has no seat 5"),
        ({"moves": [{"think_ms": 5}]}, "move 1: it is missing"),
        ({"moves": [{"move": "f5", "think_ms": -1}]}, "games[1].moves[0].think_ms: Input should"),
        ({"moves": {"a": 1}}, "games[1].moves: Input should be a valid string"),
        ({"move": "f5"}, "games[1].move is not a key"),
        ({"moves": "f5", "seats": seats("a")}, "othello has 2 seats, and the game has 1"),
        (
            {"moves": "f5", "seats": seats("a", " ")},
            "games[1].seats[1].player: it may not be blank",
        ),
        ({"moves": "f5", "setup": "X"}, "starting position is refused"),
        ({"moves": "f5", "played_at": "yesterday"}, "games[1].played_at"),
        ({"moves": "f5", "id": "g0"}, "the id 'g0' is given twice"),
    ],
)
@pytest.mark.parametrize("route", ["estimates", "games"])
def test_a_wrong_game_is_named_with_its_cause_and_nothing_is_stored(
    client, home, route, game, cause
):
    body = {"games": [finished(0), {"id": "x", **game}]}
    assert cause in said(client.post(f"/v1/othello/{route}", json=body), 422)["error"]
    assert live_batches(Workspace.open(home)) == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"games": [', 400, "not valid JSON: Expecting value, at character 12"),
        (b"\xff\xfe\xfd", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b"", 422, "the body: Field required"),
        (b'{"games": []}', 422, "games: List should have at least 1 item"),
        (b'{"games": [{}]}', 422, "has no moves"),
        (b'{"games": [{"moves": "f5"}], "smurf_rate": NaN}', 422, "smurf_rate"),
        (b'{"games": [{"moves": "\\ud800"}]}', 422, "games[0].moves"),
        (b'{"games": [{"moves": "f5"}], "\\ud800": 1}', 422, ""),
        (b" " * (4 * 2**20 + 1), 413, "larger than 4,194,304 bytes"),
        (iter([b" " * 2**20] * 5), 413, "larger than"),
    ],
    ids=lambda each: str(each)[:20] if isinstance(each, bytes | int | str) else "chunks",
)
def test_a_wrong_body_is_refused_with_its_cause(client, body, status, cause):
    headers = {"content-type": "application/json"}
    answer = client.post("/v1/othello/estimates", content=body, headers=headers)
    assert cause in said(answer, status)["error"]


def test_what_is_not_there_is_not_found(client):
    body = {"games": [finished(0)]}
    for route in ("estimates", "games"):
        assert "othello" in said(client.post(f"/v1/othelo/{route}", json=body), 404)["error"]
    assert "no games by 'a'" in said(client.get("/v1/othello/players/a"), 404)["error"]
    assert "/docs" in said(client.get("/v2/models"), 404)["error"]
    assert "cannot be a source" in said(client.get("/v1/othello/players/a?source=.."), 422)["error"]


def test_recording_again_adds_nothing_and_another_game_cannot_take_an_id(client, lake):
    timed = [{"move": "f5", "think_ms": 900, "telemetry": {"clicks": 2}}]
    resigned = {"id": "r", "moves": timed, "seats": [{"player": "a", "score": 0}, {}]}
    games = [finished(0, tags={"mode": "ranked"}), finished(1, played_at="2026-03-01T12:00+02:00")]
    assert store(client, *games, resigned) == ["stored"] * 3
    before = lake.rows("from games order by source_order")
    assert store(client, resigned, *games) == ["duplicate"] * 3
    assert "'g0' is in api" in store(client, finished(2), finished(1, id="g0"), status=409)
    assert lake.rows("from games order by source_order") == before
    assert lake.rows("select hour(played_at) from games where source_game_id = 'g1'") == [(10,)]
    assert lake.seats("score")[-2:] == [(0,), (1,)]
    assert lake.rows("select name, value, ply from telemetry") == [("clicks", 2, 0)]
    assert api.check(home=lake.home).problems == []


def test_recording_needs_an_id_an_end_and_a_source_of_its_own(client):
    assert "`id` is needed" in store(client, {"moves": WIPEOUT}, status=422)
    assert "games[1]: the game is not over" in store(
        client, finished(0), {"id": "x", "moves": "f5"}, status=422
    )
    assert "taken" in store(client, finished(0), source="plylake", status=422)
    assert "web app" in store(client, finished(0), source="play", status=422)
    assert "future" in store(client, finished(0, played_at="2999-01-01T00:00"), status=422)


def test_names_are_stored_only_on_request_and_erasing_reaches_recorded_games(client, lake):
    store(client, finished(0, "Ann", "Bob"))
    assert lake.rows("from players") == []
    store(client, finished(1, "Ann", "Cy"), finished(2, "Bob", "Cy"), keep_names=True)
    api.rate("othello", home=lake.home)
    assert api.erase("ann", home=lake.home).games == 2
    assert store(client, finished(3, "ANN", "Di"), keep_names=True) == ["barred"]
    for table in ("players", "estimates"):
        assert lake.rows(f"select name from {table} order by name") == [("Bob",), ("Cy",)]


def test_a_look_up_gives_the_running_rating_as_the_table_has_it(client, lake):
    name = "a/b ?%é"
    lake.ingest(MAPPING, [{"id": "old", "moves": GAMES[7], "a": "x", "b": "y"}])
    games = [finished(n, name, f"rival{n}", played_at=f"2026-01-0{9 - n}T00:00") for n in range(7)]
    store(client, *games, source="site", keep_names=True)
    told = said(client.get("/v1/othello/players/A%2FB%20%3F%25%C3%89?source=site"))
    assert (told["games"], told["moves"], told["results"]) == (7, 210, 7)
    body = {"player": name, "games": games, "results": True, "judge": "fast"}
    assert figures(told) == figures(said(client.post("/v1/othello/estimate", json=body))) | {
        "player": told["player"]
    }
    table = api.rate("othello", home=lake.home)
    assert len(table) == 10
    (row,) = api.sql(
        "from estimates where player_id = player_id('club', ?)", [name], home=lake.home
    ).to_dicts()
    shared = row.keys() & told.keys()
    assert {x: row[x] for x in shared} == {x: told[x] for x in shared}
    assert {"rating", "deviation", "smurf", "model_version"} < shared


def test_recorded_games_join_a_source_of_logs_as_its_latest(client, lake):
    mapping = MAPPING.replace("{player: a}", "{player: a, telemetry: [kills]}")[:-1]
    rows = [{"id": f"g{n}", "moves": GAMES[n], "a": "a", "b": "b", "kills": 1} for n in range(5)]
    lake.ingest(mapping + ", not_features: [kills]}", rows)
    again = finished(0) | {"seats": [{"player": "a", "telemetry": {"kills": 1}}, {"player": "b"}]}
    before = said(client.get("/v1/othello/players/a?source=site"))
    assert store(client, again, finished(5), source="site") == ["duplicate", "stored"]
    assert said(client.get("/v1/othello/players/a?source=site"))["rating"] != before["rating"]


def test_small_batches_are_merged_unless_somebody_is_reading(client, lake, monkeypatch):
    monkeypatch.setattr(compaction, "MOST_CRUMBS", 2)
    monkeypatch.setattr(compaction, "PATIENCE", 0.01)
    workspace = Workspace.open(lake.home)
    for number in range(2):
        store(client, finished(number))
    assert len(live_batches(workspace)) == 1
    with reading(workspace):
        assert store(client, finished(2), finished(0)) == ["stored", "duplicate"]
    assert len(live_batches(workspace)) == 2
    assert api.check(home=lake.home).problems == []


def test_a_source_that_is_being_written_says_to_try_again(client, home, monkeypatch):
    monkeypatch.setattr(record, "PATIENCE", 0.01)
    with Workspace.open(home).lock("source-othello-api"):
        assert "Try again" in store(client, finished(0), status=503)
    assert store(client, finished(0)) == ["stored"]


def test_every_acknowledged_game_survives_a_kill(lake):
    acknowledged = []
    with running(lake.home) as (address, server), ThreadPoolExecutor(4) as pool:

        def send(number):
            body = {"games": [{"id": str(number), "moves": GAMES[number % 8]}]}
            try:
                said(
                    httpx2.post(
                        f"{address}/v1/othello/games", json=body, timeout=120, trust_env=False
                    )
                )
            except httpx2.TransportError:
                return
            acknowledged.append(str(number))
            if len(acknowledged) >= 6:
                server.kill()

        send(0)  # alone, since compiling may outlast the patience of the others
        list(pool.map(send, range(1, 12)))
    assert address.startswith("http://127.0.0.1:")
    assert 6 <= len(acknowledged) < 12
    assert set(acknowledged) <= {each for (each,) in lake.rows("select source_game_id from games")}
    with client_of(lake.home) as client:
        store(client, *({"id": str(n), "moves": GAMES[n % 8]} for n in range(12)))
    assert lake.rows("select count(*) from games") == [(12,)]
    assert api.check(home=lake.home).problems == []


def test_a_worker_process_gives_the_same_answers_and_is_replaced_if_it_dies(client, home):
    right, wrong = ({"games": [{"moves": moves}]} for moves in (GAMES[0], "a1"))
    expected = said(client.post("/v1/othello/estimates", json=right))
    with client_of(home, workers=1) as other:
        (worker,) = other.app.state.service.estimating._workers
        assert "illegal" in said(other.post("/v1/othello/estimates", json=wrong), 422)["error"]
        os.kill(worker.process.pid, signal.SIGKILL)
        assert said(other.post("/v1/othello/estimates", json=right)) == expected
        assert "no games by" in said(other.get("/v1/othello/players/nobody"), 404)["error"]


def test_a_new_model_and_a_rollback_are_picked_up_at_once(client, home):
    def now():
        body = {"player": "a", "games": [finished(0)]}
        return said(client.post("/v1/othello/estimate", json=body))

    shipped = now()
    api.calibrate("othello", mean=1000, spread=100, home=home)
    assert (now()["scale"], now()["model_version"]) == (
        "site_rating",
        api.models("othello", home=home).serving,
    )
    Workspace.open(home).site_model("othello").write_bytes(b"damaged")
    assert "Roll back" in said(client.get("/v1/models"), 503)["error"]
    api.rollback("othello", home=home)
    assert now()["scale"] == "site_rating"
    api.rollback("othello", home=home)
    assert now() == shipped


def test_health_metrics_and_the_description(client, home):
    store(client, finished(0))
    for name in ("a", "b", "nobody"):
        client.get(f"/v1/othello/players/{name}")
    families = text_string_to_metric_families(client.get("/metrics").text)
    counts = {(x.name, *sorted(x.labels.values())): x.value for y in families for x in y.samples}
    route = "/v1/{game}/players/{player:path}"
    assert counts["plylake_requests_total", route, "200"] == 2
    assert counts["plylake_request_seconds_count", route] == 3
    assert counts["plylake_estimates_total", "othello"] == 2
    assert counts["plylake_games_total", "othello", "stored"] == 1
    (model,) = [each for each in said(client.get("/v1/models")) if each["game"] == "othello"]
    assert counts[("plylake_model_info", *sorted([model["version"], "othello"]))] == 1
    schemas = said(client.get("/openapi.json"))["components"]["schemas"]
    for route, name in {
        "estimate": "OnePlayer",
        "estimates": "Everybody",
        "games": "Finished",
    }.items():
        said(client.post(f"/v1/othello/{route}", json=schemas[name]["examples"][0]))
    assert said(client.get("/health"))["status"] == "ok"
    (home / "id_secret").unlink()
    said(client.get("/health"), 503)
