"""The whole path with no bots, no rules and no telemetry: a log of the names of moves."""

import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest
from served import client_of, said, seats
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.skill.careers import careers_in
from plylake.skill.estimator import serving_model
from plylake.skill.policy import fitting
from plylake.skill.policy.lake import adopt_policy, drop_facts
from plylake.skill.scoring.ranking import spearman
from plylake.warehouse.workspace import Workspace

NAMES = np.array([f"{file}{rank}" for file in "abc" for rank in (1, 2, 3)])
LIKED = np.linspace(-1, 1, len(NAMES)) * 0.45  # by the strong
MAPPING = """
game: pebbles
source: club
id: id
played_at: day
moves: moves
seats:
  - {player: first, rating: first_rating, score: won}
  - {player: second, rating: second_rating, score: 1 - won}
"""


def skills_of(prefix, count):
    return np.random.default_rng(len(prefix)).normal(size=count)


def write(path, prefix, count, rounds, *, day="2024-01-01", seed=0):
    rng, skills, rows = np.random.default_rng(seed), skills_of(prefix, count), []
    for pair in np.concatenate([rng.permutation(count) for _ in range(rounds)]).reshape(-1, 2):
        liking = np.tile(skills[pair], 12)[:, None] * LIKED
        moves = NAMES[(liking + rng.gumbel(size=liking.shape)).argmax(axis=1)]
        won = rng.logistic() < 1.5 * (skills[pair[0]] - skills[pair[1]])
        people = [f"{prefix}{x}" for x in pair]
        ratings = (1500 + 260 * skills[pair]).round()
        rows.append((f"{path.stem}{len(rows)}", day, " ".join(moves), int(won), *people, *ratings))
    columns = ["id", "day", "moves", "won", "first", "second", "first_rating", "second_rating"]
    pl.DataFrame(rows, columns, orient="row").write_csv(path)
    return path


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    (mapping := folder / "club.yml").write_text(MAPPING)
    api.ingest(mapping, write(folder / "early.csv", "ann", 120, 20), home=folder / "home")
    later = write(folder / "later.csv", "ann", 200, 2, day="2025-01-01", seed=1)
    api.ingest(mapping, later, home=folder / "home")
    api.build(home=folder / "home")
    until = date(2024, 12, 31)
    return api.train("pebbles", until=until, home=folder / "home"), folder / "home"


@pytest.fixture
def home(first, tmp_path):
    return shutil.copytree(first[1], tmp_path / "home")


@pytest.fixture
def newcomers(tmp_path):
    return write(tmp_path / "new.csv", "newcomer", 100, 2, seed=2)


def rho(found):
    truth = skills_of("newcomer", 100)[[int(x.player.removeprefix("newcomer")) for x in found]]
    return spearman(np.array([x.rating for x in found]), truth)


def test_a_bare_train_learns_from_the_people_and_says_how_well(first):
    trained, _ = first
    assert (trained.on_people, trained.labels, trained.agents) == (True, "ratings", 120)
    score = trained.score
    assert (score.n_moves, score.players, score.previous_rho) == (20, 120, None)
    assert 0.55 < score.low < score.rho < score.high < 0.9
    assert score.features[0]["feature"] == score.best_feature == "mean_policy_log_ratio"
    assert score.features[0]["adds"] > 0.1 > abs(score.features[-1]["adds"])
    _, own, opponents = score.mismatches
    assert own > 0.5 > abs(opponents)


def test_strangers_are_ranked_and_placed_by_the_names_of_their_moves(first, newcomers):
    found = api.estimate("pebbles", newcomers, home=first[1])
    assert rho(found) > 0.65
    assert {x.scale for x in found} == {"site_rating"}
    placed = api.place("pebbles", newcomers, home=first[1])
    assert rho(placed) > rho(found)
    assert any("likeness to strong players" in reason for reason in placed[0].reasons)


def test_moves_in_another_notation_are_refused(first, newcomers):
    rows = pl.read_csv(newcomers).with_columns(pl.col("moves").str.replace_all("[abc]", "x"))
    rows.write_csv(newcomers)
    with pytest.raises(api.PlylakeError, match="moves that the model knows, such as a1"):
        api.estimate("pebbles", newcomers, home=first[1])


def test_the_server_reads_the_names_of_moves(first):
    games = [{"seats": seats("high", "low"), "moves": "c3 a1 c2 a2 c3 a1 c1 a3 c3 a1 c2 a1"}]
    with client_of(first[1]) as client:
        high, low = said(client.post("/v1/pebbles/estimates", json={"games": games}))["players"]
    assert high["rating"] > 1550 > 1450 > low["rating"]


def test_somebody_whom_the_policy_learnt_from_is_rated_by_the_one_that_never_saw_them(first):
    workspace = Workspace.open(first[1])
    with careers_in(workspace, serving_model(workspace, "pebbles"), "club") as careers:
        windows = careers.windows()
        read = careers.estimate(windows).players.select("player_id", "features").unnest("features")
    stored = api.sql("from policy_move_features join moves using (game_id, ply)", home=first[1])
    stored = stored.join(windows, ["game_id", "player_id"], "semi").group_by("player_id")
    both = read.join(stored.agg(pl.mean("policy_log_ratio")), "player_id")
    assert len(both) == 200
    assert both["mean_policy_log_ratio"].to_numpy() == pytest.approx(both[:, -1], abs=1e-5)


def test_later_games_are_scored_by_the_model_itself_for_all_and_for_unseen_players(home):
    since = date(2025, 1, 1)
    people = api.evaluate("pebbles", since=since, home=home).people
    own = people.filter(method="trained_on_people", n_moves=20)
    assert dict(own["player_games", "n_players"].rows()) == {"all": 200, "1-9": 200, "unseen": 80}
    assert (own["rho"] > 0.55).all()
    assert "zero_shot" not in people["method"]
    page = api.report(home=home).read_text()
    assert "a model trained on other people" in page and "over 200 people" in page


def test_games_that_the_model_learnt_from_are_scored_in_folds(home):
    result = CliRunner().invoke(app, ["evaluate", "pebbles", "--home", str(home)])
    assert "for 200 rated people in" in result.output
    assert "never saw" not in result.output


def test_a_model_of_people_takes_a_stated_scale_and_gives_it_up_again(home, newcomers):
    before = api.estimate("pebbles", newcomers, home=home)
    api.calibrate("pebbles", mean=25, spread=8, force=True, home=home)
    after = api.estimate("pebbles", newcomers, home=home)
    assert np.mean([x.rating for x in after]) == pytest.approx(25, abs=2)
    api.uncalibrate("pebbles", home=home)
    assert api.estimate("pebbles", newcomers, home=home) == before
    with pytest.raises(api.PlylakeError, match="no model of agents to go back to"):
        api.uncalibrate("pebbles", home=home)


def test_people_who_play_as_before_have_not_drifted(first):
    assert [each.drifted for each in api.drift("pebbles", home=first[1])] == [[]]


def test_the_same_games_give_the_same_policy_so_a_feature_is_tried_without_learning_it_again(
    first, home
):
    until, batches = date(2024, 12, 31), sorted(home.glob("lake/*/*/*"))
    names = ["mean_policy_information"]
    trained = api.train("pebbles", until=until, features=names, home=home)
    assert sorted(home.glob("lake/*/*/*")) == batches
    assert trained.score.previous_rho == pytest.approx(first[0].score.rho, abs=1e-4)
    assert trained.score.verdicts == ("It is no better than giving every player the same rating.",)
    assert not trained.promoted


def policies(home):
    query = "select count(distinct policy) from policy_facts"
    served = api.sql("select distinct policy from policy_move_features", home=home).item()
    return api.sql(query, home=home).item(), served


def test_results_alone_teach_it_too_but_do_not_replace_ratings_unasked(home, newcomers):
    (_, before), serving = policies(home), api.models("pebbles", home=home).serving
    trained = api.train("pebbles", labels="results", home=home)
    assert (trained.labels, trained.promoted) == ("results", False)
    assert trained.reliability > 0.6
    assert (policies(home), api.models("pebbles", home=home).serving) == ((2, before), serving)
    api.rollback("pebbles", trained.path.stem, home=home)
    assert rho(api.estimate("pebbles", newcomers, home=home)) > 0.65


def test_a_refit_learns_a_new_policy_and_a_build_reads_new_games_by_it(home, newcomers):
    _, before = policies(home)
    assert api.refit("pebbles", force=True, home=home).outcome == "promoted"
    api.ingest(next(home.glob("mappings/pebbles/club/*.yml")), newcomers, home=home)
    api.erase("ann3", home=home)
    api.build(home=home)
    assert policies(home)[1] != before
    unread = "from moves anti join policy_move_features using (game_id, ply)"
    assert api.sql(unread, home=home).is_empty()
    assert not api.check(home=home).problems


def test_a_policy_that_comes_back_never_reads_the_games_that_it_learnt_from(first, home):
    workspace = Workspace.open(home)
    policy = serving_model(workspace, "pebbles").policy
    drop_facts(workspace, "pebbles", but=["another"])
    adopt_policy(workspace, policy)
    days = "select distinct year(played_at) from policy_facts join games using (game_id)"
    assert api.sql(days, home=home).rows() == [(2025,)]
    again = api.train("pebbles", until=date(2024, 12, 31), force=True, home=home)
    assert again.score.rho == pytest.approx(first[0].score.rho, abs=1e-4)


def test_too_few_moves_for_a_policy_are_named_as_the_cause(first, monkeypatch):
    monkeypatch.setattr(fitting, "FEWEST_MOVES", 10**6)
    with pytest.raises(api.PlylakeError, match="needs 1,000,000 moves"):
        api.train("pebbles", home=first[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"labels": "none"}, "none of agents"),
        ({"labels": "elo"}, "ratings, results, none"),
        ({"labels": "results", "ladder": "bots"}, "is for people"),
        ({"since": date(2025, 1, 1), "labels": "results"}, "results of 6 games"),
    ],
)
def test_labels_that_cannot_be_had_are_refused(first, settings, message):
    with pytest.raises(api.PlylakeError, match=message):
        api.train("pebbles", home=first[1], **settings)
