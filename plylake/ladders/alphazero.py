"""AlphaZero's checkpoints as guests on a ladder: their recipe, their league and their openings."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from plylake.agents import league
from plylake.agents.alphazero import family
from plylake.agents.alphazero.recipe import Recipe
from plylake.agents.field import joined
from plylake.ladders import fields
from plylake.ladders.league import check_settings, naming_of, play_league, players_of
from plylake.ladders.openings import MainLines, shares_table
from plylake.ladders.rating import rate_from_results
from plylake.rules.interface import Game
from plylake.support import progress
from plylake.support.chance import seed_of
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.support.parallel import one_blas_thread, ordered_map
from plylake.warehouse.catalog import has_rows
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace

RECIPE, OPENINGS = "recipe.json", "openings.parquet"
OPENING_SIMULATIONS = 32
# The least and the most. Each checkpoint needs a game of its own.
LIMITS = {
    "training_games": (10, 10**9),
    "blocks": (0, 40),
    "channels": (1, 512),
    "kernel": (1, 9),
    "simulations": (2, 10_000),
}


def check_request(game: Game, asked: dict[str, int], games: int) -> None:
    if game.has_luck or game.has_secrets:
        raise PlylakeError(f"AlphaZero needs a game with no dice or cards, and {game.name} is not.")
    if game.view is None:
        raise PlylakeError(f"plylake has no networks for {game.name}.")
    for key, (least, most) in LIMITS.items():
        if not least <= asked.get(key, least) <= most:
            raise PlylakeError(f"--{key.replace('_', '-')} must be from {least} to {most:,}.")
    if asked.get("kernel", 1) % 2 == 0:
        raise PlylakeError("--kernel must be odd, so that it has a middle cell.")
    if games < 1 or games % league.GAMES_PER_GUEST:
        raise PlylakeError(
            f"--games must be a multiple of {league.GAMES_PER_GUEST}: both seats against the "
            "family, and both against the rest."
        )


def recipe_of(workspace: Workspace, game: Game, name: str, asked: dict[str, int]) -> Recipe:
    """The stored one, which what is asked must agree with, else a new one."""
    path = workspace.ladder(game.name, name) / family.FAMILY / RECIPE
    query = "select 1 from players where game = ? and source = ? and family = ?"
    with read_lake(workspace) as lake:
        has_played = has_rows(lake, query, [game.name, name, family.FAMILY])
    if not path.exists():
        if has_played:
            raise PlylakeError(
                f"AlphaZero agents have played in {name!r}, but {path} is gone. Restore its "
                "folder, or give --name to start another ladder."
            )
        with replacing(path) as draft:
            draft.write_text(json.dumps(asdict(Recipe(**asked))))
    try:
        recipe = Recipe(**json.loads(path.read_text()))
    except (ValueError, TypeError) as error:
        raise PlylakeError(f"{path} is damaged. Restore it.") from error
    try:
        check_settings(name, asdict(recipe), asdict(recipe) | asked)
    except PlylakeError as error:
        way_out = "" if has_played else f" Or delete {path.parent}, to give its training up."
        raise PlylakeError(f"{error}{way_out}") from None
    return recipe


def play_family(
    workspace: Workspace, game: Game, name: str, recipe: Recipe, games: int
) -> pl.DataFrame:
    """The whole ladder's ratings, with names and dials for the family."""
    folder = workspace.ladder(game.name, name)
    hosts, guests = fields.founders(game, folder), fields.searchers(game, folder)
    agents = family.members(game, folder / family.FAMILY)
    players = players_of(guests.names, agents, [f"{family.FAMILY}/{recipe.seed}"] * len(agents))
    fixtures = league.guest_schedule(
        len(hosts.names),
        len(agents),
        games // league.GAMES_PER_GUEST,
        seed=seed_of(family.FAMILY, recipe.seed),
        duplicate=hosts.opening > 0,
    )
    play_league(workspace, game, name, joined(game, hosts, guests), players, fixtures)
    named = pl.DataFrame([{"name": agent.name, **agent.dials} for agent in agents])
    named = naming_of(workspace, game, name).with_player_ids(named)
    return rate_from_results(workspace, game.name, name)[0].join(named, "player_id", "left")


def compare_openings(game: Game, folder: Path, source: str, lines: MainLines) -> pl.DataFrame:
    field, agents = fields.searchers(game, folder), family.members(game, folder / family.FAMILY)
    shown = [n for n, x in enumerate(agents) if x.dials["simulations"] == OPENING_SIMULATIONS]
    shares = {"random": lines.followed(None)}

    def of(agent: int) -> list[float]:
        return lines.followed(lambda turn: field.choose(np.full(len(turn.games), agent), turn))

    with progress.task("Playing openings", len(shown)) as advance, one_blas_thread():
        for agent, each in zip(shown, ordered_map(of, shown), strict=True):
            shares[field.names[agent]] = each
            advance(1)
    table = shares_table(source, shares | {"people": lines.by_people})
    with replacing(folder / family.FAMILY / OPENINGS) as draft:
        table.write_parquet(draft)
    return table
