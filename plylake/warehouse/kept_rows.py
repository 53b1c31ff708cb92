"""How the table `shares` holds rows, whose columns depend on their mapping.

A share has all its rows' values in `numbers` and `texts`, one row after another. The items of each
column of lists follow in the same way. In its own row a list stands as its length. `layout` names
the values, as JSON: `{PART: [NUMBERS, TEXTS]}`, where the rows themselves are "".

`numbers` has eight bytes for each, little-endian: a float, an integer for the hashes that stand for
a hidden `name`, or NULL. Parquet takes four times as long over a list of them.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.support.jit import kernel
from plylake.support.runs import as_lists, items_in, places_in_runs
from plylake.warehouse.redaction import AS_A_SEAL, SEALED

ROWS = ""
COLUMNS = ("layout", "numbers", "texts")
NULL = 0x7FF8_0000_0000_07A2  # a NaN that no arithmetic gives

_WORD = np.dtype("<i8")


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


@kernel
def _weave(cells: np.ndarray, firsts: np.ndarray, filled: np.ndarray, out: np.ndarray) -> None:
    for share in range(len(filled)):
        at = np.uint64(filled[share])
        for row in range(np.uint64(firsts[share]), np.uint64(firsts[share + 1])):
            for column in range(len(cells)):
                out[at], at = cells[column, row], at + np.uint64(1)
        filled[share] = at


def _woven(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[pa.Buffer, np.ndarray]:
    """Each part's [column, row] cells and first rows of shares, as words and the shares' first."""
    offsets = np.sum([firsts * len(cells) for cells, firsts in parts], axis=0)
    out, filled = pa.allocate_buffer(_WORD.itemsize * offsets[-1]), offsets[:-1].copy()
    for cells, firsts in parts:
        _weave(cells, np.array(firsts, np.int64), filled, np.frombuffer(out, _WORD))
    return out, offsets


def _words(columns: list[pl.Series], rows: int) -> np.ndarray:
    words = np.empty((len(columns), rows), _WORD)
    for own, column in zip(words, columns, strict=True):
        values = column.to_physical()
        (own if column.name in SEALED else own.view(float))[:] = (
            values.fill_null(strategy="zero") if values.has_nulls() else values
        ).to_numpy()
        if values.has_nulls():
            own[values.is_null().to_numpy()] = NULL
    return words


def packed(rows: pl.DataFrame, offsets: np.ndarray) -> pl.DataFrame:
    """COLUMNS for each share. Share n has the rows from `offsets[n]` to the next."""
    layout, words, places, texts = {}, [], [], pl.Series(dtype=pl.String)
    for part, values, firsts in _parts(rows, offsets):
        numbers = [x for x in values if x.dtype not in (pl.String, pl.Null)]
        own = [x for x in values if x.dtype == pl.String]
        layout[part] = [[x.name for x in each] for each in (numbers, own)]
        words.append((_words(numbers, len(values)), firsts))
        cells = np.arange(len(texts), len(texts) + len(own) * len(values))
        places.append((cells.reshape(len(own), len(values)), firsts))
        texts = pl.concat([texts, *own])
    (data, starts), (order, firsts) = _woven(words), _woven(places)
    buffers = [None, pa.array(starts * _WORD.itemsize).buffers()[1], data]
    return pl.select(
        layout=pl.lit(json.dumps(layout, separators=(",", ":"))),
        numbers=pl.Series(pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)),
        texts=as_lists(texts.rechunk()[np.frombuffer(order, _WORD).astype(np.uint32)], firsts),
    )


def _number(name: str, words: np.ndarray) -> pl.Series:
    values = pl.Series(words if name in SEALED else words.view(float))
    return values.set(pl.Series(words == NULL), None)


class _Unpacking:
    """Of shares with one layout."""

    def __init__(self, shares: pl.DataFrame) -> None:
        self.layout = json.loads(shares["layout"][0])
        self._words = np.frombuffer(b"".join(shares["numbers"]), _WORD)
        self._texts, firsts = items_in(shares["texts"])
        sizes = shares["numbers"].bin.size().to_numpy().astype(np.int64) // _WORD.itemsize
        self._next = [sizes.cumsum() - sizes, firsts[:-1]]  # of each share's words and texts

    def take(self, part: str, counts: np.ndarray, kinds: Mapping[str, Any]) -> pl.DataFrame:
        """The next part, which has so many rows in each share, with these columns."""
        found, total = dict[str, pl.Series](), int(counts.sum())
        within = places_in_runs(counts)
        for is_text, fields in enumerate(self.layout[part]):
            starts = self._next[is_text].repeat(counts) + within * len(fields)
            for at, name in enumerate(fields):
                own = starts + at
                found[name] = self._texts[own] if is_text else _number(name, self._words[own])
            self._next[is_text] = self._next[is_text] + counts * len(fields)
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
    (numbers, texts), words = layout.pop(ROWS), np.frombuffer(share["numbers"], _WORD)
    names: list[str] = texts * rows
    for part, (_, fields) in layout.items():
        lengths = words[numbers.index(part) :: len(numbers)][:rows]
        names += fields * int(np.nansum(lengths.view(float)))
    return names
