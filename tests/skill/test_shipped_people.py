"""The shipped models that learnt from people: when they serve, and what is built on them."""

from datetime import date

import pytest
from ship_people import MODELS

from plylake import api
from plylake.judges.finding import name_of, shipped_judge
from plylake.rules.registry import get_game
from plylake.skill import estimator, incumbent, training
from plylake.skill.finding import find_model, load_model, shipped_model
from plylake.skill.marts import game_marts
from plylake.skill.training import model_to_calibrate
from plylake.warehouse.features import FeatureSql
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace

SHIPPED = [(game, judge) for game, (judges, *_) in MODELS.items() for judge in judges]


@pytest.fixture
def games(people):
    return people / "WTH_2020.wtb"


def site_model(home):
    return find_model(Workspace.open(home), "othello", for_site=True)


@pytest.mark.parametrize(("game", "name"), SHIPPED)
def test_each_is_of_todays_judge_and_sql_and_has_seen_no_site(built, game, name):
    model = load_model(shipped_model(game, name))
    assert model.policy and model.about.is_elo and not model.has_seen_people
    assert (model.about.scale, name_of(model.about.judge)) == (MODELS[game][2], name)
    if (game, name) != ("chess", "fast"):  # which depends on the engine installed
        assert model.about.judge == shipped_judge(get_game(game), name).version
    with read_all(Workspace.open(built)) as marts:
        assert FeatureSql(model.about.columns, model.about.steps).is_current(marts, game)


def test_few_moves_get_the_strong_judge_and_many_the_fast_one(games, monkeypatch):
    strong, fast = (api.estimate("othello", games, moves=5, judge=x) for x in ("strong", "fast"))
    assert api.estimate("othello", games, moves=5) == strong != fast
    monkeypatch.setattr(estimator, "FEW_MOVES", 40 * 5 - 1)
    assert api.estimate("othello", games, moves=5) == fast


def test_calibration_starts_from_it_and_leaves_out_the_years_that_it_learnt_from(built_copy, games):
    before = api.estimate("othello", games, moves=10, home=built_copy)
    assert api.calibrate("othello", home=built_copy).promoted
    first = site_model(built_copy)
    assert first.about.base == load_model(shipped_model("othello")).version
    later = api.calibrate("othello", since=date(2017, 1, 1), home=built_copy)
    assert load_model(later.path).calibration == first.calibration
    assert {x.scale for x in api.estimate("othello", games, home=built_copy)} == {"site_rating"}
    assert set(api.rate("othello", zero_shot=True, home=built_copy)["scale"]) == {"agent_elo"}

    assert api.refit("othello", force=True, home=built_copy).outcome == "promoted"
    assert site_model(built_copy).policy == first.policy
    api.uncalibrate("othello", home=built_copy)
    assert api.estimate("othello", games, moves=10, home=built_copy) == before


def test_on_only_the_years_that_it_learnt_from_the_agents_model_is_calibrated(built, caplog):
    with game_marts(Workspace.open(built), "othello") as marts:
        model = model_to_calibrate(marts, None, (None, date(2016, 12, 31)), None, zero_shot=False)
    assert model.about.scale == "agent_elo"
    assert "learnt from these games" in caplog.text


def test_a_ladders_model_takes_its_place_until_a_rollback(built_copy, games, caplog):
    def scales(**settings):
        found = api.estimate("othello", games, moves=3, home=built_copy, **settings)
        return {each.scale for each in found}

    api.train("othello", force=True, home=built_copy)
    assert scales() == {"agent_elo"}
    assert "`plylake rollback othello` goes back" in caplog.text
    api.rollback("othello", home=built_copy)
    assert (scales(), scales(zero_shot=True)) == ({"othello_federation"}, {"agent_elo"})


def test_a_model_of_a_few_people_that_ranks_them_worse_does_not_replace_it(
    built_copy, monkeypatch, caplog
):
    for module in (training, incumbent):
        monkeypatch.setattr(module, "FEWEST_PEOPLE", 30)
    trained = api.train("othello", people="wthor", features=["mean_on_edge"], home=built_copy)
    assert trained.score.previous_rho > 0.6
    assert not trained.promoted
    assert "and the shipped model at" in caplog.text
