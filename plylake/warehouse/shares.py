"""Changes to the table `shares`, which has each log's rows of a game that has several."""

import numpy as np
import polars as pl

from plylake.support.runs import items_in
from plylake.warehouse.keys import conformed, key_of
from plylake.warehouse.writers import BatchWriter, Replacing

_KEY = ["shared_id", "per", "log_id"]


def _summed(lists: pl.Series) -> pl.Series:
    items, offsets = items_in(lists)
    sums = np.add.reduceat(np.append(items.hash().to_numpy(), np.uint64(0)), offsets)[:-1]
    return pl.Series(lists.name, sums * (np.diff(offsets) > 0))


def put_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    """In place of any stored ones that differ."""
    shares = conformed("shares", shares.with_columns(digest=pl.lit(0, pl.Int64)))
    parts = shares.with_columns(_summed(x) for x in shares if x.dtype == pl.List)
    digest = parts.hash_rows().reinterpret(signed=True)
    writer.add({"shares": shares.with_columns(digest=digest)}, Replacing(everything=True))


def drop_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    writer.drop("shares", shares.select(key_of("shares")).to_series().to_list())


def as_ghosts(shares: pl.DataFrame, state: str) -> pl.DataFrame:
    """Only what it takes to know their rows again: where they end, and their hashes."""
    ghosts = shares.group_by(_KEY).agg(
        pl.col("game_id", "number").last(),
        pl.max("last"),
        pl.col("contents").explode(),
    )
    flags = dict.fromkeys(("is_correction", "is_source", "starts", "ends"), False)
    nobody = pl.lit([], pl.List(pl.Int64))
    return ghosts.with_columns(**flags, name_ids=nobody, state=pl.lit(state))


def erase_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    """The ghosts keep the rest of these games from being stored as games of their own."""
    drop_shares(writer, shares)
    unnamed = shares.with_columns(game_id=pl.lit(None, pl.Int64), number=0)
    put_shares(writer, as_ghosts(unnamed, "erased"))
