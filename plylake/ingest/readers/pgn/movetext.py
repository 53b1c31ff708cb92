"""The costly part of reading: the main line's moves, what their comments say, and how they end."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.ingest import limits
from plylake.ingest.readers.base import FAULT
from plylake.ingest.readers.chunks import TOO_MANY_MOVES
from plylake.ingest.readers.pgn import scanner
from plylake.ingest.readers.pgn.clocks import with_times
from plylake.ingest.readers.pgn.comments import READINGS, fields_in, from_whites_side
from plylake.ingest.readers.pgn.header import address, black_begins, tag
from plylake.ingest.readers.pgn.tokens import NO_MARKER, Meanings, Tokens, plies_in, tokens_in
from plylake.ingest.spellings import results
from plylake.ingest.spellings.annotations import SYMBOLS, VERDICT
from plylake.rules.registry import games_with, get_game
from plylake.rules.replay import FINISHED, Steps, replay
from plylake.support.coding import as_enum, distinct_rows
from plylake.support.runs import as_lists, lengths_of, nulls, places_in_runs
from plylake.support.texts import bytes_in

Points = tuple[float, float] | None

LISTS = ("moves", "clock_ms", "think_ms", "eval", "mate")
LATE_COLUMNS = (*LISTS, "result", "game_address")
EARLY_RESULT = "the moves go on after the result"
UNFINISHED = "*"
MARKERS = ("1-0", "0-1", "1/2-1/2", UNFINISHED)

_USUAL_END = r"[0-9#+}O!?)]\s+(?:1-0|0-1|1/2-1/2|\*)$"
TALLY = r"[0-9]{1,3}-[0-9]{1,3}"

_COMMENTS = r"(?:[\s.]|\{[^}]*\})*$"
# A plus and a minus in any other order are an annotator's verdict, unless the tag has them too.
_RESULT = (
    rf"(?:^|[\s}}#+!?])((?:{results.PATTERN}|{TALLY})(?:\s*(?i:ff?|forfeit|def))?"
    r"|\+[-:]-|-[-:]\+|\*)$"
)
_CASTLING = r"^0\W0$"
_WORDS = (
    r"(?i)(?:\s+(?:(?:white|black)\s+)?"
    r"(?:resigns|resigned|(?:check|stale)?mate|drawn?(?:\s+agreed)?)[.!]?)+\s*$"
)
_SAYS_IT_ENDED = (
    r"(?i)\b(?:resigns|resigned|draw agreed|game drawn|forfeits|(?:wins|won) (?:on|by))\b"
    r"[^{}]*\}?\s*$"
)
_TEXT, _STATED, _WRITTEN = pl.col("text"), pl.col("stated"), pl.col("written")
_NO_MOVE = rf"^(?:\$.*|[1-9][0-9]*|{VERDICT}|ep)$"  # a glyph's number, a move's, or a remark
_GAME, _MOVE = pl.col("game"), pl.col("moves")


def _with_usual_endings(games: pl.DataFrame) -> pl.DataFrame:
    """Moves an unusual result at the end of `text` to `written`, and leaves a star in its place.

    `stated` is the Result tag, which may be repeated there in any spelling.
    """
    body = pl.col("body")
    if (odd := games.filter(~_TEXT.str.contains(_USUAL_END))).is_empty():
        return games
    odd = odd.with_columns(body=_TEXT.str.replace(_COMMENTS, ""))
    repeated = body.str.ends_with(" " + _STATED) | body.str.ends_with("\n" + _STATED)
    found = body.str.extract(_RESULT)
    # 0-0 is castling, unless both players are stated to have lost.
    is_castling = found.str.contains(_CASTLING) & ~_STATED.str.contains(r"^0\W*0").fill_null(False)
    written = pl.when(repeated | (body == _STATED)).then(_STATED).when(~is_castling).then(found)
    moves = pl.when(_WRITTEN.is_null()).then("text").otherwise(body.str.strip_suffix(_WRITTEN))
    star = pl.when(_WRITTEN.is_null()).then(pl.lit("")).otherwise(pl.lit(f" {UNFINISHED}"))
    odd = odd.with_columns(written=written, says_it_ended=_TEXT.str.contains(_SAYS_IT_ENDED))
    mended = odd.select(
        "game", "written", "says_it_ended", text=moves.str.replace(_WORDS, " ") + star
    )
    return games.update(mended, on="game")


class Verdict(NamedTuple):
    result: str | None
    is_disputed: bool = False  # the tag and the end of the moves disagree
    is_promised: bool = False  # the tag is of a kind that is repeated after the moves
    is_strange: bool = False  # no known spelling


def _points(texts: set[str]) -> dict[str | None, Points]:
    """Of those that are results, with None for those that say there is none."""
    # Reading the other spellings takes longer than reading a thousand games.
    known: dict[str | None, Points] = {None: None, UNFINISHED: None, "1/2-1/2": (0.5, 0.5)}
    for text in filter(re.compile(TALLY).fullmatch, texts):
        first, second = map(float, text.split("-"))
        known[text] = first, second
    if others := list(texts - known.keys()):
        first_of, second_of = results.points(_TEXT)
        read = pl.DataFrame({"text": others}).with_columns(
            first=first_of, second=second_of, is_undecided=results.is_undecided(_TEXT)
        )
        for each, first, second, is_undecided in read.iter_rows():
            if is_undecided or first is not None:
                known[each] = None if is_undecided else (first, second)
    return known


def _verdict(stated: str | None, written: str | None, points: dict[str | None, Points]) -> Verdict:
    tag, end = points.get(stated), points.get(written)
    if tag is None:
        result = written if end or stated in points else stated
        return Verdict(result, is_strange=result not in points)
    if end is None:
        return Verdict(stated, is_promised=sum(tag) <= 1)
    if (sum(tag) > 1) != (sum(end) > 1):  # discs, and who won
        is_disputed = (tag[0] > tag[1], tag[0] < tag[1]) != (end[0] > end[1], end[0] < end[1])
        return Verdict(stated if sum(tag) > 1 else written, is_disputed)
    # PGN has no marker for an arbiter's 1/2-0 or 0-0, so the one after the moves says less.
    return Verdict(stated, is_disputed=tag != end and sum(tag) >= 1)


def _with_verdicts(games: pl.DataFrame) -> pl.DataFrame:
    """Adds a `Verdict` on the Result tag as `stated` and the end of the moves as `written`."""
    pairs, places = distinct_rows(games["stated", "written"])
    points = _points({each for pair in pairs.iter_rows() for each in pair if each is not None})
    schema = dict.fromkeys(Verdict._fields, pl.Boolean) | {"result": pl.String}
    verdicts = [_verdict(stated, written, points) for stated, written in pairs.iter_rows()]
    return games.hstack(pl.DataFrame(verdicts, schema, orient="row")[places])


def _ends_by_the_rules(moves: list[str], setup: str | None) -> bool:
    for game in map(get_game, games_with(lambda spec: spec.is_written_as_pgn)):
        with suppress(ValueError):
            steps = Steps.of_lists([[game.parse_move(move) for move in moves]])
            if not (replayed := replay(game, steps, game.position(setup))).faults:
                return bool(replayed.endings[0] == FINISHED)
    return False


def _moves_in(words: pl.Series) -> pl.Series:
    """A list for each. Nothing but a comma or a symbol need stand between two moves."""
    if bytes_in(words) & {*b".("}:
        words = words.str.replace_all(r"e\.p\.?", " ").str.replace_all(r"\(([QRBN])\)", "=$1")
    parts = words.str.extract_all(rf"\$[0-9]*|[^\s$.,…{SYMBOLS}]+")
    return parts.list.filter(~pl.element().str.contains(_NO_MOVE))


def _mended(games: pl.DataFrame, doubtful: np.ndarray) -> pl.DataFrame:
    """With the FAULT, the main line and a usual end for those games, which may have variations."""
    if not len(rows := doubtful.nonzero()[0]):
        return games
    texts, faults = scanner.main_lines(games["text"][rows])
    changes = games["text"].scatter(rows, texts), games[FAULT].scatter(rows, faults)
    return _with_usual_endings(games.with_columns(changes))


def _tokenised(games: pl.DataFrame) -> tuple[pl.DataFrame, Tokens]:
    """Most games have no variation and a usual end, and are gone through only once."""
    games = games.with_columns(written=pl.lit(None, pl.String), says_it_ended=False)
    is_unusual = ~games["text"].str.contains(_USUAL_END).to_numpy()
    tokens = tokens_in((mended := _mended(games, is_unusual))["text"])
    if (tokens.is_odd & ~is_unusual).any():
        tokens = tokens_in((mended := _mended(games, is_unusual | tokens.is_odd))["text"])
    return mended, tokens


def _plies(games: pl.DataFrame, tokens: Tokens) -> tuple[pl.DataFrame, pl.DataFrame, np.ndarray]:
    """The games with how their moves end, a row for each move, and [game + 1] its first.

    A move has the READINGS of the comments after it.
    """
    moves = _moves_in(tokens.texts.filter(~tokens.is_comment))
    words = moves.explode().drop_nulls()
    fields = list(fields_in(tokens.texts.set(~tokens.is_comment, None)))
    sizes = np.zeros(len(tokens.texts), np.uint32)
    sizes[~tokens.is_comment.to_numpy()] = lengths_of(moves)
    bits = np.zeros(len(sizes), np.uint64)
    for place, (is_given, _) in enumerate(fields):
        bits[is_given] |= 1 << place
    firsts = np.cumulative_sum(sizes, dtype=np.uint32, include_initial=True)
    found = plies_in(tokens, Meanings(firsts, words.is_in(MARKERS).to_numpy(), bits), len(fields))
    readings: dict[str, pl.Series] = {}
    for (_, values), comments in zip(fields, found.comments, strict=True):
        for each in values:
            own = each.extend_constant(None, 1).rechunk()[pl.Series(comments)]
            readings[each.name] = (
                readings[each.name].fill_null(own) if each.name in readings else own
            )
    unread = {name: nulls(len(found.words), kind) for name, kind in READINGS.items()}
    plies = pl.DataFrame({"moves": as_enum(words)[pl.Series(found.words)], **(unread | readings)})
    marker = words.gather(pl.Series(found.markers).replace(NO_MARKER, None))
    written = pl.when(marker.is_not_null()).then(pl.coalesce("written", marker))
    return games.with_columns(written=written, is_early=found.goes_on), plies, found.firsts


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
    if games.select((_WRITTEN.is_not_null() & ~pl.col("is_strange")).all()).item():
        return games.select("result", fault)
    doubtful = games.filter(is_open | pl.col("is_strange"), fault.is_null())
    played = doubtful.select("game", "moves", "setup").iter_rows()
    has_ended = _GAME.is_in([game for game, *each in played if _ends_by_the_rules(*each)])
    return games.select(
        # Where the board gives the result, one in a spelling of the writer's own costs nothing.
        pl.when(~(has_ended & pl.col("is_strange"))).then("result"),
        pl.coalesce(fault, pl.when(is_open & ~has_ended).then(pl.lit(scanner.CUT))),
    )


def _numbered(rows: pl.DataFrame, plies: pl.DataFrame, offsets: np.ndarray) -> pl.DataFrame:
    counts = np.diff(offsets)
    ply = places_in_runs(counts)
    begins = rows.with_columns(begins=black_begins(rows))["begins"].to_numpy()
    games = np.arange(len(rows), dtype=np.uint32).repeat(counts)
    is_black = (ply & 1).astype(bool) ^ begins.repeat(counts)
    return plies.with_columns(game=games, ply=ply, is_black=is_black)


def finish(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds LATE_COLUMNS and FAULT. A game with a fault has empty lists."""
    games = rows.select(
        pl.lit(None, pl.String).alias(FAULT),
        game=pl.int_range(pl.len(), dtype=pl.UInt32),
        text=pl.col("movetext").fill_null(""),
        stated=tag(rows, "Result"),
        setup=tag(rows, "FEN"),
        ply_count=tag(rows, "PlyCount").cast(pl.Int64, strict=False),
    )
    games, plies, offsets = _plies(*_tokenised(games))
    moves = as_lists(plies["moves"], offsets)
    games = _checked(_with_verdicts(games).with_columns(moves))
    if games[FAULT].count():
        counts, is_sound = np.diff(offsets), games[FAULT].is_null().to_numpy()
        plies = plies.filter(is_sound.repeat(counts))
        moves = as_lists(plies["moves"], offsets := np.append(0, (counts * is_sound).cumsum()))
    has_scores = plies["movers_eval"].count() or plies["movers_mate"].count()
    if has_scores or plies["clock_ms"].count() or plies["used_ms"].count():
        plies = _numbered(rows, plies, offsets)
    plies = with_times(rows, from_whites_side(plies) if has_scores else plies)
    lists = (as_lists(plies[name], offsets) for name in LISTS[1:])
    return rows.with_columns(moves, *lists, *games, game_address=address(rows))
