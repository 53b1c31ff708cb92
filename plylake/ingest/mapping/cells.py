"""Cells as text, and the spellings of missing values and of yes and no."""

from collections.abc import Sequence

import polars as pl

_MANY = 100_000
_PADDING = " \t\r\n\u00a0\u200b\u202f\ufeff"

# `NA`, `None` and `null` are also a region and two user names, so in text they stay.
MISSING_TEXT = ("", "?", "N/A", "n/a", "#N/A", "NULL", "NaN", r"\N")
_MISSING = (*(each.lower() for each in MISSING_TEXT), "na", "n.a.", "null", "none", "nil", "nat")
_MISSING += ("-", "--", "–", "—", ".", "<na>", "(null)", "(blank)", "missing", "unknown")
_MISSING += ("inf", "-inf", "infinity", "-infinity", "unrated")
_MISSING += ("#div/0!", "#value!", "#num!", "#ref!")  # a spreadsheet's errors

ID = "^(0[0-9]+|[0-9]{19,})$"  # digits that would not survive as a number

YES, NO = ("true", "yes", "y", "t", "1", "1.0"), ("false", "no", "n", "f", "0", "0.0")


def _without(text: pl.Series, unwanted: pl.Series) -> pl.Series:
    return text.set(unwanted.fill_null(False), None) if unwanted.any() else text


def _tidied(text: pl.Series, missing: Sequence[str]) -> pl.Series:
    text = text.str.strip_chars(_PADDING)
    return _without(text, text.is_in([*MISSING_TEXT, *missing]))


def as_text(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    if cells.dtype.is_float():  # a whole number is the same id whatever its type
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    elif isinstance(cells.dtype, pl.Datetime):
        cells = cells.cast(pl.Datetime("us")).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    text = cells.cast(pl.String)
    # Millions of moves are a few thousand words, and mostly none of those needs a change.
    if len(text) > _MANY and (distinct := text.unique()).equals(_tidied(distinct, missing)):
        return text
    return _tidied(text, missing)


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
