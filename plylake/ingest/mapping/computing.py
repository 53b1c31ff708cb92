"""Giving columns the types that a mapping's SQL needs. A text file has none of its own."""

from typing import Literal

import polars as pl

from plylake.ingest.mapping import cells, expressions, nested
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.expressions import Expression
from plylake.ingest.mapping.rows import Cells, Rows
from plylake.ingest.text import excerpt

# As text; as what the column mostly holds; or that, with digits such as 007 as numbers too.
Way = Literal["text", "content", "number"]

_A_LIST = r"""^\[\s*(["'{\[\]0-9-]|[^\]]*,)"""  # and not a clan's tag, such as [ABC]


def _as_lists(rows: Rows, given: Cells) -> pl.Series | None:
    raw, column = given
    if raw.dtype == pl.String and raw.count() and raw.str.contains(_A_LIST).all():
        values = nested.parsed(raw)
        is_declared = rows.conventions(column).is_declared(column or "")
        if not is_declared and all(each is None or isinstance(each, list) for each in values):
            raw = nested.as_lists(values)
    if not isinstance(raw.dtype, pl.List):
        return None
    items = raw.explode().drop_nulls()
    if items.dtype == pl.String and not items.str.contains(cells.ID).any():
        for kind in (pl.Int64(), pl.Float64()):
            if not items.cast(kind, strict=False).has_nulls():
                return raw.cast(pl.List(kind))
    return raw


def _typed(rows: Rows, given: Cells, way: Way) -> tuple[pl.Series, pl.Series | None]:
    """The column's values, and where a cell is not of its type."""
    raw, column = given
    conventions = rows.conventions(column)
    if (lists := _as_lists(rows, given)) is not None:
        return lists, None
    if way == "text" and not raw.dtype.is_nested():
        return cells.as_text(raw, conventions.mapping.missing), None
    if raw.dtype != pl.String:
        return raw, None
    if (content := conventions.kind_of(raw, column or "")) is None:
        return pl.repeat(None, len(raw), eager=True), None
    kind: Kind = content if content != "id" else "number" if way == "number" else "text"
    values, unread = conventions.convert(raw, kind, column)
    if values.dtype.is_float():  # whole numbers keep all their digits
        whole = cells.as_text(raw).cast(pl.Int64, strict=False)
        values = whole if whole.is_null().equals(values.is_null()) else values
    return values, unread


def _likeliest(rows: Rows, expression: Expression, place: int, given: Cells, kind: Kind) -> Way:
    """As text, 10 would be below 9. As a number, patch 1.10 would be 1.1."""
    if place in expression.ordered:
        return "number"
    if place in expression.equal_to_text and given.raw.dtype == pl.String:
        content = rows.conventions(given.column).kind_of(given.raw, given.column or "")
        return "text" if content == "number" else "content"
    return "text" if kind == "text" and place not in expression.compared else "content"


def compute(
    rows: Rows, expression: Expression, given: list[Cells], key: str, kind: Kind
) -> pl.Series:
    """Raises ValueError if no choice of types suits the expression."""
    if not len(rows):
        return pl.Series(dtype=pl.Null)
    first = tuple(_likeliest(rows, expression, *each, kind) for each in enumerate(given))
    others: tuple[Way, ...] = ("content", "text", "number")
    chosen, errors = None, []
    for ways in dict.fromkeys([first, *((way,) * len(given) for way in others)]):
        columns = [_typed(rows, each, way) for each, way in zip(given, ways, strict=True)]
        try:
            values, failed = expressions.run(expression, [each for each, _ in columns], len(rows))
        except ValueError as error:
            errors.append(error)
            continue
        works = not failed.any() or values.count()
        if works or chosen is None:
            chosen = values, failed, columns
        if works:
            break
    if chosen is None:
        raise errors[0]
    values, failed, columns = chosen
    for (raw, column), (_, unread) in zip(given, columns, strict=True):
        if unread is not None:
            odd = [f"{column} is {excerpt(each)}, unlike the rest" for each in raw.filter(unread)]
            rows.reject(unread.arg_true().to_numpy(), odd)
    rows.reject(failed.arg_true().to_numpy(), [f"the SQL for `{key}` fails"] * int(failed.sum()))
    return values
