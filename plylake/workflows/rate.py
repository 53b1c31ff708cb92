"""Estimate every person in the lake, into the table `estimates`."""

import os
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from plylake.skill.careers import careers_in
from plylake.skill.estimator import serving_model
from plylake.support.errors import PlylakeError
from plylake.warehouse import estimates
from plylake.warehouse.exports import check_export, export
from plylake.warehouse.sources import corpora_of
from plylake.warehouse.workspace import Home, Workspace


def rate(
    game: str,
    *,
    source: str | None = None,
    out: str | os.PathLike[str] | None = None,
    zero_shot: bool = False,
    home: Home = None,
) -> pl.DataFrame:
    """Estimate each person from their latest games, and replace their rows in `estimates`.

    The rows are returned, and written to `out` if it is given: a .csv, .jsonl or .parquet file.
    """
    if out is not None:
        check_export(Path(out))
    workspace = Workspace.open(home)
    model = serving_model(workspace, game, zero_shot=zero_shot)
    now = datetime.now(UTC).replace(tzinfo=None)
    parts: list[pl.DataFrame] = []
    with workspace.lock(estimates.LOCK):
        for each in corpora_of(workspace, game, source):
            with careers_in(workspace, model, each) as careers:
                parts += careers.estimate_everybody()
        if not parts:
            raise PlylakeError(f"The lake has no people of {game} to rate. Ingest their games.")
        parts = [each.with_columns(game=pl.lit(game), estimated_at=now) for each in parts]
        rows = estimates.save(workspace, game, source, parts)
    if out is not None:
        export(rows, Path(out))
    return rows
