"""A new model of people against the shipped one that serves, whose policy the marts do not hold."""

from dataclasses import dataclass

import polars as pl

from plylake.judges.finding import name_of
from plylake.search.uci import are_comparable
from plylake.skill.careers import PLAYERS_AT_ONCE, careers_in
from plylake.skill.finding import load_model, shipped_model
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.scoring.ranking import Draws, with_interval
from plylake.skill.training import FEWEST_PEOPLE, unseen_days
from plylake.support.periods import ALWAYS
from plylake.warehouse.results import headline

TOLERATED = 0.03  # in ρ


@dataclass(frozen=True)
class Contest:
    new: float
    shipped: float
    is_lost: bool  # clearly, by the new model


def against_shipped(marts: GameMarts, new: SkillModel, trained: pl.DataFrame) -> Contest | None:
    """On a game of each player that the shipped model has not seen, if there are enough."""
    workspace, game, source = marts.workspace, marts.game, new.about.ladder
    assert workspace
    path = shipped_model(game, name_of(marts.judge))
    if workspace.site_model(game).exists() or workspace.model(game).exists() or not path.exists():
        return None
    old = load_model(path)
    if not (old.policy and are_comparable(marts.judge, old.about.judge)):
        return None
    n_moves = headline(game, new.about.unit, trained["n_moves"].unique())
    rows = trained.with_columns(estimate=new.regressor.held_out)
    rows = rows.filter(~pl.col("is_hidden")) if "is_hidden" in rows else rows
    rows = rows.filter(pl.col("game_id") == pl.col("last_game_id"), n_moves=n_moves)
    if since := unseen_days(old, source, ALWAYS)[0]:
        rows = rows.filter(pl.col("played_at").dt.date() >= since)
    rows = rows.unique("player", keep="last", maintain_order=True).head(PLAYERS_AT_ONCE)
    if len(rows) < FEWEST_PEOPLE:
        return None
    with careers_in(workspace, old, source) as careers:
        unseen = old.policy.unseen(careers.tables(rows)["moves"])
        if len(rows := rows.join(unseen, "game_id", "semi", maintain_order="left")) < FEWEST_PEOPLE:
            return None
        found = careers.estimate(rows, n_moves).players.select("player_id", shipped="rating")
    draws = Draws(rows := rows.join(found, "player_id", maintain_order="left"))
    now, before = (draws.bootstrap(rows[name].to_numpy()) for name in ("estimate", "shipped"))
    gap = with_interval(before - now)
    is_lost = gap["low"] > 0 and gap["rho"] > TOLERATED
    return Contest(with_interval(now)["rho"], with_interval(before)["rho"], is_lost)
