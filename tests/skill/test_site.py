"""Calibrating, training on people and placing, as a site would, on the stand-in people."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, WIPEOUT, plylake, random_othello, ship_from, transcript
from ship import MODELS

from plylake import api
from plylake.judges.finding import shipped_judge
from plylake.rules.registry import get_game
from plylake.skill import training
from plylake.skill.finding import find_model, shipped_model
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.observations import people_in
from plylake.warehouse.features import FeatureSql
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace

SHIPPED = [(game, judge) for game, judges in MODELS.items() for judge in judges]


@pytest.fixture
def games(people):
    return people / "WTH_2020.wtb"


def errors(found):
    rated = [each for each in found if each.player != "Person 39"]
    truth = np.array([2500 - 40 * int(each.player.split()[1]) for each in rated])
    inside = [each.low <= rating <= each.high for each, rating in zip(rated, truth, strict=True)]
    return np.abs([each.rating for each in rated] - truth).mean(), np.mean(inside)


@pytest.mark.parametrize(("game", "name"), SHIPPED)
def test_each_shipped_model_is_of_agents_and_of_todays_judge_and_sql(built, game, name):
    about = SkillModel.load(shipped_model(game, name, zero_shot=True)).about
    assert (about.game, about.scale, about.on_people) == (game, "agent_elo", False)
    if (game, name) != ("chess", "fast"):  # which depends on the engine installed
        assert about.judge == shipped_judge(get_game(game), name).version
    with read_all(Workspace.open(built)) as marts:
        assert FeatureSql(about.columns, about.steps).is_current(marts, game)


def test_all_that_ships_is_under_40_megabytes():
    assert sum(path.stat().st_size for path in ROOT.glob("plylake/games/*/shipped/**/*.*")) < 40e6


def test_calibration_moves_estimates_to_the_sites_scale_until_it_is_cleared(built_copy, games):
    before = api.estimate("othello", games, moves=60, home=built_copy)
    done = api.calibrate("othello", zero_shot=True, home=built_copy)
    assert (done.source, done.players, done.rated) == ("wthor", 39, True)
    assert done.margins[60] < done.margins[1]
    after = api.estimate("othello", games, moves=60, home=built_copy)
    assert {each.scale for each in after} == {"site_rating"}
    assert errors(after)[0] < errors(before)[0] / 2
    assert errors(after)[1] > 0.75
    api.uncalibrate("othello", home=built_copy)
    assert api.estimate("othello", games, moves=60, home=built_copy) == before


def test_the_quick_demo_leaves_the_shipped_model_serving(demo):
    result, home = demo
    assert not result.trained.promoted
    assert api.models("othello", home=home).serving == api.models("othello").serving


def test_a_stated_mean_and_spread_need_no_ratings(built_copy, games):
    done = api.calibrate("othello", mean=25, spread=8, zero_shot=True, home=built_copy)
    assert done.source == "wthor"
    ratings = [each.rating for each in api.estimate("othello", games, moves=60, home=built_copy)]
    assert np.mean(ratings) == pytest.approx(25, abs=1.5)
    assert 5 < np.std(ratings) < 8.5


def test_a_calibrated_shipped_model_needs_no_lake_and_outlives_a_release(
    home, games, judge, tmp_path, monkeypatch, caplog
):
    assert api.calibrate("othello", mean=1200, spread=200, home=home).source is None
    assert "stand in for them" in caplog.text
    api.place("othello", games, moves=5, home=home)
    assert "Nobody is flagged" in caplog.text
    before = api.estimate("othello", games, moves=5, home=home)
    replace(judge, depth=1).save(tmp_path / "othello" / "judge.npz")
    ship_from(tmp_path, monkeypatch)
    assert api.estimate("othello", games, moves=5, home=home) == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"mean": 1}, "both"), ({"mean": 1, "spread": 0}, "above 0"), ({}, "no workspace")],
)
def test_a_calibration_that_cannot_be_made_writes_nothing(home, settings, message):
    with pytest.raises(api.PlylakeError, match=message):
        api.calibrate("othello", home=home, **settings)
    assert not home.exists()


def test_a_model_of_people_serves_estimates_and_is_never_scored_as_zero_shot(
    demo, built_copy, games, monkeypatch
):
    with pytest.raises(api.PlylakeError, match="needs 50"):
        api.train("othello", people="wthor", home=built_copy)
    monkeypatch.setattr(training, "FEWEST_PEOPLE", 30)
    trained = api.train("othello", people="wthor", force=True, home=built_copy)
    assert (trained.agents, trained.on_people) == (39, True)
    assert SkillModel.load(trained.path).about.awaits_policy
    found = api.estimate("othello", games, moves=60, home=built_copy)
    assert errors(found)[0] < 200
    assert not find_model(Workspace.open(built_copy), "othello").about.on_people


def test_people_with_no_labels_are_learnt_from_on_the_agents_scale(built_copy, games, monkeypatch):
    monkeypatch.setattr(training, "FEWEST_PEOPLE", 30)
    trained = api.train("othello", labels="none", force=True, home=built_copy)
    assert (trained.labels, trained.scale, trained.agents) == ("none", "agent_elo", 39)
    found = api.estimate("othello", games, home=built_copy)
    lapses = [int(each.player.split()[1]) for each in found]
    assert np.corrcoef(lapses, [each.rating for each in found])[0, 1] < -0.8


def test_placement_tightens_with_moves_and_again_with_results(built_copy, games):
    api.calibrate("othello", zero_shot=True, home=built_copy)
    runs = [
        {each.player: each for each in api.place("othello", games, home=built_copy, **settings)}
        for settings in ({"moves": 5}, {"games": 3, "results": False}, {"games": 3}, {})
    ]
    own = [run["Person 5"] for run in runs]
    assert [each.results for each in own] == [0, 0, 3, 5]
    assert own[0].deviation > own[1].deviation > own[2].deviation > own[3].deviation
    strong, weak = runs[-1]["Person 2"], runs[-1]["Person 37"]
    assert api.win_probability(strong, weak) > 0.9
    assert (strong.smurf, weak.smurf) == (True, False)
    assert weak.glicko2 == {"rating": weak.rating, "rd": weak.deviation, "volatility": 0.06}
    assert weak.reasons[0].startswith("They lose") and "off the rating" in weak.reasons[0]
    assert "the judge prefers" in weak.reasons[-2]
    assert weak.reasons[-1].startswith("Scoring")


def test_a_win_raises_a_placement_and_a_loss_lowers_it(lake):
    file = lake.write("game.txt", WIPEOUT)
    read, placed = (api.place("othello", file, results=each) for each in (False, True))
    assert placed[0].rating > read[0].rating
    assert placed[1].rating < read[1].rating
    with pytest.raises(api.PlylakeError, match="smurf rate"):
        api.place("othello", file, smurf_rate=5)


def test_on_a_sites_scale_even_a_favourites_plain_win_in_backgammon_is_a_gain(lake):
    api.calibrate("backgammon", mean=1500, spread=1000, judge="fast", home=lake.home)
    match = "Game 1\n a : 0   b : 0\n 1) 31: 8/5 6/5         61: 8/2 6/5\n 2) Wins 1 point\n"
    file = lake.write("match.mat", match)
    read, placed = (api.place("backgammon", file, results=x, home=lake.home) for x in (False, True))
    assert read[0].rating > read[1].rating
    assert placed[0].rating > read[0].rating
    assert placed[0].reasons[-1].startswith("Scoring 1 out of 1")


def test_the_command_gives_the_odds_of_two_players(lake):
    file = lake.write("game.txt", "f5d6c3d3c4f4f6f3e6e7d7g6f8f7g5h6h4g4h3h5")
    run = plylake("place", "othello", file, "--versus", "1:1", "1:0", "--json", "--zero-shot")
    assert 0.52 < json.loads(run.stdout)["win_probability"] < 0.65  # for a lead of about 70
    assert "`plylake calibrate othello`" in run.stderr


def test_a_player_beyond_the_agents_range_gets_a_warning(lake, caplog):
    file = lake.write("games.txt", "\n".join(map(transcript, random_othello(4))))
    found = api.estimate("othello", file, zero_shot=True)
    assert any("mean_loss" in each.outside for each in found)
    assert "lies outside the agents' range" in caplog.text


def test_evaluation_has_the_curve_the_intervals_the_flag_and_the_launch(demo):
    scores = demo[0].evaluation
    assert set(scores.labels["method"]) == {"zero_shot", "trees", "linear"}
    held = scores.intervals.filter(n_moves=60, players="all")
    widths = dict(held["method", "width"].rows())
    assert widths["calibrated"] < widths["no_reading"]
    assert held.filter(method="calibrated")["coverage"][0] == pytest.approx(0.9, abs=0.05)
    assert scores.smurfs.filter(n_moves=60, rate=0.1)["strong_flagged"][0] > 0.5
    first = dict(scores.launch.filter(n_moves=1)["method", "rho"].rows())
    assert first["both"] > first["results"]


def test_error_rates_label_an_observation_from_the_matches_that_it_does_not_touch(built):
    with read_all(Workspace.open(built)) as marts:
        # Each game becomes a match, with an error rate that tells which it was.
        marts.execute(
            """create temp view games as
                select * replace (game_id::text as match_id) from lake.games;
            create temp view observations as
                select * replace (null::double as rating) from warehouse.observations;
            create temp view telemetry as
                select game, source, game_id, player_id, name,
                    if(name = 'match_moves', 10, source_order % 7)::double as value
                from seat_ratings, unnest(['match_moves', 'match_error_rate']) as names(name)"""
        )
        rows = people_in(GameMarts(marts, "othello"), "wthor", features=["mean_loss"]).filter(
            n_moves=60
        )
        rates = marts.sql("from telemetry where name = 'match_error_rate'").pl()
        seen = marts.sql("select distinct observation_id, move_game_id from observed_moves").pl()
    assert set(rows["label"]) == {"other_matches"}
    for row in rows.head(20).to_dicts():
        touched = seen.filter(observation_id=row["observation_id"])["move_game_id"].to_list()
        others = rates.filter(~pl.col("game_id").is_in(touched), player_id=row["player_id"])
        assert len(touched) > 1
        assert row["rating"] == pytest.approx(-others["value"].mean(), abs=1e-3)
