"""Changes to the table `shares`, which has each log's rows of a game that has several.

The key index leaves them out, so callers say which the source has. `drafted` are the keys that an
earlier mapping of the same run has written. Those stay, since they are not committed.
"""

from collections.abc import Sequence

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


def _prepared(shares: pl.DataFrame, drafted: Sequence[pl.DataFrame]) -> pl.DataFrame:
    shares = conformed("shares", shares.with_columns(digest=pl.lit(0, pl.Int64)))
    if drafted:
        shares = shares.join(
            pl.concat(drafted), STORED["shares"].key, "anti", maintain_order="left"
        )
    parts = shares.with_columns(_summed(x) for x in shares if x.dtype == pl.List)
    return shares.with_columns(digest=parts.hash_rows().reinterpret(signed=True))


def put_shares(
    writer: BatchWriter, shares: pl.DataFrame, stored: pl.DataFrame, drafted: Sequence[pl.DataFrame]
) -> None:
    """In place of any that differ among `stored`, which has all that the lake has of their ids."""
    shares, key = _prepared(shares, drafted), STORED["shares"].key
    if len(stored):
        shares = shares.join(stored, [*key, "digest"], "anti", maintain_order="left")
        drop_shares(writer, stored.join(shares, key, "semi"))
    writer.write("shares", shares)


def drop_shares(writer: BatchWriter, shares: pl.DataFrame) -> None:
    writer.drop("shares", shares.select(key_of("shares")).to_series().to_list())


def put_ghosts(
    writer: BatchWriter, shares: pl.DataFrame, state: str, drafted: Sequence[pl.DataFrame]
) -> None:
    """Only what it takes to know their rows again: where they end, and their hashes."""
    ghosts = shares.group_by(_KEY).agg(
        pl.col("game_id", "number").last(),
        pl.max("last"),
        pl.col("contents").explode(),
    )
    flags = dict.fromkeys(("is_correction", "is_source", "starts", "ends"), False)
    nobody = pl.lit([], pl.List(pl.Int64))
    ghosts = _prepared(ghosts.with_columns(**flags, name_ids=nobody, state=pl.lit(state)), drafted)
    drop_shares(writer, ghosts)
    writer.write("shares", ghosts)


def erase_shares(
    writer: BatchWriter, shares: pl.DataFrame, drafted: Sequence[pl.DataFrame] = ()
) -> None:
    """The ghosts keep the rest of these games from being stored as games of their own."""
    drop_shares(writer, shares)
    unnamed = shares.with_columns(game_id=pl.lit(None, pl.Int64), number=0)
    put_ghosts(writer, unnamed, "erased", drafted)
