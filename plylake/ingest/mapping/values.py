"""A mapping's values on some rows. A cell that cannot be read rejects its record."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from plylake.ingest.mapping import cells
from plylake.ingest.mapping.conventions import Kind
from plylake.ingest.mapping.references import look_up
from plylake.ingest.mapping.rows import Cells, Rows
from plylake.ingest.mapping.spec import Value
from plylake.ingest.readers.base import POSITION
from plylake.ingest.spellings import figures, zones
from plylake.ingest.text import excerpt
from plylake.support.errors import PlylakeError

_ROUNDED_ID = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$"
_WANTED = {"number": "a number", "time": "a date", "flag": "true or false"}

# From text that is no plain value to the value itself, or to plainer text, where null is missing.
Spelling = Callable[[pl.Expr], pl.Expr]
_USUAL: dict[Kind, Spelling] = {
    "number": figures.plain,
    "time": zones.with_offset,
}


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
    if (bad := bad.fill_null(False)).any():
        reasons = [reason.replace("{}", excerpt(str(cell)), 1) for cell in shown.filter(bad)]
        rows.reject(bad.arg_true().to_numpy(), reasons)


def raw_cells(rows: Rows, value: Value, key: str, kind: Kind) -> Cells:
    if value.column is None:
        return Cells(pl.repeat(value.value, len(rows), dtype=pl.String, eager=True), None)
    with naming_the_row(rows):
        return look_up(rows, value.column, key, kind)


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


def converted(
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
        return converted(rows, Cells(mapped, None), key, kind, spelling)
    values = converted(rows, given, key, kind, spelling)
    if value.default is None:
        return values
    return values.fill_null(evaluate(rows, Value(value=value.default), key, kind, spelling))


def _as_an_id(text: pl.Series) -> pl.Series:
    """A dash is a gap, and pandas writes 7.0 for every 7 in a column that has one."""
    text = text.replace(["-", "--", "---", "–", "—"], None)
    return text.str.head(-2) if text.str.contains(r"^-?[0-9]+[.,]0$").all() else text


def identity(rows: Rows, parts: Sequence[Value], key: str) -> pl.Series:
    """One text for one or more columns. It is null if they all are."""
    texts = [_as_an_id(evaluate(rows, part, key, "text")) for part in parts]
    for text in texts:
        reason = f"`{key}` is {{}}: it has been rounded, so it no longer tells ids apart"
        refuse(rows, text.str.contains(_ROUNDED_ID), text, reason)
        reason = f"`{key}` is {{}}, which is a list or an object; name its items in `each`"
        refuse(rows, text.str.contains(r'^[\[{]"'), text, reason)
    if key.endswith("player"):  # as copied from a web page. The id is the same either way
        texts = [text.str.replace_many(["\u00a0", "\u202f"], [" ", " "]) for text in texts]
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
        days = converted(rows, Cells(text.set(~is_serial.fill_null(False), None), key), key, "time")
        text = days.dt.to_string("%Y-%m-%d").fill_null(text)
    for more in rest:
        text = text + (" " + more).fill_null("")
    return converted(rows, Cells(text, key), key, "time")
