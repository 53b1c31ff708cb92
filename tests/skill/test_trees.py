"""Trees give what LightGBM gives."""

import lightgbm as lgb
import numpy as np
import pytest

from plylake.skill.trees import Trees


def fitted(**settings):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2, 700, 4)).round(2).astype(np.float32)
    labels = (inputs[0].sum(axis=1) > 0) * 1 + (inputs[0, :, 0] > 1)
    inputs[:, ::5, :2] = inputs[1, ::3, 2] = np.nan  # the third is never missing in training
    settings = {"num_leaves": 15, "num_threads": 1, "verbose": -1, **settings}
    return lgb.train(settings, lgb.Dataset(inputs[0], labels), 20), inputs[1]


@pytest.mark.parametrize("settings", [{}, {"extra_trees": True}, {"min_data_in_leaf": 600}])
def test_ratings_are_the_same_to_the_bit(settings):
    booster, inputs = fitted(**settings)
    assert (
        Trees(booster.model_to_string()).predict(inputs).tolist()
        == booster.predict(inputs).tolist()
    )


def test_a_classifiers_chances_are_the_same():
    booster, inputs = fitted(objective="multiclass", num_class=3)
    assert Trees(booster.model_to_string()).predict(inputs) == pytest.approx(
        booster.predict(inputs)
    )


@pytest.mark.parametrize("key", ["split_feature", "left_child", "right_child", "decision_type"])
@pytest.mark.parametrize("extra", ["0 ", "99", "-99 "])
def test_damaged_trees_are_refused(key, extra):
    with pytest.raises((ValueError, LookupError)):
        Trees(fitted()[0].model_to_string().replace(f"\n{key}=", f"\n{key}={extra}", 1))
