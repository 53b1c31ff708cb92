"""How the table `shares` holds rows, whose columns depend on their mapping.

A share has all its rows' values in two lists, `numbers` and `texts`, one row after another. The
items of each column of lists follow in the same way, and in its own row a list stands as its length.
`layout` names the values, as JSON: `{PART: [NUMBERS, TEXTS]}`, where the rows themselves are "".
"""

import json
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from plylake.support.runs import as_lists

ROWS = ""
KINDS = {"numbers": pl.Float64(), "texts": pl.String()}
COLUMNS = ("layout", *KINDS)


def _fields(items: pl.Series) -> pl.DataFrame:
    return items.struct.unnest() if items.dtype == pl.Struct else items.to_frame("item")


def _parts(
    rows: pl.DataFrame, offsets: np.ndarray
) -> Iterator[tuple[str, pl.DataFrame, np.ndarray]]:
    """Each with where the shares begin in it."""
    lists = [each for each in rows if each.dtype == pl.List]
    yield ROWS, rows.with_columns(each.list.len() for each in lists), offsets
    for each in lists:
        firsts = np.cumulative_sum(
            each.list.len().fill_null(0).to_numpy(), dtype=np.int64, include_initial=True
        )
        yield (
            each.name,
            _fields(each.explode(empty_as_null=False, keep_nulls=False)),
            firsts[offsets],
        )


def packed(rows: pl.DataFrame, offsets: np.ndarray) -> pl.DataFrame:
    """COLUMNS for each share. Share n has the rows from `offsets[n]` to the next."""
    layout, lists = dict[str, list[list[str]]](), {name: list[pl.Series]() for name in KINDS}
    for part, values, firsts in _parts(rows, offsets):
        for name, kind in KINDS.items():
            own = [x for x in values if (x.dtype == pl.String) == (kind == pl.String)]
            layout.setdefault(part, []).append([each.name for each in own])
            if own:
                cells = pl.select(pl.concat_arr([pl.lit(x.to_physical().cast(kind)) for x in own]))
                lists[name].append(as_lists(cells.to_series().explode(), firsts * len(own)))
    joined = (
        pl.concat_list([*map(pl.lit, lists[name])] or [pl.lit([], pl.List(kind))]).alias(name)
        for name, kind in KINDS.items()
    )
    return pl.select(pl.repeat(json.dumps(layout), len(offsets) - 1).alias("layout"), *joined)


class _Unpacking:
    """Of shares with one layout."""

    def __init__(self, shares: pl.DataFrame) -> None:
        self._shares, self.layout = shares, json.loads(shares["layout"][0])
        self._taken = {name: np.zeros(len(shares), np.int64) for name in KINDS}

    def take(self, part: str, counts: np.ndarray, kinds: Mapping[str, pl.DataType]) -> pl.DataFrame:
        """The next part, which has so many rows in each share, with these columns."""
        found, total = {}, int(counts.sum())
        for name, fields in zip(KINDS, self.layout[part], strict=True):
            first, size = pl.Series(self._taken[name]), counts * len(fields)
            cells = pl.select(pl.lit(self._shares[name]).list.slice(first, pl.Series(size)))
            values = cells.to_series().explode(empty_as_null=False, keep_nulls=False)
            found |= {x: values.gather_every(len(fields), at) for at, x in enumerate(fields)}
            self._taken[name] = self._taken[name] + size
        nulls = pl.repeat(None, total, eager=True)
        return pl.DataFrame({name: _as(found.get(name, nulls), x) for name, x in kinds.items()})


def _as(values: pl.Series, kind: pl.DataType) -> pl.Series:
    return (values.cast(pl.Int64) if kind.is_temporal() else values).cast(kind, strict=False)


def unpacked(shares: pl.DataFrame, counts: pl.Series, like: pl.Schema) -> pl.DataFrame:
    """The rows of shares that have one layout, and so many each. What they lack is null."""
    unpacking, sizes = _Unpacking(shares), counts.to_numpy().astype(np.int64)
    lengths = {part: pl.Int64() for part in unpacking.layout if part != ROWS}
    rows = unpacking.take(ROWS, sizes, {**like, **lengths})
    for part in lengths:
        firsts = np.append(0, rows[part].fill_null(0).to_numpy().cumsum())
        kind = like[part].inner if isinstance(like.get(part), pl.List) else pl.String()  # type: ignore[attr-defined]
        fields = kind.to_schema() if isinstance(kind, pl.Struct) else {"item": kind}
        items = unpacking.take(part, np.diff(firsts[np.append(0, sizes.cumsum())]), fields)
        lists = as_lists(
            items.to_struct() if isinstance(kind, pl.Struct) else items["item"], firsts
        )
        rows = rows.with_columns(pl.when(pl.col(part).is_not_null()).then(lists).alias(part))
    return rows[like.names()]


def names_of_texts(layout: str, rows: int) -> list[str]:
    """The column of each of a share's first `texts`: those that are in no list."""
    names: list[str] = json.loads(layout)[ROWS][1]
    return names * rows
