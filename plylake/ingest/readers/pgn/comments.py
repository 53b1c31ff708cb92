"""The commands that sites put in comments, such as `{ [%eval -0.3] [%clk 0:02:58] }`."""

import polars as pl

CHESSBASE_MATE = 300  # pawns: it writes a mate as 32767 centipawns, less the distance

_TEXT = pl.col("text")


def _milliseconds(command: str) -> pl.Expr:
    duration = r"[0-9]{1,6}(?::[0-9]{1,2}){0,2}(?:\.[0-9]+)?"
    parts = _TEXT.str.extract(rf"\[%{command}\s+({duration})\s*\]").str.split(":")
    hours, minutes, seconds = (
        parts.list.get(place, null_on_oob=True).cast(pl.Float64) for place in (-3, -2, -1)
    )
    total = 3600 * hours.fill_null(0) + 60 * minutes.fill_null(0) + seconds
    return (1000 * total).round().cast(pl.Int64)


def _pawns(texts: pl.Series) -> pl.Expr:
    number = r"[-+]?[0-9]{1,6}"
    pawns = _TEXT.str.extract(rf"\[%eval\s+({number}(?:\.[0-9]+)?)[\s,\]]").cast(pl.Float64)
    # ChessBase writes whole centipawns, and then the depth.
    chessbase = rf"\[%eval\s+{number},"
    if not texts.str.contains(chessbase).any():
        return pawns
    scaled = pl.when(pawns.abs() < 100 * CHESSBASE_MATE).then((pawns / 100).round(2))
    return pl.when(_TEXT.str.contains(chessbase)).then(scaled).otherwise(pawns)


def annotations(texts: pl.Series) -> dict[str, pl.Expr]:
    """Expressions over a move's `text`. Those that no game in `texts` needs cost nothing."""
    mate = _TEXT.str.extract(r"\[%eval\s+#([-+]?[0-9]{1,6})[\s,\]]").cast(pl.Int32)
    readers = {
        "clock_ms": ("[%clk", _milliseconds("clk"), pl.Int64),
        "elapsed_ms": ("[%emt", _milliseconds("emt"), pl.Int64),
        "eval": ("[%eval", _pawns(texts), pl.Float64),
        "mate": ("[%eval", mate, pl.Int32),
    }
    return {
        name: reader if texts.str.contains(mark, literal=True).any() else pl.lit(None, kind)
        for name, (mark, reader, kind) in readers.items()
    }
