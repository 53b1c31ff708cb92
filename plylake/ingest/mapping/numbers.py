"""Numbers as people write them: with a decimal point or comma, and with thousands marked."""

from collections.abc import Callable

import polars as pl

from plylake.ingest.mapping.cells import Ambiguous

_SPACERS = " '\u2019\u00a0\u202f"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}([{_OTHER[decimal]}{_SPACERS}][0-9]{{3}})+"
    return (
        f"^[-+\u2212]?(({grouped}|[0-9]+)([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?$"
    )


def is_number(text: pl.Series, decimal: str) -> pl.Series:
    return text.str.contains(_pattern(decimal))


def shown_mark(text: pl.Series) -> str | None:
    """The decimal mark that most cells can only be read with, if any."""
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
