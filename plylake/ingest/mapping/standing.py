"""A seat's team, rating and result."""

import re

import polars as pl

from plylake.ingest.mapping import cells
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.mapping.spec import Seat, Value
from plylake.ingest.mapping.values import evaluate, refuse
from plylake.ingest.readers.base import column_key
from plylake.ingest.spellings import figures, ratings, results

_LIKE_ELO = re.compile("elo|rating|glicko|mmr", re.IGNORECASE)


def _score(rows: Rows, value: Value, key: str, side: int | None) -> pl.Series:
    def spelling(text: pl.Expr) -> pl.Expr:
        of_both = None if side is None else results.scores(text)[side]
        none = pl.when(results.is_undecided(text)).then(float("nan"))
        return pl.coalesce(results.own_score(text), of_both, none)

    score = evaluate(rows, value, key, "number", spelling).fill_nan(None)
    reason = f"`{key}` is {{}}, not from 0 to 1; points go under `payoff`"
    refuse(rows, ~score.is_between(0, 1), cells.as_text(score), reason)
    return score


def standing(rows: Rows, spec: Seat, under: str, side: int | None = None) -> dict[str, pl.Series]:
    """`side` says which half of 1-0 is the seat's, where that is known."""
    keys = {"rating": ratings.figure, "payoff": figures.plain, "place": results.place}
    columns = {
        key: evaluate(rows, value, under + key, "number" if key in keys else "text", keys.get(key))
        for key in ("team", "family", *keys)
        if (value := getattr(spec, key))
    }
    if spec.score:
        columns["score"] = _score(rows, spec.score, under + "score", side)
    return columns


def without_placeholders(rated: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Where 0 and -1 stand for no rating. `rated` has all seats: each tells of the rest."""
    if "rating" not in rated:
        return rated
    mapping = rows.mapping
    found = rows.scope.conventions.has_placeholders(rated["rating"])
    values = [each.rating for each in mapping.seat_specs if each.rating]
    numbers = {column_key(name) for name, kind in mapping.types.items() if kind == "number"}
    if any(each.values or column_key(each.column or "") in numbers for each in values):
        return rated
    if found is None:
        found = mapping.has_rules or any(_LIKE_ELO.search(each.column or "") for each in values)
    return rated.with_columns(ratings.without_placeholders(rated["rating"])) if found else rated
