"""Rows that are grouped already: each group is a run of rows that follow each other."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.support.jit import kernel

MANY = 100_000  # rows, which are worth a kernel


@lru_cache(maxsize=32)
def _nulls(room: int, kind: Any) -> pl.Series:
    return pl.Series(dtype=kind).clear(room)


def nulls(rows: int, kind: Any) -> pl.Series:
    """Task after task asks for them, so they share their memory."""
    return _nulls(1 << rows.bit_length(), kind).slice(0, rows)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """In one piece. `pl.concat` would copy in Polars's own thread, which all others wait for."""
    return pl.DataFrame([each.rechunk() for each in reduce(pl.DataFrame.vstack, frames)])


def runs_of(*keys: pl.Series) -> np.ndarray:
    """[run + 1] Its first row."""
    opens = np.zeros(len(keys[0]) + 1, bool)
    opens[[0, -1]] = True
    for key in keys if len(keys[0]) > 1 else ():
        opens[1:-1] |= key[1:].ne_missing(key[:-1]).to_numpy()
    return opens.nonzero()[0]


@kernel
def _count_up(lengths: np.ndarray, first: int, places: np.ndarray) -> None:
    at = 0
    for length in lengths:
        for place in range(length):
            places[np.uint64(at + place)] = first + place
        at += length


def places_in_runs(lengths: np.ndarray, first: int = 0, kind: type = np.int64) -> np.ndarray:
    """[row] Its place in its run, counted from `first`."""
    if (rows := lengths.sum()) < MANY:
        starts = np.cumsum(lengths) - lengths
        return np.asarray(np.arange(first, first + rows) - starts.repeat(lengths), kind)
    _count_up(lengths.astype(np.int64), first, places := np.empty(rows, kind))
    return places


def has_repeats(numbers: np.ndarray) -> bool:
    """NumPy sorts them in a third of the time that Polars takes to count them."""
    ordered = np.sort(numbers)
    return bool((ordered[1:] == ordered[:-1]).any())


def per_run(read: Callable[[pl.Series], pl.Series | None], cells: pl.Series) -> pl.Series | None:
    """`read(cells)`, for which a cell that repeats the one before is not read again."""
    if len(cells) < 2 or cells[0] != cells[1]:
        return read(cells)
    found = read(cells[(offsets := runs_of(cells))[:-1]])
    return None if found is None else found[np.arange(len(found)).repeat(np.diff(offsets))]


def as_lists(
    values: pl.Series, offsets: np.ndarray, is_given: pl.Series | None = None
) -> pl.Series:
    """A list for each run, with no copy. One that is not given is null."""
    if values.dtype == pl.Enum:
        lists = as_lists(values.to_physical(), offsets, is_given)
        return lists.list.eval(pl.element().cat.to(values.dtype))
    # Not NumPy's own memory, which Polars can deadlock in freeing while it pickles a frame.
    held = pa.allocate_buffer(8 * len(offsets))
    np.frombuffer(held, np.int64)[:] = offsets
    starts = pa.Array.from_buffers(pa.int64(), len(offsets), [None, held])
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    mask = None if is_given is None or is_given.all() else (~is_given).to_arrow()
    return pl.Series(values.name, pa.LargeListArray.from_arrays(starts, items, mask=mask))


def lengths_of(lists: pl.Series) -> np.ndarray:
    """[list] Zero for a null."""
    if not lists.count():
        return np.zeros(len(lists), np.int64)
    lengths = lists.list.len()
    return (lengths.fill_null(0) if lists.has_nulls() else lengths).to_numpy().astype(np.int64)


def items_in(lists: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The reverse: all the items, and [list + 1] its first among them."""
    offsets = np.cumulative_sum(lengths_of(lists), include_initial=True)
    return lists.explode(empty_as_null=False, keep_nulls=False), offsets
