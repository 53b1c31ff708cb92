"""What is worked out for a model file of format 1."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest

from plylake.skill.calibration import by_ratings
from plylake.skill.finding import shipped_model
from plylake.skill.model import SkillModel

# The sixths of a normal distribution with a mean of 1000 and a standard deviation of 100.
SIXTHS = [903, 957, 1000, 1043, 1097]


@pytest.mark.parametrize("correlation", [0.1, 0.6, 0.95])
def test_a_calibrated_model_keeps_its_sites_scale_and_gets_its_tiers(correlation, tmp_path):
    skill, luck = np.random.default_rng(0).normal(size=(2, 3000))
    reading = 1500 + 200 * (correlation * skill + np.sqrt(1 - correlation**2) * luck)
    people = {"n_moves": 1, "player": range(3000), "reading": reading, "rating": 1000 + 100 * skill}
    lines = [by_ratings(pl.DataFrame(people)).model_dump()]
    with (
        zipfile.ZipFile(shipped_model("othello")) as shipped,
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
