"""Rate the players in a file. Nothing is stored, and dbt is not run."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.models.saved import SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.features import FeatureSql, first_observations
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import find_judge, find_model
from plylake.workflows.judging import facts_of, with_context
from plylake.workflows.read_file import tables_in

log = logging.getLogger(__name__)

MOVES_WORTH_A_BAR = 5000

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Estimate:
    player: str  # the name in the file, or LINE:SEAT
    games: int  # that the moves read came from
    moves: int  # 0 where the logs have only whole games
    rating: float
    low: float  # with `high`, a 90% interval
    high: float
    tier: int  # from 1 (weakest) to 6
    scale: str
    features: dict[str, float | None]


def _first_steps(tables: Tables, unit: str, steps: int, games: int | None) -> pl.DataFrame:
    """All the moves, or seats, with each player's first ones marked `wanted`."""
    order = [name for name in ("played_at", "source_order") if name in tables["games"]]
    rows = tables[_table_of(unit)].join(tables["games"].select("game_id", *order), "game_id")
    within_game = ["ply"] if unit == "move" else []
    own = pl.col("move_no" if unit == "move" else "seat").is_not_null()
    own &= pl.col("player_id").is_not_null()
    wanted = own & (own.cum_sum().over("player_id") <= min(steps, len(rows)))
    if games is not None:
        wanted &= pl.col("game_id").rle_id().over("player_id") < min(games, len(rows))
    return (
        rows.sort(*order, "seat", *within_game, nulls_last=True)
        .with_columns(wanted=wanted)
        .sort("source_order", *within_game or ["seat"])
    )


def _table_of(unit: str) -> str:
    return "moves" if unit == "move" else "seats"


def _inputs(
    workspace: Workspace, model: SkillModel, tables: Tables, marked: pl.DataFrame
) -> Tables:
    """The lake that the feature SQL is to see, in which only the wanted steps can be observed."""
    about = model.about
    lake = {name: rows for name, rows in tables.items() if name != "players"}
    if about.judge is None:
        name = _table_of(about.unit)
        anonymous = marked.with_columns(player_id=pl.when("wanted").then("player_id"))
        return {**lake, name: anonymous.select(tables[name].columns)}
    judge = find_judge(workspace, get_game(about.game), about.judge)
    total = int(marked["wanted"].sum())
    with progress.task("Judging", total, show=total >= MOVES_WORTH_A_BAR) as advance:
        return {**lake, "facts": facts_of(judge, with_context(judge, marked, tables), advance)}


def _players(tables: Tables, wanted: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Each player's name, and how much of theirs is read."""
    if unit == "move" or "move_no" not in tables.get("moves", ()):
        wanted = wanted.with_columns(moves=int(unit == "move"))
    else:
        counts = tables["moves"].group_by("game_id", "seat").agg(moves=pl.col("move_no").count())
        wanted = wanted.join(counts, ["game_id", "seat"], "left", maintain_order="left")
    players = wanted.group_by("player_id", maintain_order=True).agg(
        pl.col("moves").sum(), games=pl.col("game_id").n_unique(), n_moves=pl.len().cast(pl.Int64)
    )
    names = tables["players"].select("player_id", "name").unique("player_id", keep="first")
    return players.join(names, "player_id", maintain_order="left")


def _readable(rows: pl.DataFrame, model: SkillModel, file: Path) -> pl.DataFrame:
    """Without its features a model would still give a number, and that would mean nothing."""
    values = rows["features"].struct.unnest()
    readable = values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if not readable.any():
        raise PlylakeError(
            f"{file} has none of the model's features: {', '.join(values.columns)}. Give a mapping "
            "that lists them under `telemetry`."
        )
    if not readable.all():
        names = rows["name"].filter(~readable)
        log.warning(
            "%d players, such as %s, have no features and are left out.", len(names), names[0]
        )
    if lacking := [
        name for name in model.about.typical if values.filter(readable)[name].has_nulls()
    ]:
        log.warning(
            "Players in %s lack %s. The bots' median stands in, so their intervals are too narrow.",
            file,
            ", ".join(lacking),
        )
    if outside := [
        name
        for name, (low, high) in model.about.ranges.items()
        if 2 * (~values[name].is_between(low, high)).sum() > values[name].count()
    ]:
        log.warning(
            "Most players in %s lie outside the bots' range of %s, so their estimates mean "
            "little. Check its units, and that --mapping is the right one.",
            file,
            ", ".join(outside),
        )
    return rows.filter(readable)


def estimate(
    game: str,
    file: str | os.PathLike[str],
    *,
    moves: int | None = None,
    games: int | None = None,
    mapping: str | os.PathLike[str] | None = None,
    home: Home = None,
) -> list[Estimate]:
    """Rate each player in `file` from their first `moves` moves and `games` games, at most.

    By default it reads as many as the model was trained on at most. It uses the workspace's
    model, else the shipped one. A file of logs is read with `mapping`, else with one that the
    workspace has ingested.
    """
    for unit, limit in (("move", moves), ("game", games)):
        if limit is not None and limit < 1:
            raise PlylakeError(f"An estimate needs at least one {unit}.")
    workspace = Workspace.locate(home)
    model = find_model(workspace, game)
    about = model.about
    tables = tables_in(game, Path(file), workspace, mapping)
    if about.unit == "game" and moves is not None:
        log.warning("The model of %s reads whole games, so the limit on moves counts games.", game)
    steps = moves or (games if about.unit == "game" else None) or model.reader.budgets[-1].n_moves
    if len(tables.get(_table_of(about.unit), ())) == 0:
        raise PlylakeError(f"{file} has no {about.unit}s.")
    marked = _first_steps(tables, about.unit, steps, games)
    if not marked["wanted"].any():
        raise PlylakeError(f"{file} has no {about.unit}s.")

    players = _players(tables, marked.filter("wanted"), about.unit)
    observations = first_observations(
        FeatureSql(about.columns, about.steps),
        game,
        _inputs(workspace, model, tables, marked),
        about.unit,
        players["n_moves"].unique().to_list(),
    )
    rows = players.join(observations, ["player_id", "n_moves"], maintain_order="left")
    if about.judge is None:
        rows = _readable(rows, model, Path(file))
    readings = model.reader.read(model.completed(rows))
    return [
        Estimate(
            player=row["name"],
            games=row["games"],
            moves=row["moves"],
            rating=round(read["rating"], about.decimals),
            low=round(read["low"], about.decimals),
            high=round(read["high"], about.decimals),
            tier=read["tier"],
            scale=about.scale,
            features=row["features"],
        )
        for row, read in zip(rows.to_dicts(), readings.to_dicts(), strict=True)
    ]
