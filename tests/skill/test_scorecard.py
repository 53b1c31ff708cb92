"""The verdicts on features that know too much."""

import numpy as np
import polars as pl

from plylake.skill.scorecard import _giveaways, _leaks


def observations():
    rng = np.random.default_rng(0)
    player = np.repeat(np.arange(200), 3)
    rating, opponent = rng.normal(size=200)[player], rng.normal(size=600)
    features = {
        "mean_aim": rating + rng.normal(size=600),
        "mean_division": (rating + 0.5 * rng.normal(size=200)[player]).round(),
        "mean_lobby": opponent + rng.normal(size=600),
    }
    rows = {"player": player, "rating": rating, "opponent_rating": opponent}
    rows |= {"estimate": features["mean_aim"], "features": pl.DataFrame(features).to_struct()}
    return pl.DataFrame(rows).with_columns(n_moves=1, unit=pl.lit("game"))


def test_a_feature_that_never_changes_and_follows_the_label_gives_it_away():
    assert [each.split()[0] for each in _giveaways(observations())] == ["mean_division"]


def test_a_feature_that_follows_the_opponent_is_named():
    assert [each.split()[0] for each in _leaks(observations())] == ["mean_lobby"]
