"""What is worked out for a model file of format 1."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest

from plylake import api
from plylake.skill.calibration import by_ratings
from plylake.skill.finding import shipped_model
from plylake.skill.model import SkillModel
from plylake.warehouse.workspace import Workspace

# The sixths of a normal distribution with a mean of 1000 and a standard deviation of 100.
SIXTHS = [903, 957, 1000, 1043, 1097]


@pytest.mark.parametrize("correlation", [0.1, 0.6, 0.95])
def test_a_calibrated_model_keeps_its_sites_scale_and_gets_its_tiers(correlation, tmp_path):
    skill, luck = np.random.default_rng(0).normal(size=(2, 3000))
    score = 1500 + 200 * (correlation * skill + np.sqrt(1 - correlation**2) * luck)
    people = {
        "n_moves": 1,
        "player": range(3000),
        "raw_score": score,
        "rating": 1000 + 100 * skill,
    }
    lines = [by_ratings(pl.DataFrame(people)).model_dump()]
    with (
        zipfile.ZipFile(shipped_model("othello", zero_shot=True)) as shipped,
        zipfile.ZipFile(path := tmp_path / "othello.site.zip", "w") as site,
    ):
        about = json.loads(shipped.read("about.json"))
        site.writestr(
            "about.json", json.dumps(about | {"scale": "site_rating", "format_version": 1})
        )
        for name in ("budgets.json", "rating.txt"):
            site.writestr(name, shipped.read(name))
        site.writestr(
            "calibration.json", json.dumps({"source": "a", "is_rated": True, "lines": lines})
        )
    model = SkillModel.load(path)
    assert model.about.is_elo
    assert model.cuts == pytest.approx(SIXTHS, abs=12)


def test_a_kept_copy_of_a_shipped_model_without_deciles_serves_after_a_rollback(lake):
    file = lake.write("game.txt", "f5d6c3d3c4f4f6f3e6e7")
    before = api.estimate("othello", file, zero_shot=True, home=lake.home)
    (versions := Workspace.create(lake.home).versions("othello")).mkdir(parents=True)
    with (
        zipfile.ZipFile(shipped_model("othello", zero_shot=True)) as shipped,
        zipfile.ZipFile(versions / "old.zip", "w") as copy,
    ):
        about, horizons = (json.loads(shipped.read(x)) for x in ("about.json", "budgets.json"))
        horizons = [each | {"deciles": {}, "n_players": 0} for each in horizons]
        copy.writestr("about.json", json.dumps(about | {"format_version": 1}))
        copy.writestr("budgets.json", json.dumps(horizons))
        copy.writestr("rating.txt", shipped.read("rating.txt"))
    api.rollback("othello", "old", home=lake.home)
    now = api.estimate("othello", file, home=lake.home)
    assert [(x.rating, x.low, x.high) for x in now] == [(x.rating, x.low, x.high) for x in before]
    assert SkillModel.load(versions / "old.zip").regressor.horizons[0].n_players == 300


@pytest.mark.parametrize(("game", "odds"), [("othello", 1), ("belote", 3.3)])
def test_a_ladder_rated_by_points_gets_its_games_odds_of_a_win(game, odds, tmp_path):
    with (
        zipfile.ZipFile(shipped_model(game)) as shipped,
        zipfile.ZipFile(path := tmp_path / "old.zip", "w") as old,
    ):
        about = json.loads(shipped.read("about.json"))
        del about["win_odds"]
        old.writestr("about.json", json.dumps(about | {"format_version": 1}))
        for name in ("budgets.json", "rating.txt"):
            old.writestr(name, shipped.read(name))
    assert SkillModel.load(path).about.win_odds == odds
