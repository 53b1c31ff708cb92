"""A mapping's values on some rows. A cell that cannot be read rejects its record.

The text under a key is a column, a nested field, or SQL over them. A text file has no types of its
own, so its columns are given those that the SQL needs.
"""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from string import digits
from typing import Literal

import polars as pl

from plylake.ingest.mapping import cells, expressions, nested
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.expressions import Expression, Path
from plylake.ingest.mapping.rows import Cells, Rows
from plylake.ingest.mapping.spec import Value
from plylake.ingest.readers.base import POSITION, column_key
from plylake.ingest.spellings import figures, zones
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.support.runs import nulls
from plylake.support.texts import Edges, bytes_in

# As text; as what the column mostly holds; or that, with digits such as 007 as numbers too.
Way = Literal["text", "content", "number"]

_A_LIST = r"""^\[\s*(["'{\[\]0-9-]|[^\]]*,)"""  # and not a clan's tag, such as [ABC]
_FIELDS_SAMPLED = 100
_ROUNDED_ID = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$"
_ODD_ID = r"^(?:[-–—\[{]|[0-9]+[.,eE])"  # as every one begins that `identity` changes or refuses
_WANTED = {"number": "a number", "time": "a date", "flag": "true or false"}

# From text that is no plain value to the value itself, or to plainer text, where null is missing.
Spelling = Callable[[pl.Expr], pl.Expr]
_USUAL: dict[Kind, Spelling] = {"number": figures.plain, "time": zones.with_offset}


def _as_lists(rows: Rows, given: Cells) -> pl.Series | None:
    raw, column = given
    has_brackets = raw.dtype == pl.String and raw.count() and (raw[0] or "[").startswith("[")
    if has_brackets and raw.str.contains(_A_LIST).all():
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


def _compute(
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
    if failed.any():
        rows.reject(
            failed.arg_true().to_numpy(), [f"the SQL for `{key}` fails"] * int(failed.sum())
        )
    return values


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
    problem = f"has no {what} {name!r}.{nearest(name, names)}{hint}"
    error = MissingColumn(_mistake(rows, key, problem))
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
            return Cells(nulls(len(rows), pl.String), None)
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


@lru_cache(maxsize=256)
def _is_nearly(text: str, *names: str) -> bool:
    return bool(difflib.get_close_matches(text, names, cutoff=0.85))


def _look_up(rows: Rows, text: str, key: str, kind: Kind) -> Cells:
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
        if _is_nearly(text, *rows.their_names):
            raise _missing(rows, key, "column", text, rows.their_names)
    given = [_follow(rows, path, key) for path in expression.paths]
    try:
        return Cells(_compute(rows, expression, given, key, kind), None)
    except ValueError as error:
        problem = f"does not suit {text!r}: {error} `types` sets a column's type."
        raise _mistake(rows, key, problem) from error


@contextmanager
def naming_the_row(rows: Rows) -> Iterator[None]:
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
        message = f"{rows.scope.label}{place}: {excerpt(doubt.cell)} {doubt.advice}."
        raise PlylakeError(message) from None


def refuse(rows: Rows, bad: pl.Series, shown: pl.Series, reason: str) -> None:
    """Reject the rows marked `bad`. `{}` in the reason takes the cell."""
    if bad.any():
        bad = bad.fill_null(False)
        shown = cells.as_text(shown) if shown.dtype.is_float() else shown
        reasons = [reason.replace("{}", excerpt(str(cell)), 1) for cell in shown.filter(bad)]
        rows.reject(bad.arg_true().to_numpy(), reasons)


def raw_cells(rows: Rows, value: Value, key: str, kind: Kind) -> Cells:
    if value.column is None:
        return Cells(pl.repeat(value.value, len(rows), dtype=pl.String, eager=True), None)
    with naming_the_row(rows):
        return _look_up(rows, value.column, key, kind)


def _translated(rows: Rows, raw: pl.Series, value: Value, key: str) -> pl.Series:
    assert value.values is not None
    known = {given.strip().lower(): meant for given, meant in value.values.items()}
    text = raw.cast(pl.String).str.strip_chars().str.to_lowercase()
    # A spreadsheet turns 1 into 1.0, and true into TRUE.
    text = text.zip_with(text.is_in(list(known)).fill_null(True), text.str.replace(r"[.,]0$", ""))
    if value.default is None:
        given = cells.present(raw, rows.mapping.missing).is_not_null()
        refuse(rows, given & ~text.is_in(list(known)), raw, f"`{key}` has no value for {{}}")
    meant = text.replace_strict(known, default=None, return_dtype=pl.String)
    unknown = ~text.is_in(list(known)).fill_null(False)
    return meant if value.default is None else meant.set(unknown, value.default)


def flat(rows: Rows, raw: pl.Series, key: str) -> pl.Series:
    if raw.dtype.is_nested() or raw.dtype in (pl.Binary, pl.Object):
        raise PlylakeError(
            f"`{key}` in the mapping needs one plain value, and {rows.scope.label} has "
            f"{raw.dtype} there. Pick an item, as in `x[1]`, or name the list in `each`."
        )
    if isinstance(raw.dtype, pl.Duration):
        return raw.dt.total_milliseconds()
    return raw


def _converted(
    rows: Rows, given: Cells, key: str, kind: Kind, spelling: Spelling | None = None
) -> pl.Series:
    """Spellings come second, since a record's fingerprint must not change as they are added to."""
    raw, column = given
    convert, spelling = rows.conventions(column).convert, spelling or _USUAL.get(kind)
    with naming_the_row(rows):
        values, unread = convert(flat(rows, raw, key), kind, column)
        if spelling and unread.any():
            text = cells.as_text(raw)
            distinct = text.filter(unread).unique()
            meant = distinct.to_frame().select(spelling(pl.first())).to_series()
            if meant.dtype == pl.String:
                values, unread = convert(text.replace(distinct, meant), kind, column)
            else:
                values = values.fill_null(text.replace_strict(distinct, meant, default=None))
                unread &= values.is_null()
    if kind != "text":
        refuse(rows, unread, raw, f"`{key}` is {{}}, which is not {_WANTED[kind]}")
    return values


def evaluate(
    rows: Rows, value: Value, key: str, kind: Kind, spelling: Spelling | None = None
) -> pl.Series:
    given = raw_cells(rows, value, key, "text" if value.values else kind)
    if value.values is not None:
        mapped = _translated(rows, flat(rows, given.raw, key), value, key)
        return _converted(rows, Cells(mapped, None), key, kind, spelling)
    values = _converted(rows, given, key, kind, spelling)
    if value.default is None:
        return values
    return values.fill_null(evaluate(rows, Value(value=value.default), key, kind, spelling))


def words(rows: Rows, value: Value, key: str) -> pl.Series:
    """The same for text, which stays an Enum if the reader gave one and no word has to change."""
    is_plain = value.values is None and value.default is None
    if is_plain and value.column and (column := rows.find(value.column, punctuation=True)):
        kind = (coded := rows.coded(column)).dtype
        missing = rows.conventions(column).mapping.missing
        if isinstance(kind, pl.Enum) and cells.as_text(x := kind.categories, missing).equals(x):
            return coded
    return evaluate(rows, value, key, "text")


def _as_an_id(text: pl.Series) -> pl.Series:
    """A dash is a gap, and pandas writes 7.0 for every 7 in a column that has one."""
    text = text.replace(["-", "--", "---", "–", "—"], None)
    return text.str.head(-2) if text.str.contains(r"^-?[0-9]+[.,]0$").all() else text


def identity(rows: Rows, parts: Sequence[Value], key: str) -> pl.Series:
    """One text for one or more columns. It is null if they all are."""
    texts = [evaluate(rows, part, key, "text") for part in parts]
    for place, text in enumerate(texts):
        signs = ".,eE" if (edges := Edges(text)).may_begin(*digits) else ""
        may_be_odd = edges.may_begin(*"-–[{") or (signs and bytes_in(text) & {*signs.encode()})
        if not (may_be_odd and text.str.contains(_ODD_ID).any()):
            continue
        texts[place] = text = _as_an_id(text)
        reason = f"`{key}` is {{}}: it has been rounded, so it no longer tells ids apart"
        refuse(rows, text.str.contains(_ROUNDED_ID), text, reason)
        reason = f"`{key}` is {{}}, which is a list or an object; name its items in `each`"
        refuse(rows, text.str.contains(r'^[\[{]"'), text, reason)
    if key.endswith("player"):  # as copied from a web page. The id is the same either way
        spaces = ["\u00a0", "\u202f"]
        texts = [
            x if cells.is_visible_ascii(x) else x.str.replace_many(spaces, [" "] * 2) for x in texts
        ]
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
    if (is_serial := text.str.contains("^[2-7][0-9]{4}$")).any():  # a spreadsheet's day number
        days = _converted(
            rows, Cells(text.set(~is_serial.fill_null(False), None), key), key, "time"
        )
        text = days.dt.to_string("%Y-%m-%d").fill_null(text)
    for more in rest:
        text = text + (" " + more).fill_null("")
    return _converted(rows, Cells(text, key), key, "time")
