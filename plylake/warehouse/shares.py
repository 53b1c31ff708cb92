"""Changes to the table `shares`, which has each log's rows of a game that has several.

The key index leaves them out, since whoever changes some has read them first.
"""

import numpy as np
import polars as pl

from plylake.support.runs import items_in
from plylake.warehouse.keys import conformed, key_of
from plylake.warehouse.schema import STORED
from plylake.warehouse.writers import BatchWriter

_KEY = ["shared_id", "per", "log_id"]


def _summed(lists: pl.Series) -> pl.Series:
    items, offsets = items_in(lists)
    sums = np.add.reduceat(np.append(items.hash().to_numpy(), np.uint64(0)), offsets)[:-1]
    return pl.Series(lists.name, sums * (np.diff(offsets) > 0))


def _with_digests(shares: pl.DataFrame) -> pl.DataFrame:
    shares = conformed("shares", shares.with_columns(digest=pl.lit(0, pl.Int64)))
    parts = shares.with_columns(_summed(x) for x in shares if x.dtype == pl.List)
    return shares.with_columns(digest=parts.hash_rows().reinterpret(signed=True))


def put_shares(writer: BatchWriter, shares: pl.DataFrame, stored: pl.DataFrame) -> None:
    """In place of any that differ among `stored`, which has all that the lake has of their ids."""
    shares, key = _with_digests(shares), STORED["shares"].key
    if len(stored):
        shares = shares.join(stored, [*key, "digest"], "anti", maintain_order="left")
        drop_shares(writer, stored.join(shares, key, "semi"))
    writer.write("shares", shares)


def drop_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    writer.drop("shares", shares.select(key_of("shares")).to_series().to_list())


def put_ghosts(writer: BatchWriter, shares: pl.DataFrame, state: str) -> None:
    """Only what it takes to know their rows again: where they end, and their hashes."""
    ghosts = shares.group_by(_KEY).agg(
        pl.col("game_id", "number").last(),
        pl.max("last"),
        pl.col("contents").explode(),
    )
    flags = dict.fromkeys(("is_correction", "is_source", "starts", "ends"), False)
    nobody = pl.lit([], pl.List(pl.Int64))
    ghosts = _with_digests(ghosts.with_columns(**flags, name_ids=nobody, state=pl.lit(state)))
    drop_shares(writer, ghosts)
    writer.write("shares", ghosts)


def erase_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    """The ghosts keep the rest of these games from being stored as games of their own."""
    drop_shares(writer, shares)
    unnamed = shares.with_columns(game_id=pl.lit(None, pl.Int64), number=0)
    put_ghosts(writer, unnamed, "erased")
