"""What the text under a mapping's key refers to: a column, a nested field, or SQL over them."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from plylake.ingest.mapping import cells, expressions, nested
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.expressions import Expression, Path
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.readers.base import column_key
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest

_FIELDS_SAMPLED = 100


class Cells(NamedTuple):
    raw: pl.Series
    column: str | None  # None for what the mapping made, which follows no file's conventions


def _mistake(rows: Rows, key: str, problem: str) -> PlylakeError:
    return PlylakeError(f"`{key}` in the mapping: {rows.scope.file.name} {problem}")


def _spelt(path: Path) -> str:
    return ".".join(step if isinstance(step, str) else "" for step in path)


def _is_optional(rows: Rows, name: str) -> bool:
    names = (*rows.scope.conventions.mapping.optional, *rows.scope.format.usual_columns)
    return column_key(name) in map(column_key, names)


def _missing(rows: Rows, key: str, what: str, name: str, names: Iterable[str]) -> PlylakeError:
    hint = " If some files lack it, list it under `optional`." * rows.scope.format.sparse
    return _mistake(rows, key, f"has no {what} {name!r}.{nearest(name, names)}{hint}")


def _root(rows: Rows, path: Path) -> tuple[str | None, Path]:
    """The column that a path starts in. Its name may have dots of its own."""
    for length in range(len(path), 0, -1):
        if all(isinstance(step, str) for step in path[:length]):
            name = _spelt(path[:length])
            if column := rows.find(name, punctuation=length > 1):
                return column, path[length:]
    return None, ()


def _follow(rows: Rows, path: Path, key: str) -> Cells:
    column, steps = _root(rows, path)
    optional = any(_is_optional(rows, _spelt(path[: at + 1])) for at in range(len(path)))
    if column is None:
        if optional:
            return Cells(pl.repeat(None, len(rows), dtype=pl.String, eager=True), None)
        name = _spelt(path) if any("." in each for each in rows.names) else str(path[0])
        raise _missing(rows, key, "column", name, rows.their_names)
    if not steps:
        return Cells(rows.column(column), column)
    values = rows.parsed(column)
    for at, step in enumerate(steps):
        if isinstance(step, tuple):
            names = cells.as_text(_follow(rows, step, key).raw)
            values = list(map(nested.child, values, names))
            continue
        before, values = values, [nested.child(value, step) for value in values]
        if any(value is not nested.ABSENT for value in values):
            rows.scope.found.add((path, at))
        elif isinstance(step, str) and not (optional or (path, at) in rows.scope.found):
            holders = [each for each in before if each is not None and each is not nested.ABSENT]
            if holders:
                known = set(nested.field_names(holders[:_FIELDS_SAMPLED]))
                raise _missing(rows, key, f"{column!r} with a field", step, sorted(known))
    return Cells(nested.as_cells(values), _spelt(path))


def _typed_lists(lists: pl.Series) -> pl.Series:
    items = lists.explode().drop_nulls()
    if items.dtype == pl.String and not items.str.contains(cells.ID).any():
        for kind in (pl.Int64(), pl.Float64()):
            if not items.cast(kind, strict=False).has_nulls():
                return lists.cast(pl.List(kind))
    return lists


def _typed(rows: Rows, given: Cells, ids_as: Kind) -> tuple[pl.Series, pl.Series | None]:
    """A column as what it mostly holds, and its cells that are something else."""
    raw, column = given
    if raw.dtype == pl.String and raw.count() and raw.str.starts_with("[").all():
        lists = nested.parsed(raw)
        if all(each is None or isinstance(each, list) for each in lists):
            raw = nested.as_lists(lists)
    if raw.dtype != pl.String:
        return (_typed_lists(raw) if isinstance(raw.dtype, pl.List) else raw), None
    conventions = rows.conventions(column)
    if (kind := conventions.kind_of(raw, column or "")) is None:
        return pl.repeat(None, len(raw), eager=True), None
    values, unread = conventions.convert(raw, ids_as if kind == "id" else kind, column)
    if values.dtype.is_float():  # whole numbers keep all their digits
        whole = cells.as_text(raw).cast(pl.Int64, strict=False)
        values = whole if whole.is_null().equals(values.is_null()) else values
    return values, unread


def _compute(rows: Rows, expression: Expression, text: str, key: str, kind: Kind) -> pl.Series:
    given = [_follow(rows, path, key) for path in expression.paths]
    if not len(rows):
        return pl.Series(dtype=pl.Null)
    # SQL needs types, and a text file has none. Comparing numbers as text would go wrong in
    # silence, so text comes first only where text is made and nothing is compared.
    ways: list[Kind | None] = ["text", None, "number"]
    if kind == "text" and not expression.compares:
        ways = [None, "text", "number"]
    attempts, errors = [], []
    for ids_as in ways:
        columns = [
            _typed(rows, each, ids_as) if ids_as else (_plain(rows, each), None) for each in given
        ]
        try:
            values, failed = expressions.run(expression, [each for each, _ in columns], len(rows))
        except ValueError as error:
            errors.append(str(error))
            continue
        attempts.append((values, failed, columns))
        if not failed.any() or values.count():
            attempts.reverse()
            break
    if not attempts:
        raise _mistake(
            rows, key, f"does not suit {text!r}: {errors[0]} `types` sets a column's type."
        )
    values, failed, columns = attempts[0]
    for (raw, column), (_, unread) in zip(given, columns, strict=True):
        if unread is not None:
            reasons = [
                f"{column} is {excerpt(each)}, unlike the rest" for each in raw.filter(unread)
            ]
            rows.reject(unread.arg_true().to_numpy(), reasons)
    rows.reject(failed.arg_true().to_numpy(), [f"the SQL for `{key}` fails"] * int(failed.sum()))
    return values


def _plain(rows: Rows, given: Cells) -> pl.Series:
    raw = given.raw
    if isinstance(raw.dtype, pl.List):
        return raw
    if raw.dtype == pl.String and raw.count() and raw.str.starts_with("[").all():
        return _typed(rows, given, "text")[0]
    return cells.as_text(raw, rows.scope.conventions.mapping.missing)


def look_up(rows: Rows, text: str, key: str, kind: Kind) -> Cells:
    """The cells that `text` stands for. `kind` is what they are wanted as."""
    if column := rows.find(text, punctuation=True):
        return Cells(rows.column(column), column)
    try:
        expression = expressions.parse(text)
    except ValueError as error:
        if rows.find(text) or _is_optional(rows, text):
            return _follow(rows, (text,), key)
        problem = f"has no column {text!r}.{nearest(text, rows.their_names)} As SQL: {error}."
        raise _mistake(rows, key, problem) from error
    if expression.is_a_path:
        return _follow(rows, expression.paths[0], key)
    if any(_root(rows, path)[0] is None for path in expression.paths):
        # `white-ratng` and `Time (s)` are SQL too, but were hardly meant to be.
        if rows.find(text) or _is_optional(rows, text):
            return _follow(rows, (text,), key)
        if difflib.get_close_matches(text, rows.their_names, cutoff=0.85):
            raise _missing(rows, key, "column", text, rows.their_names)
    return Cells(_compute(rows, expression, text, key, kind), None)
