"""Keeping a model's scale where it was.

Ratings that are fitted to results always centre on 1500, whoever has joined since. They are moved
so that the players whom the earlier model knew keep the mean that it gives them.
"""

import numpy as np
import polars as pl

from plylake.ladders.rating import METHOD
from plylake.skill.contest import Sample, on_labels
from plylake.skill.model import SkillModel
from plylake.skill.people import LATER_RESULTS
from plylake.skill.regression import weights_by_player

# Of the labels' spread. Following smaller differences would make the scale wander.
SMALLEST_SHIFT = 0.005


def was_there(model: SkillModel | None, source: str) -> pl.Expr:
    """Whether a row's player had played by the time that the model was fitted."""
    if model is None or model.source != source:
        return pl.lit(False)
    if model.about.last_game is None:
        return pl.lit(True)
    return pl.col("source_order").min().over("player_id") <= model.about.last_game


def shift_to(model: SkillModel, sample: Sample) -> float:
    """What to add to the labels, which have `was_there`. Stated ones are their own anchor."""
    rows, is_people = sample.rows, "label" in sample.rows
    if rows["label" if is_people else "rating_method"][0] not in (METHOD, LATER_RESULTS):
        return 0.0
    anchors = rows.filter("was_there") if rows["was_there"].any() else rows
    gaps = Sample(anchors, sample.moves).estimates(on_labels(model)) - anchors["rating"].to_numpy()
    shift = float(np.average(gaps, weights=weights_by_player(anchors) if is_people else None))
    is_small = abs(shift - model.about.shift) < SMALLEST_SHIFT * rows["rating"].to_numpy().std()
    return model.about.shift if is_small else round(shift, 1)
