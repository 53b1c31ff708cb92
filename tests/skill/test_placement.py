"""The arithmetic of placement, on made-up people whose true figures are known."""

import numpy as np
import polars as pl
import pytest
from elote import Glicko2Competitor
from openskill.models import PlackettLuce, ThurstoneMostellerFull

from plylake.skill import calibration
from plylake.skill.rating_systems import Belief
from plylake.skill.regression import Horizon, Regressor
from plylake.skill.scoring import on_people
from plylake.skill.scoring.placement import score_flag, score_intervals
from plylake.skill.scoring.ranking import first_reached, share_as_high

HORIZON = Horizon(n_moves=20, estimates=[0], below=[0], above=[0], usual={}, correlation=0.5)


def people(count, each=3, skewed=False):
    """Ratings are 1000 ± 200, and a reading correlates with them at 0.8."""
    rng = np.random.default_rng(0)
    skill = (rng.exponential(size=count) - 1 if skewed else rng.normal(size=count)).repeat(each)
    return pl.DataFrame(
        {
            "player": np.arange(count).repeat(each),
            "first_move": np.tile(20 * np.arange(each), count),
            "rating": 1000 + 200 * skill,
            "raw_score": 50 + 5 * (0.8 * skill + 0.6 * rng.normal(size=len(skill))),
        }
    ).with_columns(n_moves=20, span=20)


@pytest.mark.parametrize("lead", [0, 100, 400, -250])
def test_trueskills_curve_gives_the_converted_players_the_same_odds(lead):
    first, second, model = Belief(1500 + lead, 220), Belief(1500, 120), ThurstoneMostellerFull()
    teams = [[model.rating(**each.for_trueskill())] for each in (first, second)]
    assert first.beats(second) == pytest.approx(model.predict_win(teams)[0], abs=0.015)
    assert first.beats(second) + second.beats(first) == pytest.approx(1)


@pytest.mark.parametrize("lead", [100, 400, -250])
def test_openskills_default_model_expects_the_results_that_elo_does(lead):
    model, chance = PlackettLuce(tau=0), 1 / (1 + 10 ** (-lead / 400))

    def gain(ranks):
        teams = [[model.rating(**Belief(1500 + x, 20).for_openskill())] for x in (lead, 0)]
        before = teams[0][0].mu
        return model.rate(teams, ranks=ranks)[0][0].mu - before

    won, lost = gain([1, 2]), gain([2, 1])
    assert -lost / (won - lost) == pytest.approx(chance, abs=0.005)


def test_elos_k_moves_a_player_as_far_as_glicko_does():
    new = Glicko2Competitor(1500, 250, 1e-6)
    new.beat(Glicko2Competitor(1500, 0.1))
    assert new.rating - 1500 == pytest.approx(Belief(1500, 250).for_elo()["k"] / 2, abs=0.1)


def test_rated_players_and_a_stated_spread_both_find_the_true_line(monkeypatch):
    monkeypatch.setattr(calibration, "SKILL_SHARE", 1)  # these people have no style
    rows = people(3000)
    unrated = calibration.by_population(rows.drop("rating"), HORIZON, 1000, 200)
    for line in (calibration.by_ratings(rows), unrated):
        assert (line.slope, line.rating(50), line.margin) == pytest.approx(
            (32, 1000, 197), rel=0.04
        )
        flagged = (
            share_as_high(line.weak, rows.filter(pl.col("rating") < 1000)["raw_score"]) <= 0.05
        )
        assert flagged.mean() == pytest.approx(0.05, abs=0.01)


def test_the_stronger_people_who_play_on_are_not_pulled_back_to_the_sites_mean():
    rows = people(1000)
    regulars = rows.filter(pl.col("rating") > 1000).with_columns(n_moves=60)
    regressor = Regressor(None, [], [HORIZON])
    early, late = calibration.by_populations([rows, regulars], regressor, 1000, 200)
    reading = regulars["raw_score"].mean()
    assert late.rating(reading) == pytest.approx(early.rating(reading))
    assert late.rating(reading) > 1080


@pytest.mark.parametrize("skewed", [False, True])
def test_fifty_rated_players_give_intervals_that_hold_nine_in_ten(skewed):
    scores = {
        (r["method"], r["players"]): r for r in score_intervals(people(500, 3, skewed), HORIZON)
    }
    fitted, blind = scores["calibrated", "all"], scores["no_reading", "all"]
    assert (fitted["coverage"], blind["coverage"]) == pytest.approx((0.9, 0.9), abs=0.02)
    assert fitted["width"] < 0.8 * blind["width"]
    assert scores["calibrated", "strongest"]["coverage"] < fitted["coverage"]


def test_the_flag_keeps_its_rate_on_people_that_it_never_saw():
    for row in score_flag(people(1000)):
        assert row["weak_flagged"] == pytest.approx(row["rate"], abs=0.01)
        assert row["strong_flagged"] > 4 * row["rate"]


def test_a_reading_that_points_the_wrong_way_is_ignored():
    rows = people(100).with_columns(raw_score=-pl.col("raw_score"))
    assert calibration.by_ratings(rows).slope == 0


def test_a_curve_is_read_off_where_it_first_gets_there():
    assert [first_reached([0, 1, 2, 3], [0, 0.4, 0.3, 0.7], x) for x in (-1, 0.2, 0.5, 0.8)] == [
        *(0, 0.5, 2.5, None)
    ]


def test_a_useless_reading_is_worth_nobody_and_a_perfect_one_more_than_everybody():
    rows = people(150, 1).with_columns(
        features=pl.struct(x="raw_score"), player_id="player", present=pl.concat_list("player")
    )
    worths = [
        on_people.label_curve(rows.with_columns(raw_score=reading))[0]["worth_players"]
        for reading in (-pl.col("rating"), pl.col("rating"))
    ]
    assert worths == [0, None]
