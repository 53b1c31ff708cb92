"""The table `estimates`: a Parquet file for each game, which each run of `rate` replaces."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import polars as pl

from plylake.support.files import replacing
from plylake.warehouse.batches import naming_damage, scan
from plylake.warehouse.catalog import Connection, create_table, file_list
from plylake.warehouse.workspace import Workspace

LOCK = "estimates"  # take it before reading the lake

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("game", "source"), pl.String()),
        "player_id": pl.Int64(),
        "name": pl.String(),
        **dict.fromkeys(("games", "moves"), pl.Int64()),
        **dict.fromkeys(("rating", "low", "high", "deviation"), pl.Float64()),
        "tier": pl.Int64(),
        "smurf": pl.Boolean(),
        "weak_share": pl.Float64(),
        **dict.fromkeys(("scale", "model_version"), pl.String()),
        "estimated_at": pl.Datetime("us"),
    }
)


def _files(workspace: Workspace, game: str = "*") -> list[Path]:
    return sorted(workspace.results.glob(f"{game}/estimates.parquet"))


def table(game: str, now: datetime, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    typed = (
        each.with_columns(game=pl.lit(game), estimated_at=now).select(SCHEMA.names()).cast(SCHEMA)
        for each in parts
    )
    return pl.concat(typed).sort("source", "player_id")


def _without(path: Path, unwanted: pl.Expr) -> pl.DataFrame:
    with naming_damage(path):
        return scan(path).filter(~unwanted).collect()


def save(workspace: Workspace, game: str, source: str | None, rows: pl.DataFrame) -> None:
    """In place of one source's rows, or of all the game's. The caller holds LOCK."""
    files = _files(workspace, game) if source else []
    others = [_without(path, pl.col("source") == source) for path in files]
    with replacing(workspace.results / game / "estimates.parquet") as draft:
        pl.concat([*others, rows], how="diagonal").write_parquet(draft)


def drop(workspace: Workspace, unwanted: pl.Expr) -> None:
    with workspace.lock(LOCK):
        for path in _files(workspace):
            with replacing(path) as draft:
                _without(path, unwanted).write_parquet(draft)


def attach_estimates(connection: Connection, workspace: Workspace) -> None:
    if files := _files(workspace):
        rows = f"read_parquet({file_list(files)}, hive_partitioning = false, union_by_name = true)"
        connection.execute(f"create view results.main.estimates as from {rows}")
    else:
        create_table(connection, "results.main.estimates", pl.DataFrame(schema=SCHEMA).to_arrow())
