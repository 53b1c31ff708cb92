"""From rows to figures about players: a rating list, a leaderboard, a table of averages."""

import polars as pl

from plylake.ingest.mapping.rows import Rows
from plylake.ingest.mapping.standing import without_placeholders
from plylake.ingest.mapping.times import TIME
from plylake.ingest.mapping.to_games import telemetry
from plylake.ingest.mapping.values import evaluate, identity, moment, refuse
from plylake.ingest.spellings import ratings


def to_players(rows: Rows) -> pl.DataFrame:
    """Each row's origin and fault, `name`, `as_of`, `rating` and telemetry."""
    mapping = rows.mapping
    assert mapping.player
    name = identity(rows, mapping.player, "player")
    refuse(rows, name.is_null(), name, "`player` is missing")
    columns: dict[str, pl.Series | pl.Expr] = {
        "as_of": pl.lit(None, TIME),
        "rating": pl.lit(None, pl.Float64),
        **telemetry(rows, mapping.telemetry),
    }
    if mapping.as_of:
        columns["as_of"] = moment(rows, mapping.as_of, "as_of")
    if mapping.agent:
        columns["is_agent"] = evaluate(rows, mapping.agent, "agent", "flag")
    if mapping.rating:
        columns["rating"] = evaluate(rows, mapping.rating, "rating", "number", ratings.figure)
    return without_placeholders(rows.origins.with_columns(name=name, **columns), rows)
