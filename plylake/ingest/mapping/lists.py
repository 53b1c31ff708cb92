"""A row for each item of the lists, or objects, that a mapping names in `each` or `unnest`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from plylake.ingest.mapping import cells, expressions, nested
from plylake.ingest.mapping.rows import INDEX, KEY, OUTER_INDEX, Rows
from plylake.ingest.mapping.spec import Value
from plylake.ingest.mapping.values import flat, raw_cells
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError
from plylake.support.runs import lengths_of, nulls, places_in_runs

_JSON = ('["', "[{", "[[", '{"', "['")


def _collections(rows: Rows, raw: pl.Series, key: str) -> list[Any]:
    """Each cell as a list, an object or None."""
    texts = cells.as_text(flat(rows, raw, key))
    values, separator = nested.parsed(texts), rows.mapping.split
    plain = [each for each in values if isinstance(each, str)]
    if separator:
        between = None if separator == " " else separator
        for row, (text, value) in enumerate(zip(texts, values, strict=True)):
            # [TAG]ann|bob is two names.
            if isinstance(value, str) or (value is nested.BROKEN and not text.startswith(_JSON)):
                values[row] = text.split(between)
    elif plain and not any(isinstance(each, list | dict) for each in values):
        raise PlylakeError(
            f"`{key}` in the mapping needs a list, and {rows.scope.label} has "
            f"{excerpt(plain[0])}. If that is one, set `split` to the text between its items."
        )
    broken = [row for row, each in enumerate(values) if not isinstance(each, list | dict | None)]
    rows.reject(broken, [f"`{key}` is not a list"] * len(broken))
    return [each if isinstance(each, list | dict) else None for each in values]


def items_of(rows: Rows, lists: Mapping[str, pl.Series], key: str) -> Rows:
    """A row for each item of some lists that run in parallel. An empty list gives nulls."""
    lengths = {name: lengths_of(each) for name, each in lists.items()}
    longest = np.max(list(lengths.values()), axis=0)
    owners = np.repeat(np.arange(len(rows)), longest)
    columns = {INDEX: pl.Series(number := places_in_runs(longest, 1))}
    for name, each in lists.items():
        length = lengths[name]
        uneven = np.flatnonzero((length > 0) & (length < longest))
        reasons = [f"`{key}`: {name} has {length[i]} items, not {longest[i]}" for i in uneven]
        rows.reject(uneven, reasons)
        items = each.explode(empty_as_null=False, keep_nulls=False)
        if not len(items):
            items = nulls(len(owners), items.dtype).alias(name)
        elif len(items) != len(owners):
            index = number - 1
            places = pl.Series((np.cumsum(length) - length)[owners] + index)
            items = items.gather(places.set(pl.Series(index >= length[owners]), None))
        columns[name] = items
    return rows.items(owners, columns)


def _side_by_side(rows: Rows, named: Mapping[str, str], key: str) -> Rows:
    """Lists are paired by place. Objects are paired by the first one's keys."""
    lists: dict[str, pl.Series] = {}
    keys: list[list[str] | None] = [None] * len(rows)
    for name, text in named.items():
        column = rows.find(text, punctuation=True)
        raw = rows.coded(column) if column else raw_cells(rows, Value(column=text), key, "text").raw
        if isinstance(raw.dtype, pl.List | pl.Array):
            lists[name] = raw if raw.dtype == pl.List else raw.arr.to_list()
            continue
        values = _collections(rows, raw, key)
        for row, value in enumerate(values):
            if isinstance(value, dict):
                keys[row] = own = keys[row] or list(value)
                values[row] = [value.get(each) for each in own]
        lists[name] = nested.as_lists(values)
    if any(keys) or KEY not in rows.names:
        lists[KEY] = nested.as_lists(keys) if any(keys) else nulls(len(keys), pl.List(pl.String))
    return items_of(rows, lists, key)


def _starts_in(text: str, names: Mapping[str, str]) -> bool:
    with suppress(ValueError):  # not SQL, so a column
        for path in expressions.parse(text).paths:
            spelt = ".".join(map(str, path)) + "."
            if any(spelt.startswith(name + ".") for name in names):
                return True
    return False


def each_item(rows: Rows, named: Mapping[str, str], key: str) -> Rows:
    """A list that lies inside an earlier one's items, such as a team's players, is opened too."""
    outer: dict[str, str] = {}
    for name, text in named.items():
        if _starts_in(text, outer):
            break
        outer[name] = text
    items = _side_by_side(rows, outer, key)
    if len(outer) == len(named):
        return items
    inner = each_item(items, {n: text for n, text in named.items() if n not in outer}, key)
    owners = items.record_of_row[inner.record_of_row]
    around = items.frame[inner.record_of_row].rename({INDEX: OUTER_INDEX})
    index = pl.Series(np.arange(len(owners)) - np.searchsorted(owners, owners) + 1)
    return rows.items(owners, {**around.to_dict(), **inner.frame.to_dict(), INDEX: index})
