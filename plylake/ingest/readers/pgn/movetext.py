"""The costly part of reading: the main line's moves, and what their comments say."""

import numpy as np
import polars as pl
import pyarrow as pa

from plylake.ingest import limits
from plylake.ingest.readers.base import FAULT
from plylake.ingest.readers.chunks import TOO_MANY_MOVES
from plylake.ingest.readers.pgn import endings, scanner
from plylake.ingest.readers.pgn.clocks import with_times
from plylake.ingest.readers.pgn.comments import READINGS, fields_in, from_whites_side
from plylake.ingest.readers.pgn.header import address, black_begins, tag
from plylake.ingest.spellings.annotations import SYMBOLS, VERDICT

LISTS = ("moves", "clock_ms", "think_ms", "eval", "mate")
LATE_COLUMNS = (*LISTS, "result", "game_address")
EARLY_RESULT = "the moves go on after the result"

_NO_MOVE = rf"^(?:\$.*|[1-9][0-9]*|{VERDICT}|ep)$"  # a glyph's number, a move's, or a remark
_GAME, _MOVE = pl.col("game"), pl.col("moves")


def _moves_in(words: pl.Series) -> pl.Series:
    """A list for each. Nothing but a comma or a symbol need stand between two moves."""
    plain = words.str.replace_all(r"e\.p\.?", " ").str.replace_all(r"\(([QRBN])\)", "=$1")
    parts = plain.str.extract_all(rf"\$[0-9]*|[^\s$.,…{SYMBOLS}]+")
    return parts.list.filter(~pl.element().str.contains(_NO_MOVE))


def _plies(texts: pl.Series) -> pl.DataFrame:
    """A row for each move and for the result, with the READINGS of the comments after it."""
    distinct, tokens, firsts = scanner.tokens(texts)
    is_comment = distinct.str.contains(r"^[{\[]")
    moves = _moves_in(distinct.set(is_comment, ""))
    sizes = moves.list.len().to_numpy().astype(np.int32)
    counts = sizes[tokens]
    before = np.cumulative_sum(counts, dtype=np.int32, include_initial=True)  # [token] plies
    shifts = (sizes.cumsum(dtype=np.int32) - sizes)[tokens] - before[:-1]
    places = shifts.repeat(counts) + np.arange(before[-1], dtype=np.int32)
    games = np.arange(len(texts), dtype=np.uint32).repeat(np.diff(before[firsts]))
    plies = pl.DataFrame({"game": games, "moves": moves.explode().drop_nulls()[pl.Series(places)]})
    plies = plies.with_columns(**{name: pl.lit(None, kind) for name, kind in READINGS.items()})
    follows_a_move = before[:-1] > before[firsts[:-1]].repeat(np.diff(firsts))
    for is_given, values in fields_in(distinct.set(~is_comment, None)):
        # Backwards, so that the first of a move's comments counts.
        giving = np.flatnonzero(is_given[tokens] & follows_a_move)[::-1]
        chosen = np.full(len(plies), len(distinct), np.uint32)
        chosen[before[giving] - 1] = tokens[giving]
        found = (each.extend_constant(None, 1)[pl.Series(chosen)] for each in values)
        plies = plies.with_columns(pl.coalesce(each.name, each) for each in found)
    return plies


def _without_markers(games: pl.DataFrame, plies: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The games with how their moves end, and the moves alone."""
    is_marker = plies["moves"].is_in(endings.MARKERS)
    markers = plies.select(_GAME, _MOVE, is_last=_GAME.ne_missing(_GAME.shift(-1))).filter(
        is_marker
    )
    ends = markers.group_by("game").agg(marker=_MOVE.last(), is_early=~pl.col("is_last").all())
    games = games.join(ends, "game", "left", maintain_order="left").with_columns(
        written=pl.when(pl.col("marker").is_not_null()).then(pl.coalesce("written", "marker"))
    )
    return games, plies.filter(~is_marker)


def _offsets(games: pl.DataFrame, plies: pl.DataFrame) -> np.ndarray:
    """[game + 1] its first ply."""
    return plies["game"].to_numpy().searchsorted(np.arange(len(games) + 1, dtype=np.uint32))


def _lists(values: pl.Series, offsets: np.ndarray) -> pl.Series:
    items = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    # Not NumPy's own memory, which Polars can deadlock in freeing while it pickles a frame.
    return pl.Series(values.name, pa.LargeListArray.from_arrays(offsets.tolist(), items))


def _checked(games: pl.DataFrame) -> pl.DataFrame:
    """A game with no result after its moves may have lost some, unless something shows its end."""
    count = _MOVE.list.len()
    is_whole = pl.col("says_it_ended") | (count == pl.col("ply_count"))
    # Othello's files give a score in the tag, and often nothing after the moves.
    is_dangling = pl.col("text").str.contains(r"\s[0-9]+\.*\s*$")
    expects_one = pl.col("is_promised") | (count == 0) | is_dangling
    is_open = pl.col("written").is_null() & expects_one & ~is_whole.fill_null(False)
    differ = pl.format("the Result tag says {}, but the moves end with {}", "stated", "written")
    fault = pl.coalesce(
        FAULT,
        pl.when(count > limits.MOVES_PER_GAME).then(pl.lit(TOO_MANY_MOVES)),
        pl.when("is_early").then(pl.lit(EARLY_RESULT)),
        pl.when("is_disputed").then(differ),
    )
    doubtful = games.filter(is_open | pl.col("is_strange"), fault.is_null())
    played = doubtful.select("game", "moves", "setup").iter_rows()
    has_ended = _GAME.is_in([game for game, *each in played if endings.ends_by_the_rules(*each)])
    return games.select(
        # Where the board gives the result, one in a spelling of the writer's own costs nothing.
        pl.when(~(has_ended & pl.col("is_strange"))).then("result"),
        pl.coalesce(fault, pl.when(is_open & ~has_ended).then(pl.lit(scanner.CUT))),
    )


def _numbered(rows: pl.DataFrame, plies: pl.DataFrame) -> pl.DataFrame:
    games = plies["game"].to_numpy()
    ply = np.arange(len(games)) - _offsets(rows, plies)[games]
    begins = rows.with_columns(begins=black_begins(rows))["begins"].to_numpy()
    return plies.with_columns(ply=ply, is_black=(ply & 1).astype(bool) ^ begins[games])


def finish(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds LATE_COLUMNS and FAULT. A game with a fault has empty lists."""
    texts, faults = scanner.main_lines(rows["movetext"].fill_null(""))
    games = rows.select(
        faults.alias(FAULT),
        game=pl.int_range(pl.len(), dtype=pl.UInt32),
        text=texts,
        stated=tag(rows, "Result"),
        setup=tag(rows, "FEN"),
        ply_count=tag(rows, "PlyCount").cast(pl.Int64, strict=False),
    ).pipe(endings.with_usual_endings)
    games, plies = _without_markers(games, _plies(games["text"]))
    games = games.with_columns(_lists(plies["moves"], _offsets(games, plies)))
    games = _checked(endings.with_verdicts(games))
    if games[FAULT].count():
        plies = plies.filter(games[FAULT].is_null()[plies["game"]])
    has_scores = plies["movers_eval"].count() or plies["movers_mate"].count()
    if has_scores or plies["clock_ms"].count() or plies["used_ms"].count():
        plies = _numbered(rows, plies)
    plies = with_times(rows, from_whites_side(plies) if has_scores else plies)
    offsets = _offsets(games, plies)
    lists = (_lists(plies[name], offsets) for name in LISTS)
    return rows.with_columns(*lists, *games, game_address=address(rows))
