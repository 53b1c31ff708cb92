"""What a running rating takes from games: a row for each seat, with what the model reads in it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from plylake.skill.estimator import NothingToEstimate, estimate_tables
from plylake.skill.model import SkillModel
from plylake.skill.running.scale import Scale, measured
from plylake.support import notices
from plylake.support.names import mode_of
from plylake.warehouse.schema import Tables
from plylake.warehouse.workspace import Workspace

KEYS = ["game_id", "seat"]
_OF_GAMES = {
    "game_id": pl.Int64(),
    "played_at": pl.Datetime("us"),
    "source_order": pl.Int64(),
    "n_moves": pl.Int32(),
    "tags": pl.Map(pl.String, pl.String),
}
_OF_SEATS = {
    "game_id": pl.Int64(),
    **dict.fromkeys(("seat", "team"), pl.Int16()),
    "player_id": pl.Int64(),
    "is_agent": pl.Boolean(),
    **dict.fromkeys(("rating", "score", "payoff"), pl.Float64()),
}
READINGS = pl.Schema(
    {
        **dict.fromkeys(("reading", "luck"), pl.Float64()),
        "moves": pl.Int32(),  # that were read
        "reader": pl.String(),  # the model's version, once it has tried
    }
)
SEATS = pl.Schema(
    {
        **{name: kind for name, kind in _OF_GAMES.items() if name != "tags"},
        "mode": pl.String(),
        **{name.replace("rating", "stated"): kind for name, kind in _OF_SEATS.items()},
        "quit": pl.Boolean(),
        **READINGS,
    }
)


def in_order(seats: pl.DataFrame) -> pl.DataFrame:
    """Games with no date are the older, since a recorded game always has one."""
    return seats.sort("played_at", "source_order", "game_id", "team", "seat")


def _typed(rows: pl.DataFrame | pl.LazyFrame, kinds: Mapping[str, pl.DataType]) -> pl.LazyFrame:
    present = rows.collect_schema()
    return rows.lazy().select(
        pl.col(name).cast(kind) if name in present else pl.lit(None, kind).alias(name)
        for name, kind in kinds.items()
    )


def seats_of(tables: Mapping[Any, pl.DataFrame | pl.LazyFrame]) -> pl.DataFrame:
    """Unread, and in no order."""
    games = _typed(tables["games"], _OF_GAMES).with_columns(mode=pl.col("tags").map.get("mode"))
    seats = _typed(tables["seats"], _OF_SEATS).join(games.drop("tags"), "game_id")
    if "telemetry" in tables and "seat" in tables["telemetry"].collect_schema():
        is_quit = (pl.col("name") == "quit") & (pl.col("value") != 0) & ~pl.col("is_feature")
        keys = {name: _OF_SEATS[name] for name in KEYS}
        quitters = _typed(tables["telemetry"].filter(is_quit), keys).unique()
        seats = seats.join(quitters.with_columns(quit=True), KEYS, "left")
    rows = _typed(seats.with_columns(stated="rating", team=pl.coalesce("team", "seat")), SEATS)
    modes = (found := rows.collect())["mode"].drop_nulls().unique()
    return found.with_columns(pl.col("mode").replace(modes, [mode_of(each) for each in modes]))


def readings_of(workspace: Workspace, model: SkillModel, tables: Tables) -> pl.DataFrame:
    """For each seat that has a player: KEYS, and READINGS from that game alone."""
    seats = tables["seats"].drop_nulls("player_id")[KEYS]
    seats = seats.with_columns(own_id=pl.int_range(pl.len(), dtype=pl.Int64))
    tables = tables | {"players": seats.select(player_id="own_id", name=pl.lit(""))}
    for name in ("seats", "moves", "telemetry"):
        if {"seat", "player_id"} <= {*(rows := tables.get(name, pl.DataFrame())).columns}:
            keys = seats.cast({each: rows.schema[each] for each in KEYS})
            rows = rows.join(keys, KEYS, "left", maintain_order="left")
            own_id = pl.when(pl.col("player_id").is_not_null()).then("own_id")
            tables[name] = rows.with_columns(player_id=own_id).drop("own_id")
    # Its warnings would name seats as if they were players.
    with suppress(NothingToEstimate), notices.collected():
        found = estimate_tables(workspace, model, tables, "the games", any_judge=False).players
        readings = measured(model, found["rating"].to_numpy(), found["n_moves"].to_numpy())
        found = found.select("moves", own_id="player_id", **readings)
        seats = seats.join(found, "own_id", "left")
    columns = {**{name: SEATS[name] for name in KEYS}, **READINGS}
    return _typed(seats.with_columns(reader=pl.lit(model.version)), columns).collect()


def without_repeats(seats: pl.DataFrame, scale: Scale, earlier: pl.DataFrame) -> pl.DataFrame:
    """A game that is played by heart ten times shows what it showed once."""
    if not scale.skips_repeats:
        return seats
    keys = ["player_id", "reading", "moves"]
    theirs = earlier[keys].filter(pl.col("player_id").is_in(seats["player_id"].implode()))
    is_new = pl.concat([theirs, seats[keys]]).to_struct().is_first_distinct()[len(theirs) :]
    return seats.with_columns(reading=pl.when(is_new).then("reading"))
