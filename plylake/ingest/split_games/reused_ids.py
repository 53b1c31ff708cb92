"""Signs that the rows which one log has under an id are two games."""

from datetime import timedelta

import polars as pl

from plylake.ingest.mapping.records import ORDER
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.readers.base import POSITION
from plylake.ingest.split_games.spool import LOG
from plylake.support.runs import has_repeats

LONGEST_GAME = timedelta(days=30)
PAUSE = timedelta(hours=6)  # between two games, unless they took a tenth as long

_SHARE = ["game", LOG]
_GOES_ON = pl.col("game") == pl.col("game").shift()
_WORDS = r"^\p{L}(\p{Ll}{2,}|\p{Lu}{2,})[0-9]*$| "  # in other names, case may part two accounts

_FAR_APART = "the game's rows are dated over a month apart: add to `id` if they are two games"
_AGAIN = "its `ply` starts again: add to `id` if these are two games"
_STRANGERS = "its players all change part-way: add to `id` if these are two games, or map `ply`"
_PAUSED = "its moves stop for hours and go on: add to `id` if these are two games, or map `ply`"
_DECIDED = "it has winners and losers in two places: add to `id` for two games, or map `team`"
_TWICE = "a player has two rows in this game: add to `id`, or map `seat` for self-play"


def _games_with(rows: pl.DataFrame, sign: pl.Expr) -> pl.DataFrame:
    """A cheap sign spares most games the dear test."""
    return rows.join(rows.filter(sign), "game", "semi", maintain_order="left")


def _has_a_player_twice(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    name, results = pl.col("name"), [key for key in ("score", "place") if getattr(mapping, key)]
    rows = rows.drop_nulls("name")
    alike = rows.select(name.str.to_lowercase().hash() + pl.col("game").hash()).to_series()
    if not has_repeats(alike.to_numpy()):
        return rows["game"].clear()
    rows = rows.filter(alike.is_duplicated())
    is_a_word = name.str.contains(_WORDS) if mapping.ignore_case is None else mapping.ignore_case
    name = pl.when(is_a_word).then(name.str.to_lowercase()).otherwise(name)
    if mapping.agent:
        name += pl.col("is_agent").fill_null(False).cast(pl.String)
    twice = pl.len().over("game", name) > 1
    if mapping.team:  # a bot may play itself, or be its own teammate, but then with one result
        twice = pl.struct(name, *results).n_unique().over("game", name, "team") > 1
    return rows.filter(twice)["game"]


def _is_far_apart(rows: pl.DataFrame) -> pl.Series:
    if not rows.select(
        (_GOES_ON & (pl.col("played_at").diff() != timedelta()).fill_null(True)).any()
    ).item():
        return rows["game"].clear()
    spans = rows.group_by("game").agg(span=pl.max("played_at") - pl.min("played_at"))
    return spans.filter(pl.col("span") > LONGEST_GAME)["game"]


def _is_decided_twice(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """A run is some of a game's rows that follow each other in their log."""
    best = pl.col("score" if mapping.score else "place") == 1
    is_decided = best.any() & ~best.all()
    if mapping.place:
        is_decided &= ~(pl.max("place") > pl.len())
    rows = _games_with(rows, _GOES_ON & (pl.col(POSITION).diff() != 1))
    is_break = (pl.col(POSITION).diff().over(_SHARE) > 1).fill_null(False)
    runs = rows.group_by(*_SHARE, run=is_break.cum_sum()).agg(is_decided=is_decided)
    return runs.filter(pl.all("is_decided").over(_SHARE), pl.len().over(_SHARE) > 1)["game"]


def _starts_again(rows: pl.DataFrame) -> pl.Series:
    ply = pl.col(ORDER)
    falls = (ply < ply.shift()).fill_null(False)
    restarts = (ply == ply.first()) & ply.shift(-1).is_between(ply, ply.shift(), "right")
    movers = pl.col("name").filter(falls.cum_sum() == 0).n_unique()
    is_again = falls.any() & (restarts.fill_null(False) | ~falls).all() & (movers > 1)
    shares = _games_with(rows, _GOES_ON & falls).group_by(_SHARE)
    return shares.agg(is_two=is_again).filter("is_two")["game"]


def _changes_hands(rows: pl.DataFrame) -> pl.Series:
    """Whether some players take turns, and then only others do."""
    movers = rows.drop_nulls("name").group_by(*_SHARE, "name")
    spans = movers.agg(first=pl.min(POSITION), last=pl.max(POSITION), size=pl.len())
    is_break = (pl.col("first") > pl.col("last").cum_max().shift()).over(_SHARE).fill_null(False)
    spans = spans.sort(*_SHARE, "first").with_columns(run=is_break.cum_sum())
    runs = spans.group_by(*_SHARE, "run").agg(is_round=(pl.len() > 1) & (pl.max("size") > 1))
    return runs.filter("is_round").filter(pl.len().over(_SHARE) > 1)["game"]


def _pauses(rows: pl.DataFrame) -> pl.Series:
    """Whether the moves come in sittings that are far apart, for their length."""
    time = pl.col("played_at")
    is_break = (time.diff().abs() > PAUSE) & _GOES_ON
    timed = rows.drop_nulls("played_at").with_columns(run=is_break.fill_null(False).cum_sum())
    runs = timed.group_by(*_SHARE, "run").agg(first=time.min(), last=time.max(), size=pl.len())
    length, first = pl.col("last") - pl.col("first"), pl.col("first")
    # A move or two a day is a game by post, and so are days that have no time of day.
    is_two = (pl.len() > 1) & (pl.min("size") > 2) & (length.min() > timedelta())
    is_two &= first.max() - pl.col("last").min() > 10 * length.max()
    return runs.group_by(_SHARE).agg(is_two=is_two).filter("is_two")["game"]


def reused_id_faults(mapping: Mapping, rows: pl.DataFrame) -> pl.Series:
    """Where the rows that one log has under an id show a sign of being two games.

    They are in order, with the columns of their move or seat, and `game`, `log_id` and POSITION.
    Each of the tests above gives the games that show its sign.
    """
    games = {}
    if mapping.per == "seat":
        if not mapping.seat:
            games[_TWICE] = _has_a_player_twice(mapping, rows)
        if "played_at" in rows:
            games[_FAR_APART] = _is_far_apart(rows)
        if (mapping.score or mapping.place) and not mapping.team:
            games[_DECIDED] = _is_decided_twice(mapping, rows)
    elif mapping.ply:
        if mapping.player:
            games[_AGAIN] = _starts_again(rows)
    else:  # rules that know whose turn it is would not replay two games as one
        if mapping.player and not (mapping.has_rules and mapping.seat):
            games[_STRANGERS] = _changes_hands(rows)
        if "played_at" in rows and not mapping.has_rules:
            games[_PAUSED] = _pauses(rows)
    faults = {game: fault for fault, found in reversed(games.items()) for game in found}
    if not faults:
        return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    return rows["game"].replace_strict(faults, default=None, return_dtype=pl.String).cast(pl.String)
