"""Build agents, play their league into the lake, and measure their strength."""

import logging
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from plylake.agents import league, roster
from plylake.games import get_game
from plylake.games.interface import Game
from plylake.ingest.corpora import BUILT_IN
from plylake.search.selfplay import train_evaluator
from plylake.search.weights import load_weights, save_weights
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import slices
from plylake.warehouse import ids
from plylake.warehouse.lake import live_files, new_batch
from plylake.warehouse.schema import OWN_SOURCE
from plylake.warehouse.workspace import Home, Workspace, checked_name
from plylake.workflows.rate import rate_from_results
from plylake.workflows.tables import Naming, as_map, game_tables

log = logging.getLogger(__name__)

FEWEST_AGENTS = 12  # two for each tier and each family
GAMES_PER_BATCH = 2400  # the most that an interruption can cost
LOW_RELIABILITY = 0.8


@dataclass(frozen=True)
class Ladder:
    name: str
    agents: int
    games: int  # in all
    lowest: float  # Elo
    highest: float
    margin: float  # the median half-width of an agent's 90% interval
    reliability: float  # the share of the ratings' variance that is not noise


def _training_run(seed: int) -> str:
    return f"rungs/{seed}"


def _rungs(
    workspace: Workspace, game: Game, name: str, settings: dict[str, int]
) -> tuple[list[roster.Agent], np.ndarray]:
    """The ladder's agents and their weights, trained now unless they are stored."""
    path = workspace.ladder(game.name, name) / "rungs.npz"
    if not path.exists():
        if live_files(workspace, "games", game.name, name):
            raise PlylakeError(
                f"The lake has games of {name!r}, but its agents ({path}) are gone. Restore "
                "them, or give --name to start another ladder."
            )
        games, seed = settings["training_games"], settings["seed"]
        with progress.task("Training the rungs by self-play", games) as advance:
            snapshots = train_evaluator(
                game,
                run=_training_run(seed),
                snapshots=roster.snapshot_games(games),
                advance=advance,
            )
            weights = np.stack(list(snapshots))
        agents = [asdict(agent) for agent in roster.draw_agents(settings["agents"], seed=seed)]
        save_weights(path, weights, {"settings": settings, "agents": agents})
    weights, about = load_weights(game, path)
    if about["settings"] != settings:
        flags = " ".join(f"--{k.replace('_', '-')} {v}" for k, v in about["settings"].items())
        raise PlylakeError(
            f"The ladder {name!r} was made with {flags}. Repeat those to extend it, or give "
            "--name to start another."
        )
    return [roster.Agent(**agent) for agent in about["agents"]], weights


def _players(agents: list[roster.Agent], seed: int) -> pl.DataFrame:
    dials = pl.DataFrame([agent.dials for agent in agents]).cast(pl.Float64)
    return pl.DataFrame(
        {
            "name": [agent.name for agent in agents],
            "family": [agent.family for agent in agents],
            "training_run": _training_run(seed),
            "dials": as_map(dials, dials.columns),
        }
    )


def _play_league(
    workspace: Workspace, game: Game, name: str, rounds: int, settings: dict[str, int]
) -> None:
    agents, weights = _rungs(workspace, game, name, settings)
    seed, secret, namespace = settings["seed"], workspace.secret(), f"{game.name}/{name}"
    with new_batch(workspace, game.name, name) as writer:
        played = set(writer.known("games")["game_id"])
    fixtures = league.schedule(len(agents), rounds, seed=seed)
    fixtures = fixtures.filter(
        pl.Series(
            ids.game_id(game.name, name, each) not in played for each in fixtures["source_game_id"]
        )
    )
    if fixtures.is_empty():
        return
    policies = roster.make_policies(game, agents, weights, seed=seed)
    naming = Naming(name, namespace, secret)
    players = naming.with_player_ids(_players(agents, seed))
    with progress.task("Playing the league", len(fixtures)) as advance:
        for part in slices(len(fixtures), GAMES_PER_BATCH):
            records = league.play_fixtures(game, agents, policies, fixtures[part], advance)
            tables, _ = game_tables(game, records, naming)
            with new_batch(workspace, game.name, name) as writer:
                writer.add({**tables, "players": players})


def ladder(
    game: str,
    *,
    name: str = "ladder",
    agents: int = 300,
    games: int = 48,
    training_games: int = 150_000,
    seed: int = 0,
    home: Home = None,
) -> Ladder:
    """Train `agents` agents, have each play `games` games, and rate them from the results.

    The games go into the lake under the source `name`. Calling it again resumes the league, or
    extends it if `games` is larger.
    """
    rules = get_game(game)
    if checked_name(name, "a ladder's name") in (*BUILT_IN, OWN_SOURCE):
        raise PlylakeError(f"{name!r} is taken. Give the ladder another name.")
    if agents < FEWEST_AGENTS or agents % 2:
        raise PlylakeError(f"A ladder needs an even number of agents, at least {FEWEST_AGENTS}.")
    if games < 2 or games % 2:
        raise PlylakeError("Agents play both seats, so they need an even number of games.")
    if training_games < 1:
        raise PlylakeError("The rungs need at least one training game.")
    workspace = Workspace.create(home)
    if workspace.mappings(rules.name, name).exists():
        raise PlylakeError(f"{name!r} is a corpus in this workspace. Give the ladder another name.")
    settings = {"agents": agents, "training_games": training_games, "seed": seed}
    with workspace.lock(f"ladder-{rules.name}-{name}"):
        _play_league(workspace, rules, name, games // league.GAMES_PER_ROUND, settings)
        rated, fit = rate_from_results(workspace, rules.name, name)
    if fit.reliability < LOW_RELIABILITY:
        log.warning(
            "%.0f%% of the spread in this ladder's ratings is noise. Play more games.",
            100 * (1 - fit.reliability),
        )
    return Ladder(
        name=name,
        agents=len(rated),
        games=int(rated["n_games"].sum()) // rules.seats,
        lowest=float(fit.rating.min()),
        highest=float(fit.rating.max()),
        margin=float(np.median(fit.margin)),
        reliability=fit.reliability,
    )
