"""Copies of batches with rows left out or amended."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.warehouse.batches import among, naming_damage, row_groups, scan, tables_in, verify
from plylake.warehouse.drafts import Draft
from plylake.warehouse.keys import Keys, key_of
from plylake.warehouse.schema import BOOKKEEPING, OF_A_GAME, TableName

# For a stored table, what is to stand in place of some of its rows. None if it stays as it is.
Amend = Callable[[Path], Callable[[pa.Table], pa.Table] | None]


def _marks(path: Path, unwanted: Keys) -> np.ndarray:
    """[row] of a stored table. A game takes its rows with it, except those in `voids`."""
    table, tests = cast(TableName, path.stem), []
    if unwanted.get("games") and table in OF_A_GAME:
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
