"""How the table `shares` holds rows, whose columns depend on their mapping.

A share has all its rows' values in three lists, one row after another: `numbers`, `texts`, and the
`hashes` that stand for a hidden `name`. The items of each column of lists follow in the same way.
In its own row a list stands as its length. `layout` names the values, as JSON:
`{PART: [NUMBERS, TEXTS, HASHES]}`, where the rows themselves are "".
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from plylake.support.runs import as_lists, items_in
from plylake.warehouse.redaction import AS_A_SEAL, SEALED

ROWS = ""
KINDS = {"numbers": pl.Float64(), "texts": pl.String(), "hashes": pl.Int64()}
COLUMNS = ("layout", *KINDS)


def _list_for(column: pl.Series) -> str:
    return (
        "hashes" if column.name in SEALED else "texts" if column.dtype == pl.String else "numbers"
    )


def _fields(items: pl.Series) -> pl.DataFrame:
    return items.struct.unnest() if items.dtype == pl.Struct else items.to_frame("item")


def _parts(
    rows: pl.DataFrame, offsets: np.ndarray
) -> Iterator[tuple[str, pl.DataFrame, np.ndarray]]:
    """Each with where the shares begin in it."""
    lists = [each for each in rows if each.dtype == pl.List]
    yield ROWS, rows.with_columns(each.list.len() for each in lists), offsets
    for each in lists:
        items, firsts = items_in(each)
        yield each.name, _fields(items), firsts[offsets]


def _woven(parts: list[tuple[list[pl.Series], np.ndarray]], kind: pl.DataType) -> pl.Series:
    """A list for each share, from each part's columns and where the shares begin in them."""
    offsets = np.sum([firsts * len(columns) for columns, firsts in parts], axis=0)
    places, filled, taken = np.empty(offsets[-1], np.uint32), offsets[:-1], 0
    for columns, firsts in parts:
        width, counts, rows = len(columns), np.diff(firsts), np.arange(firsts[-1], dtype=np.uint32)
        starts = (filled - firsts[:-1] * width).repeat(counts) + rows * width
        for place in range(width):
            places[place:][starts] = rows + np.uint32(taken)
            taken += len(rows)
        filled = filled + counts * width
    cells = [x.to_physical().cast(kind) for columns, _ in parts for x in columns]
    return as_lists(pl.concat([pl.Series(dtype=kind), *cells], rechunk=True)[places], offsets)


def packed(rows: pl.DataFrame, offsets: np.ndarray) -> pl.DataFrame:
    """COLUMNS for each share. Share n has the rows from `offsets[n]` to the next."""
    parts, layout, lists = list(_parts(rows, offsets)), dict[str, list[list[str]]](), {}
    for name, kind in KINDS.items():
        chosen = []
        for part, values, firsts in parts:
            own = [x for x in values if _list_for(x) == name]
            layout.setdefault(part, []).append([each.name for each in own])
            chosen.append((own, firsts))
        lists[name] = _woven(chosen, kind)
    return pl.DataFrame(lists).select(pl.lit(json.dumps(layout)).alias("layout"), *KINDS)


class _Unpacking:
    """Of shares with one layout."""

    def __init__(self, shares: pl.DataFrame) -> None:
        self._shares, self.layout = shares, json.loads(shares["layout"][0])
        self._taken = {name: np.zeros(len(shares), np.int64) for name in KINDS}

    def take(self, part: str, counts: np.ndarray, kinds: Mapping[str, Any]) -> pl.DataFrame:
        """The next part, which has so many rows in each share, with these columns."""
        found, total = dict[str, pl.Series](), int(counts.sum())
        for name, fields in zip(KINDS, self.layout[part], strict=True):
            first, size = pl.Series(self._taken[name]), counts * len(fields)
            cells = pl.select(
                pl.lit(self._shares[name]).list.slice(pl.lit(first), pl.lit(pl.Series(size)))
            )
            values = cells.to_series().explode(empty_as_null=False, keep_nulls=False)
            found |= {x: values.gather_every(len(fields), at) for at, x in enumerate(fields)}
            self._taken[name] = self._taken[name] + size
        if found.keys() >= {*SEALED}:
            found["name"] = pl.DataFrame(found).select(pl.coalesce("name", AS_A_SEAL)).to_series()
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


def names_of_texts(share: Mapping[str, Any]) -> list[str]:
    """The column or the field of each of its `texts`."""
    layout, rows = json.loads(share["layout"]), len(share["contents"])
    numbers, texts, _ = layout.pop(ROWS)
    names: list[str] = texts * rows
    for part, (_, fields, _) in layout.items():
        lengths = share["numbers"][numbers.index(part) :: len(numbers)][:rows]
        names += fields * int(sum(filter(None, lengths)))
    return names
