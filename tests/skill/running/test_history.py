"""`rate`, the look-up, the odds and `smurfs` on a lake that grows and is corrected."""

import json
from time import monotonic

import numpy as np
import polars as pl
import pytest
from helpers import random_othello, transcript
from leagues import dated, joined, league, skills
from mapped import Lake
from served import client_of, said
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.skill.running import history, live, reading
from plylake.skill.running.pool import Pool
from plylake.warehouse.workspace import Workspace

TRUTH = skills(40)
MAPPING = """{game: brawl, source: live, namespace: brawl, per: seat, id: match, played_at: at,
    player: name, team: team, score: score, mode: queue, quit: left, rating: stated}"""
LOG = dated(
    joined(
        league(TRUTH, 300, mode=pl.lit("Duel")),
        league(TRUTH, 100, (2, 2), seed=1, mode=pl.lit("pairs")),
        league(TRUTH, 50, (1,) * 4, seed=2, mode=pl.lit("melee")),
        mixed=True,
    )
).select(
    "team",
    "score",
    match=pl.format("m{}", "source_order"),
    at="played_at",
    name=pl.format("p{}", "player_id"),
    queue="mode",
    left=pl.int_range(pl.len()) % 97 == 5,
    stated=pl.lit(None, pl.Float64),
)
NUMBER = pl.col("match").str.slice(1).cast(int)
DUELS = """{game: othello, source: site, per: game, id: id, played_at: at, moves: moves,
    seats: [{player: a}, {player: b}]}"""
GAMES = [
    {
        "id": f"g{n}",
        "at": f"2026-01-{10 + n}",
        "moves": transcript(x),
        "a": f"p{n % 3}",
        "b": f"q{n % 4}",
    }
    for n, x in enumerate(random_othello(9))
]


def ingest(lake, rows, name="log.csv", **options):
    return lake.ingest(MAPPING, rows.write_csv(), name=name, keep_names=True, **options)


def table(lake, game="brawl"):
    """Without the ids of players, which depend on the workspace's secret."""
    api.rate(game, home=lake.home)
    query = "select * exclude (player_id) from rating_history order by game_no, seat"
    return api.sql(query, home=lake.home)


def test_late_corrected_and_void_games_end_in_the_rows_of_a_run_from_nothing(lake, tmp_path):
    ingest(lake, LOG.filter(NUMBER != 7, NUMBER <= 420))
    first = table(lake)
    ingest(lake, LOG.filter(NUMBER > 420), "more.csv")
    assert table(lake)[: len(first)].equals(first)
    ingest(lake, LOG.filter(NUMBER == 7), "late.csv")
    table(lake)
    corrected = LOG.with_columns(
        score=pl.when(NUMBER == 150).then(1 - pl.col("score")).otherwise("score")
    )
    assert ingest(lake, corrected.filter(NUMBER == 150), "fixed.csv", replace=True).replaced
    table(lake)
    api.void("live", "m300", home=lake.home)
    api.compact(home=lake.home)
    ingest(fresh := Lake(tmp_path / "fresh"), corrected.filter(NUMBER != 300))
    assert (rows := table(lake)).equals(table(fresh))
    assert len(rows) == len(LOG.filter(NUMBER != 300))
    assert set(rows["mode"]) == {"duel", "pairs", "melee"}
    assert rows["played_at"].is_sorted()
    assert rows.filter(game_no=1)["win_probability"].unique().to_list() == [0.5]


def test_a_second_run_fits_nothing_again_and_rewrites_nothing(lake, monkeypatch):
    ingest(lake, LOG.filter(NUMBER <= 420))
    found = api.rate("brawl", home=lake.home)
    assert (len(found), found["scale"][0], found["model_version"][0]) == (40, "elo", None)
    truth = TRUTH[found["name"].str.slice(1).cast(int)]
    assert np.corrcoef(found["rating"], truth)[0, 1] > 0.8
    monkeypatch.delattr(Pool, "_fitted")
    (path,) = lake.home.glob("results/brawl/rating_history/*")
    written = path.stat().st_mtime_ns
    assert api.rate("brawl", home=lake.home)["rating"].equals(found["rating"])
    assert path.stat().st_mtime_ns == written
    ingest(lake, LOG, "more.csv")
    assert len(table(lake)) == len(LOG)


def test_a_damaged_history_is_made_again(lake):
    ingest(lake, LOG[:100].filter(NUMBER < 30))
    rows = table(lake)
    next(lake.home.glob("results/brawl/rating_history/*")).write_text("rubbish")
    assert table(lake).equals(rows)


def test_an_erased_player_and_a_removed_source_leave_the_history(lake):
    ingest(lake, LOG)
    theirs, rows = LOG.filter((pl.col("name") == "p3").any().over("match")), table(lake)
    api.erase("p3", home=lake.home)
    assert lake.rows("select count(*) from rating_history") == [(len(rows) - len(theirs),)]
    after = table(lake)
    api.rate("brawl", full=True, home=lake.home)
    assert table(lake).equals(after)
    api.remove("live", home=lake.home)
    assert lake.rows("from rating_history") == []


@pytest.fixture
def read(monkeypatch):
    """The number of games that the model has been given, call by call."""
    counts, readings_of = [], reading.readings_of

    def counting(workspace, model, tables):
        counts.append(len(tables["games"]))
        return readings_of(workspace, model, tables)

    monkeypatch.setattr(reading, "readings_of", counting)
    return counts


def test_each_game_is_read_once_unless_its_moves_or_the_scale_change(lake, tmp_path, read):
    lake.ingest(DUELS, GAMES[1:7])
    table(lake, "othello")
    lake.ingest(DUELS, GAMES[:8])
    table(lake, "othello")
    corrected = [*GAMES[:2], GAMES[2] | {"moves": GAMES[8]["moves"]}, *GAMES[3:8]]
    lake.ingest(DUELS, corrected, replace=True)
    api.compact(home=lake.home)
    rows = table(lake, "othello")
    assert read == [6, 2, 1]
    (fresh := Lake(tmp_path / "fresh")).ingest(DUELS, corrected)
    assert rows.equals(table(fresh, "othello"))
    assert rows["reading"].count() == 16
    api.calibrate("othello", mean=1000, spread=100, home=lake.home)
    assert table(lake, "othello")["rating_before"][0] == pytest.approx(1000)


def test_a_server_follows_the_lake_and_gives_what_rate_gives(lake, monkeypatch):
    monkeypatch.setattr(history, "RECENT_GAMES", 10)
    ingest(lake, LOG.filter(NUMBER != 7, NUMBER != 390, NUMBER < 398))
    with client_of(lake.home) as client:

        def agrees():
            told = said(client.get("/v1/brawl/players/p5"))
            row = api.rate("brawl", home=lake.home).filter(name="p5").row(0, named=True)
            next(
                lake.home.glob("results/brawl/rating_history/*")
            ).unlink()  # the server keeps its own
            shared = told.keys() & row.keys()
            assert {x: told[x] for x in shared} == {x: row[x] for x in shared}
            return told

        first = agrees()
        for number, more in enumerate((NUMBER == 398, NUMBER == 390, NUMBER > 398, NUMBER == 7)):
            ingest(lake, LOG.filter(more), f"{number}.csv")
            agrees()
        api.void("live", "m449", home=lake.home)
        before = agrees()
        seats = [{"player": "p5", "score": 1}, {"player": "p6", "score": 0}]
        game = {"id": "new", "mode": "DUEL", "seats": seats}
        said(client.post("/v1/brawl/games", json={"games": [game], "source": "live"}))
        after = agrees()
        in_pairs = said(client.get("/v1/brawl/players/p5?mode=Pairs"))
    assert first["results"] < before["results"] == after["results"] - 1
    was, now = ({x["mode"]: x["rating"] for x in each["modes"]} for each in (before, after))
    assert (after["mode"], after["rating"]) == ("duel", now["duel"])
    assert now["duel"] > was["duel"]
    assert in_pairs["rating"] == now["pairs"]


def test_games_that_are_recorded_with_no_source_go_on_from_the_one_log(lake):
    seats = [{"player": "p5", "score": 1}, {"player": "p6", "score": 0}]
    game = {"id": "new", "mode": "duel", "seats": seats}
    ingest(lake, LOG)
    with client_of(lake.home) as client:
        before = said(client.get("/v1/brawl/players/p5"))
        said(client.post("/v1/brawl/games", json={"games": [game]}))
        after = said(client.get("/v1/brawl/players/p5"))
        assert after == said(client.get("/v1/brawl/players/p5?source=api"))
        assert (after["results"], after["warnings"]) == (before["results"] + 1, [])
        rows = api.rate("brawl", home=lake.home).filter(name="p5")
        assert rows["source", "rating"].rows() == [(x, after["rating"]) for x in ("api", "live")]
        assert table(lake)["source"][-3:].to_list() == ["live", "api", "api"]
        assert "'typo'" in said(client.get("/v1/brawl/players/p5?mode=typo"))["warnings"][0]

        ingest(lake, LOG, source="other")  # so it is no longer clear which they go on from
        alone = said(client.get("/v1/brawl/players/p5"))
        assert (alone["source"], alone["results"]) == ("api", 1)
        assert "games in live and other" in alone["warnings"][0]
    assert len(table(lake)) == 2 * len(LOG) + 2
    api.remove("other", home=lake.home)
    assert len(table(lake)) == len(LOG) + 2
    api.remove("live", home=lake.home)
    assert len(table(lake)) == 2


def test_a_server_reads_little_for_a_look_up_and_stores_what_it_has_read(lake, monkeypatch, read):
    lake.ingest(DUELS, GAMES)
    monkeypatch.setattr(live, "UNSAVED_SEATS", 1)
    with client_of(lake.home) as client:
        monkeypatch.setattr(history, "MOVES_FOR_A_LOOK_UP", 700)
        told = said(client.get("/v1/othello/players/p0"))
        assert (told["games"], read) == (3, [3])
        assert "9 games in site have not been read" in told["warnings"][0]
        assert lake.rows("from rating_history") == []
        told = said(client.get("/v1/othello/players/p0"))
        monkeypatch.setattr(history, "MOVES_FOR_A_LOOK_UP", 0)
        api.void("site", "g1", home=lake.home)  # which moves the others to a new batch
        assert "not been read" not in str(said(client.get("/v1/othello/players/p0")))
    api.rate("othello", home=lake.home)
    assert read == [3, 6]


def test_requests_that_waited_share_an_update_and_a_later_one_gets_its_own(lake):
    ingest(lake, LOG.filter(NUMBER <= 5))
    following, early = live.Live(Workspace.open(lake.home)), monotonic()
    following.history("brawl", "live", [])
    ingest(lake, LOG.filter(NUMBER == 6), "more.csv")
    games = [
        following.history("brawl", "live", [], at)[0].pool.games for at in (early, monotonic())
    ]
    assert games == [5, 6]


def test_the_odds_of_sides_and_the_fairest_teams_of_a_lobby(lake):
    ingest(lake, LOG)
    weak, poor, good, best = (f"p{n}" for n in np.argsort(TRUTH)[[0, 1, -2, -1]])
    with client_of(lake.home) as client:

        def odds(status=200, game="brawl", **body):
            return said(client.post(f"/v1/{game}/odds", json=body), status)

        lopsided = odds(sides=[[best, good], [weak, poor]], mode="pairs")
        fair = odds(lobby=[best, good, weak, poor], mode="pairs")
        crowd = odds(sides=[[best], ["nobody"], [weak]], mode="volcano")
        for body, cause in (
            ({"sides": [[best], [best.upper()]]}, "twice"),
            ({"sides": [[best]]}, "at least 2"),
            ({"sides": [[best], []]}, "at least 1"),
            ({"lobby": [best, good], "teams": 3}, "from 3 to 200"),
            ({"lobby": [best, good], "sides": [[weak], [poor]]}, "either"),
        ):
            assert cause in odds(422, **body)["error"]
        assert "no source" in odds(404, lobby=[best, good], source="other")["error"]
        assert "no game called" in odds(404, "brwal", lobby=[best, good])["error"]
        launch = odds(game="othello", sides=[["ann"], ["bob"]])
    assert lopsided["sides"][0]["win_probability"] > 0.85
    assert lopsided["quality"] < 0.4 < 0.7 < fair["quality"]
    assert [
        len({x["player"] for x in side["players"]} & {best, good}) for side in fair["sides"]
    ] == [1, 1]
    chances, scores = (
        [x[key] for x in crowd["sides"]] for key in ("win_probability", "expected_score")
    )
    assert (sum(chances), sum(scores)) == pytest.approx((1, 1.5), abs=1e-3)
    assert chances == sorted(chances, reverse=True)
    assert crowd["sides"][1]["players"][0]["games"] == 0
    assert "volcano" in crowd["warnings"][0]
    assert [x["win_probability"] for x in launch["sides"]] == [0.5, 0.5]


def run(lake, *arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), "--home", str(lake.home)])
    assert done.exit_code == 0, done.exception
    return done.stdout


def test_with_no_model_place_evaluate_and_smurfs_go_by_results(lake):
    stated = pl.Series(TRUTH).gather(LOG["name"].str.slice(1).cast(int))
    smurf = f"p{TRUTH.argmax()}"
    log = LOG.with_columns(stated=stated).with_columns(
        stated=pl.when(name=smurf).then(700).otherwise("stated")
    )
    ingest(lake, log)
    placed = {x.player: x for x in api.place("brawl", lake.folder / "log.csv", home=lake.home)}
    rated = api.rate("brawl", home=lake.home)
    assert {x: placed[x].rating for x in placed} == dict(rated["name", "rating"].rows())
    assert api.place("brawl", lake.folder / "log.csv", games=2, home=lake.home)[0].results == 2
    (suspect,) = json.loads(run(lake, "smurfs", "brawl", "--json"))
    assert (suspect["name"], suspect["kind"], suspect["stated"]) == (smurf, "above_stated", 700)
    assert f"1. {smurf} in live" in run(lake, "smurfs", "brawl")
    with pytest.raises(api.PlylakeError, match="false positives"):
        api.smurfs("brawl", false_positives=0, home=lake.home)
    assert "Glicko-2" in run(lake, "evaluate", "brawl")
    query = "select method from eval_forecasts where log_loss < 0.68 group by all order by all"
    assert lake.rows(query) == [("elo",), ("glicko2",), ("openskill",), ("plylake_results",)]
    assert not Workspace.open(lake.home).database.exists()
