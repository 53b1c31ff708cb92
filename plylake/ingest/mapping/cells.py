"""Cells as text, and as people write missing values, yes and no, and numbers."""

import math
from collections.abc import Callable, Sequence

import polars as pl

from plylake.support.texts import Edges, as_floats, bytes_in

_PADDING = " \t\r\n\u00a0\u200b\u202f\ufeff"

# `NA`, `None` and `null` are also a region and two user names, so in text they stay.
MISSING_TEXT = ("", "?", "N/A", "n/a", "#N/A", "NULL", "NaN", r"\N")
_MISSING = (*(each.lower() for each in MISSING_TEXT), "na", "n.a.", "null", "none", "nil", "nat")
_MISSING += ("-", "--", "–", "—", ".", "<na>", "(null)", "(blank)", "missing", "unknown")
_MISSING += ("inf", "-inf", "infinity", "-infinity", "unrated")
_MISSING += ("#div/0!", "#value!", "#num!", "#ref!")  # a spreadsheet's errors

ID = "^(0[0-9]+|[0-9]{19,})$"  # digits that would not survive as a number

YES, NO = ("true", "yes", "y", "t", "1", "1.0"), ("false", "no", "n", "f", "0", "0.0")

_SPACERS = " '\u2019\u00a0\u202f"
_OTHER = {".": ",", ",": "."}


def _without(text: pl.Series, unwanted: pl.Series) -> pl.Series:
    return text.set(unwanted.fill_null(False), None) if unwanted.any() else text


def is_visible_ascii(text: pl.Series) -> bool:
    return all(ord("!") <= each <= ord("~") for each in bytes_in(text))


def _tidied(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    if not text.count():
        return text
    edges, words = Edges(text), [*MISSING_TEXT, *missing]
    if edges.may_begin(*_PADDING) or edges.may_end(*_PADDING):
        text = text.str.strip_chars(_PADDING)
    elif not (words := list(filter(edges.may_be, words))):
        return text
    return _without(text, text.is_in(words))


def plain_numbers(cells: pl.Series, missing: Sequence[str]) -> pl.Series | None:
    """The values, if every cell is empty or a number as programs write them."""
    numbers = as_floats(cells)
    are_finite = math.isfinite(numbers.sum())  # which is quicker than asking each
    is_plain = are_finite and numbers.null_count() == cells.null_count()
    return numbers if is_plain and not (missing and cells.is_in(missing).any()) else None


def as_text(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    if cells.dtype.is_float():  # a whole number is the same id whatever its type
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    elif isinstance(cells.dtype, pl.Datetime):
        cells = cells.cast(pl.Datetime("us")).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return _tidied(cells.cast(pl.String), missing)


def present(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Text that should be a number, a time or a flag, with every spelling of nothing as null."""
    text = as_text(cells, missing)
    return _without(text, text.str.to_lowercase().is_in(_MISSING))


def flags(text: pl.Series) -> pl.Series:
    word = pl.first().str.to_lowercase()
    flag = pl.when(word.is_in(YES)).then(True).when(word.is_in(NO)).then(False)
    return text.to_frame().select(flag.alias(text.name)).to_series()


class Ambiguous(Exception):
    """Cells that could be read in two ways. Only the mapping can say which."""

    def __init__(self, cell: str, advice: str) -> None:
        self.cell, self.advice = cell, advice


def _pattern(decimal: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}([{_OTHER[decimal]}{_SPACERS}][0-9]{{3}})+"
    return (
        f"^[-+\u2212]?(({grouped}|[0-9]+)([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"
    )


def is_number(text: pl.Series, decimal: str) -> pl.Series:
    return text.str.contains(_pattern(decimal))


def shown_mark(text: pl.Series) -> str | None:
    """The decimal mark that most cells can only be read with, if any."""
    if (text := text.filter(text.str.contains_any([".", ","]))).is_empty():
        return None
    point, comma = is_number(text, "."), is_number(text, ",")
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if not lead else "." if lead > 0 else ","


def decimal_mark(text: pl.Series, separator: str, of_file: Callable[[], str | None]) -> str | None:
    """A delimited column's decimal mark, or None while nothing depends on it."""
    if mark := shown_mark(text):
        return mark
    doubtful = text.filter(text.str.contains("[.,]") & is_number(text, ".") & is_number(text, ","))
    if doubtful.is_empty():
        return None
    if mark := of_file():
        return mark
    # Spreadsheets write semicolons just where the comma is the decimal mark.
    # And a program that pads 1.5 to 1.500 would not write a bare 980.
    padded = doubtful.str.ends_with("0").any() and text.str.contains("^[0-9]{2,3}$").any()
    if separator != ";" and not padded and not doubtful.str.contains(",", literal=True).any():
        return "."
    cell = doubtful[0]
    raise Ambiguous(
        cell,
        f"could be {cell.replace(',', '.')} or {cell.replace(',', '').replace('.', '')}. "
        'Set `decimal` in the mapping to "." or ","',
    )


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Null where the text is no number."""
    marks = [*_SPACERS, _OTHER[decimal]]
    plain = text.str.replace_many([*marks, decimal, "\u2212"], [""] * len(marks) + [".", "-"])
    sound = pl.when(is_number(text, decimal)).then(plain.cast(pl.Float64, strict=False))
    return pl.select(sound).to_series()
