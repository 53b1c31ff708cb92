"""Labelled observations from the marts, in an order that does not depend on the id secret."""

import logging
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import polars as pl

from plylake.judges.finding import STATED
from plylake.skill.finding import load_model
from plylake.skill.ladder_checks import why_no_ladder
from plylake.skill.model import SkillModel
from plylake.support.errors import PlylakeError, Unavailable
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import with_features
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_AGENTS = """
    with sides as (
        select game_id, seat, coalesce(team, seat) as team, player_id from seats
        where game = $game and source = $source
    ),
    opponents as (
        select game_id, own.seat, arg_min(rival.player_id, rival.seat) as opponent_id
        from sides as own join sides as rival using (game_id)
        where own.team != rival.team
        group by all
    )
    select observation_id, player_id, n_moves, unit, judge, observations.rating, rating_method,
        observations.tier, family, coalesce(opponent_id, 0) as opponent_id, source_order
    from observations
    join tiers using (game, source, player_id)
    left join opponents using (game_id, seat)
    where game = $game and source = $source
    order by source_order, seat, n_moves
"""
_LEADS = """
    with sides as (
        select game_id, coalesce(team, seat) as team, avg(rated.rating) as rating,
            avg(score) as score, count(*) over (partition by game_id) as n_sides
        from seats join seat_ratings as rated using (game, source, game_id, seat)
        where game = ? and source = ?
        group by game_id, coalesce(team, seat)
        having count(rated.rating) = count(*) and bool_and(seats.is_agent = ?)
    )
    select one.rating - other.rating as lead,
        (1 + if(one.n_sides = 2, one.score - other.score, sign(one.score - other.score))) / 2
    from sides as one join sides as other using (game_id)
    where one.team < other.team and one.score + other.score is not null
    qualify row_number() over (partition by game_id order by one.team, other.team) = 1
"""


def leads_and_scores(
    marts: Connection, game: str, source: str, *, of_agents: bool
) -> tuple[np.ndarray, np.ndarray]:
    """In each game between rated sides, the first one's lead over the second, and its score."""
    leads, scores = fetch(marts, _LEADS, [game, source, of_agents]).cast(pl.Float64)
    return leads.to_numpy(), scores.to_numpy()


def numbered(ids: pl.Series) -> pl.Series:
    """Number players by first appearance, so that folds and draws are the same in any workspace."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)


def with_something_to_read(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out observations of logs that hold no feature, or of games with no evaluations."""
    values = rows["features"].struct.unnest()
    logged = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    rows = rows.filter(logged | rows["judge"].is_not_null())
    if "mean_loss" not in values:
        return rows
    is_stated = pl.col("judge").str.starts_with(STATED).fill_null(False)
    return rows.filter(~is_stated | pl.col("features").struct["mean_loss"].is_not_null())


def split_features(model: SkillModel, rows: pl.DataFrame) -> pl.DataFrame:
    """`features` become the model's. `baselines` are all that have a value, used or not."""
    values = rows["features"].struct.unnest()
    known = [column.name for column in values if column.null_count() < len(rows)]
    rows = rows.with_columns(
        features=values.select(list(model.about.columns)).to_struct(),
        baselines=values.select(known or values.columns).to_struct(),
    )
    return with_something_to_read(rows)


def ladders(marts: Connection, game: str) -> list[str]:
    """The ladders that have observations, the largest first."""
    query = """
        select source from observations where game = ? and tier is not null
        group by source order by count(*) desc, source
    """
    return [source for (source,) in marts.execute(query, [game]).fetchall()]


def own_model(workspace: Workspace, game: str) -> SkillModel | None:
    """The workspace's model of agents."""
    with suppress(FileNotFoundError, Unavailable):  # training is the way out of a damaged model
        return load_model(workspace.model(game))
    return None


def choose_ladder(workspace: Workspace, marts: Connection, game: str, name: str | None) -> str:
    """By default that of the workspace's model, since another would change the scale.

    Failing that it is the largest, but a study's few networks only if there is nothing else.
    """
    built = ladders(marts, game)
    if not built:
        raise PlylakeError(why_no_ladder(marts, game))
    if name is not None and name not in built:
        raise PlylakeError(f"No ladder called {name!r} is built. Choose from: {', '.join(built)}.")
    usual = min(
        built,
        key=lambda each: (
            workspace.refusal(game, each).exists(),
            workspace.study_flags(game, each).exists(),
        ),
    )
    own = None if name else own_model(workspace, game)
    if own and (name := own.about.ladder) in built and name != usual:
        log.warning("The model keeps its ladder, %r. To change it, add --ladder %s.", name, usual)
    name = name if name in built else usual
    if (refusal := workspace.refusal(game, name)).exists():
        raise PlylakeError(refusal.read_text(errors="replace"))
    return name


def labelled_agents(marts: Connection, game: str, source: str) -> pl.DataFrame:
    """A ladder's observations, without their features."""
    rows = fetch(marts, _AGENTS, {"game": game, "source": source})
    return rows.with_columns(
        player=numbered(rows["player_id"]), opponent=numbered(rows["opponent_id"])
    )


def agent_observations(
    marts: Connection, game: str, source: str, columns: Mapping[str, str]
) -> pl.DataFrame:
    return with_features(marts, columns, labelled_agents(marts, game, source))
