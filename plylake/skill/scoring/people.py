"""How well people are ranked by a model that saw only agents, beside baselines and a control."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import scipy

from plylake.rules.registry import spec_of
from plylake.skill import boosting, observations
from plylake.skill.labels import STATED
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.observations import FEWEST_PLAYERS, FOR_FITTING
from plylake.skill.promotion import estimates_by
from plylake.skill.regression import Horizon, Observed, inputs_of
from plylake.skill.scoring import mapped, on_people, placement
from plylake.skill.scoring.ranking import TAILS, Draws, filled, one_draw, weights_of, with_interval
from plylake.support import progress
from plylake.support.parallel import one_blas_thread
from plylake.support.periods import Period
from plylake.warehouse.results import Part, headline

log = logging.getLogger(__name__)

SHUFFLES = 40
ROWS_PER_SHUFFLE = 40_000

# Players by how many scored games they have. Regulars are stronger, and more alike.
ACTIVITY = {"all": (1, np.inf), "1-9": (1, 9), "10-29": (10, 29), "30+": (30, np.inf)}
USUAL_BASELINES = ("mean_loss", "mean_log_loss")

# Everybody's whole games get one N, or their length would be a feature.
_USUAL_N = (
    pl.when(FOR_FITTING)
    .then("n_moves")
    .otherwise(pl.col("n_moves").median().over("n_whole_games").cast(pl.Int64))
)

_PLAYED = """
    select 1 from games
    where game = $game and source = $source and played_at::date between $since and $until limit 1
"""
_TRAINED_ON = """
    select distinct player_id from seat_ratings
    where game = $game and source = $source and player_id is not null
        and coalesce(source_order <= $last::bigint, true)
        and ($since::date is null or played_at::date >= $since::date)
        and ($until::date is null or played_at::date <= $until::date)
"""


@dataclass(frozen=True)
class Site:
    period: Period
    people: pl.DataFrame
    learnt: set[str]  # the features that come of people's labels, and so are no baseline

    @property
    def ratings(self) -> pl.DataFrame | None:
        """Each `player_id`'s first `rating`. Any other label comes from the very games."""
        firsts = self.people.sort("first_move").unique("player_id", keep="first")
        return firsts["player_id", "rating"] if firsts["label"][0] == STATED else None


def scored_period(marts: GameMarts, source: str) -> Period:
    """The dates that the corpus sets aside for scoring, if the lake has any games in them."""
    since, until = spec_of(marts.game).scored_periods.get(source, (None, None))
    has_games = since and len(marts.fetch(_PLAYED, source=source, since=since, until=until))
    return (since, until) if has_games else (None, None)


def _by_own_model(marts: GameMarts, model: SkillModel, people: pl.DataFrame) -> pl.DataFrame:
    """With `on_people` from the model itself and who `is_unseen`, if it saw none of these games."""
    about, (since, until) = model.about, model.about.period
    is_later = pl.col("source_order") > (np.inf if about.last_game is None else about.last_game)
    if until:
        is_later |= (pl.col("played_at").dt.date() > until).fill_null(False)
    if people["source"][0] == about.ladder and not people.select(is_later.all()).item():
        return people
    limits = {"since": since, "until": until, "last": about.last_game}
    seen = marts.fetch(_TRAINED_ON, source=about.ladder, **limits)["player_id"]
    rows = people.with_columns(_USUAL_N)
    return people.with_columns(
        on_people=estimates_by(marts, replace(model, calibration=None), rows),
        is_unseen=~pl.col("player_id").is_in(seen.implode()),
    )


def site_to_score(
    marts: GameMarts, source: str, asked: Period, own: SkillModel | None = None
) -> Site | None:
    since, until = period = asked if any(asked) else scored_period(marts, source)
    if not any(period) and (usual := spec_of(marts.game).scored_periods.get(source)):
        log.warning(
            f"{source} has no games from {usual[0]} to {usual[1]}, so all its games are scored. "
            "They may include those that plylake was tuned on."
        )
    people = observations.people_in(marts, source, period)
    if people["player"].n_unique() < FEWEST_PLAYERS:
        when = f"from {since or 'the start'} to {until or 'the end'}"
        log.warning(f"{source} has too few rated people with features {when} to score.")
        return None
    return Site(period, _by_own_model(marts, own, people) if own else people, marts.learnt)


def _on_shuffled_labels(agents: pl.DataFrame, people: pl.DataFrame) -> np.ndarray:
    """[person's observation, shuffle] from models fitted to the agents' ratings in random order.

    One such model is some arbitrary function of the features, which may follow skill or oppose
    it. Only the mean over many shows chance.
    """
    inputs, ratings, targets = inputs_of(agents), agents["rating"].to_numpy(), inputs_of(people)

    def estimates(seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        rows = rng.permutation(len(agents))[:ROWS_PER_SHUFFLE]
        labels = rng.permutation(ratings[rows])
        model = boosting.fit_rating(inputs[rows], labels, trees=boosting.ROUGH_TREES)
        return model.predict(targets).astype(np.float32)

    return np.column_stack(mapped("Training on shuffled labels", estimates, range(SHUFFLES)))


def _methods(
    rows: pl.DataFrame, everyone: bool, is_zero_shot: bool
) -> Iterator[tuple[str, str | None, dict[str, float]]]:
    """Each with the feature that it uses, if one, and its ρ."""
    draws = Draws(rows)
    features = {each.name: filled(each.to_numpy()) for each in rows["baselines"].struct.unnest()}
    # The feature and its sign are chosen on the very people scored, which flatters the baseline.
    alone = {name: draws.rho(values) for name, values in features.items()}
    best = max(alone, key=lambda name: abs(alone[name]))
    single = draws.bootstrap(features[best] * np.sign(alone[best]))
    if is_zero_shot:
        zero_shot = draws.bootstrap(rows["raw_score"].to_numpy())
        yield "zero_shot", None, with_interval(zero_shot)
        yield "lead_over_best_feature", best, with_interval(zero_shot - single)
    yield "best_feature", best, with_interval(single)
    if "on_people" in rows:
        trained = draws.bootstrap(rows["on_people"].to_numpy())
        yield "trained_on_people", None, with_interval(trained)
        yield "trained_lead_over_best_feature", best, with_interval(trained - single)
    for name in USUAL_BASELINES:
        if everyone and name in features:
            yield name, name, with_interval(draws.bootstrap(-features[name]))
    if everyone and "shuffled" in rows:
        each = [draws.rho(estimates) for estimates in rows["shuffled"].to_numpy().T]
        low, high = np.mean(each) + scipy.stats.t.ppf(TAILS, SHUFFLES - 1) * scipy.stats.sem(each)
        yield "shuffled_labels", None, {"rho": float(np.mean(each)), "low": low, "high": high}


def _rankings(rows: pl.DataFrame, is_zero_shot: bool) -> Iterator[dict[str, Any]]:
    groups = {name: pl.col("n_games").is_between(*games) for name, games in ACTIVITY.items()}
    if "is_unseen" in rows:
        groups["unseen"] = pl.col("is_unseen")
    for activity, is_member in groups.items():
        group = rows.filter(is_member)
        if (players := group["player"].n_unique()) >= FEWEST_PLAYERS:
            size = {"player_games": activity, "n_players": players, "n_seats": len(group)}
            for method, feature, rho in _methods(group, activity == "all", is_zero_shot):
                yield {"method": method, "feature": feature, **size, **rho}


def _coverage(rows: pl.DataFrame, horizon: Horizon) -> Iterator[dict[str, Any]]:
    """The share of people whose features lie where the agents' do."""
    inside, weights = (
        ~horizon.is_outside(Observed.of(rows)).T,
        weights_of(rows["player"].to_numpy()),
    )
    names = [*rows["features"].struct.fields, "all"]
    for name, each in zip(names, [*inside, inside.all(axis=0)], strict=True):
        yield {"feature": name, "share_inside": np.average(each, weights=weights)}


def _at_one_horizon(model: SkillModel, rows: pl.DataFrame) -> list[Part]:
    horizon, n_moves = model.regressor.horizon_for(rows["scored_as"][0]), rows["n_moves"][0]
    tables = {
        "people": list(_rankings(rows, not model.about.on_people)),
        "coverage": [] if model.about.on_people else list(_coverage(rows, horizon)),
        "intervals": placement.score_intervals(rows, horizon),
        "smurfs": placement.score_flag(rows),
    }
    parts = [
        (name, pl.DataFrame(x).with_columns(n_moves=n_moves)) for name, x in tables.items() if x
    ]
    return [
        *parts,
        ("estimates", one_draw(rows).with_columns(estimate="raw_score", is_agent=False)),
    ]


def _unlearnt(rows: pl.DataFrame, column: str, site: Site) -> pl.DataFrame:
    """Without the features that come of people's labels, unless there are no others."""
    values = rows[column].struct.unnest()
    kept = [name for name in values.columns if name not in site.learnt] or values.columns
    return rows.with_columns(values[kept].to_struct(column))


def _in_one_unit(
    model: SkillModel, site: Site, people: pl.DataFrame, agents: pl.DataFrame | None
) -> Iterator[Part]:
    source, unit = people["source", "unit"].row(0)
    is_zero_shot = not model.about.on_people
    everything = people.with_columns(features="baselines") if is_zero_shot else people
    n_moves = headline(model.about.game, unit, people["n_moves"])
    with progress.task(f"Training on the people in {source!r}, for comparison"):
        if (
            "on_people" not in people
            and (trained := on_people.trained_on_people(everything)) is not None
        ):
            people = people.with_columns(on_people=trained)
        if is_zero_shot:
            with one_blas_thread():
                curve = on_people.label_curve(
                    _unlearnt(everything, "features", site).filter(n_moves=n_moves)
                )
            yield "labels", pl.DataFrame([{"n_moves": n_moves, **row} for row in curve])
        elif "on_people" in people:
            people = people.with_columns(raw_score="on_people")
        else:  # the model has seen them, and they are too few to do without any
            return
    people = _unlearnt(people, "baselines", site)
    if agents is not None and is_zero_shot:
        shuffled = _on_shuffled_labels(agents, people.with_columns(n_moves="scored_as"))
        people = people.with_columns(shuffled=pl.Series(shuffled))
    score, horizons = partial(_at_one_horizon, model), people.partition_by("n_moves")
    for parts in mapped(f"Scoring the people in {source!r}", score, horizons):
        yield from parts


def score_site(
    models: Sequence[SkillModel], site: Site, agents: pl.DataFrame | None
) -> Iterator[Part]:
    """By the first model that can read its people. One of agents cannot, with no evaluations."""
    games, (since, until) = pl.col("n_whole_games"), site.period
    for model in models:
        people = observations.split_features(model, site.people)
        if people["player"].n_unique() >= FEWEST_PLAYERS:
            break
    else:
        return
    people = observations.with_raw_scores(model, site.people.with_columns(_USUAL_N)).with_columns(
        scored_as="n_moves",  # the model's N, where `n_moves` counts whole games
        n_moves=pl.coalesce(games, "n_moves"),
        unit=pl.when(games.is_null()).then("unit").otherwise(pl.lit("game")),
    )
    for own in people.sort("unit", "n_moves", maintain_order=True).partition_by("unit"):
        about = own["source", "unit", "label"].row(0, named=True)
        about |= {"judge": model.about.judge, "since": since, "until": until}
        for name, rows in _in_one_unit(model, site, own, agents):
            if len(rows):
                yield name, rows.with_columns(**{key: pl.lit(x) for key, x in about.items()})
