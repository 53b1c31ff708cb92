"""Games with no rules module. They all share the tutorial's workspace, and its one dbt build."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from doc_pages import page
from helpers import ROOT
from logs import moves_of, play, skills, store
from scipy import stats

from plylake import api
from plylake.cli import output
from plylake.ladders.rating import later_ratings
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch
from plylake.workflows import build as build_workflow

TUTORIAL = page("guide/tutorial", "Before launch: bots")
EXAMPLES = ROOT / "docs" / "examples" / "arena"

MOVES_EACH = 5
DUELS = play(skills("bot", 32), rounds=16, seats=2).with_columns(
    gold=1000.0 + pl.col("match"), family=pl.col("name").str.tail(1).cast(int).mod(2).cast(str)
)
DUEL_MOVES = moves_of(DUELS, MOVES_EACH)
PUZZLES = play(skills("bot", 12), rounds=12, seats=1).with_columns(
    rating=0.5 + pl.col("skill") / 10, speed=100 + pl.col("aim")
)


def _duel(workspace):
    """Read by the move, with figures at every grain."""
    seats = store(workspace, "duel", DUELS, ["gold"], barred=["fortune"], moves=DUEL_MOVES)
    per_player = seats.select("player_id", value="skill", name=pl.lit("lifetime"))
    per_game = seats.select("game_id", value="match", name=pl.lit("<b>weather</b>"))
    with new_batch(workspace, "duel", "logs") as writer:
        figures = pl.concat([per_player, per_game], how="diagonal_relaxed")
        writer.add({"telemetry": figures.with_columns(is_feature=True)})


def _royale(workspace):
    """Four-seat games of bots, of unrated people and of both, in one source."""
    bots, people = skills("bot", 32), skills("person", 100)
    leagues = [
        play(bots, rounds=20, seats=4),
        play(people, rounds=12, seats=4, seed=1),
        play(bots | people, rounds=2, seats=4, seed=2),
        play({f"bot{n}": 0.0 for n in range(90, 94)}, rounds=3, seats=4),  # who meet nobody else
    ]
    seats = pl.concat(
        each.with_columns(pl.col("match") + 1000 * n) for n, each in enumerate(leagues)
    )
    store(
        workspace,
        "royale",
        seats.with_columns(points=7 * pl.col("score")),
        ["aim", "fortune", "points"],
    )


def _levels(workspace):
    """Labelled by a list from another source, on which 1 is the strongest."""
    seats = store(workspace, "levels", play(skills("bot", 12), rounds=30, seats=2))
    listed = seats.select("player_id", rating=(3 - pl.col("skill")).round(), method=pl.lit("level"))
    with new_batch(workspace, "levels", "design") as writer:
        writer.add({"ratings": listed})


def _other_games(workspace):
    for game in (_duel, _royale, _levels):
        game(workspace)
    few = play(skills("bot", 8), rounds=4, seats=2)
    store(workspace, "puzzle", PUZZLES, ["aim", "speed"])
    coin = play(skills("bot", 40), rounds=10, seats=2, luck=1000)
    store(workspace, "coin", coin, barred=["fortune"])
    store(workspace, "no_bots", play(skills("person", 8), rounds=4, seats=2))
    store(workspace, "no_results", few.drop("score"))
    store(workspace, "no_features", few, [], barred=["aim"])
    store(workspace, "two_bots", play(skills("bot", 2), rounds=9, seats=2))
    models = workspace.root / "dbt" / "models"
    (models / "coin_seats.sql").write_text(
        """
        select game_id, seat, max(abs(value)) filter (name = 'aim') as extreme,
            max(value) filter (name = 'fortune') as peek
        from {{ ref('stg_telemetry') }} where game = 'coin' group by all
        """
    )
    (models / "coin_features.sql").write_text(
        "{{ config(tags=['features']) }} {{ plylake.means_over_first_games(ref('coin_seats')) }}"
    )


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's commands ran, and what each printed."""
    folder = tmp_path_factory.mktemp("tutorial") / "arena"
    shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("*.csv", "plylake-data"))
    _other_games(Workspace.create(folder / "plylake-data"))
    environment = {name: value for name, value in os.environ.items() if name != "PLYLAKE_HOME"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = {}
    for block in re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL):
        for command in block.splitlines():
            printed[command] = done = subprocess.run(
                command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, (command, done.stderr)
    return folder, printed


@pytest.fixture(scope="module")
def lake(tutorial):
    return tutorial[0] / "plylake-data"


def skill_of(names, count):
    return [skills("bot", count)[name] for name in names]


def test_the_tutorial_shows_its_mappings_as_they_are():
    assert all(path.read_text() in TUTORIAL for path in EXAMPLES.glob("*.yml"))


def test_the_tutorials_estimates_recover_the_true_skill(tutorial):
    folder, _ = tutorial
    with (folder / "truth.csv").open() as file:
        truth = {row["player"]: float(row["skill"]) for row in csv.DictReader(file)}
    players = pl.DataFrame(json.loads((folder / "estimates.json").read_text()))
    assert " ".join(players.columns) == "player games moves rating low high tier scale"
    assert set(players.select("games", "moves", "scale").rows()) == {(5, 0, "agent_elo")}
    true = pl.Series([truth[name] for name in players["player"]])
    assert len(true) == 100
    assert stats.spearmanr(true, players["rating"]).statistic > 0.8
    assert (true - players["rating"]).abs().mean() < 0.65 * (true - 1500).abs().mean()
    assert true.is_between(players["low"], players["high"]).mean() > 0.85


def test_the_tutorial_trains_without_a_warning_and_speaks_of_games(tutorial):
    trained, scored = (tutorial[1][f"plylake {verb} arena"] for verb in ("train", "evaluate"))
    assert "Warning" not in trained.stderr + scored.stderr
    assert float(re.search(r"split-half reliability of (0\.\d+)", trained.stdout)[1]) > 0.8
    assert "Features: mean_accuracy, mean_apm, mean_idle_s\n" in trained.stdout
    assert "moves" not in scored.stdout
    assert "new family" not in scored.stdout


def test_the_tutorials_people_are_ranked_by_a_model_of_bots(lake):
    query = "from eval_people where game = 'arena' and n_moves = 5 and player_games = 'all'"
    scores = {row["method"]: row for row in api.sql(query, home=lake).to_dicts()}
    assert (scores["zero_shot"]["label"], scores["zero_shot"]["unit"]) == ("stated", "game")
    assert scores["zero_shot"]["rho"] > max(0.75, scores["best_feature"]["rho"])
    assert scores["best_feature"]["feature"] != "mean_kills"


def test_an_estimate_from_logs_has_the_warehouses_features(tutorial, lake):
    first = api.estimate("arena", tutorial[0] / "people.csv", games=3, home=lake)[0]
    query = """
        select feature, feature_value
        from telemetry_features join observations using (observation_id)
        where player_id = player_id('arena', ?) and n_moves = 3
        qualify source_order = min(source_order) over ()
    """
    assert first.features == dict(api.sql(query, [first.player], home=lake).rows())


def test_an_estimate_warns_of_other_units_and_needs_no_result_to_filter_on(
    tutorial, lake, tmp_path, caplog
):
    (tmp_path / "new.yml").write_text(
        "{game: arena, per: seat, id: match, player: player, where: result != 'aborted', "
        "telemetry: {apm: 60 * apm, accuracy: accuracy, idle_s: idle_s}}"
    )
    read = api.estimate("arena", tutorial[0] / "newcomers.csv", mapping="new.yml", home=lake)
    assert len(read) == 100
    assert "lacks a column for `where`" in caplog.text
    assert "outside the bots' range of mean_apm, so" in caplog.text


def test_each_game_is_read_at_the_finest_grain_that_has_features(lake):
    units = dict(api.sql("select distinct game, unit from observations", home=lake).rows())
    assert (units["duel"], units["arena"], units["puzzle"]) == ("move", "game", "game")
    assert "no_features" not in units
    query = "select count(*) = count(distinct observation_id) from observations"
    assert api.sql(query, home=lake).item()


@pytest.mark.parametrize(("n_moves", "finished"), [(3, 0), (MOVES_EACH, 0), (8, 1), (12, 2)])
def test_a_whole_games_figure_counts_only_once_the_observation_is_past_it(lake, n_moves, finished):
    query = """
        select feature, feature_value
        from telemetry_features join observations using (observation_id)
        where player_id = player_id('duel', 'bot3') and n_moves = ?
        qualify source_order = min(source_order) over ()
    """
    moves, games = DUEL_MOVES.filter(name="bot3")[:n_moves], DUELS.filter(name="bot3")[:finished]
    expected = {"mean_aim": moves["aim"].mean(), "mean_think_ms": moves["think_ms"].mean()}
    if finished:
        expected |= {
            "mean_gold": games["gold"].mean(),
            "mean_<b>weather</b>": games["match"].mean(),
        }
    assert dict(api.sql(query, [n_moves], home=lake).rows()) == pytest.approx(expected)


def test_a_game_with_telemetry_per_move_is_estimated_by_the_move(lake, tmp_path):
    assert api.train("duel", home=lake).unit == "move"
    new = moves_of(play(skills("bot", 20), rounds=8, seats=2, seed=5), MOVES_EACH, seed=5)
    new.write_csv("new.csv")
    (tmp_path / "new.yml").write_text(
        "{game: duel, source: new, per: move, id: match, player: name, seat: seat, ply: ply, "
        "think_ms: think_ms, telemetry: [aim]}"
    )
    read = api.estimate("duel", "new.csv", mapping="new.yml", moves=32, home=lake)
    assert {(each.games, each.moves) for each in read} == {(7, 32)}
    true = skill_of([each.player for each in read], 20)
    assert stats.spearmanr(true, [each.rating for each in read]).statistic > 0.8
    read = api.estimate("duel", "new.csv", mapping="new.yml", games=2, home=lake)
    assert {(each.games, each.moves) for each in read} == {(2, 2 * MOVES_EACH)}


def test_a_free_for_all_rates_the_bots_that_games_link_and_no_person(tutorial, lake):
    tiers = api.sql("select name, rating, n_games from tiers where game = 'royale'", home=lake)
    assert stats.spearmanr(skill_of(tiers["name"], 32), tiers["rating"]).statistic > 0.9
    assert tiers["n_games"].max() <= 22
    assert "4 of the 36 bots in royale/logs get no rating" in tutorial[1]["plylake build"].stderr
    query = "select count(rating) from seat_ratings where game = 'royale' and not is_agent"
    assert api.sql(query, home=lake).item() == 0


def test_a_feature_that_is_the_result_gets_a_warning(lake, caplog):
    api.train("royale", features=["mean_aim", "mean_points"], home=lake)
    assert "points alone tells which side did better 100%" in caplog.text
    assert "aim alone" not in caplog.text


def test_unrated_people_are_scored_against_results_that_were_not_observed(lake, caplog):
    api.train("royale", features=["mean_aim"], force=True, home=lake)
    result = api.evaluate("royale", home=lake)
    assert "rated from the results of their later half" in caplog.text
    assert set(result.people["label"]) == {"later_results"}
    assert result.people["n_moves"].max() == 5  # of 14 games, 7 may be observed
    assert result.people.filter(method="zero_shot", player_games="all", n_moves=5)["rho"][0] > 0.7
    assert set(result.agents["split"]) == {"opponent", "agent"}


def test_luck_in_the_observed_games_is_not_in_a_persons_label(home):
    equals = play({f"person{n}": 0.0 for n in range(2000)}, rounds=8, seats=2)
    seats = store(Workspace.create(home), "dice", equals)
    with read_lake(Workspace.open(home)) as connection:
        labels = later_ratings(connection, "dice", "logs")
    early = labels.join(seats, ["game_id", "player_id"])
    assert len(early) > 0.95 * len(seats) / 2
    people = early.group_by("player_id").agg(pl.col("rating", "score").mean())
    assert abs(np.corrcoef(people["rating"], people["score"])[0, 1]) < 0.08


def test_a_supplied_label_sets_the_scale_of_a_one_seat_game(lake, tmp_path, caplog, capsys):
    trained = api.train("puzzle", home=lake)
    assert (trained.scale, trained.reliability) == ("supplied_rating", None)
    assert "12 bots are too few" in caplog.text
    assert set(api.evaluate("puzzle", home=lake).agents["split"]) == {"agent"}

    PUZZLES.write_csv("new.csv")
    mapping = "{game: puzzle, source: new, per: seat, id: match, player: name, telemetry: [%s]}"
    (tmp_path / "new.yml").write_text(mapping % "aim, speed")
    read = api.estimate("puzzle", "new.csv", mapping="new.yml", home=lake)
    true = 0.5 + np.array(skill_of([each.player for each in read], 12)) / 10
    assert [each.rating for each in read] == pytest.approx(true, abs=0.08)
    output.estimates(read, features=False)
    assert not re.search("Elo|moves", capsys.readouterr().out)

    (tmp_path / "new.yml").write_text(mapping % "aim")
    partly = api.estimate("puzzle", "new.csv", mapping="new.yml", home=lake)
    assert "lack mean_speed" in caplog.text
    assert np.mean([each.rating for each in partly]) == pytest.approx(0.5, abs=0.03)
    (tmp_path / "new.yml").write_text(mapping % "fortune")
    with pytest.raises(api.PlylakeError, match="none of the model's features"):
        api.estimate("puzzle", "new.csv", mapping="new.yml", home=lake)


def test_a_listed_label_comes_before_a_fit_and_is_checked_against_results(lake, caplog):
    tiers = api.sql("from tiers where game = 'levels'", home=lake)
    assert set(tiers["rating_method"]) == {"level"}
    assert tiers.n_unique(["rating", "tier"]) == tiers["rating"].n_unique() == 5
    api.train("levels", home=lake)
    assert "upside down" in caplog.text


def test_own_features_per_seat_work_but_may_not_read_barred_columns(lake, caplog):
    with pytest.raises(api.PlylakeError, match=r"^mean_peek cannot be computed"):
        api.train("coin", home=lake)
    with pytest.raises(api.PlylakeError, match="no feature 'mean_fortune'"):
        api.train("coin", features=["mean_fortune"], home=lake)
    assert api.train("coin", features=["mean_extreme"], home=lake).reliability < 0.5
    assert "labels are mostly noise" in caplog.text


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("no_bots", "`agent: true`"),
        ("no_results", "no ratings, and no results"),
        ("no_features", "have no features"),
        ("two_bots", "Only 2 of the bots"),
        ("arenna", "Choose from: arena, "),
    ],
)
def test_with_nothing_to_learn_from_training_names_the_cause(lake, game, cause):
    with pytest.raises(api.PlylakeError, match=cause):
        api.train(game, home=lake)
    with pytest.raises(api.PlylakeError, match=f"no model of '{game}'"):
        api.estimate(game, "anything.csv", home=lake)


def test_bots_are_rated_again_only_when_their_results_change(home, monkeypatch):
    monkeypatch.setattr(build_workflow, "rebuild_marts", lambda *_, **__: None)
    workspace, games = Workspace.create(home), play(skills("bot", 8), rounds=8, seats=2)
    store(workspace, "duel", games[:40])
    assert api.build(game="duel", home=home).rated == {"duel/logs": 8}
    assert api.build(source="logs", home=home).rated == {}
    store(workspace, "duel", games[40:])
    assert api.build(home=home).rated == {"duel/logs": 8}
    with pytest.raises(api.PlylakeError, match=r"no game called .dual.*duel"):
        api.build(game="dual", home=home)


def test_build_warns_of_bots_whose_ratings_rest_on_people_or_on_no_loss(home, monkeypatch, caplog):
    monkeypatch.setattr(build_workflow, "rebuild_marts", lambda *_, **__: None)
    workspace = Workspace.create(home)
    store(workspace, "mixed", play(skills("bot", 6) | skills("person", 30), rounds=30, seats=2))
    store(workspace, "sure", play(skills("bot", 4), rounds=20, seats=2, luck=0))
    assert api.build(home=home).rated == {"mixed/logs": 6, "sure/logs": 4}
    assert [message.partition(",")[0] for message in caplog.messages] == [
        "The bots in mixed/logs played mostly with people",
        "2 bots in sure/logs won or lost every game",
    ]
    query = "select avg(rating) from ratings where game = 'mixed'"
    assert api.sql(query, home=home).item() == pytest.approx(1500, abs=0.1)


def test_the_report_covers_every_game_in_its_own_terms(tutorial, lake):
    chapters = (lake / "report.html").read_text().split("<h2>")[1:]
    page = {chapter.partition("<")[0]: chapter for chapter in chapters}
    assert "Accuracy against games seen" in page["Arena"]
    assert "60 agents played 1,200 games" in page["Arena"]
    assert "first 20 moves" in page["Duel"]
    assert "<b>" not in page["Duel"]
    assert "Elo" not in re.sub("base64,[^>]*", "", page["Puzzle"])
    assert "no_bots" in page["The lake"]
