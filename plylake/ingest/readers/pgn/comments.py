"""What comments say of a move: commands such as `[%clk 0:02:58]`, and the notes of engines."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from plylake.ingest.spellings.clocks import SECOND, milliseconds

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
ENGINES_SCORE = r"[{)\]]\s*([-+]?(?:M[0-9]{1,4}|[0-9]{1,6}\.[0-9]{2}))/[0-9]{1,3}"

_DURATION = r"[0-9][^\]{}]{0,20}"
# ChessBase writes whole centipawns and then a comma. Others write pawns.
_EVALUATION = r"(#[-+]?[0-9]{1,6}|[-+]?[0-9]{1,6}(?:\.[0-9]+|[,\s\]]))"
_SECONDS = r"[0-9]{1,7}(?:\.[0-9]+)?"
_TIMED = rf"{_SECONDS}\s?m?s|[0-9]{{1,3}}(?::[0-9]{{2}}){{1,2}}|{_SECONDS}"
_WRITTEN = pl.col("written")


class Field(NamedTuple):
    sign: str  # a quick test of whether a game may have it
    pattern: str
    readings: dict[str, pl.Expr]
    group: int = 1  # of the pattern, that holds what is written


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


COMMANDS = {
    "clk": Field("%clk", rf"\[\s*%clk(c?\s*-?{_DURATION})\]", _clock()),
    "emt": Field("%emt", rf"\[\s*%emt\s*({_DURATION})\]", {"elapsed_ms": duration(_WRITTEN)}),
    "eval": Field("%eval", rf"\[\s*%eval\s+{_EVALUATION}", _evaluation()),
}
# Where two give one reading, the earlier counts.
FIELDS = COMMANDS | {
    "egt": Field("%egt", rf"\[\s*%egt\s*({_DURATION})\]", {"used_ms": duration(_WRITTEN)}),
    # TCEC's named fields, some of which fastchess has too: {d=30, mt=41250, tl=1763750, wv=0.31}
    "mt": Field("mt=", rf"\bmt=({_TIMED})", {"elapsed_ms": duration(_WRITTEN, 1)}),
    "tl": Field(
        "tl=|timeleft=", rf"\b(?:tl|timeleft)=({_TIMED})", {"clock_ms": duration(_WRITTEN, 1)}
    ),
    "wv": Field("wv=", rf"\bwv=([-+]?(?:M[0-9]{{1,4}}|{_SECONDS}))", _score("")),
    # Cute Chess, fastchess, XBoard and Arena: {+0.31/14 0.52s}
    "score": Field(ENGINES_SCORE, ENGINES_SCORE, _score("movers_")),
    "time": Field(
        ENGINES_SCORE,
        rf"{ENGINES_SCORE},?\s+({_TIMED})\s*[,(}}a-zA-Z]",
        {"elapsed_ms": duration(_WRITTEN)},
        group=2,
    ),
    "time alone": Field(
        r"[0-9]s\s*[,}]",
        r"\{\s*((?:[0-9]+\.[0-9]+|[0-9]{1,3})s)\s*[,}]",
        {"elapsed_ms": duration(_WRITTEN)},
    ),
}


def arguments(texts: pl.Series, fields: Mapping[str, Field] = FIELDS) -> dict[str, pl.Expr]:
    """What a move's `text` gives to each field that may occur in the games' `texts`."""
    return {
        f"%{name}": pl.col("text").str.extract(field.pattern, field.group)
        for name, field in fields.items()
        if texts.str.contains(field.sign).any()
    }


def annotated(plies: pl.DataFrame) -> pl.DataFrame:
    """Turns the `arguments` into READINGS."""
    plies = plies.with_columns(**{name: pl.lit(None, kind) for name, kind in READINGS.items()})
    for name, field in FIELDS.items():
        if (column := f"%{name}") in plies.columns:
            # The same few thousand values come again and again, so each is read once.
            written = plies[column].alias("written").to_frame()
            distinct = written.unique().select(_WRITTEN, **field.readings)
            values = written.join(distinct, "written", "left", maintain_order="left")
            plies = plies.drop(column).with_columns(
                pl.coalesce(each, values[each].cast(READINGS[each])) for each in field.readings
            )
    return plies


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
