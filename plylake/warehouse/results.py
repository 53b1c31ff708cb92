"""Evaluation results: a Parquet file for each table and game, which the next evaluation replaces."""

from collections.abc import Mapping

import polars as pl

from plylake.support.files import replacing
from plylake.warehouse.catalog import Connection, file_list, quoted
from plylake.warehouse.workspace import Workspace


def save_results(workspace: Workspace, game: str, tables: Mapping[str, pl.DataFrame]) -> None:
    for name, rows in tables.items():
        with replacing(workspace.results / game / f"{name}.parquet") as draft:
            rows.write_parquet(draft)


def attach_results(connection: Connection, workspace: Workspace) -> None:
    connection.execute("attach ':memory:' as results")
    files = sorted(workspace.results.glob("*/eval_*.parquet"))
    for name in {path.stem for path in files}:
        connection.execute(
            f"create view results.main.{quoted(name)} as select * from read_parquet("
            f"{file_list([path for path in files if path.stem == name])}, "
            "union_by_name = true, hive_partitioning = false)"
        )
