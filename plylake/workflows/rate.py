"""Fit ratings from the results in the lake. It makes no difference who played the games."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from plylake.models.ratings import Ratings, fit_ratings
from plylake.warehouse.catalog import fetch
from plylake.warehouse.lake import new_batch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace

METHOD = "bradley_terry"

_RESULTS = """
    select first.player_id as first, second.player_id as second, first.score
    from seats as first
    join seats as second using (game, source, game_id)
    join games using (game, source, game_id)
    where game = $game and source = $source and first.seat = 0 and second.seat = 1
        and first.score is not null and first.player_id != second.player_id
    order by games.source_order
"""
_GAMES_RATED = """
    select sum(n_games) / 2 from ratings
    where game = $game and source = $source and method = $method
    group by as_of order by as_of desc limit 1
"""


def rate_from_results(workspace: Workspace, game: str, source: str) -> tuple[pl.DataFrame, Ratings]:
    """Rate a source's players, and store the ratings unless the last fit saw the same games."""
    where = {"game": game, "source": source}
    with new_batch(workspace, game, source) as writer, read_lake(workspace) as lake:
        results = fetch(lake, _RESULTS, where)
        players = pl.concat([results["first"], results["second"]]).unique(maintain_order=True)
        first, second = (
            results[side].replace_strict(players, np.arange(len(players))).to_numpy()
            for side in ("first", "second")
        )
        fit = fit_ratings(first, second, results["score"].to_numpy())
        rows = pl.DataFrame(
            {
                "player_id": players,
                "rating": fit.rating.round(1),
                "low": (fit.rating - fit.margin).round(1),
                "high": (fit.rating + fit.margin).round(1),
                "n_games": np.bincount(np.concatenate([first, second])),
            }
        )
        if lake.execute(_GAMES_RATED, {**where, "method": METHOD}).fetchall() != [(len(results),)]:
            now = datetime.now(UTC).replace(tzinfo=None)
            writer.add({"ratings": rows.with_columns(as_of=now, method=pl.lit(METHOD))})
    return rows, fit
