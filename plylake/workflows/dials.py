"""A ladder of dials: agents with flaws, on a pattern evaluator, on networks or on a UCI engine."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plylake.agents import chess, flaws, league, policy, roster
from plylake.agents.ranges import RANGES
from plylake.games.interface import Game
from plylake.search.network import Network
from plylake.search.polish import polished, untrained
from plylake.search.selfplay import train_evaluator
from plylake.search.uci import find_program
from plylake.search.uci_judge import UciJudge
from plylake.search.weights import load_arrays, load_weights, save_weights
from plylake.support import progress
from plylake.warehouse.workspace import Workspace
from plylake.workflows.league import check_settings, play_league, players_of, refuse_orphans

ROSTER = "rungs.npz"
_NO_WEIGHTS = np.empty((0, 0), np.int16)
_TRAINING = "Training the rungs by self-play"


class Size(NamedTuple):
    agents: int
    games: int  # by each
    training_games: int


def _training_run(seed: int) -> str:
    return f"rungs/{seed}"


def _evaluators(game: Game, games: int, seed: int) -> np.ndarray:
    if game.patterns is None:
        return _NO_WEIGHTS
    with progress.task(_TRAINING, games) as advance:
        snapshots = roster.snapshot_games(games)
        run = _training_run(seed)
        return np.stack(list(train_evaluator(game, run=run, snapshots=snapshots, advance=advance)))


def _networks(game: Game, folder: Path, games: int, seed: int) -> list[Network]:
    paths = [folder / f"network-{number}.npz" for number in range(roster.SNAPSHOTS)]
    if not all(map(Path.exists, paths)):
        run, snapshots = _training_run(seed), roster.snapshot_games(games)
        with progress.task(_TRAINING, games) as advance:
            made = polished(
                game, untrained(game, run), run=run, snapshots=snapshots, advance=advance
            )
            for path, network in zip(paths, made, strict=True):
                network.save(path, {})
    return [Network.load(game, path)[0] for path in paths]


def _roster(
    workspace: Workspace, game: Game, name: str, settings: dict[str, int]
) -> tuple[list[roster.Agent], np.ndarray]:
    """The ladder's agents and any pattern weights, made now unless they are stored."""
    path, seed = workspace.ladder(game.name, name) / ROSTER, settings["seed"]
    if not path.exists():
        refuse_orphans(workspace, game, name, path)
        agents = roster.draw_agents(RANGES[game.name], settings["agents"], seed=seed)
        weights = _evaluators(game, settings["training_games"], seed)
        save_weights(path, weights, {"settings": settings, "agents": list(map(asdict, agents))})
    weights, about = (
        load_weights(game, path) if game.patterns else (_NO_WEIGHTS, load_arrays(path)[1])
    )
    check_settings(name, about["settings"], settings)
    return [roster.Agent(**agent) for agent in about["agents"]], weights


def play_dials(workspace: Workspace, game: Game, name: str, size: Size, seed: int) -> None:
    """Make the agents if need be, and play what is missing of their league."""
    program = None if game.patterns or game.view else find_program()
    settings = {"agents": size.agents, "training_games": size.training_games, "seed": seed}
    agents, weights = _roster(workspace, game, name, settings)
    names = [agent.name for agent in agents]
    policies = roster.make_policies(game, agents, weights, seed=seed)
    if program:
        value = chess.by_engine(game, program)
        play = partial(flaws.play_games, game, policies, value, most_steps=chess.MOST_PLIES)
        finish = partial(chess.annotated, UciJudge(game, "fast", program))
        field = league.Field(names, play, games_per_task=10, finish=finish)
    elif game.patterns:
        field = league.Field(names, partial(policy.play_games, game, policies), games_per_task=50)
    else:
        networks = _networks(game, workspace.ladder(game.name, name), size.training_games, seed)
        play = partial(flaws.play_games, game, policies, flaws.by_networks(game, networks))
        field = league.Field(names, play, games_per_task=300)
    # Where there are dice, a pair's two games share them.
    has_luck = bool(game.start()["actor"][0] < 0)
    rounds = size.games // league.GAMES_PER_ROUND
    fixtures = league.schedule(len(agents), rounds, seed=seed, duplicate=has_luck)
    players = players_of(names, agents, [_training_run(seed)] * len(agents))
    play_league(workspace, game, name, field, players, fixtures)
