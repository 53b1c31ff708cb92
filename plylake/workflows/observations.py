"""Labelled observations from the marts, in an order that does not depend on the id secret."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import with_features
from plylake.warehouse.workspace import Workspace
from plylake.workflows.checks import why_no_ladder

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
        observations.tier, family, coalesce(opponent_id, 0) as opponent_id
    from observations
    join tiers using (game, source, player_id)
    left join opponents using (game_id, seat)
    where game = $game and source = $source
    order by source_order, seat, n_moves
"""

_PEOPLE = """
    with scored as (
        select * from observations
        where game = $game and source = $source and not is_agent and (rating is not null or $any)
            and ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    ),
    covered as (
        select observation_id, move_game_id as game_id, max(observed_move_no) as place
        from observed_moves semi join scored using (observation_id)
        group by all
    ),
    company as (
        select observation_id, list(distinct player_id) filter (player_id is not null) as present,
            arg_max(game_id, place) as last_game_id
        from covered join seat_ratings using (game_id)
        group by observation_id
        -- An observation that runs on past the period's end would read games outside it.
        having $until::date is null or max(played_at)::date <= $until::date
    )
    select observation_id, player_id, n_moves, judge, rating, present, last_game_id,
        count(distinct game_id) over (partition by player_id) as n_games
    from scored join company using (observation_id)
    order by played_at, source_order, seat, n_moves
"""


def _numbered(ids: pl.Series) -> pl.Series:
    """Number players by first appearance, so that folds and draws are the same in any workspace."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)


def with_something_to_read(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out observations whose logs hold no feature. Judged moves always count."""
    values = rows["features"].struct.unnest()
    logged = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return rows.filter(logged | rows["judge"].is_not_null())


def ladders(marts: Connection, game: str) -> list[str]:
    """The ladders that have observations, the largest first."""
    query = """
        select source from observations where game = ? and tier is not null
        group by source order by count(*) desc, source
    """
    return [source for (source,) in marts.execute(query, [game]).fetchall()]


def choose_ladder(workspace: Workspace, marts: Connection, game: str, name: str | None) -> str:
    """By default the largest, but a study's few networks only if there is nothing else."""
    built = ladders(marts, game)
    if not built:
        raise PlylakeError(why_no_ladder(marts, game))
    if name is not None and name not in built:
        raise PlylakeError(f"No ladder called {name!r} is built. Choose from: {', '.join(built)}.")
    name = name or min(
        built,
        key=lambda each: (
            workspace.refusal(game, each).exists(),
            workspace.study_flags(game, each).exists(),
        ),
    )
    if (refusal := workspace.refusal(game, name)).exists():
        raise PlylakeError(refusal.read_text(errors="replace"))
    return name


def labelled_agents(marts: Connection, game: str, source: str) -> pl.DataFrame:
    """A ladder's observations, without their features."""
    rows = fetch(marts, _AGENTS, {"game": game, "source": source})
    return rows.with_columns(
        player=_numbered(rows["player_id"]), opponent=_numbered(rows["opponent_id"])
    )


def agent_observations(
    marts: Connection, game: str, source: str, columns: Mapping[str, str]
) -> pl.DataFrame:
    return with_features(marts, columns, labelled_agents(marts, game, source))


def people_observations(
    marts: Connection,
    game: str,
    source: str,
    columns: Mapping[str, str],
    period: tuple[date | None, date | None],
    labels: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """With their own ratings, or with `labels`: a rating for each game that may be observed."""
    where = {"game": game, "source": source, "since": period[0], "until": period[1]}
    rows = fetch(marts, _PEOPLE, {**where, "any": labels is not None})
    if labels is not None:
        rows = rows.drop("rating").join(
            labels.unique().rename({"game_id": "last_game_id"}),
            ["last_game_id", "player_id"],
            maintain_order="left",
        )
    return with_features(marts, columns, rows.with_columns(player=_numbered(rows["player_id"])))
