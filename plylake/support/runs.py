"""Rows that are grouped already: each group is a run of rows that follow each other."""

import numpy as np
import polars as pl
import pyarrow as pa


def runs_of(*keys: pl.Series) -> np.ndarray:
    """[run + 1] Its first row."""
    opens = np.zeros(len(keys[0]) + 1, bool)
    opens[[0, -1]] = True
    for key in keys if len(keys[0]) > 1 else ():
        opens[1:-1] |= key[1:].ne_missing(key[:-1]).to_numpy()
    return opens.nonzero()[0]


def as_lists(values: pl.Series, offsets: np.ndarray) -> pl.Series:
    """A list for each run, with no copy."""
    if values.dtype == pl.Enum:
        lists = as_lists(values.to_physical(), offsets)
        return lists.list.eval(pl.element().cat.to(values.dtype))
    # Not NumPy's own memory, which Polars can deadlock in freeing while it pickles a frame.
    starts = pl.Series(offsets).extend_constant(0, 1).rechunk()[:-1].cast(pl.Int64).to_arrow()
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(values.name, pa.LargeListArray.from_arrays(starts, items))
