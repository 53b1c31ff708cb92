"""A run's checkpoints at several budgets of simulations, as one family on a ladder."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from plylake.agents.alphazero.player import Player
from plylake.agents.alphazero.recipe import CHECKPOINTS, Recipe, checkpoint_in
from plylake.agents.field import Field, by_mover, in_lockstep
from plylake.agents.roster import Agent
from plylake.agents.training.processes import run_workers
from plylake.rules.interface import Game
from plylake.search.endgames import endgame_of
from plylake.search.mcts.resnet import Resnet
from plylake.search.weights import load_arrays
from plylake.support.workers import Advance

FAMILY = "alphazero"
# Simulations for each move, and how many actions from the end a solver takes over.
BUDGETS = {2: 4, 8: 8, 32: 14, 128: 20}
# Only an agent's own games share a batch, so a task needs many.
GAMES_PER_TASK = 720


def is_trained(folder: Path) -> bool:
    return all(checkpoint_in(folder, number).exists() for number in range(CHECKPOINTS))


def train(game: Game, recipe: Recipe, folder: Path, advance: Advance) -> None:
    run_workers("plylake.agents.alphazero.worker:train", game.name, [(recipe, folder)], advance)


def members(game: Game, folder: Path) -> list[Agent]:
    stages = [load_arrays(checkpoint_in(folder, number))[1] for number in range(CHECKPOINTS)]
    return [
        Agent(
            f"{FAMILY}-{number}-{simulations:03}",
            FAMILY,
            {
                "checkpoint": number,
                "training_games": stage["games"],
                "training_seconds": stage["seconds"],
                "simulations": simulations,
                "exact_from": exact_from if endgame_of(game) else 0,
            },
        )
        for number, stage in enumerate(stages)
        for simulations, exact_from in BUDGETS.items()
    ]


def field_of(game: Game, folder: Path, ordering: np.ndarray | None = None) -> Field:
    """`ordering` is a pattern evaluator's weights, by which the solver orders moves."""
    network = cache(lambda number: Resnet.load(game, checkpoint_in(folder, number))[0])
    agents, endgame = members(game, folder), endgame_of(game, ordering)
    players = [
        Player(network(int(x["checkpoint"])), int(x["simulations"]), endgame, int(x["exact_from"]))
        for x in (agent.dials for agent in agents)
    ]
    choose = partial(by_mover, game, players)
    names = [agent.name for agent in agents]
    return Field(names, partial(in_lockstep, game, choose), choose, GAMES_PER_TASK)
