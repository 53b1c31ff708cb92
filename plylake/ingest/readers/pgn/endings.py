"""How a game's record ends: its result, and whether any of it is missing."""

import re
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from plylake.ingest.spellings import results
from plylake.rules.registry import games_with, get_game
from plylake.rules.replay import FINISHED, Steps, replay

Points = tuple[float, float] | None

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


def with_usual_endings(games: pl.DataFrame) -> pl.DataFrame:
    """Moves an unusual result at the end of `text` to `written`, and leaves a star in its place.

    `stated` is the Result tag, which may be repeated there in any spelling.
    """
    body = pl.col("body")
    games = games.with_columns(written=pl.lit(None, pl.String), says_it_ended=False)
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


def with_verdicts(games: pl.DataFrame) -> pl.DataFrame:
    """Adds a `Verdict` on the Result tag as `stated` and the end of the moves as `written`."""
    pairs = games["stated", "written"].unique()
    points = _points({each for pair in pairs.iter_rows() for each in pair if each is not None})
    schema = dict.fromkeys(Verdict._fields, pl.Boolean) | {"result": pl.String}
    verdicts = [_verdict(stated, written, points) for stated, written in pairs.iter_rows()]
    pairs = pairs.hstack(pl.DataFrame(verdicts, schema, orient="row"))
    return games.join(pairs, ["stated", "written"], "left", maintain_order="left", nulls_equal=True)


def ends_by_the_rules(moves: list[str], setup: str | None) -> bool:
    for game in map(get_game, games_with(lambda spec: spec.is_written_as_pgn)):
        with suppress(ValueError):
            steps = Steps.of_lists([[game.parse_move(move) for move in moves]])
            if not (replayed := replay(game, steps, game.position(setup))).faults:
                return bool(replayed.endings[0] == FINISHED)
    return False
