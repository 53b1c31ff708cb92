"""What may replace a serving model, and which scales count as Elo, on a game with no rules."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from logs import play, skills, store
from served import client_of, said
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app
from plylake.skill import scales
from plylake.skill.finding import load_model, shipped_model
from plylake.skill.promotion import Errors, objection_to
from plylake.warehouse.workspace import Workspace

ELO_PER_LOGIT = 173.7
FIGURES = ("aim", "noise")
MAPPING = "{game: duel, per: seat, id: match, player: name, score: score, telemetry: [%s]}"


def log(kind, count, *, rounds, seed, faster=0.0):
    rows = play(skills(kind, count), rounds=rounds, seats=2, seed=seed)
    noise = np.random.default_rng(seed).random(len(rows))
    return rows.with_columns(pl.col("aim") + faster, noise=noise)


# People aim far better than any bot does, so a model of bots cannot tell most of them apart.
PEOPLE = log("person", 120, rounds=6, seed=3, faster=5)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workspace = Workspace.create(home := tmp_path_factory.mktemp("contest"))
    store(workspace, "duel", log("bot", 30, rounds=20, seed=1), FIGURES, source="bots")
    harder = log("bothard", 40, rounds=20, seed=2, faster=3)
    store(workspace, "duel", harder, FIGURES, source="hard")
    # A win takes a third of the stake, as a plain one does in backgammon.
    by_points = log("botpoints", 30, rounds=30, seed=5).with_columns((pl.col("score") + 1) / 3)
    store(workspace, "duel", by_points, FIGURES, source="points")
    for source, factor in (("elo", ELO_PER_LOGIT), ("depth", 40), ("seeded", -ELO_PER_LOGIT)):
        rows = log(f"bot{source}", 30, rounds=30, seed=6)
        rows = rows.with_columns(rating=1500 + factor * pl.col("skill"))
        store(workspace, "duel", rows, FIGURES, source=source)
    labels = {
        "people": 1800 + ELO_PER_LOGIT * pl.col("skill"),
        "ranks": (4 + 1.5 * pl.col("skill")).round(),
        "doubled": 1500 + 4 * ELO_PER_LOGIT * pl.col("skill"),
        "places": (4 - 1.5 * pl.col("skill")).round(),
        "fresh": pl.lit(1200.0),
    }
    for source, rating in labels.items():
        rows = PEOPLE.with_columns(pl.col("name") + source, rating=rating)
        store(workspace, "duel", rows, FIGURES, source=source)
    # With no results, and aiming as the bots do.
    listed = log("listed", 60, rounds=4, seed=7).drop("score")
    store(workspace, "duel", listed.with_columns(rating=-pl.col("skill")), FIGURES, source="listed")
    api.build(home=home)
    api.train("duel", ladder="bots", home=home)
    return home


@pytest.fixture
def home(trained, tmp_path):
    log("new", 30, rounds=4, seed=4).write_csv(tmp_path / "new.csv")
    (tmp_path / "new.yml").write_text(MAPPING % "aim, noise")
    return shutil.copytree(trained, tmp_path / "home", symlinks=True)


def rated(home, how=api.estimate):
    return how("duel", "new.csv", mapping="new.yml", home=home)


def test_a_model_of_noise_serves_only_when_it_is_forced(home, caplog):
    before = rated(home)
    done = api.train("duel", features=["mean_noise"], home=home)
    assert (done.promoted, rated(home)) == (False, before)
    assert "--force" in caplog.text
    assert api.models("duel", home=home).history[-1].event == "refused"
    arguments = ["train", "duel", "--features", "mean_noise", "--force", "--home", str(home)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert api.models("duel", home=home).serving == done.path.stem
    assert api.train("duel", home=home).promoted
    assert rated(home) == before


def test_a_model_that_is_as_good_replaces_the_one_before(home):
    assert api.train("duel", features=["mean_aim"], home=home).promoted


def test_a_second_and_larger_ladder_leaves_the_first_ones_ratings_as_they_are(home):
    before = rated(home)
    assert api.train("duel", home=home).ladder == "bots"
    assert not api.train("duel", ladder="hard", home=home).promoted
    assert api.refit("duel", ladder="hard", home=home).outcome == "refused"
    assert rated(home) == before


def test_no_calibration_replaces_a_better_model_of_people(home):
    assert api.train("duel", people="people", home=home).promoted
    before = rated(home)
    for settings in ({"zero_shot": True}, {"mean": 1000, "spread": 200}):
        assert not api.calibrate("duel", source="people", home=home, **settings).promoted
    assert not api.train("duel", people="people", features=["mean_noise"], home=home).promoted
    assert not api.train("duel", people="doubled", home=home).promoted
    assert rated(home) == before
    assert api.calibrate("duel", source="people", force=True, home=home).promoted
    assert rated(home) != before


def test_a_model_of_people_that_is_no_better_than_a_constant_replaces_none(home, caplog):
    assert api.train("duel", features=["mean_noise"], force=True, home=home).promoted
    assert not api.train("duel", people="people", features=["mean_noise"], home=home).promoted
    assert "the same rating" in caplog.text


def test_a_model_of_people_stays_when_their_source_is_gone(home):
    api.train("duel", people="people", home=home)
    path = Workspace.open(home).site_model("duel")
    model = load_model(path)
    replace(model, about=model.about.model_copy(update={"ladder": "gone"})).save(path)
    assert not api.calibrate("duel", source="ranks", mean=1500, spread=200, home=home).promoted


def test_a_tiny_ladder_is_not_trusted_for_having_the_name_of_a_large_one(home):
    path = Workspace.open(home).model("duel")
    model = load_model(path)
    horizons = [each.model_copy(update={"n_players": 300}) for each in model.regressor.horizons]
    replace(model, regressor=replace(model.regressor, horizons=horizons)).save(path)
    assert not api.train("duel", home=home).promoted


def test_labels_that_fall_with_skill_replace_no_model(home, caplog):
    before = rated(home)
    assert not api.train("duel", people="places", home=home).promoted
    assert not api.calibrate("duel", source="places", home=home).promoted
    assert not api.train("duel", ladder="seeded", home=home).promoted
    assert caplog.text.count("higher must be stronger") == 3
    assert not api.calibrate("duel", source="listed", home=home).promoted
    assert "rates everybody alike" in caplog.text
    assert rated(home) == before


def test_a_rating_that_everybody_has_is_no_label(home):
    done = api.calibrate("duel", source="fresh", home=home)
    assert min(done.margins.values()) > 50
    assert len({each.rating for each in rated(home)}) > 10


def test_noise_is_clearly_worse_even_where_the_best_model_knows_little():
    rng = np.random.default_rng(0)
    shown, hidden, noise = rng.normal(size=(3, 2000))
    rows = pl.DataFrame({"player": range(2000), "n_moves": 1, "rating": 0.35 * shown + hidden})
    best, nearly, blind = (
        Errors.of(rows, each, rescaled=True) for each in (shown, shown + 0.3 * noise, noise)
    )
    assert blind.by_player.mean() < 1.1 * best.by_player.mean()
    assert blind.clearly_exceed(best, is_fair=True)
    assert not nearly.clearly_exceed(best, is_fair=True)


def test_another_judges_model_must_keep_half_of_what_the_shipped_one_explains(lake):
    workspace, model = Workspace.create(lake.home), load_model(shipped_model("belote"))
    horizons = [x.model_copy(update={"correlation": 0.1}) for x in model.regressor.horizons]
    blind = replace(model, regressor=replace(model.regressor, horizons=horizons))
    assert objection_to(workspace, None, model) is None
    assert "explains 1%" in objection_to(workspace, None, blind)


def test_a_damaged_model_is_replaced(home):
    (home / "models" / "duel.zip").write_bytes(b"nonsense")
    assert api.train("duel", ladder="bots", home=home).promoted


@pytest.mark.parametrize(
    "settings", [{"source": "ranks"}, {"source": "doubled"}, {"mean": 12_000, "spread": 6000}]
)
def test_a_scale_that_is_not_elos_starts_no_rating_system(home, settings):
    api.calibrate("duel", home=home, **{"source": "ranks"} | settings)
    with pytest.raises(api.PlylakeError, match="is not Elo's"):
        rated(home, api.place)
    body = {"player": "x", "games": [{"seats": [{"player": "x", "telemetry": {"aim": 1}}]}]}
    with client_of(home) as client:
        told = said(client.post("/v1/duel/estimate", json=body))
    assert {told[x] for x in ("deviation", "elo", "glicko2", "openskill", "trueskill")} == {None}
    assert api.calibrate("duel", source="ranks", mean=1500, spread=200, home=home).promoted
    assert rated(home, api.place)[0].elo["k"] > 0


def test_bots_labels_are_elo_if_their_results_say_so(home):
    api.train("duel", ladder="elo", force=True, home=home)
    assert rated(home, api.place)[0].scale == "supplied_rating"
    api.train("duel", ladder="depth", force=True, home=home)
    with pytest.raises(api.PlylakeError, match="is not Elo's"):
        rated(home, api.place)


@pytest.mark.parametrize(
    ("settings", "rank"),
    [
        ({"source": "ranks", "mean": 1500, "spread": 200}, 4 + pl.col("skill")),
        ({"source": "ranks", "mean": 1000, "spread": 350}, 4 + pl.col("skill")),
        ({"source": "ranks", "mean": 1500, "spread": 200}, pl.lit(1500)),
        ({"source": "people"}, 4 + pl.col("skill")),
        ({"source": "people"}, 12_500 + 6000 * pl.col("skill")),
    ],
)
def test_ranks_in_a_file_are_not_taken_for_the_opponents_elo(home, tmp_path, settings, rank):
    api.calibrate("duel", home=home, **settings)
    before = rated(home, api.place)
    pl.read_csv("new.csv").with_columns(rank=rank).write_csv("new.csv")
    (tmp_path / "new.yml").write_text((MAPPING % "aim, noise").replace("{", "{rating: rank, "))
    assert rated(home, api.place) == before


def test_elo_between_matched_players_is_elo_though_it_predicts_nothing():
    rng = np.random.default_rng(0)
    ratings, leads = rng.normal(1500, 350, 500), rng.normal(0, 60, 50_000)
    assert scales.is_elo(ratings, leads, rng.integers(2, size=len(leads)))


def test_a_ladder_that_is_rated_by_points_still_gives_the_odds_of_a_win(home):
    def chance():
        placed = {x.player: x for x in rated(home, partial(api.place, results=False))}
        pairs = ((placed[f"new{n + 15}"], placed[f"new{n}"]) for n in range(15))
        return np.mean([api.win_probability(*pair) for pair in pairs])

    by_wins = chance()
    api.train("duel", ladder="points", force=True, home=home)
    assert by_wins > 0.75
    assert chance() == pytest.approx(by_wins, abs=0.1)


def test_a_figure_that_a_player_lacks_widens_their_interval(home, tmp_path):
    (tmp_path / "new.yml").write_text(MAPPING % "noise")
    truth = {name: 1500 + ELO_PER_LOGIT * skill for name, skill in skills("new", 30).items()}
    assert np.mean([each.low < truth[each.player] < each.high for each in rated(home)]) > 0.8


def test_every_game_counts_and_the_results_of_teams_too(home, tmp_path, caplog):
    games = play(skills("new", 8), rounds=30, seats=4).with_columns(
        team=pl.col("seat") // 2, noise=0
    )
    games = games.with_columns(score=(pl.col("name") == "new0").any().over("match", "team") * 1.0)
    games.filter(pl.col("score").max().over("match") == 1).write_csv("new.csv")
    (tmp_path / "new.yml").write_text((MAPPING % "aim, noise").replace("{", "{team: team, "))
    read, placed = (
        {x.player: x for x in rated(home, how)}["new0"] for how in (api.estimate, api.place)
    )
    assert (placed.games, placed.results) == (30, 30)
    assert placed.rating > read.rating + 10

    games.filter(name="new0").write_csv("new.csv")
    assert rated(home, api.place)[0].results == 0
    assert "30 of the players' 30 results are not taken in" in caplog.text
