"""The route that gives a match's odds, and splits a lobby into teams."""

from collections import Counter
from functools import partial
from time import monotonic
from typing import Annotated, Self

import polars as pl
from fastapi import APIRouter
from pydantic import BaseModel, Field, model_validator

from plylake.ingest.given import Name, Strict
from plylake.server import v1
from plylake.server.arcade import table
from plylake.server.recording import check_game
from plylake.server.service import Shared
from plylake.server.v1 import Game, example
from plylake.skill.running.live import Live, warn_of_a_new_mode
from plylake.skill.running.odds import fairest_teams, odds_of
from plylake.skill.running.standings import beliefs_of, latest_time
from plylake.support.errors import NotFound, PlylakeError
from plylake.support.names import mode_of
from plylake.warehouse.batches import among

router = APIRouter(dependencies=v1.router.dependencies, responses=v1.router.responses)

MOST_PLAYERS = 200

Players = Annotated[list[Name], Field(min_length=1, max_length=MOST_PLAYERS)]


class Match(Strict):
    model_config = example(sides=[["ann"], ["bob"]])

    sides: list[Players] | None = Field(
        default=None,
        min_length=2,
        max_length=MOST_PLAYERS,
        description="In the order of their seats.",
    )
    lobby: Players | None = Field(
        default=None, description="In place of `sides`: players to split."
    )
    teams: int = Field(default=2, ge=2, description="How many to split `lobby` into.")
    mode: Name | None = Field(default=None, description="By default that of the latest game.")
    source: Name | None = Field(
        default=None, description="By default the one that has the players."
    )

    @property
    def names(self) -> list[str]:
        return self.lobby or [name for side in self.sides or () for name in side]

    @model_validator(mode="after")
    def _is_a_match(self) -> Self:
        if (self.sides is None) == (self.lobby is None):
            raise ValueError("give either `sides` or `lobby`")
        if self.sides and "teams" in self.model_fields_set:
            raise ValueError("`teams` goes with `lobby`")
        if not self.teams <= len(self.names) <= MOST_PLAYERS:
            raise ValueError(f"there must be from {self.teams} to {MOST_PLAYERS} players")
        return self


class Player(BaseModel):
    player: str
    games: int = Field(description="In any mode. With none, they are taken to be a usual newcomer.")
    rating: float
    deviation: float


class Side(BaseModel):
    players: list[Player]
    win_probability: float = Field(
        description="Of coming first, with a draw as half. They sum to 1."
    )
    expected_score: float = Field(description="Differs from that only among three sides or more.")


class Odds(BaseModel):
    sides: list[Side]
    quality: float = Field(description="1 for known equals, and less for a gap or for doubt.")
    source: str
    mode: str | None
    scale: str
    warnings: list[str] = []


def _odds(game: str, asked: Match, asked_at: float, live: Live) -> Odds:
    check_game(live.workspace, game)
    names = asked.names
    source = asked.source or live.source_for(game, names, never=[table.SOURCE])
    if asked.source and not live.workspace.source(game, source).exists():
        raise NotFound(f"{game} has no source {source!r}.")
    ids = live.player_ids(game, source, names)
    if twice := [name for name, key in zip(names, ids, strict=True) if Counter(ids)[key] > 1]:
        raise PlylakeError(f"{twice[-1]!r} is in the match twice.")
    history, _ = live.history(game, source, ids, asked_at)
    pool, rows, when = history.pool, history.rows, latest_time(history.rows)
    theirs = rows.filter(among(pl.col("player_id"), ids))
    mode = mode_of(asked.mode) or next(iter((theirs if len(theirs) else rows)["mode"][-1:]), None)
    warn_of_a_new_mode(history, asked.mode)
    if asked.sides:
        teams = [number for number, side in enumerate(asked.sides) for _ in side]
    else:
        teams = fairest_teams(pool, ids, asked.teams, mode, when).tolist()
    players = pl.DataFrame({"player": names, "player_id": ids, "team": teams})
    players = players.join(
        theirs["player_id"].value_counts(name="games"), "player_id", "left", maintain_order="left"
    )
    players = players.with_columns(pl.col("games").fill_null(0), mode=pl.lit(mode, pl.String))
    players = beliefs_of(pool, players, when).sort("team", maintain_order=True)
    sides = players.with_columns(
        pl.col("rating", "deviation").round(pool.scale.decimals)
    ).partition_by("team")
    odds = odds_of(pool, [side["player_id"].to_list() for side in sides], mode, when)
    return Odds(
        sides=[
            Side(
                players=[Player(**each) for each in side.to_dicts()],
                win_probability=round(chance, 4),
                expected_score=round(score, 4),
            )
            for side, chance, score in zip(sides, odds.chances, odds.scores, strict=True)
        ],
        quality=round(odds.quality, 4),
        source=history.source,
        mode=mode,
        scale=pool.scale.name,
    )


@router.post("/v1/{game}/odds", tags=["ratings"])
async def give_the_odds(game: Game, asked: Match, service: Shared) -> Odds:
    """Of these `sides`, or of the fairest teams from a `lobby`. Nothing is stored."""
    odds, warnings = await service.looking_up(partial(_odds, game, asked, monotonic()))
    return odds.model_copy(update={"warnings": warnings})
