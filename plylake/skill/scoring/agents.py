"""How well agents are rated, under three splits that hold out more and more."""

from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl

from plylake.skill import boosting
from plylake.skill.ladder_checks import FEWEST_BOTS
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.observations import agents_in, split_features
from plylake.skill.regression import Regressor, by_horizon, group_folds, inputs_of
from plylake.skill.scoring import mapped
from plylake.skill.scoring.ranking import filled, one_draw, spearman
from plylake.support.parallel import ordered_map
from plylake.warehouse.results import Part

# Each split's groups and folds. The first lets a model recognise an agent that it has seen.
SPLITS = {"opponent": ("opponent", 4), "agent": ("player", 4), "family": ("family", 6)}
FEWEST_TO_FIT = 2  # agents: one to fit to, and one to measure the errors on
QUICK_SAMPLE = 16_000  # observations in a fold's training. They overlap, so more add little
DEVIATIONS = 1.96  # in a 95% interval

_PARTNERS = """
    select observation_id, any_value(own.score) as score,
        round(avg(tiers.tier))::bigint as partner_tier
    from observations
    join seats as own using (game, source, game_id, seat)
    join seats as mate on mate.game_id = own.game_id and mate.team = own.team
        and mate.seat != own.seat
    join tiers on tiers.game = mate.game and tiers.source = mate.source
        and tiers.player_id = mate.player_id
    where observations.game = $game and observations.source = $source
    group by observation_id
"""


def agents_to_score(marts: GameMarts, model: SkillModel) -> pl.DataFrame | None:
    """They are scored by fitting afresh, so any ladder will do if the model's is not here."""
    if not marts.ladders:
        return None
    ladder = model.about.ladder if model.about.ladder in marts.ladders else marts.ladders[0]
    rows = split_features(model, marts.with_features(agents_in(marts, ladder), None))
    partners = marts.fetch(_PARTNERS, source=ladder)
    rows = rows.join(partners, "observation_id", "left", maintain_order="left")
    return rows if rows["player"].n_unique() >= FEWEST_BOTS else None


def _scores(rows: pl.DataFrame) -> pl.DataFrame:
    rating, estimate = rows["rating"].to_numpy(), rows["estimate"].to_numpy()
    tiers_off = (pl.col("estimated_tier") - pl.col("tier")).abs()
    alone = {
        column.name: abs(float(spearman(filled(column.to_numpy()), rating)))
        for column in rows["baselines"].struct.unnest()
    }
    return rows.select(
        pl.first("source", "unit", "n_moves"),
        n_observations=pl.len(),
        accuracy=(tiers_off == 0).mean(),
        within_one=(tiers_off <= 1).mean(),
        likeliest_accuracy=(pl.col("likeliest") == pl.col("tier")).mean(),
        rho=float(spearman(estimate, rating)),
        best_feature=pl.lit(max(alone, key=alone.__getitem__)),
        best_feature_rho=max(alone.values()),
        mean_error=np.mean(np.abs(estimate - rating)),
        interval_coverage=pl.col("rating").is_between("low", "high").mean(),
        interval_width=(pl.col("high") - pl.col("low")).mean(),
    )


def _held_out(observations: pl.DataFrame, most: int, test: np.ndarray) -> pl.DataFrame:
    """Every fold fits the whole model again, intervals included."""
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(~test))[:most]
    held_out, trained = observations.filter(test), observations[np.sort(drawn)]
    chances = boosting.tier_chances(
        inputs_of(trained), trained["tier"].to_numpy(), inputs_of(held_out)
    )
    # A fold that holds out much of a tier makes that tier rare in training, so each counts alike.
    sizes = np.bincount(trained["tier"].to_numpy() - 1, minlength=chances.shape[1])
    likeliest = (chances / np.where(sizes, sizes, np.inf)).argmax(axis=1) + 1
    horizons = by_horizon(held_out.with_columns(likeliest=likeliest))
    return pl.concat(map(Regressor.fit(trained, is_trial=True).with_estimates, horizons))


def _possible_splits(observations: pl.DataFrame) -> dict[str, list[np.ndarray]]:
    """Each split's folds, leaving out those that a ladder cannot give, as with one family."""
    splits = {}
    for split, (groups, folds) in SPLITS.items():
        if observations[groups].n_unique() > 1:
            tests = group_folds(observations[groups], folds)
            if min(observations["player"].filter(~x).n_unique() for x in tests) >= FEWEST_TO_FIT:
                splits[split] = tests
    return splits


def by_partner(rows: pl.DataFrame) -> pl.DataFrame:
    """The mean `estimate` and `score` by the player's own `tier` and by the `partner_tier`.

    A league draws partners at random, so the means need no correcting for each other.
    """
    parts = [
        rows.drop_nulls("partner_tier")
        .group_by("n_moves", tier=column)
        .agg(
            pl.col("estimate", "score").mean(),
            pl.first("source", "unit"),
            whose=pl.lit(whose),
            n_observations=pl.len(),
            margin=DEVIATIONS * pl.col("estimate").std() / pl.len().sqrt(),
        )
        for whose, column in (("own", "tier"), ("partner", "partner_tier"))
    ]
    return pl.concat(parts).sort("n_moves", "whose", "tier")


def score_ladder(agents: pl.DataFrame, *, quick: bool = False) -> list[Part]:
    parts, work = [], partial(_held_out, agents, QUICK_SAMPLE if quick else len(agents))
    splits = _possible_splits(agents)
    folds = iter(mapped("Scoring held-out agents", work, [*chain(*splits.values())]))
    for split, tests in splits.items():
        horizons = by_horizon(pl.concat(islice(folds, len(tests))))
        scores = ordered_map(_scores, horizons)
        parts += [("agents", each.with_columns(split=pl.lit(split))) for each in scores]
        if split == "agent":
            parts += [("estimates", one_draw(x).with_columns(is_agent=True)) for x in horizons]
            parts.append(("partners", by_partner(pl.concat(horizons))))
    return parts
