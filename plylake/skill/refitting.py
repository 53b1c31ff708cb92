"""Fitting a model again without moving its scale.

Ratings that are fitted to results always centre on 1500, whoever has joined since. They are shifted
so that the players whom the earlier model knew keep the mean that it gives them.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from plylake.judges.finding import name_of
from plylake.skill import training
from plylake.skill.finding import find_model
from plylake.skill.ladder_checks import choose_ladder
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel, version_of
from plylake.skill.observations import FOR_FITTING, are_rated_by_results, people_in, scale_of
from plylake.skill.promotion import estimates_by, on_the_old_players, too_few_agents
from plylake.skill.regression import only_features, weights_by_player
from plylake.skill.scales import AGENT_ELO
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

# Of the labels' spread. Following smaller differences would make the scale wander.
SMALLEST_SHIFT = 0.005
# Whoever's id this divides is held out of every refit, so that no two disagree about who is.
HELD_OUT_ONE_IN = 5
FEWEST_HELD_OUT, ENOUGH_UNSEEN = 5, 10


def _was_there(model: SkillModel | None) -> pl.Expr:
    """Whether a row's player had played by the time that the model was fitted."""
    if model is None:
        return pl.repeat(False, pl.len())
    last_game = np.inf if model.about.last_game is None else model.about.last_game
    had_played = pl.col("source_order").min().over("player_id") <= last_game
    return had_played & (pl.col("source") == model.source)


def _shift_to(marts: GameMarts, model: SkillModel, rows: pl.DataFrame) -> float:
    """What to add to the labels, which have `was_there`. Stated ones are their own anchor."""
    if not are_rated_by_results(rows):
        return 0.0
    anchors = rows.filter("was_there") if rows["was_there"].any() else rows
    gaps = estimates_by(marts, model.on_its_labels, anchors) - anchors["rating"].to_numpy()
    shift = float(np.average(gaps, weights=weights_by_player(anchors) if "label" in rows else None))
    is_small = abs(shift - model.about.shift) < SMALLEST_SHIFT * rows["rating"].to_numpy().std()
    return model.about.shift if is_small else round(shift, 1)


def ladder_shift(marts: GameMarts, old: SkillModel | None, rows: pl.DataFrame) -> float:
    """That keeps the ratings of a ladder's agents where they were, when others have joined it."""
    if old is None or (old.source, old.about.scale) != (rows["source"][0], AGENT_ELO):
        return 0.0
    about, rows = old.about, rows.with_columns(was_there=_was_there(old))
    has_features = about.columns.items() <= marts.columns.items()
    can_score = has_features and (about.judge, about.unit) == rows["judge", "unit"].row(0)
    if rows["was_there"].all() or not can_score:
        return about.shift if scale_of(rows) == AGENT_ELO else 0.0
    return _shift_to(marts, old, marts.with_features(rows, about.columns))


def _as_it_was_made(
    workspace: Workspace, marts: GameMarts, live: SkillModel | None, ladder: str | None
) -> tuple[str, pl.DataFrame, Callable[[pl.DataFrame], SkillModel]]:
    """The source, its observations, and what fits a model to some of them."""
    if not (live and live.is_fitted_to_people):
        if live and not ladder and live.about.ladder in marts.ladders:
            ladder = live.about.ladder
        ladder = choose_ladder(workspace, marts, ladder)
        if live:
            marts.check_fits(live)
        rows = training.agents_to_learn(marts, ladder, list(live.about.columns) if live else None)
        return ladder, rows, partial(training.fit_on_agents, marts)
    if ladder:
        raise PlylakeError("The serving model is fitted to people, so --ladder plays no part.")
    [source] = marts.sites(live.source)
    marts.check_fits(live)
    rows = people_in(marts, source).filter(FOR_FITTING)
    if live.about.on_people:
        fit = partial(training.fit_on_people, marts, source)
        return source, only_features(rows, live.about.columns), fit
    marts.check_fits(agents := find_model(workspace, marts.game, name_of(live.about.judge)))
    return source, rows, partial(training.fit_to_ratings, marts, agents)


def _split(
    rows: pl.DataFrame, source: str, live: SkillModel | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to train on, and those to compare the two models on."""
    rows = rows.with_columns(was_there=_was_there(live))
    is_held = pl.col("player_id") % HELD_OUT_ONE_IN == 0
    train, test = rows.filter(~is_held), rows.filter(is_held)
    if "present" in rows:  # opponents' ratings go together, so a held-out player's games leave too
        met = pl.col("present").list.eval(pl.element() % HELD_OUT_ONE_IN == 0).list.any()
        train = train.filter(~met)
    if (held := test["player_id"].n_unique()) < FEWEST_HELD_OUT or train.is_empty():
        raise PlylakeError(
            f"A refit holds one in {HELD_OUT_ONE_IN} of the rated players in {source!r} out, "
            f"and needs {FEWEST_HELD_OUT} of those and others to train on. It has {held}."
        )
    if live and not live.about.holds_out and test["was_there"].any():
        if (unseen := test.filter(~pl.col("was_there")))["player_id"].n_unique() >= ENOUGH_UNSEEN:
            return train, unseen
        log.warning(
            "The serving model may have been fitted on the held-out players, which favours it. "
            "`plylake refit --force` promotes one that was not."
        )
    return train, test


def fit_again(
    workspace: Workspace, marts: GameMarts, live: SkillModel | None, ladder: str | None
) -> tuple[SkillModel, tuple[int, float, float | None], str | None]:
    """The new model, both models' errors on the held-out players, and any other objection to it."""
    source, rows, fit = _as_it_was_made(workspace, marts, live, ladder)
    (train, test), scale = _split(rows, source, live), scale_of(rows)
    if live and live.on_its_labels is live and scale != live.about.scale:
        raise PlylakeError(
            f"The labels are now on the scale {scale}, and the model on {live.about.scale}. "
            "Run `plylake train` or `plylake calibrate` to change the scale."
        )
    shift = _shift_to(marts, live, train) if live else 0.0
    model = fit(train.with_columns(pl.col("rating") + shift))
    model.about.holds_out, model.about.shift = True, shift
    model.about.last_game = int(rows["source_order"].to_numpy().max())

    def error(of: SkillModel) -> float:
        errors = estimates_by(marts, of.on_its_labels, test) - (test["rating"].to_numpy() + shift)
        return float(np.average(np.abs(errors), weights=weights_by_player(test)))

    players = test["player_id"].n_unique()
    if live is None:
        return model, (players, error(model), None), None
    old = live.on_its_labels
    objection = on_the_old_players(marts, old, model) if live.source != source else None
    return model, (players, error(model), error(live)), objection or too_few_agents(old, model)


def as_it_would_serve(model: SkillModel, live: SkillModel | None) -> SkillModel:
    """A calibration with no ratings stays as it is, over the new model of agents."""
    if live is None or live.on_its_labels is live:
        return model
    kept = live.about.model_dump(include={"scale", "is_elo", "win_odds", "decimals"})
    about = model.about.model_copy(update=kept | {"base": version_of(model.to_bytes())})
    return replace(model, about=about, calibration=live.calibration)
