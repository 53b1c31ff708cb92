"""Copies of batches, merged or with rows left out, and what stored games hold."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.warehouse.batches import Draft, naming_damage, row_groups, scan, tables_in, verify
from plylake.warehouse.keys import Keys, key_of
from plylake.warehouse.schema import BOOKKEEPING, TABLES, Tables, conform

# What a source says of a game. Facts and regrets are worked out from it.
RECORDED = ("games", "seats", "moves", "telemetry")

# For a stored table, what is to stand in place of some of its rows. None if it stays as it is.
Amend = Callable[[Path], Callable[[pa.Table], pa.Table] | None]


def among(values: pl.Expr, numbers: Collection[int]) -> pl.Expr:
    return values.is_in(pl.Series(list(numbers), dtype=pl.Int64).implode()).fill_null(False)


def _marks(path: Path, unwanted: Keys) -> np.ndarray:
    """[row] of a stored table. A game takes its rows with it, except those in `voids`."""
    table, tests = path.stem, []
    if unwanted.get("games") and table in (*RECORDED, "facts", "regrets"):
        tests.append(among(pl.col("game_id"), unwanted["games"]))
    if unwanted.get(table) and table != "games":
        tests.append(among(key_of(table), unwanted[table]))
    if not tests:
        return np.zeros(0, np.bool_)
    with naming_damage(path):
        return scan(path).select(pl.any_horizontal(tests)).collect().to_series().to_numpy()


def copy_without(
    batch: Path, unwanted: Keys, kept: Draft, left_out: Draft | None, amend: Amend | None = None
) -> bool:
    """Says whether the batch has any rows to leave out or amend. If not, nothing is written."""
    marks = {path: _marks(path, unwanted) for path in tables_in(batch).values()}
    changes = {path: change for path in marks if amend and (change := amend(path))}
    if not changes and not any(each.any() for each in marks.values()):
        return False
    verify(batch)
    for path, gone in marks.items():
        if not gone.any() and path not in changes:
            kept.keep(path)
            continue
        for rows in row_groups(path):
            own, gone = gone[: len(rows)], gone[len(rows) :]
            staying = rows.filter(pa.array(~own)) if own.any() else rows
            kept.write(path.stem, changes[path](staying) if path in changes else staying)
            if left_out and own.any() and path.stem not in BOOKKEEPING:
                left_out.write(path.stem, rows.filter(pa.array(own)))
    return True


def copy_merged(batches: Sequence[Path], merged: Draft) -> None:
    for batch in batches:
        verify(batch)
        for name, path in tables_in(batch).items():
            for rows in row_groups(path):
                merged.write(name, rows)


def stored_games(batches: Sequence[Path], ids: Collection[int]) -> Tables:
    tables = {name: [pl.DataFrame(TABLES[name].schema.empty_table())] for name in RECORDED}
    for batch in batches:
        for name, path in tables_in(batch).items():
            if name in tables:
                with naming_damage(path):
                    tables[name].append(scan(path).filter(among(pl.col("game_id"), ids)).collect())
    return {name: pl.concat(parts) for name, parts in tables.items()}


def digests(tables: Tables, ids: Collection[int]) -> pl.DataFrame:
    """For each of these games, a `digest` of all that is recorded."""
    parts = []
    for name in RECORDED:
        if "game_id" not in tables.get(name, ()):
            continue
        rows = tables[name].filter(among(pl.col("game_id"), ids))
        rows = rows.with_columns(source_order=0) if name == "games" else rows
        arrow = conform(rows.to_arrow(), TABLES[name].schema)
        if name == "games":  # the order of a map's entries means nothing
            tags = pa.array([str(sorted(each or ())) for each in arrow["tags"].to_pylist()], "str")
            arrow = arrow.drop_columns("tags").append_column("tags", tags)
        rows = pl.DataFrame(arrow)
        digest = rows.hash_rows() // 2**24  # leaves room for the sum
        parts.append(rows.select("game_id", digest=digest))
    return pl.concat(parts).group_by("game_id").sum()
