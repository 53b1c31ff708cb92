"""What the text under a mapping's key refers to: a column, a nested field, or SQL over them."""

import difflib
from collections.abc import Iterable

import polars as pl

from plylake.ingest.mapping import cells, expressions, nested
from plylake.ingest.mapping.computing import compute
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.expressions import Path
from plylake.ingest.mapping.rows import Cells, Rows
from plylake.ingest.readers.base import column_key
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest

_FIELDS_SAMPLED = 100


class MissingColumn(PlylakeError):
    key = ""


def _mistake(rows: Rows, key: str, problem: str) -> PlylakeError:
    return PlylakeError(f"`{key}` in the mapping: {rows.scope.label} {problem}")


def _spelt(path: Path) -> str:
    return ".".join(step if isinstance(step, str) else "" for step in path)


def _is_optional(rows: Rows, name: str) -> bool:
    names = (*rows.mapping.optional, *rows.scope.format.usual_columns)
    return column_key(name) in map(column_key, names)


def _missing(rows: Rows, key: str, what: str, name: str, names: Iterable[str]) -> PlylakeError:
    hint = " If some files lack it, list it under `optional`." * rows.scope.format.sparse
    error = MissingColumn(
        _mistake(rows, key, f"has no {what} {name!r}.{nearest(name, names)}{hint}")
    )
    error.key = key
    return error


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
        if rows.scope.found is None:
            continue
        if any(value is not nested.ABSENT for value in values):
            rows.scope.found.add((path, at))
        elif isinstance(step, str) and not (optional or (path, at) in rows.scope.found):
            holders = [each for each in before if each is not None and each is not nested.ABSENT]
            if holders:
                known = set(nested.field_names(holders[:_FIELDS_SAMPLED]))
                raise _missing(rows, key, f"{column!r} with a field", step, sorted(known))
    return Cells(nested.as_cells(values), _spelt(path))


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
    given = [_follow(rows, path, key) for path in expression.paths]
    try:
        return Cells(compute(rows, expression, given, key, kind), None)
    except ValueError as error:
        problem = f"does not suit {text!r}: {error} `types` sets a column's type."
        raise _mistake(rows, key, problem) from error
