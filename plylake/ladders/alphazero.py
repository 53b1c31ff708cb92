"""AlphaZero's checkpoints as guests on a ladder: their recipe, their league and their openings."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from plylake.agents.alphazero import family
from plylake.agents.alphazero.family import Recipe
from plylake.agents.field import joined
from plylake.ladders import fields, league
from plylake.ladders.rating import rate_from_results
from plylake.rules.interface import OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.lockstep import Turn, play_out
from plylake.rules.replay import Steps, final_positions, replay
from plylake.support import progress
from plylake.support.chance import offshoots, seed_of
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.support.parallel import one_blas_thread, ordered_map
from plylake.warehouse.catalog import fetch, has_rows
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

PLIES = (2, 4, 6, 8, 10)
MAIN_LINE_SHARE = 0.01  # of people's games
OPENING_GAMES = 200  # that each agent opens against itself
MOST_BY_PEOPLE = 200_000

_OPENINGS = """
    select list(action order by ply) as actions
    from moves join games using (game, source, game_id)
    where game = $game and source = $source and setup is null and ply < $plies
    group by game_id, source_order
    having not bool_or(is_agent)
    order by source_order desc
    limit $most
"""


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
        league.check_settings(name, asdict(recipe), asdict(recipe) | asked)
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
    players = league.players_of(
        guests.names, agents, [f"{family.FAMILY}/{recipe.seed}"] * len(agents)
    )
    fixtures = league.guest_schedule(
        len(hosts.names),
        len(agents),
        games // league.GAMES_PER_GUEST,
        seed=seed_of(family.FAMILY, recipe.seed),
        duplicate=hosts.opening > 0,
    )
    league.play_league(workspace, game, name, joined(game, hosts, guests), players, fixtures)
    named = pl.DataFrame([{"name": agent.name, **agent.dials} for agent in agents])
    named = league.naming_of(workspace, game, name).with_player_ids(named)
    return rate_from_results(workspace, game.name, name)[0].join(named, "player_id", "left")


def _keys(game: Game, states: np.ndarray) -> np.ndarray:
    """[position] The same for positions that are mirror images or turns of each other."""
    assert game.view is not None
    views, keys = engine_of(game).views(states).astype(np.float16).view(np.uint16), []
    factors = offshoots(np.zeros(1, np.uint64), np.arange(np.prod(game.view.shape)))
    for symmetry in range(game.view.symmetries):
        turned = np.flip(views, tuple(axis for bit, axis in ((1, 2), (2, 1)) if symmetry & bit))
        turned = turned.swapaxes(1, 2) if symmetry & 4 else turned
        keys.append(np.einsum("pc,c->p", turned.reshape(len(views), len(factors)), factors))
    return np.asarray(np.min(keys, axis=0))


def _reached(game: Game, steps: Steps) -> Iterator[np.ndarray]:
    """For each of `PLIES`, the keys of the games that are still going on then."""
    starts, lengths = steps.offsets[:-1], np.diff(steps.offsets)
    for plies in PLIES:
        actions = steps.actions[starts[lengths >= plies, None] + np.arange(plies)]
        openings = Steps(actions.ravel(), plies * np.arange(len(actions) + 1))
        states = final_positions(game, replay(game, openings))
        yield _keys(game, states[states["actor"] != OVER])


@dataclass(frozen=True)
class MainLines:
    """The positions that at least `MAIN_LINE_SHARE` of a corpus's games go through."""

    game: Game
    keys: list[np.ndarray]  # for each of `PLIES`
    by_people: list[float]  # the share of those games that are in one

    @classmethod
    def of(cls, workspace: Workspace, game: Game, source: str) -> Self:
        asked = {"game": game.name, "source": source, "plies": max(PLIES), "most": MOST_BY_PEOPLE}
        with read_lake(workspace) as lake:
            games = fetch(lake, _OPENINGS, asked)["actions"]
        if games.is_empty():
            raise PlylakeError(
                f"The lake has no {game.name} games between people in {source!r}. Ingest them, or "
                "see `plylake sources`."
            )
        keys, shares = [], []
        for reached in _reached(game, Steps.of_lists(games.to_list())):
            distinct, counts = np.unique(reached, return_counts=True)
            keys.append(distinct[is_main := counts >= MAIN_LINE_SHARE * len(games)])
            shares.append(counts[is_main].sum() / len(games))
        return cls(game, keys, shares)

    def followed(self, choose: Callable[[Turn], np.ndarray] | None) -> list[float]:
        """For each of `PLIES`, the share of a player's games against itself that are in one."""
        seeds = offshoots(np.array([seed_of("openings")], np.uint64), np.arange(OPENING_GAMES))
        actions, lengths, _ = play_out(self.game, seeds, choose, most_steps=max(PLIES))
        reached = _reached(self.game, Steps.of_lengths(actions, lengths))
        pairs = zip(reached, self.keys, strict=True)
        return [np.isin(keys, main).sum() / OPENING_GAMES for keys, main in pairs]


def shares_table(source: str, shares: dict[str, list[float]]) -> pl.DataFrame:
    rows = [
        (source, player, plies, float(share))
        for player, each in shares.items()
        for plies, share in zip(PLIES, each, strict=True)
    ]
    schema = {"source": str, "player": str, "plies": int, "share": float}
    return pl.DataFrame(rows, schema, orient="row")


def compare_openings(game: Game, folder: Path, source: str, lines: MainLines) -> pl.DataFrame:
    """How often the checkpoints open as people do."""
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
