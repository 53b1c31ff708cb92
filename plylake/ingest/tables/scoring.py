"""Each seat's team and result, from whichever way the source states them.

A game that ended on the board has the board's winner.
"""

import logging
from functools import lru_cache

import numpy as np
import polars as pl

from plylake.ingest.spellings import results
from plylake.ingest.tables.seating import side_named
from plylake.rules.interface import Game
from plylake.rules.records import TAG, Faults, shown
from plylake.support.coding import distinct_rows, distinct_texts
from plylake.support.runs import runs_of

log = logging.getLogger(__name__)

TERMINATION, STATED_SCORE = TAG + "termination", TAG + "stated_score"


def _team_name(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")


def _teams(game: Game | None, seats: pl.DataFrame) -> pl.Series:
    if game:
        return pl.Series(game.teams).gather(seats["side"].clip(0, game.seats - 1))
    if not seats["team"].count():
        return seats["side"].cast(pl.Int64)
    # Padded, so that team 10 comes after team 9. A player with no team is one of their own.
    names, places = distinct_texts(seats["team"])
    order = (
        names.to_frame().select(_team_name(pl.first()).str.pad_start(20).rank("dense")).to_series()
    )
    keys = order[places].cast(pl.Int64).fill_null(seats["side"] + len(names) + 1).to_numpy()
    offsets = runs_of(seats["row"])
    ranks = pl.Series(seats["row"].to_numpy() * (keys.max() + 1) + keys).rank("dense").to_numpy()
    firsts = np.minimum.reduceat(ranks, offsets[:-1]).repeat(np.diff(offsets))
    return pl.Series(ranks - firsts, dtype=pl.Int64)


def _winning_team(is_named: pl.Expr) -> pl.Expr:
    """The team of the seats that are named, unless they are in several."""
    teams = pl.when(is_named).then("team_no")
    lowest = teams.min().over("row")
    return pl.when(lowest == teams.max().over("row")).then(lowest)


@lru_cache(maxsize=4)  # task after task has the same few, and the patterns are slow to compile
def _meanings(game: Game | None, texts: tuple[str | None, ...]) -> pl.DataFrame:
    """What each text says, if it names nobody."""
    text = pl.col("text")
    points, scores = results.points(text), results.scores(text)
    meanings = pl.LazyFrame({"text": [*texts]}, {"text": pl.String}).with_columns(
        first=scores[0],
        second=scores[1],
        first_points=pl.when(results.is_tally(*points)).then(points[0]),
        second_points=pl.when(results.is_tally(*points)).then(points[1]),
        victor=results.winner(text),
        undecided=results.is_undecided(text),
        awarded=results.is_awarded(text),
    )
    said, number = text.str.to_lowercase(), text.cast(pl.Int64, strict=False)
    return meanings.select(
        pl.exclude("text"),
        said=said,
        victors_side=side_named(game, pl.col("victor")),
        side_number=pl.when(number.cast(pl.String) == text).then(number),
        says_more=pl.col("victor") != said,
    ).collect()


def _is_named(key: str, *, has_labels: bool) -> pl.Expr:
    said, victor, side, label = map(pl.col, ("said", "victor", "side", "label"))
    is_seat = (said == label) | (victor == label) | (pl.col("victors_side") == side)
    if key == "winner":
        team = _team_name(pl.col("team"))
        is_team = (_team_name(said) == team) | (_team_name(victor) == team)
        return is_seat | is_team | (pl.col("winner_id") == pl.col("player_id"))
    numbered = label.str.contains("^[0-9]+$").any().over("row") if has_labels else pl.lit(False)
    return is_seat | (~numbered & (pl.col("side_number") == side))


def _by_winner(game: Game | None, seats: pl.DataFrame, key: str, faults: Faults) -> pl.DataFrame:
    """`score`, `payoff` and `awarded`, from a name or from a result such as 1-0."""
    named, first, second = pl.col("named"), pl.col("first"), pl.col("second")
    offsets, teams = runs_of(seats["row"]), seats["team_no"].to_numpy()
    starts, sizes = offsets[:-1], np.diff(offsets)
    seats = seats.with_columns(
        is_named=_is_named(key, has_labels=seats["label"].count() > 0),
        is_first=teams == teams[starts].repeat(sizes),
        teams=np.maximum.reduceat(teams, starts).repeat(sizes) + 1,
    )
    naming = {"won": pl.lit(None, pl.Int64), "named": pl.lit(False)}
    if seats["is_named"].any():
        naming = {
            "won": _winning_team(is_named := pl.col("is_named")),
            "named": is_named.any().over("row"),
        }
    seats = seats.with_columns(**naming)
    what = "player, team or seat" if key == "winner" else "seat"
    unknown = ~named & ~pl.col("undecided") & first.is_null()
    faults.note(seats, unknown, pl.format(f"`{key}` is {{}}, which is no {what} here", shown(key)))
    reason = pl.format("`winner` is {}, which fits both sides; use `winning_seat`", shown(key))
    faults.note(seats, named & pl.col("won").is_null(), reason)
    reason = pl.format(
        f"`{key}` is {{}}, and the game has {{}} sides; map each seat's `team`", shown(key), "teams"
    )
    faults.note(seats, ~named & (first != second) & (pl.col("teams") > 2), reason)
    own = pl.when("is_first").then(first).otherwise(second)
    if game is None:  # nobody scored, where in chess both would have forfeited
        own = pl.when(first + second == 0).then(0.5).otherwise(own)
    points = pl.when("is_first").then("first_points").otherwise("second_points")
    return seats.select(
        score=pl.when(named).then(pl.col("won") == pl.col("team_no")).otherwise(own),
        payoff=pl.when(~named & (not (game and game.win_payoff))).then(points),
        # A player may be called Flagg.
        awarded=pl.col("awarded") & (~named | pl.col("says_more")),
    )


def _share_beaten(seats: pl.DataFrame, merit: pl.Expr) -> pl.Series:
    """The share of the other teams that did worse, with a tie as half."""
    teams = seats.group_by("row", "team_no").agg(merit=merit.mean()).drop_nulls()
    teams = teams.filter(pl.len().over("row") > 1).with_columns(
        share=((pl.col("merit").rank() - 1) / (pl.len() - 1)).over("row")
    )
    keys = ["row", "team_no"]
    return seats.select(keys).join(teams, keys, "left", maintain_order="left")["share"]


def _by_place(seats: pl.DataFrame) -> pl.Series:
    """A table may place only the first few, and the rest come after them."""
    place = pl.col("place")
    placed = pl.col("team_no").filter(place.is_not_null()).n_unique()
    leaders_only = ((place.min() == 1) & (place.max() <= placed)).over("row")
    rest = pl.when(leaders_only & (place.count().over("row", "team_no") == 0)).then(results.LAST)
    return _share_beaten(seats.with_columns(place.fill_null(rest)), -place)


def _with_the_other_sides(seats: pl.DataFrame) -> pl.DataFrame:
    """Of two sides, one's score tells the other's. Of more, only a win tells the others'."""
    score = pl.col("score")
    if seats["score"].null_count() in (0, len(seats)):
        return seats
    seats = seats.with_columns(score.fill_null(score.mean().over("row", "team")))
    stated = score.mean().over("row")
    tells = (pl.col("team").n_unique().over("row") == 2) | (stated == 1)
    return seats.with_columns(score.fill_null(pl.when(tells).then(1 - stated)))


def score(
    game: Game | None, seats: pl.DataFrame, games: pl.DataFrame, faults: Faults
) -> pl.DataFrame:
    """A stated score comes first, then a winner, a place and, without rules, a payoff.

    A `result` that closed the game's moves counts where nothing else is stated.
    `awarded` marks a result that says of itself that it was not reached on the board.
    """
    seats = seats.with_columns(team_no=_teams(game, seats), awarded=False)
    by_winner = pl.repeat(None, len(seats), dtype=pl.Float64, eager=True)
    if "result" in games and games["result"].count():
        told = seats.filter(pl.any_horizontal(pl.col("payoff", "place").is_not_null()))["row"]
        games = games.with_columns(games["result"].clone().scatter(told.unique().sort(), None))
    for key in ("winner", "winning_seat", "result"):
        if key in games and games[key].count():
            texts, places = distinct_rows(games[[key]])
            order = texts[key].arg_sort()
            meanings = _meanings(game, tuple(texts[key][order]))[order.arg_sort()[places]]
            said = games[[x for x in games.columns if x.startswith("winn") or x == "result"]]
            with_text = seats.with_columns(*said.hstack(meanings)[seats["row"]])
            found = _by_winner(game, with_text, key, faults)
            found = found.select(
                pl.when(pl.lit(by_winner).is_null()).then(pl.col(name)) for name in found.columns
            )
            by_winner = by_winner.fill_null(found["score"])
            seats = seats.with_columns(
                pl.col("payoff").fill_null(found["payoff"]),
                pl.col("awarded") | found["awarded"].fill_null(False),
            )
    stated = [pl.col("score"), pl.lit(by_winner)]
    if seats["place"].count():
        by_place = pl.lit(_by_place(seats))
        # A winner's name says nothing of who came second.
        agrees = ((pl.lit(by_winner) == 1) & (by_place == 1)).any().over("row")
        stated = [stated[0], pl.when(agrees).then(by_place), stated[1], by_place]
    if game is None and seats["payoff"].count():
        stated.append(pl.lit(_share_beaten(seats, pl.col("payoff"))))
    return _with_the_other_sides(seats.with_columns(score=pl.coalesce(stated), team="team_no"))


def _or_else(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), others, numbers)


def _net_payoffs(seats: pl.DataFrame) -> np.ndarray:
    """What one team wins the other loses. A source may give only one's, or each one's points."""
    if not seats["payoff"].count():
        return seats["payoff"].to_numpy()
    payoff, is_first = pl.col("payoff"), pl.col("team") == 0
    first, second = (payoff.filter(own).mean().over("row") for own in (is_first, ~is_first))
    lead = pl.when((first >= 0) & (second >= 0)).then(first - second)
    of_first = pl.coalesce(lead, payoff, first, 0 - second)
    of_second = pl.coalesce(0 - lead, payoff, second, 0 - first)
    net = pl.when(is_first).then(of_first).otherwise(of_second)
    return seats.select(net).to_series().to_numpy()


def _warn(games: pl.DataFrame, marked: np.ndarray, faults: Faults, outcome: str) -> None:
    if rows := [row for row in np.flatnonzero(marked).tolist() if row not in faults]:
        message = "Games whose stated result contradicts the board: %s, such as %r. %s"
        log.warning(message, f"{len(rows):,}", games["source_game_id"][rows[0]], outcome)


def referee(
    game: Game, seats: pl.DataFrame, games: pl.DataFrame, payoffs: np.ndarray, faults: Faults
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The seats and the games. `payoffs` [game, side] are NaN unless the game finished.

    A stated margin stands if its winner is the board's: matches cap points, and clubs round them.
    """
    row, side = seats["row"].to_numpy(), seats["side"].to_numpy()
    on_board, payoff = payoffs[row, side.clip(0, game.seats - 1)], _net_payoffs(seats)
    score = _or_else(seats["score"].to_numpy(), game.score(payoff))

    def in_game(marked: np.ndarray) -> np.ndarray:
        return np.bincount(row[marked], minlength=len(games)) > 0

    def differs(lead: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(np.sign(lead) - np.sign(on_board)) > 0)

    if (disputed := in_game(differs(score - 0.5) | differs(payoff))).any():
        on_time = differs(payoff) & np.isin(np.abs(payoff), game.margins_on_time)
        awarded = in_game(seats["awarded"].to_numpy() | on_time)
        if TERMINATION in games:
            awarded |= games.select(results.is_awarded(pl.col(TERMINATION))).to_series().to_numpy()
        _warn(games, disputed & awarded, faults, "It stands, as a clock or an arbiter may decide.")
        advice = "The board's is stored, and the other is the tag `stated_score`. Check the file."
        _warn(games, disputed & ~awarded, faults, advice)
        overruled, stated = (disputed & ~awarded)[row], np.full(len(games), np.nan)
        stated[row[overruled & (side == 0)]] = score[overruled & (side == 0)]
        games = games.with_columns(
            pl.Series(STATED_SCORE, stated, nan_to_null=True).cast(pl.String)
        )
        score, payoff = np.where(overruled, np.nan, [score, payoff])
    score = _or_else(score, game.score(on_board))
    payoff = _or_else(payoff, np.where(differs(score - 0.5), np.nan, on_board))
    if game.win_payoff:
        payoff = _or_else(payoff, (2 * score - 1) * game.win_payoff)
    figures = {"score": score, "payoff": payoff}
    columns = (pl.Series(name, each, nan_to_null=True) for name, each in figures.items())
    return seats.with_columns(columns), games
