"""Labelled observations from the marts, in an order that does not depend on the id secret."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import with_features

_AGENTS = """
    select observation_id, observations.player_id, n_moves, judge, observations.rating,
        observations.tier, family, rival.player_id as opponent_id
    from observations
    join tiers using (game, source, player_id)
    join seat_ratings as rival
        on observations.game_id = rival.game_id and rival.seat = if(observations.seat = 0, 1, 0)
    where observations.game = $game and observations.source = $source
    order by observations.source_order, observations.seat, n_moves
"""

_PEOPLE = """
    with scored as (
        select * from observations
        where game = $game and source = $source and rating is not null and not is_agent
            and ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    ),
    covered as (
        select distinct observation_id, move_game_id as game_id
        from observed_moves semi join scored using (observation_id)
    ),
    company as (
        select observation_id, list(distinct player_id) filter (player_id is not null) as present
        from covered join seat_ratings using (game_id)
        group by observation_id
        -- An observation that runs on past the period's end would read games outside it.
        having $until::date is null or max(played_at)::date <= $until::date
    )
    select observation_id, player_id, n_moves, judge, rating, present,
        count(distinct game_id) over (partition by player_id) as n_games
    from scored join company using (observation_id)
    order by played_at, source_order, seat, n_moves
"""


def _numbered(ids: pl.Series) -> pl.Series:
    """Number players by first appearance, so that folds and draws are the same in any workspace."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)


def ladders(marts: Connection, game: str) -> list[str]:
    """The ladders that have observations, the largest first."""
    query = """
        select source from observations where game = ? and tier is not null
        group by source order by count(*) desc, source
    """
    return [source for (source,) in marts.execute(query, [game]).fetchall()]


def choose_ladder(marts: Connection, game: str, name: str | None) -> str:
    built = ladders(marts, game)
    if not built:
        raise PlylakeError(
            f"The marts have no judged games of a ladder. Run `plylake ladder {game}`, then "
            "`plylake build`."
        )
    if name is not None and name not in built:
        raise PlylakeError(f"No ladder called {name!r} is built. Choose from: {', '.join(built)}.")
    return name or built[0]


def agent_observations(
    marts: Connection, game: str, source: str, columns: Mapping[str, str]
) -> pl.DataFrame:
    rows = fetch(marts, _AGENTS, {"game": game, "source": source})
    rows = rows.with_columns(
        player=_numbered(rows["player_id"]), opponent=_numbered(rows["opponent_id"])
    )
    return with_features(marts, columns, rows)


def people_observations(
    marts: Connection,
    game: str,
    source: str,
    columns: Mapping[str, str],
    period: tuple[date | None, date | None],
) -> pl.DataFrame:
    where = {"game": game, "source": source, "since": period[0], "until": period[1]}
    rows = fetch(marts, _PEOPLE, where)
    return with_features(marts, columns, rows.with_columns(player=_numbered(rows["player_id"])))
