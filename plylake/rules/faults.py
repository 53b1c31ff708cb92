"""Why games cannot be stored."""

import polars as pl


class Faults(dict[int, str]):
    """By a game's row. A game keeps the first reason that it is given."""

    def note(self, rows: pl.DataFrame, bad: pl.Expr, reason: str | pl.Expr) -> None:
        """`rows` have `row`, and the columns that the expressions name."""
        if not rows.select(bad.any()).item():  # filtering would touch every column
            return
        text = pl.lit(reason) if isinstance(reason, str) else reason
        found = rows.filter(bad).unique("row", keep="first").select("row", reason=text)
        for row, why in found.iter_rows() if len(found) else ():
            self.setdefault(row, why)


def shown(column: str) -> pl.Expr:
    """A little of a cell, for a reason."""
    return '"' + pl.col(column).str.head(30).fill_null("") + '"'
