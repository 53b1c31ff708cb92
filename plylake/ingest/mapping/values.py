"""A mapping's values on some rows. A cell that cannot be read rejects its record."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import polars as pl

from plylake.ingest.mapping import cells, nested
from plylake.ingest.mapping.conventions import ROUNDED, Kind
from plylake.ingest.mapping.references import Cells, look_up
from plylake.ingest.mapping.rows import INDEX, KEY, Rows
from plylake.ingest.mapping.spec import Value
from plylake.ingest.readers.base import POSITION
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError

_WANTED = {"number": "a number", "time": "a date", "flag": "true or false"}


@contextmanager
def _naming_the_row(rows: Rows) -> Iterator[None]:
    try:
        yield
    except cells.Ambiguous as doubt:
        place = ""
        for name in rows.their_names:
            if name not in rows.late and (column := rows.column(name)).dtype == pl.String:
                found = (cells.as_text(column) == doubt.cell).arg_true()
                if len(found):
                    place = f", row {rows.column(POSITION)[found[0]]}, {name}"
                    break
        message = f"{rows.scope.file.name}{place}: {excerpt(doubt.cell)} {doubt.advice}."
        raise PlylakeError(message) from None


def refuse(rows: Rows, bad: pl.Series, shown: pl.Series, reason: str) -> None:
    """Reject the rows marked `bad`. `{}` in the reason takes the cell."""
    if (bad := bad.fill_null(False)).any():
        reasons = [reason.replace("{}", excerpt(str(cell)), 1) for cell in shown.filter(bad)]
        rows.reject(bad.arg_true().to_numpy(), reasons)


def raw_cells(rows: Rows, value: Value, key: str, kind: Kind) -> Cells:
    if value.column is None:
        return Cells(pl.repeat(value.value, len(rows), dtype=pl.String, eager=True), None)
    with _naming_the_row(rows):
        return look_up(rows, value.column, key, kind)


def _translated(rows: Rows, raw: pl.Series, value: Value, key: str) -> pl.Series:
    assert value.values is not None
    known = {given.strip().lower(): meant for given, meant in value.values.items()}
    text = raw.cast(pl.String).str.strip_chars().str.to_lowercase()
    # A spreadsheet turns 1 into 1.0, and true into TRUE.
    text = text.zip_with(text.is_in(list(known)).fill_null(True), text.str.replace(r"[.,]0$", ""))
    if value.default is None:
        given = cells.present(raw, rows.scope.conventions.mapping.missing).is_not_null()
        refuse(rows, given & ~text.is_in(list(known)), raw, f"`{key}` has no value for {{}}")
    meant = text.replace_strict(known, default=None, return_dtype=pl.String)
    unknown = ~text.is_in(list(known)).fill_null(False)
    return meant if value.default is None else meant.set(unknown, value.default)


def flat(rows: Rows, raw: pl.Series, key: str) -> pl.Series:
    if raw.dtype.is_nested() or raw.dtype in (pl.Binary, pl.Object):
        raise PlylakeError(
            f"`{key}` in the mapping needs one plain value, and {rows.scope.file.name} has "
            f"{raw.dtype} there. Pick an item, as in `x[1]`, or name the list in `each`."
        )
    if isinstance(raw.dtype, pl.Duration):
        return raw.dt.total_milliseconds()
    return raw


def converted(rows: Rows, given: Cells, key: str, kind: Kind) -> pl.Series:
    raw, column = given
    with _naming_the_row(rows):
        values, unread = rows.conventions(column).convert(flat(rows, raw, key), kind, column)
    if kind != "text":
        refuse(rows, unread, raw, f"`{key}` is {{}}, which is not {_WANTED[kind]}")
    return values


def evaluate(rows: Rows, value: Value, key: str, kind: Kind) -> pl.Series:
    given = raw_cells(rows, value, key, "text" if value.values else kind)
    if value.values is not None:
        mapped = _translated(rows, flat(rows, given.raw, key), value, key)
        return converted(rows, Cells(mapped, None), key, kind)
    values = converted(rows, given, key, kind)
    if value.default is None:
        return values
    return values.fill_null(evaluate(rows, Value(value=value.default), key, kind))


def _as_an_id(text: pl.Series) -> pl.Series:
    """A dash is a gap, and pandas writes 7.0 for every 7 in a column that has one."""
    text = text.replace("-", None)
    return text.str.head(-2) if text.str.contains(r"^-?[0-9]+[.,]0$").all() else text


def identity(rows: Rows, parts: Sequence[Value], key: str) -> pl.Series:
    """One text for one or more columns. It is null if they all are."""
    texts = [_as_an_id(evaluate(rows, part, key, "text")) for part in parts]
    for text in texts:
        reason = f"`{key}` is {{}}: a spreadsheet has rounded it, so it no longer tells ids apart"
        refuse(rows, text.str.contains(ROUNDED), text, reason)
    if len(texts) == 1:
        return texts[0]
    escaped = [pl.lit(text.str.replace_all(r"[\\|]", r"\$0").fill_null("")) for text in texts]
    any_given = pl.any_horizontal(pl.lit(text.is_not_null()) for text in texts)
    return pl.select(pl.when(any_given).then(pl.concat_str(escaped, separator="|"))).to_series()


def moment(rows: Rows, parts: Sequence[Value], key: str) -> pl.Series:
    """A time, from one column or from a date and a time of day."""
    if len(parts) == 1:
        return evaluate(rows, parts[0], key, "time")
    date, *rest = (evaluate(rows, part, key, "text") for part in parts)
    text = date.str.replace(r"[ T]00:00:00$", "")  # a spreadsheet's dates are at midnight
    for more in rest:
        text = text + (" " + more).fill_null("")
    return converted(rows, Cells(text, key), key, "time")


def _lists(rows: Rows, raw: pl.Series, key: str) -> tuple[pl.Series, pl.Series | None]:
    """Cells as lists, with the keys of those that are objects."""
    if isinstance(raw.dtype, pl.List | pl.Array):
        return raw.cast(pl.List(raw.dtype.inner)), None
    separator = rows.scope.conventions.mapping.split
    values = nested.parsed(cells.as_text(flat(rows, raw, key)))
    plain = [each for each in values if isinstance(each, str)]
    if separator:
        between = None if separator == " " else separator
        values = [each.split(between) if isinstance(each, str) else each for each in values]
    elif plain and not any(isinstance(each, list | dict) for each in values):
        raise PlylakeError(
            f"`{key}` in the mapping needs a list, and {rows.scope.file.name} has "
            f"{excerpt(plain[0])}. If that is one, set `split` to the text between its items."
        )
    broken = [row for row, each in enumerate(values) if not isinstance(each, list | dict | None)]
    rows.reject(broken, [f"`{key}` is not a list"] * len(broken))
    values = [each if isinstance(each, list | dict) else None for each in values]
    if not any(isinstance(each, dict) for each in values):
        return nested.as_lists(values), None
    objects = [
        each if isinstance(each, dict) else dict(enumerate(each or (), 1)) for each in values
    ]
    keys = nested.as_lists([list(each) for each in objects])
    return nested.as_lists([list(each.values()) for each in objects]), keys


def items_of(rows: Rows, lists: Mapping[str, pl.Series], key: str) -> Rows:
    """A row for each item of some lists that run in parallel. An empty list gives nulls."""
    lengths = {name: each.list.len().fill_null(0).to_numpy() for name, each in lists.items()}
    longest = np.max(list(lengths.values()), axis=0).astype(np.int64)
    owners = np.repeat(np.arange(len(rows)), longest)
    index = np.arange(len(owners)) - (np.cumsum(longest) - longest)[owners]
    columns = {INDEX: pl.Series(index + 1)}
    for name, each in lists.items():
        length = lengths[name].astype(np.int64)
        uneven = np.flatnonzero((length > 0) & (length < longest))
        reasons = [f"`{key}`: {name} has {length[i]} items, not {longest[i]}" for i in uneven]
        rows.reject(uneven, reasons)
        items = each.filter(pl.Series(length > 0)).explode()
        if len(items) != len(owners):
            places = pl.Series((np.cumsum(length) - length)[owners] + index)
            items = items.gather(places.set(pl.Series(index >= length[owners]), None))
        columns[name] = items
    return rows.items(owners, columns)


def each_item(rows: Rows, named: Mapping[str, str], key: str) -> Rows:
    lists = {}
    for name, text in named.items():
        raw = raw_cells(rows, Value(column=text), key, "text").raw
        lists[name], keys = _lists(rows, raw, key)
        if keys is not None:
            lists.setdefault(KEY, keys)
    if KEY not in lists and KEY not in rows.names:  # no cell here is an object, but others may be
        lists[KEY] = nested.as_lists([None] * len(rows))
    return items_of(rows, lists, key)
