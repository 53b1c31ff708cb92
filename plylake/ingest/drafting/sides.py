"""A sample's sides: how its columns divide among them, and which field says how they did."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from plylake.ingest.drafting.sample import Field
from plylake.ingest.mapping import cells
from plylake.ingest.spellings import results

Side = tuple[str, ...]  # the words for it
Words = dict[Field, list[str]]  # a side's fields, and their names without the side's word

WHITE = ("white", "w", "weiss", "blancs", "blancas", "bianco", "wit")
BLACK = ("black", "b", "schwarz", "noirs", "negras", "nero", "zwart")
DECIDED = (("winner",), ("loser",))
OPPONENT = ("opponent", "opp", "vs")
SIDES: tuple[Sequence[Side], ...] = (
    (WHITE, BLACK),
    (("home",), ("away",)),
    (("red",), ("blue",)),
    DECIDED,
    (("a",), ("b",)),
    [(str(number),) for number in range(9)],
)

MOSTLY = 0.9
ELO = (600, 3500)
ENOUGH_GAMES = 20  # for points to agree with the results by more than luck

_NAMES = (
    r"winner(id|name)?|wonby|winning(side|colou?r|player|team)",
    r"(game|match|final)?(res|result(s|at|ado)?|outcome)|ergebnis|risultato|uitslag",
    r"(final|fulltime|ft)?score|ft|ftr",
)
_TEXT = pl.col("text")


def _marked(fields: Sequence[Field], side: Side) -> Words:
    found = (each for each in fields if set(side) & set(each.words))
    return {each: [word for word in each.words if word not in side] for each in found}


def _twins(fields: Sequence[Field]) -> tuple[Words, Words]:
    """A heading that comes twice, as Rtg does, has _2 the second time."""
    named = {each.reference: each for each in fields}
    firsts = [each for each in fields if f"{each.reference}_2" in named]
    seconds = {named[f"{each.reference}_2"]: each.words for each in firsts}
    return {each: each.words for each in firsts}, seconds


def divisions(fields: Sequence[Field], colours: Sequence[str]) -> Iterator[dict[Side, Words]]:
    """The likeliest first. Seats are in the order of the rules' `colours`, else of the columns."""
    ruled = [next((each for each in (WHITE, BLACK) if name in each), (name,)) for name in colours]
    twins = _twins(fields)
    for sides in (ruled, *SIDES):
        found = {side: words for side in sides if (words := _marked(fields, side))}
        in_file = sorted(found, key=lambda side: min(map(fields.index, found[side])))
        if len(found) == 2 and not sides[0][0].isdigit():
            for side, own in zip(in_file, twins, strict=True):
                found[side] = own | found[side]
        yield {side: found[side] for side in (in_file if sides == (WHITE, BLACK) else found)}
    yield {("1",): twins[0], ("2",): twins[1]}
    theirs = _marked(fields, OPPONENT)
    # The player's own columns are not marked, so only those that the opponent has too are told.
    alike = [[], ["player"], ["name"], ["colour"], ["color"], *theirs.values()]
    plain = {each: [word for word in each.words if word != "my"] for each in fields}
    own = {each: words for each, words in plain.items() if each not in theirs and words in alike}
    yield {("player",): own, OPPONENT: theirs}


class Outcome(NamedTuple):
    field: Field
    key: str  # `score` is the first seat's
    value: Any
    scores: pl.Series  # the first seat's, as far as they can be told


def _candidates(fields: Sequence[Field]) -> list[tuple[Field, int]]:
    """The likeliest names first, each with its place in `_NAMES`."""
    return [
        (each, rank)
        for rank, name in enumerate((*_NAMES, ".*"))
        for each in fields
        if re.fullmatch(name, "".join(each.words))
    ]


def _seat_named(sides: Sequence[Side], text: pl.Series) -> dict[str, int]:
    """The words by which the cells name seats: colours, initials, or numbers from 0 or 1."""
    words = {word: seat for seat, side in enumerate(sides) for word in side}
    words |= {side[0][0]: seat for seat, side in enumerate(sides) if side}
    first = int(str(len(sides)) in text or "0" not in text)
    return words | {str(seat + first): seat for seat in range(len(sides))}


def _read(
    field: Field, rank: int, players: Sequence[Field], sides: Sequence[Side]
) -> Outcome | None:
    rows = pl.DataFrame({"text": cells.as_text(field.values).str.to_lowercase()})
    decided = rows.select(~results.is_undecided(_TEXT)).to_series().fill_null(False)

    def read(score: pl.Expr) -> pl.Series | None:
        scores = rows.with_columns(score=score.cast(pl.Float64))["score"]
        return scores if scores.count() >= max(1, MOSTLY * int(decided.sum())) else None

    first, second = results.points(_TEXT)
    if rank == len(_NAMES):  # under any name, 1-0 is a result, where 3-1 or 10:30 may not be
        found = read(pl.when((first + second == 1) & (_TEXT.str.len_chars() > 2)).then(first))
        return None if found is None else Outcome(field, "winner", field.reference, found)
    by_name = [
        pl.when(cells.as_text(each.values).str.to_lowercase() == _TEXT).then(seat == 0)
        for seat, each in enumerate(players)
    ]
    if (found := read(pl.coalesce(*by_name, results.scores(_TEXT)[0]))) is not None:
        return Outcome(field, "winner", field.reference, found)
    if rank and players and (found := read(pl.lit(field.scores))) is not None:
        return Outcome(field, "score", field.reference, found)
    if not sides:
        return None
    named = _seat_named(sides, rows["text"])
    seat = results.winner(_TEXT).replace_strict(named, default=None, return_dtype=pl.Int64)
    drawn = pl.when((results.own_score(_TEXT) == 0.5) | _TEXT.is_in(["0", "x"])).then(0.5)
    if (found := read(pl.coalesce(seat == 0, drawn))) is None:
        return None
    meant = pl.coalesce(seat.cast(pl.String), pl.when(drawn == 0.5).then(pl.lit("draw")))
    seen = rows.select(_TEXT, meant=meant).drop_nulls().unique().sort("meant", "text")
    values = dict(seen.iter_rows())
    values |= {} if "draw" in values.values() else {"draw": "draw"}  # the sample may have none
    return Outcome(field, "winning_seat", {"column": field.reference, "values": values}, found)


def find_outcome(
    fields: Sequence[Field], players: Sequence[Field], sides: Sequence[Side]
) -> Outcome | None:
    """`players` and `sides` have an entry for each seat, where the seats lie side by side."""
    found = (_read(each, rank, players, sides) for each, rank in _candidates(fields))
    return next(filter(None, found), None)


def find_winner(fields: Sequence[Field], labels: Sequence[Field]) -> Field | None:
    """A field that holds results, or the words that `labels` have for seats, teams and players."""
    words = [word for each in labels for word in cells.as_text(each.values).str.to_lowercase()]
    known = _TEXT.is_in([*filter(None, words)]) | results.scores(_TEXT)[0].is_not_null()
    for field, rank in _candidates(fields):
        rows = pl.DataFrame({"text": cells.as_text(field.values).str.to_lowercase()}).drop_nulls()
        rows = rows.filter(~results.is_undecided(_TEXT))
        if rank < len(_NAMES) and len(rows) and rows.select(known.mean()).item() >= MOSTLY:
            return field
    return None


def _is_steady(points: pl.Series, players: pl.Series) -> bool:
    """Whether each player's figures lie closer together than everybody's."""
    rows = pl.DataFrame({"points": points, "player": players}).drop_nulls()
    own = rows.group_by("player").agg(pl.col("points").var())["points"].drop_nulls()
    return own.is_empty() or bool(4 * own.to_numpy().mean() <= rows["points"].to_numpy().var())


def key_of_points(
    points: Sequence[Field], players: Sequence[Field], scores: pl.Series | None
) -> str | None:
    """`payoff`, `rating`, or None for points that belong to no one game, such as standings."""
    figures = pl.concat(each.numbers for each in points)
    given = figures.filter(figures > 0)
    like_elo = len(given) > 0 and given.is_between(*ELO).sum() >= MOSTLY * len(given)
    if scores is None or len(points) != 2:
        steady = _is_steady(figures, pl.concat(each.values.cast(pl.String) for each in players))
        return "rating" if like_elo and steady else "payoff"
    lead = points[0].numbers - points[1].numbers
    agree = (lead.sign() == (scores - 0.5).sign()).drop_nulls()
    if agree.sum() >= MOSTLY * len(agree) and (len(agree) >= ENOUGH_GAMES or not like_elo):
        return "payoff"
    return "rating" if like_elo else None
