"""What comments say of a move: commands such as `[%clk 0:02:58]`, and the notes of engines."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.ingest.spellings.clocks import SECOND, milliseconds
from plylake.support.coding import distinct_rows

CHESSBASE_MATE = 30_000  # it writes a mate as 32767 centipawns, less the distance

READINGS = {
    "clock_ms": pl.Int64,
    "is_short": pl.Boolean,  # the clock is like 1:30, and has been read as minutes and seconds
    "elapsed_ms": pl.Int64,
    "used_ms": pl.Int64,  # by the mover, in the whole game so far
    "eval": pl.Float64,
    "mate": pl.Int32,
    "movers_eval": pl.Float64,
    "movers_mate": pl.Int32,
}
SHORT_CLOCK = "[0-9]{1,3}:[0-9]{1,2}"
_SCORE = r"[-+]?(?:M[0-9]{1,4}|[0-9]{1,6}\.[0-9]{2})"
ENGINES_SCORE = rf"[{{)\]]\s*(?:{_SCORE})/[0-9]{{1,3}}"

_DURATION = r"[0-9][^\]{}]{0,20}"
# ChessBase writes whole centipawns and then a comma. Others write pawns.
_EVALUATION = r"(#[-+]?[0-9]{1,6}|[-+]?[0-9]{1,6}(?:\.[0-9]+|[,\s\]]))"
_SECONDS = r"[0-9]{1,7}(?:\.[0-9]+)?"
_TIMED = rf"{_SECONDS}\s?m?s|[0-9]{{1,3}}(?::[0-9]{{2}}){{1,2}}|{_SECONDS}"
_WRITTEN = pl.col("written")


def duration(written: pl.Expr, unit: int = SECOND) -> pl.Expr:
    """In milliseconds. `unit` is that of a bare number."""
    bare = unit * written.str.strip_chars().cast(pl.Float64, strict=False)
    return pl.coalesce(bare.round(), milliseconds(written)).cast(pl.Int64, strict=False)


def _clock() -> dict[str, pl.Expr]:
    """Lichess's `%clkc` is in hundredths of a second."""
    hundredths = duration(_WRITTEN.str.strip_prefix("c"), SECOND // 100)
    is_short = _WRITTEN.str.contains(rf"^\s*{SHORT_CLOCK}\s*$")
    return {
        "clock_ms": pl.when(_WRITTEN.str.starts_with("c"))
        .then(hundredths)
        .otherwise(duration(_WRITTEN)),
        "is_short": pl.when(is_short).then(True),
    }


def _evaluation() -> dict[str, pl.Expr]:
    number = _WRITTEN.str.strip_chars("#,] \t\n").cast(pl.Float64, strict=False)
    is_mate, in_centipawns = _WRITTEN.str.starts_with("#"), _WRITTEN.str.ends_with(",")
    scaled = pl.when(number.abs() < CHESSBASE_MATE).then((number / 100).round(2))
    return {
        "eval": pl.when(in_centipawns).then(scaled).when(~is_mate).then(number),
        "mate": pl.when(is_mate).then(number),
    }


def _score(prefix: str) -> dict[str, pl.Expr]:
    """M5 counts the plies to mate with this move, and `mate` the winner's moves after it."""
    plies = _WRITTEN.str.extract("M([0-9]+)").cast(pl.Int32)
    sign = pl.when(_WRITTEN.str.starts_with("-")).then(-1).otherwise(1)
    return {
        f"{prefix}eval": _WRITTEN.cast(pl.Float64, strict=False),
        f"{prefix}mate": pl.when(plies > 1).then(sign * (plies // 2)),
    }


_ELAPSED = {"elapsed_ms": duration(_WRITTEN)}
# A pattern for each field, and the READINGS of its group. Where two give one, the earlier counts.
FIELDS = {
    rf"\[\s*%clk(c?\s*-?{_DURATION})\]": _clock(),
    rf"\[\s*%emt\s*({_DURATION})\]": _ELAPSED,
    rf"\[\s*%eval\s+{_EVALUATION}": _evaluation(),
    rf"\[\s*%egt\s*({_DURATION})\]": {"used_ms": duration(_WRITTEN)},
    # TCEC's named fields, some of which fastchess has too: {d=30, mt=41250, tl=1763750, wv=0.31}
    rf"\bmt=({_TIMED})": {"elapsed_ms": duration(_WRITTEN, 1)},
    rf"\b(?:tl|timeleft)=({_TIMED})": {"clock_ms": duration(_WRITTEN, 1)},
    rf"\bwv=([-+]?(?:M[0-9]{{1,4}}|{_SECONDS}))": _score(""),
    # Cute Chess, fastchess, XBoard and Arena: {+0.31/14 0.52s}, or the time alone.
    rf"[{{)\]]\s*({_SCORE})/[0-9]": _score("movers_"),
    rf"{ENGINES_SCORE},?\s+({_TIMED})\s*[,(}}a-zA-Z]": _ELAPSED,
    r"\{\s*((?:[0-9]+\.[0-9]+|[0-9]{1,3})s)\s*[,}]": _ELAPSED,
}


# Something that each of FIELDS cannot do without, and that is quick to look for.
_SIGNS = dict(
    zip(FIELDS, ("%clk", "%emt", "%eval", "%egt", "mt=", "=", "wv=", "/", "/", "s"), strict=True)
)


def fields_in(comments: pl.Series) -> Iterator[tuple[np.ndarray, list[pl.Series]]]:
    """For each of FIELDS that occurs: [comment] whether it has it, and its readings."""
    whole = comments.str.join("\n").item()
    present = [each for each in FIELDS if _SIGNS[each] in whole]
    found = pl.select(pl.lit(comments).str.extract(each).alias(each) for each in present)
    for written in (each for each in found if each.count()):
        readings, frame = FIELDS[written.name], written.to_frame("written")
        typed = {name: each.cast(READINGS[name]) for name, each in readings.items()}
        distinct, places = distinct_rows(frame)
        values = distinct.with_columns(**typed)
        given = [values[x][places] for x in readings if values[x].count()]
        yield written.is_not_null().to_numpy(), given


def from_whites_side(plies: pl.DataFrame) -> pl.DataFrame:
    """Puts the movers' own scores into `eval` and `mate`. `plies` has `game` and `is_black`."""
    score = pl.col("movers_eval")
    # Some programs turn the scores themselves. Then both players' agree on who is far ahead.
    lead = pl.when(score.abs() >= 1).then(score.sign())
    is_turned = (lead * lead.shift()).sum().over("game") > 0
    sign = pl.when(pl.col("is_black") & ~is_turned).then(-1).otherwise(1)
    is_given = pl.coalesce("eval", "mate").is_not_null()
    return plies.with_columns(
        # Adding zero turns minus zero into zero.
        pl.when(is_given).then(name).otherwise(sign * pl.col(f"movers_{name}") + 0).alias(name)
        for name in ("eval", "mate")
    )
