"""The costly part of reading: the main line's moves, and what their comments say."""

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.ingest.readers.base import FAULT
from plylake.ingest.readers.chunks import TOO_MANY_MOVES
from plylake.ingest.readers.pgn.clocks import think_ms
from plylake.ingest.readers.pgn.comments import annotated, arguments
from plylake.ingest.readers.pgn.dates import tag
from plylake.ingest.readers.pgn.plain import plain_plies

LISTS = {
    "moves": pl.String,
    "clock_ms": pl.Int64,
    "think_ms": pl.Int64,
    "eval": pl.Float64,
    "mate": pl.Int32,
}
LATE_COLUMNS = (*LISTS, "result")
DECIDED = ("1-0", "0-1", "1/2-1/2")
UNFINISHED = "*"
SPELLINGS = {
    **dict.fromkeys(("½-½", "½\u2013½", "1/2", "0.5-0.5"), "1/2-1/2"),
    **dict.fromkeys(("1\u20130", "1:0"), "1-0"),
    **dict.fromkeys(("0\u20131", "0:1"), "0-1"),
}

CUT = "the game is cut off: its moves do not end with a result"
BRACES = "the braces of a comment do not match"
PARENTHESES = "the parentheses of a variation do not match"
TOO_DEEP = f"variations are nested more than {limits.NESTING} deep"
STRAY_BRACKET = "a tag is cut off, or a square bracket is out of place"
EARLY_RESULT = "the moves go on after the result"

_SCORE = r"^[0-9]+-[0-9]+$"
_SYMBOLS = "!?‼⁇⁈⁉±∓∞⩲⩱□"
_MOVE = rf"[^\s{{$.…{_SYMBOLS}]+"
# What may stand between two moves. Rust has no lookahead, so a bare number takes its space.
_FILLER = (
    rf"(?:[\s.…{_SYMBOLS}]|\{{[^}}]*\}}|\$[0-9]*|[1-9][0-9]*[\s.…]"
    r"|(?:\+[-/=]+|-/?\+|=[/+∞]*|N|e\.p\.?)\s)*"
)
_TEXT, _FAULT = pl.col("text"), pl.col(FAULT)


def _first(*faults: tuple[pl.Expr, str | pl.Expr]) -> pl.Expr:
    reasons = (pl.when(test).then(pl.lit(r) if isinstance(r, str) else r) for test, r in faults)
    return pl.coalesce(_FAULT, *reasons).alias(FAULT)


def _main_lines(games: pl.DataFrame) -> pl.DataFrame:
    """The same games without their variations and `;` comments."""
    branching = games.filter(_TEXT.str.contains("[();]"))
    if branching.is_empty():
        return games
    step = (_TEXT == "(").cast(pl.Int32) - (_TEXT == ")").cast(pl.Int32)
    depth = pl.col("depth")
    is_aside = (depth > 0) | (_TEXT == ")") | _TEXT.str.starts_with(";")
    main = (
        branching.with_columns(_TEXT.str.extract_all(r"\{[^}]*\}?|;[^\n]*|[()]|[^{;()]+"))
        .explode("text")
        .with_columns(depth=step.cum_sum().over("game"), kept=_TEXT)
        .with_columns(kept=pl.when(is_aside).then(pl.lit(" ")).otherwise(_TEXT))
        .group_by("game")
        .agg(
            _FAULT.first(),
            text=pl.col("kept").str.join(""),
            deepest=depth.max(),
            unmatched=(depth.min() < 0) | (depth.last() > 0),
        )
        .with_columns(
            _first(
                (pl.col("deepest") > limits.NESTING, TOO_DEEP), (pl.col("unmatched"), PARENTHESES)
            )
        )
    )
    return games.update(main.select(games.columns), on="game")


def _checked(games: pl.DataFrame) -> pl.DataFrame:
    odd = games.filter(~_TEXT.str.contains(r"^(?:[^{}\[\]]|\{[^{}]*\})*$"))
    if odd.is_empty():
        return games
    fault = _first(
        (_TEXT.str.contains(r"^(?:[^{}]|\{[^{}]*\})*$"), STRAY_BRACKET),
        (_TEXT.str.contains(r"^(?:[^{}]|\{[^{}]*\})*\{[^{}]*$"), CUT),
        (pl.lit(True), BRACES),
    )
    return games.update(odd.select("game", fault), on="game")


def _plies(games: pl.DataFrame) -> pl.DataFrame:
    """A row for each move and for the result. Its `text` runs on to the next."""
    return (
        games.lazy()
        .filter(_FAULT.is_null())
        .select("game", _TEXT.str.replace(f"^{_FILLER}", "").str.extract_all(_MOVE + _FILLER))
        .explode("text")
        .drop_nulls("text")
        .with_columns(moves=_TEXT.str.extract(f"^{_MOVE}", 0), **arguments(games["text"]))
        .collect(engine="streaming")
        .pipe(annotated)
    )


def _result_faults() -> pl.Expr:
    stated, result = pl.col("stated"), pl.col("result")
    alike = (stated.is_in(DECIDED) == result.is_in(DECIDED)) & (result != UNFINISHED)
    is_known = stated.is_in(DECIDED) | stated.str.contains(_SCORE)
    # Othello's files give a score in the tag, and often no terminator.
    expects_one = stated.is_in(DECIDED) | (pl.col("count") == 0) | pl.col("dangling")
    return _first(
        (pl.col("count") > limits.MOVES_PER_GAME, TOO_MANY_MOVES),
        (pl.col("early"), EARLY_RESULT),
        (result.is_null() & expects_one, CUT),
        (
            is_known & alike & (stated != result),
            pl.format("the Result tag says {}, but the moves end with {}", stated, result),
        ),
    )


def _with_results(games: pl.DataFrame, plies: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The games with their `result`, and the plies of the sound ones without it."""
    token, game = pl.col("moves"), pl.col("game")
    is_last = game.ne_missing(game.shift(-1))
    is_result = token.is_in([*DECIDED, UNFINISHED, *SPELLINGS])
    # 0-0 is castling, unless it is the stated result of a double forfeit.
    is_score = token.str.contains(_SCORE) & ((token != "0-0") | (pl.col("stated") == "0-0"))
    ends = plies.select("game", "moves", "text").with_row_index("row").filter(is_last)
    ends = ends.select(
        "game",
        "moves",
        tokens=pl.col("row").cast(pl.Int64).diff().fill_null(pl.col("row") + 1),
        dangling=_TEXT.str.contains(r"\s[0-9]+\.*\s*$"),
    )
    early = plies["game"].filter(plies.select(is_result & ~is_last).to_series())
    games = (
        games.join(ends, "game", "left", maintain_order="left")
        .with_columns(result=pl.when(is_result | is_score).then(token.replace(SPELLINGS)))
        .with_columns(
            count=pl.col("tokens").fill_null(0) - pl.col("result").is_not_null(),
            early=game.is_in(early.implode()),
        )
        .with_columns(_result_faults())
    )
    is_sound = games[FAULT].is_null()[plies["game"]]
    has_result = pl.lit(games["result"].is_not_null()[plies["game"]])
    return games, plies.drop("text").filter(is_sound, ~(is_last & has_result))


def _read(texts: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `game` with its fault, and the plies of the sound ones."""
    games = texts.to_frame("text").with_row_index("game")
    games = games.with_columns(pl.lit(None, pl.String).alias(FAULT))
    plies, is_plain = plain_plies(texts)
    plies = plies.with_columns(text="moves")
    if is_plain.all():
        return games.drop("text"), plies
    others = games.filter(pl.Series(~is_plain)).with_columns(_TEXT + "\n")
    others = _checked(_main_lines(others))
    plies = plies.merge_sorted(_plies(others).select(plies.columns), "game")
    return games.drop("text").update(others.drop("text"), on="game"), plies


def _lists(values: pl.Series, offsets: pa.Array) -> pl.Series:
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(values.name, pa.LargeListArray.from_arrays(offsets, items))


def finish(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds LATE_COLUMNS and FAULT. A game with a fault has empty lists."""
    games, plies = _read(rows["movetext"].fill_null(""))
    stated = rows.with_columns(stated=tag(rows, "Result").replace(SPELLINGS))["stated"]
    games, plies = _with_results(games.with_columns(stated), plies)
    plies = plies.with_columns(think_ms=think_ms(rows, plies)).select(*LISTS, "game")
    offsets = pa.array(np.searchsorted(plies["game"].to_numpy(), np.arange(len(rows) + 1)))
    lists = (_lists(plies[name].cast(kind), offsets) for name, kind in LISTS.items())
    return rows.with_columns(*lists, *games.select("result", FAULT))
