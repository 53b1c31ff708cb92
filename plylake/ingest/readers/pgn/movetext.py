"""The costly part of reading: the main line's moves, and what their comments say."""

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.ingest.readers.base import FAULT
from plylake.ingest.readers.chunks import TOO_MANY_MOVES
from plylake.ingest.readers.pgn import endings
from plylake.ingest.readers.pgn.clocks import with_times
from plylake.ingest.readers.pgn.comments import annotated, arguments, from_whites_side
from plylake.ingest.readers.pgn.header import address, black_begins, tag
from plylake.ingest.readers.pgn.plain import plain_plies
from plylake.ingest.spellings.annotations import SYMBOLS, VERDICT

LISTS = {
    "moves": pl.String,
    "clock_ms": pl.Int64,
    "think_ms": pl.Int64,
    "eval": pl.Float64,
    "mate": pl.Int32,
}
LATE_COLUMNS = (*LISTS, "result", "game_address")

CUT = "the game is cut off: its moves do not end with a result"
BRACES = "the braces of a comment do not match"
PARENTHESES = "the parentheses of a variation do not match"
TOO_DEEP = f"variations are nested more than {limits.NESTING} deep"
STRAY_BRACKET = "a tag is cut off, or a square bracket is out of place"
EARLY_RESULT = "the moves go on after the result"

_MOVE = rf"[^\s{{$.,…{SYMBOLS}]+"
# What may stand between two moves. Rust has no lookahead, so a bare number takes its space.
_FILLER = (
    rf"(?:[\s.,…{SYMBOLS}]|\{{[^}}]*\}}|\$[0-9]*|[1-9][0-9]*[\s.…]|(?:{VERDICT}|ep)[\s{SYMBOLS}])*"
)
_SOUND_COMMENT = r"\{[^}]*\}"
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
        branching.with_columns(_TEXT.str.replace_all(r"([a-h][18])\(([QRBN])\)", "$1=$2"))
        .with_columns(_TEXT.str.extract_all(r"\{[^}]*\}?|;[^\n]*|[()]|[^{;()]+"))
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
    return games.update(main.select("game", "text", FAULT), on="game")


def _unnested(games: pl.DataFrame) -> pl.DataFrame:
    """A `{` in a comment means nothing, unless the game also has a `}` too many."""
    has_extra = _TEXT.str.contains(rf"^(?:[^{{}}]|{_SOUND_COMMENT})*\}}")
    flat = _TEXT.str.replace_all(r"(\{[^{}]*)\{([^{}]*)\}([^{}]*\})", "$1$2$3")
    return games.with_columns(text=pl.when(has_extra).then(flat).otherwise(_TEXT))


def _checked(games: pl.DataFrame) -> pl.DataFrame:
    odd = games.filter(~_TEXT.str.contains(rf"^(?:[^{{}}\[\]]|{_SOUND_COMMENT})*$"))
    if odd.is_empty():
        return games
    sound = rf"^(?:[^{{}}]|{_SOUND_COMMENT})*"
    fault = _first(
        (_TEXT.str.contains(rf"{sound}$"), STRAY_BRACKET),
        (_TEXT.str.contains(rf"{sound}\{{[^}}]*$"), CUT),
        (pl.lit(True), BRACES),
    )
    return games.update(odd.select("game", fault), on="game")


def _plies(games: pl.DataFrame) -> pl.DataFrame:
    """A row for each move and for the result. Its `text` runs on to the next."""
    spaced = _TEXT.str.replace_many(["{", "$", "e.p.", "e.p"], [" {", " $", " ", " "]) + "\n"
    return (
        games.lazy()
        .filter(_FAULT.is_null())
        .select("game", spaced.str.replace(f"^{_FILLER}", "").str.extract_all(_MOVE + _FILLER))
        .explode("text")
        .drop_nulls("text")
        .with_columns(moves=_TEXT.str.extract(f"^{_MOVE}", 0), **arguments(games["text"]))
        .collect(engine="streaming")
        .pipe(annotated)
    )


def _read(games: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The games with their faults and results as `written`, and the plies of the sound ones."""
    unusual = games.filter(~_TEXT.str.contains(endings.USUAL_END))
    if len(unusual):
        games = games.update(endings.with_usual_endings(_main_lines(_unnested(unusual))), on="game")
    plies, is_plain = plain_plies(games["text"])
    plies = plies.with_columns(text="moves")
    if not is_plain.all():
        others = _checked(_main_lines(_unnested(games.filter(pl.Series(~is_plain)))))
        plies = plies.merge_sorted(_plies(others).select(plies.columns), "game")
        games = games.update(others.select("game", FAULT), on="game")
    return games.drop("text"), plies


def _without_markers(games: pl.DataFrame, plies: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The games with the `count` of their moves and how those end, and the moves alone."""
    token, game = pl.col("moves"), pl.col("game")
    is_last, is_marker = game.ne_missing(game.shift(-1)), token.is_in(endings.MARKERS)
    ends = plies.select("game", "moves", "text").with_row_index("row").filter(is_last)
    ends = ends.select(
        "game",
        marker=pl.when(is_marker).then(token),
        count=pl.col("row").cast(pl.Int64).diff().fill_null(pl.col("row") + 1) - is_marker,
        dangling=_TEXT.str.contains(r"\s[0-9]+\.*\s*$"),
    )
    marked = plies.select(is_marker).to_series()
    early = plies["game"].filter(marked & ~plies.select(is_last).to_series())
    games = games.join(ends, "game", "left", maintain_order="left").with_columns(
        pl.col("count").fill_null(0),
        written=pl.when(pl.col("marker").is_not_null()).then(pl.coalesce("written", "marker")),
        early=game.is_in(early.implode()),
    )
    return games, plies.drop("text").filter(~marked)


def _with_ends_checked(
    rows: pl.DataFrame, games: pl.DataFrame, plies: pl.DataFrame
) -> pl.DataFrame:
    """A game with no result after its moves may have lost some, unless something shows its end."""
    count = pl.col("count")
    tags = rows.select("movetext", plies=tag(rows, "PlyCount"), setup=tag(rows, "FEN"))
    is_whole = pl.col("says_it_ended") | (count == tags["plies"].cast(pl.Int64, strict=False))
    # Othello's files give a score in the tag, and often nothing after the moves.
    expects_one = pl.col("is_promised") | (count == 0) | pl.col("dangling")
    is_open = pl.col("written").is_null() & expects_one & ~is_whole.fill_null(False)
    in_doubt = games.select(((is_open | pl.col("is_strange")) & _FAULT.is_null()).fill_null(False))
    if not in_doubt.to_series().any():
        return games
    doubtful = plies.filter(in_doubt.to_series()[plies["game"]]).group_by("game").agg("moves")
    ended = [
        game
        for game, moves in doubtful.iter_rows()
        if endings.ends_by_the_rules(moves, tags["setup"][game])
    ]
    has_ended = pl.col("game").is_in(ended)
    # Where the board gives the result, one in a spelling of the writer's own costs nothing.
    result = pl.when(~(has_ended & pl.col("is_strange"))).then("result")
    return games.with_columns(_first((is_open & ~has_ended, CUT)), result=result)


def _numbered(rows: pl.DataFrame, plies: pl.DataFrame) -> pl.DataFrame:
    games = plies["game"].to_numpy()
    ply = np.arange(len(games)) - np.searchsorted(games, np.arange(len(rows)))[games]
    begins = rows.with_columns(begins=black_begins(rows))["begins"].to_numpy()
    return plies.with_columns(ply=ply, is_black=(ply & 1).astype(bool) ^ begins[games])


def _lists(values: pl.Series, offsets: pa.Array) -> pl.Series:
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(values.name, pa.LargeListArray.from_arrays(offsets, items))


def finish(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds LATE_COLUMNS and FAULT. A game with a fault has empty lists."""
    games = rows.select(
        pl.lit(None, pl.String).alias(FAULT),
        game=pl.int_range(pl.len(), dtype=pl.UInt32),
        text=pl.col("movetext").fill_null(""),
        stated=tag(rows, "Result"),
        written=pl.lit(None, pl.String),
        says_it_ended=False,
    )
    games, plies = _without_markers(*_read(games))
    games = endings.with_verdicts(games)
    differ = pl.format("the Result tag says {}, but the moves end with {}", "stated", "written")
    games = games.with_columns(
        _first(
            (pl.col("count") > limits.MOVES_PER_GAME, TOO_MANY_MOVES),
            (pl.col("early"), EARLY_RESULT),
            (pl.col("is_disputed"), differ),
        )
    )
    games = _with_ends_checked(rows, games, plies)
    if games[FAULT].count():
        plies = plies.filter(games[FAULT].is_null()[plies["game"]])
    has_scores = plies["movers_eval"].count() or plies["movers_mate"].count()
    if has_scores or plies["clock_ms"].count() or plies["used_ms"].count():
        plies = _numbered(rows, plies)
    plies = with_times(rows, from_whites_side(plies) if has_scores else plies)
    offsets = pa.array(np.searchsorted(plies["game"].to_numpy(), np.arange(len(rows) + 1)))
    lists = (_lists(plies[name].cast(kind), offsets) for name, kind in LISTS.items())
    return rows.with_columns(*lists, *games.select("result", FAULT), game_address=address(rows))
