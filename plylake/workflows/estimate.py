"""Rate the players in a file. Nothing is stored, and dbt is not run."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.games import get_game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.warehouse.features import FeatureSql, first_observations
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import find_judge, find_model
from plylake.workflows.judging import facts_of
from plylake.workflows.read_file import tables_in

MOVES_WORTH_A_BAR = 5000


@dataclass(frozen=True)
class Estimate:
    player: str  # the name in the file, or LINE:SEAT
    games: int  # that the moves read came from
    moves: int
    rating: float
    low: float  # with `high`, a 90% interval
    high: float
    tier: int  # from 1 (weakest) to 6
    scale: str
    features: dict[str, float | None]


def _first_moves(tables: dict[str, pl.DataFrame], limit: int) -> pl.DataFrame:
    """All the moves, with each player's first `limit` marked `wanted`."""
    order = [name for name in ("played_at", "source_order") if name in tables["games"]]
    moves = tables["moves"].join(tables["games"].select("game_id", *order), "game_id")
    own = pl.col("move_no").is_not_null()
    return (
        moves.sort(*order, "seat", "ply", nulls_last=True)
        .with_columns(wanted=own & (own.cum_sum().over("player_id") <= min(limit, len(moves))))
        .sort("source_order", "ply")
    )


def estimate(
    game: str, file: str | os.PathLike[str], *, moves: int | None = None, home: Home = None
) -> list[Estimate]:
    """Rate each player in `file` from their first `moves` moves, running on across games.

    By default it reads as many as the model was trained on at most. It uses the workspace's
    model, else the shipped one.
    """
    if moves is not None and moves < 1:
        raise PlylakeError("An estimate needs at least one move.")
    rules, workspace = get_game(game), Workspace.locate(home)
    tables = tables_in(rules.name, Path(file), workspace)
    model = find_model(workspace, rules)
    judge = find_judge(workspace, rules, model.about.judge)

    marked = _first_moves(tables, moves or model.reader.budgets[-1].n_moves)
    wanted = marked.filter("wanted")
    if wanted.is_empty():
        raise PlylakeError(f"{file} has no moves.")
    with progress.task("Judging", len(wanted), show=len(wanted) >= MOVES_WORTH_A_BAR) as advance:
        facts = facts_of(judge, marked, advance)
    players = wanted.group_by("player_id", maintain_order=True).agg(
        games=pl.col("game_id").n_unique(), n_moves=pl.len().cast(pl.Int64)
    )
    observations = first_observations(
        FeatureSql(model.about.columns, model.about.steps),
        rules.name,
        {"facts": facts, **{name: tables[name] for name in ("games", "seats", "moves")}},
        players["n_moves"].unique().to_list(),
    )
    names = tables["players"].unique("player_id", keep="first")
    rows = players.join(names, "player_id", maintain_order="left").join(
        observations, ["player_id", "n_moves"], maintain_order="left"
    )
    return [
        Estimate(
            player=row["name"],
            games=row["games"],
            moves=row["n_moves"],
            rating=round(read["rating"], 1),
            low=round(read["low"], 1),
            high=round(read["high"], 1),
            tier=read["tier"],
            scale=model.about.scale,
            features=row["features"],
        )
        for row, read in zip(rows.to_dicts(), model.reader.read(rows).to_dicts(), strict=True)
    ]
