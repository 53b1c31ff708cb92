"""An id for a record that has none: a hash of all of it, however its file was saved."""

import hashlib
import zlib
from contextlib import suppress

import numpy as np
import polars as pl

from plylake.ingest.mapping import cells
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.readers.base import column_key

_EXACT_BELOW = 2**53
_UNNAMED = ("column1", "unnamed0")  # the row numbers that pandas and R save


def _canonical(rows: Rows, name: str) -> pl.Series:
    raw, conventions = rows.column(name), rows.conventions(name)
    if isinstance(raw.dtype, pl.List) and not raw.dtype.inner.is_nested():
        raw = raw.cast(pl.List(pl.String)).list.join(" ")
    elif raw.dtype.is_nested() or raw.dtype in (pl.Binary, pl.Duration):
        raw = pl.Series([None if each is None else str(each) for each in raw.to_list()])
    mapping = conventions.mapping
    players = (text for key, text in mapping.references() if key.endswith("player"))
    if column_key(name) in map(column_key, players):  # `None` and `NA` are two people
        return cells.as_text(raw, mapping.missing)
    text = cells.present(raw, mapping.missing)
    kind = conventions.kind_of(raw, name)
    with suppress(cells.Ambiguous):  # the mapping need not settle a column that it never uses
        if kind in ("number", "flag", "time"):
            values = conventions.convert(raw, "time" if kind == "time" else "number", name)[0]
            if kind != "time":
                values = values.set((values.abs() >= _EXACT_BELOW).fill_null(False), None)
            text = cells.as_text(values).fill_null(text)
    return text.str.replace_all(r"\s{2,}|[\t\n]", " ")


def fingerprints(rows: Rows) -> pl.Series:
    names = sorted(rows.written, key=column_key)
    if not rows.mapping.columns:
        names = [name for name in names if column_key(name) not in _UNNAMED] or names
    fields = [pl.lit(f"{column_key(name)}=" + _canonical(rows, name)) for name in names]
    texts = pl.select(pl.concat_str(fields, separator="\0", ignore_nulls=True)).to_series()
    texts = texts.str.normalize("NFC")
    hashes = [hashlib.blake2b(text.encode(), digest_size=12).hexdigest() for text in texts]
    return pl.Series(hashes, dtype=pl.String)


def quick_hashes(rows: Rows) -> pl.Series:
    """Equal for records that are written alike. They hold only within one run."""
    hashes = np.zeros(len(rows), np.uint64)
    for name in rows.written:
        column = rows.column(name)
        own = column.hash(zlib.crc32(column_key(name).encode())).to_numpy()
        hashes += own * column.is_not_null().to_numpy() if column.has_nulls() else own
    return pl.Series(hashes)
