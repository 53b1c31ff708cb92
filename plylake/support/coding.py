"""Millions of values that are only a few thousand different ones."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.support.jit import kernel
from plylake.support.texts import FEW

SLOT_BITS = 14


@kernel
def _number(values: np.ndarray, slots: np.ndarray, firsts: np.ndarray, places: np.ndarray) -> int:
    """`slots` are a power of two."""
    count, mask = 0, np.uint64(len(slots) - 1)
    for row, value in enumerate(values):
        slot = np.uint64(value) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & mask
        while slots[slot] and firsts[slots[slot] - np.uint32(1)] != value:
            slot = slot + np.uint64(1) & mask
        if not slots[slot]:
            if count == len(firsts):
                return -1
            firsts[count], count = value, count + 1
            slots[slot] = count
        places[row] = slots[slot] - 1
    return count


def frozen(values: np.ndarray, kind: type | None = None) -> np.ndarray:
    """Read-only, so that one kernel serves NumPy's arrays and Polars's."""
    (view := np.asarray(values, kind).view()).flags.writeable = False
    return view


def distinct_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And each value's place among them. It takes a fifth of the time that Arrow's does."""
    places, numbers = np.empty(len(values), np.uint32), frozen(values, np.int64)
    for bits in count(SLOT_BITS, 4):
        slots, firsts = np.zeros(2**bits, np.uint32), np.empty(2 ** (bits - 1), np.int64)
        if (found := _number(numbers, slots, firsts, places)) >= 0:
            break
    return firsts[:found], places


def distinct_texts(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """In the order that they come, and each row's place among them, which is null for a null."""
    if isinstance(texts.dtype, pl.Enum):
        return texts.dtype.categories, texts.to_physical()
    if len(texts) >= FEW and not texts.has_nulls():
        hashes, places = distinct_numbers(texts.hash().to_numpy().view(np.int64))
        (rows := np.empty(len(hashes), np.uint32))[places] = np.arange(len(places))
        if (distinct := texts[rows].alias(""))[numbered := pl.Series(places)].equals(texts):
            return distinct, numbered
    encoded = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest()).dictionary_encode()
    return pl.Series(encoded.dictionary), pl.Series(encoded.indices.view(pa.uint32()))


def distinct_rows(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The same for rows, by their hashes. To gather by the places is quicker than a join."""
    hashes, places = distinct_numbers(rows.hash_rows().to_numpy().view(np.int64))
    (lasts := np.empty(len(hashes), np.uint32))[places] = np.arange(len(places))
    return rows[lasts], pl.Series(places)


def as_enum(words: Sequence[str] | pl.Series) -> pl.Series:
    """To be gathered from."""
    texts = pl.Series(words, dtype=pl.String)
    return texts.cast(pl.Enum(texts.drop_nulls().unique(maintain_order=True)))
