"""Rate the players in a file. Nothing is stored, and dbt is not run."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path

import polars as pl

from plylake.ingest.mapping.expressions import database
from plylake.skill.estimator import check_limits, estimate_file, serving_model
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Estimate:
    player: str  # the name in the file, or LINE:SEAT
    games: int  # that the observed moves came from
    moves: int  # 0 where the logs have only whole games
    rating: float
    low: float  # with `high`, a 90% interval
    high: float
    tier: int  # from 1 (weakest) to 6
    scale: str
    features: dict[str, float | None]
    outside: tuple[str, ...] = ()  # the features that lie beyond what the model was trained on


def estimate(
    game: str,
    file: str | os.PathLike[str],
    *,
    moves: int | None = None,
    games: int | None = None,
    mapping: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    judge: str | None = None,
    zero_shot: bool = False,
    home: Home = None,
) -> list[Estimate]:
    """Rate each player in `file` from their first `moves` moves and `games` games, at most.

    By default it takes them all. It uses the workspace's model, else the shipped one; with `judge`,
    the first of those that is for that judge, and with `zero_shot`, that has seen only agents. A
    file of logs is read with `mapping`, else with one that the workspace has ingested.
    """
    workspace, options = Workspace.locate(home), {"mapping": mapping, "encoding": encoding}
    check_limits((moves, games))
    with ThreadPoolExecutor(1) as spare:
        spare.submit(database)  # while the model is unpacked
        model = serving_model(workspace, game, judge, zero_shot=zero_shot)
    found = estimate_file(workspace, model, Path(file), (moves, games), judge, **options)
    rows = found.rounded().with_columns(player="name", scale=pl.lit(found.model.about.scale))
    rows = rows.select(each.name for each in fields(Estimate))
    return [Estimate(**row | {"outside": tuple(row["outside"])}) for row in rows.to_dicts()]
